// Every table is drawn from `state`, which the browser's history keeps. So Back changes both the
// controls and the rows.
const SHOWN_ROWS = {{ shown_rows }}, MOST_PRINTED_ROWS = 2000, MOST_CARDS = 4;
const search = document.querySelector(".search input");
const cards = document.querySelector(".cards");
const dialog = document.querySelector("dialog");
const grids = [...document.querySelectorAll(".grid")].map((element) => ({
  element,
  table: element.querySelector("table"),
  headings: [...element.querySelectorAll("thead th")].slice(1),
  columns: JSON.parse(element.querySelector("script").textContent),
  isCases: Boolean(element.closest("#cases")),
}));
const cases = grids.find((grid) => grid.isCases);
const layout = JSON.stringify(grids.map(({ columns }) => columns.map(({ name }) => name)));
let state = { layout, query: "", views: grids.map(() => ({ sorted: -1, sign: 1, shown: SHOWN_ROWS })) };
let isPrinting = false;

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

function draw(grid) {
  const { columns, table, headings } = grid;
  const { sorted, sign, shown } = state.views[grids.indexOf(grid)];
  const { rows, understood, fault } = find(grid.isCases ? state.query : "", columns, JSON.parse(search.dataset.constants));
  if (sorted >= 0) {
    const { codes, present } = columns[sorted];
    const rank = (row) => (codes[row] < present ? sign * codes[row] : codes[row]); // missing values last
    rows.sort((a, b) => rank(a) - rank(b));
  }
  headings.forEach((each, index) => (each.ariaSort = index !== sorted ? null : sign > 0 ? "ascending" : "descending"));
  table.querySelector("select").value = columns[sorted]?.key ? `${sorted} ${sign}` : "";
  const drawn = rows.slice(0, isPrinting ? Math.max(shown, MOST_PRINTED_ROWS) : shown);
  const isCut = drawn.length < rows.length;
  grid.element.querySelector(".extent span").textContent = isCut ? `The first ${drawn.length.toLocaleString("en")} of ${counted(rows.length, "row")}.` : "";
  grid.element.querySelector(".more").hidden = !isCut;
  if (grid.isCases) {
    search.nextElementSibling.textContent = fault ?? counted(rows.length, "case") + (understood ? ` with ${understood}` : "");
    cards.replaceChildren(...(understood && rows.length <= MOST_CARDS ? rows : []).map((row) => cardOf(columns, row)));
  }
  if (isPrinting) return printInParts(grid, drawn);
  grid.element.querySelector(".sheets").replaceChildren();
  table.tBodies[0].replaceChildren(...drawn.map((row) => rowOf(columns, row)));
  pin(grid);
}

// The history outlives a run that adds a table or a column. Of such a state only the query is kept.
function restore() {
  const kept = history.state ?? state; // a link within the page adds an entry that has none yet
  state = kept.layout === layout ? kept : { ...state, query: kept.query ?? "" };
  history.replaceState(state, "");
  search.value = state.query;
  grids.forEach(draw);
}

function change(grid, view) {
  Object.assign(state.views[grids.indexOf(grid)], view);
  draw(grid);
  history.replaceState(state, "");
}

function lookUp(query) {
  state.query = search.value = query;
  change(cases, { shown: SHOWN_ROWS });
}

grids.forEach((grid, number) => {
  grid.headings.forEach((heading, sorted) =>
    heading.addEventListener("click", () => change(grid, { sorted, sign: heading.ariaSort === "ascending" ? -1 : 1 })));
  grid.table.querySelector("select").addEventListener("change", ({ target }) => {
    const [sorted, sign] = (target.value || "-1 1").split(" ").map(Number);
    change(grid, { sorted, sign });
  });
  grid.element.querySelector(".more").addEventListener("click", () => change(grid, { shown: state.views[number].shown + 4 * SHOWN_ROWS }));
  grid.table.addEventListener("click", ({ target }) => {
    if (!target.matches(".link")) return;
    history.pushState(state, "");
    lookUp(target.textContent);
    document.querySelector("#cases").scrollIntoView();
    cards.firstChild.focus({ preventScroll: true });
  });
  grid.table.addEventListener("focusin", ({ target }) => {
    if (!target.closest(".key, .summary")) target.scrollIntoView({ block: "nearest", inline: "nearest" });
  });
});
search.addEventListener("input", () => lookUp(search.value));

for (const button of document.querySelectorAll(".enlarge")) {
  button.addEventListener("click", () => {
    const { src, alt } = button.firstChild, pane = dialog.querySelector(".pane");
    Object.assign(pane.firstChild, { src, alt });
    dialog.showModal();
    pane.scrollTo(0, 0);
    pane.focus(); // for the arrow keys
  });
}
dialog.addEventListener("click", () => dialog.close());

function setPrinting(value) {
  if (value === isPrinting) return;
  document.body.classList.toggle("printing", (isPrinting = value));
  if (value) document.querySelectorAll("details").forEach((each) => (each.open = true));
  grids.forEach(draw);
}
addEventListener("beforeprint", () => setPrinting(true));
addEventListener("afterprint", () => setPrinting(false));
matchMedia("print").addEventListener("change", ({ matches }) => setPrinting(matches));
addEventListener("resize", () => isPrinting || grids.forEach(pin));
addEventListener("popstate", restore);
addEventListener("pageshow", restore);

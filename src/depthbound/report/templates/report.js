// Every table is drawn from `state`, which the browser's history keeps. So Back changes both the
// controls and the rows.
const SHOWN_ROWS = {{ shown_rows }}, MOST_PRINTED_ROWS = 2000;
const PAPER_WIDTH = { upright: 690, wide: 950 }; // in pixels, within the margins of A4 and Letter
const search = document.querySelector(".search input");
const dialog = document.querySelector("dialog");
const grids = [...document.querySelectorAll(".grid")].map((element) => ({
  element,
  table: element.querySelector("table"),
  headings: [...element.querySelectorAll("thead th")].slice(1),
  columns: JSON.parse(element.querySelector("script").textContent),
  isCases: Boolean(element.closest("#cases")),
}));
const cases = grids.find((grid) => grid.isCases);
let state = { query: "", views: grids.map(() => ({ sorted: -1, sign: 1, shown: SHOWN_ROWS })) };
let isPrinting = false;

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function rowOf(columns, row) {
  const textOf = (column) => column.texts[column.codes[row]];
  const telling = columns.filter((column) => column.key && column.texts.length > 3 && textOf(column) !== column.usual);
  const summary = (telling.length ? telling : [columns[0]]).map((each) => (each.numeric ? `${each.name}=${textOf(each)}` : textOf(each)));
  const cells = columns.map((column) => {
    const text = textOf(column);
    const isLink = column.name.endsWith("_case") && column.codes[row] < column.present;
    const classes = [column.key && "key", !column.numeric && "text", text.length > 30 && "long"];
    return element("td", classes.filter(Boolean).join(" "), isLink ? element("button", "link", text) : text);
  });
  return element("tr", "", element("th", "summary", summary.join(" ")), ...cells);
}

// The identifying columns stay in view: as they are, or where that leaves too little, in one cell.
function pin({ table, headings }) {
  table.classList.remove("narrow");
  const widths = headings.filter((each) => each.matches(".key")).map((each) => each.getBoundingClientRect().width);
  const room = table.parentNode.clientWidth;
  const isNarrow = table.offsetWidth > room && widths.reduce((a, b) => a + b, 0) > 0.65 * room;
  table.classList.toggle("narrow", isNarrow);
  for (const row of table.rows) {
    let left = 0;
    widths.forEach((width, index) => {
      row.cells[index + 1].style.left = `${left}px`;
      left += width;
    });
  }
}

function fitToPaper({ table, isCases }) {
  table.classList.remove("narrow");
  table.style.cssText = "width: min-content";
  const fit = Math.min(1, PAPER_WIDTH[isCases ? "wide" : "upright"] / table.offsetWidth / 1.03);
  table.style.cssText = `--fit: ${fit}`;
}

function draw(grid) {
  const { columns, table, headings } = grid;
  const { sorted, sign, shown } = state.views[grids.indexOf(grid)];
  const { rows, fault } = find(grid.isCases ? state.query : "", columns, JSON.parse(search.dataset.constants));
  if (sorted >= 0) {
    const { codes, present } = columns[sorted];
    const rank = (row) => (codes[row] < present ? sign * codes[row] : codes[row]); // missing values last
    rows.sort((a, b) => rank(a) - rank(b));
  }
  headings.forEach((each, index) => (each.ariaSort = index !== sorted ? null : sign > 0 ? "ascending" : "descending"));
  const drawn = rows.slice(0, isPrinting ? Math.max(shown, MOST_PRINTED_ROWS) : shown);
  table.tBodies[0].replaceChildren(...drawn.map((row) => rowOf(columns, row)));
  const isCut = drawn.length < rows.length;
  grid.element.querySelector(".extent span").textContent = isCut ? `The first ${drawn.length.toLocaleString("en")} of ${counted(rows.length, "row")}.` : "";
  grid.element.querySelector(".more").hidden = !isCut;
  if (grid.isCases) search.nextElementSibling.textContent = fault || counted(rows.length, "case");
  (isPrinting ? fitToPaper : pin)(grid);
}

function restore() {
  state = history.state ?? state; // a link within the page adds an entry that has none yet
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
  grid.element.querySelector(".more").addEventListener("click", () => change(grid, { shown: state.views[number].shown + 4 * SHOWN_ROWS }));
  grid.table.addEventListener("click", ({ target }) => {
    if (!target.matches(".link")) return;
    history.pushState(state, "");
    lookUp(target.textContent);
    document.querySelector("#cases").scrollIntoView();
  });
});
search.addEventListener("input", () => lookUp(search.value));

for (const button of document.querySelectorAll(".enlarge")) {
  button.addEventListener("click", () => {
    const { src, alt } = button.firstChild;
    Object.assign(dialog.querySelector("img"), { src, alt });
    dialog.showModal();
  });
}
dialog.addEventListener("click", () => dialog.close());

function setPrinting(value) {
  if (value === isPrinting) return;
  isPrinting = value;
  if (value) document.querySelectorAll("details").forEach((each) => (each.open = true));
  grids.forEach(draw);
}
addEventListener("beforeprint", () => setPrinting(true));
addEventListener("afterprint", () => setPrinting(false));
matchMedia("print").addEventListener("change", ({ matches }) => setPrinting(matches));
addEventListener("resize", () => isPrinting || grids.forEach(pin));
addEventListener("popstate", restore);
addEventListener("pageshow", restore);

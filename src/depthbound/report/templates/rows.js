// A table's rows as elements: on the screen, as cards, and on paper.

const PAPER_WIDTH = { upright: 690, wide: 950 }; // in pixels, within the margins of A4 and Letter

const textOf = (column, row) => column.texts[column.codes[row]];

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function summaryOf(columns, row) {
  const telling = columns.filter((column) => column.key && column.texts.length > 3 && textOf(column, row) !== column.usual);
  const parts = (telling.length ? telling : [columns[0]]).map((each) => (each.numeric ? `${each.name}=` : "") + textOf(each, row));
  return parts.join(" ");
}

function cellOf(column, row) {
  const text = textOf(column, row);
  const isLink = column.name.endsWith("_case") && column.codes[row] < column.present;
  const classes = [column.key && "key", !column.numeric && "text", text.length > 30 && "long"];
  return element("td", classes.filter(Boolean).join(" "), isLink ? element("button", "link", text) : text);
}

function rowOf(columns, row) {
  return element("tr", "", element("th", "summary", summaryOf(columns, row)), ...columns.map((column) => cellOf(column, row)));
}

// All of one case's results, so that none needs scrolling sideways
function cardOf(columns, row) {
  const entryOf = (column) => element("div", "", element("span", "", column.heading), element("strong", "", textOf(column, row)));
  const results = columns.filter((column) => !column.key).map(entryOf);
  const card = element("article", "card", element("h3", "", summaryOf(columns, row)), element("div", "results", ...results));
  card.tabIndex = -1;
  return card;
}

// The identifying columns stay in view: as they are, or where that leaves too little, in one cell.
function pin({ table, headings }) {
  table.classList.remove("narrow");
  const widths = headings.filter((each) => each.matches(".key")).map((each) => each.getBoundingClientRect().width);
  const box = table.parentNode, pinned = widths.reduce((a, b) => a + b, 0);
  const isNarrow = table.offsetWidth > box.clientWidth && pinned > 0.65 * box.clientWidth;
  table.classList.toggle("narrow", isNarrow);
  for (const row of table.rows) {
    let left = 0;
    widths.forEach((width, index) => {
      row.cells[index + 1].style.left = `${left}px`;
      left += width;
    });
  }
  // What gets the focus must not lie under them, or under the headings.
  box.style.scrollPadding = `${table.tHead.offsetHeight}px 0 0 ${isNarrow ? table.rows[0].cells[0].offsetWidth : pinned}px`;
}

// A table that is wider than the paper becomes several, which each start with what names a row.
function printInParts({ element: grid, columns, isCases }, rows) {
  const name = isCases ? columns[0] : { name: "", heading: "", texts: [], codes: {} };
  if (!isCases) rows.forEach((row) => (name.codes[row] = name.texts.push(summaryOf(columns, row)) - 1));
  const tableOf = (own) => element(
    "table", "",
    element("thead", "", element("tr", "", ...own.map((column) => element("th", column.numeric ? "" : "text", column.heading)))),
    element("tbody", "", ...rows.map((row) => element("tr", "", ...own.map((column) => cellOf(column, row))))),
  );
  const sheets = grid.querySelector(".sheets"), whole = tableOf([name, ...columns]);
  whole.style.width = "min-content";
  sheets.replaceChildren(whole);
  const [nameWidth, ...widths] = [...whole.rows[0].cells].map((cell) => 1.03 * cell.offsetWidth);
  const parts = [[]];
  let used = 0;
  columns.forEach((column, index) => {
    if (used && (used += widths[index]) > PAPER_WIDTH[isCases ? "wide" : "upright"]) {
      parts.push([name]);
      used = nameWidth + widths[index];
    }
    used ||= widths[index];
    parts.at(-1).push(column);
  });
  sheets.replaceChildren(...parts.map(tableOf));
}

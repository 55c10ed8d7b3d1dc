// The rows that a query finds. A column has its distinct texts, and for each row a code into them.

const asNumber = (text) => (text === "" ? NaN : Number(text.replace(/∞|inf/, "Infinity")));

// A test of one text, for a value or a range as it was typed. Texts are rounded to four digits.
function matcher(typed, column) {
  if (column.name === "case") return (text) => text.startsWith(typed);
  const rounded = (value) => (Number.isInteger(value) ? value : Number(value.toPrecision(4)));
  const [from, to = from] = typed.split("..");
  const low = from === "" ? -Infinity : rounded(asNumber(from));
  const high = to === "" ? Infinity : rounded(asNumber(to));
  if (column.numeric) return (text) => low <= asNumber(text) && asNumber(text) <= high;
  return isNaN(asNumber(typed)) ? (text) => text.toLowerCase().includes(typed) : (text) => text.split(" ").includes(typed);
}

// A whole name, such as spiral, does not also find spiral_printed.
function passing(column, typed) {
  const values = typed.split(",").filter(Boolean);
  const tests = values.map((value) => {
    const isWhole = !column.numeric && column.name !== "case" && column.texts.some((text) => text.toLowerCase() === value);
    return isWhole ? (text) => text.toLowerCase() === value : matcher(value, column);
  });
  const passes = column.texts.map((text) => !tests.length || tests.some((test) => test(text)));
  return column.codes ? (row) => passes[column.codes[row]] : () => passes[0];
}

// `constants` are the axes that have one value in all rows, and so no column.
function find(query, columns, constants) {
  const fixed = Object.entries(constants).map(([name, text]) => ({ name, heading: name, texts: [text], numeric: !isNaN(asNumber(text)) }));
  const words = query.toLowerCase().replace(/\s*(=|\.\.)\s*/g, "$1").replace(/,\s+(?=[\d.]+(,|\s|$))/g, ",").split(/\s+/);
  let rows = [...columns[0].codes.keys()];
  for (const word of words.filter(Boolean)) {
    const [, name, typed] = word.match(/^(?:(\w+)=)?(.*)$/);
    const searched = name
      ? [...columns, ...fixed].filter((column) => [column.name.toLowerCase(), column.heading.replaceAll(" ", "_")].includes(name))
      : [...columns.filter((column) => column.key || column.name === "status"), ...fixed.filter((column) => !column.numeric)];
    if (!searched.length) return { rows: [], fault: `There is no column ${name}. Try ${columns.slice(0, 8).map((each) => each.name).join(", ")}.` };
    const tests = searched.map((column) => passing(column, typed));
    rows = rows.filter((row) => tests.some((test) => test(row)));
  }
  return { rows, fault: "" };
}

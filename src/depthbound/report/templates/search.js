// The rows that a query finds. A column has its distinct texts, and for each row a code into them.

class NotUnderstood extends Error {}

const asNumber = (text) => (text === "" ? NaN : Number(text.replace(/∞|inf|impossible/, "Infinity")));
const rounded = (value) => (Number.isInteger(value) ? value : Number(value.toPrecision(4))); // as the texts are
const namesOf = (column) => [column.name.toLowerCase(), column.heading.toLowerCase().replaceAll(" ", "_")];
const COMPARISONS = { "<": (a, b) => a < b, "<=": (a, b) => a <= b, ">": (a, b) => a > b, ">=": (a, b) => a >= b };
const SPELLINGS = { "==": "=", ":": "=", "≤": "<=", "≥": ">=", "≠": "!=" };

// A test of a column's texts for one value or range, or null if a column of numbers cannot hold it.
function testOf(column, value) {
  if (column.name === "case") return (text) => text.startsWith(value);
  if (!column.numeric) {
    const isWhole = column.texts.some((text) => text.toLowerCase() === value); // spiral is not spiral_printed
    if (isWhole) return (text) => text.toLowerCase() === value;
    return isNaN(asNumber(value)) ? (text) => text.toLowerCase().includes(value) : (text) => text.split(" ").includes(value);
  }
  const [from, to = from, ...rest] = value.split("..");
  const low = from === "" ? -Infinity : rounded(asNumber(from));
  const high = to === "" ? Infinity : rounded(asNumber(to));
  if (isNaN(low) || isNaN(high) || rest.length) return null;
  return (text) => low <= asNumber(text) && asNumber(text) <= high;
}

function rowTest(column, test) {
  const passes = column.texts.map(test);
  return (row) => passes[column.codes ? column.codes[row] : 0];
}

// Commas part a filter's values, but also filters and bare values: depth=2,4,noise=0.2
function termsOf(query, columns) {
  const terms = [];
  const tight = query.toLowerCase().replace(/\s*(\.\.|[<>=!]=|[<>=:≤≥≠])\s*/g, "$1");
  const isName = (word) => columns.some((column) => namesOf(column).includes(word));
  const isValue = (word) => columns.some((column) => column.texts.some((text) => text.toLowerCase().includes(word)));
  for (const [, gap, word] of tight.matchAll(/([\s,;]*)([^\s,;]+)/g)) {
    const [, name, sign, value] = word.match(/^(\w+)([<>=!]=|[<>=:≤≥≠])(.*)$/) ?? [];
    const last = terms.at(-1);
    if (name && (isName(name) || !isValue(word))) terms.push({ name, sign: SPELLINGS[sign] ?? sign, values: value ? [value] : [] });
    else if (last?.name && !last.values.length) last.values.push(word);
    else if (isName(word) && !isValue(word)) terms.push({ name: word, sign: "=", values: [] });
    else if (last?.name && gap.includes(",")) last.values.push(word);
    else if (word !== "and") terms.push({ values: [word] });
  }
  return terms;
}

function namedFilter({ name, sign, values }, columns) {
  const column = columns.find((each) => namesOf(each).includes(name));
  if (!column) throw new NotUnderstood(`There is no column ${name}. Try ${columns.slice(0, 8).map((each) => each.name).join(", ")}.`);
  if (!values.length) throw new NotUnderstood(`Type a value after ${name}${sign}`);
  const words = `${column.name}${sign}${values.join(",")}`;
  if (sign in COMPARISONS) {
    const limit = asNumber(values.join());
    if (!column.numeric || isNaN(limit)) throw new NotUnderstood(`${words} should compare a column of numbers with one number.`);
    return { words, test: rowTest(column, (text) => COMPARISONS[sign](asNumber(text), rounded(limit))) };
  }
  const tests = values.map((value) => testOf(column, value));
  if (tests.includes(null)) throw new NotUnderstood(`${name} takes numbers or ranges, not ${values[tests.indexOf(null)]}.`);
  return { words, test: rowTest(column, (text) => tests.some((test) => test(text)) === (sign === "=")) };
}

// A bare value belongs to the axes that have it. Those that vary come first.
function bareFilters(values, varying, fixed) {
  const byAxes = new Map();
  for (const value of values) {
    const has = (column) => testOf(column, value) && column.texts.slice(0, column.present).some(testOf(column, value));
    const axes = [varying, fixed].map((columns) => columns.filter(has)).find((found) => found.length);
    if (!axes) throw new NotUnderstood(`No id, axis or status has the value ${value}.`);
    const key = axes.map((column) => column.name).join();
    byAxes.set(key, { axes, values: [...(byAxes.get(key)?.values ?? []), value] }); // 20, 50 is either size
  }
  return [...byAxes.values()].map(({ axes, values }) => {
    const filters = axes.map((column) => namedFilter({ name: namesOf(column)[0], sign: "=", values }, [column]));
    const words = filters.map((each) => each.words).join(" or ");
    return { words: filters.length > 1 ? `(${words})` : words, test: (row) => filters.some(({ test }) => test(row)) };
  });
}

// `constants` are the axes that have one value in all rows, and so no column.
function find(query, columns, constants) {
  const fixed = Object.entries(constants).map(([name, text]) => ({ name, heading: name, texts: [text], numeric: !isNaN(asNumber(text)) }));
  const all = [...columns, ...fixed], terms = termsOf(query, all);
  try {
    const bare = terms.filter((term) => !term.name).map((term) => term.values[0]);
    const filters = [
      ...terms.filter((term) => term.name).map((term) => namedFilter(term, all)),
      ...bareFilters(bare, columns.filter((column) => column.key || column.name === "status"), fixed),
    ];
    const rows = [...columns[0].codes.keys()].filter((row) => filters.every(({ test }) => test(row)));
    return { rows, understood: filters.map((each) => each.words).join(" and ") };
  } catch (error) {
    if (!(error instanceof NotUnderstood)) throw error;
    return { rows: [], fault: error.message };
  }
}

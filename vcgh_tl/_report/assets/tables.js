// Tables that sort, filter and page. Only one page is in the document at a time, and data only ever enters it as text.

const PAGE_ROWS = 15;
const LONGEST_PROSE = 120;
const collator = new Intl.Collator("en", { numeric: true });
const integers = new Intl.NumberFormat("en");

const FORMATS = {
  count: integers.format,
  number: (value) => value.toFixed(2),
  percent: (value) => `${(100 * value).toFixed(1)}%`,
  p: (value) => (value === 0 ? "<1e-300" : value < 0.001 ? value.toExponential(1) : value.toFixed(3)),
  locus: ([chromosome, start, end]) => `${chromosome}:${integers.format(start)}-${integers.format(end)}`,
};

function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function format(value, kind) {
  return value === null ? "" : (FORMATS[kind] ?? String)(value);
}

function compare(a, b) {
  if (typeof a === "number") return a - b;
  if (Array.isArray(a)) return collator.compare(a[0], b[0]) || a[1] - b[1] || a[2] - b[2];
  return collator.compare(a, b);
}

function cell(value, kind) {
  const text = format(value, kind);
  let content = text;
  if (text && (kind === "query" || kind === "locus")) {
    content = element("button", { type: "button" }, text);
    content.dataset.query = text;
  } else if (kind === "prose" && text.length > LONGEST_PROSE) {
    content = element("details", {}, element("summary", {}, `${text.slice(0, LONGEST_PROSE / 3)}…`), text);
  }
  return element("td", { className: kind === "state" ? text : kind }, content);
}

function withoutBlankColumns({ columns, rows }) {
  const used = columns.map((_, i) => rows.some((row) => row[i] !== "" && row[i] !== null));
  const pick = (values) => values.filter((_, i) => used[i]);
  return { columns: pick(columns), rows: rows.map(pick) };
}

function showTable(container, caption, { columns, rows }) {
  const bar = element("div", { className: "bar" }, element("h3", {}, caption));
  container.replaceChildren(bar);
  if (!rows.length) {
    container.append(element("p", { className: "note" }, "None."));
    return;
  }
  const body = element("tbody");
  const filter = element("input", { type: "search", placeholder: "Filter", ariaLabel: `Filter: ${caption}` });
  const position = element("span", { className: "pager" });
  const previous = element("button", { type: "button", onclick: () => turnTo(first - PAGE_ROWS) }, "Previous");
  const next = element("button", { type: "button", onclick: () => turnTo(first + PAGE_ROWS) }, "Next");
  const headers = columns.map(({ label, kind }, index) => {
    const button = element("button", { type: "button", onclick: () => sortBy(index) }, label);
    return element("th", { className: kind, scope: "col" }, button);
  });
  const texts = new Map();
  let sorted = rows;
  let shown = rows;
  let first = 0;

  function turnTo(start) {
    first = start;
    const page = shown.slice(first, first + PAGE_ROWS);
    body.replaceChildren(...page.map((row) => element("tr", {}, ...row.map((value, i) => cell(value, columns[i].kind)))));
    const [from, to, total] = [first + 1, first + page.length, shown.length].map(integers.format);
    position.textContent = page.length ? `${from}–${to} of ${total}` : "No match";
    previous.disabled = first === 0;
    next.disabled = first + PAGE_ROWS >= shown.length;
  }

  function textOf(row) {
    if (!texts.has(row)) texts.set(row, row.map((value, i) => format(value, columns[i].kind)).join("\n").toLowerCase());
    return texts.get(row);
  }

  function applyFilter() {
    const words = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
    shown = sorted.filter((row) => words.every((word) => textOf(row).includes(word)));
    turnTo(0);
  }

  function sortBy(index) {
    const sign = headers[index].ariaSort === "ascending" ? -1 : 1;
    for (const header of headers) header.removeAttribute("aria-sort");
    headers[index].ariaSort = sign > 0 ? "ascending" : "descending";
    // Missing values come last in both directions.
    const order = (a, b) => (a === null || b === null ? (a === null) - (b === null) : sign * compare(a, b));
    sorted = [...sorted].sort((a, b) => order(a[index], b[index]));
    applyFilter();
  }

  filter.oninput = applyFilter;
  if (rows.length > PAGE_ROWS) bar.append(filter, previous, next, position);
  const head = element("thead", {}, element("tr", {}, ...headers));
  container.append(element("div", { className: "scroll" }, element("table", { ariaLabel: caption }, head, body)));
  turnTo(0);
}

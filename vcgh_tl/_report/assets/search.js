// From what the reader types to places in the genome, and from a place to what lies there.
// A locus is [chromosome, first base, last base].

const UNITS = { kb: 1e3, k: 1e3, mb: 1e6, m: 1e6 };

function reader(table, name) {
  const index = table.columns.findIndex((column) => column.name === name);
  return (row) => row[index] ?? "";
}

function where(table, keep) {
  return { columns: table.columns, rows: table.rows.filter(keep) };
}

function overlapping(table, name, [chromosome, start, end]) {
  const locusOf = reader(table, name);
  return where(table, (row) => locusOf(row)[0] === chromosome && locusOf(row)[1] <= end && locusOf(row)[2] >= start);
}

function bare(name) {
  return name.toLowerCase().replace(/^chr/, "");
}

function parseRegion(text, lengths) {
  const named = (name) => Object.keys(lengths).find((known) => bare(known) === bare(name));
  if (named(text)) return [named(text), 1, lengths[named(text)]];
  const parts = text.replace(/[\s,]/g, "").match(/^(.+):(\d+(?:\.\d+)?)([km]b?)?(?:(?:-|\.\.)(\d+(?:\.\d+)?)([km]b?)?)?$/);
  if (!parts || !named(parts[1])) return null;
  const [, name, start, startUnit, end = start, endUnit = startUnit] = parts;
  // In "120-130Mb" the one unit serves both numbers.
  const limits = [start * (UNITS[startUnit ?? endUnit] ?? 1), end * (UNITS[endUnit] ?? 1)].map(Math.round);
  return [named(name), Math.min(...limits), Math.max(...limits)];
}

// An arm (8q), a band at any depth (8q24, 8q24.21) or a span of bands (8p23.1-q11).
function parseBands(text, bands) {
  const parts = bare(text).match(/^(\d+|[xy])([pq][a-h]?[\d.]*)(?:-(?:\1)?([pq][a-h]?[\d.]*))?$/);
  if (!parts) return null;
  const [, chromosome, from, to = from] = parts;
  const within = (band) => Object.keys(bands).filter((name) => name.toLowerCase().startsWith(chromosome + band));
  if (!within(from).length || !within(to).length) return null;
  const loci = [...within(from), ...within(to)].map((name) => bands[name]);
  return [loci[0][0], Math.min(...loci.map((locus) => locus[1])), Math.max(...loci.map((locus) => locus[2]))];
}

// Either {locus, label}, or {genes} to choose from.
function resolve(query, { genes, bands, lengths }) {
  const text = query.toLowerCase().replace(/[–—]/g, "-");
  const [symbol, ownName, description, locusOf] = ["symbol", "own_name", "description", "locus"].map((name) =>
    reader(genes, name),
  );
  const locus = parseRegion(text, lengths) ?? parseBands(text, bands);
  if (locus) return { locus, label: query.includes(":") ? "" : query };
  // A current symbol goes before a name in the data, which may be another gene's old symbol.
  for (const name of [symbol, ownName]) {
    const found = where(genes, (row) => name(row).toLowerCase() === text);
    if (new Set(found.rows.map((row) => String(locusOf(row)))).size > 1) return { genes: found };
    const [row] = found.rows;
    if (row) return { locus: locusOf(row), label: description(row) ? `${symbol(row)} (${description(row)})` : symbol(row) };
  }
  return { genes: where(genes, (row) => [symbol, ownName, description].some((of) => of(row).toLowerCase().includes(text))) };
}

function frequencies(carriers, { cohort, noun }) {
  const [nameOf, stateOf, counted] = [reader(carriers, noun), reader(carriers, "state"), new Set(cohort)];
  const [gains, losses] = ["gain", "loss"].map((state) => {
    const rows = carriers.rows.filter((row) => stateOf(row) === state && counted.has(nameOf(row)));
    return integers.format(new Set(rows.map(nameOf)).size);
  });
  const total = `${integers.format(counted.size)} ${noun}${counted.size === 1 ? "" : "s"}`;
  return `Gained, in whole or part, in ${gains} of ${total}, and lost in ${losses}.`;
}

// A sentence, and the tables that go with it as [name, caption, table].
function search(query, { tables, search: index }) {
  const { locus, label, genes } = resolve(query, index);
  if (!locus) {
    const named = (table) => where(table, (row) => reader(table, index.noun)(row).toLowerCase() === query.toLowerCase());
    if (named(tables.quality).rows.length) {
      const found = [["quality", "Quality", named(tables.quality)], ["carriers", "Regions", named(tables.regions)]];
      return [`The ${index.noun} ${query}.`, found];
    }
    if (!genes.rows.length) return [`Nothing matches “${query}”. Type a gene symbol, a band, or chromosome:start-end.`, []];
    return [`“${query}” names no single gene or place. Choose one of these.`, [["genes", "Matching genes", genes]]];
  }
  const place = [label, format(locus, "locus")].filter(Boolean).join(", ");
  const there = ["genes", "Genes", overlapping(index.genes, "locus", locus)];
  if (!index.scanned.includes(locus[0])) return [`${place}. ${locus[0]} was not scanned, so its copy number is unknown.`, [there]];
  const carriers = overlapping(tables.regions, "locus", locus);
  const common = tables.common ? [["common", "Common regions", overlapping(tables.common, "wide", locus)]] : [];
  const sentence = index.cohort.length ? frequencies(carriers, index) : "";
  return [`${place}. ${sentence}`, [...common, ["carriers", "Carriers", carriers], there]];
}

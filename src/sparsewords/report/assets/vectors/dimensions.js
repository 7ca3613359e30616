// The list of dimensions, one dimension, and the map.

import { field, firstFew, live, menu } from "../common/controls.js";
import { DATA } from "../common/data.js";
import { downloads } from "../common/downloads.js";
import {
  card,
  chipList,
  count,
  counted,
  decimals,
  h,
  intro,
  joined,
  lead,
  list,
  numbered,
} from "../common/elements.js";
import { bars, chart, numberColumn, savedColumn, textColumn } from "../common/figures.js";
import { mapChart } from "../common/map.js";
import { address, link } from "../common/router.js";
import { search } from "../common/search.js";
import { warnings } from "./health.js";
import {
  DIMENSIONS,
  NORMS,
  ROWS,
  WORDS,
  dimensionBar,
  dimensionLink,
  largestParts,
  meanVector,
  rowsOf,
  unitVector,
  unknownWord,
  wordAddress,
  wordBar,
  wordLink,
} from "./model.js";

const COHERENCE = "Coherence is how alike a dimension's top ten words are in their other dimensions, from 0 to 1.";
const STRONG = 0.4; // A word finds the dimensions in which it has this share of its largest weight.
const ORDERS = {
  coherence: ["Most coherent first", (d) => -d.coherence],
  words: ["Most used first", (d) => -d.words],
  number: ["By number", (d) => d.number],
  weakest: ["Least coherent first", (d) => d.coherence],
};

const topWords = (d) =>
  d.top
    .slice(0, 10)
    .map(([word]) => word)
    .join(", ");

const DIMENSION_COLUMNS = [
  savedColumn("dimension", (d) => d.number),
  textColumn(
    "name",
    (d) => d.name,
    (d) => dimensionLink(d.number),
  ),
  textColumn("top words", topWords),
  numberColumn("coherence", (d) => d.coherence, decimals(2)),
  numberColumn("words", (d) => d.words),
];

function poleChips(entries, sign) {
  const chip = ([word, value]) => ({
    text: word,
    href: wordAddress(word),
    weight: sign * (value / entries[0][1]) ** 4,
  });
  return entries.length > 0 && chipList(entries.map(chip));
}

function dimensionCard(d, remark) {
  return card(
    dimensionLink(d.number),
    poleChips(d.top.slice(0, 9), 1),
    poleChips(d.bottom.slice(0, 6), -1),
    h(
      "div",
      { class: "soft small" },
      remark && [h("b", {}, remark), " · "],
      `coherence ${d.coherence.toFixed(2)} · ${counted(d.words, "word")}`,
    ),
  );
}

/** The dimensions that the query's words use strongly, and those that have it as their number, name or top words. */
function matchingDimensions(query, rows) {
  const weights = meanVector(rows).map(Math.abs);
  const least = STRONG * Math.max(1e-9, ...weights);
  const textOf = (d) => [d.name, ...[...d.top, ...d.bottom].map(([word]) => word)].join(" ");
  const { found, remark } = search(query, DIMENSIONS, textOf);
  const listed = new Set(remark && rows.length ? [] : found);
  const isNumbered = (d) => String(d.number) === query;
  const fit = (d) => weights[d.number] + 2 * isNumbered(d);
  const matching = DIMENSIONS.filter((d) => isNumbered(d) || listed.has(d) || weights[d.number] >= least);
  return matching.sort((a, b) => fit(b) - fit(a) || b.coherence - a.coherence);
}

function dimensionList({ q = "", sort }) {
  const query = q.trim();
  const rows = rowsOf(query);
  const found = matchingDimensions(query, rows);
  if (!found.length) return unknownWord(query, (word) => address("dimensions", { q: word }));
  const key = ORDERS[sort]?.[1];
  if (key) found.sort((a, b) => key(a) - key(b));
  const vectors = rows.map(unitVector);
  const weightsIn = (d) =>
    rows.map((row, at) => `${WORDS[row]} ${(vectors[at][d.number] * NORMS[row]).toFixed(2)}`).join(", ");
  const read = rows.length > 0 && [
    " for ",
    joined(
      rows.map((row) => wordLink(WORDS[row])),
      " and ",
    ),
  ];
  return [
    query && lead(`Found ${counted(found.length, "dimension")}`, read, "."),
    firstFew("dimensions", found, 24, (shown) =>
      list(
        "grid",
        shown.map((d) => dimensionCard(d, weightsIn(d))),
      ),
    ),
    downloads({ title: `Dimensions ${query}`, rows: found, columns: DIMENSION_COLUMNS }),
  ];
}

export function dimensionsView() {
  const { dim, words, nonzeros_per_word: used } = DATA.health;
  const part = DIMENSIONS.length < dim ? `, of which this report uses the first ${count(DIMENSIONS.length)}` : "";
  const orders = [["", "Best match first"], ...Object.entries(ORDERS).map(([value, [text]]) => [value, text])];
  return [
    intro(
      counted(dim, "dimension") + part,
      `Each of the ${count(words)} words uses about ${Math.round(used)} of them. `,
      `A dimension is shown by the words that use it most. ${COHERENCE}`,
    ),
    warnings(),
    live([field("q", "Search by word, name or number"), menu("sort", "Order", orders)], dimensionList),
  ];
}

export function dimensionView({ n }) {
  const d = DIMENSIONS[Number(n)];
  if (!d) return intro("No such dimension", link("dimensions", {}, "See them all."));
  const step = (text, to) => DIMENSIONS[to] && [" · ", link("dimension", { n: to }, text)];
  const named = (heading) => ({ title: `${heading}: dimension ${d.number}`, heading });
  const pole = (heading, entries) => bars({ ...named(heading), names: ["word", "weight"], rows: entries.map(wordBar) });
  const topRows = d.top.map(([word]) => ROWS.get(word)).filter((row) => row !== undefined);
  const companions = largestParts(meanVector(topRows)).filter(([number]) => number !== d.number);
  return [
    intro(
      numbered(d.number, d.name),
      `It is used by ${counted(d.words, "word")}. ${COHERENCE} Here it is ${d.coherence.toFixed(2)}. `,
      link("map", { n: d.number }, "On the map"),
      step("Previous", d.number - 1),
      step("Next", d.number + 1),
    ),
    h(
      "div",
      { class: "columns" },
      pole("Top words", d.top),
      d.bottom.length > 0 && pole("The other pole", d.bottom),
      bars({
        ...named("What its top words also use"),
        names: ["dimension", "mean weight"],
        rows: companions.map(dimensionBar),
        few: 10,
      }),
    ),
  ];
}

export function mapView({ n }) {
  const rows = DATA.map.map(([number, across, down]) => ({ ...DIMENSIONS[number], across, down }));
  const points = rows.map((d) => ({
    ...d,
    name: d.name.split("/")[0].slice(0, 20),
    size: d.words,
    href: address("dimension", { n: d.number }),
    description: `${d.number} ${d.name}`,
    isChosen: String(d.number) === n,
  }));
  return [
    intro(
      "A map of the dimensions",
      "Choose one to open it.",
      rows.length < DIMENSIONS.length &&
        ` The map holds the ${count(rows.length)} most coherent of the ${count(DIMENSIONS.length)} dimensions.`,
      n && !points.some((point) => point.isChosen) && " The one that you came from is not among them.",
    ),
    chart({
      title: "Dimensions by their likeness",
      about:
        "Dimensions lie close when their top words are alike; long distances mean little. More words use a larger one.",
      rows,
      columns: [...DIMENSION_COLUMNS, savedColumn("x", (d) => d.across), savedColumn("y", (d) => d.down)],
      draw: (width) => mapChart(width, points),
      paperWidth: 1100,
    }),
  ];
}

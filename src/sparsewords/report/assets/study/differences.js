// The themes that differ most by a column.

import { roundPoints, rowChart } from "../common/charts.js";
import { firstFew } from "../common/controls.js";
import { count, counted, h, intro, isolated, list, own } from "../common/elements.js";
import { chart, numberColumn, savedColumn, table, textColumn } from "../common/figures.js";
import { address } from "../common/router.js";
import { footnoteOf, inPoints, methodNotes, questionMenus, questionName, questionOf, shareChart } from "./answers.js";
import { nameOf, themeColumns, themeLabel, themeLink } from "./edits.js";
import { LIMITS, chance } from "./study.js";

const EFFECT_ROWS = 15;

/** A result's effect with its interval. For two groups, it is the first less the second. */
function effectOf(result, first) {
  const [value, low, high] = result.effect;
  if (first === undefined || result.between[0] === first) return { value, low, high };
  return high === undefined ? { value: -value } : { value: -value, low: -high, high: -low };
}

function effectText({ value, low, high }, format) {
  return high === undefined ? format(value) : `${format(value)} (${format(low)} to ${format(high)})`;
}

function effectColumns({ answer, params }, name, show) {
  const [per] = answer.stretch ?? [1];
  const scaled = (key) => (row) => row[key] && per * row[key];
  return [
    ...themeColumns((row) => row.theme, params),
    textColumn(name, scaled("value"), show),
    savedColumn("low", scaled("low")),
    savedColumn("high", scaled("high")),
    savedColumn("p", (row) => row.p),
    numberColumn("q", (row) => row.q, chance),
    ...(answer.stretch ? [savedColumn("q of the slope", (row) => row.slope_q)] : []),
    savedColumn("summary", (row) => `The share of ${nameOf(row.theme)} ${row.summary}`),
  ];
}

/** For a trend, or for many groups. */
function effectTable(question, ranked) {
  const [per, stretch] = question.answer.stretch ?? [1];
  const show = (row) => [
    effectText(row, (effect) => inPoints(per * effect)),
    row.between && h("div", { class: "soft small" }, own(row.between[0]), " over ", own(row.between[1])),
  ];
  const about = stretch
    ? "The slope is in percentage points of a theme's share, with its 95% interval. q tests for a change of any shape."
    : "The difference is between the two groups that differ most clearly, in percentage points of a theme's share, with its 95% interval.";
  return table({
    title: `Every theme: ${questionName(question)}`,
    about,
    rows: ranked.map((result) => ({ ...result, ...effectOf(result) })),
    columns: effectColumns(question, stretch ? `slope for each ${stretch}` : "difference", show),
    few: 10,
  });
}

/** For two groups. Unless the reader chose their order, the later comes first, as a treatment does before a control. */
function effectChart(question, ranked) {
  const { axis, pair, answer, params } = question;
  const two = (pair.length ? pair : answer.groups.toReversed()).map((group) => axis.labels[group]);
  const difference = two.map((name) => (/\p{L}/u.test(name) ? name : `${axis.column} ${name}`)).join(" minus ");
  const rows = ranked.map((result) => ({ ...result, ...effectOf(result, two[0]) }));
  const drawn = rows.slice(0, EFFECT_ROWS).map((row) => {
    const name = themeLabel(row.theme);
    const text = effectText(row, inPoints) + (row.q === null ? "" : `, q ${chance(row.q)}`);
    return {
      ...row,
      label: name,
      text,
      description: `${name}: ${text}`,
      href: address("theme", { t: row.theme, ...params }),
    };
  });
  const part =
    drawn.length < rows.length
      ? ` These are the ${drawn.length} ${answer.isUntested ? "largest" : "clearest"} of ${rows.length}.`
      : "";
  const doubt = answer.isUntested
    ? "They have not been tested."
    : "The bars are 95% intervals, and q is corrected for the number of themes.";
  return chart({
    title: `Differences in the themes' shares: ${questionName(question)}`,
    about: doubt + part,
    footnote: footnoteOf(answer),
    rows,
    columns: effectColumns(question, difference, (row) => effectText(row, inPoints)),
    draw: (width) =>
      rowChart(width, {
        rows: drawn,
        xName: isolated(`${difference}, in percentage points`, two),
        format: roundPoints,
      }),
    paperWidth: 760,
  });
}

function findings({ answer }) {
  if (answer.isUntested) return "The largest differences, with no test.";
  const clear = (key) => answer.results.filter((result) => result[key] < LIMITS.level).length;
  const found = `${count(clear("q"))} of ${counted(answer.results.length, "theme")}`;
  if (!answer.stretch) return `${found} differ at q < ${LIMITS.level}.`;
  return `${found} change at q < ${LIMITS.level}, by a test for any shape. The test for a slope alone finds ${count(clear("slope_q"))}.`;
}

export function differencesView(params) {
  const question = questionOf(params);
  const { answer } = question;
  const ranked = answer.results.toSorted((a, b) => a.p - b.p || Math.abs(b.effect[0]) - Math.abs(a.effect[0]));
  const effects = !answer.stretch && answer.groups.length === 2 ? effectChart : effectTable;
  const themeChart = ({ theme }) => shareChart(question, theme, { heading: themeLink(theme, question.params) });
  return [
    intro(
      `Which themes differ: ${questionName(question)}`,
      !answer.isUntested && "The clearest come first. q is a p-value corrected for the number of themes.",
    ),
    questionMenus(question),
    h("p", { id: "findings" }, h("b", {}, findings(question))),
    methodNotes(question),
    h("div", { class: "stack" }, effects(question, ranked)),
    firstFew("charts", ranked, 4, (shown) => list("grid wide", shown.map(themeChart))),
  ];
}

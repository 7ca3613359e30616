// The themes that differ most by a column.

import { roundNumber, rowChart } from "../common/charts.js";
import { firstFew } from "../common/controls.js";
import { count, counted, h, intro, list, own } from "../common/elements.js";
import { chart, numberColumn, savedColumn, table, textColumn } from "../common/figures.js";
import { address } from "../common/router.js";
import { inPoints, isFinding, methodNotes, questionMenus, questionName, questionOf, shareChart } from "./answers.js";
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

function effectsFigure(question, ranked) {
  const { axis, pair, answer, params } = question;
  const two =
    !axis.starts && answer.groups.length === 2
      ? (pair.length ? pair : answer.groups).map((group) => axis.labels[group])
      : [];
  const rows = ranked.map((result) => ({ ...result, ...effectOf(result, two[0]) }));
  // A slope is told for a round stretch of its column.
  const stretch = axis.starts ? 10 ** Math.floor(Math.log10(axis.starts.at(-1) - axis.starts[0])) : 1;
  const per = axis.step ? Math.max(1, stretch) : stretch;
  const format = (effect) => inPoints(per * effect);
  const between = (row) =>
    !two.length && row.between && h("div", { class: "soft small" }, own(row.between[0]), " over ", own(row.between[1]));
  const columns = [
    ...themeColumns((row) => row.theme, params),
    textColumn(
      "effect",
      (row) => per * row.value,
      (row) => [effectText(row, format), between(row)],
    ),
    savedColumn("low", (row) => row.low && per * row.low),
    savedColumn("high", (row) => row.high && per * row.high),
    savedColumn("p", (row) => row.p),
    numberColumn("q", (row) => row.q, chance),
    savedColumn("summary", (row) => `The share of ${nameOf(row.theme)} ${row.summary}`),
  ];
  const title = `Every theme: ${questionName(question)}`;
  const points = "percentage points of a theme's share, with its 95% interval";
  if (!two.length) {
    const effect = axis.starts
      ? `the slope over ${axis.step ? counted(per, "year") : `${roundNumber(per)} of ${axis.column}`}`
      : "the difference between the two groups that differ most clearly";
    const test = axis.starts ? " q tests for any change, and not only for a slope." : "";
    return table({ title, about: `The effect is ${effect}, in ${points}.${test}`, rows, columns, few: 10 });
  }
  const drawn = rows.slice(0, EFFECT_ROWS).map((row) => {
    const text = effectText(row, format) + (row.q === null ? "" : `, q ${chance(row.q)}`);
    return {
      ...row,
      label: themeLabel(row.theme),
      text,
      description: `${themeLabel(row.theme)}: ${text}`,
      href: address("theme", { t: row.theme, ...params }),
    };
  });
  return chart({
    title,
    about: `The first ${drawn.length} differences, in ${points}. The numbers have all the themes.`,
    rows,
    columns,
    draw: (width) =>
      rowChart(width, {
        rows: drawn,
        xName: `${two[0]} less ${two[1]}, in points`,
        format: (share) => roundNumber(100 * share),
      }),
    paperWidth: 760,
  });
}

export function differencesView(params) {
  const question = questionOf(params);
  const { answer, axis } = question;
  const ranked = answer.results.toSorted((a, b) => a.p - b.p || Math.abs(b.effect[0]) - Math.abs(a.effect[0]));
  const findings = `${count(ranked.filter(isFinding).length)} of ${counted(ranked.length, "theme")} ${axis.starts ? "change" : "differ"} at q < ${LIMITS.level}.`;
  const themeChart = ({ theme }) => shareChart(question, theme, { heading: themeLink(theme, question.params) });
  return [
    intro(
      `Which themes differ: ${questionName(question)}`,
      "The clearest come first. q is a p-value corrected for the number of themes.",
    ),
    questionMenus(question),
    h("p", { id: "findings" }, h("b", {}, answer.isUntested ? "The largest differences, with no test." : findings)),
    methodNotes(question),
    h("div", { class: "stack" }, effectsFigure(question, ranked)),
    firstFew("charts", ranked, 4, (shown) => list("grid wide", shown.map(themeChart))),
  ];
}

// The question that the address asks of the themes, and the charts of its answer.
//
// An answer has a result for each theme, with a point for each of its `groups`: the mean share and its 95% interval.

import { roundPercent } from "../common/charts.js";
import { controlRow, menu } from "../common/controls.js";
import { aside, caution, count, counted, decimals, h, isolated, own, sentence } from "../common/elements.js";
import { chart, numberColumn, savedColumn, textColumn } from "../common/figures.js";
import { address } from "../common/router.js";
import { nameOf } from "./edits.js";
import {
  AXES,
  BULK,
  DOCUMENT,
  LIMITS,
  axisChart,
  axisMenus,
  axisOf,
  axisParams,
  groupOf,
  sharePercent,
  studyCommand,
  whereFlag,
} from "./study.js";

export const resultFor = (answer, theme) => answer.results.find((result) => result.theme === theme);
export const usualAnswer = (axis) => BULK.answers.find((answer) => answer.axis === axis.number);
export const inPoints = (share) =>
  Math.abs(share) < 0.01 && share ? (100 * share).toPrecision(2).replace("-", "−") : decimals(1)(100 * share);

const largestGroups = (axis) => [...axis.labels.keys()].sort((a, b) => axis.documents[b] - axis.documents[a]);

function pairOf(axis, params) {
  const first = groupOf(axis, params.first);
  if (first === null || axis.starts || axis.labels.length <= 2) return [];
  const second = groupOf(axis, params.second);
  return [first, second !== null && second !== first ? second : largestGroups(axis).find((group) => group !== first)];
}

/** Two groups as they stand among all, where the page has no test of them alone. */
function untested(axis, pair) {
  const whole = usualAnswer(axis);
  const places = pair.map((group) => whole.groups.indexOf(group));
  const narrowed = ({ theme, points }) => {
    const two = places.map((place) => points[place]);
    const difference = two[0][0] - two[1][0];
    const between = (difference < 0 ? pair.toReversed() : pair).map((group) => axis.labels[group]);
    const summary = `is ${inPoints(Math.abs(difference))} points higher for ${between[0]} than for ${between[1]}. That is not tested here.`;
    return { theme, p: null, q: null, points: two, effect: [Math.abs(difference)], between, summary };
  };
  return {
    ...whole,
    groups: pair,
    sizes: places.map((place) => whole.sizes[place]),
    method: "These shares are those of the comparison of all groups.",
    caution: "",
    isUntested: true,
    results: whole.results.map(narrowed),
  };
}

/** The `axis`, the `pair` of groups if two were chosen, the `answer`, and the `params` that ask the same elsewhere. */
export function questionOf(params) {
  const axis = axisOf(params);
  const pair = pairOf(axis, params);
  const wanted = String(pair.toSorted((a, b) => a - b));
  const answers = BULK.answers.filter((each) => each.axis === axis.number && String(each.pair) === wanted);
  const answer = answers.find((each) => each.adjust === (params.adjust ?? null)) ?? answers[0] ?? untested(axis, pair);
  const adjustments = answers.map((each) => each.adjust).filter(Boolean);
  return {
    axis,
    pair,
    answer,
    adjustments,
    unheld: params.adjust && !answer.adjust ? params.adjust : null,
    params: { ...axisParams(axis), first: pair[0], second: pair[1], adjust: answer.adjust },
  };
}

export function questionMenus({ axis, pair, answer, adjustments }) {
  const groups = axis.starts || axis.labels.length <= 2 ? [] : [...axis.labels.entries()];
  return controlRow(
    axisMenus(axis, ["first", "second", "adjust"]),
    menu("first", "Compare", [["", "All groups"], ...groups], pair[0], ["g"]),
    pair.length > 0 &&
      menu(
        "second",
        "With",
        groups.filter(([group]) => group !== pair[0]),
        pair[1],
        ["g"],
      ),
    menu("adjust", "Hold fixed", [["", "Nothing"], ...adjustments.map((column) => [column, column])], answer.adjust),
  );
}

export function questionName({ axis, pair, answer }) {
  const groups = pair.length ? pair.map((group) => axis.labels[group]).join(" against ") : `by ${axis.column}`;
  return isolated(groups, axis.labels) + (answer.adjust ? `, with ${answer.adjust} held fixed` : "");
}

function questionCommand({ axis, pair, answer }) {
  const adjust = answer.adjust && ["--adjust", answer.adjust];
  if (axis.step) return studyCommand(axis, "trend", "--over", axis.column, "--step", String(axis.step), adjust);
  return studyCommand(
    axis,
    "compare",
    "--by",
    axis.column,
    pair.map((group) => whereFlag(axis, group)),
    adjust,
  );
}

/** What a saved chart must say of its answer. */
export function footnoteOf({ unit, caution: warning }) {
  return [
    `The unit is ${unit === null ? `the ${DOCUMENT}` : `each value of ${unit}`}.`,
    warning && sentence(warning),
  ].join(" ");
}

function commandNote({ axis, answer }) {
  const pooled = AXES.find((each) => each.is_pooled && [axis.column, answer.adjust].includes(each.column));
  if (pooled)
    return ` The rare values of ${pooled.column} are pooled as “(others)”, since they might point to a person. The command keeps them apart:`;
  return answer.isUntested
    ? " The page has no test of these two groups alone. This command makes it:"
    : " The same from the command line:";
}

/** What a reader must know to trust an answer. */
export function methodNotes(question) {
  const { axis, answer, unheld } = question;
  const missing = axis.missing > 0 && ` Left out for having no value: ${counted(axis.missing, DOCUMENT)}.`;
  const hasLonger = AXES.some((each) => each.column === axis.column && each.labels.length < axis.labels.length);
  return [
    caution(unheld && `the page cannot hold ${unheld} fixed for this question; give the command --adjust`),
    caution(answer.caution && answer.caution + (hasLonger ? ". A longer step gives surer figures" : "")),
    aside(own(answer.method + (missing || "") + commandNote(question)), questionCommand(question)),
  ];
}

/** With `chosen`, that group's point is marked. */
export function shareChart(question, theme, { heading, chosen }) {
  const { axis, answer, params } = question;
  const result = resultFor(answer, theme);
  const units = answer.unit === null ? `${DOCUMENT}s` : `values of ${answer.unit}`;
  const points = result.points.map(([value, low, high], at) => {
    const group = answer.groups[at];
    const size = answer.sizes[at];
    const interval = high === undefined ? "no interval" : `${sharePercent(low)} to ${sharePercent(high)}`;
    const text = `${sharePercent(value)} (${interval})`;
    return {
      group,
      size,
      value,
      low,
      high,
      text,
      x: axis.starts?.[group],
      label: axis.starts ? axis.labels[group] : `${axis.labels[group]} (n = ${count(size)})`,
      description: `${axis.labels[group]}: ${text}, n = ${count(size)}`,
      href: address("theme", { t: theme, ...params, g: group }),
      isChosen: group === chosen,
      isUnsure: size < LIMITS.few,
    };
  });
  const measure = `share of the average ${DOCUMENT}'s words`;
  const lone = points.some((point) => point.high === undefined)
    ? ` A ${axis.step ? "period" : "group"} of one unit has none, and is the least sure.`
    : "";
  return chart({
    title: `${nameOf(theme)}: ${questionName(question)}`,
    heading,
    notes: h("p", { class: "small" }, isolated(`Its share ${result.summary}`, [axis.column, ...axis.labels])),
    about: `The bars are 95% intervals.${lone}${axis.starts ? "" : ` n counts ${units}.`}`,
    footnote: footnoteOf(answer),
    rows: points,
    columns: [
      textColumn(axis.column, (point) => axis.labels[point.group]),
      numberColumn("share", (point) => point.value, sharePercent),
      numberColumn("low", (point) => point.low, sharePercent),
      numberColumn("high", (point) => point.high, sharePercent),
      numberColumn(units, (point) => point.size),
      savedColumn(`${DOCUMENT}s with it as main theme`, (point) => axis.rows[theme][point.group]),
    ],
    draw: (width) => axisChart(width, axis, { points, measure, format: roundPercent }),
  });
}

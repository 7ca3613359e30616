// A study's data. What grows with the collection comes packed.

import { lineChart, rowChart } from "../common/charts.js";
import { menu } from "../common/controls.js";
import { DATA, bytesOf } from "../common/data.js";
import { commandLine, counted } from "../common/elements.js";
import { learnForms } from "../common/search.js";

const unzipped = new Response(bytesOf(DATA.packed)).body.pipeThrough(new DecompressionStream("gzip"));
export const BULK = await new Response(unzipped).json();
learnForms(BULK.forms);

export const THEMES = new Map(DATA.themes.map((theme) => [theme.number, theme]));
export const NO_THEME = -1;
export const LIMITS = DATA.limits;
/** An axis is a column with one way to group it. A column of times has one for each step. */
export const AXES = BULK.axes.map((axis, number) => ({ ...axis, number }));
export const DOCUMENT = DATA.is_short ? "row" : "document";
export const QUOTE = DATA.is_short ? "row" : "passage";

export const sharePercent = (share) => `${(100 * share).toFixed(share < 0.1 ? 2 : 1)}%`;
export const chance = (value) => (value < 0.0001 ? "< 0.0001" : value.toFixed(value < 0.01 ? 4 : 3));

/** A command that asks about an axis, with the unit that the page was written with. */
export function studyCommand(axis, name, ...words) {
  const cluster = DATA.cluster && DATA.cluster !== axis.column && ["--cluster", DATA.cluster];
  return commandLine("themes", name, "STUDY", words, cluster);
}

/** The flag that chooses a group. Pooled values and a rounded scale have none. */
export function whereFlag(axis, group) {
  if (group === null || axis.labels[group] === "(others)" || (axis.starts && !axis.step)) return null;
  const name = axis.labels[group];
  const sunday = () => new Date(Date.parse(name) + 6 * 24 * 3600 * 1000).toISOString().slice(0, 10);
  const value = axis.step === "week" ? `${name}..${sunday()}` : axis.step ? name.replace("–", "..") : name;
  return ["--where", `${axis.column}=${value}`];
}

export function axisOf({ by, step }) {
  const usual = AXES.find((axis) => axis.column === by) ?? AXES[0];
  return AXES.find((axis) => axis.column === usual.column && String(axis.step) === step) ?? usual;
}

/** The part of an address that chooses an axis. */
export const axisParams = (axis) => ({ by: axis.column, step: axis.is_usual ? null : axis.step });

const stepName = ({ step }) => (typeof step === "number" ? counted(step, "year") : `1 ${step}`);

export function axisName(axis) {
  if (!axis.step || axis.step === 1) return axis.column;
  if (typeof axis.step === "number") return `${axis.column}, in periods of ${stepName(axis)}`;
  return `${axis.column}, by the ${axis.step}${axis.step === "week" ? " (shown by its Monday)" : ""}`;
}

/** A line along times or a scale, and else a row for each group, the highest first. */
export function axisChart(width, axis, { points, measure, format, asBars }) {
  if (axis.starts) return lineChart(width, { points, xName: axisName(axis), yName: measure, format });
  return rowChart(width, { rows: points.toSorted((a, b) => b.value - a.value), xName: measure, format, asBars });
}

/** `resets` are the other parts of the address that depend on the column. */
export function axisMenus(axis, resets = []) {
  const columns = AXES.filter((each) => each.is_usual).map(({ column }) => [column, column]);
  const steps = AXES.filter((each) => each.column === axis.column).sort((a, b) => b.labels.length - a.labels.length);
  return [
    menu("by", "Column", columns, axis.column, ["step", "g", ...resets]),
    menu(
      "step",
      "Step",
      steps.map((each) => [each.step, stepName(each)]),
      axis.step,
      ["g"],
    ),
  ];
}

/** The group of an axis that the address has chosen, or null. */
export const groupOf = (axis, text) => (/^\d+$/.test(text) && axis?.labels[text] !== undefined ? Number(text) : null);

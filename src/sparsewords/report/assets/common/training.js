// What a model's file records of its training.

import { lineChart, roundNumber, roundPercent } from "./charts.js";
import { DATA } from "./data.js";
import { card, decimals, percent } from "./elements.js";
import { chart, numberColumn, table, textColumn } from "./figures.js";

const HISTORY = Array.isArray(DATA.training.history) ? DATA.training.history : [];

/** The history's `key` along an axis, which has its own `key`, a `name`, a `label(x)`, and perhaps `isRound(x)`. */
export function historyChart({ title, about, key, isShare, span = [], finished }, axis) {
  const points = HISTORY.map((point) => ({ x: point?.[axis.key], value: point?.[key] }))
    .filter(({ x, value }) => Number.isFinite(x) && Number.isFinite(value))
    .map((point) => ({
      ...point,
      name: axis.label(point.x),
      label: (axis.isRound?.(point.x) ?? true) && axis.label(point.x),
    }));
  if (points.length < 2) return null;
  if (finished !== undefined) {
    const last = points.at(-1).x;
    points.push({ x: last + 0.15 * (last - points[0].x), value: finished, name: "finished", label: "finished" });
  }
  const yName = title.toLowerCase();
  return chart({
    title,
    about,
    rows: points,
    columns: [
      textColumn(axis.name, (point) => point.name),
      numberColumn(yName, (point) => point.value, isShare ? percent : decimals(3)),
    ],
    draw: (width) =>
      lineChart(width, { points, xName: axis.name, yName, format: isShare ? roundPercent : roundNumber, span }),
  });
}

/** Most recipes make their zeros after the last epoch, so the chart goes on to the finished model. */
export function zerosChart(finished, axis) {
  const last = HISTORY.at(-1)?.sparsity;
  const jump =
    Math.abs(finished - last) > 0.01 ? `Training ended at ${percent(last)}, and the zeros were set after it. ` : "";
  const about = `${jump}The finished model has ${percent(finished)}.`;
  return historyChart({ title: "Zeros", about, key: "sparsity", isShare: true, span: [0, 1], finished }, axis);
}

export function settings() {
  const rows = Object.entries(DATA.training).filter(([, value]) => value !== null && typeof value !== "object");
  if (!rows.length) return card("Settings", "This file does not record how it was made.");
  const shown = (value) =>
    typeof value === "number" && !Number.isInteger(value) ? Number(value.toPrecision(4)) : value;
  const columns = [
    textColumn("setting", ([name]) => name.replaceAll("_", " ")),
    textColumn("value", ([, value]) => String(shown(value))),
  ];
  return table({ title: "Settings", rows, columns, few: 24, isFixed: true });
}

// Drawing charts at a given width.
//
// A point or a row may have an `href` with a `description`, be `isChosen`, and have an interval from `low` to `high`.
// One that `isUnsure` stretches the axis only to twice the largest value. An interval that runs past it is dashed.

import { count, svg } from "./elements.js";

export const LINE_HEIGHT = 15;
export const NARROW = 480;
const UNSURE_REACH = 2;

const ruler = document.createElement("canvas").getContext("2d");
ruler.font = "12px Helvetica, Arial, sans-serif";

export const textWidth = (text) => ruler.measureText(text).width;
export const widest = (texts) => Math.max(0, ...texts.map(textWidth));
export const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

/** The lines of a text. They break after a space, a slash or an underscore, and inside a word only if they must. */
export function wrapped(text, width) {
  const pieces = text.split(/(?<=[\s/_])/).flatMap((piece) => (textWidth(piece.trim()) > width ? [...piece] : piece));
  const lines = [""];
  for (const piece of pieces) {
    if (lines.at(-1) && textWidth((lines.at(-1) + piece).trim()) > width) lines.push("");
    lines[lines.length - 1] += piece;
  }
  return lines.map((line) => line.trim());
}

export const drawing = (width, height, ...children) =>
  svg("svg", { width, height, viewBox: `0 0 ${width} ${height}` }, children);
export const label = (x, y, text, anchor = "start", classes = null) =>
  svg("text", { x, y, "text-anchor": anchor, class: classes }, text);
export const labelLines = (x, y, lines, anchor, classes) =>
  lines.map((line, at) => label(x, y + at * LINE_HEIGHT, line, anchor, classes));
const rule = (x1, y1, x2, y2, classes = "rule") => svg("line", { x1, y1, x2, y2, class: classes });
export const hitArea = (x, y, width, height) => svg("rect", { x, y, width, height, class: "target" });

export function linked({ href, description, isChosen }, ...children) {
  if (!href) return svg("g", {}, children);
  return svg("a", { href, class: isChosen && "chosen" }, svg("title", {}, description), children);
}

/** Round values that take in all the `values`, in about so many steps. */
function ticksFor(values, steps) {
  const low = Math.min(...values);
  const high = Math.max(...values);
  const rough = (high - low || Math.abs(high) || 1) / steps;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((digit) => digit * power >= 0.999 * rough);
  const first = Math.floor(low / step + 1e-9);
  const last = Math.max(first + 1, Math.ceil(high / step - 1e-9));
  return Array.from({ length: last - first + 1 }, (_, at) => Number(((first + at) * step).toPrecision(12)));
}

/** The values that an axis must take in. */
function reachOf(points) {
  const limit = UNSURE_REACH * Math.max(...points.map(({ value }) => value));
  const ends = ({ value, low, high, isUnsure }) =>
    high === undefined ? [value] : [low, isUnsure ? Math.min(high, limit) : high];
  return points.flatMap(ends);
}

const scale = (ticks, from, to) => (value) =>
  from + (to - from) * clamp((value - ticks[0]) / (ticks.at(-1) - ticks[0]), 0, 1);
const intervalClass = ({ low, high }, ticks) => (high > ticks.at(-1) || low < ticks[0] ? "interval cut" : "interval");

/** What must be said of a chart that has a cut interval. */
export const cutNote = (picture) => (picture.querySelector(".cut") ? "A dashed interval runs past the edge." : "");

export const roundNumber = (value) => count(Number(value.toPrecision(6))).replace("-", "−");
export const roundPoints = (share) => roundNumber(100 * share);
export const roundPercent = (share) => `${Number((100 * share).toPrecision(6))}%`.replace("-", "−");

/** The points whose labels fit side by side along an axis, from the last one back. */
function labelled(points, x, width) {
  const found = [];
  let taken = Infinity;
  for (const point of points.filter((each) => each.label).reverse()) {
    const half = textWidth(point.label) / 2;
    const centre = clamp(x(point.x), half, width - half);
    if (centre + half > taken - 12) continue;
    found.push({ ...point, centre });
    taken = centre - half;
  }
  return found;
}

/** Each of the `points` has an `x`, a `value`, and perhaps a `label` for the axis. The other axis takes in `span`. */
export function lineChart(width, { points, xName, yName, format, span = [0] }) {
  const ticks = ticksFor([...span, ...reachOf(points)], 4);
  const left = widest(ticks.map(format)) + 8;
  const yLines = wrapped(yName, width);
  const top = 14 + LINE_HEIGHT * yLines.length;
  const bottom = top + clamp(0.36 * width, 150, 250);
  const x = scale([points[0].x, points.at(-1).x], left + 10, width - 10);
  const y = scale(ticks, bottom, top);
  const room = (width - left) / points.length;
  const reach = Math.min(20, room / 2);
  const mark = (point) =>
    linked(
      point,
      point.href && hitArea(x(point.x) - reach, top, 2 * reach, bottom - top),
      point.high !== undefined &&
        rule(x(point.x), y(point.low), x(point.x), y(point.high), intervalClass(point, ticks)),
      svg("circle", { class: "dot", cx: x(point.x), cy: y(point.value), r: clamp(room / 4, 1.5, 3.5) }),
    );
  const xLines = wrapped(xName, width - left);
  return drawing(
    width,
    bottom + 28 + LINE_HEIGHT * xLines.length,
    labelLines(0, 12, yLines, "start", "soft"),
    ticks.map((tick) => [
      rule(left, y(tick), width, y(tick)),
      label(left - 6, y(tick) + 4, format(tick), "end", "soft"),
    ]),
    labelled(points, x, width).map((point) => [
      rule(x(point.x), bottom, x(point.x), bottom + 6, "branch"),
      label(point.centre, bottom + 19, point.label, "middle", "soft"),
    ]),
    labelLines((left + width) / 2, bottom + 38, xLines, "middle", "soft"),
    svg("polyline", { class: "line", points: points.map((point) => `${x(point.x)},${y(point.value)}`).join(" ") }),
    svg("g", { "data-list": "" }, points.map(mark)),
  );
}

/**
 * Each of the `rows` has a `label`, a `value`, and the `text` that gives that value. It is drawn as a dot with its
 * interval, or as a bar. On a narrow screen, the label and the text stand above it.
 */
export function rowChart(width, { rows, xName, format, asBars }) {
  const isNarrow = width < NARROW;
  const textRoom = widest(rows.map((row) => row.text)) + 14;
  const labelRoom = isNarrow ? width - textRoom : Math.min(0.38 * width, widest(rows.map((row) => row.label)) + 1);
  const left = isNarrow ? 14 : labelRoom + 16;
  const right = width - (isNarrow ? 18 : textRoom + 4);
  const ticks = ticksFor([0, ...reachOf(rows)], clamp((right - left) / 65, 2, 6));
  const x = scale(ticks, left, right);
  let bottom = 0;

  function drawRow(row) {
    const lines = wrapped(row.label, labelRoom);
    const top = bottom;
    bottom += LINE_HEIGHT * lines.length + (isNarrow ? 24 : 8);
    const middle = isNarrow ? bottom - 11 : (top + bottom) / 2;
    const bar = { x: Math.min(x(0), x(row.value)), y: middle - 5, width: Math.abs(x(row.value) - x(0)), height: 10 };
    const classes = asBars && row.value < 0 ? "dot against" : "dot";
    return linked(
      row,
      row.href && hitArea(0, top, width, bottom - top),
      ticks.map((tick) =>
        rule(x(tick), isNarrow ? middle - 8 : top, x(tick), isNarrow ? middle + 8 : bottom, tick ? "rule" : "branch"),
      ),
      labelLines(0, top + 15, lines),
      label(width, isNarrow ? top + 15 : middle + 4, row.text, "end", "soft"),
      row.high !== undefined && rule(x(row.low), middle, x(row.high), middle, intervalClass(row, ticks)),
      asBars
        ? svg("rect", { class: classes, ...bar })
        : svg("circle", { class: classes, cx: x(row.value), cy: middle, r: 4 }),
    );
  }

  const drawn = rows.map(drawRow);
  const xLines = wrapped(xName, right - left + 20);
  return drawing(
    width,
    bottom + 24 + LINE_HEIGHT * xLines.length,
    svg("g", { "data-list": "" }, drawn),
    ticks.map((tick) => label(x(tick), bottom + 15, format(tick), "middle", "soft")),
    labelLines((left + right) / 2, bottom + 33, xLines, "middle", "soft"),
  );
}

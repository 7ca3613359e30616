// A map of dots with labels. No label lies over another dot, so a click opens what it seems to.

import { LINE_HEIGHT, clamp, drawing, label, linked, textWidth } from "./charts.js";
import { svg, total } from "./elements.js";

const ROOM_OF_LABEL = 45; // A dot needs this height, for the width of its label.
const MARGIN = 22;

const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;

/** Where a dot's label could stand: above it, below it, to either side, or at a corner. */
function labelBoxes({ x, y, radius, name }, width) {
  const length = textWidth(name) + 4;
  const centred = clamp(x - length / 2, 0, width - length);
  const corners = [
    [centred, y - radius - LINE_HEIGHT],
    [centred, y + radius],
    [x + radius, y - LINE_HEIGHT / 2],
    [x - radius - length, y - LINE_HEIGHT / 2],
    ...[x - radius, x + radius - length].flatMap((left) => [
      [left, y - radius - LINE_HEIGHT],
      [left, y + radius],
    ]),
  ];
  return corners.map(([left, top]) => ({ left, top, right: left + length, bottom: top + LINE_HEIGHT }));
}

/**
 * Each of the `points` has its place `across` and `down` the unit square, a `size`, a short `name`, and a link as in
 * any chart. The earlier ones have first claim to room for a label. The others show theirs when pointed at.
 */
export function mapChart(width, points) {
  const area = ROOM_OF_LABEL * total(points.map(({ name }) => textWidth(name)));
  const height = Math.round(Math.max(Math.min(0.62 * width, 120 * Math.sqrt(points.length)), area / width, 200));
  const largest = Math.max(1, ...points.map((point) => point.size));
  const dots = points.map((point) => ({
    ...point,
    x: MARGIN + (width - 2 * MARGIN) * point.across,
    y: MARGIN + (height - 2 * MARGIN) * point.down,
    radius: 2.5 + (points.length > 100 ? 3 : 8) * Math.sqrt(point.size / largest),
  }));
  const taken = dots.map(({ x, y, radius }) => ({
    left: x - radius,
    right: x + radius,
    top: y - radius,
    bottom: y + radius,
  }));

  function drawDot(dot, at) {
    const boxes = labelBoxes(dot, width);
    const isFree = (box) =>
      box.left >= 0 && box.right <= width && !taken.some((other, whose) => whose !== at && overlap(box, other));
    const free = boxes.find(isFree);
    const box = free ?? boxes[0];
    if (free || dot.isChosen) taken.push(box);
    const anchor = linked(
      dot,
      svg("circle", { class: "dot", cx: dot.x, cy: dot.y, r: dot.radius }),
      label(box.left + 2, box.bottom - 4, dot.name, "start", free ? null : "crowded"),
    );
    anchor.toggleAttribute("data-focus", Boolean(dot.isChosen));
    return anchor;
  }

  // A finger needs more than a dot. These larger targets lie under all the dots and labels.
  function drawTarget({ x, y, href }) {
    const nearest = Math.min(...dots.map((other) => Math.hypot(other.x - x, other.y - y) || Infinity));
    const circle = svg("circle", { class: "target", cx: x, cy: y, r: Math.min(18, nearest / 2) });
    return svg("a", { href, tabindex: -1, "aria-hidden": "true" }, circle);
  }

  const chosenFirst = [...dots.entries()].sort(([, a], [, b]) => Boolean(b.isChosen) - Boolean(a.isChosen));
  const drawn = chosenFirst.map(([at, dot]) => drawDot(dot, at));
  return drawing(width, height, dots.map(drawTarget), svg("g", { "data-list": "" }, drawn));
}

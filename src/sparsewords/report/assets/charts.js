/** A line chart of [x, y] points, in a card. */
function curve(title, points, formatX, formatY) {
  points = points.filter(([x, y]) => Number.isFinite(x) && Number.isFinite(y));
  if (points.length < 2) return null;
  const range = (side) => [Math.min(...points.map((point) => point[side])), Math.max(...points.map((point) => point[side]))];
  const [[left, right], [low, high]] = [range(0), range(1)];
  const x = (value) => 52 + (440 * (value - left)) / (right - left || 1);
  const y = (value) => 150 - (140 * (value - low)) / (high - low || 1);
  const level = (value) => [
    svg("line", { x1: 52, x2: 492, y1: y(value), y2: y(value) }),
    svg("text", { x: 46, y: y(value) + 4, "text-anchor": "end" }, formatY(value)),
  ];
  const summary = `${title}: from ${formatY(points[0][1])} to ${formatY(points.at(-1)[1])}`;
  return card(title, svg("svg", { viewBox: "0 0 500 175", role: "img", "aria-label": summary },
    (high > low ? [low, (low + high) / 2, high] : [low]).map(level),
    svg("polyline", { points: points.map(([a, b]) => `${x(a)},${y(b)}`).join(" ") }),
    svg("text", { x: 52, y: 170 }, formatX(left)),
    svg("text", { x: 492, y: 170, "text-anchor": "end" }, formatX(right))));
}

const trainingHistory = Array.isArray(DATA.training.history) ? DATA.training.history : [];

// Charts of a theme's share, over time or by group. Each point is [mean, low, high], and links to its passages.

const unitOf = (chart) => (chart.cluster ? "cluster" : "document");
const isFinding = (chart, theme) => chart.themes[theme.number].q < LIMITS.level;

/** A round top for an axis. The wide interval of a tiny group may run past it, and is then dashed. */
function axisTop(chart, points) {
  const highest = Math.max(...points.map(([mean, , high], at) => (chart.sizes[at] < LIMITS.few ? mean : high ?? mean)), 1e-6);
  const power = 10 ** Math.floor(Math.log10(highest));
  return power * [1, 1.5, 2, 3, 4, 5, 6, 8, 10].find((step) => step * power >= highest);
}

const intervalClass = (high, top) => (high > top ? "interval cut" : "interval");

function pointLabel(chart, [mean, low, high], at) {
  const interval = high === undefined ? "no interval" : `95% interval ${sharePercent(low)} to ${sharePercent(high)}`;
  return `${chart.labels[at]}: ${sharePercent(mean)}, ${interval}, from ${counted(chart.sizes[at], unitOf(chart))}`;
}

function pointLink(chart, theme, at, chosen) {
  const label = pointLabel(chart, chart.themes[theme.number].points[at], at);
  const href = address("theme", { t: theme.number, by: chart.column, g: at });
  return { href, class: at === chosen ? "point here" : "point", "aria-label": label };
}

const timePlaces = (chart) => chart.starts.map((start) => (start - chart.starts[0]) / (chart.starts.at(-1) - chart.starts[0]));

function timeChart(chart, theme, chosen) {
  const points = chart.themes[theme.number].points;
  const top = axisTop(chart, points);
  const xs = timePlaces(chart).map((place) => 62 + 470 * place);
  const y = (share) => 190 - 180 * Math.min(1, share / top);
  const level = (share) => [
    svg("line", { x1: 52, x2: 545, y1: y(share), y2: y(share) }),
    svg("text", { x: 46, y: y(share) + 4, "text-anchor": "end" }, `${+(100 * share).toPrecision(3)}%`),
  ];
  const ticks = [];
  xs.forEach((x, at) => {
    if (!ticks.length || x - xs[ticks.at(-1)] > 20 + 8 * chart.labels[at].length) ticks.push(at);
  });
  const reach = Math.max(4, Math.min(20, 235 / xs.length));
  const point = ([mean, low, high], at) =>
    svg("a", pointLink(chart, theme, at, chosen),
      svg("title", {}, pointLabel(chart, points[at], at)),
      svg("rect", { x: xs[at] - reach, width: 2 * reach, y: 5, height: 190 }),
      high !== undefined && svg("line", { class: intervalClass(high, top), x1: xs[at], x2: xs[at], y1: y(low), y2: y(high) }),
      svg("circle", { cx: xs[at], cy: y(mean), r: 4 }));
  return svg("svg", { viewBox: "0 0 570 215", role: "group", "aria-label": `The theme's share by ${chart.column}` },
    [0, top / 2, top].map(level),
    ticks.map((at) => svg("text", { x: xs[at], y: 210, "text-anchor": "middle" }, chart.labels[at])),
    svg("polyline", { points: points.map(([mean], at) => `${xs[at]},${y(mean)}`).join(" ") }),
    points.map(point));
}

function groupChart(chart, theme, chosen) {
  const points = chart.themes[theme.number].points;
  const top = axisTop(chart, points);
  const x = (share) => `${3 + 94 * Math.min(1, share / top)}%`;
  const row = (at) => {
    const [mean, low, high] = points[at];
    const target = pointLink(chart, theme, at, chosen);
    return h("tr", {},
      h("td", {}, h("a", { href: target.href, tabindex: -1 }, own(chart.labels[at])), h("span", { class: "soft small" }, ` ${count(chart.sizes[at])}`)),
      h("td", { class: "range" }, svg("svg", { height: 20 },
        svg("a", target,
          svg("title", {}, target["aria-label"]),
          svg("rect", { width: "100%", height: 20 }),
          high !== undefined && svg("line", { class: intervalClass(high, top), x1: x(low), x2: x(high), y1: 10, y2: 10 }),
          svg("circle", { cx: x(mean), cy: 10, r: 4 })))),
      h("td", { class: "value soft" }, sharePercent(mean)));
  };
  const order = [...points.keys()].sort((a, b) => points[b][0] - points[a][0]);
  return h("div", { class: "groups" }, h("table", {}, order.map(row)));
}

function sparkline(chart, theme) {
  const means = chart.themes[theme.number].points.map(([mean]) => mean);
  const top = Math.max(...means) || 1;
  const points = timePlaces(chart).map((place, at) => `${200 * place},${28 - (26 * means[at]) / top}`);
  return svg("svg", { class: "spark", viewBox: "0 0 200 30", preserveAspectRatio: "none", "aria-hidden": "true" }, svg("polyline", { points: points.join(" ") }));
}

function verdict(chart, theme) {
  const { q, course } = chart.themes[theme.number];
  const overall = course ? `, and ${course > 0 ? "rises" : "falls"} overall` : "";
  const finding = chart.starts ? `It changes${overall}` : "The groups differ";
  return `${isFinding(chart, theme) ? finding : "No clear difference"} (q ${chance(q)}).`;
}

/** What a reader must know to trust a chart. */
function cautions(chart) {
  const small = chart.sizes.filter((size) => size < LIMITS.few).length;
  return [
    own(chart.method),
    small > 0 && ` ${count(small)} of the ${count(chart.sizes.length)} groups had under ${counted(LIMITS.few, unitOf(chart))}, which is too few to be sure of. A dashed interval runs past the edge of its chart.`,
    chart.missing > 0 && ` Left out for having no value: ${counted(chart.missing, "document")}.`,
  ];
}

function shareCard(chart, theme, chosen, title = ["By ", own(chart.column)]) {
  return card(title, h("p", { class: "lead small" }, verdict(chart, theme)), (chart.starts ? timeChart : groupChart)(chart, theme, chosen));
}

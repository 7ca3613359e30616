// The list of dimensions, one dimension, and the map.

const PAGE = 24;
const ORDERS = new Map([
  ["", ["Best match first", (d) => -d.coherence]],
  ["coherence", ["Most coherent first", (d) => -d.coherence]],
  ["words", ["Most used first", (d) => -d.words]],
  ["number", ["By number", (d) => d.number]],
  ["weakest", ["Least coherent first", (d) => d.coherence]],
]);
const COHERENCE = "Coherence is how alike a dimension's top ten words are in their other dimensions, from 0 to 1.";

function dimensionCard(d, note) {
  return card(dimensionLink(d.number),
    chips(d.top.slice(0, 9)),
    d.bottom.length > 0 && chips(d.bottom.slice(0, 6)),
    h("div", { class: "soft small" }, note && [h("b", {}, note), " · "], `coherence ${d.coherence.toFixed(2)} · ${count(d.words)} words`));
}

function dimensionList({ q, sort }) {
  const text = q.trim().toLowerCase();
  const row = text ? rowOf(q) : null;
  const weights = row === null ? null : unitVector(row);
  const named = (d) => String(d.number) === text || d.name.toLowerCase().includes(text);
  const listed = (d) => [...d.top, ...d.bottom].some(([word]) => word.toLowerCase().startsWith(text));
  const key = weights && !sort ? (d) => -Math.abs(weights[d.number]) - (String(d.number) === text) : ORDERS.get(sort)[1];
  const found = DIMENSIONS.filter((d) => named(d) || (weights ? weights[d.number] : listed(d))).sort((a, b) => key(a) - key(b));
  const asCard = (d) => dimensionCard(d, weights?.[d.number] ? `${WORDS[row]} ${(weights[d.number] * NORMS[row]).toFixed(2)}` : null);
  return [
    text && h("p", { class: "lead" }, `${count(found.length)} found`, weights && [". See also the word ", wordLink(WORDS[row])], "."),
    text && !found.length && chips(completions(q, 12).map((word) => [word]), (word) => address("dimensions", { q: word })),
    firstOrAll(found, PAGE, (shown) => h("div", { class: "grid" }, shown.map(asCard))),
  ];
}

views.set("dimensions", {
  title: "Dimensions",
  render: (params) => [
    intro(`${count(DATA.health.dim)} dimensions${DIMENSIONS.length < DATA.health.dim ? `, of which this report uses the first ${count(DIMENSIONS.length)}` : ""}`,
      `Each of the ${count(DATA.health.words)} words uses about ${Math.round(DATA.health.nonzeros_per_word)} of them. A dimension is shown by the words that use it most. ${COHERENCE}`,
      DATA.health.nonzeros_per_word > DATA.health.dim / 2 && " These vectors are dense, so their dimensions mean little. The command sparsify makes readable ones."),
    live("dimensions", [
      field("q", params, "Search by word, name or number"),
      menu("sort", params, "Order", [...ORDERS].map(([value, [label]]) => [value, label])),
    ], dimensionList),
  ],
});

/** The other dimensions of this one's top words, with their mean values. */
function companions(d) {
  const rows = d.top.map(([word]) => ROWS.get(word)).filter((row) => row !== undefined);
  const mean = new Float32Array(DIMENSIONS.length);
  for (const row of rows) unitVector(row).forEach((value, number) => (mean[number] += value / rows.length));
  return largest(mean).filter(([number]) => number !== d.number).slice(0, 10);
}

views.set("dimension", {
  under: "dimensions",
  render({ n }) {
    const d = DIMENSIONS[Number(n)];
    if (!d) return intro("No such dimension", link("dimensions", {}, "See them all."));
    const pole = (title, entries) => card(title, bars(entries.map(([word, value]) => [wordLink(word), value])));
    const step = (label, to) => DIMENSIONS[to] && [" · ", link("dimension", { n: to }, label)];
    return [
      intro([h("span", { class: "number" }, String(d.number)), breakable(d.name)],
        `${count(d.words)} words use it. ${COHERENCE} Here it is ${d.coherence.toFixed(2)}. `, link("map", { n: d.number }, "On the map"), step("Previous", d.number - 1), step("Next", d.number + 1)),
      h("div", { class: "columns" },
        pole("Top words", d.top),
        d.bottom.length > 0 && pole("The other pole", d.bottom),
        card("Its top words also use", bars(companions(d).map(([number, value]) => [dimensionLink(number), value])))),
    ];
  },
});

function mapPoints(here) {
  const taken = [];
  const mostWords = Math.max(1, ...DIMENSIONS.map((d) => d.words));
  return DATA.map.map(([number, across, down]) => {
    const d = DIMENSIONS[number];
    const [x, y, label] = [50 + 1020 * across, 30 + 700 * down, d.name.split("/")[0].slice(0, 20)];
    const half = 3.5 * label.length + 3;
    // The most coherent dimensions come first, and so have first claim to room for a label.
    const crowded = taken.some(([otherX, otherY, otherHalf]) => Math.abs(y - otherY) < 15 && Math.abs(x - otherX) < half + otherHalf);
    if (!crowded) taken.push([x, y, half]);
    const hue = (Math.atan2(down - 0.5, across - 0.5) * 180) / Math.PI + 360;
    return svg("a", { href: address("dimension", { n: number }), class: String(number) === here && "here", "aria-label": d.name },
      svg("title", {}, d.top.slice(0, 8).map(([word]) => word).join(", ")),
      svg("circle", { cx: x, cy: y, r: 2.5 + 3 * Math.sqrt(d.words / mostWords), style: `--hue:oklch(66% 0.13 ${hue})` }),
      svg("text", { x, y: y - 8, "text-anchor": "middle", class: crowded && "crowded" }, label));
  });
}

views.set("map", {
  title: "Map",
  render: ({ n }) => [
    intro("A map of the dimensions", "Dimensions lie close when their top words are alike; long distances mean little. Choose one to open it.",
      DATA.map.length < DIMENSIONS.length && ` The map holds the ${count(DATA.map.length)} most coherent of the ${count(DIMENSIONS.length)} dimensions.`,
      n && !DATA.map.some(([number]) => String(number) === n) && " The one that you came from is not among them."),
    h("div", { class: "card scroll" }, svg("svg", { class: "map", viewBox: "0 0 1120 750" }, mapPoints(n).reverse())),
  ],
});

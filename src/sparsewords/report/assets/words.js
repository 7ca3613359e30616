// One word, two words side by side, and the model's health.

const SHOWN = 12;

function suggestions(text, target) {
  const found = completions(text, 30);
  const limit = WORDS.length < DATA.health.words ? ` This page holds the ${count(WORDS.length)} most frequent of the model's words.` : "";
  const message = text.trim() ? `No word is spelled “${text}”.${limit}${found.length ? " Perhaps:" : ""}` : "Try one of these:";
  const starters = [...DIMENSIONS].sort((a, b) => b.coherence - a.coherence).slice(0, 30).flatMap((d) => d.name.split("/")[0]).filter((word) => ROWS.has(word));
  return card(null, h("p", { class: "lead" }, message), chips((text.trim() || !starters.length ? found : starters).map((word) => [word]), target));
}

function wordView({ w, sense }) {
  const row = rowOf(w);
  if (row === null) return suggestions(w, (word) => address("word", { w: word }));
  const parts = largest(unitVector(row));
  const chosen = parts.some(([number]) => String(number) === sense) ? Number(sense) : null;
  const word = WORDS[row];
  const part = ([number, value], place) => [
    [dimensionLink(number), h("div", { class: "soft small" }, link("word", { w: word, sense: number, all: place >= SHOWN ? 1 : null }, number === chosen ? "▸ its neighbours are shown" : "neighbours in this sense"))],
    value * NORMS[row],
  ];
  const neighbour = ([other, score]) => [[wordLink(other), " ", h("span", { class: "soft small" }, link("pair", { a: word, b: other }, "why?"))], score];
  return h("div", { class: "columns" },
    card([own(word), ` uses ${parts.length} of ${count(DIMENSIONS.length)} dimensions`],
      firstOrAll(parts, SHOWN, (shown) => bars(shown.map(part)))),
    h("section", { class: "card" },
      chosen === null ? h("h2", {}, "Nearest words") : h("h2", { "data-focus": "", tabindex: -1 }, "Nearest words within ", dimensionLink(chosen)),
      bars(neighbours(row, chosen, 18).map(neighbour), 2, 1),
      chosen !== null && h("p", { class: "small" }, link("word", { w: word }, "In all senses"))));
}

views.set("word", {
  title: "Word",
  render: (params) => [
    intro("What is a word made of?", "Its dimensions, the heaviest first, and the words nearest to it."),
    live("word", [field("w", params, "Type a word")], ({ w }) => wordView({ w, sense: w === params.w ? params.sense : null })),
  ],
});

function pairView({ a, b }) {
  const rows = [rowOf(a), rowOf(b)];
  if (rows[0] === null) return suggestions(a, (word) => address("pair", { a: word, b }));
  if (rows[1] === null) {
    const target = (word) => address("pair", { a, b: word });
    return b.trim() ? suggestions(b, target) : card("Compare it with", chips(neighbours(rows[0], null, 20), target));
  }
  const [first, second] = rows.map(unitVector);
  const shared = largest(first.map((value, number) => value * second[number]));
  const sum = (parts) => parts.reduce((total, [, value]) => total + value, 0);
  const labelled = (parts) => parts.slice(0, 8).map(([number, value]) => [dimensionLink(number), value]);
  const rest = shared.length > 8 ? [[h("span", { class: "soft" }, `${shared.length - 8} more`), sum(shared.slice(8))]] : [];
  const more = (row, mine, theirs) =>
    card(["More ", wordLink(WORDS[row])], bars(labelled(largest(mine.map((value, n) => (Math.abs(value) > Math.abs(theirs[n]) ? Math.abs(value - theirs[n]) : 0))))));
  const cosine = card(`Shared: these add up to the cosine, ${sum(shared).toFixed(3)}`, bars([...labelled(shared), ...rest], 3));
  return [h("div", { class: "stack" }, cosine), h("div", { class: "columns" }, more(rows[0], first, second), more(rows[1], second, first))];
}

views.set("pair", {
  title: "Compare",
  render: (params) => [
    intro("Two words, side by side", "What they share, and what sets them apart."),
    live("pair", [field("a", params, "A word"), field("b", params, "Another word")], pairView),
  ],
});

views.set("health", {
  title: "Health",
  render() {
    const health = DATA.health;
    const over = (key) => trainingHistory.map((point) => [point.fraction, point[key]]);
    const done = (share) => `${Math.round(100 * share)}% of training`;
    return [
      intro("The model's health", "A sound model has no all-zero word, no dead dimension, and a mean cosine far below 1."),
      figures([
        ["words", count(health.words)], ["zeros", percent(health.sparsity)],
        ...(health.token_sparsity == null ? [] : [["zeros, by tokens", percent(health.token_sparsity)]]), ["values a word", health.nonzeros_per_word.toFixed(1)],
        ["all-zero words", count(health.zero_words)], ["dead dimensions", count(health.dead_dimensions)], ["mean cosine", health.mean_cosine.toFixed(2)],
      ]),
      h("div", { class: "columns" },
        trainingHistory.length > 1 && h("div", { class: "stack" }, curve("Loss", over("loss"), done, (loss) => loss.toFixed(2)), curve("Zeros", over("sparsity"), done, percent)),
        settings(DATA.training)),
    ];
  },
});

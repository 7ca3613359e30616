// How a word is used in each period or group.

const SUGGESTED = 40;

function usageChips(words, column) {
  const chip = (word) => h("a", { class: "chip", href: address("usage", { w: spaced(word), by: column }) }, own(spaced(word)));
  return h("div", { class: "chips" }, words.map(chip));
}

function usageSuggestions(usage, text) {
  const words = usage.words.map(([word]) => word);
  if (!text.trim()) {
    return h("div", { class: "stack" },
      usage.changed.length > 0 && card(["The words whose use differs most by ", own(usage.column)], usageChips(usage.changed, usage.column)),
      card("All the words that this page holds", usageChips(words.toSorted(), usage.column)));
  }
  const message = `This page holds ${counted(words.length, "word")}, and “${text}” is not among them. The command “themes usage” takes any word.`;
  const similar = words.filter((word) => unspaced(word).includes(typedWord(text))).slice(0, SUGGESTED);
  return card(null, h("p", { class: "lead" }, message), usageChips(similar, usage.column));
}

function usageView(contents, { w, by }) {
  const usage = contents.usage.find(({ column }) => column === by);
  const found = usage.words.find(([word]) => unspaced(word) === typedWord(w))?.[1];
  if (!found) return usageSuggestions(usage, w);
  const example = ({ document: number, pieces }) => [
    h("p", { class: "text", dir: "auto" }, pieces.map((piece, at) => (at % 2 ? h("mark", { style: strength(1, 35) }, piece) : piece))),
    h("div", { class: "soft small" }, sourceLine(contents, number)),
  ];
  const groupCard = (group) =>
    card([own(group.label), h("span", { class: "soft small" }, ` ${counted(group.uses, "use")} in ${counted(group.documents, "document")}`)],
      h("div", { class: "chips" }, group.neighbors.map((word) => h("span", { class: "chip" }, own(spaced(word))))),
      h("div", { class: "small" }, group.themes.map(([number, share]) => h("div", {}, themeLink(number), ` ${Math.round(100 * share)}%`))),
      group.examples.map(example));
  const outcome = found.p < LIMITS.level ? "differ" : "do not clearly differ";
  return [
    found.groups.length > 1 && h("p", { class: "lead" }, `Its contexts ${outcome} by `, own(by), ` (p ${chance(found.p)}).`),
    h("div", { class: "grid wide" }, found.groups.map(groupCard)),
  ];
}

if (DATA.usageColumns.length) {
  views.set("usage", {
    title: "Word usage",
    render: (params) => [
      intro("How is a word used?", "In each period or group: the words near it, the themes around it, and its most typical uses."),
      live("usage",
        [field("w", params, "Type a word"), menu("by", params, "Column", DATA.usageColumns.map((column) => [column, `By ${column}`]))],
        (values) => whenUnpacked((contents) => usageView(contents, values))),
    ],
  });
}

// The list of themes, one theme, and the themes that differ most by a column.

const TIME = DATA.charts.find((chart) => chart.starts);
const FIRST_CHARTS = 12;
const MARKS = { numbers: "mostly numbers", grammar: "mostly grammar", "one document": "mostly one document", empty: "empty" };

function themeFacts(theme) {
  const doubts = [theme.new && "new", MARKS[theme.mark], theme.stability < LIMITS.stable && "unstable"].filter(Boolean);
  return [
    `The main theme of ${counted(theme.rows, "document")} · ${sharePercent(theme.share)} of the words · stability ${theme.stability.toFixed(2)}`,
    doubts.map((doubt) => [" ", h("span", { class: "chip against" }, doubt)]),
  ];
}

function wordChips(theme, most) {
  const chip = ([word, weight]) => h("span", { class: "chip", style: strength(weight / theme.words[0][1], 30) }, own(spaced(word)));
  return h("div", { class: "chips" }, theme.words.slice(0, most).map(chip));
}

function themeCards({ q, sort }) {
  const wanted = typedWord(q);
  const matches = (theme) => unspaced(plainWord(theme.name)).includes(wanted) || theme.words.some(([word]) => unspaced(word).includes(wanted));
  const found = DATA.themes.filter(matches).sort((a, b) => b.new - a.new);
  if (sort) found.sort((a, b) => Boolean(a.mark) - Boolean(b.mark) || b[sort] - a[sort]);
  if (!found.length) return h("p", { class: "soft" }, `No theme has “${q}” among its top words.`);
  const themeCard = (theme) =>
    card(themeLink(theme.number),
      h("p", { class: "lead small" }, themeFacts(theme)),
      wordChips(theme, 10),
      TIME && h("a", { href: address("theme", { t: theme.number }), tabindex: -1, "aria-hidden": "true" }, sparkline(TIME, theme)));
  return h("div", { class: "grid" }, found.map(themeCard));
}

function holdings() {
  const names = DATA.columns.map((column, at) => [at > 0 && ", ", h("b", {}, own(column))]);
  const columns = names.length ? [`the column${names.length > 1 ? "s" : ""} `, names, ", and no other"] : "no column";
  return h("p", { class: "lead small", id: "holdings" }, "This page quotes passages and says where each came from. It holds ", columns, ".");
}

views.set("themes", {
  title: "Themes",
  render(params) {
    const { documents, passages, tokens } = DATA.summary;
    const stable = DATA.themes.filter((theme) => theme.stability >= LIMITS.stable).length;
    const orders = [["", "By number"], ["share", "Largest first"], ["stability", "Most stable first"]];
    return [
      intro("What is this collection about?",
        `A theme's stability says how well it comes back in separate halves of the documents. Trust it from ${LIMITS.stable}.`,
        TIME && [" The lines run over ", own(TIME.column), `, from ${TIME.labels[0]} to ${TIME.labels.at(-1)}.`]),
      holdings(),
      figures([["documents", count(documents)], ["passages", count(passages)], ["words", count(tokens)], ["themes", count(THEMES.size)], ["stable themes", count(stable)]]),
      live("themes", [field("q", params, "Find a theme by a word"), menu("sort", params, "Order", orders)], themeCards),
    ];
  },
});

views.set("theme", {
  under: "themes",
  render(params) {
    const theme = THEMES.get(Number(params.t));
    if (!theme) return intro("There is no such theme.", link("themes", {}, "See them all."));
    const group = Number(params.g);
    const chosen = CHARTS.get(params.by)?.labels[group] === undefined ? null : CHARTS.get(params.by);
    const chartCard = (chart) => {
      const section = shareCard(chart, theme, chart === chosen ? group : null);
      section.append(h("p", { class: "soft small" }, cautions(chart)));
      return section;
    };
    const charts = chosen ? [chosen, ...DATA.charts.filter((chart) => chart !== chosen)] : DATA.charts;
    const heading = chosen
      ? ["Best passages of ", own(pointLabel(chosen, chosen.themes[theme.number].points[group], group))]
      : "Best passages";
    const hint = chosen ? link("theme", { t: theme.number }, "Show those of the whole collection.") : "Choose a point of a chart to read its passages.";
    return [
      intro(themeName(theme), themeFacts(theme)),
      wordChips(theme),
      h("div", { class: "columns" },
        charts.length > 0 && h("div", { class: "stack" }, charts.map(chartCard)),
        h("section", { id: "passages" },
          h("h2", { tabindex: -1, "data-focus": Boolean(chosen) }, heading),
          charts.length > 0 && h("p", { class: "lead small" }, hint),
          passageList(theme, chosen, group))),
    ];
  },
});

function differences({ by }, showsAll) {
  const chart = CHARTS.get(by);
  const ranked = [...DATA.themes].sort((a, b) => chart.themes[a.number].rank - chart.themes[b.number].rank);
  const findings = ranked.filter((theme) => isFinding(chart, theme)).length;
  const shown = showsAll ? ranked : ranked.slice(0, FIRST_CHARTS);
  return [
    h("p", { class: "lead" }, h("b", {}, `${count(findings)} of ${counted(ranked.length, "theme")} differ at q < ${LIMITS.level}. `), cautions(chart)),
    h("div", { class: "grid wide" }, shown.map((theme) => shareCard(chart, theme, null, themeLink(theme.number)))),
    shown.length < ranked.length && h("p", {}, link("differences", { by, all: 1 }, `Show all ${count(ranked.length)}`)),
  ];
}

if (CHARTS.size) {
  views.set("differences", {
    title: "Differences",
    render: (params) => [
      intro("Which themes differ?", "The clearest come first, with 95% intervals. q is a p-value corrected for the number of themes. Choose a point to read its passages."),
      live("differences", [menu("by", params, "Column", [...CHARTS.keys()].map((column) => [column, `By ${column}`]))], (values) => differences(values, params.all)),
    ],
  });
}

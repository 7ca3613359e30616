// The list of themes, and one theme.

import { field, live, menu } from "../common/controls.js";
import { DATA } from "../common/data.js";
import { downloads } from "../common/downloads.js";
import {
  aside,
  card,
  chipList,
  count,
  counted,
  decimals,
  h,
  intro,
  joined,
  lead,
  list,
  numbered,
  own,
  svg,
  tiles,
  total,
} from "../common/elements.js";
import { numberColumn, savedColumn } from "../common/figures.js";
import { address, link } from "../common/router.js";
import { nothingFound, search, spaced } from "../common/search.js";
import { methodNotes, questionMenus, questionName, questionOf, resultFor, shareChart, usualAnswer } from "./answers.js";
import { editForm, fateOf, nameOf, themeColumns, themeLink } from "./edits.js";
import { QUOTES, isInGroup, quoteCard, quoteCount, quoteList, quotesOf } from "./quotes.js";
import {
  AXES,
  BULK,
  DOCUMENT,
  LIMITS,
  NO_THEME,
  QUOTE,
  THEMES,
  axisName,
  axisOf,
  groupOf,
  sharePercent,
} from "./study.js";

const TIME = AXES.find((axis) => axis.step);
const MARKS = {
  numbers: "mostly numbers",
  grammar: "mostly grammar",
  "one document": "mostly one document",
  empty: "empty",
};
const THEME_ORDERS = [
  ["", DATA.shifts ? "New ones first" : "By number"],
  ["rows", `Most ${DOCUMENT}s first`],
  ["share", "Largest share first"],
  ["stability", "Most stable first"],
];

const wordsOfTheme = (theme) => theme.words.map(([word]) => spaced(word));

export const THEME_COLUMNS = [
  ...themeColumns((theme) => theme.number),
  numberColumn(`${DOCUMENT}s`, (theme) => theme.rows),
  numberColumn("share", (theme) => theme.share, sharePercent),
  numberColumn("stability", (theme) => theme.stability, decimals(2)),
  savedColumn("top words", (theme) => wordsOfTheme(theme).join(", ")),
];

function themeFacts(theme) {
  const remarks = [
    theme.new && "new",
    MARKS[theme.mark],
    theme.stability < LIMITS.stable && "unstable",
    fateOf(theme.number),
  ];
  const size = DATA.is_short
    ? counted(theme.rows, "row")
    : `${sharePercent(theme.share)} of the words · the main theme of ${counted(theme.rows, "document")}`;
  return [
    `${size} · stability ${theme.stability.toFixed(2)}`,
    remarks.filter(Boolean).map((remark) => [" ", h("span", { class: "chip against" }, remark)]),
  ];
}

function wordChips(theme, most) {
  const chip = ([word, weight]) => ({
    text: spaced(word),
    weight: weight / theme.words[0][1],
    href: AXES.length > 0 && address("usage", { w: spaced(word) }),
  });
  return chipList(theme.words.slice(0, most).map(chip));
}

/** A hint of the chart that the theme's own view has in full. */
function sparkline(theme) {
  const answer = usualAnswer(TIME);
  const means = resultFor(answer, theme.number).points.map(([mean]) => mean);
  const top = Math.max(...means) || 1;
  const x = (group) => (200 * (TIME.starts[group] - TIME.starts[0])) / (TIME.starts.at(-1) - TIME.starts[0]);
  const points = answer.groups.map((group, at) => `${x(group)},${28 - (26 * means[at]) / top}`).join(" ");
  const line = svg(
    "svg",
    { class: "spark", viewBox: "0 0 200 30", preserveAspectRatio: "none" },
    svg("polyline", { class: "line", points }),
  );
  return h("a", { href: address("theme", { t: theme.number }), tabindex: -1, "aria-hidden": "true" }, line);
}

export function themeCard(theme) {
  return card(
    themeLink(theme.number),
    aside(themeFacts(theme)),
    wordChips(theme, DATA.is_short ? 6 : 10),
    DATA.is_short && theme.typical && h("p", { class: "small", dir: "auto" }, `“${theme.typical}”`),
    TIME && sparkline(theme),
  );
}

function themeList({ q = "", sort }) {
  const query = q.trim();
  const textOf = (item) => item.text ?? [item.number, nameOf(item.number), ...wordsOfTheme(item)].join(" ");
  const { found, finders, remark } = search(query, query ? [...DATA.themes, ...QUOTES] : DATA.themes, textOf);
  if (!found.length) {
    return nothingFound(`No theme and no ${QUOTE} on this page has “${query}”.`, query, BULK.words, (word) =>
      address("themes", { q: spaced(word) }),
    );
  }
  const quotes = found.filter((item) => !THEMES.has(item.number)).map((quote) => ({ ...quote, finders }));
  // A theme comes early if the query does in its name and its words.
  const earliness = (theme) => total(finders.map((find) => find(textOf(theme)).next().value[0]));
  const themes = found
    .filter((item) => THEMES.has(item.number))
    .sort((a, b) => earliness(a) - earliness(b) || b.new - a.new);
  if (sort) themes.sort((a, b) => Boolean(a.mark) - Boolean(b.mark) || b[sort] - a[sort]);
  return [
    query &&
      lead(
        `Found in the names or top words of ${counted(themes.length, "theme")}, and in ${counted(quotes.length, QUOTE)}.`,
        remark,
      ),
    themes.length > 0 && [
      list("grid", themes.map(themeCard)),
      downloads({ title: "Themes", rows: themes, columns: THEME_COLUMNS }),
    ],
    quotes.length > 0 &&
      quoteCard(
        `The ${QUOTE}s that have “${query}”`,
        false,
        quoteCount(quotes, query),
        quoteList(`Texts with ${query}`, quotes, 10, true),
      ),
  ];
}

function holdings() {
  const names = joined(
    DATA.columns.map((column) => h("b", {}, own(column))),
    ", ",
  );
  const columns = names.length ? [`the column${names.length > 1 ? "s" : ""} `, names, ", and no other"] : "no column";
  return h(
    "p",
    { class: "lead small", id: "holdings" },
    `This page quotes ${QUOTE}s and says where each came from. It holds `,
    columns,
    ".",
  );
}

export function themesView() {
  const { documents, passages, tokens, unthemed } = DATA.summary;
  const stable = DATA.themes.filter((theme) => theme.stability >= LIMITS.stable).length;
  return [
    intro(
      "What is this collection about?",
      `A theme's stability says how well it comes back in separate halves of the ${DOCUMENT}s. Trust it from ${LIMITS.stable}.`,
      TIME && [
        " The lines run over ",
        own(axisName(TIME)),
        `: the first is ${TIME.labels[0]}, and the last ${TIME.labels.at(-1)}.`,
      ],
      DATA.is_short && unthemed > 0 && [" No theme fits ", link("unthemed", {}, counted(unthemed, "row")), "."],
    ),
    holdings(),
    tiles([
      [`${DOCUMENT}s`, count(documents)],
      !DATA.is_short && ["passages", count(passages)],
      ["words", count(tokens)],
      ["themes", count(THEMES.size)],
      ["stable themes", count(stable)],
    ]),
    live([field("q", "Search the themes and the texts"), menu("sort", "Order", THEME_ORDERS)], themeList),
  ];
}

/** All of a theme's rows, or its best passages: in the whole collection, or in one group of an axis. */
function themeQuotes(theme, axis, group, everywhere) {
  const seen = new Set();
  const isNew = ({ text }) => DATA.is_short || (!seen.has(text) && seen.add(text));
  const quotes = quotesOf(theme).filter(isInGroup(axis, group)).filter(isNew);
  const place = group === null ? "" : ` in ${axis.labels[group]}`;
  const rows = group === null ? (THEMES.get(theme)?.rows ?? DATA.summary.unthemed) : axis.rows[theme][group];
  const heading = (DATA.is_short ? counted(rows, "row") : "Best passages") + place;
  // Beyond the first few, the page has only the passages that are best in some other group.
  const shown = DATA.is_short ? quotes : quotes.slice(0, group === null ? LIMITS.best_of_theme : LIMITS.best_of_group);
  const lack = BULK.is_full ? "The page had no room for any." : "No passage here has enough of this theme.";
  return quoteCard(
    heading,
    group !== null,
    group === null
      ? axis && aside(`Choose a point of the chart to read its ${QUOTE}s.`)
      : aside(h("a", { href: everywhere }, "Show those of the whole collection")),
    DATA.is_short &&
      shown.length < rows &&
      aside(`The page has room for ${count(shown.length)} of them. The command “themes export” writes them all.`),
    !DATA.is_short && !shown.length && h("p", {}, lack),
    shown.length > 0 &&
      quoteList(`${THEMES.has(theme) ? nameOf(theme) : "No theme"}: ${heading}`, shown, DATA.is_short ? 20 : 5),
  );
}

export function themeView(params) {
  const theme = THEMES.get(Number(params.t));
  if (!theme) return intro("There is no such theme.", link("themes", {}, "See them all."));
  const { number } = theme;
  const question = AXES.length ? questionOf(params) : null;
  const group = groupOf(question?.axis, params.g);
  const neighbour = (text, offset) => {
    const other = DATA.themes[DATA.themes.indexOf(theme) + offset];
    return other && [" · ", link("theme", { t: other.number, ...question?.params }, text)];
  };
  const sharesOf = () =>
    shareChart(question, number, { heading: `Its share, ${questionName(question)}`, chosen: group });
  return [
    intro(
      numbered(number, nameOf(number)),
      themeFacts(theme),
      DATA.map && [" · ", link("map", { t: number }, "On the map")],
      neighbour("Previous", -1),
      neighbour("Next", 1),
    ),
    wordChips(theme),
    editForm(number),
    h(
      "div",
      { class: "columns" },
      question &&
        h("div", {}, questionMenus(question), h("div", { class: "stack" }, sharesOf()), methodNotes(question)),
      themeQuotes(number, question?.axis, group, address("theme", { t: number, ...question?.params })),
    ),
  ];
}

export function unthemedView(params) {
  const axis = AXES.length ? axisOf(params) : null;
  const group = groupOf(axis, params.g);
  return [
    intro("The rows that no theme fits", "Too few of their words belong to any one theme."),
    themeQuotes(NO_THEME, group === null ? null : axis, group, address("unthemed")),
  ];
}

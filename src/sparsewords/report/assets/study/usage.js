// How often a word is used in each period or group, and among which other words.

import { roundNumber } from "../common/charts.js";
import { field, live } from "../common/controls.js";
import { DATA } from "../common/data.js";
import { downloads } from "../common/downloads.js";
import {
  aside,
  card,
  caution,
  chipList,
  count,
  counted,
  decimals,
  h,
  intro,
  lead,
  list,
  own,
  total,
} from "../common/elements.js";
import { ALPHABET, chart, numberColumn, savedColumn, textColumn } from "../common/figures.js";
import { address } from "../common/router.js";
import { finder, formsOf, nothingFound, spaced, wordsOf } from "../common/search.js";
import { nameOf, themeLink } from "./edits.js";
import { QUOTES, isInGroup, quoteBlock, quoteCard, quoteCount, quoteList, quoteOf } from "./quotes.js";
import {
  BULK,
  DOCUMENT,
  LIMITS,
  QUOTE,
  axisChart,
  axisMenus,
  axisOf,
  axisParams,
  chance,
  groupOf,
  studyCommand,
  whereFlag,
} from "./study.js";

const CONTEXTS = new Map(BULK.usage.map((usage) => [usage.column, { ...usage, words: new Map(usage.words) }]));
const WORD_ROWS = new Map(BULK.words.map((word, row) => [word, row]));
const PER_WORDS = 10_000;

/** The study's own spelling of a query. In Chinese or Thai, a phrase is typed with nothing between its words. */
function knownWord(query) {
  const parts = wordsOf(query);
  const typed = parts.join("_");
  const spellings = [formsOf(typed)[0], parts.map((part) => formsOf(part)[0]).join("_")];
  return spellings.find((word) => WORD_ROWS.has(word)) ?? BULK.words.find((word) => word.replaceAll("_", "") === typed);
}

const usageAddress = (word, axis, group) => address("usage", { w: spaced(word), ...axisParams(axis), g: group });

function usageChips(words, axis) {
  return chipList(words.map((word) => ({ text: spaced(word), href: usageAddress(word, axis) })));
}

function usageSuggestions(axis) {
  const contexts = CONTEXTS.get(axis.column);
  const words = contexts
    ? [...contexts.words.keys()]
    : DATA.themes.flatMap((theme) => theme.words.slice(0, 2).map(([word]) => word));
  return h(
    "div",
    { class: "stack" },
    contexts?.changed.length > 0 &&
      card(
        ["Of the words below, those whose contexts differ most by ", own(axis.column)],
        usageChips(contexts.changed, axis),
      ),
    card(
      contexts ? "The words whose contexts this page holds" : "Some words to try",
      usageChips([...new Set(words)].sort(ALPHABET.compare), axis),
    ),
  );
}

/** The uses in each group. Where the study has not counted them, the page can if it holds every text. */
function usesByGroup(word, axis, find) {
  const row = WORD_ROWS.get(word);
  if (axis.uses[0][row] !== undefined) return axis.uses.map((uses) => uses[row]);
  const usesIn = (group) => total(QUOTES.filter(isInGroup(axis, group)).map((quote) => [...find(quote.text)].length));
  return BULK.has_all_texts && [...axis.labels.keys()].map(usesIn);
}

function frequencyChart(word, axis, chosen, find) {
  const counts = usesByGroup(word, axis, find);
  if (!counts)
    return lead(
      `This has no chart: the study does not count “${spaced(word)}” as one word, and the page holds only part of the texts.`,
    );
  const points = axis.labels.map((name, group) => {
    const uses = counts[group];
    const value = (PER_WORDS * uses) / axis.tokens[group];
    const text = `${value.toFixed(1)} (${counted(uses, "use")})`;
    const href = usageAddress(word, axis, group);
    return {
      label: name,
      x: axis.starts?.[group],
      uses,
      value,
      text,
      href,
      description: `${name}: ${text}`,
      isChosen: group === chosen,
    };
  });
  const measure = `uses in ${count(PER_WORDS)} words`;
  return chart({
    title: `How often “${spaced(word)}” is used, by ${axis.column}`,
    about: "All its forms count, and the phrases that hold it.",
    notes: aside(`Choose a point to read its ${QUOTE}s.`),
    rows: points,
    columns: [
      textColumn(axis.column, (point) => point.label),
      numberColumn(measure, (point) => point.value, decimals(1)),
      numberColumn("uses", (point) => point.uses),
    ],
    draw: (width) => axisChart(width, axis, { points, measure, format: roundNumber, asBars: true }),
  });
}

function contextCard(group, axis) {
  const theme = ([number, share]) => h("div", {}, themeLink(number), ` ${Math.round(100 * share)}%`);
  return card(
    [
      own(group.label),
      h("span", { class: "soft small" }, ` ${counted(group.uses, "use")} in ${counted(group.documents, DOCUMENT)}`),
    ],
    usageChips(group.neighbors, axis),
    h("div", { class: "small more" }, group.themes.map(theme)),
    group.examples.filter((entry) => entry.length).map((entry) => quoteBlock(quoteOf(...entry), true)),
  );
}

function contextsOf(word, axis) {
  const contexts = CONTEXTS.get(axis.column);
  const found = contexts?.words.get(word);
  if (!found)
    return aside(
      "For the words around it in each group, and a test of whether those differ:",
      studyCommand(axis, "usage", spaced(word), "--by", axis.column, axis.step && ["--step", String(axis.step)]),
    );
  const outcome = found.p < LIMITS.level ? "differ" : "do not clearly differ";
  const columns = [
    savedColumn(axis.column, (group) => group.label),
    savedColumn("uses", (group) => group.uses),
    savedColumn(`${DOCUMENT}s`, (group) => group.documents),
    savedColumn("words near it", (group) => group.neighbors.map(spaced).join(", ")),
    savedColumn("themes around it", (group) => group.themes.map(([number]) => nameOf(number)).join(", ")),
  ];
  const p = chance(found.p).replace(/^\d/, "= $&");
  return [
    h(
      "h2",
      {},
      found.groups.length > 1 ? [`Its contexts ${outcome} by `, own(axis.column), ` (p ${p})`] : "Its contexts",
    ),
    aside(
      "In each group: the words near it, the themes around it, and its most typical uses. ",
      axis.step && "These need long periods, and do not follow the step. ",
      own(contexts.method),
    ),
    caution(found.caution),
    list(
      "grid wide",
      found.groups.map((group) => contextCard(group, axis)),
    ),
    downloads({ title: `Contexts of ${word} by ${axis.column}`, rows: found.groups, columns }),
  ];
}

function usageOf(params) {
  const query = (params.w ?? "").trim();
  const axis = axisOf(params);
  if (!query) return usageSuggestions(axis);
  const word = knownWord(query);
  const group = groupOf(axis, params.g);
  const find = finder(
    word ||
      wordsOf(query)
        .map((part) => formsOf(part)[0])
        .join("_"),
  );
  const everywhere = QUOTES.filter((quote) => !find(quote.text).next().done);
  if (!word && !everywhere.length) {
    const target = (known) => usageAddress(known, axis);
    return nothingFound(`The study has no word “${query}”, or too few uses of it.`, query, BULK.words, target);
  }
  const quotes = everywhere.filter(isInGroup(axis, group)).map((quote) => ({ ...quote, finders: [find] }));
  const heading = `The ${QUOTE}s that have it${group === null ? "" : ` in ${axis.labels[group]}`}`;
  return [
    h("div", { class: "stack" }, frequencyChart(word || query, axis, group, find)),
    contextsOf(word || query, axis),
    quoteCard(
      heading,
      group !== null,
      quoteCount(quotes, query, whereFlag(axis, group)),
      quotes.length > 0 && quoteList(`Texts with ${query}`, quotes, 5, true),
    ),
  ];
}

export const usageView = (params) => [
  intro("How is a word used?", "How often in each period or group, and among which other words."),
  live([field("w", "Type a word or a phrase", ["g"]), axisMenus(axisOf(params))], usageOf),
];

// The passages or rows that the page quotes, with their words marked.

import { clamp } from "../common/charts.js";
import { firstFew } from "../common/controls.js";
import { DATA } from "../common/data.js";
import { downloads } from "../common/downloads.js";
import { asAnswer, aside, card, commandLine, count, counted, h, joined, own, strength } from "../common/elements.js";
import { savedColumn } from "../common/figures.js";
import { finder } from "../common/search.js";
import { BULK, QUOTE } from "./study.js";

const EXCERPT_LENGTH = 280;

const PLACED = BULK.quotes.map(([text, document]) => ({ text, document }));
export const QUOTES = PLACED.toSorted((a, b) => a.document - b.document);

/** `words` are the rows of the words to mark, the strongest first. */
export const quoteOf = (place, words) => ({ ...PLACED[place], words });
export const isInGroup = (axis, group) => (quote) => group === null || axis.group_of[quote.document] === group;

/** A theme's quotes, the best first, each with its `share`. */
export const quotesOf = (theme) =>
  BULK.entries[theme].map(([share, place, words]) => ({ ...quoteOf(place, words), share }));

function marksOf({ text, words = [], finders = words.map((row) => finder(BULK.words[row])) }) {
  const places = finders.flatMap((find, rank) => [...find(text)].map(([start, end]) => ({ start, end, rank })));
  return places.sort((a, b) => a.start - b.start || b.end - a.end);
}

/** The part of a text around its first mark, from a space to a space if it has any. */
function excerptRange(text, marks) {
  const rough = clamp((marks[0]?.start ?? 0) - EXCERPT_LENGTH / 3, 0, Math.max(0, text.length - EXCERPT_LENGTH));
  const atSpace = (at) => Math.floor(at) + text.slice(at, at + 20).search(/\s|$/);
  return [rough && atSpace(rough), atSpace(rough + EXCERPT_LENGTH)];
}

function markedText(quote, isCut) {
  const { text } = quote;
  const marks = marksOf(quote);
  const [first, last] = isCut ? excerptRange(text, marks) : [0, text.length];
  const pieces = [first > 0 && "…"];
  let done = first;
  for (const { start: from, end, rank } of marks) {
    if (from < done || end > last) continue;
    pieces.push(
      text.slice(done, from),
      h("mark", { style: strength(0.4 + 1 / (rank + 1), 42) }, text.slice(from, end)),
    );
    done = end;
  }
  return [pieces, text.slice(done, last), last < text.length && "…"];
}

export function quoteBlock(quote, isCut) {
  const share = quote.share > 0 && [
    h("b", {}, `${Number((100 * quote.share).toPrecision(2))}% of this ${QUOTE}`),
    " · ",
  ];
  return h(
    "article",
    { class: "quote" },
    h("p", { class: "text", dir: "auto" }, markedText(quote, isCut)),
    h("div", { class: "soft small" }, share, joined(BULK.documents[quote.document].map(own), " · ")),
  );
}

function cellOf(quote, column) {
  const [, ...cells] = BULK.documents[quote.document];
  return cells.find((cell) => cell.startsWith(`${column}: `))?.slice(column.length + 2);
}

/** With `isCut`, a long text is shown only around its first mark. */
export function quoteList(title, quotes, few, isCut) {
  const columns = [
    savedColumn("text", (quote) => quote.text),
    savedColumn("source", (quote) => BULK.documents[quote.document][0]),
    ...DATA.columns.map((column) => savedColumn(column, (quote) => cellOf(quote, column))),
    ...(quotes[0].share === undefined ? [] : [savedColumn("share", (quote) => quote.share)]),
  ];
  return [
    firstFew("quotes", quotes, few, (shown) => shown.map((quote) => quoteBlock(quote, isCut))),
    downloads({ title, rows: quotes, columns }),
  ];
}

/** A card of quotes. If a point of a chart was chosen for them, the reader is brought to it. */
export function quoteCard(heading, isChosen, ...children) {
  const section = card(own(heading), children);
  section.id = "quotes";
  return isChosen ? asAnswer(section) : section;
}

/** How many of the page's quotes have some words, and how to look through all of them. */
export function quoteCount(found, query, where) {
  const all = DATA.is_short ? DATA.summary.documents : DATA.summary.passages;
  if (BULK.has_all_texts) return aside(`${count(found.length)} of the ${counted(all, QUOTE)}.`);
  const held = `${count(found.length)} of the ${counted(QUOTES.length, QUOTE)} on this page. To search all ${count(all)}:`;
  return aside(held, commandLine("themes", "search", "STUDY", query, where));
}

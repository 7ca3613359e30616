// Reading a query as the model reads text: in any case, as whole words, and in any of a word's forms.

import { asPattern, card, chipList, lead, own } from "./elements.js";

const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}ー\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}`;
const LETTER = String.raw`(?![${UNSPACED}])[\p{L}\p{M}\p{N}]`;
const INNER_SIGN = String.raw`['·\u05f3\u05f4\u200c\u200d]|(?<=\d)[.,](?=\d)`;
const WORD = new RegExp(
  String.raw`[${UNSPACED}]+|(?:${LETTER})+(?:(?:${INNER_SIGN})(?:${LETTER})+)*|\p{Extended_Pictographic}`,
  "gu",
);
const TWO_LETTERS = new RegExp(`^(?:${LETTER}){2}$`, "u");
const UNSPACED_LETTER = new RegExp(`[${UNSPACED}](?!$)`, "gu");
const UNSPACED_JOINT = new RegExp(`(?<=[${UNSPACED}])_(?=[${UNSPACED}])`, "gu");
const ELIDED = /\b([cdjlmnst]|qu|jusqu|lorsqu|puisqu|quoiqu|un|all|dall|dell|nell|sull)'(?=[aeiouyhà-ÿœ])/g;
const WIDE_OR_LIGATURE = /[\ufb00-\ufb06\uff10-\uff19\uff21-\uff3a\uff41-\uff5a]/g;
const BETWEEN_WORDS = String.raw`[\s'’_-]*`;

const FORMS = new Map();

/** Each of the `groups` lists the forms of one word. */
export function learnForms(groups) {
  for (const forms of groups) forms.forEach((form) => FORMS.set(form, forms));
}

export const formsOf = (word) => FORMS.get(word) ?? [word];

/** A phrase as a text would have it. */
export const spaced = (word) => word.replace(UNSPACED_JOINT, "").replaceAll("_", " ");

export function plain(text) {
  const folded = text.replace(WIDE_OR_LIGATURE, (letter) => letter.normalize("NFKC"));
  return folded.replaceAll("’", "'").replaceAll("İ", "i").toLowerCase().normalize();
}

/** A query of signs alone, such as "?", is taken as it stands. */
export const wordsOf = (query) => plain(query).replace(ELIDED, "$1 ").match(WORD) ?? query.match(/\S+/g) ?? [];

/** Scripts without spaces are matched letter by letter, however they were cut into words. */
function spellingPattern(word) {
  const escaped = asPattern(word).replace(UNSPACED_LETTER, "$&_");
  return escaped
    .replace(/(?<!^)_+(?!$)/g, BETWEEN_WORDS)
    .replace(/(?<!\[\\s)'/g, "['’]")
    .replaceAll("i", "[iİ]");
}

/** A function that yields the [start, end] of each use of a word in a text. With `isStart`, the word may go on. */
export function finder(word, isStart = false) {
  const spellings = (isStart ? [word] : formsOf(word)).toSorted((a, b) => b.length - a.length);
  const pattern = new RegExp(spellings.map(spellingPattern).join("|"), "giu");
  return function* (text) {
    const isEdge = (at) => !TWO_LETTERS.test(text.slice(Math.max(0, at - 1), at + 1));
    for (const { 0: found, index } of text.matchAll(pattern)) {
      if (isEdge(index) && (isStart || isEdge(index + found.length))) yield [index, index + found.length];
    }
  };
}

/** The items whose text has every word of the query. If none has, the last word is taken to be unfinished. */
export function search(query, items, textOf) {
  const words = wordsOf(query);
  const attempt = (isStart) => {
    const finders = words.map((word, at) => finder(word, isStart && at === words.length - 1));
    const hasAll = (text) => finders.every((find) => !find(text).next().done);
    const remark = isStart && ` No whole word matches, so these have words that start with “${words.at(-1)}”.`;
    return { found: items.filter((item) => hasAll(textOf(item))), finders, remark };
  };
  const whole = attempt(false);
  return whole.found.length || !words.length ? whole : attempt(true);
}

/** How many letters must be added, dropped, changed or swapped to turn one word into the other. */
function editDistance(first, second) {
  let older = [];
  let last = Array.from({ length: second.length + 1 }, (_, at) => at);
  for (let i = 1; i <= first.length; i++) {
    const row = [i];
    for (let j = 1; j <= second.length; j++) {
      const isSwapped = i > 1 && j > 1 && first[i - 1] === second[j - 2] && first[i - 2] === second[j - 1];
      const changed = last[j - 1] + (first[i - 1] !== second[j - 1]);
      row[j] = Math.min(last[j] + 1, row[j - 1] + 1, changed, isSwapped ? older[j - 2] + 1 : Infinity);
    }
    [older, last] = [last, row];
  }
  return last[second.length];
}

/** Of the `known` words: those that start with the query, those a slip or two away, and those that are part of it. */
function nearWords(query, known, wanted) {
  const parts = wordsOf(query);
  const typed = parts.join("_");
  const starting = known.filter((word) => word.toLowerCase().startsWith(typed));
  if (starting.length >= wanted) return starting.slice(0, wanted);
  const most = typed.length > 4 ? 2 : 1;
  const near = known
    .filter((word) => Math.abs(word.length - typed.length) <= most)
    .map((word) => [word, editDistance(typed, word.toLowerCase())])
    .filter(([, distance]) => distance <= most)
    .sort((a, b) => a[1] - b[1]);
  const inside = known.filter((word) => parts.includes(word));
  return [...new Set([...starting, ...inside, ...near.map(([word]) => word)])].filter(Boolean).slice(0, wanted);
}

/** What an empty result shows. `target(word)` is the address for one of the `known` words. */
export function nothingFound(message, query, known, target) {
  const near = nearWords(query, known, 20).filter((word) => word !== query);
  return card(
    null,
    lead(own(message), near.length > 0 && " Perhaps:"),
    chipList(near.map((word) => ({ text: word, href: target(word) }))),
  );
}

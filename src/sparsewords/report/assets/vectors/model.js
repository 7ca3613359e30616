// The word vectors: unit rows, in compressed sparse form.

import { DATA, bytesOf } from "../common/data.js";
import { count, numbered, own } from "../common/elements.js";
import { address, link } from "../common/router.js";
import { nothingFound, plain, wordsOf } from "../common/search.js";

export const DIMENSIONS = DATA.dimensions.map((dimension, number) => ({ ...dimension, number }));
export const WORDS = DATA.matrix.words;
export const ROWS = new Map(WORDS.map((word, row) => [word, row]));
export const NORMS = new Float32Array(bytesOf(DATA.matrix.norms).buffer);
const INDPTR = new Uint32Array(bytesOf(DATA.matrix.indptr).buffer);
const INDICES = new Uint16Array(bytesOf(DATA.matrix.indices).buffer);
const VALUES = new Int16Array(bytesOf(DATA.matrix.values).buffer);
const ONE = 32767;
const LOWER = WORDS.map((word) => word.toLowerCase());

/** The row of a word as it is spelled, or else as the model would read it; or null. */
export function rowOf(typed) {
  const words = wordsOf(typed);
  for (const spelling of [typed.trim(), plain(typed.trim()), words.join("_"), words.join("-")]) {
    const row = ROWS.get(spelling) ?? LOWER.indexOf(spelling);
    if (row >= 0) return row;
  }
  return null;
}

/** The rows of a query's known words. An unknown last word is finished as the commonest that starts so. */
export function rowsOf(query) {
  const whole = rowOf(query);
  if (whole !== null) return [whole];
  const words = wordsOf(query);
  const finished = (word, at) => (at === words.length - 1 ? LOWER.findIndex((known) => known.startsWith(word)) : -1);
  return words.map((word, at) => rowOf(word) ?? finished(word, at)).filter((row) => row >= 0);
}

export function unitVector(row) {
  const vector = new Float32Array(DIMENSIONS.length);
  for (let at = INDPTR[row]; at < INDPTR[row + 1]; at++) vector[INDICES[at]] = VALUES[at] / ONE;
  return vector;
}

export function meanVector(rows) {
  const mean = new Float32Array(DIMENSIONS.length);
  for (const row of rows) unitVector(row).forEach((value, number) => (mean[number] += value / rows.length));
  return mean;
}

/** [dimension, value] for each non-zero, the largest in size first. */
export const largestParts = (vector) =>
  [...vector.entries()].filter(([, value]) => value).sort((a, b) => Math.abs(b[1]) - Math.abs(a[1]));

/** The nearest words by cosine or, given a dimension, within that sense, as `most_similar` finds them. */
export function neighbours(row, sense, wanted) {
  const vector = unitVector(row);
  const best = [];
  for (let other = 0; other < WORDS.length; other++) {
    let score = 0;
    let within = 0;
    for (let at = INDPTR[other], end = INDPTR[other + 1]; at < end; at++) {
      score += vector[INDICES[at]] * VALUES[at];
      if (INDICES[at] === sense) within = VALUES[at] * Math.sign(vector[sense]);
    }
    if (sense !== null) score = score > 0 && within > 0 ? Math.sqrt(score * within) : 0;
    score /= ONE;
    if (other !== row && score > (best[wanted - 1]?.[1] ?? 0)) {
      best.push([WORDS[other], score]);
      best.sort((a, b) => b[1] - a[1]).splice(wanted);
    }
  }
  return best;
}

export const wordAddress = (word) => ROWS.has(word) && address("word", { w: word });
export const wordLink = (word) => (ROWS.has(word) ? link("word", { w: word }, own(word)) : own(word));
export const dimensionLink = (number) => link("dimension", { n: number }, numbered(number, DIMENSIONS[number].name));

/** Rows for a chart of bars. */
export const wordBar = ([word, value]) => ({ label: word, shown: wordLink(word), value });
export const dimensionBar = ([number, value]) => ({
  label: `${number} ${DIMENSIONS[number].name}`,
  shown: dimensionLink(number),
  value,
});

export function unknownWord(typed, target) {
  const limit = ` This page holds the ${count(WORDS.length)} most frequent of the model's words.`;
  const message = `No word is spelled “${typed}”.${WORDS.length < DATA.health.words ? limit : ""}`;
  return nothingFound(message, typed, WORDS, target);
}

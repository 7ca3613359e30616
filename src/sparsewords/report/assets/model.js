// The word vectors: unit rows, in compressed sparse form.

function unpack(text, Type) {
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = characters.charCodeAt(i);
  return new Type(bytes.buffer);
}

const DIMENSIONS = DATA.dimensions.map((dimension, number) => ({ ...dimension, number }));
const WORDS = DATA.matrix.words;
const INDPTR = unpack(DATA.matrix.indptr, Uint32Array);
const INDICES = unpack(DATA.matrix.indices, Uint16Array);
const VALUES = unpack(DATA.matrix.values, Int16Array);
const NORMS = unpack(DATA.matrix.norms, Float32Array);
const ONE = 32767;
const ROWS = new Map(WORDS.map((word, row) => [word, row]));
const LOWER = WORDS.map((word) => word.toLowerCase());

function rowOf(word = "") {
  const plain = word.trim().normalize().toLowerCase();
  const row = ROWS.get(word) ?? ROWS.get(plain.split(/\s+/).join("_")) ?? LOWER.indexOf(plain);
  return row < 0 ? null : row;
}

function unitVector(row) {
  const vector = new Float32Array(DIMENSIONS.length);
  for (let at = INDPTR[row]; at < INDPTR[row + 1]; at++) vector[INDICES[at]] = VALUES[at] / ONE;
  return vector;
}

/** [dimension, value] for each non-zero, the largest in size first. */
const largest = (vector) => [...vector.entries()].filter(([, value]) => value).sort((a, b) => Math.abs(b[1]) - Math.abs(a[1]));

/** The nearest words by cosine or, given a dimension, within that sense, as `most_similar` finds them. */
function neighbours(row, sense, wanted) {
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

/** How many letters must be added, dropped, changed or swapped to turn one word into the other. */
function editDistance(first, second) {
  let [older, last] = [[], Array.from({ length: second.length + 1 }, (_, at) => at)];
  for (let i = 1; i <= first.length; i++) {
    const row = [i];
    for (let j = 1; j <= second.length; j++) {
      const swapped = i > 1 && j > 1 && first[i - 1] === second[j - 2] && first[i - 2] === second[j - 1];
      row[j] = Math.min(last[j] + 1, row[j - 1] + 1, last[j - 1] + (first[i - 1] !== second[j - 1]), swapped ? older[j - 2] + 1 : Infinity);
    }
    [older, last] = [last, row];
  }
  return last[second.length];
}

/** Words that start with the text. Then come words that are a slip or two away, and words that hold it. */
function completions(text, wanted) {
  const typed = text.trim().toLowerCase();
  const starting = WORDS.filter((_, row) => LOWER[row].startsWith(typed));
  if (starting.length >= wanted) return starting.slice(0, wanted);
  const most = typed.length > 4 ? 2 : 1;
  const distances = LOWER.map((word) => (Math.abs(word.length - typed.length) > most ? Infinity : editDistance(typed, word)));
  const atDistance = (distance) => WORDS.filter((_, row) => distances[row] === distance);
  const holding = WORDS.filter((_, row) => LOWER[row].includes(typed));
  return [...new Set([...starting, ...atDistance(1), ...(most > 1 ? atDistance(2) : []), ...holding])].slice(0, wanted);
}

const wordLink = (word) => (ROWS.has(word) ? link("word", { w: word }, own(word)) : own(word));
const breakable = (name) => own(name.split(/(?<=[/_])/).map((part) => [h("wbr"), part]));
const dimensionLink = (number) => link("dimension", { n: number }, h("span", { class: "number" }, String(number)), breakable(DIMENSIONS[number].name));

/** Words as links, shaded by their values if they have any. */
function chips(entries, target = (word) => address("word", { w: word })) {
  const chip = ([word, value]) =>
    h(ROWS.has(word) ? "a" : "span", {
      class: value < 0 ? "chip against" : "chip",
      href: ROWS.has(word) && target(word),
      style: value && strength((value / entries[0][1]) ** 4, 24),
    }, own(word));
  return h("div", { class: "chips" }, entries.map(chip));
}

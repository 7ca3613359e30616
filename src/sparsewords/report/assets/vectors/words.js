// One word, and two words side by side.

import { field, live } from "../common/controls.js";
import { DATA } from "../common/data.js";
import {
  asAnswer,
  aside,
  breakable,
  card,
  chipList,
  counted,
  decimals,
  h,
  intro,
  lead,
  list,
  own,
  total,
} from "../common/elements.js";
import { bars } from "../common/figures.js";
import { address, link } from "../common/router.js";
import {
  DIMENSIONS,
  NORMS,
  WORDS,
  dimensionBar,
  dimensionLink,
  largestParts,
  neighbours,
  rowOf,
  unitVector,
  unknownWord,
  wordAddress,
  wordLink,
} from "./model.js";

/** Words with two senses; or in a model that has none, just common ones. */
function starters(target) {
  if (!DATA.starters.length)
    return card("Try one of these", chipList(WORDS.slice(0, 30).map((word) => ({ text: word, href: target(word) }))));
  const starter = ([word, ...senses]) =>
    card(
      h("a", { href: target(word) }, own(word)),
      senses.map((number) => h("div", { class: "soft" }, breakable(DIMENSIONS[number].name))),
    );
  return [lead("Try one of these, each of which has several senses."), list("grid", DATA.starters.map(starter))];
}

const suggestions = (typed, target) => (typed.trim() ? unknownWord(typed, target) : starters(target));

function wordParts({ w = "", sense, ...others }) {
  const row = rowOf(w);
  if (row === null) return suggestions(w, wordAddress);
  const word = WORDS[row];
  const parts = largestParts(unitVector(row));
  const chosen = parts.some(([number]) => String(number) === sense) ? Number(sense) : null;

  function part([number, value]) {
    const bar = dimensionBar([number, value * NORMS[row]]);
    const text = number === chosen ? "▸ its neighbours are shown" : "neighbours in this sense";
    return {
      ...bar,
      shown: [bar.shown, h("div", { class: "soft small" }, link("word", { ...others, w: word, sense: number }, text))],
    };
  }

  function neighbour([other, score]) {
    const why = h("span", { class: "soft small" }, link("pair", { a: word, b: other }, "why?"));
    return { label: other, shown: [wordLink(other), " ", why], value: score };
  }

  const nearest = bars({
    title: `Nearest words to ${word}${chosen === null ? "" : ` within ${DIMENSIONS[chosen].name}`}`,
    heading: chosen === null ? "Nearest words" : ["Nearest words within ", dimensionLink(chosen)],
    notes: chosen !== null && aside(link("word", { w: word }, "In all senses")),
    names: ["word", chosen === null ? "cosine" : "likeness"],
    rows: neighbours(row, chosen, 18).map(neighbour),
    most: 1,
  });
  const title = `${word} uses ${parts.length} of ${counted(DIMENSIONS.length, "dimension")}`;
  return h(
    "div",
    { class: "columns" },
    bars({ title, names: ["dimension", "weight"], rows: parts.map(part), few: 10 }),
    chosen === null ? nearest : asAnswer(nearest),
  );
}

export const wordView = () => [
  intro("What is a word made of?", "Its dimensions, the heaviest first, and the words nearest to it."),
  live([field("w", "Type a word", ["sense"])], wordParts),
];

function pairParts({ a = "", b = "" }) {
  const rows = [rowOf(a), rowOf(b)];
  if (rows[0] === null) return suggestions(a, (word) => address("pair", { a: word, b }));
  if (rows[1] === null) {
    const target = (word) => address("pair", { a, b: word });
    const near = neighbours(rows[0], null, 20).map(([word]) => ({ text: word, href: target(word) }));
    return b.trim() ? unknownWord(b, target) : card("Compare it with", chipList(near));
  }
  const words = rows.map((row) => WORDS[row]);
  const vectors = rows.map(unitVector);
  const shared = largestParts(vectors[0].map((value, number) => value * vectors[1][number]));

  function surplus(mine, theirs) {
    const beyond = (value, number) =>
      Math.abs(value) > Math.abs(vectors[theirs][number]) ? Math.abs(value - vectors[theirs][number]) : 0;
    const title = `More ${words[mine]} than ${words[theirs]}`;
    const heading = ["More ", wordLink(words[mine])];
    return bars({
      title,
      heading,
      names: ["dimension", "difference"],
      rows: largestParts(vectors[mine].map(beyond)).map(dimensionBar),
      few: 8,
    });
  }

  const common = bars({
    title: `What ${words[0]} and ${words[1]} share`,
    about: `All of these add up to the cosine, ${total(shared.map(([, value]) => value)).toFixed(3)}.`,
    names: ["dimension", "part of the cosine"],
    rows: shared.map(dimensionBar),
    format: decimals(3),
    few: 8,
  });
  return [h("div", { class: "stack" }, common), h("div", { class: "columns" }, surplus(0, 1), surplus(1, 0))];
}

export const pairView = () => [
  intro("Two words, side by side", "What they share, and what sets them apart."),
  live([field("a", "A word"), field("b", "Another word")], pairParts),
];

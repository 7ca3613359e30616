// The words that drive each label.

import { field, firstFew, live } from "../common/controls.js";
import { DATA } from "../common/data.js";
import { downloads } from "../common/downloads.js";
import { aside, breakable, counted, h, intro, joined, lead, list, own } from "../common/elements.js";
import { bars, savedColumn } from "../common/figures.js";
import { address } from "../common/router.js";
import { nothingFound, search } from "../common/search.js";
import { examplesAddress, linkIfAny, wordExamplesAddress } from "./examples.js";

const TOP_WORDS = [...new Set(DATA.labels.flatMap(({ words }) => words.map(({ word }) => word)))];

function wordBars(figure, words, few) {
  const bar = ({ word, score }) => ({
    label: word,
    shown: linkIfAny(wordExamplesAddress(word), own(word)),
    value: score,
  });
  return bars({ ...figure, names: ["word", "score"], rows: words.map(bar), few });
}

function labelCard({ name, words }, few) {
  const shortcut = (text, filter) => {
    const href = examplesAddress(filter);
    return href && h("a", { href }, text);
  };
  const shortcuts = [
    shortcut("Examples", { truth: name }),
    shortcut("Missed", { truth: name, outcome: "wrong" }),
    shortcut("Given wrongly", { answer: name, outcome: "wrong" }),
  ];
  const notes = shortcuts.some(Boolean) && aside(joined(shortcuts.filter(Boolean), " · "));
  return wordBars({ title: `Words for ${name}`, heading: breakable(name), notes }, words, few);
}

function labelCards({ q = "" }) {
  const exact = DATA.labels.filter(({ name }) => name === q);
  const textOf = ({ name, words }) => [name, ...words.map(({ word }) => word)].join(" ");
  const { found, remark } = exact.length ? { found: exact } : search(q, DATA.labels, textOf);
  if (!found.length) {
    const message = `No label has “${q}” in its name or among its top words.`;
    return nothingFound(message, q, TOP_WORDS, (word) => address("labels", { q: word }));
  }
  const named = new Set(search(q, found, ({ name }) => name).found);
  const ordered = found.toSorted((a, b) => named.has(b) - named.has(a));
  const few = q.trim() ? 20 : 8;
  const rows = ordered.flatMap(({ name, words }) => words.map((word) => ({ name, ...word })));
  const columns = [
    savedColumn("label", (row) => row.name),
    savedColumn("word", (row) => row.word),
    savedColumn("score", (row) => row.score),
  ];
  return [
    lead(`${counted(found.length, "label")}.`, remark),
    firstFew("labels", ordered, 24, (shown) =>
      list(
        "grid",
        shown.map((each) => labelCard(each, few)),
      ),
    ),
    found.length > 1 && downloads({ title: "The words of every label", rows, columns }),
    !q.trim() && h("div", { class: "grid" }, wordBars({ title: "The words that the mask keeps most" }, DATA.kept, 20)),
  ];
}

export const labelsView = () => [
  intro(
    "The words that drive each label",
    "How far a word of its texts alone raises the label's score above the others'.",
    DATA.examples.length > 0 && " A word is a link if an example has it.",
  ),
  live([field("q", "Search by label or word")], labelCards),
];

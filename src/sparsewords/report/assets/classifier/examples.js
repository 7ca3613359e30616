// Texts with their answers explained.

import { field, firstFew, live, menu } from "../common/controls.js";
import { DATA } from "../common/data.js";
import { downloads } from "../common/downloads.js";
import {
  aside,
  breakable,
  card,
  count,
  counted,
  decimals,
  h,
  intro,
  joined,
  lead,
  list,
  own,
  percent,
  strength,
} from "../common/elements.js";
import { ALPHABET, savedColumn } from "../common/figures.js";
import { address, link } from "../common/router.js";
import { nothingFound, search, wordsOf } from "../common/search.js";

const LABELS = new Set(DATA.labels.map(({ name }) => name));
const EXAMPLES = DATA.examples.map((example) => {
  const [first] = example.reasons;
  const text = first.pieces.map(([piece]) => piece).join("");
  const missed = example.labels.filter((name) => !example.predicted.includes(name));
  const wrong = example.predicted.filter((name) => !example.labels.includes(name));
  const searched = [text, ...first.read_as.map(([, known]) => known)].join(" ").normalize();
  return { ...example, text, searched, missed, wrong, isRight: !missed.length && !wrong.length };
});
const searchedText = (example) => example.searched;
const EXAMPLE_WORDS = new Set(EXAMPLES.flatMap((example) => wordsOf(example.searched)));

export const labelLink = (name) => (LABELS.has(name) ? link("labels", { q: name }, breakable(name)) : breakable(name));

/** With the `outcome` "wrong", the `truth` must have been missed, and the `answer` given wrongly. */
function fits(example, { truth, answer, outcome }) {
  const holds = (labels, answers) => (!truth || labels.includes(truth)) && (!answer || answers.includes(answer));
  if (outcome === "wrong") return !example.isRight && holds(example.missed, example.wrong);
  return holds(example.labels, example.predicted) && (outcome !== "right" || example.isRight);
}

/** The address of some examples, if the page has any. */
export const examplesAddress = (filter) =>
  EXAMPLES.some((example) => fits(example, filter)) && address("examples", filter);

export function wordExamplesAddress(word) {
  const parts = wordsOf(word);
  const isHeld =
    parts.length === 1 ? EXAMPLE_WORDS.has(parts[0]) : search(word, EXAMPLES, searchedText).found.length > 0;
  return isHeld && address("examples", { q: word });
}

export const linkIfAny = (href, ...children) => (href ? h("a", { href }, children) : children);

const signed = (score) => (score < 0 ? "" : "+") + decimals(2)(score);
const detail = (title, items) => items.length > 0 && aside(`${title}: `, joined(items.slice(0, 12).map(own), "; "));
const labelList = (names) => (names.length ? joined(names.map(labelLink), ", ") : "no label");

function strongestWords(pieces) {
  const strongest = pieces.filter(([, value]) => value).sort((a, b) => Math.abs(b[1]) - Math.abs(a[1]));
  return [...new Set(strongest.map(([text, value]) => `${text} ${signed(value)}`))].slice(0, 8);
}

function reasonQuestion({ label: name, against, probability }, example) {
  if (against !== null) return aside("For ", own(name), ", against ", own(against), ":");
  const role = example.missed.includes(name)
    ? "was missed"
    : example.predicted.includes(name)
      ? "was given"
      : "came nearest";
  return DATA.multi_label && name !== null && aside(own(name), ` ${role} (${percent(probability)}):`);
}

function reasonLines(reason, example) {
  const most = Math.max(1e-9, ...reason.pieces.map(([, value]) => Math.abs(value)));
  const piece = ([text, value]) =>
    Math.abs(value) < most / 25
      ? text
      : h("mark", { class: value < 0 && "against", style: strength(value / most, 55) }, text);
  return [
    reasonQuestion(reason, example),
    h("p", { class: "text", dir: "auto" }, reason.pieces.map(piece)),
    detail("Words", strongestWords(reason.pieces)),
    detail(
      "Pairs",
      reason.pairs.map(({ word, score }) => `${word} ${signed(score)}`),
    ),
    detail(
      "Dimensions",
      reason.dimensions.map(({ name, score }) => `${name} ${signed(score)}`),
    ),
  ];
}

function exampleCard(example) {
  const [first] = example.reasons;
  const answer = example.is_known
    ? [labelList(example.predicted), !DATA.multi_label && ` ${percent(first.probability)}`]
    : "No known word";
  return h(
    "article",
    { class: "card" },
    h(
      "div",
      {},
      h("b", {}, example.isRight ? "✓ " : "✗ ", answer),
      h(
        "span",
        { class: "soft" },
        !example.isRight && [
          " · labelled ",
          labelList(example.labels),
          !DATA.multi_label && example.is_known && ` ${percent(example.of_labels[0])}`,
        ],
        ` · confidence ${example.confidence.toFixed(2)}`,
      ),
    ),
    example.reasons.map((reason) => reasonLines(reason, example)),
    detail(
      "Spelling",
      first.read_as.map(([typed, known]) => `${typed}, read as ${known}`),
    ),
    detail("Ignored", first.ignored),
  );
}

const EXAMPLE_COLUMNS = [
  savedColumn("text", (example) => example.text),
  savedColumn("label", (example) => example.labels.join(", ")),
  savedColumn("answer", (example) => example.predicted.join(", ")),
  savedColumn("right", (example) => Number(example.isRight)),
  savedColumn("confidence", (example) => example.confidence),
  savedColumn("words", (example) => strongestWords(example.reasons[0].pieces).join("; ")),
];

function exampleList(params) {
  const { q = "" } = params;
  const chosen = EXAMPLES.filter((example) => fits(example, params));
  if (!chosen.length)
    return card(
      null,
      lead("No example on this page has those labels and that outcome."),
      link("examples", {}, "Show them all"),
    );
  const { found, remark } = search(q, chosen, searchedText);
  if (!found.length) {
    const words = [...new Set(chosen.flatMap((example) => wordsOf(example.searched)))];
    const message = `None of these ${counted(chosen.length, "example")} has “${q}”.`;
    return nothingFound(message, q, words, (word) => address("examples", { ...params, q: word }));
  }
  return [
    lead(`${counted(found.length, "example")}.`, remark),
    firstFew("examples", found, 40, (shown) => list("stack", shown.map(exampleCard))),
    downloads({ title: "Examples", rows: found, columns: EXAMPLE_COLUMNS }),
  ];
}

function holdings() {
  const right = Math.round(DATA.score.accuracy * DATA.score.rows);
  const heldRight = EXAMPLES.filter((example) => example.isRight).length;
  const part = (held, all, noun) => `${held === all ? "all" : `${count(held)} of the`} ${counted(all, noun)}`;
  return `This page holds ${part(EXAMPLES.length - heldRight, DATA.score.rows - right, "mistake")}, and ${part(heldRight, right, "right answer")}. `;
}

export function examplesView() {
  if (!EXAMPLES.length) {
    return intro(
      "No examples",
      "This page quotes no text. Make the report with --data and a file of labelled texts to see why each gets its answer.",
    );
  }
  const names = [...new Set([...LABELS, ...EXAMPLES.flatMap((example) => example.labels)])];
  const options = [["", "Any"], ...names.sort(ALPHABET.compare).map((name) => [name, name])];
  const key = (classes, text) => h("mark", { class: classes, style: strength(1, 40) }, text);
  return [
    intro(
      "Why each text got its answer",
      holdings(),
      "By integrated gradients, words push ",
      key(null, DATA.multi_label ? "towards the label named above them" : "towards the answer"),
      " or ",
      key("against", DATA.multi_label ? "away from it" : "away from it, and in a mistake towards the true label"),
      ". A percentage is a label's probability. The confidence is lower if the text is unlike that label's usual ones.",
    ),
    live(
      [
        field("q", "Search the texts"),
        menu("truth", "True label", options),
        menu("answer", "Answer", options),
        menu("outcome", "Outcome", [
          ["", "Any"],
          ["wrong", "Mistakes"],
          ["right", "Right answers"],
        ]),
      ],
      exampleList,
    ),
  ];
}

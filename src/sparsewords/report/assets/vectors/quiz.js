// Word intrusion, as in Sun et al. The browser keeps the round and its answers.

import { controlRow } from "../common/controls.js";
import { DATA, keep, recall } from "../common/data.js";
import { h, intro, own } from "../common/elements.js";
import { table, textColumn } from "../common/figures.js";
import { goToAnswer, redraw } from "../common/router.js";
import { DIMENSIONS, dimensionLink, wordLink } from "./model.js";

const ROUND = Math.min(10, DATA.quiz.length);
const QUIZ_KEY = `quiz ${DATA.quiz.slice(0, 3).flatMap((each) => each.words)}`;

function question(round, number) {
  const { dimension, words } = DATA.quiz[(round * ROUND + number) % DATA.quiz.length];
  const scramble = (place) => Math.abs(Math.sin((dimension + 1) * 78.233 + place * 12.9898) * 43758.5453) % 1;
  const choices = [...words.keys()].sort((a, b) => scramble(a) - scramble(b)).map((place) => words[place]);
  return { dimension, choices, intruder: words.at(-1) };
}

/** `answers` are the words that were picked. While `isTold`, the last is still shown with its solution. */
function play(state) {
  keep(QUIZ_KEY, state);
  redraw();
  goToAnswer();
}

function quizResult(round, answers) {
  const rows = answers.map((answer, number) => ({ ...question(round, number), answer }));
  const isRight = ({ answer, intruder }) => answer === intruder;
  const columns = [
    textColumn(
      "dimension",
      (row) => DIMENSIONS[row.dimension].name,
      (row) => dimensionLink(row.dimension),
    ),
    textColumn(
      "intruder",
      (row) => row.intruder,
      (row) => wordLink(row.intruder),
    ),
    textColumn(
      "your answer",
      (row) => row.answer,
      (row) => [isRight(row) ? "✓ " : "✗ ", own(row.answer)],
    ),
  ];
  const again = () => play({ round: round + 1, answers: [] });
  return [
    intro(`You found ${rows.filter(isRight).length} of ${ROUND} intruders`, "Guessing would find one in six."),
    controlRow(h("button", { class: "main", "data-focus": "", onclick: again }, "Play another round")),
    table({ title: "Your answers", rows, columns, isFixed: true }),
  ];
}

export function quizView() {
  if (!ROUND) return intro("No quiz", "This model has too few words to ask about.");
  const { round, answers, isTold } = recall(QUIZ_KEY) ?? { round: 0, answers: [] };
  if (answers.length === ROUND && !isTold) return quizResult(round, answers);
  const number = answers.length - Boolean(isTold);
  const { dimension, choices, intruder } = question(round, number);

  function button(word, place) {
    const outcome = word === intruder ? "right" : word === answers.at(-1) && "wrong";
    const onclick = () => play({ round, answers: [...answers, word], isTold: true });
    const attributes = isTold ? { class: outcome, disabled: "" } : { onclick, "data-focus": number > 0 && place === 0 };
    return h("button", attributes, own(word));
  }

  const next = {
    class: "main",
    "data-focus": "",
    "aria-describedby": "solution",
    onclick: () => play({ round, answers }),
  };
  const verdict = answers.at(-1) === intruder ? "Right. " : ["No, it was ", wordLink(intruder), ". "];
  return h(
    "div",
    { class: "narrow" },
    intro(
      "Which word does not belong?",
      `Question ${number + 1} of ${ROUND}. Five are a dimension's top words, and one is an intruder.`,
    ),
    h("div", { class: "choices" }, choices.map(button)),
    isTold && [
      h("p", { id: "solution" }, verdict, "The others are from ", dimensionLink(dimension)),
      h("button", next, number + 1 < ROUND ? "Next question" : "See the score"),
    ],
  );
}

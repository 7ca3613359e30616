// How well the classifier does, and how it was trained.

import { DATA } from "../common/data.js";
import { breakable, count, counted, h, intro, percent, tiles } from "../common/elements.js";
import { bars, numberColumn, savedColumn, table, textColumn } from "../common/figures.js";
import { historyChart, settings, zerosChart } from "../common/training.js";
import { examplesAddress, labelLink, linkIfAny } from "./examples.js";
import { confusionMatrix } from "./matrix.js";

const SCORE = DATA.score;
const EPOCHS = { key: "epoch", name: "epoch", label: String };

function labelScores() {
  const share = (name, key) => numberColumn(name, (score) => score[key], percent);
  return table({
    title: "Each label",
    about: "The weakest come first. Choose a heading to sort by it.",
    rows: SCORE.labels.toSorted((a, b) => a.f1 - b.f1),
    columns: [
      textColumn(
        "label",
        (score) => score.label,
        (score) => labelLink(score.label),
      ),
      share("F1", "f1"),
      share("precision", "precision"),
      share("recall", "recall"),
      numberColumn("rows", (score) => score.rows),
    ],
  });
}

/** Where a text has several labels, most mistakes confuse nothing: they only miss a label, or add one. */
function mistakesOfLabel({ label: name, rows, recall, precision, given_wrongly: added }) {
  const right = Math.round(recall * rows);
  const derived = precision ? Math.round(right / precision) - right : 0; // A file of format version 2 has only this.
  return [
    { parts: [name, " missed"], filter: { truth: name }, value: rows - right },
    { parts: [name, " given wrongly"], filter: { answer: name }, value: added ?? derived },
  ];
}

function commonestMistakes() {
  const confusion = ({ label: truth, predicted: answer, rows }) => ({
    parts: [truth, " taken for ", answer],
    filter: { truth, answer },
    value: rows,
  });
  const kinds = DATA.multi_label
    ? SCORE.labels.flatMap(mistakesOfLabel)
    : [...SCORE.confusions.map(confusion), { parts: ["no known word"], value: SCORE.unknown_texts }];
  const mistake = ({ parts, filter, value }) => {
    const href = filter && examplesAddress({ ...filter, outcome: "wrong" });
    return { label: parts.join(""), shown: linkIfAny(href, parts.map(breakable)), value };
  };
  const wrong = Math.round((1 - SCORE.accuracy) * SCORE.rows);
  return bars({
    title: "Commonest mistakes",
    about: `${count(wrong)} of the ${counted(SCORE.rows, "row")} got ${DATA.multi_label ? "a wrong label, or missed one" : "a wrong answer"}.`,
    names: ["mistake", "rows"],
    rows: kinds
      .filter((kind) => kind.value > 0)
      .sort((a, b) => b.value - a.value)
      .map(mistake),
    format: count,
    few: 10,
  });
}

function calibration() {
  const subject = DATA.multi_label ? "For each row's likeliest label, probability" : "Probability";
  return table({
    title: "Calibration",
    about: `${subject} and accuracy differ by ${percent(SCORE.calibration_error)} on average.`,
    rows: SCORE.calibration,
    columns: [
      textColumn(
        "probability",
        (bin) => bin.probability,
        (bin) => percent(bin.probability),
      ),
      numberColumn("accuracy", (bin) => bin.accuracy, percent),
      numberColumn("rows", (bin) => bin.rows),
    ],
    isFixed: true,
  });
}

function coverage() {
  const hasFlags = DATA.abstains[0] !== null;
  const flag = ({ abstain }) => (abstain ? `--abstain ${abstain}` : "none");
  const columns = [
    textColumn(
      "answered",
      (step) => step.coverage,
      (step) => percent(step.coverage),
    ),
    numberColumn(DATA.multi_label ? "exactly right" : "accuracy", (step) => step.accuracy, percent),
    savedColumn("least confidence", (step) => step.confidence),
    { ...numberColumn("abstain", (step) => step.abstain), show: flag },
  ];
  return table({
    title: "Coverage",
    about: `What happens if only the most confident rows are answered. ${hasFlags ? "Give the flag to classifier predict." : "To abstain so, train the classifier again."}`,
    rows: SCORE.coverage.map((step, at) => ({ ...step, abstain: DATA.abstains[at] })),
    columns: columns.slice(0, hasFlags ? 4 : 3),
    isFixed: true,
  });
}

function headlineScores() {
  const macro = ["macro-F1", percent(SCORE.macro_f1)];
  if (DATA.multi_label)
    return [["micro-F1", percent(SCORE.micro_f1)], macro, ["rows exactly right", percent(SCORE.accuracy)]];
  return [["accuracy", percent(SCORE.accuracy)], macro, ["majority baseline", percent(SCORE.majority_baseline)]];
}

export function overviewView() {
  const interval =
    SCORE?.interval?.length > 0 && ` The accuracy has a 95% interval of ${SCORE.interval.map(percent).join(" to ")}.`;
  return [
    intro(
      `A classifier with ${count(DATA.labels.length)} labels`,
      SCORE
        ? `Scored on ${DATA.scored_on}: ${counted(SCORE.rows, "row")}.`
        : "It had too few rows to hold any out, so it has no scores.",
      !DATA.multi_label && interval,
      !DATA.examples.length &&
        ` This page quotes no text. Make the report with --data to add ${SCORE ? "" : "scores, confusions and "}explained examples.`,
    ),
    tiles([
      ...(SCORE ? headlineScores() : []),
      ["zeros", percent(DATA.sparsity)],
      ["zeros, by tokens", percent(DATA.token_sparsity)],
      ["words", count(DATA.words)],
      DATA.pair_weights > 0 && ["word-pair weights", count(DATA.pair_weights)],
    ]),
    SCORE && [
      h("div", { class: "columns" }, commonestMistakes(), labelScores()),
      h("div", { class: "stack" }, confusionMatrix(SCORE)),
    ],
    SCORE?.coverage && h("div", { class: "columns" }, coverage(), calibration()),
  ];
}

export function trainingView() {
  const { best_epoch: best, dev } = DATA.training;
  const finished = `The finished classifier, with its zeros${DATA.pair_weights ? " and its word pairs" : ""},`;
  const outcome = DATA.multi_label ? "gets all the labels exactly right for" : "has a development accuracy of";
  const accuracy = DATA.multi_label
    ? {
        title: "Likeliest label is a true one",
        about: "A share of the development rows. This is far easier than to get all of a row's labels right.",
      }
    : { title: "Development accuracy" };
  return [
    intro(
      "How it was trained",
      best !== undefined &&
        `The network is that of epoch ${best}${dev ? ", which had the lowest development loss" : ""}. `,
      "The charts show the network alone, while it was trained. ",
      dev && `${finished} ${outcome} ${percent(dev.accuracy)}${DATA.multi_label ? " of the development rows" : ""}.`,
    ),
    h(
      "div",
      { class: "grid wide" },
      historyChart({ ...accuracy, key: "dev_accuracy", isShare: true }, EPOCHS),
      historyChart({ title: "Development loss", key: "dev_loss" }, EPOCHS),
      historyChart({ title: "Training loss", key: "loss" }, EPOCHS),
      zerosChart(DATA.sparsity, EPOCHS),
    ),
    settings(),
  ];
}

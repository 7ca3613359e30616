// Whether the model can be trusted.

import { DATA } from "../common/data.js";
import { caution, count, counted, h, intro, percent, tiles } from "../common/elements.js";
import { historyChart, settings, zerosChart } from "../common/training.js";

const DENSE = "these vectors are dense, so their dimensions mean little; the command sparsify makes readable ones";
const PROBLEMS = [...DATA.problems, ...(DATA.health.nonzeros_per_word > DATA.health.dim / 2 ? [DENSE] : [])];
const PROGRESS = {
  key: "fraction",
  name: "share of training done",
  label: (share) => `${Math.round(100 * share)}%`,
  isRound: (share) => Math.round(100 * share) % 10 === 0,
};

export const warnings = () => PROBLEMS.map(caution);

export function healthView() {
  const { health } = DATA;
  return [
    intro(
      PROBLEMS.length ? `The model's health: ${counted(PROBLEMS.length, "warning")}` : "The model's health is good",
      "A sound model has no all-zero word, no dead dimension, and a mean cosine far below 1. ",
      !DATA.training.tokens && "This file does not record how much text it learned from.",
    ),
    warnings(),
    tiles([
      ["words", count(health.words)],
      ["zeros", percent(health.sparsity)],
      health.token_sparsity !== null && ["zeros, by tokens", percent(health.token_sparsity)],
      ["values a word", health.nonzeros_per_word.toFixed(1)],
      ["all-zero words", count(health.zero_words)],
      ["dead dimensions", count(health.dead_dimensions)],
      ["mean cosine", health.mean_cosine.toFixed(2)],
    ]),
    h(
      "div",
      { class: "grid wide" },
      historyChart({ title: "Loss", key: "loss" }, PROGRESS),
      zerosChart(health.sparsity, PROGRESS),
    ),
    settings(),
  ];
}

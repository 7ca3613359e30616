"""Why a text got its label: integrated gradients (Sundararajan, Taly and Yan, 2017)."""

from dataclasses import dataclass

import numpy as np

from sparsewords._core import display
from sparsewords._core.arrays import Floats
from sparsewords.classifier import layers
from sparsewords.classifier.features import pooling_weights, to_bags
from sparsewords.classifier.losses import LOSSES
from sparsewords.classifier.model import ClassifierData
from sparsewords.classifier.scores import Label
from sparsewords.vectors.ranking import Scored, ranked

PATH_POINTS = 128


@dataclass(frozen=True)
class TextExplanation:
    """Each known word's push towards `label` (positive) or away from it (negative), the strongest push for it first.

    The contributions and `baseline` add up to the label's log-odds, but for the small error of a numerical integral.
    """

    text: str
    label: Label
    probability: float
    baseline: float  # This is the label's log-odds for a text with no words.
    contributions: list[Scored]
    unknown_words: list[str]

    def _repr_html_(self) -> str:
        return display.html_table(
            ("word", "contribution"), self.contributions, f"{self.label} ({self.probability:.1%})"
        )


def _path_gradients(model: ClassifierData, pooled: Floats, added: Floats, label: int) -> tuple[Floats, Floats, float]:
    """Average the gradient of the label's log-odds along the line from an empty text to this one.

    Returns it with respect to `pooled` and to the logits `added` by word pairs, and the empty text's log-odds. Both
    are sums over words, so a word's contribution is its part of each times these gradients.
    """
    shares = np.append(0, (np.arange(PATH_POINTS) + 0.5) / PATH_POINTS).astype(np.float32)[:, None]
    values = layers.forward(model.layers, shares * pooled)
    log_odds, at_logits = LOSSES[model.loss].log_odds(values[-1] + shares * added, label)
    at_pooled = layers.backward(model.layers, values, at_logits)
    return at_pooled[1:].mean(axis=0), at_logits[1:].mean(axis=0), float(log_odds[0])


def explain(model: ClassifierData, text: str, label: int, probability: float) -> TextExplanation:
    vocabulary = model.vectors.vocabulary
    sequence = model.sequences([text])
    rows, uses = np.unique(to_bags(sequence, model.pooling).indices, return_counts=True)
    weights = (uses * pooling_weights(uses.sum(), model.pooling)).astype(np.float32)
    parts = model.vectors.rows.take(rows) * weights[:, None]
    added = model.pairs.logits(sequence)[0] if model.pairs else np.zeros(len(model.labels), np.float32)
    at_pooled, at_logits, baseline = _path_gradients(model, parts.sum(axis=0), added, label)
    worth = parts @ at_pooled
    if model.pairs:  # Each word of a pair gets half.
        terms, term_parts = model.pairs.parts(sequence)
        for words in model.pairs.words_of(terms.indices):
            np.add.at(worth, np.searchsorted(rows, words), term_parts @ at_logits / 2)
    contributions = ranked([vocabulary.words[row] for row in rows], worth, max(1, len(rows)))
    unknown = [word for word in dict.fromkeys(vocabulary.tokens(text)) if word not in vocabulary.rows]
    return TextExplanation(text, model.labels[label], probability, baseline, contributions, unknown)

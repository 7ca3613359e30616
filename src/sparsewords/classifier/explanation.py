"""Why a text got its label: integrated gradients (Sundararajan, Taly and Yan, 2017)."""

from dataclasses import dataclass

import numpy as np

from sparsewords._core import display
from sparsewords._core.arrays import Floats
from sparsewords.classifier import layers
from sparsewords.classifier.scores import Label
from sparsewords.vectors.ranking import Scored

PATH_POINTS = 128


@dataclass(frozen=True)
class TextExplanation:
    """Each known word's push towards `label` (positive) or away from it (negative), the strongest push for it first.

    The contributions and `baseline` add up to the label's log-odds, but for the small error of a numerical integral.
    """

    text: str
    label: Label
    probability: float
    baseline: float  # the log-odds of the label for a text with no words
    contributions: list[Scored]
    unknown_words: list[str]

    def _repr_html_(self) -> str:
        return display.html_table(
            ("word", "contribution"), self.contributions, f"{self.label} ({self.probability:.1%})"
        )


def path_gradients(network: layers.Layers, pooled: Floats, added: Floats, label: int) -> tuple[Floats, Floats, float]:
    """Average the gradient of the label's log-odds along the line from an empty text to this one.

    Returns it with respect to `pooled` and to the logits `added` by word pairs, and the empty text's log-odds. Both
    are sums over words, so a word's contribution is its part of each times these gradients.
    """
    shares = np.append(0, (np.arange(PATH_POINTS) + 0.5) / PATH_POINTS).astype(np.float32)[:, None]
    values = layers.forward(network, shares * pooled)
    others = values[-1] + shares * added
    others[:, label] = -np.inf
    at_logits = -layers.softmax(others)
    at_logits[:, label] = 1
    baseline = float(values[-1][0, label] - np.logaddexp.reduce(others[0]))
    return layers.backward(network, values, at_logits)[1:].mean(axis=0), at_logits[1:].mean(axis=0), baseline

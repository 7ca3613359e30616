"""What the network's last layer means: how logits become probabilities, and what training minimises.

To add a loss, write a class with the methods of `Loss`, and list it in `LOSSES`. A preset in `options` chooses one by
its name, which is saved with the model.
"""

from typing import Protocol

import numpy as np

from sparsewords._core.arrays import Array, Doubles, Floats


class Loss(Protocol):
    """`logits` have a row for each text and a column for each label. `labels` hold each text's true column."""

    def probabilities(self, logits: Floats) -> Floats:
        """The probability of each label, in the shape of `logits`. They sum to 1 only if labels exclude each other."""

    def of_each_text(self, logits: Floats, labels: Array) -> Doubles:
        """Each text's loss."""

    def gradient(self, logits: Floats, labels: Array) -> Floats:
        """The gradient of each text's loss with respect to its logits, in a new array."""

    def log_odds(self, logits: Floats, label: int) -> tuple[Floats, Floats]:
        """The log-odds of one label for each text, and their gradient with respect to the logits."""


def softmax(logits: Floats) -> Floats:
    powers: Floats = np.exp(logits - logits.max(axis=-1, keepdims=True))
    powers /= powers.sum(axis=-1, keepdims=True)
    return powers


class SoftmaxLoss:
    """Cross-entropy, for texts that have exactly one label each."""

    def probabilities(self, logits: Floats) -> Floats:
        return softmax(logits)

    def of_each_text(self, logits: Floats, labels: Array) -> Doubles:
        return -np.log(softmax(logits)[np.arange(len(labels)), labels].astype(np.float64) + 1e-12)

    def gradient(self, logits: Floats, labels: Array) -> Floats:
        errors = softmax(logits)
        errors[np.arange(len(labels)), labels] -= 1
        return errors

    def log_odds(self, logits: Floats, label: int) -> tuple[Floats, Floats]:
        others = logits.copy()
        others[:, label] = -np.inf
        gradient = -softmax(others)
        gradient[:, label] = 1
        return logits[:, label] - np.logaddexp.reduce(others, axis=1), gradient


LOSSES: dict[str, Loss] = {"softmax": SoftmaxLoss()}

"""What the network's last layer means: how logits become probabilities, and what training minimises.

To add a loss, write a class with the methods of `Loss`, and list it in `LOSSES`. A preset in `options` chooses one by
its name, which is saved with the model.
"""

from typing import Protocol

import numpy as np

from sparsewords._core.arrays import Doubles, Floats
from sparsewords._core.csr import Csr


class Loss(Protocol):
    """`logits` have a row for each text and a column for each label. `labels` list each text's true columns."""

    is_exclusive: bool  # A text has exactly one label.

    def probabilities(self, logits: Floats) -> Floats:
        """The probability of each label, in the shape of `logits`. They sum to 1 only if labels exclude each other."""

    def of_each_text(self, logits: Floats, labels: Csr) -> Doubles:
        """Each text's loss."""

    def gradient(self, logits: Floats, labels: Csr) -> Floats:
        """The gradient of each text's loss with respect to its logits, in a new array."""

    def log_odds(self, logits: Floats, label: int) -> tuple[Floats, Floats]:
        """The log-odds of one label for each text, and their gradient with respect to the logits."""

    def prior(self, shares: Doubles) -> Floats:
        """The logits that several models' evidence is added to, given the share of the texts that has each label."""

    def likely_gradient(self, logits: Floats, noise: Floats) -> Floats:
        """From standard normal `noise`, random gradients whose covariance is the loss's curvature at the logits."""


def softmax(logits: Floats) -> Floats:
    powers: Floats = np.exp(logits - logits.max(axis=-1, keepdims=True))
    powers /= powers.sum(axis=-1, keepdims=True)
    return powers


def sigmoid(logits: Floats) -> Floats:
    return np.asarray(np.exp(-np.logaddexp(0, -logits)))


class SoftmaxLoss:
    """Cross-entropy, for texts that have exactly one label each."""

    is_exclusive = True

    def probabilities(self, logits: Floats) -> Floats:
        return softmax(logits)

    def of_each_text(self, logits: Floats, labels: Csr) -> Doubles:
        return -np.log(softmax(logits)[np.arange(len(logits)), labels.indices].astype(np.float64) + 1e-12)

    def gradient(self, logits: Floats, labels: Csr) -> Floats:
        errors = softmax(logits)
        errors[np.arange(len(logits)), labels.indices] -= 1
        return errors

    def log_odds(self, logits: Floats, label: int) -> tuple[Floats, Floats]:
        others = logits.copy()
        others[:, label] = -np.inf
        gradient = -softmax(others)
        gradient[:, label] = 1
        return logits[:, label] - np.logaddexp.reduce(others, axis=1), gradient

    def prior(self, shares: Doubles) -> Floats:
        return np.zeros(len(shares), np.float32)

    def likely_gradient(self, logits: Floats, noise: Floats) -> Floats:
        probabilities = softmax(logits)
        draws = np.sqrt(probabilities) * noise
        return np.asarray(draws - probabilities * draws.sum(axis=1, keepdims=True))


class SigmoidLoss:
    """A yes or a no for each label, for texts that may have any number of them."""

    is_exclusive = False

    def probabilities(self, logits: Floats) -> Floats:
        return sigmoid(logits)

    def of_each_text(self, logits: Floats, labels: Csr) -> Doubles:
        texts = labels.entry_rows()
        own = np.bincount(texts, logits[texts, labels.indices], len(logits))
        softplus = np.maximum(logits, 0) + np.log1p(np.exp(-np.abs(logits)))
        return np.asarray(softplus.sum(axis=1, dtype=np.float64) - own)

    def gradient(self, logits: Floats, labels: Csr) -> Floats:
        errors = sigmoid(logits)
        errors[labels.entry_rows(), labels.indices] -= 1
        return errors

    def log_odds(self, logits: Floats, label: int) -> tuple[Floats, Floats]:
        gradient = np.zeros_like(logits)
        gradient[:, label] = 1
        return logits[:, label], gradient

    def prior(self, shares: Doubles) -> Floats:
        shares = shares.clip(1e-5, 1 - 1e-2)
        return np.log(shares / (1 - shares)).astype(np.float32)

    def likely_gradient(self, logits: Floats, noise: Floats) -> Floats:
        return np.asarray(np.sqrt(sigmoid(logits) * sigmoid(-logits)) * noise)


LOSSES: dict[str, Loss] = {"softmax": SoftmaxLoss(), "sigmoid": SigmoidLoss()}

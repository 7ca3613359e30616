"""What the development rows decide once the network is trained: the logits' scale, and each label's threshold."""

import math

import numpy as np

from sparsewords._core.arrays import Array, Floats
from sparsewords._core.csr import Csr
from sparsewords.classifier.dataset import Examples
from sparsewords.classifier.losses import Loss

RARITY_POWER = 0.08
TRUSTED_ROWS = 10  # A label with this many development rows is judged half by them, and half by all labels together.


def best_scale(evidence: Floats, prior: Floats, dev: Examples, loss: Loss) -> float:
    """The factor on the logits that has the least loss (temperature scaling). Few rows leave it near 1."""

    def cost(scale: float) -> float:
        losses = loss.of_each_text(prior + np.float32(scale) * evidence, dev.labels)
        return float(dev.weights @ losses) + 8 * math.log(scale) ** 2

    return float(min(np.geomspace(0.5, 2, 29), key=cost))


def _best_f1(probabilities: Array, is_true: Array) -> float:
    """The highest F1 that any threshold gives."""
    found = np.cumsum(is_true[np.argsort(-probabilities, kind="stable")])
    return float((2 * found / (np.arange(1, len(found) + 1) + found[-1])).max())


def thresholds(probabilities: Floats, labels: Csr) -> Floats:
    """The probability from which each label is given, where a text may have several.

    For calibrated probabilities, the threshold that maximises F1 is half that maximum (Lipton, Elkan and Naryanaswamy,
    2014). That is far steadier than a search. Each label's is averaged with that of all labels together, which serves
    macro-F1 and micro-F1 alike. The network understates rare labels, so theirs are lowered a little.
    """
    is_true = np.zeros(probabilities.shape, bool)
    is_true[labels.entry_rows(), labels.indices] = True
    overall = _best_f1(probabilities.ravel(), is_true.ravel())
    own = np.array([_best_f1(*columns) for columns in zip(probabilities.T, is_true.T, strict=True)])
    rows = is_true.sum(axis=0)
    own = (rows * own + TRUSTED_ROWS * overall) / (rows + TRUSTED_ROWS)
    rarity = ((rows + 1) / (rows.max() + 1)) ** RARITY_POWER
    return np.asarray(rarity * (own + overall) / 4, np.float32).clip(0.05, 0.5)

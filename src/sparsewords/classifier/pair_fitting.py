"""Fitting the pair model, and deciding how much it counts."""

from itertools import product

import numpy as np

from sparsewords.arrays import Array, Floats
from sparsewords.classifier.features import Bags
from sparsewords.classifier.kernels.linear import descend
from sparsewords.classifier.layers import softmax
from sparsewords.classifier.pairs import PairModel, find_terms, term_keys
from sparsewords.rows import compact

MAX_TERMS = 300_000  # the commonest, of those that occur twice
MAX_TRAINED = 20_000_000  # weights
MAX_KEPT = 600_000  # the largest of them
EPOCHS = 8
RATE = 1.5
PART = 2000  # texts whose terms are found together


class PairFitter:
    def __init__(
        self, sequences: Bags, shown: Array, numbers: Array, importance: Floats, random: np.random.Generator
    ) -> None:
        """The terms come from the texts `shown`. `numbers` are all texts' labels."""
        self._numbers, self._importance, self._random = numbers.astype(np.int64), importance, random
        keys, counts = np.unique(term_keys(sequences.take(shown))[0], return_counts=True)
        most = min(MAX_TERMS, MAX_TRAINED // len(importance), max(1, int((counts > 1).sum())))
        chosen = np.sort(np.argsort(-counts, kind="stable")[:most])
        self._keys = keys[chosen]
        # A term's count stands in for the number of texts that hold it, which it nearly is for all but the commonest.
        self._idf = (1 + np.log1p(len(shown) / counts[chosen])).astype(np.float32)
        parts = np.array_split(np.arange(len(numbers)), -(-len(numbers) // PART))
        terms = [find_terms(sequences.take(part), self._keys, self._idf) for part in parts]
        sizes = [np.bincount(found.texts, minlength=len(part)) for found, part in zip(terms, parts, strict=True)]
        self._bounds = np.append(0, np.cumsum(np.concatenate(sizes)))
        self._columns, self._values = (
            np.concatenate([t.columns for t in terms]),
            np.concatenate([t.values for t in terms]),
        )

    def fit(self, texts: Array, scale: float = 1.0) -> PairModel:
        weights = np.zeros((len(self._keys), len(self._importance)), np.float32)
        order = np.concatenate([self._random.permutation(texts) for _ in range(EPOCHS)])
        rates = np.linspace(RATE, 0, len(order)) * self._importance[self._numbers[order]].clip(max=10)
        descend(weights, self._bounds, self._columns, self._values, self._numbers, order, rates.astype(np.float32))
        if weights.size > MAX_KEPT:
            weights[np.abs(weights) < np.partition(np.abs(weights), -MAX_KEPT, axis=None)[-MAX_KEPT]] = 0
        return PairModel(self._keys, self._idf, compact(weights * np.float32(scale)))


def blend(network: Floats, pairs: Floats, labels: Array, importance: Floats) -> tuple[float, float]:
    """The factors on the two models' logits with the least loss. The second is 0 where pairs do not pay."""

    def loss(factors: tuple[float, float]) -> float:
        chances = softmax(factors[0] * network + factors[1] * pairs)[np.arange(len(labels)), labels]
        # Where the rows are few, the last term holds the factors near an even mix.
        return float(-(importance[labels] * np.log(chances + 1e-12)).sum()) + 2 * (
            (factors[0] - 0.6) ** 2 + (factors[1] - 0.6) ** 2
        )

    return min(product((0.3, 0.45, 0.6, 0.8, 1.0), (0.0, 0.15, 0.3, 0.45, 0.6, 0.8, 1.0, 1.3)), key=loss)

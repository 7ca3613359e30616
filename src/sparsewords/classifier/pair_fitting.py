"""Fitting the pair model, and deciding how much it counts."""

import math
from collections.abc import Sequence
from itertools import product

import numpy as np

from sparsewords._core.arrays import Array, Floats
from sparsewords._core.csr import Csr, stack
from sparsewords._core.rows import compact
from sparsewords.classifier.kernels.linear import add_up, descend
from sparsewords.classifier.losses import Loss
from sparsewords.classifier.pairs import PairModel, find_terms, term_keys

MAX_TERMS = 300_000  # Of the terms that occur at least twice, only this many of the commonest are used.
MAX_TRAINED = 20_000_000  # This limits the number of weights, which is terms × labels.
MAX_KEPT = 600_000  # The model keeps only this many weights, the largest in absolute value.
EPOCHS = 8
RATE = 1.5
SMOOTHING = 0.1
USUAL_MIX = 0.6, 0.3, 0.3
PART = 2000  # Terms are looked up for this many texts at a time.


class PairFitter:
    def __init__(
        self, sequences: Csr, shown: Array, numbers: Array, importance: Floats, random: np.random.Generator
    ) -> None:
        """The terms come from the texts whose indices are in `shown`. `numbers` has every text's label number."""
        self._numbers = numbers.astype(np.int64)
        self._importance = importance
        self._random = random
        keys, counts = np.unique(term_keys(sequences.take(shown))[0], return_counts=True)
        most = min(MAX_TERMS, MAX_TRAINED // len(importance), max(1, int((counts > 1).sum())))
        chosen = np.sort(np.argsort(-counts, kind="stable")[:most])
        self._keys = keys[chosen]
        # A term's count stands in for the number of texts that hold it, which it nearly is for all but the commonest.
        self._idf = (1 + np.log1p(len(shown) / counts[chosen])).astype(np.float32)
        parts = np.array_split(np.arange(len(numbers)), -(-len(numbers) // PART))
        self._terms = stack([find_terms(sequences.take(part), self._keys, self._idf) for part in parts])

    def fit(self, texts: Array) -> tuple[Floats, Floats]:
        """Two sets of weights that err differently: softmax regression's, and naive Bayes's."""
        weights = np.zeros((len(self._keys), len(self._importance)), np.float32)
        order = np.concatenate([self._random.permutation(texts) for _ in range(EPOCHS)])
        rates = np.linspace(RATE, 0, len(order)) * self._importance[self._numbers[order]].clip(max=10)
        descend(weights, self._terms, self._numbers, order, rates.astype(np.float32))
        totals = np.zeros_like(weights)
        add_up(totals, self._terms, self._numbers, texts)
        # Smoothing in proportion to a label's size leaves a weight of zero wherever it never shows the term.
        sizes = totals.sum(axis=0, dtype=np.float64) + 1e-9
        totals /= SMOOTHING * sizes / sizes.mean()
        return weights, np.log1p(totals, out=totals)

    def logits(self, weights: Floats, texts: Array) -> Floats:
        return np.array([values @ weights[columns] for columns, values in map(self._terms.row, texts)])

    def model(self, texts: Array, factors: Sequence[float]) -> PairModel:
        """The two sets of weights, mixed into one."""
        weights, bayes = self.fit(texts)
        weights *= factors[0]
        weights += np.multiply(bayes, factors[1], out=bayes)
        if weights.size > MAX_KEPT:
            weights[np.abs(weights) < np.partition(np.abs(weights), -MAX_KEPT, axis=None)[-MAX_KEPT]] = 0
        return PairModel(self._keys, self._idf, compact(weights))


def blend(logits: Sequence[Floats], labels: Array, importance: Floats, loss: Loss) -> tuple[list[float], Floats]:
    """The factors on the logits of the network and the two pair models that have the least loss, and their mix.

    The last two are 0 where pairs do not pay.
    """
    stacked = np.stack(logits, axis=-1)

    def cost(factors: Sequence[float]) -> float:
        losses = loss.of_each_text(stacked @ np.array(factors, np.float32), labels)
        # Where the rows are few, the last term holds the factors near a mix that is usually good.
        return float(importance[labels] @ losses) + 4 * math.dist(factors, USUAL_MIX) ** 2

    steps = (0.0, 0.1, 0.2, 0.3, 0.45, 0.6, 0.8, 1.0)
    factors = min(product(steps[3:], steps, steps), key=cost)
    return list(factors), stacked @ np.array(factors, np.float32)

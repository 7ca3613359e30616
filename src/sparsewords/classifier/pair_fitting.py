"""Fitting the pair model, and deciding how much it counts."""

import math
from collections.abc import Sequence
from itertools import product

import numpy as np

from sparsewords._core.arrays import Array, Floats, Ints
from sparsewords._core.csr import Csr, indptr_of
from sparsewords._core.rows import compact
from sparsewords.classifier.dataset import Dataset, Examples
from sparsewords.classifier.features import parts_of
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


def _count_terms(sequences: Csr) -> tuple[Ints, Ints]:
    """The distinct terms in order, and their counts."""
    keys = np.zeros(0, np.int64)
    counts = np.zeros(0, np.int64)
    for part in parts_of(sequences):
        new, uses = np.unique(term_keys(part)[0], return_counts=True)
        places = np.searchsorted(keys, new)
        is_old = np.append(keys, -1)[places] == new
        counts[places[is_old]] += uses[is_old]
        keys = np.insert(keys, places[~is_old], new[~is_old])
        counts = np.insert(counts, places[~is_old], uses[~is_old])
    return keys, counts


def _all_terms(sequences: Csr, keys: Ints, idf: Floats) -> Csr:
    """They are written in place, as joining the parts would hold them twice. A token starts at most two terms."""
    indices = np.empty(2 * len(sequences.indices), np.int32)
    values = np.empty(len(indices), np.float32)
    sizes = []
    end = 0
    for part in parts_of(sequences):
        terms = find_terms(part, keys, idf)
        places = slice(end, end + len(terms.indices))
        indices[places] = terms.indices
        values[places] = terms.data
        sizes.append(terms.sizes)
        end = places.stop
    return Csr(indptr_of(np.concatenate(sizes)), indices[:end], values[:end])


class PairFitter:
    def __init__(self, data: Dataset, loss: Loss, prior: Floats, random: np.random.Generator) -> None:
        """The models' logits are evidence that is added to `prior`."""
        self._data = data
        self._loss = loss
        self._prior = prior
        self._random = random
        shown = data.split.shown
        keys, counts = _count_terms(data.sequences.take(shown))
        most = min(MAX_TERMS, MAX_TRAINED // len(prior), max(1, int((counts > 1).sum())))
        chosen = np.sort(np.argsort(-counts, kind="stable")[:most])
        self._keys = keys[chosen]
        # A term's count stands in for the number of texts that hold it, which it nearly is for all but the commonest.
        self._idf = (1 + np.log1p(len(shown) / counts[chosen])).astype(np.float32)
        self._terms = _all_terms(data.sequences, self._keys, self._idf)

    def fit(self, texts: Array) -> tuple[Floats, Floats]:
        """Two sets of weights that err differently: logistic regression's, and naive Bayes's."""
        labels = self._data.examples.labels
        weights = np.zeros((len(self._keys), len(self._prior)), np.float32)
        order = np.concatenate([self._random.permutation(texts) for _ in range(EPOCHS)])
        rates = np.linspace(RATE, 0, len(order)) * self._data.examples.weights[order].clip(max=10)
        descend(weights, self._prior, self._loss.is_exclusive, self._terms, labels, order, rates.astype(np.float32))
        totals = np.zeros_like(weights)
        add_up(totals, self._terms, labels, texts, self._data.labelled.weights)
        # Smoothing in proportion to a label's size leaves a weight of zero wherever it never shows the term.
        sizes = totals.sum(axis=0, dtype=np.float64) + 1e-9
        # Softmax ignores what a term adds to every label, and a sigmoid must have it taken off.
        in_all_labels = 0 if self._loss.is_exclusive else np.log1p(totals.mean(axis=1, keepdims=True) / SMOOTHING)
        totals /= SMOOTHING * sizes / sizes.mean()
        np.log1p(totals, out=totals)
        totals -= in_all_labels
        return weights, totals

    def logits(self, weights: Floats, texts: Array) -> Floats:
        return np.array([values @ weights[columns] for columns, values in map(self._terms.row, texts)])

    def model(self, fitted: tuple[Floats, Floats], factors: Sequence[float]) -> PairModel:
        """The two sets of weights that `fit` gave, mixed into one. They are used up."""
        weights, bayes = fitted
        weights *= factors[0]
        weights += np.multiply(bayes, factors[1], out=bayes)
        if weights.size > MAX_KEPT:
            weights[np.abs(weights) < np.partition(np.abs(weights), -MAX_KEPT, axis=None)[-MAX_KEPT]] = 0
        return PairModel(self._keys, self._idf, compact(weights))


def blend(evidence: Sequence[Floats], prior: Floats, judged: Examples, loss: Loss) -> tuple[list[float], Floats]:
    """The factors on the evidence of the network and the two pair models that have the least loss, and their mix.

    The last two are 0 where pairs do not pay.
    """
    stacked = np.stack(evidence, axis=-1)

    def cost(factors: Sequence[float]) -> float:
        losses = loss.of_each_text(prior + stacked @ np.array(factors, np.float32), judged.labels)
        # Where the rows are few, the last term holds the factors near a mix that is usually good.
        return float(judged.weights @ losses) + 4 * math.dist(factors, USUAL_MIX) ** 2

    steps = (0.0, 0.1, 0.2, 0.3, 0.45, 0.6, 0.8, 1.0)
    factors = min(product(steps[3:], steps, steps), key=cost)
    return list(factors), stacked @ np.array(factors, np.float32)

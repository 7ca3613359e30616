"""Word pairs: a linear model on TF-IDF of words and adjacent pairs, whose scores are added to the network's.

An average of vectors cannot see "not good". A pair has no pre-trained vector to mask, so it gets a weight for each
label instead, which is smaller and quicker.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sparsewords._core.matrices import Array, Csr, Floats, Ints, Rows, compact, indptr_of, sorted_distinct

ALONE = 2**31 - 1  # In the key of a single word, this takes the place of a pair's second word.


def term_keys(sequences: Csr) -> tuple[Ints, Ints]:
    """Each known word and adjacent pair as first · 2³² + second, with its text."""
    rows = sequences.indices.astype(np.int64)
    texts = sequences.entry_rows()
    known = rows >= 0
    paired = np.flatnonzero(known[:-1] & known[1:] & (texts[:-1] == texts[1:]))
    keys = np.concatenate([rows[known] << 32 | ALONE, rows[paired] << 32 | rows[paired + 1]])
    return keys, np.concatenate([texts[known], texts[paired]])


def find_terms(sequences: Csr, keys: Ints, idf: Floats) -> Csr:
    """Each text's TF-IDF vector, of length one."""
    wanted, texts = term_keys(sequences)
    distinct, which = np.unique(wanted, return_inverse=True)  # Searching in sorted order makes far fewer cache misses.
    places = np.searchsorted(keys, distinct).clip(max=len(keys) - 1)
    found = (keys[places] == distinct)[which]
    entries = sorted_distinct(texts[found] << 32 | places[which[found]])
    texts = entries >> 32
    columns = entries & 0xFFFFFFFF
    norms = np.sqrt(np.bincount(texts, np.square(idf[columns])))
    indptr = np.searchsorted(texts, np.arange(len(sequences.indptr)))
    return Csr(indptr, columns, (idf[columns] / norms[texts]).astype(np.float32))


@dataclass(frozen=True)
class PairModel:
    keys: Ints  # The keys are sorted, for binary search.
    idf: Floats
    weights: Rows  # There is a row for each key and a column for each label.

    def parts(self, sequences: Csr) -> tuple[Csr, Floats]:
        """The texts' terms, and what each adds to each label's score."""
        terms = find_terms(sequences, self.keys, self.idf)
        return terms, self.weights.take(terms.indices) * terms.data[:, None]

    def logits(self, sequences: Csr) -> Floats:
        terms, parts = self.parts(sequences)
        logits = np.zeros((sequences.row_count, self.weights.shape[1]), np.float32)
        if (filled := terms.sizes > 0).any():
            logits[filled] = np.add.reduceat(parts, terms.indptr[:-1][filled])
        return logits


# --- Fitting it.

MAX_TERMS = 300_000  # Of the terms that occur at least twice, only this many of the commonest are used.
MAX_TRAINED = 20_000_000  # This limits the number of weights, which is terms × labels.
MAX_KEPT = 600_000  # The model keeps only this many weights, the largest in absolute value.
EPOCHS = 8
RATE = 1.5
SMOOTHING = 0.1


def _count_terms(sequences: Csr) -> tuple[Ints, Ints]:
    """The distinct terms in order, and their counts."""
    keys = np.zeros(0, np.int64)
    counts = np.zeros(0, np.int64)
    for part in sequences.parts():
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
    for part in sequences.parts():
        terms = find_terms(part, keys, idf)
        places = slice(end, end + len(terms.indices))
        indices[places] = terms.indices
        values[places] = terms.data
        sizes.append(terms.sizes)
        end = places.stop
    return Csr(indptr_of(np.concatenate(sizes)), indices[:end], values[:end])


class PairFitter:
    def __init__(self, sequences: Csr, labels: Csr, shown: Array, prior: Floats, is_exclusive: bool) -> None:
        """The terms are those of the `shown` texts. The models' logits are evidence that is added to `prior`."""
        self._labels = labels
        self._is_exclusive = is_exclusive
        self._prior = prior
        keys, counts = _count_terms(sequences.take(shown))
        most = min(MAX_TERMS, MAX_TRAINED // len(prior), max(1, int((counts > 1).sum())))
        chosen = np.sort(np.argsort(-counts, kind="stable")[:most])
        self._keys = keys[chosen]
        # A term's count stands in for the number of texts that hold it, which it nearly is for all but the commonest.
        self._idf = (1 + np.log1p(len(shown) / counts[chosen])).astype(np.float32)
        self._terms = _all_terms(sequences, self._keys, self._idf)

    def fit(
        self, texts: Array, text_weights: Floats, importance: Floats, random: np.random.Generator
    ) -> tuple[Floats, Floats]:
        """Two sets of weights that err differently: logistic regression's, and naive Bayes's.

        `importance` is each text's weight once the labels are balanced, which naive Bayes has no need of.
        """
        from sparsewords.classifier.kernels import add_up, descend  # Predicting must not wait for Numba.

        labels = self._labels
        weights = np.zeros((len(self._keys), len(self._prior)), np.float32)
        order = np.concatenate([random.permutation(texts) for _ in range(EPOCHS)])
        rates = np.linspace(RATE, 0, len(order)) * importance[order].clip(max=10)
        descend(weights, self._prior, self._is_exclusive, self._terms, labels, order, rates.astype(np.float32))
        totals = np.zeros_like(weights)
        add_up(totals, self._terms, labels, texts, text_weights)
        # Smoothing in proportion to a label's size leaves a weight of zero wherever it never shows the term.
        sizes = totals.sum(axis=0, dtype=np.float64) + 1e-9
        # Softmax ignores what a term adds to every label, and a sigmoid must have it taken off.
        in_all_labels = 0 if self._is_exclusive else np.log1p(totals.mean(axis=1, keepdims=True) / SMOOTHING)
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

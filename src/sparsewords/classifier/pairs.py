"""Fitting the linear model of words and word pairs."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sparsewords._core.matrices import PART_ROWS, Array, Csr, Floats, Ints, compact, indptr_of
from sparsewords._jit.compiler import kernel
from sparsewords.classifier.network import LETTER_KEYS, PairModel, find_terms, term_keys
from sparsewords.text.tokenizer import normalise

# --- Linear models on sparse rows: logistic regression by gradient descent, and the sums for naive Bayes.


@kernel
def _to_probabilities(logits: Floats, is_exclusive: bool) -> None:
    """Softmax if the labels exclude each other, and otherwise a sigmoid of each."""
    if not is_exclusive:
        for label in range(len(logits)):
            logits[label] = 1 / (1 + np.exp(min(-logits[label], np.float32(30))))
        return
    highest = logits.max()
    total = np.float32(0)
    for label in range(len(logits)):
        logits[label] = np.exp(max(logits[label] - highest, np.float32(-30)))
        total += logits[label]
    for label in range(len(logits)):
        logits[label] /= total


@kernel
def descend(
    weights: Floats, prior: Floats, is_exclusive: bool, terms: Csr, labels: Csr, order: Ints, rates: Floats
) -> None:
    """A step on the text `order[i]` at `rates[i]`, for each i.

    The biases stay at `prior`, which has one row, or one for each text. Any data of `labels` are probabilities.
    """
    indptr, columns, values = terms
    errors = np.empty(weights.shape[1], np.float32)
    for step in range(len(order)):
        text = order[step]
        for label in range(len(errors)):
            errors[label] = prior[text % len(prior), label]
        for at in range(indptr[text], indptr[text + 1]):
            for label in range(len(errors)):
                errors[label] += values[at] * weights[columns[at], label]
        _to_probabilities(errors, is_exclusive)
        for at in range(labels.indptr[text], labels.indptr[text + 1]):
            errors[labels.indices[at]] -= labels.data[at] if len(labels.data) else 1
        for at in range(indptr[text], indptr[text + 1]):
            size = rates[step] * values[at]
            for label in range(len(errors)):
                weights[columns[at], label] -= size * errors[label]


@kernel
def add_up(totals: Floats, terms: Csr, labels: Csr, texts: Ints, text_weights: Floats) -> None:
    """Add each of the texts, with its weight, to the column of each of its labels."""
    indptr, columns, values = terms
    for text in texts:
        for label in labels.indices[labels.indptr[text] : labels.indptr[text + 1]]:
            for at in range(indptr[text], indptr[text + 1]):
                totals[columns[at], label] += text_weights[text] * values[at]


# --- The terms, and their weights.

MAX_TERMS = 300_000  # Only this many of the commonest terms are used.
MAX_TRAINED = 20_000_000  # This limits the number of weights, which is terms × labels.
MAX_KEPT = 600_000  # The model keeps only this many weights, the largest in absolute value.
EPOCHS = 8
TERSE = 40  # Texts of fewer words on average are terse.


class PairRecipe(NamedTuple):
    least_count: int  # A term must occur so often.
    idf_power: float
    rate: float
    smoothing: float
    balances: bool  # Steps on rare labels are longer.


OF_WORDS = PairRecipe(2, 1, 1.5, 0.1, False)
OF_TERSE_LETTERS = PairRecipe(1, 1.4, 4, 0.03, False)
OF_LETTERS = PairRecipe(2, 1, 12, 0.1, True)  # Among thousands of runs, each counts for little.


def _in_parts(sequences: Csr, texts: Sequence[str]) -> Iterator[tuple[Csr, Sequence[str]]]:
    for number, part in enumerate(sequences.parts()):
        yield part, texts[number * PART_ROWS : (number + 1) * PART_ROWS]


def _count_terms(sequences: Csr, spelled: Sequence[str]) -> tuple[Ints, Ints]:
    """The distinct terms in order, and their counts."""
    keys = np.zeros(0, np.int64)
    counts = np.zeros(0, np.int64)
    for part in _in_parts(sequences, spelled):
        new, uses = np.unique(term_keys(*part)[0], return_counts=True)
        places = np.searchsorted(keys, new)
        is_old = np.append(keys, -1)[places] == new
        counts[places[is_old]] += uses[is_old]
        keys = np.insert(keys, places[~is_old], new[~is_old])
        counts = np.insert(counts, places[~is_old], uses[~is_old])
    return keys, counts


def _all_terms(sequences: Csr, spelled: Sequence[str], keys: Ints, idf: Floats) -> Csr:
    """They are written in place, as joining the parts would hold them twice."""
    indices = np.empty(2 * len(sequences.indices) + 3 * sum(len(normalise(text)) + 2 for text in spelled), np.int32)
    values = np.empty(len(indices), np.float32)
    sizes = []
    end = 0
    for part in _in_parts(sequences, spelled):
        terms = find_terms(*part, keys, idf)
        places = slice(end, end + len(terms.indices))
        indices[places] = terms.indices
        values[places] = terms.data
        sizes.append(terms.sizes)
        end = places.stop
    return Csr(indptr_of(np.concatenate(sizes)), indices[:end], values[:end])


class PairFitter:
    def __init__(
        self, sequences: Csr, labels: Csr, shown: Array, prior: Floats, is_exclusive: bool, spelled: Sequence[str] = ()
    ) -> None:
        """The terms are those of the `shown` texts. The models' logits are evidence that is added to `prior`.

        If the texts themselves are given as `spelled`, their runs of letters are terms too.
        """
        self._labels = labels
        self._is_exclusive = is_exclusive
        self._prior = prior
        keys, counts = _count_terms(sequences.take(shown), spelled and [spelled[text] for text in shown])
        recipe = (OF_TERSE_LETTERS if sequences.sizes.mean() < TERSE else OF_LETTERS) if spelled else OF_WORDS
        self._recipe = recipe
        most = min(MAX_TERMS, MAX_TRAINED // len(prior), max(1, int((counts >= recipe.least_count).sum())))
        chosen = np.sort(np.argsort(-counts, kind="stable")[:most])
        self._keys = keys[chosen]
        # A term's count stands in for the number of texts that hold it, which it nearly is for all but the commonest.
        self._idf = (1 + np.log1p(len(shown) / counts[chosen])).astype(np.float32) ** recipe.idf_power
        self._terms = _all_terms(sequences, spelled, self._keys, self._idf)

    def fit(
        self, texts: Array, text_weights: Floats, importance: Floats, random: np.random.Generator
    ) -> tuple[Floats, Floats]:
        """Two sets of weights that err differently: logistic regression's, and naive Bayes's.

        `importance` is each text's weight once the labels are balanced, which naive Bayes has no need of.
        """
        labels = self._labels
        if self._recipe.balances and self._is_exclusive:
            rows = np.bincount(labels.indices)
            importance = text_weights / text_weights.mean() * (rows.mean() / rows[labels.indices]).clip(max=3)
        weights = np.zeros((len(self._keys), len(self._prior)), np.float32)
        order = np.concatenate([random.permutation(texts) for _ in range(EPOCHS)])
        rates = np.linspace(self._recipe.rate, 0, len(order)) * importance[order].clip(max=10)
        descend(weights, self._prior[None], self._is_exclusive, self._terms, labels, order, rates.astype(np.float32))
        totals = np.zeros_like(weights)
        add_up(totals, self._terms, labels, texts, text_weights)
        # Smoothing in proportion to a label's size leaves a weight of zero wherever it never shows the term.
        sizes = totals.sum(axis=0, dtype=np.float64) + 1e-9
        # Softmax ignores what a term adds to every label, and a sigmoid must have it taken off.
        in_all_labels = (
            0 if self._is_exclusive else np.log1p(totals.mean(axis=1, keepdims=True) / self._recipe.smoothing)
        )
        totals /= self._recipe.smoothing * sizes / sizes.mean()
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
        return _pruned(self._keys, self._idf, weights)


def _pruned(keys: Ints, idf: Floats, weights: Floats) -> PairModel:
    if weights.size > MAX_KEPT:
        weights[np.abs(weights) < np.partition(np.abs(weights), -MAX_KEPT, axis=None)[-MAX_KEPT]] = 0
    return PairModel(keys, idf, compact(weights))


# --- Correcting a trained model.

CORRECTING_RATE = 0.2  # At five times this, half again as many answers change, for no more accuracy.


def corrected(
    old: PairModel | None,
    columns: Ints,
    sequences: Csr,
    texts: Sequence[str],
    offsets: Floats,
    wanted: Csr,
    text_weights: Floats,
    is_exclusive: bool,
    random: np.random.Generator,
) -> PairModel | None:
    """Move the `old` model, whose labels are now those `columns`, until it and the `offsets` give what is `wanted`."""
    old_keys = old.keys if old else np.zeros(0, np.int64)
    spelled = texts if old and old.keys[-1] >= LETTER_KEYS else ()
    found, counts = _count_terms(sequences, spelled)
    new = np.flatnonzero((counts >= OF_WORDS.least_count) & ~np.isin(found, old_keys))
    room = min(MAX_TERMS, MAX_TRAINED // offsets.shape[1])
    new = new[np.argsort(-counts[new], kind="stable")[: max(room // 10, room - len(old_keys))]]
    if not len(keys := np.union1d(old_keys, found[new])):
        return None
    idf = np.zeros(len(keys), np.float32)
    idf[np.searchsorted(keys, found[new])] = 1 + np.log1p(sequences.row_count / counts[new])
    weights = np.zeros((len(keys), offsets.shape[1]), np.float32)
    if old:
        places = np.searchsorted(keys, old_keys)
        idf[places] = old.idf
        weights[np.ix_(places, columns)] = old.weights.take(slice(None))
    visits = np.ceil(text_weights / 10).astype(np.int64)  # A heavy text comes more often, as a long step overshoots.
    order = np.concatenate([random.permutation(np.repeat(np.arange(len(visits)), visits)) for _ in range(EPOCHS)])
    rates = (np.linspace(CORRECTING_RATE, 0, len(order)) * text_weights[order] / visits[order]).astype(np.float32)
    wanted = wanted._replace(indices=wanted.indices.astype(np.int64))
    descend(weights, offsets, is_exclusive, _all_terms(sequences, spelled, keys, idf), wanted, order, rates)
    return _pruned(keys, idf, weights)

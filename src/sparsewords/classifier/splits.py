"""Stratified splits, which never put copies of one text on both sides."""

from collections.abc import Iterable, Sequence

import numpy as np

from sparsewords._core.arrays import Array, Ints
from sparsewords._core.csr import Csr

MIN_ROWS = 100  # With fewer rows, a development set would be too small to trust, and training would miss its rows.
MIN_OF_LABEL = 5  # A label with fewer distinct texts keeps them all for training.
DEV_SHARE = 0.1
MAX_DEV = 5000


def first_copies(texts: Iterable[Sequence[str]]) -> Ints:
    """For each text's tokens, the number of the first text that has the same."""
    first: dict[tuple[str, ...], int] = {}
    return np.array([first.setdefault(tuple(tokens), row) for row, tokens in enumerate(texts)], np.int64)


def strata(labels: Csr) -> Ints:
    """The label to split each text by, which is its rarest. Texts with none get a number after all others."""
    counts = np.bincount(labels.indices)
    commonest_first = np.argsort(-counts[labels.indices], kind="stable")
    numbers = np.full(labels.row_count, len(counts))
    numbers[labels.entry_rows()[commonest_first]] = labels.indices[commonest_first]  # The last value stays.
    return numbers


def fold_numbers(labels: Array, copies: Ints, folds: int, random: np.random.Generator) -> Ints:
    """Each label's distinct texts are shuffled and dealt out to the folds in turn. A copy goes with its first."""
    order = np.lexsort((random.random(len(labels)), labels))
    firsts = order[copies[order] == order]
    numbers = np.empty(len(labels), np.int64)
    numbers[firsts] = np.arange(len(firsts)) % folds
    return numbers[copies]


def development_rows(labels: Array, copies: Ints, random: np.random.Generator) -> Array:
    """A mask of about a tenth of the rows."""
    if len(labels) < MIN_ROWS:
        return np.zeros(len(labels), bool)
    folds = round(max(1 / DEV_SHARE, len(labels) / MAX_DEV))
    is_rare = np.bincount(labels[np.unique(copies)], minlength=labels.max() + 1)[labels] < MIN_OF_LABEL
    return np.asarray((fold_numbers(labels, copies, folds, random) == 0) & ~np.isin(copies, copies[is_rare]))


def rank_in_label(labels: Array, random: np.random.Generator) -> Ints:
    """0 for one random row of each label, 1 for another, and so on."""
    order = np.lexsort((random.random(len(labels)), labels))
    ranks = np.empty(len(labels), np.int64)
    ranks[order] = np.arange(len(labels)) - np.searchsorted(labels[order], labels[order])
    return ranks

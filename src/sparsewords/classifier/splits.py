"""Stratified splits."""

import numpy as np

from sparsewords._core.arrays import Array, Ints

MIN_ROWS = 100  # with fewer, a development set would be too small to stop by, and too dear
DEV_SHARE = 0.1
MAX_DEV = 5000


def fold_numbers(labels: Array, folds: int, random: np.random.Generator) -> Ints:
    """Each label's rows are shuffled and dealt out to the folds in turn."""
    numbers = np.empty(len(labels), np.int64)
    numbers[np.lexsort((random.random(len(labels)), labels))] = np.arange(len(labels)) % folds
    return numbers


def development_rows(labels: Array, random: np.random.Generator) -> Array:
    """A mask of about a tenth of the rows. A label with under five rows keeps them all for training."""
    if len(labels) < MIN_ROWS:
        return np.zeros(len(labels), bool)
    folds = round(max(1 / DEV_SHARE, len(labels) / MAX_DEV))
    return np.asarray((fold_numbers(labels, folds, random) == 0) & (np.bincount(labels)[labels] >= 5))


def rank_in_label(labels: Array, random: np.random.Generator) -> Ints:
    """0 for one random row of each label, 1 for another, and so on."""
    order, ranks = np.lexsort((random.random(len(labels)), labels)), np.empty(len(labels), np.int64)
    ranks[order] = np.arange(len(labels)) - np.searchsorted(labels[order], labels[order])
    return ranks

"""Themes as weighted lists of words, and the share that each has of a passage."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sparsewords._core.arrays import Floats
from sparsewords._core.csr import Csr
from sparsewords._core.rows import SparseRows, block_ranges
from sparsewords.themes.factors import sweep

RIDGE = 2.5  # This lets related themes share a passage, where plain least squares would give it all to one.
SWEEPS = 3
CONTRAST = 1.5  # Strengths are raised to this power, or many faint themes would outweigh a passage's real subject.
LONE_WORD = 0.3  # This share of what a theme's strongest word gives a passage is taken off again.
LEAST_STRENGTH = 0.005  # This is taken off every theme's strength, so that a few faint words earn nothing.


def word_counts(tokens: Csr, words: int) -> Any:
    """A SciPy matrix with how often each passage has each word."""
    from scipy.sparse import csr_array

    ones = np.ones(len(tokens.indices), np.float32)
    counts = csr_array((ones, np.array(tokens.indices), tokens.indptr.copy()), (tokens.row_count, words))
    counts.sum_duplicates()
    return counts


def weighted(counts: Any, word_weights: Floats) -> Any:
    """Each passage as a unit vector of its words' weights, in which a repeated word counts by its logarithm."""
    rows = counts.copy()
    rows.data = (1 + np.log(rows.data)) * word_weights[rows.indices]
    rows.data /= np.repeat(np.sqrt((rows * rows).sum(axis=1) + 1e-12), np.diff(rows.indptr))
    rows.eliminate_zeros()
    return rows


def likeness(passages: Any, loadings: Floats) -> Floats:
    """Each theme's cosine with each of the `weighted` passages, less part of what its strongest word there gave.

    A word has many senses, so one word is weak evidence of a theme. The 4-norm stands in for the largest term.
    """
    strongest = np.sqrt(np.sqrt(passages.power(4) @ np.square(np.square(loadings))))
    return np.ascontiguousarray((passages @ loadings - LONE_WORD * strongest).T)


def strengths(cosines: Floats, gram: Floats) -> Floats:
    """How much of each theme makes up each passage. Like the `cosines`, it has a row for each theme."""
    result = np.zeros_like(cosines)
    for _ in range(SWEEPS):
        sweep(result, cosines - LEAST_STRENGTH, gram + RIDGE * np.eye(len(gram), dtype=np.float32))
    return np.asarray(result**CONTRAST, np.float32)


@dataclass(frozen=True)
class ThemeModel:
    word_weights: Floats  # Rare and topical words weigh more.
    loadings: SparseRows  # There is a row for each word, and a column of unit length for each theme.
    reserve: float  # This is the strength of "no theme". It takes most of a passage in which all themes are faint.

    def shares(self, counts: Any) -> SparseRows:
        """Each theme's share of each passage. A passage's shares add up to less than 1."""
        loadings = self.loadings.take(slice(None))
        gram = loadings.T @ loadings

        def shares_of(part: slice) -> Floats:
            found = strengths(likeness(weighted(counts[part], self.word_weights), loadings), gram).T
            return np.asarray(found / (found.sum(axis=1, keepdims=True) + self.reserve), np.float32)

        parts = list(block_ranges(counts.shape[0], len(gram))) or [slice(0, 0)]
        return SparseRows.from_blocks(map(shares_of, parts), len(gram))

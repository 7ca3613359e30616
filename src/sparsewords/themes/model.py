"""Themes as weighted lists of words, and the share that each has of a text.

Each use of a word counts by the word's weight, and is divided among the themes in the same way wherever it stands. So
a share is a weighted mean over the text's words, and a short text has the same expected share as a long one.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from sparsewords._core.arrays import Array, Floats
from sparsewords._core.csr import Csr
from sparsewords._core.rows import SparseRows, block_ranges

RESERVE = 0.25  # "No theme" claims each word with this share of the force with which themes claim the average one.
BEALE = 2  # At this strength of the correction, pieces of 8 words have nearly the shares of their paragraphs.
ANY_WORD = 0.07  # Every word of a text, even an unknown one, counts this much more, and for no theme.
LEAST_PART = 0.01  # A theme gets nothing of a word of which it would get less than this.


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


@dataclass(frozen=True)
class ThemeModel:
    word_weights: Floats  # Rare and topical words weigh more.
    loadings: SparseRows  # There is a row for each word, and a column of unit length for each theme.
    uses: Array  # Each word was used so often in the collection.

    @cached_property
    def evidence(self) -> Floats:
        """What one use of each word counts, from 0 to 1. It levels off, or one word would outweigh a short text."""
        strengths = self.word_weights * np.sqrt(self.loadings.norms)
        return np.asarray(strengths / (strengths + np.average(strengths, weights=self.uses) + 1e-12), np.float32)

    @cached_property
    def parts(self) -> SparseRows:
        """What one use of each word gives to each theme."""
        words = self.loadings.csr.entry_rows()
        claims = np.square(self.loadings.values * self.word_weights[words])
        themes = self.loadings.csr.indices
        claims /= np.bincount(themes, claims)[themes] + 1e-30  # A theme of common words claims as much as any.
        totals = np.bincount(words, claims, len(self.uses))
        parts = (
            claims / (totals + RESERVE * np.average(totals, weights=self.uses * self.evidence + 1e-12) + 1e-30)[words]
        )
        given = self.loadings.with_values((parts * self.evidence[words]).astype(np.float32))
        return SparseRows(given.csr.keep(parts >= LEAST_PART), given.dim)

    def mean_parts(self, counts: Any, lengths: Array) -> SparseRows:
        """`lengths` count the texts' unknown words too.

        A ratio of few terms is biased towards its light ones. So, as in Beale's estimator, heavy words count again.
        """
        parts = self.parts.take(slice(None))
        weights = self.evidence + np.float32(ANY_WORD)

        def of_block(rows: slice) -> Floats:
            block = counts[rows].copy()
            unknown = ANY_WORD * (lengths[rows] - block.sum(axis=1)).clip(0)
            totals = block @ weights + unknown + 1e-30
            block.data *= 1 + BEALE * weights[block.indices] / np.repeat(totals, np.diff(block.indptr))
            totals = block @ weights + unknown * (1 + BEALE * ANY_WORD / totals) + 1e-30
            return np.asarray(block @ parts / totals[:, None], np.float32)

        blocks = list(block_ranges(counts.shape[0], parts.shape[1])) or [slice(0, 0)]
        return SparseRows.from_blocks(map(of_block, blocks), parts.shape[1])

    def shares(self, counts: Any, lengths: Array | None = None) -> SparseRows:
        """Each theme's share of each text. They add up to less than 1, as many words belong to no theme."""
        return self.mean_parts(counts, np.zeros(counts.shape[0]) if lengths is None else lengths)

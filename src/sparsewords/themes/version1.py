"""The shares of a study of format version 1, which are kept as they were. They are lower in short texts.

A passage's weighted words were explained as a sum of themes, by a few steps of non-negative least squares.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sparsewords._core.matrices import Array, Floats, SparseRows, block_ranges
from sparsewords.themes.grouping import sweep
from sparsewords.themes.shares import ThemeModel, weighted

RIDGE = 2.5
SWEEPS = 3
CONTRAST = 1.5  # Strengths are raised to this power.
LONE_WORD = 0.3  # This share of what a theme's strongest word gives a passage is taken off again.
LEAST_STRENGTH = 0.005


@dataclass(frozen=True)
class FirstModel(ThemeModel):
    reserve: float  # This is the strength of "no theme".
    favours_long_texts = True

    def shares(self, counts: Any, lengths: Array | None = None) -> SparseRows:
        loadings = self.loadings.take(slice(None))
        gram = loadings.T @ loadings + RIDGE * np.eye(loadings.shape[1], dtype=np.float32)

        def shares_of(part: slice) -> Floats:
            passages = weighted(counts[part], self.word_weights)
            strongest = np.sqrt(np.sqrt(passages.power(4) @ np.square(np.square(loadings))))
            cosines = np.ascontiguousarray((passages @ loadings - LONE_WORD * strongest).T)
            strengths = np.zeros_like(cosines)
            for _ in range(SWEEPS):
                sweep(strengths, cosines - LEAST_STRENGTH, gram)
            found = strengths.T**CONTRAST
            return np.asarray(found / (found.sum(axis=1, keepdims=True) + self.reserve), np.float32)

        parts = list(block_ranges(counts.shape[0], len(gram))) or [slice(0, 0)]
        return SparseRows.from_blocks(map(shares_of, parts), len(gram))

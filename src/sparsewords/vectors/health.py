"""Figures that tell a sound model from a collapsed one."""

from dataclasses import dataclass

import numpy as np

from sparsewords._core.rows import unit
from sparsewords.vectors.data import VectorData


@dataclass(frozen=True)
class Health:
    words: int
    dim: int
    sparsity: float
    nonzeros_per_word: float
    zero_words: int
    dead_dimensions: int
    mean_cosine: float  # This is the average cosine of two different words taken at random.
    token_sparsity: float | None = None  # Here each word counts as often as it occurs, if the counts are known.
    most_nonzeros: int = 0


def measure_health(data: VectorData) -> Health:
    rows = data.rows
    sample = np.linspace(0, len(data.words) - 1, min(len(data.words), 1000, max(2, 10**7 // data.dim))).astype(np.int64)
    units = unit(rows.take(sample)).astype(np.float64)
    pairs = np.square(units.sum(axis=0)).sum() - np.square(units).sum()
    return Health(
        words=len(data.words),
        dim=data.dim,
        sparsity=data.sparsity,
        nonzeros_per_word=float(rows.row_sizes.mean()),
        zero_words=int((rows.row_sizes == 0).sum()),
        dead_dimensions=int((rows.column_sizes == 0).sum()),
        mean_cosine=float(pairs / max(1, len(sample) * (len(sample) - 1))),
        token_sparsity=data.token_sparsity,
        most_nonzeros=int(rows.row_sizes.max()),
    )

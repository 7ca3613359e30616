"""Merging what several workers learned about the same rows.

Averaging their changes would slow a rare word, whose few updates are all news, by the number of workers. Summing them
would overshoot on a frequent word, which every worker has moved all the way. So suppose that an exposure x, a worker's
updates of the row times their rate, takes the row a share 1 − e⁻ˣ of the way. One machine would have gone
1 − exp(−Σx), and the sum of the changes goes Σ(1 − e⁻ˣ). Their ratio is the damping: 1 for a rare word, and one over
the number of workers for a frequent one.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sparsewords.arrays import Array, Floats, Ids
from sparsewords.cluster.kernels import add_packed, pack


class Changes(NamedTuple):
    """To those rows of one matrix that were touched."""

    rows: Ids
    values: Array  # int8
    scales: Floats
    exposures: Floats
    updates: Floats  # the change in T, where the recipe counts updates

    @classmethod
    def between(cls, new: Floats, old: Floats, rows: Ids, exposures: Array, updates: Array) -> "Changes":
        """Among `rows`. `exposures` and `updates` have an entry for each row of `new`."""
        values, scales = np.empty((len(rows), new.shape[1]), np.int8), np.empty(len(rows), np.float32)
        pack(new, old, rows, values, scales)
        if not (touched := scales != 0).all():
            rows, values, scales = rows[touched], values[touched], scales[touched]
        return cls(rows, values, scales, exposures[rows].astype(np.float32), updates[rows].astype(np.float32))

    @property
    def size(self) -> int:
        return sum(array.nbytes for array in self)

    def add_to(self, matrix: Floats) -> None:
        add_packed(matrix, self.rows, self.values, self.scales)


def merge(offers: Sequence[Changes]) -> Changes:
    rows = np.unique(np.concatenate([offer.rows for offer in offers]))
    total = np.zeros((len(rows), offers[0].values.shape[1]), np.float32)
    exposures, progress, updates = np.zeros((3, len(rows)))
    for offer in offers:
        places, exposure = np.searchsorted(rows, offer.rows).astype(np.int32), offer.exposures.astype(float) + 1e-9
        offer._replace(rows=places).add_to(total)
        exposures[places] += exposure
        progress[places] -= np.expm1(-exposure)
        updates[places] += offer.updates
    damping, nothing = -np.expm1(-exposures) / progress, np.zeros((1, total.shape[1]), np.float32)
    merged = Changes.between(total, nothing, np.arange(len(rows), dtype=np.int32), exposures, damping * updates)
    return merged._replace(rows=rows[merged.rows], scales=merged.scales * damping[merged.rows].astype(np.float32))

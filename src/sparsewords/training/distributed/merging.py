"""Merging what several workers learned about the same rows.

Averaging their changes would slow a rare word, whose few updates are all news, by the number of workers. Summing them
would overshoot on a frequent word, which every worker has moved all the way. So suppose that an exposure x, the row's
updates times their rate, takes it a share 1 − e⁻ˣ of the way. One machine would have gone 1 − e⁻ˣ, and the sum of k
workers' changes goes k(1 − exp(−x / k)). Their ratio is the damping: 1 for a rare word, and 1 / k for a frequent one.

A row does not settle equally fast in all directions. In the few that most gradients share it takes a handful of
updates, and one damping for the whole row would have to be as strong as those need. So those stiff directions are
found from the changes themselves, and the exposure along each is multiplied by its stiffness.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sparsewords._core.errors import TrainingError
from sparsewords._core.matrices import Array, Floats, Ids, Ints, block_ranges, unit
from sparsewords._jit.compiler import kernel

# --- Changes to rows, packed into a byte a value.


@kernel
def pack(new: Floats, old: Floats, rows: Ids, values: Array, scales: Floats) -> None:
    """`new[row] − old[row]` as `values` times a scale, which is 0 for no change. `old` may be a single row."""
    change = np.empty(new.shape[1], np.float32)
    for number, row in enumerate(rows):
        after = new[row]
        before = old[row % len(old)]
        packed = values[number]
        fourths = np.float32(0)
        for at in range(len(change)):
            change[at] = after[at] - before[at]
            fourths += (change[at] * change[at]) ** 2
        # The L4 norm bounds the largest value closely, and unlike a maximum it passes a NaN on.
        scales[number] = np.sqrt(np.sqrt(fourths)) / 126 if not fourths < 1e-36 else 0
        inverse = np.float32(1) / scales[number] if scales[number] > 0 else np.float32(0)
        for at in range(len(change)):
            packed[at] = np.int32(np.rint(change[at] * inverse))


@kernel
def add_packed(matrix: Floats, rows: Ids, values: Array, scales: Floats) -> None:
    for number, row in enumerate(rows):
        target = matrix[row]
        packed = values[number]
        scale = scales[number]
        for at in range(len(target)):
            target[at] += scale * np.float32(packed[at])


@kernel
def count_in_spans(ids: Ids, starts: Ints, span: int, counts: Ints) -> None:
    for start in starts:
        for word in ids[max(start, 0) : start + span]:
            if word >= 0:
                counts[word] += 1


# --- Merging.

STIFF_DIRECTIONS = 32
SAMPLED_ROWS = 2000


class Changes(NamedTuple):
    """To those rows of one matrix that were touched."""

    rows: Ids
    values: Array  # The values are 8-bit integers, which `scales` turns back into floats.
    scales: Floats
    exposures: Floats
    updates: Floats  # This is the change in each word's count of updates, if the recipe counts them.

    @classmethod
    def between(cls, new: Floats, old: Floats, rows: Ids, exposures: Array, updates: Array) -> "Changes":
        """Among `rows`. `exposures` and `updates` have an entry for each row of `new`."""
        values = np.empty((len(rows), new.shape[1]), np.int8)
        scales = np.empty(len(rows), np.float32)
        pack(new, old, rows, values, scales)
        if not (touched := scales != 0).all():
            rows = rows[touched]
            values = values[touched]
            scales = scales[touched]
        return cls(rows, values, scales, exposures[rows].astype(np.float32), updates[rows].astype(np.float32))

    @property
    def size(self) -> int:
        return sum(array.nbytes for array in self)

    def add_to(self, matrix: Floats) -> None:
        add_packed(matrix, self.rows, self.values, self.scales)


def stiff_directions(changes: Floats) -> tuple[Floats, Floats]:
    """The directions that the changes favour most, as columns; and the stiffness of each, and then of the rest."""
    sample = unit(changes[:: max(1, len(changes) // SAMPLED_ROWS)])
    count = min(STIFF_DIRECTIONS, sample.shape[1] // 4, len(sample) // 4)
    # Two steps of subspace iteration find them well enough, at a cost that is linear in the dimensions.
    basis = sample[: 2 * count].T
    for _ in range(2):
        basis = np.linalg.qr(sample.T @ (sample @ basis)).Q
    along = sample @ basis
    strengths, turns = np.linalg.eigh(along.T @ along * np.float32(sample.shape[1] / len(sample)))
    stiffness = np.append(strengths[::-1][:count], 1).clip(min=1).astype(np.float32)
    return basis @ turns[:, ::-1][:, :count], stiffness


def damping(exposures: Array, workers: Array) -> Floats:
    return np.asarray(np.expm1(-exposures) / (workers * np.expm1(-exposures / workers)))


def merge(offers: Sequence[Changes]) -> Changes:
    rows = np.unique(np.concatenate([offer.rows for offer in offers]))
    if not len(rows):
        return offers[0]
    if not all(np.isfinite(offer.scales).all() for offer in offers):
        raise TrainingError("training diverged; lower `alpha`")
    total = np.zeros((len(rows), offers[0].values.shape[1]), np.float32)
    exposures, squares, updates = np.zeros((3, len(rows)), np.float32)
    for offer in offers:
        places = np.searchsorted(rows, offer.rows).astype(np.int32)
        exposure = offer.exposures + np.float32(1e-9)
        offer._replace(rows=places).add_to(total)
        exposures[places] += exposure
        squares[places] += np.square(exposure)
        updates[places] += offer.updates
    workers = np.square(exposures) / squares  # This effective number is 1 if one worker made all the updates.
    directions, stiffness = stiff_directions(total)
    factors = damping(np.outer(exposures, stiffness), workers[:, None])
    usual = factors[:, -1]
    extra = factors[:, :-1] / factors[:, -1:] - 1
    for part in block_ranges(len(total), 4 * total.shape[1]):
        total[part] += (total[part] @ directions * extra[part]) @ directions.T
    nothing = np.zeros((1, total.shape[1]), np.float32)
    merged = Changes.between(total, nothing, np.arange(len(rows), dtype=np.int32), exposures, usual * updates)
    return merged._replace(rows=rows[merged.rows], scales=merged.scales * usual[merged.rows])

"""Changes to rows, packed into a byte a value."""

import numpy as np

from sparsewords._core.arrays import Array, Floats, Ids, Ints
from sparsewords._jit.compiler import kernel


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

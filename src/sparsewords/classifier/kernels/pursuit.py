"""Choosing the few values of a vector that best stand in for all of it, by orthogonal least squares.

The error of v as a stand-in for e is (v − e)ᵀ F (v − e), for a positive definite metric F. Each step takes the
dimension that lowers it most once all values so far are fitted anew. A growing Cholesky factor of F makes that cheap.
"""

import numpy as np

from sparsewords._core.arrays import Array, Floats, Ints
from sparsewords._jit.compiler import kernel

EITHER = 2  # In `signs`, this allows a value to be positive or negative. 1 and −1 allow one of those, and 0 neither.
ATTEMPTS = 3


@kernel
def _select(metric: Floats, pulls: Floats, signs: Array, factor: Floats, chosen: Ints, values: Floats) -> int:
    """Fill `chosen` and `values`, and say how many. `pulls` is F e."""
    dim = len(pulls)
    left = pulls.copy()  # This is F (e − v).
    novelty = np.empty(dim, np.float32)  # This is what remains of F's diagonal beside the chosen dimensions.
    for d in range(dim):
        novelty[d] = metric[d, d]
    count = 0
    while count < len(chosen):
        best = -1
        best_gain = np.float32(0)
        for d in range(dim):
            gain = left[d] * left[d] / novelty[d]
            if gain > best_gain and (signs[d] == EITHER or signs[d] * left[d] > 0):
                best = d
                best_gain = gain
        if best < 0:
            break
        row = factor[count]
        for d in range(dim):
            row[d] = metric[best, d]
        for earlier in range(count):
            overlap = factor[earlier, best]
            for d in range(dim):
                row[d] -= overlap * factor[earlier, d]
        inverse = np.float32(1) / np.sqrt(novelty[best])
        step = left[best] * inverse
        for d in range(dim):
            row[d] *= inverse
            left[d] -= step * row[d]
            novelty[d] -= row[d] * row[d]
        novelty[best] = np.float32(1e30)  # It is never chosen again.
        left[best] = 0
        chosen[count] = best
        values[count] = step
        count += 1
    for at in range(count - 1, -1, -1):
        for later in range(at + 1, count):
            values[at] -= factor[at, chosen[later]] * values[later]
        values[at] /= factor[at, chosen[at]]
    return count


@kernel
def pursue(metric: Floats, pulls: Floats, signs: Array, sizes: Ints, out: Floats) -> None:
    """Write at most `sizes[r]` values of each row r into `out`, which holds zeros.

    Fitting anew can turn a value to a sign that it may not have. Its dimension is then barred, and the row starts over.
    """
    dim = pulls.shape[1]
    most = sizes.max()
    factor = np.empty((most, dim), np.float32)
    chosen = np.empty(most, np.int64)
    values = np.empty(most, np.float32)
    for r in range(len(pulls)):
        allowed = signs[r].copy()
        count = 0
        for _ in range(ATTEMPTS):
            count = _select(metric, pulls[r], allowed, factor, chosen[: sizes[r]], values)
            is_valid = True
            for at in range(count):
                if allowed[chosen[at]] != EITHER and allowed[chosen[at]] * values[at] < 0:
                    allowed[chosen[at]] = 0
                    is_valid = False
            if is_valid:
                break
        for at in range(count):
            if allowed[chosen[at]]:
                out[r, chosen[at]] = values[at]

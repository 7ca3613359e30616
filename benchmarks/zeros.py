"""Could the trainer gain by skipping the zeros of w? The two products with w, for one group, both ways.

To skip zeros with whole vectors, the group's inputs must lie a dimension to a row. So the sparse version transposes
them, lists each negative's non-zeros, multiplies, and transposes the steps back. It is also timed without the
transposes, which is the most that a cleverer layout could gain.
"""

import numba
import numpy as np
from timing import seconds

from sparsewords._jit.simd import add_to, aligned_zeros, load, row, splat, store
from sparsewords._jit.tiles import dot_tile
from sparsewords.training.word2vec.kernels.products import add_combinations

GROUP, NEGATIVES, WIDTH, REPEATS = 16, 10, 304, 20_000


@numba.njit
def dense(inputs, outputs, errors, counting, waste):
    for _ in range(REPEATS):
        for i in range(0, GROUP, 2):
            for k in range(0, NEGATIVES, 2):
                dot_tile(inputs, i, outputs, k, errors, row(inputs, 0))
        errors[:] = 0
        add_combinations(inputs, counting, errors, outputs, row(waste, 0))


@numba.njit(fastmath=True)
def sparse(inputs, outputs, columns, steps, used, transposing):
    for _ in range(REPEATS):
        for d in range(WIDTH * transposing):
            for i in range(GROUP):
                columns[d, i] = inputs[i, d]
        for d in range(WIDTH):
            store(row(steps, d), 0, splat(0.0))
        for k in range(NEGATIVES):
            count, scores = 0, splat(0.0)
            for d in range(WIDTH):
                used[count] = d
                count += outputs[k, d] != 0
            for d in used[:count]:
                scores += splat(outputs[k, d]) * load(row(columns, d), 0)
            for d in used[:count]:
                add_to(row(steps, d), 0, splat(outputs[k, d]) * scores)
        for i in range(GROUP * transposing):
            for d in range(WIDTH):
                inputs[i, d] += steps[d, i]


inputs, outputs = aligned_zeros(GROUP, WIDTH), aligned_zeros(NEGATIVES, WIDTH)
outputs[:] = np.random.default_rng(0).random(outputs.shape) < 0.2  # negatives are frequent words, and denser than most
buffers = aligned_zeros(WIDTH, GROUP), aligned_zeros(WIDTH, GROUP), np.zeros(WIDTH + 1, np.int64)
errors, counting = aligned_zeros(NEGATIVES, 32), np.arange(GROUP, dtype=np.int32)
plain = seconds(lambda: dense(inputs, outputs, errors, counting, aligned_zeros(1, WIDTH)), 3)
for transposing in (1, 0):
    taken = seconds(lambda transposing=transposing: sparse(inputs, outputs, *buffers, transposing), 3)
    print(f"skipping zeros, {'with' if transposing else 'without'} the transposes, takes {taken / plain:.1f}x the time")

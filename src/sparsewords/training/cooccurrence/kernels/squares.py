"""GloVe's AdaGrad step on ½ f(x) (w · c + b + b̃ − log x)², as Stanford's program takes it."""

import math

import numpy as np

from sparsewords._core.arrays import Array, Floats
from sparsewords._jit.compiler import kernel
from sparsewords._jit.simd import LANES, add_to, load, prefetch, root, row, splat, store, total

PAIR = np.dtype([("word", np.int32), ("context", np.int32), ("log_count", np.float32)])
# A count x has the weight min(1, x / x_max) to this power.
LOG_X_MAX = math.log(100)
POWER = 0.75


@kernel
def fit_pairs(pairs: Array, matrix: Floats, biases: Floats, rate: float) -> float:
    """A step for each pair, and the sum of their losses. A pair's two numbers index `matrix` and `biases`.

    A row of `matrix` is a vector and then its sums of squared steps; one of `biases` is the same for a bias.
    """
    width = matrix.shape[1] // 2
    loss = 0.0
    for number in range(len(pairs)):
        pair = pairs[number]
        coming = pairs[min(number + 1, len(pairs) - 1)]
        w = row(matrix, pair["word"])
        c = row(matrix, pair["context"])
        product = splat(0.0)
        for at in range(0, width, LANES):
            product += load(w, at) * load(c, at)
        error = total(product) + biases[pair["word"], 0] + biases[pair["context"], 0] - pair["log_count"]
        weighted = math.exp(POWER * min(0.0, pair["log_count"] - LOG_X_MAX)) * error
        loss += weighted * error / 2
        step = rate * weighted
        next_w = row(matrix, coming["word"])
        next_c = row(matrix, coming["context"])
        for at in range(0, width, LANES):
            for offset in (at, width + at):
                prefetch(next_w, offset)
                prefetch(next_c, offset)
            old_w = load(w, at)
            old_c = load(c, at)
            for_w = splat(step) * old_c
            for_c = splat(step) * old_w
            store(w, at, old_w - for_w / root(load(w, width + at)))
            store(c, at, old_c - for_c / root(load(c, width + at)))
            add_to(w, width + at, for_w * for_w)
            add_to(c, width + at, for_c * for_c)
        for side in (pair["word"], pair["context"]):
            biases[side, 0] -= step / math.sqrt(biases[side, 1])
            biases[side, 1] += step * step
    return loss

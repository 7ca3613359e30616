"""Masking and pooling a batch's rows, the gradient back to them, and Adam."""

from typing import NamedTuple

import numpy as np

from sparsewords._core.arrays import Floats, Ids, Ints
from sparsewords._core.csr import Csr
from sparsewords._jit.compiler import kernel

# These are the ways in which M changes a word's vector W.
REAL = 0  # The result is W ⊙ ReLU(M).
BINARY = 1  # The result is W ⊙ [M > 0].
ADDED = 2  # The result is W + M, times the word's own factor.


class Batch(NamedTuple):
    """A batch word by word. Row r of `texts` lists the texts in which the word `rows[r]` occurs, with its weights."""

    rows: Ids
    texts: Csr


@kernel
def pool(batch: Batch, vectors: Floats, margins: Floats, factors: Floats, way: int, pooled: Floats) -> None:
    """Add each word's changed vector, with its weight, to its texts in `pooled`. The inputs have the batch's rows."""
    dim = vectors.shape[1]
    binary = way == BINARY
    zero = np.float32(0)
    one = np.float32(1)
    masked = np.empty(dim, np.float32)
    for r in range(len(batch.rows)):
        if way == ADDED:
            for d in range(dim):
                masked[d] = factors[r] * (vectors[r, d] + margins[r, d])
        else:
            for d in range(dim):
                margin = margins[r, d]
                masked[d] = vectors[r, d] * ((one if binary else margin) if margin > zero else zero)
        for at in range(batch.texts.indptr[r], batch.texts.indptr[r + 1]):
            weight = batch.texts.data[at]
            text = pooled[batch.texts.indices[at]]
            for d in range(dim):
                text[d] += weight * masked[d]


@kernel
def unpool(
    batch: Batch, vectors: Floats, margins: Floats, factors: Floats, way: int, gradient: Floats, vector_gradient: Floats
) -> None:
    """Replace `margins` by the gradient with respect to M, which passes straight through a binary mask.

    The gradient with respect to W goes to `vector_gradient`, unless that has no rows. If M is added, W stays fixed,
    and one more column of `margins` gets the gradient with respect to the logarithm of the word's factor.
    """
    dim = vectors.shape[1]
    binary = way == BINARY
    zero = np.float32(0)
    one = np.float32(1)
    masked = np.empty(dim, np.float32)
    for r in range(len(batch.rows)):
        masked[:] = zero
        for at in range(batch.texts.indptr[r], batch.texts.indptr[r + 1]):
            weight = batch.texts.data[at]
            text = gradient[batch.texts.indices[at]]
            for d in range(dim):
                masked[d] += weight * text[d]
        if way == ADDED:
            along = zero
            for d in range(dim):
                along += masked[d] * (vectors[r, d] + margins[r, d])
                margins[r, d] = factors[r] * masked[d]
            margins[r, dim] = factors[r] * along
            continue
        if len(vector_gradient):
            for d in range(dim):
                margin = margins[r, d]
                vector_gradient[r, d] = masked[d] * ((one if binary else margin) if margin > zero else zero)
        for d in range(dim):
            margins[r, d] = masked[d] * vectors[r, d] * (one if binary or margins[r, d] > zero else zero)


@kernel
def add_rows(out: Floats, matrix: Floats, rows: Ids, shift: Floats) -> None:
    """`out += matrix[rows] + shift`, with no copy."""
    for r in range(len(rows)):
        source = matrix[rows[r]]
        for d in range(out.shape[1]):
            out[r, d] += source[d] + shift[d]


@kernel
def adam(
    values: Floats,
    means: Floats,
    squares: Floats,
    steps: Ints,
    rows: Ids,
    gradient: Floats,
    rate: float,
    epsilon: float,
) -> None:
    """Adam on `values[rows]` alone. Each row counts its own steps, and its moments wait while it is not touched."""
    tiny = np.float32(1e-30)  # This keeps a fading moment out of the subnormal range, where arithmetic is slow.
    for r in range(len(rows)):
        row = rows[r]
        steps[row] += 1
        step = np.float32(rate / (1 - 0.9 ** float(steps[row])))
        unbias = np.float32(1 / (1 - 0.999 ** float(steps[row])))
        floor = np.float32(epsilon)
        value = values[row]
        mean = means[row]
        square = squares[row]
        for d in range(values.shape[1]):
            g = gradient[r, d]
            m = np.float32(0.9) * mean[d] + (np.float32(0.1) * g + tiny)
            v = np.float32(0.999) * square[d] + (np.float32(0.001) * g * g + tiny)
            mean[d] = m
            square[d] = v
            value[d] -= step * m / (np.sqrt(v * unbias) + floor)

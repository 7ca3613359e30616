"""The compiled parts of training a classifier."""

from typing import NamedTuple

import numpy as np

from sparsewords._core.matrices import Array, Csr, Floats, Ids, Ints
from sparsewords._jit.compiler import kernel
from sparsewords.classifier.options import EITHER

# --- Masking and pooling a batch's rows, the gradient back to them, and Adam.

# These are the ways in which M changes a word's vector W.
REAL = 0  # The result is W ⊙ ReLU(M).
BINARY = 1  # The result is W ⊙ [M > 0].
ADDED = 2  # The result is W + M, times the word's own factor.


class Batch(NamedTuple):
    """A batch word by word. Row r of `texts` lists the texts in which the word `rows[r]` occurs, with its weights."""

    rows: Ids
    texts: Csr


@kernel
def mask_and_pool(batch: Batch, vectors: Floats, margins: Floats, factors: Floats, way: int, pooled: Floats) -> None:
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


# --- Choosing the few values of a vector that best stand in for all of it, by orthogonal least squares.
#
# The error of v as a stand-in for e is (v − e)ᵀ F (v − e), for a positive definite metric F. Each step takes the
# dimension that lowers it most once all values so far are fitted anew. A growing Cholesky factor of F makes that cheap.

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


# --- Linear models on sparse rows: logistic regression by gradient descent, and the sums for naive Bayes.


@kernel
def _to_probabilities(logits: Floats, is_exclusive: bool) -> None:
    """Softmax if the labels exclude each other, and otherwise a sigmoid of each."""
    if not is_exclusive:
        for label in range(len(logits)):
            logits[label] = 1 / (1 + np.exp(min(-logits[label], np.float32(30))))
        return
    highest = logits.max()
    total = np.float32(0)
    for label in range(len(logits)):
        logits[label] = np.exp(max(logits[label] - highest, np.float32(-30)))
        total += logits[label]
    for label in range(len(logits)):
        logits[label] /= total


@kernel
def descend(
    weights: Floats, prior: Floats, is_exclusive: bool, terms: Csr, labels: Csr, order: Ints, rates: Floats
) -> None:
    """A step on the text `order[i]` at `rates[i]`, for each i. The biases stay at `prior`."""
    indptr, columns, values = terms
    errors = np.empty(weights.shape[1], np.float32)
    for step in range(len(order)):
        text = order[step]
        for label in range(len(errors)):
            errors[label] = prior[label]
        for at in range(indptr[text], indptr[text + 1]):
            for label in range(len(errors)):
                errors[label] += values[at] * weights[columns[at], label]
        _to_probabilities(errors, is_exclusive)
        for at in range(labels.indptr[text], labels.indptr[text + 1]):
            errors[labels.indices[at]] -= 1
        for at in range(indptr[text], indptr[text + 1]):
            size = rates[step] * values[at]
            for label in range(len(errors)):
                weights[columns[at], label] -= size * errors[label]


@kernel
def add_up(totals: Floats, terms: Csr, labels: Csr, texts: Ints, text_weights: Floats) -> None:
    """Add each of the texts, with its weight, to the column of each of its labels."""
    indptr, columns, values = terms
    for text in texts:
        for label in labels.indices[labels.indptr[text] : labels.indptr[text + 1]]:
            for at in range(indptr[text], indptr[text + 1]):
                totals[columns[at], label] += text_weights[text] * values[at]

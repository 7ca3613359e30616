"""Linear models on sparse rows: softmax regression by gradient descent, and the sums for naive Bayes."""

import numpy as np

from sparsewords._core.arrays import Floats, Ints
from sparsewords._core.csr import Csr
from sparsewords._jit.compiler import kernel


@kernel
def descend(weights: Floats, terms: Csr, labels: Ints, order: Ints, rates: Floats) -> None:
    """A step on the text `order[i]` at `rates[i]`, for each i."""
    indptr, columns, values = terms
    errors = np.empty(weights.shape[1], np.float32)
    for step in range(len(order)):
        text = order[step]
        errors[:] = 0
        for at in range(indptr[text], indptr[text + 1]):
            for label in range(len(errors)):
                errors[label] += values[at] * weights[columns[at], label]
        highest = errors.max()
        total = np.float32(0)
        for label in range(len(errors)):
            errors[label] = np.exp(max(errors[label] - highest, np.float32(-30)))
            total += errors[label]
        for label in range(len(errors)):
            errors[label] = rates[step] * ((label == labels[text]) - errors[label] / total)
        for at in range(indptr[text], indptr[text + 1]):
            for label in range(len(errors)):
                weights[columns[at], label] += values[at] * errors[label]


@kernel
def add_up(totals: Floats, terms: Csr, labels: Ints, texts: Ints) -> None:
    """Add each of the texts to the column of its label."""
    indptr, columns, values = terms
    for text in texts:
        for at in range(indptr[text], indptr[text + 1]):
            totals[columns[at], labels[text]] += values[at]

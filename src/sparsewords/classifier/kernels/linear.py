"""Linear models on sparse rows: logistic regression by gradient descent, and the sums for naive Bayes."""

import numpy as np

from sparsewords._core.arrays import Floats, Ints
from sparsewords._core.csr import Csr
from sparsewords._jit.compiler import kernel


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

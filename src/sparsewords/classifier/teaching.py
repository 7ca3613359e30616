"""Learning from unlabelled texts: a teacher guesses their labels, and each guess is settled among its neighbours."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from sparsewords._core.matrices import Floats, Ints, block_ranges, unit
from sparsewords.classifier.network import letter_runs, softmax

NEIGHBOURS = 10
SMOOTHING_STEPS = 3
INVERSE_PENALTY = 30.0  # This is the C of logistic regression.
REGRESSION_STEPS = 300
STRANGE_SHARE = 0.02  # A text is left out if only this share of the labelled ones lies as far from all other labelled.
LEAST_PROBABILITY = 0.3  # Below this, a guess is left out.


class Guesses(NamedTuple):
    texts: Ints  # These are numbers among the unlabelled texts.
    labels: Ints
    weights: Floats


def centred(vectors: Floats) -> Floats:
    units = unit(vectors)
    return unit(units - units.mean(axis=0))


def by_letters(texts: Sequence[str]) -> Any:
    """A SciPy matrix of the TF-IDF of each text's runs of letters, for when there is no encoder."""
    from scipy.sparse import csr_array

    runs = letter_runs(texts)
    columns = np.unique(runs.indices, return_inverse=True)[1]
    matrix = csr_array((np.ones(len(columns), np.float32), columns, runs.indptr), (len(texts), len(columns) + 1))
    matrix.sum_duplicates()
    matrix.data = np.log((len(texts) + 1) / np.bincount(matrix.indices)).astype(np.float32)[matrix.indices]
    lengths = np.sqrt(matrix.power(2).sum(axis=1))
    matrix.data /= np.repeat(lengths, np.diff(matrix.indptr))
    return matrix


def regression(known: Floats, labels: Ints, label_count: int, others: Floats) -> Floats:
    """The probabilities of the `others`, by logistic regression. It is fitted by Nesterov's gradient descent."""
    weights: Floats = np.zeros((known.shape[1], label_count), np.float32)
    ahead = weights
    penalty = 1 / INVERSE_PENALTY
    rate = 1 / (float(np.linalg.eigvalsh(known.T @ known)[-1]) / 2 + penalty)
    for step in range(REGRESSION_STEPS):
        errors = softmax(known @ ahead)
        errors[np.arange(len(labels)), labels] -= 1
        moved = np.asarray(ahead - rate * (known.T @ errors + penalty * ahead), np.float32)
        ahead = np.asarray(moved + step / (step + 3) * (moved - weights), np.float32)
        weights = moved
    return softmax(others @ weights)


def _neighbours(features: Any, labelled: int) -> tuple[Any, Floats]:
    """A symmetric graph of nearest rows; and each row's cosine with the nearest of the first so many, the labelled."""
    from scipy.sparse import csr_array

    size = features.shape[0]
    count = min(NEIGHBOURS, size - 1)
    nearest = np.empty((size, count), np.int64)
    closeness = np.empty(size, np.float32)
    columns = features.T if isinstance(features, np.ndarray) else features.T.tocsr()
    for part in block_ranges(size, size // 16):
        cosines = features[part] @ columns
        cosines = cosines if isinstance(cosines, np.ndarray) else cosines.toarray()
        np.fill_diagonal(cosines[:, part], -1)
        nearest[part] = np.argpartition(cosines, -count, axis=1)[:, -count:]
        closeness[part] = cosines[:, :labelled].max(axis=1)
    graph = csr_array((np.ones(nearest.size, np.float32), nearest.ravel(), count * np.arange(size + 1)), (size, size))
    return graph.maximum(graph.T), closeness


def settled(features: Any, labels: Ints, probabilities: Floats) -> Guesses:
    """The first rows of `features` have the `labels`, and the others the teacher's `probabilities`."""
    known = len(labels)
    graph, closeness = _neighbours(features, known)
    beliefs = np.vstack([np.eye(probabilities.shape[1], dtype=np.float32)[labels], probabilities])
    for _ in range(SMOOTHING_STEPS):
        sums = (beliefs + graph @ beliefs)[known:]
        beliefs[known:] = sums / sums.sum(axis=1, keepdims=True)
    sureness = beliefs[known:].max(axis=1)
    is_in_scope = closeness[known:] >= np.quantile(closeness[:known], STRANGE_SHARE)
    texts = np.flatnonzero(is_in_scope & (sureness >= LEAST_PROBABILITY))
    return Guesses(texts, beliefs[known + texts].argmax(axis=1), sureness[texts])

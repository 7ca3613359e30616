"""Finding the nearest words, and answering analogies."""

from collections.abc import Sequence

import numpy as np

from sparsewords._core.arrays import Array, Floats
from sparsewords._core.errors import InputError
from sparsewords._core.machine import cores, map_in_order
from sparsewords._core.rows import MANY_QUERIES, unit
from sparsewords.vectors.data import VectorData
from sparsewords.vectors.ranking import Scored, analogy_scores, check_method, ranked


def cosines(data: VectorData, queries: Floats) -> Floats:
    """The cosine of each query with every word. A zero vector has a cosine of zero with everything."""
    products = data.rows.dot(unit(queries))
    products *= data.inverse_norms
    return products


def _as_vector(data: VectorData, given: Array) -> Floats:
    if np.shape(given) != (data.dim,) or np.asarray(given).dtype.kind not in "fiu" or not np.isfinite(given).all():
        raise InputError(f"expected a word, or a vector of {data.dim} finite values")
    return np.asarray(given, np.float32)


def neighbors(data: VectorData, query: str | Array, topn: int, dimension: int | None = None) -> list[Scored]:
    """The words nearest to a word, which is left out, or to a vector; with `dimension`, in that one sense."""
    vector = data.vector(query) if isinstance(query, str) else _as_vector(data, query)
    scores = cosines(data, vector[None])[0]
    if dimension is not None:
        within = data.rows.column(dimension) * data.inverse_norms * (-1 if vector[dimension] < 0 else 1)
        scores = np.where((scores > 0) & (within > 0), np.sqrt(np.abs(scores * within)), -np.inf)
    if isinstance(query, str):
        scores[data.vocabulary.index(query)] = -np.inf
    return ranked(data.words, scores, topn)


def neighbors_of_each(data: VectorData, words: Sequence[str], topn: int) -> list[list[Scored]]:
    rows = np.array([data.vocabulary.index(word) for word in words], np.int64)

    def answer(start: int) -> list[list[Scored]]:
        asked = rows[start : start + MANY_QUERIES]
        scores = cosines(data, data.rows.take(asked))
        scores[np.arange(len(asked)), asked] = -np.inf
        return [ranked(data.words, row, topn) for row in scores]

    return [found for answers in map_in_order(answer, range(0, len(rows), MANY_QUERIES), cores()) for found in answers]


def analogy(data: VectorData, words: Sequence[str], topn: int, method: str) -> list[Scored]:
    asked = np.array([data.vocabulary.index(word) for word in words])
    to_a, to_b, to_c = cosines(data, data.rows.take(asked))
    scores = analogy_scores(to_a, to_b, to_c, check_method(method))
    scores[asked] = -np.inf
    return ranked(data.words, scores, topn)

"""Finding the nearest words, and answering analogies."""

from collections.abc import Sequence

import numpy as np

from sparsewords._core.errors import InputError, OptionError
from sparsewords._core.matrices import MANY_QUERIES, Array, Floats, Rows
from sparsewords._core.work import cores, map_in_order
from sparsewords.text.vocabulary import Scored, Vocabulary, ranked

ANALOGY_METHODS = ("3cosmul", "3cosadd")
COSMUL_EPSILON = 1e-3


def _as_vector(given: Array, dim: int) -> Floats:
    if np.shape(given) != (dim,) or np.asarray(given).dtype.kind not in "fiu" or not np.isfinite(given).all():
        raise InputError(f"expected a word, or a vector of {dim} finite values")
    return np.asarray(given, np.float32)


def neighbors(
    vocabulary: Vocabulary, rows: Rows, query: str | Array, topn: int, dimension: int | None = None
) -> list[Scored]:
    """The words nearest to a word, which is left out, or to a vector; with `dimension`, in that one sense."""
    vector = rows.row(vocabulary.index(query)) if isinstance(query, str) else _as_vector(query, rows.shape[1])
    scores = rows.cosines(vector[None])[0]
    if dimension is not None:
        within = rows.column(dimension) * rows.inverse_norms * (-1 if vector[dimension] < 0 else 1)
        scores = np.where((scores > 0) & (within > 0), np.sqrt(np.abs(scores * within)), -np.inf)
    if isinstance(query, str):
        scores[vocabulary.index(query)] = -np.inf
    return ranked(vocabulary.words, scores, topn)


def neighbors_of_each(vocabulary: Vocabulary, rows: Rows, words: Sequence[str], topn: int) -> list[list[Scored]]:
    every = np.array(list(map(vocabulary.index, words)), np.int64)

    def answer(start: int) -> list[list[Scored]]:
        asked = every[start : start + MANY_QUERIES]
        scores = rows.cosines(rows.take(asked))
        scores[np.arange(len(asked)), asked] = -np.inf
        return [ranked(vocabulary.words, row, topn) for row in scores]

    starts = range(0, len(every), MANY_QUERIES)
    return [found for answers in map_in_order(answer, starts, cores()) for found in answers]


def check_method(method: str) -> str:
    if method.lower() not in ANALOGY_METHODS:
        raise OptionError(f"`method` must be 3cosmul or 3cosadd; got {method!r}")
    return method.lower()


def analogy_scores(a: Floats, b: Floats, c: Floats, method: str) -> Floats:
    """Each word's score as the answer to "a is to b as c is to ?", from its cosines with the three."""
    if method == "3cosadd":
        return c + (b - a)
    scores = c + np.float32(1)
    scores *= (b + 1) / (2 * (a + 1) + np.float32(4 * COSMUL_EPSILON))  # Each similarity is (cosine + 1) / 2.
    return scores


def analogy(vocabulary: Vocabulary, rows: Rows, words: Sequence[str], topn: int, method: str) -> list[Scored]:
    asked = np.array(list(map(vocabulary.index, words)))
    to_a, to_b, to_c = rows.cosines(rows.take(asked))
    scores = analogy_scores(to_a, to_b, to_c, check_method(method))
    scores[asked] = -np.inf
    return ranked(vocabulary.words, scores, topn)

"""Picking the best of many scores."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sparsewords._core.arrays import Array, Floats, Ints
from sparsewords._core.display import Results
from sparsewords._core.errors import OptionError

ANALOGY_METHODS = ("3cosmul", "3cosadd")
COSMUL_EPSILON = 1e-3


class Scored(NamedTuple):
    word: str
    score: float


def best(scores: Array, count: int) -> Ints:
    """Where the `count` highest scores are, highest first and earliest first in a tie. −∞ is never picked."""
    if count < 1:
        raise OptionError(f"`topn` must be at least 1; got {count}")
    # The count-th best of the first few is a floor for the count-th best of all, and spares a full partition.
    head = scores[: max(count * 100, 4096)]
    floor = np.partition(head, -count)[-count] if count <= len(head) else -np.inf
    places = np.flatnonzero(scores >= floor if floor > -np.inf else scores > floor)
    return places[np.argsort(-scores[places], kind="stable")[:count]]


def ranked(words: Sequence[str], scores: Array, count: int) -> list[Scored]:
    return Results(Scored(words[place], float(scores[place])) for place in best(scores, count).tolist())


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

"""What dimensions mean: their top words, their names, and how well their words hang together."""

import operator
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain

import numpy as np

from sparsewords._core.display import Results
from sparsewords._core.errors import InputError, OptionError, listing
from sparsewords._core.rows import unit
from sparsewords.vectors.data import VectorData
from sparsewords.vectors.ranking import Scored, best

NAME_WORDS = 3
NAME_CANDIDATES = 20
COHERENCE_WORDS = 10


@dataclass(frozen=True)
class Dimension:
    dimension: int
    name: str  # The user's name for it, or else an automatic one.
    words: int  # So many words use it.
    coherence: float
    top_words: list[Scored]
    negative_words: list[Scored]  # The other pole, if the vectors are signed.


def top_words(data: VectorData, dimension: int, topn: int, negative: bool = False) -> list[Scored]:
    rows, values = data.rows.column_entries(dimension)
    strengths = -values if negative else values
    places = best(np.where(strengths > 0, strengths, -np.inf), topn).tolist()
    return Results(Scored(data.words[rows[place]], float(values[place])) for place in places)


def _automatic_name(data: VectorData, dimension: int) -> str:
    """A few of the top words: the better known first, and no two that begin alike. For PPMI, the context word."""
    if data.has_context_dimensions and dimension < len(data.words):
        return f"near {data.words[dimension][:30]}"
    top = top_words(data, dimension, NAME_CANDIDATES) or top_words(data, dimension, NAME_CANDIDATES, negative=True)
    rows = data.vocabulary.rows
    chosen: list[str] = []
    for word, _ in sorted(top, key=lambda scored: -abs(scored.score) * (rows[scored.word] + 100) ** -0.08):
        if len(chosen) < NAME_WORDS and not any(word[:4] == other[:4] for other in chosen):
            chosen.append(word[:30])
    return "/".join(chosen) or "(unused)"


def name_of(data: VectorData, dimension: int) -> str:
    if data.names.get(dimension):
        return data.names[dimension]
    if dimension not in data.automatic_names:
        data.automatic_names[dimension] = _automatic_name(data, dimension)
    return data.automatic_names[dimension]


def number_of(data: VectorData, dimension: int | str) -> int:
    """A dimension's number, from that number, from the user's name for it, or from its automatic name."""
    if isinstance(dimension, str) and not dimension.isdecimal():
        named = (number for number in chain(data.names, range(data.dim)) if name_of(data, number) == dimension)
        if (found := next(named, None)) is None:
            given = f"; the names given so far are {listing(list(data.names.values()))}" if data.names else ""
            raise InputError(f"no dimension is named {dimension!r}{given}")
        return found
    number = int(dimension) if isinstance(dimension, str) else operator.index(dimension)
    if not 0 <= number < data.dim:
        raise OptionError(f"there is no dimension {number}; they run from 0 to {data.dim - 1}")
    return number


def numbers_of(data: VectorData, dimensions: Iterable[int | str] | int) -> list[int]:
    """The numbers of several dimensions, or of one that was not put in a list."""
    if isinstance(dimensions, Iterable) and not isinstance(dimensions, str):
        return [number_of(data, dimension) for dimension in dimensions]
    return [number_of(data, dimensions)]


def coherence(data: VectorData, dimension: int) -> float:
    """The mean cosine among the top words in the other dimensions, so that sharing this one counts for nothing."""
    top = top_words(data, dimension, COHERENCE_WORDS)
    if len(top) < 2:
        return 0.0
    used, vectors = data.rows.take_narrow(np.array([data.vocabulary.rows[word] for word, _ in top]))
    vectors[:, used == dimension] = 0
    units = unit(vectors)
    cosines = units @ units.T
    return float((cosines.sum() - cosines.trace()) / (len(top) * (len(top) - 1)))


def describe(data: VectorData, numbers: Iterable[int], topn: int, word: str | None = None) -> list[Dimension]:
    """With `word`, only those of the dimensions that it uses, its heaviest first."""
    if word is not None:
        weights = np.abs(data.vector(word))
        numbers = sorted((number for number in numbers if weights[number]), key=lambda number: -weights[number])
    return Results(
        Dimension(
            number,
            name_of(data, number),
            int(data.rows.column_sizes[number]),
            coherence(data, number),
            top_words(data, number, topn),
            top_words(data, number, topn, negative=True),
        )
        for number in numbers
    )

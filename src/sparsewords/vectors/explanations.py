"""What a word is made of, and why two words are alike."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sparsewords._core.display import html_table
from sparsewords._core.matrices import Array, Doubles, best
from sparsewords.text.vocabulary import Scored
from sparsewords.vectors.dimensions import Dimensions
from sparsewords.vectors.search import neighbors

SENSE_NEIGHBOURS = 6


class Part(NamedTuple):
    dimension: int
    name: str
    value: float


@dataclass(frozen=True)
class Sense:
    dimension: int
    name: str
    weight: float  # This is the word's value in the dimension.
    share: float  # The dimension makes up this share of the vector's squared length.
    neighbors: list[Scored]  # These are the word's neighbours within this dimension.


@dataclass(frozen=True)
class WordExplanation:
    word: str
    nonzeros: int
    dimensions: list[Sense]  # The sense with the largest share comes first.

    def _repr_html_(self) -> str:
        header = "dimension", "name", "weight", "share", "neighbors"
        return html_table(header, (vars(sense).values() for sense in self.dimensions), self.word)


@dataclass(frozen=True)
class PairExplanation:
    """`shared` holds every dimension that both words use, with its contribution. These sum to `cosine`.

    `word_only` and `other_only` hold where each word's unit vector most exceeds the other's, and by how much.
    """

    word: str
    other: str
    cosine: float
    shared: list[Part]
    word_only: list[Part]
    other_only: list[Part]

    def _repr_html_(self) -> str:
        groups = ("shared", self.shared), (f"more {self.word}", self.word_only), (f"more {self.other}", self.other_only)
        rows = ((title, *part) for title, parts in groups for part in parts)
        return html_table(("", *Part._fields), rows, f"{self.word} and {self.other}: cosine {self.cosine:.3f}")


def direction(vector: Array) -> Doubles:
    """In double precision, so that contributions add up."""
    exact = vector.astype(np.float64)
    return exact / (math.sqrt(exact @ exact) or 1)


def explain_word(dimensions: Dimensions, word: str, topn: int) -> WordExplanation:
    vocabulary = dimensions.vocabulary
    vector = dimensions.rows.row(vocabulary.index(word))
    shares = np.square(direction(vector))
    senses = [
        Sense(
            d,
            dimensions.name_of(d),
            float(vector[d]),
            float(shares[d]),
            neighbors(vocabulary, dimensions.rows, word, SENSE_NEIGHBOURS, d),
        )
        for d in best(np.where(vector != 0, shares, -np.inf), topn).tolist()
    ]
    return WordExplanation(word, int(np.count_nonzero(vector)), senses)


def explain_pair(dimensions: Dimensions, word: str, other: str, topn: int) -> PairExplanation:
    first = direction(dimensions.rows.row(dimensions.vocabulary.index(word)))
    second = direction(dimensions.rows.row(dimensions.vocabulary.index(other)))

    def parts(values: Doubles, present: Array, count: int) -> list[Part]:
        largest = best(np.where(present, values, -np.inf), count).tolist()
        return [Part(d, dimensions.name_of(d), float(values[d])) for d in largest]

    products = first * second
    gap = np.abs(first - second)
    return PairExplanation(
        word,
        other,
        cosine=math.fsum(products),
        shared=parts(products, products != 0, len(dimensions)),
        word_only=parts(gap, np.abs(first) > np.abs(second), topn),
        other_only=parts(gap, np.abs(second) > np.abs(first), topn),
    )

"""Texts as weighted lists of vocabulary rows."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from sparsewords.arrays import Array, Floats, Ids, Ints
from sparsewords.rows import concatenated_ranges


def with_pairs(tokens: list[str]) -> list[str]:
    """The tokens, then each adjacent pair as one feature with a space in it."""
    return tokens + list(map(" ".join, pairwise(tokens)))


class Bags(NamedTuple):
    """For each text, the rows of its known features."""

    rows: Ids
    bounds: Ints

    @classmethod
    def of(cls, features: Iterable[Sequence[str]], index: Mapping[str, int], distinct: bool) -> "Bags":
        known = [
            [index[feature] for feature in (dict.fromkeys(text) if distinct else text) if feature in index]
            for text in features
        ]
        return cls(np.fromiter(chain.from_iterable(known), np.int32), np.cumsum([0, *map(len, known)], dtype=np.int64))

    @property
    def sizes(self) -> Ints:
        return np.diff(self.bounds)

    def take(self, texts: Array) -> "Bags":
        starts = self.bounds[texts]
        sizes = self.bounds[texts + 1] - starts
        return Bags(self.rows[concatenated_ranges(starts, sizes)], np.append(0, np.cumsum(sizes)))

    def owners(self) -> Ints:
        return np.repeat(np.arange(len(self.bounds) - 1), self.sizes)


def pooling_weights(sizes: Array, pooling: str) -> Floats:
    """What each word of a text with so many counts for."""
    return (np.maximum(sizes, 1) ** (-1.0 if pooling == "mean" else -0.5)).astype(np.float32)

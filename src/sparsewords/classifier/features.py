"""Texts as weighted lists of vocabulary rows."""

from collections.abc import Mapping, Sequence
from itertools import chain, repeat
from typing import NamedTuple

import numpy as np

from sparsewords._core.arrays import Array, Floats, Ids, Ints
from sparsewords._core.rows import concatenated_ranges


def sorted_distinct(keys: Ints) -> Ints:
    """Like np.unique, which is many times slower on integers in some releases of NumPy."""
    keys = np.sort(keys)
    return keys.compress(np.diff(keys, prepend=-1) != 0)


class Bags(NamedTuple):
    """For each text, rows of the vocabulary."""

    rows: Ids
    bounds: Ints

    @classmethod
    def of(cls, texts: Sequence[Sequence[str]], index: Mapping[str, int]) -> "Bags":
        """Each text's tokens in order, with −1 for an unknown one."""
        rows = np.fromiter(map(index.get, chain.from_iterable(texts), repeat(-1)), np.int32)
        return cls(rows, np.cumsum([0, *map(len, texts)], dtype=np.int64))

    def pooled(self, pooling: str) -> "Bags":
        """The words that are averaged: the known ones, and under root pooling each only once."""
        keys = (self.owners() << 32 | self.rows)[self.rows >= 0]
        keys = sorted_distinct(keys) if pooling == "root" else keys
        return Bags((keys & 0xFFFFFFFF).astype(np.int32), np.searchsorted(keys >> 32, np.arange(len(self.bounds))))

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

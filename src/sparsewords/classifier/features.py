"""Texts as lists of vocabulary rows: a `Csr` with a row for each text."""

from collections.abc import Mapping, Sequence
from itertools import chain, repeat

import numpy as np

from sparsewords._core.arrays import Array, Floats, Ints
from sparsewords._core.csr import Csr, indptr_of


def sorted_distinct(keys: Ints) -> Ints:
    """Like np.unique, which is many times slower on integers in some releases of NumPy."""
    keys = np.sort(keys)
    return keys.compress(np.diff(keys, prepend=-1) != 0)


def to_sequences(texts: Sequence[Sequence[str]], rows: Mapping[str, int]) -> Csr:
    """Each text's tokens in order, with −1 for an unknown one."""
    words = np.fromiter(map(rows.get, chain.from_iterable(texts), repeat(-1)), np.int32)
    return Csr(indptr_of(list(map(len, texts))), words)


def to_bags(sequences: Csr, pooling: str) -> Csr:
    """The words that are averaged: the known ones, and under root pooling each only once."""
    keys = (sequences.entry_rows() << 32 | sequences.indices)[sequences.indices >= 0]
    keys = sorted_distinct(keys) if pooling == "root" else keys
    return Csr(np.searchsorted(keys >> 32, np.arange(len(sequences.indptr))), (keys & 0xFFFFFFFF).astype(np.int32))


def pooling_weights(sizes: Array, pooling: str) -> Floats:
    """What each word of a text with so many counts for."""
    return (np.maximum(sizes, 1) ** (-1.0 if pooling == "mean" else -0.5)).astype(np.float32)

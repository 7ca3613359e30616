"""Texts as lists of vocabulary rows: a `Csr` with a row for each text."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, compress, repeat

import numpy as np

from sparsewords._core.arrays import Array, Floats, Ints
from sparsewords._core.csr import Csr, indptr_of, stack
from sparsewords._core.rows import Rows
from sparsewords.classifier.spelling import Speller

POOLED_TOGETHER = 64  # So many texts are answered at once.
PART = 1000  # Working on only this many texts at a time keeps temporary arrays small.


def parts_of(texts: Csr, size: int = PART) -> Iterator[Csr]:
    return (texts.block(slice(start, start + size)) for start in range(0, texts.row_count, size))


def sorted_distinct(keys: Ints) -> Ints:
    """Like np.unique, which is many times slower on integers in some releases of NumPy."""
    keys = np.sort(keys)
    return keys.compress(np.diff(keys, prepend=-1) != 0)


def to_sequences(texts: Sequence[Sequence[str]], rows: Mapping[str, int], speller: Speller | None = None) -> Csr:
    """Each text's tokens in order, with −1 for one that is unknown, and that the speller cannot read either."""
    words = np.fromiter(map(rows.get, chain.from_iterable(texts), repeat(-1)), np.int32)
    if speller and (is_unknown := words < 0).any():
        words[is_unknown] = list(map(speller.row_of, compress(chain.from_iterable(texts), is_unknown.data)))
    return Csr(indptr_of(list(map(len, texts))), words)


def to_bags(sequences: Csr, pooling: str) -> Csr:
    """The words that are averaged: the known ones, and under root pooling each only once."""
    if sequences.row_count > PART:
        return stack([to_bags(part, pooling) for part in parts_of(sequences)])
    keys = (sequences.entry_rows() << 32 | sequences.indices)[sequences.indices >= 0]
    keys = sorted_distinct(keys) if pooling == "root" else keys
    return Csr(np.searchsorted(keys >> 32, np.arange(len(sequences.indptr))), (keys & 0xFFFFFFFF).astype(np.int32))


def pooling_weights(sizes: Array, pooling: str) -> Floats:
    """What each word of a text with so many counts for."""
    return (np.maximum(sizes, 1) ** (-1.0 if pooling == "mean" else -0.5)).astype(np.float32)


def pool(bags: Csr, vectors: Rows, pooling: str) -> Floats:
    """A vector for each of a few texts."""
    rows, columns = np.unique(bags.indices, return_inverse=True)
    shape = (bags.row_count, len(rows))
    uses = np.bincount(bags.entry_rows() * len(rows) + columns, minlength=shape[0] * shape[1]).reshape(shape)
    sums = uses.astype(np.float32) @ vectors.take(rows)
    return np.asarray(sums * pooling_weights(bags.sizes, pooling)[:, None])


def pool_all(bags: Csr, vectors: Rows, pooling: str) -> Floats:
    return np.concatenate([pool(part, vectors, pooling) for part in parts_of(bags, POOLED_TOGETHER)])

"""Compressed sparse rows, in a form that both NumPy and the compiled kernels take."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sparsewords._core.arrays import Array, Ints

NO_DATA = np.zeros(0, np.float32)


def indptr_of(sizes: Array | list[int]) -> Ints:
    """Where rows of those sizes start, and where the last ends."""
    return np.concatenate([np.zeros(1, np.int64), np.cumsum(sizes, dtype=np.int64)])


class Csr(NamedTuple):
    """Row r has the columns `indices[indptr[r] : indptr[r + 1]]`, and the same part of `data` holds their values.

    The names are SciPy's. Where only the columns matter, as for the words of each text, `data` is empty.
    """

    indptr: Ints
    indices: Array
    data: Array = NO_DATA

    @property
    def row_count(self) -> int:
        return len(self.indptr) - 1

    @property
    def sizes(self) -> Ints:
        """The number of entries in each row."""
        return np.diff(self.indptr)

    def entry_rows(self) -> Ints:
        """The row of each entry."""
        return np.repeat(np.arange(self.row_count), self.sizes)

    def row(self, number: int) -> tuple[Array, Array]:
        """The columns and the values of one row."""
        part = slice(self.indptr[number], self.indptr[number + 1])
        return self.indices[part], self.data[part]

    def block(self, rows: slice) -> "Csr":
        """Neighbouring rows, with no copy of their entries."""
        indptr = self.indptr[rows.start : rows.stop + 1]
        part = slice(indptr[0], indptr[-1])
        return Csr(indptr - indptr[0], self.indices[part], self.data[part])

    def take(self, rows: slice | Array) -> "Csr":
        """Any rows, in any order."""
        starts = self.indptr[:-1][rows]
        sizes = self.indptr[1:][rows] - starts
        indptr = indptr_of(sizes)
        entries = np.arange(indptr[-1]) + np.repeat(starts - indptr[:-1], sizes)
        return Csr(indptr, self.indices[entries], self.data[entries] if len(self.data) else self.data)

    def keep(self, is_kept: Array) -> "Csr":
        """The same rows with only some of their entries."""
        kept = np.flatnonzero(is_kept)
        indptr = np.searchsorted(kept, self.indptr)
        return Csr(indptr, self.indices[kept], self.data[kept] if len(self.data) else self.data)


def stack(parts: Sequence[Csr]) -> Csr:
    """The rows of all the parts, one part after another."""
    indptr = indptr_of(np.concatenate([part.sizes for part in parts]))
    return Csr(indptr, np.concatenate([part.indices for part in parts]), np.concatenate([part.data for part in parts]))

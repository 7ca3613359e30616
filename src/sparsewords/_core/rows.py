"""A matrix with a row for each word, dense or sparse, behind one interface that needs only NumPy."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from sparsewords._core.arrays import Array, Doubles, Floats, Ints

BLOCK_VALUES = 1 << 19  # how much of a matrix is made dense at a time
MANY_QUERIES = 32


def block_ranges(rows: int, width: int) -> Iterator[slice]:
    step = max(1, BLOCK_VALUES // max(1, width))
    return (slice(start, min(start + step, rows)) for start in range(0, rows, step))


def concatenated_ranges(starts: Array, lengths: Array) -> Ints:
    """`arange(start, start + length)` for each pair, end to end."""
    ends = np.cumsum(lengths)
    result: Ints = np.arange(ends[-1] if len(ends) else 0) + np.repeat(starts - (ends - lengths), lengths)
    return result


@dataclass(frozen=True, eq=False)
class DenseRows:
    values: Floats

    @property
    def shape(self) -> tuple[int, int]:
        return self.values.shape[0], self.values.shape[1]

    @cached_property
    def row_sizes(self) -> Ints:
        """The number of non-zeros in each row."""
        return np.concatenate([np.count_nonzero(self.values[part], axis=1) for part in block_ranges(*self.shape)])

    @cached_property
    def column_sizes(self) -> Ints:
        result: Ints = np.sum(
            [np.count_nonzero(self.values[part], axis=0) for part in block_ranges(*self.shape)], axis=0
        )
        return result

    @cached_property
    def norms(self) -> Doubles:
        result: Doubles = np.sqrt(np.einsum("ij,ij->i", self.values, self.values, dtype=np.float64))
        return result

    def take(self, rows: slice | Array) -> Floats:
        """Those rows, dense, in an array of their own."""
        return np.array(self.values[rows])

    def column(self, dimension: int) -> Floats:
        return np.array(self.values[:, dimension])

    def column_entries(self, dimension: int) -> tuple[Array, Floats]:
        """Rows, in order, among which are all that use the dimension; and their values there."""
        return np.arange(self.shape[0]), self.values[:, dimension]

    def take_narrow(self, rows: Array) -> tuple[Array, Floats]:
        """Dimensions, among which are all that those rows use; and the rows' values there."""
        return np.arange(self.shape[1]), self.take(rows)

    def dot(self, vectors: Floats) -> Floats:
        """`vectors @ matrix.T`."""
        return vectors @ self.values.T

    def as_matrix(self) -> Any:
        return self.values


@dataclass(frozen=True, eq=False)
class SparseRows:
    """Compressed sparse rows, with sorted indices and no stored zeros."""

    values: Floats
    indices: Array  # unsigned; 16 bits where the dimensions fit
    bounds: Ints
    dim: int

    @staticmethod
    def index_type(dim: int) -> type[np.unsignedinteger[Any]]:
        return np.uint16 if dim <= 1 << 16 else np.uint32

    @classmethod
    def of(cls, values: Array, indices: Array, bounds: Array, dim: int) -> "SparseRows":
        indices = np.asarray(indices, cls.index_type(dim))
        return cls(np.asarray(values, np.float32), indices, np.asarray(bounds, np.int64), dim)

    @classmethod
    def from_blocks(cls, blocks: Iterator[Floats], dim: int) -> "SparseRows":
        values, indices, sizes = [], [], [np.zeros(1, np.int64)]
        for block in blocks:
            used = block != 0
            values.append(block[used])
            indices.append((np.flatnonzero(used) % dim).astype(cls.index_type(dim)))
            sizes.append(used.sum(axis=1))
        return cls.of(np.concatenate(values), np.concatenate(indices), np.cumsum(np.concatenate(sizes)), dim)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.bounds) - 1, self.dim

    @cached_property
    def row_sizes(self) -> Ints:
        return np.diff(self.bounds)

    @cached_property
    def column_sizes(self) -> Ints:
        return np.bincount(self.indices, minlength=self.dim)

    @cached_property
    def norms(self) -> Doubles:
        squares = np.zeros(self.shape[0])
        if (filled := self.row_sizes > 0).any():
            squares[filled] = np.add.reduceat(np.square(self.values, dtype=np.float64), self.bounds[:-1][filled])
        return np.sqrt(squares)

    @cached_property
    def by_column(self) -> tuple[Floats, Array, list[int]]:
        """The same entries as compressed columns: an inverted index from a dimension to its words."""
        order = np.argsort(self.indices, kind="stable")
        owners = np.repeat(np.arange(self.shape[0], dtype=np.intp), self.row_sizes)
        return self.values[order], owners[order], [0, *np.cumsum(self.column_sizes).tolist()]

    def take(self, rows: slice | Array) -> Floats:
        starts, sizes = self.bounds[:-1][rows], self.row_sizes[rows]
        entries = concatenated_ranges(starts, sizes)
        dense = np.zeros((len(starts), self.dim), np.float32)
        dense[np.repeat(np.arange(len(starts)), sizes), self.indices[entries]] = self.values[entries]
        return dense

    def column(self, dimension: int) -> Floats:
        dense, (owners, values) = np.zeros(self.shape[0], np.float32), self.column_entries(dimension)
        dense[owners] = values
        return dense

    def column_entries(self, dimension: int) -> tuple[Array, Floats]:
        values, owners, bounds = self.by_column
        part = slice(bounds[dimension], bounds[dimension + 1])
        return owners[part], values[part]

    def take_narrow(self, rows: Array) -> tuple[Array, Floats]:
        chosen, used = select(self, rows), np.zeros(self.dim, bool)
        assert isinstance(chosen, SparseRows)
        used[chosen.indices] = True
        dimensions, places = np.flatnonzero(used), np.empty(self.dim, np.intp)
        places[dimensions] = np.arange(len(dimensions))
        return dimensions, SparseRows(chosen.values, places[chosen.indices], chosen.bounds, len(dimensions)).take(
            slice(None)
        )

    def dot(self, vectors: Floats) -> Floats:
        """`vectors @ matrix.T`, visiting only the words that share a dimension with each vector.

        Many vectors go through SciPy together, in one pass over the matrix, which repays the time to import it.
        """
        products = np.zeros((len(vectors), self.shape[0]), np.float32)
        if len(vectors) >= MANY_QUERIES:
            for start in range(0, len(vectors), MANY_QUERIES):
                products[start : start + MANY_QUERIES] = (self._csr @ vectors[start : start + MANY_QUERIES].T).T
            return products
        values, owners, bounds = self.by_column
        for vector, out in zip(vectors, products, strict=True):
            for dimension in np.flatnonzero(vector).tolist():
                part = slice(bounds[dimension], bounds[dimension + 1])
                np.add.at(out, owners[part], values[part] * vector[dimension])
        return products

    def as_matrix(self) -> Any:
        return self._csr

    @cached_property
    def _csr(self) -> Any:
        from scipy.sparse import csr_array

        index_type = np.int32 if len(self.values) < 2**31 else np.int64
        return csr_array((self.values, self.indices.astype(index_type), self.bounds.astype(index_type)), self.shape)


Rows: TypeAlias = DenseRows | SparseRows


def blocks(rows: Rows) -> Iterator[Floats]:
    return (rows.take(part) for part in block_ranges(*rows.shape))


def from_blocks(parts: Iterator[Floats], shape: tuple[int, int], sparse: bool) -> Rows:
    if sparse:
        return SparseRows.from_blocks(parts, shape[1])
    dense, start = np.empty(shape, np.float32), 0
    for block in parts:
        dense[start : start + len(block)] = block
        start += len(block)
    return DenseRows(dense)


def unit(vectors: Floats) -> Floats:
    """Rows of length one; a zero row stays zero."""
    norms = np.sqrt(np.einsum("...i,...i", vectors, vectors, dtype=np.float64))[..., None]
    result: Floats = (vectors / np.where(norms > 0, norms, 1)).astype(np.float32)
    return result


def compact(matrix: Any) -> Rows:
    """Any NumPy or SciPy matrix, stored sparse if it is already, or if at least half of it is zero."""
    if hasattr(matrix, "tocsr"):
        csr = matrix.tocsr().astype(np.float32)
        csr.sum_duplicates()
        csr.eliminate_zeros()
        return SparseRows.of(csr.data, csr.indices, csr.indptr, csr.shape[1])
    dense = DenseRows(np.ascontiguousarray(matrix, np.float32))
    if 2 * dense.row_sizes.sum() > dense.values.size:
        return dense
    return SparseRows.from_blocks(blocks(dense), dense.shape[1])


def scale_rows(rows: Rows, factors: Array) -> Rows:
    """The factors must not be zero."""
    factors = factors.astype(np.float32)
    if isinstance(rows, DenseRows):
        return DenseRows(rows.values * factors[:, None])
    return SparseRows(rows.values * np.repeat(factors, rows.row_sizes), rows.indices, rows.bounds, rows.dim)


def unit_rows(rows: Rows) -> Rows:
    """Rows of length one; a zero row stays zero."""
    if isinstance(rows, DenseRows):
        return DenseRows(unit(rows.values))
    return SparseRows.of(rows.values / np.repeat(rows.norms, rows.row_sizes), rows.indices, rows.bounds, rows.dim)


def scale_columns(rows: Rows, factors: Floats) -> Rows:
    if isinstance(rows, DenseRows):
        return DenseRows(rows.values * factors)
    values = rows.values * factors[rows.indices]
    kept = values != 0
    return SparseRows.of(values[kept], rows.indices[kept], np.append(0, np.cumsum(kept))[rows.bounds], rows.dim)


def first_columns(rows: Rows, count: int) -> Rows:
    if isinstance(rows, DenseRows):
        return DenseRows(rows.values[:, :count].copy())
    kept = np.flatnonzero(rows.indices < count)
    return SparseRows.of(rows.values[kept], rows.indices[kept], np.searchsorted(kept, rows.bounds), count)


def select(rows: Rows, chosen: Array) -> Rows:
    if isinstance(rows, DenseRows):
        return DenseRows(rows.values[chosen])
    sizes = rows.row_sizes[chosen]
    entries = concatenated_ranges(rows.bounds[chosen], sizes)
    return SparseRows.of(rows.values[entries], rows.indices[entries], np.append(0, np.cumsum(sizes)), rows.dim)

"""A matrix with a row for each word, dense or sparse, behind one interface that needs only NumPy."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from sparsewords._core.arrays import Array, Doubles, Floats, Ints
from sparsewords._core.csr import Csr, indptr_of

BLOCK_VALUES = 1 << 19  # About this many values of a matrix are made dense at a time.
MANY_QUERIES = 32


def block_ranges(rows: int, width: int) -> Iterator[slice]:
    step = max(1, BLOCK_VALUES // max(1, width))
    return (slice(start, min(start + step, rows)) for start in range(0, rows, step))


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
    """The indices of each row are sorted, and no zero is stored."""

    csr: Csr  # Its indices are unsigned, and have 16 bits where the dimensions fit.
    dim: int

    @staticmethod
    def index_type(dim: int) -> type[np.unsignedinteger[Any]]:
        return np.uint16 if dim <= 1 << 16 else np.uint32

    @classmethod
    def of(cls, csr: Csr, dim: int) -> "SparseRows":
        """From arrays of any type."""
        indices = np.asarray(csr.indices, cls.index_type(dim))
        return cls(Csr(np.asarray(csr.indptr, np.int64), indices, np.asarray(csr.data, np.float32)), dim)

    @classmethod
    def from_blocks(cls, blocks: Iterator[Floats], dim: int) -> "SparseRows":
        values = []
        indices = []
        sizes = []
        for block in blocks:
            used = block != 0
            values.append(block[used])
            indices.append((np.flatnonzero(used) % dim).astype(cls.index_type(dim)))
            sizes.append(used.sum(axis=1))
        return cls.of(Csr(indptr_of(np.concatenate(sizes)), np.concatenate(indices), np.concatenate(values)), dim)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Also read older pickles, which hold the three CSR arrays separately."""
        csr = state["csr"] if "csr" in state else Csr(state["bounds"], state["indices"], state["values"])
        vars(self).update(csr=csr, dim=state["dim"])

    @property
    def values(self) -> Floats:
        return self.csr.data

    def with_values(self, values: Array) -> "SparseRows":
        return self.of(self.csr._replace(data=values), self.dim)

    @property
    def shape(self) -> tuple[int, int]:
        return self.csr.row_count, self.dim

    @cached_property
    def row_sizes(self) -> Ints:
        return self.csr.sizes

    @cached_property
    def column_sizes(self) -> Ints:
        return np.bincount(self.csr.indices, minlength=self.dim)

    @cached_property
    def norms(self) -> Doubles:
        squares = np.zeros(self.shape[0])
        if (filled := self.row_sizes > 0).any():
            squares[filled] = np.add.reduceat(np.square(self.values, dtype=np.float64), self.csr.indptr[:-1][filled])
        return np.sqrt(squares)

    @cached_property
    def _transposed(self) -> Csr:
        """An inverted index, from each dimension to the words that use it."""
        order = np.argsort(self.csr.indices, kind="stable")
        return Csr(indptr_of(self.column_sizes), self.csr.entry_rows()[order], self.values[order])

    def take(self, rows: slice | Array) -> Floats:
        return _to_dense(self.csr.take(rows), self.dim)

    def column(self, dimension: int) -> Floats:
        rows, values = self.column_entries(dimension)
        dense = np.zeros(self.shape[0], np.float32)
        dense[rows] = values
        return dense

    def column_entries(self, dimension: int) -> tuple[Array, Floats]:
        return self._transposed.row(dimension)

    def take_narrow(self, rows: Array) -> tuple[Array, Floats]:
        chosen = self.csr.take(rows)
        dimensions, places = np.unique(chosen.indices, return_inverse=True)
        return dimensions, _to_dense(chosen._replace(indices=places), len(dimensions))

    def dot(self, vectors: Floats) -> Floats:
        """`vectors @ matrix.T`, visiting only the words that share a dimension with each vector.

        Many vectors go through SciPy together, in one pass over the matrix, which repays the time to import it.
        """
        products = np.zeros((len(vectors), self.shape[0]), np.float32)
        if len(vectors) >= MANY_QUERIES:
            for start in range(0, len(vectors), MANY_QUERIES):
                products[start : start + MANY_QUERIES] = (self._scipy @ vectors[start : start + MANY_QUERIES].T).T
            return products
        for vector, out in zip(vectors, products, strict=True):
            for dimension in np.flatnonzero(vector).tolist():
                rows, values = self._transposed.row(dimension)
                np.add.at(out, rows, values * vector[dimension])
        return products

    def as_matrix(self) -> Any:
        return self._scipy

    @cached_property
    def _scipy(self) -> Any:
        from scipy.sparse import csr_array

        index_type = np.int32 if len(self.values) < 2**31 else np.int64
        arrays = (self.values, self.csr.indices.astype(index_type), self.csr.indptr.astype(index_type))
        return csr_array(arrays, self.shape)


def _to_dense(csr: Csr, dim: int) -> Floats:
    dense = np.zeros((csr.row_count, dim), np.float32)
    dense[csr.entry_rows(), csr.indices] = csr.data
    return dense


Rows: TypeAlias = DenseRows | SparseRows


def blocks(rows: Rows) -> Iterator[Floats]:
    return (rows.take(part) for part in block_ranges(*rows.shape))


def from_blocks(parts: Iterator[Floats], shape: tuple[int, int], sparse: bool) -> Rows:
    if sparse:
        return SparseRows.from_blocks(parts, shape[1])
    dense = np.empty(shape, np.float32)
    start = 0
    for block in parts:
        dense[start : start + len(block)] = block
        start += len(block)
    return DenseRows(dense)


def is_finite(rows: Rows) -> bool:
    return not rows.values.size or bool(np.isfinite([rows.values.min(), rows.values.max()]).all())


def unit(vectors: Floats) -> Floats:
    """Rows of length one; a zero row stays zero."""
    norms = np.sqrt(np.einsum("...i,...i", vectors, vectors, dtype=np.float64))[..., None]
    result: Floats = np.divide(vectors, np.where(norms > 0, norms, 1), out=np.empty(vectors.shape, np.float32))
    return result


def compact(matrix: Any) -> Rows:
    """Any NumPy or SciPy matrix, stored sparse if it is already, or if at least half of it is zero."""
    if hasattr(matrix, "tocsr"):
        csr = matrix.tocsr().astype(np.float32)
        csr.sum_duplicates()
        csr.eliminate_zeros()
        return SparseRows.of(Csr(csr.indptr, csr.indices, csr.data), csr.shape[1])
    dense = DenseRows(np.ascontiguousarray(matrix, np.float32))
    if 2 * dense.row_sizes.sum() > dense.values.size:
        return dense
    return SparseRows.from_blocks(blocks(dense), dense.shape[1])


def scale_rows(rows: Rows, factors: Array) -> Rows:
    """The factors must not be zero."""
    factors = factors.astype(np.float32)
    if isinstance(rows, DenseRows):
        return DenseRows(rows.values * factors[:, None])
    return rows.with_values(rows.values * np.repeat(factors, rows.row_sizes))


def unit_rows(rows: Rows) -> Rows:
    """Rows of length one; a zero row stays zero."""
    if isinstance(rows, DenseRows):
        return DenseRows(unit(rows.values))
    return rows.with_values(rows.values / np.repeat(rows.norms, rows.row_sizes))


def scale_columns(rows: Rows, factors: Floats) -> Rows:
    if isinstance(rows, DenseRows):
        return DenseRows(rows.values * factors)
    scaled = rows.with_values(rows.values * factors[rows.csr.indices])
    return SparseRows(scaled.csr.keep(scaled.values != 0), rows.dim)


def first_columns(rows: Rows, count: int) -> Rows:
    if isinstance(rows, DenseRows):
        return DenseRows(rows.values[:, :count].copy())
    return SparseRows.of(rows.csr.keep(rows.csr.indices < count), count)


def select(rows: Rows, chosen: Array) -> Rows:
    if isinstance(rows, DenseRows):
        return DenseRows(rows.values[chosen])
    return SparseRows(rows.csr.take(chosen), rows.dim)

"""Array types and matrices, dense and sparse. They need only NumPy, so that a query starts quickly."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sparsewords._core.options import check_whole

Floats: TypeAlias = NDArray[np.float32]
Doubles: TypeAlias = NDArray[np.float64]
Ids: TypeAlias = NDArray[np.int32]
Ints: TypeAlias = NDArray[np.int64]
Bytes: TypeAlias = NDArray[np.uint8]
Array: TypeAlias = NDArray[Any]


# --- Compressed sparse rows, in a form that both NumPy and the compiled kernels take.

NO_DATA = np.zeros(0, np.float32)
PART_ROWS = 1000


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

    def parts(self, size: int = PART_ROWS) -> Iterator["Csr"]:
        """Working on only so many rows at a time keeps temporary arrays small."""
        return (self.block(slice(start, start + size)) for start in range(0, self.row_count, size))


def stack(parts: Sequence[Csr]) -> Csr:
    """The rows of all the parts, one part after another."""
    indptr = indptr_of(np.concatenate([part.sizes for part in parts]))
    return Csr(indptr, np.concatenate([part.indices for part in parts]), np.concatenate([part.data for part in parts]))


def places_in_groups(groups: Array, keys: Array) -> Ints:
    """For each item, how many of its group have a lower key."""
    order = np.lexsort((keys, groups))
    places = np.empty(len(groups), np.int64)
    places[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return places


def sorted_distinct(keys: Ints) -> Ints:
    """Like np.unique, which is many times slower on integers in some releases of NumPy."""
    keys = np.sort(keys)
    return keys.compress(np.diff(keys, prepend=-1) != 0)


# --- A matrix with a row for each word, dense or sparse, behind one interface that needs only NumPy.

BLOCK_VALUES = 1 << 19  # About this many values of a matrix are made dense at a time.
MANY_QUERIES = 32


def block_ranges(rows: int, width: int) -> Iterator[slice]:
    step = max(1, BLOCK_VALUES // max(1, width))
    return (slice(start, min(start + step, rows)) for start in range(0, rows, step))


class _AnyRows(ABC):
    """What is the same however the rows are stored."""

    @property
    @abstractmethod
    def norms(self) -> Doubles: ...

    @abstractmethod
    def take(self, rows: slice | Array) -> Floats:
        """Those rows, dense, in an array of their own."""

    @abstractmethod
    def dot(self, vectors: Floats) -> Floats:
        """`vectors @ matrix.T`."""

    @cached_property
    def inverse_norms(self) -> Floats:
        """One over each row's length; for a zero row, zero."""
        return (1 / np.where(self.norms > 1e-38, self.norms, np.inf)).astype(np.float32)

    def cosines(self, vectors: Floats) -> Floats:
        """Of each vector with every row. A zero vector has a cosine of zero with everything."""
        products = self.dot(unit(vectors))
        products *= self.inverse_norms
        return products

    def row(self, number: int) -> Floats:
        vector: Floats = self.take(np.array([number]))[0]
        return vector


@dataclass(frozen=True, eq=False)
class DenseRows(_AnyRows):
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
        return vectors @ self.values.T

    def as_matrix(self) -> Any:
        return self.values


@dataclass(frozen=True, eq=False)
class SparseRows(_AnyRows):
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


# --- Picking the largest values, and turning axes towards few large values.


def best(scores: Array, count: int) -> Ints:
    """Where the `count` highest scores are, highest first and earliest first in a tie. −∞ is never picked."""
    check_whole("topn", count, 1, 2**63)
    # The count-th best of the first few is a floor for the count-th best of all, and spares a full partition.
    head = scores[: max(count * 100, 4096)]
    floor = np.partition(head, -count)[-count] if count <= len(head) else -np.inf
    places = np.flatnonzero(scores >= floor if floor > -np.inf else scores > floor)
    return places[np.argsort(-scores[places], kind="stable")[:count]]


def keep_largest(block: Floats, count: int) -> Floats:
    """In place, set all but so many values of each row to zero. Those of the largest size stay."""
    if count < block.shape[1]:
        np.put_along_axis(block, np.argpartition(-np.abs(block), count, axis=1)[:, count:], 0, axis=1)
    return block


def turn_towards(vectors: Floats, targets: Floats) -> Floats:
    """The rotation that brings the rows of `vectors` closest to those of `targets` (orthogonal Procrustes)."""
    left, _, right = np.linalg.svd(vectors.T @ targets)
    return np.asarray(left @ right, np.float32)


def varimax(vectors: Floats, rounds: int, gamma: float) -> Floats:
    """The rotation under which each dimension has a few large values.

    With a `gamma` of 1 the variance is spread evenly over the dimensions, and with 0 one may keep more (quartimax).
    """
    rotation = np.eye(vectors.shape[1], dtype=np.float32)
    for _ in range(rounds):
        turned = vectors @ rotation
        squares = np.square(turned)
        rotation = turn_towards(vectors, turned * (squares - gamma * squares.mean(axis=0)))
    return rotation

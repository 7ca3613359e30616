"""Coding many vectors at once, on all threads."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from sparsewords._core.arrays import Floats
from sparsewords._core.machine import blas_threads, map_in_order
from sparsewords._core.rows import BLOCK_VALUES, Rows, SparseRows, select, unit_rows
from sparsewords.vectors.lasso.kernels import solve

TIGHT = 3e-3, 100  # These are the error allowed in a pull, as a share of λ, and the most rounds.
LOOSE = 3e-2, 4  # This is enough while the dictionary is still being learned.


class Solver:
    def __init__(self, atoms: Floats, ridge: float, nonnegative: bool, threads: int) -> None:
        self._atoms = atoms
        self._ridge = ridge
        self._threads = threads
        self._floor = 0.0 if nonnegative else -np.inf
        with blas_threads(threads):
            self._gram: Floats = atoms @ atoms.T

    @cached_property
    def _columns(self) -> Floats:
        return np.ascontiguousarray(self._atoms.T)

    def blocks(
        self, rows: Rows, l1: float, start: Rows | None = None, effort: tuple[float, int] = TIGHT
    ) -> Iterator[Floats]:
        """The codes of the rows' directions, a dense block at a time. `start` is a guess at them."""
        count = rows.shape[0]
        dim = len(self._atoms)
        columns = self._columns if isinstance(rows, SparseRows) else self._atoms.T

        def code(first: int) -> Floats:
            part = np.arange(first, min(first + step, count))
            pulls = unit_rows(select(rows, part)).as_matrix() @ columns
            codes = np.zeros((len(part), dim), np.float32) if start is None else start.take(part)
            solve(self._gram, pulls, codes, l1, self._ridge, self._floor, *effort)
            return codes

        step = max(1, min(128, BLOCK_VALUES // dim))
        with blas_threads(1):
            yield from map_in_order(code, range(0, count, step), self._threads)

    def codes(self, rows: Rows, l1: float, start: Rows | None = None, effort: tuple[float, int] = TIGHT) -> SparseRows:
        return SparseRows.from_blocks(self.blocks(rows, l1, start, effort), len(self._atoms))

"""The dictionary that sparse codes were made with: it encodes more vectors, and decodes codes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from sparsewords._core.arrays import Array, Floats
from sparsewords._core.errors import InputError
from sparsewords._core.machine import require_memory
from sparsewords._core.rows import DenseRows, Rows, block_ranges, compact, from_blocks, unit
from sparsewords.io.container import Container


@dataclass(frozen=True, eq=False)
class Dictionary:
    """A code is found for a vector's direction, and then given the vector's length over `scale`."""

    atoms: Floats  # There is a row for each dimension of the codes.
    factors: Floats  # Editing has multiplied each dimension by its factor.
    orthogonal: bool  # If true, a code is the rotated vector with sizes up to `l1` set to zero, except its largest.
    l1: float
    ridge: float
    power: float  # A code's values are raised to this power.
    nonnegative: bool
    binary: bool
    scale: float

    def description(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)[2:]}

    @classmethod
    def from_container(cls, file: Container, dim: int) -> "Dictionary":
        given = file.field("dictionary", dict)
        atoms = file.array("dictionary", np.float32, dim, None)
        values = [given.get(field.name) for field in fields(cls)[2:]]
        typed = all(type(value) is field.type for value, field in zip(values, fields(cls)[2:], strict=True))
        if not typed or not all(0 <= given[key] < np.inf for key in ("l1", "ridge", "scale", "power")):
            raise file.damaged("its dictionary's settings are malformed")
        if not given["scale"] or not given["power"] or not atoms.size:
            raise file.damaged("its dictionary is empty")
        return cls(
            atoms,
            file.array("dictionary.factors", np.float32, dim),
            **{field.name: given[field.name] for field in fields(cls)[2:]},
        )

    def _rotated(self, rows: Rows) -> Iterator[Floats]:
        for part in block_ranges(*rows.shape):
            values = unit(rows.take(part)) @ self.atoms.T
            sizes = np.abs(values)
            values[(sizes <= self.l1) & (sizes < sizes.max(axis=1, keepdims=True))] = 0
            yield values

    def encode(self, rows: Rows, threads: int, report: Callable[[float], None] = lambda fraction: None) -> Rows:
        if rows.shape[1] != self.atoms.shape[1]:
            raise InputError(f"the dictionary encodes {self.atoms.shape[1]:,} dimensions, and got {rows.shape[1]:,}")
        if self.orthogonal:
            directions = self._rotated(rows)
        else:
            from sparsewords.vectors.lasso.solver import Solver  # Numba takes most of a second to import.

            directions = Solver(self.atoms, self.ridge, self.nonnegative, threads).blocks(rows, self.l1)

        def finished() -> Iterator[Floats]:
            done = 0
            for block in directions:
                lengths = (rows.norms[done : done + len(block), None] / self.scale).astype(np.float32)
                yield self.factors * (np.sign(block) if self.binary else unit(_raised(block, self.power)) * lengths)
                report((done := done + len(block)) / rows.shape[0])

        return from_blocks(finished(), (rows.shape[0], len(self.atoms)), sparse=self.l1 > 0 or self.nonnegative)

    def decode(self, codes: Rows) -> DenseRows:
        count, dim = codes.shape
        width = self.atoms.shape[1]
        if dim != len(self.atoms):
            raise InputError(f"the dictionary decodes {len(self.atoms):,} dimensions, and got {dim:,}")
        require_memory(4 * count * width, f"decoding {count:,} vectors of {width:,} dimensions", "decode fewer")
        lengths = self.scale * (np.sign(codes.norms) if self.binary else codes.norms)
        decoded = np.empty((count, width), np.float32)
        for part in block_ranges(count, max(dim, width)):
            decoded[part] = unit(_raised(unit(codes.take(part)), 1 / self.power) @ self.atoms) * lengths[part, None]
        return DenseRows(decoded)


def _raised(values: Floats, power: float) -> Floats:
    if power != 1:
        used = values != 0
        values[used] = np.sign(values[used]) * np.abs(values[used]) ** np.float32(power)
    return values


def on_array(function: Callable[[Rows], Rows], given: Any) -> Any:
    """For a user's vector, or NumPy or SciPy matrix."""
    array: Array = given if hasattr(given, "tocsr") else np.asarray(given)
    if array.ndim not in (1, 2) or array.dtype.kind not in "fiub" or 0 in array.shape:
        raise InputError("expected WordVectors, a vector, or a matrix of numbers with one or more rows")
    rows = compact(array.reshape(1, -1) if array.ndim == 1 else array)
    if not np.isfinite(rows.norms).all():
        raise InputError("the matrix has a value that is not finite")
    return function(rows).take(slice(None))[0] if array.ndim == 1 else function(rows).as_matrix()

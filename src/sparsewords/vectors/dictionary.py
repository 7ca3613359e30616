"""The dictionary that sparse codes were made with: it encodes more vectors, and decodes codes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from sparsewords._core.arrays import Array, Floats
from sparsewords._core.errors import InputError
from sparsewords._core.machine import require_memory
from sparsewords._core.rows import DenseRows, Rows, block_ranges, blocks, compact, from_blocks, unit
from sparsewords.io.container import Container
from sparsewords.vectors.affine import mapped

SETTINGS = {
    "orthogonal": bool,
    "l1": float,
    "ridge": float,
    "power": float,
    "nonnegative": bool,
    "binary": bool,
    "scale": float,
}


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
    nonzeros: int | None = None  # A code keeps only so many of its largest values.
    whitening: Floats | None = None  # This affine map is applied to a vector before it is coded.
    decoder: Floats | None = None  # This affine map decodes. Without it, a code is multiplied by the atoms.

    def description(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in (*SETTINGS, "nonzeros")}

    def tensors(self) -> dict[str, Array]:
        maps = {f"dictionary.{name}": getattr(self, name) for name in ("factors", "whitening", "decoder")}
        return {"dictionary": self.atoms} | {name: array for name, array in maps.items() if array is not None}

    @classmethod
    def from_container(cls, file: Container, dim: int) -> "Dictionary":
        given = file.field("dictionary", dict)
        atoms = file.array("dictionary", np.float32, dim, None)
        nonzeros = given.get("nonzeros")
        typed = all(type(given.get(name)) is kind for name, kind in SETTINGS.items())
        is_cap = nonzeros is None or (type(nonzeros) is int and nonzeros > 0)
        if not (typed and is_cap and all(0 <= given[key] < np.inf for key in ("l1", "ridge", "scale", "power"))):
            raise file.damaged("its dictionary's settings are malformed")
        if not given["scale"] or not given["power"] or not atoms.size:
            raise file.damaged("its dictionary is empty")

        def affine(name: str, inputs: int) -> Floats | None:
            return file.array(name, np.float32, inputs + 1, atoms.shape[1]) if name in file.tensors else None

        return cls(
            atoms,
            file.array("dictionary.factors", np.float32, dim),
            **{name: given[name] for name in SETTINGS},
            nonzeros=nonzeros,
            whitening=affine("dictionary.whitening", atoms.shape[1]),
            decoder=affine("dictionary.decoder", dim),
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
        inputs = whitened(rows, self.whitening)
        if self.orthogonal:
            directions = self._rotated(inputs)
        else:
            from sparsewords.vectors.lasso.solver import Solver  # Numba takes most of a second to import.

            directions = Solver(self.atoms, self.ridge, self.nonnegative, threads).blocks(inputs, self.l1)

        def finished() -> Iterator[Floats]:
            done = 0
            for block in directions:
                if self.nonzeros:
                    np.put_along_axis(block, np.argsort(-np.abs(block), axis=1)[:, self.nonzeros :], 0, axis=1)
                lengths = (rows.norms[done : done + len(block), None] / self.scale).astype(np.float32)
                yield self.factors * (np.sign(block) if self.binary else unit(_raised(block, self.power)) * lengths)
                report((done := done + len(block)) / rows.shape[0])

        sparse = bool(self.l1 or self.nonnegative or self.nonzeros)
        return from_blocks(finished(), (rows.shape[0], len(self.atoms)), sparse)

    def decode(self, codes: Rows) -> DenseRows:
        count, dim = codes.shape
        width = self.atoms.shape[1]
        if dim != len(self.atoms):
            raise InputError(f"the dictionary decodes {len(self.atoms):,} dimensions, and got {dim:,}")
        require_memory(4 * count * width, f"decoding {count:,} vectors of {width:,} dimensions", "decode fewer")
        lengths = self.scale * (np.sign(codes.norms) if self.binary else codes.norms)
        decoded = np.empty((count, width), np.float32)
        for part in block_ranges(count, max(dim, width)):
            decoded[part] = self._directions(codes.take(part)) * lengths[part, None]
        return DenseRows(decoded)

    def _directions(self, codes: Floats) -> Floats:
        if self.decoder is not None:
            return mapped(codes, self.decoder)
        return unit(_raised(unit(codes), 1 / self.power) @ self.atoms)


def whitened(rows: Rows, whitening: Floats | None) -> Rows:
    if whitening is None:
        return rows
    return from_blocks((mapped(block, whitening) for block in blocks(rows)), rows.shape, sparse=False)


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

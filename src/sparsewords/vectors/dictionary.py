"""The dictionary that sparse codes were made with: it encodes more vectors, and decodes codes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from sparsewords._core.errors import InputError
from sparsewords._core.matrices import (
    Array,
    DenseRows,
    Doubles,
    Floats,
    Rows,
    block_ranges,
    blocks,
    compact,
    from_blocks,
    keep_largest,
    unit,
)
from sparsewords._core.work import require_memory
from sparsewords.io.container import Container

# --- Affine maps that are fitted to the words' directions: whitening before coding, and decoding after it.
#
# A map is one matrix, whose last row is the constant that is added.

WHITENING = 0.5  # With 0 the variances would stay as they are. With 1 all would be equal, and score far worse.
WORDS_PER_DIMENSION = 5  # With fewer, a map would be fitted to chance.
MAX_MAPPED_DIM = 5000  # Fitting takes memory as the square of the dimensions, and time as their cube.
MOST_FITTED_WORDS = 60_000
LEAST_VARIANCE = 1e-4
RIDGE = 1e-3  # This is a share of the mean variance.


def can_fit(words: int, dim: int) -> bool:
    return dim <= MAX_MAPPED_DIM and words >= WORDS_PER_DIMENSION * dim


def mapped(vectors: Floats, affine: Floats) -> Floats:
    """The directions that the vectors' directions are mapped to. A zero vector stays zero."""
    return unit((unit(vectors) @ affine[:-1] + affine[-1]) * vectors.any(axis=1, keepdims=True))


def _moments(*sides: Rows) -> tuple[Doubles, Doubles]:
    """The mean and the covariance of the unit vectors of an even sample of the words, with the sides joined."""
    filled = np.flatnonzero(sides[0].norms)
    sample = filled[:: -(-len(filled) // MOST_FITTED_WORDS)]
    width = sum(side.shape[1] for side in sides)
    sums = np.zeros(width)
    products = np.zeros((width, width))
    for part in block_ranges(len(sample), 128):
        joined = np.hstack([unit(side.take(sample[part])) for side in sides])
        sums += joined.sum(axis=0)
        products += joined.T @ joined
    mean = sums / len(sample)
    return mean, products / len(sample) - np.outer(mean, mean)


def _power(covariance: Doubles, exponent: float, floor: float) -> Doubles:
    """No variance counts as less than `floor` times the mean one."""
    variances, axes = np.linalg.eigh(covariance)
    variances = variances.clip(0)  # Rounding can make them negative.
    return np.asarray((axes * np.maximum(variances, floor * variances.mean() + 1e-20) ** exponent) @ axes.T)


def fit_whitening(rows: Rows, strength: float = WHITENING) -> Floats:
    """Centre the vectors, and shrink their widest directions, which otherwise drown the fine differences."""
    mean, covariance = _moments(rows)
    if covariance.trace() < LEAST_VARIANCE:  # The vectors are all alike, and centring would leave only rounding errors.
        return np.eye(len(mean) + 1, len(mean), dtype=np.float32)
    matrix = _power(covariance, -strength / 2, RIDGE)
    return np.vstack([matrix, -mean @ matrix]).astype(np.float32)


def fit_decoder(codes: Rows, dense: Rows) -> Floats:
    """Least squares from the codes to the dense vectors, stretched so that the results vary as the vectors do.

    Least squares alone shrinks the directions that the codes predict less well, which blurs related words together.
    """
    dim = codes.shape[1]
    mean, covariance = _moments(codes, dense)
    own = covariance[:dim, :dim]
    matrix = np.linalg.solve(own + (RIDGE * own.diagonal().mean() + 1e-20) * np.eye(dim), covariance[:dim, dim:])
    predicted = matrix.T @ own @ matrix
    root = _power(predicted, 0.5, RIDGE)
    inverse_root = _power(predicted, -0.5, RIDGE)
    # Of all maps from one covariance to another, this one moves the vectors least.
    matrix = matrix @ inverse_root @ _power(root @ covariance[dim:, dim:] @ root, 0.5, 0) @ inverse_root
    return np.vstack([matrix, mean[dim:] - mean[:dim] @ matrix]).astype(np.float32)


# --- The dictionary.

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
            from sparsewords.vectors.lasso import Solver  # Numba takes most of a second to import.

            directions = Solver(self.atoms, self.ridge, self.nonnegative, threads).blocks(inputs, self.l1)

        def finished() -> Iterator[Floats]:
            done = 0
            for block in directions:
                if self.nonzeros:
                    keep_largest(block, self.nonzeros)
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


def sparsity_for(values: float, dim: int) -> float:
    """The share of zeros in codes that have so many values, but at most half of the dimensions."""
    return max(0.5, 1 - values / dim)

"""Arithmetic on rows of whole lanes."""

from sparsewords._core.matrices import Floats, Ids
from sparsewords._jit.compiler import piece
from sparsewords._jit.simd import LANES, Pointer, add_to, load, past, row, splat, store
from sparsewords._jit.tiles import TILE_OUTPUTS, combination_tile


@piece
def add_combinations(matrix: Floats, rows: Ids, factors: Floats, sources: Pointer, count: int, waste: Pointer) -> None:
    """`matrix[rows[i]] += Σₖ factors[k, i] · sources[k]`, over `count` sources. A row may be named twice."""
    size = len(rows)
    for i in range(0, size, TILE_OUTPUTS):
        # A tile that overhangs computes with spare factors, and throws those sums away.
        tile = (
            row(matrix, rows[i]),
            row(matrix, rows[i + 1]) if i + 1 < size else waste,
            row(matrix, rows[i + 2]) if i + 2 < size else waste,
            row(matrix, rows[i + 3]) if i + 3 < size else waste,
            row(matrix, rows[i + 4]) if i + 4 < size else waste,
        )
        combination_tile(tile, sources, matrix.shape[1], past(row(factors, 0), i), factors.shape[1], count)


@piece
def add_scaled(target: Pointer, factor: float, source: Pointer, width: int) -> None:
    for at in range(0, width, LANES):
        add_to(target, at, splat(factor) * load(source, at))


@piece
def clear(target: Pointer, width: int) -> None:
    for at in range(0, width, LANES):
        store(target, at, splat(0.0))

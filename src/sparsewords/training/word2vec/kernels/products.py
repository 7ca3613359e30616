"""Small matrix products over rows of whole lanes, tiled so that partial sums stay in registers."""

from sparsewords._core.arrays import Floats, Ids
from sparsewords._jit.compiler import piece
from sparsewords._jit.simd import LANES, Pointer, add_to, load, prefetch, row, splat, store, total


@piece
def dot_tile(inputs: Floats, i: int, outputs: Floats, k: int, scores: Floats, coming: Pointer) -> None:
    """`scores[k : k + 2, i : i + 2]`, the products of two outputs with two inputs.

    The row at `coming` is fetched meanwhile, so that waiting for memory overlaps with arithmetic.
    """
    h0 = row(inputs, i)
    h1 = row(inputs, i + 1)
    w0 = row(outputs, k)
    w1 = row(outputs, k + 1)
    s00 = s01 = s10 = s11 = splat(0.0)
    for at in range(0, inputs.shape[1], LANES):
        prefetch(coming, at)
        x0 = load(h0, at)
        x1 = load(h1, at)
        y0 = load(w0, at)
        y1 = load(w1, at)
        s00 += y0 * x0
        s01 += y0 * x1
        s10 += y1 * x0
        s11 += y1 * x1
    scores[k, i] = total(s00)
    scores[k, i + 1] = total(s01)
    scores[k + 1, i] = total(s10)
    scores[k + 1, i + 1] = total(s11)


@piece
def add_combinations(matrix: Floats, rows: Ids, factors: Floats, sources: Floats, waste: Pointer) -> None:
    """`matrix[rows[i]] += Σₖ factors[k, i] · sources[k]`. A row may be named twice."""
    for i in range(0, len(rows), 5):
        # A tile that overhangs computes with spare factors, and throws those sums away.
        over = len(rows) - 1
        r0 = row(matrix, rows[i])
        r1 = row(matrix, rows[i + 1]) if i + 1 <= over else waste
        r2 = row(matrix, rows[i + 2]) if i + 2 <= over else waste
        r3 = row(matrix, rows[i + 3]) if i + 3 <= over else waste
        r4 = row(matrix, rows[i + 4]) if i + 4 <= over else waste
        for at in range(0, matrix.shape[1], LANES):
            s0 = s1 = s2 = s3 = s4 = splat(0.0)
            for k in range(len(sources)):
                x = load(row(sources, k), at)
                f = row(factors, k)
                s0 += splat(f[i]) * x
                s1 += splat(f[i + 1]) * x
                s2 += splat(f[i + 2]) * x
                s3 += splat(f[i + 3]) * x
                s4 += splat(f[i + 4]) * x
            add_to(r0, at, s0)
            add_to(r1, at, s1)
            add_to(r2, at, s2)
            add_to(r3, at, s3)
            add_to(r4, at, s4)


@piece
def add_scaled(target: Pointer, factor: float, source: Pointer, width: int) -> None:
    for at in range(0, width, LANES):
        add_to(target, at, splat(factor) * load(source, at))


@piece
def copy_scaled(target: Pointer, factor: float, source: Pointer, width: int) -> None:
    for at in range(0, width, LANES):
        store(target, at, splat(factor) * load(source, at))


@piece
def clear(target: Pointer, width: int) -> None:
    for at in range(0, width, LANES):
        store(target, at, splat(0.0))

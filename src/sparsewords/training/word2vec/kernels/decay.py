"""Weight decay."""

from sparsewords._core.arrays import Array
from sparsewords._jit.compiler import bare_kernel
from sparsewords._jit.simd import LANES, load, pointer_to, splat, store


@bare_kernel
def scale(matrix: Array, factor: float) -> None:
    """`matrix *= factor`, which NumPy is slow to do in float16."""
    values = pointer_to(matrix)
    for at in range(0, matrix.size, LANES):
        store(values, at, splat(factor) * load(values, at))

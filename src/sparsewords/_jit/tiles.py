"""Small matrix products, tiled so that their partial sums fill the CPU's registers and stay there.

The best shape of a tile depends on the registers, so these are written as Python that builds LLVM's instructions. A
Python loop here is unrolled in the machine code, and a loop from `cgutils` stays a loop.
"""

from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from sparsewords._jit.simd import LANES, Pointer, cpu_features, emit_add_to, emit_load, emit_prefetch, emit_splat

TILE_INPUTS = 4
TILE_OUTPUTS = 5

_FLOAT = ir.FloatType()
_INT = ir.IntType(32)


class _Emitter:
    """Builds instructions on vectors that are as wide as the CPU's own."""

    def __init__(self, builder: Any) -> None:
        architecture, features = cpu_features()
        self.builder = builder
        self.lanes = 16 if "+avx512f" in features else 8 if "+avx" in features else 4
        self.registers = 16 if architecture == "x86_64" and self.lanes < 16 else 32
        self.vector = ir.VectorType(_FLOAT, self.lanes)

    def at(self, pointer: Any, *offsets: Any) -> Any:
        for offset in offsets:
            pointer = self.builder.gep(pointer, [cgutils.intp_t(offset) if isinstance(offset, int) else offset])
        return pointer

    def load(self, pointer: Any, *offsets: Any) -> Any:
        return emit_load(self.builder, self.at(pointer, *offsets), _INT(0), self.lanes)

    def new_sum(self) -> Any:
        return cgutils.alloca_once_value(self.builder, self.vector(None))

    def add_product(self, address: Any, left: Any, right: Any) -> None:
        product = self.builder.fmul(left, right, flags=["contract"])
        self.builder.store(self.builder.fadd(self.builder.load(address), product, flags=["contract"]), address)

    def totals(self, sums: Sequence[Any]) -> list[Any]:
        """The total of each sum's lanes. Each pass adds neighbouring lanes, and packs two vectors into one."""
        builder = self.builder
        vectors = [builder.load(address) for address in sums]
        evens, odds = (ir.VectorType(_INT, self.lanes)(list(range(first, 2 * self.lanes, 2))) for first in (0, 1))
        for _ in range(self.lanes.bit_length() - 1):
            pairs = zip(vectors[::2], [*vectors[1::2], self.vector(None)], strict=False)
            vectors = [
                builder.fadd(builder.shuffle_vector(*two, evens), builder.shuffle_vector(*two, odds)) for two in pairs
            ]
        return [builder.extract_element(vectors[n // self.lanes], _INT(n % self.lanes)) for n in range(len(sums))]

    def steps(self, start: Any, stop: Any, step: int) -> Any:
        return cgutils.for_range_slice(self.builder, start, stop, stop.type(step))


def _dots(emit: _Emitter, inputs: Any, outputs: Any, width: Any, scores: Any, stride: Any, coming: Any) -> None:
    builder = emit.builder
    output_rows = [emit.at(outputs, builder.mul(width, width.type(k))) for k in range(TILE_OUTPUTS)]
    together = TILE_INPUTS if emit.registers == 32 else TILE_INPUTS // 2
    for first in range(0, TILE_INPUTS, together):
        chosen = range(first, first + together)
        sums = {(i, k): emit.new_sum() for k in range(TILE_OUTPUTS) for i in chosen}
        with emit.steps(width.type(0), width, emit.lanes) as (at, _):
            if first == 0:
                emit_prefetch(builder, coming, at)
            xs = {i: emit.load(builder.extract_value(inputs, i), at) for i in chosen}
            for k, output in enumerate(output_rows):
                y = emit.load(output, at)
                for i, x in xs.items():
                    emit.add_product(sums[i, k], x, y)
        for (i, k), total in zip(sums, emit.totals(list(sums.values())), strict=True):
            builder.store(total, emit.at(scores, builder.mul(stride, stride.type(k)), i))


def _combinations(emit: _Emitter, rows: Any, sources: Any, width: Any, factors: Any, stride: Any, count: Any) -> None:
    builder = emit.builder
    start = width.type(0)
    # With AVX-512, three times as many columns fit in the registers. Those that are left over get a narrow tile.
    for columns in (3 * LANES, LANES) if emit.lanes == LANES else (LANES,):
        offsets = range(0, columns, emit.lanes)
        stop = builder.sub(width, builder.urem(width, width.type(columns)))
        with emit.steps(start, stop, columns) as (at, _):
            sums = {(i, offset): emit.new_sum() for i in range(TILE_OUTPUTS) for offset in offsets}
            with cgutils.for_range(builder, count) as loop:
                xs = {offset: emit.load(sources, builder.mul(loop.index, width), at, offset) for offset in offsets}
                for i in range(TILE_OUTPUTS):
                    factor = builder.load(emit.at(factors, builder.mul(loop.index, stride), i))
                    spread = emit_splat(builder, factor, emit.lanes)
                    for offset, x in xs.items():
                        emit.add_product(sums[i, offset], spread, x)
            for (i, offset), address in sums.items():
                emit_add_to(builder, emit.at(builder.extract_value(rows, i), offset), at, builder.load(address))
        start = stop


def _tile(build: Callable[..., None]) -> Any:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        build(_Emitter(builder), *values)
        return context.get_dummy_value()

    return intrinsic(lambda context, a, b, c, d, e, f: (types.none(a, b, c, d, e, f), emit))


dot_tile: Callable[[tuple[Pointer, ...], Pointer, int, Pointer, int, Pointer], None] = _tile(_dots)
"""`dot_tile(inputs, outputs, width, scores, stride, coming)` sets `scores[k * stride + i]` to input i · output k.

`inputs` points to TILE_INPUTS rows, one by one, and `outputs` to the first of TILE_OUTPUTS rows that lie end to end.
The row at `coming` is fetched meanwhile, so that waiting for memory overlaps with arithmetic.
"""

combination_tile: Callable[[tuple[Pointer, ...], Pointer, int, Pointer, int, int], None] = _tile(_combinations)
"""`combination_tile(rows, sources, width, factors, stride, count)` adds a weighted sum of the sources to each row.

The weight of source k in row i is `factors[k * stride + i]`.
`rows` points to TILE_OUTPUTS rows, one by one, and `sources` to the first of `count` rows that lie end to end.
"""

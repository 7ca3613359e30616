"""Sixteen float32 lanes as one value inside a kernel.

`Lanes` is LLVM's portable `<16 x float>`: one AVX-512 register, two AVX2 ones or four on Arm.
It supports `+ - * /`; a product followed by a sum becomes a fused multiply-add where the CPU has one.
Memory may hold float32 or float16, and loads and stores convert.
Nothing here checks bounds, and nothing here can be called from Python.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import DTypeLike

from sparsewords._core.matrices import Array
from sparsewords._jit.compiler import piece

LANES = 16  # This many floats also fill one 64-byte cache line.

Lanes: TypeAlias = Any
Pointer: TypeAlias = Any
Emitter: TypeAlias = Callable[..., Any]

_FLOAT = ir.FloatType()
_INT = ir.IntType(32)
_VECTOR = ir.VectorType(_FLOAT, LANES)


def padded(dim: int) -> int:
    """The row width that holds `dim` values in whole lanes."""
    return -(-dim // LANES) * LANES


def aligned_zeros(rows: int, width: int, dtype: DTypeLike = np.float32) -> Array:
    """A zero matrix that starts on a cache line. So does each row of float32, so that no two rows share one."""
    memory = np.zeros(rows * width + 2 * LANES, dtype)
    start = -memory.ctypes.data % (4 * LANES) // memory.itemsize
    return memory[start : start + rows * width].reshape(rows, width)


def cpu_features() -> tuple[str, list[str]]:
    """The architecture that kernels are compiled for, and its extensions, such as "+avx2"."""
    triple, _, features = cpu_target.target_context.codegen().magic_tuple()
    return triple.split("-")[0], features.split(",")


def converts_halves() -> bool:
    """Whether the CPU has instructions for loading and storing float16."""
    architecture, features = cpu_features()
    return architecture in ("aarch64", "arm64") or "+f16c" in features


def for_kernels(matrix: Array) -> Array:
    """Numba has no float16, so kernels take such a matrix as its bits."""
    return matrix.view(np.uint16) if matrix.dtype == np.float16 else matrix


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(name="Lanes")


class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


register_model(_LanesType)(_LanesModel)
_LANES = _LanesType()
_POINTER = types.CPointer  # As a parameter, this stands for a pointer to either kind of float.


def _instruction(result: Any, *parameters: Any) -> Callable[[Emitter], Emitter]:
    """Turn `emit(builder, *LLVM values)` into a function of the given Numba types."""

    def define(emit: Emitter) -> Emitter:
        def typed(first: Any) -> Any:
            signature = (first if kind is _POINTER else kind for kind in (result, *parameters))
            return next(signature)(*signature), lambda context, builder, signature, values: emit(builder, *values)

        by_arity = [
            lambda context, a: typed(a),
            lambda context, a, b: typed(a),
            lambda context, a, b, c: typed(a),
            lambda context, a, b, c, d: typed(a),
        ]
        return cast(Emitter, intrinsic(by_arity[len(parameters) - 1]))

    return define


def _address(builder: Any, pointer: Pointer, at: Any, lanes: int) -> Any:
    assert pointer.type.pointee in (_FLOAT, ir.IntType(16)), "lanes are stored as float32, or as the bits of float16"
    stored = ir.VectorType(_FLOAT if pointer.type.pointee == _FLOAT else ir.HalfType(), lanes)
    return builder.bitcast(builder.gep(pointer, [at], inbounds=True), stored.as_pointer())


def emit_load(builder: Any, pointer: Pointer, at: Any, lanes: int = LANES) -> Lanes:
    value = builder.load(_address(builder, pointer, at, lanes), align=2)
    return value if pointer.type.pointee == _FLOAT else builder.fpext(value, ir.VectorType(_FLOAT, lanes))


def emit_store(builder: Any, pointer: Pointer, at: Any, value: Lanes) -> None:
    address = _address(builder, pointer, at, value.type.count)
    if pointer.type.pointee != _FLOAT:
        value = builder.fptrunc(value, address.type.pointee)
    builder.store(value, address, align=2)


def emit_add_to(builder: Any, pointer: Pointer, at: Any, value: Lanes) -> None:
    before = emit_load(builder, pointer, at, value.type.count)
    emit_store(builder, pointer, at, builder.fadd(before, value, flags=["contract"]))


def _lanes_of(builder: Any, value: Any, picks: Any) -> Any:
    return builder.shuffle_vector(value, value, ir.Constant(ir.VectorType(_INT, len(picks)), list(picks)))


def _type_row(typing_context: Any, matrix: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        array = context.make_array(matrix)(context, builder, values[0])
        return builder.gep(array.data, [builder.mul(values[1], builder.extract_value(array.shape, 1))], inbounds=True)

    fits = matrix.ndim == 2 and matrix.layout == "C" and matrix.dtype in (types.float32, types.uint16)
    return (types.CPointer(matrix.dtype)(matrix, types.intp), emit) if fits else None


row: Callable[[Array, Any], Pointer] = intrinsic(_type_row)
"""`row(matrix, index)`: a pointer to a row of a C-contiguous matrix."""


def _type_pointer_to(typing_context: Any, array: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return context.make_array(array)(context, builder, values[0]).data

    return (types.CPointer(array.dtype)(array), emit) if array.layout == "C" else None


pointer_to: Callable[[Array], Pointer] = intrinsic(_type_pointer_to)
"""`pointer_to(array)` is indexed more quickly than the array, as it has no negative indices to test for."""


@_instruction(_POINTER, _POINTER, types.intp)
def past(builder: Any, pointer: Pointer, count: Any) -> Pointer:
    """`past(pointer, count)` points to `pointer[count]`."""
    return builder.gep(pointer, [count])


load = _instruction(_LANES, _POINTER, types.intp)(emit_load)
"""`load(pointer, at)` is `pointer[at : at + LANES]`."""

store = _instruction(types.none, _POINTER, types.intp, _LANES)(emit_store)
"""`store(pointer, at, value)` is `pointer[at : at + LANES] = value`."""

add_to = _instruction(types.none, _POINTER, types.intp, _LANES)(emit_add_to)
"""`add_to(pointer, at, value)` is `pointer[at : at + LANES] += value`."""


@_instruction(types.none, _POINTER, types.intp, _LANES, types.intp)
def store_rounded(builder: Any, pointer: Pointer, at: Any, value: Lanes, noise: Any) -> None:
    """`store_rounded(pointer, at, value, noise)` is a store that rounds float16 up or down at random.

    On average it stores the value itself, whereas `store` rounds to the nearest, and so loses every small step.
    The last 13 bits of the integer `noise` must be random. They are added to the bits that float16 drops.
    """
    if pointer.type.pointee != _FLOAT:
        integers = ir.VectorType(_INT, LANES)
        dropped = (1 << 13) - 1
        noises = emit_splat(builder, builder.and_(builder.trunc(noise, _INT), _INT(dropped)))
        raised = builder.add(builder.bitcast(value, integers), noises)
        value = builder.bitcast(builder.and_(raised, integers([~dropped] * LANES)), _VECTOR)
    emit_store(builder, pointer, at, value)


def emit_prefetch(builder: Any, pointer: Pointer, at: Any) -> None:
    bytes_pointer = ir.IntType(8).as_pointer()
    signature = ir.FunctionType(ir.VoidType(), [bytes_pointer, _INT, _INT, _INT])
    function = cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0")
    for_writing = _INT(1)
    into_outer_cache = _INT(2)
    as_data = _INT(1)
    address = builder.bitcast(builder.gep(pointer, [at]), bytes_pointer)
    builder.call(function, [address, for_writing, into_outer_cache, as_data])


prefetch = _instruction(types.none, _POINTER, types.intp)(emit_prefetch)
"""`prefetch(pointer, at)` starts fetching the cache line of `pointer[at]`."""


def emit_splat(builder: Any, value: Any, lanes: int = LANES) -> Any:
    empty = ir.Constant(ir.VectorType(value.type, lanes), ir.Undefined)
    return _lanes_of(builder, builder.insert_element(empty, value, _INT(0)), [0] * lanes)


splat = _instruction(_LANES, types.float32)(emit_splat)
"""`splat(x)` has x in every lane."""


@_instruction(types.float32, _LANES)
def first_lane(builder: Any, value: Lanes) -> Any:
    """`first_lane(lanes)` is `lanes[0]`."""
    return builder.extract_element(value, _INT(0))


@_instruction(types.float32, _LANES)
def total(builder: Any, value: Lanes) -> Any:
    """`total(lanes)` is their sum."""
    while (half := value.type.count // 2) >= 1:
        value = builder.fadd(_lanes_of(builder, value, range(half)), _lanes_of(builder, value, range(half, 2 * half)))
    return builder.extract_element(value, _INT(0))


@_instruction(_LANES, _LANES, _LANES, _LANES)
def clip(builder: Any, value: Lanes, low: Lanes, high: Lanes) -> Lanes:
    """`clip(value, low, high)`, lane by lane. NaN stays NaN."""
    value = builder.select(builder.fcmp_ordered(">", low, value), low, value)
    return builder.select(builder.fcmp_ordered("<", high, value), high, value)


@_instruction(_LANES, _LANES, _LANES)
def is_less(builder: Any, left: Lanes, right: Lanes) -> Lanes:
    """`is_less(left, right)` has 1 in the lanes where that holds, and 0 in the others."""
    return builder.select(builder.fcmp_ordered("<", left, right), _VECTOR([1.0] * LANES), _VECTOR(None))


@_instruction(_LANES, _LANES)
def root(builder: Any, value: Lanes) -> Lanes:
    """`root(lanes)` is the square root of each."""
    signature = ir.FunctionType(_VECTOR, [_VECTOR])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, f"llvm.sqrt.v{LANES}f32"), [value])


def _define_operator(symbol: Any, opcode: str) -> None:
    """An overload would do too, but Numba would compile it as a function."""
    type_callable(symbol)(lambda context: lambda a, b: _LANES if a == b == _LANES else None)
    lower_builtin(symbol, _LANES, _LANES)(
        lambda context, builder, signature, values: getattr(builder, opcode)(*values, flags=["contract"])
    )


_define_operator(operator.add, "fadd")
_define_operator(operator.iadd, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")


# --- Random numbers as a function of a counter, so that no generator state is shared or saved.

GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # This is 2⁶⁴ / φ, where φ is the golden ratio.


@piece
def random_bits(key: np.uint64, counter: int) -> np.uint64:
    """The `counter`-th output of the SplitMix64 generator seeded with `key`."""
    bits = key + np.uint64(counter) * GOLDEN
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@piece
def unit_interval(bits: np.uint64) -> np.float64:
    """The top 53 bits as a number in [0, 1)."""
    return np.float64(np.int64(bits >> np.uint64(11))) * 2.0**-53

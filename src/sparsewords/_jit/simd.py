"""Sixteen float32 lanes as one value inside a kernel.

`Lanes` is LLVM's portable `<16 x float>`: one AVX-512 register, two AVX2 ones or four on Arm.
It supports `+ - * /`; a product followed by a sum becomes a fused multiply-add where the CPU has one.
Nothing here checks bounds, and nothing here can be called from Python.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from sparsewords._core.arrays import Floats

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


def aligned_zeros(rows: int, width: int) -> Floats:
    """A zero matrix whose rows start on cache lines, so that no two rows share one."""
    memory = np.zeros(rows * width + LANES, np.float32)
    start = -memory.ctypes.data % (4 * LANES) // 4
    return memory[start : start + rows * width].reshape(rows, width)


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(name="Lanes")


class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


register_model(_LanesType)(_LanesModel)
_LANES = _LanesType()
_POINTER = types.CPointer(types.float32)


def _instruction(result: Any, *parameters: Any) -> Callable[[Emitter], Emitter]:
    """Turn `emit(builder, *LLVM values)` into a function of the given Numba types."""

    def define(emit: Emitter) -> Emitter:
        typed = result(*parameters), lambda context, builder, signature, values: emit(builder, *values)
        by_arity = [lambda context, a: typed, lambda context, a, b: typed, lambda context, a, b, c: typed]
        return cast(Emitter, intrinsic(by_arity[len(parameters) - 1]))

    return define


def _address(builder: Any, pointer: Any, at: Any) -> Any:
    return builder.bitcast(builder.gep(pointer, [at], inbounds=True), _VECTOR.as_pointer())


def _lanes_of(builder: Any, value: Any, picks: Any) -> Any:
    return builder.shuffle_vector(value, value, ir.Constant(ir.VectorType(_INT, len(picks)), list(picks)))


def _type_row(typing_context: Any, matrix: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        array = context.make_array(matrix)(context, builder, values[0])
        return builder.gep(array.data, [builder.mul(values[1], builder.extract_value(array.shape, 1))], inbounds=True)

    fits = matrix.ndim == 2 and matrix.layout == "C" and matrix.dtype == types.float32
    return (_POINTER(matrix, types.intp), emit) if fits else None


row: Callable[[Floats, Any], Pointer] = intrinsic(_type_row)
"""`row(matrix, index)`: a pointer to a row of a C-contiguous float32 matrix."""


@_instruction(_LANES, _POINTER, types.intp)
def load(builder: Any, pointer: Pointer, at: Any) -> Lanes:
    """`load(pointer, at)` is `pointer[at : at + LANES]`."""
    return builder.load(_address(builder, pointer, at), align=4)


@_instruction(types.none, _POINTER, types.intp, _LANES)
def store(builder: Any, pointer: Pointer, at: Any, value: Lanes) -> None:
    """`store(pointer, at, value)` is `pointer[at : at + LANES] = value`."""
    builder.store(value, _address(builder, pointer, at), align=4)


@_instruction(types.none, _POINTER, types.intp, _LANES)
def add_to(builder: Any, pointer: Pointer, at: Any, value: Lanes) -> None:
    """`add_to(pointer, at, value)` is `pointer[at : at + LANES] += value`."""
    address = _address(builder, pointer, at)
    builder.store(builder.fadd(builder.load(address, align=4), value, flags=["contract"]), address, align=4)


@_instruction(types.none, _POINTER, types.intp)
def prefetch(builder: Any, pointer: Pointer, at: Any) -> None:
    """`prefetch(pointer, at)` starts fetching the cache line of `pointer[at]`."""
    bytes_pointer = ir.IntType(8).as_pointer()
    signature = ir.FunctionType(ir.VoidType(), [bytes_pointer, _INT, _INT, _INT])
    function = cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0")
    for_writing = _INT(1)
    into_outer_cache = _INT(2)
    as_data = _INT(1)
    address = builder.bitcast(builder.gep(pointer, [at]), bytes_pointer)
    builder.call(function, [address, for_writing, into_outer_cache, as_data])


@_instruction(_LANES, types.float32)
def splat(builder: Any, value: Any) -> Lanes:
    """`splat(x)` has x in every lane."""
    return _lanes_of(builder, builder.insert_element(ir.Constant(_VECTOR, ir.Undefined), value, _INT(0)), [0] * LANES)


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


@_instruction(_LANES, _LANES)
def root(builder: Any, value: Lanes) -> Lanes:
    """`root(lanes)` is the square root of each."""
    signature = ir.FunctionType(_VECTOR, [_VECTOR])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, f"llvm.sqrt.v{LANES}f32"), [value])


def _define_operator(symbol: Any, opcode: str) -> None:
    apply = _instruction(_LANES, _LANES, _LANES)(
        lambda builder, a, b: getattr(builder, opcode)(a, b, flags=["contract"])
    )
    overload(symbol, jit_options={"forceinline": True})(
        lambda a, b: (lambda a, b: apply(a, b)) if a == b == _LANES else None
    )


_define_operator(operator.add, "fadd")
_define_operator(operator.iadd, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")

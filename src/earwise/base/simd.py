"""Vectors of 16 float32 values, or of 8 float64 ones, for use inside kernels.

A bank of recursive filters is fastest when a group of channels keeps its coefficients and state
in registers while time runs. LLVM vectorises only inner loops, which would put time outside, so
kernels name their vectors instead. LLVM then maps each to what the processor has: one AVX-512
register, two AVX2 registers or four NEON ones.

Vectors support `+`, `-`, `*` and `/` with their own kind. Whatever works across lanes takes float32
only. Nothing here checks bounds.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from earwise.base.jit import inline

LANES, DOUBLE_LANES = 16, 8


class VectorType(types.Type):  # type: ignore[misc]
    """Numba's name for a vector."""

    @property
    def llvm(self) -> Any:
        if self == vector:
            return ir.VectorType(ir.FloatType(), LANES)
        return ir.VectorType(ir.DoubleType(), DOUBLE_LANES)


vector, _double = VectorType("earwise.float32x16"), VectorType("earwise.float64x8")
_VECTORS = {types.float32: vector, types.float64: _double}
register_model(VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.llvm))


def _operation(signature: Any, emit: Callable[..., Any]) -> Any:
    """What an intrinsic returns, given `emit(builder, *arguments)`."""
    return signature, lambda _context, builder, _signature, args: emit(builder, *args)


def _shuffle(builder: Any, low: Any, high: Any, lanes: Any) -> Any:
    mask = ir.Constant(ir.VectorType(ir.IntType(32), low.type.count), list(lanes))
    return builder.shuffle_vector(low, high, mask)


def _memory(in_vectors: bool) -> tuple[Any, Any]:
    """The intrinsics that read and overwrite a vector in a contiguous array of any shape."""

    def address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        kind = _VECTORS[signature.args[0].dtype].llvm
        index = builder.mul(args[1], args[1].type(kind.count)) if in_vectors else args[1]
        return builder.bitcast(builder.gep(data, [index]), kind.as_pointer())

    def read(_typing: Any, array: Any, index: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return builder.load(address(context, builder, signature, args), align=4)

        return (_VECTORS[array.dtype](array, types.intp), emit) if array.layout == "C" else None

    def write(_typing: Any, array: Any, index: Any, value: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            builder.store(args[2], address(context, builder, signature, args), align=4)
            return context.get_dummy_value()

        signature = types.none(array, types.intp, _VECTORS[array.dtype])
        return (signature, emit) if array.layout == "C" else None

    return intrinsic(read), intrinsic(write)


def _splat(number: Any) -> Any:
    """The intrinsic that puts one `number` in every lane."""
    kind = _VECTORS[number]

    def emit(builder: Any, value: Any) -> Any:
        first = builder.insert_element(kind.llvm(ir.Undefined), value, ir.IntType(32)(0))
        return _shuffle(builder, first, first, [0] * kind.llvm.count)

    return intrinsic(lambda _typing, value: _operation(kind(number), emit))


def _by_llvm(name: str, kind: Any, n_arguments: int) -> Any:
    def emit(builder: Any, *args: Any) -> Any:
        function = ir.FunctionType(kind.llvm, [kind.llvm] * n_arguments)
        full_name = f"llvm.{name}.v{kind.llvm.count}{kind.llvm.element.intrinsic_name}"
        return builder.call(
            cgutils.get_or_insert_function(builder.module, function, full_name), args
        )

    return _operation(kind(*[kind] * n_arguments), emit)


def _if_above(_typing: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """`then` in the lanes where a > b, and `otherwise` in the rest."""

    def emit(builder: Any, left: Any, right: Any, yes: Any, no: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", left, right), yes, no)

    return _operation(a(a, a, a, a), emit)


def _next_lanes(_typing: Any, low: Any, high: Any) -> Any:
    """Each lane's upper neighbour: lanes 1 to 15 of `low`, then lane 0 of `high`."""
    return _operation(
        vector(vector, vector), lambda builder, a, b: _shuffle(builder, a, b, range(1, LANES + 1))
    )


def _even_lanes(_typing: Any, low: Any, high: Any) -> Any:
    """Every second lane of `low`, and then of `high`."""
    lanes = range(0, 2 * LANES, 2)
    return _operation(vector(vector, vector), lambda builder, a, b: _shuffle(builder, a, b, lanes))


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _across_lanes(combine: Callable[..., Any]) -> Any:
    """The intrinsic that folds a vector into one number, half onto half."""

    def emit(builder: Any, value: Any) -> Any:
        for half in (8, 4, 2, 1):
            other = _shuffle(builder, value, value, (lane ^ half for lane in range(LANES)))
            value = combine(builder, value, other)
        return builder.extract_element(value, ir.IntType(32)(0))

    return intrinsic(lambda _typing, a: _operation(types.float32(vector), emit))


def _lanes_from(_typing: Any, a: Any, b: Any) -> Any:
    """An integer whose bit i is set where lane i of `a` is at least that of `b`."""

    def emit(builder: Any, left: Any, right: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered(">=", left, right), ir.IntType(LANES))
        return builder.zext(bits, ir.IntType(64))

    return _operation(types.int64(vector, vector), emit)


def _lowest_bit(_typing: Any, bits: Any) -> Any:
    """The number of the lowest bit that is set, or 64."""
    return _operation(
        types.int64(types.int64), lambda builder, value: builder.cttz(value, ir.IntType(1)(0))
    )


def _count_bits(_typing: Any, bits: Any) -> Any:
    return _operation(types.int64(types.int64), lambda builder, value: builder.ctpop(value))


load, store = _memory(in_vectors=True)  # the index counts vectors
load_at, store_at = _memory(in_vectors=False)  # the index counts elements
splat, splat_double = _splat(types.float32), _splat(types.float64)
fma = intrinsic(lambda _typing, a, b, c: _by_llvm("fmuladd", a, 3))  # a * b + c
magnitude = intrinsic(lambda _typing, a: _by_llvm("fabs", a, 1))
square_root = intrinsic(lambda _typing, a: _by_llvm("sqrt", a, 1))
maximum = intrinsic(lambda _typing, a, b: _operation(a(a, a), _larger))
if_above, next_lanes, even_lanes, lanes_from, lowest_bit, count_bits = map(
    intrinsic, (_if_above, _next_lanes, _even_lanes, _lanes_from, _lowest_bit, _count_bits)
)
lanes_max = _across_lanes(_larger)
lanes_sum = _across_lanes(lambda builder, a, b: builder.fadd(a, b))


@inline
def half_tanh(x: Any) -> Any:
    """The logistic function of 2x, less the offset of 0.5 that would swamp quiet sounds.

    Lambert's continued fraction, within 1e-5.
    """
    high, low = splat(6.3), splat(-6.3)
    x = if_above(x, high, high, if_above(low, x, low, x))
    square = x * x
    above, below = splat(1), splat(90)
    for a, b in ((990, 27720), (135135, 1891890), (4729725, 32432400), (34459425, 68918850)):
        above, below = fma(above, square, splat(a)), fma(below, square, splat(b))
    return x * above / below


def aligned_zeros(*shape: int) -> np.ndarray:
    """A float32 array that starts on a cache line, so that no whole vector straddles two."""
    size = math.prod(shape)
    spare = np.zeros(size + LANES, dtype=np.float32)
    first = -spare.ctypes.data % (4 * LANES) // 4
    return spare[first : first + size].reshape(shape)


def _define(symbol: Callable[..., Any], instruction: str) -> None:
    apply = intrinsic(
        lambda _typing, a, b: _operation(
            a(a, a), lambda builder, x, y: getattr(builder, instruction)(x, y)
        )
    )
    overload(symbol)(
        lambda a, b: (lambda a, b: apply(a, b)) if a == b and isinstance(a, VectorType) else None
    )


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")

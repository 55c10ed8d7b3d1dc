"""A Numba number type that holds one value for each of `LANES` samples.

Arithmetic on it is LLVM vector arithmetic. So a kernel written for one sample runs on a block of
samples with the CPU's vector instructions, at any width, and needs no luck with the optimiser.
"""

import operator
from collections.abc import Callable
from functools import partial
from itertools import product
from math import prod
from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, models, register_model

LANES = 32
REORDER = ("contract", "reassoc", "nsz")  # lets a sum use vector instructions; NaN stays detectable

# Arithmetic keeps its written order. With fastmath, a loop that also stores would round one way
# or another depending on how close its arrays happen to lie in memory.
# Helpers have no wrappers for Python to call, which shortens compilation.
_HELPER = {"error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
jit = njit(**_HELPER)
inlined = njit(forceinline=True, **_HELPER)  # only then are Lanes passed in registers
reordered = njit(forceinline=True, fastmath=set(REORDER), **_HELPER)

Lanes = Any  # for annotations: the type exists only inside compiled code

_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_BITS = ir.VectorType(ir.IntType(64), LANES)
_CACHE_LINE = 64


class LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_lanes = LanesType()


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: LanesType) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def blocks(*shape: int) -> np.ndarray:
    """Zeros shaped (*shape, LANES) that start on a cache line, where vector loads are quickest."""
    size = LANES * prod(shape)
    buffer = np.zeros(size + _CACHE_LINE // 8)
    start = -buffer.ctypes.data % _CACHE_LINE // 8
    return buffer[start : start + size].reshape(*shape, LANES)


@intrinsic
def as_lanes(_: Any, array: Any) -> Any:
    """View `blocks(*shape)` as an array of Lanes. The view does not keep the array alive."""
    view_type = types.Array(_lanes, array.ndim - 1, "C", aligned=False)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        source = context.make_array(array)(context, builder, arguments[0])
        view = context.make_array(view_type)(context, builder)
        context.populate_array(
            view,
            data=builder.bitcast(source.data, _VECTOR.as_pointer()),
            shape=cgutils.unpack_tuple(builder, source.shape)[:-1],
            strides=cgutils.unpack_tuple(builder, source.strides)[:-1],
            itemsize=8 * LANES,
            meminfo=None,
        )
        return view._getvalue()

    return view_type(array), emit


def _spread(context: Any, builder: Any, value: Any, numba_type: Any) -> Any:
    if numba_type == _lanes:
        return value
    index = ir.IntType(32)
    number = context.cast(builder, value, numba_type, types.float64)
    first = builder.insert_element(_VECTOR(None), number, index(0))
    return builder.shuffle_vector(first, first, ir.VectorType(index, LANES)(None))


def _define(function: Callable, emit: Callable, arity: int, result: Any = _lanes) -> None:
    """Teach Numba `function` on Lanes. Plain numbers among its arguments fill every lane."""

    @infer_global(function)
    class _Typing(AbstractTemplate):
        def generic(self, arguments: Any, _: Any) -> Any:
            if _lanes in arguments or function is spread:
                return result(*map(types.unliteral, arguments))
            return None

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pairs = zip(arguments, signature.args)
        return emit(builder, *(_spread(context, builder, *pair) for pair in pairs))

    for kinds in product((LanesType, types.Number), repeat=arity):
        if LanesType in kinds or function is spread:
            lower_builtin(function, *kinds)(lower)


def _call(builder: Any, name: str, *arguments: Any, flags: tuple[str, ...] = ()) -> Any:
    types_ = [argument.type for argument in arguments]
    signature = ir.FunctionType(types_[0], types_)
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.v{LANES}f64")
    return builder.call(function, arguments, fastmath=flags)


def spread(number: float) -> Lanes:
    """The number in every lane."""


def total(values: Lanes) -> Any:
    """The sum over the lanes."""


def if_less(left: Lanes, right: Lanes, then: Lanes, otherwise: Lanes) -> Lanes:
    """`then` in the lanes where left < right, `otherwise` in the rest, NaN included."""


def power_of_two(exponent: Lanes) -> Lanes:
    """2 to a whole power between -1022 and 1023."""


def _emit_total(builder: Any, values: Any) -> Any:
    return _call(builder, "vector.reduce.fadd", ir.DoubleType()(-0.0), values, flags=REORDER)


def _emit_if_less(builder: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", left, right), then, otherwise)


def _emit_power_of_two(builder: Any, exponent: Any) -> Any:
    # Adding 2^52 leaves the biased exponent in the low bits, from where it shifts into place.
    biased = builder.fadd(exponent, _VECTOR([2.0**52 + 1023] * LANES))
    return builder.bitcast(
        builder.shl(builder.bitcast(biased, _BITS), _BITS([52] * LANES)), _VECTOR
    )


_define(spread, lambda builder, values: values, 1)
_define(total, _emit_total, 1, types.float64)
_define(if_less, _emit_if_less, 4)
_define(power_of_two, _emit_power_of_two, 1)
_define(operator.neg, ir.IRBuilder.fneg, 1)
_define(abs, lambda builder, values: _call(builder, "fabs", values), 1)
_define(np.sqrt, lambda builder, values: _call(builder, "sqrt", values), 1)
_define(np.rint, lambda builder, values: _call(builder, "rint", values), 1)
for _instruction, _functions in {
    ir.IRBuilder.fadd: (operator.add, operator.iadd),
    ir.IRBuilder.fsub: (operator.sub, operator.isub),
    ir.IRBuilder.fmul: (operator.mul, operator.imul),
    ir.IRBuilder.fdiv: (operator.truediv, operator.itruediv),
}.items():
    for _function in _functions:
        _define(_function, partial(_instruction, flags=("contract",)), 2)

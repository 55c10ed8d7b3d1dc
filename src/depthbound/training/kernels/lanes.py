"""A Numba number type that holds one value for each sample of a block, in either precision.

Arithmetic on it is LLVM vector arithmetic. So a kernel written for one sample runs on a block of
samples with the CPU's vector instructions, at any width, and needs no luck with the optimiser.
"""

import operator
from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, models, register_model
from numpy.typing import DTypeLike

LANES_BYTES = 256  # four AVX-512 registers, whose instructions overlap
REORDER = ("contract", "reassoc", "nsz")  # lets a sum use vector instructions; NaN stays detectable

# Arithmetic keeps its written order. With fastmath, a loop that also stores would round one way
# or another depending on how close its arrays happen to lie in memory.
# Helpers have no wrappers for Python to call, which shortens compilation. They allocate nothing,
# and so do without Numba's runtime and its atomic reference counts.
HELPER = {
    "error_model": "numpy",
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
    "_nrt": False,
}
jit = njit(**HELPER)
inlined = njit(forceinline=True, **HELPER)  # only then are Lanes passed in registers
# Numba optimises a function's callees anew with each caller. One that is merged into its caller
# before typing saves such a round, which matters above the large kernel.
merged = njit(inline="always", **HELPER)
reordered = njit(forceinline=True, fastmath=set(REORDER), **HELPER)

Lanes = Any  # for annotations: the type exists only inside compiled code


def lane_count(precision: DTypeLike) -> int:
    return LANES_BYTES // np.dtype(precision).itemsize


class LanesType(types.Type):
    def __init__(self, number: types.Float, parts: int = 1) -> None:
        """With `parts` above 1, it has only 1/parts of a block's lanes."""
        super().__init__(name=f"Lanes({number}, {parts})")
        self.number = number
        element = ir.DoubleType() if number == types.float64 else ir.FloatType()
        self.vector = ir.VectorType(element, lane_count(number.name) // parts)


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: LanesType) -> None:
        super().__init__(manager, numba_type, numba_type.vector)


def _spread(context: Any, builder: Any, lanes: LanesType, value: Any, numba_type: Any) -> Any:
    if numba_type == lanes:
        return value
    index, number = ir.IntType(32), context.cast(builder, value, numba_type, lanes.number)
    first = builder.insert_element(lanes.vector(None), number, index(0))
    return builder.shuffle_vector(first, first, ir.VectorType(index, lanes.vector.count)(None))


def _first_lanes(numba_types: Any) -> Any:
    return next((each for each in numba_types if isinstance(each, LanesType)), None)


def _define(function: Callable, emit: Callable, arity: int, gives_number: bool = False) -> None:
    """Teach Numba `function` on Lanes. Plain numbers among its arguments fill every lane."""

    @infer_global(function)
    class _Typing(AbstractTemplate):
        def generic(self, arguments: Any, _: Any) -> Any:
            if lanes := _first_lanes(arguments):
                return (lanes.number if gives_number else lanes)(*map(types.unliteral, arguments))
            return None

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        spread = partial(_spread, context, builder, _first_lanes(signature.args))
        return emit(builder, *map(spread, arguments, signature.args))

    for kinds in product((LanesType, types.Number), repeat=arity):
        if LanesType in kinds:
            lower_builtin(function, *kinds)(lower)


def _call(
    name: str, builder: Any, *arguments: Any, result: Any = None, flags: tuple[str, ...] = ()
) -> Any:
    vector = arguments[-1].type
    signature = ir.FunctionType(
        result or arguments[0].type, [argument.type for argument in arguments]
    )
    name = f"llvm.{name}.v{vector.count}{vector.element.intrinsic_name}"
    function = cgutils.get_or_insert_function(builder.module, signature, name)
    return builder.call(function, arguments, fastmath=flags)


def full_like(lanes: Lanes, number: Any) -> Lanes:
    """The number in every lane."""


def total(values: Lanes) -> Any:
    """The sum over the lanes."""


def largest(values: Lanes) -> Any:
    """The maximum over the lanes."""


def if_less(left: Lanes, right: Lanes, then: Lanes, otherwise: Lanes) -> Lanes:
    """`then` in the lanes where left < right, `otherwise` in the rest, NaN included."""


def power_of_two(exponent: Lanes) -> Lanes:
    """2 to a whole power, within the range of normal numbers."""


def exponent_of(values: Lanes) -> Lanes:
    """⌊log₂⌋ of positive normal numbers."""


def _emit_total(builder: Any, values: Any) -> Any:
    return _call("vector.reduce.fadd", builder, values.type.element(-0.0), values, flags=REORDER)


def _emit_largest(builder: Any, values: Any) -> Any:
    return _call("vector.reduce.fmax", builder, values, result=values.type.element)


def _emit_if_less(builder: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", left, right), then, otherwise)


def _format_of(values: Any) -> tuple[Any, int, int]:
    """The integer vector of the same size, the bits of the mantissa, and the exponent's bias."""
    info = np.finfo(f"f{LANES_BYTES // values.type.count}")
    return ir.VectorType(ir.IntType(info.bits), values.type.count), info.nmant, info.maxexp - 1


def _emit_power_of_two(builder: Any, exponent: Any) -> Any:
    # Adding 2^mantissa leaves the biased exponent in the low bits, from where it shifts into place.
    (bits, mantissa, bias), vector = _format_of(exponent), exponent.type
    biased = builder.fadd(exponent, vector([2.0**mantissa + bias] * vector.count))
    shifted = builder.shl(builder.bitcast(biased, bits), bits([mantissa] * vector.count))
    return builder.bitcast(shifted, vector)


def _emit_exponent_of(builder: Any, values: Any) -> Any:
    bits, mantissa, bias = _format_of(values)
    biased = builder.lshr(builder.bitcast(values, bits), bits([mantissa] * bits.count))
    return builder.sitofp(builder.sub(biased, bits([bias] * bits.count)), values.type)


_define(full_like, lambda builder, _, values: values, 2)
_define(total, _emit_total, 1, gives_number=True)
_define(largest, _emit_largest, 1, gives_number=True)
_define(if_less, _emit_if_less, 4)
_define(power_of_two, _emit_power_of_two, 1)
_define(exponent_of, _emit_exponent_of, 1)
_define(operator.neg, ir.IRBuilder.fneg, 1)
for _function in (np.fabs, np.sqrt, np.rint):
    _define(_function, partial(_call, _function.__name__), 1)
for _instruction, _operators in {
    ir.IRBuilder.fadd: (operator.add, operator.iadd),
    ir.IRBuilder.fsub: (operator.sub, operator.isub),
    ir.IRBuilder.fmul: (operator.mul, operator.imul),
    ir.IRBuilder.fdiv: (operator.truediv, operator.itruediv),
}.items():
    for _operator in _operators:
        _define(_operator, partial(_instruction, flags=("contract",)), 2)

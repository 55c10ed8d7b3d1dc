"""Arrays of Lanes, and views that cost nothing because they do not keep their array alive."""

from math import prod
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import DTypeLike

from depthbound.training.kernels.lanes import LANES_BYTES, LanesType, lane_count

_CACHE_LINE = 64


def blocks(*shape: int, precision: DTypeLike = float) -> np.ndarray:
    """Zeros shaped (*shape, lanes) that start on a cache line, where vector loads are quickest."""
    size = LANES_BYTES * prod(shape)
    buffer = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -buffer.ctypes.data % _CACHE_LINE
    return buffer[start : start + size].view(precision).reshape(*shape, lane_count(precision))


def block_count(numbers: int, precision: DTypeLike = float) -> int:
    return -(-numbers // lane_count(precision))


def _view(context: Any, builder: Any, view_type: Any, data: Any, shape: list) -> Any:
    view = context.make_array(view_type)(context, builder)
    item = context.get_data_type(view_type.dtype)
    strides = [context.get_constant(types.intp, context.get_abi_sizeof(item))]
    for size in shape[:0:-1]:
        strides.insert(0, builder.mul(strides[0], size))
    data = builder.bitcast(data, item.as_pointer())
    context.populate_array(
        view, data=data, shape=shape, strides=strides, itemsize=strides[-1], meminfo=None
    )
    return view._getvalue()


@intrinsic
def as_lanes(_: Any, array: Any) -> Any:
    """View `blocks(*shape)` as an array of Lanes."""
    view_type = types.Array(LanesType(array.dtype), array.ndim - 1, "C", aligned=False)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        source = context.make_array(array)(context, builder, arguments[0])
        shape = cgutils.unpack_tuple(builder, source.shape)[:-1]
        return _view(context, builder, view_type, source.data, shape)

    return view_type(array), emit


@intrinsic(prefer_literal=True)
def in_parts(_: Any, vector: Any, parts: Any) -> Any:
    """View a vector of Lanes as a matrix, whose rows hold each Lanes in so many parts."""
    part = LanesType(vector.dtype.number, parts.literal_value)
    view_type = types.Array(part, 2, "C", aligned=False)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        source = context.make_array(vector)(context, builder, arguments[0])
        return _view(context, builder, view_type, source.data, [source.nitems, arguments[1]])

    return view_type(vector, parts), emit


@intrinsic
def matrix_in(_: Any, vector: Any, slot: Any, offset: Any) -> Any:
    """The matrix that lies in `slot` of the vector, counted from `offset`."""
    view_type = types.Array(vector.dtype, 2, "C", aligned=vector.aligned)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        source = context.make_array(vector)(context, builder, arguments[0])
        start, *shape = cgutils.unpack_tuple(builder, arguments[1])
        data = builder.gep(source.data, [builder.add(start, arguments[2])])
        return _view(context, builder, view_type, data, shape)

    return view_type(vector, slot, types.intp), emit

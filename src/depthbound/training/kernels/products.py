"""Matrix products on Lanes. Four rows at a time share each load, which keeps the FMA units busy."""

from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic

from depthbound.training.kernels.lanes import Lanes, inlined, jit, total
from depthbound.training.kernels.views import in_parts

TILE = 4
_HAS_AVX512 = not config.CPU_NAME and bool(binding.get_host_cpu_features().get("avx512f"))
_REGISTERS = 4 if _HAS_AVX512 else 8  # in one Lanes
_PARTS = 1 if _HAS_AVX512 else 4  # of a Lanes, so that a tile of sums takes half of the registers


def _pick(builder: Any, left: Any, right: Any, positions: Any) -> Any:
    mask = ir.VectorType(ir.IntType(32), len(positions))(list(map(int, positions)))
    return builder.shuffle_vector(left, right, mask)


def _fold(builder: Any, left: Any, right: Any, groups: int, period: int) -> Any:
    """Halve the partial sums in two vectors, and interleave them in runs of `period` entries."""
    positions = np.arange(2 * left.type.count).reshape(2, groups, 2, period).transpose(2, 1, 0, 3)
    halves = (_pick(builder, left, right, half.ravel()) for half in positions)
    return builder.fadd(*halves)


@intrinsic
def _add_totals(_: Any, matrix: Any, row: Any, column: Any, tile: Any) -> Any:
    """matrix[row, column + n] += total(tile[n]), with the sums sharing their shuffles."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def add_pieces(vector: Any, pieces: int) -> Any:
            parts = np.arange(vector.type.count).reshape(pieces, -1)
            result, *others = (_pick(builder, vector, vector, part) for part in parts)
            for other in others:
                result = builder.fadd(result, other, flags=("contract",))
            return result

        a, b, c, d = (
            add_pieces(v, _REGISTERS) for v in cgutils.unpack_tuple(builder, arguments[3])
        )
        count = a.type.count
        pairs = _fold(builder, a, b, count // 2, 1), _fold(builder, c, d, count // 2, 1)
        sums = _fold(builder, *pairs, count // 4, 2)
        while sums.type.count > TILE:
            sums = add_pieces(sums, 2)
        array = context.make_array(matrix)(context, builder, arguments[0])
        entry = cgutils.get_item_pointer(context, builder, matrix, array, arguments[1:3])
        entries = builder.bitcast(entry, sums.type.as_pointer())
        builder.store(builder.fadd(builder.load(entries, align=1), sums), entries, align=1)

    return types.void(matrix, types.intp, types.intp, tile), emit


@jit
def _add_product_tiles(out: Lanes, base: Lanes, matrix: np.ndarray, x: Lanes, rows: int) -> None:
    out, base, x = in_parts(out, _PARTS), in_parts(base, _PARTS), in_parts(x, _PARTS)
    for tile in range(rows // TILE):
        i = TILE * tile
        for n in range(_PARTS):
            a, b, c, d = base[i, n], base[i + 1, n], base[i + 2, n], base[i + 3, n]
            for j in range(matrix.shape[1]):
                value = x[j, n]
                a += matrix[i, j] * value
                b += matrix[i + 1, j] * value
                c += matrix[i + 2, j] * value
                d += matrix[i + 3, j] * value
            out[i, n], out[i + 1, n], out[i + 2, n], out[i + 3, n] = a, b, c, d


@inlined
def add_product(out: Lanes, base: Lanes, matrix: np.ndarray, x: Lanes, rows: int) -> None:
    """out = base + matrix·x, in the first `rows` rows."""
    tiled = rows - rows % TILE
    if tiled:
        _add_product_tiles(out, base, matrix, x, tiled)
    for i in range(np.uintp(tiled), np.uintp(rows)):
        value = base[i]
        for j in range(matrix.shape[1]):
            value += matrix[i, j] * x[j]
        out[i] = value


@jit
def _add_outer_tiles(matrix: np.ndarray, left: Lanes, right: Lanes) -> None:
    for tile in range(matrix.shape[1] // TILE):
        j = TILE * tile
        a, b, c, d = right[j], right[j + 1], right[j + 2], right[j + 3]
        for i in range(len(matrix)):
            value = left[i]
            _add_totals(matrix, i, j, (value * a, value * b, value * c, value * d))


@inlined
def add_outer(matrix: np.ndarray, left: Lanes, right: Lanes) -> None:
    """matrix += left·rightᵀ, summed over the lanes."""
    rows, columns = matrix.shape
    tiled = columns - columns % TILE
    if tiled:
        _add_outer_tiles(matrix, left, right)
    for j in range(np.uintp(tiled), np.uintp(columns)):
        for i in range(rows):
            matrix[i, j] += total(left[i] * right[j])

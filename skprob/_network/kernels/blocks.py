"""Transpose a square block of a float32 matrix in vector registers."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from skprob._jit.vectors import REGISTER, address_in, define
from skprob._network.kernels.signatures import MATRIX
from skprob._typing import Array

BLOCK = REGISTER.count


def flip_block(source: Array, top: int, left: int, out: Array, row: int, column: int) -> None:
    """Write the block whose corner is at (top, left), transposed, at (row, column)."""
    block = source[top : top + BLOCK, left : left + BLOCK]
    out[row : row + BLOCK, column : column + BLOCK] = block.T


def _flip_block(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """Each round interleaves the upper rows with the lower ones, like a riffled pack of cards."""

    def rows_at(array: Any, top: Any, left: Any) -> list[Any]:
        ends = left, builder.add(left, cgutils.intp_t(BLOCK))
        rows = ([builder.add(top, cgutils.intp_t(i))] for i in range(BLOCK))
        firsts = (address_in(context, builder, MATRIX, array, row, *ends) for row in rows)
        return [builder.bitcast(first, REGISTER.as_pointer()) for first in firsts]

    riffle = [lane for i in range(BLOCK) for lane in (i, BLOCK + i)]
    halves = list(map(ir.VectorType(ir.IntType(32), BLOCK), (riffle[:BLOCK], riffle[BLOCK:])))
    rows = [builder.load(row, align=4) for row in rows_at(*args[:3])]
    for _ in range(BLOCK.bit_length() - 1):
        pairs = zip(rows, rows[BLOCK // 2 :], strict=False)
        rows = [builder.shuffle_vector(*pair, half) for pair in pairs for half in halves]
    for values, row in zip(rows, rows_at(*args[3:]), strict=True):
        builder.store(values, row, align=4)
    return context.get_dummy_value()


define(flip_block, [types.void(*[MATRIX, types.int64, types.int64] * 2)], _flip_block)

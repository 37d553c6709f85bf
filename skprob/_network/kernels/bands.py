"""A strip and a half, in three vector registers.

A row of that width would take two strips, of which the second is half empty and costs as much as
the first. So the loops that matter most are helpers, which take either `band()` or a strip, and
are compiled for both. A band is a whole row, and takes +, − and *. With AVX-512 it holds the 48
units of the usual first layer.
"""

import operator
from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, register_model

from skprob._jit.strips import padded, zeros_for
from skprob._jit.vectors import ARITHMETIC, REGISTER, address_in, define, repeated

BAND = 3 * REGISTER.count


def band() -> slice:
    return slice(0, BAND)


# The rest teaches Numba what this means.


class _Band(types.Type):
    """A place, of which there is nothing to know when the code runs."""


class _Numbers(types.Type):
    """Those in a band. LLVM would take one vector of this length apart into single numbers."""


_BAND, _NUMBERS, _REGISTERS = _Band("band"), _Numbers("numbers"), ir.ArrayType(REGISTER, 3)

register_model(_Band)(models.OpaqueModel)
register_model(_Numbers)(lambda dmm, of: models.PrimitiveModel(dmm, of, _REGISTERS))


def _locate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    row, ends = builder.extract_value(args[1], 0), map(cgutils.intp_t, (0, BAND))
    first = address_in(context, builder, signature.args[0], args[0], [row], *ends)
    return builder.bitcast(first, _REGISTERS.as_pointer())


def _read(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.load(_locate(context, builder, signature, args), align=4)


def _write(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    builder.store(args[2], _locate(context, builder, signature, args), align=4)
    return context.get_dummy_value()


def _by_register(emit: Callable[..., Any], _: Any, builder: Any, __: Any, args: Any) -> Any:
    operands = [
        cgutils.unpack_tuple(builder, x, 3)
        if x.type == _REGISTERS
        else [repeated(builder, x, REGISTER.count)] * 3
        for x in args
    ]
    return cgutils.pack_array(builder, list(map(partial(emit, builder), *operands)))


_PLACE = types.float32[:, ::1], types.Tuple([types.int64, _BAND])
_MIXES = [_NUMBERS(*mix) for mix in product([_NUMBERS, types.float32], repeat=2) if _NUMBERS in mix]

define(band, [_BAND()], lambda context, *_: context.get_dummy_value())
define(padded, [_BAND(_BAND)], lambda context, *_: context.get_dummy_value())
define(zeros_for, [_NUMBERS(_BAND)], lambda *_: _REGISTERS(None))
define(operator.getitem, [_NUMBERS(*_PLACE)], _read)
define(operator.setitem, [types.void(*_PLACE, _NUMBERS)], _write)
for _function, _emit in ARITHMETIC.items():
    define(_function, _MIXES, partial(_by_register, _emit))

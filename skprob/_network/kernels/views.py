"""Views into contiguous float32 arrays, for compiled code.

Numba's own slices and `reshape` allow for every negative, excessive or unknown size, in code that
takes long to compile. These trust their arguments, and do not keep the array alive.
"""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from skprob._network.kernels.signatures import MATRIX
from skprob._typing import Array


def as_matrix(flat: Array, start: Any, rows: Any, columns: Any) -> Array:
    return flat[start : start + rows * columns].reshape((rows, columns))


def between(array: Array, start: Any, stop: Any) -> Array:
    return array[start:stop]


# The rest teaches Numba what these mean.

type_callable(as_matrix)(lambda _: lambda flat, start, rows, columns: MATRIX)
type_callable(between)(lambda _: lambda array, start, stop: array)


def _view(context: Any, builder: Any, of: Any, data: Any, shape: list[Any]) -> Any:
    size = context.get_constant(types.intp, 4)
    strides = [builder.mul(size, length) for length in shape[1:]] + [size]
    view = context.make_array(of)(context, builder)
    context.populate_array(
        view, data=data, shape=shape, strides=strides, itemsize=size, meminfo=None
    )
    return view._getvalue()


@lower_builtin(as_matrix, types.float32[::1], types.int64, types.int64, types.int64)
def _as_matrix(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    flat, start, *shape = args
    data = context.make_array(signature.args[0])(context, builder, flat).data
    return _view(context, builder, MATRIX, builder.gep(data, [start]), shape)


@lower_builtin(between, types.float32[::1], types.int64, types.int64)
@lower_builtin(between, MATRIX, types.int64, types.int64)
def _between(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    of, (whole, start, stop) = signature.args[0], args
    array = context.make_array(of)(context, builder, whole)
    _, *columns = cgutils.unpack_tuple(builder, array.shape)
    data = builder.gep(array.data, [builder.mul(start, *columns) if columns else start])
    return _view(context, builder, of, data, [builder.sub(stop, start), *columns])

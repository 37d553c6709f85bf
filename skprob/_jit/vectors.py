"""The machine code of `strips.py`: types for Numba, and LLVM's vector instructions."""

import operator
from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.core.imputils import RefType, iternext_impl
from numba.core.typing.templates import ConcreteTemplate, infer_global
from numba.extending import lower_builtin, models, register_model

from skprob._jit.strips import (
    if_above,
    inverse_root,
    max_of,
    padded,
    prefetch,
    strip,
    strips,
    sum_of,
    zeros,
    zeros_for,
)

_FEATURES = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
WIDTH = 32 if "+avx512f" in _FEATURES else 16  # A product's six sums must fit in the registers.


class _Strips(types.SimpleIteratorType):
    """A pointer to the next strip."""


class _Strip(types.Type):
    """A start and a stop, which may lie beyond the strip's own end."""


class _Values(types.Type):
    """The numbers in a strip."""


_HALF = WIDTH // 2  # one register, which needs no mask
_STRIP = _Strip("strip")
_STRIPS, _SINGLES, _DOUBLES = _Strips("strips", _STRIP), _Values("singles"), _Values("doubles")
_INT32, _INT64, _FLOAT = ir.IntType(32), ir.IntType(64), ir.FloatType()
_VECTORS = {_SINGLES: ir.VectorType(_FLOAT, WIDTH), _DOUBLES: ir.VectorType(ir.DoubleType(), WIDTH)}
_NUMBERS = {_SINGLES: types.float32, _DOUBLES: types.float64}
_ENDS, REGISTER = ir.LiteralStructType([_INT64, _INT64]), ir.VectorType(_FLOAT, _HALF)
ARITHMETIC = {
    getattr(operator, form + name): partial(getattr(ir.IRBuilder, f"f{name}"), flags=("contract",))
    for form, name in product(["", "i"], ["add", "sub", "mul"])
}

register_model(_Strips)(lambda dmm, of: models.PrimitiveModel(dmm, of, _ENDS.as_pointer()))
register_model(_Strip)(lambda dmm, of: models.PrimitiveModel(dmm, of, _ENDS))
register_model(_Values)(lambda dmm, of: models.PrimitiveModel(dmm, of, _VECTORS[of]))


def define(function: Any, signatures: list[Any], emit: Callable[..., Any]) -> None:
    """Compile calls with these signatures to the code that `emit` writes."""
    infer_global(function)(type("Strips", (ConcreteTemplate,), {"cases": signatures}))
    for signature in signatures:
        lower_builtin(function, *signature.args)(emit)


def _arithmetic(
    function: Any, arity: int, emit: Callable[..., Any], values: Any = _SINGLES, result: Any = None
) -> None:
    """Define a function of strips, among which a number stands for a strip full of it."""

    def on_vectors(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return emit(builder, *(x if x.type == vector else repeated(builder, x) for x in args))

    vector, number = _VECTORS[values], _NUMBERS[values]
    mixes = [mix for mix in product([values, number], repeat=arity) if set(mix) != {number}]
    define(function, [(result or values)(*mix) for mix in mixes], on_vectors)


def repeated(builder: Any, number: Any, count: int = WIDTH) -> Any:
    blank = ir.VectorType(number.type, count)(None)
    first = builder.insert_element(blank, number, _INT32(0))
    return builder.shuffle_vector(first, blank, ir.VectorType(_INT32, count)(None))


def _llvm(builder: Any, name: str, result: Any, *args: Any, flags: tuple[str, ...] = ()) -> Any:
    signature = ir.FunctionType(result, [arg.type for arg in args])
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}")
    return builder.call(function, args, fastmath=flags)


def _suffix(vector: Any) -> str:
    return f"v{WIDTH}{vector.element.intrinsic_name}"


def _sum_of(builder: Any, x: Any) -> Any:
    name = f"vector.reduce.fadd.{_suffix(x.type)}"
    return _llvm(builder, name, x.type.element, x.type.element(0), x, flags=("reassoc",))


def _max_of(builder: Any, x: Any) -> Any:
    return _llvm(builder, f"vector.reduce.fmax.{_suffix(x.type)}", x.type.element, x)


def _inverse_root(builder: Any, x: Any) -> Any:
    root = _llvm(builder, f"sqrt.{_suffix(x.type)}", x.type, x, flags=("fast",))
    return builder.fdiv(x.type(1), root, flags=("fast",))


def _if_above(builder: Any, x: Any, limit: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", x, limit), then, otherwise)


def _strip(context: Any, builder: Any, signature: Any, ends: Any) -> Any:
    return cgutils.make_anonymous_struct(builder, ends)


def _padded(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    half, size = _INT64(_HALF), builder.sub(*cgutils.unpack_tuple(builder, *args, 2)[::-1])
    stop = builder.select(builder.icmp_signed("<=", size, half), half, _INT64(WIDTH))
    return cgutils.make_anonymous_struct(builder, [_INT64(0), stop])


def _strips(context: Any, builder: Any, signature: Any, ends: Any) -> Any:
    return cgutils.alloca_once_value(builder, cgutils.make_anonymous_struct(builder, ends))


@lower_builtin("iternext", _Strips)
@iternext_impl(RefType.UNTRACKED)
def _next_strip(context: Any, builder: Any, signature: Any, args: Any, result: Any) -> None:
    ends = builder.load(args[0])
    start, stop = cgutils.unpack_tuple(builder, ends, 2)
    result.set_valid(builder.icmp_signed("<", start, stop))
    result.yield_(ends)
    builder.store(builder.insert_value(ends, builder.add(start, _INT64(WIDTH)), 0), args[0])


def address_in(
    context: Any, builder: Any, of: Any, array: Any, row: list[Any], start: Any, stop: Any
) -> Any:
    """Where a range starts in a vector, or in one `row` of a matrix."""
    if context.enable_boundscheck:
        whole = context.make_array(of)(context, builder, array)
        for at in (start, builder.sub(stop, _INT64(1))):
            cgutils.get_item_pointer(context, builder, of, whole, [*row, at], boundscheck=True)
    field = partial(context.data_model_manager[of].get, builder, array)
    first = builder.gep(field("data"), [start])
    if row:
        first = builder.gep(first, [builder.mul(*row, builder.extract_value(field("shape"), 1))])
    return first


def _locate(context: Any, builder: Any, signature: Any, args: Any) -> tuple[Any, Any]:
    """A strip's address, and the length of the range from there on."""
    of = signature.args[0]
    *row, ends = cgutils.unpack_tuple(builder, args[1], 2) if of.ndim == 2 else [args[1]]
    start, stop = cgutils.unpack_tuple(builder, ends, 2)
    first = address_in(context, builder, of, args[0], row, start, stop)
    vector = ir.VectorType(context.get_data_type(of.dtype), WIDTH)
    return builder.bitcast(first, vector.as_pointer()), builder.sub(stop, start)


def _shared(builder: Any, emit: Callable[..., Any], result: Any, *args: Any) -> Any:
    """Write code once for each module, and leave it to LLVM to copy it to where it is used."""
    name = f"strip{emit.__name__}_{_suffix(args[0].type.pointee)}"
    signature = ir.FunctionType(result, [arg.type for arg in args])
    function = cgutils.get_or_insert_function(builder.module, signature, name)
    if function.is_declaration:
        function.linkage = "internal"
        function.attributes.add("alwaysinline")
        emit(ir.IRBuilder(function.append_basic_block()), *function.args)
    return builder.call(function, args)


def _lanes(count: int) -> Any:
    return ir.VectorType(_INT32, count)(list(range(count)))


def _lanes_below(builder: Any, size: Any) -> Any:
    sizes = repeated(builder, builder.trunc(size, _INT32))
    return builder.icmp_signed("<", _lanes(WIDTH), sizes)


def _load(builder: Any, address: Any, size: Any) -> None:
    with builder.if_then(builder.icmp_signed(">=", size, _INT64(WIDTH)), likely=True):
        builder.ret(builder.load(address, align=4))
    vector = address.type.pointee
    with builder.if_then(builder.icmp_signed("==", size, _INT64(_HALF))):
        half = ir.VectorType(vector.element, _HALF)
        values = builder.load(builder.bitcast(address, half.as_pointer()), align=4)
        builder.ret(builder.shuffle_vector(values, half(None), _lanes(WIDTH)))
    mask = _lanes_below(builder, size)
    name = f"masked.load.{_suffix(vector)}.p0{_suffix(vector)}"
    builder.ret(_llvm(builder, name, vector, address, _INT32(4), mask, vector(None)))


def _store(builder: Any, address: Any, size: Any, values: Any) -> None:
    with builder.if_then(builder.icmp_signed(">=", size, _INT64(WIDTH)), likely=True):
        builder.store(values, address, align=4)
        builder.ret_void()
    with builder.if_then(builder.icmp_signed("==", size, _INT64(_HALF))):
        half = builder.shuffle_vector(values, values, _lanes(_HALF))
        builder.store(half, builder.bitcast(address, half.type.as_pointer()), align=4)
        builder.ret_void()
    name = f"masked.store.{_suffix(values.type)}.p0{_suffix(values.type)}"
    _llvm(builder, name, ir.VoidType(), values, address, _INT32(4), _lanes_below(builder, size))
    builder.ret_void()


def _read(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    place = _locate(context, builder, signature, args)
    return _shared(builder, _load, _VECTORS[signature.return_type], *place)


def _write(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    _shared(builder, _store, ir.VoidType(), *_locate(context, builder, signature, args), args[2])
    return context.get_dummy_value()


def _prefetch(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    first = builder.bitcast(_locate(context, builder, signature, args)[0], cgutils.voidptr_t)
    for line in range(0, 4 * WIDTH, 64):
        address = builder.gep(first, [_INT64(line)])
        _llvm(builder, "prefetch.p0i8", ir.VoidType(), address, *map(_INT32, (0, 2, 1)))
    return context.get_dummy_value()


def _teach(values: Any) -> None:
    """Define reading, writing and arithmetic for one kind of strip."""
    number, vector = _NUMBERS[values], _VECTORS[values]
    places = [(number[::1], _STRIP), (number[:, ::1], types.Tuple([types.int64, _STRIP]))]
    define(operator.getitem, [values(*place) for place in places], _read)
    define(operator.setitem, [types.void(*place, values) for place in places], _write)
    define(zeros, [values(types.NumberClass(number))], lambda *_: vector(None))
    for function, emit in ARITHMETIC.items():
        _arithmetic(function, 2, emit, values)
    _arithmetic(if_above, 4, _if_above, values)
    _arithmetic(sum_of, 1, _sum_of, values, number)


define(strip, [_STRIP(types.int64, types.int64)], _strip)
define(prefetch, [types.void(types.float32[:, ::1], types.Tuple([types.int64, _STRIP]))], _prefetch)
define(padded, [_STRIP(_STRIP)], _padded)
define(zeros_for, [_SINGLES(_STRIP)], lambda *_: _VECTORS[_SINGLES](None))
define(strips, [_STRIPS(types.int64, types.int64)], _strips)
_teach(_SINGLES)
_teach(_DOUBLES)
_arithmetic(abs, 1, lambda builder, x: _llvm(builder, f"fabs.{_suffix(x.type)}", x.type, x))
_arithmetic(zeros, 0, lambda builder: _VECTORS[_SINGLES](None))
_arithmetic(inverse_root, 1, _inverse_root)
_arithmetic(max_of, 1, _max_of, _DOUBLES, types.float64)

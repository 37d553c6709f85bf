"""Numba's types for what skprob compiles, and the compiling itself."""

import gc
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar, get_type_hints

import numba
from numba import types
from numba.core.compiler_lock import global_compiler_lock

from skprob._jit import (
    KERNEL_SIGNATURE,
    OPTIONS,
    WRAPPER_SIGNATURE,
    jitable,
    run_kernel,
    run_wrapper,
)
from skprob._jit.cache import DiskCache
from skprob._jit.calls import register_caller
from skprob._jit.digest import digest_of
from skprob._jit.pipeline import Pipeline
from skprob._jit.vectors import define

_Function = TypeVar("_Function", bound=Callable[..., Any])

_MATRIX, _VECTOR = types.float64[:, :], types.float64[:]
_ARGUMENTS = _MATRIX, _MATRIX, _VECTOR, _VECTOR, _MATRIX, _VECTOR
ADDRESSES = types.intp[::1]
SIGNATURES = {
    KERNEL_SIGNATURE: types.void(*_ARGUMENTS),
    # A wrapper is a kernel that runs others. It first takes all the kernels, and a row for each of
    # its own calls: a position among them, and a range of its options.
    WRAPPER_SIGNATURE: types.void(ADDRESSES, types.int64[:, ::1], *_ARGUMENTS),
}
for _name, _run in (KERNEL_SIGNATURE, run_kernel), (WRAPPER_SIGNATURE, run_wrapper):
    register_caller(_run, SIGNATURES[_name])


def numba_type(record: Any) -> Any:
    """The type that Numba gives to instances of a named tuple, from its annotations."""

    def of_field(hint: Any) -> Any:
        if hint in (int, float, bool):
            return numba.typeof(hint())
        if hasattr(hint, "_fields"):
            return numba_type(hint)
        dtype, ndim = hint.__metadata__
        return types.Array(getattr(types, dtype), ndim, "C")

    hints = get_type_hints(record, include_extras=True).values()
    return types.BaseTuple.from_types(list(map(of_field, hints)), record)


def inlined(function: _Function) -> _Function:
    """Copy a helper into its callers. It may then return a view, and is not optimised twice."""
    return numba.njit(inline="always")(function)


def compile_function(
    function: Callable[..., Any], signature: Any, lengthy: bool = False, wrapped: bool = True
) -> Any:
    """Compile for a signature or the name of one, unless the disk cache already holds the code.

    Python can call only a function that is `wrapped`.
    """
    if numba.config.DISABLE_JIT:
        return function
    dispatcher = numba.njit(
        nogil=True, no_cfunc_wrapper=True, no_cpython_wrapper=not wrapped,
        _nrt=signature in SIGNATURES, pipeline_class=Pipeline, **OPTIONS,
    )(function)  # fmt: skip
    tools = jitable, inlined, register_caller, define, Pipeline.define_pipelines
    if digest := digest_of(function, *tools):
        # Numba names its files and symbols after the function, so versions stay apart.
        function.__qualname__ = f"{function.__name__}_{digest}"
        dispatcher._cache = DiskCache(function, digest, _announce if lengthy else None)
    with global_compiler_lock, _no_collecting():
        dispatcher.compile(SIGNATURES.get(signature, signature))
    dispatcher.disable_compile()
    return dispatcher


def address_of(dispatcher: Any) -> Any:
    if numba.config.DISABLE_JIT:
        return dispatcher
    (result,) = dispatcher.overloads.values()
    with global_compiler_lock:
        return result.library.get_pointer_to_function(result.fndesc.llvm_func_name)


@cache
def _announce() -> None:
    print(
        "skprob is compiling its training loop, which takes some seconds. The code is kept on disk "
        "for later fits.",
        file=sys.stderr,
        flush=True,
    )


@contextmanager
def _no_collecting() -> Iterator[None]:
    """Numba makes so many objects that searching them for garbage would add a tenth to its time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()

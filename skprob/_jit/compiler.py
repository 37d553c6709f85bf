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

from skprob._jit import KERNEL_SIGNATURE, OPTIONS, WRAPPER_SIGNATURE, jitable
from skprob._jit.cache import DiskCache
from skprob._jit.digest import digest_of

_Function = TypeVar("_Function", bound=Callable[..., Any])

_MATRIX, _VECTOR = types.float64[:, :], types.float64[:]
_ARGUMENTS = _MATRIX, _MATRIX, _VECTOR, _VECTOR, _MATRIX, _VECTOR
KERNEL = types.FunctionType(types.void(*_ARGUMENTS))
# A wrapper is a kernel that runs others. It first takes all the kernels, and a row for each of its
# own calls: a position among them, and a range of its options.
WRAPPER = types.FunctionType(types.void(types.ListType(KERNEL), types.int64[:, ::1], *_ARGUMENTS))
SIGNATURES = {KERNEL_SIGNATURE: KERNEL.signature, WRAPPER_SIGNATURE: WRAPPER.signature}


def numba_type(record: Any) -> Any:
    """The type that Numba gives to instances of a named tuple, from its annotations."""

    def of_field(hint: Any) -> Any:
        if hint in (int, float, bool):
            return numba.typeof(hint())
        dtype, ndim = hint.__metadata__
        return types.Array(getattr(types, dtype), ndim, "C")

    hints = get_type_hints(record, include_extras=True).values()
    return types.BaseTuple.from_types(list(map(of_field, hints)), record)


def inlined(function: _Function) -> _Function:
    """Copy a helper into its callers. It may then return a view, and is not optimised twice."""
    return numba.njit(inline="always")(function)


def compile_function(function: Callable[..., Any], signature: Any, lengthy: bool) -> Any:
    """Compile for a signature or the name of one, unless the disk cache already holds the code."""
    if numba.config.DISABLE_JIT:
        return function
    is_kernel = isinstance(signature, str)  # Only those are called through pointers.
    dispatcher = numba.njit(nogil=True, no_cfunc_wrapper=not is_kernel, **OPTIONS)(function)
    if digest := digest_of(function, jitable, inlined):
        # Numba names its files and symbols after the function, so versions stay apart.
        function.__qualname__ = f"{function.__name__}_{digest}"
        dispatcher._cache = DiskCache(function, digest, _announce if lengthy else None)
    with global_compiler_lock, _no_collecting():
        dispatcher.compile(SIGNATURES[signature] if is_kernel else signature)
    dispatcher.disable_compile()
    return dispatcher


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

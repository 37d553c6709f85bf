"""How skprob compiles: on first use, one signature a function, cached on disk."""

import hashlib
import inspect
import pkgutil
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, get_type_hints

import numba
from numba import types
from numba.extending import register_jitable

from skprob._typing import Array

_Function = TypeVar("_Function", bound=Callable[..., Any])

# Full fastmath would also remove the checks for NaN and infinity.
_OPTIONS = {"fastmath": {"reassoc", "contract", "nsz", "arcp"}, "error_model": "numpy"}
# Left as a call, a helper is another copy once the cache is loaded, and may round differently.
_HELPER_OPTIONS = _OPTIONS | {"forceinline": True}

_MATRIX, _VECTOR = types.float64[:, :], types.float64[:]
KERNEL_SIGNATURE = types.void(_MATRIX, _MATRIX, _VECTOR, _VECTOR, _MATRIX, _VECTOR)
KERNEL = types.FunctionType(KERNEL_SIGNATURE)
# A wrapper is a kernel that runs others. It first takes all the kernels, and a row for each of its
# own calls: a position among them, and a range of its options.
WRAPPER_SIGNATURE = types.void(types.ListType(KERNEL), types.int64[:, ::1], *KERNEL_SIGNATURE.args)


def numba_type(record: Any) -> Any:
    """The type that Numba gives to instances of a named tuple, from its annotations."""

    def of_field(hint: Any) -> Any:
        if hint in (int, float, bool):
            return numba.typeof(hint())
        dtype, ndim = hint.__metadata__
        return types.Array(getattr(types, dtype), ndim, "C")

    hints = get_type_hints(record, include_extras=True).values()
    return types.BaseTuple.from_types(list(map(of_field, hints)), record)


def jitable(function: _Function) -> _Function:
    """Let compiled code call `function`, which stays plain Python for every other caller."""
    return register_jitable(**_HELPER_OPTIONS)(function)


def in_place(function: _Function) -> _Function:
    """Like `jitable`, for a function that makes no array and returns none.

    It then need not count references to arrays, which would take half of a small step's time.
    """
    return register_jitable(**_HELPER_OPTIONS, _nrt=False)(function)


def viewing(function: _Function) -> _Function:
    """Let a function that works `in_place` call one that returns a view of an array."""
    return numba.njit(inline="always")(function)


class Compiled:
    """A function that is compiled for one signature when it is first used, and frees the GIL."""

    def __init__(self, function: Callable[..., Any], signature: Any) -> None:
        self.function = function
        self.signature = signature
        self._dispatcher: Any = None
        self._lock = threading.Lock()

    def __call__(self, *args: Any) -> Any:
        return self.dispatcher()(*args)

    def __reduce__(self) -> tuple[Any, ...]:
        if self.function.__module__.startswith("skprob."):
            return pkgutil.resolve_name, (f"{self.function.__module__}:{self.function.__name__}",)
        # A user's kernel may live in a notebook, which a worker process cannot import.
        return type(self), (self.function, self.signature)

    def dispatcher(self) -> Any:
        """The compiled function, in the form that other compiled code takes as an argument."""
        with self._lock:
            if self._dispatcher is None:
                self._dispatcher = self.function if numba.config.DISABLE_JIT else self._compile()
        return self._dispatcher

    def _compile(self) -> Any:
        # Numba watches only the function's own file, and names its cache after the function.
        # With a digest in that name, a change to a helper elsewhere makes a new cache.
        self.function.__qualname__ = f"{self.function.__name__}_{_digest(self.function)}"
        dispatcher = numba.njit(nogil=True, **_OPTIONS)(self.function)
        with suppress(RuntimeError):  # No folder is writable: compile in every process.
            dispatcher.enable_caching()
        dispatcher.compile(self.signature)
        dispatcher.disable_compile()
        return dispatcher


class Stage(NamedTuple):
    """One step of a loss, which may rewrite what the steps before it found."""

    kernel: Compiled
    options: Array
    y: Array | None = None  # columns of its own, in place of the encoded target
    calls: Sequence[tuple[Compiled, Array]] = ()  # the kernels that it runs, if it is a wrapper


def compiled(signature: Any) -> Callable[[Callable[..., Any]], Compiled]:
    """Decorate an entry point from Python into compiled code."""
    return lambda function: Compiled(function, signature)


def _digest(function: Callable[..., Any]) -> str:
    """A hash of the source files of `function` and of all the helpers that it reaches."""
    reached = [function]
    for caller in reached:
        for name in caller.__code__.co_names:
            callee = caller.__globals__.get(name)
            callee = getattr(callee, "py_func", callee)
            if inspect.isfunction(callee) and callee not in reached:
                reached.append(callee)
    files = dict.fromkeys(Path(each.__code__.co_filename) for each in [*reached, jitable])
    source = b"".join(file.read_bytes() for file in files if file.is_file())
    return hashlib.sha256(source).hexdigest()[:12]

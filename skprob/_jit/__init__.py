"""Mark what is to be compiled: on first use, one signature a function, cached on disk.

Numba is imported only then, so that models load and predict whatever state it is in.
"""

import pkgutil
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from skprob._typing import Array

_Function = TypeVar("_Function", bound=Callable[..., Any])

# Full fastmath would also remove the checks for NaN and infinity.
OPTIONS = {"fastmath": {"reassoc", "contract", "nsz", "arcp"}, "error_model": "numpy"}
# Left as a call, a helper is another copy once the cache is loaded, and may round differently.
_HELPER_OPTIONS = OPTIONS | {"forceinline": True}

KERNEL_SIGNATURE, WRAPPER_SIGNATURE = "kernel", "wrapper"  # keys of `compiler.SIGNATURES`

_unregistered: list[tuple[Callable[..., Any], dict[str, Any]]] = []
_registering = threading.Lock()


def jitable(function: _Function) -> _Function:
    """Let compiled code call `function`, which stays plain Python for every other caller."""
    return _helper(function, _HELPER_OPTIONS)


def in_place(function: _Function) -> _Function:
    """Like `jitable`, for a function that makes no array and returns none.

    It then need not count references to arrays, which would take half of a small step's time.
    """
    return _helper(function, _HELPER_OPTIONS | {"_nrt": False})


def _helper(function: _Function, options: dict[str, Any]) -> _Function:
    _unregistered.append((function, options))
    if sys.modules.get("numba"):  # The user's own compiled code may call it before any fit.
        with suppress(ImportError, AttributeError):
            _register_helpers()
    return function


def _register_helpers() -> None:
    from skprob._jit.calls import register_helper

    with _registering:
        while _unregistered:
            register_helper(*_unregistered[0])
            del _unregistered[0]


class Compiled:
    """A function that is compiled for one signature when it is first used, and frees the GIL."""

    def __init__(self, function: Callable[..., Any], signature: Any, **options: bool) -> None:
        self.function = function
        self.signature = signature
        self._options = options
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
        with self._lock:
            if self._dispatcher is None:
                from skprob._jit.compiler import compile_function

                _register_helpers()
                self._dispatcher = compile_function(self.function, self.signature, **self._options)
        return self._dispatcher

    @cached_property
    def address(self) -> Any:
        """Where its machine code is in this process. With the JIT off, it is the function."""
        from skprob._jit.compiler import address_of

        return address_of(self.dispatcher())


def run_kernel(kernel: Any, *arguments: Array) -> None:
    """Run the kernel at an `address`."""
    kernel(*arguments)


def run_wrapper(wrapper: Any, *arguments: Array) -> None:
    wrapper(*arguments)


class Stage(NamedTuple):
    """One step of a loss, which may rewrite what the steps before it found."""

    kernel: Compiled
    options: Array
    y: Array | None = None  # columns of its own, in place of the encoded target
    calls: Sequence[tuple[Compiled, Array]] = ()  # the kernels that it runs, if it is a wrapper


def compiled(signature: Any, lengthy: bool = False) -> Callable[[Callable[..., Any]], Compiled]:
    """Decorate an entry point from Python. Only a kernel may make arrays.

    The user is told of a `lengthy` one's compiling.
    """
    return lambda function: Compiled(function, signature, lengthy=lengthy)

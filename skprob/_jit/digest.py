"""A name for all that goes into a compiled function. Numba watches only its own file."""

import hashlib
import inspect
from collections.abc import Callable, Iterator
from types import CodeType
from typing import Any

import numpy as np

from skprob._jit import Compiled

_KNOWN_TO_NUMBA = ("numba", "numpy", "math")


def digest_of(*functions: Callable[..., Any]) -> str | None:
    """A hash of the functions, the helpers and constants that they reach, and their files.

    It is None if some file cannot be read, as a notebook's cannot.
    """
    reached, parts = list(functions), list[bytes]()
    for caller in reached:
        parts.append(str(caller.__module__).encode())
        for code in _nested(caller.__code__):  # The file may have changed since it was imported.
            parts += [code.co_code, *filter(None, map(_constant, code.co_consts))]
        for value in _named_by(caller):
            value = value.function if isinstance(value, Compiled) else value
            value = getattr(value, "__wrapped__", value)  # by njit, vectorize and the like
            if not inspect.isfunction(value):
                parts.append(_constant(value))
            elif value not in reached and not _is_known(value.__module__):
                reached.append(value)
    for module in {id(each.__globals__): each.__globals__ for each in reached}.values():
        try:  # A loader also reads from a zip file, and reads bytecode that has no source.
            parts.append(module["__loader__"].get_data(module["__file__"]))
        except (KeyError, AttributeError, OSError):
            return None
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:12]


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for inner in filter(inspect.iscode, code.co_consts):
        yield from _nested(inner)


def _named_by(function: Callable[..., Any]) -> list[Any]:
    """Its defaults, its closure, and the globals and modules' attributes that it may name."""
    names = [name for code in _nested(function.__code__) for name in code.co_names]
    found = [cell.cell_contents for cell in function.__closure__ or ()]
    found += [*(function.__defaults__ or ()), *map(function.__globals__.get, names)]
    searched = set()
    for value in found:
        if inspect.ismodule(value) and value not in searched and not _is_known(value.__name__):
            searched.add(value)
            found += map(vars(value).get, names)
    return found


def _is_known(module: str | None) -> bool:
    return (module or "").partition(".")[0] in _KNOWN_TO_NUMBA


def _constant(value: Any) -> bytes:
    """What Numba would freeze of a value into the code, if anything."""
    if isinstance(value, tuple):
        return b",".join(map(_constant, value))
    if isinstance(value, np.ndarray | np.generic):
        return repr((value.dtype, value.shape)).encode() + value.tobytes()
    if isinstance(value, int | float | complex | str):
        return repr(value).encode()
    is_record = inspect.isclass(value) and issubclass(value, tuple)
    return _constant(getattr(value, "_fields", ())) if is_record else b""

"""Numba's disk cache, made to read folders that it cannot write to, and never to stop a fit."""

import inspect
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from numba import config
from numba.core import caching
from numba.misc.appdirs import AppDirs


class DiskCache(caching.NullCache):
    """Reads from each of Numba's folders up to the first that is writable, and writes to that."""

    def __init__(
        self, function: Callable[..., Any], digest: str, on_miss: Callable[[], None] | None
    ) -> None:
        self._on_miss = on_miss
        self._readable: list[Any] = []
        self._writable: Any = None
        file = inspect.getfile(function)
        for path in _paths(file):
            folder = _Folder(path, file, digest)
            self._readable.append(cache := folder.cache_of(function))
            with suppress(OSError):
                folder.ensure_cache_path()
                self._writable = cache
                break

    def load_overload(self, signature: Any, context: Any) -> Any:
        for cache in self._readable:
            with suppress(Exception):  # A damaged pickle can raise anything.
                if (found := cache.load_overload(signature, context)) is not None:
                    return found
        if self._on_miss:
            self._on_miss()
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        if cache := self._writable:
            try:
                cache.save_overload(signature, result)
            except Exception:  # If the index was damaged, a new one will do.
                with suppress(Exception):
                    cache.flush()
                    cache.save_overload(signature, result)


class _Folder(caching._CacheLocator):
    """A place for code that is as fresh as its digest, whatever dates a copy gave the files."""

    def __init__(self, path: str, file: str, digest: str) -> None:
        self._path, self._py_file, self._digest = path, file, digest

    def cache_of(self, function: Callable[..., Any]) -> Any:
        class Here(caching.CompileResultCacheImpl):
            _locator_classes = (self,)

        class Cache(caching.FunctionCache):
            _impl_class = Here

        return Cache(function)

    def from_function(self, function: Callable[..., Any], file: str) -> "_Folder":
        return self

    def get_cache_path(self) -> str:
        return self._path

    def get_source_stamp(self) -> str:
        return self._digest

    def get_disambiguator(self) -> str:
        return "0"


def _paths(file: str) -> Iterator[str]:
    """Where Numba itself would look, in its order."""
    own = _Folder.get_suitable_cache_subpath(file)
    if config.CACHE_DIR:
        yield os.path.join(config.CACHE_DIR, own)
    yield os.path.join(os.path.dirname(file), "__pycache__")
    yield os.path.join(AppDirs(appname="numba", appauthor=False).user_cache_dir, own)

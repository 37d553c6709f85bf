"""The names in `kernels.loop`, which imports Numba's internals, and so waits for a first fit."""

from functools import cache
from importlib import import_module
from typing import Any

_imported = cache(import_module)


def __getattr__(name: str) -> Any:
    if name.startswith("_"):  # as when doctest or pickle searches every module
        raise AttributeError(name)
    try:
        kernels = _imported("skprob._network.kernels.loop")
    except (ImportError, AttributeError) as error:
        raise ImportError(
            f"Training needs Numba, and the one installed does not work with skprob ({error}). "
            "Upgrade skprob or install another version of Numba. Fitted models still predict."
        ) from error
    return getattr(kernels, name)

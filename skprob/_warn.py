"""Warnings that point at the user's line of code, however deep the call that raised them."""

import inspect
import warnings

_LIBRARIES = ("skprob", "sklearn", "joblib", "contextlib")


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn from the nearest caller outside skprob and the wrappers that lead into it."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in _LIBRARIES:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)

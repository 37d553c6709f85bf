"""What every stored estimator, family and distribution has in common."""

import inspect
from typing import Any

FORMAT = 2


def stamped(state: dict[str, Any]) -> dict[str, Any]:
    """Mark the state of an object that is about to be stored with this release's format."""
    return {"skprob_format": FORMAT, **state}


def unstamped(state: dict[str, Any]) -> dict[str, Any]:
    """Take the mark off a stored state, refusing one that a later release wrote."""
    state = dict(state)
    found = state.pop("skprob_format")
    if found > FORMAT:
        raise ValueError(
            f"This object was stored in skprob format {found}, and this release reads formats up "
            f"to {FORMAT}. Upgrade skprob to open it."
        )
    return state


def defaults_of(cls: type) -> dict[str, Any]:
    """Its constructors' defaults, inherited ones too: for parameters that a stored one predates."""
    return {
        name: parameter.default
        for base in reversed(cls.__mro__)
        if "__init__" in vars(base)
        for name, parameter in inspect.signature(vars(base)["__init__"]).parameters.items()
        if parameter.default is not parameter.empty
    }

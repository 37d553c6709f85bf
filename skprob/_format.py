"""The number that every stored model and distribution carries."""

from typing import Any

FORMAT = 1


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

"""Labels that differ only in letter case, spaces or type, and so were probably meant as one."""

import unicodedata
from collections.abc import Iterable
from typing import Any

import pandas as pd

from skprob._typing import Array
from skprob._warn import warn

_REMEDY = "If they are one, spell them alike, as with .str.strip().str.lower()."


def plain_spelling(text: str) -> str:
    """Text without its letter case, its padding and its choice among Unicode's forms."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def warn_if_classes_are_twins(y: Array, label: str) -> None:
    if y.dtype.kind in "OU" and (pair := _twins(*[pd.unique(y).tolist()] * 2)):
        warn(
            f"{label} has the labels {pair[0]!r} and {pair[1]!r}, which differ only in letter case "
            f"or spaces, and count as two classes. {_REMEDY}"
        )


def misspelling(y: Array, classes: Array) -> str:
    """A sentence on a label that is not among the classes but for its spelling, if there is one."""
    known = set(classes.tolist())
    strangers = (each for each in pd.unique(y.ravel()).tolist() if each not in known)
    if not (pair := _twins(strangers, classes.tolist())):
        return ""
    return (
        f"The label {pair[0]!r} is not among the classes, though {pair[1]!r} is. If they are one, "
        "spell it as it was in training."
    )


def warn_if_misspelt(y: Array, classes: Array) -> None:
    if {y.dtype.kind, classes.dtype.kind} & set("OU") and (message := misspelling(y, classes)):
        warn(message)


def _twins(labels: Iterable[Any], others: Iterable[Any]) -> tuple[Any, Any] | None:
    """One of the labels, and one of the others that reads the same and is not."""
    by_reading = {plain_spelling(str(other)): other for other in others}
    for label in labels:
        twin = by_reading.get(plain_spelling(str(label)))
        if twin is not None and pd.isna(label) is not True and twin != label:
            return label, twin
    return None

"""Families by name."""

from typing import Any

from sklearn.base import clone

from skprob.families.base import Family
from skprob.families.bernoulli import BernoulliFamily
from skprob.families.categorical import CategoricalFamily
from skprob.families.normal import NormalFamily

FAMILIES: dict[str, type[Family]] = {
    family.name: family for family in (NormalFamily, BernoulliFamily, CategoricalFamily)
}


def make_family(family: Any) -> Family:
    """A new, unfitted family from a name or from a family object."""
    if isinstance(family, Family):
        return clone(family)
    if isinstance(family, str) and family in FAMILIES:
        return FAMILIES[family]()
    raise ValueError(f"{family!r} is no family. Pass a Family object or one of {list(FAMILIES)}.")

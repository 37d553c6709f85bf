"""Which way each raw output moves a family's mean, for `monotonic_cst`.

An entry promises that the pooled mean cannot fall while every member's raw outputs move in the
given directions, whatever the others do. For labels, P(y > the lowest classes) is the mean.
"""

from typing import Any

import numpy as np
from sklearn.base import clone

from skprob import families as f
from skprob._typing import Array

_EITHER = 0  # Such a parameter must be held constant. One that is not listed leaves the mean alone.

# By exact class, as a subclass may give the raw outputs another meaning.
_DIRECTIONS: dict[type, dict[str, int]] = {
    f.BernoulliFamily: {"probs": 1},
    f.BetaBinomialFamily: {"mean": 1},
    f.BetaFamily: {"mean": 1},
    f.BinomialFamily: {"probs": 1},
    f.ExponentialFamily: {"rate": 1},  # Its raw output is the log of the mean.
    f.GammaFamily: {"mean": 1},
    f.GaussianMixtureFamily: {"weights": _EITHER, "loc": 1},
    f.LaplaceFamily: {"loc": 1},
    f.LeastSquaresFamily: {"loc": 1},
    f.LogNormalFamily: {"mu": 1, "sigma": _EITHER},  # Pooling adds the members' discord to sigma.
    f.MultivariateNormalFamily: {"loc": 1},
    f.NegativeBinomialFamily: {"mu": 1},
    f.NormalFamily: {"loc": 1},
    f.OrdinalFamily: {"loc": 1, "thresholds": _EITHER},
    f.PoissonFamily: {"rate": 1},
    f.SinhArcsinhFamily: {"loc": 1, "scale": _EITHER, "skewness": _EITHER, "tailweight": _EITHER},
    f.StudentTFamily: {"loc": 1},
    f.TweedieFamily: {"mu": 1},
    f.WeibullFamily: {"scale": 1, "shape": _EITHER},
    f.ZeroOneInflatedBetaFamily: {"mean": 1, "zero_prob": -1, "one_share": 1},
}


def raw_directions(family: Any) -> Array:
    """For each raw output of a fitted family: 1 or −1 if it moves the mean that way, or else 0."""
    if type(family) is f.CategoricalFamily and len(family.classes_) == 2:
        return np.array([-1, 1])
    directions = _directions(family)
    if directions is None:
        raise ValueError(
            f"monotonic_cst binds a mean, the second of two classes, or ordered classes, and "
            f"{type(family).__name__} cannot keep it. Choose another family, such as 'normal', "
            "'gamma', 'poisson', 'bernoulli' or 'ordinal', or leave monotonic_cst out."
        )
    if loose := _loose(family):
        raise ValueError(
            f"The {family.name} family cannot keep monotonic_cst while its {', '.join(loose)} "
            f"may depend on X, which could move the mean the other way. Pass "
            f"family={held_still(family)!r}, or choose a family such as 'normal' or 'gamma'."
        )
    return np.array([directions.get(name, 0) for name in family.raw_names()])


def can_be_monotone(family: f.Family) -> bool:
    return _directions(family) is not None


def held_still(family: f.Family) -> f.Family:
    """A new family in which whatever could move the mean either way is constant."""
    if not (loose := _loose(family)):
        return clone(family)
    return clone(family).set_params(constant=[*family._constant_names(), *loose])


def _directions(family: f.Family) -> dict[str, int] | None:
    if type(family) is f.ZeroInflatedFamily:
        of_base = _directions(family._new_base())
        return of_base and of_base | {"zero_prob": -1}
    return _DIRECTIONS.get(type(family))


def _loose(family: f.Family) -> list[str]:
    directions, held = _directions(family) or {}, family._constant_names()
    return [name for name, way in directions.items() if way == _EITHER and name not in held]

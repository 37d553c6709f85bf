"""Families by name."""

from typing import Any

from sklearn.base import clone

from skprob import families as f
from skprob.families.base import Family

FAMILIES: dict[str, type[Family]] = {
    family.name: family
    for family in (
        f.NormalFamily,
        f.LaplaceFamily,
        f.StudentTFamily,
        f.SinhArcsinhFamily,
        f.GaussianMixtureFamily,
        f.ExponentialFamily,
        f.GammaFamily,
        f.LogNormalFamily,
        f.BetaFamily,
        f.MultivariateNormalFamily,
        f.VonMisesFamily,
        f.PoissonFamily,
        f.NegativeBinomialFamily,
        f.WeibullFamily,
        f.TweedieFamily,
        f.BinomialFamily,
        f.BetaBinomialFamily,
        f.ZeroOneInflatedBetaFamily,
        f.DirichletFamily,
        f.HistogramFamily,
        f.OrdinalFamily,
        f.BernoulliFamily,
        f.CategoricalFamily,
    )
}


# The name of each zero-inflated form, and of its base.
ZERO_INFLATED: dict[str, str] = {
    f"zero_inflated_{name}": name
    for name, family in FAMILIES.items()
    if family.support.lower == 0 and family._inflatable
}


def make_family(family: Any) -> Family:
    """A new, unfitted family from a name or from a family object."""
    if isinstance(family, Family):
        return clone(family)
    if isinstance(family, str) and family in FAMILIES:
        return FAMILIES[family]()
    if isinstance(family, str) and family in ZERO_INFLATED:
        return f.ZeroInflatedFamily(ZERO_INFLATED[family])
    if isinstance(family, type) and issubclass(family, Family):
        raise ValueError(f"{family.__name__} is a class. Pass an object: {family.__name__}().")
    raise ValueError(
        f"{family!r} is no family. Pass a Family object or one of {[*FAMILIES, *ZERO_INFLATED]}."
    )

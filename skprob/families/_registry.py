"""Families by name."""

from typing import Any

from sklearn.base import clone

from skprob.families.base import Family
from skprob.families.bernoulli import BernoulliFamily
from skprob.families.beta import BetaFamily
from skprob.families.beta_binomial import BetaBinomialFamily
from skprob.families.binomial import BinomialFamily
from skprob.families.categorical import CategoricalFamily
from skprob.families.dirichlet import DirichletFamily
from skprob.families.exponential import ExponentialFamily
from skprob.families.gamma import GammaFamily
from skprob.families.gaussian_mixture import GaussianMixtureFamily
from skprob.families.histogram import HistogramFamily
from skprob.families.laplace import LaplaceFamily
from skprob.families.lognormal import LogNormalFamily
from skprob.families.multivariate_normal import MultivariateNormalFamily
from skprob.families.negative_binomial import NegativeBinomialFamily
from skprob.families.normal import NormalFamily
from skprob.families.ordinal import OrdinalFamily
from skprob.families.poisson import PoissonFamily
from skprob.families.sinh_arcsinh import SinhArcsinhFamily
from skprob.families.student_t import StudentTFamily
from skprob.families.tweedie import TweedieFamily
from skprob.families.von_mises import VonMisesFamily
from skprob.families.weibull import WeibullFamily
from skprob.families.zero_inflated import ZeroInflatedFamily
from skprob.families.zero_one_inflated import ZeroOneInflatedBetaFamily

FAMILIES: dict[str, type[Family]] = {
    family.name: family
    for family in (
        NormalFamily,
        LaplaceFamily,
        StudentTFamily,
        SinhArcsinhFamily,
        GaussianMixtureFamily,
        ExponentialFamily,
        GammaFamily,
        LogNormalFamily,
        BetaFamily,
        MultivariateNormalFamily,
        VonMisesFamily,
        PoissonFamily,
        NegativeBinomialFamily,
        WeibullFamily,
        TweedieFamily,
        BinomialFamily,
        BetaBinomialFamily,
        ZeroOneInflatedBetaFamily,
        DirichletFamily,
        HistogramFamily,
        OrdinalFamily,
        BernoulliFamily,
        CategoricalFamily,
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
        return ZeroInflatedFamily(ZERO_INFLATED[family])
    if isinstance(family, type) and issubclass(family, Family):
        raise ValueError(f"{family.__name__} is a class. Pass an object: {family.__name__}().")
    raise ValueError(
        f"{family!r} is no family. Pass a Family object or one of {[*FAMILIES, *ZERO_INFLATED]}."
    )

"""Families: how a network learns each kind of distribution."""

from skprob.families.base import Family, bounded, kernel
from skprob.families.bernoulli import BernoulliFamily
from skprob.families.beta import BetaFamily
from skprob.families.beta_binomial import BetaBinomialFamily
from skprob.families.binomial import BinomialFamily
from skprob.families.categorical import CategoricalFamily
from skprob.families.checks import check_family
from skprob.families.dirichlet import DirichletFamily
from skprob.families.exponential import ExponentialFamily
from skprob.families.gamma import GammaFamily
from skprob.families.gaussian_mixture import GaussianMixtureFamily
from skprob.families.histogram import HistogramFamily
from skprob.families.laplace import LaplaceFamily
from skprob.families.least_squares import LeastSquaresFamily
from skprob.families.lognormal import LogNormalFamily
from skprob.families.multivariate_normal import MultivariateNormalFamily
from skprob.families.negative_binomial import NegativeBinomialFamily
from skprob.families.normal import NormalFamily
from skprob.families.ordinal import OrdinalFamily
from skprob.families.plackett_luce import PlackettLuceFamily
from skprob.families.poisson import PoissonFamily
from skprob.families.sinh_arcsinh import SinhArcsinhFamily
from skprob.families.student_t import StudentTFamily
from skprob.families.support import Support
from skprob.families.tweedie import TweedieFamily
from skprob.families.von_mises import VonMisesFamily
from skprob.families.weibull import WeibullFamily
from skprob.families.zero_inflated import ZeroInflatedFamily
from skprob.families.zero_one_inflated import ZeroOneInflatedBetaFamily

__all__ = [
    "BernoulliFamily",
    "BetaBinomialFamily",
    "BetaFamily",
    "BinomialFamily",
    "CategoricalFamily",
    "DirichletFamily",
    "ExponentialFamily",
    "Family",
    "GammaFamily",
    "GaussianMixtureFamily",
    "HistogramFamily",
    "LaplaceFamily",
    "LeastSquaresFamily",
    "LogNormalFamily",
    "MultivariateNormalFamily",
    "NegativeBinomialFamily",
    "NormalFamily",
    "OrdinalFamily",
    "PlackettLuceFamily",
    "PoissonFamily",
    "SinhArcsinhFamily",
    "StudentTFamily",
    "Support",
    "TweedieFamily",
    "VonMisesFamily",
    "WeibullFamily",
    "ZeroInflatedFamily",
    "ZeroOneInflatedBetaFamily",
    "bounded",
    "check_family",
    "kernel",
]

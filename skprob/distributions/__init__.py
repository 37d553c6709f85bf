"""Probability distributions with one row for each row of a table: what `predict_dist` returns.

They are immutable, float64 and usable alone.

>>> from skprob.distributions import Normal
>>> dist = Normal(loc=[0, 1], scale=2)
>>> dist.sf(1).round(3)
array([0.309, 0.5  ])
>>> dist[1]
Normal(loc=[1], scale=[2])
"""

from skprob.distributions.base import Distribution, concatenate
from skprob.distributions.bernoulli import Bernoulli
from skprob.distributions.beta import Beta
from skprob.distributions.beta_binomial import BetaBinomial
from skprob.distributions.binomial import Binomial
from skprob.distributions.categorical import Categorical
from skprob.distributions.continuous import ContinuousDistribution
from skprob.distributions.count import CountDistribution
from skprob.distributions.dirichlet import Dirichlet
from skprob.distributions.exponential import Exponential
from skprob.distributions.gamma import Gamma
from skprob.distributions.gaussian_mixture import GaussianMixture
from skprob.distributions.histogram import Histogram
from skprob.distributions.joint import Joint
from skprob.distributions.laplace import Laplace
from skprob.distributions.lognormal import LogNormal
from skprob.distributions.multivariate_normal import MultivariateNormal
from skprob.distributions.negative_binomial import NegativeBinomial
from skprob.distributions.normal import Normal
from skprob.distributions.ordinal import Ordinal
from skprob.distributions.plackett_luce import PlackettLuce
from skprob.distributions.poisson import Poisson
from skprob.distributions.recalibrated import Recalibrated
from skprob.distributions.sinh_arcsinh import SinhArcsinh
from skprob.distributions.student_t import StudentT
from skprob.distributions.transformed import Transformed
from skprob.distributions.truncated import Truncated
from skprob.distributions.tweedie import Tweedie
from skprob.distributions.univariate import Interval, UnivariateDistribution
from skprob.distributions.von_mises import VonMises
from skprob.distributions.weibull import Weibull
from skprob.distributions.zero_inflated import ZeroInflated
from skprob.distributions.zero_one_inflated import ZeroOneInflated

__all__ = [
    "Bernoulli",
    "Beta",
    "BetaBinomial",
    "Binomial",
    "Categorical",
    "ContinuousDistribution",
    "CountDistribution",
    "Dirichlet",
    "Distribution",
    "Exponential",
    "Gamma",
    "GaussianMixture",
    "Histogram",
    "Interval",
    "Joint",
    "Laplace",
    "LogNormal",
    "MultivariateNormal",
    "NegativeBinomial",
    "Normal",
    "Ordinal",
    "PlackettLuce",
    "Poisson",
    "Recalibrated",
    "SinhArcsinh",
    "StudentT",
    "Transformed",
    "Truncated",
    "Tweedie",
    "UnivariateDistribution",
    "VonMises",
    "Weibull",
    "ZeroInflated",
    "ZeroOneInflated",
    "concatenate",
]

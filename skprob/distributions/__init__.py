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
from skprob.distributions.categorical import Categorical
from skprob.distributions.continuous import ContinuousDistribution
from skprob.distributions.joint import Joint
from skprob.distributions.normal import Normal
from skprob.distributions.univariate import Interval, UnivariateDistribution

__all__ = [
    "Bernoulli",
    "Categorical",
    "ContinuousDistribution",
    "Distribution",
    "Interval",
    "Joint",
    "Normal",
    "UnivariateDistribution",
    "concatenate",
]

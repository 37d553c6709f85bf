"""The CRPS and entropy of Y = g(Z), for a standard normal Z and a g that is nearly a polynomial.

Both follow from g at a few scores, the same for every row. The last terms of its Hermite series
tell whether the series has converged. Where it has not, the result is NaN.
"""

import numpy as np
from numpy.polynomial import hermite_e
from scipy.special import factorial, ndtr, ndtri

from skprob._typing import Array
from skprob.distributions._checks import quietly
from skprob.distributions._numerics import QUICK
from skprob.distributions._special import LOG_SQRT_2PI
from skprob.distributions.univariate import UnivariateDistribution

_SCORES, _WEIGHTS = hermite_e.hermegauss(32)
_WEIGHTS /= _WEIGHTS.sum()
_ROOTS = np.sqrt(np.arange(1, len(_SCORES)))[:, None]  # of the degrees from 1 up
_LAST_TERMS = 4


def _basis(z: Array) -> Array:
    """The orthonormal polynomials (degrees, n). The slope of each is √degree times the last."""
    degrees = np.arange(len(_SCORES))
    return np.asarray((hermite_e.hermevander(z, degrees[-1]) / np.sqrt(factorial(degrees))).T)


_TO_SERIES = _basis(_SCORES) * _WEIGHTS
_TO_SLOPES = (_basis(_SCORES)[:-1] * _ROOTS).T @ _TO_SERIES[1:]


def _remainder(values: Array) -> Array:
    return np.asarray(np.abs(_TO_SERIES[-_LAST_TERMS:] @ values).max(axis=0))


def _values(dist: UnivariateDistribution) -> tuple[Array, Array]:
    """g at a middle score, and at all the scores (32, n) as measured from that."""
    quantiles = dist._from_score(_SCORES[:, None])
    middle = quantiles[len(_SCORES) // 2]
    return middle, quantiles - middle


@quietly
def crps(dist: UnivariateDistribution, y: Array) -> Array:
    """2·E[(g(Z) − y)·([Z > score] − Φ(Z))], where g(score) = y."""
    (middle, values), score = _values(dist), np.clip(ndtri(dist.cdf(y)), -8, 8)
    series = _TO_SERIES @ values
    density = np.exp(-(score**2) / 2 - LOG_SQRT_2PI)
    above = series[0] * ndtr(-score) + density * (series[1:] / _ROOTS * _basis(score)[:-1]).sum(0)
    result = 2 * (above - (_WEIGHTS * ndtr(_SCORES)) @ values) + (y - middle) * (
        2 * ndtr(score) - 1
    )
    return np.where(_remainder(values) < QUICK.tolerance * result / 10, result, np.nan)


@quietly
def entropy(dist: UnivariateDistribution) -> Array:
    """That of Z, plus E[log g′(Z)]."""
    _, values = _values(dist)
    log_slopes = np.log(np.abs(_TO_SLOPES @ values))
    mean = _WEIGHTS @ log_slopes
    remainder = np.maximum(_remainder(values) / np.exp(mean), _remainder(log_slopes - mean))
    return np.where(remainder < QUICK.tolerance, mean + LOG_SQRT_2PI + 0.5, np.nan)

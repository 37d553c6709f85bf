"""The beta distribution."""

from collections.abc import Hashable
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, ndtri, xlog1py, xlogy

from skprob._typing import Array
from skprob.distributions._checks import quietly
from skprob.distributions._numerics import find_root
from skprob.distributions._special import (
    digamma_error,
    gamma_entropy,
    log_beta,
    log_beta_kernel,
    log_beta_tail,
    log_half_step,
)
from skprob.distributions.continuous import ContinuousDistribution


class Beta(ContinuousDistribution):
    """A proportion: p(y) ∝ y^(a − 1)·(1 − y)^(b − 1), for y between 0 and 1.

    Where the density is unbounded at both ends, `mode` is the end with the stronger pole.

    Parameters
    ----------
    a, b : float or array-like of shape (n,)
        Positive. The mean is a / (a + b), and the larger their sum, the smaller the spread.
    index, name : optional
        The rows' labels and the target's name.

    Examples
    --------
    >>> from skprob.distributions import Beta
    >>> Beta(a=[2, 20], b=[6, 60]).interval(0.9).upper.round(2)
    array([0.52, 0.33])
    """

    domains: ClassVar = {"a": "positive", "b": "positive"}
    _range = 0.0, 1.0
    a: Array
    b: Array

    def __init__(
        self, a: ArrayLike, b: ArrayLike, *, index: Any = None, name: Hashable = None
    ) -> None:
        super().__init__(a=a, b=b, index=index, name=name)

    def _log_prob(self, y: Array) -> Array:
        a, b = self.a, self.b
        inside = log_beta_kernel(a, b, y, 1 - y) - np.log(y) - np.log1p(-y)
        at_an_end = xlogy(a - 1, y) + xlog1py(b - 1, -y) - log_beta(a, b)
        return np.where((y > 1e-300) & (y < 1), inside, at_an_end)

    def _logcdf(self, y: Array) -> Array:
        return log_beta_tail(self.a, self.b, y, 1 - y)

    def _logsf(self, y: Array) -> Array:
        return log_beta_tail(self.b, self.a, 1 - y, y)

    def _ppf(self, q: Array) -> Array:
        return expit(_logit_quantile(self.a, self.b, q))

    def _isf(self, q: Array) -> Array:
        return expit(-_logit_quantile(self.b, self.a, q))

    def _crps(self, y: Array) -> Array:
        a, b, x = self.a, self.b, np.clip(y, 0, 1)
        spread = np.exp(log_half_step(a) + log_half_step(b) - log_half_step(a + b)) / np.sqrt(np.pi)
        rest = 2 * np.exp(log_beta_kernel(a, b, x, 1 - x)) - spread
        return (y - self.mean()) * (2 * self.cdf(y) - 1) + rest / (a + b)

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Array:
        return rng.beta(self.a, self.b, shape)

    def mean(self) -> Array:
        return self.a / (self.a + self.b)

    @quietly
    def mode(self) -> Array:
        a, b = self.a, self.b
        cases = [(a > 1) & (b > 1), (a == 1) & (b == 1), a > b]
        return np.select(cases, [(a - 1) / ((a - 1) + (b - 1)), 0.5, 1.0], 0.0)

    def var(self) -> Array:
        total = self.a + self.b
        return self.a / total * self.b / total / (total + 1)

    @quietly
    def entropy(self) -> Array:
        # Two gamma variables are a beta variable and their independent sum, the Jacobian.
        total = self.a + self.b
        mean_log_total = np.log(total) - digamma_error(total)
        return gamma_entropy(self.a) + gamma_entropy(self.b) - gamma_entropy(total) - mean_log_total


def _logit_quantile(a: Array, b: Array, q: Array) -> Array:
    """The logit of a quantile, in which the log of a tail is concave and suits Newton's method."""
    sign = np.where(q > 0.5, -1, 1)
    a, b = np.where(q > 0.5, b, a).ravel(), np.where(q > 0.5, a, b).ravel()
    tail = np.minimum(q, 1 - q).ravel()

    def equation(t: Array, which: Array) -> tuple[Array, Array]:
        arguments = a[which], b[which], expit(t), expit(-t)
        log_tail = log_beta_tail(*arguments)
        return log_tail - np.log(tail[which]), np.exp(log_beta_kernel(*arguments) - log_tail)

    # Each tail's asymptote bounds the root, and is the root when it is far enough out.
    log_norm, far = log_beta(a, b), 40 + np.log1p(a + b)
    low = (np.log(tail) + np.log(a) + log_norm) / a
    high = -(np.log1p(-tail) + np.log(b) + log_norm) / b
    low, high = np.where(high > far, high, low), np.where(low < -far, low, high)
    start = np.log(a / b) + ndtri(tail) * np.sqrt(1 / a + 1 / b)
    return sign * find_root(equation, np.clip(start, low, high), low, high).reshape(q.shape)

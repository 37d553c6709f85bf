"""The binomial distribution."""

from collections.abc import Hashable
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import xlog1py, xlogy

from skprob._typing import Array
from skprob.distributions._special import log_beta_kernel, log_beta_tail
from skprob.distributions._trials import Successes


class Binomial(Successes):
    """The number of successes in independent trials: P(Y = k) = C(trials, k)·pᵏ·(1 − p)ⁿ⁻ᵏ.

    Parameters
    ----------
    trials : int or array-like of shape (n,)
        The number of trials, a whole number from 0 up.
    probs : float or array-like of shape (n,)
        The probability p that one trial succeeds.
    index, name : optional
        The rows' labels and the target's name.

    Examples
    --------
    >>> from skprob.distributions import Binomial
    >>> sprouted = Binomial(trials=[4, 100], probs=0.5)
    >>> sprouted.mean(), sprouted.quantile(0.95)
    (array([ 2., 50.]), array([ 4., 58.]))
    """

    domains: ClassVar = {"trials": "nonnegative", "probs": "probability"}
    probs: Array

    def __init__(
        self, trials: ArrayLike, probs: ArrayLike, *, index: Any = None, name: Hashable = None
    ) -> None:
        super().__init__(trials=trials, probs=probs, index=index, name=name)

    def _log_prob(self, y: Array) -> Array:
        p, failures = self.probs, self.trials - y
        mixed = log_beta_kernel(y, failures, p, 1 - p) + np.log(1 / y + 1 / failures)
        return np.where(y * failures > 0, mixed, xlogy(y, p) + xlog1py(failures, -p))

    def _logcdf(self, y: Array) -> Array:
        return log_beta_tail(self.trials - y, y + 1, 1 - self.probs, self.probs)

    def _logsf(self, y: Array) -> Array:
        return log_beta_tail(y + 1, self.trials - y, self.probs, 1 - self.probs)

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Array:
        return rng.binomial(self.trials.astype(np.int64), self.probs, shape).astype(np.float64)

    def mean(self) -> Array:
        return self.trials * self.probs

    def var(self) -> Array:
        return self.mean() * (1 - self.probs)

    def mode(self) -> Array:
        """The likeliest count in each row; the smaller one if two tie."""
        return np.maximum(np.ceil((self.trials + 1) * self.probs) - 1, 0)

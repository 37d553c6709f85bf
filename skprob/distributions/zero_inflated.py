"""Extra zeros on top of another distribution."""

from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import entr

from skprob._typing import Array
from skprob.distributions._checks import parameter, quietly
from skprob.distributions._numerics import weighted
from skprob.distributions._reweighted import OverBase
from skprob.distributions._special import log1mexp
from skprob.distributions.continuous import ContinuousDistribution
from skprob.distributions.count import CountDistribution, count_quantile
from skprob.distributions.univariate import UnivariateDistribution


class ZeroInflated(OverBase):
    """Zero with probability `zero_prob`, and otherwise a draw from `base`.

    Over counts, P(Y = 0) includes the base's own zeros, and there are `pmf` and `logpmf`. Over a
    continuous base there are `pdf` and `logpdf`, which like `log_prob` and `entropy` use the mass
    at zero and the density elsewhere.

    Parameters
    ----------
    zero_prob : float or array-like of shape (n,)
        The probability of an extra zero.
    base : CountDistribution or ContinuousDistribution
        A distribution with no negative values.
    index, name : optional
        The rows' labels and the target's name.

    Examples
    --------
    >>> from skprob.distributions import Gamma, ZeroInflated
    >>> rain = ZeroInflated(zero_prob=[0.8, 0.1], base=Gamma(2, 0.5))
    >>> rain.point_mass(0), rain.median().round(2)
    (array([0.8, 0.1]), array([0.  , 3.01]))
    """

    _adjective = "zero-inflated"
    zero_prob: Array

    def __init__(
        self,
        zero_prob: ArrayLike,
        base: UnivariateDistribution,
        *,
        index: Any = None,
        name: Hashable = None,
    ) -> None:
        kinds = CountDistribution | ContinuousDistribution
        if not isinstance(base, kinds) or base._period or np.any(base._support()[0] < 0):
            raise ValueError(
                "base must be a distribution over counts, positive numbers or proportions, such as "
                f"Poisson, Gamma or Beta; got a {type(base).__name__}."
            )
        zero_prob = parameter("zero_prob", zero_prob, "probability")
        if index is None and len(base) >= len(zero_prob):
            index = base._labels
        params = {"zero_prob": zero_prob, "base": base._labelled(None, base.name)}
        self._initialise(params, index, base.name if name is None else name)

    def _support(self) -> tuple[float, Any]:
        return 0.0, self.base._support()[1]

    def _log_prob(self, y: Array) -> Array:
        from_base = np.log1p(-self.zero_prob) + self.base.log_prob(y)
        from_base = np.where(self.zero_prob == 1, -np.inf, from_base)
        at_zero = np.logaddexp(np.log(self.zero_prob), from_base if self._counts else -np.inf)
        return np.where(y == 0, at_zero, from_base)

    def point_mass(self, y: ArrayLike) -> Array:
        """P(Y = y)."""
        y = self._values(y)
        return self.zero_prob * (y == 0) + (1 - self.zero_prob) * self.base.point_mass(y)

    def _cdf(self, y: Array) -> Array:
        return self.zero_prob + (1 - self.zero_prob) * self.base.cdf(y)

    def _logcdf(self, y: Array) -> Array:
        log_sf = self._logsf(y)
        small = np.logaddexp(
            np.log(self.zero_prob), np.log1p(-self.zero_prob) + self.base.logcdf(y)
        )
        return np.where(log_sf < -1, log1mexp(log_sf), small)

    def _logsf(self, y: Array) -> Array:
        return np.log1p(-self.zero_prob) + self.base.logsf(y)

    def _ppf(self, q: Array) -> Array:
        zero = q <= self.zero_prob
        level = np.where(zero, 0.5, (q - self.zero_prob) / (1 - self.zero_prob))
        y = np.where(zero, 0.0, self.base._ppf(np.minimum(level, 1 - 2**-53)))
        # Rounding in the level may cross a step of the cdf.
        return count_quantile(self, q, y, upper=False) if self._counts else y

    def _isf(self, q: Array) -> Array:
        level = q / (1 - self.zero_prob)
        return np.where(level < 1, self.base._isf(np.where(level < 1, level, 0.5)), 0.0)

    def _crps(self, y: Array) -> Array:
        return crps_with_point_mass(y, 0.0, self.zero_prob, self.base)

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Array:
        return np.where(rng.random(shape) < self.zero_prob, 0.0, self.base._sample(shape, rng))

    @quietly
    def mean(self) -> Array:
        return weighted(self.base.mean(), 1 - self.zero_prob)

    @quietly
    def var(self) -> Array:
        spread = self.base.var() + weighted(self.base.mean() ** 2, self.zero_prob)
        return weighted(spread, 1 - self.zero_prob)

    def mode(self) -> Array:
        """The likeliest count. Over a continuous base: 0 if `zero_prob` ≥ ½, else its mode."""
        peak = self.base.mode()
        zero = self.log_prob(0) >= self.log_prob(peak) if self._counts else self.zero_prob >= 0.5
        return np.where(zero, 0.0, peak)

    def entropy(self) -> Array:
        own_zeros, rest = self.base.point_mass(0), 1 - self.zero_prob
        nonzero = rest * (self.base.entropy() - entr(own_zeros)) + (1 - own_zeros) * entr(rest)
        return entr(self.point_mass(0)) + nonzero

    @quietly
    def expect(self, func: Callable[[Array], ArrayLike]) -> Array:
        at_zero = weighted(np.asarray(func(np.zeros((1, len(self))))), self.zero_prob[None])[0]
        return at_zero + weighted(self.base.expect(func), 1 - self.zero_prob)


def crps_with_point_mass(
    y: Array, point: Array | float, mass: Array, rest: UnivariateDistribution
) -> Array:
    """The CRPS of `point` with probability `mass`, and otherwise a draw from `rest`."""
    from_rest = rest.crps(y) - weighted(rest.crps(point), mass)
    # A distribution too wide for floats scores infinity against every y, the point included.
    from_rest = np.where(np.isnan(from_rest), np.inf, from_rest)
    return weighted(np.abs(y - point), mass) + weighted(from_rest, 1 - mass)

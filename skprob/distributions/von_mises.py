"""The von Mises distribution, for directions and times of day."""

from collections.abc import Callable, Hashable
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import i0e, i1e, ndtri

from skprob._typing import Array
from skprob.distributions._checks import parameter, quietly
from skprob.distributions._numerics import find_root, gauss_rule, integrate, weighted
from skprob.distributions._special import log1mexp
from skprob.distributions.continuous import ContinuousDistribution

_RULE = gauss_rule(32)
# Integrals stop where the log density has fallen by this much.
_NEGLIGIBLE = 40.0


class VonMises(ContinuousDistribution):
    """A bell on a circle: p(y) ∝ exp(concentration·cos(2π·(y − loc) / period)).

    It lives on [0, period), and any y is taken modulo the period. The `cdf` starts opposite the
    mean. An interval runs upward from `lower` and may wrap, so `lower` can exceed `upper`. The
    mean, `std` and `crps` are circular, and in y's units.

    Parameters
    ----------
    loc : float or array-like of shape (n,)
        The mean direction.
    concentration : float or array-like of shape (n,)
        Not negative; 0 is uniform. When large, it is 1 / variance in radians.
    period : float, default=2π
        One full turn in y's units, such as 360 or 24.
    index, name : optional
        The rows' labels and the target's name.

    Examples
    --------
    >>> from skprob.distributions import VonMises
    >>> lower, upper = VonMises(loc=350, concentration=8, period=360).interval(0.9)
    >>> lower.round(), upper.round()
    (array([316.]), array([24.]))
    """

    domains: ClassVar = {"loc": "real", "concentration": "nonnegative"}
    _settings = ("period",)
    loc: Array
    concentration: Array
    period: float

    def __init__(
        self,
        loc: ArrayLike,
        concentration: ArrayLike,
        period: float = 2 * np.pi,
        *,
        index: Any = None,
        name: Hashable = None,
    ) -> None:
        if np.ndim(period) != 0:
            raise ValueError(f"period must be one number for all rows, such as 360; got {period}.")
        vars(self).update(period=parameter("period", period, "positive").item())
        loc = self._wrap(parameter("loc", loc, "real"))
        super().__init__(loc=loc, concentration=concentration, index=index, name=name)

    @property
    def _period(self) -> float:  # type: ignore[override]
        return self.period

    @quietly
    def _wrap(self, y: Array) -> Array:
        wrapped = np.where(np.isinf(y), y, np.mod(y, self.period))
        # A tiny negative value rounds up to the period itself.
        return np.where(wrapped == self.period, 0.0, wrapped)

    def _to_angle(self, y: Array) -> Array:
        """Radians from the mean, from −π up to π."""
        turns = (y - self.loc) / self.period
        return 2 * np.pi * (turns - np.floor(turns + 0.5))

    def _from_angle(self, angle: Array) -> Array:
        return self._wrap(self.loc + angle / (2 * np.pi) * self.period)

    def _support(self) -> tuple[float, float]:
        return 0.0, self.period

    def _extreme_quantiles(self) -> tuple[Array, Array]:
        # The ends stop short of meeting, so that the interval of coverage 1 is not a single point.
        half = self.period / 2 - 4 * np.spacing(self.period)
        return self._wrap(self.loc - half), self._wrap(self.loc + half)

    def log_prob(self, y: ArrayLike) -> Array:
        """The log density of `y`, taken modulo the period, in each row."""
        return super().log_prob(self._wrap(self._values(y)))

    def _log_prob(self, y: Array) -> Array:
        return _log_density(self.concentration, self._to_angle(y)) + np.log(2 * np.pi / self.period)

    def _tail(
        self, formula: Callable[[Array], Array], y: ArrayLike, below: float, above: float
    ) -> Array:
        return super()._tail(formula, self._wrap(self._values(y)), below, above)

    def _log_below(self, angle: Array) -> Array:
        tail = _log_beyond(self.concentration, np.abs(angle))
        return np.where(angle < 0, tail, log1mexp(tail))

    def _logcdf(self, y: Array) -> Array:
        return self._log_below(self._to_angle(y))

    def _logsf(self, y: Array) -> Array:
        return self._log_below(-self._to_angle(y))

    def _angle_quantile(self, q: Array) -> Array:
        kappa = np.broadcast_to(self.concentration, q.shape).ravel()
        tail = np.minimum(q, 1 - q).ravel()

        def equation(angle: Array, which: Array) -> tuple[Array, Array]:
            log_tail = _log_beyond(kappa[which], -angle)
            slope = np.exp(_log_density(kappa[which], angle) - log_tail)
            return log_tail - np.log(tail[which]), slope

        low = np.full(len(tail), -np.pi)
        high = np.minimum(low + np.exp(np.log(tail) - _log_density(kappa, low)), 0)
        start = np.fmin(2 * np.arcsin(ndtri(tail) / (2 * np.sqrt(kappa))), high)
        return np.copysign(find_root(equation, start, low, high).reshape(q.shape), q - 0.5)

    def _ppf(self, q: Array) -> Array:
        return self._from_angle(self._angle_quantile(q))

    def _isf(self, q: Array) -> Array:
        return self._from_angle(-self._angle_quantile(q))

    def _crps(self, y: Array) -> Array:
        kappa, angle = self.concentration, np.abs(self._to_angle(self._wrap(y)))
        near, far = (np.exp(_log_beyond(kappa, at, moment=1)) for at in (angle, np.pi - angle))
        distance = angle + 2 * (near - far)
        return (distance - _mean_separation(kappa) / 2) * self.period / (2 * np.pi)

    def crps(self, y: ArrayLike) -> Array:
        """The circular CRPS, E d(Y, y) − E d(Y, Y′) / 2, with d measured along the circle."""
        return super().crps(y)

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Array:
        return self._from_angle(rng.vonmises(0, self.concentration, shape))

    def mean(self) -> Array:
        """The mean direction of each row, which is `loc`."""
        return self.loc.copy()

    def median(self) -> Array:
        return self.loc.copy()

    def mode(self) -> Array:
        return self.loc.copy()

    @quietly
    def var(self) -> Array:
        """The square of the circular standard deviation, √(−2 log E cos(angle)), in y's units."""
        kappa = self.concentration
        log_length = np.where(
            kappa < 1, np.log(i1e(kappa) / i0e(kappa)), np.log1p(-_mean_versine(kappa))
        )
        return -2 * log_length * (self.period / (2 * np.pi)) ** 2

    @quietly
    def entropy(self) -> Array:
        kappa = self.concentration
        return np.log(self.period * i0e(kappa)) + kappa * _mean_versine(kappa)

    @quietly
    def expect(self, func: Callable[[Array], ArrayLike]) -> Array:
        def integrand(angle: Array) -> Array:
            density = np.exp(_log_density(self.concentration, angle))
            return weighted(np.asarray(func(self._from_angle(angle))), density)

        reach = _reach(self.concentration, np.array(0.0))
        return integrate(integrand, np.linspace(-reach, reach, 11))


def _log_density(kappa: Array, angle: Array) -> Array:
    return -2 * kappa * np.sin(angle / 2) ** 2 - np.log(2 * np.pi * i0e(kappa))


def _reach(kappa: Array, angle: Array) -> Array:
    """The angle, at most π, at which the density is negligible beside that at `angle`."""
    return 2 * np.arcsin(np.sqrt(np.minimum(np.sin(angle / 2) ** 2 + _NEGLIGIBLE / (2 * kappa), 1)))


def _log_beyond(kappa: Array, angle: Array, moment: int = 0) -> Array:
    """log ∫ (t − angle)^moment·p(t) dt, from an angle between 0 and π up to π."""
    width = np.maximum(_reach(kappa, angle) - angle, 0)
    total = np.zeros(width.shape)
    for node, weight in _RULE:
        half = node / 2 * width
        total += weight * node**moment * np.exp(-2 * kappa * np.sin(angle + half) * np.sin(half))
    return _log_density(kappa, angle) + np.log(total) + (moment + 1) * np.log(width)


def _mean_separation(kappa: Array) -> Array:
    """The mean angle between two draws, whose difference has density ∝ I₀(2κ·cos(t/2))."""
    width = np.minimum(2 * _reach(2 * kappa, np.array(0.0)), np.pi)
    total = np.zeros(width.shape)
    for node, weight in _RULE:
        fall = 4 * kappa * np.sin(node * width / 4) ** 2
        total += weight * node * i0e(2 * kappa - fall) * np.exp(-fall)
    return total * width**2 / (np.pi * i0e(kappa) ** 2)


def _mean_versine(kappa: Array) -> Array:
    """1 − E cos(angle), by its series where the subtraction would lose it."""
    series = (1 / 2 + (1 / 8 + (1 / 8 + 25 / 128 / kappa) / kappa) / kappa) / kappa
    return np.where(kappa > 1e3, series, 1 - i1e(kappa) / i0e(kappa))

"""The positive part of a Poisson number of gamma claims: the series behind the Tweedie."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from skprob._typing import Array
from skprob.distributions._numerics import find_root, integrate, weighted
from skprob.distributions._special import (
    LOG_SQRT_2PI,
    gamma_quantile,
    log1mexp,
    log_gamma_kernel,
    log_gamma_tail,
)

_NEGLIGIBLE = 35.0  # nats below the sum so far
_MOST_TERMS = 2000  # on each side, against terms so far out that rounding hides their fall
_LOG_RANGE = -690.0, 690.0
_SCORES = np.array([-9.0, -5, -2, 0, 2, 5, 10])[:, None]


class Claims(NamedTuple):
    """m sums of Poisson(rate) claims, each Gamma(shape, 1). Methods take and give m values."""

    rate: Array
    shape: Array

    def take(self, which: Array) -> "Claims":
        return Claims(self.rate[which], self.shape[which])

    def _likeliest_count(self, x: Array) -> Array:
        """About how many claims there were, given that they add up to x."""
        return np.exp((np.log(self.rate) + self.shape * np.log(x / self.shape)) / (1 + self.shape))

    def _log_series(self, x: Array, log_term: Callable[[Array, Array], Array]) -> Array:
        """log Σ P(N = n)·exp(log_term(n, which)) over n ≥ 1, outward from the largest terms.

        Where the terms form a wide bell, a sum over every so many of them is as exact.
        """
        centre = np.maximum(np.round(self._likeliest_count(x)), 1)
        width = np.sqrt(centre / (1 + self.shape))
        stride = np.where(width < 6, 1.0, np.floor(width / 1.4))
        total = np.full(len(x), -np.inf)
        for steps in range(_MOST_TERMS), range(-1, -_MOST_TERMS, -1):
            which = np.flatnonzero(np.isfinite(centre))
            for step in steps:
                which = which[centre[which] + step * stride[which] >= 1]
                if not which.size:
                    break
                n = centre[which] + step * stride[which]
                term = log_gamma_kernel(n, self.rate[which]) - np.log(n) + log_term(n, which)
                total[which] = np.logaddexp(total[which], term)
                which = which[term > total[which] - _NEGLIGIBLE]
        return total + np.log(stride)

    def log_density(self, x: Array) -> Array:
        """The log density of log x."""
        result, peak = np.empty(len(x)), self._likeliest_count(x)
        many = peak * np.minimum(self.shape, 1) > 1e8
        few, at = self.take(~many), x[~many]
        result[~many] = few._log_series(at, lambda n, i: log_gamma_kernel(n * few.shape[i], at[i]))
        # With so many claims the bell is a normal one, and its terms would lose their digits.
        (rate, shape), n = self.take(many), peak[many]
        top = log_gamma_kernel(n, rate) + log_gamma_kernel(n * shape, x[many])
        result[many] = top + LOG_SQRT_2PI - np.log(n * (1 + shape)) / 2
        return result

    def log_tail(self, x: Array, upper: Array, extra: Array | float = 0.0) -> Array:
        """log P(N ≥ 1, and the sum is above x or up to it), with `extra` added to its shape.

        It is for the tail that lies away from the mean.
        """
        result, extra = np.empty(len(x)), np.broadcast_to(extra, x.shape)
        for side in False, True:
            at = upper == side
            result[at] = self.take(at)._log_tail(x[at], side, extra[at])
        return result

    def _log_tail(self, x: Array, upper: bool, extra: Array) -> Array:
        return self._log_series(
            x, lambda n, i: log_gamma_tail(n * self.shape[i] + extra[i], x[i], upper=upper)
        )

    def log_tails(self, x: Array) -> tuple[Array, Array]:
        """log P(0 < sum ≤ x) and log P(sum > x)."""
        upper, log_some = x > self.rate * self.shape, log1mexp(-self.rate)
        far = np.minimum(self.log_tail(x, upper), log_some)
        near = log_some + log1mexp(far - log_some)
        return np.where(upper, near, far), np.where(upper, far, near)

    def quantile(self, below: Array, above: Array) -> Array:
        """The x with P(0 < sum ≤ x) = below and P(sum > x) = above, by the smaller of them."""
        upper, target = above < below, np.log(np.minimum(below, above))

        def equation(log_x: Array, which: Array) -> tuple[Array, Array]:
            claims, x = self.take(which), np.exp(log_x)
            tail = np.where(upper[which], *claims.log_tails(x)[::-1])
            residual = np.where(upper[which], -1, 1) * (tail - target[which])
            return residual, np.exp(claims.log_density(x) - tail)

        # The start is from the gamma with the same mean and variance, given one claim or more.
        some = -np.expm1(-self.rate)
        mean = self.rate * self.shape / some
        scale = np.maximum(1 + self.shape - mean * np.exp(-self.rate), 1)
        sides = (
            gamma_quantile(mean / scale, np.exp(target) / some, upper=s) for s in (True, False)
        )
        start = np.clip(np.log(scale * np.where(upper, *sides)), *_LOG_RANGE)
        low, high = (np.full(len(start), end) for end in _LOG_RANGE)
        return np.exp(find_root(equation, start, low, high))

    def expect(self, func: Callable[[Array], Array]) -> Array:
        """E[func(sum) | one claim or more]; `func` takes arrays whose last axis is the m sums."""
        some, rows = -np.expm1(-self.rate), np.arange(len(self.rate))
        shares = (ndtr(sign * _SCORES) * some for sign in (1, -1))
        edges = self.take(np.tile(rows, len(_SCORES))).quantile(*map(np.ravel, shares))
        edges = np.log(edges).reshape(len(_SCORES), len(rows))

        def integrand(log_x: Array) -> Array:
            x = np.exp(log_x)
            log_density = self.take(np.tile(rows, len(x))).log_density(x.ravel())
            return weighted(func(x), np.exp(log_density.reshape(x.shape)) / some)

        least = np.exp(edges[0])  # Claims of a tiny shape crowd nearer to zero than floats reach.
        below = np.exp(self.log_tails(least)[0]) / some
        return integrate(integrand, edges) + weighted(func(least[None]), below[None])[0]

    def mean_distance(self, x: Array) -> Array:
        """E|sum − x|. Weighted by its size, the sum has one claim more, of one more in shape."""
        mean, extra = self.rate * self.shape, self.shape + 1
        upper = x > mean
        mass = np.exp(self.log_tail(x, upper)) + np.where(upper, 0, np.exp(-self.rate))
        alone = np.where(upper, *(log_gamma_tail(extra, x, upper=side) for side in (True, False)))
        share = np.exp(self.log_tail(x, upper, extra)) + np.exp(alone - self.rate)
        return np.abs(mean - x) + 2 * np.abs(mean * share - x * mass)

    def half_mean_difference(self) -> Array:
        """E|sum − sum′| / 2, which is ∫ (1 − |φ(t)|²) / (π t²) dt for the characteristic φ."""

        def integrand(log_t: Array) -> Array:
            t = np.exp(log_t)
            log_size, angle = -self.shape / 2 * np.log1p(t * t), self.shape * np.arctan(t)
            gap = np.expm1(log_size) - 2 * np.exp(log_size) * np.sin(angle / 2) ** 2
            return -np.expm1(2 * self.rate * gap) / t

        knee = -np.log((1 + self.shape) * (1 + self.rate * self.shape)) / 2
        return integrate(integrand, knee + np.array([-30, -8, -2, 0, 2, 8, 32])[:, None]) / np.pi

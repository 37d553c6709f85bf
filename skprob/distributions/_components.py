"""The arithmetic of normal mixtures."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import entr, log_ndtr, ndtr, ndtri

from skprob._typing import Array
from skprob.distributions._numerics import find_root, gauss_rule
from skprob.distributions._special import LOG_SQRT_2PI, normal_mean_distance

_RULE = gauss_rule(10)


class Components(NamedTuple):
    """The parameters of m mixtures, each of shape (K, m). Methods take and give m values."""

    weights: Array
    loc: Array
    scale: Array

    def take(self, which: Array) -> "Components":
        return Components(*(part[:, which] for part in self))

    def flipped(self, sign: Array | int) -> "Components":
        """The mixtures of sign·Y."""
        return self._replace(loc=sign * self.loc)

    def _log_heights(self, y: Array) -> Array:
        z = (y - self.loc) / self.scale
        return np.log(self.weights / self.scale) - LOG_SQRT_2PI - z * z / 2

    def log_density(self, y: Array) -> Array:
        return _log_sum(self._log_heights(y))

    def logcdf(self, y: Array) -> Array:
        z = (y - self.loc) / self.scale
        above = (self.weights * ndtr(-z)).sum(axis=0)
        return np.where(above < 0.5, np.log1p(-above), _log_sum(np.log(self.weights) + log_ndtr(z)))

    def quantile(self, q: Array) -> Array:
        sign, tail = np.where(q > 0.5, -1, 1), np.minimum(q, 1 - q)
        flipped = self.flipped(sign)

        def equation(y: Array, which: Array) -> tuple[Array, Array]:
            weights, loc, scale = flipped.take(which)
            z = (y - loc) / scale
            below = (weights * ndtr(z)).sum(axis=0)
            density = (weights / scale * _exp(-z * z / 2 - LOG_SQRT_2PI)).sum(axis=0)
            return np.log(below / tail[which]), density / below

        own = flipped.loc + self.scale * ndtri(tail)
        low, high = own.min(axis=0), own.max(axis=0)
        start = np.clip((self.weights * own).sum(axis=0), low, high)
        return sign * find_root(equation, start, low, high)

    def mean_distance(self, y: Array) -> Array:
        """E|Y − y|."""
        return (self.weights * normal_mean_distance(self.loc - y, self.scale)).sum(axis=0)

    def mean_difference(self) -> Array:
        """E|Y − Y′| for two independent draws."""
        total = 2 / np.sqrt(np.pi) * (self.weights**2 * self.scale).sum(axis=0)
        for k, (weight, loc, scale) in enumerate(zip(*self, strict=True)):
            earlier = Components(self.weights[:k], self.loc[:k], np.hypot(self.scale[:k], scale))
            total += 2 * weight * earlier.mean_distance(loc)
        return total

    def _panels(self, reach: float, step: float) -> Iterator[tuple[Array, Array, Array]]:
        """Walk along each mixture, giving the mixtures not yet finished and their next panels.

        Within `reach` scales of a component, no panel is longer than `step` of its scales.
        """
        start, stop = self.loc - reach * self.scale, self.loc + reach * self.scale
        stride, left = step * self.scale, start.min(axis=0)
        which: Array = np.arange(len(left))
        while which.size:
            right: Array = np.where(left < stop, np.maximum(start, left + stride), np.inf).min(
                axis=0
            )
            right = np.maximum(right, np.nextafter(left, np.inf))
            if not (go_on := right < np.inf).all():
                state = which, left, right, start, stop, stride
                which, left, right, start, stop, stride = (part[..., go_on] for part in state)
            yield which, left, right
            left = right

    def entropy(self) -> Array:
        loc = self.loc - np.take_along_axis(self.loc, self.weights.argmax(axis=0)[None], axis=0)
        # A spike too narrow for floats to trace is widened, which adds a known entropy.
        scale = np.maximum(self.scale, 1e-9 * np.abs(loc))
        total = (self.weights * np.log(self.scale / scale)).sum(axis=0)
        parts = np.array([loc, np.sqrt(0.5) / scale, self.weights / scale / np.sqrt(2 * np.pi)])
        for which, left, right in Components(self.weights, loc, scale)._panels(6.5, 2.0):
            centre, sharpness, peak = parts[:, :, which]
            at_left, across = (left - centre) * sharpness, (right - left) * sharpness
            area = np.zeros(len(which))
            for node, weight in _RULE:
                heights = _exp(-np.square(at_left + node * across))
                area += weight * entr(np.einsum("km,km->m", peak, heights))
            total[which] += area * (right - left)
        return total

    def _descent(self, y: Array) -> tuple[Array, Array]:
        """The slope and curvature of −log p, both times the local scale."""
        heights = self._log_heights(y)
        shares = _exp(heights - heights.max(axis=0)) / self.scale**2
        pull, precision = (shares * (y - self.loc)).sum(axis=0), shares.sum(axis=0)
        bend = precision - (shares * ((y - self.loc) / self.scale) ** 2).sum(axis=0)
        return pull / np.sqrt(precision), bend / np.sqrt(precision)

    def mode(self) -> Array:
        # The density is concave at a peak, so a peak is within one scale of some component.
        rising, brackets = np.ones(self.loc.shape[1], dtype=bool), []
        for which, left, right in self._panels(1.0, 0.25):
            falling = self.take(which)._descent(right)[0] >= 0
            turned = rising[which] & falling
            brackets.append((which[turned], left[turned], right[turned]))
            rising[which] = ~falling
        owner, low, high = map(np.concatenate, zip(*brackets, strict=True))
        peaks = find_root(
            lambda y, at: self.take(owner[at])._descent(y), (low + high) / 2, low, high
        )
        # The tallest component stands in for a spike too narrow for floats to trace.
        every = np.arange(len(rising))
        tallest = self.loc[(self.weights / self.scale).argmax(axis=0), every]
        owner, peaks = np.concatenate([owner, every]), np.concatenate([peaks, tallest])
        order = np.lexsort((-self.take(owner).log_density(peaks), owner))
        return peaks[order[np.searchsorted(owner[order], every)]]


def _exp(x: Array) -> Array:
    """exp, kept from underflowing, which is many times slower."""
    return np.exp(np.maximum(x, -690.0))


def _log_sum(logs: Array) -> Array:
    top = logs.max(axis=0)
    return np.where(np.isinf(top), top, top + np.log(_exp(logs - top).sum(axis=0)))

"""The distribution within a histogram's bin: a point, a flat stretch or an exponential tail."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from skprob._typing import Array
from skprob.distributions._checks import quietly
from skprob.distributions._numerics import integrate
from skprob.distributions._search import picked
from skprob.distributions._special import log1mexp

_TAIL_REACH = 60.0  # scales


class Bins(NamedTuple):
    """Some bins of each row, on the last axis."""

    lower: Array
    upper: Array
    scale: Array  # the width of a finite bin, and the mean depth of a tail
    tail: Array  # 1 for a tail to the right, −1 for one to the left, and else 0

    @classmethod
    def of(cls, edges: Array, columns: Array) -> "Bins":
        lower, upper = picked(edges, columns), picked(edges, columns + 1)
        tail = np.isfinite(lower).astype(np.intp) - np.isfinite(upper)
        inner = columns - tail
        low, high = picked(edges, inner), picked(edges, inner + 1)
        scale = np.subtract(high, low, out=np.zeros(low.shape), where=low < high)
        return cls(lower, upper, scale, tail)

    def _start(self) -> Array:
        return np.where(self.tail < 0, self.upper, self.lower)

    def _depth(self, y: Array) -> Array:
        """How many scales y lies into the bin, from its finite or else its lower edge."""
        return np.where(self.tail < 0, self.upper - y, y - self.lower) / self.scale

    def log_prob(self, y: Array) -> Array:
        density = -np.log(self.scale) - np.where(self.tail, self._depth(y), 0.0)
        return np.where(self.scale == 0, 0.0, density)

    def log_tails(self, y: Array) -> Array:
        """The logs of the shares of the bin up to y and above it."""
        beyond = np.array([log1mexp(-self._depth(y)), -self._depth(y)])
        flat = np.log(np.array([y - self.lower, self.upper - y]) / self.scale)
        return np.select([self.tail > 0, self.tail < 0], [beyond, beyond[::-1]], flat)

    def quantile(self, below: Array, above: Array) -> Array:
        """The value with these shares of the bin on either side."""
        beyond = self._start() - self.tail * self.scale * np.log(
            np.where(self.tail < 0, below, above)
        )
        flat = np.where(
            below < 0.5, self.lower + below * self.scale, self.upper - above * self.scale
        )
        return np.where(self.tail, beyond, flat)

    def mean(self) -> Array:
        return self._start() + self.scale * np.where(self.tail, self.tail, 0.5)

    def mode(self) -> Array:
        return np.where(self.tail, self._start(), self.mean())

    def var(self) -> Array:
        return self.scale**2 / np.where(self.tail, 1, 12)

    def entropy(self) -> Array:
        return np.where(self.scale == 0, 0.0, np.log(self.scale) + np.abs(self.tail))

    def half_mean_difference(self) -> Array:
        """E|Y − Y′| / 2 for two independent draws."""
        return self.scale / np.where(self.tail, 2, 6)

    def mean_distance(self, y: Array) -> Array:
        """E|Y − y|."""
        depth = self._depth(y)
        inside = np.where(self.tail, depth - 1 + 2 * np.exp(-depth), 0.25 + (depth - 0.5) ** 2)
        is_inside = (self.lower < y) & (y < self.upper)
        return np.where(is_inside, self.scale * inside, np.abs(self.mean() - y))

    def expect(self, func: Callable[[Array], ArrayLike]) -> Array:
        """E[func(Y)] in one bin of each row."""
        # An edge may be another bin's point mass.
        inside = np.nextafter(self.lower, self.upper), np.nextafter(self.upper, self.lower)
        reach = np.where(self.tail, self.tail * _TAIL_REACH, 1.0)

        def integrand(t: Array) -> Array:
            y = np.clip(self._start() + self.scale * reach * t, *inside)
            return np.asarray(func(y)) * np.where(
                self.tail, _TAIL_REACH * np.exp(-_TAIL_REACH * t), 1.0
            )

        return integrate(integrand, np.outer([0, 0.25, 1], np.ones(len(reach))))


@quietly
def check_edges(edges: Array, probs: Array) -> None:
    """Refuse edges that do not describe these bins."""
    if edges.ndim != 2 or edges.shape[1] != probs.shape[1] + 1:
        raise ValueError(
            f"edges needs one column more than probs; got shapes {edges.shape} and {probs.shape}."
        )
    lower, upper = edges[:, :-1], edges[:, 1:]
    if not (lower <= upper).all():
        raise ValueError("edges must ascend in each row, and hold no NaN.")
    widths = np.pad(upper - lower, [(0, 0), (1, 1)], constant_values=np.nan)
    beside = np.where(np.isinf(upper), widths[:, :-2], widths[:, 2:])
    if (np.isinf(upper - lower) & ~(np.isfinite(beside) & (beside > 0))).any():
        raise ValueError(
            "An infinite bin takes its scale from the bin beside it, which must be finite and "
            "wider than a point. Add an edge there."
        )
    is_needless = (lower == upper) & (np.isinf(lower) | (widths[:, :-2] == 0))
    if is_needless.any() and len(edges) in (1, len(probs)) and (is_needless * probs).any():
        raise ValueError("A point mass must be finite and have one bin. Give its edge twice.")

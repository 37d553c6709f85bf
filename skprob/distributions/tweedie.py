"""The Tweedie distribution."""

from collections.abc import Callable, Hashable
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from skprob._typing import Array
from skprob.distributions._atoms import DensityWithAtoms
from skprob.distributions._checks import levels, quietly
from skprob.distributions._compound import Claims
from skprob.distributions._numerics import blocks, maximise, weighted
from skprob.distributions._search import picked
from skprob.distributions.poisson import Poisson

_BLOCK_ROWS = 2048
_VALUES_A_SEARCH = 50_000


class Tweedie(DensityWithAtoms):
    """A sum of claims, often zero, with mean mu and variance dispersion·mu^power.

    The number of claims is Poisson, with mean mu^(2 − power) / (dispersion·(2 − power)), and each
    is gamma, with shape (2 − power) / (power − 1). `log_prob`, `pdf` and `entropy` use the mass at
    zero, and elsewhere the density, which is summed over the number of claims.

    Parameters
    ----------
    mu : float or array-like of shape (n,)
        The mean, positive.
    dispersion : float or array-like of shape (n,)
        Positive.
    power : float or array-like of shape (n,)
        Strictly between 1, where all claims are alike, and 2, where the sum is a gamma.
    index, name : optional
        The rows' labels and the target's name.

    Examples
    --------
    >>> from skprob.distributions import Tweedie
    >>> cost = Tweedie(mu=[100, 400], dispersion=100, power=1.5)
    >>> cost.point_mass(0).round(3), cost.quantile(0.95).round()
    (array([0.819, 0.67 ]), array([ 711., 2288.]))
    """

    domains: ClassVar = {"mu": "positive", "dispersion": "positive", "power": "real"}
    _range = 0.0, np.inf
    mu: Array
    dispersion: Array
    power: Array

    def __init__(
        self,
        mu: ArrayLike,
        dispersion: ArrayLike,
        power: ArrayLike,
        *,
        index: Any = None,
        name: Hashable = None,
    ) -> None:
        super().__init__(mu=mu, dispersion=dispersion, power=power, index=index, name=name)
        if len(wrong := self.power[(self.power <= 1) | (self.power >= 2)]):
            raise ValueError(
                f"power must be strictly between 1 and 2; got {wrong[0]}. For 1 use a Poisson, "
                "and for 2 a Gamma."
            )

    def _claims(self, shape: tuple[int, ...] | None = None) -> Claims:
        """The claims of each row; or, flattened, those of each value in an array of this shape."""
        rest = 2 - self.power
        parts = self.mu**rest / (self.dispersion * rest), rest / (self.power - 1)
        return Claims(*(np.broadcast_to(part, shape or len(self)).ravel() for part in parts))

    def _unit(self) -> Array:
        """The scale of one claim."""
        return self.dispersion * (self.power - 1) * self.mu ** (self.power - 1)

    def _in_units(self, y: Array) -> Array:
        """y in scales of a claim, flattened, with a stand-in wherever y is not positive."""
        return np.clip(np.where(y > 0, y, self.mu) / self._unit(), 1e-300, 1e300).ravel()

    def _is_atom(self, y: Array) -> Array:
        return y == 0

    def _log_prob(self, y: Array) -> Array:
        of_log_y = self._claims(y.shape).log_density(self._in_units(y)).reshape(y.shape)
        return np.where(y == 0, -self._claims().rate, of_log_y - np.log(y))

    def _log_tails(self, y: Array) -> tuple[Array, Array]:
        rate = self._claims().rate
        below, above = np.reshape(self._claims(y.shape).log_tails(self._in_units(y)), (2, *y.shape))
        below = np.logaddexp(-rate, np.where(y > 0, below, -np.inf))
        return below, np.where(y > 0, above, np.log(-np.expm1(-rate)))

    def _quantile(self, below: Array, above: Array) -> Array:
        """The value with these masses up to it and above it."""
        claims = self._claims(below.shape)
        some, above = -np.expm1(-claims.rate), above.ravel()
        between = np.where(above < 0.5, some - above, below.ravel() - np.exp(-claims.rate))
        x, positive = np.zeros(len(some)), between > 0
        x[positive] = claims.take(positive).quantile(between[positive], above[positive])
        return x.reshape(below.shape) * self._unit()

    def _ppf(self, q: Array) -> Array:
        return self._quantile(q, 1 - q)

    def _isf(self, q: Array) -> Array:
        return self._quantile(1 - q, q)

    def quantile(self, q: ArrayLike) -> Array:
        # A search has a high fixed cost, so several levels share one.
        q = levels(q)
        result = np.empty((q.size, len(self)))
        for block in blocks(q.size, 1 + _VALUES_A_SEARCH // max(len(self), 1)):
            result[block] = self.ppf(q.reshape(-1, 1)[block])
        return result.T.reshape(len(self), *q.shape)

    def _crps(self, y: Array) -> Array:
        unit = self._unit()
        distance = self._claims(y.shape).mean_distance(self._in_units(y)).reshape(y.shape) * unit
        spread = self._by_blocks(lambda rows: rows._claims().half_mean_difference(), _BLOCK_ROWS)
        return np.where(y > 0, distance, self.mu - y) - spread * unit

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Array:
        claims = self._claims()
        counts = Poisson(claims.rate)._sample(shape, rng)
        return rng.standard_gamma(counts * claims.shape) * self._unit()

    def mean(self) -> Array:
        return self.mu.copy()

    def var(self) -> Array:
        return self.dispersion * self.mu**self.power

    @quietly
    def mode(self) -> Array:
        """0 if it has half the mass, else the peak of the density, which may be at 0 too."""
        rate, shape = self._claims()
        # Claims that are much alike make a peak for each number of them.
        counts = np.maximum(np.floor(rate) + np.array([[-1], [0], [1]]), 1)
        near_mean = self.mu + self.std() * np.linspace(-3, 1, 33)[:, None]
        grid = np.vstack([(counts * shape - 1) * self._unit(), near_mean]).clip(1e-9 * self.mu)
        best = picked(grid.T, self.log_prob(grid).argmax(axis=0))
        step = self.std() / 8
        peak = maximise(self.log_prob, np.maximum(best - step, 0), best + step)
        peak = np.where(self.log_prob(peak) >= self.log_prob(best), peak, best)
        return np.where((rate <= np.log(2)) | (peak < 1e-6 * self.mu), 0.0, peak)

    @quietly
    def expect(self, func: Callable[[Array], ArrayLike]) -> Array:
        claims, unit = self._claims(), self._unit()
        at_zero = weighted(np.asarray(func(np.zeros((1, len(self))))), np.exp(-claims.rate)[None])
        positive = claims.expect(lambda x: np.asarray(func(np.maximum(x * unit, 5e-324))))
        return at_zero[0] + weighted(positive, -np.expm1(-claims.rate))

"""Exact zeros and ones beside a distribution of proportions."""

from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import entr

from skprob._typing import Array
from skprob.distributions._atoms import DensityWithAtoms
from skprob.distributions._checks import parameter, quietly
from skprob.distributions._numerics import weighted
from skprob.distributions.continuous import ContinuousDistribution
from skprob.distributions.zero_inflated import ZeroInflated, crps_with_point_mass


class ZeroOneInflated(DensityWithAtoms):
    """0 with probability `zero_prob`, 1 with probability `one_prob`, and else a draw from `base`.

    `log_prob`, `pdf` and `entropy` use the masses at 0 and 1, and the density between them.

    Parameters
    ----------
    zero_prob, one_prob : float or array-like of shape (n,)
        Probabilities that sum to at most 1.
    base : ContinuousDistribution
        A distribution between 0 and 1, such as a `Beta`.
    index, name : optional
        The rows' labels and the target's name.

    Examples
    --------
    >>> from skprob.distributions import Beta, ZeroOneInflated
    >>> repaid = ZeroOneInflated(zero_prob=0.1, one_prob=[0.2, 0.6], base=Beta(2, 2))
    >>> repaid.mean(), repaid.point_mass(1)
    (array([0.55, 0.75]), array([0.2, 0.6]))
    """

    _range = 0.0, 1.0
    zero_prob: Array
    one_prob: Array
    base: ContinuousDistribution

    def __init__(
        self,
        zero_prob: ArrayLike,
        one_prob: ArrayLike,
        base: ContinuousDistribution,
        *,
        index: Any = None,
        name: Hashable = None,
    ) -> None:
        is_density = isinstance(base, ContinuousDistribution) and not base._period
        if not is_density or np.any(np.abs(np.array(base.support()) - 0.5) > 0.5):
            raise ValueError(
                "base must be a density between 0 and 1, such as a Beta; "
                f"got a {type(base).__name__}."
            )
        params: dict[str, Any] = {
            "zero_prob": parameter("zero_prob", zero_prob, "probability"),
            "one_prob": parameter("one_prob", one_prob, "probability"),
            "base": base._labelled(None, base.name),
        }
        if index is None and len(base) >= max(map(len, params.values())):
            index = base._labels
        self._initialise(params, index, base.name if name is None else name)
        if len(over := (total := self.zero_prob + self.one_prob)[total > 1 + 1e-12]):
            raise ValueError(f"zero_prob + one_prob must be at most 1, but one row has {over[0]}.")

    def _base_prob(self) -> Array:
        return np.maximum(1 - self.zero_prob - self.one_prob, 0)

    def _is_atom(self, y: Array) -> Array:
        return (y == 0) | (y == 1)

    def _log_prob(self, y: Array) -> Array:
        at_ends = [np.log(self.zero_prob), np.log(self.one_prob)]
        between = np.log(self._base_prob()) + self.base.log_prob(y)
        return np.select([y == 0, y == 1], at_ends, between)

    def _cdf(self, y: Array) -> Array:
        return self.zero_prob + self._base_prob() * self.base.cdf(y)

    def _sf(self, y: Array) -> Array:
        return self.one_prob + self._base_prob() * self.base.sf(y)

    def _log_tails(self, y: Array) -> tuple[Array, Array]:
        log_share = np.log(self._base_prob())
        return (
            np.logaddexp(np.log(self.zero_prob), log_share + self.base.logcdf(y)),
            np.logaddexp(np.log(self.one_prob), log_share + self.base.logsf(y)),
        )

    def _ppf(self, q: Array) -> Array:
        level = (q - self.zero_prob) / self._base_prob()
        inner = self.base._ppf(np.where((level > 0) & (level < 1), level, 0.5))
        return np.select([q <= self.zero_prob, level >= 1], [0.0, 1.0], inner)

    def _isf(self, q: Array) -> Array:
        level = (q - self.one_prob) / self._base_prob()
        inner = self.base._isf(np.where((level > 0) & (level < 1), level, 0.5))
        return np.select([q >= 1 - self.zero_prob, level <= 0], [0.0, 1.0], inner)

    def _crps(self, y: Array) -> Array:
        zero_share = np.nan_to_num(self.zero_prob / (self.zero_prob + self._base_prob()))
        return crps_with_point_mass(y, 1.0, self.one_prob, ZeroInflated(zero_share, self.base))

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Array:
        level = rng.random(shape)
        ends = [level < self.zero_prob, 1 - level <= self.one_prob]
        return np.select(ends, [0.0, 1.0], self.base._sample(shape, rng))

    def mean(self) -> Array:
        return self.one_prob + self._base_prob() * self.base.mean()

    def var(self) -> Array:
        mean = self.mean()
        of_base = self.base.var() + (self.base.mean() - mean) ** 2
        return (
            self.zero_prob * mean**2 + self.one_prob * (1 - mean) ** 2 + self._base_prob() * of_base
        )

    def mode(self) -> Array:
        """The likelier of 0 and 1 if together they have half the mass, else the base's mode."""
        return np.where(self._base_prob() <= 0.5, self.one_prob > self.zero_prob, self.base.mode())

    def entropy(self) -> Array:
        share = self._base_prob()
        return (
            entr([self.zero_prob, self.one_prob, share]).sum(axis=0) + share * self.base.entropy()
        )

    @quietly
    def expect(self, func: Callable[[Array], ArrayLike]) -> Array:
        ends = np.asarray(func(self._values([[0.0], [1.0]])))
        at_ends = weighted(ends, np.array([self.zero_prob, self.one_prob])).sum(axis=0)
        return at_ends + weighted(self.base.expect(func), self._base_prob())

"""What the distributions that reweight another's values share."""

from collections.abc import Callable
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from skprob._typing import Array
from skprob.distributions._checks import quietly
from skprob.distributions._moments import CheckedMoments
from skprob.distributions.univariate import UnivariateDistribution

BLOCK = 2048


class OverBase(UnivariateDistribution):
    """A distribution that counts, or has a density, as its `base` does."""

    base: UnivariateDistribution
    _adjective: ClassVar[str]  # for messages

    @property
    def _counts(self) -> bool:
        return hasattr(self.base, "pmf")

    def _likelihood(self, method: str) -> Callable[[ArrayLike], Array]:
        if self._counts != method.endswith("pmf"):
            raise AttributeError(f"A {self._adjective} {type(self.base).__name__} has no {method}.")
        return self.log_prob if "log" in method else quietly(lambda y: np.exp(self.log_prob(y)))

    pmf = property(lambda self: self._likelihood("pmf"), doc="``pmf(y)``, over a count base.")
    logpmf = property(lambda self: self._likelihood("logpmf"), doc="`log_prob`, over counts.")
    pdf = property(lambda self: self._likelihood("pdf"), doc="``pdf(y)``, over a continuous base.")
    logpdf = property(lambda self: self._likelihood("logpdf"), doc="`log_prob`, if continuous.")


class ReweightedDistribution(CheckedMoments, OverBase):
    """The values of `base` with other probabilities."""

    @property
    def _transformed(self) -> bool:
        return isinstance(self.base, CheckedMoments) and self.base._transformed

    def _is_atom(self, y: Array) -> Array:
        return self._counts | (self.base.point_mass(y) > 0)

    @quietly
    def point_mass(self, y: ArrayLike) -> Array:
        """P(Y = y)."""
        y = self._values(y)
        return np.where(self._is_atom(y) | np.isnan(y), np.exp(self.log_prob(y)), 0.0)

    def _mean(self) -> Array:
        def mean(rows: Self) -> Array:
            # Measured from the median, the tolerance is a share of the spread and not of y itself.
            median = rows.median()
            return median + rows.expect(lambda y: y - median)

        return self._unless_infinite("mean", self._by_blocks(mean, BLOCK))

    def _var(self) -> Array:
        def var(rows: Self) -> Array:
            mean = rows._mean()
            return rows.expect(lambda y: (y - mean) ** 2)

        return self._unless_infinite("var", self._by_blocks(var, BLOCK))

    def _unless_infinite(self, name: str, moment: Array) -> Array:
        """A moment that the base lacks stays so while a tail is open, whatever quadrature says."""
        low, high = self._support()
        # The base warns of its own far tails, unless they may have been cut off.
        cut = self._transformed and not np.array_equal([low, high], self.base._support())
        of_base = getattr(self.base, f"_{name}" if cut else name)()
        lacking = ~np.isfinite(of_base) & (np.isinf(low) | np.isinf(high))
        return np.where(lacking, of_base, moment)


def unweighted(dist: UnivariateDistribution) -> UnivariateDistribution:
    """The distribution under any reweighting, whose type tells what kind of values `dist` has."""
    return unweighted(dist.base) if isinstance(dist, ReweightedDistribution) else dist

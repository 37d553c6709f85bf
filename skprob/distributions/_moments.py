"""Moments that are found by quadrature, which gives a finite number even where there is none."""

from abc import abstractmethod
from itertools import pairwise

import numpy as np
from scipy.special import ndtr

from skprob._typing import Array
from skprob._warn import warn
from skprob.distributions._checks import quietly
from skprob.distributions.univariate import UnivariateDistribution

_FAR_SCORES = np.arange(7, 16.5, 0.5)  # from a level of 1e-12 to where the integrals end
_MATERIAL = 0.05


class CheckedMoments(UnivariateDistribution):
    """`mean` and `var`, which warn where the far tail of a transformer's inverse decides them."""

    @property
    @abstractmethod
    def _transformed(self) -> bool: ...

    @abstractmethod
    def _mean(self) -> Array: ...

    @abstractmethod
    def _var(self) -> Array: ...

    def mean(self) -> Array:
        mean = self._mean()
        if self._transformed:
            self._warn_of_far_tails("mean", mean - self.median(), 1)
        return mean

    def var(self) -> Array:
        var = self._var()
        if self._transformed:
            self._warn_of_far_tails("variance", var, 2)
        return var

    @quietly
    def _warn_of_far_tails(self, name: str, moment: Array, power: int) -> None:
        median = self.median()

        def ends(z: float) -> Array:
            return self._from_score(self._values([[-z], [z]]))

        def size(z: float) -> Array:
            return np.asarray((np.abs(ends(z) - median) ** power).sum(axis=0))

        # Each stretch of levels counts at its outer end, so that no pole can hide within one.
        far = sum(ndtr(-inner) * size(outer) for inner, outer in pairwise(_FAR_SCORES))
        wild = ~(far < _MATERIAL * (np.abs(moment) + size(1) / 2))
        # A row that is all but a point mass has no size to compare with.
        low, high = ends(4)
        if (wild := wild & ~np.isclose(low, high, rtol=1e-12, atol=0)).any():
            warn(
                f"In {wild.sum():,} of {len(self):,} rows, the {name} rests on values rarer than "
                "one in 10^12, so it is meaningless or does not exist. The transformer's inverse "
                "blows up there, as a PowerTransformer's does with a negative lambda, or the "
                "family's tail is too heavy for it. Use the median and quantiles, or fit y "
                "untransformed with family='lognormal'."
            )

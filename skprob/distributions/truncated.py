"""A distribution, given that its value lies between two bounds."""

from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_expit, logit

from skprob._typing import Array
from skprob.distributions._censored import refuse_rows
from skprob.distributions._checks import quietly
from skprob.distributions._frames import unframed
from skprob.distributions._numerics import PRECISE, first_float, just_below
from skprob.distributions._reweighted import ReweightedDistribution
from skprob.distributions._special import log_between
from skprob.distributions.continuous import ContinuousDistribution
from skprob.distributions.count import CountDistribution, count_quantile
from skprob.distributions.univariate import UnivariateDistribution

_LEAST_LEVEL = 1e-290  # The base's own quantiles serve down to here.


class Truncated(ReweightedDistribution):
    """The distribution of Y given lower ≤ Y ≤ upper, where Y follows `base`.

    Between the bounds, p(y) = base.p(y) / P(lower ≤ Y ≤ upper). It has `pmf` and `logpmf` if the
    base does, and else `pdf` and `logpdf`. Moments, entropy, the mode and the CRPS are found
    numerically. ``dist.truncate(lower, upper)`` makes one.

    Parameters
    ----------
    base : UnivariateDistribution
        Any distribution over one number on a line.
    lower, upper : float or array-like of shape (n,), optional
        The bounds, both included. None, NaN or ±inf is an open end.
    index, name : optional
        The rows' labels and the target's name; the base's by default.

    Examples
    --------
    The size of an order, given that there is one:

    >>> from skprob.distributions import Poisson, Truncated
    >>> Truncated(Poisson([0.5, 3]), lower=1).mean().round(3)
    array([1.271, 3.157])
    """

    _adjective = "truncated"
    lower: Array
    upper: Array

    def __init__(
        self,
        base: UnivariateDistribution,
        lower: ArrayLike | None = None,
        upper: ArrayLike | None = None,
        *,
        index: Any = None,
        name: Hashable = None,
    ) -> None:
        if not isinstance(base, UnivariateDistribution) or base._period:
            raise ValueError(
                f"A {type(base).__name__} cannot be truncated: base must be a distribution over "
                "one number on a line. Truncate several outputs one marginal at a time."
            )
        bounds = {"lower": _bound(lower, -np.inf), "upper": _bound(upper, np.inf)}
        if index is None and all(len(bound) in (1, len(base)) for bound in bounds.values()):
            index = base._labels
        params = {"base": base._labelled(None, base.name), **bounds}
        self._initialise(params, index, base.name if name is None else name)
        refuse_rows(
            self._log_mass == -np.inf, "There is no probability between the bounds",
            "Give a lower bound under the upper one, with some of the support between them.",
            lower=self.lower, upper=self.upper,
        )  # fmt: skip

    def _expose(self) -> None:
        super()._expose()
        vars(self).pop("_ends", None)

    @cached_property
    def _ends(self) -> tuple[Array, Array]:
        """The base's two log tails, just under the lower bound and at the upper one."""
        return self.base._tails(just_below(self.lower)), self.base._tails(self.upper)

    @property
    def _log_mass(self) -> Array:
        return log_between(*self._ends)

    def _support(self) -> tuple[Array, Array]:
        low, high = self.base._support()
        low, high = np.maximum(low, self.lower), np.minimum(high, self.upper)
        return (np.ceil(low), np.floor(high)) if self._counts else (low, high)

    def _log_prob(self, y: Array) -> Array:
        return self.base.log_prob(y) - self._log_mass

    def _log_odds(self, y: Array) -> Array:
        """Of Y ≤ y against Y > y."""
        (start, stop), at = self._ends, self.base._tails(y)
        return log_between(start, at) - log_between(at, stop)

    def _logcdf(self, y: Array) -> Array:
        return log_expit(self._log_odds(y))

    def _logsf(self, y: Array) -> Array:
        return log_expit(-self._log_odds(y))

    def _ppf(self, q: Array) -> Array:
        return self._quantile(q, upper=False)

    def _isf(self, q: Array) -> Array:
        return self._quantile(q, upper=True)

    @quietly
    def _quantile(self, q: Array, *, upper: bool) -> Array:
        """The value with `q` above it, or with `q` up to it, through the base's smaller tail."""
        flat, level = self._flattened(self._values(q))
        odds = -logit(level) if upper else logit(level)
        rows = np.arange(len(flat)) % len(self)
        mass, (start, stop) = self._log_mass[rows], self._ends
        below = np.exp(start[0, rows]) + np.exp(mass + log_expit(odds))
        above = np.exp(stop[1, rows]) + np.exp(mass + log_expit(-odds))

        y, far = np.empty(len(flat)), np.minimum(below, above) < _LEAST_LEVEL
        left, right = ~far & (below < above), ~far & (below >= above)
        y[left] = flat.base._take(left)._ppf(below[left])
        y[right] = flat.base._take(right)._isf(above[right])
        if far.any():
            rest = flat._take(far)
            y[far] = first_float(lambda y: rest._log_odds(y) >= odds[far], *rest._support())
        y = np.clip(y, *flat._support())
        if self._counts:  # Rounding in the level may cross a step of the cdf.
            y = count_quantile(flat, level, y, upper=upper)
        return y.reshape(self._shape_with(np.shape(q)))

    # The numerical methods of the base's kind need nothing but those above.

    @property
    def _kind(self) -> Any:
        return CountDistribution if self._counts else ContinuousDistribution

    def _crps(self, y: Array) -> Array:
        return self._kind._crps(self, y)

    def expect(self, func: Callable[[Array], ArrayLike]) -> Array:
        if self._counts:
            return self._kind.expect(self, func)
        return self._kind._expect(self, func, PRECISE)

    def mode(self) -> Array:
        """The base's mode where it is within the bounds, and else the likeliest value there."""
        (low, high), own = self._support(), self.base.mode()
        trials = np.array([np.clip(own, low, high), self._kind.mode(self), low, high])
        best = np.take_along_axis(trials, self.log_prob(trials).argmax(axis=0)[None], axis=0)[0]
        return np.where(own == trials[0], own, best)


def _bound(value: ArrayLike | None, open_end: float) -> Array:
    bound = np.array(unframed(value), dtype=np.float64, ndmin=1)
    if bound.ndim > 1:
        raise ValueError(f"A bound must be one number, or one a row; got shape {bound.shape}.")
    return np.where(np.isnan(bound), open_end, bound)

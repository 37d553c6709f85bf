"""The interface of every distribution over single numbers."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr

from skprob._typing import Array
from skprob.distributions._censored import as_censored, is_censored, reach
from skprob.distributions._checks import levels, quietly
from skprob.distributions._frames import unframed
from skprob.distributions._numerics import blocks
from skprob.distributions._special import log_between
from skprob.distributions.base import Distribution


class Interval(NamedTuple):
    """The two ends of an interval in each row, both included."""

    lower: Array
    upper: Array


class UnivariateDistribution(Distribution):
    """A distribution over single numbers: continuous, counted, or a blend of the two.

    Methods that take values broadcast them against the rows as SciPy does: n values give one
    result a row, and ``y[:, None]`` gives a grid with every value in every row. A frame of one
    column is n values, and never a grid. NaN gives NaN.

    Attributes
    ----------
    generator : scipy.stats.rv_continuous or scipy.stats.rv_discrete
        On a subclass: the SciPy distribution from which its methods are derived.
    """

    generator: ClassVar[Any]
    _range: ClassVar[tuple[float, float] | None] = None  # the support, if no parameter moves it

    def generator_params(self) -> dict[str, Any]:
        """The keywords for `generator`. Override this if they are not the parameters themselves."""
        return self.params

    def _scipy(self, method: str, *args: Any) -> Any:
        return getattr(self.generator, method)(*args, **self.generator_params())

    # The formulas. They see values inside the support and levels strictly between 0 and 1, and
    # what they return for anything else is discarded.

    @abstractmethod
    def _log_prob(self, y: Array) -> Array: ...

    @abstractmethod
    def _crps(self, y: Array) -> Array: ...

    def _support(self) -> tuple[Any, Any]:
        return self._range or self._scipy("support")

    def _logcdf(self, y: Array) -> Array:
        return self._scipy("logcdf", y)

    def _logsf(self, y: Array) -> Array:
        return self._scipy("logsf", y)

    def _cdf(self, y: Array) -> Array:
        return np.exp(self._logcdf(y))

    def _sf(self, y: Array) -> Array:
        return np.exp(self._logsf(y))

    def _ppf(self, q: Array) -> Array:
        return self._scipy("ppf", q)

    def _isf(self, q: Array) -> Array:
        """`ppf(1 - q)`, exact even where 1 - q rounds to 1."""
        return self._scipy("isf", q)

    def _from_score(self, z: Array) -> Array:
        """The quantile at level Φ(z), exact in both tails."""
        z = self._values(z)
        tail, upper = ndtr(-np.abs(z)), z > 0
        if upper.all():
            return self._isf(tail)
        if not upper.any():
            return self._ppf(tail)
        flat, tail = self._flattened(tail)
        upper = upper.ravel()
        y = np.empty(len(flat))
        y[upper] = flat._take(upper)._isf(tail[upper])
        y[~upper] = flat._take(~upper)._ppf(tail[~upper])
        return y.reshape(z.shape)

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Array:
        return self.ppf(rng.uniform(2.0**-54, 1, shape))

    def _values(self, y: ArrayLike) -> Array:
        if is_censored(y):
            raise ValueError(
                f"This method of a {type(self).__name__} needs exact values, and y is censored. "
                "Use log_prob or skprob.metrics.nll, or pass one bound, such as y['lower']."
            )
        values = np.asarray(unframed(y), dtype=np.float64)
        return np.broadcast_to(values, self._shape_with(values.shape))

    def _flattened(self, values: Array) -> tuple[Self, Array]:
        """The values in one dimension, and the distribution with a row for each."""
        rows = np.broadcast_to(np.arange(len(self)), values.shape)
        return self._take(rows.ravel()), values.ravel()

    def _by_values(self, func: Callable[[Self, Array], Array], values: Array, size: int) -> Array:
        """`func(rows, values)` with a row for each value, `size` at a time to bound its memory."""
        flat = values.ravel()
        result = np.empty(flat.size)
        for block in blocks(flat.size, size):
            rows = np.arange(block.start, block.stop) % len(self)
            result[block] = func(self._take(rows), flat[block])
        return result.reshape(values.shape)

    @quietly
    def _tail(
        self, formula: Callable[[Array], Array], y: ArrayLike, below: float, above: float
    ) -> Array:
        y = self._values(y)
        low, high = self._support()
        cases = [np.isnan(y), (y < low) | (y == -np.inf), y >= high]
        result = np.select(cases, [np.nan, below, above], formula(y))
        return np.clip(result, min(below, above), max(below, above))

    def _tails(self, y: ArrayLike) -> Array:
        """log P(Y ≤ y) and log P(Y > y)."""
        return np.array([self.logcdf(y), self.logsf(y)])

    def _log_between(self, start: ArrayLike, stop: ArrayLike) -> Array:
        """log P(start < Y ≤ stop), finite far into either tail."""
        return log_between(self._tails(start), self._tails(stop))

    def _rules_out(self, y: Array) -> Array:
        low, high = self._support()
        return (y < low) | (y > high) | np.isinf(y)

    @quietly
    def log_prob(self, y: ArrayLike) -> Array:
        """The log density or log mass of `y` in each row; ``-inf`` outside the support.

        For a row that `skprob.censored` bounds it is log P(lower ≤ Y ≤ upper), and with an entry,
        log P(Y > entry) is taken off.
        """
        if is_censored(y):
            return self._censored_log_prob(as_censored(y))
        y = self._values(y)
        return np.select([np.isnan(y), self._rules_out(y)], [np.nan, -np.inf], self._log_prob(y))

    def _censored_log_prob(self, y: Array) -> Array:
        exact = y["lower"] == y["upper"]
        seen = np.where(exact, self.log_prob(y["lower"]), self._log_between(*reach(y)))
        return np.where(seen == -np.inf, seen, seen - self.logsf(y["entry"]))

    @abstractmethod
    def point_mass(self, y: ArrayLike) -> Array:
        """P(Y = y), which is zero wherever the distribution is continuous."""

    def cdf(self, y: ArrayLike) -> Array:
        """P(Y ≤ y)."""
        return self._tail(self._cdf, y, 0.0, 1.0)

    def sf(self, y: ArrayLike) -> Array:
        """P(Y > y), accurate even where ``1 - cdf(y)`` rounds to zero."""
        return self._tail(self._sf, y, 1.0, 0.0)

    def logcdf(self, y: ArrayLike) -> Array:
        """log P(Y ≤ y), finite far into the tail."""
        return self._tail(self._logcdf, y, -np.inf, 0.0)

    def logsf(self, y: ArrayLike) -> Array:
        """log P(Y > y), finite far into the tail."""
        return self._tail(self._logsf, y, 0.0, -np.inf)

    @quietly
    def ppf(self, q: ArrayLike) -> Array:
        """The smallest y with ``cdf(y) >= q``; `q` broadcasts against the rows.

        Levels 0 and 1 give the ends of the support.
        """
        q = self._values(levels(q))
        inner = self._ppf(np.where((q > 0) & (q < 1), q, 0.5))
        return np.select([q == 0, q == 1], self._extreme_quantiles(), inner)

    def _extreme_quantiles(self) -> tuple[Any, Any]:
        return self._support()

    def quantile(self, q: ArrayLike) -> Array:
        """The smallest y with ``cdf(y) >= q``, for the same levels in every row.

        Parameters
        ----------
        q : float or array-like of shape (m,)
            Levels between 0 and 1.

        Returns
        -------
        ndarray of shape (n,) for one level, or (n, m) for a list
        """
        q = levels(q)
        result = np.empty((len(self), *q.shape))
        for at, level in np.ndenumerate(q):
            result[:, *at] = self.ppf(level)
        return result

    def interval(self, coverage: float = 0.9) -> Interval:
        """The equal-tailed interval ``(lower, upper)`` that holds at least `coverage` of a row."""
        if np.ndim(coverage) != 0 or not 0 <= coverage <= 1:
            raise ValueError(f"coverage must be between 0 and 1, such as 0.9; got {coverage}.")
        return Interval(self.ppf((1 - coverage) / 2), self.ppf((1 + coverage) / 2))

    def support(self) -> Interval:
        """The bounds ``(lower, upper)`` of the values that each row can take."""
        low, high = self._support()
        return Interval(np.full(len(self), low, float), np.full(len(self), high, float))

    def mean(self) -> Array:
        """The expected value of each row."""
        return self._scipy("mean")

    def median(self) -> Array:
        """The quantile of each row at level 0.5."""
        return self.ppf(0.5)

    def var(self) -> Array:
        """The variance of each row."""
        return self._scipy("var")

    def std(self) -> Array:
        """The standard deviation of each row."""
        return np.sqrt(self.var())

    def entropy(self) -> Array:
        return self._by_blocks(lambda rows: -rows.expect(rows.log_prob), 2048)

    @abstractmethod
    def expect(self, func: Callable[[Array], ArrayLike]) -> Array:
        """E[func(Y)] for each row, such as an expected cost.

        Parameters
        ----------
        func : callable
            Works elementwise on an array of shape (m, n), whose last axis is the rows, so it may
            use an array of its own with a value for each row. It may have kinks and steps.
            It is tried at a few hundred values, which can miss a single count or any window that
            holds under a tenth of the probability. Take those from `cdf` or `point_mass`.
        """

    @quietly
    def crps(self, y: ArrayLike) -> Array:
        """The continuous ranked probability score, ∫ (cdf(x) − [x ≥ y])² dx, in y's units.

        Lower is better. For a distribution with no spread it is the absolute error.
        """
        y = self._values(y)
        finite = np.isfinite(y)
        return np.where(finite, np.maximum(self._crps(np.where(finite, y, 0.0)), 0), np.abs(y))

    def truncate(
        self, lower: ArrayLike | None = None, upper: ArrayLike | None = None
    ) -> "UnivariateDistribution":
        """The `Truncated` distribution of Y given lower ≤ Y ≤ upper. A bound may differ by row.

        Examples
        --------
        The median lifetime of those who have lasted 0 and 10 days so far:

        >>> from skprob.distributions import Exponential
        >>> Exponential(rate=0.1).truncate(lower=[0, 10]).median().round(2)
        array([ 6.93, 16.93])
        """
        from skprob.distributions.truncated import Truncated  # It is a subclass of this one.

        return Truncated(self, lower, upper)

    def _summary_columns(self, quantiles: ArrayLike) -> dict[Any, Array]:
        columns = {"mean": self.mean(), "std": self.std()}
        return columns | {f"q{q:.12g}": self.ppf(q) for q in levels(quantiles).ravel()}

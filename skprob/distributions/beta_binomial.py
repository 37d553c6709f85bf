"""The beta-binomial distribution."""

from collections.abc import Callable, Hashable
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import entr, logsumexp

from skprob._typing import Array
from skprob.distributions._checks import quietly
from skprob.distributions._numerics import blocks
from skprob.distributions._search import count_below, picked
from skprob.distributions._special import log1mexp, log_beta_kernel
from skprob.distributions._trials import Successes
from skprob.distributions.binomial import Binomial

_MOST_TRIALS = 10_000_000
_CELLS_A_BLOCK = 2**18


class BetaBinomial(Successes):
    """Successes that vary more than a binomial's: their probability is drawn from Beta(a, b).

    Tails, quantiles, the entropy and the CRPS add up every count's mass, so their cost grows with
    `trials`, which for them may be at most ten million.

    Parameters
    ----------
    trials : int or array-like of shape (n,)
        The number of trials, a whole number from 0 up.
    a, b : float or array-like of shape (n,)
        Positive. The mean is trials·a / (a + b), and the larger a + b, the nearer the binomial.
    index, name : optional
        The rows' labels and the target's name.

    Examples
    --------
    >>> from skprob.distributions import BetaBinomial
    >>> passed = BetaBinomial(trials=20, a=[2, 200], b=[2, 200])
    >>> passed.interval(0.9)
    Interval(lower=array([2., 6.]), upper=array([18., 14.]))
    """

    domains: ClassVar = {"trials": "nonnegative", "a": "positive", "b": "positive"}
    a: Array
    b: Array

    def __init__(
        self,
        trials: ArrayLike,
        a: ArrayLike,
        b: ArrayLike,
        *,
        index: Any = None,
        name: Hashable = None,
    ) -> None:
        super().__init__(trials=trials, a=a, b=b, index=index, name=name)

    def _log_prob(self, y: Array) -> Array:
        # Bayes' rule: P(y) = P(y | p)·prior(p) / posterior(p) at any p, and no term is large at
        # the posterior mean. Counting the rarer outcome keeps that p's digits.
        n, y = self.trials, np.clip(np.nan_to_num(y), 0, self.trials)
        rarer = self.a + y < self.b + (n - y)
        a, b, y = (
            np.where(rarer, self.a, self.b),
            np.where(rarer, self.b, self.a),
            np.where(rarer, y, n - y),
        )
        p = (a + y) / (a + b + n)
        given = Binomial(np.broadcast_to(n, y.shape).ravel(), p.ravel())._log_prob(y.ravel())
        update = log_beta_kernel(a, b, p, 1 - p) - log_beta_kernel(a + y, b + (n - y), p, 1 - p)
        return given.reshape(y.shape) + update

    def _log_masses(self, width: int) -> Array:
        """The log probability of each count below `width`, of shape (n, width)."""
        n, a, b = self.trials[:, None], self.a[:, None], self.b[:, None]
        k = np.arange(width - 1.0)
        ratios = np.where(k < n, (n - k) / (k + 1) * ((k + a) / (n - k - 1 + b)), 0.0)
        table = np.cumsum(np.log(np.column_stack([np.ones(len(self)), ratios])), axis=1)
        return table - logsumexp(table, axis=1, keepdims=True)

    @quietly
    def _tabulated(self, func: Callable[[Array, Array], Array], values: ArrayLike) -> Array:
        """`func(log masses, values)`, for blocks of rows that have about as many trials."""
        if (most := self.trials.max(initial=0)) > _MOST_TRIALS:
            raise ValueError(
                f"A row has {most:,.0f} trials, and the limit for a beta-binomial's tails is "
                f"{_MOST_TRIALS:,}. With so many, model successes / trials with a beta."
            )
        shape = self._values(values).shape
        values = self._values(values).reshape(*shape, *[1] * (len(self) == 1))
        result, widths = np.empty(values.shape), 2 ** np.frexp(self.trials)[1].astype(np.int64)
        for width in np.unique(widths).tolist():
            alike = np.flatnonzero(widths == width)
            for block in blocks(len(alike), _CELLS_A_BLOCK // width):
                rows = alike[block]
                result[..., rows] = func(self._take(rows)._log_masses(width), values[..., rows])
        return result.reshape(shape)

    def _logcdf(self, y: Array) -> Array:
        return self._tabulated(lambda table, y: _at(_log_tails(table)[0], y), y)

    def _logsf(self, y: Array) -> Array:
        return self._tabulated(lambda table, y: _at(_log_tails(table)[1], y), y)

    def _ppf(self, q: Array) -> Array:
        return self._tabulated(lambda table, q: count_below(np.exp(_log_tails(table)[0]), q), q)

    def _isf(self, q: Array) -> Array:
        return self._tabulated(lambda table, q: count_below(-np.exp(_log_tails(table)[1]), -q), q)

    def _crps(self, y: Array) -> Array:
        inside = np.clip(y, 0, self.trials)
        return self._tabulated(_crps_from_masses, inside) + np.abs(y - inside)

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Array:
        probs = rng.beta(self.a, self.b, shape)
        return rng.binomial(self.trials.astype(np.int64), probs).astype(np.float64)

    def mean(self) -> Array:
        return self.trials * (self.a / (self.a + self.b))

    def var(self) -> Array:
        total = self.a + self.b
        return self.mean() * (self.b / total) * (total + self.trials) / (total + 1)

    def mode(self) -> Array:
        """The likeliest count in each row."""
        return self._tabulated(lambda table, _: table.argmax(axis=1), 0)

    def entropy(self) -> Array:
        return self._tabulated(lambda table, _: entr(np.exp(table)).sum(axis=1), 0)


def _at(table: Array, y: Array) -> Array:
    return picked(table, np.clip(np.nan_to_num(y), 0, table.shape[1] - 1).astype(np.intp))


def _log_tails(log_masses: Array) -> tuple[Array, Array]:
    """log P(Y ≤ k) and log P(Y > k) for every count k, each from the smaller of the two."""
    below = np.logaddexp.accumulate(log_masses, axis=1)
    above = np.full(below.shape, -np.inf)
    above[:, :-1] = np.logaddexp.accumulate(log_masses[:, :0:-1], axis=1)[:, ::-1]
    is_low = below < above
    return np.where(is_low, below, log1mexp(above)), np.where(is_low, log1mexp(below), above)


def _crps_from_masses(log_masses: Array, y: Array) -> Array:
    """The score is ∫ sf² at y = 0, and from there it grows at the rate 2·cdf − 1."""
    cdf = np.exp(log_masses).cumsum(axis=1)
    rate = 2 * cdf - 1
    at_counts = ((1 - cdf) ** 2).sum(axis=1, keepdims=True) + rate.cumsum(axis=1) - rate
    return _at(at_counts, y) + y % 1 * _at(rate, y)

"""The Dirichlet distribution."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln, softmax, xlogy

from skprob._typing import Array
from skprob.distributions._checks import column_names, parameter, quietly
from skprob.distributions._outputs import MultiOutputDistribution, numeric_table
from skprob.distributions._special import digamma_error, gamma_entropy, log_gamma_kernel
from skprob.distributions.base import HasDensity
from skprob.distributions.beta import Beta

SUM_TOLERANCE = 1e-5  # wide enough for shares that were rounded to float32


class Dirichlet(MultiOutputDistribution, HasDensity):
    """Shares that add up to 1: p(y) ∝ Π yⱼ^(concentrationⱼ − 1).

    `log_prob`, `pdf`, `entropy` and `sample` are joint. Every other method answers for each share
    alone, on an axis after the rows, so the means add up to 1 but the medians and modes need not.
    A DataFrame is matched by name.

    Parameters
    ----------
    concentration : array-like of shape (k,) or (n, k)
        Positive, and proportional to the mean. The larger their sum, the smaller the spread.
    names : list, optional
        The shares' names; 0, 1, ... by default.
    index, name : optional
        The rows' labels and the target's name.

    Examples
    --------
    >>> from skprob.distributions import Dirichlet
    >>> soil = Dirichlet([10, 6, 4], names=["sand", "silt", "clay"])
    >>> soil.mean()
    array([[0.5, 0.3, 0.2]])
    >>> soil.marginal("clay")
    Beta(a=[4], b=[16])
    """

    concentration: Array

    def __init__(
        self,
        concentration: ArrayLike,
        names: Iterable[Hashable] | None = None,
        *,
        index: Any = None,
        name: Hashable = None,
    ) -> None:
        values = parameter("concentration", concentration, "positive", 2)
        if (k := values.shape[1]) < 2:
            raise ValueError(f"concentration needs a column for each of 2 or more shares; got {k}.")
        self._initialise({"concentration": values}, index, name, _names=column_names(names, k))

    @property
    def marginals(self) -> tuple[Beta, ...]:
        """The beta distribution of each share alone, in the order of `names`."""
        a, unnamed = self.concentration, self._names == tuple(range(len(self._names)))
        others = a @ (1 - np.eye(a.shape[1]))
        return tuple(
            Beta(a[:, j], others[:, j], index=self._labels, name=None if unnamed else name)
            for j, name in enumerate(self._names)
        )

    def cov(self) -> Array:
        """The covariance matrix of each row, of shape (n, k, k)."""
        mean, total = self.mean(), self.concentration.sum(axis=1)[:, None, None]
        return mean[:, :, None] * (np.eye(len(self._names)) - mean[:, None, :]) / (total + 1)

    @quietly
    def log_prob(self, y: ArrayLike) -> Array:
        """The joint log density in each row; ``-inf`` unless the shares `y` add up to 1."""
        given = numeric_table(y, self._names)
        self._shape_with(given.shape[:-1])
        a, total = self.concentration, self.concentration.sum(axis=1)
        y = given / given.sum(axis=-1, keepdims=True)
        inside = (log_gamma_kernel(a, total[:, None] * y) - np.log(y)).sum(axis=-1)
        inside -= log_gamma_kernel(total, total)
        on_a_face = (xlogy(a - 1, y) - gammaln(a)).sum(axis=-1) + gammaln(total)
        outside = (given < 0).any(axis=-1) | (np.abs(given.sum(axis=-1) - 1) > SUM_TOLERANCE)
        cases = [np.isnan(given).any(axis=-1), outside, (y > 1e-300).all(axis=-1)]
        return np.select(cases, [np.nan, -np.inf, inside], np.fmax(on_a_face, -np.inf))

    @quietly
    def entropy(self) -> Array:
        """The joint differential entropy of each row, in nats."""
        # Independent gamma variables are the shares and their independent sum, the Jacobian.
        total = self.concentration.sum(axis=1)
        jacobian = (len(self._names) - 1) * (np.log(total) - digamma_error(total))
        return gamma_entropy(self.concentration).sum(axis=1) - gamma_entropy(total) - jacobian

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Array:
        # The logs of gamma variables, which for a small concentration would all round to zero.
        a, size = self.concentration, (*shape, len(self._names))
        logs = np.log(rng.standard_gamma(a + 1, size)) - rng.standard_exponential(size) / a
        return np.maximum(softmax(logs, axis=-1), np.finfo(float).tiny)

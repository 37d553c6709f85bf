"""The multivariate normal distribution."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from skprob._typing import Array
from skprob.distributions._checks import column_names, parameter, quietly
from skprob.distributions._outputs import MultiOutputDistribution, numeric_table
from skprob.distributions._special import LOG_SQRT_2PI
from skprob.distributions.base import HasDensity
from skprob.distributions.normal import Normal


class MultivariateNormal(MultiOutputDistribution, HasDensity):
    """Correlated normal outputs: Y = loc + scale_tril·Z, for independent standard normal Z.

    `log_prob`, `pdf`, `entropy` and `sample` are joint. Every other method answers for each output
    alone, on an axis after the rows. A DataFrame is matched by name.

    Parameters
    ----------
    loc : array-like of shape (k,) or (n, k)
        The mean.
    scale_tril : array-like of shape (k, k) or (n, k, k)
        The Cholesky factor of the covariance: lower triangular, with a positive diagonal.
    names : list, optional
        The outputs' names; 0, 1, ... by default.
    index, name : optional
        The rows' labels and the target's name.

    Examples
    --------
    >>> from skprob.distributions import MultivariateNormal
    >>> wind = MultivariateNormal([1, 2], [[2, 0], [3, 4]], names=["east", "north"])
    >>> wind.cov()[0]
    array([[ 4.,  6.],
           [ 6., 25.]])
    >>> wind.marginal("north")
    Normal(loc=[2], scale=[5])
    """

    loc: Array
    scale_tril: Array

    def __init__(
        self,
        loc: ArrayLike,
        scale_tril: ArrayLike,
        names: Iterable[Hashable] | None = None,
        *,
        index: Any = None,
        name: Hashable = None,
    ) -> None:
        loc, tril = parameter("loc", loc, "real", 2), parameter("scale_tril", scale_tril, "real", 3)
        k = loc.shape[1]
        if k == 0 or tril.shape[1:] != (k, k):
            raise ValueError(
                "loc needs one or more outputs, and scale_tril a row and a column for each; got "
                f"shapes {loc.shape} and {tril.shape}."
            )
        if np.triu(tril, 1).any() or (tril.diagonal(axis1=1, axis2=2) <= 0).any():
            raise ValueError(
                "scale_tril must be lower triangular with a positive diagonal. For a covariance "
                "matrix, pass np.linalg.cholesky(cov)."
            )
        self._initialise(
            {"loc": loc, "scale_tril": tril}, index, name, _names=column_names(names, k)
        )

    @property
    def marginals(self) -> tuple[Normal, ...]:
        """The normal distribution of each output alone, in the order of `names`."""
        scale = np.hypot.reduce(self.scale_tril, axis=2, initial=0.0)
        unnamed = self._names == tuple(range(len(self._names)))
        return tuple(
            Normal(self.loc[:, j], scale[:, j], index=self._labels, name=None if unnamed else name)
            for j, name in enumerate(self._names)
        )

    def cov(self) -> Array:
        """The covariance matrix of each row, of shape (n, k, k)."""
        return self.scale_tril @ self.scale_tril.transpose(0, 2, 1)

    def _log_peak(self) -> Array:
        return -(np.log(self.scale_tril.diagonal(axis1=1, axis2=2)) + LOG_SQRT_2PI).sum(axis=1)

    def _whitened(self, y: Array) -> Array:
        """The errors of y, as independent standard normals."""
        z = y - self.loc
        for j in range(len(self._names)):
            explained = (self.scale_tril[:, j, :j] * z[..., :j]).sum(axis=-1)
            z[..., j] = (z[..., j] - explained) / self.scale_tril[:, j, j]
        return np.asarray(z)

    @quietly
    def log_prob(self, y: ArrayLike) -> Array:
        """The joint log density in each row, for `y` of shape (n, k)."""
        y = numeric_table(y, self._names)
        self._shape_with(y.shape[:-1])
        z = self._whitened(y)
        distance = np.nan_to_num((z * z).sum(axis=-1), nan=np.inf, posinf=np.inf)
        return np.where(np.isnan(y).any(axis=-1), np.nan, self._log_peak() - distance / 2)

    def entropy(self) -> Array:
        """The joint differential entropy of each row, in nats."""
        return len(self._names) / 2 - self._log_peak()

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Array:
        z = rng.standard_normal((*shape, len(self._names)))
        return self.loc + np.einsum("nij,...nj->...ni", self.scale_tril, z)

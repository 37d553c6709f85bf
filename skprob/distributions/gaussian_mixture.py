"""A mixture of normal distributions."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from skprob._typing import Array
from skprob.distributions._checks import parameter, quietly, simplex
from skprob.distributions._components import Components
from skprob.distributions._labels import draw_positions
from skprob.distributions._numerics import weighted
from skprob.distributions.base import Distribution
from skprob.distributions.continuous import ContinuousDistribution
from skprob.distributions.normal import Normal

# The number of components, over all rows, that a calculation holds at once.
_BLOCK = 2**15


class GaussianMixture(ContinuousDistribution):
    """A weighted sum of normal densities: p(y) = Σₖ weights[k]·Normal(y; loc[k], scale[k]).

    Parameters
    ----------
    weights : array-like of shape (K,) or (n, K)
        The components' probabilities, which sum to 1 in each row.
    loc : array-like of shape (K,) or (n, K)
        Their means.
    scale : float or array-like of shape (K,) or (n, K)
        Their standard deviations, positive.
    index, name : optional
        The rows' labels and the target's name.

    Examples
    --------
    >>> from skprob.distributions import GaussianMixture
    >>> two_peaks = GaussianMixture(weights=[0.7, 0.3], loc=[0, 10], scale=[1, 2])
    >>> two_peaks.mean(), two_peaks.mode().round(3)
    (array([3.]), array([0.]))
    """

    _range = -np.inf, np.inf
    weights: Array
    loc: Array
    scale: Array

    def __init__(
        self,
        weights: ArrayLike,
        loc: ArrayLike,
        scale: ArrayLike,
        *,
        index: Any = None,
        name: Hashable = None,
    ) -> None:
        params = {
            "weights": simplex("weights", weights),
            "loc": parameter("loc", loc, "real", 2),
            "scale": parameter("scale", scale, "positive", 2),
        }
        count = params["weights"].shape[1]
        for key, value in params.items():
            if value.shape[1] == 1:
                params[key] = value.repeat(count, axis=1)
            elif value.shape[1] != count:
                raise ValueError(
                    f"{key} has {value.shape[1]} components and weights has {count}. Give them the "
                    "same number, on the last axis."
                )
        self._initialise(params, index, name)

    @classmethod
    def _concatenate(cls, parts: Sequence[Self]) -> Distribution:
        count = max(part.weights.shape[1] for part in parts)

        def padded(part: Self) -> Self:
            pad = (0, 0), (0, count - part.weights.shape[1])
            params = {key: np.pad(value, pad, mode="edge") for key, value in part._params.items()}
            return part._with_params({**params, "weights": np.pad(part.weights, pad)})

        return super()._concatenate([padded(part) for part in parts])

    def _block(self) -> int:
        return _BLOCK // self.weights.shape[1]

    def _components(self) -> Components:
        return Components(
            *(np.ascontiguousarray(p.T) for p in (self.weights, self.loc, self.scale))
        )

    def _at_values(self, func: Callable[[Components, Array], Array], values: Array) -> Array:
        return self._by_values(lambda rows, v: func(rows._components(), v), values, self._block())

    def _log_prob(self, y: Array) -> Array:
        return self._at_values(Components.log_density, y)

    def _logcdf(self, y: Array) -> Array:
        return self._at_values(Components.logcdf, y)

    def _logsf(self, y: Array) -> Array:
        return self._at_values(lambda parts, y: parts.flipped(-1).logcdf(-y), y)

    def _ppf(self, q: Array) -> Array:
        return self._at_values(Components.quantile, q)

    def _isf(self, q: Array) -> Array:
        return self._at_values(lambda parts, q: -parts.flipped(-1).quantile(q), q)

    def _crps(self, y: Array) -> Array:
        spread = self._by_blocks(lambda rows: rows._components().mean_difference(), self._block())
        return self._at_values(Components.mean_distance, y) - spread / 2

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Array:
        chosen = np.arange(len(self)), draw_positions(self.weights, shape, rng)
        return self.loc[chosen] + self.scale[chosen] * rng.standard_normal(shape)

    def mean(self) -> Array:
        return (self.weights * self.loc).sum(axis=1)

    def var(self) -> Array:
        return (self.weights * (self.scale**2 + (self.loc - self.mean()[:, None]) ** 2)).sum(axis=1)

    @quietly
    def mode(self) -> Array:
        """The highest peak of the density in each row."""
        return self._by_blocks(lambda rows: rows._components().mode(), self._block())

    @quietly
    def entropy(self) -> Array:
        return self._by_blocks(lambda rows: rows._components().entropy(), self._block())

    @quietly
    def expect(self, func: Callable[[Array], ArrayLike]) -> Array:
        total = np.zeros(len(self))
        for weight, loc, scale in zip(*self._components(), strict=True):
            total += weighted(Normal(loc, scale).expect(func), weight)
        return total

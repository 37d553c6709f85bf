"""What the distributions over several named outputs share."""

from abc import abstractmethod
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from skprob._typing import Array
from skprob.distributions._frames import columns_of
from skprob.distributions.base import Distribution
from skprob.distributions.univariate import Interval


def split_columns(y: Any, names: Sequence[Hashable]) -> list[Array]:
    """One array for each name: by name from a DataFrame or dict, else along the last axis."""
    if isinstance(y, pd.Series) and set(y.index) == set(names):
        y = y.to_dict()  # One row of a frame.
    if (columns := columns_of(y)) is not None:
        if all(name in columns for name in names):
            return [columns[name] for name in names]
        if list(names) != list(range(len(columns))):
            raise ValueError(f"y must have the columns {list(names)}; it has {list(columns)}.")
        return list(columns.values())
    table = y if isinstance(y, np.ndarray) else np.asarray(y, dtype=object)
    if table.ndim == 0:
        return [table] * len(names)
    if table.shape[-1] != len(names):
        raise ValueError(
            f"y must have one column for each of {list(names)}; got shape {table.shape}."
        )
    return [table[..., i] for i in range(len(names))]


def numeric_table(y: Any, names: Sequence[Hashable]) -> Array:
    """`y` as floats, with the names in order along the last axis."""
    return np.stack(np.broadcast_arrays(*split_columns(y, names)), axis=-1).astype(np.float64)


def stack_outputs(columns: Sequence[Array], axis: int = -1) -> Array:
    """Stack the outputs' results, as objects if that alone keeps each one's labels intact."""
    kinds = {column.dtype.kind for column in columns}
    dtype = None if len(kinds) == 1 or kinds <= set("iuf") else object
    return np.stack(np.broadcast_arrays(*columns), axis=axis, dtype=dtype)


class MultiOutputDistribution(Distribution):
    """Several outputs a row. Methods answer for each marginal, on an axis after the rows."""

    _settings = ("names",)
    _names: tuple[Hashable, ...]

    @property
    def names(self) -> list[Hashable]:
        """The outputs' names."""
        return list(self._names)

    @property
    @abstractmethod
    def marginals(self) -> tuple[Distribution, ...]:
        """The distribution of each output alone, in the order of `names`."""

    def marginal(self, output: Hashable) -> Distribution:
        """The distribution of one output, given by its name or else by its position."""
        if output in self._names:
            return self.marginals[self._names.index(output)]
        if isinstance(output, int | np.integer) and -len(self._names) <= output < len(self._names):
            return self.marginals[output]
        raise ValueError(f"There is no output {output!r}. Give a position or one of {self.names}.")

    def _methods(self, method: str) -> list[Callable[..., Any]]:
        marginals = self.marginals
        for name, marginal in zip(self._names, marginals, strict=True):
            if not hasattr(marginal, method):
                raise ValueError(
                    f"The output {name!r} is a {type(marginal).__name__}, which has no {method}. "
                    f"Call marginal(name).{method} on the outputs that have it."
                )
        return [getattr(marginal, method) for marginal in marginals]

    def _each(self, method: str, *args: Any) -> Array:
        return stack_outputs([call(*args) for call in self._methods(method)], axis=1)

    def _each_at(self, method: str, y: Any) -> Array:
        pairs = zip(self._methods(method), split_columns(y, self._names), strict=True)
        return stack_outputs([call(column) for call, column in pairs])

    def _each_interval(self, method: str, *args: Any) -> Interval:
        lower, upper = zip(*(call(*args) for call in self._methods(method)), strict=True)
        return Interval(stack_outputs(lower), stack_outputs(upper))

    def cdf(self, y: ArrayLike) -> Array:
        """P(Y ≤ y) for each output alone, of shape (n, k)."""
        return self._each_at("cdf", y)

    def sf(self, y: ArrayLike) -> Array:
        """P(Y > y) for each output alone, of shape (n, k)."""
        return self._each_at("sf", y)

    def logcdf(self, y: ArrayLike) -> Array:
        """log P(Y ≤ y) for each output alone, of shape (n, k)."""
        return self._each_at("logcdf", y)

    def logsf(self, y: ArrayLike) -> Array:
        """log P(Y > y) for each output alone, of shape (n, k)."""
        return self._each_at("logsf", y)

    def point_mass(self, y: ArrayLike) -> Array:
        """P(Y = y) for each output alone, of shape (n, k)."""
        return self._each_at("point_mass", y)

    def crps(self, y: ArrayLike) -> Array:
        """The continuous ranked probability score for each output alone, of shape (n, k)."""
        return self._each_at("crps", y)

    def mean(self) -> Array:
        """The mean of each output, of shape (n, k)."""
        return self._each("mean")

    def median(self) -> Array:
        """The median of each output, of shape (n, k)."""
        return self._each("median")

    def mode(self) -> Array:
        """The likeliest value of each output, of shape (n, k)."""
        return self._each("mode")

    def var(self) -> Array:
        """The variance of each output, of shape (n, k)."""
        return self._each("var")

    def std(self) -> Array:
        """The standard deviation of each output, of shape (n, k)."""
        return self._each("std")

    def ppf(self, q: ArrayLike) -> Array:
        """Each output's quantile at levels that broadcast against the shape (n, k)."""
        q = np.asarray(q, np.float64) if columns_of(q) is None else numeric_table(q, self._names)
        shape = np.broadcast_shapes(q.shape, (len(self._names),))
        return self._each_at("ppf", np.broadcast_to(q, shape))

    def quantile(self, q: ArrayLike) -> Array:
        """Each output's quantiles: (n, k) for one level, (n, k, m) for a list of m."""
        return self._each("quantile", q)

    def interval(self, coverage: float = 0.9) -> Interval:
        """Each output's own equal-tailed interval, with ends of shape (n, k)."""
        return self._each_interval("interval", coverage)

    def support(self) -> Interval:
        """The bounds of each output, of shape (n, k)."""
        return self._each_interval("support")

    def expect(self, func: Callable[[Array], ArrayLike]) -> Array:
        """E[func(Y)] for each output alone, of shape (n, k)."""
        return self._each("expect", func)

    def to_frame(self, quantiles: ArrayLike = (0.05, 0.5, 0.95)) -> pd.DataFrame:
        """The marginals' tables side by side, under a level of columns with their names."""
        frames = [m.to_frame(quantiles).reset_index(drop=True) for m in self.marginals]
        return pd.concat(frames, axis=1, keys=self.names).set_axis(self.index)

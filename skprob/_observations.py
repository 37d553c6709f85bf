"""Observed values and their weights, checked and lined up with the rows of a distribution."""

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from skprob._data.rows import read_weights, warn_if_misaligned
from skprob._typing import Array
from skprob.distributions import Distribution, UnivariateDistribution


class Output(NamedTuple):
    """The observed values of one output, and its own distribution."""

    name: Hashable
    y: Array
    dist: Any

    @property
    def numeric(self) -> UnivariateDistribution:
        """The distribution, for a metric that needs it to be over numbers."""
        if not isinstance(self.dist, UnivariateDistribution):
            subject = "dist" if self.name is None else f"The output {self.name!r}"
            raise ValueError(
                f"{subject} is a {type(self.dist).__name__}, whose labels have no order, so this "
                "metric does not apply to it. Use nll or calibration_error, or score the other "
                "outputs alone through dist.marginal(name)."
            )
        return self.dist


class Observations(NamedTuple):
    """The rows that have weight; `weights` sums to one."""

    table: pd.DataFrame
    dist: Any
    weights: Array

    def outputs(self) -> list[Output]:
        """Each column with its marginal distribution."""
        marginals = getattr(self.dist, "marginals", [self.dist])
        if len(marginals) != self.table.shape[1]:
            raise ValueError(
                f"A {type(self.dist).__name__} has no distribution for each column alone, so this "
                "metric does not apply to it. Use nll."
            )
        return [
            Output(name, _values(column, marginal), marginal)
            for (name, column), marginal in zip(self.table.items(), marginals, strict=True)
        ]

    def by_output(self, multioutput: Any, metric: Callable[[Output], float]) -> Any:
        """The metric of each output, combined as scikit-learn's `multioutput` says."""
        outputs = self.outputs()
        if isinstance(multioutput, str):
            if multioutput == "raw_values":
                return np.array([metric(output) for output in outputs])
            if multioutput != "uniform_average":
                raise ValueError(
                    "multioutput must be 'uniform_average', 'raw_values' or a weight for each "
                    f"output; got {multioutput!r}."
                )
            multioutput = None
        shares = _normalised("multioutput", multioutput, len(outputs))
        scores = [metric(output) for output, share in zip(outputs, shares, strict=True) if share]
        return float(np.average(scores, weights=shares[shares > 0]))


def observe(y_true: Any, dist: Any, sample_weight: Any = None) -> Observations:
    """Check a metric's arguments, and drop the rows of zero weight, whatever they hold."""
    if not isinstance(dist, Distribution):
        raise ValueError(
            f"dist must be a distribution, as predict_dist returns; got {type(dist).__name__}. "
            "The order of the arguments is (y_true, dist)."
        )
    table = _table(y_true, dist)
    if not len(table) or len(dist) not in (1, len(table)):
        raise ValueError(
            f"y_true has {len(table)} rows and dist has {len(dist)}. Give one or more rows, with "
            "a distribution for each or one for all."
        )
    warn_if_misaligned(dist.index, "dist", y_true=y_true, sample_weight=sample_weight)
    weights = _normalised("sample_weight", sample_weight, len(table))
    kept = np.flatnonzero(weights)
    if len(kept) < len(table) or len(dist) < len(table):
        table, dist, weights = table.iloc[kept], dist[kept % len(dist)], weights[kept]
    return Observations(table, dist, weights)


def _normalised(name: str, given: Any, count: int) -> Array:
    weights = read_weights(given, count, name)
    return weights / weights.sum()


def _table(y: Any, dist: Distribution) -> pd.DataFrame:
    """y with one column for each of the distribution's names, in their order."""
    named = isinstance(y, dict) or hasattr(y, "columns")
    if isinstance(y, pd.DataFrame | pd.Series | dict):
        table = pd.DataFrame(y)
    elif named:
        table = pd.DataFrame({name: y[name].to_numpy() for name in y.columns})
    elif sparse.issparse(y):
        table = pd.DataFrame(y.toarray())
    else:
        # As objects, the numbers in a list are not turned into text by the labels beside them.
        array = np.asarray(y, dtype=object if isinstance(y, list | tuple) else None)
        table = pd.DataFrame(np.atleast_1d(array))

    names = getattr(dist, "names", None)
    if names is None:
        names = [dist.name]
    elif named and all(name in table.columns for name in names):
        return table[names]
    elif named and names != list(range(len(names))):
        raise ValueError(f"y_true must have the columns {names}; it has {list(table.columns)}.")
    if table.shape[1] != len(names):
        raise ValueError(
            f"y_true has {table.shape[1]} column(s), but the {type(dist).__name__} describes "
            f"{len(names)}. Give one column for each output."
        )
    return table.set_axis(pd.Index(names, dtype=object, tupleize_cols=False), axis=1)


def _values(column: pd.Series, dist: Distribution) -> Array:
    unusable = column.isna().to_numpy()
    values = column.to_numpy()
    if isinstance(dist, UnivariateDistribution):
        values = as_numbers(column)
        unusable = ~np.isfinite(values)
    if unusable.any():
        raise ValueError(
            f"y_true is missing or infinite in {unusable.sum()} of {len(column)} rows. Drop those "
            "rows, or give them a sample_weight of zero."
        )
    return values


def as_numbers(table: pd.DataFrame | pd.Series) -> Array:
    """Floats, with NaN for every kind of gap."""
    try:
        return np.where(table.isna(), np.nan, table.to_numpy()).astype(np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"y_true must hold numbers for this distribution: {error}") from error

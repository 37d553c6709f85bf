"""Observed values and their weights, checked and lined up with the rows of a distribution."""

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from skprob._data.frames import as_pandas
from skprob._data.rows import read_weights, warn_if_misaligned
from skprob._typing import Array
from skprob.distributions import Distribution, Joint, Ordinal, UnivariateDistribution
from skprob.distributions._censored import as_censored, censored, is_censored, reach
from skprob.distributions._spelling import warn_if_misspelt


class Output(NamedTuple):
    """What was seen of one output, and its distribution, in the rows where it has no gap."""

    name: Hashable
    known: Array  # its values, or a censored y
    dist: Any
    weights: Array  # which sum to one
    rows: Array  # a mask

    @property
    def y(self) -> Array:
        """The values, for a metric that needs them exact."""
        if is_censored(self.known):
            raise ValueError(
                "y_true is censored, and this needs every value exact. Use nll, concordance or "
                "calibration_error; for a picture, SurvivalCurveDisplay or "
                "DistributionCalibrationDisplay."
            )
        return self.known

    def by_place(self) -> "Output":
        """Ordered labels as their places 0, 1, ..., which are numbers. Any other as it is."""
        if not isinstance(self.dist, Ordinal):
            return self
        return self._replace(known=self.dist._places(self.y), dist=self.dist._of_places())

    @property
    def bounds(self) -> Array:
        return self.known if is_censored(self.known) else censored(self.known)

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

    def pit_range(self) -> tuple[Array, Array]:
        """P(Y < y) and P(Y ≤ y), at each end of a censored row, and given a late row's entry."""
        if isinstance(self.dist, Ordinal):
            return self.by_place().pit_range()
        dist = self.numeric
        if not is_censored(self.known):
            high = dist.cdf(self.known)
            return np.maximum(high - dist.point_mass(self.known), 0), high
        tails, entered = dist.logsf(np.array(reach(self.known))), dist.logsf(self.known["entry"])
        with np.errstate(invalid="ignore"):  # The distribution may rule out the entry itself.
            low, high = np.nan_to_num(-np.expm1(np.minimum(tails - entered, 0)), nan=1.0)
        return np.minimum(low, high), high

    def share_below(self, levels: Array) -> Array:
        """Of the rows' PITs, each spread evenly over its range."""
        low, high = self.pit_range()
        width = np.maximum(high - low, np.finfo(float).tiny)
        return np.array([self.weights @ np.clip((u - low) / width, 0, 1) for u in levels])

    def happened(self, named: Array) -> Array:
        """Whether each row's label is the one named."""
        classes = self.dist.classes.tolist()
        if not pd.Index(self.y, dtype=object).isin(classes).any():
            raise ValueError(
                f"y_true holds none of the classes {classes[:20]}, but labels such as "
                f"{self.y.tolist()[0]!r}. Spell them as they were spelt in training."
            )
        warn_if_misspelt(self.y, self.dist.classes)
        return named.astype(object) == self.y.astype(object)


class Observations(NamedTuple):
    """The rows that have weight; `weights` sums to one."""

    table: pd.DataFrame
    dist: Any
    weights: Array
    may_have_gaps: bool = False  # as several independent outputs may
    bounds: Array | None = None  # y, if it is censored

    def outputs(self) -> list[Output]:
        """Each column with its marginal distribution."""
        marginals = getattr(self.dist, "marginals", [self.dist])
        if len(marginals) != self.table.shape[1]:
            raise ValueError(
                f"A {type(self.dist).__name__} has no distribution for each column alone, so this "
                "metric does not apply to it. Use nll."
            )
        pairs = zip(self.table.items(), marginals, strict=True)
        return [self._output(name, column, marginal) for (name, column), marginal in pairs]

    def _output(self, name: Hashable, column: pd.Series, dist: Any) -> Output:
        rows = column.notna().to_numpy() if self.may_have_gaps else np.ones(len(column), bool)
        if not rows.all():
            weights = self.weights[rows] / self.weights[rows].sum()
            return Output(name, _values(column[rows], dist), dist[rows], weights, rows)
        known = _values(column, dist) if self.bounds is None else self.bounds
        return Output(name, known, dist, self.weights, rows)

    def by_output(self, multioutput: Any, metric: Callable[[Output], float]) -> Any:
        """The metric of each output, combined as scikit-learn's `multioutput` says.

        An output that is missing in every row has none.
        """
        outputs = self.outputs()
        present = np.array([output.rows.any() for output in outputs])
        if isinstance(multioutput, str):
            if multioutput == "raw_values":
                return np.array([metric(each) if each.rows.any() else np.nan for each in outputs])
            if multioutput != "uniform_average":
                raise ValueError(
                    "multioutput must be 'uniform_average', 'raw_values' or a weight for each "
                    f"output; got {multioutput!r}."
                )
            multioutput = None
        names = [output.name for output in outputs]
        if isinstance(multioutput, pd.Series) and set(multioutput.index) == set(names):
            multioutput = multioutput.loc[names]
        shares = _normalised("multioutput", multioutput, len(outputs)) * present
        if not shares.any():
            raise ValueError("y_true is missing in every row of the outputs that have weight.")
        scores = [metric(output) for output, share in zip(outputs, shares, strict=True) if share]
        return float(np.average(scores, weights=shares[shares > 0]))


def check_distribution(dist: Any) -> None:
    if not isinstance(dist, Distribution):
        raise ValueError(
            f"dist must be a distribution, as predict_dist returns; got {type(dist).__name__}. "
            "The order of the arguments is (y_true, dist)."
        )


def observe(y_true: Any, dist: Any, sample_weight: Any = None) -> Observations:
    """Check a metric's arguments, and drop the rows of zero weight, whatever they hold."""
    check_distribution(dist)
    y_true = as_pandas(y_true)
    bounds = _bounds(y_true, dist) if is_censored(y_true) else None
    table = _table(y_true if bounds is None else bounds["lower"], dist)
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
    if bounds is not None:
        bounds = bounds[kept]
        if (bounds["lower"] == bounds["upper"]).all() and np.isneginf(bounds["entry"]).all():
            bounds = None
    may_have_gaps = isinstance(dist, Joint) and table.shape[1] > 1
    if may_have_gaps and table.isna().all(axis=None):
        raise ValueError("y_true is missing in every row of every output.")
    return Observations(table, dist, weights, may_have_gaps, bounds)


def _bounds(y: Array, dist: Distribution) -> Array:
    bounds = as_censored(y)
    if not isinstance(dist, UnivariateDistribution) or dist._period:
        raise ValueError(
            f"y_true is censored, but a {type(dist).__name__} is not over one ordered number. For "
            "one of several outputs, pass dist.marginal(name)."
        )
    return bounds


def _normalised(name: str, given: Any, count: int) -> Array:
    weights = read_weights(given, count, name)
    return weights / weights.sum()


def _table(y: Any, dist: Distribution) -> pd.DataFrame:
    """y with one column for each of the distribution's names, in their order."""
    named = isinstance(y, dict | pd.DataFrame)
    if isinstance(y, pd.DataFrame | pd.Series | dict):
        table = pd.DataFrame(y)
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

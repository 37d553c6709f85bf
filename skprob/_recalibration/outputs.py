"""From held-out predictions of any families to a correction for each output."""

from typing import Any, TypedDict

import numpy as np
import pandas as pd

from skprob._data.rows import effective_rows
from skprob._data.targets import Target
from skprob._recalibration.knots import learn_knots
from skprob._recalibration.totals import balanced, drawn
from skprob._typing import Array
from skprob._warn import warn
from skprob.distributions import Joint, UnivariateDistribution
from skprob.distributions._censored import as_censored, is_censored, reach, refuse_rows
from skprob.distributions._numerics import just_below
from skprob.distributions._score_map import normal_score

_ROWS_FOR_90_PERCENT = 19


class Correction(TypedDict):
    """One output's knots, and the effective number of rows that they come from."""

    knots: Array
    rows: float


def learn_corrections(
    held_out: list[tuple[Array, Any]],
    target: Target,
    weights: Array,
    *,
    guaranteed: bool,
    predicts_mean: bool,
) -> list[Correction | None]:
    """A correction for each output on a line, from each split's test rows and predictions."""
    first = held_out[0][1]
    outputs = zip(*(getattr(dist, "marginals", [dist]) for _, dist in held_out), strict=True)
    corrections: list[Correction | None] = []
    for j, dists in enumerate(outputs):
        if not all(isinstance(each, UnivariateDistribution) and not each._period for each in dists):
            corrections.append(None)
            continue
        y, label = target.columns[j], target.label(j)
        known = weights > 0
        if len(target.columns) > 1:
            known &= ~pd.isna(y)
        found, parts = [], []
        for (rows, _), dist in zip(held_out, dists, strict=True):
            parts.append(dist[known[rows]])
            found.append(_places(parts[-1], y[rows[known[rows]]], label))
        kept = np.concatenate([rows[known[rows]] for rows, _ in held_out])
        (low, high), shares = np.hstack(found), weights[kept]
        correction = _correction(low, high, shares, label, guaranteed and not is_censored(y))
        if is_censored(y):
            pairs = zip(parts, found, strict=True)
            values = np.concatenate([drawn(correction["knots"], *each) for each in pairs])
            label += ", with draws for its censored rows,"
        else:
            values = y[kept].astype(np.float64)
        correction["knots"] = balanced(
            correction["knots"], parts, values, shares, label, quiet=not predicts_mean
        )
        corrections.append(correction)
    if not any(corrections):
        raise ValueError(
            f"A {type(first).__name__} cannot be recalibrated: only numbers on a line can be, and "
            "not labels, rankings or directions. Use the estimator as it is."
        )
    if hasattr(first, "marginals") and not isinstance(first, Joint):
        warn(
            f"Each output of the {type(first).__name__} is recalibrated alone, which drops their "
            "correlations. For joint draws and densities, use estimator_.predict_dist."
        )
    return corrections


def _places(dist: UnivariateDistribution, y: Array, label: str) -> Array:
    """The scores between which each value lies, of shape (2, n): equal where it has a density."""
    if is_censored(y):
        y = as_censored(y)
        refuse_rows(
            y["entry"] > dist.support().lower, "y has a late entry",
            "Such rows cannot calibrate a model: use the estimator as it is.", entry=y["entry"],
        )  # fmt: skip
        (start, stop), exact = reach(y), y["lower"] == y["upper"]
    else:
        stop, exact = y.astype(np.float64), np.array(True)
        start = just_below(stop)
        if not np.isfinite(stop).all():
            raise ValueError(f"{label} holds NaN or infinity. Drop those rows.")
    has_mass = ~exact | hasattr(dist, "pmf") | (dist.point_mass(stop) > 0)
    return np.array([normal_score(dist, np.where(has_mass, start, stop)), normal_score(dist, stop)])


def _correction(
    low: Array, high: Array, weights: Array, label: str, guaranteed: bool
) -> Correction:
    ruled_out = (low == np.inf) | (high == -np.inf)
    if ruled_out.all():
        raise ValueError(
            f"No held-out row with a weight has a value of {label} that the estimator finds "
            "possible. Check the weights, cv and the family."
        )
    if ruled_out.any():
        warn(
            f"In {ruled_out.sum():,} of {len(low):,} held-out rows, {label} is at or beyond an end "
            "of the estimator's support, where no correction can reach. Intervals will miss such "
            "rows: choose a family that allows them."
        )
    if (rows := effective_rows(weights)) < _ROWS_FOR_90_PERCENT:
        warn(
            f"{label} is calibrated on only {rows:.0f} held-out rows, counting their weights, and "
            f"a 90% interval takes {_ROWS_FOR_90_PERCENT}. Give more rows."
        )
    return {"knots": learn_knots(low, high, weights, guaranteed=guaranteed), "rows": rows}

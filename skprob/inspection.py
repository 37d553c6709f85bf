"""Why a model predicts what it does, in X's own columns and units."""

from numbers import Real
from typing import Any

import pandas as pd

from skprob._inspection.table import coefficient_table
from skprob._inspection.wrapping import Unwrapped

__all__ = ["coefficients"]


def coefficients(estimator: Any, *, coverage: float = 0.95) -> pd.DataFrame:
    """The coefficients of a generalised linear model (GLM), with their standard errors.

    Parameters
    ----------
    estimator : fitted estimator
        One with ``hidden_layer_sizes=(), n_bins=0, solver="lbfgs"`` and, for maximum likelihood,
        ``alpha=0``; alone or inside the wrappers that `skprob.predict_dist` accepts.
    coverage : float, default=0.95
        That of the confidence intervals. They are Wald's, with Student's t for least squares.

    Returns
    -------
    DataFrame
        Indexed by ``(parameter, term)``, with ``estimate``, ``std_err``, ``lower`` and ``upper``,
        on the scale of each parameter's link: a log for a positive one, a logit for a probability.
        The terms are ``intercept``; ``age``, for one unit of a number or one day of a date;
        ``region[north]``, against the column's first level; and ``age[missing]``, for a gap,
        which counts as 0 in ``age``. Classes are measured against the first, as ``probs[b]``.

    Warns
    -----
    UserWarning
        That names the terms which are collinear, separate the classes or have no standard error
        for another reason. What cannot be known of them is NaN.

    Notes
    -----
    The errors take the rows to be independent, and the family to be right.

    With a penalty, the estimates are shrunk toward 0, and the errors are the standard deviations
    of the posterior that has the penalty for its prior. They are not confidence intervals.

    With unequal sample or class weights, the errors are Huber and White's robust ones, which suit
    sampling weights and precisions. Only the weights' ratios count, so a weight of 10 is not ten
    rows: for that, repeat the row.

    A pipeline's closing scalers are undone, and so is a scaler of y. After any other step the terms
    are the columns that it puts out, and a warning says so.

    Examples
    --------
    >>> import numpy as np
    >>> from skprob import HeteroscedasticRegressor
    >>> rng = np.random.default_rng(0)
    >>> X = pd.DataFrame({"dose": rng.uniform(0, 4, 9000), "sex": rng.choice(["f", "m"], 9000)})
    >>> y = rng.normal(10 + 2 * X["dose"], np.exp(0.5 * (X["sex"] == "m")))
    >>> glm = HeteroscedasticRegressor(hidden_layer_sizes=(), n_bins=0, solver="lbfgs", alpha=0)
    >>> table = coefficients(glm.fit(X, y))
    >>> table.loc[[("loc", "dose"), ("scale", "sex[m]")], ["estimate", "std_err"]].round(2)
                      estimate  std_err
    parameter term...
    loc       dose        2.0...     0.01
    scale     sex[m]      0.5...     0.01
    """
    if not (isinstance(coverage, Real) and 0 < float(coverage) < 1):
        raise ValueError(f"coverage must be between 0 and 1, such as 0.95; got {coverage!r}.")
    unwrapped = Unwrapped.of(estimator)
    if not vars(unwrapped.estimator).get("_glm"):
        raise ValueError(
            f"This {type(unwrapped.estimator).__name__} has no coefficients: only a GLM does. Make "
            "one with hidden_layer_sizes=(), n_bins=0, solver='lbfgs', alpha=0, and fit it. A GLM "
            "that an earlier release stored, or that was warm-started, may need a fresh refit."
        )
    return coefficient_table(unwrapped, coverage)

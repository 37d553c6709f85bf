"""Why a model predicts what it does, in X's own columns and units."""

from collections.abc import Hashable
from numbers import Real
from typing import Any

import pandas as pd

from skprob._inspection.cells import Cells
from skprob._inspection.shapley import explanation
from skprob._inspection.shuffling import shuffled_importance
from skprob._inspection.table import coefficient_table
from skprob._inspection.wrapping import Unwrapped
from skprob.distributions._checks import generator

__all__ = ["coefficients", "explain", "parameter_importance"]


def parameter_importance(estimator: Any, X: Any, *, random_state: Any = None) -> pd.DataFrame:
    """How far each column moves each parameter: what sets the mean, and what sets the spread.

    One column at a time is shuffled among the rows. The result describes the model, and not a
    cause. Columns that hold the same information share their importance.

    Parameters
    ----------
    estimator : fitted estimator
        An skprob estimator, alone or inside the wrappers that `skprob.predict_dist` accepts.
    X : DataFrame, array-like or sparse matrix of shape (n, n_features)
        Typical rows, as the outermost wrapper takes them. No y is needed.
    random_state : int, Generator, RandomState or None, optional
        The seed of the shuffles.

    Returns
    -------
    DataFrame
        A row for each column of X, and a column for each parameter of the family. A number is the
        standard deviation of that column's effect on that parameter, on the scale of its link,
        so 0.1 for a normal's scale is about 10%. A location, which a Weibull's scale is too, is in
        units of the spread of y or of its log, so the numbers do not depend on any units. A mixture
        and a histogram also have ``mean`` and ``std``. Exposure and trials move no parameter, and
        have 0.

    Examples
    --------
    >>> import numpy as np
    >>> from skprob import HeteroscedasticRegressor
    >>> rng = np.random.default_rng(0)
    >>> X = pd.DataFrame(rng.normal(size=(1000, 3)), columns=["a", "b", "c"])
    >>> y = rng.normal(X["a"], np.exp(X["b"] / 2))
    >>> model = HeteroscedasticRegressor(n_members=1, random_state=0).fit(X, y)
    >>> parameter_importance(model, X, random_state=0).idxmax().to_dict()
    {'loc': 'a', 'scale': 'b'}
    """
    unwrapped, cells = Unwrapped.of(estimator), _cells(estimator, X)
    if cells.n_rows < 2:
        raise ValueError("X has one row, so there is nothing to shuffle. Pass many typical rows.")
    return shuffled_importance(unwrapped, cells, generator(random_state))


def explain(
    estimator: Any, X: Any, *, of: Any = "mean", background: Any = None, random_state: Any = None
) -> Any:
    """Share out each row's prediction among its columns, as SHAP values.

    The work is done by shap's permutation explainer, which the extra ``explain`` installs. A row's
    values add up to its prediction less the background's mean prediction, exactly. How they share
    out interactions of three or more columns depends on the seed.

    Parameters
    ----------
    estimator : fitted estimator
        Anything that `skprob.predict_dist` accepts.
    X : DataFrame, array-like or sparse matrix of shape (n, n_features)
        The rows to explain, as the outermost wrapper takes them. Each takes thousands of
        predictions.
    of : str, float or label, default="mean"
        What to explain: ``"mean"``, ``"median"``, ``"std"`` or ``"var"``; a quantile level such as
        0.9; a parameter of the predicted distribution, such as ``"scale"``; or a class, for its
        probability. For labels, ``"mean"`` is the probability of the second of two classes, or of
        each of more.
    background : table like X, optional
        The rows to compare with. Up to 100 are all used; of more, a sample is, with nearly their
        mean prediction. By default it is a sample of X's own, so pass the training rows if X has
        few.
    random_state : int, Generator, RandomState or None, optional
        The seed of that draw, and of the orders in which shap takes the columns.

    Returns
    -------
    shap.Explanation of shape (n, n_features)
        With several outputs, classes or items it has a last axis for them, named in
        ``output_names``. Its ``data`` holds text and dates as X does.

    Examples
    --------
    >>> from skprob import HeteroscedasticRegressor
    >>> X = pd.DataFrame({"town": ["york", "bath"] * 50})
    >>> glm = HeteroscedasticRegressor(hidden_layer_sizes=(), n_bins=0, solver="lbfgs", alpha=0)
    >>> model = glm.fit(X, [9, 18, 11, 22] * 25)
    >>> explanation = explain(model, X[:2], background=X)  # doctest: +SKIP
    >>> explanation.base_values.round(), explanation.values[:, 0].round()  # doctest: +SKIP
    (array([15., 15.]), array([-5.,  5.]))
    """
    try:
        import shap
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            "explain needs shap. Install it with the extra: pip install 'skprob[explain]'",
            name=error.name,
        ) from error
    if not isinstance(of, Hashable):
        raise ValueError(f"of must be one name, quantile level or class; got {of!r}.")
    cells = _cells(estimator, X)
    others = cells if background is None else _cells(estimator, background)
    if others.names != cells.names:
        raise ValueError(
            f"background has the columns {others.names[:10]}, but X has {cells.names[:10]}. Pass "
            "the same columns in the same order."
        )
    return explanation(shap, estimator, cells, of, others, generator(random_state))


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


def _cells(estimator: Any, X: Any) -> Cells:
    return Cells(X, getattr(estimator, "feature_names_in_", ()))

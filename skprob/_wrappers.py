"""`predict_dist` through scikit-learn's wrappers, and out of fold."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.base import clone, is_classifier
from sklearn.compose import TransformedTargetRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import check_cv
from sklearn.pipeline import Pipeline
from sklearn.utils import indexable
from sklearn.utils.metadata_routing import (
    MetadataRouter,
    MethodMapping,
    get_routing_for_object,
    process_routing,
)
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import check_is_fitted, has_fit_parameter

from skprob._data.frames import collected
from skprob._data.rows import index_of
from skprob._sklearn import BaseSearchCV, count_rows, split_params, split_rows
from skprob._typing import Array
from skprob._warn import warn
from skprob.distributions import Distribution, Joint, MultivariateNormal, Transformed, concatenate

_INNER = ("best_estimator_", "regressor_", "estimator_")


def predict_dist(estimator: Any, X: Any) -> Any:
    """Predict a distribution for each row, through scikit-learn's wrappers.

    Parameters
    ----------
    estimator : fitted estimator
        One that has a ``predict_dist`` method, alone or inside any nesting of ``Pipeline``,
        ``GridSearchCV`` and the other searches, ``FrozenEstimator`` and
        ``TransformedTargetRegressor``.
    X : array-like, sparse matrix or DataFrame of shape (n, n_features)
        The rows, as the outermost wrapper takes them.

    Returns
    -------
    Distribution of length n
        It has X's index, even if a step of a pipeline drops it. Through a
        ``TransformedTargetRegressor`` it is in the target's original units.

    Notes
    -----
    ``TransformedTargetRegressor`` drops y's names, so several outputs are numbered from 0. The
    distribution is cut to the range where the transformer has an inverse. A ``QuantileTransformer``
    thus rules out every value beyond those it was fitted on, and one such row makes the NLL
    infinite: score it by CRPS.
    """
    dist = _reach(estimator, X, ())
    return dist if index_of(X) is None else dist._labelled(X.index, dist.name)


def _reach(estimator: Any, X: Any, outer: tuple[str, ...]) -> Distribution:
    """Unwrap one layer; `outer` names the layers around it."""
    path = (*outer, type(estimator).__name__)
    if isinstance(estimator, FrozenEstimator):
        return _reach(estimator.estimator, X, path)
    if hasattr(estimator, "predict_dist"):
        return estimator.predict_dist(X)
    if isinstance(estimator, Pipeline):
        for _, step in estimator.steps[:-1]:
            # A step may be None or "passthrough", or a sampler that acts only in training.
            if hasattr(step, "transform"):
                X = step.transform(X)
        return _reach(estimator[-1], X, path)
    if isinstance(estimator, BaseSearchCV) or hasattr(estimator, "best_estimator_"):
        return _reach(_best_of(estimator), X, path)
    if isinstance(estimator, TransformedTargetRegressor):
        check_is_fitted(estimator)
        dist = _transformed(_reach(estimator.regressor_, X, path), estimator.transformer_)
        if any(getattr(each, "exposure", None) is not None for each in layers(estimator)):
            warn(
                "Inside a TransformedTargetRegressor, exposure multiplies the transformed y and "
                "not y itself, so totals are wrong unless the transformer only changes the unit. "
                "Fit y as it is, with a family such as 'lognormal' or 'gamma'."
            )
        return dist
    place = f" (inside {' > '.join(outer)})" if outer else ""
    raise ValueError(
        f"predict_dist cannot see through {path[-1]}{place}, which has no predict_dist method. "
        "Pass an skprob estimator, alone or inside a Pipeline, a search such as GridSearchCV, "
        "a FrozenEstimator or a TransformedTargetRegressor."
    )


def layers(estimator: Any) -> Iterator[Any]:
    """A fitted estimator and each that it wraps, down to the one that did the training."""
    yield estimator
    if isinstance(estimator, FrozenEstimator):
        yield from layers(estimator.estimator)
    elif isinstance(estimator, Pipeline):
        yield from layers(estimator[-1])
    elif inner := [name for name in _INNER if name in vars(estimator)]:
        yield from layers(getattr(estimator, inner[0]))


def _best_of(search: Any) -> Any:
    check_is_fitted(search)
    if not hasattr(search, "best_estimator_"):
        raise ValueError(
            f"This {type(search).__name__} kept no model, because it has refit=False. "
            "Set refit=True, or to a metric's name if there are several, and fit it again."
        )
    return search.best_estimator_


def _transformed(dist: Any, transformer: Any) -> Distribution:
    if isinstance(dist, Joint):
        marginals: tuple[Any, ...] = dist.marginals
        parts = [Transformed(part, transformer, at) for at, part in enumerate(marginals)]
        return Joint(parts, dist.names)
    if isinstance(dist, MultivariateNormal):
        return _rescaled(dist, transformer)
    return Transformed(dist, transformer)


def _rescaled(dist: MultivariateNormal, transformer: Any) -> MultivariateNormal:
    """The normal that a linear transformer, such as a scaler, maps onto `dist`."""

    def inverse(z: Array) -> Array:
        return np.asarray(transformer.inverse_transform(z.copy()), dtype=np.float64)

    loc, step = inverse(dist.loc), 3 * dist.scale_tril.transpose(2, 0, 1)
    up, down = (np.dstack([inverse(dist.loc + way * z) for z in step]) for way in (1, -1))
    bend = np.abs((up + down) / 2 - loc[..., None]).max(axis=2)
    root = (up - down) / 6
    if not (bend <= 1e-6 * np.abs(root).max(axis=2) + 1e-14 * np.abs(loc)).all():
        raise ValueError(
            "A multivariate normal stays one only under a linear transformer of the target, such "
            f"as StandardScaler, and this {type(transformer).__name__} is not linear. Give each "
            "output its own family, as family='normal' does, or transform y yourself."
        )
    upper = np.linalg.qr(root.transpose(0, 2, 1), mode="r")
    upper *= np.sign(np.diagonal(upper, axis1=1, axis2=2))[..., None]
    return MultivariateNormal(loc, upper.transpose(0, 2, 1), dist.names)


def cross_val_predict_dist(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    cv: Any = None,
    groups: Any = None,
    n_jobs: int | None = None,
    params: dict[str, Any] | None = None,
    return_indices: bool = False,
) -> Any:
    """Predict each row's distribution with a model that was fitted without that row.

    Parameters
    ----------
    estimator : estimator
        Anything that `predict_dist` accepts once fitted. It is cloned for each split.
    X : array-like, sparse matrix or DataFrame of shape (n, n_features)
        The features.
    y : array-like of shape (n,) or (n, k)
        The target.
    cv : int, splitter or iterable of (train, test) positions, optional
        As in scikit-learn: five folds by default, stratified for a classifier.
    groups : array-like of shape (n,), optional
        Group labels for the splitter. With metadata routing on, they go to whatever requests
        them, which by default includes the estimator, for its members' folds.
    n_jobs : int, optional
        The number of splits fitted at once.
    params : dict, optional
        Arguments for ``fit``, such as ``sample_weight``; those with a value for each row are split
        with the rows. With metadata routing on, they are routed to ``fit`` and ``split``.
    return_indices : bool, default=False
        Also return the position in X of each predicted row, and accept splits that leave rows out
        or test them more than once, such as ``TimeSeriesSplit`` and ``ShuffleSplit``.

    Returns
    -------
    dist : Distribution
        In the rows' order, with X's index, or else y's. A class that a split did not train on has
        probability zero in that split's rows.
    indices : ndarray of int
        Only with ``return_indices=True``. Ascending, with a row once for each split that tests it.
    """
    X, y, groups = indexable(collected(X), collected(y), groups)
    # Only one column of labels is stratified, and check_cv fails on columns of mixed types.
    one_column = np.shape(y)[1:] in [(), (1,)]
    cv = check_cv(cv, y, classifier=is_classifier(estimator) and one_column)
    for_split, for_fit = _route(estimator, cv, groups, params or {})
    splits = splits_of(cv, X, y, for_split)
    tested = np.concatenate([test for _, test in splits])
    order = np.argsort(tested, kind="stable")
    indices = tested[order]
    if not return_indices and not np.array_equal(indices, np.arange(count_rows(X))):
        raise ValueError(
            "cv must test every row exactly once. For a backtest or repeated splits, pass "
            "return_indices=True, which also returns the positions of the predicted rows."
        )

    dist = _join(predict_splits(estimator, X, y, splits, for_fit, n_jobs))[order]
    labels = next((table.index for table in (X, y) if index_of(table) is not None), None)
    if return_indices:
        return dist._labelled(indices if labels is None else labels[indices], dist.name), indices
    return dist._labelled(labels, dist.name)


def splits_of(cv: Any, X: Any, y: Any, params: dict[str, Any]) -> list[tuple[Array, Array]]:
    """The positions of each split's training and test rows."""
    rows = np.arange(count_rows(X))
    splits = [(rows[train], rows[test]) for train, test in cv.split(X, y, **params)]
    if not any(len(test) for _, test in splits):
        raise ValueError("cv gave no rows to test. Pass a splitter, or a list of (train, test).")
    return splits


def predict_splits(
    estimator: Any, X: Any, y: Any, splits: Any, params: dict[str, Any], n_jobs: int | None
) -> list[Distribution]:
    """For each split, what a clone that is fitted on its training rows predicts for the others."""
    return Parallel(n_jobs=n_jobs)(
        delayed(_fit_and_predict)(clone(estimator), X, y, train, test, params)
        for train, test in splits
    )


def fit_keywords(estimator: Any, given: dict[str, Any]) -> dict[str, Any]:
    """Weights and groups, under the names by which they reach the model without routing."""
    if isinstance(estimator, Pipeline):
        step, last = estimator.steps[-1]
        return {f"{step}__{name}": value for name, value in fit_keywords(last, given).items()}
    if isinstance(estimator, TransformedTargetRegressor):
        return fit_keywords(estimator.regressor, given)
    if isinstance(estimator, BaseSearchCV):  # It keeps `groups` for a splitter that wants them.
        inner = fit_keywords(estimator.estimator, given)
        wanted = get_routing_for_object(estimator.cv).consumes("split", ["groups"])
        inner.pop("groups", None)
        return inner | {name: given[name] for name in wanted & given.keys()}
    return {
        name: value
        for name, value in given.items()
        if name == "sample_weight" or has_fit_parameter(estimator, name)
    }


def _route(estimator: Any, cv: Any, groups: Any, params: dict[str, Any]) -> tuple[Any, Any]:
    """The keywords for the splitter's `split` and for the estimator's `fit`."""
    if not get_config()["enable_metadata_routing"]:
        return {"groups": groups}, params
    if groups is not None:
        params = {**params, "groups": groups}
    router = MetadataRouter(owner="cross_val_predict_dist")
    router.add(splitter=cv, method_mapping=MethodMapping().add(caller="fit", callee="split"))
    router.add(estimator=estimator, method_mapping=MethodMapping().add(caller="fit", callee="fit"))
    routed = process_routing(router, "fit", **params)
    return routed.splitter.split, routed.estimator.fit


def _fit_and_predict(
    estimator: Any, X: Any, y: Any, train: Array, test: Array, params: dict[str, Any]
) -> Distribution:
    estimator.fit(*split_rows(estimator, X, y, train), **split_params(X, params, train))
    X_test, _ = split_rows(estimator, X, y, test, train)
    return _reach(estimator, X_test, ())


def _join(parts: list[Distribution]) -> Distribution:
    try:
        return concatenate(parts)
    except ValueError as error:
        raise ValueError(
            "The folds predicted different kinds of distribution, as happens when family='auto' "
            "or a search picks a different family in each. Fix one family, such as the family_ "
            f"of a model fitted on all the rows. ({error})"
        ) from error

"""The estimator that all the public ones are."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, is_classifier
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from skprob._data.dataset import Dataset
from skprob._data.frames import as_frame_or_matrix, has_columns
from skprob._data.rows import read_weights
from skprob._data.schema import Schema, names_of
from skprob._data.table import Table
from skprob._data.targets import Target
from skprob._estimator.parameters import check_parameters
from skprob._estimator.state import restore, state_of
from skprob._inspection.curvature import kept_of_glm
from skprob._inspection.sensitivity import importances, streamed
from skprob._model.agreement import warn_if_at_odds
from skprob._model.chunks import learn_chunk
from skprob._model.finishing import finished, with_clocks
from skprob._model.fitting import Fitter
from skprob._model.heads import Heads
from skprob._model.history import FEW_ROWS, History, warn_if_diverged, warn_if_doubtful
from skprob._model.memory import warn_if_forgetful
from skprob._model.model import Model
from skprob._model.new_codes import knowing
from skprob._model.settings import Settings
from skprob._model.validation import warn_if_misleading
from skprob._network.workers import Workers, one_blas_thread
from skprob._typing import Array
from skprob.distributions import Distribution
from skprob.families import Family

Auto = Literal["auto"]


class NetworkEstimator(BaseEstimator):
    """Networks that predict the parameters of the families that a subclass chooses."""

    __metadata_request__fit = {"sample_weight": True, "groups": True}  # noqa: RUF012
    __metadata_request__partial_fit = {"sample_weight": True}  # noqa: RUF012
    __metadata_request__score = {"sample_weight": True}  # noqa: RUF012

    _model: Model
    _glm: dict[str, Any] | None
    categorical_features: Any
    monotonic_cst: Any
    n_bins: int | Auto
    solver: str
    warm_start: bool
    n_jobs: int | None
    verbose: int
    random_state: Any

    def __init__(
        self,
        *,
        hidden_layer_sizes: int | Sequence[int] | Auto = "auto",
        activation: str = "hardswish",
        n_bins: int | Auto = "auto",
        categorical_features: Any = "from_dtype",
        monotonic_cst: Any = None,
        solver: str = "adam",
        n_members: int = 5,
        cv: Any = None,
        early_stopping: bool = True,
        alpha: float | Auto = "auto",
        learning_rate: float = 0.02,
        batch_size: int | Auto = "auto",
        max_iter: int | Auto = "auto",
        warm_start: bool = False,
        n_jobs: int | None = None,
        verbose: int = 0,
        random_state: Any = None,
    ) -> None:
        self._keep(locals())

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
        X_val: Any = None,
        y_val: Any = None,
        sample_weight_val: ArrayLike | None = None,
    ) -> Self:
        """Train the members. If this fails or is interrupted, an earlier fit stays whole.

        Parameters
        ----------
        X : DataFrame, array-like or sparse matrix of shape (n, features)
            The table as it is: text, dates and gaps need no preparation.
        y : array-like of shape (n,) or (n, outputs)
            The target, in its own units.
        sample_weight : array-like of shape (n,), optional
            Each row's share in the loss. A weight of zero leaves the row out.
        groups : array-like of shape (n,), optional
            Rows with one label are held out together.
        X_val, y_val, sample_weight_val : optional
            Rows to stop on. Every member then trains on all of X.
        """
        if (X_val is None) != (y_val is None) or (X_val is None and sample_weight_val is not None):
            raise ValueError("X_val and y_val go together. Pass both, or no validation data.")
        with self._draft(keep=self.warm_start) as draft:
            X = draft._as_table(X)
            train, validation = draft._read(X, y, sample_weight, groups), None
            if X_val is not None:
                validation = draft._read(X_val, y_val, sample_weight_val, like=train)
            if earlier := vars(draft).get("_model"):
                draft._model = knowing(earlier, train.table)
            fitter = draft._fitter(train, validation)
            with Workers.at_work(self.n_jobs, self.verbose) as workers:
                model, history = draft._fit(fitter, workers)
                model = finished(fitter, model, getattr(self, "point", "mean") == "mean", workers)
            if validation:
                history = history._replace(held_out_nll=model.nll(validation))
                warn_if_misleading(fitter, model, validation)
            warn_if_doubtful(history, fitter.settings, len(train), fitter.n_judges)
            model.heads.warn_if_scarce(train, FEW_ROWS)
            warn_if_forgetful(fitter.earlier, model, train)
            warn_if_at_odds(fitter, model)
            draft._review(fitter, model)
            draft.feature_importances_ = importances(fitter, model)
            draft._glm = kept_of_glm(fitter, model, X)
            draft._adopt(with_clocks(fitter, model, draft.feature_importances_), history)
        return self

    def partial_fit(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> Self:
        """Take every member once through these rows, holding none out.

        The first chunk fixes the scales, bins and known levels, so make it large and shuffled.
        The arguments are those of `fit`.
        """
        return self._partial_fit(X, y, sample_weight, None)

    def predict_dist(self, X: Any) -> Distribution:
        """The predicted distribution of y in each row of X, in y's own units, with X's index."""
        return self._fitted().distribution(self._checked(X), self.n_jobs)

    def predict_uncertainty(self, X: Any) -> pd.DataFrame:
        """Split each row's uncertainty into noise in the data and the model's own ignorance.

        Returns
        -------
        DataFrame, in nats
            ``aleatoric`` is the members' mean entropy, ``epistemic`` their mean KL divergence to
            the pooled prediction (zero for a single member), and ``total`` the sum: their mean
            cross-entropy.
        """
        return self._fitted().uncertainty(self._checked(X), self.n_jobs)

    @cached_property
    def feature_importances_(self) -> Array:
        """Each column's share in moving the predicted distribution, in its mean or its spread."""
        check_is_fitted(self)  # A fit sets the attribute, so only a model without it gets here.
        raise AttributeError(
            "This model was stored before skprob kept feature_importances_. A refit would give "
            "them, and skprob.inspection.parameter_importance works on it as it is."
        )

    def _keep(self, arguments: dict[str, Any]) -> None:
        """Store a constructor's arguments, each of which scikit-learn needs in its signature."""
        self.__dict__.update({name: value for name, value in arguments.items() if name != "self"})

    def _families(self, target: Target) -> list[Family]:
        """A new family for each column of y, or one for them all."""
        raise NotImplementedError

    def _heads(self, train: Dataset, classes: Any = None) -> Heads:
        return Heads.fit(self._families(train.target), train, classes)

    def _fitter(
        self, train: Dataset, validation: Dataset | None, classes: Any = None, **changes: Any
    ) -> Fitter:
        earlier = vars(self).get("_model")
        settings = Settings.of(self, self._seed(), earlier and earlier.members, train.schema)
        settings = replace(settings, **changes)
        if earlier:
            earlier.heads.check_unchanged(self._families(train.target), classes)
        return Fitter.of(settings, train, validation, earlier, is_classifier(self))

    def _fit(self, fitter: Fitter, workers: Workers) -> tuple[Model, History]:
        earlier = fitter.earlier
        return fitter.fit(earlier.heads if earlier else self._heads(fitter.train), workers)

    def _review(self, fitter: Fitter, model: Model) -> None:
        """Look for predictions that would mislead, though training went well."""

    def _check_weighting(self, target: Target, classes: Any) -> None:
        """Refuse parameters for `_weights` that do not suit the y of training."""

    def _weights(self, target: Target, sample_weight: Array) -> Array:
        return sample_weight

    def _partial_fit(self, X: Any, y: Any, sample_weight: Any, classes: Any) -> Self:
        with self._draft(keep=True) as draft:
            if self.solver != "adam":
                raise ValueError("partial_fit takes stochastic steps, so it needs solver='adam'.")
            chunk = draft._read(X, y, sample_weight, classes=classes)
            fitter = draft._fitter(chunk, None, classes, early_stopping=False)
            heads = fitter.earlier.heads if fitter.earlier else draft._heads(chunk, classes)
            with Workers.at_work(self.n_jobs, self.verbose) as workers:
                model, history = learn_chunk(fitter, heads, workers)
            warn_if_diverged(history, fitter.settings)
            warn_if_forgetful(fitter.earlier, model, chunk)
            if not fitter.earlier:
                warn_if_at_odds(fitter, model)
            draft._review(fitter, model)
            earlier = vars(draft).get("feature_importances_")
            draft.feature_importances_, draft._glm = streamed(earlier, fitter, model), None
            draft._adopt(model, history)
        return self

    @contextmanager
    def _draft(self, keep: bool) -> Iterator[Self]:
        """A copy to fit, which may `keep` the fitted state, and replaces this if all goes well."""
        check_parameters(self)
        draft = object.__new__(type(self))
        for name, value in vars(self).items():
            if keep or not (name == "_model" or (name.endswith("_") and not name.startswith("_"))):
                draft.__dict__[name] = value
        with one_blas_thread():
            yield draft
        self.__dict__ = draft.__dict__

    def _seed(self) -> int:
        return int(check_random_state(self.random_state).randint(2**31, dtype=np.int64))

    def _read(
        self, X: Any, y: Any, sample_weight: Any, groups: Any = None, like: Dataset | None = None,
        classes: Any = None,
    ) -> Dataset:  # fmt: skip
        """The arguments of a fit or, `like` its training rows, its validation data."""
        X, model = self._as_table(X), vars(self).get("_model")
        validate_data(self, X, skip_check_array=True, reset=not (model or like))
        sides = {role: getattr(self, role, None) for role in ("exposure", "trials")}
        if model and not like:
            names = list(getattr(self, "feature_names_in_", names_of(X)))
            model.schema.check_unchanged(names, sides, self.monotonic_cst)

        def read_table(X: Any) -> tuple[Schema, Table]:
            if known := like or model:
                return known.schema, known.schema.read(X)
            has_ramps = self.n_bins != 0
            may_combine = has_ramps and np.size(self.hidden_layer_sizes) > 0
            return Schema.learn(
                X, self.categorical_features, sides, has_ramps, self.monotonic_cst, may_combine
            )

        def reweight(target: Target, weights: Array) -> Array:
            if not like:
                self._check_weighting(target, classes)
            return self._weights(target, weights)

        return Dataset.read(
            X, y, sample_weight, groups, read_table=read_table, reweight=reweight,
            like=like.target.layout if like else model and model.heads.layout,
            suffix="_val" if like else "",
        )  # fmt: skip

    def _adopt(self, model: Model, history: History) -> None:
        """Set the fitted attributes."""
        if "_model" in vars(self):
            history = history.after(
                self.loss_curve_epochs_, self.loss_curve_, self.validation_loss_curve_
            )
        self._model, heads = model, model.heads
        self.family_ = heads.by_column(heads.families)
        self.output_names_in_ = np.array(heads.names or range(heads.n_columns), dtype=object)
        self.n_iter_: int = history.n_iter
        self.loss_curve_epochs_: Array = history.epochs
        self.loss_curve_: Array = history.train
        self.validation_loss_curve_: Array | None = history.held_out
        self.validation_nll_: float | None = history.held_out_nll

    def _fitted(self) -> Model:
        if not self.__sklearn_is_fitted__():  # The check would take as long as a tenth of a row.
            check_is_fitted(self)
        return self._model

    def _truth(
        self, y: Any, sample_weight: Any, n_rows: int, whole: bool = False
    ) -> tuple[list[Array], Array]:
        """For a score: y's columns in the order of training, or with `whole` y as one; weights."""
        heads = self._model.heads
        parts = heads.columns(Target.read(y, n_rows).like(*heads.layout))
        if heads.families[0].multivariate and not whole:
            parts = list(parts[0].T)
        return parts, read_weights(sample_weight, n_rows)

    def _as_table(self, X: Any) -> Any:
        return as_frame_or_matrix(X, getattr(self, "feature_names_in_", ()))

    def _checked(self, X: Any) -> Any:
        names = getattr(self, "feature_names_in_", None)
        if names is not None and has_columns(X, names):  # The checks would take longer than a row.
            return X
        X, schema = self._as_table(X), self._model.schema
        if schema.is_probe(X):
            return schema.blank_row()
        return validate_data(self, X, skip_check_array=True, reset=False)

    def __sklearn_is_fitted__(self) -> bool:
        return "_model" in vars(self)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        tags.target_tags.required = tags.target_tags.multi_output = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        return state_of(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        restore(self, state)

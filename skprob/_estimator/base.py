"""The estimator that all the public ones are."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, is_classifier
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from skprob._estimator.dataset import Dataset, Given
from skprob._estimator.fitting import Fit, fit_members
from skprob._estimator.history import History, warn_if_diverged, warn_if_doubtful
from skprob._estimator.model import Model
from skprob._estimator.outputs import Outputs
from skprob._estimator.parameters import check_parameters
from skprob._estimator.problem import Problem
from skprob._estimator.recipe import Recipe
from skprob._estimator.schema import Schema, as_frame_or_matrix
from skprob._estimator.state import restore, state_of
from skprob._estimator.streaming import first_model, learn_chunk
from skprob._estimator.targets import Target, read_weights
from skprob._estimator.workers import Progress, one_blas_thread, progress_bar
from skprob._network.encoding import Encoder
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
    categorical_features: Any
    n_bins: int | Auto
    solver: str
    warm_start: bool
    verbose: int
    random_state: Any

    def __init__(
        self,
        *,
        hidden_layer_sizes: int | Sequence[int] = (128,),
        activation: str = "hardswish",
        n_bins: int | Auto = "auto",
        categorical_features: Any = "from_dtype",
        solver: str = "adam",
        n_members: int = 5,
        cv: Any = None,
        early_stopping: bool = True,
        alpha: float = 0.2,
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
            earlier = vars(draft).get("_model")
            given = draft._given(X, y, sample_weight, groups)
            schema, train = draft._dataset(given, earlier and earlier.schema)
            validation = None
            if earlier:
                earlier.outputs.check_unchanged(draft._families(train.target))
            if X_val is not None:
                held_out = draft._given(X_val, y_val, sample_weight_val, like=train.target)
                _, validation = draft._dataset(held_out, schema)
            recipe = Recipe.of(draft, draft._seed(), earlier)
            problem = Problem.of(
                recipe, schema, given, train, validation, is_classifier(self), earlier
            )
            if earlier:
                _warn_if_unfamiliar(problem.encoder, train)
            if validation:
                _warn_if_unfamiliar(problem.encoder, validation)
            with progress_bar(self.verbose) as progress:
                fit = (
                    fit_members(problem, earlier.outputs, progress, earlier)
                    if earlier
                    else draft._fit_afresh(problem, progress)
                )
            if validation:
                fit.model.outputs.warn_if_rescaled(train, validation)
            warn_if_doubtful(fit.history, recipe, train.table.n_rows)
            draft._adopt(fit.model, fit.history)
        return self

    def partial_fit(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> Self:
        """Take every member once through these rows, holding none out.

        The first chunk fixes the scales, bins and known levels, so make it large and shuffled.
        The arguments are those of `fit`.
        """
        return self._partial_fit(X, y, sample_weight, None)

    def predict_dist(self, X: Any) -> Distribution:
        """The predicted distribution of y in each row of X, in y's own units, with X's index."""
        return self._fitted().distribution(self._checked(X))

    def predict_uncertainty(self, X: Any) -> pd.DataFrame:
        """Split each row's uncertainty into noise in the data and the model's own ignorance.

        Returns
        -------
        DataFrame, in nats
            ``aleatoric`` is the members' mean entropy, ``epistemic`` their mean KL divergence to
            the pooled prediction (zero for a single member), and ``total`` the sum: their mean
            cross-entropy.
        """
        return self._fitted().uncertainty(self._checked(X))

    def _keep(self, arguments: dict[str, Any]) -> None:
        """Store a constructor's arguments, each of which scikit-learn needs in its signature."""
        self.__dict__.update({name: value for name, value in arguments.items() if name != "self"})

    def _families(self, target: Target) -> list[Family]:
        """A new family for each column of y, or one for them all."""
        raise NotImplementedError

    def _outputs(self, train: Dataset, classes: Any = None) -> Outputs:
        return Outputs.fit(self._families(train.target), train, classes)

    def _fit_afresh(self, problem: Problem, progress: Progress) -> Fit:
        return fit_members(problem, self._outputs(problem.train), progress)

    def _weights(self, target: Target, sample_weight: Array) -> Array:
        return sample_weight

    def _partial_fit(self, X: Any, y: Any, sample_weight: Any, classes: Any) -> Self:
        with self._draft(keep=True) as draft:
            if self.solver != "adam":
                raise ValueError("partial_fit takes stochastic steps, so it needs solver='adam'.")
            model = vars(draft).get("_model")
            given = draft._given(X, y, sample_weight)
            schema, chunk = draft._dataset(given, model and model.schema)
            recipe = Recipe.of(draft, draft._seed(), model)
            if model:
                model.outputs.check_unchanged(draft._families(chunk.target), classes)
                _warn_if_unfamiliar(model.encoder, chunk)
            model = model or first_model(recipe, schema, chunk, draft._outputs(chunk, classes))
            with progress_bar(self.verbose) as progress:
                model, history = learn_chunk(model, chunk, recipe, progress)
            warn_if_diverged(history, recipe)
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
        if self.random_state is None:  # NumPy's global generator is left as it was.
            return int(np.random.default_rng().integers(2**31))
        return int(check_random_state(self.random_state).randint(2**31, dtype=np.int64))

    def _given(
        self, X: Any, y: Any, sample_weight: Any, groups: Any = None, like: Target | None = None
    ) -> Given:
        """The arguments of a fit or, with the training target `like`, its validation data."""
        X, model = as_frame_or_matrix(X), vars(self).get("_model")
        validate_data(self, X, skip_check_array=True, reset=not (model or like))
        given = Given.read(X, y, sample_weight, groups, "_val" if like else "")
        if like:
            given.target = given.target.like(like.names, len(like.columns))
        elif model:
            given.target = given.target.like(model.outputs.names, model.outputs.n_columns)
        given.weights = self._weights(given.target, given.weights)
        return given.weighted_rows()

    def _dataset(self, given: Given, schema: Schema | None) -> tuple[Schema, Dataset]:
        exposure = getattr(self, "exposure", None)
        schema = schema or Schema.fit(
            given.X, self.categorical_features, exposure, self.n_bins != 0
        )
        return schema, Dataset(*schema.read(given.X), given.target, given.weights)

    def _adopt(self, model: Model, history: History) -> None:
        """Set the fitted attributes."""
        if "_model" in vars(self):
            history = history.after(
                self.loss_curve_epochs_, self.loss_curve_, self.validation_loss_curve_
            )
        self._model, outputs = model, model.outputs
        self.family_ = outputs.by_column(outputs.families)
        self.output_names_in_ = np.array(outputs.names or range(outputs.n_columns), dtype=object)
        self.n_iter_: int = history.n_iter
        self.loss_curve_epochs_: Array = history.epochs
        self.loss_curve_: Array = history.train
        self.validation_loss_curve_: Array | None = history.held_out
        self.validation_nll_: float | None = history.held_out_nll

    def _fitted(self) -> Model:
        check_is_fitted(self)
        return self._model

    def _truth(
        self, y: Any, sample_weight: Any, n_rows: int, whole: bool = False
    ) -> tuple[list[Array], Array]:
        """For a score: y's columns in the order of training, or with `whole` y as one; weights."""
        outputs = self._model.outputs
        target = Target.read(y, n_rows).like(outputs.names, outputs.n_columns)
        parts = target.validated(outputs.families)
        if outputs.families[0].multivariate and not whole:
            parts = list(parts[0].T)
        return parts, read_weights(sample_weight, n_rows)

    def _checked(self, X: Any) -> Any:
        X, schema = as_frame_or_matrix(X), self._model.schema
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


def _warn_if_unfamiliar(encoder: Encoder, data: Dataset) -> None:
    for levels, column in zip(encoder.categories, data.table.labels, strict=True):
        levels.warn_if_unfamiliar(column)

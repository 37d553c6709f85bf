"""What scikit-learn's wrappers do to X and y on their way to the model."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    MaxAbsScaler,
    MinMaxScaler,
    RobustScaler,
    StandardScaler,
)
from sklearn.utils.validation import check_is_fitted

from skprob._sklearn import BaseSearchCV
from skprob._typing import Array
from skprob._wrappers import _best_of, layers

_SCALERS = (MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler)


class Unwrapped(NamedTuple):
    estimator: Any  # the one that did the training
    steps: list[Any]  # that X passes through, in order
    transformers: list[Any]  # that y passes through

    @classmethod
    def of(cls, estimator: Any) -> "Unwrapped":
        *wrappers, inner = layers(estimator)
        check_is_fitted(_best_of(inner) if isinstance(inner, BaseSearchCV) else inner)
        # Other wrappers, such as RFE, hand the model other columns than they were given.
        strangers = [
            w for w in wrappers if "estimator_" in vars(w) and not hasattr(w, "predict_dist")
        ]
        if strangers or "_model" not in vars(inner):
            raise ValueError(
                f"skprob cannot inspect a {type([*strangers, inner][0]).__name__}. Pass an skprob "
                "estimator, alone or inside a Pipeline, a search such as GridSearchCV, a "
                "FrozenEstimator, a TransformedTargetRegressor or a CalibratedRegressorCV."
            )
        steps = [s for each in wrappers if isinstance(each, Pipeline) for _, s in each.steps[:-1]]
        of_y = [w.transformer_ for w in wrappers if isinstance(w, TransformedTargetRegressor)]
        return cls(inner, [step for step in steps if hasattr(step, "transform")], of_y)

    def transform(self, X: Any) -> Any:
        for step in self.steps:
            X = step.transform(X)
        return X

    def column_names(self) -> list[str]:
        """Those of the columns that reach the model."""
        names = getattr(self.estimator, "feature_names_in_", None)
        if names is None and all(hasattr(step, "get_feature_names_out") for step in self.steps):
            for step in self.steps:
                names = step.get_feature_names_out(names)
        if names is None:
            numbered = self.estimator._model.schema.numbered
            names = numbered or [f"x{j}" for j in range(self.estimator.n_features_in_)]
        return [str(name) for name in names]


def scaling_of(steps: list[Any], n_columns: int) -> tuple[Array, list[str]]:
    """The offset and slope (2, columns) that the last steps apply, and the steps before those."""
    scaling = np.array([np.zeros(n_columns), np.ones(n_columns)])
    steps = [step for step in steps if hasattr(step, "transform")]
    while steps:
        step, others = steps.pop(), list[str]()
        own = np.array([np.zeros(n_columns), np.ones(n_columns)])
        if isinstance(step, FrozenEstimator):
            steps.append(step.estimator)
        elif isinstance(step, Pipeline):
            steps += [each for _, each in step.steps if hasattr(each, "transform")]
        elif isinstance(step, ColumnTransformer) and not step.transformer_weights:
            for name, part, _ in step.transformers_:
                if len(columns := np.arange(n_columns)[step.output_indices_[name]]):
                    own[:, columns], more = scaling_of([part], len(columns))
                    others += more
        elif isinstance(step, _SCALERS) and not getattr(step, "clip", False):
            at_zero, at_one = np.asarray(step.inverse_transform(own.copy()))
            own = np.array([-at_zero, own[1]]) / (at_one - at_zero)
        elif not (isinstance(step, FunctionTransformer) and step.func is None):
            others = [type(step).__name__]
        scaling = np.array([scaling[0] + scaling[1] * own[0], scaling[1] * own[1]])
        if others or isinstance(step, ColumnTransformer):  # which moves the columns about
            return scaling, [type(each).__name__ for each in steps] + others
    return scaling, []

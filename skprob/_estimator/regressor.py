"""What the regressors share: point estimates, quantiles and the score."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score

from skprob._data.rows import index_of, warn_if_misaligned
from skprob._data.targets import without_gaps
from skprob._estimator.base import NetworkEstimator
from skprob._estimator.classifier import accuracy
from skprob._estimator.parameters import check_parameters
from skprob._model.fitting import Fitter
from skprob._model.model import Model
from skprob._model.ties import warn_if_shrunk_onto_a_tie
from skprob._typing import Array
from skprob._warn import warn
from skprob.distributions import Interval, Ordinal
from skprob.distributions._censored import is_censored
from skprob.distributions._labels import LabelDistribution
from skprob.distributions._outputs import stack_outputs
from skprob.metrics import concordance


class DistributionRegressorMixin(RegressorMixin):
    """The summaries of whatever distribution a subclass predicts."""

    predict_dist: Callable[[Any], Any]
    _point_of: Callable[[Any], Array]
    _truth: Callable[..., tuple[list[Array], Array]]
    _caveats: Sequence[str] = ()  # about the spread, so no concern of one who wants only the mean

    def predict(self, X: Any, return_std: bool = False) -> Any:
        """The point estimate in each row, of shape (n,) or (n, outputs).

        With `return_std`, also the predicted distribution's standard deviation.
        """
        dist = self.predict_dist(X)
        points = [self._point_of(marginal) for marginal in marginals_of(dist)]
        point = stack_outputs(points) if len(points) > 1 else np.array(points[0])
        if return_std:
            self._warn_of_spread()
        return (point, dist.std()) if return_std else point

    def predict_interval(self, X: Any, coverage: float = 0.9) -> Interval:
        """The equal-tailed interval ``(lower, upper)`` that holds y with this probability."""
        self._warn_of_spread()
        return self.predict_dist(X).interval(coverage)

    def predict_quantiles(self, X: Any, quantiles: ArrayLike) -> Array:
        """Each row's quantiles: (n,) for one level, (n, levels) for a list."""
        self._warn_of_spread()
        return self.predict_dist(X).quantile(quantiles)

    def score(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> float:
        """R², averaged over the outputs: by circular distance for a direction, accuracy for labels.

        For a censored y it is `skprob.metrics.concordance`. It judges only the point estimate, or
        the order. `skprob.metrics.neg_nll_scorer` judges the distribution.
        """
        warn_if_misaligned(index_of(X), y=y, sample_weight=sample_weight)
        marginals = marginals_of(dist := self.predict_dist(X))
        if is_censored(y):
            return concordance(y, dist._labelled(None, None), sample_weight=sample_weight)
        columns, shares = self._truth(y, sample_weight, len(marginals[0]))
        scores = []
        for column, marginal, weights in without_gaps(columns, marginals, shares):
            point = self._point_of(marginal)
            if isinstance(marginal, LabelDistribution):
                scores.append(accuracy(column, point, weights))
            elif marginal._period:
                scores.append(_circular_r2(column, point, weights, marginal._period))
            else:
                scores.append(r2_score(column, point, sample_weight=weights))
        return float(np.mean(scores))

    def _warn_of_spread(self) -> None:
        for caveat in self._caveats:
            warn(caveat)


class NetworkRegressor(DistributionRegressorMixin, NetworkEstimator):
    """An estimator of quantities."""

    point: str | float = "mean"

    def _review(self, fitter: Fitter, model: Model) -> None:
        warn_if_shrunk_onto_a_tie(model, fitter.train)

    def _point_of(self, marginal: Any) -> Array:
        check_parameters(self, "point")  # It can be changed without fitting again.
        has_quantiles = isinstance(marginal, Ordinal) and self.point != "mean"
        if isinstance(marginal, LabelDistribution) and not has_quantiles:
            return marginal.mode()
        if isinstance(self.point, str):
            return getattr(marginal, self.point)()
        self._warn_of_spread()
        return marginal.quantile(self.point)


def marginals_of(dist: Any) -> Any:
    return getattr(dist, "marginals", [dist])


def _circular_r2(y: Array, predicted: Array, weights: Array, period: float) -> float:
    """1 − the squared distances along the circle to the prediction, over those to the mean."""
    mean = np.angle(weights @ np.exp(2j * np.pi * y / period)) * period / (2 * np.pi)
    errors, spread = (
        weights @ ((y - centre + period / 2) % period - period / 2) ** 2
        for centre in (predicted, mean)
    )
    return float(1 - errors / spread if spread else not errors)

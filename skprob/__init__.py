"""scikit-learn estimators that predict a whole probability distribution for each row."""

from typing import Any

from skprob import calibration, distributions, families, information, inspection, metrics
from skprob._wrappers import cross_val_predict_dist, predict_dist
from skprob.classification import BernoulliClassifier, CategoricalClassifier, OrdinalClassifier
from skprob.distributions._censored import censored
from skprob.ranking import PlackettLuceRanker
from skprob.regression import DistributionRegressor, GaussianNLLRegressor, HeteroscedasticRegressor

__version__ = "0.2.0"

__all__ = [
    "BernoulliClassifier",
    "CategoricalClassifier",
    "DistributionRegressor",
    "GaussianNLLRegressor",
    "HeteroscedasticRegressor",
    "OrdinalClassifier",
    "PlackettLuceRanker",
    "calibration",
    "censored",
    "cross_val_predict_dist",
    "distributions",
    "families",
    "information",
    "inspection",
    "metrics",
    "predict_dist",
]


def _draw(dist: distributions.Distribution, **kwargs: Any) -> Any:
    from skprob.plot._distribution import plot_distribution  # matplotlib is optional, and slow.

    return plot_distribution(dist, **kwargs)


distributions.Distribution._draw = _draw

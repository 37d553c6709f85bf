"""Estimators of rankings."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags

from skprob._data.rows import index_of, warn_if_misaligned
from skprob._data.targets import Target
from skprob._estimator.base import NetworkEstimator
from skprob._estimator.docstrings import with_shared_docs
from skprob._typing import Array
from skprob.families import Family, PlackettLuceFamily


@with_shared_docs
class PlackettLuceRanker(NetworkEstimator):
    """A distribution over the rankings of a fixed set of items.

    y has a column for each item. A smaller rank is better, and NaN is behind every ranked item,
    so a row may rank only its top few.

    Parameters
    ----------
    ...and the shared ones

    Attributes
    ----------
    ...and the shared ones

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(500, 3))
    >>> ranks = (-X).argsort().argsort() + 1  # The largest feature ranks first.
    >>> PlackettLuceRanker(random_state=0).fit(X, ranks).predict([[0, -1, 1]])
    array([[2, 3, 1]])
    """

    def predict(self, X: Any) -> Array:
        """The likeliest ranks, 1 to K, of shape (n, K)."""
        return self.predict_dist(X).mode()

    def score(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> float:
        """The mean over rows of Kendall's tau-b, in which a row's unranked items tie for last."""
        warn_if_misaligned(index_of(X), y=y, sample_weight=sample_weight)
        predicted = self.predict(X)
        (ranks,), weights = self._truth(y, sample_weight, len(predicted), whole=True)
        ranks, n_items = np.nan_to_num(ranks, nan=np.inf), ranks.shape[1]
        agreement, ordered = np.zeros(len(ranks)), np.zeros(len(ranks))
        for item in range(n_items):
            beats = ranks[:, [item]] < ranks
            agreement += (beats * np.sign(predicted - predicted[:, [item]])).sum(axis=1)
            ordered += beats.sum(axis=1)
        tau = agreement / np.sqrt(np.maximum(ordered, 1) * n_items * (n_items - 1) / 2)
        return float(np.average(tau, weights=weights * (ordered > 0)))

    def _families(self, target: Target) -> list[Family]:
        return [PlackettLuceFamily()]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.single_output = False
        return tags

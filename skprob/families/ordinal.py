"""The ordinal family: ordered labels, by cumulative logits."""

import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import log_expit, logsumexp

from skprob._typing import Array
from skprob.distributions import Ordinal
from skprob.distributions._labels import as_labels
from skprob.families._labels import LabelFamily
from skprob.families._special import split_logit
from skprob.families.base import _PooledFamily, bounded, kernel

_LOG_GAP = (-14.0, 4.0)
_MOST_FRACTIONS = 30


@kernel
def _ordinal(raw: Array, y: Array, options: Array, nll: Array, grad: Array, scratch: Array) -> None:
    """P(y) = P(latent above the threshold below) · P(below the one above) · (1 − e^(−gap))."""
    last = raw.shape[1]  # Raw output k, from 1 on, is the log of the width of class k.
    for i in range(len(raw)):
        seen, edge = int(y[i, 0]), -raw[i, 0]
        for k in range(1, last):
            grad[i, k] = 0.0
        for k in range(1, seen):
            log_gap, slope = bounded(raw[i, k], *_LOG_GAP)
            gap = math.exp(log_gap)
            edge, grad[i, k] = edge + gap, gap * slope
        nll[i] = too_low = too_high = gap = slope = 0.0
        if seen > 0:
            too_low, _, _, log_above = split_logit(edge)
            nll[i] -= log_above
        if 0 < seen < last:
            log_gap, slope = bounded(raw[i, seen], *_LOG_GAP)
            gap = math.exp(log_gap)
        if seen < last:
            _, too_high, log_below, _ = split_logit(edge + gap)
            nll[i] -= log_below
        if 0 < seen < last:
            nll[i] -= math.log(-math.expm1(-gap))
            grad[i, seen] = -(too_high + 1 / math.expm1(gap)) * gap * slope
        grad[i, 0] = too_high - too_low
        for k in range(1, seen):
            grad[i, k] *= too_low - too_high


class OrdinalFamily(LabelFamily, _PooledFamily[Ordinal]):
    """One of several labels that have an order: ratings, grades, stages.

    P(y ≤ class k) = σ(thresholdₖ − loc), where the first threshold is 0. The network predicts
    loc, and the logs of the gaps between thresholds. Members are pooled by averaging probabilities.

    Parameters
    ----------
    classes : list, optional
        The labels, from the lowest to the highest. By default the order is that of an ordered
        category, or else of numbers.
    constant : {"loc", "thresholds"}, list of them or None, default="thresholds"
        The parameters that are learned once for all rows. The default gives proportional odds;
        None lets the spread depend on X too.

    Attributes
    ----------
    classes_ : ndarray
        The labels, sorted as scikit-learn sorts them.
    order_ : ndarray
        The labels, from the lowest to the highest.

    Examples
    --------
    >>> family = OrdinalFamily(["low", "mid", "high"]).fit(np.array(["high", "low"]), np.ones(2))
    >>> family.distribution(np.array([[0.5, 0.0]])).median().tolist()
    ['mid']
    """

    name = "ordinal"
    parameters = ("loc", "thresholds")
    kernel = _ordinal
    _location = "loc"

    def __init__(
        self, classes: Any = None, constant: str | Sequence[str] | None = "thresholds"
    ) -> None:
        self.classes = classes
        self.constant = constant

    def validate(self, y: Array, label: str = "y") -> Array:
        """Fractions, such as half stars, are labels too if they are listed or much repeated."""
        if y.dtype.kind == "f" and np.isfinite(y).all():
            is_listed = self.classes is not None or hasattr(self, "order_")
            if is_listed or len(np.unique(y)) <= min(_MOST_FRACTIONS, len(y) / 5):
                return y
        return super().validate(y, label)

    def fit(self, y: Array, sample_weight: Array) -> Self:
        if self.classes is None:
            if y.dtype.kind in "OSU":
                raise ValueError(
                    f"y's labels, such as {pd.unique(y)[:3].tolist()}, are text with no order. "
                    "List them from the lowest to the highest in classes=, or pass y as an "
                    "ordered category."
                )
            self.order_ = super().fit(y, sample_weight).classes_
            return self
        order = as_labels(self.classes)
        if order.ndim != 1 or len(order) < 2 or pd.Index(order).has_duplicates:
            raise ValueError(
                f"classes must list two or more labels, once each, from the lowest to the "
                f"highest; got {self.classes!r}."
            )
        self.order_ = self.validate(order, "classes")
        return super().fit(self.order_, np.ones(len(order)))

    def encode(self, y: Array) -> Array:
        return self._places()[super().encode(y).astype(np.intp)].astype(np.float64)

    def raw_names(self) -> list[str]:
        return ["loc"] + ["thresholds"] * (len(self.classes_) - 2)

    def start(self, encoded: Array, sample_weight: Array) -> Array:
        shares = np.exp(self._log_shares(encoded, sample_weight))
        thresholds = np.log(shares.cumsum()[:-1] / shares[::-1].cumsum()[-2::-1])
        return np.append(-thresholds[0], np.log(np.maximum(np.diff(thresholds), 1e-6)))

    def pool(self, raw: Array) -> Ordinal:
        return Ordinal(np.exp(self._log_probs_in_order(raw)), classes=self.order_)

    def _places(self) -> Array:
        """The place of each of `classes_` in the order."""
        return pd.Index(self.order_).get_indexer(self.classes_)

    def _log_probs_in_order(self, raw: Array) -> Array:
        gaps = np.exp(bounded(raw[..., 1:], *_LOG_GAP)[0])
        edges = np.concatenate([-raw[..., :1], gaps], axis=2).cumsum(axis=2)
        table = np.zeros((*raw.shape[:2], len(self.order_)))
        table[..., :-1] += log_expit(edges)
        table[..., 1:] += log_expit(-edges)
        table[..., 1:-1] += np.log(-np.expm1(-gaps))
        return logsumexp(table, axis=0) - math.log(len(raw))

    def _log_probs(self, raw: Array) -> Array:
        """The pooled log-probabilities of `classes_`, exact where a probability rounds to 0."""
        return self._log_probs_in_order(raw)[:, self._places()]

    def _widening(self) -> Array:
        """loc and the gaps shrink alike, as if the latent noise had grown."""
        is_gap = np.arange(len(self.raw_names())) > 0
        return np.array([1.0 - is_gap, -1.0 * is_gap])

"""The Plackett-Luce family: a ranking as one choice after another."""

import math
from typing import Self

import numpy as np
import pandas as pd

from skprob._typing import Array
from skprob.distributions import PlackettLuce
from skprob.families.base import Family, bounded, kernel

_MAX_ITEMS = 10_000
_LOGIT = (-150.0, 150.0)  # Within these, no sum or ratio of the items' worths can overflow.


@kernel
def _plackett_luce(
    raw: Array, y: Array, options: Array, nll: Array, grad: Array, scratch: Array
) -> None:
    """A row of y is the items from best to worst, then how many of them are ranked."""
    n = raw.shape[1]
    worth, remaining, slope = scratch[:n], scratch[n : 2 * n], scratch[2 * n : 3 * n]
    for i in range(len(raw)):
        total = 0.0
        for place in range(n - 1, -1, -1):
            logit, slope[place] = bounded(raw[i, int(y[i, place])], *_LOGIT)
            worth[place] = math.exp(logit)
            total += worth[place]
            remaining[place] = total

        # An item's gradient is the number of choices that it should have won, less those it did.
        nll[i] = chances = 0.0
        for place in range(n):
            won = 0.0
            if place < y[i, n]:
                won = 1.0
                nll[i] += math.log(remaining[place] / worth[place])
                chances += 1.0 / remaining[place]
            grad[i, int(y[i, place])] = (worth[place] * chances - won) * slope[place]


class PlackettLuceFamily(Family):
    """Rankings of up to 10,000 items, whole or of the top few: the family of `PlackettLuceRanker`.

    y has a column for each item. A smaller rank is better, and NaN is behind every ranked item.
    Each place goes to one of the items that are left, by a softmax of their logits, so
    NLL = Σ log Σ exp(logits of the items left) − logit of the item placed, over the ranked places.
    The network predicts the logits.

    Parameters
    ----------
    constant : "logits", optional
        Learn one set of logits for all rows.

    Attributes
    ----------
    n_items_ : int
        The number of items.

    Examples
    --------
    >>> PlackettLuceFamily().fit(np.array([[2, 1, np.nan]]), np.ones(1)).n_items_
    3
    """

    name = "plackett_luce"
    parameters = ("logits",)
    kernel = _plackett_luce
    scaling = None
    multivariate = True
    _location = "logits"

    def validate(self, y: Array, label: str = "y") -> Array:
        if y.ndim != 2 or not 2 <= y.shape[1] <= _MAX_ITEMS:
            raise ValueError(
                f"{label} must have a column of ranks for each of 2 to {_MAX_ITEMS:,} items, but "
                f"its shape is {y.shape}. To predict only the winner, use CategoricalClassifier."
            )
        ranked = ~pd.isna(y)
        if not ranked.any():
            raise ValueError(f"{label} is NaN everywhere. Give a rank to each row's best item.")
        ranks = np.full(y.shape, np.nan)
        ranks[ranked] = super().validate(y[ranked], label)
        tied = (np.diff(np.sort(ranks, axis=1), axis=1) == 0).any(axis=1)
        if tied.any():
            raise ValueError(
                f"{label} has tied ranks in {tied.sum()} of {len(y)} rows, such as row "
                f"{tied.argmax()}: {ranks[tied.argmax(), :20].tolist()}. Break the ties, or use "
                "NaN for items that share the last place."
            )
        return ranks

    def fit(self, y: Array, sample_weight: Array) -> Self:
        self.n_items_ = y.shape[1]
        return self

    def encode(self, y: Array) -> Array:
        n_ranked = np.count_nonzero(~np.isnan(y), axis=1)
        return np.column_stack([np.argsort(y, axis=1), n_ranked]).astype(np.float64)

    def log_jacobian(self, y: Array) -> Array:
        return np.zeros(len(y))

    def raw_names(self) -> list[str]:
        return ["logits"] * self.n_items_

    def start(self, encoded: Array, sample_weight: Array) -> Array:
        # Each item's wins, over the wins that it would expect if all the items were equal.
        items, places = encoded[:, :-1].astype(int).ravel(), np.arange(self.n_items_)
        ranked = (places < encoded[:, -1:]) * (sample_weight / sample_weight.mean())[:, None]
        expected = np.cumsum(ranked / (self.n_items_ - places), axis=1)
        won, due = (np.bincount(items, part.ravel()) + 0.5 for part in (ranked, expected))
        return np.log(won / due)

    def distribution(self, raw: Array) -> PlackettLuce:
        return PlackettLuce(bounded(raw, *_LOGIT)[0])

    def _widening(self) -> Array:
        return np.outer([1.0, 0.0], np.ones(len(self.raw_names())))  # Logits shrink toward a tie.

"""The histogram family: any shape, as the probabilities of bins that share their strength."""

from typing import Self

import numpy as np
from scipy.special import softmax

from skprob._typing import Array, Sides
from skprob.distributions import Histogram
from skprob.distributions._censored import censored, reach
from skprob.families._binning import (
    bins_holding,
    coarse_edges,
    heaps_of,
    hidden_tail,
    located,
    smooth_scores,
    split,
    with_censored,
)
from skprob.families._over_bins import FLOOR, LOC, LOG_SCALE, N_BUMPS, options_for, over_bins
from skprob.families._steering import weight_by_scale
from skprob.families.base import _PooledFamily, bounded
from skprob.families.support import SHARE


class HistogramFamily(_PooledFamily[Histogram]):
    """Numbers of any shape: heaped, capped, rated or with several peaks.

    Bins lie between y's quantiles, and each much-repeated value is a point mass. Tails reach
    beyond the data, but not below 0 for a y that is never negative, nor above 1 for a share.

    A row's histogram is that of all rows, reweighted. The network predicts the centre and width
    of a bell over the bins, a few broad bumps, and a weight for each point mass. So neighbouring
    bins move together, and a narrow prediction needs no more rows than a normal one does.

    Parameters
    ----------
    constant : "probs", optional
        Learn one histogram for all rows.

    Attributes
    ----------
    edges_ : ndarray of shape (K + 1,)
        The bins' edges, in which a point mass appears twice.
    shares_ : ndarray of shape (K,)
        Each bin's share of the training rows, smoothed.
    scores_ : ndarray of shape (K,)
        Each bin's place on the axis of the bell, along which y is roughly a standard normal.

    Examples
    --------
    >>> hours = np.array([0, 0, 0, 20, 40, 40, 40, 40, 40, 40.0])
    >>> family = HistogramFamily().fit(hours, np.ones(10))
    >>> family.edges_[:6]
    array([ 0.,  0., 20., 20., 40., 40.])
    """

    name = "histogram"
    parameters = ("probs",)
    kernel = over_bins
    _steering = (weight_by_scale(),)
    _total_slack = 0.02

    def fit(self, y: Array, sample_weight: Array) -> Self:
        return self._fit_censored(censored(y), y, sample_weight)

    def _fit_censored(self, y: Array, stand_ins: Array, sample_weight: Array) -> Self:
        """Rows that end at one limit, such as the close of a study, are no heap."""
        super().fit(stand_ins, sample_weight)
        exact, weights = y["lower"] == y["upper"], sample_weight / sample_weight.mean()
        tail = hidden_tail(stand_ins, np.isinf(y["upper"]), weights)
        edges = coarse_edges(stand_ins, weights, heaps_of(stand_ins[exact]), self.y_scale_, tail)
        holding, n_bins = bins_holding(edges, stand_ins[exact]), len(edges) - 1
        rows = np.bincount(holding, weights[exact], n_bins) + 1 / n_bins
        if not exact.all():
            rows = with_censored(rows, edges, *reach(y[~exact]), weights[~exact])
        self.edges_, self.shares_ = split(edges, rows)
        self.scores_ = smooth_scores(self.edges_, self.shares_, self.y_scale_)
        return self

    def encode(self, y: Array) -> Array:
        return np.column_stack(located(self.edges_, y))

    def validate(self, y: Array, label: str = "y") -> Array:
        y = super().validate(y, label)
        low, high = self.edges_[[0, -1]] if hasattr(self, "edges_") else (-np.inf, np.inf)
        if len(outside := y[(y < low) | (y > high)]):
            raise ValueError(
                f"The histogram was set up for a y from {low:g} to {high:g}, but {label} has "
                f"{len(outside)} values that are not, such as {outside[0]:.10g}. Include such rows "
                "from the start."
            )
        return y

    def log_jacobian(self, y: Array) -> Array:
        """The NLL of y within its bin."""
        marginal = Histogram(self.edges_, self.shares_)
        return np.log(self.shares_[bins_holding(self.edges_, y)]) - marginal.log_prob(y)

    def raw_names(self) -> list[str]:
        return ["probs"] * (2 + N_BUMPS + len(self._heaps()))

    def options(self) -> Array:
        return options_for(
            self._heaps(), self.shares_, self._offsets(), self.scores_, self._bumps()
        )

    def pool(self, raw: Array) -> Histogram:
        shares, offsets = self.shares_, self._offsets()
        raised = np.vstack([self._bumps(), self._heaps()[:, None] == np.arange(len(shares))])
        total = np.zeros((raw.shape[1], len(shares)))
        for member in raw:
            loc = bounded(member[:, :1], *LOC)[0]
            z = (self.scores_ - loc) * np.exp(-bounded(member[:, 1:2], *LOG_SCALE)[0])
            total += softmax(offsets - z * z / 2 + member[:, 2:] @ raised, axis=1)
        return Histogram(self.edges_, (1 - FLOOR) * total / len(raw) + FLOOR * shares)

    def _heaps(self) -> Array:
        """The bins that are point masses."""
        return np.flatnonzero(np.diff(self.edges_) == 0)

    def _offsets(self) -> Array:
        """Of the bins' logits, such that raw outputs of zero give the shares."""
        return np.asarray(np.log(self.shares_) + self.scores_**2 / 2)

    def _bumps(self) -> Array:
        """Their heights (bumps, bins): triangles, evenly spaced in rank, that miss the heaps."""
        places = (N_BUMPS - 1) * (self.shares_.cumsum() - self.shares_ / 2)
        heights = np.maximum(1 - np.abs(places - np.arange(N_BUMPS)[:, None]), 0)
        heights[:, self._heaps()] = 0
        return np.asarray(heights)

    def _suits(self, y: Array) -> bool:
        """Ratings, and heaps: values far more common than their neighbours.

        Other families take counts that fall away from zero, a heap at zero if that is the least
        value, and for a share one at one.
        """
        values, counts = np.unique(y, return_counts=True)
        if len(heaps_of(y)) == len(values):
            falls = values[:2].tolist() == [0, 1] and (np.diff(counts[:4]) < 0).all()
            return len(values) > 1 and not falls
        beside = np.maximum(np.append(counts[1:], 0), np.append(0, counts[:-1]))
        heaps = values[counts > np.maximum(3 * beside, max(9, len(y) / 30))]
        ends = [0, 1] if SHARE.contains(y).all() else [0] if y.min() == 0 else []
        return not np.isin(heaps, ends).all()

    def _locating(self) -> Array:
        return np.arange(len(self.raw_names())) == 0

    def _blurred(self, raw: Array, variance: Array, sides: Sides) -> Array:
        """Against the bell's width. One that lies within a bin can move and leave y in place."""
        own = np.exp(2 * bounded(raw[..., 1], *LOG_SCALE)[0]).mean(axis=0)
        added = np.minimum(variance[:, 0], self._most_doubt() ** 2)
        return self._widened(raw, 0.5 * np.log1p(added / own))

    def _most_doubt(self) -> float:
        """That of y's own scores."""
        return 1.0

    def _holds_shape(self) -> bool:
        """The bumps follow a trend as much as the bell does."""
        return False

    def _widening(self) -> Array:
        """The bell widens, and the bumps flatten."""
        at = np.arange(len(self.raw_names()))
        return np.array([at > 1, at == 1], dtype=np.float64)

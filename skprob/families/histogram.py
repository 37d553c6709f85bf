"""The histogram family: any shape, as the probabilities of bins that share their strength."""

import math
from typing import Self

import numpy as np
from scipy.special import softmax

from skprob._jit import in_place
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
from skprob.families._steering import weight_by_scale
from skprob.families.base import _PooledFamily, bounded, kernel
from skprob.families.support import SHARE

_LOC = (-20.0, 20.0)
_LOG_SCALE = (-6.0, 4.0)
_N_BUMPS = 5  # More would resolve finer shapes, but overfit before the bell has found a smooth y.
_FLOOR = 1e-6  # of a bin's share of all rows, below which no row's probability falls
_SHARE, _OFFSET, _SCORE, _OUTPUT, _PART, _WIDTH = range(6)  # a bin's options


@kernel
def _histogram(
    raw: Array, y: Array, options: Array, nll: Array, grad: Array, scratch: Array
) -> None:
    """Cross-entropy over the bins."""
    for i in range(len(raw)):
        nll[i] = _loss(raw, i, options, int(y[i, 0]), 1.0, 0.0, grad, scratch)


@kernel
def _histogram_tail(
    raw: Array, y: Array, options: Array, nll: Array, grad: Array, scratch: Array
) -> None:
    for i in range(len(raw)):
        # Far into a tail's bin, the part rounds to nothing. It must still pull that bin up.
        part = max(y[i, 1] if y[i, 2] < 0 else 1.0 - y[i, 1], 1e-16)
        nll[i] = _loss(raw, i, options, int(y[i, 0]), part, y[i, 2], grad, scratch)


@in_place
def _loss(
    raw: Array, i: int, options: Array, seen: int, part: float, side: float, grad: Array,
    scratch: Array,
) -> float:  # fmt: skip
    """−log P of a `part` of the bin `seen`, and of the bins on one `side` of it, if that is not 0.

    `scratch` gathers each raw output's effect on the logits over all bins, and `grad` over those.
    """
    loc, loc_slope = bounded(raw[i, 0], *_LOC)
    log_scale, scale_slope = bounded(raw[i, 1], *_LOG_SCALE)
    precision, top, in_event = math.exp(-log_scale), -np.inf, grad[i]
    for at in range(0, len(options), _WIDTH):
        top = max(top, _logit(raw, i, options, at, (options[at + _SCORE] - loc) * precision))
    for j in range(raw.shape[1]):
        in_event[j] = scratch[j] = 0.0
    total = mass = share = 0.0
    for k in range(len(options) // _WIDTH):
        at, counted = k * _WIDTH, part if k == seen else 1.0 * ((k - seen) * side > 0)
        z = (options[at + _SCORE] - loc) * precision
        logit = _logit(raw, i, options, at, z) - top
        share += counted * options[at + _SHARE]
        if logit > -50.0:
            weight = math.exp(logit)
            total += weight
            _add_effects(scratch, options, at, z, weight)
            if counted:
                mass += counted * weight
                _add_effects(in_event, options, at, z, counted * weight)
    mass, unit = mass / total, (1.0 - _FLOOR) / total
    floored = max((1.0 - _FLOOR) * mass + _FLOOR * share, 1e-300)
    for j in range(raw.shape[1]):
        in_event[j] = (mass * scratch[j] - in_event[j]) * unit / floored
    in_event[0] *= precision * loc_slope
    in_event[1] *= scale_slope
    return -math.log(floored)


@in_place
def _logit(raw: Array, i: int, options: Array, at: int, z: float) -> float:
    j = int(options[at + _OUTPUT])
    bump = raw[i, j] + options[at + _PART] * (raw[i, j + 1] - raw[i, j])
    return options[at + _OFFSET] - 0.5 * z * z + bump


@in_place
def _add_effects(effects: Array, options: Array, at: int, z: float, weight: float) -> None:
    j = int(options[at + _OUTPUT])
    effects[0] += weight * z
    effects[1] += weight * z * z
    effects[j] += weight * (1.0 - options[at + _PART])
    effects[j + 1] += weight * options[at + _PART]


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
    kernel = _histogram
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
        return ["probs"] * (2 + _N_BUMPS + np.count_nonzero(np.diff(self.edges_) == 0))

    def options(self) -> Array:
        return self._table().T.ravel()

    def pool(self, raw: Array) -> Histogram:
        shares, offsets, scores, output, part = self._table()
        outputs = np.arange(raw.shape[2])[:, None]
        bumps = (1 - part) * (outputs == output) + part * (outputs == output + 1)
        total = np.zeros((raw.shape[1], len(shares)))
        for member in raw:
            loc = bounded(member[:, :1], *_LOC)[0]
            z = (scores - loc) * np.exp(-bounded(member[:, 1:2], *_LOG_SCALE)[0])
            total += softmax(offsets - z * z / 2 + member @ bumps, axis=1)
        return Histogram(self.edges_, (1 - _FLOOR) * total / len(raw) + _FLOOR * shares)

    def _table(self) -> Array:
        """For each bin: its share, its logit's offset, its score, the first of two neighbouring
        raw outputs that raise it, and the second's part in that. Zeros give the shares.
        """
        shares, is_heap = self.shares_, np.diff(self.edges_) == 0
        output, part = np.divmod(2 + (_N_BUMPS - 1) * (shares.cumsum() - shares / 2), 1)
        output[is_heap] = 1 + _N_BUMPS + np.arange(is_heap.sum())
        part[is_heap] = 1.0
        offsets = np.log(shares) + self.scores_**2 / 2
        return np.array([shares, offsets, self.scores_, output, part])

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
        own = np.exp(2 * bounded(raw[..., 1], *_LOG_SCALE)[0]).mean(axis=0)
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

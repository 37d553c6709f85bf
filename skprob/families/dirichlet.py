"""The Dirichlet family: shares that add up to 1, by their means and precision."""

import math
from typing import ClassVar, Self

import numpy as np
from scipy.special import softmax

from skprob._typing import Array, Sides
from skprob.distributions import Dirichlet
from skprob.distributions.dirichlet import SUM_TOLERANCE
from skprob.families._special import HALF_LOG_TWO_PI, stirling_error
from skprob.families.base import Family, bounded, kernel
from skprob.families.support import REAL

_LOGIT = (-40.0, 40.0)
_LOG_PRECISION = (-8.0, 20.0)


@kernel
def _dirichlet(
    raw: Array, y: Array, options: Array, nll: Array, grad: Array, scratch: Array
) -> None:
    """The NLL of the log-ratios of y: as for the beta, a term for each share less one for all."""
    k = y.shape[1]
    logits, slopes, means = scratch[:k], scratch[k : 2 * k], scratch[2 * k : 3 * k]
    for i in range(len(raw)):
        total = 0.0
        for j in range(k):
            logits[j], slopes[j] = bounded(raw[i, j], *_LOGIT)
            means[j] = math.exp(logits[j])
            total += means[j]
        log_precision, precision_slope = bounded(raw[i, k], *_LOG_PRECISION)
        precision, log_total = math.exp(log_precision), math.log(total)
        error, d_error = stirling_error(precision, log_precision)
        nll[i], d_all = 0.5 * log_precision - HALF_LOG_TWO_PI - error, 0.0
        for j in range(k):
            means[j] /= total
            a, log_mean = means[j] * precision, logits[j] - log_total
            own, d_own = stirling_error(a, log_mean + log_precision)
            misfit = a * (log_mean - y[i, j])
            nll[i] += misfit + own + HALF_LOG_TWO_PI - 0.5 * (log_mean + log_precision)
            grad[i, j] = misfit + d_own - 0.5
            d_all += grad[i, j]
        for j in range(k):
            grad[i, j] = (grad[i, j] - means[j] * d_all) * slopes[j]
        grad[i, k] = (d_all - d_error + 0.5) * precision_slope


class DirichletFamily(Family):
    """Positive shares that add up to 1, a column for each: a budget, a soil, a vote.

    NLL = Σⱼ (log Γ(aⱼ) − (aⱼ − 1) log yⱼ) − log Γ(precision), where the concentration
    a = mean · precision. The network predicts the logits of the mean, and log precision.

    Parameters
    ----------
    constant : {"mean", "precision"} or list of them, optional
        The parameters that are learned once for all rows.

    Attributes
    ----------
    n_shares_ : int
        The number of columns of y.

    Examples
    --------
    >>> DirichletFamily(constant="precision")
    DirichletFamily(constant='precision')
    """

    name = "dirichlet"
    parameters = ("mean", "precision")
    kernel = _dirichlet
    scaling = None
    multivariate = True
    widening: ClassVar = {"precision": -2}
    _location = "mean"
    _total_slack = 0.01  # Making the mended shares add up to 1 can double it.

    def validate(self, y: Array, label: str = "y") -> Array:
        if y.ndim != 2 or y.shape[1] < 2:
            raise ValueError(
                f"The {self.name} family needs a column for each of two or more shares, but "
                f"{label} has shape {y.shape}. Use family='beta' for one share."
            )
        y = REAL.check(y, label, self.name)
        if len(wrong := y[y <= 0]):
            raise ValueError(
                f"The {self.name} family needs positive shares, but {label} has {len(wrong)} that "
                f"are not, such as {wrong[0]:.10g}. Merge rare columns, replace zeros by a small "
                "share, or model each column with family='zero_one_inflated_beta'."
            )
        totals = y.sum(axis=1)
        if len(wrong := totals[np.abs(totals - 1) > SUM_TOLERANCE]):
            raise ValueError(
                f"The {self.name} family needs shares that add up to 1, but in {len(wrong)} rows "
                f"of {label} they do not: one sums to {wrong[0]:.10g}. Divide each row by its sum."
            )
        return y / totals[:, None]

    def fit(self, y: Array, sample_weight: Array) -> Self:
        self.n_shares_ = y.shape[1]
        return self

    def encode(self, y: Array) -> Array:
        return np.log(y)

    def log_jacobian(self, y: Array) -> Array:
        return np.log(y).sum(axis=1)

    def raw_names(self) -> list[str]:
        return ["mean"] * self.n_shares_ + ["precision"]

    def start(self, encoded: Array, sample_weight: Array) -> Array:
        mean = np.average(np.exp(encoded), axis=0, weights=sample_weight)
        variance = np.average((np.exp(encoded) - mean) ** 2, axis=0, weights=sample_weight)
        precision = mean @ (1 - mean) / max(variance.sum(), 1e-300) - 1
        return np.log([*mean, np.clip(precision, 0.01, 1e6)])

    def distribution(self, raw: Array) -> Dirichlet:
        mean = softmax(bounded(raw[:, :-1], *_LOGIT)[0], axis=1)
        return Dirichlet(mean * np.exp(bounded(raw[:, -1:], *_LOG_PRECISION)[0]))

    def _most_doubt(self) -> float:
        return 1.0

    def _over_noise(self, raw: Array, variance: Array, sides: Sides) -> Array:
        """Each logit moves on its own, as a move of them all would change nothing."""
        mean = raw.mean(axis=0)
        shares = softmax(mean[:, :-1], axis=1)
        moved = (shares * (1 - shares) * variance[:, :-1]).sum(axis=1) / (self.n_shares_ - 1)
        return np.asarray(moved * (1 + np.exp(bounded(mean[:, -1], *_LOG_PRECISION)[0])))

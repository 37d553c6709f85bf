"""The beta family: proportions, by their mean and concentration."""

import math
from typing import ClassVar, Self

import numpy as np
from scipy.special import expit, logit

from skprob._typing import Array
from skprob.distributions import Beta
from skprob.families._robust import mean_and_variance
from skprob.families._special import HALF_LOG_TWO_PI, split_logit, stirling_error
from skprob.families.base import Family, bounded, kernel
from skprob.families.support import PROPORTION

_LOGIT_MEAN = (-60.0, 60.0)
_LEAST_LOG_CONCENTRATION = -8.0
_WIDEST = 3.0  # A wider spread of logit y comes from values near the ends, and not from the mean.


@kernel
def _beta(raw: Array, y: Array, options: Array, nll: Array, grad: Array, scratch: Array) -> None:
    """The NLL of logit y: a term for each of a and b, less one for their sum."""
    centre, spread, most_log_concentration = options[0], options[1], options[2]
    for i in range(len(raw)):
        logit_mean, mean_slope = bounded(centre + spread * raw[i, 0], *_LOGIT_MEAN)
        log_sum, sum_slope = bounded(raw[i, 1], _LEAST_LOG_CONCENTRATION, most_log_concentration)
        mean, rest, log_mean, log_rest = split_logit(logit_mean)
        concentration = math.exp(log_sum)
        a, b = mean * concentration, rest * concentration

        error_a, d_error_a = stirling_error(a, log_mean + log_sum)
        error_b, d_error_b = stirling_error(b, log_rest + log_sum)
        error_sum, d_error_sum = stirling_error(concentration, log_sum)
        misfit_a, misfit_b = a * (log_mean - y[i, 0]), b * (log_rest - y[i, 1])
        width = HALF_LOG_TWO_PI - 0.5 * (log_mean + log_rest + log_sum)
        nll[i] = misfit_a + misfit_b + width + error_a + error_b - error_sum

        d_a, d_b = misfit_a + d_error_a - 0.5, misfit_b + d_error_b - 0.5
        grad[i, 0] = (rest * d_a - mean * d_b) * mean_slope * spread
        grad[i, 1] = (d_a + d_b - d_error_sum + 0.5) * sum_slope


class BetaFamily(Family):
    """Proportions strictly between 0 and 1.

    NLL = log B(a, b) − (a − 1) log y − (b − 1) log(1 − y), where a = mean · concentration and
    b = (1 − mean) · concentration. The network predicts logit mean and log concentration. The
    variance is mean (1 − mean) / (1 + concentration).

    Parameters
    ----------
    constant : {"mean", "concentration"} or list of them, optional
        The parameters that are learned once for all rows.

    Attributes
    ----------
    y_loc_, y_scale_ : float
        The centre and spread of logit y, in which the network measures the logit mean.

    Examples
    --------
    The family of classical beta regression:

    >>> BetaFamily(constant="concentration")
    BetaFamily(constant='concentration')
    """

    name = "beta"
    parameters = ("mean", "concentration")
    kernel = _beta
    widening: ClassVar = {"concentration": -2}
    _location = "mean"
    _total_slack = 0.02
    _tried_by_auto = True
    support = PROPORTION

    def fit(self, y: Array, sample_weight: Array) -> Self:
        super().fit(np.clip(logit(y), *_LOGIT_MEAN), sample_weight)
        self.y_scale_ = min(self.y_scale_, _WIDEST)
        return self

    def encode(self, y: Array) -> Array:
        return np.column_stack([np.log(y), np.log1p(-y)])

    def log_jacobian(self, y: Array) -> Array:
        return np.log(y) + np.log1p(-y)

    def options(self) -> Array:
        return np.array([self.y_loc_, self.y_scale_, self._most_log_concentration()])

    def start(self, encoded: Array, sample_weight: Array) -> Array:
        # Measured from the nearer end, where the values keep their digits.
        side, sign = (0, 1.0) if self.y_loc_ < 0 else (1, -1.0)
        mean, variance = mean_and_variance(np.exp(encoded[:, side]), sample_weight)
        logit_mean = np.clip(sign * logit(mean), *_LOGIT_MEAN)
        concentration = max(mean * (1 - mean) / max(variance, 1e-300) - 1, 0.01)
        log_concentration = min(math.log(concentration), self._most_log_concentration())
        return np.array([(logit_mean - self.y_loc_) / self.y_scale_, log_concentration])

    def distribution(self, raw: Array) -> Beta:
        logit_mean = bounded(self.y_loc_ + self.y_scale_ * raw[:, 0], *_LOGIT_MEAN)[0]
        log_sum = bounded(raw[:, 1], _LEAST_LOG_CONCENTRATION, self._most_log_concentration())[0]
        return Beta(expit(logit_mean) * np.exp(log_sum), expit(-logit_mean) * np.exp(log_sum))

    def _most_doubt(self) -> float:
        return 1 / self.y_scale_

    def _most_log_concentration(self) -> float:
        """Proportions near 1e-12 need a concentration 1e12 times as large for the same shape."""
        return 20.0 + abs(self.y_loc_)

"""The beta-binomial family: successes that vary more than a binomial allows."""

import math
from typing import ClassVar

import numpy as np
from scipy.special import expit, logit

from skprob._jit import jitable
from skprob._typing import Array
from skprob.distributions import BetaBinomial
from skprob.families._special import LOG_TWO_PI, split_logit, stirling_error
from skprob.families._trials import LOGIT, TrialsFamily, log_choose, success_rate
from skprob.families.base import bounded, kernel

_LOG_CONCENTRATION = (-8.0, 24.0)


@jitable
def _log_rising(x: float, log_x: float, count: float, is_large: bool) -> tuple[float, float]:
    """log Γ(x + count) − log Γ(x), and its derivative with respect to log x.

    So that it keeps its digits, the value lacks count · log x if x `is_large`, and else log count!.
    """
    if count == 0:
        return 0.0, 0.0
    growth = math.log1p(count / x)
    before, d_before = stirling_error(x, log_x)
    after, d_after = stirling_error(x + count, log_x + growth)
    value = (x - 0.5) * growth + after - before
    if is_large:
        value += count * (growth - 1)
    else:
        log_count = math.log(count)
        value += count * math.log1p(x / count) - 0.5 * (LOG_TWO_PI + log_count)
        value -= stirling_error(count, log_count)[0]
    return value, x * growth + (0.5 * count + x * d_after) / (x + count) - d_before


@kernel
def _beta_binomial(
    raw: Array, y: Array, options: Array, nll: Array, grad: Array, scratch: Array
) -> None:
    for i in range(len(raw)):
        successes, failures = y[i, 0], y[i, 1] - y[i, 0]
        logit_p, p_slope = bounded(raw[i, 0], *LOGIT)
        log_sum, sum_slope = bounded(raw[i, 1], *_LOG_CONCENTRATION)
        p, q, log_p, log_q = split_logit(logit_p)
        concentration = math.exp(log_sum)
        is_large = concentration > y[i, 1]
        of_a, d_a = _log_rising(p * concentration, log_p + log_sum, successes, is_large)
        of_b, d_b = _log_rising(q * concentration, log_q + log_sum, failures, is_large)
        of_sum, d_sum = _log_rising(concentration, log_sum, y[i, 1], is_large)
        nll[i] = of_sum - of_a - of_b
        if is_large:
            nll[i] -= successes * log_p + failures * log_q + log_choose(successes, failures)
        grad[i, 0] = (p * d_b - q * d_a) * p_slope
        grad[i, 1] = (d_sum - d_a - d_b) * sum_slope


class BetaBinomialFamily(TrialsFamily):
    """Successes out of a known number of trials, which share a chance that X does not settle.

    NLL = log B(a, b) − log B(a + y, b + n − y) − log C(n, y), for n trials, where
    a = mean · concentration and b = (1 − mean) · concentration. The network predicts the logit of
    the mean, which is that of one trial, and log concentration.

    Parameters
    ----------
    trials : int, optional
        The number of trials, if all rows have the same. Otherwise name its column of X in
        ``DistributionRegressor(trials=)``.
    constant : {"mean", "concentration"} or list of them, optional
        The parameters that are learned once for all rows.

    Examples
    --------
    >>> BetaBinomialFamily(trials=10).distribution(np.log([[3.0, 8.0]]))
    BetaBinomial(trials=[10], a=[6], b=[2])
    """

    name = "beta_binomial"
    parameters = ("mean", "concentration")
    kernel = _beta_binomial
    widening: ClassVar = {"concentration": -2}
    _location = "mean"
    _total_slack = 0.02

    def start(self, encoded: Array, sample_weight: Array) -> Array:
        p, (successes, n) = success_rate(encoded, sample_weight), encoded.T
        excess = (successes - n * p) ** 2 / (p * (1 - p)) - n
        excess, pairs, size = np.average([excess, n * (n - 1), n], axis=1, weights=sample_weight)
        # The correlation between trials. Nearer to a binomial the loss is flat, and slow to leave.
        correlation = np.clip(excess / pairs if pairs else 0, 0.05 / max(size, 1), 0.9)
        return logit([p, 1 - correlation])

    def _most_doubt(self) -> float:
        return 1.0

    def _out_of(self, trials: Array | int, raw: Array) -> BetaBinomial:
        logit_p = bounded(raw[:, 0], *LOGIT)[0]
        total = np.exp(bounded(raw[:, 1], *_LOG_CONCENTRATION)[0])
        return BetaBinomial(trials, expit(logit_p) * total, expit(-logit_p) * total)

"""The negative binomial family: counts that vary more than a Poisson allows."""

import math
from typing import ClassVar

import numpy as np

from skprob._typing import Array, Sides
from skprob.distributions import NegativeBinomial
from skprob.families._counts import LOG_MEAN, CountFamily, counts_and_rate
from skprob.families._special import log_ratio, stirling_error
from skprob.families._steering import match_mean
from skprob.families.base import bounded, kernel

_LOG_DISPERSION = (-24.0, 10.0)


@kernel
def _negative_binomial(
    raw: Array, y: Array, options: Array, nll: Array, grad: Array, scratch: Array
) -> None:
    """With n = r + y: half the deviance + ½ log(n / r) + S(r) − S(n)."""
    for i in range(len(raw)):
        count = y[i, 0]
        log_mu, mu_slope = bounded(raw[i, 0] + y[i, 1], *LOG_MEAN)
        log_dispersion, dispersion_slope = bounded(raw[i, 1], *_LOG_DISPERSION)
        mu, r = math.exp(log_mu), math.exp(-log_dispersion)
        n, excess = r + count, mu - count

        pull = r * excess / (r + mu)
        nll[i] = r * log_ratio(r + mu, n, excess)
        d_log_r = nll[i] - pull
        if count > 0:
            log_growth = math.log(n / r)
            error_r, d_error_r = stirling_error(r, -log_dispersion)
            error_n, d_error_n = stirling_error(n, log_growth - log_dispersion)
            nll[i] += count * log_ratio(count * (r + mu), mu * n, -r * excess)
            nll[i] += 0.5 * log_growth + error_r - error_n
            d_log_r += d_error_r - (r * d_error_n + 0.5 * count) / n
        grad[i, 0] = pull * mu_slope
        grad[i, 1] = -d_log_r * dispersion_slope


class NegativeBinomialFamily(CountFamily):
    """Counts with variance mu + dispersion · mu².

    NLL = r log(1 + mu / r) + y log(1 + r / mu) − log(Γ(y + r) / (Γ(r) y!)), where
    r = 1 / dispersion. The network predicts log mu, for one unit of exposure, and log dispersion.

    Parameters
    ----------
    constant : {"mu", "dispersion"} or list of them, optional
        The parameters that are learned once for all rows.

    Examples
    --------
    The family of a negative binomial (NB2) GLM:

    >>> NegativeBinomialFamily(constant="dispersion")
    NegativeBinomialFamily(constant='dispersion')
    """

    name = "negative_binomial"
    parameters = ("mu", "dispersion")
    kernel = _negative_binomial
    widening: ClassVar = {"dispersion": 2}
    _location = "mu"
    _exact_steering = (match_mean(),)

    def start(self, encoded: Array, sample_weight: Array) -> Array:
        counts, exposure, rate = counts_and_rate(encoded, sample_weight)
        mu = rate * exposure
        mean, mean_square, variance = np.average(
            [mu, mu**2, (counts - mu) ** 2], axis=1, weights=sample_weight
        )
        # Nearer to a Poisson the loss is flat, and training would be slow to leave.
        dispersion = max(variance - mean, 0.05 * mean) / mean_square
        return np.log([rate, min(dispersion, 20.0)])

    def distribution(self, raw: Array) -> NegativeBinomial:
        mu = np.exp(bounded(raw[:, 0], *LOG_MEAN)[0])
        return NegativeBinomial(mu, np.exp(bounded(raw[:, 1], *_LOG_DISPERSION)[0]))

    def _over_noise(self, raw: Array, variance: Array, sides: Sides) -> Array:
        """Widening multiplies the dispersion alone, which is a variance of the log mean."""
        return np.asarray(variance[:, 0] / self.pool(raw).params["dispersion"])

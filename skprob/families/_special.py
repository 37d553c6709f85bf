"""Special functions for kernels, which cannot call SciPy's and still be cached.

Those of a positive x also take log x, and also return their derivative with respect to it: a log
link has the one at hand, and needs the other.
"""

import math

import numpy as np

from skprob._jit import jitable
from skprob._typing import Array

LOG_TWO_PI = math.log(2 * math.pi)
HALF_LOG_TWO_PI = 0.5 * LOG_TWO_PI

_K = np.arange(1.0, 28.0)
_BESSEL_NEAR = np.cumprod(1 / _K**2)  # I₀(x) = 1 + Σ cₖ (x² / 4)ᵏ
_BESSEL_FAR = np.cumprod((2 * _K - 1) ** 2 / (8 * _K))  # I₀(x) ~ eˣ / √(2πx) · (1 + Σ cₖ / xᵏ)


@jitable
def stirling_error(x: float, log_x: float) -> tuple[float, float]:
    """S(x) = log Γ(x) − (x − ½) log x + x − ½ log 2π, and x S′(x).

    The large terms of a density's log-gammas cancel each other. Written with S, they cancel on
    paper, and the loss keeps its digits however large the arguments are.
    """
    # The series holds from 8 up, and Γ(x) = Γ(x + n) / (x (x + 1) ... (x + n − 1)) leads there.
    shifted, product, d_product = x, 1.0, 0.0
    while shifted < 8.0:
        d_product = d_product * shifted + product
        product *= shifted
        shifted += 1.0
    u = 1.0 / shifted
    v = u * u
    tail = v * (1 / 1680 - v * (1 / 1188 - v * (691 / 360360)))
    d_tail = v * (1 / 240 - v * (1 / 132 - v * (691 / 32760)))
    error = u * (1 / 12 - v * (1 / 360 - v * (1 / 1260 - tail)))
    slope = -v * (1 / 12 - v * (1 / 120 - v * (1 / 252 - d_tail)))
    if x >= 8.0:
        return error, x * slope
    log_shifted = math.log(shifted)
    error += (shifted - 0.5) * log_shifted - (x - 0.5) * log_x + x - shifted - math.log(product)
    slope += log_shifted - log_x - 0.5 * u - d_product / product
    return error, x * slope + 0.5


@jitable
def log_scaled_bessel(x: float, log_x: float) -> tuple[float, float]:
    """log I₀(x) − x, and x (I₁(x) / I₀(x) − 1)."""
    if x < 16.0:
        log_sum, slope = _log_series(_BESSEL_NEAR, 0.25 * x * x)
        return log_sum - x, 2.0 * slope - x
    log_sum, slope = _log_series(_BESSEL_FAR, 1.0 / x)
    return log_sum - 0.5 * log_x - HALF_LOG_TWO_PI, -slope - 0.5


@jitable
def _log_series(coefficients: Array, t: float) -> tuple[float, float]:
    """log(1 + c₁ t + c₂ t² + ...), and its derivative with respect to log t."""
    total = d_total = 0.0
    for k in range(len(coefficients), 0, -1):
        total = total * t + coefficients[k - 1]
        d_total = d_total * t + k * coefficients[k - 1]
    return math.log(1.0 + t * total), t * d_total / (1.0 + t * total)


@jitable
def log_ratio(top: float, bottom: float, difference: float) -> float:
    """log(top / bottom), accurate near 1 too, given top − bottom worked out on paper."""
    if abs(difference) < 0.5 * bottom:
        return math.log1p(difference / bottom)
    return math.log(top / bottom)


@jitable
def split_logit(logit: float) -> tuple[float, float, float, float]:
    """p, 1 − p, log p and log(1 − p), each accurate in both tails."""
    odds = math.exp(-abs(logit))
    larger, log_larger = 1.0 / (1.0 + odds), -math.log1p(odds)
    if logit > 0:
        return larger, odds * larger, log_larger, log_larger - logit
    return odds * larger, larger, log_larger + logit, log_larger


@jitable
def normal_tail(z: float) -> tuple[float, float]:
    """−log P(Z > z) for a standard normal Z, and its derivative, the hazard."""
    if z > 30.0:  # The continued fraction of the hazard, where the tail would soon underflow.
        hazard = z + 1.0 / (z + 2.0 / (z + 3.0 / (z + 4.0 / (z + 5.0 / z))))
        return 0.5 * z * z + HALF_LOG_TWO_PI + math.log(hazard), hazard
    tail = 0.5 * math.erfc(z * math.sqrt(0.5))
    return -math.log(tail), math.exp(-0.5 * z * z - HALF_LOG_TWO_PI) / tail

"""Special functions in forms that stay accurate for huge arguments and in far tails."""

import numpy as np
from numpy.polynomial.laguerre import laggauss
from scipy import special

from skprob._typing import Array
from skprob.distributions._checks import quietly

LOG_SQRT_2PI = 0.5 * np.log(2 * np.pi)

_LAGUERRE_RULE = list(zip(*laggauss(24), strict=True))
_NEAR_UNDERFLOW = 1e-200


def normal_mean_distance(loc: Array, scale: Array) -> Array:
    """E|X| for a normal X."""
    z = loc / scale
    return loc * special.erf(z / np.sqrt(2)) + 2 * scale * np.exp(-z * z / 2 - LOG_SQRT_2PI)


def log1mexp(x: Array) -> Array:
    """log(1 − eˣ) for x ≤ 0."""
    return np.where(x > -np.log(2), np.log(-np.expm1(x)), np.log1p(-np.exp(x)))


@quietly
def log_between(start: Array, stop: Array) -> Array:
    """The log mass between two points, from whichever of their (log cdf, log sf) are smaller."""
    left = stop[0] < start[1]
    large, small = np.where(left, stop[0], start[1]), np.where(left, start[0], stop[1])
    return np.where(small < large, large + log1mexp(small - large), -np.inf)


def stirling_error(a: Array) -> Array:
    """log Γ(a) less Stirling's approximation, (a − ½) log a − a + log √(2π)."""
    s = 1 / (a * a)
    series = (1 / 12 - s * (1 / 360 - s * (1 / 1260 - s * (1 / 1680 - s / 1188)))) / a
    return np.where(a > 15, series, special.gammaln(a) - (a - 0.5) * np.log(a) + a - LOG_SQRT_2PI)


def digamma_error(a: Array) -> Array:
    """log a − ψ(a), which tends to 1/(2a)."""
    s = 1 / (a * a)
    series = 0.5 / a + s * (1 / 12 - s * (1 / 120 - s / 252))
    return np.where(a > 50, series, np.log(a) - special.digamma(a))


def log_half_step(a: Array) -> Array:
    """log Γ(a + ½) − log Γ(a)."""
    errors = stirling_error(a + 0.5) - stirling_error(a)
    return a * np.log1p(0.5 / a) - 0.5 + np.log(a) / 2 + errors


def _deviance(a: Array, x: Array) -> Array:
    """a log(a/x) + x − a."""
    excess = (x - a) / a
    log_ratio = np.where(np.abs(excess) < 0.5, np.log1p(excess), np.log(x) - np.log(a))
    return x - a - a * log_ratio


def log_gamma_kernel(a: Array, x: Array) -> Array:
    """log(xᵃ e⁻ˣ / Γ(a)), with the huge terms cancelled by hand."""
    return np.log(a) / 2 - LOG_SQRT_2PI - stirling_error(a) - _deviance(a, x)


def log_beta_kernel(a: Array, b: Array, x: Array, rest: Array) -> Array:
    """log(xᵃ (1 − x)ᵇ / B(a, b)), where `rest` is 1 − x."""
    n = a + b
    return log_gamma_kernel(a, n * x) + log_gamma_kernel(b, n * rest) - log_gamma_kernel(n, n)


def log_beta(a: Array, b: Array) -> Array:
    """log B(a, b)."""
    at_mean = log_beta_kernel(a, b, a / (a + b), b / (a + b))
    return -a * np.log1p(b / a) - b * np.log1p(a / b) - at_mean


def gamma_entropy(a: Array) -> Array:
    """The entropy of a gamma distribution of rate 1, a + log Γ(a) + (1 − a) ψ(a)."""
    return np.log(a) / 2 + LOG_SQRT_2PI + stirling_error(a) + (a - 1) * digamma_error(a)


def gamma_quantile(a: Array, q: Array, *, upper: bool) -> Array:
    """The point with mass `q` above or below it, under a gamma distribution of rate 1."""
    x = special.gammainccinv(a, q) if upper else special.gammaincinv(a, q)
    # Cornish and Fisher's expansion is exact to rounding where SciPy's lower tail is not.
    z, root = special.ndtri(q) * (-1 if upper else 1), np.sqrt(a)
    s = z * z
    rest = (z * ((9 * s + 256) * s - 433) / 38880 / root - ((3 * s + 7) * s - 16) / 810) / root
    return np.where(a > 2e5, a + z * root + (s - 1) / 3 + (z * (s - 7) / 36 + rest) / root, x)


def log_gamma_tail(a: Array, x: Array, *, upper: bool) -> Array:
    """The log of the regularised incomplete gamma function, above or below x."""
    a, x = np.broadcast_arrays(a, x)
    small_side = np.where(special.gammainc(a, x) < 0.5, -1, 1)
    result = np.empty(x.shape)
    # SciPy's series for the lower tail is cut short when a is in the millions.
    for side, func, limit in (-1, special.gammainc, 1e-5), (1, special.gammaincc, _NEAR_UNDERFLOW):
        at = small_side == side
        shape, point = a[at], x[at]
        tail = func(shape, point)
        log_tail = np.log(tail)
        far = (tail < limit) & (point > 0) & (point < np.inf)
        if far.any():
            log_tail[far] = _far_gamma_tail(shape[far], point[far])
        result[at] = log_tail if upper == (side == 1) else log1mexp(log_tail)
    return result


def _far_gamma_tail(a: Array, x: Array) -> Array:
    # In log x, a far tail is an exponential times a slow factor: Gauss–Laguerre's ideal case.
    slope = x - a
    total = sum(w * np.exp(-x * (np.expm1(t / slope) - t / slope)) for t, w in _LAGUERRE_RULE)
    return log_gamma_kernel(a, x) + np.log(total) - np.log(np.abs(slope))


def log_beta_tail(a: Array, b: Array, x: Array, rest: Array) -> Array:
    """The log of the regularised incomplete beta function below x, where `rest` is 1 − x."""
    arguments = np.broadcast_arrays(a, b, x, rest)
    # SciPy's continued fraction takes about √min(a, b) steps.
    huge = np.minimum(arguments[0], arguments[1]) > 1e6
    result = np.empty(huge.shape)
    for at, func in (huge, _saddlepoint_beta_tail), (~huge, _ordinary_beta_tail):
        if at.any():
            result[at] = func(*(argument[at] for argument in arguments))
    return result


def _saddlepoint_beta_tail(a: Array, b: Array, x: Array, rest: Array) -> Array:
    # Barndorff-Nielsen's Φ(r + log(u/r) / r), whose error falls as min(a, b) to the power −3/2.
    def bend(e: Array, ratio: Array) -> Array:
        """2(e − log ratio)/e² − 1, where ratio is 1 + e."""
        series = np.polyval([2 * (-1) ** k / (k + 2) for k in range(11, 0, -1)], e) * e
        return np.where(np.abs(e) < 0.05, series, 2 * (e - np.log(ratio)) / e**2 - 1)

    n, gap = a + b, b * x - a * rest
    gap = np.where(gap == 0, 1e-100, gap)
    excess = (b * bend(gap / a, n * x / a) + a * bend(-gap / b, n * rest / b)) / n
    r = gap * np.sqrt((1 / a + 1 / b) * (1 + excess))
    return special.log_ndtr(np.where(np.isinf(r), r, r - np.log1p(excess) / (2 * r)))


def _ordinary_beta_tail(a: Array, b: Array, x: Array, rest: Array) -> Array:
    # Only the smaller of x and 1 − x is known to full precision, so SciPy is given that one.
    flipped = x > 0.5
    first, second, point = np.where(flipped, b, a), np.where(flipped, a, b), np.minimum(x, rest)
    below = special.betainc(first, second, point)
    result = np.where(flipped, np.log1p(-below), np.log(below))
    close = below > 0.999
    above = special.betaincc(first[close], second[close], point[close])
    result[close] = np.where(flipped[close], np.log(above), np.log1p(-above))
    far = (result < np.log(_NEAR_UNDERFLOW)) & (x > 0)
    if far.any():
        result[far] = _far_beta_tail(a[far], b[far], x[far], rest[far])
    return result


def _far_beta_tail(a: Array, b: Array, x: Array, rest: Array) -> Array:
    # As for the gamma, in logit x.
    slope = a * rest - b * x
    point, step = np.minimum(x, rest), np.where(x > 0.5, 1, -1) / slope
    total = sum(
        w * np.exp((a + b) * (point * t * step - np.log1p(point * np.expm1(t * step))))
        for t, w in _LAGUERRE_RULE
    )
    return log_beta_kernel(a, b, x, rest) + np.log(total) - np.log(slope)

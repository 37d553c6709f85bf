"""The Tweedie family: amounts that are sums of claims, and so often zero."""

import math
from collections.abc import Sequence
from numbers import Real
from typing import ClassVar, Self

import numpy as np
from scipy.special import expit

from skprob._jit import jitable
from skprob._typing import Array, Sides
from skprob.distributions import Tweedie
from skprob.families._robust import winsorised
from skprob.families._special import LOG_TWO_PI, log_ratio, stirling_error
from skprob.families._steering import match_mean
from skprob.families.base import Family, bounded, kernel
from skprob.families.support import AMOUNT, AMOUNT_SIZE

_LOG_MU = (-30.0, 30.0)  # in units of y's mean
_LOG_RARITY = (-12.0, 30.0)  # of claims: −log of their rate, where mu is 1
_LOG_SHAPE = (-2.5, 2.5)  # of a claim, which keeps the power between 1.03 and 1.97
_NEGLIGIBLE = 1e-12  # of the largest term. The next after such a one is far smaller still.
# log n and S(n), for the small n of which most series are made.
_FEW_CLAIMS = np.array([(math.log(n), stirling_error(n, math.log(n))[0]) for n in range(1, 65)])


@jitable
def _log_series(
    m: float, log_m: float, shape: float, log_shape: float
) -> tuple[float, float, float]:
    """log Σₙ exp(−(1 + shape) D(n) − S(n) − S(n · shape)), with D(n) = n log(n / m) + m − n.

    Then its derivatives with respect to log m and log shape. The terms form a bell around m. If
    it is wide, every so many of them give the same sum, and if very wide, so does its integral.
    """
    if m * min(shape, 1.0) > 1e5:
        of_sum, of_claims = 1 / (24 * m * (1 + shape)), 1 / (12 * m * shape)
        error, share = of_sum + of_claims + 1 / (12 * m), shape / (1 + shape)
        value = 0.5 * (LOG_TWO_PI + log_m - math.log1p(shape)) - error
        return value, 0.5 + error, (of_sum - 0.5) * share + of_claims
    centre, width = max(math.floor(m + 0.5), 1.0), math.sqrt(m / (1 + shape))
    stride = math.floor(width / 1.4) if width > 6 else 1.0
    top = total = d_m = d_shape = 0.0
    for step in (stride, -stride):
        n, term = centre + min(step, 0.0), 1.0
        while n >= 1 and term > _NEGLIGIBLE:
            if n <= len(_FEW_CLAIMS):
                log_n, of_count = _FEW_CLAIMS[int(n) - 1, 0], _FEW_CLAIMS[int(n) - 1, 1]
                misfit = n * (log_n - log_m) + (m - n)
            else:
                log_n = math.log(n)
                of_count = stirling_error(n, log_n)[0]
                misfit = n * log_ratio(n, m, n - m) + (m - n)
            error, d_error = stirling_error(n * shape, log_n + log_shape)
            log_term = -(1 + shape) * misfit - error - of_count
            top = log_term if n == centre else top
            term = math.exp(log_term - top)
            total += term
            d_m += term * (n - m)
            d_shape -= term * (shape * misfit + d_error)
            n += step
    return top + math.log(total * stride), (1 + shape) * d_m / total, d_shape / total


@kernel
def _tweedie(raw: Array, y: Array, options: Array, nll: Array, grad: Array, scratch: Array) -> None:
    """The rate of claims at zero. Else the NLL of log y: the scaled deviance, less the series."""
    learns_power = math.isnan(options[0])
    for i in range(len(raw)):
        log_mu, mu_slope = bounded(raw[i, 0], *_LOG_MU)
        log_rarity, rarity_slope = bounded(raw[i, 1], *_LOG_RARITY)
        log_shape, shape_slope = options[0], 0.0
        if learns_power:
            log_shape, shape_slope = bounded(raw[i, 2], *_LOG_SHAPE)
        shape, log_exposure = math.exp(log_shape), y[i, 1]
        s, c = shape / (1 + shape), 1 / (1 + shape)  # 2 − power, and power − 1
        if y[i, 2]:
            nll[i] = d_log_rate = math.exp(log_exposure + s * log_mu - log_rarity)
            d_mu, d_shape = s * d_log_rate, s * c * log_mu * d_log_rate
        else:
            log_y = y[i, 0] - log_exposure
            d, log_m = log_mu - log_y, log_exposure + s * log_y - log_rarity
            m, fewer, smaller = math.exp(log_m), math.expm1(s * d), math.expm1(-c * d)
            of_counts, of_sizes = m * (fewer - s * d), m * shape * (smaller + c * d)
            series, series_m, series_shape = _log_series(m, log_m, shape, log_shape)
            nll[i] = of_counts + of_sizes - series - 0.5 * log_shape + LOG_TWO_PI
            d_mu, d_log_rate = m * s * (fewer - smaller), of_counts + of_sizes - series_m
            d_shape = s * c * (m * d * (fewer + shape * smaller) + log_y * d_log_rate)
            d_shape += of_sizes - series_shape - 0.5
        grad[i, 0] = d_mu * mu_slope
        grad[i, 1] = -d_log_rate * rarity_slope
        if learns_power:
            grad[i, 2] = d_shape * shape_slope


class TweedieFamily(Family):
    """Amounts that are a Poisson number of gamma claims: insurance costs, rainfall, catches.

    The NLL is that of the exact density. The network predicts log mu, for one unit of exposure,
    and log dispersion. The variance is dispersion · mu^power. Exposure multiplies the rate of
    claims and leaves their size alone, so it multiplies the mean and the variance alike.

    Parameters
    ----------
    power : float, optional
        Strictly between 1 and 2. By default one power, from 1.03 to 1.97, is learned for all rows.
    constant : {"mu", "dispersion"} or list of them, optional
        The parameters that are learned once for all rows.

    Attributes
    ----------
    y_scale_ : float
        About the mean of y, in which the network measures mu.

    Examples
    --------
    The family of a Tweedie GLM with a log link:

    >>> TweedieFamily(power=1.5, constant="dispersion")
    TweedieFamily(constant='dispersion', power=1.5)
    """

    name = "tweedie"
    parameters = ("mu", "dispersion", "power")
    kernel = _tweedie
    support = AMOUNT
    scaling = "scale"
    widening: ClassVar = {}  # A larger dispersion would also mean more zeros.
    _location = "mu"
    _total_slack = 0.0
    _has_own_spread = True
    _inflatable = False
    _exact_steering = (match_mean(in_logs=True),)

    def __init__(
        self, power: float | None = None, constant: str | Sequence[str] | None = None
    ) -> None:
        self.power = power
        self.constant = constant

    def fit(self, y: Array, sample_weight: Array) -> Self:
        if not (self.power is None or (isinstance(self.power, Real) and 1 < self.power < 2)):
            raise ValueError(
                f"power must be strictly between 1 and 2, or None to learn it; got {self.power!r}. "
                "For 1 use family='poisson', and for 2 family='gamma'."
            )
        self.y_loc_, self.y_scale_ = 0.0, float(_winsorised_claims(y).mean()) or 1.0
        return self

    def encode(self, y: Array) -> Array:
        log_y = np.log(np.where(y > 0, y / self.y_scale_, 1.0))
        return np.column_stack([log_y, np.zeros(len(y)), y == 0])

    def log_jacobian(self, y: Array) -> Array:
        return np.log(np.where(y > 0, y, 1.0))

    def raw_names(self) -> list[str]:
        return list(self.parameters[: 3 if self.power is None else 2])

    def options(self) -> Array:
        """The log of a claim's shape, or NaN if it is learned."""
        return np.log([np.nan if self.power is None else (2 - self.power) / (self.power - 1)])

    def start(self, encoded: Array, sample_weight: Array) -> Array:
        # A claim's shape is where the share of zeros and the variance agree on the rate.
        is_zero, exposure = encoded[:, 2], np.exp(encoded[:, 1])
        y, least = _winsorised_claims(np.exp(encoded[:, 0]) * (1 - is_zero)), 0.5 / len(is_zero)
        mean, zeros, span = np.average([y, is_zero, exposure], axis=1, weights=sample_weight)
        mu = (mean or least) / span
        spread = max(np.average((y / mu - exposure) ** 2, weights=sample_weight) / span, 1e-4)
        rate = -math.log(min(zeros, 1 - least)) / span if zeros else 2 / spread
        log_shape = self.options()[0]
        if self.power is None:
            log_shape = np.clip(-math.log(max(rate * spread - 1, 1e-9)), -1.5, 1.5)
        start = [math.log(mu), expit(log_shape) * math.log(mu) - math.log(rate), log_shape]
        return np.array(start[: len(self.raw_names())])

    def distribution(self, raw: Array) -> Tweedie:
        return self._pooled(raw[None], {})

    def _has_log_mean(self) -> bool:
        return True

    def _per_unit(self, y: Array, sides: Sides) -> Array:
        """Exposure adds claims and does not enlarge them, so the kernel sees y as it is."""
        return y

    def _encoded(self, y: Array, sides: Sides) -> Array:
        encoded = self.encode(y)
        encoded[:, 1] = np.log(sides.get("exposure", 1.0))
        return encoded

    def _pooled(self, raw: Array, sides: Sides) -> Tweedie:
        raw, exposure = raw.mean(axis=0), sides.get("exposure", 1.0)
        power = self.power or 1 + expit(-bounded(raw[:, 2], *_LOG_SHAPE)[0])
        mu = self.y_scale_ * np.exp(bounded(raw[:, 0], *_LOG_MU)[0])
        rarity = np.exp(bounded(raw[:, 1], *_LOG_RARITY)[0]) * self.y_scale_ ** (2 - power)
        return Tweedie(mu * exposure, rarity / (2 - power) * exposure ** (1 - power), power)

    def _suits(self, y: Array) -> bool:
        """Zeros among amounts: small whole numbers are counts."""
        claims = y[y != 0]
        if not (0 < len(claims) < len(y) and claims.min() > 0):
            return False
        return bool((claims != np.round(claims)).any() or np.median(claims) >= AMOUNT_SIZE)

    def _widened(self, raw: Array, amounts: Array) -> Array:
        return raw + 2 * np.outer(amounts, np.array(self.raw_names()) == "dispersion")

    def _constant_names(self) -> list[str]:
        return [*super()._constant_names(), "power"]


def _winsorised_claims(y: Array) -> Array:
    """y with its wild values drawn in; only among the claims, each of which may be rare."""
    y = y.copy()
    if (claimed := y > 0).any():
        y[claimed] = winsorised(y[claimed])
    return y

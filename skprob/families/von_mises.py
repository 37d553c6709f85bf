"""The von Mises family: directions, times of day, anything that wraps around."""

import math
from collections.abc import Sequence
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np

from skprob._jit import jitable
from skprob._typing import Array, Sides
from skprob.distributions import VonMises
from skprob.families._special import LOG_TWO_PI, log_scaled_bessel
from skprob.families.base import Family, bounded, kernel

_LOG_CONCENTRATION = (-30.0, 20.0)
_KNEE = 4.0  # κ is the vector's length up to here. Beyond, it grows exponentially with it.
_SHORTEST = 1e-12  # A vector of no length has no direction.


@jitable
def _log_concentration(length: Any) -> tuple[Any, Any]:
    """log κ for a vector of this length, and its derivative."""
    below = np.minimum(length, _KNEE)
    return np.log(below) + (length - below) / _KNEE, 1.0 / below


@kernel
def _von_mises(
    raw: Array, y: Array, options: Array, nll: Array, grad: Array, scratch: Array
) -> None:
    separate = raw.shape[1] == 3  # κ has a raw output of its own
    for i in range(len(raw)):
        east, north = raw[i, 0], raw[i, 1]
        length = math.sqrt(east * east + north * north)
        if length < _SHORTEST:
            east, north, length = _SHORTEST, 0.0, _SHORTEST
        cos, sin = east / length, north / length
        unbounded, d_length = (raw[i, 2], 0.0) if separate else _log_concentration(length)
        log_kappa, slope = bounded(unbounded, *_LOG_CONCENTRATION)
        kappa = math.exp(log_kappa)

        # Half the squared chord is 1 − cos(y − loc), with its digits intact at small angles.
        misfit = 0.5 * kappa * ((y[i, 0] - cos) ** 2 + (y[i, 1] - sin) ** 2)
        log_bessel, d_log_bessel = log_scaled_bessel(kappa, log_kappa)
        nll[i] = misfit + log_bessel + LOG_TWO_PI

        d_log_kappa = (misfit + d_log_bessel) * slope
        along, across = d_log_kappa * d_length, kappa * (y[i, 0] * sin - y[i, 1] * cos) / length
        grad[i, 0] = along * cos - across * sin
        grad[i, 1] = along * sin + across * cos
        if separate:
            grad[i, 2] = d_log_kappa


class VonMisesFamily(Family):
    """Points on a circle. Any y is taken modulo the period.

    NLL = −κ cos(2π (y − loc) / period) + log(period · I₀(κ)), where κ is the concentration. The
    network predicts the vector (κ cos loc, κ sin loc), so that nothing jumps where y wraps. Past
    κ = 4 the vector's length grows only with log κ, which keeps sharp directions within reach.
    Members are pooled by averaging the vector, so κ falls where they disagree.

    Parameters
    ----------
    period : float, default=2π
        The length of a full turn in y's units: 360 for degrees, 24 for hours.
    constant : {"loc", "concentration"} or list of them, optional
        The parameters that are learned once for all rows. With either, the vector gives only
        the direction, and log κ is a third raw output.

    Examples
    --------
    >>> VonMisesFamily(period=360)
    VonMisesFamily(period=360)
    """

    name = "von_mises"
    parameters = ("loc", "concentration")
    kernel = _von_mises
    widening: ClassVar = {"concentration": -2}
    _location = "loc"
    _has_own_spread = True
    _takes_censored = False
    scaling = None

    def __init__(
        self, period: float = 2 * math.pi, constant: str | Sequence[str] | None = None
    ) -> None:
        self.period = period
        self.constant = constant

    def fit(self, y: Array, sample_weight: Array) -> Self:
        if not (isinstance(self.period, Real) and 0 < self.period < math.inf):
            raise ValueError(
                f"period must be a positive number, such as 360 for degrees, not {self.period!r}."
            )
        self.y_loc_, self.y_scale_ = 0.0, float(self.period) / (2 * math.pi)
        return self

    def encode(self, y: Array) -> Array:
        angle = np.mod(y, self.period) / self.y_scale_
        return np.column_stack([np.cos(angle), np.sin(angle)])

    def raw_names(self) -> list[str]:
        return ["loc", "loc", "concentration"] if self._constant_names() else ["loc", "loc"]

    def start(self, encoded: Array, sample_weight: Array) -> Array:
        east, north = np.average(encoded, axis=0, weights=sample_weight)
        angle, r = math.atan2(north, east), np.clip(math.hypot(east, north), 1e-3, 1 - 1e-9)
        direction = np.array([math.cos(angle), math.sin(angle)])
        kappa = r * (2 - r * r) / (1 - r * r)  # nearly solves I₁(κ) / I₀(κ) = r
        vector = direction * (kappa if kappa < _KNEE else _KNEE * (1 + math.log(kappa / _KNEE)))
        return np.append(vector, math.log(max(kappa, 0.5))) if self._constant_names() else vector

    def distribution(self, raw: Array) -> VonMises:
        east, north = raw[:, 0], raw[:, 1]
        length = np.hypot(east, north)
        angle = np.where(length < _SHORTEST, 0.0, np.arctan2(north, east))
        if self._constant_names():
            unbounded = raw[:, 2]
        else:
            unbounded = _log_concentration(np.maximum(length, _SHORTEST))[0]
        kappa = np.exp(bounded(unbounded, *_LOG_CONCENTRATION)[0])
        return VonMises(np.mod(angle * self.y_scale_, self.period), kappa, self.period)

    def _widened(self, raw: Array, amounts: Array) -> Array:
        if self._constant_names():
            return super()._widened(raw, amounts)
        length = np.maximum(np.hypot(raw[..., 0], raw[..., 1]), _SHORTEST)
        excess = _log_concentration(length)[0] - 2 * amounts - math.log(_KNEE)
        shorter = _KNEE * (np.exp(np.minimum(excess, 0)) + np.maximum(excess, 0))
        return np.asarray(raw * (shorter / length)[..., None])

    def _pools_by_mean(self) -> bool:
        """The mean of arrows that disagree is shorter, and so less concentrated already."""
        return False

    def _over_noise(self, raw: Array, variance: Array, sides: Sides) -> Array:
        of_angle = variance.mean(axis=1) / np.maximum((raw.mean(axis=0) ** 2).sum(axis=1), 1)
        return np.asarray(of_angle * self.pool(raw).params["concentration"])

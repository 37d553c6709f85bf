"""The sinh-arcsinh family: a normal, bent to any skew and weight of tail."""

import math
from typing import Any

import numpy as np
from scipy.special import ndtri

from skprob._jit import jitable
from skprob._typing import Array, Sides
from skprob.distributions import SinhArcsinh
from skprob.families._robust import quantiles
from skprob.families._special import HALF_LOG_TWO_PI, normal_tail
from skprob.families._steering import weight_by_scale
from skprob.families._stretching import StretchingFamily, located, mean_with_disagreement
from skprob.families.base import _LOG_SCALE, bounded, kernel

_SKEWNESS = (-3.0, 3.0)
_FARTHEST = 25.0  # of |w|. The loss is 1e21 there, and goes on in a line so as not to overflow.


@jitable
def _log_tailweight(raw: Any) -> tuple[Any, Any]:
    """A link with a firm floor, since the loss grows as |u| to the power of 2 / tailweight."""
    value, slope = bounded(4 * raw, -2.0, 6.0)
    return value / 4, slope


@kernel
def _sinh_arcsinh(
    raw: Array, y: Array, options: Array, nll: Array, grad: Array, scratch: Array
) -> None:
    for i in range(len(raw)):
        log_scale, scale_slope = bounded(raw[i, 1], *_LOG_SCALE)
        skewness, skewness_slope = bounded(raw[i, 2], *_SKEWNESS)
        log_tailweight, tailweight_slope = _log_tailweight(raw[i, 3])
        precision, lightness = math.exp(-log_scale), math.exp(-log_tailweight)

        loc, loc_slope = located(raw[i, 0], options, 0)
        u = (y[i, 0] - loc) * precision
        root = math.sqrt(1.0 + u * u)
        bent = math.copysign(math.log(abs(u) + root), u) * lightness  # asinh(u) / tailweight
        w = bent - skewness
        near = min(max(w, -_FARTHEST), _FARTHEST)
        growth = math.exp(near)
        sinh, cosh = 0.5 * (growth - 1.0 / growth), 0.5 * (growth + 1.0 / growth)

        d_w = sinh * cosh - sinh / cosh
        d_u = (d_w * lightness + u / root) / root
        log_stretch = log_scale + log_tailweight + math.log(root / cosh)
        nll[i] = 0.5 * sinh * sinh + d_w * (w - near) + log_stretch + HALF_LOG_TWO_PI
        grad[i, 0] = -d_u * precision * loc_slope
        grad[i, 1] = (1.0 - d_u * u) * scale_slope
        grad[i, 2] = -d_w * skewness_slope
        grad[i, 3] = (1.0 - d_w * bent) * tailweight_slope


@kernel
def _sinh_arcsinh_tail(
    raw: Array, y: Array, options: Array, nll: Array, grad: Array, scratch: Array
) -> None:
    for i in range(len(raw)):
        log_scale, scale_slope = bounded(raw[i, 1], *_LOG_SCALE)
        skewness, skewness_slope = bounded(raw[i, 2], *_SKEWNESS)
        log_tailweight, tailweight_slope = _log_tailweight(raw[i, 3])
        precision, lightness = math.exp(-log_scale), math.exp(-log_tailweight)

        loc, loc_slope = located(raw[i, 0], options, 0)
        u = (y[i, 0] - loc) * precision
        bent = math.asinh(u) * lightness
        w = bent - skewness
        near = min(max(w, -_FARTHEST), _FARTHEST)
        loss, hazard = normal_tail(y[i, -1] * math.sinh(near))

        d_w = hazard * y[i, -1] * math.cosh(near)
        d_u = d_w * lightness / math.sqrt(1.0 + u * u)
        nll[i] = loss + d_w * (w - near)
        grad[i, 0] = -d_u * precision * loc_slope
        grad[i, 1] = -d_u * u * scale_slope
        grad[i, 2] = -d_w * skewness_slope
        grad[i, 3] = -d_w * bent * tailweight_slope


@kernel
def _pull_to_normal(
    raw: Array, y: Array, options: Array, nll: Array, grad: Array, scratch: Array
) -> None:
    """Training residuals lack the tails of new ones, and a tail too light is punished savagely."""
    for i in range(len(raw)):
        grad[i, 2] += 0.1 * raw[i, 2]
        grad[i, 3] += (3.0 if raw[i, 3] < 0 else 0.1) * raw[i, 3]


class SinhArcsinhFamily(StretchingFamily):
    """Real numbers with skewed noise, and tails lighter or heavier than a normal's.

    With u = (y − loc) / scale and w = asinh(u) / tailweight − skewness, sinh w is standard
    normal, so NLL = ½ sinh² w − log cosh w + ½ log(1 + u²) + log(scale · tailweight) + ½ log 2π.
    The network predicts loc, log scale, skewness and log tailweight. Stochastic training leans
    toward the normal, most of all from light tails; ``solver="lbfgs"`` does not.

    Parameters
    ----------
    constant : {"loc", "scale", "skewness", "tailweight"} or list of them, optional
        The parameters that are learned once for all rows.

    Examples
    --------
    One shape for all rows, moved and stretched by X:

    >>> SinhArcsinhFamily(constant=["skewness", "tailweight"])
    SinhArcsinhFamily(constant=['skewness', 'tailweight'])
    """

    name = "sinh_arcsinh"
    parameters = ("loc", "scale", "skewness", "tailweight")
    kernel = _sinh_arcsinh
    _total_slack = 0.02
    _tried_by_auto = True
    _steering = ((_pull_to_normal, np.zeros(0)), weight_by_scale())

    def start(self, encoded: Array, sample_weight: Array) -> Array:
        q05, q25, median, q75, q95 = quantiles(
            encoded[:, 0], sample_weight, [0.05, 0.25, 0.5, 0.75, 0.95]
        )
        if q25 == q75:
            return np.array([self._raw_for(median), 0.0, 0.0, 0.0])
        # The quantiles at ±z lie 2 scale cosh(tilt) sinh(tailweight asinh z) apart, where
        # tilt = skewness · tailweight. Light tails make steep losses, so none start that way.
        inner, outer = np.arcsinh(ndtri([0.75, 0.95]))
        tails = np.linspace(1.0, 2.5, 20)
        ratios = np.sinh(tails * outer) / np.sinh(tails * inner)
        tailweight = np.interp((q95 - q05) / (q75 - q25), ratios, tails)
        lean = (q95 + q05 - 2 * median) / (q95 - q05) / math.tanh(tailweight * outer / 2)
        tilt = math.atanh(np.clip(lean, -0.7, 0.7))
        scale = (q75 - q25) / (2 * math.cosh(tilt) * math.sinh(tailweight * inner))
        loc = self._raw_for(median - scale * math.sinh(tilt))
        return np.array([loc, math.log(scale), tilt / tailweight, math.log(tailweight)])

    def distribution(self, raw: Array) -> SinhArcsinh:
        return SinhArcsinh(
            loc=self.y_loc_ + self.y_scale_ * self._located(raw[:, 0])[0],
            scale=self.y_scale_ * np.exp(bounded(raw[:, 1], *_LOG_SCALE)[0]),
            skewness=bounded(raw[:, 2], *_SKEWNESS)[0],
            tailweight=np.exp(_log_tailweight(raw[:, 3])[0]),
        )

    def pool(self, raw: Array) -> SinhArcsinh:
        mean = mean_with_disagreement(self, raw)
        if not {"scale", "tailweight"} & set(self._constant_names()):
            # Doubt about the scale makes tails heavier. The scale gives way to keep the middle.
            heavier = 0.5 * raw[..., 1].std(axis=0)
            mean[:, 3] += heavier
            mean[:, 1] -= 1.15 * heavier
        return self.distribution(mean)

    def _with_disagreement(self, raw: Array, sides: Sides) -> Array:
        """In a form that keeps the mean in place, which under a skew `pool` alone would not.

        It would add the locs' variance to scale², and make the tails as heavy as the narrowest
        member is far from the rest. One that is e times narrower adds next to nothing to a tail.
        """
        if len(raw) == 1 or not self._has_spread(varying=True):
            return raw
        variance = raw.var(axis=0) * self._locating()
        agreed = raw.copy()
        agreed[..., 0] = self._raw_for(self._located(raw[..., 0])[0].mean(axis=0))
        widened = self._doubted(agreed, variance, np.zeros(raw.shape[1]), sides)
        widened[..., 1] = np.maximum(widened[..., 1], widened[..., 1].max(axis=0) - 1)
        return widened

    def _has_explosive_mean(self) -> bool:
        return True

    def _widening(self) -> Array:
        return np.array([[0, 0, 1, 1], [0, 0.5, 0, 0.7]])

    def _widened(self, raw: Array, amounts: Array) -> Array:
        """The skew falls as the scale grows, so that the centre stays where it was."""
        widened = raw.copy()
        widened[..., 1] += amounts
        if "skewness" not in self._constant_names():
            widened[..., 2] *= np.exp(-amounts)
        return widened

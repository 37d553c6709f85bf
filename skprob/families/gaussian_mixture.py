"""The Gaussian mixture family: a mixture density network."""

import math
from collections.abc import Sequence
from numbers import Integral
from typing import ClassVar, Self

import numpy as np
from scipy.special import softmax

from skprob._jit import in_place
from skprob._typing import Array, Sides
from skprob.distributions import GaussianMixture
from skprob.families._robust import mean_and_variance, quantiles
from skprob.families._special import HALF_LOG_TWO_PI, normal_tail
from skprob.families._stretching import StretchingFamily, located
from skprob.families.base import _PooledFamily, bounded, kernel

_MAX_COMPONENTS = 1000
_LOGIT = (-30.0, 30.0)
# In units of y's own spread. The floor limits what a component gains by sitting on one value.
_LOG_SCALE = (-8.0, 16.0)


@in_place
def _mix(raw: Array, i: int, grad: Array, scratch: Array) -> float:
    """Row i's loss, from each component's in `scratch` and its gradient as if it were alone."""
    n = raw.shape[1] // 3
    joint, weight, logit_slope = scratch[:n], scratch[n : 2 * n], scratch[2 * n : 3 * n]
    peak, total_weight, total = -math.inf, 0.0, 0.0
    for k in range(n):
        logit, logit_slope[k] = bounded(raw[i, k], *_LOGIT)
        weight[k], joint[k] = math.exp(logit), logit - joint[k]
        total_weight += weight[k]
        peak = max(peak, joint[k])
    for k in range(n):
        joint[k] = math.exp(joint[k] - peak)
        total += joint[k]
    for k in range(n):
        responsibility = joint[k] / total
        grad[i, k] = (weight[k] / total_weight - responsibility) * logit_slope[k]
        grad[i, n + k] *= responsibility
        grad[i, 2 * n + k] *= responsibility
    return math.log(total_weight / total) - peak


@kernel
def _gaussian_mixture(
    raw: Array, y: Array, options: Array, nll: Array, grad: Array, scratch: Array
) -> None:
    n = raw.shape[1] // 3
    for i in range(len(raw)):
        for k in range(n):
            log_scale, scale_slope = bounded(raw[i, 2 * n + k], *_LOG_SCALE)
            precision = math.exp(-log_scale)
            loc, loc_slope = located(raw[i, n + k], options, 0)
            z = (y[i, 0] - loc) * precision
            scratch[k] = 0.5 * z * z + log_scale
            grad[i, n + k] = -z * precision * loc_slope
            grad[i, 2 * n + k] = (1.0 - z * z) * scale_slope
        nll[i] = _mix(raw, i, grad, scratch) + HALF_LOG_TWO_PI


@kernel
def _gaussian_mixture_tail(
    raw: Array, y: Array, options: Array, nll: Array, grad: Array, scratch: Array
) -> None:
    """For censored rows. Quadrature could step over a narrow component."""
    n = raw.shape[1] // 3
    for i in range(len(raw)):
        for k in range(n):
            log_scale, scale_slope = bounded(raw[i, 2 * n + k], *_LOG_SCALE)
            precision = y[i, -1] * math.exp(-log_scale)
            loc, loc_slope = located(raw[i, n + k], options, 0)
            z = (y[i, 0] - loc) * precision
            scratch[k], hazard = normal_tail(z)
            grad[i, n + k] = -hazard * precision * loc_slope
            grad[i, 2 * n + k] = -hazard * z * scale_slope
        nll[i] = _mix(raw, i, grad, scratch)


class GaussianMixtureFamily(StretchingFamily, _PooledFamily[GaussianMixture]):
    """Real numbers with several modes, or a shape that no other family has.

    NLL = −log Σₖ weightsₖ N(y; locₖ, scaleₖ). The network predicts each component's logit, loc
    and log scale. Members are pooled by joining their components: five members of three give 15.

    Parameters
    ----------
    n_components : int, default=3
        The number of normals in each member, at most 1,000.
    constant : {"weights", "loc", "scale"} or list of them, optional
        The parameters that are learned once for all rows.

    Examples
    --------
    >>> GaussianMixtureFamily(n_components=2).raw_names()
    ['weights', 'weights', 'loc', 'loc', 'scale', 'scale']
    """

    name = "gaussian_mixture"
    parameters = ("weights", "loc", "scale")
    kernel = _gaussian_mixture
    widening: ClassVar = {"scale": 1}
    _total_slack = 0.02
    _tried_by_auto = True

    def __init__(self, n_components: int = 3, constant: str | Sequence[str] | None = None) -> None:
        self.n_components = n_components
        self.constant = constant

    def fit(self, y: Array, sample_weight: Array) -> Self:
        if not (
            isinstance(self.n_components, Integral) and 0 < self.n_components <= _MAX_COMPONENTS
        ):
            raise ValueError(
                f"n_components must be a whole number from 1 to {_MAX_COMPONENTS:,}, not "
                f"{self.n_components!r}."
            )
        return super().fit(y, sample_weight)

    def raw_names(self) -> list[str]:
        return [name for name in self.parameters for _ in range(self.n_components)]

    def start(self, encoded: Array, sample_weight: Array) -> Array:
        n = self.n_components
        levels = (np.arange(n) + 0.5) / n
        variance = mean_and_variance(encoded[:, 0], sample_weight)[1] or 1.0
        # The nudge parts components whose quantiles are tied: equal ones would stay equal.
        nudge = 0.1 * math.sqrt(variance) * (levels - 0.5)
        loc = quantiles(encoded[:, 0], sample_weight, levels) + nudge
        within = max(variance - loc.var(), variance / n**2)
        return np.concatenate([np.zeros(n), self._raw_for(loc), np.full(n, 0.5 * math.log(within))])

    def pool(self, raw: Array) -> GaussianMixture:
        logits, loc, log_scale = np.split(raw, 3, axis=2)
        weights = softmax(bounded(logits, *_LOGIT)[0], axis=2) / len(raw)
        loc = self.y_loc_ + self.y_scale_ * self._located(loc)[0]
        scale = self.y_scale_ * np.exp(bounded(log_scale, *_LOG_SCALE)[0])
        return GaussianMixture(*(np.concatenate(part, axis=1) for part in (weights, loc, scale)))

    def _blurred(self, raw: Array, variance: Array, sides: Sides) -> Array:
        """Each component gains at least all of it. In proportion, a rare wide one takes most."""
        logits, loc, log_scale = np.split(raw, 3, axis=2)
        added = (variance * self._located(self._centre(raw))[1] ** 2)[:, self._locating()]
        amounts = 0.5 * np.log1p(added * np.exp(-2 * bounded(log_scale, *_LOG_SCALE)[0]))
        evenly = np.concatenate([logits, loc, log_scale + amounts], axis=2)
        return np.maximum(evenly, super()._blurred(raw, variance, sides))

    def _centre(self, raw: Array) -> Array:
        """All components move together, as no two members number theirs alike."""
        mean = (self.pool(raw).mean() - self.y_loc_) / self.y_scale_
        return np.outer(self._raw_for(mean), self._locating())

    def _level(self, raw: Array, sides: Sides) -> Array:
        return self._centre(raw)

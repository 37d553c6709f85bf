"""Least squares: the normal family with one scale that the network does not predict."""

import math
from typing import ClassVar

import numpy as np

from skprob._typing import Array
from skprob.distributions import Normal
from skprob.families._robust import without_accidents
from skprob.families._special import HALF_LOG_TWO_PI, normal_tail
from skprob.families.base import Family, kernel
from skprob.families.normal import NormalFamily


@kernel
def _squares(raw: Array, y: Array, options: Array, nll: Array, grad: Array, scratch: Array) -> None:
    precision = options[0] if len(options) else 1.0  # Another family may borrow the kernel.
    constant = HALF_LOG_TWO_PI - math.log(precision)
    for i in range(len(raw)):
        residual = (raw[i, 0] - y[i, 0]) * precision
        nll[i] = 0.5 * residual * residual + constant
        grad[i, 0] = residual * precision


@kernel
def _squares_tail(
    raw: Array, y: Array, options: Array, nll: Array, grad: Array, scratch: Array
) -> None:
    for i in range(len(raw)):
        precision = y[i, -1] * (options[0] if len(options) else 1.0)
        nll[i], hazard = normal_tail((y[i, 0] - raw[i, 0]) * precision)
        grad[i, 0] = -hazard * precision


class LeastSquaresFamily(Family):
    """The family of `GaussianNLLRegressor`: a normal whose scale is the same in every row.

    With a fixed scale the NLL is ½ (y − loc)² / scale² plus a constant, so the network minimises
    squared error, and the scale is measured from its residuals afterwards.

    Parameters
    ----------
    scale : float, optional
        The noise level in y's units, if it is known.
    """

    name = "least_squares"
    parameters = ("loc",)
    kernel = _squares
    widening: ClassVar = {}
    _location = "loc"
    _total_slack = 0.0
    _has_own_spread = True
    constant = None
    _takes_censored = False  # unless the kernel is told the scale

    def __init__(self, scale: float | None = None) -> None:
        self.scale = scale

    def fit(self, y: Array, sample_weight: Array) -> "LeastSquaresFamily":
        super().fit(y, sample_weight)
        self.scale_ = self.y_scale_
        return self

    def start(self, encoded: Array, sample_weight: Array) -> Array:
        return np.average(without_accidents(encoded), axis=0, weights=sample_weight)

    def options(self) -> Array:
        """The precision of the kernel's normal."""
        return np.array(
            [self.y_scale_ / self.scale if self._takes_censored and self.scale else 1.0]
        )

    def distribution(self, raw: Array) -> Normal:
        return Normal(self.y_loc_ + self.y_scale_ * raw[:, 0], self.scale_)

    def _for_censored(self) -> Family:
        """A censored row has no residual, so the scale must be in the loss: given, or learned."""
        if self.scale is None:
            return NormalFamily(constant="scale")
        self._takes_censored = True
        return self

    def _settle(self, loss: float) -> None:
        mean_square = max(2 * (loss - HALF_LOG_TWO_PI), 1e-14)
        self.scale_ = float(self.scale or self.y_scale_ * math.sqrt(mean_square))

    def _settled_loss(self) -> float:
        return HALF_LOG_TWO_PI + 0.5 * (self.scale_ / self.y_scale_) ** 2

    def _widen_settled(self, amount: float) -> None:
        self.scale_ = float(self.scale or self.scale_ * math.exp(amount))

    def _rescored(self, loss: Array) -> Array:
        ratio = self.scale_ / self.y_scale_ * self.options()[0]
        return (loss - HALF_LOG_TWO_PI) / ratio**2 + math.log(ratio) + HALF_LOG_TWO_PI

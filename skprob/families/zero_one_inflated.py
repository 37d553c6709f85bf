"""The zero-one-inflated beta family: shares that can be exactly 0 or 1."""

from typing import ClassVar, Self

import numpy as np
from scipy.special import expit, logit

from skprob._typing import Array, Sides
from skprob.distributions import ZeroOneInflated
from skprob.families._special import split_logit
from skprob.families.base import Stage, _PooledFamily, bounded, kernel
from skprob.families.beta import BetaFamily
from skprob.families.support import PROPORTION, SHARE

_LOGIT = (-30.0, 8.0)  # Any nearer to 1, and the beta's share would be lost to rounding.


@kernel
def _inflate_ends(
    raw: Array, y: Array, options: Array, nll: Array, grad: Array, scratch: Array
) -> None:
    """Rewrite the beta's loss and gradient. Columns 2 and 3 ask: is it 0? If not, is it 1?"""
    for i in range(len(raw)):
        if y[i, 2] or y[i, 3]:
            nll[i] = grad[i, 0] = grad[i, 1] = 0.0
        grad[i, 3] = 0.0
        for k in range(2, 3 if y[i, 2] else 4):
            odds, slope = bounded(raw[i, k], *_LOGIT)
            yes, no, log_yes, log_no = split_logit(odds)
            nll[i] -= log_yes if y[i, k] else log_no
            grad[i, k] = (-no if y[i, k] else yes) * slope


class ZeroOneInflatedBetaFamily(_PooledFamily[ZeroOneInflated]):
    """Shares from 0 to 1, ends included: take-up, recovery on a loan, cover of a plot.

    y is 0 with probability zero_prob. If not, it is 1 with probability one_share, and otherwise
    follows a beta. So the distribution's one_prob is (1 − zero_prob) · one_share. The network
    predicts the beta's raw outputs, then both logits. Members' probabilities are averaged.

    Parameters
    ----------
    constant : {"mean", "concentration", "zero_prob", "one_share"} or list of them, optional
        The parameters that are learned once for all rows. The first two are the beta's.

    Attributes
    ----------
    base_ : BetaFamily
        The family of the values between 0 and 1.

    Examples
    --------
    >>> ZeroOneInflatedBetaFamily().support.description
    'numbers from 0 to 1'
    """

    name = "zero_one_inflated_beta"
    parameters = (*BetaFamily.parameters, "zero_prob", "one_share")
    kernel = _inflate_ends
    support = SHARE
    scaling = None
    widening: ClassVar = {"concentration": -2}
    _location = "mean"
    _total_slack = 0.02
    _inflatable = False

    def fit(self, y: Array, sample_weight: Array) -> Self:
        if not (between := PROPORTION.contains(y)).any():
            raise ValueError(
                f"y is 0 or 1 in every row, so the {self.name} family cannot learn what lies "
                "between. Add rows that do, or use family='bernoulli'."
            )
        self.base_ = BetaFamily().fit(y[between], sample_weight[between])
        return self

    def encode(self, y: Array) -> Array:
        stand_in = np.where(PROPORTION.contains(y), y, 0.5)
        return np.column_stack([self.base_.encode(stand_in), y == 0, y == 1])

    def log_jacobian(self, y: Array) -> Array:
        between = PROPORTION.contains(y)
        return between * self.base_.log_jacobian(np.where(between, y, 0.5))

    def start(self, encoded: Array, sample_weight: Array) -> Array:
        n, ends = len(encoded), encoded[:, 2:]
        zeros, ones = n * np.average(ends, axis=0, weights=sample_weight)
        logits = logit([(zeros + 0.5) / (n + 1), (ones + 0.5) / (n - zeros + 1)])
        if not (between := ~ends.any(axis=1)).any():
            return np.append([0.0, 0.0], logits)
        return np.append(self.base_.start(encoded[between], sample_weight[between]), logits)

    def pool(self, raw: Array) -> ZeroOneInflated:
        zero_prob, one_share = expit(bounded(raw[..., 2:], *_LOGIT)[0]).mean(axis=0).T
        base = self.base_.distribution(raw[..., :2].mean(axis=0))
        return ZeroOneInflated(zero_prob, (1 - zero_prob) * one_share, base)

    def _pools_by_mean(self) -> bool:
        return True

    def _most_doubt(self) -> float:
        return self.base_._most_doubt()

    def _over_noise(self, raw: Array, variance: Array, sides: Sides) -> Array:
        return self.base_._over_noise(raw[..., :2], variance[:, :2], sides)

    def _suits(self, y: Array) -> bool:
        return bool(SHARE.contains(y).all() and PROPORTION.contains(y).any() and y.max() == 1)

    def _stages(self) -> list[Stage]:
        return [*self.base_._stages(), *super()._stages()]

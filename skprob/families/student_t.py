"""The Student-t family: tails as heavy as the data ask for."""

import math
from typing import ClassVar

import numpy as np
from scipy.special import stdtrit

from skprob._typing import Array, Sides
from skprob.distributions import StudentT
from skprob.families._robust import quantiles
from skprob.families._special import HALF_LOG_TWO_PI, stirling_error
from skprob.families._steering import weight_by_scale
from skprob.families._stretching import StretchingFamily, located, mean_with_disagreement
from skprob.families.base import _LOG_SCALE, bounded, kernel

_LOG_EXCESS_DF = (-5.0, 8.0)  # of log(df − 1)


@kernel
def _student_t(
    raw: Array, y: Array, options: Array, nll: Array, grad: Array, scratch: Array
) -> None:
    for i in range(len(raw)):
        log_excess, df_slope = bounded(raw[i, 0], *_LOG_EXCESS_DF)
        log_scale, scale_slope = bounded(raw[i, 2], *_LOG_SCALE)
        df = 1.0 + math.exp(log_excess)
        precision = math.exp(-log_scale)
        loc, loc_slope = located(raw[i, 1], options, 0)
        z = (y[i, 0] - loc) * precision

        # The normalising constant, with h = df / 2, is S(h) − S(h + ½) − h log(1 + 1/df) + ½.
        h = 0.5 * df
        log_h, step = math.log(h), math.log1p(1.0 / df)
        lower, d_lower = stirling_error(h, log_h)
        upper, d_upper = stirling_error(h + 0.5, log_h + step)
        constant = lower - upper - h * step + 0.5
        d_constant = d_lower - h * step + (0.5 - d_upper) * df / (df + 1.0)

        distance = math.log1p(z * z / df)
        pull = z * (df + 1.0) / (df + z * z)
        nll[i] = (h + 0.5) * distance + log_scale + constant + HALF_LOG_TWO_PI
        grad[i, 0] = (h * distance - 0.5 * z * pull + d_constant) * (df - 1.0) / df * df_slope
        grad[i, 1] = -pull * precision * loc_slope
        grad[i, 2] = (1.0 - z * pull) * scale_slope


@kernel
def _pull_to_heavy_tails(
    raw: Array, y: Array, options: Array, nll: Array, grad: Array, scratch: Array
) -> None:
    """The loss is flat at a large df, which would drift on until the first outlier cost dearly."""
    for i in range(len(raw)):
        grad[i, 0] += 0.01 * max(raw[i, 0] - 2.0, 0.0)


class StudentTFamily(StretchingFamily):
    """Real numbers with symmetric noise and outliers of any size.

    NLL = ½ (df + 1) log(1 + z² / df) + log scale + log(√df B(½, df / 2)), where
    z = (y − loc) / scale. The network predicts log(df − 1), loc and log scale. So the mean always
    exists, while the variance is infinite in rows where df ≤ 2. Stochastic training leans slightly
    against a df above 8; ``solver="lbfgs"`` does not.

    Parameters
    ----------
    constant : {"df", "loc", "scale"} or list of them, optional
        The parameters that are learned once for all rows.

    Examples
    --------
    One shape of tail for all rows, which suits small tables:

    >>> StudentTFamily(constant="df")
    StudentTFamily(constant='df')
    """

    name = "student_t"
    parameters = ("df", "loc", "scale")
    kernel = _student_t
    widening: ClassVar = {"scale": 1}
    _tried_by_auto = True
    _steering = ((_pull_to_heavy_tails, np.zeros(0)), weight_by_scale(output=2, beta=0.25))

    def start(self, encoded: Array, sample_weight: Array) -> Array:
        q05, q25, loc, q75, q95 = quantiles(
            encoded[:, 0], sample_weight, [0.05, 0.25, 0.5, 0.75, 0.95]
        )
        inner = q75 - q25 or 1.0
        # From a larger df, where the loss is flat, training would be slow to find heavy tails.
        dfs = np.geomspace(12.0, 1.5, 20)
        df = np.interp((q95 - q05) / inner, stdtrit(dfs, 0.95) / stdtrit(dfs, 0.75), dfs)
        scale = 0.5 * inner / stdtrit(df, 0.75)
        return np.array([math.log(df - 1), self._raw_for(loc), math.log(scale)])

    def distribution(self, raw: Array) -> StudentT:
        df = 1.0 + np.exp(bounded(raw[:, 0], *_LOG_EXCESS_DF)[0])
        scale = np.exp(bounded(raw[:, 2], *_LOG_SCALE)[0])
        loc = self._located(raw[:, 1])[0]
        return StudentT(df, self.y_loc_ + self.y_scale_ * loc, self.y_scale_ * scale)

    def pool(self, raw: Array) -> StudentT:
        return self.distribution(mean_with_disagreement(self, raw))

    def _over_noise(self, raw: Array, variance: Array, sides: Sides) -> Array:
        slope = self.y_scale_ * self._located(raw[..., 1].mean(axis=0))[1]
        return np.asarray(variance[:, 1] * (slope / self.pool(raw).scale) ** 2)

"""The log-normal family: the normal family, on log y."""

from typing import ClassVar, Self

import numpy as np

from skprob._typing import Array, Sides
from skprob.distributions import LogNormal
from skprob.families._robust import winsorised
from skprob.families.base import _PooledFamily
from skprob.families.normal import NormalFamily
from skprob.families.support import POSITIVE

# With these limits the mean, exp(mu + sigma² / 2), and the variance stay finite however far X is
# from the training rows. No table comes near them: they let y span dozens of orders of magnitude.
_FARTHEST_MU, _LARGEST_SIGMA = 100.0, 14.0


class LogNormalFamily(_PooledFamily[LogNormal]):
    """Positive numbers with multiplicative noise: prices, incomes, sizes.

    NLL = ½ z² + log sigma + log y + ½ log 2π, where z = (log y − mu) / sigma. The network
    predicts mu and log sigma. Members are pooled by matching the mean and variance of log y.

    Parameters
    ----------
    constant : {"mu", "sigma"} or list of them, optional
        The parameters that are learned once for all rows.

    Attributes
    ----------
    y_loc_, y_scale_ : float
        The centre and spread of log y.
    largest_sigma_ : float
        The most that a predicted sigma can be.

    Examples
    --------
    Least squares on log y, with predictions in y's own units:

    >>> LogNormalFamily(constant="sigma")
    LogNormalFamily(constant='sigma')
    """

    name = "lognormal"
    parameters = ("mu", "sigma")
    kernel = NormalFamily.kernel
    widening: ClassVar = {"sigma": 1}
    _location = "mu"
    _steering = NormalFamily._steering
    _total_slack = 0.02
    _is_amount = True
    _tried_by_auto = True
    support = POSITIVE

    def fit(self, y: Array, sample_weight: Array) -> Self:
        # Two values leave a member one to train on, so nothing holds sigma, and the mean grows as
        # exp(sigma² / 2). Half their distance is their standard deviation.
        widest = np.ptp(np.log(y)) / 2 if len(y) == 2 else np.inf
        self.largest_sigma_ = float(np.clip(widest, 1, _LARGEST_SIGMA))
        return super().fit(np.log(y), sample_weight)

    def encode(self, y: Array) -> Array:
        return super().encode(np.log(y))

    def log_jacobian(self, y: Array) -> Array:
        return super().log_jacobian(y) + np.log(y)

    def start(self, encoded: Array, sample_weight: Array) -> Array:
        return self._of_log_y().start(winsorised(encoded), sample_weight)

    def pool(self, raw: Array) -> LogNormal:
        normal = self._of_log_y().pool(raw)
        mu = np.clip(normal.loc, self.y_loc_ - _FARTHEST_MU, self.y_loc_ + _FARTHEST_MU)
        return LogNormal(mu, np.minimum(normal.scale, self.largest_sigma_))

    def _log_mean_unit(self) -> float:
        return self.y_scale_

    def _over_noise(self, raw: Array, variance: Array, sides: Sides) -> Array:
        return self._of_log_y()._over_noise(raw, variance, sides)

    def _of_log_y(self) -> NormalFamily:
        renamed = dict(zip(self.parameters, NormalFamily.parameters, strict=True))
        normal = NormalFamily(constant=[renamed[name] for name in self._constant_names()])
        normal.y_loc_, normal.y_scale_ = self.y_loc_, self.y_scale_
        return normal

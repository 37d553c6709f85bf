"""What the gamma and Weibull families share."""

from typing import Self

import numpy as np

from skprob._typing import Array
from skprob.families.base import Family
from skprob.families.support import POSITIVE

_WIDEST = 3.0  # A wider spread of log y comes from values near zero, and not from the location.


class AmountFamily(Family):
    """A family whose kernel reads log y less its centre, and has its spread as the one option."""

    support = POSITIVE
    _is_amount = True

    def fit(self, y: Array, sample_weight: Array) -> Self:
        super().fit(np.log(y), sample_weight)
        self.y_scale_ = min(self.y_scale_, _WIDEST)
        return self

    def encode(self, y: Array) -> Array:
        return np.log(y)[:, None] - self.y_loc_

    def log_jacobian(self, y: Array) -> Array:
        return np.log(y)

    def options(self) -> Array:
        return np.array([self.y_scale_])

    def _log_mean_unit(self) -> float:
        return self.y_scale_

"""The sinh-arcsinh distribution."""

from collections.abc import Hashable
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import kv

from skprob._typing import Array
from skprob.distributions._checks import quietly
from skprob.distributions._special import LOG_SQRT_2PI
from skprob.distributions._warped import WarpedNormal


class SinhArcsinh(WarpedNormal):
    """A skewed normal with tails of any weight.

    Y = loc + scale·sinh((asinh Z + skewness)·tailweight), for a standard normal Z. With no
    skewness and a tailweight of 1 it is ``Normal(loc, scale)``.

    Parameters
    ----------
    loc : float or array-like of shape (n,)
        The shift.
    scale : float or array-like of shape (n,)
        The width, positive.
    skewness : float or array-like of shape (n,)
        Above 0 the right tail is the longer one. This is not the third standardised moment.
    tailweight : float or array-like of shape (n,)
        Positive. Above 1 the tails are heavier than a normal's.
    index, name : optional
        The rows' labels and the target's name.

    Examples
    --------
    >>> from skprob.distributions import SinhArcsinh
    >>> SinhArcsinh(loc=0, scale=1, skewness=0.5, tailweight=1).quantile([0.1, 0.5, 0.9]).round(2)
    array([[-0.6 ,  0.52,  2.29]])
    """

    domains: ClassVar = {
        "loc": "real",
        "scale": "positive",
        "skewness": "real",
        "tailweight": "positive",
    }
    _range = -np.inf, np.inf
    loc: Array
    scale: Array
    skewness: Array
    tailweight: Array

    def __init__(
        self,
        loc: ArrayLike,
        scale: ArrayLike,
        skewness: ArrayLike,
        tailweight: ArrayLike,
        *,
        index: Any = None,
        name: Hashable = None,
    ) -> None:
        super().__init__(
            loc=loc, scale=scale, skewness=skewness, tailweight=tailweight, index=index, name=name
        )

    def _from_score(self, z: Array) -> Array:
        return self.loc + self.scale * np.sinh((np.arcsinh(z) + self.skewness) * self.tailweight)

    def _to_score(self, y: Array) -> Array:
        return np.sinh(np.arcsinh((y - self.loc) / self.scale) / self.tailweight - self.skewness)

    def _log_prob(self, y: Array) -> Array:
        z = self._to_score(y)
        slope = self.tailweight * np.hypot(self.scale, y - self.loc) / np.hypot(1, z)
        return np.where(np.isinf(z * z), -np.inf, -z * z / 2 - LOG_SQRT_2PI - np.log(slope))

    def _standard_mean(self) -> Array:
        return np.sinh(self.skewness * self.tailweight) * _mean_cosh(self.tailweight)

    def mean(self) -> Array:
        return self.loc + self.scale * self._standard_mean()

    def var(self) -> Array:
        mean_cosh = np.cosh(2 * self.skewness * self.tailweight) * _mean_cosh(2 * self.tailweight)
        return self.scale**2 * ((mean_cosh - 1) / 2 - self._standard_mean() ** 2)

    @quietly
    def entropy(self) -> Array:
        def entropy(rows: SinhArcsinh) -> Array:
            # The trapezoid rule converges exponentially against a normal weight.
            z = np.arange(-8, 8.1, 0.125)
            angle = (np.arcsinh(z[:, None]) + rows.skewness) * rows.tailweight
            log_slope = np.logaddexp(angle, -angle) - np.log(2 * np.hypot(1, z[:, None]))
            return 0.125 * np.exp(-z * z / 2 - LOG_SQRT_2PI) @ log_slope

        normal = np.log(self.scale * self.tailweight) + LOG_SQRT_2PI + 0.5
        return normal + self._by_blocks(entropy, 512)


def _mean_cosh(q: Array) -> Array:
    """E cosh(q·asinh Z)."""
    return np.exp(0.25 - LOG_SQRT_2PI) / 2 * (kv((q + 1) / 2, 0.25) + kv((q - 1) / 2, 0.25))

"""Student's t distribution."""

from collections.abc import Hashable
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtr, stdtrit

from skprob._typing import Array
from skprob.distributions._checks import quietly
from skprob.distributions._location_scale import SymmetricDistribution
from skprob.distributions._special import digamma_error, log1mexp, log_beta_tail, log_half_step


class StudentT(SymmetricDistribution):
    """Student's t distribution: p(y) ∝ (1 + z²/df)^(−(df + 1)/2), with z = (y − loc) / scale.

    The mean exists for df > 1, and is NaN otherwise. The variance is infinite for df ≤ 2, and the
    CRPS for df ≤ ½.

    Parameters
    ----------
    df : float or array-like of shape (n,)
        The degrees of freedom, positive. The fewer, the heavier the tails.
    loc : float or array-like of shape (n,)
        The centre.
    scale : float or array-like of shape (n,)
        The width, positive.
    index, name : optional
        The rows' labels and the target's name.

    Examples
    --------
    >>> from skprob.distributions import StudentT
    >>> StudentT(df=[2, 30], loc=0, scale=1).quantile(0.975).round(2)
    array([4.3 , 2.04])
    """

    domains: ClassVar = {"df": "positive", "loc": "real", "scale": "positive"}
    df: Array

    def __init__(
        self,
        df: ArrayLike,
        loc: ArrayLike,
        scale: ArrayLike,
        *,
        index: Any = None,
        name: Hashable = None,
    ) -> None:
        super().__init__(df=df, loc=loc, scale=scale, index=index, name=name)

    def _log_prob(self, y: Array) -> Array:
        return _log_density(self.df, self._standardise(y)) - np.log(self.scale)

    def _standard_logcdf(self, z: Array) -> Array:
        df, z = np.broadcast_arrays(self.df, z)
        tail = np.log(stdtr(df, -np.abs(z)))
        far = tail < -300
        if far.any():
            ratio = z[far] ** 2 / df[far]
            both = log_beta_tail(df[far] / 2, np.array(0.5), 1 / (1 + ratio), 1 / (1 + 1 / ratio))
            tail[far] = both - np.log(2)
        power_law = _log_tail_factor(df) - df * np.log(np.abs(z))
        tail = np.where(np.abs(z) > _power_law_start(df), power_law, tail)
        return np.where(z < 0, tail, log1mexp(tail))

    def _standard_ppf(self, q: Array) -> Array:
        tail = np.minimum(q, 1 - q)
        power_law = np.exp((_log_tail_factor(self.df) - np.log(tail)) / self.df)
        far = power_law > _power_law_start(self.df)
        return np.copysign(np.where(far, power_law, stdtrit(self.df, tail)), q - 0.5)

    def _crps(self, y: Array) -> Array:
        # At df = 1 two poles cancel, so the formula is taken just beside it.
        df = np.where(np.abs(self.df - 1) < 3e-8, 1 + 3e-8, self.df)
        z = self._standardise(y)
        peak = np.exp(_log_density(df, np.array(0.0)))
        fall = np.exp((1 - df) / 2 * _log1p_square(z / np.sqrt(df)))
        overlap = np.exp(log_half_step(df / 2) - log_half_step(df - 0.5))
        rest = 2 * df / (df - 1) * peak * (fall - overlap)
        return np.where(
            df > 0.5, (y - self.loc) * (2 * stdtr(df, z) - 1) + self.scale * rest, np.inf
        )

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Array:
        return self.loc + self.scale * rng.standard_t(self.df, shape)

    def mean(self) -> Array:
        return np.where(self.df > 1, self.loc, np.nan)

    @quietly
    def var(self) -> Array:
        return np.where(self.df > 2, self.scale**2 * self.df / (self.df - 2), np.inf)

    @quietly
    def entropy(self) -> Array:
        half = self.df / 2
        digamma_step = np.log1p(1 / self.df) - digamma_error(half + 0.5) + digamma_error(half)
        return (half + 0.5) * digamma_step - self._log_prob(self.loc)


def _log1p_square(x: Array) -> Array:
    return np.where(np.abs(x) < 1e100, np.log1p(x * x), 2 * np.log(np.abs(x)))


def _log_density(df: Array, z: Array) -> Array:
    log_peak = log_half_step(df / 2) - np.log(np.pi * df) / 2
    return log_peak - (df + 1) / 2 * _log1p_square(z / np.sqrt(df))


def _power_law_start(df: Array) -> Array:
    """Beyond this z, a tail is factor·z^(−df) to rounding, and SciPy's may overflow."""
    return 1e8 * (1 + df)


def _log_tail_factor(df: Array) -> Array:
    return _log_density(df, np.array(0.0)) + (df - 1) / 2 * np.log(df)

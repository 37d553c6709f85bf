"""The multivariate normal family: a mean vector and a full covariance for each row."""

import math
from typing import ClassVar, Self

import numpy as np
from scipy.linalg import solve_triangular

from skprob._jit import in_place
from skprob._typing import Array, Sides
from skprob.distributions import MultivariateNormal
from skprob.families._robust import winsorised
from skprob.families._special import HALF_LOG_TWO_PI
from skprob.families._stretching import StretchingFamily, located
from skprob.families.base import _LOG_SCALE, Stage, bounded, kernel
from skprob.families.normal import NormalFamily

_MAX_OUTPUTS = 64
_COEFFICIENT = (-100.0, 100.0)


@in_place
def _rows(
    raw: Array, y: Array, options: Array, weighs: bool, nll: Array, grad: Array, scratch: Array
) -> None:
    """The gradient of each output's term is weighted by its scale, if it `weighs`."""
    k = y.shape[1]
    residual, coefficient, slope = scratch[:k], scratch[k : 2 * k], scratch[2 * k : 3 * k]
    usual, loc_slope = scratch[3 * k : 4 * k], scratch[4 * k : 5 * k]
    for j in range(k):
        usual[j] = 0.0
        for i in range(len(raw) if weighs else 0):
            usual[j] += math.exp(bounded(raw[i, k + j], *_LOG_SCALE)[0]) / len(raw)
    for i in range(len(raw)):
        nll[i] = k * HALF_LOG_TWO_PI
        for j in range(k):
            first = 2 * k + j * (j - 1) // 2  # of output j's coefficients
            loc, loc_slope[j] = located(raw[i, j], options, j)
            residual[j] = surprise = y[i, j] - loc
            for m in range(j):
                coefficient[m], slope[m] = bounded(raw[i, first + m], *_COEFFICIENT)
                surprise -= coefficient[m] * residual[m]
            log_scale, scale_slope = bounded(raw[i, k + j], *_LOG_SCALE)
            precision = math.exp(-log_scale)
            z = surprise * precision
            nll[i] += 0.5 * z * z + log_scale
            weight = 1 / (precision * usual[j]) if weighs else 1.0
            pull = weight * z * precision
            grad[i, j] = -pull * loc_slope[j]
            grad[i, k + j] = weight * (1.0 - z * z) * scale_slope
            for m in range(j):
                grad[i, m] += pull * coefficient[m] * loc_slope[m]
                grad[i, first + m] = -pull * residual[m] * slope[m]


@kernel
def _multivariate_normal(
    raw: Array, y: Array, options: Array, nll: Array, grad: Array, scratch: Array
) -> None:
    _rows(raw, y, options, False, nll, grad, scratch)


@kernel
def _weighted(
    raw: Array, y: Array, options: Array, nll: Array, grad: Array, scratch: Array
) -> None:
    """As `weight_by_scale` does for one output."""
    _rows(raw, y, options, True, nll, grad, scratch)


class MultivariateNormalFamily(StretchingFamily):
    """Several real outputs whose noise is correlated. At most 64 of them.

    Each output's residual r = y − loc is regressed on those before it, which gives every
    covariance exactly once and needs no matrix inverse: NLL = Σⱼ ½ zⱼ² + log sⱼ + ½ log 2π, where
    zⱼ = (rⱼ − Σₘ cⱼₘ rₘ) / sⱼ over m < j. The network predicts loc, log s and c, which is
    k (k + 3) / 2 numbers for k outputs. Then scale_tril = (I − c)⁻¹ diag(s).

    Parameters
    ----------
    constant : {"loc", "scale_tril"} or list of them, optional
        The parameters that are learned once for all rows.

    Attributes
    ----------
    column_locs_, column_scales_ : ndarray of shape (k,)
        The centre and spread of each output.

    Examples
    --------
    One covariance for all rows:

    >>> MultivariateNormalFamily(constant="scale_tril")
    MultivariateNormalFamily(constant='scale_tril')
    """

    name = "multivariate_normal"
    parameters = ("loc", "scale_tril")
    kernel = _multivariate_normal
    widening: ClassVar = {}
    _has_own_spread = True
    multivariate = True

    def validate(self, y: Array, label: str = "y") -> Array:
        if y.ndim != 2:
            raise ValueError(
                f"The {self.name} family needs a column for each output, but {label} has shape "
                f"{y.shape}. Use family='normal' for one output."
            )
        if y.shape[1] > _MAX_OUTPUTS:
            raise ValueError(
                f"{label} has {y.shape[1]:,} columns, and the limit for a full covariance is "
                f"{_MAX_OUTPUTS}. Use family='normal', which takes the outputs as independent."
            )
        return super().validate(y, label)

    def fit(self, y: Array, sample_weight: Array) -> Self:
        marginals = [NormalFamily().fit(column, sample_weight) for column in y.T]
        self.column_locs_ = np.array([marginal.y_loc_ for marginal in marginals])
        self.column_scales_ = np.array([marginal.y_scale_ for marginal in marginals])
        return self

    def encode(self, y: Array) -> Array:
        return (y - self.column_locs_) / self.column_scales_

    def log_jacobian(self, y: Array) -> Array:
        return np.full(len(y), np.log(self.column_scales_).sum())

    def raw_names(self) -> list[str]:
        k = len(self.column_locs_)
        return ["loc"] * k + ["scale_tril"] * (k * (k + 1) // 2)

    def start(self, encoded: Array, sample_weight: Array) -> Array:
        n, k = encoded.shape
        values = winsorised(encoded)
        loc = self._raw_for(np.average(values, axis=0, weights=sample_weight))
        cov = np.atleast_2d(np.cov(values.T, aweights=sample_weight, bias=True))
        # The ridge keeps it invertible with few rows, or with an output that repeats another.
        tril = np.linalg.cholesky(cov + np.diag(cov.diagonal() * k / n + 1e-9))
        inverse = solve_triangular(tril / tril.diagonal(), np.eye(k), lower=True)
        return np.concatenate([loc, np.log(tril.diagonal()), -inverse[np.tril_indices(k, -1)]])

    def distribution(self, raw: Array) -> MultivariateNormal:
        k = len(self.column_locs_)
        loc, log_scale, coefficients = np.split(raw, [k, 2 * k], axis=1)
        tril = np.exp(bounded(log_scale, *_LOG_SCALE)[0])[:, :, None] * np.eye(k)
        for j in range(1, k):
            first = j * (j - 1) // 2
            on_earlier = bounded(coefficients[:, first : first + j], *_COEFFICIENT)[0]
            tril[:, j] += np.einsum("nm,nmk->nk", on_earlier, tril[:, :j])
        loc = self.column_locs_ + self.column_scales_ * self._located(loc)[0]
        return MultivariateNormal(loc, self.column_scales_[:, None] * tril)

    def _training_stages(self) -> list[Stage]:
        """A subclass may have a kernel of its own."""
        stages = super()._training_stages()
        return [(_weighted if loss is _multivariate_normal else loss, own) for loss, own in stages]

    def _widened(self, raw: Array, amounts: Array) -> Array:
        is_scale = np.arange(raw.shape[-1]) // len(self.column_locs_) == 1
        return raw + amounts[:, None] * is_scale

    def _over_noise(self, raw: Array, variance: Array, sides: Sides) -> Array:
        noise = (self.pool(raw).params["scale_tril"] ** 2).sum(axis=2) / self.column_scales_**2
        k = noise.shape[1]
        slope = self._located(raw[..., :k].mean(axis=0))[1]
        return np.asarray(np.mean(variance[:, :k] * slope**2 / noise, axis=1))

"""Zero inflation: any count, positive or proportion family, with extra zeros."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self, cast

import numpy as np
from scipy.special import expit, logit

from skprob._typing import Array, Sides
from skprob._warn import warn
from skprob.distributions import UnivariateDistribution, ZeroInflated
from skprob.families._special import split_logit
from skprob.families.base import Family, Stage, _PooledFamily, bounded, kernel
from skprob.families.support import Support

_STEP = 1e-3
_LOGIT = (-30.0, 16.0)


@kernel
def _inflate(raw: Array, y: Array, options: Array, nll: Array, grad: Array, scratch: Array) -> None:
    """Rewrite the base's loss and gradient. The last raw output and y column are this stage's."""
    base_has_zeros, last = options[0], raw.shape[1] - 1
    for i in range(len(raw)):
        zero_logit, slope = bounded(raw[i, last], *_LOGIT)
        zero_prob, _, log_zero_prob, log_rest = split_logit(zero_logit)
        if not y[i, y.shape[1] - 1]:
            nll[i] -= log_rest
            grad[i, last] = zero_prob * slope
        elif base_has_zeros:
            # Given a zero: the chances that it is an extra one, and that the base made it.
            extra, ordinary, log_extra, _ = split_logit(zero_logit + nll[i])
            nll[i] = log_extra - log_zero_prob
            for k in range(last):
                grad[i, k] *= ordinary
            grad[i, last] = (zero_prob - extra) * slope
        else:
            nll[i] = -log_zero_prob
            for k in range(last):
                grad[i, k] = 0.0
            grad[i, last] = (zero_prob - 1.0) * slope


class ZeroInflatedFamily(_PooledFamily[ZeroInflated]):
    """A target that is zero with probability zero_prob, and otherwise follows a base family.

    NLL = −log(zero_prob + (1 − zero_prob) P(0)) at zero, and −log(1 − zero_prob) + the base's NLL
    elsewhere. P(0) is the base's own chance of a zero, which only counts have. The network
    predicts the base's raw outputs, then logit zero_prob. Members' zero_prob is averaged.

    Parameters
    ----------
    base : str or Family, default="poisson"
        A family of counts, positive numbers or proportions. Its options can be set and searched
        as ``base__<option>``, also when it is a name.
    constant : str or list of str, optional
        The parameters that are learned once for all rows: "zero_prob", or any of the base's.

    Attributes
    ----------
    base_ : Family
        The fitted base.

    Examples
    --------
    >>> family = ZeroInflatedFamily("gamma")
    >>> family.name, family.parameters
    ('zero_inflated_gamma', ('mean', 'concentration', 'zero_prob'))
    """

    kernel = _inflate
    scaling = None
    _inflatable = False

    def __init__(
        self, base: str | Family = "poisson", constant: str | Sequence[str] | None = None
    ) -> None:
        self.base = base
        self.constant = constant

    @property
    def name(self) -> str:  # type: ignore[override]
        return f"zero_inflated_{self._new_base().name}"

    @property
    def parameters(self) -> tuple[str, ...]:  # type: ignore[override]
        return (*self._new_base().parameters, "zero_prob")

    @property
    def support(self) -> Support:  # type: ignore[override]
        support = self._new_base().support
        if support.includes_lower:
            return support
        return replace(support, description=f"zeros or {support.description}", includes_lower=True)

    @property
    def takes_exposure(self) -> bool:  # type: ignore[override]
        return self._new_base().takes_exposure

    @property
    def _total_slack(self) -> float | None:  # type: ignore[override]
        return self._new_base()._total_slack

    def set_params(self, **params: Any) -> Self:
        """Set options. A base that is a name becomes an object when one of its own is set."""
        if any(key.startswith("base__") for key in params):
            self.base = params.pop("base", self.base)
            self.base = self._new_base()
        return super().set_params(**params)

    def fit(self, y: Array, sample_weight: Array) -> Self:
        base = self._new_base()
        rows = base.support.contains(y)
        if not rows.any():
            raise ValueError(
                f"y is zero in every row, so the {self.name} family cannot learn what its other "
                "values are like. Add rows where it is not zero."
            )
        if 1 < rows.sum() < len(y) and self._is_flat(y):
            warn(
                f"y is either 0 or {y[rows][0]:g}. The {self.name} family then shrinks onto that "
                "value, and may learn nothing of the zeros. Use 'histogram', or a classifier."
            )
        # The base must know what is constant, or its pooling would let that vary with X.
        base.constant = [name for name in self._constant_names() if name != "zero_prob"] or None
        self.base_ = base.fit(y[rows], sample_weight[rows])
        return self

    def encode(self, y: Array) -> Array:
        rows = (y != 0) | self.base_.support.includes_lower
        columns = self.base_.encode(y[rows])
        encoded = np.zeros((len(y), columns.shape[1] + 1))
        encoded[rows, :-1], encoded[:, -1] = columns, y == 0
        return encoded

    def log_jacobian(self, y: Array) -> Array:
        jacobian = np.zeros(len(y))
        jacobian[y != 0] = self.base_.log_jacobian(y[y != 0])
        return jacobian

    def raw_names(self) -> list[str]:
        return [*self.base_.raw_names(), "zero_prob"]

    def options(self) -> Array:
        return np.array([float(self.base_.support.includes_lower)])

    def start(self, encoded: Array, sample_weight: Array) -> Array:
        columns, zero = encoded[:, :-1], encoded[:, -1] == 1
        extra = zero.astype(np.float64)  # each row's chance of being an extra zero
        if zero.all():
            return np.append(np.zeros(len(self.base_.raw_names())), math.log(2 * len(zero)))
        # Rounds of expectation-maximisation, which hand a count base its share of the zeros.
        for rounds_left in reversed(range(5 if self.base_.support.includes_lower else 1)):
            rows = extra < 1
            start = self.base_.start(columns[rows], (sample_weight * (1 - extra))[rows])
            share = np.average(extra, weights=sample_weight)
            zero_logit = logit((share * len(zero) + 0.5) / (len(zero) + 1))
            if rounds_left and zero.any():
                raw = np.tile(start, (zero.sum(), 1))
                raw[:, 0] += columns[zero, 1] if self.base_.takes_exposure else 0.0
                extra[zero] = expit(zero_logit - self.base_.distribution(raw).log_prob(0))
        return np.append(start, zero_logit)

    def pool(self, raw: Array) -> ZeroInflated:
        zero_prob = expit(bounded(raw[..., -1], *_LOGIT)[0]).mean(axis=0)
        return ZeroInflated(zero_prob, cast(UnivariateDistribution, self.base_.pool(raw[..., :-1])))

    def _suits(self, y: Array) -> bool:
        has_zeros = y.any() and not y.all()
        return bool(has_zeros) and not self._is_flat(y) and self._new_base()._suits(y[y != 0])

    def _is_flat(self, y: Array) -> bool:
        """Whether a base with a density would have to shrink onto one value."""
        return not (self.support.integer or np.ptp(y[y != 0]))

    def _has_log_mean(self) -> bool:
        return self._new_base()._has_log_mean()

    def _log_mean_unit(self) -> float:
        return self.base_._log_mean_unit()

    def _widening(self) -> Array:
        return np.pad(self.base_._widening(), [(0, 0), (0, 1)])

    def _pools_by_mean(self) -> bool:
        return self.base_._pools_by_mean()

    def _most_doubt(self) -> float:
        return self.base_._most_doubt()

    def _over_noise(self, raw: Array, variance: Array, sides: Sides) -> Array:
        return self.base_._over_noise(raw[..., :-1], variance[:, :-1], sides)

    def _locating(self) -> Array:
        return np.append(self.base_._locating(), False)

    def _raising(self, raw: Array, sides: Sides, shares: Array) -> Array:
        """The zeros and the base each move as far as the total gains for the NLL that it costs.

        Otherwise a few zeros too many would be paid for by moving a narrow base off its data.
        """
        before, after = (
            cast(Any, self._pooled(raw + step * self._locating(), sides)) for step in (0, _STEP)
        )
        mean, rest = before.base.mean(), shares * (1 - before.zero_prob)
        with np.errstate(all="ignore"):
            slope, doubt = (after.base.mean() - mean) / _STEP, rest * before.zero_prob
            of_base = rest @ slope / (rest @ (slope / before.base.std()) ** 2)
            direction = np.append(of_base * self.base_._locating(), -(doubt @ mean) / doubt.sum())
            direction /= np.abs(direction).max()
        return direction if np.isfinite(direction).all() else self._locating()

    def _stages(self) -> list[Stage]:
        return [*self.base_._stages(), *super()._stages()]

    def _training_stages(self) -> list[Stage]:
        return [*self.base_._training_stages(), *super()._stages()]

    def _constant_names(self) -> list[str]:
        return [*self._new_base()._constant_names(), *super()._constant_names()]

    def _new_base(self) -> Family:
        from skprob.families._registry import make_family  # The registry imports this module.

        base = make_family(self.base)
        if base.support.lower != 0 or not base._inflatable:
            raise ValueError(
                f"The {base.name} family cannot be zero-inflated. Choose a base for counts, "
                "positive numbers or proportions, such as 'poisson', 'gamma' or 'beta'."
            )
        return base

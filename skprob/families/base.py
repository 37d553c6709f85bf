"""What every family is made of."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, ClassVar, Generic, Literal, Self, TypeVar, cast

import numpy as np
from sklearn.base import BaseEstimator

from skprob._format import defaults_of, stamped, unstamped
from skprob._jit import KERNEL_SIGNATURE, Compiled, jitable
from skprob._typing import Array, Sides
from skprob.distributions import Distribution
from skprob.families._measured import measured_location, measured_over_noise, measured_widening
from skprob.families._robust import narrowing, quantiles
from skprob.families.support import REAL, Support

Stage = tuple[Compiled, Array]
_D = TypeVar("_D", bound=Distribution)

_LOG_SCALE = (-11.0, 16.0)  # the bounds of a log scale, in units of y's own spread
_LEVEL_AT = 0.97  # of the most doubt, toward which a log-normal's mean would creep for ever
_MOST_WIDENING = 9.0  # an amount of widening that stays within those bounds


def kernel(function: Callable[..., None]) -> Compiled:
    """Make a family's fused loss-and-gradient kernel from a function that Numba can compile.

    The function is ``f(raw, y, options, nll, grad, scratch)``, all float64 arrays. For each row
    ``i`` of the network's outputs ``raw`` (rows, k) and of the encoded target ``y`` (rows, m), it
    writes the unweighted negative log-likelihood to ``nll[i]`` and its derivatives with respect
    to ``raw[i]`` to ``grad[i]``. ``options`` comes from `Family.options`, and ``scratch`` is
    room for 4·(k + m) numbers, so that a kernel need not allocate.

    It is compiled on first use and cached on disk.
    """
    return Compiled(function, KERNEL_SIGNATURE)


@jitable
def bounded(raw: Any, lower: float, upper: float) -> tuple[Any, Any]:
    """A link that keeps a raw output in range, for kernels and for NumPy arrays alike.

    It is the identity between `lower` and `upper`. Beyond them it levels off smoothly, within 1
    of the bound, so that a gradient always leads back.

    Returns
    -------
    value, slope : float or ndarray
        The bounded output, and its derivative with respect to `raw`.

    Examples
    --------
    >>> [float(part) for part in bounded(6.0, -5.0, 5.0)]
    [5.5, 0.25]
    """
    inside = np.minimum(np.maximum(raw, lower), upper)
    excess = raw - inside
    damping = 1.0 / (1.0 + np.abs(excess))
    return inside + excess * damping, damping * damping


class Family(BaseEstimator):
    """How a network learns one kind of distribution.

    A subclass sets the attributes below and defines `distribution`. The other methods have
    defaults that suit a target of one number, with one raw output for each parameter.

    Parameters
    ----------
    constant : str or list of str, optional
        The parameters that are learned once for all rows, and so do not depend on X.

    Attributes
    ----------
    name : str
        What messages and tables call the family.
    parameters : tuple of str
        The parameters that the network predicts, in the order of its raw outputs.
    kernel
        The loss and its gradient, made with `skprob.families.kernel`.
    support : Support
        The values that y may take.
    scaling : {"location-scale", "scale", None}
        How y is brought near 1 for the kernel, which sees ``(y - y_loc_) / y_scale_``.
    multivariate : bool
        Whether y is a matrix (n, k) that the family models as a whole, not a vector (n,).
    takes_exposure : bool
        Whether raw output 0 is a log mean, to which the kernel adds column 1 of the encoded y.
    widening : dict, optional
        The parameter that sets the spread, and the shift in its raw output that makes the
        distribution about e times as wide: ``{"sd": 1}`` for a log standard deviation, and
        ``{"precision": -2}`` for a log precision. It is how a fit corrects a network that has
        grown too sure. ``{}`` says that there is none. By default it is measured from
        `distribution`.
    """

    name: ClassVar[str]
    parameters: ClassVar[tuple[str, ...]]
    kernel: ClassVar[Compiled]
    support: ClassVar[Support] = REAL
    scaling: ClassVar[Literal["location-scale", "scale"] | None] = "location-scale"
    multivariate: ClassVar[bool] = False
    takes_exposure: ClassVar[bool] = False
    widening: ClassVar[dict[str, float] | None] = None
    _location: ClassVar[str | None] = None  # the parameter that moves y; by default it is measured
    # The share by which the predicted total may miss y's before the location is moved to mend it.
    # None leaves the total alone, as a family that is chosen for its robustness must.
    _total_slack: ClassVar[float | None] = None
    _is_amount: ClassVar[bool] = False  # whether raw output 0 only changes y's unit
    _steering: tuple[Stage, ...] = ()  # run after the loss, in stochastic training only
    _exact_steering: tuple[Stage, ...] = ()  # in its place, if y is not censored
    _has_own_spread: ClassVar[bool] = False  # which `_settle` or `_widened` sets, not `widening`
    _takes_censored = True  # if y is one number, on a line
    _inflatable: ClassVar[bool] = True  # with extra zeros, if its support starts there
    _takes_trials: ClassVar[bool] = False
    _tried_by_auto: ClassVar[bool] = False

    def __init__(self, constant: str | Sequence[str] | None = None) -> None:
        self.constant = constant

    def validate(self, y: Array, label: str = "y") -> Array:
        """Return y as the family works with it, or raise a ValueError that calls it `label`."""
        return self.support.check(y, label, self.name)

    def fit(self, y: Array, sample_weight: Array) -> Self:
        """Learn from a validated y how to scale it. One wild value does not move the result."""
        self.y_loc_, self.y_scale_ = 0.0, 1.0
        if self.scaling == "location-scale":
            lower, self.y_loc_, upper = np.quantile(y, [0.25, 0.5, 0.75]).tolist()
            self.y_scale_ = (upper - lower) / 1.35 or _spread_of_ties(y - self.y_loc_)
            if (share := narrowing(y, sample_weight, self.y_loc_, self.y_scale_)) < 1:
                self.y_loc_ = float(quantiles(y, sample_weight, 0.5))
                self.y_scale_ *= share
        elif self.scaling == "scale":
            self.y_scale_ = float(np.median(y)) or 1.0
        return self

    def encode(self, y: Array) -> Array:
        """The columns (n, m) that the kernel reads as ``y``."""
        scaled = (y - self.y_loc_) / self.y_scale_
        if self.takes_exposure:
            return np.column_stack([scaled, np.zeros(len(y))])
        return scaled[:, None]

    def log_jacobian(self, y: Array) -> Array:
        """What to add to the kernel's loss for each row, to get the NLL in y's own units."""
        return np.full(len(y), np.log(self.y_scale_))

    def raw_names(self) -> list[str]:
        """The parameter that each raw output feeds."""
        return list(self.parameters)

    def start(self, encoded: Array, sample_weight: Array) -> Array:
        """The raw outputs (k,) that training starts from: roughly the fit that ignores X."""
        return np.zeros(len(self.raw_names()))

    def options(self) -> Array:
        """The numbers that the kernel reads as ``options``."""
        return np.zeros(0)

    def distribution(self, raw: Array) -> Distribution:
        """The distributions, in y's own units, that raw outputs (n, k) stand for."""
        raise NotImplementedError

    def pool(self, raw: Array) -> Distribution:
        """One distribution a row from all the members' raw outputs (members, n, k)."""
        return self.distribution(raw.mean(axis=0))

    def _suits(self, y: Array) -> bool:
        """Whether ``family="auto"`` should try it on these numbers."""
        return self._tried_by_auto and bool(self.support.contains(y).all())

    def _has_log_mean(self) -> bool:
        """Whether raw output 0 is linear in the log of the mean, so that exposure can apply."""
        return self.takes_exposure or self._is_amount

    def _has_explosive_mean(self) -> bool:
        """Whether the mean grows exponentially with the spread, as a log-normal's does."""
        return bool(self._has_log_mean() and self._total_slack)

    def _log_mean_unit(self) -> float:
        """The rise in that log mean for each unit of the raw output."""
        return 1.0

    def _exposure(self, sides: Sides) -> Array | None:
        """The rows' exposure, if it multiplies this family's mean."""
        applies = self._has_log_mean() and not getattr(self, "ignores_exposure_", False)
        return sides.get("exposure") if applies else None

    def _most(self, sides: Sides) -> Array | float:
        """The largest count in each row, where side values set one."""
        return np.inf

    def _per_unit(self, y: Array, sides: Sides) -> Array:
        """y as `fit` and `encode` see it. An amount, unlike a count, is divided by exposure."""
        exposure = self._exposure(sides)
        return y if exposure is None or self.takes_exposure else y / exposure

    def _for_censored(self) -> "Family":
        """The unfitted family that learns this one's distribution from a censored y."""
        return self

    def _fit_censored(self, y: Array, stand_ins: Array, sample_weight: Array) -> Self:
        """`fit`, for a censored y with one value to stand in for each row."""
        return self.fit(stand_ins, sample_weight)

    def _encoded(self, y: Array, sides: Sides) -> Array:
        """`encode`, for rows with these side values."""
        encoded = self.encode(self._per_unit(y, sides))
        if self.takes_exposure and (exposure := self._exposure(sides)) is not None:
            encoded[:, 1] = np.log(exposure)
        return encoded

    def _log_jacobian(self, y: Array, sides: Sides) -> Array:
        """`log_jacobian`, for rows with these side values."""
        if (per_unit := self._per_unit(y, sides)) is y:
            return self.log_jacobian(y)
        return self.log_jacobian(per_unit) + np.log(sides["exposure"]) * (y != 0)

    def _pooled(self, raw: Array, sides: Sides) -> Distribution:
        """`pool`, for rows with these side values."""
        if (exposure := self._exposure(sides)) is not None:
            raw = raw.copy()
            raw[..., 0] += np.log(exposure) / self._log_mean_unit()
        return self.pool(raw)

    def _stages(self) -> list[Stage]:
        """The kernels that make the loss, each with its options. One may rewrite the last's."""
        return [(self.kernel, self.options())]

    def _training_stages(self) -> list[Stage]:
        """The stages for stochastic training, which may reweight the gradient, never the loss."""
        return [*self._stages(), *self._steering]

    def _uncensored_stages(self) -> list[Stage]:
        """Those for a y that is known exactly. No subclass inherits them, as they may read y."""
        if "_exact_steering" in vars(type(self)):
            return [*self._stages(), *self._exact_steering]
        return self._training_stages()

    def _widening(self) -> Array:
        """How to make the distribution less sure: each raw output's shrinkage and shift."""
        if self.widening is None or not self.widening.keys() <= set(self.parameters):
            return self._measured_widening  # A subclass may have renamed what its base declared.
        shifts = [self.widening.get(name, 0.0) for name in self.raw_names()]
        return np.array([np.zeros(len(shifts)), shifts])

    @cached_property
    def _measured_widening(self) -> Array:
        return measured_widening(self)

    def _widened(self, raw: Array, amounts: Array) -> Array:
        """Raw outputs (..., n, k) whose distributions are about exp(amounts) (n,) times as wide."""
        shrinkage, shift = self._widening()
        return raw * np.exp(-amounts[:, None] * shrinkage) + amounts[:, None] * shift

    def _doubted(self, raw: Array, variance: Array, leverage: Array, sides: Sides) -> Array:
        """The members' raw outputs, widened for doubt about the location, whatever its source.

        `variance` (n, k) is that of the location's raw outputs, and `leverage` (n,) is more of it,
        as a multiple of the noise's. A spread that is held constant stays so.
        """
        if not self._has_spread(varying=True):
            return raw
        if (limit := self._most_doubt()) == np.inf:
            ratio = self._over_noise(raw, variance, sides) + leverage
        else:
            at_limit = np.broadcast_to(self._locating() * limit**2, raw[0].shape)
            most = self._over_noise(raw, at_limit, sides)
            ratio = most * variance.max(axis=1) / limit**2 + leverage
            ratio = most * np.minimum(ratio / (most + ratio + 1e-300), _LEVEL_AT)
        return self._with_more_variance(raw, ratio)

    def _blurred(self, raw: Array, variance: Array, sides: Sides) -> Array:
        """Widened by all of a `variance` that the location does have, and is no mere allowance."""
        return self._with_more_variance(raw, self._over_noise(raw, variance, sides))

    def _with_more_variance(self, raw: Array, ratio: Array) -> Array:
        """With `ratio` (n,) times the noise's variance added to it."""
        return self._widened(raw, np.minimum(0.5 * np.log1p(ratio), _MOST_WIDENING))

    def _most_doubt(self) -> float:
        """The standard deviation of the raw location at which doubt levels off.

        Where y has an end, more than a factor of e in its mean or its odds would pile y up there.
        Its median or its mean would run away, and an interval could shrink to nothing.
        """
        return 1 / self._log_mean_unit() if self._has_log_mean() else np.inf

    def _holds_shape(self) -> bool:
        """Whether only the location goes on beyond the data, as a spread could do such harm too."""
        return self._has_explosive_mean() or self._most_doubt() < np.inf

    def _pools_by_mean(self) -> bool:
        """Whether `pool` takes the mean of the raw location and spread, blind to disagreement.

        A family from outside the package is left so, as its moments may take an integral a row.
        """
        is_known = self._location in self.parameters
        return is_known and type(self).pool is Family.pool and not self._widening()[0].any()

    def _with_disagreement(self, raw: Array, sides: Sides) -> Array:
        """The members' raw outputs, widened until their mean is about as wide as their mixture."""
        if len(raw) == 1 or not (self._pools_by_mean() and self._has_spread(varying=True)):
            return raw
        shift = self._widening()[1]
        if shift.any():  # The mean of their variances is more than that of their logs gives.
            log_widths = (raw - raw.mean(axis=0)) @ shift / (shift @ shift)
            gap = (np.logaddexp.reduce(2 * log_widths) - np.log(len(raw))) / 2
            raw = self._widened(raw, np.minimum(gap, _MOST_WIDENING))
        return self._doubted(raw, raw.var(axis=0) * self._locating(), np.zeros(raw.shape[1]), sides)

    def _has_spread(self, varying: bool = False) -> bool:
        widens = self._widened(np.ones((1, len(self.raw_names()))), np.ones(1))[0] != 1
        held = np.isin(self.raw_names(), self._constant_names() if varying else [])
        return bool(widens.any() and not (widens & held).any())

    def _has_only_logits(self) -> bool:
        """Whether it is made less sure by shrinking its raw outputs, and by nothing else."""
        shrinkage, shift = self._widening()
        return bool(shrinkage.any() and not shift.any())

    def _over_noise(self, raw: Array, variance: Array, sides: Sides) -> Array:
        """What a `variance` (n, k) of the members' outputs adds to y's, as a multiple of it."""
        return measured_over_noise(self, raw, variance, sides)

    def _reach(self, y: Array) -> None:
        """Prepare for a network with hidden layers, which may use a link that a GLM must not."""

    def _locating(self) -> Array:
        """Which raw outputs are the location's."""
        if self._location not in self.parameters:
            return measured_location(self)
        return np.array(self.raw_names()) == self._location

    def _centre(self, raw: Array) -> Array:
        """The members' mean raw outputs (n, k), of which the location's say where y lies."""
        return np.asarray(raw.mean(axis=0))

    def _level(self, raw: Array, sides: Sides) -> Array:
        """The members' location (n, k), which another fit's could be moved to, or else zero.

        Logits have none, and nor has a location in several parts: they also say how sure a fit is.
        """
        moves = self._locating() & (self._widening()[0] == 0)
        level = raw.mean(axis=0)
        if self._has_explosive_mean() and self._has_log_mean():  # Two fits differ in spread.
            dist: Any = self._pooled(raw, sides)
            level = np.log(dist.mean())[:, None] / self._log_mean_unit()
        return np.where(moves & (self.multivariate or moves.sum() == 1), level, 0)

    def _raising(self, raw: Array, sides: Sides, shares: Array) -> Array:
        """The direction (k,) in which to move these rows' raw outputs, to change their total."""
        return self._locating()

    def _settle(self, loss: float) -> None:
        """Fix what the network does not learn, given the kernel's mean loss on held-out rows."""

    def _settled_loss(self) -> float:
        """The loss at which `_settle` would change nothing."""
        return 0.0

    def _widen_settled(self, amount: float) -> None:
        """Make a spread that `_settle` has fixed exp(amount) times as wide."""

    def _rescored(self, loss: Array) -> Array:
        """Mean losses of the kernel, as they stand after `_settle`."""
        return loss

    def _constant_names(self) -> list[str]:
        names = [self.constant] if isinstance(self.constant, str) else list(self.constant or [])
        if unknown := [name for name in names if name not in self.parameters]:
            raise ValueError(
                f"constant={self.constant!r} names {unknown[0]!r}, which is no parameter of the "
                f"{self.name} family. Choose from {list(self.parameters)}."
            )
        return names

    def __getstate__(self) -> dict[str, Any]:
        return stamped({k: v for k, v in vars(self).items() if k != "_measured_widening"})

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(defaults_of(type(self)) | unstamped(state))


class _PooledFamily(Family, Generic[_D]):
    """A family that defines `pool`, of which one member's distribution is a special case."""

    def distribution(self, raw: Array) -> _D:
        return cast(_D, self.pool(raw[None]))


def _spread_of_ties(deviation: Array) -> float:
    """Stand in for the standard deviation where most values are equal, ignoring wild ones."""
    sizes = np.abs(deviation[deviation != 0])
    return float(np.median(sizes) * np.sqrt(len(sizes) / len(deviation))) if len(sizes) else 1.0

"""The contract that every family keeps, as checks that can be run on a new one."""

import copy
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from skprob._typing import Array
from skprob.distributions._checks import generator
from skprob.families.base import Family, Stage

_ROWS = 200


def check_family(family: Family, y: ArrayLike, *, random_state: int | None = 0) -> None:
    """Check that a family keeps its contract with the estimators.

    A copy of the family is fitted to `y`, and tried on rows of it at random raw outputs:

    - `encode`, `log_jacobian`, `raw_names` and `start` give finite results of the right shape.
    - The kernel writes every result, changes no input, and treats each row on its own.
    - Its loss, plus `log_jacobian`, is minus the distribution's ``log_prob``.
    - Its gradient agrees with finite differences, for raw outputs out to ±100. There the loss
      and the gradient are still finite, and the distribution can still be made.
    - Exposure, if the family takes it, is added to raw output 0.
    - Pooling identical members changes nothing, and a ``constant=`` parameter stays constant.
    - A stored and restored family gives the same distribution.

    Parameters
    ----------
    family : Family
        The family to check. It is left as it is.
    y : array-like of shape (n,), or (n, k) for a multivariate family
        Typical values of the target.
    random_state : int or None, default=0
        Seeds the choice of rows and raw outputs.

    Raises
    ------
    AssertionError
        At the first check that fails, saying what was found and where.

    Examples
    --------
    >>> from skprob.families import NormalFamily, check_family
    >>> check_family(NormalFamily(), [1.2, 0.7, 3.1, 2.4])
    """
    if not isinstance(family, Family):
        raise ValueError(f"{family!r} is no Family object. Pass one, such as NormalFamily().")
    trial = _Trial(family, np.asarray(y), generator(random_state))
    _check_shapes(trial)
    _check_rows(trial)
    _check_loss(trial)
    for raw in trial.near_and_far():
        _check_finite(trial, raw)
        _check_gradient(trial, raw)
    _check_exposure(trial)
    _check_pooling(trial)
    _check_storage(trial)


def _run_stages(stages: list[Stage], raw: Array, encoded: Array) -> tuple[Array, Array]:
    """The loss and its gradient. Whatever a kernel reads before writing it is NaN."""
    nll, grad = np.full(len(raw), np.nan), np.full(raw.shape, np.nan)
    scratch = np.full(4 * (raw.shape[1] + encoded.shape[1]), np.nan)
    for kernel, options in stages:
        kernel(raw, encoded, np.array(options, dtype=np.float64), nll, grad, scratch)
    return nll, grad


class _Trial:
    """A fitted family, some rows of y, and raw outputs for them near the start values."""

    def __init__(self, family: Family, y: Array, rng: np.random.Generator) -> None:
        self.family, self.rng = clone(family), rng
        self.all_y = self.family.validate(y)
        self.family.fit(self.all_y, np.ones(len(y)))
        self.y = self.all_y[rng.integers(len(y), size=_ROWS)]
        self.encoded = np.array(self.family.encode(self.y), dtype=np.float64)
        self.require(
            self.encoded.ndim == 2 and len(self.encoded) == _ROWS,
            f"encode must return (rows, columns), not {self.encoded.shape} for {_ROWS} rows",
        )
        self.start = self.family.start(self.family.encode(self.all_y), np.ones(len(y)))
        self.raw = self.start + rng.normal(scale=0.5, size=(_ROWS, np.size(self.start)))

    def near_and_far(self) -> Iterator[Array]:
        """The usual raw outputs; then with one in each row far out; then with all of them."""
        far = self.rng.uniform(-100, 100, self.raw.shape)
        far[::4] = 0.01 * far[::4] + 99 * np.sign(far[::4])  # at the ends, but never tied
        k = far.shape[1]
        yield self.raw
        yield np.where(np.arange(k) == self.rng.integers(k, size=(_ROWS, 1)), far, self.raw)
        yield far

    def score(self, raw: Array) -> tuple[Array, Array]:
        return _run_stages(self.family._stages(), raw, self.encoded)

    def require(self, holds: ArrayLike, fault: str, **shown: Array) -> None:
        """Raise unless `holds` is true in every row, showing the first row where it is not."""
        if np.all(holds):
            return
        row = np.argwhere(~np.atleast_1d(holds))[0, 0]
        details = "".join(f"\n  {name} = {values[row]}" for name, values in shown.items())
        raise AssertionError(f"{type(self.family).__name__}: {fault}.{details}")

    def require_equal(self, found: Array, expected: Array, fault: str, **shown: Array) -> None:
        close = np.isclose(found, expected, rtol=1e-7, atol=1e-7)
        self.require(close, fault, found=found, expected=expected, **shown)


def _check_shapes(trial: _Trial) -> None:
    family, names = trial.family, trial.family.raw_names()
    trial.require(
        set(names) <= set(family.parameters),
        f"raw_names gives {names}, which must be among the parameters {family.parameters}",
    )
    trial.require(
        np.shape(trial.start) == (len(names),) and np.isfinite(trial.start).all(),
        f"start must give a finite number for each of {names}, not {trial.start}",
    )
    trial.require(np.isfinite(trial.encoded), "encode must give finite numbers", y=trial.y)
    jacobian = family.log_jacobian(trial.y)
    trial.require(
        np.shape(jacobian) == (_ROWS,) and np.isfinite(jacobian).all(),
        "log_jacobian must give one finite number a row",
    )


def _check_rows(trial: _Trial) -> None:
    raw, encoded, stages = trial.raw.copy(), trial.encoded.copy(), trial.family._stages()
    results = np.column_stack(_run_stages(stages, raw, encoded))
    trial.require(
        np.array_equal(raw, trial.raw) and np.array_equal(encoded, trial.encoded),
        "the kernel must not write to raw or y",
    )
    trial.require(
        np.isfinite(results),
        "the kernel must set nll and all of grad to finite numbers, whatever they held before",
        results=results,
    )
    others = np.column_stack(_run_stages(stages, raw[::-2], encoded[::-2]))
    trial.require_equal(others, results[::-2], "a row's results must not depend on other rows")
    in_training = _run_stages(trial.family._training_stages(), raw, encoded)[0]
    trial.require_equal(in_training, results[:, 0], "training must report the plain loss")


def _check_loss(trial: _Trial) -> None:
    trial.require_equal(
        trial.score(trial.raw)[0] + trial.family.log_jacobian(trial.y),
        -trial.family.distribution(trial.raw).log_prob(trial.y),
        "the kernel's loss plus log_jacobian must be minus the distribution's log_prob",
        raw=trial.raw,
        y=trial.y,
    )


def _check_finite(trial: _Trial, raw: Array) -> None:
    nll, grad = trial.score(raw)
    fault = "the loss and its gradient must stay finite; `bounded` keeps a raw output in range"
    trial.require(np.isfinite(nll) & np.isfinite(grad).all(axis=1), fault, raw=raw, y=trial.y)
    try:
        trial.family.distribution(raw)
    except ValueError as error:
        trial.require(False, f"distribution must take raw outputs out to ±100 ({error})")


def _check_gradient(trial: _Trial, raw: Array) -> None:
    nll, grad = trial.score(raw)
    for k, name in enumerate(trial.family.raw_names()):
        # A long step suffers less from rounding, a short one from curvature and kinks.
        agrees = np.zeros(_ROWS, dtype=bool)
        for size in (1e-4, 1e-7):
            step = size * (np.arange(raw.shape[1]) == k)
            slope = (trial.score(raw + step)[0] - trial.score(raw - step)[0]) / (2 * size)
            rounding = 1e-14 * (1 + np.abs(nll)) / size
            agrees |= np.abs(grad[:, k] - slope) <= 1e-5 * np.abs(slope) + rounding
        fault = f"the gradient for raw output {k} ({name}) must agree with finite differences"
        trial.require(agrees, fault, found=grad[:, k], expected=slope, raw=raw, y=trial.y)


def _check_exposure(trial: _Trial) -> None:
    if not trial.family.takes_exposure:
        return
    raw, encoded = trial.raw.copy(), trial.encoded.copy()
    encoded[:, 1] = trial.rng.normal(size=_ROWS)
    raw[:, 0] += encoded[:, 1]
    trial.require_equal(
        np.column_stack(_run_stages(trial.family._stages(), trial.raw, encoded)),
        np.column_stack(trial.score(raw)),
        "the kernel must add column 1 of y, the log exposure, to raw output 0",
    )


def _check_pooling(trial: _Trial) -> None:
    trial.require_equal(
        trial.family.pool(np.stack([trial.raw] * 3)).log_prob(trial.y),
        trial.family.distribution(trial.raw).log_prob(trial.y),
        "pooling identical members must give their own distribution",
    )
    if "constant" not in trial.family.get_params():
        return
    for name in trial.family.parameters:
        family = clone(trial.family).set_params(constant=name)
        names = np.array(family.fit(trial.all_y, np.ones(len(trial.all_y))).raw_names())
        raw = trial.rng.normal(size=(3, _ROWS, len(names)))
        constant = np.isin(names, family._constant_names())
        values = family.pool(np.where(constant, raw[:, :1], raw)).params.get(name)
        if values is not None:
            first = np.broadcast_to(values[0], values.shape)
            trial.require_equal(values, first, f"pooling must keep constant={name!r} constant")


def _check_storage(trial: _Trial) -> None:
    trial.require_equal(
        copy.deepcopy(trial.family).distribution(trial.raw).log_prob(trial.y),
        trial.family.distribution(trial.raw).log_prob(trial.y),
        "a stored and restored family must give the same distribution",
    )

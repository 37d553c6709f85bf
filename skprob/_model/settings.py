"""An estimator's parameters as training reads them. None stands for "auto"."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from skprob._data.schema import Schema
from skprob._data.table import Table
from skprob._encoding.encoder import Encoder
from skprob._network.members import Members
from skprob._network.records import ACTIVATIONS, HARDSWISH, SMOOTH_RELU
from skprob._network.schedule import Schedule

_HIDDEN, _ALPHA = (128,), 0.2  # for "auto", unless held-out rows prefer a variant
_SLOW = 0.01  # a learning rate
_LBFGS_ITERATIONS = 2_000
_STREAM_BATCH_SIZE = 32
_MOST_CELLS_A_BATCH = 500_000_000
_MOST_STEPS = 1_000_000_000


@dataclass(frozen=True)
class Settings:
    hidden: tuple[int, ...]
    may_deepen: bool  # whether the layers were left to "auto"
    activation: int
    n_bins: int | None
    solver: str
    n_members: int
    cv: Any
    early_stopping: bool
    alpha: float
    may_lighten: bool  # whether alpha was left to "auto"
    learning_rate: float
    batch_size: int | None
    max_iter: int | None
    seed: int

    @classmethod
    def of(cls, estimator: Any, seed: int, earlier: Members | None, schema: Schema) -> "Settings":
        sizes, lbfgs = estimator.hidden_layer_sizes, estimator.solver == "lbfgs"
        if may_deepen := isinstance(sizes, str):
            sizes = earlier.net.widths[:-1] if earlier else _HIDDEN
        n_bins, batch_size, max_iter = (
            None if isinstance(value, str) else int(value)
            for value in (estimator.n_bins, estimator.batch_size, estimator.max_iter)
        )
        is_auto = isinstance(estimator.alpha, str)
        activation = ACTIVATIONS.index(estimator.activation)
        if schema.directions and activation == HARDSWISH:  # Its dip would break the constraints.
            activation = SMOOTH_RELU
        settings = cls(
            hidden=tuple(map(int, sizes if np.iterable(sizes) else [sizes])),
            activation=activation,
            may_deepen=may_deepen,
            n_bins=n_bins,
            solver=estimator.solver,
            n_members=1 if lbfgs else int(estimator.n_members),
            cv=estimator.cv,
            early_stopping=bool(estimator.early_stopping) and not lbfgs,
            alpha=_ALPHA if is_auto else float(estimator.alpha),
            may_lighten=is_auto,
            learning_rate=float(estimator.learning_rate),
            batch_size=batch_size,
            max_iter=max_iter,
            seed=seed,
        )
        if earlier:
            settings._check_against(earlier)
        return settings

    @property
    def deals_folds(self) -> bool:
        """Whether the folds are skprob's own, and not those of a splitter."""
        return self.cv is None or isinstance(self.cv, int | np.integer)

    @property
    def is_glm(self) -> bool:
        return not self.hidden and self.n_bins == 0

    @property
    def is_exact(self) -> bool:
        """Whether the fit is a GLM by maximum likelihood, to which nothing may be added."""
        return self.solver == "lbfgs" and not self.hidden and not self.alpha

    @property
    def is_slow(self) -> bool:
        """Whether the step size may leave the effects too small, and no strong alpha would."""
        return self.solver == "adam" and self.learning_rate < _SLOW and self.alpha <= _ALPHA

    @property
    def may_be_outdone(self) -> bool:
        """Whether this is a network by L-BFGS, and no strong alpha of the user's is meant."""
        return self.solver == "lbfgs" and bool(self.hidden) and self.alpha <= _ALPHA

    def with_adam(self) -> "Settings":
        """The default solver, with its own defaults."""
        return replace(
            self, solver="adam", early_stopping=True, cv=None, alpha=_ALPHA, may_lighten=True,
            batch_size=None, max_iter=None,
        )  # fmt: skip

    def cautious(self) -> "Settings":
        """Where a fold says too little to license more freedom: in forecasts, or with few rows."""
        return replace(self, may_deepen=False, may_lighten=False)

    def schedule(self, n_rows: int, n_trained: int) -> Schedule:
        """The schedule for a table of `n_rows`, of which a member trains on `n_trained`."""
        batch_size = min(self.batch_size or _batch_size_for(n_rows), n_trained)
        if self.solver == "lbfgs":
            n_steps = self.max_iter or _LBFGS_ITERATIONS
        elif self.max_iter:
            n_steps = self.max_iter * math.ceil(n_trained / batch_size)
        else:
            n_steps = _steps_for(n_rows)
        if n_steps > _MOST_STEPS:
            raise ValueError(
                f"max_iter={self.max_iter:,} asks for {n_steps:,} steps, and the limit is "
                f"{_MOST_STEPS:,}. Use a smaller max_iter or a larger batch_size."
            )
        if batch_size * sum(self.hidden) > _MOST_CELLS_A_BATCH:
            raise ValueError(
                f"A batch of {batch_size:,} rows would hold {batch_size * sum(self.hidden):,} "
                f"activations, and the limit is {_MOST_CELLS_A_BATCH:,}. Use a smaller batch_size "
                "or smaller hidden_layer_sizes."
            )
        return Schedule(
            self.solver, n_steps, batch_size, self.learning_rate, self.alpha,
            steps_an_epoch=n_trained / batch_size,
        )  # fmt: skip

    def one_pass(self, n_rows: int) -> Schedule:
        """The schedule for one chunk of a stream."""
        size = min(self.batch_size or _STREAM_BATCH_SIZE, n_rows)
        return Schedule(self.solver, math.ceil(n_rows / size), size, self.learning_rate, self.alpha)

    def encoder(self, table: Table) -> Encoder:
        return Encoder.fit(
            table, self.n_bins, soften=self.n_bins != 0, whole=self.solver == "lbfgs"
        )

    def _check_against(self, earlier: Members) -> None:
        before = tuple(earlier.net.widths[:-1].tolist()), earlier.net.activation, len(earlier)
        if before != (self.hidden, self.activation, self.n_members):
            raise ValueError(
                "Training cannot go on from the earlier fit, because hidden_layer_sizes, "
                "activation or the number of members has changed. Restore them, or call fit "
                "with warm_start=False."
            )


def _batch_size_for(n_rows: int) -> int:
    return 32 if n_rows < 2_000 else 64 if n_rows < 6_000 else 128


def _steps_for(n_rows: int) -> int:
    return int(2_400 * max(1, math.sqrt(n_rows / 4_000)))

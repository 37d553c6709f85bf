"""One member's training by AdamW: its checks, its widening, and when it stops."""

from collections.abc import Generator
from dataclasses import dataclass, field

import numpy as np

from skprob._network import loop
from skprob._network.guards import Guard, is_finite
from skprob._network.layout import initial_weights
from skprob._network.numpy_net import layers_of
from skprob._network.records import Network
from skprob._network.schedule import Schedule
from skprob._network.trainer import Sample, Score, Trainer, raw_outputs, rows_a_check, writable
from skprob._typing import Array

# A network grows too sure of itself before it stops learning. So a check forgives the best of
# these amounts of widening, and the weights that are kept are widened to match.
WIDENINGS = np.array([0, 0.1, 0.2, 0.35, 0.5, 0.75])
_POOLING_CREDIT, _DEEP_CREDIT = 0.015, 0.07


@dataclass
class Run:
    """A trained network and how it came about. The curves have an entry for each check."""

    weights: Array
    steps: list[int] = field(default_factory=list)
    train_losses: list[Array] = field(default_factory=list)
    held_out_losses: list[Array] = field(default_factory=list)
    best_step: int = 0
    rows: Array = field(default_factory=lambda: np.zeros(0, np.int32))  # held out, else trained on
    losses: Array = field(default_factory=lambda: np.zeros(0))  # on those rows
    by_row: Array = field(default_factory=lambda: np.zeros(0))  # as in a `Score`
    widening: Array = field(default_factory=lambda: np.zeros(0))  # each head's, in the weights
    diverged: bool = False
    cut_off: bool = False

    @property
    def criterion(self) -> float:
        return float(self.by_row.sum())


@dataclass(frozen=True)
class Member:
    """A network that is yet to be trained, in a form that can be sent to another process."""

    net: Network
    schedule: Schedule
    train: Sample
    held_out: Sample | None
    start: Array  # the raw outputs of the fit that ignores X
    weights: Array | None  # to go on from
    seed: tuple[int, ...]
    n_members: int
    sparse_gains: Array | float = 1.0  # multiples of the sparse inputs' step size

    def first_weights(self, rng: np.random.Generator) -> Array:
        if self.weights is not None:
            return self.weights
        return initial_weights(self.net, self.train.inputs, self.train.rows, self.start, rng)

    def run(self) -> Generator[float, None, Run]:
        """Train, yielding the share of the schedule done between chances to stop."""
        trainer, train = self._new_trainer(), self.train.received()
        most = rows_a_check(self.net)
        held_out = self.held_out and trainer.capped(self.held_out.received().thinned(most))
        run = Run(trainer.state.weights.copy())
        if self.weights is None:  # What training must beat, and falls back on, ignores X.
            layers_of(self.net, run.weights)[0][-1][:] = 0
        best = yield from self._follow_schedule(trainer, train, held_out, run)
        if not held_out:
            held_out = train.thinned(most)
            best = trainer.score(run.weights, held_out)
        run.rows, run.losses, run.by_row = held_out.rows, best.losses, best.by_row
        # Pooling widens the prediction too, so one of many members needs only part of its amount.
        # The pool is also more accurate than the member whose errors set that amount.
        credit = self._credit() * (1 - 1 / self.n_members) * bool(self.held_out and run.best_step)
        run.widening = best.amounts / self.n_members**0.75 - credit
        self.widen(run.weights, run.widening)
        return run

    def rerun(self, n_steps: int, tested: Array) -> Generator[float, None, Array]:
        """The weights after `n_steps`, or as many more as it takes to beat the `tested` ones.

        Those never saw the rows that judge both, so weights that lose to them are undertrained or
        have diverged. If none win, the tested ones stand.
        """
        assert self.held_out
        trainer, done = self._new_trainer(), 0
        judges, totals = (
            trainer.capped(self.held_out.received()),
            np.zeros(self.train.objective.n_heads),
        )
        bar = trainer.score(np.require(tested, None, "W"), judges, WIDENINGS).criterion
        for check in [n_steps, *(each for each in self.schedule.checks() if each > n_steps)]:
            for count in trainer.train(range(done, check), self.schedule.rates, totals):
                yield count / check * (check == n_steps)
            done, weights = check, trainer.state.average
            if is_finite(weights) and trainer.score(weights, judges, WIDENINGS).criterion <= bar:
                return weights.copy()
        return tested.copy()

    def judges(self, run: Run) -> Sample:
        """The held-out rows by which that run was judged."""
        assert self.held_out
        return self.held_out.received()._replace(rows=run.rows)

    def raw(self, weights: Array, sample: Sample) -> Array:
        own = np.require(weights, None, "W")
        return raw_outputs(writable(self.net), own, writable(sample.inputs), sample.rows)

    def gradient(self, rows: Array, raw: Array | None = None) -> Array:
        """The loss's, in the outputs that vary: at `raw`, or else at the fit that ignores X."""
        raw = np.tile(self.start, (len(rows), 1)) if raw is None else raw
        objective = self.train.objective
        gradient = objective.score(raw, objective.loss.y[rows])[1]
        return np.asarray(np.nan_to_num(gradient) * self.net.varies)

    def losses_without(self, run: Run, inputs: Array | list[int]) -> Array:
        """Each row's part of the criterion on the run's fold, with some inputs at their means."""
        weights, judges = run.weights.copy(), self.judges(run)
        layers_of(self.net, weights)[0][0][inputs] = 0
        return judges.score(self.raw(weights, judges), WIDENINGS).by_row

    def _credit(self) -> Array:
        """Each head's. Members with a second layer differ more, so pooling spreads them more."""
        objective = self.train.objective
        has_spread = np.bincount(objective.head_of, objective.widening[1] != 0) > 0
        return np.where(has_spread & (len(self.net.widths) > 2), _DEEP_CREDIT, _POOLING_CREDIT)

    def _new_trainer(self) -> Trainer:
        net, rng = writable(self.net), np.random.default_rng(self.seed)
        schedule = self.schedule
        # Adam measures a gradient in standard errors of one batch.
        lasso = schedule.lasso * (schedule.batch_size / len(self.train.rows)) ** 0.5
        weights = self.first_weights(rng)
        state = loop.new_optimiser(
            net, weights, schedule.alpha, lasso, schedule.whitens, self.sparse_gains
        )
        return Trainer(net, state, self.train.received(), schedule.batch_size, rng)

    def widen(self, weights: Array, amounts: Array) -> None:
        """Fold each head's amount into the last layer."""
        objective = self.train.objective
        factor, shift = objective.widened(amounts[objective.head_of])
        matrices, biases = layers_of(self.net, weights)
        matrices[-1] *= factor.astype(np.float32)
        biases[-1][:] = biases[-1] * factor + shift

    def _follow_schedule(
        self, trainer: Trainer, train: Sample, held_out: Sample | None, run: Run
    ) -> Generator[float, None, Score]:
        """With rows held out, keep the weights that are best on them, the first included."""
        schedule, average, probe = self.schedule, trainer.state.average, train.thinned(256)
        guard = Guard(trainer, probe)
        best = trainer.score(run.weights, held_out, WIDENINGS) if held_out else guard.at_first
        if held_out and self.weights is None:  # On few rows, some check beats ignoring X by luck.
            unit = trainer.yardstick.dispersion * trainer.yardstick.leverage
            luck = 2 * unit / max(len(held_out.rows), 12)
            best = best._replace(criterion=best.criterion - luck)
        done, score = 0, best

        def has_overfitted() -> bool:
            """If the training rows have not gained either, a falling step size may yet help."""
            now, then = (trainer.score(w, probe, WIDENINGS) for w in (average, run.weights))
            return now.criterion < then.criterion

        for check in schedule.checks():
            totals = np.zeros(train.objective.n_heads)
            for count in trainer.train(range(done, check), schedule.rates, totals):
                yield count / schedule.n_steps
            losses = totals / (check - done)
            guard.look(range(done, check), schedule.n_steps, losses.sum(), run.weights)
            if not is_finite(losses):
                break
            run.steps.append(check)
            run.train_losses.append(losses)
            done = check
            if held_out:
                score = _next_score(trainer, held_out, score)
                run.held_out_losses.append(score.losses)
                if score.criterion < best.criterion:
                    run.weights, run.best_step, best = average.copy(), check, score
                if schedule.is_stale(done, run.best_step) and has_overfitted():
                    break
        is_lost = guard.is_lost()
        if not held_out and not is_lost:
            run.weights, run.best_step = average.copy(), done
        run.diverged = guard.has_spoilt(run.weights, is_lost and not run.best_step, bool(held_out))
        yield 1 - done / schedule.n_steps
        return best


def _next_score(trainer: Trainer, held_out: Sample, last: Score) -> Score:
    """Each amount of widening costs a pass of the kernels, so large ones wait until needed."""
    raw = raw_outputs(trainer.net, trainer.state.average, held_out.inputs, held_out.rows)
    near = WIDENINGS[: np.searchsorted(WIDENINGS, last.amounts.max()) + 2]
    score = held_out.score(raw, near)
    wants_more = near[-1] == score.amounts.max() < WIDENINGS[-1]
    return held_out.score(raw, WIDENINGS) if wants_more else score

"""One member's training: its schedule, its checks, and when it stops."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from skprob._network.architecture import initial_weights
from skprob._network.divergence import Watch
from skprob._network.optimiser import new_optimiser
from skprob._network.records import Network
from skprob._network.reference import layers_of
from skprob._network.trainer import Sample, Score, Trainer, writable
from skprob._typing import Array

# A network grows too sure of itself before it stops learning. So a check forgives the best of
# these amounts of widening, and the weights that are kept are widened to match.
_WIDENINGS = np.array([0, 0.1, 0.2, 0.35, 0.5, 0.75])
_LEAST_PATIENCE = 200  # steps


@dataclass(frozen=True)
class Plan:
    """A run of AdamW: 5% warm-up to the peak rate, then half a cosine down to zero."""

    n_steps: int
    batch_size: int
    learning_rate: float
    alpha: float

    def rates(self, steps: Array) -> Array:
        warm_up = np.minimum((steps + 1) / max(0.05 * self.n_steps, 1), 1)
        return self.learning_rate * warm_up * (1 + np.cos(np.pi * steps / self.n_steps)) / 2

    def checks(self) -> list[int]:
        """The steps after which the loss is checked: closely at first, where it moves fastest."""
        shares = np.append(np.geomspace(0.005, 0.1, 12, endpoint=False), np.linspace(0.1, 1, 26))
        return np.unique(np.ceil(shares * self.n_steps).astype(int)).tolist()

    def is_stale(self, step: int, best_step: int) -> bool:
        """Whether so long has passed without gain that none is likely."""
        patience = min(0.3 * self.n_steps, 0.1 * self.n_steps + 2 * best_step)
        return step - best_step > max(patience, _LEAST_PATIENCE)


class Task(NamedTuple):
    """All that one member needs, in a form that can be sent to another process."""

    net: Network
    plan: Plan
    train: Sample
    held_out: Sample | None
    start: Array  # the raw outputs of the fit that ignores X
    weights: Array | None  # to go on from
    seed: tuple[int, ...]
    n_members: int


@dataclass
class Member:
    """A trained network and how it came about. The curves have an entry for each check."""

    weights: Array
    steps: list[int] = field(default_factory=list)
    train_losses: list[Array] = field(default_factory=list)
    held_out_losses: list[Array] = field(default_factory=list)
    best_step: int = 0
    rows: Array = field(default_factory=lambda: np.zeros(0, np.int32))  # held out, else trained on
    losses: Array = field(default_factory=lambda: np.zeros(0))  # on those rows
    criterion: float = 0.0
    amounts: Array = field(default_factory=lambda: np.zeros(0))  # of widening, for each head
    diverged: bool = False
    cut_off: bool = False


def train_member(task: Task) -> Generator[float, None, Member]:
    """Train one network, yielding the share of the plan done between chances to stop."""
    trainer, train = _new_trainer(task), task.train.received()
    most = _rows_a_check(trainer.net)
    held_out = task.held_out and task.held_out.received().thinned(most)
    member = Member(trainer.state.weights.copy())
    if task.weights is None:  # What training must beat, and falls back on, ignores X.
        layers_of(task.net, member.weights)[0][-1][:] = 0
    best = yield from _run(trainer, task, train, held_out, member)
    if not held_out:
        held_out = train.thinned(most)
        best = trainer.score(member.weights, held_out)
    member.rows, member.losses, member.criterion = held_out.rows, best.losses, best.criterion
    member.amounts = best.amounts
    _widen(task, member.weights, best.amounts)
    return member


def retrain_member(task: Task, n_steps: int, amounts: Array) -> Generator[float, None, Array]:
    """The weights after so many steps of the plan, unchecked, widened by the given amounts."""
    trainer = _new_trainer(task)
    for _ in trainer.train(range(n_steps), task.plan.rates, np.zeros(len(amounts))):
        yield 0.0
    weights = trainer.state.average.copy()
    _widen(task, weights, amounts)
    return weights


def _new_trainer(task: Task) -> Trainer:
    net, train, rng = writable(task.net), task.train.received(), np.random.default_rng(task.seed)
    first = task.weights
    if first is None:
        first = initial_weights(net, train.inputs, train.rows, task.start, rng)
    state = new_optimiser(net, first, task.plan.alpha)
    return Trainer(net, state, train, task.plan.batch_size, rng)


def _widen(task: Task, weights: Array, amounts: Array) -> None:
    # Pooling widens the prediction too, so one of many members needs only part of its own amount.
    factor, shift = task.train.objective.widened(amounts / task.n_members**0.75)
    matrices, biases = layers_of(task.net, weights)
    matrices[-1] *= factor.astype(np.float32)
    biases[-1][:] = biases[-1] * factor + shift


def _run(
    trainer: Trainer, task: Task, train: Sample, held_out: Sample | None, member: Member
) -> Generator[float, None, Score]:
    """Follow the plan. With rows held out, keep the weights best on them, the first included."""
    plan, average, probe = task.plan, trainer.state.average, train.thinned(256)
    watch = Watch(trainer, probe)
    best = trainer.score(member.weights, held_out, _WIDENINGS) if held_out else watch.at_first
    if held_out and task.weights is None:  # On few rows, some check beats ignoring X by luck.
        best = best._replace(criterion=best.criterion - 2 / max(len(held_out.rows), 12))
    done, score = 0, best

    def has_overfitted() -> bool:
        """If the training rows have not gained either, a falling step size may yet help."""
        now, then = (trainer.score(w, probe, _WIDENINGS) for w in (average, member.weights))
        return now.criterion < then.criterion

    for check in plan.checks():
        totals = np.zeros(train.objective.n_heads)
        yield from _shares(trainer.train(range(done, check), plan.rates, totals), plan.n_steps)
        watch.look(range(done, check), plan.n_steps, member.weights)
        if not np.isfinite(totals).all():
            break
        member.steps.append(check)
        member.train_losses.append(totals / (check - done))
        done = check
        if held_out:
            # The need for widening grows slowly, and each amount tried costs a pass of the kernels.
            n_tried = np.searchsorted(_WIDENINGS, score.amounts.max()) + 2
            score = trainer.score(average, held_out, _WIDENINGS[:n_tried])
            member.held_out_losses.append(score.losses)
            if score.criterion < best.criterion:
                member.weights, member.best_step, best = average.copy(), check, score
            if plan.is_stale(done, member.best_step) and has_overfitted():
                break
    is_lost = watch.is_lost()
    if not held_out and not is_lost:
        member.weights, member.best_step = average.copy(), done
    member.diverged = (is_lost and not member.best_step) or watch.has_spoilt(member.weights)
    yield 1 - done / plan.n_steps
    return best


def _rows_a_check(net: Network) -> int:
    """Enough to judge by, but few enough that a check is cheap and does not hold up Ctrl-C."""
    products = net.matrix_at[0] + net.widths[0] * (net.table_rows[0] + 2 * len(net.is_ramp))
    return int(np.clip(min(5e5 / net.widths[-1], 5e9 / products), 500, 50_000))


def _shares(steps: Iterator[int], n_steps: int) -> Iterator[float]:
    return (count / n_steps for count in steps)

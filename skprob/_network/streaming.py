"""Passes through one chunk of rows after another, at a step size that never reaches zero.

The optimiser's average follows the luck of the last few thousand rows. So a member's weights
average that again, over about the latest fifth of the stream. If they clearly lag behind it, as
when the data drift, they start from it anew.
"""

from collections.abc import Generator
from typing import NamedTuple

import numpy as np

from skprob._network import loop
from skprob._network.guards import Guard
from skprob._network.records import Network
from skprob._network.schedule import Schedule
from skprob._network.trainer import Sample, Trainer, writable
from skprob._typing import Array

_CARRIED = ("weights", "average", "momentum", "variance", "gains", "running_norm")
_WARM_UP, _PLATEAU = 50, 1_000
_RECENT = 100  # steps in the optimiser's own average
_PARTS = 5  # An average is over about the last of so many parts of a stream.
# A lag that shows a drift is over so many nats, on unseen or on seen rows, and standard errors.
_NATS, _CLEAR = np.array([20.0, 60.0]), 4.0
PROBE_ROWS = 2_000  # of a chunk, on which its losses are measured


class Pass(NamedTuple):
    """What one member made of a chunk."""

    weights: Array
    carried: dict[str, Array]  # the optimiser's state
    losses: Array
    margin: float  # from divergence
    lags: Array  # (2, rows): the weights' loss less the optimiser's, before the pass and after


class Stream(NamedTuple):
    """Where `partial_fit` left off."""

    steps: int
    losses: Array  # each head's, averaged over the latest rows
    members: list[dict[str, Array]]  # the state of each one's optimiser
    shift: Array | float = 0.0  # of the raw outputs, which the optimisers' weights lack
    totals: list[Array | None] | None = None  # each head's usual ones, for mending that shift
    age: int = 0  # the steps since the averages started anew
    lag: Array | float = 0.0  # on unseen rows, as in Page's test: the sum, and that of squares

    @classmethod
    def after_fit(cls, n_members: int, losses: Array, n_batches: int) -> "Stream":
        """All the rows of a fit count in full, as only the latest of a stream do."""
        return cls(0, losses, [{}] * n_members, age=_PARTS * n_batches + 2 * _RECENT)

    def share_of(self, start: int, stop: int, head_start: int = 0) -> float:
        """That in an average of the steps between these, counted from now."""
        start, stop = (max(self.age + at - 2 * _RECENT, 0) + head_start for at in (start, stop))
        return 1 - (start / stop) ** _PARTS if stop else 1.0

    def after(self, passes: list[Pass], n_steps: int, n_rows: int, presence: Array) -> "Stream":
        """`presence` is each head's share of the rows that have no gap. Its loss is of those."""
        share: Array | float = 1.0
        if done := self.steps + self.age:  # A few rows between gaps say little.
            share = n_steps / min(done + n_steps, max(n_steps, _RECENT))
            share *= np.minimum(presence * max(n_rows / 100, 1), 1)
        latest = np.mean([each.losses for each in passes], axis=0) / np.where(presence, presence, 1)
        losses = self.losses + share * (latest - self.losses)
        lags = np.mean([each.lags for each in passes], axis=0)
        sums = np.array([lags.sum(axis=1), (lags**2).sum(axis=1)])
        sums[:, 0] += self.lag
        age, lag = self.age + n_steps, sums[:, 0] * (sums[0, 0] > 0)
        if (sums[0] > np.maximum(_NATS, _CLEAR * np.sqrt(sums[1]))).any():
            age, lag = 0, np.zeros(2)
        members = [each.carried for each in passes]
        return Stream(self.steps + n_steps, losses, members, self.shift, self.totals, age, lag)


def one_pass(
    net: Network, sample: Sample, schedule: Schedule, stream: Stream, seed: tuple[int, ...],
    weights: Array,
) -> Generator[float, None, Pass]:  # fmt: skip
    """`stream` holds this member's optimiser alone."""
    net, sample, weights = writable(net), sample.received(), weights.astype(np.float32)
    state = loop.new_optimiser(net, weights, schedule.alpha)
    for name, values in stream.members[0].items():
        getattr(state, name)[:] = values
    trainer = Trainer(net, state, sample, schedule.batch_size, np.random.default_rng(seed))
    guard = Guard(trainer, probe := trainer.capped(sample.thinned(PROBE_ROWS)))
    first, before = state.average.copy(), trainer.score(weights, probe).by_row

    def rates(at: Array) -> Array:
        peak = schedule.learning_rate
        return peak * np.minimum((at + 1) / _WARM_UP, 1) / np.sqrt(1 + at / _PLATEAU)

    steps = range(stream.steps, stream.steps + schedule.n_steps)
    for at in range(0, len(steps), size := max(_RECENT, len(steps) // 20)):
        part = steps[at : at + size]
        for count in trainer.train(part, rates, np.zeros(sample.objective.n_heads)):
            yield count / len(steps)
        weights += stream.share_of(at, at + len(part)) * (state.average - weights)
    score = trainer.score(state.average, probe)
    lags = np.array([before, trainer.score(weights, probe).by_row])
    lags -= [guard.at_first.by_row, score.by_row]
    lags *= len(probe.rows) / trainer.yardstick.dispersion
    carried = {name: getattr(state, name).copy() for name in _CARRIED}
    margin = guard.margin(first, len(steps), len(sample.rows))
    return Pass(weights, carried, score.losses, margin, lags)

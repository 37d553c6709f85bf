"""One member's pass through a chunk of rows, at a step size that never reaches zero."""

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
_MOST_LAG = 20.0  # nats over all the rows, which chance seldom gives
PROBE_ROWS = 2_000  # of a chunk, on which its losses are measured


class Stream(NamedTuple):
    """Where `partial_fit` left off."""

    steps: int
    losses: Array  # each head's, averaged over the latest rows
    members: list[dict[str, Array]]  # the state of each one's optimiser
    shift: Array | float  # of the raw outputs, which the members have and their optimisers lack
    head_start: int  # the steps that a fit before the stream is worth

    @classmethod
    def new(cls, n_members: int, fitted: int) -> "Stream":
        """After a fit on `fitted` batches of rows, which count in full, as the latest ones do."""
        return cls(0, np.zeros(1), [{}] * n_members, 0.0, _PARTS * fitted)


def share_of(start: int, stop: int) -> float:
    """That of the steps since `start`, in an average over the latest part of a stream."""
    return 1 - (start / stop) ** _PARTS if start > 0 else 1.0


def one_pass(
    net: Network, sample: Sample, schedule: Schedule, done: int, head_start: int,
    seed: tuple[int, ...], weights: Array, carried: dict[str, Array],
) -> Generator[float, None, tuple[Array, dict[str, Array], Array, float]]:  # fmt: skip
    """The weights, what the optimiser carries on, the losses, and the margin from divergence.

    The optimiser's average follows the luck of the last few thousand rows. So the weights average
    that again. If they lag behind it on new rows, as when the data drift, they start from it anew.
    """
    net, sample, steps = writable(net), sample.received(), range(done, done + schedule.n_steps)
    state = loop.new_optimiser(net, weights, schedule.alpha)
    for name in carried.keys() & _CARRIED:
        getattr(state, name)[:] = carried[name]
    trainer = Trainer(net, state, sample, schedule.batch_size, np.random.default_rng(seed))
    guard = Guard(trainer, probe := sample.thinned(PROBE_ROWS))
    first, weights = state.average.copy(), weights.astype(np.float32)
    lag = np.maximum(carried.get("lag", 0.0) - len(probe.rows) * guard.gain(weights), 0)
    if lag > _MOST_LAG:
        weights, lag = first, 0.0

    def rates(at: Array) -> Array:
        peak = schedule.learning_rate
        return peak * np.minimum((at + 1) / _WARM_UP, 1) / np.sqrt(1 + at / _PLATEAU)

    size, offset = max(_RECENT, len(steps) // 20), head_start or -2 * _RECENT
    for part in (steps[at : at + size] for at in range(0, len(steps), size)):
        for count in trainer.train(part, rates, np.zeros(sample.objective.n_heads)):
            yield count / len(steps)
        share = share_of(part.start + offset, part.stop + offset)
        weights = weights + share * (state.average - weights)
    carried = {name: getattr(state, name).copy() for name in _CARRIED} | {"lag": lag}
    margin = guard.margin(first, len(steps), len(sample.rows))
    return weights, carried, trainer.score(weights, probe).losses, margin

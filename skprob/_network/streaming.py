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

_CARRIED = ("weights", "momentum", "variance", "gains", "running_norm")  # from chunk to chunk
_WARM_UP, _PLATEAU = 50, 1_000
PROBE_ROWS = 2_000  # of a chunk, on which its losses are measured


class Stream(NamedTuple):
    """Where `partial_fit` left off."""

    steps: int
    losses: Array  # each head's, averaged over the latest rows
    members: list[dict[str, Array]]  # the state of each one's optimiser


def one_pass(
    net: Network, sample: Sample, schedule: Schedule, done: int, seed: tuple[int, ...],
    average: Array, carried: dict[str, Array],
) -> Generator[float, None, tuple[Array, dict[str, Array], Array, float]]:  # fmt: skip
    """The weights, what the optimiser carries on, the losses, and the margin from divergence."""
    net, sample, steps = writable(net), sample.received(), range(done, done + schedule.n_steps)
    state = loop.new_optimiser(net, average, schedule.alpha)
    for name, values in carried.items():
        getattr(state, name)[:] = values
    trainer = Trainer(net, state, sample, schedule.batch_size, np.random.default_rng(seed))
    guard = Guard(trainer, probe := sample.thinned(PROBE_ROWS))

    def rates(at: Array) -> Array:
        peak = schedule.learning_rate
        return peak * np.minimum((at + 1) / _WARM_UP, 1) / np.sqrt(1 + at / _PLATEAU)

    for count in trainer.train(steps, rates, np.zeros(sample.objective.n_heads)):
        yield count / len(steps)
    carried = {name: getattr(state, name).copy() for name in _CARRIED}
    margin = guard.margin(average, len(steps), len(sample.rows))
    return state.average, carried, trainer.score(state.average, probe).losses, margin

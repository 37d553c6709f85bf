"""The members of a model: networks of one shape, which train side by side and predict together."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from skprob._encoding.encoder import Inputs
from skprob._network.ensemble import Ensemble
from skprob._network.lbfgs import solve
from skprob._network.records import Network
from skprob._network.schedule import Schedule
from skprob._network.streaming import Stream, one_pass
from skprob._network.trainer import Sample, raw_outputs, writable
from skprob._network.training import Member, Run
from skprob._network.workers import Workers
from skprob._typing import Array


@dataclass(frozen=True)
class Members:
    net: Network
    weights: Array  # (members, weights)
    stream: Stream | None = None

    @staticmethod
    def train(members: list[Member], workers: Workers) -> list[Run]:
        return workers.run(
            [partial(solve, m) if m.schedule.solver == "lbfgs" else m.run for m in members]
        )

    @classmethod
    def of(cls, net: Network, runs: list[Run]) -> "Members":
        return cls(net, np.stack([run.weights for run in runs]))

    def __len__(self) -> int:
        return len(self.weights)

    def only(self, member: int) -> "Members":
        return Members(self.net, self.weights[[member]])

    def reads(self) -> Array:
        """Which inputs have a weight in any member."""
        first = self.weights[:, self.net.matrix_at[0] :]
        return np.asarray(first.any(axis=0).reshape(-1, self.net.widths[0]).any(axis=1))

    def streamed(
        self, sample: Sample, schedule: Schedule, seed: int, workers: Workers, presence: Array
    ) -> "tuple[Members, Array] | None":
        """The members after one pass through the sample, and their losses; None if they diverge.

        `presence` is each head's share of the rows that have no gap. Its running loss is of those.
        """
        assert self.stream
        done, losses, carried, shift, head_start = self.stream
        jobs = [
            partial(one_pass, self.net, sample, schedule, done, head_start, (seed, m, done), *own)
            for m, own in enumerate(zip(self.shifted(-shift).weights, carried, strict=True))
        ]
        weights, states, each_loss, margins = zip(*workers.run(jobs), strict=True)
        if not np.mean(margins) > 0:
            return None
        latest, n_steps = np.mean(each_loss, axis=0), schedule.n_steps
        share: Any = n_steps / min(done + n_steps, max(n_steps, 100))
        if done:  # A few rows between gaps say little.
            share *= np.minimum(presence * max(len(sample.rows) / 100, 1), 1)
        change = latest / np.where(presence, presence, 1) - losses
        stream = Stream(done + n_steps, losses + share * change, list(states), 0.0, head_start)
        return replace(self, weights=np.stack(weights), stream=stream).shifted(shift), latest

    @cached_property
    def _ensemble(self) -> Ensemble:
        return Ensemble(self.net, self.weights)

    def raw(self, inputs: Inputs, rows: Array | None = None) -> Array:
        """The raw outputs (members, rows, k). Inputs in float32 take the code that trains."""
        if inputs.dense.dtype == np.float64:
            return self._ensemble.raw(inputs, rows)
        rows = (np.arange(len(inputs.dense)) if rows is None else rows).astype(np.int32)
        net, inputs, members = writable(self.net), writable(inputs), self.weights.astype(np.float32)
        return np.stack([raw_outputs(net, weights, inputs, rows) for weights in members])

    def shifted(self, shift: Array | float) -> "Members":
        """With `shift` (k,) added to every raw output."""
        weights = self.weights.copy()
        weights[:, self.net.bias_at[-2] : self.net.bias_at[-1]] += shift
        stream = self.stream and self.stream._replace(shift=self.stream.shift + shift)
        return replace(self, weights=weights, stream=stream)

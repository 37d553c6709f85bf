"""The members of a model: networks of one shape, which train side by side and predict together."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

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

    def without(self, inputs: Array) -> "Members":
        """With the inputs that a mask marks held at their means."""
        weights = self.weights.copy()
        weights[:, self.net.matrix_at[0] :][:, inputs.repeat(self.net.widths[0])] = 0
        return replace(self, weights=weights)

    def streamed(
        self, sample: Sample, schedule: Schedule, seed: int, workers: Workers, presence: Array
    ) -> "tuple[Members, Array] | None":
        """The members after one pass through the sample, and their losses; None if they diverge."""
        stream = self.stream or Stream(0, np.zeros(1), [{}] * len(self))
        streams = [stream._replace(members=[own]) for own in stream.members]
        passes = workers.run([
            partial(one_pass, self.net, sample, schedule, streams[m], (seed, m, stream.steps), own)
            for m, own in enumerate(self.shifted(-stream.shift).weights)
        ])  # fmt: skip
        if not np.mean([each.margin for each in passes]) > 0:
            return None
        stream = stream.after(passes, schedule.n_steps, len(sample.rows), presence)
        weights = [each.weights if stream.age else each.carried["average"] for each in passes]
        members = replace(Members(self.net, np.stack(weights)).shifted(stream.shift), stream=stream)
        return members, np.mean([each.losses for each in passes], axis=0)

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

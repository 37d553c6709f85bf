"""Drive the compiled loop from Python: take steps, and score the weights."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple, TypeVar

import numpy as np

from skprob._encoding.encoder import Inputs
from skprob._network import loop
from skprob._network.objective import Objective
from skprob._network.records import Network, Optimiser, Shuffle
from skprob._typing import Array

_CALL_SECONDS = 0.1  # Ctrl-C waits for a compiled call to return.
_WILD_LOSS = 10.0  # Beyond this a row's loss counts only by its logarithm when weights are judged.
_NO_WIDENING = np.zeros(1)
_Record = TypeVar("_Record", bound=tuple)


class Sample(NamedTuple):
    """Some rows of some data."""

    inputs: Inputs
    objective: Objective
    rows: Array

    @classmethod
    def of(cls, inputs: Inputs, objective: Objective) -> "Sample":
        return cls(inputs, objective, np.arange(len(inputs.dense), dtype=np.int32))

    def received(self) -> "Sample":
        objective = replace(self.objective, loss=writable(self.objective.loss))
        return Sample(writable(self.inputs), objective, self.rows)

    def thinned(self, most: int) -> "Sample":
        """At most so many of the rows, evenly spread."""
        return self._replace(rows=self.rows[:: math.ceil(len(self.rows) / most)].copy())


class Score(NamedTuple):
    """How some weights do on a sample, with each head widened by the amount that suits it best."""

    losses: Array  # each head's mean
    criterion: float  # their sum, in which no wild row can decide
    amounts: Array


def writable(record: _Record) -> _Record:
    """Compiled code refuses the read-only arrays that a worker process may be handed."""
    fields = (np.require(f, None, ["C", "W"]) if isinstance(f, np.ndarray) else f for f in record)
    return type(record)(*fields)


class Trainer:
    """A network, its optimiser and its stream of rows."""

    def __init__(
        self,
        net: Network,
        state: Optimiser,
        sample: Sample,
        batch_size: int,
        rng: np.random.Generator,
    ) -> None:
        self.net, self.state, self.batch_size = net, state, batch_size
        self.inputs, self.loss = sample.inputs, sample.objective.loss
        self.shuffle = Shuffle(sample.rows.astype(np.int32), np.array([0, rng.integers(1, 2**63)]))
        self.pointers = sample.objective.pointers()
        self._steps_a_call = math.ceil(1e8 / (batch_size * len(state.weights)))

    def train(self, steps: range, rates: Callable[[Array], Array], totals: Array) -> Iterator[int]:
        """Take the steps in short calls, and yield the size of each. The split changes nothing."""
        while steps:
            now, steps = steps[: self._steps_a_call], steps[self._steps_a_call :]
            began = time.perf_counter()
            loop.train(
                self.pointers, self.loss, self.net, self.inputs, self.shuffle, self.state,
                self.batch_size, now.start, rates(np.arange(now.start, now.stop)), totals,
            )  # fmt: skip
            self._steps_a_call = math.ceil(_CALL_SECONDS * len(now) / (time.perf_counter() - began))
            yield len(now)

    def score(self, weights: Array, sample: Sample, amounts: Array = _NO_WIDENING) -> Score:
        """Judge `weights` on the sample, trying each of the `amounts` of widening on every head."""
        inputs, objective, rows = sample
        raw = np.empty((len(rows), self.net.widths[-1]))
        loop.predict_raw(self.net, weights, inputs, rows, raw)

        heads = np.arange(objective.n_heads)
        amounts = amounts if objective.widening.any() else _NO_WIDENING
        factor, shift = objective.widened(np.repeat(amounts[:, None, None], len(heads), axis=2))
        tried = (raw * factor + shift).reshape(-1, raw.shape[1])
        y = np.tile(objective.loss.y[rows], (len(amounts), 1))
        nll = objective.score(self.pointers, tried, y)[0].reshape(len(heads), len(amounts), -1)

        shares = objective.loss.sample_weight[rows]
        shares /= shares.sum()
        capped, wild = nll.copy(), nll > _WILD_LOSS
        capped[wild] = _WILD_LOSS + np.log1p(nll[wild] - _WILD_LOSS)
        criteria = capped @ shares
        best = criteria.argmin(axis=1)
        criterion = float(criteria[heads, best].sum())
        return Score(nll[heads, best] @ shares, criterion, amounts[best])

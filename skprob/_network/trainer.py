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
_CAP = 10.0
_NO_WIDENING = np.zeros(1)
_Record = TypeVar("_Record", bound=tuple)


class Score(NamedTuple):
    """How some weights do on a sample, with each head widened by the amount that suits it best."""

    losses: Array  # each head's mean
    criterion: float  # their sum, in which no wild row can decide
    by_row: Array  # each one's part of that
    amounts: Array
    by_head: Array  # each one's part of the criterion


class Sample(NamedTuple):
    """Some rows of some data."""

    inputs: Inputs
    objective: Objective
    rows: Array
    caps: Array | float = _CAP  # (heads, 1, rows), for `damped`

    @classmethod
    def of(cls, inputs: Inputs, objective: Objective) -> "Sample":
        return cls(inputs, objective, np.arange(len(inputs.dense), dtype=np.int32))

    def received(self) -> "Sample":
        objective = replace(self.objective, loss=writable(self.objective.loss))
        return self._replace(inputs=writable(self.inputs), objective=objective)

    def thinned(self, most: int) -> "Sample":
        """At most so many of the rows, evenly spread."""
        return self._replace(rows=self.rows[:: math.ceil(len(self.rows) / most)].copy())

    def score(self, raw: Array, amounts: Array = _NO_WIDENING) -> Score:
        """Judge raw outputs for these rows, with each of the `amounts` of widening in each head."""
        _, objective, rows, caps = self
        heads = np.arange(objective.n_heads)
        amounts = amounts if objective.widening.any() else _NO_WIDENING
        # Broadcasting along so short an axis would take several times as long.
        factor, shift = (a.repeat(len(raw), 1) for a in objective.widened(amounts[:, None, None]))
        tried = (raw * factor + shift).reshape(-1, raw.shape[1])
        y = np.concatenate([objective.loss.y.take(rows, axis=0)] * len(amounts))
        nll = objective.score(tried, y)[0].reshape(len(heads), -1, len(rows))

        shares = objective.loss.sample_weight.take(rows)
        shares /= shares.sum()
        counted = damped(nll, caps)
        best = (means := counted @ shares).argmin(axis=1)
        parts = counted[heads, best].sum(axis=0) * shares
        losses = nll[heads, best] @ shares
        return Score(losses, float(parts.sum()), parts, amounts[best], means[heads, best])


class Yardstick(NamedTuple):
    """What is ordinary for this y, measured before training.

    Two rows and one in 500 may be accidents. Large values that are commoner than that are part of
    y, and often most of its total, so nothing may damp them.
    """

    usual: Array  # (heads, 1): the median loss
    largest: Array  # (heads, 1)
    steepest: float  # the norm of a row's gradient at the outputs
    dispersion: float  # a nat in this loss's units, which grow where y is wilder than its family
    leverage: float  # the usual weight of the rows that move the loss, if below the mean weight

    @classmethod
    def of(cls, nll: Array, grad: Array, weights: Array) -> "Yardstick":
        n_ordinary = len(grad) - 2 - len(grad) // 500
        if n_ordinary < 1 or not np.isfinite(nll).all():
            return cls(np.zeros((len(nll), 1)), np.zeros((len(nll), 1)), 0.0, 1.0, 1.0)
        ordinary = np.argsort(nll)[:, :n_ordinary]
        losses = np.take_along_axis(nll, ordinary, axis=1)
        norms = np.hypot.reduce(grad, axis=1, initial=0)
        steepest = np.sort(norms)[n_ordinary - 1]
        pulls = weights / weights.max() * (norms / (norms.max() or 1) + 1e-9) ** 2
        leverage = np.fmin(np.average(weights, weights=pulls) / weights.mean(), 1)
        weighted = np.average(losses, axis=1, weights=weights[ordinary] + 1e-300)
        sizes = losses.mean(axis=1), weighted, losses.std(axis=1)
        dispersion = np.min(sizes, axis=0).max(initial=1.0)
        usual, largest = losses[:, [n_ordinary // 2]], losses[:, -1:]
        return cls(usual, largest, float(steepest), float(dispersion), float(leverage))


def damped(losses: Array, caps: Array | float = _CAP) -> Array:
    """Beyond its cap a loss counts only by its logarithm, so that no wild row can decide."""
    capped = np.minimum(losses, caps)
    wild = losses > capped
    capped[wild] += np.log1p(losses[wild] - capped[wild])
    return capped


def error_of(by_row: Array) -> float:
    """The standard error of a sum of the rows' parts."""
    return float(by_row.std() * len(by_row) ** 0.5)


def rows_a_check(net: Network) -> int:
    """Enough to judge by, but few enough that a check is cheap and does not hold up Ctrl-C."""
    products = net.matrix_at[0] + net.widths[0] * (net.table_rows[0] + 2 * len(net.is_ramp))
    return int(np.clip(min(5e5 / net.widths[-1], 5e9 / products), 500, 50_000))


def raw_outputs(net: Network, weights: Array, inputs: Inputs, rows: Array) -> Array:
    """As training computes them."""
    raw = np.empty((len(rows), net.widths[-1]))
    loop.predict_raw(net, weights, inputs, rows, raw)
    return raw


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
        some = sample.thinned(min(rows_a_check(net), 10_000))
        self.yardstick = Yardstick.of(*self._by_row(some), self.loss.sample_weight[some.rows])

    def capped(self, sample: Sample) -> Sample:
        """Before training: the sample with room for the losses of its large values.

        Otherwise a fit could gain on all the other rows by giving those up.
        """
        surprise = (
            np.minimum(self._by_row(sample)[0], self.yardstick.largest) - self.yardstick.usual
        )
        return sample._replace(caps=_CAP * (1 + np.maximum(surprise, 0)[:, None] ** 2))

    def _by_row(self, sample: Sample) -> tuple[Array, Array]:
        raw = raw_outputs(self.net, self.state.average, sample.inputs, sample.rows)
        return sample.objective.score(raw, sample.objective.loss.y[sample.rows])

    def train(self, steps: range, rates: Callable[[Array], Array], totals: Array) -> Iterator[int]:
        """Take the steps in short calls, and yield the size of each. The split changes nothing."""
        while steps:
            now, steps = steps[: self._steps_a_call], steps[self._steps_a_call :]
            began = time.perf_counter()
            loop.train(
                self.pointers, self.loss, self.net, self.inputs, self.shuffle, self.state,
                self.batch_size, self.yardstick.steepest, now.start,
                rates(np.arange(now.start, now.stop)), totals,
            )  # fmt: skip
            self._steps_a_call = math.ceil(_CALL_SECONDS * len(now) / (time.perf_counter() - began))
            yield len(now)

    def score(self, weights: Array, sample: Sample, amounts: Array = _NO_WIDENING) -> Score:
        return sample.score(raw_outputs(self.net, weights, sample.inputs, sample.rows), amounts)

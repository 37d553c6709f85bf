"""A loss over given rows: kernels, each on its own raw outputs and columns of y."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from skprob._jit import Compiled, Stage
from skprob._network import loop
from skprob._network.records import Loss
from skprob._typing import Array


class Head(NamedTuple):
    """One term of the loss."""

    stages: Sequence[tuple[Any, ...]]  # to run in turn: each a `Stage`, or its first fields
    span: slice  # its raw outputs
    y: Array
    widening: Array  # (2, k): how far each raw output shrinks, and how far it shifts
    weights: Array | None = None  # each row's in this head alone, beside its sample weight

    def all_stages(self) -> list[Stage]:
        stages = [Stage(*stage) for stage in self.stages]
        if self.weights is not None:
            stages.append(Stage(loop.weigh, np.zeros(0), self.weights[:, None]))
        return stages


@dataclass(frozen=True)
class Objective:
    kernels: list[Compiled]
    loss: Loss
    widening: Array
    head_of: Array  # each raw output

    @classmethod
    def of(cls, heads: list[Head], sample_weight: Array) -> "Objective":
        kernels = list[Compiled]()
        stages, calls = list[list[int]](), list[list[int]]()
        y, options = _Blocks(), _Blocks()
        for number, head in enumerate(heads):
            encoded = y.add(head.y)
            for stage in head.all_stages():
                own, first_call = _Blocks(), len(calls)
                own.add(stage.options)
                for kernel, values in stage.calls:
                    calls.append([len(kernels), *own.add(values)])
                    kernels.append(kernel)
                stages.append([
                    number, head.span.start, head.span.stop,
                    *(encoded if stage.y is None else y.add(stage.y)), *options.add(own.joined()),
                    first_call, len(calls), len(kernels),
                ])  # fmt: skip
                kernels.append(stage.kernel)
        weights = sample_weight / sample_weight.max()
        weights /= weights.mean()
        tables = np.array(stages, np.int64), np.array(calls, np.int64).reshape(-1, 3)
        loss = Loss(*tables, options.joined(), y.joined(), weights)
        head_of = np.repeat(np.arange(len(heads)), [head.widening.shape[1] for head in heads])
        return cls(kernels, loss, np.hstack([head.widening for head in heads]), head_of)

    @property
    def n_heads(self) -> int:
        return int(self.loss.stages[-1, 0]) + 1

    def encoded(self) -> list[Array]:
        """Each head's columns of y, which its first stage reads."""
        firsts = np.searchsorted(self.loss.stages[:, 0], range(self.n_heads))
        return [self.loss.y[:, start:stop] for start, stop in self.loss.stages[firsts, 3:5]]

    def widened(self, amounts: Array) -> tuple[Array, Array]:
        """The factor and shift of the raw outputs for an amount of widening in each."""
        shrinkage, shift = self.widening
        return np.exp(-amounts * shrinkage), amounts * shift

    def pointers(self) -> Array:
        return np.asarray(loop.addresses_of(self.kernels))

    def score(self, raw: Array, y: Array) -> tuple[Array, Array]:
        """Each head's unweighted loss (heads, n), and the gradient at `raw`."""
        nll, grad = np.empty((self.n_heads, len(raw))), np.empty(raw.shape)
        scratch = np.empty(4 * (raw.shape[1] + y.shape[1]))
        loop.score_raw(self.pointers(), self.loss, np.ascontiguousarray(raw), y, nll, grad, scratch)
        return nll, grad


class _Blocks:
    """Arrays to be laid side by side."""

    def __init__(self) -> None:
        self.blocks, self.width = list[Array](), 0

    def add(self, block: Array) -> tuple[int, int]:
        """Its range along the last axis."""
        self.blocks.append(np.asarray(block))
        start, self.width = self.width, self.width + self.blocks[-1].shape[-1]
        return start, self.width

    def joined(self) -> Array:
        return np.ascontiguousarray(np.concatenate(self.blocks, axis=-1), dtype=np.float64)

"""A loss over given rows: kernels, each on its own raw outputs and columns of y."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from skprob._jit import Compiled
from skprob._network.kernels import loop
from skprob._network.records import Loss
from skprob._typing import Array


class Head(NamedTuple):
    """One term of the loss."""

    stages: list[tuple[Compiled, Array]]  # kernels to run in turn, with their options
    span: slice  # its raw outputs
    y: Array
    widening: Array  # (2, k): how far each raw output shrinks, and how far it shifts


@dataclass(frozen=True)
class Objective:
    kernels: list[Compiled]
    loss: Loss
    widening: Array
    head_of: Array  # each raw output

    @classmethod
    def of(cls, heads: list[Head], sample_weight: Array) -> "Objective":
        kernels, stages, options = [], [], list[float]()
        y_at = 0
        for number, head in enumerate(heads):
            for kernel, values in head.stages:
                raw, y = (head.span.start, head.span.stop), (y_at, y_at + head.y.shape[1])
                stages.append([number, *raw, *y, len(options), len(options) + len(values)])
                kernels.append(kernel)
                options.extend(values)
            y_at += head.y.shape[1]
        weights = sample_weight / sample_weight.max()
        weights /= weights.mean()
        y_all = np.ascontiguousarray(np.hstack([head.y for head in heads]), dtype=np.float64)
        loss = Loss(np.array(stages, np.int64), np.array(options, float), y_all, weights)
        head_of = np.repeat(np.arange(len(heads)), [head.widening.shape[1] for head in heads])
        return cls(kernels, loss, np.hstack([head.widening for head in heads]), head_of)

    @property
    def n_heads(self) -> int:
        return int(self.loss.stages[-1, 0]) + 1

    def encoded(self) -> list[Array]:
        """Each head's columns of y."""
        spans = {head: slice(start, stop) for head, _, _, start, stop, _, _ in self.loss.stages}
        return [self.loss.y[:, span] for span in spans.values()]

    def widened(self, amounts: Array) -> tuple[Array, Array]:
        """The factor and shift of the raw outputs that widen each head by its amount."""
        shrinkage, shift = self.widening
        return np.exp(-amounts[..., self.head_of] * shrinkage), amounts[..., self.head_of] * shift

    def pointers(self) -> Any:
        return loop.kernel_list(self.kernels)

    def score(self, pointers: Any, raw: Array, y: Array) -> tuple[Array, Array]:
        """Each head's unweighted loss (heads, n), and the gradient at `raw`."""
        nll, grad = np.empty((self.n_heads, len(raw))), np.empty(raw.shape)
        scratch = np.empty(4 * (raw.shape[1] + y.shape[1]))
        loop.score_raw(pointers, self.loss, np.ascontiguousarray(raw), y, nll, grad, scratch)
        return nll, grad

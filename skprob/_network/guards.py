"""Divergence is judged here, for every way of training."""

import numpy as np

from skprob._network.trainer import Sample, Trainer
from skprob._typing import Array


def is_finite(*values: Array | float) -> bool:
    return all(np.isfinite(each).all() for each in values)


class Guard:
    """Compares a trainer's weights with its first ones, on a few training rows."""

    def __init__(self, trainer: Trainer, probe: Sample) -> None:
        self.trainer, self.probe, self.n_heads = trainer, probe, probe.objective.n_heads
        self.at_first = trainer.score(trainer.state.average, probe)
        self._exploded = self._stumbled = False
        self._lowest, self._fittest = np.inf, trainer.state.average

    def look(self, steps: range, n_steps: int, loss: float, kept: Array) -> None:
        """Note any trouble in these steps of a run. It shows early, when the rate is highest."""
        if loss < self._lowest:
            self._lowest, self._fittest = loss, self.trainer.state.average.copy()
        if steps.start < 0.1 * n_steps <= steps.stop:
            self._stumbled = not self._gain(self.trainer.state.average) > -2.0 * self.n_heads
        if steps.start < 0.2 * n_steps:
            self._exploded |= self._has_exploded(kept, steps.stop)

    def is_lost(self) -> bool:
        """Whether the present weights are clearly worse than the first, or NaN."""
        return not self._gain(self.trainer.state.average) > -0.25 * self.n_heads

    def has_spoilt(self, kept: Array, fell_back: bool, were_chosen: bool) -> bool:
        """Whether trouble taints these weights, or made training fall back on them.

        A great gain is a recovery. It also clears weights that a fold chose over it, as a network
        that has learned a few rows by heart grows so sharp that any step can lose them.
        """
        if self._exploded or not (self._stumbled or fell_back):
            return self._exploded
        rivals = [kept, self._fittest] if were_chosen else [kept]
        return not any(self._gain(each) > 1.0 for each in rivals)

    def margin(self, first: Array, n_steps: int, n_rows: int) -> float:
        """After one pass through a chunk: how far it is from divergence, which is below zero."""
        if self._has_exploded(first, n_steps):
            return -np.inf
        # A lone small chunk may well end worse than it began, by chance.
        return self._gain(self.trainer.state.average) + 2.0 * self.n_heads + 100 / n_rows

    def _gain(self, weights: Array) -> float:
        gain = self.at_first.criterion - self.trainer.score(weights, self.probe).criterion
        return gain / self.trainer.yardstick.dispersion

    def _has_exploded(self, since: Array, n_steps: int) -> bool:
        """Whether training has thrown the weights about, which a bounded loss can hide."""
        return not np.abs(self.trainer.state.weights - since).max() < 30 + n_steps / 10

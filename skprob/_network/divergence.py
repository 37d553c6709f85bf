"""Tell whether a member's training has gone astray."""

from skprob._network.trainer import Sample, Trainer
from skprob._typing import Array


class Watch:
    """Compares a trainer's weights with its first ones, on a few training rows."""

    def __init__(self, trainer: Trainer, probe: Sample) -> None:
        self.trainer, self.probe, self.n_heads = trainer, probe, probe.objective.n_heads
        self.at_first = trainer.score(trainer.state.average, probe)
        self._leapt = self._stumbled = False

    def look(self, steps: range, n_steps: int, kept: Array) -> None:
        """Note any trouble in these steps of a run. It shows early, when the rate is highest."""
        if steps.start < 0.1 * n_steps <= steps.stop:
            self._stumbled = self._is_worse(self.trainer.state.average, 2.0 * self.n_heads)
        if steps.start < 0.2 * n_steps:
            self._leapt |= self.trainer.has_leapt_from(kept, steps.stop)

    def is_lost(self) -> bool:
        """Whether the present weights are clearly worse than the first."""
        return self._is_worse(self.trainer.state.average, 0.25 * self.n_heads)

    def has_spoilt(self, kept: Array) -> bool:
        """Whether earlier trouble taints these weights. A great gain is a recovery."""
        return self._leapt or (self._stumbled and self._is_worse(kept, -1.0))

    def _is_worse(self, weights: Array, margin: float) -> bool:
        criterion = self.trainer.score(weights, self.probe).criterion
        return not criterion < self.at_first.criterion + margin  # So is NaN.

"""How long a member trains, how fast, and when it is checked."""

import math
from dataclasses import dataclass, replace

import numpy as np

from skprob._typing import Array

_LEAST_PATIENCE = 200  # steps


@dataclass(frozen=True)
class Schedule:
    """A run of AdamW: 5% warm-up to the peak rate, then half a cosine down to zero.

    For L-BFGS, `n_steps` counts iterations, and only `alpha` matters besides.
    """

    solver: str
    n_steps: int
    batch_size: int
    learning_rate: float
    alpha: float
    lasso: float = 0.0  # in standard errors of a weight's gradient over all the training rows
    whitens: bool = False  # the steps of a second hidden layer
    check_every: int = 1  # of the usual checks, counting back from the last
    steps_an_epoch: float = 1.0

    def shortened(self, share: float) -> "Schedule":
        """With a share of the steps, and few checks."""
        return replace(self, n_steps=math.ceil(share * self.n_steps), check_every=3)

    def rates(self, steps: Array) -> Array:
        warm_up = np.minimum((steps + 1) / max(0.05 * self.n_steps, 1), 1)
        return self.learning_rate * warm_up * (1 + np.cos(np.pi * steps / self.n_steps)) / 2

    def checks(self) -> list[int]:
        """The steps after which the loss is checked: closely at first, where it moves fastest.

        Early checks fall at the ends of epochs. A rare level's weights are at their best there,
        when each of its few rows has counted equally.
        """
        epochs = np.geomspace(0.008, 0.25, 10, endpoint=False) * self.n_steps / self.steps_an_epoch
        early = np.where(epochs > 0.7, epochs.round(), epochs) * self.steps_an_epoch
        steps = np.append(early, np.linspace(0.25, 1, 11) * self.n_steps)[:: -self.check_every]
        return np.unique(np.ceil(steps).astype(int)).tolist()

    def is_stale(self, step: int, best_step: int) -> bool:
        """Whether so long has passed without gain that none is likely."""
        patience = min(0.3 * self.n_steps, 0.1 * self.n_steps + 2 * best_step)
        return step - best_step > max(patience, _LEAST_PATIENCE)

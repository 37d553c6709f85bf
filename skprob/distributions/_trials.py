"""What the distributions of successes out of a number of trials share."""

from typing import Any

import numpy as np

from skprob._typing import Array
from skprob.distributions.count import CountDistribution


class Successes(CountDistribution):
    """A count from 0 to `trials`."""

    trials: Array

    def __init__(self, **arguments: Any) -> None:
        super().__init__(**arguments)
        if len(odd := self.trials[self.trials != np.round(self.trials)]):
            raise ValueError(f"trials must be whole numbers, but one of them is {odd[0]}.")

    def _support(self) -> tuple[float, Array]:
        return 0.0, self.trials

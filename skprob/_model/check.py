"""Judge a spread on rows that were never trained on."""

from typing import NamedTuple

import numpy as np

from skprob._data.dataset import Dataset
from skprob._model.heads import Heads
from skprob._network.trainer import damped
from skprob._typing import Array

_AMOUNTS = np.append(np.arange(0, 1, 0.05), np.geomspace(1, 12, 26))


class Check(NamedTuple):
    """What unseen rows say of each head."""

    losses: Array  # the kernel's mean, for a spread that is settled from it
    amounts: Array  # of widening
    gains: Array  # by which those amounts lower the losses

    @classmethod
    def of(cls, heads: Heads, data: Dataset, raw: Array) -> "Check":
        """From the raw outputs (n, k) of members that never saw these rows."""
        objective = heads.objective(data, "lbfgs")
        shares = data.weights / data.weights.sum()
        each, means, criteria = np.ones(len(heads.families)), [], []
        for amount in _AMOUNTS:
            nll = objective.score(heads.widened(raw, amount * each), objective.loss.y)[0]
            # As the spread is still unknown, only the very largest losses can be called wild.
            caps = np.maximum(np.quantile(nll, 0.99, axis=1, keepdims=True, method="lower"), 10)
            means.append(nll @ shares)
            criteria.append(np.nan_to_num(damped(nll, caps) @ shares, nan=np.inf))
            if len(criteria) > 3 and (np.argmin(criteria, axis=0) < len(criteria) - 3).all():
                break
        present = heads.presence(data, slice(None))
        losses, best = np.array(means) / np.where(present, present, np.nan), np.argmin(criteria, 0)
        return cls(losses[0], _AMOUNTS[best], losses[0] - losses[best, np.arange(len(best))])

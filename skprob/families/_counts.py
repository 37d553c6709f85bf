"""What the families of counts share."""

import numpy as np
from scipy.special import gammaln, xlogy

from skprob._typing import Array
from skprob.families._robust import winsorised
from skprob.families.base import Family
from skprob.families.support import COUNT

LOG_MEAN = (-30.0, 40.0)


class CountFamily(Family):
    """A family whose kernel reads a count and its log exposure, and whose raw 0 is a log mean."""

    support = COUNT
    scaling = None
    takes_exposure = True
    _total_slack = 0.0
    _tried_by_auto = True

    def log_jacobian(self, y: Array) -> Array:
        """log y! − y log y + y: the part of the NLL that no parameter touches."""
        large = np.maximum(y, 100.0)
        series = 0.5 * np.log(2 * np.pi * large) + (1 - 1 / (30 * large**2)) / (12 * large)
        return np.where(y < 100, gammaln(y + 1) - xlogy(y, y) + y, series)


def counts_and_rate(encoded: Array, sample_weight: Array) -> tuple[Array, Array, float]:
    """The counts with wild ones drawn in, their exposures, and the count per unit of exposure."""
    counts, exposure = encoded[:, 0].copy(), np.exp(encoded[:, 1])
    # Only among the positive counts: where events are rare, each of them would look wild.
    if (seen := counts > 0).any():
        counts[seen] = np.minimum(
            counts[seen], winsorised(counts[seen] / exposure[seen]) * exposure[seen]
        )
    mean = np.average(counts, weights=sample_weight) or 0.5 / len(counts)
    return counts, exposure, float(mean / np.average(exposure, weights=sample_weight))

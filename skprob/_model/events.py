"""Where y is mostly open at one end, its total is the count of the other rows: its events.

They lie far in a tail, where a slight change of the spread is a large one in their count. To a
right model, that count is the sum of the cumulative hazards over the times that rows were watched.
"""

from typing import Any

import numpy as np
from scipy.special import exprel

from skprob._model.observed import Observed
from skprob._model.totals import Totals
from skprob._typing import Array

_LEAST_LEFT = 0.001  # of the probability, so that a wild row adds a hazard of at most 7
_OTHER = {"upper": "lower", "lower": "upper"}
_HIGH_RISK = 0.7  # Any lower, and rows would go because the members had learned their events.
_FORESEEN = 0.2  # the mean chance that events had of coming so soon


def has_events(family: Any, seen: Observed) -> bool:
    return bool(seen.bounds is not None and seen.is_sparse and family._locating().any())


def of_events(
    totals: Totals, sampled: Observed, seen: Observed, shares: Array
) -> tuple[Totals, Array] | None:
    """The `totals` of the `sampled` rows as a count of events, and the actual one in all the rows.

    Hazards of events that the fit foresees tell more of its spread than of their count. So rows at
    high risk by a typical bound are left out, and None means that too few unforeseen are left.
    """
    end = max(("upper", "lower"), key=lambda end: np.isinf(seen.known[end]).sum())
    is_event, dist = np.isfinite(sampled.known[end]), totals.distribution()
    typical = np.median(seen.known[_OTHER[end]][np.isinf(seen.known[end])])
    counts = (dist.cdf if end == "upper" else dist.sf)(typical) < _HIGH_RISK
    chances = -np.expm1(-_hazards(sampled, end, dist)[is_event & counts])
    if 3 * len(chances) <= is_event.sum() or chances.mean() > _FORESEEN:
        return None
    actual = shares @ np.isfinite(seen.known[end]) - totals.shares @ (is_event & ~counts)
    totals = totals._replace(counted=lambda dist: (counts * _hazards(sampled, end, dist))[:, None])
    return totals, actual


def _hazards(seen: Observed, end: str, dist: Any) -> Array:
    """Each row's, toward the open `end`. An event between two bounds counts its mean."""
    pits = seen.pit_range(dist)
    assert pits
    left = 1 - np.array(pits) if end == "upper" else np.array(pits[::-1])
    first, last = -np.log(np.maximum(left, _LEAST_LEFT))
    between = np.isfinite(seen.known[end]) * (1 - 1 / exprel(last - first))
    return np.asarray(first + between)

"""Where y is mostly open at one end, its total is the count of the other rows: its events.

They lie far in a tail, where a slight change of the spread is a large one in their count. To a
right model, that count is the sum of the cumulative hazards over the times that rows were watched.
"""

from functools import partial
from typing import Any

import numpy as np
from scipy.special import exprel

from skprob._model.observed import Observed
from skprob._model.totals import Totals
from skprob._typing import Array

_LEAST_LEFT = 0.001  # of the probability, so that a wild row adds a hazard of at most 7
_FORESEEN = 0.2  # the mean chance that events had of coming so soon


def has_events(family: Any, seen: Observed) -> bool:
    return bool(seen.bounds is not None and seen.is_sparse and family._locating().any())


def of_events(totals: Totals, sampled: Observed, seen: Observed) -> tuple[Totals, Array] | None:
    """The `totals` of the `sampled` rows as a count of events, and which of all rows have one.

    None if the fit foresees them. Their hazards then tell more of its spread than of their count.
    """
    end = max(("upper", "lower"), key=lambda end: np.isinf(seen.known[end]).sum())
    totals = totals._replace(counted=partial(_hazards, sampled, end))
    chances = -np.expm1(-totals.by_row()[np.isfinite(sampled.known[end])])
    if not len(chances) or chances.mean() > _FORESEEN:
        return None
    return totals, np.isfinite(seen.known[end])


def _hazards(seen: Observed, end: str, dist: Any) -> Array:
    """Each row's (rows, 1), toward the open `end`. An event between two bounds counts its mean."""
    pits = seen.pit_range(dist)
    assert pits
    left = 1 - np.array(pits) if end == "upper" else np.array(pits[::-1])
    first, last = -np.log(np.maximum(left, _LEAST_LEFT))
    between = np.isfinite(seen.known[end]) * (1 - 1 / exprel(last - first))
    return np.asarray(first + between)[:, None]

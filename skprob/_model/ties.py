"""A y that is nearly always one value: a density shrinks onto it, and calls the rest accidents."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from skprob._data.dataset import Dataset
from skprob._model.faults import ROWS_CHECKED
from skprob._model.model import Model
from skprob._typing import Array
from skprob._warn import warn

_TIED, _TOO_SMALL = 0.9, 5.0


def warn_if_shrunk_onto_a_tie(model: Model, train: Dataset) -> None:
    """Warn of each such output whose errors are far larger than its predicted spread."""
    if model.members.stream or model.heads.families[0].multivariate:
        return
    data = train.thinned(ROWS_CHECKED)
    for j, (family, seen) in enumerate(model.heads.observed(data)):
        y = seen.values
        if seen.bounds is not None or not family._has_spread() or y.dtype.kind != "f" or not len(y):
            continue
        tie = np.median(y)
        if not _TIED < (share := np.mean(y == tie)) < 1:
            continue
        raw = model._raw(data.table.take(np.flatnonzero(seen.rows)))
        dist: Any = model.heads.marginals(raw)[j]
        if dist._period or dist.point_mass(tie).any():
            continue
        # Unless X names the odd rows, they surprise the members that held them out.
        own = (model.heads.marginals(raw.of_member(m))[j] for m in range(len(raw.outputs)))
        with np.errstate(all="ignore"):
            factor = np.sqrt(np.mean((y - dist.mean()) ** 2)) / np.median(dist.std())
            has_shrunk = factor > _TOO_SMALL and _surprise(y, own) > _TOO_SMALL
        if has_shrunk:
            warn(
                f"{data.target.label(j)} is {tie:.6g} in {share:.1%} of the rows, and the "
                f"{family.name} fit has shrunk onto that value. Its usual standard deviation is "
                f"{factor:,.0f} times too small, and it all but rules out the other values. Use "
                "DistributionRegressor with family='auto'."
            )


def _surprise(y: Array, dists: Iterable[Any]) -> float:
    """The root mean square of y's standard scores."""
    return float(np.sqrt(np.mean([((y - each.mean()) / each.std()) ** 2 for each in dists])))

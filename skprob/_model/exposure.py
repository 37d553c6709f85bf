"""A y that follows its exposure in another way than its family says.

An amount may be one unit scaled up, or a sum of many, which varies less and is less often zero. The
network never sees the exposure, and cannot mend the wrong choice. So the rows with the least
exposure are set against those with the most.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri
from scipy.stats import rankdata

from skprob._data.dataset import Dataset
from skprob._model.faults import SETTLED
from skprob._model.fitting import Fitter
from skprob._model.heads import Heads, Raw
from skprob._model.history import FEW_ROWS
from skprob._model.model import Model
from skprob._model.observed import Observed
from skprob._typing import Array
from skprob._warn import warn
from skprob.distributions._checks import quietly
from skprob.distributions._numerics import blocks
from skprob.families import Family

_ROWS = 20_000  # that are looked at, of which most may be zeros
_ENDS = (0.1, 0.3, 0.03)  # shares of the rows at each end
_STANDARD_ERRORS = 4.0
_MATERIAL = 1.25  # one end's ratio of the actual to the expected, over the other's
_CONFIRMING = 1.15  # the same, on held-out rows
_FEWEST_GROUPS = 10  # at each end
_FARTHEST = 0.001  # the tail probability beyond which an error grows no more
_MEAN_SIZE = np.sqrt(2 / np.pi)  # of a standard normal
_TWIN = 0.99  # a column's rank correlation with the exposure
_SEED = 70_913  # With a usual one, the draws could be the very exposures of a simulation.
_ROWS_RANKED, _COLUMNS_A_BLOCK = 2_000, 256

_ADD_A_COLUMN = "Give X the log of the exposure as a further column, for the fit to learn this."
_FREE_THE_SHAPE = (
    "Its shape cannot follow that. Choose a family that learns a spread, such as 'gamma' or "
    "'negative_binomial', with nothing constant, and give X the log of the exposure too."
)


class _Measure(NamedTuple):
    """Something of each row, with the mean and the variance that the fit gives it."""

    subject: str
    actual: Array
    expected: Array
    variance: Array
    may_vary: bool  # with X, apart from the other measures


class _Finding(NamedTuple):
    measure: int
    low: float  # the exposures that bound the two ends
    high: float
    ratios: Array  # of the actual to the expected, at each


class _Output(NamedTuple):
    """The rows in which one output is known."""

    measures: list[_Measure]
    exposure: Array
    weights: Array
    units: Array

    @classmethod
    def of(cls, heads: Heads, data: Dataset, dists: list[Any], j: int) -> "_Output":
        family, seen = list(heads.observed(data))[j]
        weights, units = data.weights[seen.rows], data.units()[seen.rows]
        return cls(_measures(family, dists[j], seen), seen.sides["exposure"], weights, units)

    @quietly
    def at_ends(self, k: int, low: float, high: float) -> Array:
        """Measure k's ratio at each end, and then their variances. NaN if an end has few groups."""
        ends = self.exposure <= low, self.exposure >= high
        if min(len(np.unique(self.units[end])) for end in ends) < _FEWEST_GROUPS:
            return np.full((2, 2), np.nan)
        return np.transpose([self._ratio(self.measures[k], end) for end in ends])

    def _ratio(self, measure: _Measure, rows: Array) -> tuple[float, float]:
        """Of the actual to the expected, with its variance: the fit's, or the errors' if more."""
        actual, expected = measure.actual[rows], measure.expected[rows]
        shares = self.weights[rows] / (self.weights[rows] @ expected)
        ratio = shares @ actual
        errors = np.bincount(self.units[rows], shares * (actual - ratio * expected))
        return ratio, float(np.maximum(errors @ errors, shares**2 @ measure.variance[rows]))


def review_exposure(fitter: Fitter, model: Model) -> list[str]:
    """Warn of each output that is at odds with its exposure.

    A family with a rigid shape may be meant for its mean alone. So a complaint of that shape is
    returned instead, for those who ask for intervals.
    """
    sides, stream, heads = fitter.train.table.sides, model.members.stream, model.heads
    if not np.ptp(sides.get("exposure", 1)) or (stream and stream.steps < SETTLED):
        return []
    data, caveats = fitter.train.thinned(_ROWS), []
    dists = model.marginals(data.table)
    for j, family in enumerate(heads.families):
        if family._exposure(sides) is None:
            continue
        trained = _Output.of(heads, data, dists, j)
        for finding in _findings(trained):
            if _may_be_overfitting(finding, fitter, model, j):
                continue
            measure, (first, last) = trained.measures[finding.measure], finding.ratios
            complaint = (
                f"{data.target.label(j)} does not follow the exposure as the {family.name} fit "
                f"assumes: {measure.subject} is {first:.2f} times what the fit expects where the "
                f"exposure is at most {finding.low:.3g}, and {last:.2f} times where it is at least "
                f"{finding.high:.3g}."
            )
            if not measure.may_vary:
                caveats.append(f"{complaint} {_FREE_THE_SHAPE}")
            elif _is_a_feature_too(data):
                continue
            else:
                warn(f"{complaint} {_ADD_A_COLUMN}")
            break
    return caveats


@quietly
def _measures(family: Family, dist: Any, seen: Observed) -> list[_Measure]:
    """In an order in which each, if it is wrong, would make the next ones look so."""
    if not (pits := seen.pit_range(dist)):
        return []
    y, dist, has_spread = seen.values, dist[seen.rows], family._has_spread(varying=True)
    levels = pits[0] + (pits[1] - pits[0]) * np.random.default_rng(_SEED).random(len(y))
    if seen.bounds is not None:
        return [_sizes(levels, np.ones(len(y)), has_spread)]
    zero, zeros_may_vary = dist.point_mass(0), has_spread
    if "zero_prob" in family.parameters:
        zeros_may_vary = "zero_prob" not in family._constant_names()
    return [
        _Measure("its total", y, dist.mean(), dist.var(), may_vary=True),
        _Measure("the share that is not zero", y != 0, 1 - zero, zero * (1 - zero), zeros_may_vary),
        _sizes(np.nan_to_num((levels - zero) / (1 - zero), nan=0.5), y != 0, has_spread),
    ]


def _sizes(levels: Array, counted: Array, may_vary: bool) -> _Measure:
    """The errors of the `counted` rows, as normal scores without their signs."""
    sizes = np.abs(ndtri(np.clip(levels, _FARTHEST, 1 - _FARTHEST)))
    moments = counted * _MEAN_SIZE, counted * (1 - _MEAN_SIZE**2)
    return _Measure("the size of its errors", counted * sizes, *moments, may_vary)


def _findings(trained: _Output) -> Iterator[_Finding]:
    """The measures and the ends at which they differ, clearly and by much."""
    for k in range(len(trained.measures)):
        for low, high in _cuts(trained.exposure):
            ratios, variances = trained.at_ends(k, low, high)
            is_clear = np.ptp(ratios) > _STANDARD_ERRORS * np.sqrt(variances.sum())
            if is_clear and ratios.max() > _MATERIAL * ratios.min():
                yield _Finding(k, low, high, ratios)
                break


def _may_be_overfitting(finding: _Finding, fitter: Fitter, model: Model, j: int) -> bool:
    """Much exposure makes a count or a Tweedie precise, so that it draws the fit to itself.

    Its error then looks too small in training, and too large to the member that held it out. What
    is real shows in both.
    """
    family, seen = list(model.heads.observed(fitter.train))[j]
    is_scaled = family._per_unit(seen.values, seen.sides) is not seen.values
    is_total = finding.measure == 0 and seen.bounds is None
    if is_scaled or is_total or fitter.settings.is_glm or model.members.stream:
        return False
    if not fitter.n_judges:
        return True
    model, rows = model.as_tested(), fitter.some_rows(model)
    data, raw = fitter.unseen(model, rows, fitter.raw(model, rows))
    unseen = _Output.of(model.heads, data, model.heads.marginals(Raw(raw, data.table.sides)), j)
    ratios, _ = unseen.at_ends(finding.measure, finding.low, finding.high)
    less, more = ratios[np.argsort(finding.ratios)]
    return bool(more < _CONFIRMING * less)


def _cuts(exposure: Array) -> Iterator[tuple[float, float]]:
    """The exposures that bound each pair of ends. Most rows may share one, such as a whole year."""
    ordered = np.sort(exposure)
    for share in _ENDS if len(ordered) >= 2 * FEW_ROWS else ():
        place = max(round(share * len(ordered)), FEW_ROWS)
        if (low := ordered[place - 1]) < (high := ordered[-place]):
            yield low, high


@quietly
def _is_a_feature_too(data: Dataset) -> bool:
    """Whether a column of X ranks the rows as the exposure does. The fit then has what it needs."""
    table = data.thinned(_ROWS_RANKED).table
    ranks, columns = _standard_ranks(table.sides["exposure"]), np.arange(len(data.schema.numeric))
    parts = (table.dense(columns[block]) for block in blocks(len(columns), _COLUMNS_A_BLOCK))
    return any((np.abs(_standard_ranks(part) @ ranks) > _TWIN).any() for part in parts)


def _standard_ranks(values: Array) -> Array:
    ranks = rankdata(values, axis=-1) - (values.shape[-1] + 1) / 2
    return np.asarray(ranks / np.linalg.norm(ranks, axis=-1, keepdims=True))

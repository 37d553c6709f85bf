"""Move the intercepts until the training rows' predicted totals are the actual ones."""

import numpy as np

from skprob._data.dataset import Dataset
from skprob._model.events import has_events, of_events
from skprob._model.fitting import Fitter
from skprob._model.heads import Heads
from skprob._model.model import Model
from skprob._model.observed import Observed
from skprob._model.offsets import in_need_of_offsets, with_offsets, with_unknown_cells
from skprob._model.totals import Totals, has_totals
from skprob._typing import Array
from skprob._warn import warn
from skprob.families import Family
from skprob.families._labels import LabelFamily
from skprob.families._robust import winsorised

_DEAREST = 0.1  # nats a row that mending may cost
_ABSURD = 10  # times what all the other rows add up to


def balanced(fitter: Fitter, model: Model, rows: Array, raw: Array, quiet: bool) -> Model:
    """`raw` is its members' on `rows`, which are all the training rows or a random sample."""
    sample, heads = fitter.train.take(rows), model.heads
    raw = as_predicted(model, sample, raw, fitter.dtype)
    needs = in_need_of_offsets(fitter, model)
    if any(map(len, needs)):  # Rare rows are judged against the rest.
        shift, _ = _shift(fitter, heads, sample, raw)
        model, raw = with_offsets(model.shifted(shift), sample, raw + shift, *needs, fitter.dtype)
    shift, complaints = _shift(fitter, heads, sample, raw)
    for message in [] if quiet else complaints:
        warn(message)
    return model.shifted(shift)


def as_predicted(model: Model, sample: Dataset, raw: Array, dtype: type) -> Array:
    if not (doubt := model.doubt):
        return raw
    raw = model.heads.widened(doubt.limited(raw), doubt.amounts)
    raw = doubt.with_disagreement(raw, model.heads, sample.table.sides)
    return with_unknown_cells(model, sample.table, raw, dtype)


def _shift(fitter: Fitter, heads: Heads, sample: Dataset, raw: Array) -> tuple[Array, list[str]]:
    """What to add to the raw outputs (k,), and any complaints."""
    shift, complaints = np.zeros(raw.shape[-1]), list[str]()
    train, counts_events = fitter.train, not fitter.settings.is_glm
    parts = zip(heads.observed(train), heads.observed(sample), heads.spans, strict=True)
    for j, ((family, seen), (_, sampled), span) in enumerate(parts):
        if not (has_totals(family, sampled) or (counts_events and has_events(family, seen))):
            continue
        totals = Totals.of(family, sampled, raw[..., span], sample.weights)
        shares = train.weights[seen.rows] / train.weights[seen.rows].sum()
        if seen.bounds is not None:
            shift[span] = _of_events(totals, sampled, seen, shares)
        elif isinstance(family, LabelFamily):
            shift[span] = _of_labels(totals, seen.values, shares)
        elif family.multivariate:
            shift[span], found = _of_shares(totals, sampled.values, seen.values, shares)
            complaints += found
        else:
            y, label = seen.values, train.target.label(j)
            shift[span], found = _of_number(totals, sampled.values, y, shares, label)
            complaints += found
    return shift, complaints


def _nearest(totals: Totals, actual: Array, slack: Array | float, n_rows: int) -> Array:
    """The predicted totals, and the nearest ones within `slack` of the actual (2, totals)."""
    by_row = totals.by_row()
    predicted = totals.shares @ by_row
    if len(by_row) < n_rows:  # What a sample misses by chance is no fault of the model.
        slack += 3 * np.linalg.norm(totals.shares[:, None] * (by_row - predicted), axis=0)
    return np.array([predicted, np.clip(predicted, actual - slack, actual + slack)])


def _of_events(totals: Totals, sampled: Observed, seen: Observed, shares: Array) -> Array | float:
    if not (found := of_events(totals, sampled, seen, shares)):
        return 0.0
    totals, actual = found
    return totals.shift_to(_nearest(totals, actual, 0.0, len(shares))[1])


def _of_labels(totals: Totals, y: Array, shares: Array) -> Array:
    """Stochastic steps leave a rare class too rare, as Adam damps each of its few large pulls."""
    family = totals.family
    codes, n_classes = family.encode(y)[:, 0].astype(np.intp), len(family.classes_)
    actual = np.bincount(codes, shares, n_classes)
    # A class with no rows keeps up to half of one.
    _, aim = _nearest(totals, actual, (actual == 0) * 0.5 / len(y), len(y))
    return totals.shift_to(aim / aim.sum())


def _of_shares(
    totals: Totals, sampled: Array, y: Array, shares: Array
) -> tuple[Array | float, list[str]]:
    """The shift, and any complaints. A Dirichlet fits the logs of shares, and not their means."""
    actual = shares @ y
    predicted, aim = _nearest(totals, actual, totals.family._total_slack * actual, len(y))
    if (predicted == aim).all():
        return 0.0, []
    if _cost(totals, shift := totals.shift_to(aim / aim.sum()), sampled) < _DEAREST:
        return shift, []
    chance = 2 * np.linalg.norm(shares[:, None] * (y - actual), axis=0)
    misses = np.abs(predicted - actual) / np.maximum(0.05 * actual, chance)
    if misses[j := misses.argmax()] < 1:
        return 0.0, []
    return 0.0, [
        f"The {totals.family.name} fit gives column {j} of y a mean share of {predicted[j]:.3g} on "
        f"the training rows, but it has {actual[j]:.3g}, so totals will be wrong. Mending that "
        "would spoil the distributions. Merge rare columns or, where totals matter most, use "
        "GaussianNLLRegressor."
    ]


def _of_number(
    totals: Totals, sampled: Array, y: Array, shares: Array, label: str
) -> tuple[Array | float, list[str]]:
    """The shift, and any complaints. `sampled` is y in the rows of `totals`."""
    family, (y, complaints) = totals.family, without_absurd_values(y, shares, label)
    actual, size = shares @ y, shares @ np.abs(y)
    (predicted,), aim = _nearest(totals, actual, family._total_slack * size, len(y))
    if predicted == aim or not np.ptp(y):
        return 0.0, complaints
    shift = totals.shift_to(aim)
    worth = _DEAREST if complaints else _worth(family, predicted, float(actual))
    if shift.any() and (worth == np.inf or _cost(totals, shift, sampled) < worth):
        return shift, complaints
    errors = winsorised(sampled - totals.by_row()[:, 0])
    chance = 2 * np.linalg.norm(totals.shares * (errors - np.median(errors)))
    if abs(predicted - actual) > (max(0.05 * size, chance) if family._total_slack else 0.02 * size):
        others = "'gamma', 'tweedie' or 'negative_binomial'"
        complaints.append(
            f"The {family.name} fit has a mean of {predicted:.4g} on the training rows, "
            f"but {label} has {actual:.4g}, so totals will be wrong. Mending that would spoil "
            "the distributions. Look for wild values in y or X, or choose a family that is made "
            f"for totals, such as {others if family._total_slack else 'least squares'}."
        )
    return 0.0, complaints


def _worth(family: Family, predicted: float, actual: float) -> float:
    """The nats a row to pay for the total. A family that is made for it pays by the miss."""
    if family._total_slack:
        return _DEAREST
    if not family._has_spread():  # Its nats then say nothing of the harm to the rows.
        return np.inf
    return max(_DEAREST, float(abs(np.log(predicted / actual))))


def _cost(totals: Totals, shift: Array, y: Array) -> float:
    """The rise in NLL, in which what a wild row gains does not count."""
    before, after = (totals.distribution(each).log_prob(y) for each in (0.0, shift))
    return float(totals.shares @ winsorised(before - after))


def without_absurd_values(y: Array, shares: Array, label: str) -> tuple[Array, list[str]]:
    """y, with a few values drawn in if they outweigh all the rest many times over."""
    usual = np.median(y)
    tame = y.copy()
    if (others := y != usual).any():  # Where events are rare, each of them would look wild.
        tame[others] = winsorised(y[others])
    if shares @ np.abs(y - tame) <= _ABSURD * (shares @ np.abs(tame - usual)):
        return y, []
    return tame, [
        f"{label} has wild values, such as {y[np.abs(y - tame).argmax()]:.6g}, that outweigh "
        f"its other rows more than {_ABSURD} times over. They were taken for mistakes, so "
        "predicted totals leave them out. Correct or drop those rows or, if they are real, "
        "model them apart."
    ]

"""A scan for pockets: a value or a narrow range of a number, whose errors are unlike those nearby.

A code, a day of the month or a far tail can have a large effect of its own. No single cut gains
much from it, so a tree misses it, and ramps are too coarse to set it apart. A pocket must stand out
from as many rows on either side, as ramps can follow whatever is smooth.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from skprob._encoding.effects import by_level
from skprob._encoding.steps import Mark
from skprob._encoding.trees import Split
from skprob._typing import Array

_FEWEST, LARGEST = 8, 0.1  # rows in a pocket, and its share of them
_MOST, _MOST_CELLS = 4, 20_000_000  # pockets; rows times columns times outputs, for a scan
_WILD = 3.0  # standard deviations, beyond which an error counts no more
_FALSE_FINDS = 0.001  # expected, if errors were normal
_WORTH = 0.008  # of the errors' variance, beyond chance: less would not pay for another run
_LASTING = 0.6  # of the mean error in a calendar's pocket, on all occasions but one
_PROMISE = 0.6  # of the evidence needed, for a window's ends to be sought exactly


class _Pocket(NamedTuple):
    evidence: float  # a chi-squared
    rows: Array
    splits: Mark  # at its ends, or its one end in a tail


def around_pockets(x: Array, errors: Array, weights: Array, times: dict[int, Array]) -> list[Mark]:
    """Splits around the clearest in some columns `x` (columns, rows), given `errors` (rows, k).

    For each column that is part of a date, `times` has that date.
    """
    errors = errors[:, np.ptp(errors, axis=0) > 0].T
    if not 0 < (n_tests := x.size * len(errors)) <= _MOST_CELLS:
        return []
    errors = _standardised(_standardised(errors * (weights / weights.max())).clip(-_WILD, _WILD))
    bar = 2 * np.log(n_tests / _FALSE_FINDS) + _WORTH * len(weights)
    found = [each for j in range(len(x)) for each in _Column.of(j, x[j], errors).pockets(bar)]
    kept, is_taken = list[_Pocket](), np.zeros(len(weights), bool)
    for pocket in sorted(found, key=lambda each: -each.evidence):
        time = times.get(pocket.splits[0].column)
        if time is not None and not _recurs(pocket.rows, time, errors):
            continue
        if is_taken[pocket.rows].mean() < 0.5:  # Related columns show the same rows.
            kept.append(pocket)
            is_taken[pocket.rows] = True
    return [pocket.splits for pocket in kept[:_MOST]]


def _recurs(rows: Array, time: Array, errors: Array) -> bool:
    """Whether they stand out without their chief occasion, which might be a storm and no holiday.

    An occasion is a run of them, with no other row between in time.
    """
    n_before = np.sort(np.delete(time, rows)).searchsorted(time[rows])
    sums, counts = by_level(np.unique(n_before, return_inverse=True)[1], errors[:, rows].T)
    sums = sums[np.abs(sums.sum(axis=1)).argmax()]
    sums *= np.sign(sums.sum())
    others = np.arange(len(sums)) != sums.argmax()
    return bool(sums[others].sum() > _LASTING * counts[others].sum() * sums.sum() / len(rows))


def _standardised(errors: Array) -> Array:
    errors = errors - errors.mean(axis=1, keepdims=True)
    errors /= np.abs(errors).max(axis=1, keepdims=True) + 1e-300  # Squares could overflow.
    return np.asarray(errors / (errors.std(axis=1, keepdims=True) + 1e-12))


class _Column(NamedTuple):
    """One in rising order, without its gaps. A window is its rows from one cut to another."""

    number: int
    order: Array
    values: Array
    cuts: Array  # the places where the value changes, and the two ends
    sums: Array  # (2, k, rows + 1): running, of the errors and of their squares

    @classmethod
    def of(cls, number: int, x: Array, errors: Array) -> "_Column":
        known = np.flatnonzero(~np.isnan(x))
        order = known[np.argsort(x[known])]
        values, sums = x[order], np.zeros((2, len(errors), len(order) + 1))
        cuts = np.flatnonzero(np.concatenate([[True], values[1:] > values[:-1], [True]]))
        ordered = errors.take(order, axis=1)
        np.cumsum([ordered, ordered**2], axis=2, out=sums[..., 1:])
        return cls(number, order, values, cuts, sums)

    def pockets(self, bar: float) -> Iterator[_Pocket]:
        """From windows of 1, 2, 4 … values that overlap by half. A flag is a step already."""
        cuts, n_values = self.cuts, len(self.cuts) - 1
        if n_values <= 2:
            return
        lengths = 2 ** np.arange(int(np.log2(n_values)))
        starts = np.concatenate([cuts[: -each : max(each // 2, 1)] for each in lengths])
        stops = np.concatenate([cuts[each :: max(each // 2, 1)] for each in lengths])
        starts = np.append(starts, cuts[-1 - lengths])
        stops = np.append(stops, cuts[-1].repeat(len(lengths)))
        # A window that is a little off would count some of its pocket against itself, as a side.
        totals = self.sums[0].take(stops, axis=1) - self.sums[0].take(starts, axis=1)
        promise = np.max(totals**2, axis=0) / (stops - starts) * self._fits(stops - starts)
        for _ in range(_MOST):
            if promise[at := promise.argmax()] < _PROMISE * bar:
                return
            start, stop, evidence = self._sharpened(starts[at], stops[at])
            promise[(starts < stops[at]) & (stops > starts[at])] = 0
            if evidence > bar:
                ends = [cut for cut in (start, stop) if 0 < cut < len(self.order)]
                splits = [Split(self.number, *self.values[cut - 1 : cut + 1]) for cut in ends]
                yield _Pocket(evidence, self.order[start:stop], tuple(splits))

    def _sharpened(self, start: int, stop: int) -> tuple[int, int, float]:
        """The best window near that one, and its evidence."""
        near = self.cuts[slice(*self.cuts.searchsorted([2 * start - stop, 2 * stop - start + 1]))]
        for _ in range(2):
            stop = near[self._evidence(np.full(len(near), start), near).argmax()]
            evidence = self._evidence(near, np.full(len(near), stop))
            start = near[evidence.argmax()]
        return start, stop, evidence.max()

    def _evidence(self, starts: Array, stops: Array) -> Array:
        """Against the noise of all the rows or, if it is more, of the window and its sides."""
        n, sizes, evidence = len(self.order), stops - starts, np.zeros(len(starts))
        fit = np.flatnonzero(self._fits(sizes))
        starts, stops, sizes = starts[fit], stops[fit], sizes[fit]
        ends = np.array(
            [np.maximum(starts - sizes, 0), starts, stops, np.minimum(stops + sizes, n)]
        )
        counts = np.diff(ends, axis=0)
        means, squares = np.diff(self.sums.take(ends, axis=2), axis=2) / np.maximum(counts, 1)
        before, mean, after = means.swapaxes(0, 1)
        shared = np.maximum(np.sign(mean) * before, np.sign(mean) * after).clip(0)
        noise = np.sum((squares - means**2) * counts, axis=1) / counts.sum(axis=0)
        evidence[fit] = sizes * np.max((abs(mean) - shared).clip(0) ** 2 / noise.clip(1), axis=0)
        return evidence

    def _fits(self, sizes: Array) -> Array:
        return (sizes >= _FEWEST) & (sizes <= LARGEST * len(self.order))

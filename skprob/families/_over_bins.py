"""The histogram's kernels: cross-entropy over its bins, which they take a strip at a time."""

import math

import numpy as np

from skprob._jit import in_place, jitable
from skprob._jit.strips import if_above, max_of, strips, sum_of, zeros
from skprob._typing import Array
from skprob.families.base import bounded, kernel

LOC = (-20.0, 20.0)
LOG_SCALE = (-6.0, 4.0)
N_BUMPS = 5  # More would resolve finer shapes, but overfit before the bell has found a smooth y.
FLOOR = 1e-6  # of a bin's share of all rows, below which no row's probability falls
_NEGLIGIBLE = -50.0  # a logit, below the largest

# The rows of a table with a column for each bin. The first are the logits' slopes in the raw
# outputs before the heaps', up to a factor: z, z² and the bumps. Each row of X has its own z and
# its own weights, which are its probabilities up to a factor.
_N_SLOPES = 2 + N_BUMPS
_SHARE, _OFFSET, _SCORE, _WEIGHT, _HEIGHT = range(_N_SLOPES, _N_SLOPES + 5)


def options_for(heaps: Array, shares: Array, offsets: Array, scores: Array, bumps: Array) -> Array:
    """The bins that are heaps, and then the table."""
    blank = np.zeros(len(shares))
    return np.append(heaps, [blank, blank, *bumps, shares, offsets, scores, blank])


@kernel
def over_bins(
    raw: Array, y: Array, options: Array, nll: Array, grad: Array, scratch: Array
) -> None:
    heaps, table = _unpacked(options, raw.shape[1])
    for i in range(len(raw)):
        nll[i] = _loss(raw[i], heaps, table, int(y[i, 0]), 1.0, 0.0, grad[i], scratch)


@kernel
def over_a_tail(
    raw: Array, y: Array, options: Array, nll: Array, grad: Array, scratch: Array
) -> None:
    heaps, table = _unpacked(options, raw.shape[1])
    for i in range(len(raw)):
        # Far into a tail's bin, the part rounds to nothing. It must still pull that bin up.
        part = max(y[i, 1] if y[i, 2] < 0 else 1.0 - y[i, 1], 1e-16)
        nll[i] = _loss(raw[i], heaps, table, int(y[i, 0]), part, y[i, 2], grad[i], scratch)


@jitable
def _unpacked(options: Array, n_outputs: int) -> tuple[Array, Array]:
    """With a copy of the table, as threads share the options."""
    n_heaps = n_outputs - _N_SLOPES
    return options[:n_heaps], options[n_heaps:].copy().reshape(_HEIGHT, -1)


@in_place
def _loss(
    raw: Array, heaps: Array, table: Array, seen: int, part: float, side: float, grad: Array,
    scratch: Array,
) -> float:  # fmt: skip
    """−log P of a `part` of the bin `seen`, and of the bins on one `side` of it, if that is not 0.

    `scratch` gathers each raw output's effect on the logits over all bins, and `grad` over those.
    """
    loc, loc_slope = bounded(raw[0], *LOC)
    log_scale, scale_slope = bounded(raw[1], *LOG_SCALE)
    precision, n_bins = math.exp(-log_scale), table.shape[1]
    _weigh(raw, loc, precision, heaps, table)
    mass, share = part * table[_WEIGHT, seen], part * table[_SHARE, seen]
    for j in range(_N_SLOPES):
        scratch[j], grad[j] = 0.0, mass * table[j, seen]
    for h in range(len(heaps)):
        scratch[_N_SLOPES + h], grad[_N_SLOPES + h] = 0.0, mass * (heaps[h] == seen)
    total = _add_effects(scratch, heaps, table, 0, n_bins)
    if side:
        start, stop = (seen + 1, n_bins) if side > 0 else (0, seen)
        mass += _add_effects(grad, heaps, table, start, stop)
        share += _sum(table, _SHARE, start, stop)
    mass, unit = mass / total, (1.0 - FLOOR) / total
    floored = max((1.0 - FLOOR) * mass + FLOOR * share, 1e-300)
    for j in range(len(raw)):
        grad[j] = (mass * scratch[j] - grad[j]) * unit / floored
    grad[0] *= precision * loc_slope
    grad[1] *= scale_slope
    return -math.log(floored)


@in_place
def _weigh(raw: Array, loc: float, precision: float, heaps: Array, table: Array) -> None:
    """Write one row's z, z² and weights in the table."""
    n_bins, top = table.shape[1], -math.inf
    for s in strips(0, n_bins):
        table[0, s] = z = (table[_SCORE, s] - loc) * precision
        table[1, s] = z * z
        logits = table[_OFFSET, s] - 0.5 * z * z
        for j in range(2, _N_SLOPES):
            logits += raw[j] * table[j, s]
        table[_WEIGHT, s] = logits
    for h in range(len(heaps)):
        table[_WEIGHT, int(heaps[h])] += raw[_N_SLOPES + h]
    for s in strips(0, n_bins):  # What follows the end of a short strip has no share.
        top = max(top, max_of(if_above(table[_SHARE, s], 0.0, table[_WEIGHT, s], -math.inf)))
    for s in strips(0, n_bins):
        table[_WEIGHT, s] = _exp(table[_WEIGHT, s] - top)


@in_place
def _exp(x: Array) -> Array:
    """Of numbers up to zero, to 13 digits: a series for their 256th part, squared eight times."""
    part = if_above(_NEGLIGIBLE, x, _NEGLIGIBLE, x) * (1 / 256)
    power = part * (1 / 10) + 1.0
    for k in range(9, 0, -1):
        power = power * (part * (1 / k)) + 1.0
    for _ in range(8):
        power = power * power
    return if_above(_NEGLIGIBLE, x, 0.0, power)


@in_place
def _add_effects(effects: Array, heaps: Array, table: Array, start: int, stop: int) -> float:
    """Add the slopes of a range of bins, times their weights. Returns the sum of those weights."""
    for j in range(_N_SLOPES):
        total = zeros(np.float64)
        for s in strips(start, stop):
            total += table[_WEIGHT, s] * table[j, s]
        effects[j] += sum_of(total)
    for h in range(len(heaps)):
        effects[_N_SLOPES + h] += table[_WEIGHT, int(heaps[h])] * (start <= heaps[h] < stop)
    return _sum(table, _WEIGHT, start, stop)


@in_place
def _sum(table: Array, row: int, start: int, stop: int) -> float:
    total = zeros(np.float64)
    for s in strips(start, stop):
        total += table[row, s]
    return sum_of(total)

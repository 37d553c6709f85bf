"""P(start < Y ≤ stop) for any family, by integrating or summing its own kernel.

An integral starts at a bound and marches downhill, in panels that adapt, until the rest is
negligible. So it never has to find the peak, and is as accurate in a far tail as in a near one.
If the peak lies between the bounds, the two tails outside them are taken from 1.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from skprob._jit import WRAPPER_SIGNATURE, compiled, in_place, run_kernel
from skprob._typing import Array
from skprob.families._censoring.chart import REACH, Chart, look_up
from skprob.families._censoring.masses import add, enter, remove, reset
from skprob.families._censoring.rules import GAUSS, N_NODES, node_of, panel_sum, rule_within

_LARGEST_COUNT = 2.0**42  # within the chart's reach
_PROBE = 1e-4  # the step of a finite difference in t
_FALL = 12.0  # of the log density over a first panel
_NEAR = 2.0  # first panels: a bound within so many is marched to, even over the peak
_WIDEST = 4.0  # first panel in t
_MOST_PANELS = 80


def options_for_quadrature(chart: Chart, tolerance: float) -> Array:
    """The settings, the entries at the support's two ends, and the chart's table."""
    family, whole = chart.family, chart.whole_columns()
    ends = np.array([family.support.lower, family.support.upper], dtype=np.float64)
    dist: Any = family.distribution(np.zeros((1, len(family.raw_names()))))
    # A point mass at an end is a term of its own: a spike that no panel would be sure to meet.
    held = family.support.contains(ends) & (chart.counts | (dist.point_mass(ends) > 0))
    at_ends = np.full((2, len(whole)), -np.inf)
    if held.any():
        at_ends[held] = chart.entries(ends[held])
    reach = _LARGEST_COUNT if chart.counts else REACH
    first, last = np.clip(ends - chart.centre, -reach, reach) if chart.counts else (-reach, reach)
    settings = [
        tolerance,
        chart.counts,
        first + chart.counts * held[0],
        last - chart.counts * held[1],
    ]
    return np.concatenate([settings, whole, at_ends.ravel(), chart.table().ravel()])


class _Integrand(NamedTuple):
    """The family, for one row at a time, and room for its values at a panel's nodes."""

    kernels: Array
    calls: Array
    options: Array
    tolerance: float
    step: float  # between neighbouring values: 1 for counts, and else 0
    first: float  # the range of positions, without the point masses at its ends
    last: Array  # of one number, which trials set for each row
    whole: Array
    at_ends: Array
    table: Array
    shift: Array
    positions: Array
    raw: Array
    entries: Array
    nll: Array
    grad: Array
    log_prob: Array
    mean: Array
    scratch: Array


@compiled(WRAPPER_SIGNATURE)
def censor_by_quadrature(
    kernels: Array, calls: Array, raw: Array, y: Array, options: Array, nll: Array, grad: Array,
    scratch: Array,
) -> None:  # fmt: skip
    """y is whether the stage applies to the row, its two positions, its last, and its shifts."""
    k, m = raw.shape[1], y.shape[1] - 3  # with the entry's last number
    f = _Integrand(
        kernels, calls, options, options[1], options[2], options[3], np.empty(1),
        options[5 : 5 + m], options[5 + m : 5 + 3 * m], options[5 + 3 * m :],
        np.zeros(m), np.empty(N_NODES), np.empty((N_NODES, k)), np.empty((N_NODES, m)),
        np.empty(N_NODES), np.empty((N_NODES, k)), np.empty(N_NODES), np.empty(k), scratch,
    )  # fmt: skip
    mass, outside = np.empty(k + 1), np.empty(k + 1)
    for i in range(len(raw)):
        if y[i, 0]:
            f.last[0] = min(options[4], y[i, 3])
            for j in range(m - 1):
                f.shift[j] = y[i, 4 + j]
            for node in range(N_NODES):
                for j in range(k):
                    f.raw[node, j] = raw[i, j]
            _between(f, y[i, 1], y[i, 2], mass, outside)
            enter(mass, options[0], i, nll, grad)


@in_place
def _between(f: _Integrand, low: float, high: float, mass: Array, outside: Array) -> None:
    """The mass from one position to another, both included."""
    reset(mass, -math.inf)
    reset(outside, -math.inf)
    is_short = min(high, f.last[0]) - max(low, f.first) < N_NODES
    if f.step and is_short and min(abs(low), abs(high)) < math.inf:  # A few counts need no probe.
        start, stop, way = (low, high, 1.0) if low > -math.inf else (high, low, -1.0)
        _march(f, start, stop, way, float(N_NODES), mass)
        return
    widths = (0.0, 0.0)
    for way in (1.0, -1.0):
        near, far = (low, high) if way > 0 else (high, low)
        if abs(near) < math.inf:
            slope, width = _probe(f, near)
            if way * slope < 0 or abs(far - near) <= _NEAR * width:
                _march(f, near, far, way, width, mass)
                return
            widths = (width, 0.0) if way > 0 else (widths[0], width)
    for way in (-1.0, 1.0):
        near, width = (low, widths[0]) if way < 0 else (high, widths[1])
        if abs(near) < math.inf:
            _march(f, near + way * f.step, way * math.inf, way, width, outside)
    reset(mass, 0.0)
    remove(mass, outside[-1], outside)


@in_place
def _probe(f: _Integrand, at: float) -> tuple[float, float]:
    """The slope of the log density, and the width of a first panel from here."""
    step = max(f.step, _PROBE)
    for node in range(3):
        f.positions[node] = min(max(at, f.first + step), f.last[0] - step) + (node - 1) * step
    _evaluate(f, 3)
    slope = (f.log_prob[2] - f.log_prob[0]) / (2 * step)
    bend = abs(f.log_prob[2] - 2 * f.log_prob[1] + f.log_prob[0]) / step**2
    width = 2 * _FALL / (abs(slope) + math.sqrt(slope * slope + 2 * bend * _FALL))
    if not (f.first < at < f.last[0] and abs(slope) < math.inf):  # Nothing lies further out.
        return 1.0 if at <= max(f.first, 0.0) else -1.0, step
    return slope, min(width, _WIDEST * (1.0 + abs(at)) * N_NODES if f.step else _WIDEST)


@in_place
def _march(f: _Integrand, at: float, stop: float, way: float, width: float, mass: Array) -> None:
    """Add to `mass` that from one position to another, which may be an open end."""
    if abs(stop) == math.inf:
        _add_end(f, int(way > 0), mass)
    end = min(max(stop, f.first), f.last[0])
    at = max(at, f.first) if way > 0 else min(at, f.last[0])
    found = -math.inf  # the log mass of the panels so far
    for panel in range(_MOST_PANELS):
        left = way * (end - at) + f.step
        if left <= 0:
            break
        width, n, rule = min(width, left), N_NODES, GAUSS
        if f.step:
            (rule, width), n = rule_within(width), int(min(N_NODES, left))
        for node in range(n):
            f.positions[node] = at + way * width * node_of(rule, node)
        _evaluate(f, n)
        log_mass, roughness = panel_sum(rule, f.log_prob[:n], f.grad, f.mean)
        log_mass += math.log(width)
        with_panel = np.logaddexp(found, log_mass)
        error = roughness * math.exp(log_mass - with_panel)
        if error > f.tolerance and panel < _MOST_PANELS // 2:
            width /= 2
            continue
        add(mass, log_mass, f.mean)
        found, at = with_panel, at + way * width
        # If the density goes on falling as it does now, this is the mass that remains.
        rate = (f.log_prob[n - 2] - f.log_prob[n - 1]) / abs(
            f.positions[n - 1] - f.positions[n - 2]
        )
        rest = f.log_prob[n - 1] - math.log(rate) if rate > 0 else math.inf
        if f.log_prob[n - 1] == -math.inf or rest - found < math.log(f.tolerance):
            break
        width *= 2


@in_place
def _add_end(f: _Integrand, side: int, mass: Array) -> None:
    """Add the point mass at an end of the support, if there is one."""
    m = len(f.shift)
    if f.at_ends[side * m + m - 1] > -math.inf:
        for k in range(m):
            f.entries[0, k] = f.at_ends[side * m + k] + f.shift[k]
        _run(f, 1)
        add(mass, f.log_prob[0], f.grad[0])


@in_place
def _evaluate(f: _Integrand, n: int) -> None:
    """The log density and the gradient at the first n positions."""
    for node in range(n):
        entry, at = f.entries[node], f.positions[node]
        look_up(f.table, math.asinh(at) if f.step else at, entry)
        for k in range(len(entry)):
            entry[k] = (np.rint(entry[k]) if f.whole[k] else entry[k]) + f.shift[k]
    _run(f, n)


@in_place
def _run(f: _Integrand, n: int) -> None:
    raw, y = f.raw[:n], f.entries[:n, :-1]
    for call in range(len(f.calls)):
        options = f.options[f.calls[call, 1] : f.calls[call, 2]]
        run_kernel(f.kernels[f.calls[call, 0]], raw, y, options, f.nll[:n], f.grad[:n], f.scratch)
    for node in range(n):
        log_prob = f.entries[node, -1] - f.nll[node]
        # NaN is beyond the support.
        f.log_prob[node] = log_prob if log_prob < math.inf else -math.inf

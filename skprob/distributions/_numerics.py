"""Quadrature, summation, root finding and maximisation, for many rows at once."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev, legendre

from skprob._typing import Array
from skprob.distributions._checks import quietly


class Effort(NamedTuple):
    """When an adaptive integral or sum stops: at this relative error, or after so many splits."""

    # The error estimated is that of a rule of half the order, so smooth results are far better.
    tolerance: float
    splits: int


_Estimates = Callable[[Array, Array], tuple[Array, Array]]  # fine and coarse, from left and width

PRECISE = Effort(1e-9, 100)
QUICK = Effort(1e-6, 30)
_LARGEST_COUNT = 1e30


def blocks(count: int, size: int) -> Iterator[slice]:
    """Consecutive slices that cover `count` items, to bound the memory of a calculation."""
    size = max(size, 1)
    return (slice(start, min(start + size, count)) for start in range(0, count, size))


def gauss_rule(order: int) -> list[tuple[float, float]]:
    """The Gauss–Legendre nodes on [0, 1], each with its weight."""
    nodes, weights = legendre.leggauss(order)
    return list(zip((nodes + 1) / 2, weights / 2, strict=True))


def _clenshaw_curtis_weights(nodes: Array) -> Array:
    """The weights that integrate over [0, 1] the polynomial through these nodes."""
    moments = [0 if degree % 2 else 1 / (1 - degree**2) for degree in range(len(nodes))]
    return np.linalg.solve(chebyshev.chebvander(2 * nodes - 1, len(nodes) - 1).T, moments)


# The nodes include a panel's ends, so that no step in the integrand can hide beside one.
NODES = (1 - np.cos(np.linspace(0, np.pi, 17))) / 2
_FINE = _clenshaw_curtis_weights(NODES)
_COARSE = _clenshaw_curtis_weights(NODES[::2])


@cache
def _summation_rules() -> Array:
    """For each run of 2ʲ integers: 17 of them, and the fine and coarse weights that sum over it."""
    count = np.arange(17)
    rules = []
    for length in 2.0 ** np.arange(4, 128):
        if length < len(count):
            rules.append([np.minimum(count, length - 1), count < length, count < length])
            continue
        nodes = count + np.round(NODES * (length - len(count)))
        # The polynomials that are orthonormal on the run all sum to zero over it, but the first.
        x, degree = (2 * nodes + 1) / length - 1, count[1:]
        link = [0, *np.sqrt(degree**2 * (1 - (degree / length) ** 2) / (4 * degree**2 - 1))]
        basis = [0 * x, 1 + 0 * x]
        for k in degree:
            basis.append((x * basis[-1] - link[k - 1] * basis[-2]) / link[k])
        table, sums, coarse = np.array(basis[1:]), length * (count == 0), np.zeros(len(count))
        coarse[::2] = np.linalg.solve(table[:9, ::2], sums[:9])
        rules.append([nodes, np.linalg.solve(table, sums), coarse])
    return np.array(rules, dtype=np.float64)


@quietly
def integrate(func: Callable[[Array], Array], edges: Array, effort: Effort = PRECISE) -> Array:
    """Integrate adaptively for each of n rows, starting from panels with `edges` of shape (p, n).

    `func` maps points of shape (m, n) to values, and may have kinks and steps.
    """
    return _refine(partial(_areas, func), edges[:-1], np.diff(edges, axis=0), effort)


@quietly
def integrate_rows(
    func_of: Callable[[Array], Callable[[Array], Array]], edges: Array, effort: Effort
) -> Array:
    """The same, where `func_of(rows)` is the integrand of some rows, so that the rest can wait."""

    def estimates_of(rows: Array) -> _Estimates:
        return partial(_areas, func_of(rows))

    estimates = estimates_of(np.arange(edges.shape[1]))
    return _refine(estimates, edges[:-1], np.diff(edges, axis=0), effort, estimates_of)


def _areas(func: Callable[[Array], Array], left: Array, width: Array) -> tuple[Array, Array]:
    values = weighted(func(left + width * NODES[:, None]), width)
    return _FINE @ values, _COARSE @ values[::2]


@quietly
def summate(func: Callable[[Array], Array], edges: Array) -> Array:
    """Sum `func` over the integers from the first of the `edges`, (p, n), to at least the last.

    Short runs are summed term by term. Long ones are summed as polynomials through 17 of their
    terms, and halved as in `integrate`, so the cost hardly grows with the number of terms.
    """

    def estimates(left: Array, width: Array) -> tuple[Array, Array]:
        rule = np.maximum(np.frexp(width)[1] - 5, 0)
        nodes, fine, coarse = _summation_rules()[rule].transpose(1, 2, 0)
        values = func(left + nodes)
        # Weights of either sign would turn an infinite term into NaN.
        infinite = np.where(np.isinf(values), values, 0).sum(axis=0)
        values = np.where(np.isinf(values), 0, values)
        return (values * fine).sum(axis=0) + infinite, (values * coarse).sum(axis=0)

    lefts, widths = [edges[0]], []
    for edge in edges[1:]:
        widths.append(np.exp2(np.ceil(np.log2(np.maximum(edge + 1 - lefts[-1], 16)))))
        lefts.append(lefts[-1] + widths[-1])
    return _refine(estimates, np.array(lefts[:-1]), np.array(widths), PRECISE)


def _refine(
    estimates: _Estimates,
    lefts: Array,
    widths: Array,
    effort: Effort,
    estimates_of: Callable[[Array], _Estimates] | None = None,
) -> Array:
    """Add up panels, given a fine and a coarse estimate of each.

    Each round halves every row's worst panel and retires its best, so memory never grows.
    """

    def panel(left: Array, width: Array, estimates: _Estimates = estimates) -> Array:
        area, rough = estimates(left, width)
        error = np.nan_to_num(np.abs(area - rough), nan=0.0, posinf=0.0)
        return np.stack(np.broadcast_arrays(left, width, area, error), axis=-1)

    panels = np.stack([panel(*each) for each in zip(lefts, widths, strict=True)])
    rows = np.arange(panels.shape[1])
    allowed = effort.tolerance * np.abs(panels[..., 2]).sum(axis=0)
    retired = np.zeros(len(rows))
    for _ in range(effort.splits):
        order = panels[..., 3].argsort(axis=0)
        best, worst = order[0], order[-1]
        left, width, _, error = panels[worst, rows].T
        # Rows that are done stay as they are, so that no row's result depends on another.
        todo = np.flatnonzero(error > allowed)
        if not todo.size:
            break
        half = np.where(error > allowed, width / 2, width)
        middle = left + (width - half)
        retired[todo] += panels[best[todo], todo, 2]
        of_todo = estimates_of and estimates_of(todo)
        for slot, start in (best, left), (worst, middle):
            panels[slot[todo], todo] = (
                panel(start[todo], half[todo], of_todo) if of_todo else panel(start, half)[todo]
            )
    return retired + panels[..., 2].sum(axis=0)


def integrate_over_log(func: Callable[[float], Array], low: float, high: float) -> Array:
    """∫ func(t) dt / t, for a smooth `func` that is negligible outside log t from low to high."""
    step = 0.2  # The trapezoid rule converges exponentially for such integrands.
    grid = np.exp(step * np.arange(np.floor(low / step), high / step))
    return step * np.asarray(sum(map(func, grid)))


def weighted(values: Array, weights: Array) -> Array:
    """`values * weights`, where a weight of zero cancels even an infinite value."""
    return np.where(weights == 0, 0.0, values * weights)


@quietly
def find_root(
    func: Callable[[Array, Array], tuple[Array, Array]], start: Array, low: Array, high: Array
) -> Array:
    """Solve increasing equations by Newton's method, bisecting wherever it strays or stalls.

    `func(x, which)` gives the residuals and slopes of the equations at the positions `which`.
    Residuals are relative: one under 1e-12 is as good as zero.
    """
    root = np.array(start)
    which, x, stride = np.arange(len(root)), start, 2 * (high - low)
    for _ in range(400):
        if not which.size:
            break
        residual, slope = func(x, which)
        low, high = np.where(residual < 0, x, low), np.where(residual < 0, high, x)
        newton = x - residual / slope
        trusted = (newton >= low) & (newton <= high) & (2 * np.abs(newton - x) <= stride)
        following = np.where(trusted, newton, (low + high) / 2)
        stride = np.abs(following - x)
        root[which] = x
        go_on = (np.abs(residual) > 1e-12) & (stride > 0)
        which, x, low, high, stride = (a[go_on] for a in (which, following, low, high, stride))
    return root


def first_count(holds: Callable[[Array, Array], Array], guess: Array) -> Array:
    """The least count from which on a condition holds, searched outward from a guess.

    `holds(k, which)` tests the conditions at the positions `which`. The search ends at 1e30.
    """
    trial = np.round(np.where(guess > 0, np.minimum(guess, _LARGEST_COUNT), 0.0))
    fails, passes = np.full(len(trial), -1.0), np.full(len(trial), _LARGEST_COUNT)
    which, stride = np.arange(len(trial)), np.maximum(np.spacing(trial), 1)
    while which.size:
        held = holds(trial, which)
        passes[which[held]], fails[which[~held]] = trial[held], trial[~held]
        low, high = fails[which], passes[which]
        middle = np.floor((low + high) / 2)
        trial = np.where(held, np.maximum(high - stride, middle), np.minimum(low + stride, middle))
        go_on = (low < middle) & (middle < high)
        which, trial, stride = which[go_on], trial[go_on], 2 * stride[go_on]
    return passes


def just_below(y: Array) -> Array:
    """Where the cdf is P(Y < y). One float down is too near, as a tied value may round that far."""
    return np.asarray(np.nextafter(y * (1 - np.sign(y) * 2.0**-50), -np.inf))


def middle_float(low: Array | float, high: Array | float) -> Array:
    """The float that has as many floats between itself and `low` as between itself and `high`."""
    # The bits of a float's size, read as an integer, count the floats from zero.
    ends = np.array(np.broadcast_arrays(low, high), np.float64)
    a, b = np.abs(ends).view(np.int64) * np.where(ends < 0, -1, 1)
    place = (a >> 1) + (b >> 1) + (a & b & 1)
    return np.copysign(np.abs(place).view(np.float64), place)


def first_float(holds: Callable[[Array], Array], low: Array, high: Array) -> Array:
    """The least float between `low` and `high` from which on a condition holds, in each row."""
    for _ in range(64):
        held = holds(middle := middle_float(low, high))
        low, high = np.where(held, low, middle), np.where(held, middle, high)
    return high


def maximise(func: Callable[[Array], Array], low: Array, high: Array) -> Array:
    """The peak of `func` between `low` and `high` in each row, by golden-section search."""
    ratio = (3 - np.sqrt(5)) / 2
    best = low + ratio * (high - low)
    height = func(best)
    near, far = low, high
    for _ in range(45):
        trial = best + ratio * (far - best)
        trial_height = func(trial)
        higher = trial_height > height
        near, far = np.where(higher, best, trial), np.where(higher, far, near)
        best, height = np.where(higher, trial, best), np.where(higher, trial_height, height)
    return best

"""Quadrature, root finding and maximisation, for many rows at once."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.polynomial import chebyshev, legendre

from skprob.distributions._checks import Array, quietly

_MOST_SPLITS = 60
_TOLERANCE = 1e-9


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
_NODES = (1 - np.cos(np.linspace(0, np.pi, 17))) / 2
_FINE = _clenshaw_curtis_weights(_NODES)
_COARSE = _clenshaw_curtis_weights(_NODES[::2])


@quietly
def integrate(func: Callable[[Array], Array], edges: Array) -> Array:
    """Integrate adaptively for each of n rows, starting from panels with `edges` of shape (p, n).

    `func` maps points of shape (m, n) to values, and may have kinks and steps. Each round halves
    every row's worst panel and retires its best, so the memory in use never grows.
    """

    def panel(left: Array, right: Array) -> Array:
        values = func(left + (right - left) * _NODES[:, None]) * (right - left)
        area = _FINE @ values
        error = np.nan_to_num(np.abs(area - _COARSE @ values[::2]), nan=0.0, posinf=0.0)
        return np.stack(np.broadcast_arrays(left, right, area, error), axis=-1)

    panels = np.stack([panel(edges[i], edges[i + 1]) for i in range(len(edges) - 1)])
    rows = np.arange(panels.shape[1])
    allowed = _TOLERANCE * np.abs(panels[..., 2]).sum(axis=0)
    retired = np.zeros(len(rows))
    for _ in range(_MOST_SPLITS):
        order = panels[..., 3].argsort(axis=0)
        best, worst = order[0], order[-1]
        left, right, _, error = panels[worst, rows].T
        # Rows that are done stay as they are, so that no row's result depends on another.
        todo = np.flatnonzero(error > allowed)
        if not todo.size:
            break
        middle = (left + right) / 2
        retired[todo] += panels[best[todo], todo, 2]
        panels[best[todo], todo] = panel(left, middle)[todo]
        panels[worst[todo], todo] = panel(middle, right)[todo]
    return retired + panels[..., 2].sum(axis=0)


def weighted(values: Array, weights: Array) -> Array:
    """`values * weights`, where a weight of zero cancels even an infinite value."""
    return np.where(weights == 0, 0.0, values * weights)


@quietly
def find_root(
    func: Callable[[Array, Array], tuple[Array, Array]], start: Array, low: Array, high: Array
) -> Array:
    """Solve increasing equations by Newton's method, bisecting wherever it strays or stalls.

    `func(x, which)` gives the residuals and slopes of the equations at the positions `which`.
    Residuals are relative: one under 1e-13 is as good as zero.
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
        go_on = (np.abs(residual) > 1e-13) & (stride > 0)
        which, x, low, high, stride = (a[go_on] for a in (which, following, low, high, stride))
    return root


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

"""Points so far out that making room for them would flatten the rest of a picture."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection

from skprob._typing import Array
from skprob.plot import _style


def worth_showing(y: Array, bands: Array) -> tuple[float, float]:
    """The range of the bands and the bulk of the points, and as much again on either side."""
    trim = max(len(y) // 20, len(y) > 4)
    core = np.append(bands[np.isfinite(bands)], np.sort(y)[trim : len(y) - trim])
    low, high = core.min(), core.max()
    # A band of no width, as for rare counts, takes its scale from the points that are off it.
    off = np.abs(y[y != low] - low)
    reach = high - low or (3 * np.median(off) if len(off) else 0)
    return low - reach, high + reach


def scatter(ax: Axes, x: Array, y: Array, view: tuple[float, float], style: Any) -> PathCollection:
    """Draw every point, but make room only for those in `view`, and mark the rest on the edge."""
    before, under, over = ax.dataLim.frozen(), y < view[0], y > view[1]
    points = ax.scatter(x, y, **style)
    if (under | over).any():
        ax.dataLim.set_points(before.get_points())
        ax.update_datalim(np.column_stack([x, y])[~under & ~over])
        ax.update_datalim(np.column_stack([x, y]), updatey=False)
    edge = {"transform": ax.get_xaxis_transform(), "clip_on": False, "color": _style.ink()}
    for height, beyond, marker, farthest in (0, under, "v", np.min), (1, over, "^", np.max):
        if beyond.any():
            label = f"{beyond.sum():,} off the scale, to {farthest(y):.4g}"
            ax.plot(x[beyond], np.full(beyond.sum(), height), marker, label=label, ms=5, **edge)
    return points

"""Values so far out that making room for them would flatten the rest of a picture."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from matplotlib.axes import Axes

from skprob._typing import Array
from skprob.plot import _style

View = tuple[float, float]
EVERYTHING = (-np.inf, np.inf)
_WIDEST_GAP = 4  # times the range of the values inside it


def connected(values: Array) -> View:
    """The range of the values, less a few that lie beyond a wide gap. A long tail has no gap."""
    values = np.sort(values[np.isfinite(values)])
    if not (trim := len(values) // 20) or values[trim] == values[-1 - trim]:
        return EVERYTHING

    def top(rising: Array) -> float:
        tail = rising[-1 - trim :]
        apart = np.diff(tail) > _WIDEST_GAP * (tail[:-1] - rising[trim])
        return tail[apart.argmax()] if apart.any() else np.inf

    return -top(-values[::-1]), top(values)


def worth_showing(y: Array, bands: Array) -> View:
    """The range of the bands and the bulk of the points, and as much again on either side."""
    trim, (least, most) = max(len(y) // 20, len(y) > 4), connected(bands)
    bands = bands[np.isfinite(bands) & (bands >= least) & (bands <= most)]
    core = np.append(bands, np.sort(y)[trim : len(y) - trim])
    low, high = core.min(), core.max()
    # A band of no width, as for rare counts, takes its scale from the points that are off it.
    off = np.abs(y[y != low] - low)
    reach = high - low or (3 * np.median(off) if len(off) else 0)
    return low - reach, high + reach


@contextmanager
def room_for(ax: Axes, view: View, x: Array, y: Array, what: str = "") -> Iterator[None]:
    """While points or curves are drawn, make room only for `view`. Mark the rest on the edge.

    `y` has a row for each x. The legend calls what is out of view `what`, or else counts it.
    """
    before = ax.dataLim.frozen()
    yield
    x, y = (each.ravel() for each in np.broadcast_arrays(x, y.T))
    under, over = np.isfinite(y) & (y < view[0]), np.isfinite(y) & (y > view[1])
    if ax.get_yscale() != "linear" or not (under | over).any():
        return
    ax.dataLim.set_points(before.get_points())
    ax.update_datalim(np.column_stack([x, y])[~under & ~over])
    ax.update_datalim(np.column_stack([x, y]), updatey=False)
    ax.autoscale_view()
    edge = {"transform": ax.get_xaxis_transform(), "clip_on": False, "color": _style.ink()}
    for height, beyond, marker, farthest in (0, under, "v", np.min), (1, over, "^", np.max):
        if beyond.any():
            label = f"{what or format(beyond.sum(), ',')} off the scale, to "
            label += f"{farthest(y[beyond]):.4g}"
            ax.plot(x[beyond], np.full(beyond.sum(), height), marker, label=label, ms=5, **edge)

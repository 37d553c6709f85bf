"""A scale of log-odds, for probabilities that crowd against 0 or 1 as those of a rare event do."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from scipy.special import expit, logit

from skprob._typing import Array
from skprob.plot import _style

_END = 0.1
_CROWD = 0.75


def crowd(probability: Array, weights: Array) -> bool:
    """Whether most rows lie so near one end that equal bins would not tell them apart."""
    return bool((np.array([probability < _END, probability > 1 - _END]) @ weights).max() > _CROWD)


class OddsScale(NamedTuple):
    """The log-odds, but linear within `slack` of 0 and of 1, so that both have a place."""

    slack: float

    @classmethod
    def of(cls, rows: float) -> "OddsScale":
        """The scale that stops stretching where a tenth of these rows would hold one event."""
        return cls(10 / rows)

    def forward(self, probability: Any) -> Array:
        inside = np.clip(probability, -self.slack / 2, 1 + self.slack / 2)
        return logit((inside + self.slack) / (1 + 2 * self.slack))

    def inverse(self, place: Any) -> Array:
        return expit(place) * (1 + 2 * self.slack) - self.slack

    def edges(self, probability: Array, n_bins: int) -> Array:
        """Bins of equal width on this scale, which span these probabilities."""
        low, high = self.forward([probability.min(), probability.max()])
        margin = 0.1 if low == high else 0
        return np.clip(self.inverse(np.linspace(low - margin, high + margin, n_bins + 1)), 0, 1)

    def ticks(self, low: float, high: float) -> Array:
        """Round probabilities, about evenly spaced on this scale."""
        start, stop = self.forward([low, high])
        even = np.clip(self.inverse(np.linspace(start, stop, 6)), 0, 1)
        to_end = np.array([float(f"{gap:.0e}") for gap in np.minimum(even, 1 - even).round(12)])
        return np.unique(np.where(even > 0.5, 1 - to_end, to_end))


def frame(ax: Axes, names: str, drawn: Array, scale: OddsScale | None, *, first: bool) -> None:
    """Set the named axes to show probabilities: from 0 to 1, or on `scale` those that are drawn.

    A model drawn over another takes the first one's scale, and widens its range.
    """
    if not first:
        scale, earlier = vars(ax).get("_skprob_frame", (None, []))
        drawn = np.append(drawn, earlier)
    vars(ax)["_skprob_frame"] = scale, drawn
    if scale is None:
        ax.set(**{f"{name}lim": (-0.02, 1.02) for name in names})
        return
    ticks = scale.ticks(drawn.min(), drawn.max())
    low, high = scale.forward([min(drawn.min(), ticks[0]), max(drawn.max(), ticks[-1])])
    margin = 0.02 * (high - low) or 0.1
    for name in names:
        getattr(ax, f"set_{name}scale")("function", functions=(scale.forward, scale.inverse))
        getattr(ax, f"set_{name}ticks")(ticks, [_style.percent(tick) for tick in ticks])
        getattr(ax, f"set_{name}lim")(scale.inverse([low - margin, high + margin]))

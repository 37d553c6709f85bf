"""The probabilities of labels and of ranks."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, to_rgb

from skprob._typing import Array
from skprob.distributions import PlackettLuce
from skprob.plot import _style

_MOST_CLASSES = 12
_RANKINGS = 20_000
_LEAST_SPAN = 0.05  # of the shades, or they would show the noise of sampling those rankings
_LUMINANCE = np.array([0.299, 0.587, 0.114])


def draw_classes(
    ax: Axes,
    probs: Array,
    classes: Any,
    index: pd.Index,
    name: Hashable,
    note: str | None,
    kwargs: Any,
) -> None:
    """Bars for one row, and a shaded table for several."""
    shown = np.sort(np.argsort(-probs.sum(axis=0), kind="stable")[:_MOST_CLASSES])
    label = _style.plain(name)
    if len(shown) < len(classes):
        label += f" (the {len(shown)} likeliest of {len(classes):,})"
    probs, classes = probs[:, shown], [classes[k] for k in shown]
    if len(probs) == 1:
        bars = ax.bar(range(len(shown)), probs[0], **{"width": 0.7, "alpha": 0.85} | kwargs)
        ax.bar_label(bars, [_rounded(p) for p in probs[0]], padding=2, fontsize="small")
        ax.set_ylabel("Probability")
        ax.margins(y=0.1)
        ax.set_title(note or "", loc="left", fontsize="medium")
    else:
        _draw_table(ax, probs, index, note, kwargs)
        ax.set_ylabel("Row" if index.name is None else _style.plain(index.name))
    _style.name_ticks(ax, classes)
    ax.set_xlabel(label)


def draw_ranking(ax: Axes, dist: PlackettLuce, note: str | None, kwargs: Any) -> None:
    """The chance of each item taking each place in one row, from a seeded sample of rankings."""
    count = len(dist.names)
    items = np.argsort(-dist.logits[0], kind="stable")[:_MOST_CLASSES]
    places = np.arange(1, len(items) + 1)
    ranks = dist.sample(_RANKINGS, random_state=0)[:, 0, items]
    probs = (ranks[..., None] == places).mean(axis=0)
    _draw_table(ax, probs, [dist.names[k] for k in items], note, kwargs)
    _style.name_ticks(ax, places)
    best = f" (the best {len(items)} of {count:,})" if count > len(items) else ""
    ax.set(xlabel="Rank", ylabel=f"Item{best}")


def _draw_table(ax: Axes, probs: Array, labels: Any, note: str | None, kwargs: Any) -> None:
    options = dict(kwargs)
    shades = LinearSegmentedColormap.from_list("shades", ["0.97", options.pop("color", "C0")])
    # The shades span the bulk of the cells, so that neither an even race nor one sure thing pales
    # their differences.
    low = probs.min()
    high = max(np.quantile(probs, 0.95, method="higher"), low + _LEAST_SPAN)
    style = {"cmap": shades, "vmin": low, "vmax": high, "edgecolor": _style.paper()} | options
    rows, columns = probs.shape
    mesh = ax.pcolormesh(np.arange(columns + 1) - 0.5, np.arange(rows + 1) - 0.5, probs, **style)
    for (row, column), p in np.ndenumerate(probs):
        dark = to_rgb(tuple(mesh.to_rgba(p))) @ _LUMINANCE < 0.5
        colour = "white" if dark else "black"
        ax.text(column, row, _rounded(p), ha="center", va="center", color=colour, size="small")
    ax.set_yticks(range(rows), [_style.brief(label) for label in labels])
    ax.set_ylim(rows - 0.5, -0.5)
    ax.grid(visible=False)
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    ax.set_title("Probability" + (f", in {note}" if note else ""), loc="left", fontsize="medium")


def _rounded(p: float) -> str:
    """A probability in whole percents, never rounded to impossible or certain."""
    return "<1%" if 0 < p < 0.005 else ">99%" if 0.995 <= p < 1 else f"{p:.0%}"

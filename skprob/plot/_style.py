"""The look that all the pictures share. Colours come from the user's matplotlib style."""

import math
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cbook import normalize_kwargs
from matplotlib.lines import Line2D

from skprob._typing import Array

_DASHES = ("-", (0, (4, 1.5)), (0, (1, 1.2)), (0, (5, 1.2, 1, 1.2)), (0, (9, 2)), (0, (2, 2.5)))
_MARKERS = "osD^vPX"
_LONGEST_LABEL = 28


def plain(text: Any) -> str:
    """The user's text, in a form that matplotlib shows as it is and never as a formula."""
    return str(text).replace("$", r"\$") if plt.rcParams["text.parse_math"] else str(text)


def brief(label: Any) -> str:
    """A level, a class or a row's label as plain text, short enough for a tick or a legend."""
    if isinstance(label, tuple):
        return ", ".join(map(brief, label))
    if isinstance(label, np.datetime64 | pd.Timestamp):
        label = str(pd.Timestamp(label)).removesuffix(" 00:00:00")
    text = str(label)
    if len(text) > _LONGEST_LABEL:
        text = f"{text[: _LONGEST_LABEL - 9]}…{text[-8:]}"
    return plain(text)


def entry(label: str) -> str:
    """A label for a legend, which would skip one that starts with an underscore."""
    return f"\N{ZERO WIDTH SPACE}{label}" if label.startswith("_") else label


def percent(share: float) -> str:
    return f"{100 * share:.6g}%"


def ink() -> Any:
    return plt.rcParams["text.color"]


def paper() -> Any:
    return plt.rcParams["figure.facecolor"]


def look(number: int, *, marked: bool = False) -> dict[str, Any]:
    """The style of one line among several, which differ in dash and marker as well as in colour."""
    style = {"color": f"C{number}", "linestyle": _DASHES[number % len(_DASHES)], "linewidth": 2}
    return style | {"marker": _MARKERS[number % len(_MARKERS)]} if marked else style


def next_number(ax: Axes) -> int:
    """Number the series on these axes, so that one drawn over another gets the next look."""
    vars(ax)["_skprob_series"] = number = (
        vars(ax).get("_skprob_series", -1) + 1 if ax.has_data() else 0
    )
    return number


def styled(defaults: dict[str, Any], given: dict[str, Any] | None, kind: Any = Line2D) -> Any:
    """The defaults under the user's keywords, which may be aliases such as ``lw``."""
    return defaults | normalize_kwargs(given or {}, kind)


def panels(ax: Any, count: int, remedy: str = "") -> list[Axes]:
    """`count` tidy axes: the given ones, or those of a new figure."""
    if ax is None:
        columns = 2 if count == 4 else min(count, 3)
        rows = math.ceil(count / columns)
        size = None if count == 1 else (4.3 * columns, 3.7 * rows)
        figure = plt.figure(figsize=size, layout="constrained")
        axes = [figure.add_subplot(rows, columns, at + 1) for at in range(count)]
    else:
        axes = list(np.ravel(ax))
        if len(axes) != count or not all(isinstance(each, Axes) for each in axes):
            raise ValueError(
                f"This picture needs {count} matplotlib Axes, and ax holds {len(axes)} "
                f"{type(axes[0]).__name__ if axes else 'Axes'}. Pass {count}, or None{remedy}."
            )
    for each in axes:
        tidy(each)
    return axes


def tidy(ax: Axes) -> None:
    ax.spines[["top", "right"]].set_visible(False)
    ax.set_axisbelow(True)
    ax.grid(axis="y", color=ink(), alpha=0.1, linewidth=0.7)


def legend(ax: Axes, **options: Any) -> None:
    """A quiet legend, if anything has a label. Its frame sets its markers apart from the data."""
    if ax.get_legend_handles_labels()[0]:
        quiet = {"fontsize": "small", "title_fontsize": "small", "loc": "best", "handlelength": 2.6}
        ax.legend(**quiet | options).get_frame().set_linewidth(0.5)


def name_ticks(ax: Axes, labels: Any) -> None:
    """Put these labels at x = 0, 1, ..., slanted if they would collide."""
    texts = [brief(label) for label in labels]
    room = ax.get_position().width * ax.figure.bbox.width / ax.figure.dpi * 72 / max(len(texts), 1)
    widest = 0.62 * plt.rcParams["font.size"] * max(map(len, texts), default=0)
    slant: Any = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
    ax.set_xticks(range(len(texts)), texts, **(slant if len(texts) > 1 and widest > room else {}))


def one_turn(axis: Any, period: float) -> None:
    """Show one turn of a circle on an axis, with a tick at each quarter."""
    ticks = np.linspace(0, period, 5)
    radians = ["0", "π/2", "π", "3π/2", "2π"]
    axis.set_ticks(ticks, radians if period == 2 * np.pi else [f"{tick:g}" for tick in ticks])
    axis.axes.set(**{f"{axis.axis_name}lim": (0, period)})


def every_turn(x: Array, y: Array, period: float | None) -> tuple[Array, Array]:
    """Repeat unwrapped curves (points, curves) for each turn that brings them into [0, period)."""
    if period is None or not len(x):
        return x, y
    turns = np.arange(np.floor(y.min() / period), np.floor(y.max() / period) + 1)
    apart = np.vstack([y, np.full_like(y[:1], np.nan)])
    return np.tile(np.append(x, np.nan), len(turns)), np.vstack([apart - t * period for t in turns])

"""What `Distribution.plot` draws."""

from collections.abc import Hashable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from scipy.special import softmax

from skprob._typing import Array
from skprob.distributions import (
    ContinuousDistribution,
    MultivariateNormal,
    PlackettLuce,
    UnivariateDistribution,
)
from skprob.distributions._reweighted import unweighted
from skprob.plot import _inputs, _style
from skprob.plot._densities import draw_ellipses, draw_numbers
from skprob.plot._probabilities import draw_classes, draw_ranking

_MOST_PANELS = 12
_MOST_COMPARED = 2000


def plot_distribution(
    dist: Any, ax: Any = None, *, output: Any = None, max_rows: int = 5, **kwargs: Any
) -> Any:
    """Draw the density or the probabilities of each row.

    Parameters
    ----------
    dist : Distribution
        Of any type.
    ax : Axes, or an array with one for each output, optional
        Where to draw; a new figure by default.
    output : str, int or list, optional
        The outputs to draw, by name or else by position; the first 12 by default. Each gets a
        panel, but two of a multivariate normal are drawn together, as ellipses.
    max_rows : int, default=5
        The most rows to draw. Of more, rows are picked evenly from low predictions to high.
    **kwargs
        Keywords for matplotlib, such as ``color`` and ``label``.

    Returns
    -------
    Axes, or an array of them if there are several panels
    """
    _inputs.check_count("max_rows", max_rows)
    outputs = output if isinstance(output, list) else [output]
    if output is None and hasattr(dist, "marginals"):
        outputs = dist.names[:_MOST_PANELS]
    if not outputs:
        raise ValueError("output is empty. Name one or more, or leave it None for them all.")
    marginals = [_inputs.one_output(dist, each) for each in outputs]
    names = [_inputs.target_name(dist, each) for each in outputs]
    rows = _typical_rows(marginals[0], max_rows)
    note = f"{len(rows)} of {len(dist):,} rows" if len(rows) < len(dist) else None

    if isinstance(dist, MultivariateNormal) and len(outputs) == 2:
        (ax,) = _style.panels(ax, 1)
        pair = [_inputs.output_position(dist, each) for each in outputs]
        draw_ellipses(ax, dist[rows], pair, names, note, kwargs)
        return ax
    axes = _style.panels(ax, len(outputs), ", or choose an output with output=")
    for panel, marginal, name in zip(axes, marginals, names, strict=True):
        _draw(panel, marginal[rows], name, note, kwargs)
    if output is None and hasattr(dist, "marginals") and len(dist.names) > len(outputs):
        axes[0].set_title(f"The first {len(outputs)} of {len(dist.names):,} outputs", loc="right")
    return axes[0] if len(axes) == 1 else np.array(axes)


def _draw(ax: Axes, dist: Any, name: Hashable, note: str | None, kwargs: dict[str, Any]) -> None:
    if isinstance(dist, UnivariateDistribution):
        draw_numbers(ax, dist, name, note, kwargs)
    elif isinstance(dist, PlackettLuce) and len(dist) == 1:
        draw_ranking(ax, dist, note, kwargs)
    elif isinstance(dist, PlackettLuce):
        firsts = softmax(dist.logits, axis=1)
        draw_classes(ax, firsts, dist.names, dist.index, "item ranked first", note, kwargs)
    else:
        probs = dist.pmf(dist.classes[:, None]).T
        draw_classes(ax, probs, dist.classes, dist.index, name, note, kwargs)


def _typical_rows(dist: Any, most: int) -> Array:
    """All the rows in their order, or `most` that span the predictions."""
    if not (isinstance(dist, UnivariateDistribution | PlackettLuce) or hasattr(dist, "classes")):
        raise ValueError(
            f"plot cannot draw a {type(dist).__name__}. A distribution over single numbers gets "
            "it by subclassing ContinuousDistribution or CountDistribution."
        )
    if len(dist) <= most:
        return np.arange(len(dist))
    rows = _inputs.some_rows(len(dist), max(most, _MOST_COMPARED), 0)
    some: Any = dist[rows]
    if isinstance(dist, UnivariateDistribution):
        smooth = isinstance(unweighted(dist), ContinuousDistribution)
        key = some.median() if smooth else some.mean()
    else:
        probs = softmax(some.logits, axis=1) if isinstance(dist, PlackettLuce) else some.probs
        key = probs if probs.ndim == 1 else probs @ np.arange(probs.shape[1])
    return _inputs.spread(rows[np.argsort(key, kind="stable")], most)

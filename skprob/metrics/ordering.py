"""Whether predictions put the rows in the right order."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from skprob._observations import Output, observe
from skprob._typing import Array
from skprob.distributions import Distribution


def concordance(
    y_true: ArrayLike,
    dist: Distribution,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: str | ArrayLike = "uniform_average",
) -> Any:
    """Harrell's concordance index: the share of pairs of rows that are predicted in their order.

    1 is best, and 0.5 is what a guess gets. Rows are ordered by their predicted medians, then by
    the chance of exceeding that median, and a tie counts half. A pair counts if the bounds show
    which value is less, and the other row had entered by then. A row censored at a value is taken
    to lie beyond a row observed at it.

    It judges only the order. `nll` judges the distributions.

    Parameters
    ----------
    y_true : array-like of shape (n,) or (n, k)
        The observed numbers, or a result of `skprob.censored`.
    dist, multioutput
        As for `crps`.
    sample_weight : array-like of shape (n,), optional
        The rows' weights. A pair has the product of its two.

    Returns
    -------
    float, or ndarray of shape (k,) for ``"raw_values"``

    Examples
    --------
    >>> from skprob import censored
    >>> from skprob.distributions import Exponential
    >>> y = censored([1, 2, 3, 4], event=[True, False, True, True])
    >>> concordance(y, Exponential(rate=[4, 3, 1, 2]))
    0.75
    """
    return observe(y_true, dist, sample_weight).by_output(multioutput, _concordance)


def predicted_ranks(dist: Any) -> Array:
    """0 for the rows predicted least, 1 for the next, and so on."""
    if dist._period:
        raise ValueError("Directions have no order, so they cannot be ranked. Use nll or crps.")
    median = dist.median()
    # Complex numbers sort by their real part first.
    return np.unique(median + 1j * dist.sf(median), return_inverse=True)[1]


def _concordance(output: Output) -> float:
    output = output.by_place()
    y, weights, ranks = output.bounds, output.weights, predicted_ranks(output.numeric)
    lower = np.maximum(y["lower"], y["entry"])
    places = np.unique([lower, y["upper"], y["entry"]], return_inverse=True)[1].reshape(3, -1)
    # Each value has two steps, so that only two exact rows can tie on it.
    exact = lower == y["upper"]
    least, most, entry = 2 * places + [~exact, exact, np.ones_like(exact)]

    def pairs(own: Array, others: Array) -> Array:
        """For each row, the weight of the rows that follow it and whose group is `own`."""
        followers, too_late = (_weight_from(others, at, weights) for at in (least, entry))
        return weights * (followers(own, most) - too_late(own, most))

    if not (total := pairs(0 * ranks, 0 * ranks).sum()) > 0:
        raise ValueError(
            "No two rows of y_true have a known order, so there is no concordance. Give rows of "
            "which some are not censored, or use nll."
        )
    right = pairs(ranks, ranks).sum() / 2
    for bit in range(int(ranks.max()).bit_length()):  # The highest at which two ranks differ.
        group = ranks >> bit
        right += pairs(group + 1, group)[group % 2 == 0].sum()
    return float(np.clip(right / total, 0, 1))


def _weight_from(groups: Array, places: Array, weights: Array) -> Callable[[Array, Array], Array]:
    """A function that gives the weight of a group's rows from a place on."""
    span = 6 * len(places)
    keys = groups * span + places
    order = np.argsort(keys)
    keys, below = keys[order], np.append(0, np.cumsum(weights[order]))

    def weight(group: Array, place: Array) -> Array:
        start, stop = np.searchsorted(keys, [group * span + place, (group + 1) * span])
        return below[stop] - below[start]

    return weight

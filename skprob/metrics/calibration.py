"""Whether events happen as often as the predicted distributions say."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from skprob._observations import Output, observe
from skprob._typing import Array
from skprob.distributions import Distribution
from skprob.distributions._checks import generator

_PIT_LEVELS = (np.arange(100) + 0.5) / 100
_CONFIDENCE_BINS = 10


def calibration_error(
    y_true: ArrayLike,
    dist: Distribution,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: str | ArrayLike = "uniform_average",
) -> Any:
    """The mean gap between predicted probabilities and observed frequencies. Zero is best.

    For numbers it is the mean of |share of rows with `pit` ≤ u − u| over 100 levels u, and at most
    0.5. A row on a point mass counts by its chance of being under u, so nothing is random. A right
    model scores about 0.3/√n, and a normal whose σ is half or twice the truth about 0.1.

    For labels it is the expected calibration error: the gap between mean probability and
    frequency in each of ten bins of equal width, weighted by the bins' rows. The probability is
    that of the second class if there are two, and else that of the likeliest class.

    A model that ignores X can be well calibrated, so choose between models by `nll` or `crps`.

    Parameters
    ----------
    y_true, dist, sample_weight, multioutput
        As for `crps`, but y may also hold labels, or be censored.

    Returns
    -------
    float, or ndarray of shape (k,) for ``"raw_values"``

    Examples
    --------
    >>> from skprob.distributions import Normal
    >>> y = Normal(loc=0, scale=1).sample(10_000, random_state=0)
    >>> round(calibration_error(y, Normal(0, 1)), 2), round(calibration_error(y, Normal(0, 0.5)), 2)
    (0.0, 0.1)
    """
    return observe(y_true, dist, sample_weight).by_output(multioutput, _gap)


def pit(y_true: ArrayLike, dist: Distribution, random_state: Any = None) -> Array:
    """The probability integral transform, cdf(y), which is uniform if the model is right.

    Where y has a point mass, as counts and inflated zeros do, the value is drawn uniformly between
    P(Y < y) and P(Y ≤ y). A histogram shaped like a U shows too little spread, a hump too much,
    and a slope a bias.

    A censored row's is drawn likewise, between the cdf at its two bounds, and a late row's is
    conditional on its entry. A gap in one of several outputs gives NaN.

    Parameters
    ----------
    y_true : array-like of shape (n,) or (n, k)
        The observed numbers, or a result of `skprob.censored`.
    dist : Distribution
        The predictions.
    random_state : int, Generator or RandomState, optional
        The source of randomness for point masses and censored rows.

    Returns
    -------
    ndarray of shape (n,), or (n, k) for several outputs

    Examples
    --------
    >>> from skprob.distributions import Normal
    >>> pit([0.0, 1.0], Normal(loc=0, scale=1)).round(3)
    array([0.5  , 0.841])
    """
    seen = observe(y_true, dist)
    low, high = np.full((2, *seen.table.shape), np.nan)
    for j, output in enumerate(seen.outputs()):
        low[output.rows, j], high[output.rows, j] = output.pit_range()
    if not isinstance(random_state, np.random.RandomState):
        # A child stream, since y may have been simulated from the very same seed.
        random_state = np.random.default_rng(generator(random_state).integers(2**63))
    values = low + (high - low) * random_state.random(low.shape)
    return values if hasattr(dist, "marginals") else values[:, 0]


def _gap(output: Output) -> float:
    dist = output.dist
    if not hasattr(dist, "classes"):
        return np.abs(output.share_below(_PIT_LEVELS) - _PIT_LEVELS).mean()
    named = np.repeat(dist.classes[1:], len(dist)) if len(dist.classes) == 2 else dist.mode()
    confidence = dist.pmf(named)
    right = output.happened(named)
    bins = np.minimum(confidence * _CONFIDENCE_BINS, _CONFIDENCE_BINS - 1).astype(np.intp)
    return np.abs(np.bincount(bins, output.weights * (right - confidence))).sum()

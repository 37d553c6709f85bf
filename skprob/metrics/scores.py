"""How well predicted distributions, and their intervals, fit the observed values."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from skprob._observations import Output, as_numbers, observe
from skprob._typing import Array
from skprob.distributions import Distribution, Joint, PlackettLuce


def nll(y_true: ArrayLike, dist: Distribution, *, sample_weight: ArrayLike | None = None) -> float:
    """The mean negative log-likelihood, −log p(y), in nats a row. Lower is better.

    Several outputs are scored together, so independent ones add, and a gap in one adds nothing. A
    density depends on y's units and is not a probability: compare a continuous model only with
    another, on the same y.

    Parameters
    ----------
    y_true : array-like of shape (n,) or (n, k)
        The observed numbers, labels or ranks, or a result of `skprob.censored`.
    dist : Distribution
        The predictions.
    sample_weight : array-like of shape (n,), optional
        The rows' weights.

    Returns
    -------
    float
        Infinite if a row holds a value that its distribution rules out.

    Examples
    --------
    >>> from skprob.distributions import Bernoulli
    >>> round(nll(["no", "yes"], Bernoulli([0.2, 0.5], classes=["no", "yes"])), 4)
    0.4581
    """
    seen = observe(y_true, dist, sample_weight)
    if isinstance(dist, PlackettLuce):
        log_prob = seen.dist.log_prob(as_numbers(seen.table))
    elif hasattr(dist, "marginals") and not isinstance(dist, Joint):
        log_prob = seen.dist.log_prob({output.name: output.y for output in seen.outputs()})
    else:
        log_prob = np.zeros((seen.table.shape[1], len(seen.weights)))
        for own, output in zip(log_prob, seen.outputs(), strict=True):
            own[output.rows] = output.dist.log_prob(output.known)
    # One impossible row decides the score, even beside a pole of the density in another.
    return np.inf if np.isneginf(log_prob).any() else float(np.sum(-log_prob @ seen.weights))


def crps(
    y_true: ArrayLike,
    dist: Distribution,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: str | ArrayLike = "uniform_average",
) -> Any:
    """The mean continuous ranked probability score, E|Y − y| − ½ E|Y − Y′|. Lower is better.

    It is in y's units, and is the mean absolute error of a prediction with no spread. Unlike the
    NLL it can compare a count model with a continuous one. For a direction, distances go round
    the circle. Ordered labels are one apart, which makes it the ranked probability score.

    Parameters
    ----------
    y_true : array-like of shape (n,) or (n, k)
        The observed numbers.
    dist : Distribution
        The predictions.
    sample_weight : array-like of shape (n,), optional
        The rows' weights.
    multioutput : {"uniform_average", "raw_values"} or array-like of shape (k,)
        Average the outputs' scores, return them all, or average them with these weights. An
        output of weight zero is skipped, so it may be a label. A Series may name the outputs.

    Returns
    -------
    float, or ndarray of shape (k,) for ``"raw_values"``

    Examples
    --------
    >>> from skprob.distributions import Normal
    >>> round(crps([0.0, 3.0], Normal(loc=0, scale=1)), 4)
    1.3351
    """
    seen = observe(y_true, dist, sample_weight)

    def score(output: Output) -> float:
        output = output.by_place()
        return output.weights @ output.numeric.crps(output.y)

    return seen.by_output(multioutput, score)


def interval_coverage(
    y_true: ArrayLike,
    dist: Distribution,
    *,
    coverage: float = 0.9,
    sample_weight: ArrayLike | None = None,
    multioutput: str | ArrayLike = "uniform_average",
) -> Any:
    """The share of rows whose y is in ``dist.interval(coverage)``, ends included.

    It should be near `coverage`. For counts and zero-inflated targets a right model covers more,
    because an interval holds its ends' whole mass; `calibration_error` allows for that.

    Parameters
    ----------
    y_true, dist, sample_weight, multioutput
        As for `crps`.
    coverage : float, default=0.9
        The probability that each interval is meant to hold.

    Returns
    -------
    float, or ndarray of shape (k,) for ``"raw_values"``

    Examples
    --------
    >>> from skprob.distributions import Normal
    >>> interval_coverage([-1.0, 0.0, 1.0, 2.0], Normal(loc=0, scale=1), coverage=0.9)
    0.75
    """
    seen = observe(y_true, dist, sample_weight)

    def share(output: Output) -> float:
        _, miss = _width_and_miss(output, coverage)
        return np.average(miss == 0, weights=output.weights)

    return seen.by_output(multioutput, share)


def interval_score(
    y_true: ArrayLike,
    dist: Distribution,
    *,
    coverage: float = 0.9,
    sample_weight: ArrayLike | None = None,
    multioutput: str | ArrayLike = "uniform_average",
) -> Any:
    """Winkler's score, width + 2·miss / (1 − coverage), in y's units. Lower is better.

    The width is that of ``dist.interval(coverage)``, and the miss is how far outside it y lies.
    For a direction, both are measured round the circle.

    Parameters
    ----------
    y_true, dist, sample_weight, multioutput
        As for `crps`.
    coverage : float, default=0.9
        The probability that each interval is meant to hold; less than 1.

    Returns
    -------
    float, or ndarray of shape (k,) for ``"raw_values"``

    Examples
    --------
    >>> from skprob.distributions import Normal
    >>> round(interval_score([0.0, 2.0], Normal(loc=0, scale=1), coverage=0.9), 4)
    6.8412
    """
    if np.ndim(coverage) == 0 and coverage == 1:
        raise ValueError("coverage must be less than 1, such as 0.9, or a miss has no price.")
    seen = observe(y_true, dist, sample_weight)

    def score(output: Output) -> float:
        width, miss = _width_and_miss(output, coverage)
        return output.weights @ (width + 2 * miss / (1 - coverage))

    return seen.by_output(multioutput, score)


def _width_and_miss(output: Output, coverage: float) -> tuple[Array, Array]:
    """The length of each row's interval, and the distance from it to y."""
    output = output.by_place()
    dist = output.numeric
    lower, upper = dist.interval(coverage)
    if period := dist._period:
        half = period / 2
        reach, distance = np.abs((np.stack([upper, output.y]) - dist.mean() + half) % period - half)
        return 2 * reach, np.maximum(distance - reach, 0)
    return upper - lower, np.abs(output.y - np.clip(output.y, lower, upper))

"""Scores and calibration checks for predicted distributions.

Every metric takes ``(y_true, dist)``. Rows are matched by position, and the columns of a DataFrame
by name. A distribution of one row stands for all rows, and rows of zero weight are left out.

`neg_nll_scorer` and `neg_crps_scorer` are `nll` and `crps` as scorers, for ``scoring=``.
"""

from collections.abc import Callable
from inspect import signature
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.metadata_routing import MetadataRequest

from skprob._observations import Observations, Output, as_numbers, normalised, observe
from skprob._typing import Array
from skprob._wrappers import predict_dist
from skprob.distributions import Distribution, PlackettLuce, UnivariateDistribution, VonMises

__all__ = [
    "DistributionScorer",
    "calibration_error",
    "crps",
    "interval_coverage",
    "interval_score",
    "make_dist_scorer",
    "neg_crps_scorer",
    "neg_nll_scorer",
    "nll",
    "pit",
]

_PIT_LEVELS = (np.arange(100) + 0.5) / 100
_CONFIDENCE_BINS = 10


def nll(y_true: ArrayLike, dist: Distribution, *, sample_weight: ArrayLike | None = None) -> float:
    """The mean negative log-likelihood, −log p(y), in nats a row. Lower is better.

    Several outputs are scored together, so independent ones add. A density depends on y's units
    and is not a probability: compare a continuous model only with another, on the same y.

    Parameters
    ----------
    y_true : array-like of shape (n,) or (n, k)
        The observed numbers, labels or ranks.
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
    y: Any
    if isinstance(dist, PlackettLuce):
        y = as_numbers(seen.table)
    elif hasattr(dist, "marginals"):
        y = {output.name: output.y for output in seen.outputs()}
    else:
        y = seen.outputs()[0].y
    log_prob = seen.dist.log_prob(y)
    # One impossible row decides the score, even beside a pole of the density in another.
    return np.inf if np.isneginf(log_prob).any() else float(seen.weights @ -log_prob)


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
    the circle.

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
        output of weight zero is skipped, so it may be a label.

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
    return _by_output(seen, multioutput, lambda out: seen.weights @ _numeric(out).crps(out.y))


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
        return np.average(miss == 0, weights=seen.weights)

    return _by_output(seen, multioutput, share)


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
        return seen.weights @ (width + 2 * miss / (1 - coverage))

    return _by_output(seen, multioutput, score)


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
        As for `crps`, but y may also hold labels.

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
    seen = observe(y_true, dist, sample_weight)

    def error(output: Output) -> float:
        gap = _confidence_gap if hasattr(output.dist, "classes") else _pit_gap
        return gap(output, seen.weights)

    return _by_output(seen, multioutput, error)


def pit(y_true: ArrayLike, dist: Distribution, random_state: Any = None) -> Array:
    """The probability integral transform, cdf(y), which is uniform if the model is right.

    Where y has a point mass, as counts and inflated zeros do, the value is drawn uniformly between
    P(Y < y) and P(Y ≤ y). A histogram shaped like a U shows too little spread, a hump too much,
    and a slope a bias.

    Parameters
    ----------
    y_true : array-like of shape (n,) or (n, k)
        The observed numbers.
    dist : Distribution
        The predictions.
    random_state : int, Generator or RandomState, optional
        The source of randomness for point masses.

    Returns
    -------
    ndarray of shape (n,), or (n, k) for several outputs

    Examples
    --------
    >>> from skprob.distributions import Normal
    >>> pit([0.0, 1.0], Normal(loc=0, scale=1)).round(3)
    array([0.5  , 0.841])
    """
    ranges = [_pit_range(output) for output in observe(y_true, dist).outputs()]
    low, high = np.stack(ranges, axis=-1)
    if not isinstance(random_state, np.random.RandomState):
        # A child stream, since y may have been simulated from the very same seed.
        random_state = np.random.default_rng(np.random.default_rng(random_state).integers(2**63))
    values = low + (high - low) * random_state.random(low.shape)
    return values if hasattr(dist, "marginals") else values[:, 0]


def _by_output(seen: Observations, multioutput: Any, metric: Callable[[Output], float]) -> Any:
    outputs = seen.outputs()
    if isinstance(multioutput, str):
        if multioutput == "raw_values":
            return np.array([metric(output) for output in outputs])
        if multioutput != "uniform_average":
            raise ValueError(
                "multioutput must be 'uniform_average', 'raw_values' or a weight for each output; "
                f"got {multioutput!r}."
            )
        multioutput = None
    shares = normalised("multioutput", multioutput, len(outputs))
    scores = [metric(output) for output, share in zip(outputs, shares, strict=True) if share]
    return float(np.average(scores, weights=shares[shares > 0]))


def _numeric(output: Output) -> UnivariateDistribution:
    if not isinstance(output.dist, UnivariateDistribution):
        subject = "dist" if output.name is None else f"The output {output.name!r}"
        raise ValueError(
            f"{subject} is a {type(output.dist).__name__}, whose labels have no order, so this "
            "metric does not apply to it. Use nll or calibration_error, or score the other "
            "outputs alone through dist.marginal(name)."
        )
    return output.dist


def _width_and_miss(output: Output, coverage: float) -> tuple[Array, Array]:
    """The length of each row's interval, and the distance from it to y."""
    dist = _numeric(output)
    lower, upper = dist.interval(coverage)
    if isinstance(dist, VonMises):
        half = dist.period / 2
        reach, distance = np.abs(
            (np.stack([upper, output.y]) - dist.loc + half) % dist.period - half
        )
        return 2 * reach, np.maximum(distance - reach, 0)
    return upper - lower, np.abs(output.y - np.clip(output.y, lower, upper))


def _pit_range(output: Output) -> tuple[Array, Array]:
    """P(Y < y) and P(Y ≤ y)."""
    dist = _numeric(output)
    high = dist.cdf(output.y)
    return np.maximum(high - dist.point_mass(output.y), 0), high


def _pit_gap(output: Output, weights: Array) -> float:
    low, high = _pit_range(output)
    width = np.maximum(high - low, np.finfo(float).tiny)
    below = [weights @ np.clip((level - low) / width, 0, 1) for level in _PIT_LEVELS]
    return np.abs(below - _PIT_LEVELS).mean()


def _confidence_gap(output: Output, weights: Array) -> float:
    dist = output.dist
    named = np.repeat(dist.classes[1:], len(dist)) if len(dist.classes) == 2 else dist.mode()
    confidence = dist.pmf(named)
    right = named.astype(object) == output.y.astype(object)
    bins = np.minimum(confidence * _CONFIDENCE_BINS, _CONFIDENCE_BINS - 1).astype(np.intp)
    return np.abs(np.bincount(bins, weights * (right - confidence))).sum()


class DistributionScorer:
    """A metric of distributions as a scikit-learn scorer. Build one with `make_dist_scorer`."""

    def __init__(
        self, metric: Callable[..., float], greater_is_better: bool, kwargs: dict[str, Any]
    ) -> None:
        self._metric = metric
        self._greater_is_better = greater_is_better
        self._kwargs = kwargs
        self._requests: dict[str, Any] = {}
        if self._accept_sample_weight():
            self._requests["sample_weight"] = True

    def __call__(
        self, estimator: Any, X: Any, y_true: Any, sample_weight: Any = None, **metadata: Any
    ) -> float:
        """Score a fitted estimator on these rows. Greater is better."""
        if sample_weight is not None:
            metadata["sample_weight"] = sample_weight
        score = self._metric(y_true, predict_dist(estimator, X), **self._kwargs | metadata)
        return score if self._greater_is_better else -score

    def _accept_sample_weight(self) -> bool:
        # With routing off, scikit-learn's searches ask each scorer this, by this name.
        return "sample_weight" in signature(self._metric).parameters

    def get_metadata_routing(self) -> MetadataRequest:
        """The metadata that this scorer asks for when routing is on."""
        return _score_request(self._requests)

    def set_score_request(self, **requests: bool | str | None) -> Self:
        """Choose the metadata to ask for when routing is on, as for scikit-learn's scorers.

        Parameters
        ----------
        **requests : bool, str or None
            For each argument of the metric: True to receive it, False to go without, None to make
            passing it an error, or the other name under which it is passed.
        """
        _score_request(requests)  # Refuses a bad alias before anything changes.
        self._requests = self._requests | requests
        return self

    def __repr__(self) -> str:
        options = {"greater_is_better": True} if self._greater_is_better else {}
        shown = "".join(f", {key}={value!r}" for key, value in (options | self._kwargs).items())
        return f"make_dist_scorer({getattr(self._metric, '__name__', self._metric)}{shown})"


def _score_request(requests: dict[str, Any]) -> MetadataRequest:
    request = MetadataRequest(owner=DistributionScorer.__name__)
    for param, alias in requests.items():
        request.score.add_request(param=param, alias=alias)
    return request


def make_dist_scorer(
    metric: Callable[..., float], greater_is_better: bool = False, **kwargs: Any
) -> DistributionScorer:
    """Turn a metric of distributions into a scorer, for ``scoring=``.

    The scorer predicts with `skprob.predict_dist`, so it sees through pipelines and searches. If
    the metric takes ``sample_weight``, the scorer requests it. With metadata routing off, only a
    search that is given ``sample_weight`` itself passes it on, and only from scikit-learn 1.7.

    Parameters
    ----------
    metric : callable
        ``metric(y_true, dist, **kwargs)``, which returns one number.
    greater_is_better : bool, default=False
        If False, the metric is a loss and the scorer returns its negative.
    **kwargs
        Further arguments for the metric.

    Returns
    -------
    DistributionScorer
        Called as ``scorer(estimator, X, y_true, sample_weight=None)``.

    Examples
    --------
    >>> make_dist_scorer(interval_score, coverage=0.8)
    make_dist_scorer(interval_score, coverage=0.8)
    """
    if not callable(metric):
        raise ValueError(
            f"metric must be a function of (y_true, dist), such as skprob.metrics.crps; "
            f"got {metric!r}."
        )
    return DistributionScorer(metric, greater_is_better, kwargs)


neg_nll_scorer = make_dist_scorer(nll)
neg_crps_scorer = make_dist_scorer(crps)

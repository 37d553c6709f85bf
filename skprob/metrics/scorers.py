"""Metrics of distributions as scikit-learn scorers, for ``scoring=``."""

from collections.abc import Callable
from inspect import signature
from typing import Any, Self

from sklearn.utils.metadata_routing import MetadataRequest

from skprob._format import stamped, unstamped
from skprob._wrappers import predict_dist
from skprob.metrics.ordering import concordance
from skprob.metrics.scores import crps, nll


class DistributionScorer:
    """A metric of distributions as a scikit-learn scorer. Build one with `make_dist_scorer`."""

    def __init__(
        self, metric: Callable[..., float], greater_is_better: bool, kwargs: dict[str, Any]
    ) -> None:
        self._metric = metric
        self._greater_is_better = greater_is_better
        self._kwargs = kwargs
        # scikit-learn's learning and validation curves label their axis with this.
        self.__name__ = ("" if greater_is_better else "neg_") + _name_of(metric)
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

        This changes the scorer itself. `neg_nll_scorer` and `neg_crps_scorer` are shared by the
        whole program, so start from one of your own, such as ``make_dist_scorer(nll)``.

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
        return f"make_dist_scorer({_name_of(self._metric)}{shown})"

    def __getstate__(self) -> dict[str, Any]:
        keys = "metric", "greater_is_better", "kwargs", "requests"
        return stamped({key: getattr(self, f"_{key}") for key in keys})

    def __setstate__(self, state: dict[str, Any]) -> None:
        arguments = unstamped(state)
        requests = arguments.pop("requests")
        DistributionScorer.__init__(self, **arguments)
        self._requests = requests


def _name_of(metric: Callable[..., float]) -> str:
    return getattr(metric, "__name__", repr(metric))


def _score_request(requests: dict[str, Any]) -> MetadataRequest:
    request = MetadataRequest(owner=DistributionScorer.__name__)
    for param, alias in requests.items():
        request.score.add_request(param=param, alias=alias)
    return request


def make_dist_scorer(
    metric: Callable[..., float], greater_is_better: bool | None = None, **kwargs: Any
) -> DistributionScorer:
    """Turn a metric of distributions into a scorer, for ``scoring=``.

    The scorer predicts with `skprob.predict_dist`, so it sees through pipelines and searches. If
    the metric takes ``sample_weight``, the scorer requests it. With metadata routing off, only a
    search that is given ``sample_weight`` itself passes it on, and only from scikit-learn 1.7.

    Parameters
    ----------
    metric : callable
        ``metric(y_true, dist, **kwargs)``, which returns one number.
    greater_is_better : bool, optional
        If False, the metric is a loss and the scorer returns its negative. That is the default
        for every metric but `concordance`.
    **kwargs
        Further arguments for the metric.

    Returns
    -------
    DistributionScorer
        Called as ``scorer(estimator, X, y_true, sample_weight=None)``.

    Examples
    --------
    >>> from skprob.metrics import interval_score
    >>> make_dist_scorer(interval_score, coverage=0.8)
    make_dist_scorer(interval_score, coverage=0.8)
    """
    if not callable(metric):
        raise ValueError(
            f"metric must be a function of (y_true, dist), such as skprob.metrics.crps; "
            f"got {metric!r}."
        )
    if greater_is_better is None:
        greater_is_better = getattr(metric, "func", metric) is concordance
    return DistributionScorer(metric, greater_is_better, kwargs)


neg_nll_scorer = make_dist_scorer(nll)
neg_crps_scorer = make_dist_scorer(crps)

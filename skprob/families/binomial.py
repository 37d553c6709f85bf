"""The binomial family: successes out of a known number of independent trials."""

from typing import ClassVar

from scipy.special import expit, logit

from skprob._typing import Array
from skprob.distributions import Binomial
from skprob.families._special import split_logit
from skprob.families._trials import LOGIT, TrialsFamily, log_choose, success_rate
from skprob.families.base import bounded, kernel


@kernel
def _binomial(
    raw: Array, y: Array, options: Array, nll: Array, grad: Array, scratch: Array
) -> None:
    for i in range(len(raw)):
        successes, failures = y[i, 0], y[i, 1] - y[i, 0]
        logit_p, slope = bounded(raw[i, 0], *LOGIT)
        p, q, log_p, log_q = split_logit(logit_p)
        nll[i] = -successes * log_p - failures * log_q - log_choose(successes, failures)
        grad[i, 0] = (failures * p - successes * q) * slope


class BinomialFamily(TrialsFamily):
    """Successes out of a known number of trials, which are independent once X is known.

    NLL = −y log p − (n − y) log(1 − p) − log C(n, y), for n trials. The network predicts logit p.

    Parameters
    ----------
    trials : int, optional
        The number of trials, if all rows have the same. Otherwise name its column of X in
        ``DistributionRegressor(trials=)``.
    constant : "probs", optional
        Learn one probability for all rows.

    Examples
    --------
    >>> import numpy as np
    >>> BinomialFamily(trials=10).distribution(np.zeros((1, 1)))
    Binomial(trials=[10], probs=[0.5])
    """

    name = "binomial"
    parameters = ("probs",)
    kernel = _binomial
    widening: ClassVar = {}
    _location = "probs"

    def start(self, encoded: Array, sample_weight: Array) -> Array:
        return logit([success_rate(encoded, sample_weight)])

    def _out_of(self, trials: Array | int, raw: Array) -> Binomial:
        return Binomial(trials, expit(bounded(raw[:, 0], *LOGIT)[0]))

"""The Bernoulli family: binary cross-entropy."""

import math
from typing import Self

import numpy as np
from scipy.special import expit, log_expit, logsumexp

from skprob._typing import Array
from skprob.distributions import Bernoulli
from skprob.families._labels import LabelFamily
from skprob.families.base import _PooledFamily, kernel


@kernel
def _bernoulli(
    raw: Array, y: Array, options: Array, nll: Array, grad: Array, scratch: Array
) -> None:
    for i in range(len(raw)):
        sign = 1.0 - 2.0 * y[i, 0]
        against = sign * raw[i, 0]  # the logit of the class that did not occur
        odds = math.exp(-abs(against))
        nll[i] = max(against, 0.0) + math.log1p(odds)
        grad[i, 0] = sign * (1.0 if against > 0 else odds) / (1.0 + odds)


class BernoulliFamily(LabelFamily, _PooledFamily[Bernoulli]):
    """One of two labels.

    NLL = −y log p − (1 − y) log(1 − p), where y is 1 for the second class. The network predicts
    the logit of p. Members are pooled by averaging p.

    Parameters
    ----------
    constant : "probs", optional
        Learn one probability for all rows.
    """

    name = "bernoulli"
    kernel = _bernoulli

    def fit(self, y: Array, sample_weight: Array) -> Self:
        super().fit(y, sample_weight)
        if len(self.classes_) > 2:
            raise ValueError(
                f"Only binary classification is supported. y has {len(self.classes_)} classes: "
                "use CategoricalClassifier, or family='categorical'."
            )
        return self

    def start(self, encoded: Array, sample_weight: Array) -> Array:
        return np.diff(self._log_shares(encoded, sample_weight))

    def pool(self, raw: Array) -> Bernoulli:
        return Bernoulli(expit(raw[..., 0]).sum(axis=0) / len(raw), classes=self.classes_)

    def _log_probs(self, raw: Array) -> Array:
        """The pooled log-probabilities (n, 2), exact where a probability rounds to 0 or 1."""
        return logsumexp(log_expit(raw * [-1, 1]), axis=0) - math.log(len(raw))

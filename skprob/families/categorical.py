"""The categorical family: multiclass cross-entropy."""

import math

from scipy.special import log_softmax, logsumexp, softmax

from skprob._typing import Array
from skprob.distributions import Categorical
from skprob.families._labels import LabelFamily
from skprob.families.base import _PooledFamily, kernel


@kernel
def _categorical(
    raw: Array, y: Array, options: Array, nll: Array, grad: Array, scratch: Array
) -> None:
    n_classes = raw.shape[1]
    for i in range(len(raw)):
        peak = raw[i, 0]
        for k in range(n_classes):
            peak = max(peak, raw[i, k])
        total = 0.0
        for k in range(n_classes):
            grad[i, k] = math.exp(raw[i, k] - peak)
            total += grad[i, k]
        for k in range(n_classes):
            grad[i, k] /= total
        seen = int(y[i, 0])
        nll[i] = peak - raw[i, seen] + math.log(total)
        grad[i, seen] -= 1.0


class CategoricalFamily(LabelFamily, _PooledFamily[Categorical]):
    """One of several labels.

    NLL = −log p[y], where p is the softmax of the network's outputs, one for each class.
    Members are pooled by averaging p.

    Parameters
    ----------
    constant : "probs", optional
        Learn one set of probabilities for all rows.
    """

    name = "categorical"
    kernel = _categorical

    def raw_names(self) -> list[str]:
        return ["probs"] * len(self.classes_)

    def start(self, encoded: Array, sample_weight: Array) -> Array:
        return self._log_shares(encoded, sample_weight)

    def pool(self, raw: Array) -> Categorical:
        return Categorical(softmax(raw, axis=2).mean(axis=0), classes=self.classes_)

    def _log_probs(self, raw: Array) -> Array:
        """The pooled log-probabilities (n, classes), exact where a probability rounds to 0."""
        return logsumexp(log_softmax(raw, axis=2), axis=0) - math.log(len(raw))

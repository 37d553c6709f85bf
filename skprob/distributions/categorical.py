"""The distribution of one label among several."""

from collections.abc import Hashable, Sequence
from typing import Any, Self

from numpy.typing import ArrayLike

from skprob._typing import Array
from skprob.distributions._checks import simplex
from skprob.distributions._labels import LabelDistribution, check_classes


class Categorical(LabelDistribution):
    """One of K labels: P(Y = classes[k]) = probs[k].

    Parameters
    ----------
    probs : array-like of shape (K,) or (n, K)
        Probabilities that sum to 1 in each row.
    classes : array-like of shape (K,), optional
        The labels; 0, 1, ... by default.
    index, name : optional
        The rows' labels and the target's name.

    Examples
    --------
    >>> from skprob.distributions import Categorical
    >>> weather = Categorical([[0.7, 0.2, 0.1], [0.1, 0.3, 0.6]], classes=["sun", "fog", "rain"])
    >>> weather.mode().tolist(), weather.pmf("fog").tolist()
    (['sun', 'rain'], [0.2, 0.3])
    """

    def __init__(
        self,
        probs: ArrayLike,
        classes: ArrayLike | None = None,
        *,
        index: Any = None,
        name: Hashable = None,
    ) -> None:
        probs = simplex("probs", probs)
        classes = check_classes(classes, probs.shape[1])
        self._initialise({"probs": probs}, index, name, classes=classes)

    def _table(self) -> Array:
        return self.probs

    @classmethod
    def _concatenate(cls, parts: Sequence[Self]) -> Self:
        return cls(*cls._union(parts))

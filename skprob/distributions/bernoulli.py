"""The distribution of one label out of two."""

from collections.abc import Hashable, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import entr, xlog1py

from skprob._typing import Array
from skprob.distributions._checks import quietly
from skprob.distributions._labels import LabelDistribution, check_classes
from skprob.distributions.categorical import Categorical


class Bernoulli(LabelDistribution):
    """One of two labels: P(Y = classes[1]) = probs.

    Parameters
    ----------
    probs : float or array-like of shape (n,)
        The probability of the second class.
    classes : array-like of shape (2,), optional
        The labels; 0 and 1 by default.
    index, name : optional
        The rows' labels and the target's name.

    Examples
    --------
    >>> from skprob.distributions import Bernoulli
    >>> Bernoulli([0.2, 0.9], classes=["stay", "leave"]).mode().tolist()
    ['stay', 'leave']
    """

    domains: ClassVar = {"probs": "probability"}

    def __init__(
        self,
        probs: ArrayLike,
        classes: ArrayLike | None = None,
        *,
        index: Any = None,
        name: Hashable = None,
    ) -> None:
        super().__init__(probs=probs, index=index, name=name)
        vars(self).update(classes=check_classes(classes, 2))

    def _table(self) -> Array:
        return np.column_stack([1 - self.probs, self.probs])

    @classmethod
    def _concatenate(cls, parts: Sequence[Self]) -> LabelDistribution:
        table, classes = cls._union(parts)
        return cls(table[:, 1], classes) if len(classes) == 2 else Categorical(table, classes)

    @quietly
    def log_prob(self, y: ArrayLike) -> Array:
        """The log probability of the label `y`; ``-inf`` if it is neither class."""
        places = self._places_of(y)
        choices = [np.log1p(-self.probs), np.log(self.probs)]
        return np.select([places == 0, places == 1], choices, -np.inf)

    def entropy(self) -> Array:
        return entr(self.probs) - xlog1py(1 - self.probs, -self.probs)

    def mean(self) -> Array:
        """The mean of the indicator of the second class, which is `probs`."""
        return self.probs.copy()

    def var(self) -> Array:
        """The variance of the indicator of the second class."""
        return self.probs * (1 - self.probs)

    def std(self) -> Array:
        """The standard deviation of the indicator of the second class."""
        return np.sqrt(self.var())

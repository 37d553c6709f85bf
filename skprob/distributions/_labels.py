"""What the distributions over labels share."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import entr

from skprob._typing import Array
from skprob.distributions._checks import quietly
from skprob.distributions._frames import unframed
from skprob.distributions._numerics import weighted
from skprob.distributions._spelling import warn_if_misspelt
from skprob.distributions.base import HasMass


def as_labels(values: Any) -> Array:
    """Labels as an array, without NumPy turning the numbers in a mixed list into text."""
    array = np.asarray(values)
    if array.dtype.kind == "U" and not isinstance(values, np.ndarray):
        mixed = np.asarray(values, dtype=object)
        if not all(isinstance(label, str) for label in mixed.flat):
            return mixed
    return array


def check_classes(classes: ArrayLike | None, count: int) -> Array:
    """A read-only array of `count` distinct labels, 0, 1, ... by default."""
    array = np.arange(count) if classes is None else as_labels(classes).copy()
    if array.shape != (count,) or len(set(array.tolist())) != count:
        raise ValueError(f"classes must hold {count} distinct labels; got {array}.")
    array.setflags(write=False)
    return array


def draw_positions(probs: Array, shape: tuple[int, ...], rng: np.random.Generator) -> Array:
    """Draw column numbers of `probs`, for an array whose last axis is its rows."""
    cumulative = probs.cumsum(axis=1)
    level = rng.random(shape) * cumulative[:, -1]
    positions = np.zeros(shape, dtype=np.intp)
    for bound in cumulative.T[:-1]:
        positions += level >= bound
    return positions


class LabelDistribution(HasMass):
    """A probability for each of several classes, which have no order."""

    _settings = ("classes",)
    classes: Array
    probs: Array

    @abstractmethod
    def _table(self) -> Array:
        """The probabilities, of shape (rows, classes)."""

    def _positions(self, labels: Array) -> Array:
        """The place of each label among the classes, or -1."""
        given = pd.Index(labels.ravel()) if labels.dtype.kind in "mM" else labels.ravel()
        # A dict matches as Python does, so that True, 1 and 1.0 are one label.
        places = {label: place for place, label in enumerate(pd.Index(self.classes).tolist())}
        found = [places.get(label, -1) for label in given.tolist()]
        return np.array(found, dtype=np.intp).reshape(labels.shape)

    def _places_of(self, y: ArrayLike) -> Array:
        """`_positions`, for a user's labels."""
        labels = as_labels(unframed(y))
        places = self._positions(labels)
        self._shape_with(places.shape)
        warn_if_misspelt(labels[places < 0], self.classes)
        return places

    @staticmethod
    def _union(parts: Sequence["LabelDistribution"]) -> tuple[Array, Array]:
        """The probabilities of all the parts' rows over all their classes, and those classes."""
        classes = parts[0].classes
        if not all(np.array_equal(part.classes, classes) for part in parts):
            same_kind = len({part.classes.dtype.kind for part in parts}) == 1
            every = np.concatenate([p.classes for p in parts], dtype=None if same_kind else object)
            classes = every[~pd.Index(every).duplicated()]
            with suppress(TypeError):  # Labels of mixed types have no order.
                classes = np.sort(classes)
        tables = []
        for part in parts:
            places = part._positions(classes)
            tables.append(np.where(places >= 0, part._table()[:, places], 0.0))
        return np.concatenate(tables), classes

    def pmf(self, y: ArrayLike) -> Array:
        """The probability of the label `y` in each row; zero if it is not among the classes."""
        places = self._places_of(y)
        return np.where(places >= 0, self._table()[np.arange(len(self)), places], 0.0)

    @quietly
    def log_prob(self, y: ArrayLike) -> Array:
        """The log probability of the label `y`; ``-inf`` if it is not among the classes."""
        return np.log(self.pmf(y))

    def mode(self) -> Array:
        """The likeliest label in each row; the first of them if several tie."""
        return self.classes[self._table().argmax(axis=1)]

    def entropy(self) -> Array:
        return entr(self._table()).sum(axis=1)

    @quietly
    def expect(self, func: Callable[[Array], ArrayLike]) -> Array:
        """E[func(Y)] for each row; `func` works elementwise on labels of shape (classes, n)."""
        labels = np.broadcast_to(self.classes[:, None], (len(self.classes), len(self)))
        return weighted(np.asarray(func(labels), dtype=np.float64), self._table().T).sum(axis=0)

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Array:
        return self.classes[draw_positions(self._table(), shape, rng)]

    def _parameter_columns(self) -> dict[Any, Array]:
        return {f"P({c})": p for c, p in zip(self.classes, self._table().T, strict=True)}

    def _summary_columns(self, quantiles: ArrayLike) -> dict[Any, Array]:
        return {"mode": self.mode()}

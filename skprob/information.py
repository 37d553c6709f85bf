"""Entropy, cross-entropy and Kullback–Leibler divergence: H(p, q) = H(p) + KL(p‖q).

Each takes distributions, or arrays of probabilities along the last axis, and returns one value a
row. One row broadcasts against many. 0·log 0 is 0, and mass where q has none gives infinity.

>>> from skprob.information import cross_entropy, entropy, kl_divergence
>>> p, q = [0.5, 0.25, 0.25], [0.25, 0.25, 0.5]
>>> print(entropy(p, base=2), kl_divergence(p, q, base=2), cross_entropy(p, q, base=2))
1.5 0.25 1.75
"""

from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import entr, rel_entr, xlog1py, xlogy

from skprob._data.frames import as_pandas
from skprob._divergence.pairs import divergence
from skprob._typing import Array
from skprob.distributions import Distribution

__all__ = ["binary_cross_entropy", "cross_entropy", "entropy", "kl_divergence"]

# Wide enough for probabilities that were rounded to float32.
_SUM_TOLERANCE = 1e-5


def entropy(p: Distribution | ArrayLike, base: float | None = None) -> Array:
    """The entropy, H(p) = −E[log p(Y)] for Y drawn from p: the least NLL that a model can expect.

    For a density it is the differential entropy, which depends on y's units and can be negative.

    Parameters
    ----------
    p : Distribution, or array-like of shape (..., K)
        A distribution, or probabilities that sum to 1 along the last axis.
    base : float, optional
        The logarithm's base: nats by default, and 2 gives bits.

    Returns
    -------
    ndarray of shape (n,) for a distribution, or (...) for an array

    Examples
    --------
    >>> entropy([[0.5, 0.5], [1.0, 0.0]], base=2)
    array([1., 0.])
    """
    unit = _unit(base)
    if isinstance(p, Distribution):
        return p.entropy() / unit
    return entr(_simplex("p", p)).sum(axis=-1) / unit


def cross_entropy(
    p: Distribution | ArrayLike, q: Distribution | ArrayLike, base: float | None = None
) -> Array:
    """The cross-entropy, H(p, q) = −E[log q(Y)] for Y drawn from p: the NLL that q can expect.

    Parameters
    ----------
    p, q, base
        As for `kl_divergence`.

    Returns
    -------
    ndarray of shape (n,) for distributions, or (...) for arrays

    Examples
    --------
    >>> cross_entropy([[0, 1], [1, 0]], [0.75, 0.25]).round(4)
    array([1.3863, 0.2877])
    """
    return kl_divergence(p, q, base) + entropy(p, base)


def kl_divergence(
    p: Distribution | ArrayLike, q: Distribution | ArrayLike, base: float | None = None
) -> Array:
    """The divergence KL(p‖q) = E[log p(Y) − log q(Y)] for Y drawn from p: the NLL that q wastes.

    It is never negative, is zero only if q is p, and does not depend on y's units. Pairs with no
    closed form are summed or integrated, to about six digits or better. Rankings of more than 12
    items are estimated from 256 seeded draws.

    Parameters
    ----------
    p, q : Distribution, or array-like of shape (..., K)
        Two arrays of probabilities that sum to 1 along the last axis, or two distributions of one
        kind, such as two densities or two masses on counts; their types may differ. Rows are
        matched by position, and classes and outputs by name. So are a DataFrame's columns and a
        Series' index, if p and q share any; a name that one lacks has a probability of zero there.
    base : float, optional
        The logarithm's base: nats by default, and 2 gives bits.

    Returns
    -------
    ndarray of shape (n,) for distributions, or (...) for arrays

    Examples
    --------
    >>> from skprob.distributions import Gamma, LogNormal, Normal
    >>> kl_divergence(Normal(loc=[0, 1, 2], scale=1), Normal(loc=0, scale=1))
    array([0. , 0.5, 2. ])
    >>> kl_divergence(Gamma(concentration=4, rate=4), LogNormal(mu=0, sigma=0.5)).round(4)
    array([0.06])
    """
    unit = _unit(base)
    if isinstance(p, Distribution) and isinstance(q, Distribution):
        return divergence(p, q) / unit
    if isinstance(p, Distribution) or isinstance(q, Distribution):
        raise ValueError(
            "p and q must be two distributions or two arrays of probabilities, not one of each. "
            "Wrap the array, as in Categorical(probs, classes); to score observed values, use "
            "skprob.metrics.nll."
        )
    p, q = _by_name(as_pandas(p), as_pandas(q))
    first, second = _simplex("p", p), _simplex("q", q)
    if first.shape[-1] != second.shape[-1]:
        raise ValueError(
            f"p has {first.shape[-1]} classes and q has {second.shape[-1]}. Give both a "
            "probability for every class, along the last axis."
        )
    _check_shapes(p=first, q=second)
    return np.maximum(rel_entr(first, second).sum(axis=-1), 0) / unit


def binary_cross_entropy(y: ArrayLike, p: ArrayLike, base: float | None = None) -> Array:
    """The NLL of a yes or no, −y·log p − (1 − y)·log(1 − p), for each element.

    Nothing is clipped, so a certain prediction that is wrong gives infinity.

    Parameters
    ----------
    y : array-like
        The outcomes, 0 or 1, or their probabilities.
    p : array-like
        The predicted probabilities of a 1; broadcast against `y`.
    base : float, optional
        The logarithm's base: nats by default, and 2 gives bits.

    Returns
    -------
    ndarray

    Examples
    --------
    >>> binary_cross_entropy([1, 0, 1], [0.5, 0.75, 1.0], base=2)
    array([1., 2., 0.])
    """
    outcome, chance = _probabilities("y", y), _probabilities("p", p)
    _check_shapes(y=outcome, p=chance)
    return np.abs(xlogy(outcome, chance) + xlog1py(1 - outcome, -chance)) / _unit(base)


def _by_name(p: Any, q: Any) -> tuple[Any, Any]:
    """With the same classes in the same order, if both name theirs."""
    if not all(isinstance(each, pd.Series | pd.DataFrame) for each in (p, q)):
        return p, q
    own, other = p.axes[-1], q.axes[-1]
    is_numbered = isinstance(own, pd.RangeIndex) or isinstance(other, pd.RangeIndex)
    if own.equals(other) or set(own).isdisjoint(other) or (is_numbered and set(own) != set(other)):
        return p, q
    names = list(dict.fromkeys([*own, *other]))
    p, q = (each.reindex(names, axis=each.ndim - 1, fill_value=0) for each in (p, q))
    return p, q


def _unit(base: float | None) -> float:
    """The number of nats in a unit of this base."""
    if base is None:
        return 1.0
    if not (isinstance(base, Real) and 1 < base < np.inf):
        raise ValueError(f"base must be None for nats, or above 1, as 2 is for bits; got {base!r}.")
    return np.log(base)


def _probabilities(name: str, values: ArrayLike, slack: float = 0.0) -> Array:
    try:
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold probabilities, as numbers: {error}") from error
    invalid = ~((array >= 0) & (array <= 1 + slack))
    if invalid.any():
        raise ValueError(
            f"{name} must hold probabilities between 0 and 1, but {invalid.sum()} of its values "
            f"are not, such as {array[invalid][0]}. Divide counts by their sum, and pass logits "
            "through a softmax or a sigmoid."
        )
    return array


def _simplex(name: str, values: ArrayLike) -> Array:
    array = np.atleast_1d(_probabilities(name, values, _SUM_TOLERANCE))
    total = array.sum(axis=-1, keepdims=True)
    wrong = np.abs(total - 1) > _SUM_TOLERANCE
    if wrong.any():
        raise ValueError(
            f"{name} must sum to 1 along its last axis, but a row sums to {total[wrong][0]}. "
            f"Divide each row by its sum; if each value is the chance of a yes, pass "
            f"Bernoulli({name})."
        )
    return array / total


def _check_shapes(**arrays: Array) -> None:
    shapes = {name: array.shape for name, array in arrays.items()}
    try:
        np.broadcast_shapes(*shapes.values())
    except ValueError:
        raise ValueError(
            f"The shapes {shapes} do not match. Give both the same number of rows, or one row."
        ) from None

"""The Plackett–Luce distribution over rankings."""

from collections.abc import Hashable, Iterable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from skprob._typing import Array
from skprob.distributions._checks import column_names, parameter, quietly
from skprob.distributions._numerics import blocks
from skprob.distributions._outputs import numeric_table
from skprob.distributions.base import HasMass

_MOST_ITEMS_EXACTLY = 12
_DRAWS = 256
# The number of values that a calculation holds at once.
_BLOCK = 2**18


class PlackettLuce(HasMass):
    """Rankings of K items: each place goes to one of those left, with probability ∝ exp(logits).

    A ranking is a row of K ranks, of which only the order matters: smaller is better. NaN puts an
    item behind every ranked one, so a top-k list has a probability too. Ties are refused.

    Parameters
    ----------
    logits : array-like of shape (K,) or (n, K)
        The log of each item's worth, up to a constant in each row.
    names : list, optional
        The items' names, by which a DataFrame is matched; 0, 1, ... by default.
    index, name : optional
        The rows' labels and the target's name.

    Examples
    --------
    >>> import numpy as np
    >>> from skprob.distributions import PlackettLuce
    >>> race = PlackettLuce(np.log([0.2, 0.5, 0.3]))
    >>> race.mode()
    array([[3, 1, 2]])
    >>> race.pmf([[3, 1, 2], [np.nan, 1, np.nan]]).round(2)
    array([0.3, 0.5])
    """

    _settings = ("names",)
    _names: tuple[Hashable, ...]
    logits: Array

    def __init__(
        self,
        logits: ArrayLike,
        names: Iterable[Hashable] | None = None,
        *,
        index: Any = None,
        name: Hashable = None,
    ) -> None:
        logits = parameter("logits", logits, "real", 2)
        if logits.shape[1] == 0:
            raise ValueError("logits must have a column for each item, and there are none.")
        self._initialise(
            {"logits": logits}, index, name, _names=column_names(names, logits.shape[1])
        )

    @property
    def names(self) -> list[Hashable]:
        """The items' names."""
        return list(self._names)

    def _relative(self) -> Array:
        return self.logits - self.logits.max(axis=1, keepdims=True)

    def log_prob(self, y: ArrayLike) -> Array:
        """The log probability of each row's full or top-k ranking, for `y` of shape (n, K)."""
        y = numeric_table(y, self._names)
        self._shape_with(y.shape[:-1])
        y, logits = np.broadcast_arrays(y, self._relative())
        last_first = y.argsort(axis=-1)[..., ::-1]
        y, logits = (np.take_along_axis(part, last_first, axis=-1) for part in (y, logits))
        if (tied := (y[..., 1:] == y[..., :-1]).any(axis=-1)).any():
            raise ValueError(
                f"Ranks must not tie, but they do in {tied.sum()} of {tied.size} rankings. Break "
                "the ties, or give NaN to the items that share the last place."
            )
        stages = logits - np.logaddexp.accumulate(logits, axis=-1)
        return np.where(np.isnan(y), 0.0, stages).sum(axis=-1)

    def mode(self) -> Array:
        """The likeliest ranks, 1 to K, of shape (n, K). Of equal items the first ranks better."""
        return _ranks(self.logits)

    def mean(self) -> Array:
        """The expected rank of each item, of shape (n, K)."""
        return 0.5 + np.asarray(sum(expit(rival[:, None] - self.logits) for rival in self.logits.T))

    def entropy(self) -> Array:
        """The entropy of the full ranking, in nats.

        It is exact for up to 12 items. For more, it is a seeded estimate from 256 rankings.
        """
        return self._cross_entropy(self)

    @quietly
    def _cross_entropy(self, other: "PlackettLuce") -> Array:
        """−E log other(Y), for as many rows of `other` over the same items."""
        count = len(self._names)
        if count <= _MOST_ITEMS_EXACTLY:
            method, size = _cross_entropy_over_subsets, 2**count
        else:
            method, size = _cross_entropy_over_draws, _DRAWS * count
        p, q, result = self._relative(), other._relative(), np.empty(len(self))
        for block in blocks(len(self), _BLOCK // size):
            result[block] = method(p[block], q[block])
        return np.maximum(result, 0)

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Array:
        return _ranks(self._relative() + rng.gumbel(size=(*shape, len(self._names))))

    def _named_columns(self, kind: str, table: Array) -> dict[Any, Array]:
        return {
            f"{kind}[{name}]": column for name, column in zip(self._names, table.T, strict=True)
        }

    def _parameter_columns(self) -> dict[Any, Array]:
        return self._named_columns("logits", self.logits)

    def _summary_columns(self, quantiles: ArrayLike) -> dict[Any, Array]:
        return self._named_columns("mode", self.mode())


def _ranks(scores: Array) -> Array:
    return (-scores).argsort(axis=-1, kind="stable").argsort(axis=-1) + 1


def _log_totals(logits: Array) -> Array:
    """The log worth of every subset, of shape (2ᴷ, n); bit i of its number stands for item i."""
    totals = np.full((1, len(logits)), -np.inf)
    for item in logits.T:
        totals = np.concatenate([totals, np.logaddexp(totals, item)])
    return totals


def _cross_entropy_over_subsets(p: Array, q: Array) -> Array:
    """Follow the chance that each subset is, at some stage, what is left to rank."""
    count, totals = p.shape[1], _log_totals(p)
    members = (np.arange(len(totals))[:, None] >> np.arange(count)) & 1 == 1
    sizes, chance = members.sum(axis=1), np.zeros(totals.shape)
    chance[-1] = 1
    for size in range(count, 1, -1):
        for item in range(count):
            left = np.flatnonzero((sizes == size) & members[:, item])
            chance[left - 2**item] += chance[left] * np.exp(p[:, item] - totals[left])
    return (chance[1:] * _log_totals(q)[1:]).sum(axis=0) - q.sum(axis=1)


def _cross_entropy_over_draws(p: Array, q: Array) -> Array:
    """Draw what is left at each stage, and average exactly over the choice made from it."""
    # Every row gets the same noise, so that no row's result depends on another.
    noise = np.random.default_rng(0).gumbel(size=(_DRAWS, 1, p.shape[1]))
    last_first = (p + noise).argsort(axis=-1)
    p, q = (np.take_along_axis(part[None], last_first, axis=-1) for part in (p, q))
    running = partial(np.logaddexp.accumulate, axis=-1)
    stages = running(q) + np.exp(running(p + np.log(-q)) - running(p))
    return stages.sum(axis=-1).mean(axis=0)

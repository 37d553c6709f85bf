"""Independent outputs side by side."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from skprob._typing import Array
from skprob.distributions._checks import column_names
from skprob.distributions._labels import LabelDistribution
from skprob.distributions._outputs import MultiOutputDistribution, stack_outputs
from skprob.distributions.base import Distribution
from skprob.distributions.univariate import UnivariateDistribution


class Joint(MultiOutputDistribution):
    """Outputs that are independent within a row: p(y) = p₁(y₁)·…·pₖ(yₖ).

    `log_prob` and `entropy` sum over the outputs. Every other method answers for each output, on
    an axis after the rows, and raises if one of them lacks it. A DataFrame is matched by name.

    Parameters
    ----------
    marginals : dict or list of Distribution
        The distribution of each output, over single numbers or labels.
    names : list, optional
        Names for a list of marginals; 0, 1, ... by default.
    index, name : optional
        The rows' labels, by default the marginals', and the target's name.

    Examples
    --------
    >>> from skprob.distributions import Bernoulli, Joint, Normal
    >>> day = Joint({"heat": Normal([20, 25], 2), "rain": Bernoulli([0.6, 0.1], ["no", "yes"])})
    >>> day.mode().tolist()
    [[20.0, 'yes'], [25.0, 'no']]
    >>> day.marginal("heat")
    Normal(loc=[20, 25], scale=[2, 2])
    """

    def __init__(
        self,
        marginals: Mapping[Any, Distribution] | Iterable[Distribution],
        names: Iterable[Hashable] | None = None,
        *,
        index: Any = None,
        name: Hashable = None,
    ) -> None:
        if isinstance(marginals, Mapping):
            if names is not None:
                raise ValueError("A dict of marginals has its own names. Leave out names.")
            names, marginals = list(marginals), marginals.values()
        if isinstance(marginals, Distribution) or not (parts := list(marginals)):
            raise ValueError("marginals must be a dict or a list of one or more distributions.")
        keys = column_names(names, len(parts))
        params = {}
        for key, part in zip(keys, parts, strict=True):
            if not isinstance(part, UnivariateDistribution | LabelDistribution):
                raise ValueError(
                    f"The output {key!r} is a {type(part).__name__}. Each marginal of a Joint must "
                    "be a distribution over single numbers or labels."
                )
            params[key] = part._labelled(None, part.name if keys[0] == 0 else key)
        if index is None:
            rows = max(map(len, parts))
            index = next(
                (p._labels for p in parts if len(p) == rows and p._labels is not None), None
            )
        self._initialise(params, index, name, _names=keys)

    def _expose(self) -> None:
        """The outputs' names are the user's, so they must not become attributes."""

    def _arguments(self) -> dict[str, Any]:
        return {
            "marginals": [m._labelled(None, m.name) for m in self.marginals],
            "names": self.names,
        }

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Array:
        return stack_outputs([marginal._sample(shape, rng) for marginal in self.marginals])

    @property
    def marginals(self) -> tuple[Distribution, ...]:
        """The distribution of each output, in the order of `names`."""
        return tuple(self._params.values())

    @property
    def params(self) -> dict[Any, Any]:
        """Each output's parameters, by its name."""
        return {name: marginal.params for name, marginal in self._params.items()}

    def log_prob(self, y: ArrayLike) -> Array:
        """The sum of the outputs' log probabilities, for `y` of shape (n, k)."""
        return self._each_at("log_prob", y).sum(axis=-1)

    def entropy(self) -> Array:
        """The sum of the outputs' entropies, in nats."""
        return self._each("entropy").sum(axis=1)

    def pdf(self, y: ArrayLike) -> Array:
        """The density of each output alone, of shape (n, k)."""
        return self._each_at("pdf", y)

    def logpdf(self, y: ArrayLike) -> Array:
        """The log density of each output alone, of shape (n, k)."""
        return self._each_at("logpdf", y)

    def pmf(self, y: ArrayLike) -> Array:
        """The mass of each output alone, of shape (n, k)."""
        return self._each_at("pmf", y)

    def logpmf(self, y: ArrayLike) -> Array:
        """The log mass of each output alone, of shape (n, k)."""
        return self._each_at("logpmf", y)

"""What every distribution shares: rows, parameters, storage and display."""

import html
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Any, ClassVar, NoReturn, Self, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from skprob._format import stamped, unstamped
from skprob._typing import Array
from skprob.distributions import _index
from skprob.distributions._checks import Seed, generator, parameter, plain, quietly
from skprob.distributions._frames import warn_if_misaligned
from skprob.distributions._numerics import blocks

_SHOWN_ROWS = 5


class Distribution(ABC):
    """An immutable batch of probability distributions, one for each row of a table.

    Rows are selected by position, as in ``d[0]``, ``d[2:5]`` or ``d[mask]``, and keep their labels
    in ``d.index``. A batch of one row broadcasts against any number of values.

    A subclass lists its parameters in `domains` and hands them to this constructor, which
    validates, copies and broadcasts them and makes each a read-only attribute. Its own constructor
    takes the same names, and ``index`` and ``name``. For a distribution over numbers, start from
    `ContinuousDistribution` or `CountDistribution`.

    Parameters
    ----------
    index : array-like of shape (n,), optional
        The rows' labels; 0, 1, ... by default.
    name : hashable, optional
        The target's name, used to label plots.
    **params : float or array-like of shape (n,)
        The parameters named in `domains`.

    Attributes
    ----------
    domains : dict
        On the class: for each parameter, one of ``"real"``, ``"positive"``, ``"nonnegative"`` and
        ``"probability"``.
    """

    domains: ClassVar[dict[str, str]] = {}
    # Constructor arguments that hold for all rows alike, such as the classes.
    _settings: ClassVar[tuple[str, ...]] = ()

    _draw: ClassVar[Callable[..., Any]]  # The package sets it: the plots build on this class.

    _period: float | None = None  # the length of a full turn, if the values lie on a circle
    name: Hashable
    # Each parameter is an array or a distribution, with the rows on its first axis.
    _params: dict[Any, Any]
    _length: int
    _labels: pd.Index | None

    def __init__(self, *, index: Any = None, name: Hashable = None, **params: ArrayLike) -> None:
        if params.keys() != self.domains.keys():
            raise ValueError(
                f"{type(self).__name__}.domains lists {list(self.domains)}, but the constructor "
                f"passed {list(params)}. Name the same parameters in both."
            )
        checked = {key: parameter(key, value, self.domains[key]) for key, value in params.items()}
        self._initialise(checked, index, name)

    def _initialise(self, params: dict[Any, Any], index: Any, name: Hashable, **more: Any) -> None:
        """Take over validated parameters, repeating those of one row to match the others."""
        lengths = set(map(len, params.values()))
        if len(lengths) > 1:
            lengths.discard(1)
            if len(lengths) > 1:
                found = {key: len(value) for key, value in params.items()}
                raise ValueError(f"Give each part the same number of rows, or one; got {found}.")
            first = np.zeros(max(lengths), dtype=np.intp)
            params = {k: _rows_of(v, first) if len(v) == 1 else v for k, v in params.items()}
        vars(self).update(more)
        self._set_params(params)
        self._set_labels(index, name)

    def _set_params(self, params: dict[Any, Any]) -> None:
        for value in params.values():
            if isinstance(value, np.ndarray):
                value.setflags(write=False)
        vars(self).update(_params=params, _length=len(value), _labels=None)
        self._expose()

    def _expose(self) -> None:
        """Make the parameters attributes."""
        vars(self).update(self._params)

    def _set_labels(self, index: Any, name: Hashable) -> None:
        if index is not None:
            if not isinstance(index, pd.Index):
                index = pd.Index(index, copy=True)
            if len(index) != self._length:
                raise ValueError(
                    f"index has {len(index)} labels for {self._length} rows. Give one for each row."
                )
            self._set_params(
                {
                    key: part._labelled(index, part.name)
                    if isinstance(part, Distribution)
                    else part
                    for key, part in self._params.items()
                }
            )
        vars(self).update(_labels=index, name=name)

    def _with_params(self, params: dict[Any, Any]) -> Self:
        """A copy with other, already valid, parameters and no row labels."""
        other = object.__new__(type(self))
        vars(other).update(vars(self))
        other._set_params(params)
        return other

    def _labelled(self, index: Any, name: Hashable = None) -> Self:
        """A copy with these row labels and this name, which shares the parameters."""
        other = self._with_params(self._params)
        other._set_labels(index, name)
        return other

    def _take(self, rows: Array | slice) -> Self:
        """The rows at these positions, without their labels."""
        return self._with_params({k: _rows_of(v, rows) for k, v in self._params.items()})

    def _by_blocks(self, func: Callable[[Self], Array], size: int) -> Array:
        """One number a row from `func`, which sees `size` rows at a time to bound its memory."""
        result = np.empty(self._length)
        for block in blocks(self._length, size):
            result[block] = func(self._take(block))
        return result

    @classmethod
    def _concatenate(cls, parts: Sequence[Self]) -> "Distribution":
        """The rows of all the parts, without their labels."""
        first = parts[0]
        for key in cls._settings:
            if any(getattr(part, key) != getattr(first, key) for part in parts):
                raise ValueError(f"To be concatenated, each {cls.__name__} needs the same {key}.")
        return first._with_params(
            {key: _stack_rows([part._params[key] for part in parts]) for key in first._params}
        )

    @property
    def params(self) -> dict[Any, Any]:
        """The parameters that vary by row, by name."""
        return dict(self._params)

    @property
    def index(self) -> pd.Index:
        """The rows' labels."""
        return pd.RangeIndex(self._length) if self._labels is None else self._labels

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, key: Any) -> Self:
        rows = key if isinstance(key, slice) else np.atleast_1d(key)
        if isinstance(rows, np.ndarray):
            if rows.size == 0:
                rows = rows.astype(np.intp)
            if isinstance(key, tuple) or rows.ndim != 1 or rows.dtype.kind not in "biu":
                raise IndexError(
                    "Select rows by position: an integer, a slice, a list of integers or a mask. "
                    "For labels, use d[d.index.get_indexer(labels)]."
                )
            if rows.dtype == bool:
                warn_if_misaligned(self._labels, "dist", mask=key)
        return self._take(rows)._labelled(self.index[rows], self.name)

    def __iter__(self) -> Iterator[Self]:
        return (self[row] for row in range(self._length))

    def __array__(self, dtype: Any = None, copy: Any = None) -> NoReturn:
        raise TypeError(
            f"A {type(self).__name__} is a distribution for each row, not an array. "
            "Call mean(), mode() or sample() for values, or to_frame() for a table."
        )

    def __setattr__(self, key: str, value: Any = None) -> NoReturn:
        raise AttributeError(f"A {type(self).__name__} is immutable. Build a new one instead.")

    __delattr__ = __setattr__

    def _arguments(self) -> dict[str, Any]:
        """What the constructor needs to build these rows again."""
        return {**self._params, **{key: getattr(self, key) for key in self._settings}}

    def __getstate__(self) -> dict[str, Any]:
        index = None if self._labels is None else _index.pack(self._labels)
        return stamped({**self._arguments(), "index": index, "name": self.name})

    def __setstate__(self, state: dict[str, Any]) -> None:
        arguments = unstamped(state)
        if arguments["index"] is not None:
            arguments["index"] = _index.unpack(arguments["index"])
        self._restore(**arguments)

    def _restore(self, **arguments: Any) -> None:
        """Become the distribution that `_arguments` described."""
        type(self).__init__(self, **arguments)

    @abstractmethod
    def log_prob(self, y: ArrayLike) -> Array:
        """The log density or log mass of `y` in each row; ``-inf`` outside the support."""

    @abstractmethod
    def mode(self) -> Array:
        """The likeliest value in each row."""

    @abstractmethod
    def entropy(self) -> Array:
        """The entropy of each row, −E[log p(Y)], in nats; for a density, the differential one."""

    @abstractmethod
    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Array:
        """Draws for an array of this shape, whose last axis is the rows."""

    def sample(self, size: int | None = None, random_state: Seed = None) -> Array:
        """Draw from each row.

        Parameters
        ----------
        size : int, optional
            The number of draws a row.
        random_state : int, Generator or RandomState, optional
            The source of randomness. None follows ``numpy.random.seed``.

        Returns
        -------
        ndarray of shape (n,), or (size, n) if `size` is given
            A draw that is a vector adds a last axis.
        """
        if size is not None and (not isinstance(size, int | np.integer) or size < 0):
            raise ValueError(f"size must be None or a number of draws, such as 100; got {size!r}.")
        shape = (len(self),) if size is None else (size, len(self))
        return self._sample(shape, generator(random_state))

    def _shape_with(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        """The shape of a result, when values of this shape meet the rows."""
        try:
            return np.broadcast_shapes(shape, (self._length,))
        except ValueError:
            raise ValueError(
                f"Values of shape {shape} do not match {self._length} rows. Give one value for "
                "each row, or add an axis, as in y[:, None], to try every value in every row."
            ) from None

    def _parameter_columns(self) -> dict[Any, Array]:
        """The parameters as one-dimensional columns."""
        columns: dict[Any, Array] = {}
        for key, value in self._params.items():
            if isinstance(value, Distribution):
                columns |= {f"{key}.{k}": v for k, v in value._parameter_columns().items()}
            else:
                for at in np.ndindex(value.shape[1:]):
                    columns[f"{key}{list(at)}" if at else key] = value[:, *at]
        return columns

    def _summary_columns(self, quantiles: ArrayLike) -> dict[Any, Array]:
        return {}

    def to_frame(self, quantiles: ArrayLike = (0.05, 0.5, 0.95)) -> pd.DataFrame:
        """Tabulate the parameters and summaries, with the rows' labels as the index.

        Parameters
        ----------
        quantiles : array-like of float, default=(0.05, 0.5, 0.95)
            Levels for the columns ``q0.05`` and so on, where the distribution has quantiles.
        """
        columns = self._parameter_columns() | self._summary_columns(quantiles)
        return pd.DataFrame(columns, index=self.index)

    def plot(self, ax: Any = None, **kwargs: Any) -> Any:
        """Draw the distribution on the axes `ax`, or on new ones. Needs matplotlib."""
        return Distribution._draw(self, ax=ax, **kwargs)

    def __repr__(self) -> str:
        shown = ", ".join(f"{key}={_brief(value)}" for key, value in self._arguments().items())
        rows = f", rows={len(self)}" if len(self) > _SHOWN_ROWS else ""
        return f"{type(self).__name__}({shown}{rows})"

    def _repr_html_(self) -> str:
        head = self[:_SHOWN_ROWS]
        table = pd.DataFrame(head._parameter_columns(), index=head.index)
        title = type(self).__name__ + ("" if self.name is None else f" for {self.name}")
        # The two classes stop notebooks from typesetting a label such as $x$.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><b>{html.escape(title)}</b>, '
            f"{len(head)} of {len(self):,} rows shown"
            f"{table.to_html(max_cols=12, float_format='{:.4g}'.format, border=0)}</div>"
        )


class HasDensity(Distribution):
    """Gives `log_prob` and its exponential the names that SciPy has for a density."""

    def logpdf(self, y: ArrayLike) -> Array:
        """The log density at `y`: the same as `log_prob`."""
        return self.log_prob(y)

    @quietly
    def pdf(self, y: ArrayLike) -> Array:
        """The density at `y`, which is joint for a vector, or the mass where `y` has one."""
        return np.exp(self.log_prob(y))


class HasMass(Distribution):
    """The same for a mass."""

    def logpmf(self, y: ArrayLike) -> Array:
        """The same as `log_prob`."""
        return self.log_prob(y)

    @quietly
    def pmf(self, y: ArrayLike) -> Array:
        """P(Y = y), for a `y` such as `log_prob` takes."""
        return np.exp(self.log_prob(y))


_D = TypeVar("_D", bound=Distribution)


def concatenate(distributions: Iterable[_D]) -> _D:
    """Join the rows of several distributions of one type.

    Row labels are kept, unless no part has any. Distributions over different classes are joined
    over the union of their classes.

    Examples
    --------
    >>> from skprob.distributions import Normal, concatenate
    >>> concatenate([Normal(0, 1), Normal([1, 2], 3)])
    Normal(loc=[0, 1, 2], scale=[1, 3, 3])
    """
    parts = list(distributions)
    joined = _stack_rows(parts)
    index = None
    if any(part._labels is not None for part in parts):
        index = parts[0].index.append([part.index for part in parts[1:]])
    return joined._labelled(index, parts[0].name)


def _rows_of(value: Any, rows: Array | slice) -> Any:
    return value._take(rows) if isinstance(value, Distribution) else value[rows]


def _stack_rows(values: Sequence[Any]) -> Any:
    kinds = {type(value) for value in values}
    if len(kinds) != 1:
        raise ValueError(
            "concatenate needs one or more distributions of a single type; "
            f"got {sorted(kind.__name__ for kind in kinds)}."
        )
    if isinstance(values[0], Distribution):
        return values[0]._concatenate(values)
    return np.concatenate(values)


def _brief(value: Any) -> str:
    """A value as text, with long arrays and lists cut short."""
    if isinstance(value, np.ndarray | list | tuple):
        items = [_brief(item) for item in value[: _SHOWN_ROWS + 1]]
        return f"[{', '.join(items if len(items) <= _SHOWN_ROWS else [*items[:3], '...'])}]"
    if isinstance(value, float):
        return f"{value:.4g}"
    return repr(plain(value))

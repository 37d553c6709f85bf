"""How far each of a family's parameters moves when one column of X is shuffled."""

from typing import Any

import numpy as np
import pandas as pd

from skprob._inspection.cells import Cells, made_up_rows
from skprob._inspection.links import prefix_of, reference_of
from skprob._inspection.wrapping import Unwrapped
from skprob._model.heads import Heads, Raw
from skprob._typing import Array
from skprob.families import GaussianMixtureFamily, HistogramFamily, VonMisesFamily
from skprob.families._stretching import StretchingFamily

_PAIRS = 10_000  # of rows, among which those that differ in a column are sought
_PREDICTIONS = 50_000  # for all the columns together


def shuffled_importance(
    unwrapped: Unwrapped, cells: Cells, rng: np.random.Generator
) -> pd.DataFrame:
    model, names = unwrapped.estimator._model, list[str]()

    def of_chunk(heads: Heads, raw: Raw) -> list[Array]:
        # Shuffled rows are strange ones, and doubt about them would pass for a change of spread.
        parts = heads.split(raw.outputs if raw.undoubted is None else raw.undoubted)
        found = {
            prefix_of(heads, j) + name: values
            for j, (family, part) in enumerate(parts)
            for name, values in _parameters(family, part).items()
        }
        names[:] = found
        return list(found.values())

    def parameters(X: Any) -> list[Array]:
        table = model._read(unwrapped.estimator._checked(unwrapped.transform(X)))
        return model._gather(table, of_chunk, np.concatenate)

    sample = np.sort(rng.permutation(cells.n_rows)[:_PAIRS])
    cells = Cells(cells.mixed(sample))
    before = parameters(cells.X)
    rows = rng.permutation(_PAIRS) % cells.n_rows
    donors = rng.permutation(rows)
    most = np.clip(_PREDICTIONS // cells.n_columns, 200, 2_000)
    variances = np.zeros((cells.n_columns, len(names)))
    with made_up_rows():
        for j in range(cells.n_columns):
            twins = cells.twins(j)
            differ = twins[rows] != twins[donors]  # Only these can move, however few they are.
            if len(tried := np.flatnonzero(differ)[:most]):
                after = parameters(cells.mixed(rows[tried], {j: donors[tried]}))
                moves = [new - old[rows[tried]] for new, old in zip(after, before, strict=True)]
                variances[j] = [differ.mean() * np.mean(move**2) / 2 for move in moves]
    index, columns = pd.Index(cells.names, name="column"), pd.Index(names, name="parameter")
    return pd.DataFrame(np.sqrt(variances), index, columns)


def _parameters(family: Any, raw: Array) -> dict[str, Array]:
    """Each parameter's values (rows, parts) on its link's scale, from the members' raw outputs."""
    if isinstance(family, VonMisesFamily):  # One vector holds both parameters.
        dist: Any = family.pool(raw)
        turn = 2 * np.pi * dist.loc / family.period
        loc = np.column_stack([np.cos(turn), np.sin(turn)])
        return {"loc": loc, "concentration": np.log(dist.concentration)}
    found, names = {}, np.array(family.raw_names())
    for name in dict.fromkeys(names.tolist()):
        values = raw[..., names == name]
        if isinstance(family, StretchingFamily) and name == "loc":
            values = family._located(values)[0]
        if (first := reference_of(family, name)) is not None:
            values[..., first:] -= values[..., first:].mean(axis=2, keepdims=True)
        # Each member of a mixture has its components in an order of its own.
        is_mixture = isinstance(family, GaussianMixtureFamily)
        found[name] = np.hstack(list(values)) if is_mixture else values.mean(axis=0)
    if isinstance(family, GaussianMixtureFamily | HistogramFamily):  # No parameter is the spread.
        dist = family.pool(raw)
        found |= {"mean": dist.mean() / family.y_scale_, "std": np.log(dist.std() + 1e-300)}
    return found

"""SHAP values of any table. shap sees a number for each cell: the first row that has its value."""

from typing import Any

import numpy as np
import pandas as pd

from skprob._inspection.cells import Cells, made_up_rows
from skprob._inspection.quantities import quantities
from skprob._typing import Array
from skprob._warn import warn
from skprob._wrappers import predict_dist

_BACKGROUND, _WIDE = 100, 30  # rows, and the columns above which half as many are drawn
_ORDERS = 4  # of the columns, each taken forward and back; a wide table gets fewer
_MOST_CELLS = 2**26  # that shap makes at a time


def explanation(
    shap: Any, estimator: Any, X: Cells, of: Any, background: Cells, rng: np.random.Generator
) -> Any:
    outputs = list(quantities(dist := predict_dist(estimator, X.X), of))
    if dist._period and of not in ("std", "var", "concentration"):
        warn(
            f"A direction jumps from {dist._period:g} to 0, and SHAP values take that jump for an "
            "effect. If predictions lie on both sides of it, turn y so that they do not."
        )
    most = _BACKGROUND // (2 if X.n_columns > _WIDE else 1)
    is_short = background is not X and background.n_rows <= _BACKGROUND
    cells = X.above(_typical(estimator, background, of, _BACKGROUND if is_short else most, rng))
    twins = {j: own for j in range(cells.n_columns) if (own := cells.twins(j)).any()}
    if not twins:
        warn(
            "X and its background are all one row, so every SHAP value is 0. Pass typical rows to "
            "compare with, such as the training rows, as background=."
        )
        twins = {0: cells.twins(0)}
    codes, n_steps = np.column_stack(list(twins.values())).astype(float), 2 * len(twins) + 1
    if (room := _MOST_CELLS // (n_steps * len(twins))) < len(codes) - X.n_rows:
        if not room:
            raise ValueError(
                f"{len(twins):,} columns vary among these rows, which is too many to explain. Pass "
                "fewer rows in X and background, or use feature_importances_."
            )
        warn(f"With {len(twins):,} columns, only {room} rows of the background fit in memory.")

    def predict(codes: Array) -> Array:
        sources = codes.astype(np.intp)
        table = cells.mixed(0 * sources[:, 0], dict(zip(twins, sources.T, strict=True)))
        return np.column_stack(list(quantities(predict_dist(estimator, table), of).values()))

    masker = shap.maskers.Independent(codes[X.n_rows :][:room], max_samples=_BACKGROUND)
    n_orders = int(np.clip(_ORDERS * 10 // len(twins), 1, _ORDERS))
    state = np.random.get_state()  # noqa: NPY002 (shap seeds the global generator.)
    try:
        with made_up_rows():
            explainer = shap.PermutationExplainer(predict, masker, seed=int(rng.integers(2**31)))
            # Given several rows, shap also works out main effects, which doubles the time.
            rows = codes[: X.n_rows, None]
            found = [explainer(row, max_evals=n_orders * n_steps, silent=True) for row in rows]
    finally:
        np.random.set_state(state)  # noqa: NPY002

    values = np.zeros((X.n_rows, X.n_columns, len(outputs)))
    values[:, list(twins)] = [each.values.reshape(len(twins), -1) for each in found]
    base_values, is_one = np.array([each.base_values.ravel() for each in found]), len(outputs) == 1
    data = np.column_stack([_plain(X.column(j)) for j in range(X.n_columns)])
    return shap.Explanation(
        values[..., 0] if is_one else values,
        base_values[:, 0] if is_one else base_values,
        data,
        display_data=np.frompyfunc(_shown, 1, 1)(data) if data.dtype == object else None,
        feature_names=[str(name) for name in X.names],
        output_names=None if is_one else outputs,
    )


def _typical(estimator: Any, cells: Cells, of: Any, most: int, rng: np.random.Generator) -> Cells:
    """Rows that are evenly spread among all the predictions, and so have nearly their mean."""
    rows = rng.permutation(cells.n_rows)[: 100 * most]
    dist = predict_dist(estimator, cells.mixed(rows))
    values = np.column_stack(list(quantities(dist, of).values()))
    values = np.nan_to_num(values / np.abs(values).max(axis=0, initial=1e-300))
    values /= values.std(axis=0) + 1e-300
    chosen, miss = [], np.zeros(values.shape[1])
    for alike in _strata(values, np.arange(len(rows)), min(most, len(rows))):
        misses = miss + values[alike] - values[alike].mean(axis=0)  # Each mends those before it.
        best = (misses**2).sum(axis=1).argmin()
        chosen.append(alike[best])
        miss = misses[best]
    return Cells(cells.mixed(rows[rng.permutation(chosen)]))


def _strata(values: Array, rows: Array, count: int) -> list[Array]:
    """So many groups of equal size, by halving along whichever quantity varies most."""
    if count == 1:
        return [rows]
    rows = rows[np.argsort(values[rows, values[rows].std(axis=0).argmax()], kind="stable")]
    half = count // 2
    low, high = np.split(rows, [len(rows) * half // count])
    return _strata(values, low, half) + _strata(values, high, count - half)


def _plain(column: pd.Series) -> Array:
    """Numbers as floats and all else as it is, with NaN for any gap."""
    is_number = pd.api.types.is_any_real_numeric_dtype(column)
    return (column if is_number else column.astype(object)).to_numpy(
        float if is_number else object, na_value=np.nan
    )


def _shown(value: Any) -> Any:
    """A cell as shap's plots should print it: they round NumPy's numbers, and typeset $ signs."""
    if isinstance(value, float):
        return "missing" if np.isnan(value) else np.float64(value)
    return str(value).removesuffix(" 00:00:00").replace("$", r"\$")

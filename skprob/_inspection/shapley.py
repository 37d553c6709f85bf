"""SHAP values of any table. shap sees a number for each cell: the first row that has its value."""

from typing import Any

import numpy as np
import pandas as pd

from skprob._inspection.cells import Cells, made_up_rows
from skprob._inspection.quantities import quantities
from skprob._typing import Array
from skprob._warn import warn
from skprob._wrappers import predict_dist

_BACKGROUND = 100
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
    sample = background.mixed(rng.permutation(background.n_rows)[:_BACKGROUND])
    if background is not X:
        predict_dist(estimator, sample)  # for what it has to say of these rows
    cells = X.above(Cells(sample))
    twins = {j: own for j in range(cells.n_columns) if (own := cells.twins(j)).any()}
    if not twins:
        warn(
            "X and its background are all one row, so every SHAP value is 0. Pass typical rows to "
            "compare with, such as the training rows, as background=."
        )
        twins = {0: cells.twins(0)}
    codes, n_steps = np.column_stack(list(twins.values())).astype(float), 2 * len(twins) + 1
    if (room := _MOST_CELLS // (n_steps * len(twins))) < min(len(codes) - X.n_rows, _BACKGROUND):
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
            found = explainer(codes[: X.n_rows], max_evals=n_orders * n_steps, silent=True)
    finally:
        np.random.set_state(state)  # noqa: NPY002

    values = np.zeros((X.n_rows, X.n_columns, len(outputs)))
    values[:, list(twins)] = found.values.reshape(X.n_rows, len(twins), -1)
    base_values, is_one = found.base_values.reshape(X.n_rows, -1), len(outputs) == 1
    data = np.column_stack([_plain(X.column(j)) for j in range(X.n_columns)])
    return shap.Explanation(
        values[..., 0] if is_one else values,
        base_values[:, 0] if is_one else base_values,
        data,
        display_data=np.frompyfunc(_shown, 1, 1)(data) if data.dtype == object else None,
        feature_names=[str(name) for name in X.names],
        output_names=None if is_one else outputs,
    )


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

"""What a GLM's fit keeps for its standard errors, as plain data: sums over the training rows.

Each head has a dict. Its matrices are symmetric, and kept as their upper triangles. They run over
the head's raw outputs, each with an intercept and, unless it is constant, a weight for every input.

rows       the number of rows
gram       the products of the inputs alone, which show the collinear ones
hessian    the second derivatives of the summed loss
scores     with unequal weights, the products of the rows' gradients; else None
gradient   of the summed loss, which is zero at a maximum of the likelihood
penalty    what the penalty adds to the second derivative in each weight
"""

from collections.abc import Iterator
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from skprob._data.columns import as_labels
from skprob._data.schema import _column
from skprob._encoding.encoder import Inputs
from skprob._model.fitting import Fitter
from skprob._model.model import Model
from skprob._model.observed import Observed
from skprob._network.objective import Objective
from skprob._network.records import Network
from skprob._typing import Array
from skprob.families import ExponentialFamily, GammaFamily, LeastSquaresFamily, TweedieFamily

MOST_COEFFICIENTS, MOST_OUTPUTS = 2_000, 100  # of one head
_CELLS = 2**22  # at a time
_STEP = 1e-5


def kept_of_glm(fitter: Fitter, model: Model, X: Any) -> dict[str, Any] | None:
    """All that `coefficients` needs beside the model; None if that is no GLM."""
    settings, encoder = fitter.settings, model.encoder
    if settings.solver != "lbfgs" or settings.hidden or encoder.numeric.soften:
        return None
    pairs = zip(encoder.categories, fitter.train.table.labels, strict=True)
    if any(len(known.levels) in known.numbers(own) for known, own in pairs):
        return None  # A warm start has met new levels, which have no terms.
    raw = model.members.raw(fitter.inputs)[0]
    return {
        "alpha": settings.alpha,
        "levels": [_levels_in_order(_column(X, j)) for j in model.schema.categorical],
        "censored": fitter.train.target.is_censored,
        "heads": [
            _sums(fitter, model, family, seen, raw[:, span], model.members.net.varies[span])
            for (family, seen), span in zip(
                model.heads.observed(fitter.train), model.heads.spans, strict=True
            )
        ],
    }


def unpacked(triangle: Array) -> Array:
    size = int(np.sqrt(2 * len(triangle)))
    matrix, upper = np.empty((size, size)), np.triu_indices(size)
    matrix[upper] = matrix.T[upper] = triangle
    return matrix


def _packed(matrix: Array) -> Array:
    return matrix[np.triu_indices(len(matrix))]


def _levels_in_order(column: pd.Series) -> dict[str | None, str]:
    """From the encoder's spelling of each level to the user's: in a category's order, or sorted."""
    distinct = column.dropna().drop_duplicates()
    is_mixed = pd.api.types.infer_dtype(distinct).startswith("mixed")
    distinct = distinct.sort_values(key=(lambda values: values.astype(str)) if is_mixed else None)
    labels = as_labels(distinct)
    spelt = [labels.levels[code] for code in labels.codes]
    return {
        level: str(value if isinstance(value, bool) else level)
        for level, value in zip(spelt, distinct.tolist(), strict=True)
    }


def _sums(
    fitter: Fitter, model: Model, family: Any, seen: Observed, raw: Array, varies: Array
) -> dict[str, Any] | None:
    net, k = model.members.net, len(varies)
    n_inputs = 1 + net.table_rows[-1] + net.n_sparse
    ends = np.cumsum(np.where(varies, n_inputs, 1))
    if max(ends[-1], n_inputs) > MOST_COEFFICIENTS or k > MOST_OUTPUTS:
        return None
    places = [slice(start, end) for start, end in zip([0, *ends], ends, strict=False)]
    loss = _Loss(family, seen, raw, fitter.train.weights)
    gram, gradient = np.zeros((n_inputs, n_inputs)), np.zeros(ends[-1])
    hessian, scores = np.zeros((2, ends[-1], ends[-1]))
    is_weighted = np.ptp(loss.weights[seen.rows]) > 0 if seen.rows.any() else False

    for rows, design in _designs(net, fitter.inputs, max(1, _CELLS // max(n_inputs, k * k))):
        weights = loss.weights[rows, None]
        slopes, curvatures = weights * loss.slopes[rows], weights[..., None] * loss.curvatures(rows)
        own = [design if each else design[:, :1] for each in varies]
        gram += _products(design, seen.rows[rows], design)
        gradient += np.concatenate([own[a].T @ slopes[:, a] for a in range(k)])
        for a, b in combinations_with_replacement(range(k), 2):
            hessian[places[a], places[b]] += _products(own[a], curvatures[:, a, b], own[b])
            if is_weighted:
                products = slopes[:, a] * slopes[:, b]
                scores[places[a], places[b]] += _products(own[a], products, own[b])
    return {
        "rows": int(seen.rows.sum()),
        "gram": _packed(gram),
        "hessian": _packed(hessian),
        "scores": _packed(scores) if is_weighted else None,
        "gradient": 0 * gradient if loss.has_kinks else gradient,  # A kink has no one slope.
        "penalty": fitter.settings.alpha * len(raw) * loss.precision,
    }


def _designs(net: Network, inputs: Inputs, size: int) -> Iterator[tuple[slice, Any]]:
    """Some rows at a time: a 1, then the inputs, with a plain 0 or 1 for every level."""
    n_rows = len(inputs.dense)
    thin = inputs.sparse_block(net.n_sparse) if net.n_sparse else sparse.csr_array((n_rows, 0))
    for start in range(0, n_rows, size):
        rows = slice(start, start + size)
        dense = np.insert(inputs.dense[rows], 0, 1, axis=1)
        tables = zip(np.diff(net.table_rows), inputs.positions[rows].T.astype(int), strict=True)
        rest = [sparse.eye_array(n_levels, format="csr")[codes] for n_levels, codes in tables]
        rest = sparse.hstack([*rest, thin[rows]], format="csr")
        if dense.size + rest.nnz < 0.1 * len(dense) * rest.shape[1]:
            yield rows, sparse.hstack([sparse.csr_array(dense), rest], format="csr")
        else:
            yield rows, np.hstack([dense, rest.toarray()])


def _products(left: Any, weights: Array, right: Any) -> Array:
    if left is right and (weights >= 0).all():  # A matrix times itself takes half the work.
        left = right = left * np.sqrt(weights, dtype=np.float64)[:, None]
    else:
        right = right * weights[:, None]
    products = left.T @ right
    return products.toarray() if sparse.issparse(products) else products


class _Loss:
    """One head's NLL in each training row, and its derivatives in the raw outputs."""

    def __init__(self, family: Any, seen: Observed, raw: Array, weights: Array) -> None:
        self.objective = Objective.of([seen.head(family, slice(0, raw.shape[1]), "lbfgs")], weights)
        self.weights = self.objective.loss.sample_weight
        self.family, self.seen, self.raw, self.precision = family, seen, raw, 1.0
        if isinstance(family, LeastSquaresFamily) and seen.bounds is None:
            # Its kernel leaves the scale out.
            squares = self._slopes(slice(None))[:, 0] ** 2
            measured = max(squares @ self.weights / (seen.rows @ self.weights), 1e-28)
            self.precision = (family.y_scale_ / family.scale) ** 2 if family.scale else 1 / measured
        self.slopes = self._slopes(slice(None))
        self.steps = _STEP / np.maximum(np.median(np.abs(self.slopes), axis=0), 1)
        if isinstance(family, LeastSquaresFamily):  # A parabola needs no small step.
            self.steps[:] = _STEP

        some = slice(None, None, -(-len(raw) // 500))
        is_straight = self._observed(some).diagonal(axis1=1, axis2=2) == 0
        self.has_kinks = (is_straight & (np.abs(self.slopes[some]) > 1e-3)).mean(axis=0).max() > 0.1
        self.expected = self._expected() if seen.bounds is None else None

    def curvatures(self, rows: slice) -> Array:
        """The information (rows, k, k) that each row holds."""
        if self.has_kinks:  # as the Laplace has: all its curvature lies where no row does
            return self.slopes[rows, :, None] * self.slopes[rows, None]
        found = self._observed(rows)
        if self.expected is not None:
            found[:, 0], found[:, :, 0] = 0, 0
            found[:, 0, 0] = self.expected[rows]
        return found

    def _expected(self) -> Array | None:
        """A log mean's expected information, for the families where GLMs go by that."""
        if type(self.family) not in (ExponentialFamily, GammaFamily, TweedieFamily):
            return None
        rows, expected = self.seen.rows, np.zeros(len(self.raw))
        dist = self.family._pooled(self.raw[None, rows], self.seen.sides)
        expected[rows] = (self.family._log_mean_unit() * dist.mean() / dist.std()) ** 2
        return expected

    def _observed(self, rows: slice) -> Array:
        changes = [self._slopes(rows, h) - self._slopes(rows, -h) for h in np.diag(self.steps)]
        return np.stack(changes, axis=2) / (2 * self.steps)

    def _slopes(self, rows: slice, nudge: Array | float = 0.0) -> Array:
        y = np.ascontiguousarray(self.objective.loss.y[rows])
        return self.precision * self.objective.score(self.raw[rows] + nudge, y)[1]

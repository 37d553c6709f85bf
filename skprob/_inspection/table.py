"""The table of a GLM's coefficients."""

from copy import copy
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from skprob._inspection.curvature import MOST_COEFFICIENTS, MOST_OUTPUTS
from skprob._inspection.errors import errors_of, rank_of
from skprob._inspection.links import links_of, prefix_of
from skprob._inspection.terms import Terms, terms_of
from skprob._inspection.wrapping import Unwrapped, scaling_of
from skprob._model.model import Model
from skprob._network.numpy_net import layers_of
from skprob._typing import Array
from skprob._warn import warn
from skprob.families import (
    HistogramFamily,
    LeastSquaresFamily,
    LogNormalFamily,
    MultivariateNormalFamily,
    NormalFamily,
)
from skprob.families.support import REAL

# Why a term has no standard error. The first three leave it no estimate either.
_FAULTS = {
    "constant": "cannot be estimated, because the column never varies in training. Drop it",
    "collinear": "cannot be told apart, because their columns are collinear. Drop one of them",
    "unbounded": (
        "have no finite estimate. Either they separate the classes, or a level has only zeros or "
        "only censored rows, or a parameter has run to the end of its range. Merge or drop "
        "levels, hold the parameter constant, choose a simpler family, or set alpha above 0"
    ),
    "held": "are held at 0 by monotonic_cst, so they have no standard error",
    "unsettled": (
        "have no standard error, because the fit stopped short of the optimum. Raise max_iter, "
        "or drop columns that are nearly collinear or that give y exactly"
    ),
    "unmeasured": (
        "have no standard error, because too few rows decide them to show any scatter. Merge "
        "rare levels, or add rows"
    ),
    "wide": (
        f"have no standard error, and were not checked for collinearity or separation: a fit "
        f"keeps what that takes for at most {MOST_COEFFICIENTS:,} coefficients and "
        f"{MOST_OUTPUTS} classes. Use fewer columns or levels"
    ),
}
_NO_ESTIMATE = list(_FAULTS)[:3]


def coefficient_table(unwrapped: Unwrapped, coverage: float) -> pd.DataFrame:
    model, kept = unwrapped.estimator._model, unwrapped.estimator._glm
    heads, names = model.heads, unwrapped.column_names()
    scaling, others = scaling_of(unwrapped.steps, len(names))
    if others:
        warn(
            f"The terms are in the units of the columns that {', '.join(others)} put out, which "
            "may not be those of X. Only scalers that come last are undone."
        )
    terms, weights = terms_of(model, names, kept["levels"], scaling), _weights(model)
    families = _in_units_of_y(heads.families, unwrapped.transformers, heads.n_columns)
    parts = []
    for j, (family, span, sums) in enumerate(
        zip(families, heads.spans, kept["heads"], strict=True)
    ):
        part = _of_head(model, family, span, weights[:, span], terms, sums)
        part["df"] = np.inf
        if sums and not kept["censored"] and _is_least_squares(family):
            rows, df = part["output"] == 0, sums["rows"] - rank_of(sums)
            if not kept["alpha"]:
                part.loc[rows, "std_err"] *= np.sqrt(sums["rows"] / max(df, 1))
                part.loc[rows, "df"] = df
                part.loc[(part["fault"] == "") & (df < 1), "fault"] = "unmeasured"
        parts.append(part.assign(parameter=prefix_of(heads, j) + part["parameter"]))

    table = pd.concat(parts).set_index(["parameter", "term"])
    _report(table, kept["alpha"])
    estimate = table["estimate"].mask(table["fault"].isin(_NO_ESTIMATE))
    std_err = table["std_err"].where(table["fault"].isin(["", "penalised"]))
    margin = std_err * stats.t.ppf((1 + coverage) / 2, table["df"].clip(1, 1e12))
    columns = [estimate, std_err, estimate - margin, estimate + margin]
    return pd.concat(columns, axis=1, keys=["estimate", "std_err", "lower", "upper"])


def _weights(model: Model) -> Array:
    """The intercept and weights (1 + inputs, k) that predict, for levels that are 0 or 1."""
    net = model.members.net
    (matrix,), (bias,) = layers_of(net, model.members.weights[0])
    levels = slice(net.table_rows[0], net.table_rows[-1])
    weights = np.vstack([bias - net.centres[levels] @ matrix[levels], matrix])
    if model.doubt:  # A penalised fit may have been widened.
        shift = model.heads.widened(0 * weights, model.doubt.amounts)
        weights = model.heads.widened(weights, model.doubt.amounts)
        weights[1:] -= shift[1:]
    return weights


def _of_head(
    model: Model, family: Any, span: slice, weights: Array, terms: Terms, sums: Any
) -> pd.DataFrame:
    schema, varies = model.schema, model.members.net.varies[span]
    is_weight = varies[:, None] | (np.arange(len(weights)) == 0)  # (k, 1 + inputs)
    is_empty, parts, combinations = np.diff(terms.combinations.indptr) == 0, [], []
    for link in links_of(family, model.heads.names, weights[0] * ~varies):
        count = len(terms.names) if varies[link.output] else 1
        own = terms.combinations[:count]
        estimate = own @ (weights @ link.slopes)
        estimate[0] += link.offset
        columns = {"term": terms.names[:count], "estimate": estimate, "constant": is_empty[:count]}
        parts.append(pd.DataFrame(columns | {"parameter": link.label, "output": link.output}))
        if sums:
            own = own.toarray()
            pairs = zip(link.slopes, is_weight, strict=True)
            combinations.append(np.hstack([slope * own[:, used] for slope, used in pairs]))

    part = pd.concat(parts, ignore_index=True).assign(std_err=np.nan)
    faults = {"constant": part["constant"], "wide": np.full(len(part), not sums)}
    if sums:
        is_bound = np.append(False, np.isin(model.encoder.sources(schema), list(schema.directions)))
        held = (is_bound & (weights.T == 0))[is_weight]
        errors = errors_of(np.vstack(combinations), sums, varies, held)
        faults |= {name: mask for name, mask in errors._asdict().items() if name in _FAULTS}
        part["std_err"] = errors.std_err
        part["estimate"] += np.where(errors.unsettled, 0, errors.step)
    if sums and sums["penalty"]:
        faults["penalised"] = faults.pop("collinear")
    ranked = [name for name in [*_FAULTS, "penalised"] if name in faults]
    return part.assign(fault=np.select([faults[name] for name in ranked], ranked, ""))


def _is_least_squares(family: Any) -> bool:
    """Whether the noise has one unknown variance, so that Student's t is exact."""
    if isinstance(family, LeastSquaresFamily):
        return family.scale is None
    is_normal = type(family) in (NormalFamily, LogNormalFamily)
    return is_normal and family._constant_names() == [family.parameters[1]]


def _in_units_of_y(families: list[Any], transformers: list[Any], n_columns: int) -> list[Any]:
    """The families of y itself, if it was only shifted and scaled for them."""
    (offsets, slopes), others = scaling_of(transformers, n_columns)
    if not others and (offsets == 0).all() and (slopes == 1).all():
        return families
    if others or not all(map(_follows_units, families)):
        names = ", ".join(type(each).__name__ for each in transformers)
        warn(f"The coefficients describe y as {names} put it out, and not y in its own units.")
        return families
    families = [copy(family) for family in families]
    for family, offset, slope in zip(families, offsets, slopes, strict=False):
        if isinstance(family, MultivariateNormalFamily):
            family.column_locs_ = (family.column_locs_ - offsets) / slopes
            family.column_scales_ = family.column_scales_ / slopes
        else:
            family.y_loc_, family.y_scale_ = (
                (family.y_loc_ - offset) / slope,
                family.y_scale_ / slope,
            )
    return families


def _follows_units(family: Any) -> bool:
    is_real = family.support == REAL and family.scaling == "location-scale"
    return is_real and not isinstance(family, HistogramFamily)


def _report(table: pd.DataFrame, alpha: float) -> None:
    def listed(fault: str) -> str:
        rows = table.index[table["fault"] == fault].to_frame(index=False)
        found = []
        for parameter, terms in list(rows.groupby("parameter", sort=False)["term"])[:6]:
            more = f" and {len(terms) - 20:,} more" if len(terms) > 20 else ""
            found.append(f"{terms.tolist()[:20]}{more} of {parameter}")
        return ", ".join(found)

    for fault, message in _FAULTS.items():
        if terms := listed(fault):
            warn(f"The terms {terms} {message}.")
    if alpha:
        terms = listed("penalised")
        warn(
            f"With alpha={alpha:g} the estimates are shrunk toward 0. Their errors are Bayesian "
            "ones, which take the penalty for prior knowledge, so the intervals need not cover "
            "the true values. "
            + (f"Only the penalty tells apart the collinear terms {terms}. " if terms else "")
            + "For maximum likelihood, set alpha=0."
        )

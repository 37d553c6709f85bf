"""Standard errors of linear combinations of a GLM's weights, and the reasons why some have none."""

from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import block_diag

from skprob._inspection.curvature import unpacked
from skprob._typing import Array

_ROUNDING = 1e-12  # of a sum of squares
# These three are the information in a row: none; so little that a drift may be the cause; and the
# share of it below which the rows' own scatter shows nothing.
_FLAT, _FAINT, _UNSEEN = 1e-9, 1e-2, 1e-7


class Errors(NamedTuple):
    """For each combination. All but the first two are masks."""

    std_err: Array
    step: Array  # from the fit to the exact optimum
    collinear: Array
    unbounded: Array
    held: Array
    unsettled: Array  # The fit is far from that optimum.
    unmeasured: Array  # The rows that decide it are fitted exactly, so they show no scatter.


def errors_of(combinations: Array, sums: dict[str, Any], varies: Array, held: Array) -> Errors:
    """For combinations (terms, weights) of a head's weights, of which some are `held` fixed."""
    gram, hessian = unpacked(sums["gram"]), unpacked(sums["hessian"])
    blocks = [gram if each else gram[:1, :1] for each in varies]
    free = np.split(~held, np.cumsum([len(block) for block in blocks])[:-1])
    penalties = [sums["penalty"] * (np.arange(len(block)) > 0) for block in blocks]
    bases = [_bases(block, own) for block, own in zip(blocks, free, strict=True)]

    lengths = np.sqrt(np.concatenate([block.diagonal() for block in blocks])) + 1e-300
    aliased = np.linalg.norm(combinations @ block_diag(*(null for _, null in bases)), axis=1)
    collinear = aliased > 1e-6 * np.linalg.norm(combinations / np.maximum(lengths, 1), axis=1)
    prior, gradient = np.diag(np.concatenate(penalties)), sums["gradient"]
    if sums["penalty"]:  # It settles what the rows leave open.
        ridges = [np.diag(np.minimum(penalty, gram[0, 0])) for penalty in penalties]
        bases = [_bases(b + r, own) for b, r, own in zip(blocks, ridges, free, strict=True)]
        hessian, gradient = hessian + prior, 0 * gradient

    # Along each axis, a unit step moves the rows' raw outputs by a length of 1.
    axes = block_diag(*(basis for basis, _ in bases))
    information, turn = np.linalg.eigh(axes.T @ hessian @ axes)
    axes, information = axes @ turn, np.maximum(information, _FLAT / 1e3)
    loadings, steps = combinations @ axes, -(gradient @ axes) / information
    # On the way to infinity, Newton's step stays near 1 however small the gradient has become.
    drifts = (information < _FLAT) | ((information < _FAINT) & (np.abs(steps) > 0.3))
    spreads = loadings / np.sqrt(information)
    unbounded = _outweighs(spreads[:, drifts], spreads[:, ~drifts], 0.1)

    spreads, step = spreads[:, ~drifts], loadings[:, ~drifts] @ steps[~drifts]
    unsettled = np.abs(step) > 0.1 * np.linalg.norm(spreads, axis=1)
    unmeasured = np.zeros(len(spreads), dtype=bool)
    if sums["scores"] is not None:  # Huber and White's sandwich
        axes = (axes / np.sqrt(information))[:, ~drifts]
        scatter, turn = np.linalg.eigh(axes.T @ (unpacked(sums["scores"]) + prior) @ axes)
        spreads, unseen = spreads @ turn, scatter < _UNSEEN
        unmeasured = _outweighs(spreads[:, unseen], spreads[:, ~unseen], 0.5)
        spreads = spreads * np.sqrt(np.abs(scatter))
    std_err = np.linalg.norm(spreads, axis=1)
    is_held = np.count_nonzero(combinations[:, ~held], axis=1) == 0
    return Errors(std_err, step, collinear, unbounded, is_held, unsettled, unmeasured)


def rank_of(sums: dict[str, Any]) -> int:
    """The number of inputs, with the intercept, that the others do not determine."""
    gram = unpacked(sums["gram"])
    return int(_bases(gram, np.ones(len(gram), dtype=bool))[0].shape[1])


def _bases(gram: Array, free: Array) -> tuple[Array, Array]:
    """Changes of the `free` weights: those that move the rows, orthonormally, and the rest."""
    lengths = np.sqrt(np.maximum(gram.diagonal(), 1))[free, None]
    values, vectors = np.linalg.eigh(gram[np.ix_(free, free)] / lengths / lengths.T)
    moves, changes = values > _ROUNDING * values[-1], np.zeros((len(gram), len(values)))
    changes[free] = vectors / lengths
    return changes[:, moves] / np.sqrt(values[moves]), changes[:, ~moves]


def _outweighs(part: Array, rest: Array, factor: float) -> Array:
    return np.asarray(np.linalg.norm(part, axis=1) > factor * np.linalg.norm(rest, axis=1))

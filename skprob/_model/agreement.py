"""A family from outside the package must predict the distribution that its kernel has fitted."""

import numpy as np

from skprob._model.fitting import Fitter
from skprob._model.model import Model
from skprob._network.objective import Objective
from skprob._warn import warn
from skprob.families import LeastSquaresFamily

_ROWS = 50
_TOLERANCE = 1e-3  # nats


def warn_if_at_odds(fitter: Fitter, model: Model) -> None:
    """Compare how the two change with the raw outputs, as a constant term changes no fit."""
    if all(_is_built_in(family) for family in model.heads.families):
        return
    rows = np.arange(0, len(fitter.train), -(-len(fitter.train) // _ROWS), dtype=np.int32)
    data, raw = fitter.train.take(rows), fitter.raw(model, rows)[0].astype(np.float64)
    pairs = zip(model.heads.observed(data), model.heads.split(raw), strict=True)
    for (family, seen), (_, own) in pairs:
        if _is_built_in(family) or isinstance(family, LeastSquaresFamily) or not seen.rows.any():
            continue  # The kernel of least squares leaves the scale out.
        loss = Objective.of([seen.head(family, slice(0, own.shape[1]), "lbfgs")], data.weights)
        sides, nudge = data.table.sides, np.random.default_rng(0).normal(0, 0.1, own.shape)
        before, after = (
            loss.score(each, loss.loss.y)[0][0] + seen.log_prob(family._pooled(each[None], sides))
            for each in (own, own + nudge)
        )
        if np.median(np.abs(after - before)[seen.rows]) > _TOLERANCE:
            warn(
                f"{type(family).__name__} predicts another distribution than its kernel fits, so "
                "its means and intervals are wrong. Run skprob.families.check_family on it. A "
                "subclass of a built-in family may need its own pool, and a kernel keeps the "
                "constants that it was first used with until it is defined again."
            )


def _is_built_in(family: object) -> bool:
    parts = family, getattr(family, "base_", family)
    return all(type(each).__module__.startswith("skprob.") for each in parts)

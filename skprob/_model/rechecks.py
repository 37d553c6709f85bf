"""What refits show of a fit that holds no rows out: how far to widen it, and if it is outdone."""

import numpy as np

from skprob._model.check import Check
from skprob._model.fitting import Fitter
from skprob._model.model import Model
from skprob._model.refits import ROWS_A_WEIGHT, Refit, refits_of
from skprob._model.rival import has_a_rival, warn_if_outdone
from skprob._network.layout import count_weights
from skprob._network.workers import Workers
from skprob._warn import warn
from skprob.families import Family

_FAR_TOO_NARROW = 2.0
_LUCK, _DEAR = 3.0, 0.1  # nats, over all those rows and in each


def rechecked(fitter: Fitter, model: Model, workers: Workers) -> Model:
    """A fit that holds no rows out takes its overfitting for low noise. Refits show how much."""
    if fitter.settings.early_stopping or not model.doubt:
        return model
    observed = model.heads.observed(fitter.train)
    varying = [family for family, seen in observed if (seen.values != seen.values[:1]).any()]
    widens = _may_be_too_sure(fitter, model, varying)
    compares = has_a_rival(fitter) and len(varying) == len(model.heads.families)
    refits = refits_of(fitter, model, workers) if widens or compares else []
    if refits and compares:
        warn_if_outdone(fitter, model, refits[0], workers)
    return _widened(fitter, model, refits) if refits and widens else model


def _may_be_too_sure(fitter: Fitter, model: Model, families: list[Family]) -> bool:
    n_weights, is_network = count_weights(model.members.net), bool(fitter.settings.hidden)
    enough = min(ROWS_A_WEIGHT * n_weights, max(1_000, n_weights))
    has_few_rows = fitter.train.n_independent < enough
    return has_few_rows and any(_can_widen(family, is_network) for family in families)


def _widened(fitter: Fitter, model: Model, refits: list[Refit]) -> Model:
    data = fitter.train.take(np.concatenate([refit.held_out for refit in refits]))
    raw = np.concatenate([refit.raw for refit in refits])
    heads, check = model.heads, Check.of(model.heads, data, raw)
    # A few labels say little of how sure to be, and by chance might wipe out a weak signal.
    is_logit = np.array([family._has_only_logits() for family in heads.families])
    amounts = np.where(is_logit & ~(check.gains * data.n_independent > _LUCK), 0, check.amounts)
    factors = np.exp(np.where(is_logit & ~(check.gains > _DEAR), 0, amounts))
    if fitter.settings.hidden and (factor := factors.max()) > _FAR_TOO_NARROW:
        what, fault = ("logits", "large") if is_logit[factors.argmax()] else ("intervals", "narrow")
        times = f"{factor:.1f}" if factor < 100 else "over 100"
        warn(
            f"The network has learned the noise in its {len(fitter.train)} rows, so its {what} "
            f"were {times} times too {fault} on rows that a check held out. That has been allowed "
            "for, but it may still be too sure or too unsure. Use solver='adam' with "
            "early_stopping=True, or raise alpha."
        )
    return model.checked(check._replace(amounts=amounts))


def _can_widen(family: Family, is_network: bool) -> bool:
    """A linear model's logits are left as its penalty makes them."""
    if family._has_only_logits():
        return is_network
    return bool(family._widening()[1].any() or family._has_own_spread)

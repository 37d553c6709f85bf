"""From trained members to a model that can be acted on: right totals, and doubt where it is due."""

from dataclasses import replace

from skprob._encoding.filling import Filler
from skprob._model.balance import balanced
from skprob._model.clocks import clocks_in
from skprob._model.copies import warn_if_copied
from skprob._model.doubt import Doubt
from skprob._model.fitting import Fitter
from skprob._model.history import FEW_ROWS
from skprob._model.later import for_later_rows
from skprob._model.leverage import warn_if_spread_collapses
from skprob._model.limits import raw_limits
from skprob._model.luck import allowing_for_luck
from skprob._model.model import Model
from skprob._model.optimism import for_new_rows
from skprob._model.pruning import without_idle_differences
from skprob._model.rechecks import rechecked
from skprob._model.shared import allowing_for_shared_errors
from skprob._model.shrinkage import warn_if_shrunk
from skprob._model.telling import unknowns_of
from skprob._network.workers import Workers
from skprob._typing import Array


def finished(fitter: Fitter, model: Model, needs_mean: bool, workers: Workers) -> Model:
    if fitter.settings.is_exact:
        warn_if_spread_collapses(fitter, model.heads)
        return model
    model, rows = without_idle_differences(fitter, model), fitter.some_rows(model)
    warn_if_copied(fitter, model.heads, rows)
    raw = fitter.raw(model, rows)
    on_folds = fitter.raw(model.as_tested(), rows) if model.tested else raw
    warn_if_shrunk(fitter, model, rows, on_folds)
    model = allowing_for_luck(fitter, doubting(fitter, model, rows, raw), rows, on_folds)
    model = allowing_for_shared_errors(fitter, model, rows, on_folds)
    model = rechecked(fitter, model, workers.part(0))
    needs_mean |= any(family._total_slack == 0 for family in model.heads.families)
    quiet = not needs_mean or len(rows) < FEW_ROWS  # So small a fit has a warning of its own.
    model = balanced(fitter, model, rows, raw, quiet)
    model = for_new_rows(fitter, model, rows, on_folds)
    later = for_later_rows(fitter, model.as_tested(), rows, on_folds, workers.part(0))
    return replace(model, later=later)


def with_clocks(fitter: Fitter, model: Model, importances: Array) -> Model:
    """The model, ready to warn of later rows that it does not allow for. A GLM is left alone."""
    if fitter.retrains or fitter.settings.is_glm:
        return model
    remedy = None
    if model.later:
        remedy = "Another date was taken for the time. If that is wrong, give it as a duration"
    elif not fitter.may_block:
        remedy = "To forecast, leave X_val, cv and early_stopping at their defaults"
    return replace(model, clocks=clocks_in(fitter.train, importances, remedy))


def doubting(fitter: Fitter, model: Model, rows: Array, raw: Array) -> Model:
    """The model with its doubt. One that goes on from a fit without any cannot know its extent."""
    earlier = fitter.earlier
    if earlier and not earlier.doubt:
        return model
    is_fresh = not (earlier or model.members.stream)
    limits = raw_limits(model, raw, fitter.train if is_fresh else None)
    # Only a fresh fit learns to fill gaps, and that could break constraints on other columns.
    may_fill = is_fresh and not model.schema.directions
    doubt, filler = Doubt.of(
        model.encoder, model.members, fitter.train, rows, raw, model.heads, limits, may_fill
    )
    filler = filler or _kept_filler(fitter)
    doubt = replace(doubt, unknowns=unknowns_of(fitter, model, rows, raw, filler))
    if earlier and earlier.doubt:
        doubt = doubt.after(earlier.doubt, model.encoder, are_new=bool(model.members.stream))
    return replace(model, doubt=doubt)


def _kept_filler(fitter: Fitter) -> Filler | None:
    """The earlier fit's, until the members train on new gaps, which they see at the median."""
    unknowns = fitter.earlier and fitter.earlier.doubt and fitter.earlier.doubt.unknowns
    if not unknowns or fitter.encoder.numeric.new_gaps(fitter.train.table).any():
        return None
    return unknowns.filler

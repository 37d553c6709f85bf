"""What a model loses by going on from an earlier one."""

import numpy as np

from skprob._data.dataset import Dataset
from skprob._model.history import FEW_ROWS
from skprob._model.model import Model
from skprob._warn import warn
from skprob.families import Family

_MANY = 500  # rows, which seldom lack an output by chance
_FAR = 15  # times y's first spread


def warn_if_forgetful(earlier: Model | None, model: Model, train: Dataset) -> None:
    if earlier or model.members.stream:
        _warn_if_blind(model, train, is_first=not earlier)
    if earlier and len(train) >= FEW_ROWS:
        _warn_if_out_of_reach(model, train)
    if not (earlier and earlier.doubt):
        return
    n_rows = len(train)
    if n_rows >= _MANY:
        for j in np.flatnonzero(model.heads.presence(train, slice(None)) == 0).tolist():
            warn(
                f"{train.target.label(j)} is missing in all of these {n_rows:,} rows, and the "
                "network soon forgets an output that it does not see. Mix in rows that have it."
            )
    if not model.members.stream and 2 * n_rows < earlier.doubt.n_rows:
        warn(
            f"This warm start has {n_rows:,} rows, and the model had learned from "
            f"{earlier.doubt.n_rows:,}. Its totals and intervals now rest on the new rows alone, "
            "and it may forget the rest. To add rows, fit on all of them, or use partial_fit."
        )
    elif earlier.later and not model.later:
        warn(
            "The model had members for later dates, which cannot go on from these rows, so its "
            "intervals for the future may now be far too narrow. To forecast, call fit on the "
            "old and the new rows together."
        )


def _warn_if_blind(model: Model, train: Dataset, is_first: bool) -> None:
    """Warn of numeric columns without an input: at a stream's start, and wherever they vary."""
    encoder, sources = model.encoder, np.array(model.schema.numeric, int)
    used = sources[np.append(encoder.numeric.columns, encoder.thin_columns)]
    unused = np.flatnonzero(~np.isin(sources, used) & (sources < len(model.schema.kinds)))
    if len(unused) and (is_first or train.table.varying(unused).any()):
        warn(
            f"{train.subject(np.unique(sources[unused]).tolist())} constant in the rows that the "
            "model first saw, and will be ignored whatever later rows hold. Start anew from more "
            "rows, shuffled, or drop what is constant."
        )


def _warn_if_out_of_reach(model: Model, train: Dataset) -> None:
    """A family that scales y along a line keeps its first scale, and steps are sized for that."""
    for j, (family, seen) in enumerate(model.heads.observed(train)):
        is_linear = family.scaling and type(family).encode is Family.encode
        if not is_linear or len(seen.values) < FEW_ROWS:
            continue
        scaled = family._encoded(seen.values, seen.sides)[:, 0]
        if np.median(np.abs(scaled)) > _FAR or 0 < np.ptp(scaled) < 1 / _FAR:
            warn(
                f"{train.target.label(j)} is on a very different scale from the rows that the "
                "model first saw, and predictions may not follow it. Check its unit, or start anew "
                "from rows like these."
            )

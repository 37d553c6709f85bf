"""What a model loses by going on from an earlier one."""

from skprob._model.model import Model
from skprob._warn import warn


def warn_if_forgetful(earlier: Model | None, model: Model, n_rows: int) -> None:
    if not (earlier and earlier.doubt):
        return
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

"""How a fit went, and the warnings that follow from that."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from skprob._model.settings import Settings
from skprob._model.team import Place
from skprob._typing import Array
from skprob._warn import warn

FEW_ROWS = 30
_STILL_IMPROVING = 0.01  # nats, over the second half of a run


class History(NamedTuple):
    """Losses are the members' mean NLL a row, in y's units, at each of `epochs`."""

    epochs: Array
    train: Array
    held_out: Array | None
    held_out_nll: float | None
    n_iter: int
    diverged: bool = False
    cut_off: bool = False
    places: list[Place] | None = None  # that the race gave, if there was one

    def after(self, epochs: Array, train: Array, held_out: Array | None) -> "History":
        """With the curves of earlier training in front."""
        joined = None
        if held_out is not None or self.held_out is not None:
            pairs = (held_out, epochs), (self.held_out, self.epochs)
            joined = np.concatenate(
                [at * np.nan if curve is None else curve for curve, at in pairs]
            )
        return self._replace(
            epochs=np.append(epochs, epochs.max(initial=0) + self.epochs),
            train=np.append(train, self.train),
            held_out=joined,
        )


def mean_curve(curves: list[list[Array]], n_heads: int) -> Array:
    """The mean (checks, heads) over members, in which one that has stopped keeps its last loss."""
    length = max(map(len, curves))
    padded = [curve + curve[-1:] * (length - len(curve)) for curve in curves if curve]
    return np.mean(padded, axis=0) if padded else np.zeros((0, n_heads))


def warn_if_diverged(history: History, settings: Settings) -> None:
    if history.diverged:
        warn(
            f"Training diverged at learning_rate={settings.learning_rate:g}, so the model may be "
            "no better than one that ignores X. Lower learning_rate, and look for wild values in "
            "y or, with n_bins=0, in X.",
            ConvergenceWarning,
        )


def warn_if_doubtful(history: History, settings: Settings, n_rows: int, n_judges: int) -> None:
    warn_if_diverged(history, settings)
    if not history.diverged and (history.cut_off or _was_improving(history, settings, n_rows)):
        is_lbfgs = settings.solver == "lbfgs"
        remedy = "Raise max_iter or alpha" if is_lbfgs else "Raise max_iter, or leave it 'auto'"
        warn(
            f"Training stopped at max_iter={history.n_iter} while the loss was still falling. "
            f"{remedy}.",
            ConvergenceWarning,
        )
    if n_rows < FEW_ROWS:
        warn(
            f"With only {n_rows} rows, the predicted distributions will be too narrow. "
            f"Use at least {FEW_ROWS} rows, or treat the intervals with caution.",
        )
    elif 0 < n_judges < min(FEW_ROWS, n_rows / 10):
        warn(
            f"Too few rows are held out ({n_judges}) to decide when to stop and how wide the "
            f"distributions are. Hold out at least {FEW_ROWS}, with a larger X_val or larger folds "
            "in cv, or leave both out."
        )


def _was_improving(history: History, settings: Settings, n_rows: int) -> bool:
    """Whether a run that the user's `max_iter` ended had gained much in its second half."""
    epochs = history.epochs
    if settings.solver == "lbfgs" or history.n_iter != settings.max_iter or not len(epochs):
        return False
    if len(epochs) < 5:
        return True
    half = max(np.searchsorted(epochs, epochs[-1] / 2, side="right"), 1)
    if history.held_out is not None:
        return bool(history.held_out[:half].min() - history.held_out[-4:].mean() > _STILL_IMPROVING)
    # A training loss never stops falling, so it counts only in a run shorter than the default.
    asked, usual = (
        each.schedule(n_rows, n_rows).n_steps
        for each in (settings, replace(settings, max_iter=None))
    )
    lengths = np.diff(epochs, prepend=0)
    early, late = (
        np.average(history.train[part], weights=lengths[part])
        for part in (slice(half), slice(half, None))
    )
    return asked < usual and bool(early - late > _STILL_IMPROVING)

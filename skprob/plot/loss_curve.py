"""How the loss fell in training."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike
from sklearn.compose import TransformedTargetRegressor
from sklearn.utils.validation import check_is_fitted

from skprob._wrappers import layers
from skprob.plot import _style, _wild
from skprob.plot._feature import whole_numbers


@dataclass(kw_only=True, eq=False, repr=False)
class LossCurveDisplay:
    """The members' mean negative log-likelihood (NLL) on training and held-out rows, by epoch.

    Each member keeps the weights that did best on its held-out rows, so a held-out curve that turns
    upward does no harm. One that is still falling at the end asks for a larger ``max_iter``.

    Make one with `from_estimator`.

    Parameters
    ----------
    epochs, train : array-like of shape (n_checks,)
        When the loss was measured, and what it was on the training rows.
    validation : array-like of shape (n_checks,), optional
        The loss on held-out rows.
    target : str, default="y"
        What the loss is of.
    unit : str, default="Epoch"
        The name on the horizontal axis.
    name : str, optional
        The model's name in the legend.

    Attributes
    ----------
    lines_ : list of Line2D
        The training curve, then the held-out one if there is one.
    ax_, figure_ : Axes, Figure
    """

    epochs: ArrayLike
    train: ArrayLike
    validation: ArrayLike | None = None
    target: str = "y"
    unit: str = "Epoch"
    name: str | None = None

    @classmethod
    def from_estimator(
        cls, estimator: Any, *, name: str | None = None, ax: Axes | None = None, **kwargs: Any
    ) -> Self:
        """Draw the curves that a fitted estimator recorded.

        Parameters
        ----------
        estimator : fitted estimator
            An skprob estimator, alone or inside the wrappers that `skprob.predict_dist` accepts.
        name, ax, **kwargs
            As for `plot`.
        """
        model, transformed = _innermost(estimator)
        names = model.output_names_in_.tolist()
        target = "y" if names == list(range(len(names))) or len(names) > 3 else names
        target = target if isinstance(target, str) else ", ".join(map(str, names))
        display = cls(
            epochs=model.loss_curve_epochs_,
            train=model.loss_curve_,
            validation=model.validation_loss_curve_,
            target=f"transformed {target}" if transformed else target,
            unit="Iteration" if model.solver == "lbfgs" else "Epoch",
            name=name,
        )
        return display.plot(ax, **kwargs)

    def plot(self, ax: Axes | None = None, *, name: str | None = None, **kwargs: Any) -> Self:
        """Draw the picture.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw; a new figure by default. Pass another display's to compare two models.
        name : str, optional
            The model's name in the legend.
        **kwargs
            Keywords for both curves, as for matplotlib's ``plot``.
        """
        (ax,) = _style.panels(ax, 1)
        name, epochs = self.name if name is None else name, np.asarray(self.epochs)
        look = _style.look(_style.next_number(ax), marked=True)

        def draw(losses: Any, rows: str, **own: Any) -> Any:
            label = rows.capitalize() if name is None else f"{_style.plain(name)}, {rows}"
            style = look | {"label": _style.entry(label)} | own
            losses = np.asarray(losses, dtype=np.float64)
            with _wild.room_for(ax, _wild.connected(losses), epochs, losses):
                return ax.plot(epochs, losses, **_style.styled(style, kwargs))[0]

        # The marker tells models apart without colour, and shows a lone check, which makes no line.
        hollow = {"markerfacecolor": _style.paper(), "markevery": slice(-1, None)}
        self.lines_ = [draw(self.train, "training", linestyle="--", linewidth=1.3, **hollow)]
        if self.validation is not None and np.isfinite(self.validation).any():
            best = int(np.nanargmin(self.validation))
            rows = f"held out (lowest {np.asarray(self.validation)[best]:.3f})"
            self.lines_.append(draw(self.validation, rows, linestyle="-", markevery=[best]))

        ax.set(xlabel=self.unit, ylabel=f"NLL of {_style.plain(self.target)} (nats a row)")
        ax.ticklabel_format(axis="y", useOffset=False)
        if ax.get_xscale() == "linear" and epochs.max(initial=0) >= 3:
            ax.xaxis.set_major_locator(whole_numbers())
        _style.legend(ax)
        self.ax_, self.figure_ = ax, ax.figure
        return self


def _innermost(estimator: Any) -> tuple[Any, bool]:
    """The estimator that did the training, and whether it saw y through a transformer."""
    *wrappers, estimator = layers(estimator)
    check_is_fitted(estimator)
    if not hasattr(estimator, "loss_curve_epochs_"):
        raise ValueError(
            f"This {type(estimator).__name__} holds no skprob loss curve. Pass an skprob "
            "estimator, alone or inside a Pipeline, a search with refit=True, a FrozenEstimator "
            "or a TransformedTargetRegressor."
        )
    return estimator, any(isinstance(each, TransformedTargetRegressor) for each in wrappers)

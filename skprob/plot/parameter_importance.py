"""Which columns move which parameter."""

from typing import Any, Self

import numpy as np
import pandas as pd

from skprob.inspection import parameter_importance
from skprob.plot import _inputs, _style

_MOST_PANELS = 12


class ParameterImportanceDisplay:
    """Bars that show how far each column of X moves each parameter of the distribution.

    Each parameter has a panel, and the panels share one scale, so a parameter that hardly depends
    on X has short bars. Make one with `from_estimator`.

    Parameters
    ----------
    importances : DataFrame
        Columns of X by parameters, as from `skprob.inspection.parameter_importance`.

    Attributes
    ----------
    bars_ : list of BarContainer
        The bars, panel by panel.
    axes_ : ndarray of Axes
        Every panel.
    ax_, figure_ : Axes, Figure
        The first panel, and its figure.

    Examples
    --------
    >>> table = pd.DataFrame({"loc": [0.7, 0.1], "scale": [0.0, 0.5]}, index=["dose", "age"])
    >>> [ax.get_title() for ax in ParameterImportanceDisplay(importances=table).plot().axes_]
    ['loc', 'scale']
    """

    def __init__(self, *, importances: pd.DataFrame) -> None:
        self.importances = importances

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any,
        *,
        random_state: Any = 0,
        max_features: int | None = 12,
        ax: Any = None,
        **kwargs: Any,
    ) -> Self:
        """Shuffle each column of these rows, and draw how far a fitted estimator's parameters move.

        Parameters
        ----------
        estimator, X, random_state
            As for `skprob.inspection.parameter_importance`.
        max_features, ax, **kwargs
            As for `plot`.
        """
        importances = parameter_importance(estimator, X, random_state=random_state)
        return cls(importances=importances).plot(ax, max_features=max_features, **kwargs)

    def plot(self, ax: Any = None, *, max_features: int | None = 12, **kwargs: Any) -> Self:
        """Draw the picture.

        Parameters
        ----------
        ax : Axes or an array of them, optional
            One for each parameter; a new figure by default.
        max_features : int or None, default=12
            The most columns to show: those that move some parameter farthest.
        **kwargs
            Keywords for the bars, as for matplotlib's ``barh``.
        """
        _inputs.check_count("max_features", max_features, (None,))
        n_columns, n_panels = self.importances.shape
        if n_panels > _MOST_PANELS and ax is None:
            raise ValueError(
                f"There are {n_panels} parameters, and a figure has room for {_MOST_PANELS}. Pass "
                "some columns of parameter_importance's table to ParameterImportanceDisplay."
            )
        order = np.argsort(-self.importances.max(axis=1).to_numpy(), kind="stable")
        table = self.importances.iloc[order[:max_features]]
        axes, places = _style.panels(ax, n_panels), np.arange(len(table))
        self.bars_ = []
        for panel, (parameter, sizes) in zip(axes, table.items(), strict=True):
            self.bars_.append(panel.barh(places, sizes, **kwargs))
            panel.set_yticks(places, [_style.brief(name) for name in table.index])
            panel.set(title=_style.plain(parameter), xlabel="Standard deviation of the effect")
            panel.set(xlim=(0, 1.05 * table.max(axis=None) or 1), ylim=(len(table) - 0.4, -0.6))
            panel.yaxis.grid(False)
            panel.xaxis.grid(color=_style.ink(), alpha=0.1, linewidth=0.7)
        if len(table) < n_columns:
            axes[0].set_ylabel(f"The top {len(table)} of {n_columns:,} columns")
        self.axes_, self.ax_, self.figure_ = np.array(axes), axes[0], axes[0].figure
        if ax is None:
            rows = axes[0].get_gridspec().nrows  # type: ignore[union-attr]
            self.figure_.set_figheight(rows * min(1.3 + 0.25 * len(table), 50))  # type: ignore[union-attr]
        return self

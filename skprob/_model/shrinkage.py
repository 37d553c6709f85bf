"""Warn where predictions lie too near the average: stretching the effects of X would fit better."""

import numpy as np
from scipy.optimize import minimize

from skprob._model.fitting import Fitter
from skprob._model.model import Model
from skprob._network.objective import Objective
from skprob._typing import Array
from skprob._warn import warn

_STRETCH, _STANDARD_ERRORS = 1.5, 3


def warn_if_shrunk(fitter: Fitter, model: Model, rows: Array, raw: Array) -> None:
    """`raw` is that of the tested members on `rows`. A strong alpha of the user's is meant."""
    settings = fitter.settings
    is_damped = settings.may_lighten and not settings.hidden
    if not (is_damped or settings.is_slow):
        return
    if fitter.n_judges:
        (data, raw), optimism = fitter.unseen(model, rows, raw), 0.0
    else:  # On the rows that it was fitted to, each weight gains half a nat by chance.
        data = fitter.train.take(rows)
        optimism = model.members.weights[0].size / 2 / len(fitter.train)
    if len(data) < 2:
        return
    objective, raw = model.heads.objective(data, "lbfgs"), raw.mean(axis=0)
    effects = (raw - raw.mean(axis=0)) * model.heads.locating()
    stretch, stretched = _best_stretch(objective, raw, effects)
    if not stretch > _STRETCH:
        return
    gains = _best_stretch(objective, raw, 0 * effects)[1] - stretched
    if gains.sum() - optimism > _STANDARD_ERRORS * np.linalg.norm(gains):
        alpha = 10 / len(fitter.train) if settings.solver == "lbfgs" else 0.01
        cause, remedy = "alpha='auto'", f"Set a smaller alpha, such as {alpha:.1g}."
        if settings.is_slow:
            cause, remedy = f"learning_rate={settings.learning_rate:g}", "Raise it, or max_iter."
        warn(
            f"{cause} has shrunk the effects of X by over a third, so predictions lie too near "
            f"the average. {remedy}"
        )


def _best_stretch(objective: Objective, raw: Array, effects: Array) -> tuple[float, Array]:
    """The best multiple of the effects, with new intercepts, and each row's part of its loss."""
    shares, size = objective.loss.sample_weight / len(raw), effects.std() or 1.0

    def scored(at: Array) -> tuple[Array, Array]:
        nll, grad = objective.score(raw + at[0] / size * effects + at[1:], objective.loss.y)
        return nll.sum(axis=0) * shares, grad * shares[:, None]

    def loss_and_gradient(at: Array) -> tuple[float, Array]:
        parts, grad = scored(at)
        return parts.sum(), np.append(np.vdot(grad, effects) / size, grad.sum(axis=0))

    best = minimize(loss_and_gradient, np.zeros(1 + raw.shape[1]), method="L-BFGS-B", jac=True).x
    return 1 + best[0] / size, scored(best)[0]

"""The exact penalised optimum: full-batch L-BFGS in float64, on the same kernels."""

from collections.abc import Generator

import numpy as np
from scipy.optimize import OptimizeResult, minimize

from skprob._network.guards import is_finite
from skprob._network.layout import count_weights
from skprob._network.numpy_net import Design, differentiate
from skprob._network.signs import bounds_of
from skprob._network.training import Member, Run
from skprob._typing import Array

_UNITS_A_BLOCK = 2**20
_OPTIONS = {"maxls": 50, "maxcor": 20, "ftol": 1e-14, "gtol": 1e-9}
_MOST_WEIGHTS = 10_000_000  # L-BFGS keeps some fifty float64 copies


def solve(member: Member) -> Generator[float, None, Run]:
    """Minimise the mean loss + ½·alpha·‖weights‖², in which the biases go free."""
    net, schedule, (inputs, objective, rows, _) = member.net, member.schedule, member.train
    if count_weights(net) > _MOST_WEIGHTS:
        raise ValueError(
            f"The network would have {count_weights(net):,} weights, and the limit for "
            f"solver='lbfgs' is {_MOST_WEIGHTS:,}. Use solver='adam' or a smaller network."
        )
    weights = member.first_weights(np.random.default_rng(member.seed))
    shares = objective.loss.sample_weight / len(rows)
    size = max(1, _UNITS_A_BLOCK // int(net.widths.max()))
    designs = [Design(net, inputs, slice(at, at + size)) for at in range(0, len(rows), size)]
    penalties = schedule.alpha * (np.arange(len(weights)) >= net.bias_at[-1])
    run = Run(weights.astype(np.float64), rows=rows)

    def loss_and_gradient(weights: Array) -> tuple[float, Array]:
        run.losses, gradient = np.zeros(objective.n_heads), penalties * weights
        for design in designs:
            raw, pull_back = differentiate(net, weights, design)
            nll, grad = objective.score(raw, objective.loss.y[design.rows])
            run.losses += nll @ shares[design.rows]
            gradient += pull_back(grad * shares[design.rows, None])
        return float(run.losses.sum() + 0.5 * penalties @ weights**2), gradient

    def record(intermediate_result: OptimizeResult | None = None) -> None:
        run.steps.append(len(run.steps) + 1)
        run.train_losses.append(run.losses)

    at_first, _ = loss_and_gradient(run.weights)

    def tamed(weights: Array) -> tuple[float, Array]:
        """A trial step that meets a loss of 1e20 would otherwise shrink to nothing, and end all."""
        loss, gradient = loss_and_gradient(weights)
        excess = max(loss - at_first, 0)
        return min(loss, at_first) + np.log1p(excess), gradient / (1 + excess)

    limits = {"maxiter": schedule.n_steps, "maxfun": 50 * schedule.n_steps}
    result = minimize(
        tamed, run.weights, method="L-BFGS-B", jac=True, callback=record,
        bounds=bounds_of(net), options=_OPTIONS | limits,
    )  # fmt: skip
    run.diverged = not is_finite(result.fun, result.x)
    run.cut_off = result.status == 1
    if not run.diverged:
        run.weights = result.x
    loss_and_gradient(run.weights)
    if not run.steps:
        record()
    yield 1.0
    return run

"""The exact penalised optimum: full-batch L-BFGS in float64, on the same kernels."""

from collections.abc import Generator

import numpy as np
from scipy.optimize import OptimizeResult, minimize

from skprob._network.architecture import count_weights, initial_weights
from skprob._network.reference import Design, differentiate
from skprob._network.training import Member, Task
from skprob._typing import Array

_UNITS_A_BLOCK = 2**20
_MOST_WEIGHTS = 10_000_000  # L-BFGS keeps some fifty float64 copies


def solve_member(task: Task) -> Generator[float, None, Member]:
    """Minimise the mean loss + ½·alpha·‖weights‖², in which the biases go free."""
    net, plan, (inputs, objective, rows) = task.net, task.plan, task.train
    if count_weights(net) > _MOST_WEIGHTS:
        raise ValueError(
            f"The network would have {count_weights(net):,} weights, and the limit for "
            f"solver='lbfgs' is {_MOST_WEIGHTS:,}. Use solver='adam' or a smaller network."
        )
    weights = task.weights
    if weights is None:
        weights = initial_weights(net, inputs, rows, task.start, np.random.default_rng(task.seed))
    pointers, y, shares = (
        objective.pointers(),
        objective.loss.y,
        objective.loss.sample_weight / len(rows),
    )
    size = max(1, _UNITS_A_BLOCK // int(net.widths.max()))
    designs = [Design(net, inputs, slice(at, at + size)) for at in range(0, len(rows), size)]
    penalties = plan.alpha * (np.arange(len(weights)) >= net.bias_at[-1])
    member = Member(weights.astype(np.float64), rows=rows)

    def loss_and_gradient(weights: Array) -> tuple[float, Array]:
        member.losses, gradient = np.zeros(objective.n_heads), penalties * weights
        for design in designs:
            raw, pull_back = differentiate(net, weights, design)
            nll, grad = objective.score(pointers, raw, y[design.rows])
            member.losses += nll @ shares[design.rows]
            gradient += pull_back(grad * shares[design.rows, None])
        return float(member.losses.sum() + 0.5 * penalties @ weights**2), gradient

    def record(intermediate_result: OptimizeResult | None = None) -> None:
        member.steps.append(len(member.steps) + 1)
        member.train_losses.append(member.losses)

    options = {"maxiter": plan.n_steps, "maxfun": 50 * plan.n_steps, "maxls": 50, "maxcor": 20}
    result = minimize(
        loss_and_gradient, member.weights, method="L-BFGS-B", jac=True, callback=record,
        options={**options, "ftol": 1e-14, "gtol": 1e-9},
    )  # fmt: skip
    member.diverged = not (np.isfinite(result.fun) and np.isfinite(result.x).all())
    member.cut_off = result.status == 1
    if not member.diverged:
        member.weights = result.x
    loss_and_gradient(member.weights)
    if not member.steps:
        record()
    yield 1.0
    return member

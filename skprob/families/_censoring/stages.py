"""The stages of a family's loss on a censored y."""

from collections.abc import Callable

import numpy as np

from skprob._jit import Stage
from skprob._typing import Array, Sides
from skprob.distributions._censored import reach
from skprob.families._censoring.chart import Chart
from skprob.families._censoring.quadrature import censor_by_quadrature, options_for_quadrature
from skprob.families._censoring.steadying import PULL, pull_spreads_together
from skprob.families._censoring.tails import TAILS, censor_by_tails, columns_for_tails
from skprob.families.base import Family

# Of quadrature, as a share of a probability. Stochastic steps are far noisier than the first.
_TOLERANCES = {"adam": 2e-3, "lbfgs": 1e-10}


def censored_stages(
    family: Family, y: Array, stand_ins: Array, sides: Sides, solver: str
) -> list[Stage]:
    """The family's own; then one that puts P(lower ≤ Y ≤ upper) in the place of a censored row's
    likelihood; one that divides by P(Y > entry); and last those that only steer the gradient.
    """
    own, support = family._stages(), family.support
    wrapper, columns = _wrapper(family, stand_ins, sides, _TOLERANCES[solver])

    def stage(rows: Array, start: Array, stop: Array, *, is_condition: bool) -> Stage:
        """For P(start < Y ≤ stop) in these rows."""
        start = np.where(rows & ~takes_all(start), start, -np.inf)
        stop = np.where(rows & (stop < support.upper), stop, np.inf)
        options = np.append(is_condition, wrapper.options)
        return wrapper._replace(options=options, y=np.column_stack([rows, columns(start, stop)]))

    def takes_all(start: Array) -> Array:
        return start < support.lower if support.includes_lower else start <= support.lower

    stages = [Stage(*each) for each in own]
    if (rows := y["lower"] < y["upper"]).any():
        stages.append(stage(rows, *reach(y), is_condition=False))
    if (rows := ~takes_all(y["entry"])).any():
        stages.append(stage(rows, y["entry"], np.full(len(y), np.inf), is_condition=True))
    if solver == "adam":
        stages += [Stage(*each) for each in family._training_stages() if each[0] not in dict(own)]
        shifts, is_open = family._widening()[1], np.isinf(y["lower"]) | np.isinf(y["upper"])
        if shifts.any() and is_open.any():
            pulls = PULL / np.where(shifts, shifts**2, np.inf)
            stages.append(Stage(pull_spreads_together, pulls, is_open[:, None]))
    return stages


def _wrapper(
    family: Family, stand_ins: Array, sides: Sides, tolerance: float
) -> tuple[Stage, Callable[[Array, Array], Array]]:
    """A stage that finds probabilities, and the function that gives its columns for two ends."""
    (loss, options), *others = family._stages()
    if loss in TAILS and not others and _keeps_order(family, stand_ins):
        stage = Stage(censor_by_tails, np.zeros(0), calls=[(TAILS[loss], options)])
        return stage, lambda start, stop: columns_for_tails(family, start, stop, sides)
    chart = Chart(family, family._per_unit(stand_ins, sides))
    settings, shifts = options_for_quadrature(chart, tolerance), chart.shifts(sides, len(stand_ins))
    stage = Stage(censor_by_quadrature, settings, calls=family._stages())

    def columns(start: Array, stop: Array) -> Array:
        ends = (family._per_unit(end, sides) for end in (start, stop))
        last = np.broadcast_to(family._most(sides) - chart.centre, len(start))
        return np.column_stack([*chart.positions(*ends), last, shifts])

    return stage, columns


def _keeps_order(family: Family, values: Array) -> bool:
    """A subclass may turn y round, and with it the tails of a kernel that it inherits."""
    least, most = family.encode(np.array([values.min(), values.max()]))[:, 0]
    return least <= most

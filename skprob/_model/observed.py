"""What is known of one head's y: its values, which may have gaps, or be censored."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import minimize

from skprob._data.targets import Target
from skprob._network.objective import Head, Objective
from skprob._observations import Output
from skprob._typing import Array, Sides
from skprob.distributions import UnivariateDistribution
from skprob.distributions._spelling import warn_if_classes_are_twins
from skprob.families import Family
from skprob.families._censoring import bounds
from skprob.families._censoring.stages import censored_stages

_ROWS_FOR_A_START = 250  # that are censored, and as many that are not


class Observed(NamedTuple):
    """For residuals or totals of y, keep to `rows`, and to the heads that have no `bounds`."""

    values: Array  # validated, of `rows` alone; where y is censored, only stand-ins
    rows: Array  # a mask of those without a gap
    sides: Sides  # of `rows` alone
    bounds: Array | None = None  # y, if it is censored

    @classmethod
    def of(
        cls, families: list[Any], target: Target, sides: Sides, kept: Array | None = None
    ) -> list["Observed"]:
        """Each family's part of y. Messages count rows among all that `kept` is a mask of."""
        first, every = target.columns[0], np.ones(len(target.columns[0]), dtype=bool)
        if target.is_censored:
            numbers = None if kept is None else np.flatnonzero(kept)
            return [cls(bounds.validated(first, families[0], numbers), every, sides, first)]
        if families[0].multivariate:
            return [cls(families[0].validate(np.column_stack(target.columns), "y"), every, sides)]
        if len(families) == 1:
            return [cls(families[0].validate(first, "y"), every, sides)]
        parts = []
        for j, (family, column) in enumerate(zip(families, target.columns, strict=True)):
            rows = ~pd.isna(column)
            own = {role: values[rows] for role, values in sides.items()}
            values = family.validate(column[rows], target.label(j)) if rows.any() else np.zeros(0)
            parts.append(cls(values, rows, own))
        return parts

    @property
    def is_complete(self) -> bool:
        """Whether `values` is y itself, in every row."""
        return self.bounds is None and bool(self.rows.all())

    @property
    def known(self) -> Array:
        """What is known of y in `rows`."""
        return self.values if self.bounds is None else self.bounds

    @property
    def n_telling(self) -> int:
        """The rows that say where y lies: all but the gaps, or those open at the commoner end."""
        if self.bounds is None:
            return len(self.values)
        open_ends = [np.isinf(self.bounds[end]).sum() for end in ("lower", "upper")]
        return int(len(self.values) - max(open_ends))

    @property
    def is_sparse(self) -> bool:
        """Whether events are few: at least half of a number's rows are zero, or open at one end."""
        n_events = np.count_nonzero(self.values) if self.bounds is None else self.n_telling
        return bool(self.values.ndim == 1 and 2 * n_events <= len(self.values))

    def fit(self, family: Family, weights: Array, label: str) -> None:
        """Let the family learn y's scale or labels."""
        if not self.rows.any():
            raise ValueError(f"{label} is missing in every row. Drop that column.")
        warn_if_classes_are_twins(self.values, label)
        values = family._per_unit(self.values, self.sides)
        if self.bounds is None:
            family.fit(values, weights[self.rows])
        else:
            bounds.check_informative(self.bounds, family.support)
            if family.support.integer or family.name == "histogram":  # A density has no mass there.
                bounds.warn_if_tied(self.bounds, f"a {family.name} may end those rows too soon")
            family._fit_censored(self.bounds, values, weights)

    def head(self, family: Family, span: slice, solver: str) -> Head:
        """The family's term of the loss; for L-BFGS, with nothing but its true gradient."""
        encoded = family._encoded(self.values, self.sides)
        stages: Any = family._stages() if solver == "lbfgs" else family._uncensored_stages()
        if self.bounds is not None:
            stages = censored_stages(family, self.bounds, self.values, self.sides, solver)
        if self.rows.all():
            return Head(stages, span, encoded, family._widening())
        # A gap gets a value that the kernel can take, and no weight.
        filled = np.zeros((len(self.rows), encoded.shape[1]))
        if len(encoded):
            filled[self.rows], filled[~self.rows] = encoded, encoded[0]
        return Head(stages, span, filled, family._widening(), self.rows)

    def start(self, family: Family, encoded: Array, objective: Objective) -> Array:
        """The raw outputs of the fit that ignores X."""
        if not self.rows.any():  # Only in a later chunk, which starts from the earlier weights.
            return np.zeros(len(family.raw_names()))
        start = family.start(encoded[self.rows], objective.loss.sample_weight[self.rows])
        return start if self.bounds is None else _refined(start, objective, self._exact())

    def log_jacobian(self, family: Family) -> Array:
        """What to add to each row's loss to get its NLL. A probability has no units."""
        jacobian = np.zeros(len(self.rows))
        jacobian[self.rows] = family._log_jacobian(self.values, self.sides)
        return np.where(self._exact(), jacobian, 0.0)

    def log_prob(self, dist: Any) -> Array:
        """Of each row, and zero for a gap."""
        log_prob = np.zeros(len(self.rows))
        if self.rows.any():
            log_prob[self.rows] = (dist if self.rows.all() else dist[self.rows]).log_prob(
                self.known
            )
        return log_prob

    def pit_range(self, dist: Any) -> tuple[Array, Array] | None:
        """That of `Output`, in `rows`; None if there are none, or y is not one number."""
        if not (isinstance(dist, UnivariateDistribution) and self.rows.any()):
            return None
        return Output(0, self.known, dist[self.rows], np.zeros(0), self.rows).pit_range()

    def _exact(self) -> Array:
        return self.rows if self.bounds is None else self.bounds["lower"] == self.bounds["upper"]


def _refined(start: Array, objective: Objective, exact: Array) -> Array:
    """Stand-ins lie to one side of the true values, so move from their fit toward the true one."""
    weights = objective.loss.sample_weight
    kinds = [rows for rows in map(np.flatnonzero, (exact, ~exact)) if len(rows)]
    some = [rows[:: -(-len(rows) // _ROWS_FOR_A_START)] for rows in kinds]
    shares = np.concatenate(
        [weights[b] / weights[b].sum() * weights[a].sum() for a, b in zip(kinds, some, strict=True)]
    )
    y, shares = objective.loss.y[np.concatenate(some)], shares / shares.sum()

    def loss_and_gradient(raw: Array) -> tuple[float, Array]:
        (nll,), grad = objective.score(np.tile(raw, (len(y), 1)), y)
        return shares @ nll, shares @ grad

    options = {"maxfun": 25, "maxls": 8, "gtol": 1e-3}
    found = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options=options)
    return found.x if np.isfinite(found.fun) else start

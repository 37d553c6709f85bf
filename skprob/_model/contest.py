"""The choice of a family for one column of y: who is still in the running, and who leads."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from skprob._data.dataset import Dataset
from skprob._data.targets import Target
from skprob._model.cells import Grid
from skprob._model.entrants import (
    censored_families,
    label_family,
    number_families,
    warn_if_countable,
)
from skprob._model.faults import leak, limits_of, stray_mass, wild_r2
from skprob._typing import Array, Sides
from skprob.distributions._censored import is_censored
from skprob.families import Family
from skprob.families._binning import FEW_VALUES
from skprob.families._censoring.bounds import ties, warn_if_tied
from skprob.families._monotone import can_be_monotone, held_still
from skprob.families._registry import make_family
from skprob.families.support import COUNT, REAL

_CLEAR_LOSS = 0.02  # nats behind the leader, beyond two standard errors
_NEVER_CLOSE = 0.5  # nats, as the error of a gap that one wild row makes is as large as the gap
_ROWS_A_RATING = 10  # on average, for a y of few values to be taken for ratings
_GREAT_HEAP = 0.25  # of the rows
_NO_COUNT = 20.0  # nats by which the Poisson trails, where the variance is some 40 times the mean


class Scores(NamedTuple):
    """Each family's `Grid.losses` on every held-out row, and those rows' shares of the weight."""

    losses: dict[str, Array]
    shares: Array

    @classmethod
    def of(cls, losses: dict[str, list[Array]], held_out: list[Dataset], j: int) -> "Scores":
        """From the losses in column j of y, on each of some parts of the rows."""
        y = np.concatenate([data.target.columns[j] for data in held_out])
        weights = np.concatenate([data.weights for data in held_out])
        if not is_censored(y) and not (gaps := pd.isna(y)).all():
            weights[gaps] = 0
        joined = {name: np.hstack(parts) for name, parts in losses.items()}
        return cls(joined, weights / weights.sum())

    def nll(self, name: str) -> float:
        return float(self.shares @ self.losses[name][0])

    def crps(self, name: str) -> float:
        return float(self.shares @ self.losses[name][1])

    def overall(self, name: str) -> float:
        """The mean of the NLL and the log CRPS, each of which rises by one if errors grow e-fold.

        The grid is blind to errors within a cell, and to quantiles that fall between y's values.
        """
        crps = self.crps(name)
        return self.nll(name) if np.isnan(crps) else (self.nll(name) + np.log(crps + 1e-300)) / 2

    def is_close(self, name: str, leader: str) -> bool:
        gap = self.nll(name) - self.nll(leader)
        if not np.isfinite(gap):
            return False
        error = np.linalg.norm(self.shares * (self.losses[name][0] - self.losses[leader][0] - gap))
        return bool(gap < _CLEAR_LOSS + min(2 * error, _NEVER_CLOSE))


@dataclass
class Contest:
    entrants: list[Any]
    grid: Grid | None = None  # None where there is no choice to make
    limits: tuple[float, float] = -np.inf, np.inf
    exposed: bool = False
    needs_mean: bool = False
    rounds: list[Scores] = field(default_factory=list)
    faulty: set[str] = field(default_factory=set)  # in their latest fit
    strayed: set[str] = field(default_factory=set)  # beyond the limits, in any fit
    demerits: Counter[str] = field(default_factory=Counter)  # One with more must win clearly.
    monotone: bool = False  # whether the entrants must keep `monotonic_cst`
    may_bin: bool = True  # whether a histogram may join them

    @classmethod
    def open(cls, target: Target, j: int, sides: Sides, needs_mean: bool) -> "Contest":
        column, label = target.columns[j], target.label(j)
        if is_censored(column):
            names = censored_families(column, sides)
            counts = any(make_family(name).support.integer for name in names)
            limits = 0.0 if column["lower"].min() >= 0 else -np.inf, np.inf
            grid, may_bin = Grid.for_censored(column, counts), not ties(column)
            contest = cls(names, grid, limits, "exposure" in sides, may_bin=may_bin)
            if _are_few(np.unique(column["lower"]), len(column)):
                warn_if_tied(column, "'auto' keeps to densities, which suit few values badly")
                if counts:
                    contest._doubt_densities()
            return contest
        if family := label_family(column, label, target.orders.get(target.keys[j])):
            return cls([family])
        if not (rows := ~pd.isna(column)).any():
            return cls(["normal"])  # Its fit will say what is wrong.
        y = REAL.check(column[rows], label, "normal")
        sides = {role: values[rows] for role, values in sides.items()}
        if (names := number_families(y, sides, len(target.columns) == 1)) == ["bernoulli"]:
            if needs_mean:
                warn_if_countable(y, label)
            return cls(names)
        contest = cls(names, Grid.of(y), limits_of(y), "exposure" in sides, needs_mean)
        if y.min() == 0 and COUNT.contains(y).all():  # A count's own families have a pmf.
            contest.demerits["histogram"] = 1
        values, repeats = np.unique(y, return_counts=True)
        is_heaped = "histogram" in names and repeats.max() > _GREAT_HEAP * len(y)
        if is_heaped or _are_few(values, len(y)):
            contest._doubt_densities()
        return contest

    def _doubt_densities(self) -> None:
        """The grid forgives one its mass between y's values, but its quantiles fall there."""
        self.demerits.update({name: 2 for name in self.entrants if _is_density(name)})

    def keep_to_monotone(self) -> None:
        if self.grid:
            self.monotone, self.may_bin = True, False
            self.entrants = [name for name in self.entrants if can_be_monotone(make_family(name))]

    def family(self, entrant: Any) -> Family:
        return held_still(make_family(entrant)) if self.monotone else make_family(entrant)

    def entrant(self, number: int) -> Any:
        return self.entrants[min(number, len(self.entrants) - 1)]

    def inspect(self, name: str, dist: Any, y: Array, weights: Array, most_stray: float) -> None:
        """Note whether a fit has a fault on the training rows that rules it out."""
        self.faulty.discard(name)
        strays = np.isfinite(self.limits[0]) and stray_mass(dist, self.limits) > most_stray
        self.strayed |= {name} if strays else set()
        if strays or (self.needs_mean and (wild_r2(dist, y, weights) or leak(dist, y, weights))):
            self.faulty.add(name)

    def may_overtake(self, name: str, scores: Scores) -> bool:
        """Whether it is ahead, on these rows, of the others that are scored and have no fault."""

        def standing(name: str) -> float:
            return scores.overall(name) + _CLEAR_LOSS * self.demerits[name]

        others = scores.losses.keys() - self.faulty - {name}
        return not any(standing(other) < standing(name) for other in others)

    def judge(self, scores: Scores, places: int) -> None:
        """Keep the best of those whose NLL is close to the least. The normal is the first rival."""
        means = {name: scores.nll(name) for name in scores.losses}
        if self.exposed and "poisson" in means:
            # Large whole numbers fit a negative binomial as well as a gamma. So the Poisson says
            # whether they are counts or amounts, and a family of the other kind must win clearly.
            are_amounts = means["poisson"] > min(means.values()) + _NO_COUNT
            self.demerits |= Counter(name for name in means if _is_density(name) != are_amounts)
        ranked = sorted(means, key=lambda name: (name in self.faulty, means[name]))
        sound = [name for name in ranked if name not in self.faulty] or ranked
        close = [sound[0], *(name for name in sound[1:] if scores.is_close(name, sound[0]))]
        leader, *others = sorted(close, key=lambda n: (self.demerits[n], scores.overall(n)))
        rivals = sorted(others, key=lambda name: name != "normal")
        best = min(means, key=means.__getitem__)
        if self.may_bin and not self.rounds and best in self.strayed and "histogram" not in means:
            # y may have a shape that the families within its limits lack. A histogram takes any.
            rivals.insert(0, "histogram")
            self.demerits["histogram"] = 1
        self.entrants = list(dict.fromkeys([leader, *rivals]))[:places]
        self.rounds.append(scores)

    def replace_faulty_winner(self) -> bool:
        """Move on to the next best family, if the winner has a fault and any is left."""
        if self.entrants[0] not in self.faulty:
            return False
        left = [name for name in self.table().index if name not in self.faulty]
        self.entrants = left[:1] or self.entrants
        return bool(left)

    def table(self) -> pd.DataFrame:
        trial, final = self.rounds
        columns = {
            "nll": {name: final.nll(name) for name in final.losses},
            "trial_nll": {name: trial.nll(name) for name in trial.losses},
            "crps": {name: final.crps(name) for name in final.losses},
        }
        table = pd.DataFrame(columns).rename_axis("family")
        table.loc[table.index.isin(self.faulty), "nll"] = np.inf
        table = table.sort_values(["nll", "trial_nll"])
        first = sorted(
            table.index, key=lambda name: (name != self.entrants[0], name in self.faulty)
        )
        return table.loc[first]


def _is_density(name: str) -> bool:
    return name != "histogram" and not make_family(name).support.integer


def _are_few(distinct: Array, n_rows: int) -> bool:
    return len(distinct) <= min(FEW_VALUES, n_rows / _ROWS_A_RATING)

"""family="auto": a short trial of every family that suits y, then whole fits of the best few."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from skprob._data.dataset import Dataset
from skprob._model.cells import Grid
from skprob._model.family_parameter import AUTO
from skprob._model.fitting import Fitter
from skprob._model.heads import Heads
from skprob._model.history import History
from skprob._model.model import Model
from skprob._network.workers import Workers
from skprob._typing import Array
from skprob.families._registry import FAMILIES, ZERO_INFLATED, make_family
from skprob.families.support import REAL

_TRIAL_SHARE = 0.25  # of a member's steps
_CLEAR_LOSS = 0.02  # nats behind the leader, beyond two standard errors
_ROWS_A_MEMBER = 10_000


@dataclass
class _Contest:
    """The families still in the running for one column of y, and the scores so far."""

    entrants: list[Any]
    grid: Grid | None = None  # None where there is no choice to make
    rounds: list[dict[str, float]] = field(default_factory=list)

    def entrant(self, number: int) -> Any:
        return self.entrants[min(number, len(self.entrants) - 1)]

    def judge(self, losses: dict[str, Array], weights: Array, places: int) -> None:
        """Keep the best two, and the normal unless it clearly lost, as far as places allow."""
        shares = weights / weights.sum()
        scores = {name: float(shares @ loss) for name, loss in losses.items()}
        ranked = sorted(scores, key=scores.__getitem__)

        def is_close(name: str) -> bool:
            gap = scores[name] - scores[ranked[0]]
            if not np.isfinite(gap):
                return False
            error = np.linalg.norm(shares * (losses[name] - losses[ranked[0]] - gap))
            return bool(gap < _CLEAR_LOSS + 2 * error)

        close = list(filter(is_close, ranked[1:]))
        rivals = dict.fromkeys([name for name in close if name == "normal"] + close[:1])
        self.entrants = [ranked[0], *rivals][:places]
        self.rounds.append(scores)

    def table(self) -> pd.DataFrame:
        trial, final = self.rounds
        table = pd.DataFrame({"nll": final, "trial_nll": trial}).rename_axis("family")
        return table.sort_values(["nll", "trial_nll"])


def select_families(
    fitter: Fitter, families: list[Any], workers: Workers
) -> tuple[Model, History, pd.DataFrame]:
    """The fit with the best family in the place of each AUTO, and the table of scores."""
    target, exposed = fitter.train.target, "exposure" in fitter.train.table.sides
    contests = [
        _open_contest(y, target.label(j), exposed) if family == AUTO else _Contest([family])
        for j, (family, y) in enumerate(zip(families, target.columns, strict=True))
    ]
    judged, fits = fitter.with_held_out_rows(), {}
    if any(contest.grid for contest in contests):
        # Several columns' winners must meet in one more fit, which takes a finalist's place.
        places = 3 if judged is fitter and len(contests) == 1 else 2
        _hold_round(judged.shortened(_TRIAL_SHARE), contests, places, workers.part(0.3))
        fits = _hold_round(judged, contests, 1, workers.part(0.5))

    winners = [contest.entrants[0] for contest in contests]
    fit = fits.get(tuple(winners)) if judged is fitter else None
    fit = fit or fitter.fit(_heads(winners, fitter), workers.part(0.2))
    tables = {key: c.table() for key, c in zip(target.keys, contests, strict=True) if c.grid}
    if len(contests) > 1 and tables:
        return *fit, pd.concat(tables, names=["output"])
    return *fit, next(
        iter(tables.values()), pd.DataFrame(columns=["nll", "trial_nll"], dtype=float)
    )


def _open_contest(column: Array, label: str, exposed: bool) -> _Contest:
    """Enter the families whose support holds the column. Labels have only one."""
    values = pd.Series(column).dropna()
    if pd.api.types.infer_dtype(values) in ("string", "boolean"):
        return _Contest(["bernoulli" if values.nunique() == 2 else "categorical"])
    y = REAL.check(column, label, "normal")
    if set(np.unique(y)) == {0, 1} and not exposed:
        return _Contest(["bernoulli"])
    suited = [name for name in [*FAMILIES, *ZERO_INFLATED] if make_family(name)._suits(y)]
    counting = [name for name in suited if exposed and make_family(name).takes_exposure]
    return _Contest(counting or suited, Grid.of(y))


def _hold_round(
    fitter: Fitter, contests: list[_Contest], places: int, workers: Workers
) -> dict[tuple[Any, ...], tuple[Model, History]]:
    """Fit every entrant, one for each column to a network, and judge each column on its own."""
    n_lineups = max(len(contest.entrants) for contest in contests)
    held_out = [data.thinned(_ROWS_A_MEMBER) for data in fitter.held_out_by_member()]
    fits, losses = {}, [dict[str, Array]() for _ in contests]
    for number in range(n_lineups):
        lineup = tuple(contest.entrant(number) for contest in contests)
        fits[lineup] = model, _ = fitter.fit(_heads(lineup, fitter), workers.part(1 / n_lineups))
        by_member = [_losses(model, m, data, contests) for m, data in enumerate(held_out)]
        for j in by_member[0]:
            losses[j].setdefault(lineup[j], np.concatenate([each[j] for each in by_member]))
    weights = np.concatenate([data.weights for data in held_out])
    for contest, found in zip(contests, losses, strict=True):
        if contest.grid:
            contest.judge(found, weights, places)
    return fits


def _heads(lineup: Any, fitter: Fitter) -> Heads:
    return Heads.fit([make_family(family) for family in lineup], fitter.train)


def _losses(model: Model, member: int, data: Dataset, contests: list[_Contest]) -> dict[int, Array]:
    """One member's loss on each row, for each contested column."""
    marginals = replace(model, members=model.members.only(member)).marginals(data.table)
    return {
        j: contest.grid.nll(marginals[j], data.target.columns[j].astype(np.float64))
        for j, contest in enumerate(contests)
        if contest.grid
    }

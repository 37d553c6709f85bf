"""A date's day of the month is read only where y follows it, as on pay days.

An idle one helps members to learn single dates by heart, which spoils forecasts.
"""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from skprob._data.columns import DAY, calendar
from skprob._data.dataset import Dataset
from skprob._data.table import Table
from skprob._typing import Array
from skprob.distributions._censored import is_censored

_MOST_ROWS, _MOST_COLUMNS = 50_000, 16
_DAYS_A_COLUMN = 10
_NEAR = 30  # days on each side, whose mean stands for the trend and the season
_SPANS = 1, 8  # days
_CLEAR = 3.7  # standard errors, which chance gives in under one table of 100


def without_idle_months(train: Dataset) -> Table:
    """Its table, with gaps for the days of the month that tell nothing."""
    if not (days_of_month := train.schema.days_of_month):
        return train.table
    data = train.thinned(_MOST_ROWS)
    outputs, idle = data.target.columns[:_MOST_COLUMNS], []
    ranks = pd.concat(map(_ranks, [*outputs, *data.as_numbers(_MOST_COLUMNS)]), axis=1)
    for time, column in zip(train.schema.times, days_of_month, strict=True):
        daily = ranks.groupby(data.table.column(time) // DAY).mean()
        if not (len(daily) and _recurs(_unexplained(daily, len(outputs)))):
            idle.append(column)
    return train.table.with_gaps(np.array(idle, int))


def _ranks(y: Array) -> pd.Series:
    """No family has checked y yet, so it may hold anything."""
    values = pd.Series(y["lower"] if is_censored(y) else y)
    if (numbers := pd.to_numeric(values, errors="coerce")).isna().all():
        numbers = values.astype(str).astype("category").cat.codes
    return pd.Series(np.real(numbers.to_numpy())).rank()


def _unexplained(daily: pd.DataFrame, n_outputs: int) -> pd.DataFrame:
    """The first columns' means by day, less the trend, the weekday and the others' effects."""
    days, means = daily.index.to_numpy(), daily.fillna(daily.mean()).fillna(0).to_numpy()
    first, last = np.searchsorted(days, [days - _NEAR, days + _NEAR + 1])
    sums = np.vstack([np.zeros(means.shape[1]), means.cumsum(axis=0)])
    local = pd.DataFrame(means - (sums[last] - sums[first]) / (last - first)[:, None])
    y, x = np.hsplit((local - local.groupby(days % 7).transform("mean")).to_numpy(), [n_outputs])
    x = x[:, : len(days) // _DAYS_A_COLUMN]
    return pd.DataFrame(y - x @ np.linalg.lstsq(x, y, rcond=None)[0], days)


def _recurs(errors: pd.DataFrame) -> bool:
    """Whether a part of the month stands apart. It counts months, as close days share errors."""
    days = errors.index.to_numpy()
    of_month = calendar(days * DAY, has_months=True)[-1]
    month = days.astype(np.int64).view("M8[D]").astype("M8[M]").view(np.int64)
    for span in _SPANS:
        cells = errors.groupby([of_month // span, month]).mean()
        scores = ndtri(cells.rank() / (len(cells) + 1)).groupby(level=0)
        if (scores.sum() ** 2 > _CLEAR**2 * scores.count()).any(axis=None):
            return True
    return False

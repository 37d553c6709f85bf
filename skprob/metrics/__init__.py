"""Scores and calibration checks for predicted distributions.

Every metric takes ``(y_true, dist)``. Rows are matched by position, and the columns of a DataFrame
by name. A distribution of one row stands for all rows, and rows of zero weight are left out.
With several independent outputs, a gap leaves its row out of that output's score alone.

`neg_nll_scorer` and `neg_crps_scorer` are `nll` and `crps` as scorers, for ``scoring=``.
"""

from skprob.metrics.calibration import calibration_error, pit
from skprob.metrics.ordering import concordance
from skprob.metrics.scorers import (
    DistributionScorer,
    make_dist_scorer,
    neg_crps_scorer,
    neg_nll_scorer,
)
from skprob.metrics.scores import crps, interval_coverage, interval_score, nll

__all__ = [
    "DistributionScorer",
    "calibration_error",
    "concordance",
    "crps",
    "interval_coverage",
    "interval_score",
    "make_dist_scorer",
    "neg_crps_scorer",
    "neg_nll_scorer",
    "nll",
    "pit",
]

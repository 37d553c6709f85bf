"""A frame of any library is a value for each row, and never a grid."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from skprob import distributions as sd
from tests.distributions.cases import CASES

METHODS = "log_prob pdf logpdf pmf logpmf cdf sf logcdf logsf point_mass crps".split()  # noqa: SIM905
FRAMES = pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])


@pytest.mark.slow
@FRAMES
@pytest.mark.parametrize("key", CASES)
def test_a_frame_gives_what_its_values_give_whatever_the_order_of_its_columns(key, frame):
    dist = CASES[key]
    y = dist.sample(random_state=0)
    columns = zip(getattr(dist, "names", ["y"]), y.reshape(3, -1).T.tolist(), strict=True)
    table = frame(dict(reversed(list(columns))))
    for method in METHODS:
        if hasattr(dist, method) and not (key == "joint" and method.endswith(("pdf", "pmf"))):
            assert_array_equal(getattr(dist, method)(table), getattr(dist, method)(y))


@FRAMES
def test_levels_may_be_a_frame(frame):
    dist, q = CASES["normal"], [0.1, 0.5, 0.7]
    assert_array_equal(dist.ppf(frame({"q": q})), dist.ppf(q))
    joint = CASES["joint"]
    assert_array_equal(
        joint.ppf(frame({"count": q, "size": q[::-1]})), joint.ppf(np.c_[q[::-1], q])
    )


@FRAMES
def test_a_frame_of_several_columns_is_refused_by_a_distribution_of_one(frame):
    with pytest.raises(ValueError, match=r"one output, but the frame has the columns \['a', 'b'\]"):
        sd.Normal([0, 1], 1).log_prob(frame({"a": [0, 1], "b": [2, 3]}))


def test_one_row_of_a_frame_is_matched_by_name():
    dist = CASES["joint"][0]
    assert dist.log_prob(pd.Series({"count": 1, "size": 2.5})) == dist.log_prob([2.5, 1])

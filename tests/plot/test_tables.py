"""The pictures of a feature read X as the estimators do."""

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from skprob.plot import ParameterDependenceDisplay, PredictionBandDisplay
from tests.robustness.helpers import IGNORE_CUT_OFF, table, tiny

pytestmark = pytest.mark.filterwarnings("error::UserWarning", IGNORE_CUT_OFF)

X, y = table()
X = X[["size", "town", "sold"]].assign(sold=X["sold"].mask(X.index % 9 == 0))
TEXT = X.assign(sold=X["sold"].dt.strftime("%Y-%m-%d"))
TABLES = {
    "text": TEXT,
    "periods": X.assign(sold=X["sold"].dt.to_period("D").astype(object)),
    "lazy": pl.from_pandas(TEXT).lazy(),
    "arrow": pa.table(TEXT),
    "records": TEXT[["sold", "town", "size"]].to_dict("records"),
}


@pytest.mark.parametrize("kind", TABLES)
def test_dates_are_drawn_as_dates_however_they_come(kind):
    model = tiny().fit(X, y)

    def drawn(X):
        band = PredictionBandDisplay.from_estimator(model, X, y, feature="sold")
        lines = ParameterDependenceDisplay.from_estimator(model, X, "sold", parameter="mean")
        return band.quantiles, lines.average["mean of price"]

    for found, expected in zip(drawn(TABLES[kind]), drawn(X), strict=True):
        assert isinstance(found.index, pd.DatetimeIndex)
        pd.testing.assert_frame_equal(found, expected, check_index_type=False)

"""A row's prediction is the same alone, in any chunk, and on any number of threads."""

import copy
import warnings

import numpy as np
import pandas as pd
import pytest

from skprob._model import model as model_module
from tests.robustness.helpers import IGNORE_CUT_OFF, assert_same, parameters, table, tiny

pytestmark = pytest.mark.filterwarnings(IGNORE_CUT_OFF, "ignore:.*(every row given|levels unseen)")
X, y = table()
NEW = table(200, seed=1)[0].assign(size=lambda X: 2 * X["size"])  # partly beyond the training rows
GAPS = np.arange(len(NEW)) % 3 == 1


@pytest.fixture(scope="module")
def model():
    return tiny().fit(X, y)


def test_chunks_and_threads_change_nothing(model, monkeypatch):
    whole = parameters(model.predict_dist(NEW))
    monkeypatch.setattr(model_module, "_CELLS_A_CHUNK", 1)
    alone, threaded = (copy.deepcopy(model).set_params(n_jobs=n) for n in (None, 3))
    assert alone._model._rows_a_chunk < len(NEW) / 3
    assert_same(alone, NEW, threaded, NEW)
    for key, values in parameters(threaded.predict_dist(NEW)).items():
        np.testing.assert_allclose(values, whole[key], rtol=1e-12)


FORMS = {
    "plain": lambda column: column,
    "gaps": lambda column: column.mask(GAPS),
    "objects": lambda column: column.astype(object).mask(GAPS, None),
    "nullable": lambda column: column.convert_dtypes().mask(GAPS),
    "arrow": lambda column: column.convert_dtypes(dtype_backend="pyarrow").mask(GAPS),
    "categories": lambda column: column.astype("category").mask(GAPS),
    "text": lambda column: column.astype(str),
    "whole numbers": lambda column: pd.Series(np.arange(len(column)) % 2),
    "infinity": lambda column: pd.Series(np.full(len(column), np.inf)),
    "dates": lambda column: NEW["sold"] + NEW["wait"],
    "dates with a zone": lambda column: NEW["sold"].dt.tz_localize("Europe/Oslo"),
    "impossible dates": lambda column: pd.Series(["2021-02-30"] * len(column)),
    "durations": lambda column: NEW["wait"],
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("name", X)
def test_a_few_rows_are_read_or_refused_as_many_are(model, name, form):
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        rows = NEW.assign(**{name: FORMS[form](NEW[name])})
    try:
        expected = model.predict(rows)
    except ValueError:
        with pytest.raises(ValueError, match=f"Column '{name}'"):
            model.predict(rows[:3])
    else:
        for part in slice(1), slice(1, 2), slice(20):
            np.testing.assert_allclose(model.predict(rows[part]), expected[part], rtol=1e-12)

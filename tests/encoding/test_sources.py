"""The encoding can say which column of X each input came from."""

import numpy as np
import pandas as pd
import pytest

from skprob._network.numpy_net import Design
from tests.robustness.helpers import IGNORE_CUT_OFF, table, tiny


@pytest.mark.filterwarnings(IGNORE_CUT_OFF)
def test_shuffling_a_column_moves_exactly_the_inputs_that_came_from_it():
    (X, y), rng = table(3_000), np.random.default_rng(0)
    X = X.assign(
        constant=1.0,
        gaps=X["size"].where(rng.random(3_000) < 0.8) ** 2,
        void=rng.random(3_000) + 9 * X["lift"],
        years=rng.uniform(1, 2, 3_000),
        shop=pd.Categorical(np.arange(3_000) % 700),
    )
    model = tiny("poisson", exposure="years").fit(X, y.abs().round())._model
    sources = model.encoder.sources(model.schema)

    def inputs_of(X):
        inputs = model.encoder.transform(model.schema.read(X), np.float64)
        return Design(model.members.net, inputs).times(np.eye(len(sources)))

    before = inputs_of(X)
    for j, name in enumerate(X):
        after = inputs_of(X.assign(**{name: X[name].sample(frac=1, random_state=0).array}))
        moved = np.abs(after - before).max(axis=0) > 1e-9
        assert not moved[sources != j].any()
        assert moved.any() == (name not in ("constant", "years"))

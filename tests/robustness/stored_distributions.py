"""Store a distribution of every type, with its values, for later releases.

Run ``python -m tests.robustness.stored_distributions``. It writes only the files that are missing.
"""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd

from skprob import distributions as sd
from skprob._format import FORMAT
from tests.distributions.cases import CASES, NARROW

STORED = Path(__file__).parent / "stored" / "distributions"


class Root:
    """A transformer that, unlike scikit-learn's, loads under any version of it."""

    def __init__(self, degree):
        self.degree = degree

    def transform(self, y):
        return y ** (1 / self.degree)

    def inverse_transform(self, z):
        return z**self.degree


def examples():
    own = {
        name: dist
        for name, dist in CASES.items()
        if type(dist).__module__.startswith("skprob.") and not isinstance(dist, sd.Transformed)
    }
    days = pd.date_range("2024-03-30", periods=3, tz="Europe/Oslo", name="day")
    gamma, squared = CASES["gamma"], Root(2)
    return own | {
        "labelled": sd.Normal(NARROW.loc, 1, index=days, name="price"),
        "transformed": sd.Transformed(gamma, squared),
        "transformed_twice": sd.Transformed(sd.Transformed(gamma, squared), Root(3)),
        "transformed_zero_inflated": sd.Transformed(sd.ZeroInflated(0.3, gamma), squared),
        "transformed_by_row": sd.concatenate(
            [sd.Transformed(gamma[:1], squared), sd.Transformed(gamma[1:], Root(3))]
        ),
    }


def values_of(dist, y):
    values = {"log_prob": dist.log_prob(y), "rows": np.array([str(at) for at in dist.index])}
    if isinstance(dist, sd.UnivariateDistribution):
        values |= {"mean": dist.mean(), "quantiles": dist.quantile([0.1, 0.5, 0.9])}
    return values


def write_missing():
    (folder := STORED / f"format-{FORMAT}").mkdir(parents=True, exist_ok=True)
    for name, dist in examples().items():
        if not (path := folder / f"{name}.pkl").exists():
            y = dist.sample(random_state=0)
            record = {"distribution": dist, "y": y, "values": values_of(dist, y)}
            path.write_bytes(pickle.dumps(record, protocol=4))


if __name__ == "__main__":
    from tests.robustness import stored_distributions  # A pickle cannot name a class in __main__.

    stored_distributions.write_missing()

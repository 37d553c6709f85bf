"""A simulated table with a text column and known effects, and new rows like it."""

import numpy as np
import pandas as pd
from scipy.special import expit

SMALL = {"hidden_layer_sizes": 8, "n_members": 1, "max_iter": 30, "random_state": 0}


def simulate(seed, n=4000):
    """`slope` and `town` move y's mean, `spread` moves only its noise, and `idle` does nothing."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.uniform(-1, 1, (n, 3)), columns=["slope", "spread", "idle"])
    X["town"] = rng.choice(["north", "south"], n)
    mean = 2 * X["slope"] + (X["town"] == "south")
    y = mean + rng.normal(size=n) * 0.3 * np.exp(X["spread"])
    chance = expit(mean - 0.5)
    return X, y, np.where(rng.random(n) < chance, "yes", "no"), chance


X, y, label, _ = simulate(0)
X_new, y_new, label_new, chance_new = simulate(1)

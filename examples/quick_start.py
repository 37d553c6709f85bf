# %% [markdown]
# # Quick start
#
# How far will a patient's diabetes progress in a year? Ten measurements cannot say exactly, so
# predict a distribution for each patient. The first run compiles the network; later ones skip that.

# %%
from importlib.util import find_spec

import numpy as np
from sklearn.datasets import load_diabetes
from sklearn.model_selection import train_test_split

from skprob import DistributionRegressor
from skprob.metrics import interval_coverage

X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)

# Progression is positive and skewed, which suits a gamma. Nothing needs scaling.
model = DistributionRegressor("gamma", random_state=0).fit(X_train, y_train)
dist = model.predict_dist(X_test)

# %%
patients = dist.to_frame()[["q0.05", "q0.5", "q0.95"]].round()
patients["P(over 200)"] = dist.sf(200).round(2)
patients["observed"] = y_test
print(f"Five of {len(dist)} patients that the model has not seen:\n{patients.head()}\n")
for level in (0.5, 0.9):
    share = interval_coverage(y_test, dist, coverage=level)
    print(f"The {level:.0%} intervals hold {share:.0%} of the outcomes.")

# %%
if find_spec("matplotlib"):  # It comes with the `plot` extra.
    import matplotlib.pyplot as plt

    order = np.argsort(dist.median())
    ranked, rank = dist[order], np.arange(len(dist))

    fig, ax = plt.subplots(figsize=(8, 3.6), layout="constrained")
    for level, shade in ((0.9, 0.2), (0.5, 0.45)):
        lower, upper = ranked.interval(level)
        ax.vlines(rank, lower, upper, lw=3.5, alpha=shade, label=f"{level:.0%} interval")
    ax.plot(rank, y_test.iloc[order], "k.", label="observed")
    ax.set(xlabel="Unseen patients, by predicted median", ylabel="Progression after a year")
    ax.legend(loc="upper left", frameon=False)
    fig.savefig("quick_start.png")
    print("Saved quick_start.png")

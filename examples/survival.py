# %% [markdown]
# # Survival
#
# A study follows patients for up to five years. Many are alive when it ends or when they leave it,
# so their time is only a lower bound. The patients are simulated, which lets us see the truth.

# %%
import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

from skprob import DistributionRegressor, censored
from skprob.metrics import nll
from skprob.plot import SurvivalCurveDisplay

rng, n = np.random.default_rng(0), 4000
X = pd.DataFrame(
    {
        "age": rng.uniform(40, 85, n).round(),
        "stage": rng.choice(["I", "II", "III"], n),
        "treated": rng.random(n) < 0.5,
    }
)
benefit = 0.6 * (X["treated"] & (X["stage"] != "I"))
scale = X["stage"].map({"I": 7.0, "II": 3.5, "III": 1.5}) * np.exp(benefit - (X["age"] - 60) / 40)
lifetime, follow_up = scale * rng.weibull(1.4, n), rng.uniform(1, 7, n).clip(max=5)
years, died = np.minimum(lifetime, follow_up), lifetime < follow_up

# %% [markdown]
# `censored` marks the times that are bounds. A model that takes them for deaths predicts lives that
# are too short.

# %%
X_train, X_test, y_train, y_test = train_test_split(X, censored(years, event=died), random_state=0)
model = DistributionRegressor("weibull", point="median", random_state=0).fit(X_train, y_train)
naive = DistributionRegressor("weibull", random_state=0).fit(X_train, y_train["lower"])

print(f"{1 - died.mean():.0%} of the times are censored.")
print(f"Alive after four years, in truth: {(lifetime[X_test.index] > 4).mean():.0%}")
for name, each in {"with censoring": model, "without": naive}.items():
    dist = each.predict_dist(X_test)
    print(f"  predicted {name}: {dist.sf(4).mean():.0%}, with an NLL of {nll(y_test, dist):.3f}")
print(f"Concordance: {model.score(X_test, y_test):.3f}")

# %% [markdown]
# Each risk group's predicted curve should stay in the band of its Kaplan–Meier estimate.

# %%
display = SurvivalCurveDisplay.from_estimator(model, X_test, y_test)
display.ax_.set_xlabel("Years")
display.figure_.savefig("survival.png")

# %% [markdown]
# `truncate` updates a prediction for a patient who has lived two years already.

# %%
patients = pd.DataFrame({"age": 70, "stage": "III", "treated": [False, True]})
dist = model.predict_dist(patients)
later = dist.truncate(lower=2)
outlook = patients.assign(median=dist.median(), alive_at_3=dist.sf(3), if_alive_at_2=later.sf(3))
print(f"\n{outlook.round(2)}")

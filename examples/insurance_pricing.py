# %% [markdown]
# # Insurance pricing
#
# Most policies cost nothing, and a few cost thousands. The Tweedie family describes both: a Poisson
# number of claims, each of a gamma size. `exposure` is the share of the year that a policy ran.

# %%
import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

from skprob import DistributionRegressor

rng, n = np.random.default_rng(0), 40_000
X = pd.DataFrame(
    {
        "age": rng.integers(18, 85, n),
        "area": rng.choice(["city", "town", "country"], n),
        "years": rng.uniform(0.1, 1, n),
    }
)
rate = 0.2 * (1 + 2 * np.exp((18 - X["age"]) / 6)) * np.where(X["area"] == "city", 1.5, 1)
claims = rng.poisson(rate * X["years"])
Y = pd.DataFrame({"claims": claims, "cost": rng.gamma(2 * claims, 900)})
X_train, X_test, Y_train, Y_test = train_test_split(X, Y, random_state=0)

# %% [markdown]
# One call fits frequency and cost. Exposure multiplies the mean of both.

# %%
families = {"claims": "poisson", "cost": "tweedie"}
model = DistributionRegressor(families, exposure="years", random_state=0).fit(X_train, Y_train)
cost = model.predict_dist(X_test).marginal("cost")

book = pd.DataFrame({"predicted": cost.mean(), "actual": Y_test["cost"]})
bands = pd.qcut(book["predicted"] / X_test["years"], 3, labels=["low", "middle", "high"])
print(f"Mean cost of new policies, by risk:\n{book.groupby(bands, observed=True).mean().round()}")

# %% [markdown]
# The pure premium is the mean cost of one whole year. The distribution also prices a deductible.

# %%
quotes = pd.DataFrame({"age": [19, 45, 45], "area": ["city", "city", "country"], "years": 1})
dist = model.predict_dist(quotes)
year = dist.marginal("cost")
quotes = quotes.assign(
    claims=dist.marginal("claims").mean(),
    no_cost=year.point_mass(0),
    premium=year.mean(),
    above_500_a_year=year.expect(lambda total: np.maximum(total - 500, 0)),
    one_in_100=year.quantile(0.99),
)
print(f"\nQuotes:\n{quotes.round(2).to_string(index=False)}")

# %% [markdown]
# Draws give the reserve for the whole book. They take the policies to be independent, and the
# model to be right.

# %%
reserve = np.quantile(cost.sample(500, random_state=0).sum(axis=1), 0.99)
print(f"\nThe book: {cost.mean().sum():,.0f} expected, and {reserve:,.0f} in one year of 100.")
print(f"It cost {Y_test['cost'].sum():,.0f}.")

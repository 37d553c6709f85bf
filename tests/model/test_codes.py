"""A number that acts as a label, such as a shop's, is learned as a label would be."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse, stats
from scipy.special import expit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skprob import BernoulliClassifier, DistributionRegressor, HeteroscedasticRegressor
from skprob._encoding.codes import CodedEncoder, Values, jagged
from skprob._encoding.trees import targets_of
from skprob._model.team import Team
from skprob._model.variants import Variant
from skprob._network.members import Members
from skprob._network.workers import Workers
from tests.model.test_race import PAIR, cluttered, variants_of

N = 4_000
EFFECTS = np.random.default_rng(0).normal(size=600)
KNOWN, BETWEEN, LATER = np.arange(0, 400, 2), np.arange(1, 400, 2), np.arange(400, 600)


def sales(shops=KNOWN, n_rows=N, seed=0):
    """A table, and each row's mean."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n_rows, 3))).add_prefix("x")
    X["shop"] = rng.choice(shops, n_rows)
    return X, X.x0.to_numpy() + EFFECTS[X.shop]


X, MEAN = sales()
Y = np.random.default_rng(1).normal(MEAN, 0.5)


def error_of(model, change=lambda X: X):
    X_new, mean = sales(seed=2)
    return np.std(model.predict(change(X_new)) - mean)


@pytest.fixture(scope="module")
def model():
    return pickle.loads(pickle.dumps(HeteroscedasticRegressor(**PAIR).fit(X, Y)))


def test_each_shop_gets_its_effect_nearly_as_well_as_its_own_mean_would_give_it(model, monkeypatch):
    assert error_of(model) < 2 * 0.5 / np.sqrt(N / len(KNOWN))
    monkeypatch.setattr("skprob._model.variants.repeated_values", lambda *args: {})
    assert error_of(HeteroscedasticRegressor(**PAIR).fit(X, Y)) > 2 * error_of(model)


def test_a_label_follows_the_shop_among_useless_columns():
    rng, p = np.random.default_rng(3), expit(2 * EFFECTS[X.shop])
    wide = X.join(pd.DataFrame(rng.normal(size=(N, 30))).add_prefix("noise"))
    model = BernoulliClassifier(**PAIR).fit(wide, rng.random(N) < p)
    assert np.corrcoef(model.predict_proba(wide)[:, 1], p)[0, 1] > 0.9


@pytest.mark.parametrize("shops", [BETWEEN, LATER], ids=["between", "later"])
def test_new_shops_are_warned_of_and_keep_their_total_and_coverage(model, shops):
    X_new, mean = sales(shops, seed=2)
    with pytest.warns(UserWarning, match=f"'shop' acts as a label.* {N} of {N} rows"):
        dist = model.predict_dist(X_new)
    (lower, upper), truth = dist.interval(0.9), stats.norm(mean, 0.5)
    assert np.mean(truth.cdf(upper) - truth.cdf(lower)) > 0.85
    assert np.mean(dist.mean() - X_new.x0) == pytest.approx(EFFECTS[X.shop].mean(), abs=0.15)


@pytest.mark.filterwarnings("ignore:.*acts as a label")
def test_new_shops_keep_the_total_of_a_count():
    rate = np.exp(0.6 * MEAN)
    model = DistributionRegressor("poisson", **PAIR).fit(X, np.random.default_rng(1).poisson(rate))
    assert model.predict(X.assign(shop=999)).sum() == pytest.approx(rate.sum(), rel=0.05)


@pytest.mark.filterwarnings("error")
def test_codes_that_were_scaled_and_rounded_are_still_known():
    model = make_pipeline(StandardScaler(), HeteroscedasticRegressor(**PAIR)).fit(X, Y)
    assert model[-1]._model.encoder.numeric.coded == [3]
    assert_allclose(model.predict(X.astype(np.float32)), model.predict(X), atol=1e-3)


@pytest.mark.filterwarnings("ignore:.*acts as a label")
def test_a_sparse_table_gives_the_same(model):
    other = HeteroscedasticRegressor(**PAIR).fit(sparse.csr_array(X.to_numpy()), Y)
    rows = X[:4].assign(shop=[0, 1, 2, 999])
    assert_allclose(other.predict(sparse.csr_array(rows.to_numpy())), model.predict(rows))


@pytest.mark.parametrize("shape", ["line", "last step", "spike"])
def test_a_new_value_of_a_true_number_is_read_by_its_neighbours(shape, monkeypatch):
    monkeypatch.setattr("skprob._model.proposals.jagged", lambda values, *args: np.array([*values]))
    rng = np.random.default_rng(0)
    x = rng.choice(6, (N, 1), p=[0.1, 0.5, 0.1, 0.1, 0.1, 0.1] if shape == "spike" else None)
    effect = {"line": x, "last step": 3 * (x == 5), "spike": 3 * (x == 0)}[shape]
    model = HeteroscedasticRegressor(**PAIR).fit(x, rng.normal(effect[:, 0], 0.3))
    expected = {"line": [2.5, 5], "last step": [0, 3], "spike": [0, 0]}[shape]
    assert_allclose(model.predict([[2.5], [5.01]]), expected, atol=0.3)


@pytest.mark.filterwarnings("error")
def test_a_new_price_keeps_the_trend_though_charm_prices_zigzag():
    def demand(price):
        return 400 / price * np.where(np.round(100 * price) % 50 == 49, 1.35, 1)

    rng, new = np.random.default_rng(0), np.array([4.6, 13.6])
    price = rng.choice(np.arange(4.5, 14.5, 0.5), N) - rng.choice([0, 0.01], N)
    model = DistributionRegressor("poisson", **PAIR).fit(price[:, None], rng.poisson(demand(price)))
    assert_allclose(model.predict(new[:, None]), demand(new), rtol=0.15)


def test_one_new_shop_in_a_batch_is_warned_of(model):
    with pytest.warns(UserWarning, match=f"'shop' acts as a label.* 1 of {N} rows"):
        model.predict(X.assign(shop=X.shop.mask(X.index == 0, 999)))


@pytest.mark.filterwarnings("error")
def test_a_warm_start_learns_the_shops_that_it_adds(model):
    more, mean = sales(np.append(KNOWN, added := BETWEEN[::20]), seed=3)
    y, is_added = np.random.default_rng(4).normal(mean, 0.5), more.shop.isin(added)
    again = pickle.loads(pickle.dumps(model)).set_params(warm_start=True).fit(more, y)
    assert np.std((again.predict(more) - mean)[is_added]) < 0.8 * EFFECTS[added].std()


def test_a_chunk_leaves_the_shops_that_it_adds_in_doubt(model):
    chunk, mean = sales(np.append(KNOWN, BETWEEN[::5]), n_rows=1_000, seed=3)
    streamed = pickle.loads(pickle.dumps(model)).partial_fit(chunk, mean)
    X_new, mean = sales(BETWEEN[::5], seed=2)
    with pytest.warns(UserWarning, match="acts as a label"):
        lower, upper = streamed.predict_interval(X_new)
    assert np.mean((lower < mean) & (mean < upper)) > 0.8


def test_gaps_with_an_effect_of_their_own_do_not_lend_it_to_new_shops():
    is_gap = np.arange(N) % 10 == 0
    gappy, y = X.assign(shop=X.shop.mask(is_gap)), np.where(is_gap, X.x0 + 9, Y)
    model = HeteroscedasticRegressor(**PAIR).fit(gappy, y)
    assert error_of(model) < 0.3
    assert np.mean(model.predict(gappy[is_gap]) - y[is_gap]) == pytest.approx(0, abs=0.2)
    assert model.predict(sales(BETWEEN)[0]).mean() == pytest.approx(0, abs=0.3)


def test_a_warm_start_keeps_the_shops(model):
    again = pickle.loads(pickle.dumps(model)).set_params(warm_start=True).fit(X, Y)
    assert error_of(again) < 1.5 * error_of(model)


@pytest.mark.parametrize(
    "given", [{"n_bins": 16}, {"hidden_layer_sizes": ()}, {"monotonic_cst": {"shop": 1}}]
)
def test_given_bins_linear_models_and_constrained_columns_get_no_codes(given):
    variants = variants_of(HeteroscedasticRegressor(**PAIR | given), X, Y)
    assert not isinstance(variants.entrant(Variant(), 0).encoder, CodedEncoder)


@pytest.mark.parametrize(
    "variant", [Variant(), Variant(steps=True, contrasts=True), Variant(steps=True, screened=True)]
)
def test_united_members_give_what_they_gave_on_their_codes(variant):
    X, y, _ = cluttered(1_500)
    X.insert(5, "shop", np.where(np.arange(1_500) % 9, np.arange(1_500) % 70, np.nan))
    X["lane"], X["buyer"] = np.arange(1_500) % 31, pd.Categorical(np.arange(1_500) % 300)
    y += EFFECTS[np.arange(1_500) % 70] + EFFECTS[X.lane]
    variants = variants_of(HeteroscedasticRegressor(max_iter=20, **PAIR), X, y)
    entrants = [variants.entrant(variant, 0), variants.entrant(Variant(ramps=False), 1)]
    assert len(entrants[0].encoder.values) == 2
    runs = Members.train([entrant.member for entrant in entrants], Workers(None))
    encoder, members = Team(entrants, runs).united(variants.encoder, table := variants.train.table)
    own = [
        Members.of(member.net, [run]).raw(each.transform(table, np.float64))[0]
        for (member, each), run in zip(entrants, runs, strict=True)
    ]
    assert_allclose(members.raw(encoder.transform(table, np.float64)), own, atol=1e-4)


@pytest.mark.parametrize("kind", ["noise", "curve", "step", "rare class", "groups"])
def test_few_columns_are_taken_for_codes_by_chance(kind):
    rng, groups, found = np.random.default_rng(0), None, 0
    values = dict.fromkeys(range(5), Values(np.arange(40.0), np.full(40, 1 / 40)))
    for _ in range(40):
        u, y = rng.integers(40, size=(5, 2_000)).astype(float), rng.normal(size=2_000)
        if kind == "groups":
            groups = np.arange(2_000) // 10
            u, y = u[:, groups], y[groups] + y
        y += {"curve": 3 * np.sin(u[0] / 6), "step": 3 * (u[0] > 17)}.get(kind, 0)
        y = 1.0 * (y > 2.3) if kind == "rare class" else y
        found += len(jagged(values, u, targets_of(y[:, None]), groups))
    assert found <= stats.poisson(40 * 0.2).ppf(0.99)

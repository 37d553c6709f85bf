"""family="auto"."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.model_selection import TimeSeriesSplit

from skprob import DistributionRegressor
from skprob._model.cells import Grid
from skprob._model.contest import Contest, Scores
from skprob.distributions import Gamma, Normal, Poisson, ZeroInflated

QUICK = {"hidden_layer_sizes": 8, "n_members": 2, "random_state": 0}
X = np.random.default_rng(0).uniform(-1, 1, (1_500, 2))
MEAN = np.exp(X[:, 0])
DRAWS = {
    "student_t": lambda rng: MEAN + rng.standard_t(1.5, len(X)),
    "gaussian_mixture": lambda rng: rng.normal(MEAN * rng.choice([-1, 1], len(X)), 0.1),
    "zero_inflated_lognormal": lambda rng: rng.lognormal(MEAN, 1.5) * (rng.random(len(X)) < 0.6),
    "negative_binomial": lambda rng: rng.poisson(rng.gamma(4, 50 * MEAN)),
}


def draw(name):
    return DRAWS[name](np.random.default_rng(1))


@pytest.mark.parametrize("name", list(DRAWS)[:3])
@pytest.mark.long
def test_the_true_family_wins_and_is_the_model_that_its_name_gives(name):
    model = DistributionRegressor("auto", **QUICK).fit(X, draw(name))
    assert (
        model.family_.name
        == model.family_scores_.index[0]
        == model.family_scores_.nll.idxmin()
        == name
    )
    assert_array_equal(
        model.predict(X), DistributionRegressor(name, **QUICK).fit(X, draw(name)).predict(X)
    )


@pytest.mark.parametrize("trial", [["gamma", "lognormal"], ["lognormal", "gamma"]])
def test_a_rival_gets_a_whole_fit_just_if_it_wins_its_heat(trial, monkeypatch):
    judge = Contest.judge

    def with_these_finalists(contest, scores, places):
        judge(contest, scores, places)
        if len(contest.rounds) == 1:
            contest.entrants = trial

    monkeypatch.setattr(Contest, "judge", with_these_finalists)
    y = np.random.default_rng(0).gamma(2, MEAN)
    model = DistributionRegressor("auto", hidden_layer_sizes=8, random_state=0).fit(X, y)
    assert model.family_.name == "gamma"
    assert set(model.family_scores_.query("nll < inf").index) == {trial[0], "gamma"}


def test_a_family_that_one_row_ruins_is_not_close_to_the_leader():
    level, noise = np.ones(200), np.random.default_rng(0).normal(0, 1, 200)
    losses = {"leader": level, "near": level + noise + 0.05, "ruined": np.append(level[1:], 1e4)}
    scores = Scores({name: np.array([each, level]) for name, each in losses.items()}, level / 200)
    assert scores.is_close("near", "leader")
    assert not scores.is_close("ruined", "leader")


@pytest.mark.parametrize(("extra_nll", "winner"), [(0.01, "laplace"), (0.1, "gamma")])
def test_the_crps_decides_only_among_close_families(extra_nll, winner):
    level = np.ones(200)
    losses = {"gamma": np.outer([1, 2], level), "laplace": np.outer([1 + extra_nll, 1], level)}
    contest = Contest(list(losses))
    contest.judge(Scores(losses, level / 200), 1)
    assert contest.entrants == [winner]


def test_the_table_has_the_crps_of_the_finalists_and_leaves_out_gaps():
    y = np.random.default_rng(0).normal(MEAN - 1, 0.5)
    scores = DistributionRegressor("auto", **QUICK).fit(X, y).family_scores_
    assert scores.crps.iloc[0] == pytest.approx(0.5 / np.sqrt(np.pi), rel=0.08)
    assert_array_equal(scores.crps.isna(), scores.nll.isna())
    losses = Grid(0, 1).losses(Normal([0, 0], 1), np.array([0, np.nan]))
    assert_allclose(losses[1], [(np.sqrt(2) - 1) / np.sqrt(np.pi), 0])


def test_masses_and_densities_meet_on_one_footing():
    """Large negative-binomial counts are all but gamma, and both must come near the truth."""
    y = draw("negative_binomial")
    scores = DistributionRegressor("auto", **QUICK).fit(X, y).family_scores_.trial_nll
    truth = -stats.nbinom.logpmf(y, 4, 1 / (1 + 50 * MEAN)).mean() - np.log(
        round(stats.iqr(y) / 10)
    )
    assert_allclose(scores[["negative_binomial", "gamma"]], truth, atol=0.1)
    assert not {"beta", "zero_inflated_poisson", "von_mises"} & set(scores.index)


def test_cell_probabilities_are_scipys_even_far_out():
    y = np.array([0.0, 3, 41, 700])
    expected = -np.log(stats.poisson.cdf([0, 5], 4) - stats.poisson.cdf([-1, 0], 4))
    assert_allclose(Grid(0.5, 5).nll(Poisson([4, 4]), y[:2]), expected)
    assert_allclose(Grid(0.5, 1).nll(Poisson([4] * 4), y), -stats.poisson.logpmf(y, 4))
    assert_allclose(Grid(0, 1).nll(Normal([0] * 2, 1), y[2:]), -stats.norm.logsf(y[2:] - 1))
    assert_allclose(Grid(0, 1).nll(Normal([0] * 2, 1), -y[2:]), -stats.norm.logcdf(-y[2:]))
    found = Grid(0, 0.5).nll(ZeroInflated([0.3, 0.3], Gamma(2, 1)), np.array([0, 1e-9]))
    assert_allclose(found, -np.log([0.3, 0.7 * stats.gamma.cdf(0.5, 2)]))


@pytest.mark.long
def test_each_column_gets_its_own_choice():
    Y = pd.DataFrame({name: draw(name) for name in list(DRAWS)[1:3]})
    Y["bernoulli"], Y["gamma"] = np.where(X[:, 1] > 0, "up", "down"), MEAN
    family = dict.fromkeys(Y, "auto") | {"gamma": "gamma"}
    model = DistributionRegressor(family, **QUICK | {"hidden_layer_sizes": 16}).fit(X, Y)
    assert [family.name for family in model.family_.values()] == list(Y)
    assert model.family_scores_.index.unique("output").tolist() == list(Y)[:2]


def test_with_exposure_only_counts_compete():
    exposure = np.random.default_rng(2).uniform(1, 30, len(X))
    y = np.random.default_rng(3).poisson(MEAN * exposure)
    model = DistributionRegressor("auto", exposure=-1, **QUICK).fit(
        np.column_stack([X, exposure]), y
    )
    assert all(name.endswith(("poisson", "binomial")) for name in model.family_scores_.index)
    assert_allclose(model.predict([[0, 0, 1], [0, 0, 100]]), [1, 100], rtol=0.1)


@pytest.mark.parametrize(
    "params",
    [
        {"solver": "lbfgs", "hidden_layer_sizes": (), "n_bins": 0, "alpha": 0.001},
        {"early_stopping": False},
        {"cv": TimeSeriesSplit(2)},
    ],
)
@pytest.mark.long
def test_the_winner_is_refitted_on_all_rows_where_the_parameters_ask(params):
    y = draw("student_t")
    auto, named = (
        DistributionRegressor(f, **QUICK | params).fit(X, y) for f in ("auto", "student_t")
    )
    assert_array_equal(auto.predict(X), named.predict(X))


@pytest.mark.parametrize("spelling", ["{:.2f}", "${:,.0f}", "{:.1f} kg"])
@pytest.mark.parametrize("container", [list, pd.Series, pd.Categorical])
def test_a_quantity_with_a_placeholder_is_not_taken_for_labels(container, spelling):
    y = [spelling.format(value) for value in 10_000 * MEAN[1:]] + ["?"]
    with pytest.raises(ValueError, match=r"y is text.*look like numbers \(see '\?'\).*to_numeric"):
        DistributionRegressor("auto", **QUICK).fit(X, container(y))


def test_a_few_numbers_and_a_placeholder_may_be_labels():
    Y = pd.DataFrame({"size": MEAN, "stars": np.resize(["1", "2", "3", "n/a"], len(X))})
    with pytest.warns(UserWarning, match=r"column 'stars' is text.*3 of its 4.*'n/a'"):
        model = DistributionRegressor(["gamma", "auto"], **QUICK).fit(X, Y)
    assert model.family_["stars"].name == "categorical"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "labels", [["1", "2", "3"], ["18-25", "26-40", "41+"], ["0", "low", "high"]]
)
def test_labels_with_digits_are_labels(labels):
    model = DistributionRegressor("auto", **QUICK).fit(X[:90], np.resize(labels, 90))
    assert model.family_.name == "categorical"


@pytest.mark.parametrize("zeros", [0, 0.5])
def test_with_exposure_whole_dollars_are_amounts(zeros):
    rng = np.random.default_rng(2)
    exposure = rng.uniform(0.2, 3, len(X))
    y = np.ceil(rng.gamma(2, 400 * MEAN * exposure)) * (rng.random(len(X)) >= zeros)
    model = DistributionRegressor("auto", exposure=-1, **QUICK).fit(np.c_[X, exposure], y)
    assert not model.family_.support.integer
    expected = 800 * (1 - zeros) * np.array([0.5, 2])
    assert_allclose(model.predict([[0, 0, 0.5], [0, 0, 2]]), expected, rtol=0.15)


@pytest.mark.parametrize("seed", [3, 8, 10])
def test_with_exposure_large_counts_are_still_counts(seed):
    exposure = np.random.default_rng(2).uniform(200, 300, len(X))
    y = np.random.default_rng(seed).poisson(MEAN * exposure)
    model = DistributionRegressor("auto", exposure=-1, **QUICK).fit(np.c_[X, exposure], y)
    assert model.family_.support.integer


@pytest.mark.long
def test_an_amount_near_zero_gets_no_mass_below_it():
    y = np.abs(np.random.default_rng(1).normal(MEAN, 0.25))
    model = DistributionRegressor("auto", **QUICK).fit(X[:1000], y[:1000])
    assert model.predict_dist(X[1000:]).cdf(-1e-9).max() < 0.01
    assert model.family_scores_.nll["normal"] == np.inf


def test_an_amount_far_from_zero_may_be_normal():
    y = np.random.default_rng(1).normal(30 * MEAN, 1)
    assert DistributionRegressor("auto", **QUICK).fit(X, y).family_scores_.nll["normal"] < np.inf


@pytest.mark.filterwarnings("error")
def test_a_mean_far_worse_than_a_constant_is_not_chosen_and_is_warned_of():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 2))
    # Two kinds of row, far apart in log y. A log-normal covers both only with a vast tail.
    y = np.exp(rng.normal(X[:, 0] / 2 + 12 * (rng.random(400) < 0.6), 1))
    with (
        pytest.warns(UserWarning, match="totals will be wrong"),
        pytest.warns(UserWarning, match=r"lognormal fit.*worse than a constant.*point='median'"),
    ):
        assert DistributionRegressor("lognormal", **QUICK).fit(X, y).score(X, y) < -0.5
    auto = DistributionRegressor("auto", **QUICK).fit(X, y)
    assert auto.score(X, y) > -0.5
    assert auto.family_scores_.nll["lognormal"] == np.inf
    DistributionRegressor("lognormal", "median", **QUICK).fit(X, y)


BUYS = np.random.default_rng(2).random(len(X)) < MEAN / 5


@pytest.mark.long
@pytest.mark.parametrize("amounts", [np.array([500.0]), np.append(-80.5, np.linspace(5, 300, 36))])
def test_zeros_beside_one_price_or_beside_refunds_keep_their_mass(amounts):
    y = BUYS * np.resize(amounts, len(X))
    zero = DistributionRegressor("auto", **QUICK).fit(X, y).predict_dist(X).point_mass(0)
    assert zero.mean() == pytest.approx(1 - MEAN.mean() / 5, abs=0.03)
    assert np.corrcoef(zero, -MEAN)[0, 1] > 0.8


def test_a_named_family_says_that_one_price_has_no_density():
    with pytest.warns(UserWarning, match="y is either 0 or 500"):
        DistributionRegressor("zero_inflated_gamma", **QUICK).fit(X, 500 * BUYS)


@pytest.mark.long
@pytest.mark.parametrize("seed", range(4))
def test_small_counts_get_a_family_of_counts(seed):
    y = np.random.default_rng(seed).poisson(MEAN[:300] / 6)
    assert DistributionRegressor("auto", **QUICK).fit(X[:300], y).family_.support.integer


@pytest.mark.filterwarnings("error")
def test_rare_ones_may_be_a_count():
    with pytest.warns(UserWarning, match="only 0 and 1.*'poisson'"):
        DistributionRegressor("auto", **QUICK).fit(X, 1 * (np.arange(len(X)) % 40 == 0))
    assert DistributionRegressor("auto", **QUICK).fit(X, 1 * BUYS).family_.name == "bernoulli"


def test_a_y_too_large_for_an_integer_has_a_grid():
    y = np.array([1e22, 3e22])
    assert np.isfinite(Grid.of(y).nll(Normal(y, 1e21), y)).all()


def test_gaps_in_an_output_do_not_lower_its_scores():
    y = np.random.default_rng(0).normal(MEAN - 1, 0.5)
    Y = np.column_stack([MEAN, np.where(np.arange(len(y)) % 2, y, np.nan)])
    model = DistributionRegressor(["normal", "auto"], **QUICK).fit(X, Y)
    assert model.family_scores_.crps.iloc[0] == pytest.approx(0.5 / np.sqrt(np.pi), rel=0.15)

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import ensemble as sk
from threadpoolctl import threadpool_limits

import gbviz
from gbviz.explain.splits.candidates import problem_of, search_node
from gbviz.explain.stages.recorder import history_of
from gbviz.model.data.dataset import Dataset
from gbviz.model.settings import Settings
from gbviz.text.display import display_of
from gbviz.text.splits import searched_noun
from gbviz.text.splits.sums import leaf_account
from gbviz.training.fit import fit_all


def heavy_tailed(rows, n_test=0):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, 2))
    data = Dataset.from_arrays(X, X[:, 0] + rng.standard_t(2, rows))
    return Dataset(data.features, data.target, data.X, data.y, rows - n_test)


def recorded(data, **settings):
    return history_of(fit_all(data, Settings.of(data.target.task, **settings)), data)


def gradient(loss, residuals, n_train):
    limit = np.quantile(np.abs(residuals[:n_train]), 0.8, method="inverted_cdf")
    return {
        "squared_error": residuals,
        "huber": np.clip(residuals, -limit, limit),
        "absolute_error": np.where(residuals > 0, 1, -1),
        "quantile": np.where(residuals > 0, 0.2, -0.8),
    }[loss]


@pytest.mark.parametrize("rows", [101, 4001])
@pytest.mark.parametrize("loss", ["squared_error", "huber", "absolute_error", "quantile"])
def test_dots_and_node_means_are_the_gradient_that_each_split_gained_on(loss, rows):
    data = heavy_tailed(rows, n_test=20)
    history = recorded(data, loss=loss, alpha=0.8, n_estimators=4, learning_rate=0.5)
    for index, tree in enumerate(history.model.trees):
        expected = gradient(loss, history.model.predict(data.X, index) - data.y, data.n_train)
        assert_allclose(history.sample_fitted(index, 0), expected[history.sample], atol=1e-12)
        moments, sides = history.moments(index), [tree.left[0], tree.right[0]]
        assert moments.spread[0] == pytest.approx(expected[data.train].std())
        gain = moments.rows[sides] @ (moments.mean[sides] - moments.mean[0]) ** 2
        assert gain == pytest.approx(tree.gain[0])


def test_huber_clips_at_the_limit_of_the_rows_that_were_not_held_back():
    settings = {"loss": "huber", "early_stopping": True, "subsample": 0.6, "n_estimators": 3}
    history = recorded(heavy_tailed(200, 30), **settings)
    assert_allclose(history.sample_fitted(2, 0), problem_of(history, 2).targets)


def test_imported_models_are_fitted_to_their_own_losses_gradients():
    data = heavy_tailed(200)
    X, positive, two = data.X, np.exp(data.y / 9), (data.y > 0).astype(int)
    with threadpool_limits(1):
        gamma = sk.HistGradientBoostingRegressor(loss="gamma", max_iter=2).fit(X, positive)
        before = next(gamma.staged_predict(X))
    history = history_of(gbviz.load_model(gamma), Dataset.from_arrays(X, positive))
    assert_allclose(history.sample_fitted(1, 0), 1 - positive / before)
    assert display_of(history).fitted_phrase(-1) == "the negative gradient of the gamma loss"
    adaboost = sk.GradientBoostingClassifier(loss="exponential", n_estimators=2).fit(X, two)
    history = history_of(gbviz.load_model(adaboost), Dataset.from_arrays(X, two))
    sign, score = 2 * two - 1, next(adaboost.staged_decision_function(X)).ravel()
    assert_allclose(history.sample_fitted(1, 0), -sign * np.exp(-sign * score))


@pytest.mark.parametrize(
    ("loss", "usual", "flipped"),
    [
        ("squared_error", "residual", "residual"),
        ("huber", "clipped residual", "clipped residual"),
        ("absolute_error", "sign of the residual", "sign of the residual"),
        ("quantile", "gradient", "negative gradient"),
    ],
)
def test_the_name_follows_the_sign(loss, usual, flipped):
    history = recorded(heavy_tailed(30), loss=loss, n_estimators=1)
    assert display_of(history).fitted_noun(1) == usual
    assert searched_noun(problem_of(history, 0), -1) == flipped


@pytest.mark.parametrize("scale", [1e-20, 1e-9, 1, 1e10])
def test_rounding_reads_as_zero_while_small_data_keeps_its_digits(scale):
    y = np.array([0.1, 0.1, 0.1, 0.7, 0.7, 1.3, 1.4]) * scale
    data = Dataset.from_arrays([[0], [0], [0], [1], [1], [2], [2]], y, "regression")
    history = recorded(data, n_estimators=2, learning_rate=1, max_depth=2)
    spreads = history.moments(0).spread[history.model.trees[0].apply(data.X)]
    assert spreads[:5].tolist() == [0] * 5
    assert_allclose(spreads[5:], 0.05 * scale)
    assert history.sample_fitted(1, 0)[:5].tolist() == [0] * 5
    root = search_node(problem_of(history, 0), 0)
    assert leaf_account(root, display_of(history).decimals, 1).sum.startswith("0 / 7 = ")


def test_a_small_spread_is_not_lost_beside_a_large_mean():
    rng = np.random.default_rng(0)
    side = np.arange(100) % 2
    y = 1e9 * side + rng.normal(size=100)
    settings = {"method": "bagging", "bootstrap": False, "max_depth": 1, "n_estimators": 1}
    moments = recorded(Dataset.from_arrays(side[:, None], y), **settings).moments(0)
    assert_allclose(moments.spread, [y.std(), y[::2].std(), y[1::2].std()], rtol=1e-6)

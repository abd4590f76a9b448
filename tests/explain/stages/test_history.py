import numpy as np
import pytest
from sklearn import metrics

from gbviz.explain.scores.outcomes import Outcomes, ScoredRows
from gbviz.explain.stages.recorder import history_of
from gbviz.explain.stages.residuals import BAND_QUANTILES
from gbviz.io.builtin import load_builtin
from gbviz.model.data.dataset import Dataset
from gbviz.model.predict import apply_link, raw_scores
from gbviz.model.settings import METHODS, Settings
from gbviz.training.fit import fit_all
from gbviz.utils.arrays import frozen


def recorded(data, **settings):
    data = load_builtin(data).dataset if isinstance(data, str) else data
    return history_of(fit_all(data, Settings.of(data.target.task, **settings)), data)


@pytest.mark.parametrize("method", METHODS)
def test_regression_summaries_match_scikit_learn_and_numpy(method):
    history = recorded("diabetes", method=method, n_estimators=7)
    data = history.data
    for stage, summary in enumerate(history.summaries):
        predicted = history.model.predict(data.X, stage)
        np.testing.assert_array_equal(history.raw(stage)[:, 0], predicted)
        for scores, rows in (summary.train, data.train), (summary.test, data.test):
            y, guess = data.y[rows], predicted[rows]
            assert scores.values["rmse"] == pytest.approx(metrics.root_mean_squared_error(y, guess))
            assert scores.values["mae"] == pytest.approx(metrics.mean_absolute_error(y, guess))
            assert scores.values["r2"] == pytest.approx(metrics.r2_score(y, guess), abs=1e-12)
        residuals = (predicted - data.y)[data.train]
        np.testing.assert_allclose(summary.band, np.quantile(residuals, BAND_QUANTILES), atol=1e-9)
        edges = history.histogram_edges
        counts = np.histogram(np.clip(residuals, edges[0], edges[-1]), edges)[0]
        np.testing.assert_array_equal(summary.histogram, counts)


@pytest.mark.parametrize("method", METHODS)
def test_class_summaries_match_scikit_learn(method):
    history = recorded("penguins", method=method, n_estimators=5)
    data, model = history.data, history.model
    for stage, summary in enumerate(history.summaries):
        chances, y = (
            apply_link(model, raw_scores(model, data.X[data.test], stage)),
            data.y[data.test],
        )
        assert summary.test.values["log_loss"] == pytest.approx(metrics.log_loss(y, chances))
        np.testing.assert_array_equal(
            summary.test.table, metrics.confusion_matrix(y, chances.argmax(axis=1))
        )


def test_accuracy_follows_its_definition_for_negative_targets_and_on_the_boundary():
    random = np.random.default_rng(0)
    y = random.integers(-50, 50, 5000) * 10.0
    y = y[y != 0]
    predicted = y * (1 + random.integers(-110, 110, len(y)) / 100)
    outcomes = Outcomes(ScoredRows(slice(None), frozen(y), None, 0), predicted[None, :, None])
    for percent in range(1, 101):
        assert outcomes.share_within(percent)[0] == np.mean(
            np.abs(predicted - y) < percent / 100 * np.abs(y)
        )


@pytest.mark.parametrize(
    "settings", [{}, {"subsample": 0.5}, {"method": "random_forest", "max_depth": 3}]
)
def test_node_moments_are_those_that_the_trainer_saw_even_near_1e9(settings):
    demo = load_builtin("demo").dataset
    history = recorded(Dataset.from_arrays(demo.X, demo.y + 1e9), n_estimators=4, **settings)
    for index, tree in enumerate(history.model.trees):
        moments = history.moments(index)
        np.testing.assert_array_equal(moments.rows, tree.rows)
        np.testing.assert_allclose(moments.mean, tree.value, rtol=0, atol=1e-5)
        assert 0.1 < moments.spread[0] < 0.25


def test_each_class_tree_is_measured_on_the_residuals_before_its_round():
    history = recorded("penguins", n_estimators=3, learning_rate=0.5)
    data = history.data
    before = history.response(2)[data.train]
    for output in range(3):
        residuals = before[:, output] - (data.y[data.train] == output)
        assert history.moments(6 + output).spread[0] == pytest.approx(residuals.std())


def test_checkpoints_stay_bounded_and_exact():
    history = recorded("demo", n_estimators=1500)
    assert len(history.all_rows.stored) <= 128
    for stage in (0, 1, 777, 1499, 1500):
        np.testing.assert_array_equal(
            history.raw(stage), raw_scores(history.model, history.data.X, stage)
        )

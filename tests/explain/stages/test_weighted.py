from dataclasses import replace

import numpy as np
import pytest

from gbviz.explain.stages.recorder import history_of
from gbviz.explain.stages.residuals import BAND_QUANTILES
from gbviz.io.builtin import load_builtin
from gbviz.model.data.dataset import Dataset
from gbviz.model.data.weights import weighted_quantile
from gbviz.model.settings import Settings
from gbviz.text.display import display_of
from gbviz.training.fit import fit_all
from gbviz.training.replay.tree_problem import tree_problem


def weighted(name):
    data = load_builtin(name).dataset
    weights = np.random.default_rng(0).integers(0, 4, data.n_rows)
    return replace(data, weights=weights, weight_name="w")


def recorded(data, **settings):
    return history_of(fit_all(data, Settings.of(data.target.task, **settings)), data)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("diabetes", {}),
        ("diabetes", {"loss": "poisson"}),
        ("diabetes", {"loss": "gamma", "gain": "newton", "subsample": 0.5}),
        ("penguins", {"gain": "newton", "class_weight": "balanced"}),
    ],
)
def test_nodes_hold_the_sums_that_the_trainer_saw(name, settings):
    history = recorded(weighted(name), n_estimators=3, **settings)
    for index, tree in enumerate(history.model.trees):
        problem, moments = tree_problem(history.model, history.data, index), history.moments(index)
        for node in range(tree.n_nodes):
            rows = problem.rows_at(node)
            assert moments.weight[node] == pytest.approx(problem.weights[rows].sum())
            sums = moments.gradient[node], moments.hessian[node]
            assert sums == pytest.approx(problem.sums_of(rows), abs=1e-8)


def test_leaving_out_rows_of_weight_0_is_no_sampling():
    history = recorded(weighted("demo"), n_estimators=1)
    np.testing.assert_array_equal(history.sample, np.flatnonzero(history.weights))
    assert not history.is_sampled


def test_rounds_without_sampling_share_one_array_of_weights():
    history = recorded(weighted("demo"), n_estimators=5)
    assert len(set(map(id, history.sample_weights))) == 1
    drawn = history.sample[: history.n_sample_train]
    np.testing.assert_array_equal(history.sample_weights[0], history.weights[drawn])


@pytest.mark.parametrize("name", ["diabetes", "penguins", "california"])
def test_whole_weights_are_repeated_rows_even_for_an_imported_model(name):
    data = weighted(name)
    model = replace(recorded(data, n_estimators=3).model, settings=None)
    rows = np.repeat(np.arange(data.n_rows), data.weights.astype(int))
    plain = replace(data, weights=None).subset(
        rows[rows < data.n_train], rows[rows >= data.n_train]
    )
    ours, theirs = history_of(model, data), history_of(model, plain)
    assert (ours.weights[ours.sample] > 0).all()
    np.testing.assert_allclose(ours.histogram_edges, theirs.histogram_edges, atol=1e-12)
    np.testing.assert_allclose(ours.bands, theirs.bands, atol=1e-12)
    np.testing.assert_allclose(ours.fitted_range, theirs.fitted_range)
    np.testing.assert_allclose(ours.moments(1).weight, theirs.moments(1).rows)
    for one, other in zip(ours.summaries, theirs.summaries, strict=True):
        np.testing.assert_array_equal(one.histogram, other.histogram)
        np.testing.assert_array_equal(one.test.table, other.test.table)
    for score in display_of(ours).scores(7).values():
        if not score.is_slow:
            np.testing.assert_allclose(ours.curve(score), theirs.curve(score), atol=1e-12)


@pytest.mark.parametrize("rows", [6, 3000])
@pytest.mark.parametrize("scale", [1e-45, 0.1, 1e45])
def test_any_weights_give_weighted_quantiles_and_ignore_a_wild_row_of_weight_0(rows, scale):
    random = np.random.default_rng(0)
    X, weights = random.random((rows, 2)), scale * random.integers(1, 4, rows)
    y = X[:, 0] + random.normal(size=rows)
    y[0], weights[0] = 1e90, 0
    history = recorded(Dataset.from_arrays(X, y, sample_weight=weights), n_estimators=2)
    for stage, summary in enumerate(history.summaries):
        residuals = history.model.predict(X, stage) - y
        np.testing.assert_allclose(
            summary.band, weighted_quantile(residuals, BAND_QUANTILES, weights)
        )
        assert summary.histogram.sum() == pytest.approx(weights.sum(), rel=1e-12, abs=0)
    assert (
        np.abs([*history.residual_range, *history.fitted_range, *history.histogram_edges]).max() < 9
    )
    assert np.isfinite(history.moments(0).mean).all() and np.isfinite(history.errors[:, 0]).all()


def test_an_offset_is_in_the_first_residuals_and_their_edges():
    random = np.random.default_rng(0)
    X = {"a": random.random(300), "log_years": random.uniform(0, 6, 300)}
    y = random.poisson(np.exp(X["a"] + X["log_years"]))
    data = Dataset.from_arrays(X, y, "regression", offset="log_years")
    history, years = recorded(data, loss="poisson", n_estimators=2), np.exp(X["log_years"])
    residuals = years * y.sum() / years.sum() - y
    np.testing.assert_allclose(history.bands[0], np.quantile(residuals, BAND_QUANTILES))
    assert history.histogram_edges[-1] == pytest.approx(np.abs(residuals).max())

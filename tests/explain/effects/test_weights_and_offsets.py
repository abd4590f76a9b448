"""Dependence, interactions and SHAP with weights and an offset, against predicting every row."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.inspection import partial_dependence

import gbviz
from gbviz.explain.effects.averaged_rows import AveragedRows
from gbviz.explain.effects.staged import dependence as staged_dependence
from gbviz.explain.effects.staged.dependence import StagedDependence
from gbviz.explain.effects.staged.shap import StagedShap
from gbviz.model.data.dataset import Dataset
from gbviz.utils.progress import no_progress
from tests.claims import FEATURES, policies

TABLE = policies(600)
X, CARS = TABLE[FEATURES], TABLE["cars"].to_numpy()
REPEATED = X.loc[X.index.repeat(CARS)]
KINDS = {
    "poisson": ("claims", {"loss": "poisson", "offset": "log_years"}),
    "squared": ("claims", {"loss": "squared_error", "offset": "log_years"}),
    "classes": ("fraud", {"offset": "log_years", "gain": "newton", "min_child_weight": 0}),
    "forest": ("price", {"method": "random_forest", "max_depth": 3}),
    "median": ("price", {"method": "adaboost"}),
}
SUMS = ["poisson", "squared", "classes"]


def trained(kind):
    target, settings = KINDS[kind]
    return gbviz.train(X, TABLE[target], sample_weight=CARS, n_estimators=8, **settings)


def mean_prediction(model, weights, stage=None, **values):
    changed = X.assign(**values)
    if model.target.classes:
        return np.average(model.predict_proba(changed, stage)[:, 1], weights=weights)
    return np.average(model.predict(changed, stage), weights=weights)


@pytest.mark.parametrize("kind", KINDS)
def test_dependence_is_the_weighted_mean_prediction(kind):
    model, ages, powers = trained(kind), [20, 27, 60], [50, np.nan]
    weights = CARS * np.linspace(1e-3, 7, len(X))
    expected = [[mean_prediction(model, weights, age=a, power=p) for p in powers] for a in ages]
    pair = gbviz.partial_dependence(model, X, ("age", "power"), (ages, powers), weights)
    np.testing.assert_allclose(pair, expected)
    plain = [mean_prediction(model, None, age=age) for age in ages]
    np.testing.assert_allclose(gbviz.partial_dependence(model, X, "age", ages), plain)


def test_weighted_dependence_is_scikit_learns():
    numbers = X[["age", "log_years"]].astype(float)
    peer = GradientBoostingRegressor(n_estimators=8).fit(numbers, TABLE["price"])
    theirs = partial_dependence(peer, numbers, ["age"], sample_weight=CARS, method="brute")
    ours = gbviz.partial_dependence(peer, numbers, "age", theirs["grid_values"][0], CARS)
    np.testing.assert_allclose(ours, theirs["average"][0])


@pytest.mark.parametrize("kind", KINDS)
def test_whole_weights_equal_repeated_rows_even_in_grids_and_samples(kind):
    model, named = trained(kind), TABLE[["cars", *FEATURES]]
    pd.testing.assert_series_equal(
        gbviz.partial_dependence(model, named, "power", sample_weight="cars"),
        gbviz.partial_dependence(model, REPEATED, "power"),
    )
    weighted = gbviz.interactions(model, named, sample_weight="cars")
    assert len(weighted)
    pd.testing.assert_frame_equal(weighted, gbviz.interactions(model, REPEATED))


def test_a_sample_of_rows_cannot_miss_a_heavy_one():
    weights = np.r_[np.full(9999, 0.5), 5000.0]
    sample = AveragedRows(np.arange(10_000.0)[:, None], weights).at_most(100)
    assert sample.mean(sample.X[:, 0] == 9999) == pytest.approx(0.5, abs=0.011)


def test_the_offset_and_bad_weights_are_refused():
    model = trained("poisson")
    with pytest.raises(gbviz.GbvizError, match="'log_years' is the offset"):
        gbviz.partial_dependence(model, X, ("age", "log_years"))
    with pytest.raises(gbviz.GbvizError, match="negative in row 0"):
        gbviz.interactions(model, X, sample_weight=-np.ones(len(X)))


@pytest.mark.parametrize("held", [0, 10**7])
@pytest.mark.parametrize("kind", KINDS)
def test_dependence_by_stage(kind, held, monkeypatch):
    monkeypatch.setattr(staged_dependence, "_MOST_HELD_SCORES", held)
    model = trained(kind)
    data = Dataset.from_arrays(X, TABLE[KINDS[kind][0]], sample_weight=CARS)
    staged = StagedDependence(model, 8, data, (1,), 1 if model.target.classes else None)
    for stage in (8, 0, 3):
        result = staged(model, stage, no_progress)
        expected = [mean_prediction(model, CARS, stage, age=age) for age in result.grids[0][::20]]
        np.testing.assert_allclose(result.average[::20], expected)
        assert result.rows == result.out_of == np.count_nonzero(CARS)


@pytest.mark.parametrize("kind", SUMS)
def test_shap_gives_the_offset_its_own_share(kind):
    model = trained(kind)
    values, expected = gbviz.shap_values(model, X), gbviz.expected_value(model)
    np.testing.assert_array_equal(values[:, 0], X["log_years"])
    np.testing.assert_allclose(values.sum(axis=1) + expected, model.predict_raw(X), atol=1e-13)
    learnt = model.predict_raw(X) - X["log_years"]
    assert expected == pytest.approx(np.average(learnt, weights=CARS))


@pytest.mark.parametrize("kind", SUMS)
def test_shap_by_stage(kind):
    model = trained(kind)
    data = Dataset.from_arrays(X, TABLE[KINDS[kind][0]], sample_weight=CARS)
    staged = StagedShap.of_sample(model, 8, data, 0)
    for stage in (8, 0, 3, 4):
        result = staged(model, stage, no_progress)
        expected = gbviz.shap_values(model.at_stage(stage), X.iloc[result.rows])
        np.testing.assert_allclose(result.values, expected, atol=1e-13)
        repeated = expected.repeat(CARS[result.rows], axis=0)
        np.testing.assert_allclose(result.sizes, np.abs(repeated).mean(axis=0), atol=1e-13)
        assert CARS[result.rows].all() and sorted(result.by_size) == [1, 2, 3]

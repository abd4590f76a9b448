"""The explanations of imported models, against what their own libraries and shap say."""

from dataclasses import replace

import catboost
import lightgbm
import numpy as np
import pandas as pd
import pytest
import shap
import xgboost
from sklearn import ensemble, inspection

from gbviz.explain.effects.dependence import partial_dependence
from gbviz.explain.effects.importances import importances, permutation_importances
from gbviz.explain.effects.shap import expected_value, shap_values
from gbviz.io.importers import import_model

_rng = np.random.default_rng(0)
X = _rng.normal(size=(300, 6)).astype(np.float32).astype(float)
X[:, 1] += X[:, 0]  # correlated, so that averaging by cover would differ
Y = X[:, 0] * X[:, 1] + X[:, 2] + 0.3 * _rng.normal(size=300)
TWO, THREE = np.digitize(Y, [0.5]), np.digitize(Y, [0, 1.5])

PEERS = {
    "boosting": (ensemble.GradientBoostingRegressor, {"max_depth": 5, "subsample": 0.7}, Y),
    "binary": (ensemble.GradientBoostingClassifier, {}, TWO),
    "multiclass": (ensemble.GradientBoostingClassifier, {}, THREE),
    "forest": (ensemble.RandomForestRegressor, {}, Y),
    "binary forest": (ensemble.RandomForestClassifier, {}, TWO),
    "extra trees": (ensemble.ExtraTreesClassifier, {}, THREE),
    "median": (ensemble.AdaBoostRegressor, {}, Y),
    "binary vote": (ensemble.AdaBoostClassifier, {}, TWO),
    "vote": (ensemble.AdaBoostClassifier, {}, THREE),
}


def fitted(name):
    kind, options, y = PEERS[name]
    peer = kind(n_estimators=10, random_state=0, **options).fit(X, y)
    return peer, import_model(peer)


@pytest.mark.parametrize("name", PEERS)
def test_importances_match_scikit_learn(name):
    peer, model = fitted(name)
    np.testing.assert_allclose(importances(model), peer.feature_importances_, atol=1e-12)


@pytest.mark.parametrize("name", PEERS)
@pytest.mark.parametrize("features", [(0,), (1, 0)])
def test_dependence_matches_scikit_learn(name, features):
    peer, model = fitted(name)
    expected = inspection.partial_dependence(peer, X, features, grid_resolution=4, method="brute")
    grids = expected["grid_values"]
    ours = partial_dependence(model, X, features, grids if len(grids) == 2 else grids[0])
    np.testing.assert_allclose(ours, np.moveaxis(expected["average"], 0, -1).squeeze(), atol=1e-12)


@pytest.mark.parametrize("name", ["boosting", "binary"])
def test_shuffling_matches_scikit_learn_within_noise(name):
    (peer, model), y = fitted(name), PEERS[name][2]
    scoring = "neg_log_loss" if model.target.classes else "r2"
    expected = inspection.permutation_importance(
        peer, X, y, scoring=scoring, n_repeats=50, random_state=0
    )
    ours = permutation_importances(model, X, y, n_repeats=50)
    assert (abs(ours["mean"] - expected.importances_mean) <= expected.importances_std).all()
    np.testing.assert_allclose(ours["std"], expected.importances_std, rtol=0.5)


@pytest.mark.parametrize("name", ["boosting", "binary", "forest", "binary forest", "extra trees"])
def test_shap_values_match_the_shap_package(name):
    peer, model = fitted(name)
    explainer = shap.TreeExplainer(peer)
    np.testing.assert_allclose(shap_values(model, X), explainer.shap_values(X), atol=1e-12)
    np.testing.assert_allclose(expected_value(model), explainer.expected_value, atol=1e-12)


def with_gaps_and_categories():
    rng = np.random.default_rng(1)
    table = pd.DataFrame(np.where(rng.random(X.shape) < 0.1, np.nan, X)).add_prefix("x")
    codes = rng.integers(6, size=len(X))
    table["kind"] = pd.Categorical.from_codes(codes, list("abcdef"))
    return table, np.digitize(Y + 2 * (codes % 2), [0.5, 2.5])


def test_shap_values_match_lightgbm_with_gaps_and_categories():
    table, y = with_gaps_and_categories()
    peer = lightgbm.LGBMClassifier(n_estimators=5, min_data_per_group=5, n_jobs=1, verbose=-1)
    expected = peer.fit(table, y).predict(table, pred_contrib=True).reshape(len(y), 3, -1)
    model = import_model(peer)
    assert (model.trees.nodes.category_start >= 0).any()
    np.testing.assert_allclose(shap_values(model, table), expected[..., :-1].mT, atol=1e-12)
    np.testing.assert_allclose(expected_value(model), expected[0, :, -1], atol=1e-12)


def test_shap_values_match_xgboost_with_gaps_and_categories():
    table, y = with_gaps_and_categories()
    peer = xgboost.XGBClassifier(n_estimators=5, enable_categorical=True, n_jobs=1).fit(table, y)
    matrix = xgboost.DMatrix(table, enable_categorical=True)
    expected = peer.get_booster().predict(matrix, pred_contribs=True)
    model = import_model(peer)
    assert (model.trees.nodes.category_start >= 0).any()
    np.testing.assert_allclose(shap_values(model, table), expected[..., :-1].mT, atol=1e-5)
    np.testing.assert_allclose(expected_value(model), expected[0, :, -1], atol=1e-5)


@pytest.mark.parametrize(
    ("kind", "y"), [(catboost.CatBoostRegressor, Y), (catboost.CatBoostClassifier, THREE)]
)
def test_shap_values_match_catboost(kind, y):
    peer = kind(iterations=10, thread_count=1, verbose=0, allow_writing_files=False).fit(X, y)
    model = import_model(peer)
    expected = peer.get_feature_importance(catboost.Pool(X), type="ShapValues")[..., :-1]
    np.testing.assert_allclose(shap_values(model, X), np.moveaxis(expected, -1, 1), atol=1e-12)


@pytest.mark.parametrize("name", ["boosting", "forest", "extra trees"])
def test_unrecorded_gains_are_recovered_from_the_nodes(name):
    peer, model = fitted(name)
    nodes = replace(model.trees.nodes, gain=model.trees.nodes.gain * np.nan)
    without = replace(model, trees=replace(model.trees, nodes=nodes))
    np.testing.assert_allclose(importances(without), peer.feature_importances_, atol=1e-12)

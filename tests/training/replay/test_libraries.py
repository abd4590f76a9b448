"""The rebuilt search of each library, against the gains and splits in its own trees."""

from dataclasses import replace

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import gbviz
from gbviz.explain.audit import audit
from gbviz.explain.splits.candidates import search_node
from gbviz.explain.splits.evaluation import evaluate_split
from gbviz.explain.stability import bootstrap
from gbviz.explain.stages.recorder import history_of
from gbviz.io.project.models import _add_conventions
from gbviz.model.edits import Edit, Split
from gbviz.model.origin import SearchSettings
from gbviz.training.refit import apply_edits
from gbviz.training.replay.held_out import held_out_rows
from gbviz.training.replay.libraries.bins import lightgbm_edges
from gbviz.training.replay.libraries.sketch import sketched_cuts
from gbviz.training.replay.tree_problem import tree_problem
from gbviz.utils.typed_json import from_json
from tests.training.replay.agreement import (
    AMES,
    LIBRARIES,
    agreement,
    estimator,
    opened,
    saved,
    table,
)

XGB, LIGHT, HIST = LIBRARIES
SIGNS = {"flipper_length_mm": 1, "bill_depth_mm": -1}
needs_ames = pytest.mark.skipif(not AMES.exists(), reason="needs the Ames table")


def assert_agrees(source, X, y, weights=None, step=3):
    found = agreement(*opened(source, X, y, weights), step)
    assert found.nodes > 5
    assert (found.wrong_gains, found.not_first) == ([], [])


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize(
    "name", ["penguins", "penguins sex", "penguins species", pytest.param("ames", marks=needs_ames)]
)
def test_a_file_gives_back_its_gains_and_choices(library, name, tmp_path):
    X, y = table(name)
    fitted = estimator(library, y, 5, max_depth=4).fit(X, y)
    assert_agrees(saved(fitted, tmp_path), X, y, step=4)


@pytest.mark.parametrize(
    ("library", "chosen"),
    [
        (XGB, {"reg_lambda": 7.5, "reg_alpha": 200, "min_child_weight": 9, "max_bin": 16}),
        (XGB, {"monotone_constraints": SIGNS, "reg_alpha": 200}),
        (XGB, {"max_delta_step": 200, "reg_alpha": 100, "gamma": 1e4}),
        (XGB, {"interaction_constraints": [["sex", "species"], ["bill_depth_mm", "sex"]]}),
        (XGB, {"max_cat_to_onehot": 1}),
        (XGB, {"objective": "reg:absoluteerror"}),
        (LIGHT, {"monotone_constraints": [0, 0, 0, -1, 1, 0, 0], "reg_alpha": 200}),
        (LIGHT, {"max_delta_step": 400, "reg_lambda": 3, "min_split_gain": 1e4}),
        (LIGHT, {"interaction_constraints": [[0, 5], [3, 4, 5]], "max_bin": 16}),
        (LIGHT, {"max_cat_to_onehot": 1, "min_data_per_group": 5, "cat_l2": 3}),
        (LIGHT, {"objective": "quantile", "min_child_samples": 5}),
        (HIST, {"monotonic_cst": SIGNS, "l2_regularization": 5}),
        (HIST, {"interaction_cst": [[0, 5], [3, 4]], "max_bins": 20}),
        (HIST, {"early_stopping": True, "loss": "poisson"}),
    ],
)
def test_so_does_a_model_with_weights_and_other_settings(library, chosen):
    X, y = table("penguins")
    weights = np.random.default_rng(0).uniform(0.3, 3, len(y))
    fitted = estimator(library, y, 7, max_depth=4, **chosen).fit(X, y, sample_weight=weights)
    assert_agrees(fitted, X, y, weights)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("library", "chosen"),
    [
        (XGB, {"max_cat_to_onehot": 4, "max_cat_threshold": 6}),
        (LIGHT, {"min_data_per_group": 15}),
        (HIST, {}),
    ],
)
def test_rare_and_missing_categories_are_grouped_as_the_library_does(library, chosen, seed):
    random = np.random.default_rng(seed)
    codes = random.geometric([0.12, 0.4], (700, 2)) - 2  # −1 is missing
    X = pd.DataFrame(
        {
            name: pd.Categorical.from_codes(codes[:, at], list(map(str, range(99))))
            for at, name in enumerate("ab")
        }
    )
    X["x"] = np.where(random.random(700) < 0.1, np.nan, random.normal(size=700).round(2))
    y = random.normal(size=100)[codes].sum(axis=1) + random.normal(size=700) > 0
    assert_agrees(estimator(library, y, 4, max_depth=4, **chosen).fit(X, y * 1), X, y * 1)


@pytest.mark.parametrize("library", [*LIBRARIES, "GradientBoosting"])
def test_a_folded_pipeline_is_searched_as_its_model_saw_it(library):
    X, y = table("penguins")
    names = list(X.select_dtypes("category"))
    X = X.astype(dict.fromkeys(names, object))
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), ["bill_depth_mm", "bill_length_mm"]),
        (make_pipeline(SimpleImputer(strategy="most_frequent"), OneHotEncoder()), names),
        sparse_threshold=0,
    )
    last = GradientBoostingRegressor(n_estimators=7)
    if library in LIBRARIES:
        last = estimator(library, y, 7, max_depth=3)
    assert_agrees(make_pipeline(columns, last).fit(X, y), X, y)


@pytest.mark.parametrize("seed", range(8))
def test_bins_are_the_librarys_own(seed):
    random = np.random.default_rng(seed)
    count, bins = int(random.choice([6, 300, 9000])), int(random.choice([4, 16, 255]))
    x = (random.standard_t(2, count) * (random.random(count) < 0.7)).round(random.integers(4))
    weights = random.integers(1, 4, count) * 1.0
    theirs = xgboost.QuantileDMatrix(x[:, None], weight=weights, max_bin=bins).get_quantile_cut()[1]
    version = tuple(map(int, xgboost.__version__.split(".")[:2]))
    np.testing.assert_array_equal(sketched_cuts(x, weights, bins, version), theirs[1:-1])
    # A tree that is grown in full has a leaf for each bin.
    full = {"num_leaves": 999, "min_data_in_leaf": 1, "max_bin": bins, "verbose": -1}
    ranks = np.unique(x, return_inverse=True)[1]
    booster = lightgbm.train(full, lightgbm.Dataset(x[:, None], ranks), 1)
    leaves = booster.predict(x[:, None], pred_leaf=True).ravel()
    ours = lightgbm_edges(x, bins, 3).searchsorted(x)
    assert len({*leaves}) == len({*ours}) == len({*zip(leaves, ours, strict=True)})


def test_held_out_rows_are_found_again_only_in_their_first_order():
    X, y = table("penguins species")
    fitted = estimator(HIST, y, 3, early_stopping=True).fit(X, y)
    assert_agrees(fitted, X, y, step=2)
    model, data = opened(fitted, X, y)
    assert history_of(model, data).moments(4).rows.tolist() == model.trees[4].rows.tolist()
    assert held_out_rows(*opened(fitted, X[::-1], y[::-1])[::-1]) is None
    attrs = gbviz.split_candidates(fitted, X[::-1], y[::-1], tree=4).attrs
    assert attrs["doubt"] == "it held out a random 10% of the rows to stop early"
    assert attrs["recorded_gain"] == model.trees[4].gain[0] != pytest.approx(attrs["gain"], 1e-3)


def test_under_scale_pos_weight_the_librarys_split_is_the_best(tmp_path):
    X, y = table("penguins sex")
    path = saved(estimator(XGB, y, 6, scale_pos_weight=30, reg_lambda=7.5).fit(X, y), tmp_path)
    model = gbviz.load_model(path)
    for index, tree in enumerate(model.trees):
        found = gbviz.split_candidates(path, X, y, tree=index)
        assert found.feature[0] == model.features[tree.feature[0]].name
        assert found.gain[0] == pytest.approx(tree.gain[0], rel=1e-4)
        assert not found.attrs["doubt"]


@pytest.mark.parametrize("library", [XGB, LIGHT])
def test_nodes_and_test_gains_count_the_same_weights_and_penalties(library):
    X, y = table("penguins sex")
    chosen = {"scale_pos_weight": 5, "reg_lambda": 9, "reg_alpha": 1, "max_cat_to_onehot": 1}
    chosen |= {"min_data_per_group": 5} if library == LIGHT else {}
    X = X.assign(
        bill=pd.qcut(X.pop("bill_depth_mm"), 6).cat.codes.add(1).astype(str).astype("category")
    )
    model, data = opened(estimator(library, y, 3, **chosen).fit(X, y), X, y)
    data = data.subset(np.arange(len(y)), np.arange(0, len(y), 2))
    history = history_of(model, data)
    found = audit(history)
    for tree, node, test_gain in zip(found.tree, found.node, found.test_gain, strict=True):
        search, moments = search_node(tree_problem(model, data, tree), node), history.moments(tree)
        assert moments.gradient[node] == pytest.approx(search.whole.gradient, abs=1e-3)
        assert moments.hessian[node] == pytest.approx(search.whole.hessian, rel=1e-5)
        assert test_gain == pytest.approx(evaluate_split(search, search.own).test_gain, abs=1e-3)


@pytest.mark.parametrize("library", LIBRARIES)
def test_any_rows_can_be_searched(library):
    """Few rows, a column that is all missing, and categories that training lacked."""
    X, y = table("penguins")
    fitted = estimator(library, y, 2, max_depth=3).fit(X, y)
    for rows in (X[:1], X[:6].assign(bill_depth_mm=np.nan), X.assign(sex=X.sex.where(y < 0))):
        model, data = opened(fitted, rows, y[: len(rows)])
        for node in range(model.trees[1].n_nodes):
            search = search_node(tree_problem(model, data, 1), node)
            assert np.isfinite(search.table(refused=True).gain).all()
            evaluate_split(search, Split("island", None, ("Dream",)))


@pytest.mark.parametrize("library", LIBRARIES)
def test_resampling_and_edits_go_by_the_librarys_gain(library):
    X, y = table("penguins")
    chosen = {"max_cat_to_onehot": 1, "min_data_per_group": 5} if library == LIGHT else {}
    model, data = opened(estimator(library, y, 4, max_depth=3, **chosen).fit(X, y), X, y)
    search = search_node(tree_problem(model, data, 2), 0)
    *_, stability = bootstrap(search)
    assert stability.wins.argmax() in [curve.index for curve in search.curves[:2]]
    split = Split("island", None, ("Dream",))
    edited = apply_edits(model, data, (replace(Edit.at(model, data, 2, 0), split=split),))
    assert edited.trees[2].gain[0] == pytest.approx(evaluate_split(search, split).gain, rel=1e-4)
    assert "your edits" in search_node(tree_problem(edited, data, 3), 0).record.doubt
    assert not search_node(tree_problem(edited, data, 1), 0).record.doubt


def test_a_gain_that_a_sample_gives_by_luck_is_not_taken_as_reproduced():
    X, y = table("penguins")
    model, data = opened(estimator(XGB, y, 1).fit(X, y), X, y)
    search = replace(model.origin.search, row_share=0.5)
    model = replace(model, origin=replace(model.origin, search=search))
    record = search_node(tree_problem(model, data, 0), 0).record
    assert record.matches
    assert record.doubt == "each tree saw a random 50% of the rows"


def test_an_older_project_keeps_its_l2():
    origin = {
        "library": "XGBoost",
        "description": "",
        "default_l2": 1.0,
        "settings": [["reg_lambda", "30"]],
    }
    _add_conventions({"features": [], "target": {}, "origin": origin}, np.ones(1))
    assert "default_l2" not in origin
    assert from_json(SearchSettings, origin["search"], complete=True) == SearchSettings(l2=30.0)

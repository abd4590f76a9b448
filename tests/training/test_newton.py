"""Newton's gain, pruning and monotonic constraints, against XGBoost's exact method."""

import numpy as np
import pytest
import xgboost

import gbviz
from gbviz.explain.splits.candidates import search_node
from gbviz.model.edits import Edit
from gbviz.model.predict import raw_scores
from gbviz.training.replay.tree_problem import tree_problem
from tests.training.helpers import assert_same, messy, smooth, trained

NAMES = {
    "l2_regularization": "reg_lambda",
    "min_split_gain": "gamma",
    "monotonic_cst": "monotone_constraints",
}


def both(X, y, weights=None, **chosen):
    chosen = {"n_estimators": 10, "learning_rate": 0.3, "l2_regularization": 1, **chosen}
    ours = gbviz.train(X, y, sample_weight=weights, gain="newton", threshold="midpoint", **chosen)
    kind = xgboost.XGBClassifier if ours.target.classes else xgboost.XGBRegressor
    peer = kind(tree_method="exact", n_jobs=1, **{NAMES.get(k, k): v for k, v in chosen.items()})
    return ours, peer.fit(X, y, sample_weight=weights)


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize(
    "chosen",
    [
        {"max_depth": 3},
        {"max_depth": 5, "min_child_weight": 4, "l2_regularization": 7},
        {"max_depth": 4, "min_split_gain": 2.5},
    ],
)
@pytest.mark.parametrize("is_weighted", [False, True])
def test_it_grows_the_trees_of_xgboost(classes, chosen, is_weighted):
    X, y = smooth(400, classes)
    weights = np.random.default_rng(0).integers(1, 9, len(y)) / 4 if is_weighted else None
    ours, peer = both(X, y, weights, **chosen)
    splits = peer.get_booster().trees_to_dataframe().query("Feature != 'Leaf'")
    nodes = ours.trees.nodes
    np.testing.assert_allclose(nodes.gain[nodes.left >= 0], splits["Gain"], 1e-4, 1e-4)
    others = np.vstack([X, smooth(seed=1)[0]])
    np.testing.assert_allclose(
        ours.predict_raw(others), peer.predict(others, output_margin=True), atol=1e-5
    )


def test_missing_values_go_as_in_xgboost():
    X, y = smooth(600)
    X[np.random.default_rng(0).random(X.shape) < 0.2] = np.nan
    ours, peer = both(X, y, max_depth=3)
    np.testing.assert_allclose(ours.predict(X), peer.predict(X), atol=1e-5)


@pytest.mark.parametrize("classes", [0, 2])
def test_constraints_bind_as_in_xgboost(classes):
    X, y = smooth(500, classes)
    ours, peer = both(X, y, max_depth=3, monotonic_cst=(1, 0, -1, 0), min_child_weight=3)
    np.testing.assert_allclose(ours.predict_raw(X), peer.predict(X, output_margin=True), atol=1e-5)


def test_a_weak_split_stays_if_a_strong_one_lies_below():
    X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0.0, 10.0, 10.0, 1.0]
    kept, cut = (gbviz.train(X, y, min_split_gain=least, n_estimators=1) for least in (45, 51))
    np.testing.assert_allclose(kept.trees[0].gain, [0.25, 50, 0, 0, 0])
    assert cut.trees[0].n_nodes == 1


def test_pruned_trees_resume_and_keep_edits():
    data, chosen = messy(400), {"max_depth": 4, "min_split_gain": 3.0, "n_estimators": 12}
    model = trained(data, **chosen)
    assert_same(trained(data, resume=model.at_stage(5), **chosen), model)
    for node in np.flatnonzero(model.trees[3].rows > 9):
        x = data.X[tree_problem(model, data, 3).rows_at(node), 3]
        for split in ((3, np.median(x)), ()):
            edited = trained(data, (Edit.at(model, data, 3, node, *split),), **chosen)
            assert len(edited.edited_nodes) == 1


@pytest.mark.parametrize(
    ("classes", "chosen"),
    [
        (0, {}),
        (0, {"loss": "absolute_error"}),
        (0, {"loss": "huber", "subsample": 0.6, "max_features": 2}),
        (0, {"l2_regularization": 4, "max_bins": 32, "min_split_gain": 0.1}),
        (2, {}),
        (2, {"gain": "newton", "class_weight": "balanced"}),
    ],
)
def test_constraints_hold_and_the_debugger_agrees(classes, chosen):
    data = messy(500, classes)
    signs = dict(zip((feature.name for feature in data.features), (1, -1), strict=False))
    model = trained(data, monotonic_cst=signs, max_depth=5, n_estimators=15, **chosen)
    assert model.constraints == (1, -1, 0, 0, 0)
    for feature, sign in enumerate((1, -1)):
        rows = np.repeat(data.X[:150], 60, axis=0)
        rows[:, feature] = np.tile(np.linspace(-3, 3, 60), 150)
        rises = sign * np.diff(raw_scores(model, rows).reshape(150, 60))
        assert rises.min() >= 0 < rises.max()
    for index in (0, 9):
        problem = tree_problem(model, data, index)
        for node in np.flatnonzero(problem.tree.left >= 0):
            best = search_node(problem, node).eligible_curves[0]
            assert best.gain == pytest.approx(problem.tree.gain[node], rel=1e-7, abs=1e-12)


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_the_debugger_ranks_the_trees_own_split_first(classes):
    data = messy(300, classes)
    model = trained(data, gain="newton", max_depth=4, n_estimators=3, l2_regularization=1)
    for index, tree in enumerate(model.trees):
        for node in np.flatnonzero(tree.left >= 0):
            search = search_node(tree_problem(model, data, index), node)
            assert search.eligible_curves[0].best_split == search.own


def test_a_limit_that_rules_out_every_split_is_named():
    X, y = [[1], [2], [3], [4], [5], [6]], [*"aaabbb"]
    assert "min_child_weight=1" in gbviz.train(X, y, gain="newton").notes[0]
    assert gbviz.train(X, y, gain="newton", min_child_weight=0.5).notes == ()

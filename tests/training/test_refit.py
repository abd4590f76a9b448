from dataclasses import replace

import lightgbm
import numpy as np
import pytest
import xgboost
from sklearn.ensemble import GradientBoostingRegressor, RandomForestClassifier

from gbviz.explain.effects.shap import expected_value, shap_values
from gbviz.io.importers import import_model
from gbviz.model.data.dataset import Dataset
from gbviz.model.edits import Edit, Split
from gbviz.model.validation import validate
from gbviz.training.leaf_scale import LeafScale
from gbviz.training.refit import apply_edits, refitted
from gbviz.training.replay.tree_problem import tree_problem
from tests.training.helpers import VARIANTS, assert_same, messy, smooth, trained

SHAPE = {"n_estimators": 4, "max_depth": 2, "learning_rate": 0.3}
LIBRARIES = {
    "sklearn": GradientBoostingRegressor(**SHAPE),
    "xgboost": xgboost.XGBRegressor(**SHAPE, reg_lambda=0, n_jobs=1),
    "lightgbm": lightgbm.LGBMRegressor(**SHAPE, verbose=-1, n_jobs=1),
}


def imported(library, classes=0):
    X, y = smooth(classes=classes)
    model = import_model(library.fit(X, y))
    return model, Dataset(model.features, model.target, X, y, len(y))


@pytest.mark.parametrize("tree", [0, 2])
@pytest.mark.parametrize("name", LIBRARIES)
def test_affected_leaves_step_by_the_librarys_rate_and_all_else_stays(name, tree):
    model, data = imported(LIBRARIES[name])
    node = int(model.trees[tree].left[0])
    edited = apply_edits(model, data, (Edit.at(model, data, tree, node, 3, 0.25),))
    validate(edited)
    assert edited.edited_nodes == ((0, tree, node),)
    old, new = model.trees[tree], edited.trees[tree]
    assert (new.feature[node], new.threshold[node]) == (3, 0.25)
    before = model.predict(data.X, tree) if tree else np.full(data.n_rows, data.y.mean())
    after, leaves = edited.predict(data.X, tree + 1), new.apply(data.X)
    for leaf in (new.left[node], new.right[node]):
        rows = leaves == leaf
        step = 0.3 * (data.y - before)[rows].mean()
        np.testing.assert_allclose((after - before)[rows], step, atol=1e-5)
        assert new.cover[leaf] == pytest.approx(rows.sum())
    elsewhere = ~old.subtree(node)
    np.testing.assert_array_equal(new.values[elsewhere], old.values[elsewhere])
    for other in set(range(4)) - {tree}:
        np.testing.assert_array_equal(edited.trees[other].values, model.trees[other].values)


@pytest.mark.parametrize("name", LIBRARIES)
def test_an_edit_equal_to_the_original_changes_nothing(name):
    model, data = imported(LIBRARIES[name])
    own = Split.at(model.trees[1], 0, model.features)
    assert_same(apply_edits(model, data, (replace(Edit.at(model, data, 1, 0), split=own),)), model)


def test_leaves_become_splits_and_splits_leaves():
    model, data = imported(RandomForestClassifier(3, max_depth=3, random_state=0), classes=3)
    prune = Edit.at(model, data, 1, 1)
    pruned = apply_edits(model, data, (prune,))
    tree = pruned.trees[1]
    leaf = int(np.argmax(np.bincount(tree.apply(data.X))[2:]) + 2)
    grown = apply_edits(model, data, (prune, Edit.at(pruned, data, 1, leaf, 3, 0.0)))
    validate(grown)
    assert grown.edited_nodes == ((0, 1, 1), (1, 1, leaf))
    assert grown.trees[1].n_nodes == tree.n_nodes + 2 < model.trees[1].n_nodes
    leaves = grown.trees[1].apply(data.X)
    for node in (1, tree.n_nodes, tree.n_nodes + 1):
        shares = np.eye(3)[data.y[leaves == node].astype(int)].mean(axis=0)
        np.testing.assert_allclose(grown.trees[1].values[node], shares)
    total = shap_values(grown, data.X[:9]).sum(axis=1) + expected_value(grown)
    np.testing.assert_allclose(total, grown.predict_raw(data.X[:9]), atol=1e-12)


def test_meaningless_edits_are_skipped():
    model, data = imported(LIBRARIES["sklearn"])
    child, root = Edit.at(model, data, 0, 1, 3, 0.0), Edit.at(model, data, 0, 0, 2, 0.0)
    for edit in (
        replace(root, rows="other"),
        replace(root, tree=9),
        replace(root, split=Split("gone", 0.0)),
        replace(root, split=Split("x2", 99.0)),
    ):
        skipped = apply_edits(model, data, (edit,))
        assert skipped.edited_nodes == ()
        assert_same(skipped, model)
    assert apply_edits(model, data, (child, root)).edited_nodes == ((1, 0, 0),)


@pytest.mark.parametrize(("classes", "chosen"), VARIANTS)
def test_refitting_a_stump_equals_retraining_it(classes, chosen):
    data, chosen = messy(classes=classes), {**chosen, "max_depth": 1, "n_estimators": 1}
    model = trained(data, **chosen)
    for edit in (
        Edit.at(model, data, 0, 0, 0, 0.3, missing_left=True),
        Edit.at(model, data, 0, 0, 4, categories=[0, 2]),
        Edit.at(model, data, 0, 0),
    ):
        tree = refitted(tree_problem(model, data, 0), 0, edit.split, LeafScale()).tree
        retrained = trained(data, (edit,), **chosen).trees[0]
        leaves = retrained.apply(data.X)
        np.testing.assert_array_equal(tree.apply(data.X), leaves)
        np.testing.assert_allclose(tree.values[leaves], retrained.values[leaves], atol=1e-12)
        for name in ("rows", "cover", "gain"):
            np.testing.assert_allclose(getattr(tree, name), getattr(retrained, name))

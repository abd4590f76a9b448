import json
from dataclasses import asdict, replace

import numpy as np
import pytest

from gbviz.io.project.edits import StoredEdit, read_edit, stored_edit
from gbviz.model.edits import Edit
from gbviz.training.replay.tree_problem import tree_problem
from gbviz.utils.typed_json import from_json
from tests.training.helpers import VARIANTS, assert_same, messy, naive_gain, targets_of, trained

DATA = messy()


def same_split(model, data, index, node):
    tree = model.trees[index]
    categories = tree.left_categories(node, 5) if tree.category_start[node] >= 0 else ()
    split = (tree.feature[node], tree.threshold[node], categories, tree.missing_left[node])
    return Edit.at(model, data, index, node, *split)


@pytest.mark.parametrize(("classes", "chosen"), [*VARIANTS, (0, {"method": "extra_trees"})])
def test_repeating_the_original_splits_changes_nothing(classes, chosen):
    data = messy(classes=classes)
    model = trained(data, n_estimators=5, **chosen)
    places = [(t, int(n)) for t in (1, 3) for n in np.flatnonzero(model.trees[t].left >= 0)[:5]]
    edits = tuple(same_split(model, data, *place) for place in places)
    again = trained(data, edits, n_estimators=5, **chosen)
    assert_same(again, model)
    assert again.edited_nodes == tuple((edit, *place) for edit, place in enumerate(places))


@pytest.mark.parametrize("bins", [None, 4])
@pytest.mark.parametrize(
    "split", [{"feature": 0, "threshold": 0.123}, {"feature": 4, "categories": [1, 3]}]
)
def test_a_forced_split_is_made_and_all_below_it_is_regrown(split, bins):
    model = trained(DATA, n_estimators=6, max_bins=bins)
    edits = (Edit.at(model, DATA, 2, 0, missing_left=True, **split),)
    edited = trained(DATA, edits, n_estimators=6, max_bins=bins)
    problem = tree_problem(edited, DATA, 2)
    x, rows = DATA.X[DATA.train, split["feature"]], problem.rows_at(0)
    left = np.isnan(x) | (x <= 0.123 if "threshold" in split else np.isin(x, [1, 3]))
    np.testing.assert_array_equal(problem.rows_at(1), np.flatnonzero(left))
    gain = naive_gain(left, targets_of(problem, rows), np.ones(len(rows)))
    assert problem.tree.gain[0] == pytest.approx(gain)
    best_below = max(np.nanmax(problem.candidates(f, problem.rows_at(1)).gains) for f in range(5))
    assert problem.tree.gain[1] == pytest.approx(best_below)
    assert_same(trained(DATA, edits, model.at_stage(2), n_estimators=6, max_bins=bins), edited)


def test_a_split_becomes_a_leaf_and_a_leaf_a_split_past_the_depth():
    model = trained(DATA, n_estimators=3)
    edits = (Edit.at(model, DATA, 0, 1),)
    pruned = trained(DATA, edits, n_estimators=3)
    assert pruned.trees[0].left.tolist() == [1, -1, 3, -1, -1]
    middle = np.median(DATA.X[tree_problem(pruned, DATA, 0).rows_at(4), 3])
    deeper = trained(DATA, (*edits, Edit.at(pruned, DATA, 0, 4, 3, middle)), n_estimators=3)
    assert deeper.trees[0].left.tolist() == [1, -1, 3, -1, 5, -1, -1]
    assert deeper.edited_nodes == ((0, 0, 1), (1, 0, 4))


def test_the_later_of_two_edits_to_a_node_counts():
    model = trained(DATA, n_estimators=2)
    edits = tuple(Edit.at(model, DATA, 0, 0, 3, threshold) for threshold in (0.1, 0.2))
    edited = trained(DATA, edits, n_estimators=2)
    assert (edited.trees[0].threshold[0], edited.edited_nodes) == (0.2, ((1, 0, 0),))


def test_meaningless_edits_are_skipped():
    model = trained(DATA, n_estimators=3)
    deep, root = Edit.at(model, DATA, 1, 1, 3, 0.0), Edit.at(model, DATA, 1, 0, 3, 0.0)
    cases = [
        (DATA, Edit.at(model, DATA, 1, 0, 3, 99.0), {}),  # one side would be empty
        (DATA, replace(root, tree=7), {}),
        (DATA, replace(root, split=replace(root.split, feature="gone")), {}),
        (DATA, root, {"method": "bagging"}),
        (DATA, deep, {"max_bins": 2, "min_samples_leaf": 50}),  # the root asks something else
        (messy(seed=5), root, {}),
    ]
    for data, edit, chosen in cases:
        edited = trained(data, (edit,), n_estimators=3, **chosen)
        assert edited.edited_nodes == ()
        assert_same(edited, trained(data, n_estimators=3, **chosen))


def test_edits_survive_strict_json():
    model = trained(DATA, n_estimators=1)
    for split in ({}, {"feature": 0, "threshold": np.inf}, {"feature": 4, "categories": [2]}):
        edit = Edit.at(model, DATA, 0, 4, **split)
        assert (
            read_edit(
                from_json(
                    StoredEdit, json.loads(json.dumps(asdict(stored_edit(edit)), allow_nan=False))
                )
            )
            == edit
        )
    with pytest.raises(TypeError, match="found 3"):
        from_json(StoredEdit, {**asdict(stored_edit(edit)), "path": [3]})

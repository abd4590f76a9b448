from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gbviz.explain.splits.candidates import search_node
from gbviz.explain.splits.evaluation import evaluate_split
from gbviz.explain.splits.table import split_candidates
from gbviz.explain.stability import bootstrap
from gbviz.io.builtin import load_builtin
from gbviz.model.data.dataset import Dataset
from gbviz.model.edits import Split
from gbviz.text.splits import (
    curve_mark,
    parsed_split,
    rank_text,
    split_entry,
    why_leaf,
)
from gbviz.text.splits.sums import gain_sum, leaf_account
from gbviz.training.replay.tree_problem import tree_problem
from gbviz.utils.errors import GbvizError
from tests.training.helpers import (
    VARIANTS,
    all_partitions,
    messy,
    naive_gain,
    smooth,
    targets_of,
    trained,
)


def searched(data, tree=0, node=0, **chosen):
    data = Dataset.from_arrays(*data) if isinstance(data, tuple) else data
    model = trained(data, **{"n_estimators": tree + 1, **chosen})
    return search_node(tree_problem(model, data, tree), node)


def evaluated(text):
    """The two sides of a sum that is shown."""
    plain = text.split(": ")[-1].replace("−", "-").replace("×", "*").replace(",", "")
    return [eval(side.replace("%", "/100")) for side in plain.split(" = ")]


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.integers(0, 1000), st.integers(0, 3), st.integers(0, 2))
def test_every_candidate_has_the_naive_gain(seed, tree, node):
    X, y = smooth(40, seed=seed)
    X[:, 1] = X[:, 1].round()
    model = trained((X, y), n_estimators=4, learning_rate=0.5)
    nodes = model.trees[tree]
    inside = nodes.subtree(node)[model.apply(X)[:, tree]]
    residuals, here = (model.predict(X, tree) - y)[inside], X[inside]
    expected = {
        (f"x{column}", value): naive_gain(x <= value, residuals[:, None], np.ones(len(x)))
        for column, x in enumerate(here.T)
        for value in np.unique(x)[:-1]
    }
    table = split_candidates(model, X, y, tree, node)
    assert list(table.columns) == ["feature", "threshold", "gain"]
    assert {(f, t): g for f, t, g in table.to_numpy()} == pytest.approx(expected, abs=1e-10)
    assert (np.diff(table["gain"]) <= 1e-12).all()


def test_the_demos_winners_come_first_even_in_its_five_ties():
    data = load_builtin("demo").dataset
    model, X, y, ties = trained(data), data.X[data.train], data.y[data.train], []
    for index, tree in enumerate(model.trees):
        problem = tree_problem(model, data, index)
        for node in np.flatnonzero(tree.left >= 0):
            search = search_node(problem, node)
            assert search.curves[0].best_split == search.own
            if search.tied:
                ties.append((index, node))
                assert [curve_mark(search, c) for c in search.curves[:2]] == ["won tie", "tied"]
                assert "tied for best with" in rank_text(search, evaluate_split(search, search.own))
    assert len(ties) == 5
    for index, node in ties:
        first, second = split_candidates(model, X, y, index, node).iloc[:2].itertuples()
        tree = model.trees[index]
        assert (first.feature, first.threshold) == (f"x{tree.feature[node]}", tree.threshold[node])
        assert first.gain == second.gain == pytest.approx(tree.gain[node], rel=1e-12)


@pytest.mark.parametrize(("classes", "chosen"), VARIANTS)
def test_each_method_explains_its_own_splits_and_leaves(classes, chosen):
    data = messy(classes=classes)
    problem = searched(data, 2, **chosen).problem
    for node in range(min(problem.tree.n_nodes, 15)):
        search = search_node(problem, node)
        if search.own is None:
            shown, value = evaluated(leaf_account(search, 6, 1).sum)[0], problem.tree.values[node]
            assert shown == pytest.approx(value.max(), rel=2e-4, abs=2e-6)
            continue
        assert search.curves[0].best_split == search.own
        evaluation = evaluate_split(search, search.own)
        assert evaluation.gain == pytest.approx(problem.tree.gain[node], rel=1e-9)
        assert evaluation.left.rows == problem.tree.rows[problem.tree.left[node]]
        assert evaluation.refusal == ""
        errors = evaluation.whole.error - evaluation.left.error - evaluation.right.error
        assert errors == pytest.approx(evaluation.gain, abs=1e-9 * evaluation.whole.error)
        left, right = evaluated(gain_sum(search, evaluation)[0].sum)
        assert left == pytest.approx(right, rel=1e-9)


def test_categories_and_missing_sides_reach_the_best_of_all_partitions():
    search = searched(messy())
    problem, rows = search.problem, search.rows
    for curve in search.curves:
        x, targets = problem.data.X[rows, curve.index], targets_of(problem, rows)
        lefts = all_partitions(x, bool(curve.feature.categories))
        best = max(naive_gain(left, targets, np.ones(len(x))) for left in lefts)
        assert curve.gain == pytest.approx(best)
        assert evaluate_split(search, curve.best_split).gain == pytest.approx(best)
        entry = split_entry(curve.best_split, search)
        typed = parsed_split(entry, curve.feature, problem.model)
        typed = replace(typed, missing_left=curve.best_split.missing_left)
        assert evaluate_split(search, typed).gain == pytest.approx(best)
    assert list(search.table().columns)[3:] == ["categories", "missing_left"]


def test_any_subset_of_categories_is_judged_on_training_and_test_rows():
    data = messy()
    evaluation = evaluate_split(
        searched(data), Split("colour", None, ("a", "d"), missing_left=True)
    )
    residuals, x = data.y[data.train].mean() - data.y, data.X[:, 4]
    left, train = np.isin(x, [0, 3]) | np.isnan(x), np.arange(data.n_rows) < data.n_train
    gain = naive_gain(left[train], residuals[train, None], np.ones(data.n_train))
    means = np.where(left, residuals[train & left].mean(), residuals[train & ~left].mean())
    assert evaluation.gain == pytest.approx(gain)
    assert evaluation.test_gain == pytest.approx(
        (residuals**2 - (residuals - means) ** 2)[~train].sum()
    )


def test_refused_candidates_say_why():
    X, y = smooth(300)
    search = searched((X, y), min_samples_leaf=20, max_features=2, max_bins=8)
    sampled, unsampled = search.curves[0], search.curves[-1]
    ordered, edge = np.sort(X[:, sampled.index]), sampled.cuts.rows_left[3]
    for curve, threshold, reason in (
        (sampled, ordered[18], "too few rows"),
        (sampled, ordered[edge], "between bins"),
        (sampled, ordered[edge - 1], ""),
        (unsampled, 0.0, "feature not sampled"),
    ):
        assert evaluate_split(search, Split(curve.feature.name, threshold)).refusal == reason
    model = trained((X, y), n_estimators=1, min_samples_leaf=20, max_features=2)
    counts = split_candidates(model, X, y, refused=True)["refused"].value_counts().to_dict()
    assert counts == {"feature not sampled": 2 * 299, "too few rows": 4 * 19, "": 2 * 261}
    assert len(split_candidates(model, X, y)) == 2 * 261


@pytest.mark.parametrize(
    ("chosen", "words"),
    [
        ({"max_depth": 1}, "only 1 deep"),
        ({"min_samples_split": 11}, "takes 11 rows"),
        ({}, "the same residual"),
    ],
)
def test_a_leaf_says_why_it_is_one(chosen, words):
    x = np.arange(20.0)
    assert words in why_leaf(searched((x[:, None], (x < 10) * 2.5), node=1, **chosen))


def test_a_candidate_has_a_standing_where_the_search_found_nothing():
    flat = searched((np.arange(9.0)[:, None], np.full(9, 2.5)))
    assert "no split has a gain" in rank_text(flat, evaluate_split(flat, Split("x0", 3.0)))
    # No run of categories in the order of their means has three rows on both sides.
    X = pd.DataFrame({"k": list("abbbbbcc")})
    search = searched((X, np.array([0.5, 1, 1, 1, 1, 1, 2, 2])), min_samples_leaf=3)
    assert search.eligible_curves == []
    assert (
        rank_text(search, evaluate_split(search, Split("k", None, ("b",))))
        == "a candidate: the best"
    )


def test_columns_are_matched_by_name_and_bad_input_is_refused():
    X, y = smooth(50)
    frame = pd.DataFrame(X, columns=list("abcd"))
    model = trained((frame, y), n_estimators=2)
    expected = split_candidates(model, frame, y)
    pd.testing.assert_frame_equal(split_candidates(model, frame[list("dcba")], y), expected)
    for arguments, words in (
        ((frame, y, 2), "no tree 2"),
        ((frame, y, 0, 99), "no node 99"),
        ((frame, y, 0.5), "whole number"),
        ((frame, y[:-1]), "y has 49"),
        ((frame[:0], y[:0]), "no rows"),
    ):
        with pytest.raises(GbvizError, match=words):
            split_candidates(model, *arguments)


def test_resampling_tells_a_real_split_from_noise_and_shares_out_ties():
    random = np.random.default_rng(0)
    X, noise = random.normal(size=(200, 6)), random.normal(size=200)
    steps = list(bootstrap(searched((X, 5 * (X[:, 2] > 0.5) + noise))))
    assert [step.done for step in steps] == list(range(10, 101))
    assert steps[-1].wins[2] == 1
    assert np.abs(np.array(steps[-1].thresholds[2]) - 0.5).max() < 0.15
    *_, on_noise = bootstrap(searched((X, noise)))
    assert on_noise.wins.max() < 0.6
    assert on_noise.wins.sum() == pytest.approx(1)
    *_, twins = bootstrap(searched((X[:, [2, 2]], noise)))
    assert twins.wins.tolist() == [0.5, 0.5]

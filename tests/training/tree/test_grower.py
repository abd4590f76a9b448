"""Every node against a brute-force search, on the problem that `replay` says it was given."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gbviz.model.data.dataset import Dataset
from gbviz.model.predict import raw_scores
from gbviz.training.replay.tree_problem import tree_problem
from tests.training.helpers import (
    VARIANTS,
    all_partitions,
    assert_same,
    bin_edges,
    messy,
    naive_gain,
    naive_value,
    smooth,
    targets_of,
    trained,
)


def check_tree(model, data, index):
    problem = tree_problem(model, data, index)
    tree, params = problem.tree, problem.params
    for node in range(min(tree.n_nodes, 25)):
        rows = problem.rows_at(node)
        targets, weights = targets_of(problem, rows), problem.weights[rows]
        assert tree.rows[node] == len(rows) > 0
        assert tree.cover[node] == pytest.approx(weights.sum())
        weights = weights * problem.hessians[rows]
        np.testing.assert_allclose(tree.values[node], naive_value(problem, rows), atol=1e-12)
        sampled = problem.sampled_features(node)
        gains = [
            naive_gain(left, targets, weights, params.l2)
            for feature in sampled
            for left in all_partitions(data.X[rows, feature], data.features[feature].categories)
            if params.min_leaf <= left.sum() <= len(rows) - params.min_leaf
        ]
        if tree.is_leaf(node):
            may_split = (
                len(tree.path_to(node)) <= params.max_depth and np.ptp(targets, axis=0).any()
            )
            assert not (
                may_split and gains and (not (params.l2 or params.newton) or max(gains) > 1e-9)
            )
            continue
        left = np.isin(rows, problem.rows_at(tree.left[node]))
        assert tree.feature[node] in sampled
        assert min(left.sum(), (~left).sum()) >= params.min_leaf
        assert tree.gain[node] == pytest.approx(
            naive_gain(left, targets, weights, params.l2), abs=1e-9
        )
        if not params.random_threshold and (params.min_leaf == 1 or tree.category_start.max() < 0):
            assert tree.gain[node] == pytest.approx(max(gains), abs=1e-9)


@pytest.mark.parametrize(
    ("classes", "chosen"),
    [*VARIANTS, (0, {"method": "extra_trees"}), (3, {"method": "extra_trees"})],
)
def test_each_split_is_the_best_and_has_its_true_gain(classes, chosen):
    data = messy(classes=classes)
    model = trained(data, n_estimators=4, **chosen)
    for index in (0, len(model.trees) - 1):
        check_tree(model, data, index)


CELLS = st.sampled_from([np.nan, np.inf, -np.inf, 0.0, -0.0, 1.0, 1.0 + 2e-16, 2.0, 1e308, 5e-324])


@settings(derandomize=True, deadline=None, max_examples=120)
@given(
    st.lists(st.tuples(CELLS, CELLS, st.integers(-2, 2)), min_size=1, max_size=12),
    st.sampled_from(["gradient_boosting", "random_forest", "extra_trees", "adaboost"]),
    st.sampled_from(["observed", "midpoint"]),
    st.sampled_from([None, 16]),
)
def test_awkward_cells(rows, method, threshold, bins):
    table = np.array(rows)
    data = Dataset.from_arrays(table[:, :2], table[:, 2], "regression")
    model = trained(
        data, method=method, threshold=threshold, max_bins=bins, n_estimators=2, max_depth=None
    )
    check_tree(model, data, len(model.trees) - 1)


@pytest.mark.parametrize("method", ["gradient_boosting", "random_forest"])
@pytest.mark.parametrize(("scale", "shift"), [(1, 2.0**30), (2.0**-30, 0), (2.0**300, 0)])
def test_gains_at_any_scale(method, scale, shift):
    X, y = (np.round(values * 2**20) / 2**20 for values in smooth(256))
    plain, moved = (
        trained((X * a + b, y * a + b), method=method, n_estimators=1, max_depth=4).trees[0]
        for a, b in ((1, 0), (scale, shift))
    )
    np.testing.assert_array_equal(moved.rows, plain.rows)
    np.testing.assert_allclose(moved.gain, plain.gain * scale**2, rtol=1e-9)


@pytest.mark.parametrize("method", ["gradient_boosting", "bagging"])
def test_a_huge_step_does_not_drown_the_detail_beside_it(method):
    X, y = smooth(2000)
    y = y * 1e-3 + 1e9 * (X[:, 3] > 0)
    data = Dataset.from_arrays(X, y)
    problem = tree_problem(trained(data, method=method, n_estimators=1), data, 0)
    rows = problem.rows_at(1)
    targets = targets_of(problem, rows) - problem.targets[rows[0]]
    left = np.isin(rows, problem.rows_at(3))
    expected = naive_gain(left, targets, problem.weights[rows])
    assert problem.tree.gain[1] == pytest.approx(expected, rel=1e-9, abs=0)


def test_enough_bins_are_an_exact_search():
    data = messy()
    for threshold in ("observed", "midpoint"):
        exact, binned = (trained(data, threshold=threshold, max_bins=bins) for bins in (None, 256))
        assert_same(exact, binned)


def test_bins_are_even_and_hold_every_threshold():
    X, y = smooth(1000)
    X[:600, 1] = 0
    data = Dataset.from_arrays(X, y)
    model = trained(data, max_bins=10)
    problem, nodes = tree_problem(model, data, 0), model.trees.nodes
    assert np.bincount(np.searchsorted(bin_edges(problem, 0), X[:, 0])).tolist() == [100] * 10
    assert len(bin_edges(problem, 1)) >= 9
    for feature in range(4):
        assert np.isin(nodes.threshold[nodes.feature == feature], bin_edges(problem, feature)).all()


@pytest.mark.parametrize("n_low", [3, 7])
def test_what_training_never_saw_goes_to_the_larger_child(n_low):
    y = (np.arange(10) >= n_low) * 5.0
    tables = {
        np.nan: pd.DataFrame({"x": np.arange(10.0)}),
        "new": pd.DataFrame({"x": np.where(y > 0, "high", "low")}),
    }
    for unseen, X in tables.items():
        model = trained((X, y, "regression"), n_estimators=1, learning_rate=1.0)
        assert model.predict(pd.DataFrame({"x": [unseen]})) == pytest.approx(np.median(y))


def test_a_left_set_lists_only_categories_seen_at_its_node():
    data = messy()
    problem = tree_problem(trained(data, method="random_forest", n_estimators=1), data, 0)
    nodes = np.flatnonzero(problem.tree.category_start >= 0)
    assert len(nodes) > 3
    for node in nodes:
        seen = data.X[problem.rows_at(node), 4]
        assert np.isin(problem.tree.left_categories(node, 5), seen).all()
        assert not problem.tree.missing_left[node]


@pytest.mark.parametrize("method", ["bagging", "extra_trees"])
def test_thousands_of_categories_are_told_apart(method):
    y = np.random.default_rng(0).normal(size=5000)
    X = pd.DataFrame({"id": [f"row {row}" for row in range(5000)]})
    model = trained((X, y), method=method, bootstrap=False, n_estimators=1)
    np.testing.assert_array_equal(model.predict(X), y)


@pytest.mark.parametrize("seed", range(12))
def test_skipping_blocks_of_cuts_misses_no_better_one(seed):
    random = np.random.default_rng(seed)
    X = random.normal(size=(4000, 3))
    y = X[:, 0] * (seed % 3) + random.standard_t(2, len(X)) + 1e9 * (seed % 4 == 0)
    X[random.random(X.shape) < 0.2 * (seed % 2)] = np.nan
    data = Dataset.from_arrays(X, y)
    model = trained(data, max_depth=2, l2_regularization=50.0 * (seed > 7), learning_rate=0.5)
    for index, tree in enumerate(model.trees):
        problem = tree_problem(model, data, index)
        for node in np.flatnonzero(tree.left >= 0):
            every_cut = [problem.candidates(f, problem.rows_at(node)).gains for f in range(3)]
            assert tree.gain[node] == pytest.approx(np.nanmax(np.vstack(every_cut)), rel=1e-9)


@pytest.mark.parametrize("effects", ["even", "one far off", "few values", "all alike"])
@pytest.mark.parametrize("count", [2, 9, 200, 700])
def test_many_categories_are_cut_in_the_order_of_their_means(effects, count):
    random = np.random.default_rng(count)
    means = {
        "even": random.normal(size=count),
        "one far off": np.append(1e7, random.normal(size=count - 1)),
        "few values": random.permutation(count) % 3 * 1.0,
        "all alike": np.zeros(count),
    }[effects]
    codes = np.repeat(np.arange(count), 2)
    y = means[codes] + np.tile([-0.5, 0.5], count)
    names = np.array([f"c{code:03}" for code in range(count)])
    model = trained((pd.DataFrame({"c": names[codes]}), y), n_estimators=1, max_depth=1)
    ranks, ones = np.argsort(np.argsort(means))[codes], np.ones(len(y))
    best = max(naive_gain(ranks < cut, y[:, None], ones) for cut in range(1, count))
    tree = model.trees[0]
    assert tree.gain[0] == pytest.approx(best, rel=1e-12, abs=1e-9)
    if best > 1e-9:
        left = raw_scores(model, np.arange(count, dtype=float)[codes, None])[:, 0]
        assert naive_gain(left == left[0], y[:, None], ones) == pytest.approx(best)


@pytest.mark.parametrize("n_missing", [0, 3])
@pytest.mark.parametrize("rows", [8, 9, 10, 17, 18, 35])
def test_a_step_is_found_at_every_place_among_the_cuts(rows, n_missing):
    x = np.append(np.arange(rows, dtype=float), [np.nan] * n_missing)
    for last in range(rows - (not n_missing)):
        for missing_left in (False, True) if n_missing and last < rows - 1 else (False,):
            y = np.where(np.isnan(x), missing_left, x <= last) + 0.5
            tree = trained((x[:, None], y), n_estimators=1, max_depth=1).trees[0]
            assert tree.rows[1] == (y > 1).sum()
            assert tree.gain[0] == pytest.approx(len(y) * y.var())

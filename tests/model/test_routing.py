import numpy as np
import pytest
from hypothesis import given

from gbviz.model.predict import add_rounds, start_sums
from gbviz.model.tree import Trees, leaves_under
from tests.explain.random_models import (
    examples,
    leaf_of,
    random_model,
    random_rows,
    random_tree,
    seeds,
)


@pytest.mark.parametrize("n_rows", [0, 1, 31, 32, 513, 600])
@given(seed=seeds)
@examples(5)
def test_leaves_match_a_plain_walk(n_rows, seed):
    rng = np.random.default_rng(seed)
    trees = Trees.join([random_tree(rng, depth) for depth in (0, 1, 2, 3, 7)])
    X = random_rows(rng, n_rows)
    leaves = leaves_under(trees.nodes, trees.roots, X)
    for column, tree in zip(leaves.T, trees, strict=True):
        assert column.tolist() == [leaf_of(tree, x) for x in X]


@pytest.mark.parametrize("n_rows", [700, 3000])
def test_a_tree_too_large_to_sweep_matches_a_plain_walk(n_rows):
    rng = np.random.default_rng(0)
    tree, X = random_tree(rng, 12, split_chance=1), random_rows(rng, n_rows)
    assert tree.apply(X).tolist() == [leaf_of(tree, x) for x in X]


@pytest.mark.parametrize("kind", ["boosting", "multiclass", "class forest"])
def test_sums_are_added_tree_after_tree_to_the_last_bit(kind):
    rng = np.random.default_rng(1)
    model, X = random_model(rng, kind, rounds=8), random_rows(rng, 530)
    expected, sums = start_sums(model, X), start_sums(model, X)
    for tree, weight, output in zip(model.trees, model.weights, model.outputs, strict=True):
        values = tree.values[[leaf_of(tree, x) for x in X]]
        expected[:, output : output + values.shape[1]] += weight * values
    add_rounds(model, sums, X, 0, 3)
    add_rounds(model, sums, X, 3, 8)
    np.testing.assert_array_equal(sums, expected)

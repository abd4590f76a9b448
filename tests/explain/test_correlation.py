from dataclasses import replace

import numpy as np
import pytest

from gbviz.explain import correlation
from gbviz.explain.correlation import correlate_trees, tree_correlation
from gbviz.utils.errors import GbvizError
from tests.explain.random_models import KINDS, random_model, random_rows


@pytest.mark.parametrize("kind", KINDS)
def test_the_matrix_matches_numpy_and_constant_trees_stand_apart(kind, monkeypatch):
    monkeypatch.setattr(correlation, "_BLOCK_CELLS", 1000)
    rng = np.random.default_rng(0)
    model, X = random_model(rng, kind, rounds=15), random_rows(rng, 200)
    answers = np.array([tree.values[tree.apply(X)] for tree in model.trees])
    if kind == "vote":
        answers = np.eye(3)[answers.argmax(axis=2)]
    varies = np.ptp(answers, axis=1).any(axis=1)
    centred = (answers - answers.mean(axis=1, keepdims=True)).reshape(len(answers), -1)
    among_varying, expected = np.corrcoef(centred[varies]), np.eye(len(answers))
    expected[np.ix_(varies, varies)] = among_varying

    result = correlate_trees(model, X)
    assert 0 < result.constant.sum() == (~varies).sum()
    np.testing.assert_allclose(result.matrix, expected, atol=1e-12)
    pairs = among_varying[np.triu_indices(varies.sum(), 1)]
    assert result.summary() == pytest.approx((pairs.mean(), pairs.std()))


def test_a_large_offset_costs_no_digits():
    rng = np.random.default_rng(0)
    model, X = random_model(rng, "forest", rounds=8), random_rows(rng, 100)
    nodes = replace(model.trees.nodes, values=model.trees.nodes.values + 1e9)
    moved = replace(model, trees=replace(model.trees, nodes=nodes))
    expected = correlate_trees(model, X).matrix
    np.testing.assert_allclose(correlate_trees(moved, X).matrix, expected, atol=1e-5)


def test_one_row_no_trees_and_too_many(monkeypatch):
    model, row = random_model(np.random.default_rng(0), "forest"), [[0, 1, 2, 3, "red"]]
    np.testing.assert_array_equal(tree_correlation(model, row), np.eye(3))
    assert tree_correlation(model.at_stage(0), row).shape == (0, 0)
    assert np.isnan(correlate_trees(model, np.zeros((1, 5))).summary()).all()
    monkeypatch.setattr(correlation, "MAX_CORRELATED_TREES", 2)
    with pytest.raises(GbvizError, match="limited to 2 trees"):
        tree_correlation(model, row)

from dataclasses import replace
from itertools import combinations
from math import comb

import numpy as np
import pytest
from hypothesis import given

from gbviz.explain.effects.shap import ShapExplainer, expected_value, shap_values
from gbviz.model.origin import Origin
from gbviz.model.predict import Combine, raw_scores, scored_values
from gbviz.utils.errors import GbvizError
from tests.explain.random_models import (
    KINDS,
    examples,
    next_node,
    random_model,
    random_rows,
    seeds,
)

SUMS = [kind for kind in KINDS if kind != "median"]


def worth(model, trees, x, known):
    """The raw score when only the `known` features are followed, and the rest averaged."""

    def average(tree, root, node):
        if tree.is_leaf(node):
            return scored_values(model)[root + node]
        if tree.feature[node] in known:
            return average(tree, root, next_node(tree, node, x))
        children = [tree.left[node], tree.right[node]]
        cover = tree.cover[children] if tree.cover[node] else None
        return np.average([average(tree, root, child) for child in children], 0, cover)

    total = model.base * model.is_additive
    for index, tree in enumerate(trees):
        values, output = average(tree, model.trees.roots[index], 0), model.outputs[index]
        total[output : output + len(values)] += model.weights[index] * values
    return total if model.combine is Combine.SUM else total / model.weights.sum()


def shapley_by_definition(model, x):
    n, trees = len(x), list(model.trees)
    subsets = [frozenset(s) for size in range(n + 1) for s in combinations(range(n), size)]
    worths = {known: worth(model, trees, x, known) for known in subsets}
    return [
        sum(
            (worths[s | {i}] - worths[s]) / (n * comb(n - 1, len(s))) for s in subsets if i not in s
        )
        for i in range(n)
    ]


@pytest.mark.parametrize("kind", SUMS)
@given(seed=seeds)
@examples(6)
def test_values_are_shapley_values(kind, seed):
    rng = np.random.default_rng(seed)
    model, X = random_model(rng, kind, depth=6, rounds=2), random_rows(rng, 2)
    expected = [shapley_by_definition(model, x) for x in X]
    np.testing.assert_allclose(ShapExplainer(model).explain(X), expected, atol=1e-12)


@pytest.mark.parametrize("kind", SUMS)
@pytest.mark.parametrize("stage", [0, 1, 5])
def test_values_add_up_to_the_raw_score_at_any_stage(kind, stage, monkeypatch):
    monkeypatch.setattr("gbviz.explain.effects.shap._GROUP_NODES", 100)
    monkeypatch.setattr("gbviz.explain.effects.shap._STEPS_PER_PIECE", 26_000)
    rng = np.random.default_rng(0)
    model, X = random_model(rng, kind, depth=9, rounds=5), random_rows(rng, 300)
    explainer = ShapExplainer(model.at_stage(stage))
    values = explainer.explain(X)
    raw = explainer.expected + values.sum(axis=1)
    np.testing.assert_allclose(raw, raw_scores(model, X, stage), atol=1e-12)
    np.testing.assert_array_equal(explainer.explain(X[200:201])[0], values[200])


@pytest.mark.parametrize(("kind", "shape"), [("binary", (1, 5)), ("multiclass", (1, 5, 3))])
def test_tables_stop_at_the_default_stage(kind, shape):
    model = random_model(np.random.default_rng(2), kind, rounds=6)
    model = replace(model, origin=Origin("XGBoost", default_stage=3))
    table = {"colour": ["red"], "d": [1], "c": [None], "b": [0.5], "a": [-1]}
    values = shap_values(model, table)
    assert values.shape == shape
    np.testing.assert_allclose(expected_value(model) + values.sum(1), model.predict_raw(table))


def test_a_median_is_refused():
    with pytest.raises(GbvizError, match="weighted median"):
        shap_values(random_model(np.random.default_rng(0), "median"), np.zeros((1, 5)))

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from gbviz.explain.effects.interactions import interactions, rank_interactions
from gbviz.model.predict import raw_scores
from tests.explain.random_models import KINDS, random_model, random_rows


def strength_by_definition(model, X, first, second):
    n = len(X)
    changed = np.tile(X, (n, n, 1, 1))
    changed[..., first] = X[:, first, None, None]
    changed[..., second] = X[:, second, None]
    joint = raw_scores(model, changed.reshape(-1, 5)).reshape(n, n, n, -1).mean(axis=2)
    beyond = joint - joint.mean(0) - joint.mean(1, keepdims=True) + joint.mean((0, 1))
    return np.sqrt(np.mean(beyond**2))


@pytest.mark.parametrize("kind", KINDS)
def test_strengths_follow_the_definition_and_no_pair_is_missed(kind):
    rng = np.random.default_rng(5)
    model, X = random_model(rng, kind, depth=3, rounds=12), random_rows(rng, 20)
    ranked = rank_interactions(model, X)
    strengths = [pair.strength for pair in ranked]
    assert strengths == sorted(strengths, reverse=True)
    assert strengths[0] > 0.001
    found = {pair[:2]: pair.strength for pair in ranked}
    for pair in combinations(range(5), 2):
        expected = strength_by_definition(model, X, *pair)
        assert found.get(pair, 0) == pytest.approx(expected, abs=1e-12)


def test_unrecorded_gains_change_nothing():
    rng = np.random.default_rng(5)
    model, X = random_model(rng, "boosting", rounds=5), random_rows(rng, 20)
    nodes = replace(model.trees.nodes, gain=model.trees.nodes.gain * np.nan)
    without = replace(model, trees=replace(model.trees, nodes=nodes))
    assert sorted(rank_interactions(without, X)) == sorted(rank_interactions(model, X))


@pytest.mark.parametrize("stage", [0, 9])
def test_stumps_have_no_interactions_even_behind_a_link(stage):
    model = random_model(np.random.default_rng(0), "binary", depth=1, rounds=9).at_stage(stage)
    table = interactions(model, [[0, 1, 2, 3, "red"]])
    assert (len(table), list(table)) == (0, ["first", "second", "strength"])

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import accuracy_score, r2_score

from gbviz.explain.importances import (
    importances,
    importances_by_stage,
    permutation_importances,
    score_drops,
)
from gbviz.model.ensemble import Origin
from gbviz.model.errors import GbvizError
from tests.explain.random_models import KINDS, random_model, random_rows

ROWS = [[0, 1, 2, 3, "red"], [1, 0, -1, 0, "blue"]]


@pytest.mark.parametrize("model_kind", KINDS)
@pytest.mark.parametrize("kind", ["gain", "splits"])
def test_the_build_up_passes_through_every_stage(model_kind, kind):
    model = random_model(np.random.default_rng(1), model_kind, rounds=6)
    built_up = importances_by_stage(model, kind)
    np.testing.assert_allclose(built_up, [importances(model.at_stage(k), kind) for k in range(7)])
    assert built_up[0].tolist() == [0] * 5
    assert built_up[-1].sum() == pytest.approx(1)
    stopped = replace(model, origin=Origin("XGBoost", default_stage=3))
    np.testing.assert_allclose(importances(stopped, kind), built_up[3])


def test_splits_are_counted_by_name():
    model = random_model(np.random.default_rng(1), "vote", rounds=6)
    asked = [feature for tree in model.trees for feature in tree.feature if feature >= 0]
    assert importances(model, "splits")["colour"] == asked.count(4) / len(asked)


def test_unknown_kinds_are_refused():
    model = random_model(np.random.default_rng(1), "boosting")
    with pytest.raises(GbvizError, match="not 'weight'"):
        importances(model, "weight")


@pytest.mark.parametrize("kind", KINDS)
def test_drops_match_shuffling_by_hand(kind):
    rng = np.random.default_rng(2)
    model, X = random_model(rng, kind), random_rows(rng, 60)
    y = rng.integers(0, len(model.target.classes) or 9, 60).astype(float)
    metric = accuracy_score if model.target.classes else r2_score

    def score(feature, order):
        shuffled = X.copy()
        shuffled[:, feature] = X[order, feature]
        return metric(y, model.decide(model.respond(model.raw(shuffled))))

    generator = np.random.default_rng(7)
    orders = [generator.permutation(60) for _ in range(2)]
    expected = [[score(0, slice(None)) - score(f, order) for order in orders] for f in range(5)]
    np.testing.assert_allclose(score_drops(model, X, y, 2, 7), expected, atol=1e-12)


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        ([1, 1], {}, "all the same"),
        ([1, 2, 3], {}, "X has 2 rows, but y has 3"),
        ([1, 2], {"n_repeats": 0}, "n_repeats must be from 1"),
        ([1, 2], {"random_state": -1}, "random_state must be"),
    ],
)
def test_bad_requests_for_shuffling_are_named(y, options, message):
    model = random_model(np.random.default_rng(0), "boosting")
    with pytest.raises(GbvizError, match=message):
        permutation_importances(model, ROWS, y, **options)

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import accuracy_score, log_loss, r2_score

import gbviz
from gbviz.explain.effects.importances import (
    importances,
    importances_by_stage,
    permutation_importances,
    score_drops,
)
from gbviz.explain.scores.catalog import Purpose, score_named
from gbviz.explain.scores.outcomes import ScoredRows
from gbviz.model.origin import Origin
from gbviz.model.predict import apply_link, decide, raw_scores
from gbviz.utils.arrays import frozen
from gbviz.utils.errors import GbvizError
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
        return metric(y, decide(model, apply_link(model, raw_scores(model, shuffled))))

    generator = np.random.default_rng(7)
    orders = [generator.permutation(60) for _ in range(2)]
    expected = [[score(0, slice(None)) - score(f, order) for order in orders] for f in range(5)]
    rows = ScoredRows(slice(None), frozen(y), None, len(model.target.classes))
    chosen = score_named(Purpose.of(model), "accuracy" if model.target.classes else "r2")
    drops = score_drops(model, X, rows, chosen, 2, 7)
    np.testing.assert_allclose(drops, expected, atol=1e-12)


def rare_class(seed):
    """6% positives, which only the first two of 20 features make likelier."""
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 6, (3000, 20)).astype(float)
    return X, rng.random(3000) < 1 / (1 + np.exp(4.9 - 0.5 * X[:, 0] - 0.2 * X[:, 1]))


@pytest.mark.parametrize("method", ["gradient_boosting", "random_forest", "adaboost"])
@pytest.mark.parametrize("seed", range(3))
def test_the_strongest_feature_leads_though_its_class_is_rare(method, seed):
    X, y = rare_class(seed)
    model = gbviz.train(X[:2000], y[:2000], method=method, n_estimators=50)
    assert permutation_importances(model, X[2000:], y[2000:])["mean"].idxmax() == "x0"


@pytest.mark.parametrize("n_classes", [2, 3])
def test_classifiers_are_measured_by_log_loss(n_classes):
    X, y = rare_class(0)
    y = y + 2 * (n_classes == 3) * (~y & (X[:, 2] > 3))
    model, shuffled = gbviz.train(X, y, n_estimators=20), X.copy()
    shuffled[:, 0] = X[np.random.default_rng(0).permutation(len(X)), 0]
    rise = log_loss(y, model.predict_proba(shuffled)) - log_loss(y, model.predict_proba(X))
    assert permutation_importances(model, X, y, 1)["mean"]["x0"] == pytest.approx(rise)


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        ([1, 1], {}, "all the same"),
        ([1, 2, 3], {}, "X has 2 rows, but y has 3"),
        ([1, 2], {"scoring": "accuracy"}, "scoring must be 'rmse', 'mae', 'r2' or 'within'"),
        ([1, 2], {"n_repeats": 0}, "n_repeats must be from 1"),
        ([1, 2], {"random_state": -1}, "random_state must be"),
    ],
)
def test_bad_requests_for_shuffling_are_named(y, options, message):
    model = random_model(np.random.default_rng(0), "boosting")
    with pytest.raises(GbvizError, match=message):
        permutation_importances(model, ROWS, y, **options)

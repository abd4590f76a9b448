from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given

from gbviz.explain.effects.dependence import grid_for, mean_response, partial_dependence, row_curves
from gbviz.model.origin import Origin
from gbviz.model.predict import apply_link, raw_scores
from gbviz.utils.errors import GbvizError
from tests.explain.random_models import (
    FEATURES,
    KINDS,
    examples,
    random_model,
    random_rows,
    seeds,
)

TABLE = pd.DataFrame({"colour": ["red", None], "a": [0, 2], "b": 1, "c": [np.nan, -1], "d": 0.5})


def substituted(model, X, features, grids):
    """(rows, *grid sizes, outputs) by changing the rows and predicting."""
    responses = []
    for point in product(*grids):
        changed = X.copy()
        changed[:, features] = point
        responses.append(apply_link(model, raw_scores(model, changed)))
    return np.stack(responses, axis=1).reshape(len(X), *map(len, grids), -1)


@pytest.mark.parametrize("kind", KINDS)
@given(seed=seeds)
@examples(15)
def test_any_grid_matches_substitution(kind, seed):
    rng = np.random.default_rng(seed)
    model = random_model(rng, kind, depth=7).at_stage(int(rng.choice([0, 2, 3, 3])))
    X, pair = random_rows(rng, rng.choice([1, 40])), rng.choice(5, 2, replace=False).tolist()
    grids = [random_rows(rng, rng.integers(1, 8))[:, feature] for feature in pair]
    curves = substituted(model, X, pair[:1], grids[:1])
    np.testing.assert_allclose(row_curves(model, X, pair[0], grids[0]), curves, atol=1e-12)
    np.testing.assert_allclose(
        mean_response(model, X, pair[:1], grids[:1]), curves.mean(axis=0), atol=1e-12
    )
    surface = substituted(model, X, pair, grids).mean(axis=0)
    np.testing.assert_allclose(mean_response(model, X, pair, grids), surface, atol=1e-12)


@pytest.mark.parametrize("kind", ["boosting", "multiclass", "median"])
def test_many_rows_give_the_same_bits_on_any_number_of_threads(kind, monkeypatch):
    rng = np.random.default_rng(3)
    model, X, grid = random_model(rng, kind), random_rows(rng, 7000), np.linspace(-3, 3, 9)
    results = []
    for threads in "13":
        monkeypatch.setenv("GBVIZ_THREADS", threads)
        results.append(mean_response(model, X, [1], [grid]))
    np.testing.assert_array_equal(*results)
    np.testing.assert_allclose(results[0], substituted(model, X, [1], [grid]).mean(axis=0))


def test_features_and_categories_go_by_name_at_the_default_stage():
    model = random_model(np.random.default_rng(4), "binary", rounds=20)
    model = replace(model, origin=Origin("XGBoost", default_stage=12))
    colours, values = ["red", "blue", None], [1, -1]
    expected = [
        [model.predict_proba(TABLE.assign(colour=colour, a=a))[:, 1].mean() for a in values]
        for colour in colours
    ]
    surface = partial_dependence(model, TABLE, ("colour", 0), (colours, values))
    np.testing.assert_allclose(surface, expected)


@pytest.mark.parametrize(
    ("feature", "grid", "message"),
    [
        ("e", [1], "no feature 'e'"),
        (5, [1], "no feature 5"),
        (("a", 0), ([1], [1]), "different features"),
        (("a", "b", "c"), ([1], [1], [1]), "one feature, or a pair"),
        (("a", "b"), [1, 2, 3], "pair of grids"),
        (("a", "b"), [1, 2], "list of one value or more"),
        (("a", "b"), (range(2000), range(2000)), "limit is 1,000,000"),
        ("a", [], "list of one value or more"),
        ("a", ["high"], "should hold numbers"),
        ("colour", ["red", "pink"], "no category 'pink'"),
    ],
)
def test_bad_requests_are_named(feature, grid, message):
    with pytest.raises(GbvizError, match=message):
        partial_dependence(random_model(np.random.default_rng(0), "boosting"), TABLE, feature, grid)


def test_no_rows_are_refused():
    with pytest.raises(GbvizError, match="no rows"):
        partial_dependence(random_model(np.random.default_rng(0), "forest"), TABLE[:0], "a", [1])


@pytest.mark.parametrize("kind", ["boosting", "multiclass"])
def test_without_a_grid_missing_values_get_the_last_point(kind):
    model = random_model(np.random.default_rng(4), kind, rounds=20)
    predict = model.predict_proba if model.target.classes else model.predict
    for name, points in ("colour", ["blue", "green", "red", np.nan]), ("c", [-1, np.nan]):
        curve = partial_dependence(model, TABLE, name)
        assert curve.index.equals(pd.Index(points))
        np.testing.assert_allclose(
            curve, [predict(TABLE.assign(**{name: point})).mean(axis=0) for point in points]
        )
    surface = partial_dependence(model, TABLE, ("a", "c"))
    assert surface.index.names == ["a", "c"] and len(surface) == 4
    np.testing.assert_allclose(surface.iloc[1], predict(TABLE.assign(a=0, c=np.nan)).mean(axis=0))


def test_default_grids():
    assert grid_for(FEATURES[4], np.zeros(3)).tolist() == [0, 1, 2]
    assert grid_for(FEATURES[0], np.array([3, 1, 3, np.inf])).tolist() == [1, 3]
    np.testing.assert_array_equal(grid_for(FEATURES[0], np.array([3, np.nan, 1])), [1, 3, np.nan])
    assert np.isnan(grid_for(FEATURES[0], np.array([np.nan]))).tolist() == [True]
    with_outlier = np.append(np.arange(1000.0), 1e9)
    np.testing.assert_allclose(grid_for(FEATURES[0], with_outlier, 3), [5, 500, 995])
    nearly_constant = np.append(np.zeros(1000), [1, 2, 3, 4])
    assert grid_for(FEATURES[0], nearly_constant, 3).tolist() == [0, 2, 4]

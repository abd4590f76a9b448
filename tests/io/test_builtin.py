from dataclasses import replace

import numpy as np
import pytest
from sklearn import datasets

from gbviz.io.builtin import BUILTINS, BY_HAND, image_shape, load_builtin, true_function
from gbviz.io.builtin.generated import GENERATORS
from gbviz.io.preparation.recipe import Recipe
from gbviz.utils.errors import GbvizError


@pytest.mark.parametrize("key", BUILTINS)
def test_every_set_uses_all_its_columns_and_has_test_rows(key):
    source = load_builtin(key)
    dataset = source.dataset
    assert (source.builtin, source.notes) == (key, ())
    assert len(dataset.features) == source.table.shape[1] - 1
    assert (dataset.n_test > 0) == (key not in BY_HAND)
    assert image_shape(dataset.features) == ((8, 8) if key.startswith("digits") else None)
    assert (true_function(source) is not None) == (key in GENERATORS)
    np.testing.assert_array_equal(load_builtin(key).dataset.X, dataset.X)


def test_the_demo_keeps_its_own_split():
    dataset = load_builtin("demo").dataset
    assert (dataset.n_train, dataset.n_test) == (200, 40)
    assert [feature.name for feature in dataset.features] == ["x0", "x1", "x2", "x3", "x4"]
    assert (dataset.X[0, 0], dataset.y[0], dataset.y[200]) == (-0.166, 0.484, 0.1935)


def test_digits_are_scikit_learn_s():
    X, y = datasets.load_digits(return_X_y=True)
    for key, labels in [("digits", y), ("digits_odd_even", y % 2)]:
        source = load_builtin(key)
        np.testing.assert_array_equal(source.dataset.X, X[source.table_rows])
        np.testing.assert_array_equal(source.dataset.y, labels[source.table_rows])
    assert source.dataset.target.classes == ("even", "odd")


def test_the_known_function_trains_on_the_documented_rows():
    g = np.random.RandomState(2)
    X = g.rand(800, 8)
    x0, x1, x2, x3, x4 = X.T[:5]
    y = 10 * x0 * x1 + 20 * (x2 - 0.5) ** 2 + 10 * x3 + 10 * x4 + 0.2 * g.randn(800)
    dataset = load_builtin("known_function").dataset
    np.testing.assert_array_equal(dataset.X[dataset.train], X)
    np.testing.assert_array_equal(dataset.y[dataset.train], y)


@pytest.mark.parametrize("key", GENERATORS)
def test_without_noise_the_data_is_the_true_function(key):
    source = load_builtin(key, rows=200, noise=0)
    dataset = source.dataset
    differing = np.count_nonzero(true_function(source)(dataset.X) != dataset.y)
    assert dataset.n_train == 200
    assert differing == (15 if key == "outliers" else 0)
    assert np.ptp(dataset.y) > 0.9


def test_the_true_function_goes_when_the_columns_change():
    source = load_builtin("hill")
    assert true_function(replace(source, recipe=Recipe("x0"))) is None
    assert true_function(replace(source, recipe=Recipe("y", roles={"x0": "ignored"}))) is None


@pytest.mark.parametrize(
    ("key", "parameters", "cause"),
    [
        ("iris", {}, "no built-in data set 'iris'"),
        ("demo", {"rows": 5}, "no parameter 'rows'"),
        ("sine", {"rows": 20.5}, "whole number"),
        ("sine", {"noise": float("nan")}, "from 0 to 1"),
        ("known_function", {"rows": 10**6, "features": 100}, "at most"),
    ],
)
def test_refusals(key, parameters, cause):
    with pytest.raises(GbvizError, match=cause):
        load_builtin(key, **parameters)

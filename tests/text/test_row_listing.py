import numpy as np
import pandas as pd
import pytest

from gbviz.explain.stages.recorder import history_of
from gbviz.io.builtin import load_builtin
from gbviz.model.settings import METHODS, Settings
from gbviz.text.row_listing import ACTUAL, PREDICTION, RESIDUAL, RowListing
from gbviz.training.fit import fit_all


def listed(name, method, stage, sign=1):
    source = load_builtin(name)
    data = source.dataset
    model = fit_all(data, Settings.of(data.target.task, method=method, n_estimators=8))
    return RowListing(history_of(model, data), stage, sign), model, source.cells()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("stage", [0, 5])
def test_values_are_those_of_predict(method, stage):
    listing, model, table = listed("diabetes", method, stage, sign=-1)
    expected, rows = model.predict(table, stage), np.array([400, 3, 17])
    np.testing.assert_array_equal(listing.values(PREDICTION), expected)
    np.testing.assert_array_equal(listing.values(PREDICTION, rows), expected[rows])
    np.testing.assert_array_equal(listing.values(RESIDUAL), table["target"] - expected)


def test_classes_are_shown_by_name_with_their_chance():
    listing, model, table = listed("penguins", "gradient_boosting", 6)
    chances = model.predict_proba(table, 6).max(axis=1)
    expected = [f"{c} ({p:.1%})" for c, p in zip(model.predict(table, 6), chances, strict=True)]
    assert [listing.text(PREDICTION, v) for v in listing.values(PREDICTION)] == expected
    assert [listing.text(ACTUAL, v) for v in listing.values(ACTUAL)] == list(table["species"])


@pytest.mark.parametrize("descending", [False, True])
def test_order_is_that_of_pandas_with_missing_values_last(descending):
    listing, model, table = listed("penguins", "bagging", 2)
    mask = np.arange(len(table)) % 3 != 1
    assert pd.isna(table[mask]).any(axis=None)
    for column, feature in enumerate(model.features):
        expected = table[mask].sort_values(feature.name, ascending=not descending, kind="stable")
        np.testing.assert_array_equal(listing.order(column, descending, mask), expected.index)

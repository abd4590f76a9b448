"""A folded split reads in the user's units, and what it says is true of every row."""

import numpy as np
import pytest
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, PolynomialFeatures

from gbviz.io.importers import import_model
from gbviz.state.files.opening import open_objects
from gbviz.text.rule_listing import rule_listing
from gbviz.text.rules import rule_parts, rule_text
from tests.io.importers.pipeline.cases import columns, houses, lgb, usual, xgb
from tests.text import rule_reader

X, y = houses()


@pytest.mark.parametrize("last", [xgb(), lgb()], ids=["xgboost", "lightgbm"])
def test_thresholds_have_their_columns_decimals(last):
    opened = open_objects(usual(last).fit(X, y), X, y)
    model, data = opened.model, opened.document.source.dataset
    for tree in model.trees:
        for node in np.flatnonzero(~np.isnan(tree.threshold)):
            name, test = rule_parts(model, tree, node, data)
            if test != "is 0":
                number = float(test.removeprefix("≤ ").replace(",", ""))
                assert number == round(number, int(name == "frontage"))
                assert ((X[name] <= number) == (X[name] <= tree.threshold[node])).all()


def test_a_typed_value_between_two_whole_numbers_is_on_its_own_side():
    opened = open_objects(usual(xgb(max_depth=1)).fit(X, 1.0 * (X.rooms > 4)), X)
    model, data = opened.model, opened.document.source.dataset
    assert rule_text(model, model.trees[0], 0, data) == "rooms ≤ 4"
    assert rule_parts(model, model.trees[0], 0, data, np.full(6, 4.5)) == ("rooms", "≤ 4.99")


def test_without_rows_a_threshold_has_six_digits_at_most():
    opened = open_objects(usual(xgb(max_depth=1)).fit(X, 1.0 * (X.rooms > 4)))
    model, data = opened.model, opened.document.source.dataset
    assert rule_text(model, model.trees[0], 0, data) == "rooms < 5"


def test_a_one_hot_column_names_its_one_category():
    pipeline = make_pipeline(columns(texts=OneHotEncoder()), xgb(max_depth=1))
    for target, rule in ((X.town == "Köln", "town in {Köln}"), (X.town.isna(), "town is missing")):
        model = import_model(pipeline.fit(X, 1.0 * target))
        assert rule_text(model, model.trees[0], 0) == rule


def test_a_listing_with_an_imputer_and_sparse_zeros_gives_the_pipelines_predictions():
    steps = columns(SimpleImputer(), OneHotEncoder(), sparse_threshold=1)
    pipeline = make_pipeline(steps, xgb(n_estimators=4)).fit(X, y)
    model, rows = import_model(pipeline), X.assign(porch=X.porch.mask(X.index % 5 == 0))
    listings = [rule_listing(model, index) for index in range(4)]
    np.testing.assert_allclose(rule_reader.run(listings, rows, ()), pipeline.predict(rows), 1e-5)


def test_a_listing_says_which_columns_are_computed():
    rows = X.fillna({"frontage": 0})
    pipeline = make_pipeline(columns(PolynomialFeatures()), xgb(max_depth=1))
    model = import_model(pipeline.fit(rows, rows.area * rows.rooms))
    assert "# 'area × rooms' is computed from area, rooms." in rule_listing(model, 0)

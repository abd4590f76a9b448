import json
from dataclasses import asdict, replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gbviz.io.preparation.recipe import Recipe
from gbviz.io.preparation.source import Source
from gbviz.io.tables import read_text
from gbviz.model.data.features import Feature, Kind
from gbviz.model.data.holdout import random_rows
from gbviz.model.data.target import Target
from gbviz.utils.errors import GbvizError

NAN = np.nan


def source_of(columns, test=None, fixed=None, **recipe):
    test_table = None if test is None else pd.DataFrame(test)
    recipe = Recipe(**{"target": "y", "test_share": 0} | recipe)
    return Source("table", pd.DataFrame(columns), recipe, test_table, fixed=fixed)


@pytest.fixture
def people():
    random = np.random.RandomState(0)
    return pd.DataFrame(
        {
            "n": np.arange(1, 101),
            "CustomerId": random.permutation(1000)[:100],
            "code": [f"A{n}" for n in range(100)],
            "price": random.rand(100),
            "paid": random.permutation(1000)[:100],
            "joined": pd.date_range("2024-01-01", periods=100).strftime("%Y-%m-%d"),
            "town": random.choice(["Ayr", "Ely"], 100),
            "remark": [f"said it {n} times" for n in range(100)],
            "blank": NAN,
        }
    )


def test_defaults_leave_out_what_cannot_help_and_say_why(people):
    source = Source.from_table("people", people)
    assert source.dataset.target == Target("price")
    assert source.dataset.features == (
        Feature("paid"),
        Feature("joined", Kind.DATE),
        Feature("town", Kind.CATEGORY, ("Ayr", "Ely")),
    )
    assert source.notes == (
        "'n' is left out: it holds row numbers.",
        "'CustomerId' is left out: it holds IDs.",
        "'code' is left out: it holds IDs.",
        "'remark' is left out: it holds names or free text.",
        "'blank' is left out: it is empty.",
        "The test rows are the latest 20 rows by 'joined'.",
    )
    np.testing.assert_array_equal(source.dataset.X[:, 1], 1704067200 + 86400 * source.table_rows)


def test_rows_keep_their_order_and_can_be_traced_to_the_table(people):
    source = Source.from_table("people", people.drop(columns="joined"))
    dataset, rows = source.dataset, source.table_rows
    assert (dataset.n_train, dataset.n_test) == (80, 20)
    assert rows.tolist() == sorted(rows[:80]) + sorted(set(range(100)) - set(rows[:80]))
    np.testing.assert_array_equal(dataset.y, people["price"][rows])
    np.testing.assert_array_equal(source.cells()["paid"], dataset.X[:, 0])
    assert replace(source).table_rows.tolist() == rows.tolist()
    assert replace(source, recipe=Recipe("price", seed=1)).table_rows.tolist() != rows.tolist()


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.integers(1, 40), min_size=1, max_size=6), st.floats(0, 0.99), st.integers(0, 9))
def test_the_split_is_stratified_and_every_class_trains(sizes, share, seed):
    classes = np.random.RandomState(seed).permutation(np.repeat(range(len(sizes)), sizes))
    is_test = random_rows(len(classes), share, seed, classes)
    tested = np.bincount(classes[is_test], minlength=len(sizes))
    assert tested.sum() == min(round(len(classes) * share), len(classes) - len(sizes))
    assert (tested < sizes).all()
    if share <= 0.5 and min(sizes) > 1:
        assert tested == pytest.approx(share * np.array(sizes), abs=2)


def test_a_counter_is_kept_when_it_is_the_only_feature():
    source = source_of({"x": np.arange(50), "y": np.linspace(0, 1, 50)})
    assert (source.dataset.features, source.notes) == ((Feature("x"),), ())


def test_missing_targets_infinities_and_markers():
    columns = {"a": [np.inf, -200, 1, 4, 5, 6], "y": [0.5, 1.5, 2.5, NAN, np.inf, -200]}
    source = source_of(columns, missing_markers=["−200"])
    np.testing.assert_array_equal(source.dataset.X[:, 0], [NAN, NAN, 1])
    assert source.dataset.y.tolist() == [0.5, 1.5, 2.5]
    assert source.notes == (
        "Left out: 3 rows without a target value.",
        "Read as missing: 1 infinite value of 'a'.",
    )


def test_a_marker_can_show_text_to_be_numbers():
    source = source_of({"a": ["1.5", "x", "x", "2"], "y": [1, 2, 3, 4]}, missing_markers=["x"])
    np.testing.assert_array_equal(source.dataset.X[:, 0], [1.5, NAN, NAN, 2])


def test_roles_overrule_the_defaults():
    columns = {"a": [10, 2, 10], "b": ["1", "many", "3"], "c": [1, 5, 2], "y": [1, 2, 3]}
    source = source_of(columns, roles={"a": "category", "b": "number", "c": "ignored"})
    assert source.dataset.features == (Feature("a", Kind.CATEGORY, ("2", "10")), Feature("b"))
    np.testing.assert_array_equal(source.dataset.X, [[1, 1], [0, NAN], [1, 3]])
    assert source.notes == ("'b' holds numbers, except 'many' in row 1. Read as missing.",)


def test_ambiguous_dates_wait_for_an_answer():
    columns = {"d": ["01/02/1970", "02/01/1970"], "a": [1, 2], "y": [1, 2]}
    assert "day first or month first" in source_of(columns).roles["d"].reason
    assert source_of(columns, day_first=True).dataset.X[:, 0].tolist() == [31 * 86400, 86400]


def test_the_reader_s_notes_come_along():
    table = read_text("a,y\n1,1\n2,2\noops,3\n4,4").table
    assert "'oops' in line 4" in Source.from_table("pasted", table).notes[0]


def test_a_test_table_is_matched_by_name():
    train = {"a": [1, 2], "k": ["u", "v"], "y": ["p", "q"]}
    source = source_of(train, {"y": ["q", None, "p"], "k": list("vvw"), "a": ["3", "4", "?"]})
    np.testing.assert_array_equal(source.dataset.X, [[1, 0], [2, 1], [3, 1], [NAN, NAN]])
    assert (source.dataset.n_train, source.dataset.y.tolist()) == (2, [0, 1, 1, 0])
    assert source.table_rows.tolist() == [0, 1, 2, 4]
    assert source.cells(slice(1, 4))["k"].tolist() == ["v", "v", "w"]
    assert "not seen in training, such as 'w'" in source.notes[1]


def test_an_imported_model_s_features_are_used_as_they_are():
    features = (Feature("k", Kind.CATEGORY, ("v", "u")), Feature("body_mass"))
    fixed = features, Target("y", ("p", "q"))
    columns = {"body mass": [np.inf, 2], "other": [0, 0], "k": ["u", "v"]}
    without_target = source_of(columns, fixed=fixed).dataset
    assert (without_target.X.tolist(), without_target.y) == ([[1, np.inf], [0, 2]], None)
    assert source_of(columns | {"y": ["q", "q"]}, fixed=fixed).dataset.y.tolist() == [1, 1]
    empty = source_of({}, fixed=fixed, target=None)
    assert (empty.dataset.X.shape, empty.notes, len(empty.cells())) == ((0, 2), (), 0)
    with pytest.raises(GbvizError, match="model needs: 'k'"):
        _ = source_of({"body_mass": [1]}, fixed=fixed).dataset


def test_one_row_trains():
    assert source_of({"a": [1], "y": [2]}, test_share=0.9).dataset.n_train == 1


@pytest.mark.parametrize(
    ("columns", "options", "cause"),
    [
        ({"y": [1, 2]}, {}, "No column is left"),
        ({"a": [1], "b": [1]}, {}, "no column 'y'"),
        ({"a": [1], "y": [NAN]}, {}, "No row has a value"),
        ({"a": [], "y": []}, {}, "No row has a value"),
        ({"a": [1], "y": [1]}, {"target": None}, "Choose the column"),
        ({"a": [1], "y": ["2024-01-01"]}, {}, "holds dates"),
        ({"a": [1, 2], "y": ["p", "q"]}, {"task": "regression"}, "should hold numbers"),
        ({"a": [1], "y": [1]}, {"roles": {"a": "date"}}, "should hold dates"),
        ({"a": [1], "y": [1]}, {"test": {"y": [1]}}, "test table lacks 'a'"),
        ({}, {"test_share": 1}, "test_share"),
        ({}, {"seed": -1}, "seed"),
        ({}, {"task": "ranking"}, "task"),
        ({}, {"roles": {"a": "text"}}, "roles"),
    ],
)
def test_refusals(columns, options, cause):
    with pytest.raises(GbvizError, match=cause):
        _ = source_of(columns, **options).dataset


def test_a_recipe_survives_json():
    recipe = Recipe("y", "regression", {"a": "category"}, ("-200",), 0.3, 7, True)
    assert Recipe(**json.loads(json.dumps(asdict(recipe)))) == recipe

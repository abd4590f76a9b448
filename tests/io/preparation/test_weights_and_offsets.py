from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import gbviz
from gbviz.io.preparation.recipe import Recipe
from gbviz.io.preparation.source import Source
from gbviz.state.files.joining.attach_data import FIND, join
from gbviz.utils.errors import GbvizError

RECIPE = Recipe("y", "regression", weight="w", offset="o", test_share=0.2)


def table(**changed):
    x = np.arange(10.0)
    return pd.DataFrame({"o": x / 10, "x": x + 0.5, "w": x + 1, "y": x**2 + 0.25} | changed)


def with_cell(name, row, cell):
    cells = table()[name].tolist()
    cells[row] = cell
    return table(**{name: cells})


@pytest.mark.parametrize("test", [None, table().iloc[[7, 2]]])
def test_weights_and_offsets_follow_their_rows(test):
    source = Source("t", with_cell("y", 3, None), RECIPE, test)
    data = source.dataset
    assert [(f.name, f.is_offset) for f in data.features] == [("o", True), ("x", False)]
    assert (data.weight_name, data.n_test) == ("w", 2)
    assert data.weights.tolist() == (data.X[:, 1] + 0.5).tolist()
    assert data.X[:, 0].tolist() == ((data.X[:, 1] - 0.5) / 10).tolist()
    assert source.columns_in_use == ["o", "x", "w", "y"]


@pytest.mark.parametrize(
    ("name", "cell", "message"),
    [
        ("w", -2, "weight 'w' is negative in row 6"),
        ("w", None, "weight 'w' is missing in row 6"),
        ("w", "heavy", "weight 'w' is 'heavy' in row 6"),
        ("o", None, "offset 'o' is missing in row 6"),
        ("o", -np.inf, "offset 'o' is -inf in row 6"),
        ("o", "long", "offset 'o' is 'long' in row 6"),
    ],
)
def test_a_bad_cell_is_named_by_its_row_in_its_table(name, cell, message):
    bad = with_cell(name, 6, cell)
    with pytest.raises(GbvizError, match=f"^The {message}"):
        _ = Source("t", bad, RECIPE).dataset
    with pytest.raises(GbvizError, match=f"^Test table: The {message}"):
        _ = Source("t", table(), RECIPE, bad).dataset
    assert Source("t", bad.assign(y=with_cell("y", 6, None).y), RECIPE).dataset.n_rows == 9


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"weight": "y"}, "both the target and the weight"),
        ({"weight": "o"}, "both the weight and the offset"),
        ({"weight": "nope"}, "For the weight, the table has no column 'nope'"),
        ({"offset": "nope"}, "For the offset, the table has no column 'nope'"),
        ({"roles": {"x": "ignored"}}, "No column is left"),
    ],
)
def test_choices_that_cannot_be_are_refused(changes, message):
    with pytest.raises(GbvizError, match=message):
        _ = Source("t", table(), replace(RECIPE, **changes)).dataset


def test_a_test_table_may_lack_the_weight_but_not_the_offset():
    source = Source("t", table(), RECIPE, table().drop(columns="w"))
    assert source.dataset.weights[10:].tolist() == [1] * 10
    assert "The test table has no 'w', so its rows count once each." in source.notes
    with pytest.raises(GbvizError, match="test table lacks 'o'"):
        _ = Source("t", table(), RECIPE, table().drop(columns="o")).dataset


def test_leaving_them_out_ends_their_use():
    data = Source("t", table(), RECIPE).leaving_out(["w", "o"]).dataset
    assert (data.weights, [f.name for f in data.features]) == (None, ["x"])


def test_a_finished_model_finds_its_own_weight_and_offset():
    rows = table()
    model = gbviz.train(rows[["o", "x", "w"]], rows.y, sample_weight="w", offset="o")
    document = join(model, Source("t", rows, Recipe(FIND, test_share=0))).document
    data = document.source.dataset
    assert (data.weights.tolist(), data.offset, document.imported) == (rows.w.tolist(), 0, None)

"""The same values give the same model and predictions, however they are stored."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

import gbviz
from gbviz.model.data.dataset import Dataset
from gbviz.model.data.features import describe_column, encode
from gbviz.model.data.inputs import as_column, as_frame, frame_for, has_names, paired

ROWS = 80
rng = np.random.default_rng(0)
NUMBERS = pd.DataFrame(rng.normal(size=(ROWS, 3)).round(3), columns=["a", "b", "c"])
Y = (NUMBERS.a - 2 * NUMBERS.b).round(3).rename("y")
NUMBERS = NUMBERS.mask(rng.random((ROWS, 3)) < 0.15)
MIXED = NUMBERS.assign(
    whole=pd.Series(rng.integers(0, 40, ROWS)).mask(rng.random(ROWS) < 0.1),
    town=pd.Series(rng.choice(["Oslo", "Bern", "01"], ROWS)).mask(rng.random(ROWS) < 0.1),
    flag=pd.Series(rng.random(ROWS) < 0.5, dtype="boolean").mask(rng.random(ROWS) < 0.1),
    day=pd.Series(pd.date_range("2020-01-01", periods=ROWS)).mask(rng.random(ROWS) < 0.1),
)


def trained(X, y=Y):
    return gbviz.train(X, y, n_estimators=8, max_depth=3)


def cells(column, missing=(None,), convert=lambda cell: cell):
    values = [
        missing[row % len(missing)] if pd.isna(cell) else convert(cell)
        for row, cell in enumerate(column)
    ]
    return pd.Series(values, dtype=object, name=column.name)


def decimals(column):
    return cells(column, (None, Decimal("NaN")), lambda cell: Decimal(f"{cell:.4f}"))


def lists(table):
    return {name: cells(column).tolist() for name, column in table.items()}


def arrow(table):
    return pa.table(lists(table))


def structured(table):
    return np.ma.array(
        table.fillna(99).to_records(index=False), mask=list(table.isna().itertuples(index=False))
    )


NAMED = {
    "object": lambda t: t.astype(object),
    "None": lambda t: t.replace({np.nan: None}),
    "every missing": lambda t: pd.DataFrame(
        {name: cells(t[name], (None, np.nan, pd.NA, pd.NaT)) for name in t}
    ),
    "Decimal": lambda t: t.assign(a=decimals(t.a), whole=decimals(t.whole)),
    "date": lambda t: t.assign(day=cells(t.day, convert=pd.Timestamp.date)),
    "zones": lambda t: t.assign(
        day=cells(t.day, convert=lambda d: d.tz_localize("UTC").tz_convert(f"Etc/GMT+{d.day % 3}"))
    ),
    "period": lambda t: t.assign(day=t.day.dt.to_period("D")),
    "nullable": lambda t: t.convert_dtypes(),
    "arrow-backed": lambda t: t.convert_dtypes(dtype_backend="pyarrow"),
    "arrow types": lambda t: (
        arrow(t)
        .set_column(0, "a", pa.array(cells(t.a, convert=lambda v: Decimal(str(v))).tolist()))
        .set_column(4, "town", arrow(t)["town"].dictionary_encode())
        .set_column(6, "day", arrow(t)["day"].cast(pa.date32()))
        .to_pandas(types_mapper=pd.ArrowDtype)
    ),
    "sparse columns": lambda t: t.astype({"a": pd.SparseDtype(float)}),
    "numbers as text": lambda t: t.assign(a=cells(t.a, (" ", None, "nan"), str)),
    "dict": lists,
    "records": lambda t: t.to_dict("records"),
    "record array": lambda t: t.astype({"flag": object}).to_records(index=False),
    "pyarrow": arrow,
    "pyarrow batch": lambda t: arrow(t).to_batches()[0],
    "pyarrow with an index": lambda t: pa.Table.from_pandas(t, preserve_index=True),
    "polars": lambda t: pl.from_arrow(arrow(t)),
    "polars lazy": lambda t: pl.from_arrow(arrow(t)).lazy(),
    "polars types": lambda t: pl.from_arrow(arrow(t)).with_columns(
        pl.col("town").cast(pl.Categorical),
        pl.col("whole").cast(pl.Int16),
        pl.col("day").dt.replace_time_zone("UTC").dt.convert_time_zone("Asia/Tokyo"),
    ),
}


@pytest.mark.parametrize("form", NAMED)
def test_a_table_is_read_by_its_values(form):
    expected, X = Dataset.from_arrays(MIXED, Y), NAMED[form](MIXED)
    data = Dataset.from_arrays(X, Y)
    assert [f.kind for f in data.features] == [*["number"] * 4, "category", "number", "date"]
    assert data.features == expected.features
    np.testing.assert_array_equal(data.X[:, :4], MIXED.iloc[:, :4])
    np.testing.assert_array_equal(data.X, expected.X)
    assert has_names(X)


@pytest.mark.parametrize("form", NAMED)
def test_columns_are_found_by_name(form):
    model = trained(MIXED[["day", "town", "b", "flag", "a"]])
    np.testing.assert_array_equal(model.predict(NAMED[form](MIXED)), model.predict(MIXED))


def masked(table, dtype=float):
    return np.ma.array(table.fillna(99).to_numpy(dtype), mask=table.isna())


NAMELESS = {
    "array": lambda t: t.to_numpy(),
    "big-endian": lambda t: t.to_numpy().astype(">f8"),
    "objects": lambda t: t.astype(object).replace({np.nan: None}).to_numpy(),
    "text": lambda t: t.to_numpy().astype(str),
    "lists": lambda t: t.astype(object).replace({np.nan: None}).to_numpy().tolist(),
    "masked": masked,
    "masked objects": lambda t: masked(t, object),
    "masked rows": lambda t: list(masked(t)),
    "frame": lambda t: pd.DataFrame(t.to_numpy()),
    "polars": lambda t: pl.DataFrame(t.to_numpy()),
    "csr": lambda t: sparse.csr_matrix(t.to_numpy()),
    "coo": lambda t: sparse.coo_array(t.to_numpy()),
    "dok": lambda t: sparse.dok_array(t.to_numpy()),
}


@pytest.mark.parametrize("form", NAMELESS)
def test_without_names_columns_go_by_position(form):
    X, model = NAMELESS[form](NUMBERS), trained(NUMBERS)
    expected = model.predict(NUMBERS)
    assert not has_names(X)
    np.testing.assert_array_equal(model.predict(X), expected)
    nameless = trained(X)
    for other in (NUMBERS, NUMBERS.to_numpy(), pd.DataFrame(NUMBERS.to_numpy())):
        np.testing.assert_array_equal(nameless.predict(other), expected)
    assert list(frame_for(model, X)) == ["a", "b", "c"]


def test_a_masked_record_array_has_names_and_missing_cells():
    model = trained(NUMBERS)
    X = structured(NUMBERS[["c", "b", "a"]])
    np.testing.assert_array_equal(model.predict(X), model.predict(NUMBERS))


def test_names_that_look_like_defaults_still_count():
    model, table = trained(NUMBERS.to_numpy()), pd.DataFrame(NUMBERS.to_numpy())
    expected = model.predict(table)
    # Numbers are no names of this model's, so they go by position, as in scikit-learn.
    for X in table.set_axis([2, 0, 1], axis=1), table.add_prefix("x")[["x2", "x0", "x1"]]:
        np.testing.assert_array_equal(model.predict(X), expected)
    np.testing.assert_array_equal(
        model.predict(table.set_axis(["x1", "x2", "x3"], axis=1)), expected
    )
    with pytest.raises(gbviz.GbvizError, match=r"lacks columns .* 'x2'"):
        model.predict(table.set_axis(["x0", "x1", "y"], axis=1))
    with pytest.raises(gbviz.GbvizError, match="3 features, but X has 4"):
        model.predict(NUMBERS.assign(y=Y))


@pytest.mark.parametrize("fitted_to_array", [False, True])
def test_a_number_means_the_column_of_that_name(fitted_to_array):
    X = NUMBERS.set_axis([1, 2, 3], axis=1)
    model = trained(X.to_numpy() if fitted_to_array else X)
    expected = [
        model.predict(X.mask(np.tile([True, False, False], (ROWS, 1)), v)).mean() for v in (-1, 1)
    ]
    np.testing.assert_allclose(gbviz.partial_dependence(model, X, 1, [-1, 1]), expected)
    np.testing.assert_allclose(gbviz.partial_dependence(model, X, 0, [-1, 1]), expected)


def test_a_name_in_the_table_comes_before_one_that_the_model_made_up():
    model, X = trained(NUMBERS.to_numpy()), NUMBERS.set_axis(["x1", "x2", "x3"], axis=1)
    expected = [model.predict(X.assign(x1=value)).mean() for value in (-1, 1)]
    np.testing.assert_allclose(gbviz.partial_dependence(model, X, "x1", [-1, 1]), expected)


@pytest.mark.parametrize(
    "row",
    [
        lambda t: masked(t)[0],
        lambda t: list(masked(t)[0]),
        lambda t: pd.Series(t.to_numpy()[0]),
        lambda t: t[["c", "a", "b"]].to_records(index=False)[0],
        lambda t: arrow(t[["c", "a", "b"]]),
        lambda t: sparse.csr_matrix(t.to_numpy()),
    ],
)
def test_one_row_in_any_form(row):
    model, table = trained(NUMBERS), NUMBERS[:1].assign(a=1.0, b=np.nan)
    assert model.trace(row(table)).prediction.iloc[-1] == model.predict(table)[0]


@pytest.mark.parametrize(
    "y",
    [
        Y.astype(object),
        decimals(Y),
        Y.convert_dtypes(dtype_backend="pyarrow"),
        Y.to_frame(),
        Y.array,
        Y.tolist(),
        Y.to_numpy()[:, None],
        np.ma.array(Y),
        pl.Series(Y.tolist()),
        pl.DataFrame({"y": Y.tolist()}),
        pa.array(Y.tolist()),
        pa.chunked_array([Y.tolist()]),
        sparse.csr_matrix(Y.to_numpy()[:, None]),
    ],
)
def test_a_target_in_any_form(y):
    data = Dataset.from_arrays(NUMBERS, y)
    assert (data.target.name, data.target.task) == ("y", "regression")
    np.testing.assert_array_equal(data.y, Y)


def test_the_same_index_in_another_order_is_refused():
    model, y = trained(NUMBERS), Y[::-1]
    for function in (gbviz.permutation_importances, gbviz.split_candidates):
        with pytest.raises(gbviz.GbvizError, match="different order"):
            function(model, NUMBERS, y)
    twice = np.arange(ROWS) // 2
    for X, column in (NUMBERS, y), (NUMBERS.set_axis(twice), Y.set_axis(twice[::-1]).to_frame()):
        with pytest.raises(gbviz.GbvizError, match=r"y\.loc\[X\.index\]"):
            gbviz.train(X, column)


def test_other_indexes_pair_by_position_and_inputs_are_left_alone():
    X = NUMBERS.astype(object).set_axis([1, 2, 3], axis=1)[::-1]
    before = X.copy()
    for y in Y[::-1], Y[::-1].set_axis(range(5, ROWS + 5)), Y[::-1].to_numpy():
        frame, column = paired(X, y)
        np.testing.assert_array_equal(frame, NUMBERS[::-1])
        np.testing.assert_array_equal(column, Y[::-1])
    pd.testing.assert_frame_equal(X, before)


@pytest.mark.parametrize(
    ("X", "y", "cause"),
    [
        (NUMBERS.assign(tags=[[1, 2]] * ROWS), Y, "'tags' has a list in row 0"),
        (NUMBERS.assign(tags=[{"a": 1}] * ROWS), Y, "'tags' has a dict"),
        (NUMBERS.assign(tags=[np.ones(2)] * ROWS), Y, "'tags' has a ndarray"),
        (pl.DataFrame({"tags": [[1, 2]] * ROWS}), Y, "'tags' has a list"),
        (pa.table({"tags": [[1, 2]] * ROWS}), Y, "'tags' has a list"),
        ({"tags": [[1, 2]] * ROWS}, Y, "'tags' has a list"),
        (pa.table([[1], [2]], names=["a", "a"]), [1], "both named 'a'"),
        (NUMBERS * 1j, Y, "complex"),
        ([[1, 2], [3]], [1, 2], "differ in length"),
        (pd.Series([10**400, 1], dtype=object), [1, 2], "beyond"),
        ({"a": [1, 2], "b": [1]}, [1, 2], "not a table"),
        ("rows.csv", Y, "it is a str"),
        (
            NUMBERS.assign(a=cells(NUMBERS.a, ("?",))),
            Y,
            r"should hold numbers, but row \d+ has '\?'",
        ),
        (NUMBERS, NUMBERS, "one column"),
        (NUMBERS, None, "one column"),
        (NUMBERS, np.ma.masked_less(Y.to_numpy(), 0), "missing in row"),
        (NUMBERS, pd.Series([[1]] * ROWS), "has a list"),
        (sparse.coo_array((10**9, 10**4)), [1], "1,000,000,000 rows and 10,000 columns"),
        (pd.DataFrame.sparse.from_spmatrix(sparse.eye(10**6, 60)), [1], "pass a part"),
        (sparse.csr_matrix((2, 10**7)), [1, 2], "pass a part"),
    ],
)
def test_what_cannot_be_used_is_named(X, y, cause):
    with pytest.raises(gbviz.GbvizError, match=cause):
        gbviz.train(X, y)


def test_columns_that_the_model_does_not_use_may_hold_anything():
    model = trained(NUMBERS)
    X = NUMBERS.assign(tags=[[1]] * ROWS)
    np.testing.assert_array_equal(model.predict(X), model.predict(NUMBERS))


def test_numbers_are_not_taken_for_dates():
    with pytest.raises(gbviz.GbvizError, match="should hold dates"):
        trained(MIXED).predict(MIXED.assign(day=20200101))


@pytest.mark.parametrize(
    "column",
    [
        [str(10000 + row) for row in range(ROWS)],
        [f"0{row}.5" for row in range(ROWS)],
        ["1.5", "2.5"] * (ROWS // 2),
        [1, 2, "3+", None] * (ROWS // 4),
        [(1, 2), (3, 4)] * (ROWS // 2),
        pd.Categorical(range(ROWS)),
    ],
)
def test_codes_and_labels_stay_categories(column):
    assert trained(NUMBERS.assign(c=column)).features[2].kind == "category"


def test_durations_are_seconds_and_long_integers_keep_their_digits():
    assert as_column([datetime.timedelta(minutes=2), None]).tolist()[0] == 120
    assert as_frame([[2**60 + 1], [None]]).x0[0] == 2**60 + 1
    assert as_column([datetime.date(9999, 12, 31), None]).dt.year[0] == 9999


def test_a_model_that_knows_numbers_as_categories_still_finds_them():
    column = pd.Series([Decimal("1.50"), Decimal("2.00"), None], name="price")
    feature = describe_column("price", column)
    assert feature.categories == ("1.50", "2.00")
    np.testing.assert_array_equal(encode([feature], column)[:, 0], [0, 1, np.nan])

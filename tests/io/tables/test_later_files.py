"""Test files follow the training table, and rows for a model follow its categories."""

import io

import numpy as np
import pandas as pd
import pytest

from gbviz.io.tables import Reading, ReadOptions, UnclearTableError, read_file, read_text
from gbviz.utils.errors import GbvizError
from tests.places import FAULTS

NAN = np.nan


def later(first, second, **options):
    return read_text(second, like=read_text(first, ReadOptions(**options))).table.to_dict("list")


def bare(reading):
    """As from a saved project, which keeps only the table."""
    return Reading(reading.table, ReadOptions())


@pytest.mark.parametrize("kept", [lambda reading: reading, bare])
def test_the_marks_of_the_training_file_hold(kept):
    path, like = FAULTS / "decimal_test.csv", kept(read_file(FAULTS / "decimal_train.csv"))
    expected = pd.read_csv(path, sep=";", decimal=",", thousands=".")
    pd.testing.assert_frame_equal(read_file(path, like=like).table, expected)
    with pytest.raises(UnclearTableError, match=r"'75\.542' in line 2"):
        read_file(path)


@pytest.mark.parametrize("kept", [lambda reading: reading, bare])
def test_codes_stay_the_training_categories(kept):
    path, like = FAULTS / "codes_test.csv", kept(read_file(FAULTS / "codes_train.csv"))
    expected = pd.read_csv(path, dtype=str)["code"].tolist()
    assert read_file(path, like=like).table["code"].tolist() == expected


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("a;b\n1,5;1\n2;2", "a,b\n1.25,1", [1.25]),
        ("a,b\n1.5,1\n2,2", "a;b\n1,25;1", [1.25]),
        ("a,b\n1.5,1\n2.5,2", "a;b\n1,250;1", [1.25]),
        ("a,b\n1500.5,1\n2500,2", "a;b\n1.250;1", [1250]),
        ("a;b\n850;1\n950;2", "a;b\n1.450;1", [1450]),
        ("a;b\n1,5;1\n2;2", "a;b\n1,250;1", [1.25]),
        ("a,b\n1,1\nx,2\ny,3", "a,b\n1,1\n2,2\n01,3", ["1", "2", "01"]),
        ("a,b\n1,1\nx,2\ny,3", "a,b\n1.0,1\nNA,2", ["1", NAN]),
        ("a,b\n01,1\n02,2", "a,b\n1,1\n10,2", ["01", "10"]),
        ("a,b\n10,1\n11,2", "a,b\n01,1\n02,2", [1, 2]),
        ("a,b\n1,1\n2,2", "a,b\n1,1\nx,2\nx,3", [1, NAN, NAN]),
        ("a,b\nNA,1\nEU,2", "a,b\nNA,1\nNA,2\n,3", ["NA", "NA", NAN]),
        ("a,b\nNA,1\nEU,2\nother,3", "a,b\nNA,1\nEU,2", [NAN, "EU"]),
        ("a,b\ntrue,1\nfalse,2\nmaybe,3", "a,b\ntrue,1\nFALSE,2", ["true", "false"]),
        ("a,b\ntrue,1\nfalse,2", "a,b\n1,1\n0,2", [True, False]),
        ("a,b\n5 kg,1\n6 kg,2", "a,b\n7 kg,1\n8,2\n9,3", [7, 8, 9]),
        ("a,b\n5 kg,1\n6 lb,2", "a,b\n5 kg,1", ["5 kg"]),
        ("a,b\n5%,1\n60%,2", "a,b\n0.07,1", [7]),
        ("a,b\n5%,1\n60%,2", "a,b\n7,1", [7]),
        ("a,b\n0.05,1\n0.6,2", "a,b\n7%,1", [0.07]),
        ("a,b\n13/01/2024,1", "a,b\n01/02/2024,1", [pd.Timestamp("2024-02-01")]),
        ("a,b\n01/13/2024,1", "a,b\n01/02/2024,1", [pd.Timestamp("2024-01-02")]),
        ("a,b\n13/01/2024,1", "a,b\n01/14/2024,1", [pd.Timestamp("2024-01-14")]),
    ],
)
def test_a_column_follows_its_precedent(first, second, expected):
    np.testing.assert_equal(later(first, second)["a"], expected)


def test_options_that_were_given_once_hold():
    assert later("a:b\n1:2", "a:b\n3:4", separator=":") == {"a": [3], "b": [4]}
    assert later("7,9\n1,2", "7,9\n3,4", header=True) == {"7": [3], "9": [4]}
    assert later("p,q\nr,s", "t,u\nv,w", header=False) == {"x0": ["t", "v"], "x1": ["u", "w"]}
    np.testing.assert_equal(later("a,b\n1,2", "a,b\n-9,2", missing=[-9])["a"], [NAN])


def test_a_named_encoding_holds_unless_the_file_is_unicode(tmp_path):
    text, path = "city,n\nМосква,1\n", tmp_path / "rows.csv"
    path.write_text(text, "cp1251")
    like = read_file(path, ReadOptions(encoding="cp1251"))
    for encoding in ("cp1251", "utf-8", "utf-16"):
        path.write_text(text, encoding)
        assert read_file(path, like=like).table["city"].tolist() == ["Москва"]


def test_another_unit_is_refused():
    with pytest.raises(GbvizError, match="'a' is in 'lb' here, but in 'kg'"):
        later("a,b\n5 kg,1", "a,b\n11 lb,1")


@pytest.mark.parametrize("writer", ["to_excel", "to_parquet", "to_stata"])
def test_a_typed_file_keeps_its_numbers_and_gets_the_codes(writer, tmp_path):
    like = read_text("km;code;ok\n1.250,5;01;TRUE\n2,5;A3;FALSE\n7;02;TRUE")
    rows = pd.DataFrame({"km": [1.234, 75.542], "code": [1, 2], "ok": [1, 0]})
    getattr(rows, writer)(path := tmp_path / "rows.xlsx")
    table = read_file(path, like=like).table[list(rows)]
    assert table.to_dict("list") == {"km": [1.234, 75.542], "code": ["01", "02"], "ok": [1, 0]}
    assert table["ok"].dtype == bool


@pytest.mark.parametrize(
    ("names", "cells", "expected"),
    [
        (["NA", "Asia"], ["NA", "n/a", "", "Asia"], ["NA", NAN, NAN, "Asia"]),
        (["EU", "US"], ["NA", "EU"], [NAN, "EU"]),
        (["01", "1", "None"], ["01", "1", "None", "1.0"], ["01", "1", "None", "1.0"]),
        (["01", "A"], ["1", "1.0", "2"], ["01", "01", "2"]),
        (["1", "2", "(any other)"], ["01", "2.0", "7", "NA"], [1, 2, 7, NAN]),
        (["False", "True"], ["true", "FALSE", "1"], ["True", "False", "True"]),
        (["0", "1"], ["true", "FALSE"], [1, 0]),
        (["1.5", "x"], ["1,5", "x"], ["1.5", "x"]),
        ([" a", " b"], ["a", "b"], [" a", " b"]),
        (["2024-01-02", "x"], ["2024-01-02"], ["2024-01-02"]),
        (["9007199254740993", "x"], ["9007199254740992"], [9007199254740992]),
    ],
)
def test_a_cell_gets_the_name_that_the_model_knows(names, cells, expected):
    text = "my code;y\n" + "".join(f"{cell};0,5\n" for cell in cells)
    table = read_text(text, categories={"my_code": names}).table
    np.testing.assert_equal(table["my code"].tolist(), expected)


def test_the_order_of_day_and_month_is_reported():
    dates = {"13/01/2024": True, "01/13/2024": False, "2024-01-13": None, "01/02/2024": None}
    assert {d: read_text(f"a,b\n{d},1").options.day_first for d in dates} == dates


def test_ids_codes_and_times_can_be_given_back():
    reading = read_file(FAULTS / "long_ids.csv")
    expected = pd.read_csv(FAULTS / "long_ids.csv", dtype=str)
    pd.testing.assert_frame_equal(reading.table[["order_id", "zip"]], expected[["order_id", "zip"]])
    assert reading.table["when"][0] == pd.Timestamp("2024-01-13 08:00")
    assert reading.written.to_dict("list") == {"when": expected["when"].tolist()}


@pytest.mark.parametrize(
    "cells",
    [
        ["9007199254740993", "", "5"],
        ["-9007199254740993", "5"],
        ["123456789012345678901234567", "5"],
        ["1", "007", "20"],
        ["$5", "$6.50", ""],
        [*map(str, range(30)), "A17"],
        ["1 Feb 2024", "", "2 Feb 2024"],
    ],
)
def test_table_and_written_text_together_lose_nothing(cells):
    text = "a,b\n" + "".join(f"{cell},1\n" for cell in cells)
    reading = read_text(text)
    again = reading.table.assign(**reading.written).to_csv(index=False, lineterminator="\n")
    assert again == text


def test_written_text_follows_a_sample():
    times = pd.date_range("2024-01-01", periods=50, tz="Europe/Paris")
    text = pd.DataFrame({"when": times, "n": range(50)}).to_csv(index=False)
    reading = read_text(text, ReadOptions(sample_rows=7))
    expected = pd.read_csv(io.StringIO(text))["when"][reading.table["n"]]
    assert reading.written["when"].tolist() == expected.tolist()

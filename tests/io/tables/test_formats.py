"""Workbooks, Parquet, damaged files and real published files."""

import datetime
import decimal
import gzip
import json
import pickle
import sys

import numpy as np
import openpyxl
import pandas as pd
import pytest

from gbviz.io.preparation.source import Source
from gbviz.io.tables import ReadOptions, read_file, read_table
from gbviz.utils.errors import GbvizError
from tests.places import TABLES

EXPECTED = TABLES / "expected.json"
TABLE = pd.DataFrame(
    {
        "kind": ["a", "None", np.nan, "b"],
        "x": [0.125, 1.234, np.nan, -1e-9],
        "n": [1, 2, 3, 4],
        "ok": [True, False, True, True],
        "day": pd.to_datetime(["2024-01-02", "2024-01-03", "2024-02-01", "2024-03-01"]).as_unit(
            "us"
        ),
    }
)


def write(path):
    if path.suffix == ".parquet":
        TABLE.to_parquet(path)
    elif path.suffix == ".gz":
        path.write_bytes(gzip.compress(TABLE.to_csv(index=False).encode()))
    else:
        TABLE.to_excel(path, index=False)
    return path


@pytest.mark.parametrize("suffix", [".xlsx", ".ods", ".parquet", ".gz"])
def test_formats_give_the_same_table_whatever_the_name(suffix, tmp_path):
    path = write(tmp_path / f"table{suffix}").rename(tmp_path / "table.csv")
    pd.testing.assert_frame_equal(read_table(path), TABLE, check_exact=True)
    assert read_table(path, missing=[2])["n"].isna().tolist() == [False, True, False, False]
    assert len(read_table(path, sample_rows=3)) == 3


@pytest.mark.parametrize("suffix", [".xlsx", ".ods", ".parquet", ".gz"])
def test_damaged_files_are_read_or_refused_in_one_line(suffix, tmp_path):
    path = write(tmp_path / f"table{suffix}")
    whole, random, refusals = path.read_bytes(), np.random.RandomState(0), []
    for trial in range(80):
        data, at = bytearray(whole), random.randint(len(whole))
        data[at:] = b"" if trial % 4 == 0 else bytes([data[at] ^ 0xFF]) + data[at + 1 :]
        path.write_bytes(data)
        try:
            read_file(path)
        except GbvizError as error:
            refusals.append(str(error))
    assert len(refusals) >= 20
    assert not any("\n" in message for message in refusals)


def test_sheets_titles_and_numbers_typed_as_text(tmp_path):
    book = openpyxl.Workbook()
    book.active.title = "About"
    book.active["A1"] = "Read me"
    sheet = book.create_sheet("Data")
    sheet["A2"] = "Survey"
    for line, cells in enumerate([("a", "b"), ("1.250", 1.234), ("2,5", 3), ("7", "oops")], 4):
        sheet[f"C{line}"], sheet[f"D{line}"] = cells
    book.save(path := tmp_path / "book.xlsx")
    reading = read_file(path)
    assert (reading.sheets, reading.options.sheet) == (("About", "Data"), "Data")
    np.testing.assert_equal(
        reading.table.to_dict("list"), {"a": [1250, 2.5, 7], "b": [1.234, 3, np.nan]}
    )
    assert (reading.header_line, reading.odd_cells[0].examples) == (4, ((7, "oops"),))
    assert read_file(path, ReadOptions(sheet=0, header=False)).table["x0"].tolist() == ["Read me"]
    with pytest.raises(GbvizError, match="no sheet 'Dta'; the workbook has 'About', 'Data'"):
        read_table(path, sheet="Dta")


def test_a_stray_far_cell_is_refused_before_it_takes_the_memory(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = 1, 2
    book.save(path := tmp_path / "book.xlsx")
    with pytest.raises(GbvizError, match="row 1,048,576 and column 16,384"):
        read_table(path)


def test_parquet_types_become_plain_ones(tmp_path):
    table = pd.DataFrame(
        {
            "money": [decimal.Decimal("1.50"), None],
            "day": [datetime.date(2024, 1, 2), None],
            "tags": [[1, 2], None],
            "level": pd.Categorical(["x", None]),
        },
        index=[7, 3],
    )
    table.to_parquet(path := tmp_path / "table.parquet")
    read = read_table(path)
    assert read.iloc[0].tolist() == [1.5, pd.Timestamp("2024-01-02"), "[1 2]", "x"]
    assert read.iloc[1].isna().all()


def test_without_pyarrow_the_message_says_how_to_get_it(tmp_path, monkeypatch):
    path = write(tmp_path / "table.parquet")
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(GbvizError, match="pip install pyarrow"):
        read_table(path)


@pytest.mark.parametrize(("name", "protocol"), [("table.csv", 4), ("table.pkl", 0)])
def test_pickles_are_refused(name, protocol, tmp_path):
    (tmp_path / name).write_bytes(pickle.dumps(TABLE, protocol))
    with pytest.raises(GbvizError, match="Pickles"):
        read_table(tmp_path / name)


@pytest.mark.parametrize("name", ["absent.csv", "."])
def test_a_path_that_is_no_file(name, tmp_path):
    with pytest.raises(GbvizError, match="Cannot read"):
        read_table(tmp_path / name)


@pytest.mark.parametrize(
    "expected",
    json.loads(EXPECTED.read_text()) if EXPECTED.exists() else [],
    ids=lambda expected: expected["file"],
)
def test_published_files(expected):
    table = read_table(TABLES / expected["file"])
    name = expected["target"]
    target = table.iloc[:, name] if isinstance(name, int) else table[name]
    assert table.shape == (expected["rows"], expected["columns"])
    assert table.isna().sum().sum() == expected["missing_cells"]
    if "class_counts" in expected:
        assert target.value_counts().to_dict() == expected["class_counts"]
    else:
        assert target.mean() == pytest.approx(expected["target_mean"], abs=1e-6)
    source = Source.from_table("published", table)
    assert source.dataset.n_rows == len(table)
    assert len(source.dataset.features) >= table.shape[1] - 2
    if expected["file"] not in ("auto-mpg.data", "AirQualityUCI.csv"):  # nothing tells there
        assert source.recipe.target == target.name

"""Compressed files, Stata, folders of Parquet parts, and formats that are only named."""

import bz2
import gzip
import lzma
import zipfile

import numpy as np
import pandas as pd
import pytest

from gbviz.io.tables import ReadOptions, UnclearTableError, read_file, read_table
from gbviz.utils.errors import GbvizError

TABLE = pd.DataFrame(
    {
        "x": [0.125, np.nan, -3.5, 7.0],
        "kind": ["a", np.nan, "Café", "a"],
        "year": [2023, 2023, 2024, 2024],
        "shop": ["01", "02", "01", "a/b"],
    }
)
CSV = TABLE.to_csv(index=False).encode()


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return path


@pytest.mark.parametrize("suffix", [".zip", ".bz2", ".xz", ".gz"])
def test_what_pandas_compresses_opens_whatever_its_name(suffix, tmp_path):
    TABLE.to_csv(path := tmp_path / f"table.csv{suffix}", index=False)
    pd.testing.assert_frame_equal(read_table(path.rename(tmp_path / "table")), TABLE)


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress])
def test_a_cut_archive_is_refused(pack, tmp_path):
    (path := tmp_path / "table").write_bytes(pack(CSV)[:-9])
    with pytest.raises(GbvizError, match="Cannot read"):
        read_table(path)


def test_a_zip_may_hold_notes_or_a_table_of_any_format(tmp_path):
    TABLE.to_excel(book := tmp_path / "book.xlsx", index=False)
    extras = {"__MACOSX/d/._t.csv": "x", "d/README.txt": "x", "d/t.names": "x"}
    for data in (CSV, book.read_bytes(), TABLE.to_parquet()):
        path = zipped(tmp_path / "t.zip", {**extras, "d/t.csv": data})
        pd.testing.assert_frame_equal(read_table(path).fillna(np.nan), TABLE)


def test_a_zip_of_several_tables_asks_which(tmp_path):
    path = zipped(tmp_path / "t.zip", {"test.csv": "a,b\n1,2", "train.csv": CSV})
    with pytest.raises(UnclearTableError, match=r"'test.csv', 'train.csv'.*`sheet`"):
        read_table(path)
    reading = read_file(path, ReadOptions(sheet="train.csv"))
    pd.testing.assert_frame_equal(reading.table, TABLE)
    assert (reading.sheets, reading.options.sheet) == (("test.csv", "train.csv"), "train.csv")


@pytest.mark.parametrize("version", [114, 117, 118, 119])
def test_stata(version, tmp_path):
    table = TABLE.assign(day=pd.date_range("2024-01-30", periods=4), level=list("uvuw"))
    table.astype({"level": "category"}).to_stata(
        path := tmp_path / "table.dta",
        write_index=False,
        version=version,
        convert_dates={"day": "td"},
        **({"convert_strl": ["shop"]} if version > 114 else {}),
    )
    np.testing.assert_equal(read_table(path).to_dict("list"), table.to_dict("list"))
    assert read_file(path, preview=True).complete
    assert len(read_table(path, sample_rows=3)) == 3


@pytest.mark.parametrize("keys", [["year"], ["year", "shop"]])
def test_hive_partitions_become_columns(keys, tmp_path):
    TABLE.to_parquet(tmp_path, partition_cols=keys)
    (tmp_path / "_SUCCESS").touch()
    pd.testing.assert_frame_equal(read_table(tmp_path)[list(TABLE)].fillna(np.nan), TABLE)


def test_parts_are_joined_in_the_order_of_their_numbers(tmp_path):
    for n in range(12):
        pd.DataFrame({"n": [n], "x": [0.5 if n else None]}).to_parquet(tmp_path / f"p-{n}.parquet")
    reading = read_file(tmp_path)
    np.testing.assert_equal(
        reading.table.to_dict("list"), {"n": list(range(12)), "x": [np.nan] + [0.5] * 11}
    )
    assert reading.table["x"].dtype == float
    assert "'p-0.parquet', 'p-1.parquet', 'p-2.parquet' and 9 more" in reading.notes[0]
    assert not read_file(tmp_path, preview=True).complete
    TABLE.to_parquet(tmp_path / "stray.parquet")
    with pytest.raises(GbvizError, match=r"'stray\.parquet' are not of one table"):
        read_file(tmp_path)


def test_long_ids_in_parquet_stay_exact_beside_a_missing_one(tmp_path):
    ids = pd.array([2**60 + 1, None, 5], "Int64")
    pd.DataFrame({"id": ids}).to_parquet(path := tmp_path / "t.parquet")
    assert read_table(path)["id"].dropna().tolist() == [str(2**60 + 1), "5"]


@pytest.mark.parametrize(
    ("data", "name"),
    [
        (b"% Iris\r\n%\r\n\r\n@RELATION iris\r\n@ATTRIBUTE a REAL\r\n@DATA\r\n1\r\n", "ARFF"),
        (b"+1 1:0.7 2:1 4:-0.3 \n-1 1:0.5 3:1 \n", "LIBSVM"),
        (b"24.5 1:0.00632 2:18\n21.6 2:7e-3\n", "LIBSVM"),
        (b"# made by a tool\n3 qid:1 0:1 2:1\n2 qid:1 1:1\n", "LIBSVM"),
        (b"$FL2@(#) SPSS DATA FILE\0\0", "SPSS"),
        (b"RDX3\nX\n\0\0\0\3", "R data"),
        (b"ARROW1\0\0", "Feather"),
        (b"SQLite format 3\0", "SQLite"),
    ],
)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_other_formats_are_named_with_a_way_out(data, name, pack, tmp_path):
    (path := tmp_path / "table.txt").write_bytes(pack(data))
    with pytest.raises(GbvizError, match=f"{name}.*CSV"):
        read_table(path)

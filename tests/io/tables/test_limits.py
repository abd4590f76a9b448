"""Small files that stand for huge tables are refused before they take the memory."""

import gzip
import io
import zipfile

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet
import pytest

from gbviz.io.tables import read_table
from gbviz.utils.errors import GbvizError
from tests.places import FAULTS

LONG = "x" * 2**15
CELL = '<table:table-cell office:value-type="string"{}><text:p>{}</text:p></table:table-cell>'


def rewritten(source, target, changes):
    """A copy of a zip file, with a function applied to the text of some of its members."""
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(name, changes.get(name, str)(old.read(name).decode()))
    return target


def ods_with(rows, path):
    def content(xml):
        start = xml.index("<table:table-row")
        return xml[:start] + rows + xml[xml.index("</table:table>") :]

    return rewritten(FAULTS / "stray_cell.ods", path, {"content.xml": content})


def ods_row(cells, repeats=1):
    return f'<table:table-row table:number-rows-repeated="{repeats}">{cells}</table:table-row>'


def test_one_far_cell_in_an_ods():
    with pytest.raises(GbvizError, match="delete stray cells"):
        read_table(FAULTS / "stray_cell.ods")


@pytest.mark.parametrize(("text", "rows", "columns"), [("a", 10**6, 1000), (LONG, 10**5, 3)])
def test_repeated_rows_in_an_ods(tmp_path, text, rows, columns):
    row = ods_row(CELL.format(f' table:number-columns-repeated="{columns}"', text), rows)
    with pytest.raises(GbvizError, match="limit"):
        read_table(ods_with(row, tmp_path / "a.ods"))


def test_the_empty_rest_of_an_ods_costs_nothing(tmp_path):
    empty = '<table:table-cell table:number-columns-repeated="16000"/>'
    rows = [ods_row(CELL.format("", a) + CELL.format("", b) + empty) for a, b in ("xy", "12", "34")]
    table = read_table(ods_with("".join(rows) + ods_row(empty, 10**6), tmp_path / "a.ods"))
    assert table.to_dict("list") == {"x": [1, 3], "y": [2, 4]}


def test_one_far_cell_in_an_xlsx(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(GbvizError, match="row 1,048,576 and column 16,384"):
        read_table(tmp_path / "a.xlsx")


def test_one_long_shared_text_in_many_cells_of_an_xlsx(tmp_path):
    def sheet(xml):
        rows = '<row><c t="s"><v>0</v></c></row>' * 300_000
        return xml[: xml.index("<row")] + rows + xml[xml.index("</sheetData>") :]

    book, plain = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"] = 1
    book.save(plain)
    path = rewritten(plain, tmp_path / "a.xlsx", {"xl/worksheets/sheet1.xml": sheet})
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("xl/sharedstrings.xml", f"<sst><si><t>{LONG}</t></si></sst>")
    with pytest.raises(GbvizError, match="limit of 1,024 MB"):
        read_table(path)


def test_one_long_text_in_a_parquet_dictionary(tmp_path):
    column = pa.DictionaryArray.from_arrays(np.zeros(300_000, np.int32), [LONG])
    pyarrow.parquet.write_table(pa.table({"a": column}), tmp_path / "a.parquet", store_schema=False)
    with pytest.raises(GbvizError, match="limit of 1,024 MB"):
        read_table(tmp_path / "a.parquet")


@pytest.mark.parametrize("line", [b"\n", b",\r\n"])
@pytest.mark.parametrize("start", [b"", b"a,b\n1,2\n3,4\n"])
def test_endless_lines_without_data(tmp_path, start, line):
    packed = gzip.compress(start) + gzip.compress(line * 10**6) * 2000
    (tmp_path / "a.csv.gz").write_bytes(packed)
    with pytest.raises(GbvizError, match=r"hold no data|is empty"):
        read_table(tmp_path / "a.csv.gz")

"""Files as people write them give the same table as a clean one."""

import gzip
import io
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gbviz.io.tables import ReadOptions, TableWarning, read_file, read_table, read_text
from gbviz.utils.errors import GbvizError

NAN = np.nan
CLEAN = """kind,size,mass,price
Café,1.5,3750,-0.25
None,2.25,NA,12.5
Café,NA,1200,7
Bar,4.5,12800,-3.5
None,0.5,950,1
"""
EXPECTED = pd.read_csv(io.StringIO(CLEAN), keep_default_na=False, na_values=["NA"])
LINES = CLEAN.splitlines()
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def by_line(change):
    return "".join(change(line) + "\n" for line in LINES)


FORMS = {
    "semicolon": CLEAN.replace(",", ";"),
    "tab": CLEAN.replace(",", "\t"),
    "bar": CLEAN.replace(",", "|"),
    "aligned": by_line(lambda line: "".join(f"{cell:>9}" for cell in line.split(","))),
    "padded": CLEAN.replace(",", " ,  "),
    "quoted": by_line(lambda line: '"' + line.replace(",", '","') + '"'),
    "decimal comma": EUROPEAN,
    "thousands commas": CLEAN.replace("3750", '"3,750"').replace("12800", '"12,800"'),
    "thousands points": EUROPEAN.replace("3750", "3.750").replace("12800", "12.800"),
    "thousands spaces": EUROPEAN.replace("12800", "12\u202f800"),
    "true minus": CLEAN.replace("-", "−"),
    "accountant's minus": CLEAN.replace("-0.25", "(0.25)").replace("-3.5", "3.5-"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.rstrip(),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n") + ",,,\n",
    "trailing separators": by_line(lambda line: line + ",,"),
    "trailing separators below": LINES[0] + "\n" + "".join(f"{line},\n" for line in LINES[1:]),
    "comments": "# made, by hand\n#\n" + CLEAN.replace("Bar", "# checked\nBar"),
    "commented header": "# " + CLEAN,
    "titles": "Sales report\nExported:,2024\n\n" + CLEAN,
    "padded titles": "Sales report,,,\nRows,5,,\n,,,\n" + CLEAN,
    "units row": CLEAN.replace("price\n", "price\n,(m),(g),(EUR)\n"),
    "group row": ",Measured,,Sold\n" + CLEAN,
    "footer": CLEAN + "\nSource: a survey, 2024\n",
    "padded footer": CLEAN + "Source: a survey,,,\n",
    "total": CLEAN + "Total,8.75,18700,16.75\n",
    "repeated header": CLEAN.replace("Bar", LINES[0] + "\nBar"),
    "markdown": by_line(lambda line: f"| {line.replace(',', ' | ')} |").replace(
        "|\n", "|\n|---|---|---|---|\n", 1
    ),
    **{f"missing as {m!r}": CLEAN.replace("NA", m) for m in ("", "?", "n/a", "NaN", "#N/A")},
}


def columns(text, **options):
    return read_text(text, ReadOptions(**options)).table.to_dict("list")


@pytest.mark.parametrize("form", FORMS)
def test_forms_give_the_clean_table(form, tmp_path):
    path = tmp_path / "table.csv"
    path.write_bytes(FORMS[form].encode())
    reading = read_file(path)
    pd.testing.assert_frame_equal(reading.table, EXPECTED)
    pd.testing.assert_frame_equal(read_text(FORMS[form]).table, EXPECTED)
    pd.testing.assert_frame_equal(read_file(path, reading.options).table, EXPECTED)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_encodings(encoding, pack, tmp_path):
    path = tmp_path / "table"
    path.write_bytes(pack(CLEAN.encode(encoding)))
    pd.testing.assert_frame_equal(read_table(path), EXPECTED)


def test_symbols_in_utf8_are_not_taken_for_cp1252(tmp_path):
    path = tmp_path / "table.csv"
    rows = "".join(f"Adelie,Torgersen,−{n}.5,True\n" for n in range(30))
    path.write_text("species,island,delta,ok\n" + rows, encoding="utf-8")
    assert read_table(path)["delta"].tolist() == [-n - 0.5 for n in range(30)]


def test_a_named_encoding_is_used_or_refused(tmp_path):
    path = tmp_path / "table.csv"
    path.write_bytes("город,n\nМосква,1\n".encode("cp1251"))
    assert read_table(path, encoding="cp1251").to_dict("list") == {"город": ["Москва"], "n": [1]}
    for encoding, cause in [
        ("utf-8", "not utf-8"),
        ("nonsense", "no encoding"),
        ("zlib", "no enc"),
    ]:
        with pytest.raises(GbvizError, match=cause):
            read_table(path, encoding=encoding)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a,b\n1,2", {"a": [1], "b": [2]}),
        ("1,2", {"x0": [1], "x1": [2]}),
        ("1\n2", {"x0": [1, 2]}),
        ("body mass\n1,5\n2,5", {"body mass": [1.5, 2.5]}),
        ("name\nNew York\nParis", {"name": ["New York", "Paris"]}),
        ("M,?,1\nF,2,3\nM,4,5", {"x0": list("MFM"), "x1": [NAN, 2, 4], "x2": [1, 3, 5]}),
        ("0,1\n3,4\n6,7", {"x0": [0, 3, 6], "x1": [1, 4, 7]}),
        ("0,1\n0.5,0.1\n0.3,0.2", {"0": [0.5, 0.3], "1": [0.1, 0.2]}),
        ("n,2019,2020\nx,1.5,2", {"n": ["x"], "2019": [1.5], "2020": [2]}),
        ("a,b\nx,y\nz,w", {"a": ["x", "z"], "b": ["y", "w"]}),
        ('"","a"\n"1",5\n"2",6', {"row_name": [1, 2], "a": [5, 6]}),
        ('"a" "b"\n"1" 5 7\n"2" 6 8', {"row_name": [1, 2], "a": [5, 6], "b": [7, 8]}),
        ("a,a,,a.1\n1,2,3,4", {"a": [1], "a.2": [2], "x2": [3], "a.1": [4]}),
        ("<b>" * 999 + ",b\n1,2", {"<b>" * 999: [1], "b": [2]}),
        ("# a b\n1 2\n3 4", {"a": [1, 3], "b": [2, 4]}),
        ("c,n\n#ff0,1\n#aa0,2", {"c": ["#ff0", "#aa0"], "n": [1, 2]}),
        ("a,b\n1,inf\n2,-inf", {"a": [1, 2], "b": [np.inf, -np.inf]}),
        ("a,b\n1,\n2,NA", {"a": [1, 2], "b": [NAN, NAN]}),
        ("a,b\n1,x\nNA,NA\n2,y", {"a": [1, NAN, 2], "b": ["x", NAN, "y"]}),
        ("a,b\nx,1\ny,", {"a": ["x", "y"], "b": [1, NAN]}),
        ("a,b\nTotal,1\nx,2\nTotal,3", {"a": ["Total", "x", "Total"], "b": [1, 2, 3]}),
        ('a,b\n1,5"\n2,"x\n\ny"', {"a": [1, 2], "b": ['5"', "x\n\ny"]}),
        ("a,b\n007,1\nA12,2\nB,3", {"a": ["007", "A12", "B"], "b": [1, 2, 3]}),
        ("a,b\n9007199254740993,1", {"a": [9007199254740993], "b": [1]}),
        ("a,b\nTRUE,1\nfalse,2", {"a": [True, False], "b": [1, 2]}),
        ('p,q\n"$1,200",5%\n$3,7.5%', {"p": [1200, 3], "q": [5, 7.5]}),
        ("a,b\n5 kg,1\n6 lb,2", {"a": ["5 kg", "6 lb"], "b": [1, 2]}),
        ("city      n\nNew York  1\nParis     2", {"city": ["New York", "Paris"], "n": [1, 2]}),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_small_tables(text, expected):
    np.testing.assert_equal(columns(text), expected)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("a,b\n", "no rows"),
        ("a,b\n1,2\n3\n4,5", "Line 3 has 1 cell where the table has 2"),
        ("a,b\n1,2\n\n3,4,5\n6,7", "Line 4 has 3 cells"),
        ("a,b,c\n1,2,3\n4,5,6\n7,8", "Line 4 has 2 cells"),
        ("a,b,c\nx,2,3\nx,5,6\nx", "Line 4 has 1 cell"),
        ("1,2\n3,4,5\n6,7,8\n9,1,2", "Line 1 has 2 cells"),
        ("a,b\n1,2,3\n1,5,6", "Line 2 has 3 cells"),
        ('a,b\n1,"x\n2,y\n3,z', "Line 2 has a quote"),
        ('a,b\n1,"x\n2,y\n3,"z"\n4,w', "Line 2 has a quote"),
        ("a;b\n1,234;2,345", "'1,234' in line 2 could mark decimals or thousands"),
        ('{"a": [1, 2]}', "JSON"),
        ("a,b\n1,\0", "zero bytes"),
    ],
)
def test_refusals_name_the_line_and_the_cause(text, cause):
    with pytest.raises(GbvizError, match=re.escape(cause)):
        read_text(text)


def test_every_detection_can_be_overruled():
    assert columns("a;b\n1,234;2", decimal=",")["a"] == [1.234]
    assert columns("a;b\n1,234;2", decimal=".")["a"] == [1234]
    assert columns("1,2\n3,4", header=True) == {"1": [3], "2": [4]}
    assert columns("a,b\nx,y", header=False) == {"x0": ["a", "x"], "x1": ["b", "y"]}
    assert columns("a:b\n1:2", separator=":") == {"a": [1], "b": [2]}
    assert columns("7,8\na,b\n1,2", skip_lines=1) == {"a": [1], "b": [2]}
    assert columns("zip,n\n01234,1", text_columns=["zip"])["zip"] == ["01234"]
    marked = columns("a;b\n-200,0;none\n1,5;x\n-200;y", missing=["−200", "none"])
    np.testing.assert_equal(marked, {"a": [NAN, 1.5, NAN], "b": [NAN, "x", "y"]})


def test_the_reading_says_what_was_detected():
    reading = read_text("Report\n\n" + EUROPEAN + "Source: a survey\n")
    options = reading.options
    assert (options.separator, options.decimal, options.skip_lines) == (";", ",", 2)
    assert reading.header_line == 3
    assert reading.skipped == ((1, "Report"), (9, "Source: a survey"))
    assert "line 9 'Source: a survey'" in reading.notes[0]


def test_a_few_odd_cells_are_missing_and_named(tmp_path):
    cells = [str(n + 0.5) for n in range(60)]
    cells[3], cells[40] = "ca. 12", "<0.1"
    path = tmp_path / "table.csv"
    path.write_text("a,b\n" + "".join(f"{cell},1\n" for cell in cells))
    with pytest.warns(TableWarning, match="'ca. 12' in line 5, '<0.1' in line 42"):
        table = read_table(path)
    assert table["a"].isna().to_numpy().nonzero()[0].tolist() == [3, 40]
    assert table["a"][59] == 59.5


def test_a_code_among_numbers_stays_a_category_and_is_named():
    reading = read_text("children,b\n" + "0,1\n1,1\n2,1\n" * 20 + "3+,1\n" * 2)
    assert set(reading.table["children"]) == {"0", "1", "2", "3+"}
    assert reading.odd_cells[0].examples == ((62, "3+"), (63, "3+"))
    assert not reading.odd_cells[0].now_missing


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d",
        "%d/%m/%Y",
        "%m/%d/%Y",
        "%d.%m.%y",
        "%d-%b-%Y",
        '"%B %d, %Y"',
        "%m/%d/%y %I:%M %p",
    ],
)
def test_dates(form):
    dates = pd.date_range("2023-12-30", periods=9, freq="5D")
    text = "when,y\n" + "".join(f"{date:{form}},1\n" for date in dates)
    assert columns(text)["when"] == dates.tolist()


def test_times_with_offsets_become_utc():
    text = "t,y\n2024-03-01T12:00:00+01:00,1\n2024-07-01T12:00:00+02:00,2"
    assert columns(text)["t"] == [
        pd.Timestamp("2024-03-01 11:00"),
        pd.Timestamp("2024-07-01 10:00"),
    ]


def test_ambiguous_dates_are_not_guessed():
    text = "when,y\n01/02/2024,1\n01/03/2024,2"
    assert columns(text)["when"] == ["01/02/2024", "01/03/2024"]
    assert "day first or month first" in read_text(text).notes[0]
    assert columns(text, day_first=True)["when"][0] == pd.Timestamp("2024-02-01")
    assert columns(text, day_first=False)["when"][0] == pd.Timestamp("2024-01-02")


@settings(derandomize=True, max_examples=100, deadline=None)
@given(
    st.lists(st.tuples(*[st.floats(allow_infinity=False)] * 2), min_size=1, max_size=8),
    st.sampled_from([(",", "."), (";", ","), ("\t", "."), (" ", ".")]),
    st.sampled_from(["", "\n"]),
)
def test_floats_are_read_to_the_last_digit(rows, marks, gap):
    separator, decimal = marks
    lines = [separator.join(repr(value).replace(".", decimal) for value in row) for row in rows]
    text = f"a{separator}b\n" + f"\n{gap}".join(lines)
    table = read_text(text, ReadOptions(decimal=decimal)).table
    np.testing.assert_array_equal(table.to_numpy(dtype=float), np.array(rows))


PIECES = [*'ab12,,;\t |"#.-\n\n\n\r', "NA", "1.5", "1,5", "Total", "2024-01-02", "é", "1e999", "$"]


@settings(derandomize=True, max_examples=600, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_any_text_is_read_or_refused_in_one_line(text):
    try:
        table = read_text(text).table
    except GbvizError as error:
        assert "\n" not in str(error)
    else:
        assert len(table) > 0
        assert table.columns.is_unique

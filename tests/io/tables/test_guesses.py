"""A guess that would drop, shift or rescale data has evidence, or else is a question."""

import re

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gbviz.io.tables import ReadOptions, UnclearTableError, read_file, read_text
from gbviz.utils.errors import GbvizError
from tests.places import FAULTS

NAN = np.nan


def columns(text, **options):
    return read_text(text, ReadOptions(**options)).table.to_dict("list")


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("name_is_a_value.csv", {}),
        ("region_na.csv", {"keep_default_na": False}),
        ("company_total.csv", {}),
        ("escaped_quotes.csv", {"escapechar": "\\"}),
    ],
)
def test_files_that_are_easy_to_misread(name, options):
    expected = pd.read_csv(FAULTS / name, **options)
    pd.testing.assert_frame_equal(read_file(FAULTS / name).table, expected)


@pytest.mark.parametrize("separator", [";", "\t", ",", "|"])
def test_a_point_that_may_group_thousands_is_a_question(separator):
    text = (FAULTS / "thousands.csv").read_text().replace(";", separator)
    with pytest.raises(UnclearTableError, match=r"point of '1\.450' in line 2") as question:
        read_text(text)
    assert question.value.option == "decimal"
    assert columns(text, decimal=",")["rent"][:3] == [1450, 1450, 850]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a;b\n1.450;1\n850;2,5", [1450, 850]),
        ("a;b\n1.450;1\n1.200.000;2", [1450, 1200000]),
        ("a;b\n1.450;1\n850;2.5", [1.45, 850]),
        ("a,b\n1.450,1\n2.125,2", [1.45, 2.125]),
        ("a\tb\n1.450\t1\n2\t2", [1.45, 2]),
        ("a;b\n1.450;1,5\n0.5;2,5\n2.25;3,5\n7.125;4,5", [1.45, 0.5, 2.25, 7.125]),
        ('a,b\n"1,450",1\n850,2', [1450, 850]),
        ('a,b\n"1,450",0.5\n"2,5",0.25\n"3,75",1.5', [1.45, 2.5, 3.75]),
        ("a;b\n" + "850;1\n" * 400 + "1.450;2,5", [850] * 400 + [1450]),
        ("a;b\n" + "8;1\n" * 400 + "1,5;2", [8] * 400 + [1.5]),
    ],
    ids=lambda value: repr(value)[-30:],
)
def test_the_decimal_mark_goes_by_evidence(text, expected):
    assert columns(text)["a"] == expected


def test_a_late_unclear_number_is_a_question_too():
    with pytest.raises(UnclearTableError, match=r"'1\.000' in line 402"):
        read_text("a;b\n" + "850;1\n" * 400 + "1.000;2")


@pytest.mark.parametrize(
    ("last", "is_data"),
    [
        ("Total,60,6.1", False),
        ("Total,60,", False),
        ("Total,,6.0", False),
        ("TOTAL (3 firms),60,2", False),
        ("Mean,20,2.0", False),
        ("Total,,", False),
        ("Total,44,2", True),
        ("Total,20,2", True),
        ("Total Energies,500,9", True),
        ("Mean,20,7", True),
        ("Sum,0,0", True),
    ],
)
def test_a_row_of_totals_must_add_up(last, is_data):
    reading = read_text(f"firm,staff,y\na,10,1.01\nb,20,2.02\nc,30,3.02\n{last}\nSource: us")
    assert reading.table["firm"].tolist() == ["a", "b", "c"] + [last.split(",")[0]] * is_data
    assert [line for line, _ in reading.skipped] == [5, 6][is_data:]
    assert "ine 5" in reading.notes[0]


def test_totals_are_added_up_as_their_columns_are_read():
    assert columns("k;v\na;1.000,50 €\nb;2,25 €\nSumme;1.002,75 €")["v"] == [1000.5, 2.25]
    assert columns("k,v\na,1\nb,2\nTotal,7\nGrand total,10")["v"] == [1, 2, 7]
    assert columns("year,v\n2020,1\n2021,2\nTotal,9")["year"] == [2020, 2021]


@pytest.mark.parametrize(
    ("levels", "is_code"),
    [
        (["EU", "APAC"], True),
        (["EMEA", "LATAM"], True),
        (["DE", "ZA", "NO"], True),
        (["YES", "NO"], False),
        (["M", "F"], False),
        (["Gd", "TA", "Ex"], False),
        (["north", "south"], False),
    ],
)
def test_na_is_a_category_only_among_such_codes(levels, is_code):
    text = "a,b\n" + "".join(f"{level},1\n" for level in [*levels, "NA", "", "?"])
    reading = read_text(text)
    np.testing.assert_equal(
        reading.table["a"].tolist(), [*levels, "NA" if is_code else NAN, NAN, NAN]
    )
    assert ("'NA' is read as missing in the text of 'a'." in reading.notes) != is_code
    assert "'?' is read as missing in the text of 'a'." in reading.notes
    assert pd.isna(columns(text, missing=["NA"])["a"][-3])


def test_a_header_above_text_goes_by_most_columns():
    rows = "p,x,s\ne,y,t\n" * 9
    assert list(columns("class,x,cap\n" + rows)) == ["class", "x", "cap"]
    assert list(columns("p,y,s\n" + rows)) == ["x0", "x1", "x2"]
    assert list(columns("a,b,c\n" + rows + "a,b,c\n" + rows)) == ["a", "b", "c"]
    with pytest.raises(UnclearTableError, match="Line 1, 'class x s', could hold") as question:
        read_text("class,x,s\n" + rows)
    assert question.value.option == "header"
    assert list(columns("class,x,s\n" + rows, header=True)) == ["class", "x", "s"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a,b,c\nAnn,absent,absent\nBo,1,2\nCy,3,4\nDi,5,6", ["Ann", "Bo", "Cy", "Di"]),
        ("a,b,c\nx,low,none\ny,1,2\nx,3,4\ny,5,6", ["x", "y", "x", "y"]),
        ("a,b,c\n,kg,kg\ny,1,2\nx,3,4\ny,5,6", ["y", "x", "y"]),
        ("400,410,420,430,a\n" + "1.5,2.5,0.5,0.1,7\n" * 3, [7] * 3),
        ('a,b\n"5\\" nail",1\n"C:\\\\",2', ['5" nail', "C:\\\\"]),
        ('a,b\n"C:\\dir\\",1\n"x\\""y",2', ["C:\\dir\\", 'x\\"y']),
        ("a,b\n3 million,1\n4 million,1\n5 million,1\n0,1", [3, 4, 5, 0]),
        ("a,b\n3 mn,1\n4 mn,1\n5 mn,1\n6 mn,1\n900000,1", [3, 4, 5, 6, NAN]),
        ("a,b\n01.5,1\n007,2", [1.5, 7]),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_no_cell_is_dropped_or_changed_without_evidence(text, expected):
    np.testing.assert_equal(columns(text)["a"], expected)


def test_words_that_fill_much_of_a_column_are_categories():
    cells = [*map(str, range(15)), *["A", "B", "C"] * 10]
    assert columns("a,b\n" + "".join(f"{cell},1\n" for cell in cells))["a"] == cells


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('a,b,c\n1,"said "yes", then",2\n2,"said "no", then",3', "Line 2 has 4 cells"),
        ("a,b,c\nx,1,2\ny,3,4\nNew York City,5", "Line 4 has 2 cells"),
    ],
)
def test_a_damaged_row_is_named(text, cause):
    with pytest.raises(GbvizError, match=re.escape(cause)):
        read_text(text)


def test_row_names_without_a_heading_are_noted():
    assert "one name short" in read_text("a,b\n1,5,7\n2,6,8").notes[0]


def test_a_hidden_sheet_is_read_only_by_name():
    path = FAULTS / "hidden_sheet.xlsx"
    sheets = {sheet.sheet_state == "visible": sheet.title for sheet in openpyxl.load_workbook(path)}
    for chosen, shown in [(None, sheets[True]), (sheets[False], sheets[False])]:
        table = read_file(path, ReadOptions(sheet=chosen)).table
        pd.testing.assert_frame_equal(table, pd.read_excel(path, shown, engine="openpyxl"))


def test_quoted_text_with_na_in_the_last_column():
    text = '"","a","b"\n"1","x, y",NA\n"2",NA,2.5\n'
    np.testing.assert_equal(
        columns(text), {"row_name": [1, 2], "a": ["x, y", NAN], "b": [NAN, 2.5]}
    )


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.lists(st.text("0129", min_size=1, max_size=22) | st.just(""), min_size=1, max_size=6),
    st.sampled_from([0, 310]),
    st.sampled_from([",", ";", '","']),
)
def test_digits_are_never_lost_wherever_they_start(cells, plain_rows, separator):
    cells = ["5"] * plain_rows + cells
    quote = '"' * (len(separator) > 1)
    lines = [f"{quote}{cell}{separator}x{quote}" for cell in cells]
    read = columns("\n".join([f"{quote}a{separator}b{quote}", *lines]), header=True)["a"]
    spelled = ["" if pd.isna(v) else v if isinstance(v, str) else str(int(v)) for v in read]
    assert spelled == cells

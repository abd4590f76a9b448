import numpy as np
import pandas as pd
import pytest

from gbviz.io.preparation.source import Source
from gbviz.state.files.opening import open_file
from gbviz.state.row_search import cell_text, find_rows, names_rows

COUNT = 60


@pytest.fixture(scope="module")
def source():
    numbers = np.arange(COUNT)
    table = pd.DataFrame(
        {
            "customer_id": [f"C-{n}" for n in numbers],
            "order_id": 2**60 + 3 * numbers,
            "town": pd.Categorical(np.where(numbers % 7, "Köln (Rhein)", None)),
            "day": pd.date_range("2024-01-01", periods=COUNT),
            "size": 50.123 + numbers * 1.5,
            "price": np.where(numbers == 5, np.nan, 1000.5 + numbers),
        }
    )
    return Source.from_table("sales", table, "price")


def found(source, text, column=None):
    return source.table_rows[find_rows(source, text, column).rows].tolist()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("c-42 ", [42]),
        (str(2**60 + 3), [1]),  # a float could not tell it from its neighbours
        ("2024-02-03", [33]),
        ("53.1", [2]),
        ("53.13", []),
        ("1007.5", [7]),
        ("1,007.5", [7]),
        (".*", []),
        ("9" * 400, []),
    ],
)
def test_a_row_is_found_by_any_column(source, text, expected):
    assert found(source, text) == expected


def test_exact_matches_come_first_and_a_row_without_a_target_is_not_offered(source):
    assert found(source, "C-4")[0] == 4
    assert sorted(found(source, "C-4")) == [4, *range(40, 50)]
    assert sorted(found(source, "C-5")) == [*range(50, 60)]
    assert len(found(source, "")) == COUNT - 1


def test_one_column_can_be_searched_alone(source):
    assert sorted(found(source, "KÖLN (", "town")) == [n for n in range(COUNT) if n % 7 and n != 5]
    assert found(source, "C-42", "town") == []


def test_only_ids_name_their_rows(source):
    assert [name for name in source.table if names_rows(source, name)] == [
        "customer_id",
        "order_id",
    ]


def test_rows_of_a_test_file_are_found_as_they_were_written(tmp_path):
    for name, numbers in (("train", range(30)), ("test", range(30, 40))):
        lines = [f"{n:05},{n * 7 % 11}.5,{n}.25" for n in numbers]
        (tmp_path / f"{name}.csv").write_text("\n".join(["id,x,target", *lines]))
    source = open_file(tmp_path / "train.csv", test=tmp_path / "test.csv").document.source
    (row,) = find_rows(source, "00033", "id").rows
    assert (row, cell_text(source, "id", row)) == (33, "00033")


def test_an_id_comes_before_a_measurement_that_happens_to_equal_it():
    table = pd.DataFrame({"area": np.arange(40)[::-1] + 100, "id": np.arange(40) + 100, "y": 0.5})
    source = Source.from_table("houses", table, "y")
    assert found(source, "130") == [30, 9]

"""Typing a table and typing over one, and the rows that a tiny table trains on."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from gbviz.io.builtin import load_builtin
from gbviz.io.preparation.source import Recipe, Source
from gbviz.model.settings import Settings
from gbviz.state.document import Document
from gbviz.state.editing.cells import TableEdit
from gbviz.state.editing.points import Stroke
from gbviz.state.editing.typed_table import cells_of, pasted_cells, typed_source
from gbviz.state.files.opening import open_file, save_project
from gbviz.state.session import Session
from gbviz.utils.errors import GbvizError

TABLE = pd.DataFrame(
    {
        "id": list("abcdefgh"),
        "size": [1, 2, -99, 4, 5, 6, 7, 8],
        "kind": pd.Categorical(list("pqpqpqpq")),
        "day": pd.to_datetime([f"2026-01-0{day}" for day in (3, 1, 4, 2, 8, 5, 7, 6)]),
        "w": [1.0, 2, 1, 2, 1, 2, 1, 2],
        "y": [1.5, 2, 3, 4, 5, 6, 7, 8],
    }
)
RECIPE = Recipe("y", roles={"id": "ignored"}, missing_markers=("-99",), weight="w", test_share=0.25)
MIXED = Source("t", TABLE, RECIPE)


@pytest.fixture
def session_of():
    sessions = []

    def session_of(source, **settings):
        settings = Settings.of(source.dataset.target.task, n_estimators=2, **settings)
        sessions.append(Session(Document(source, settings)))
        return sessions[-1]

    yield session_of
    for session in sessions:
        session.jobs.close()


@pytest.mark.parametrize(
    ("rows", "share", "tested"), [(6, None, 0), (20, None, 0), (21, None, 4), (10, 0.2, 2)]
)
def test_a_tiny_table_keeps_its_rows_unless_told_otherwise(tmp_path, rows, share, tested):
    pd.DataFrame({"x": np.arange(rows) + 0.5, "y": np.arange(rows) ** 1.5}).to_csv(
        tmp_path / "t.csv", index=False
    )
    document = open_file(tmp_path / "t.csv", target="y", test_share=share).document
    save_project(tmp_path / "t.gbviz", document)
    for source in (document.source, open_file(tmp_path / "t.gbviz").document.source):
        assert source.dataset.n_test == tested


def test_an_edit_changes_one_cell_and_no_row_changes_sides(session_of):
    session, before = session_of(MIXED), MIXED.dataset
    TableEdit(session).type_cells(
        7, ["size", "kind", "day", "w"], [["0,5", "P", "2027-01-01", "3"]]
    )
    after = session.document.source.dataset
    np.testing.assert_array_equal(after.X[:7], before.X[:7])
    assert after.X[7].tolist() == [0.5, 0, pd.Timestamp("2027-01-01").timestamp()]
    assert (after.n_train, after.y.tolist(), after.weights[7]) == (6, before.y.tolist(), 3)
    assert session.document.source.cells().id.tolist() == MIXED.cells().id.tolist()
    session.undo()
    assert session.document.source is MIXED


@pytest.mark.parametrize(
    ("name", "text", "problem"),
    [
        ("size", "big", "holds numbers"),
        ("size", "inf", "holds numbers"),
        ("y", "", "needs its 'y'"),
        ("y", "-1", "Poisson"),
        ("w", "-1", "weight"),
        ("day", "soon", "holds dates"),
    ],
)
def test_bad_text_changes_nothing(session_of, name, text, problem):
    session = session_of(MIXED, loss="poisson")
    with pytest.raises(GbvizError, match=problem):
        TableEdit(session).type_cells(0, [name], [[text]])
    assert (session.document.source, session.undo_stack.done) == (MIXED, [])


def test_rows_and_names_survive_a_project(session_of, tmp_path):
    session = session_of(MIXED, monotonic_cst={"size": 1})
    TableEdit(session).add_row()
    TableEdit(session).delete_row(0)
    for old, new in [("size", "area"), ("w", "count"), ("y", "=price")]:
        TableEdit(session).rename(old, new)
    with pytest.raises(GbvizError, match="already"):
        TableEdit(session).rename("area", "id")
    save_project(tmp_path / "t.gbviz", session.document)
    document = open_file(tmp_path / "t.gbviz").document
    data = document.source.dataset
    assert (data.target.name, data.weight_name) == ("=price", "count")
    assert document.settings.monotonic_cst == (("area", 1),)
    assert data.y.tolist() == MIXED.dataset.y[[1, 2, 3, 4, 5, 5, 6, 7]].tolist()


def test_classes_can_be_added_but_not_lost_by_deleting(session_of):
    session, said = session_of(load_builtin("exam")), []
    session.say = said.append
    TableEdit(session).type_cells(0, ["result"], [["1"], ["Fail"], ["resit"]])
    assert session.document.source.table.result[:3].tolist() == ["pass", "fail", "resit"]
    assert "'resit' is a new class" in said[0]
    with pytest.raises(GbvizError, match="Each class"):
        TableEdit(session).delete_row(2)


def test_a_typed_table_can_be_painted(session_of):
    session = session_of(typed_source(cells_of(load_builtin("plants"))))
    stroke = Stroke(session, "Paint")
    stroke.add(np.array([7.0]), 50.0)
    stroke.end()
    TableEdit(session).type_cells(6, ["height"], [["45"]])
    assert session.document.source.dataset.y.tolist() == [9, 14, 22, 33, 41, 37, 45]


def test_a_table_has_a_limit(session_of):
    session = session_of(replace(MIXED, table=pd.concat([TABLE] * 7, ignore_index=True)[:50]))
    with pytest.raises(GbvizError, match="up to 50 rows"):
        TableEdit(session).add_row()


@pytest.mark.parametrize(
    "text",
    [
        "a\tb\r\n1,5\t1250\r\n\t3\r\n",
        "a;b\n1,5;1250\n;3",
        'a,b\n1.5,"1,250"\nNA,3',
        "a, b\n1.5, 1250\n,3",
    ],
)
def test_pasted_text_becomes_a_table(text):
    data = typed_source(pasted_cells(text)).dataset
    np.testing.assert_array_equal(np.c_[data.X, data.y], [[1.5, 1250], [np.nan, 3]])


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("a\tb\n1\t2", "two rows"),
        ("a\ta\n1\t2\n3\t4", "already"),
        ("a\tb\n1\t2\n3\t", "Row 1 has no 'b'"),
        ("a\tb\n1\tyes\n2\tyes", "2 to 100 classes"),
        ("1\t2\n" * 50_000, "Paste table"),
    ],
    ids=range(5),
)
def test_a_table_that_cannot_be_used_says_why(text, problem):
    with pytest.raises(GbvizError, match=problem):
        typed_source(pasted_cells(text))


def test_blank_lines_do_not_hide_the_separator():
    cells = [line for line in pasted_cells("a;y\n1;2\n\n  \n3;4\n") if any(line)]
    assert cells == [["a", "y"], ["1", "2"], ["3", "4"]]

import time
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest
from hypothesis import given

from gbviz.io.builtin import load_builtin
from gbviz.io.preparation.recipe import Recipe
from gbviz.io.preparation.source import Source
from gbviz.model.settings import Settings
from gbviz.state.document import Document
from gbviz.state.editing.points import Stroke, why_unpaintable
from gbviz.state.files.opening import open_file
from gbviz.state.files.project import save_project
from gbviz.state.session import Session
from gbviz.utils.errors import GbvizError
from tests.explain.random_models import examples, seeds


@contextmanager
def session_on(source):
    session = Session(Document(source, Settings(n_estimators=3)))
    try:
        yield session
    finally:
        session.jobs.close()


def users_table():
    rng = np.random.default_rng(0)
    size = np.where(np.arange(40) == 7, np.nan, rng.random(40))
    kind = np.where(rng.random(40) < 0.5, "small", "large")
    table = pd.DataFrame({"id": [f"row {n}" for n in range(40)], "size": size, "kind": kind})
    source = Source.from_table("birds.csv", table, "kind")
    assert [feature.name for feature in source.dataset.features] == ["size"]
    return source


@examples(15)
@given(seeds)
def test_any_strokes_leave_each_other_row_on_its_side_and_undo_one_by_one(seed):
    rng, source = np.random.default_rng(seed), users_table()
    data = source.dataset
    rows = [
        (x, y, n < data.n_train) for n, (x, y) in enumerate(zip(data.X[:, 0], data.y, strict=True))
    ]
    with session_on(source) as session:
        for _ in range(3):
            stroke = Stroke(session, "Paint")
            for tool, x in zip(rng.integers(0, 3, 4), rng.random(4), strict=True):
                row = int(rng.integers(len(rows)))
                if tool == 0:
                    stroke.add([x], row % 2)
                    rows.insert(sum(train for *_, train in rows), (x, row % 2, True))
                elif tool == 1:
                    stroke.move(row, [x], rows[row][1])
                    rows[row] = (x, *rows[row][1:])
                else:
                    stroke.erase(np.arange(len(rows)) == row)
                    del rows[row]
            stroke.end()
            painted = session.document.source.dataset
            sides = np.arange(painted.n_rows) < painted.n_train
            np.testing.assert_array_equal(np.column_stack([painted.X, painted.y, sides]), rows)
            assert (painted.features, painted.target) == (data.features, data.target)
        assert session.document.source.name == "birds.csv (painted)"
        for _ in range(3):
            session.undo()
        assert session.document.source is source
        assert not session.undo_stack.done


def test_columns_that_the_model_ignores_stay_with_their_rows():
    source = users_table()
    with session_on(source) as session:
        stroke = Stroke(session, "Paint")
        stroke.erase(np.arange(40) == 0)
        stroke.add([0.5], 1)
        stroke.end()
        cells = session.document.source.cells()
    assert list(cells.columns) == ["id", "size", "kind"]
    assert cells["id"].dropna().tolist() == source.cells()["id"].tolist()[1:]


def test_painted_toy_data_is_no_longer_the_built_in_and_survives_saving(tmp_path):
    with session_on(load_builtin("circles")) as session:
        stroke = Stroke(session, "Paint")
        stroke.add([0.1, 1 / 3], 0)
        stroke.end()
        while session.busy:
            session.poll()
            time.sleep(0.001)
        document = session.document
        save_project(tmp_path / "p.gbviz", document, session.run.model, session.focus)
    reopened = open_file(tmp_path / "p.gbviz").document.source
    assert (reopened.name, reopened.builtin) == ("Circles (painted)", None)
    assert reopened.dataset.n_train == 401
    np.testing.assert_array_equal(reopened.dataset.X, document.source.dataset.X)


@pytest.mark.parametrize(("key", "reason"), [("circles", "Each class"), ("sine", "2 points")])
def test_erasing_everything_spares_what_training_needs(key, reason):
    source = load_builtin(key)
    with session_on(source) as session:
        stroke = Stroke(session, "Erase")
        with pytest.raises(GbvizError, match=reason):
            stroke.erase(np.ones(source.dataset.n_rows, bool))
        stroke.end()
        data = session.document.source.dataset
    assert (data.n_train, data.n_test, data.target) == (2, 0, source.dataset.target)


def test_a_stroke_does_not_overwrite_data_that_came_in_meanwhile():
    with session_on(load_builtin("sine")) as session:
        stroke, other = Stroke(session, "Paint"), load_builtin("hill")
        session.change(session.document.with_source(other), "Change data")
        stroke.add([0.5], 0.5)
        stroke.end()
        assert session.document.source is other


def test_the_limits_of_painting_are_said():
    assert "one or two numeric" in why_unpaintable(Document(load_builtin("demo")))
    assert "1,200" in why_unpaintable(Document(load_builtin("sine", rows=1201)))
    full = load_builtin("sine", rows=1200)
    with session_on(full) as session, pytest.raises(GbvizError, match="1,200"):
        Stroke(session, "Paint").add([0.5], 0.5)


def weighted_points(**recipe):
    table = pd.DataFrame({"w": [1, 5, 9, 7, 8, 8], "x": np.arange(6) + 0.5, "y": np.arange(6.0)})
    return Source("t", table, Recipe("y", test_share=0, **recipe))


def test_points_keep_their_weights_and_a_new_one_gets_the_median():
    with session_on(weighted_points(weight="w")) as session:
        stroke = Stroke(session, "Paint")
        stroke.add(np.array([9.0]), 1.0)
        stroke.erase(np.arange(7) == 1)
        stroke.end()
        assert session.document.source.dataset.weights.tolist() == [1, 9, 7, 8, 8, 7]
        stroke = Stroke(session, "Erase")
        with pytest.raises(GbvizError, match="needs 2 points"):
            stroke.erase(np.ones(6, bool))
        stroke.end()
        assert session.document.source.dataset.weights.tolist() == [1, 9]


def test_nothing_is_painted_that_the_loss_or_an_offset_rules_out():
    assert "no offset" in why_unpaintable(Document(weighted_points(offset="w")))
    with session_on(weighted_points(weight="w")) as session:
        session.document = session.document.with_setting("loss", "poisson")
        stroke = Stroke(session, "Paint")
        with pytest.raises(GbvizError, match="needs targets of 0 or more"):
            stroke.add(np.array([9.0]), -1.0)
        assert len(stroke.points.y) == 6

"""File › Export model, with real clicks."""

from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtWidgets import QFileDialog, QMessageBox

import gbviz
from gbviz.model.data.target_transforms import with_target_transform
from gbviz.model.edits import Edit
from gbviz.model.predict import raw_scores
from gbviz.state.files.opening import open_objects
from tests.gui.driver import settle
from tests.gui.files.file_driver import answer, pick, showing
from tests.io.exporters.libraries import assert_close, library_answers
from tests.io.importers.cases import numbers


def export(window):
    next(a for a in window.menus["File"].actions() if a.text() == "Export &model…").trigger()
    settle(window)


def test_the_edited_model_is_written_and_the_notice_says_which(open_window, tmp_path):
    window = open_window(n_estimators=6)
    session = window.session
    edit = Edit.at(session.run.model, session.run.data, tree=1, node=0, feature=0, threshold=0.5)
    session.change(replace(session.document, edits=(edit,)), "Edit")
    settle(window)
    session.look(stage=6)
    export(window)
    assert showing(window, QFileDialog).windowTitle() == "Export the model at stage 6"
    pick(window, tmp_path / "m")
    said = window.notice.message.text()
    assert said.startswith("Wrote m.txt for LightGBM: stage 6 of 6, with 1 edit.")
    X = session.run.data.X
    expected = raw_scores(session.run.model, X)[:, 0]
    assert_close(library_answers(tmp_path / "m.txt", X), expected, ".txt")


@pytest.mark.parametrize(
    ("choice", "stage"), [("As on screen: stage 2", 2), ("The whole model: stage 6", 6)]
)
def test_another_stage_on_screen_is_asked_about(open_window, tmp_path, choice, stage):
    window = open_window(n_estimators=6, stage=2)
    export(window)
    answer(window, choice)
    showing(window, QFileDialog).filterSelected.emit("XGBoost model (*.json)")
    pick(window, tmp_path / "m")
    assert gbviz.load_model(tmp_path / "m.json").n_rounds == stage


def test_a_refusal_is_shown(open_window, tmp_path):
    window = open_window(method="adaboost", n_estimators=4, stage=4)
    export(window)
    pick(window, tmp_path / "m.txt")
    assert "cannot hold a weighted median" in window.notice.message.text()
    assert not (tmp_path / "m.txt").exists()


@pytest.mark.parametrize("choice", ["y", "log(1 + y)"])
def test_a_transformed_target_can_be_written_as_it_was_fitted(open_window, tmp_path, choice):
    X, score = numbers()
    model = with_target_transform(gbviz.train(X, score + 5, n_estimators=3), "log1p")
    window = open_window()
    window.files.start(open_objects(model, X, np.expm1(score + 5)))
    settle(window)
    export(window)
    answer(window, choice)
    pick(window, tmp_path / "m.txt")
    if choice == "y":
        assert "exp(score) − 1" in showing(window, QMessageBox).text()
        answer(window, "Export the raw score")
    assert_close(library_answers(tmp_path / "m.txt", X), model.predict_raw(X), ".txt")

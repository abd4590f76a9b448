"""The choice to refit an imported model's later trees, in the Splits tab."""

import json
import zipfile
from dataclasses import replace

import lightgbm
import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from sklearn.ensemble import RandomForestRegressor

from gbviz.model.data.row_check import RowCheck, Verdict
from gbviz.model.edits import Edit
from gbviz.state.files.opening import open_objects
from gbviz.state.files.project import load_project, save_project
from gbviz.state.run import finished_run
from tests.gui.driver import click, press, settle
from tests.io.importers.cases import numbers

X, Y = numbers()
BOOSTED = lightgbm.LGBMRegressor(n_estimators=8, num_leaves=4, learning_rate=0.4, verbose=-1)


def edited(window, fitted=BOOSTED, check=None):
    """The edits' view, after tree 1 of the imported model has been made a leaf."""
    session = window.session
    if fitted is not None:
        document = open_objects(fitted.fit(X, Y), X, Y).document
        source = replace(document.source, check=check) if check else document.source
        session.open(replace(document, source=source))
        settle(window)
    edit = Edit.at(session.run.model, session.run.data, tree=1, node=0)
    session.change(replace(session.document, edits=(edit,)), "Edit")
    session.look(tab="Splits")
    settle(window)
    view = window.view("edits")
    view.come_forward()
    settle(window)
    return view


def tick(view):
    click(view.refit, QPoint(8, view.refit.height() // 2))
    settle(view)


def error(window):
    return window.session.run.history.errors[-1][0]


def test_refitting_is_chosen_reported_and_undone(open_window):
    view = edited(window := open_window(n_estimators=2))
    kept, difference = error(window), view.difference.text()
    assert view.note.text().endswith("Later trees stay as imported.")
    assert view.refit.isVisible()
    assert not view.caveat.isVisible()
    tick(view)
    assert view.note.text().endswith("Refitted 6 later trees.")
    assert window.session.previous_run.document.edits == ()
    unedited = np.sqrt(np.mean((BOOSTED.predict(X) - Y) ** 2))
    assert unedited < error(window) < kept
    assert view.difference.text() != difference
    shown = float(view.difference.text().partition("(+")[2].rstrip(")"))
    assert shown == pytest.approx(error(window) - unedited, abs=1e-3)
    window.activateWindow()
    settle(window)
    press(window, Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    settle(window)
    assert (view.refit.isChecked(), error(window)) == (False, kept)


def test_the_choice_is_saved_and_older_projects_keep_their_later_trees(open_window, tmp_path):
    tick(edited(window := open_window(n_estimators=2)))
    save_project(new := tmp_path / "new.gbviz", window.session.document)
    assert finished_run(load_project(new)[0]).history.errors[-1][0] == error(window)
    with zipfile.ZipFile(new) as source, zipfile.ZipFile(tmp_path / "old.gbviz", "w") as old:
        for name in source.namelist():
            content = source.read(name)
            if b'"refit_later"' in content:
                manifest = json.loads(content)
                del manifest["document"]["refit_later"]
                content = json.dumps(manifest)
            old.writestr(name, content)
    assert not load_project(tmp_path / "old.gbviz")[0].refit_later


def test_other_rows_than_the_training_rows_are_named_beside_the_choice(open_window):
    view = edited(open_window(n_estimators=2), check=RowCheck(Verdict.OTHER, "They are new."))
    assert view.caveat.isVisible()
    assert view.caveat.text().startswith("Not its training rows")


@pytest.mark.parametrize("fitted", [None, RandomForestRegressor(3, max_depth=2)])
def test_it_is_hidden_where_it_does_not_apply(open_window, fitted):
    view = edited(open_window(n_estimators=3), fitted)
    assert view.lines.isVisible()
    assert not view.refit.isVisible()

import time
from dataclasses import replace

import numpy as np
import pytest

from gbviz.io.builtin import load_builtin
from gbviz.model.edits import Split
from gbviz.model.settings import METHODS, Settings
from gbviz.state.document import Document
from gbviz.state.editing.report import edit_reports, error_changes, error_differences
from gbviz.state.session import Session
from gbviz.utils.errors import GbvizError
from tests.training.helpers import assert_same


def finish(session):
    while session.busy:
        session.poll()
        time.sleep(0.001)


@pytest.fixture
def started():
    sessions = []

    def start(name="demo", **chosen):
        source = load_builtin(name)
        settings = Settings.of(source.dataset.target.task, n_estimators=12, **chosen)
        sessions.append(session := Session(Document(source, settings)))
        session.open(session.document)
        finish(session)
        session.look(stage=4)
        return session

    yield start
    for session in sessions:
        session.jobs.close()


def edit(session, node, split):
    session.split_editor.try_split(node, split)
    session.split_editor.commit()
    finish(session)


@pytest.mark.parametrize(("name", "feature"), [("demo", "x2"), ("penguins", "bill_length_mm")])
@pytest.mark.parametrize("method", METHODS)
def test_a_trials_errors_are_those_of_the_committed_edit(started, name, feature, method):
    """With stumps nothing is regrown. AdaBoost alone weighs the changed tree afresh."""
    session = started(name, method=method, max_depth=1)
    original, data = session.run, session.run.data
    column = data.X[:, Split(feature, 0.0).column(data.features)]
    session.split_editor.try_split(0, Split(feature, float(np.nanmedian(column))))
    finish(session)
    trial = session.focus.trial
    assert session.run is original
    assert trial.moments.rows[1] + trial.moments.rows[2] == trial.tree.rows[0]
    session.split_editor.commit()
    finish(session)
    assert (session.focus.trial, session.focus.stage, session.previous_run) == (None, 4, original)
    np.testing.assert_allclose(session.snapshot.tree.values[1:], trial.tree.values[1:], atol=1e-12)
    if method != "adaboost":
        np.testing.assert_allclose(trial.errors, session.run.history.errors[4])
        np.testing.assert_allclose(
            trial.moments.mean, session.snapshot.node_moments.mean, atol=1e-12
        )


def test_a_drag_snaps_to_a_row_and_marks_those_that_change_sides(started):
    session = started()
    tree, data = session.snapshot.tree, session.run.data
    x = data.X[:, tree.feature[0]]
    for value in (-5, 5, 0.7, 0.3):  # only the newest need be worked out
        session.split_editor.try_threshold(0, value)
    finish(session)
    trial, seen = session.focus.trial, x[data.train]
    assert trial.tree.threshold[0] == seen[seen <= 0.3].max()
    moved = (x <= tree.threshold[0]) != (x <= trial.tree.threshold[0])
    np.testing.assert_array_equal(trial.moved, moved)
    assert trial.caption.startswith(f"{moved[data.train].sum()} rows moved · RMSE train ")
    for value, rows_left in (-5, 1), (5, 199):
        session.split_editor.try_threshold(0, value)
        finish(session)
        assert session.focus.trial.moments.rows[1] == rows_left


def test_abandoning_or_returning_to_the_start_makes_no_edit(started):
    session = started()
    run, threshold = session.run, session.snapshot.tree.threshold[0]
    session.split_editor.try_threshold(0, 0.3)
    session.split_editor.abandon()
    finish(session)
    assert session.focus.trial is None
    session.split_editor.try_threshold(0, 0.3)
    session.split_editor.try_threshold(0, threshold + 1e-9)
    session.split_editor.commit()
    finish(session)
    assert (session.run, session.focus.trial, session.undo_stack.done) == (run, None, [])


def test_a_trial_never_lands_on_another_tree(started):
    session = started()
    session.split_editor.try_threshold(0, 0.3)
    session.split_editor.commit()
    session.look(stage=7)
    finish(session)
    assert (session.focus.trial, session.document.edits) == (None, ())


def test_edits_replace_each_other_and_can_be_removed_and_undone(started):
    session = started()
    original = session.run
    edit(session, 0, Split("x1", 0.0))
    edit(session, 0, Split("x2", 0.1))
    edit(session, 1, None)
    edit(session, 3, Split("x3", 0.0))
    assert [report[:3] for report in edit_reports(session.run)] == [
        (3, 0, "x2 ≤ 0.1"),
        (3, 1, "made a leaf"),
        (3, 3, "x3 ≤ 0"),
    ]
    assert session.previous_run is original
    expected = error_changes(
        original.history.errors[-1], session.run.history.errors[-1], original.data
    )
    assert error_differences(session.run, original) == expected
    assert error_differences(session.run, None) == expected
    session.split_editor.remove_edits(set(session.document.edits))
    finish(session)
    assert_same(session.run.model, original.model)
    session.undo()
    finish(session)
    assert len(session.run.model.edited_nodes) == 3


def test_an_empty_side_is_refused(started):
    session = started()
    with pytest.raises(GbvizError, match="without any training rows"):
        edit(session, 0, Split("x1", 99.0))
    assert session.document.edits == ()


def test_skipped_edits_say_why(started):
    session = started()
    edit(session, 1, Split("x3", 0.0))
    document, (made,) = session.document, session.document.edits
    for changed, words in (
        (document.with_setting("n_estimators", 2), "no such tree"),
        (document.with_setting("method", "bagging"), "made for gradient boosting"),
        (document.with_setting("learning_rate", 1.0), "splits above it changed"),
        (replace(document, edits=(replace(made, rows="other"),)), "other training rows"),
        (replace(document, edits=(replace(made, split=Split("z", 0.0)),)), "z is gone"),
        (replace(document, edits=(replace(made, split=Split("x3", 9.0)),)), "would be empty"),
    ):
        session.change(changed, "")
        finish(session)
        (report,) = edit_reports(session.run)
        assert report.node is None
        assert words in report.why_skipped

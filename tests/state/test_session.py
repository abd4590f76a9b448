import threading
import time

import numpy as np
import pytest

from gbviz.io.builtin import load_builtin
from gbviz.state.document import Document
from gbviz.state.jobs.job import Job
from gbviz.state.run import finished_run
from gbviz.state.session import Session
from gbviz.utils.errors import GbvizError


def finish(busy_thing):
    while busy_thing.busy:
        busy_thing.poll()
        time.sleep(0.001)


@pytest.fixture
def session():
    session = Session(Document(load_builtin("demo")).with_setting("n_estimators", 30))
    session.open(session.document)
    finish(session)
    yield session
    session.jobs.close()


def change(session, name, value):
    session.change(session.document.with_setting(name, value), name)
    finish(session)


def test_the_newest_request_wins_and_a_cancelled_one_cannot_deliver():
    job, started, release, delivered = Job(), threading.Event(), threading.Event(), []

    def slow(_progress):
        started.set()
        release.wait()
        return "old"

    job.start(slow, delivered.append)
    started.wait()
    job.start(lambda _: iter(["partial", "new"]), delivered.append)
    release.set()
    finish(job)
    job.close()
    assert delivered[-1] == "new"
    assert "old" not in delivered


@pytest.mark.parametrize("trees", [1, 17, 30, 45])
def test_changing_the_number_of_trees_equals_an_uninterrupted_run(session, trees):
    change(session, "subsample", 0.6)
    change(session, "n_estimators", trees)
    kept, fresh = session.run.history, finished_run(session.document).history
    np.testing.assert_array_equal(kept.errors, fresh.errors)
    np.testing.assert_array_equal(kept.bands, fresh.bands)
    np.testing.assert_array_equal(kept.moments(trees - 1).rows, fresh.moments(trees - 1).rows)
    for stage in range(trees + 1):
        np.testing.assert_array_equal(kept.raw(stage), fresh.raw(stage))


def test_the_stage_survives_retraining_and_the_end_follows_it(session):
    change(session, "n_estimators", 40)
    assert session.focus.stage == 40
    session.look(stage=12)
    change(session, "max_depth", 3)
    assert session.focus.stage == 12


def test_other_data_keeps_the_users_settings_and_drops_the_old_focus(session):
    session.look(row=230, feature=4, node=2)
    change(session, "loss", "huber")
    session.change_source(lambda _: load_builtin("penguins"), "data")
    finish(session)
    assert (session.document.settings.n_estimators, session.run.model.loss) == (30, "log_loss")
    assert (session.focus.row, session.focus.feature, session.previous_run) == (0, None, None)
    session.undo()
    finish(session)
    assert session.run.model.loss == "huber"


def test_a_failed_training_leaves_the_model_and_its_settings(session, monkeypatch):
    def refuse(*_):
        raise GbvizError("No.")

    run, document = session.run, session.document
    monkeypatch.setattr("gbviz.state.run.fit", refuse)
    with pytest.raises(GbvizError, match="No"):
        change(session, "max_depth", 9)
    assert (session.run.history, session.document) == (run.history, document)
    assert not session.undo_stack.done

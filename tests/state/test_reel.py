"""A reel never passes off one stage, run or subject as another, and never starves."""

import threading
import time
from dataclasses import dataclass

import numpy as np
import pytest

from gbviz.io.builtin import load_builtin
from gbviz.model.errors import GbvizError
from gbviz.model.settings import Settings
from gbviz.state import reel as reel_module
from gbviz.state.document import Document
from gbviz.state.jobs import Job
from gbviz.state.reel import Reel
from gbviz.state.run import finished_run


@dataclass(eq=False)
class Frame:
    stage: int
    weight: np.ndarray


class Maker:
    """Makes one frame for each permit."""

    def __init__(self, permits=10**6):
        self.permits, self.made, self.waiting_for = threading.Semaphore(permits), [], None

    def __call__(self, model, stage, progress):
        self.waiting_for = stage
        while not self.permits.acquire(timeout=0.002):
            progress(0.0)
        self.made.append(stage)
        return Frame(stage, np.zeros(100))


def demo_run(**settings):
    return finished_run(Document(load_builtin("demo"), Settings(**settings)))


@pytest.fixture(scope="module")
def run():
    return demo_run(n_estimators=20)


@pytest.fixture
def reel():
    made = Reel(Job(), lambda: None)
    yield made
    made.job.close()


def until(reel, condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        reel.job.poll()
        time.sleep(0.001)


def test_later_stages_are_ready_before_they_are_asked_for(run, reel, monkeypatch):
    monkeypatch.setattr(reel_module, "_AHEAD_SECONDS", 60)
    maker = Maker()
    reel.follow(run, 5, "a", lambda: maker)
    until(reel, lambda: not reel.job.busy)
    assert maker.made == [20, *range(5, 20), *range(5)]
    for stage in range(21):
        reel.follow(run, stage, "a", lambda: maker)
        assert reel.is_current
        assert (reel.frame.stage, reel.final.stage, reel.job.busy) == (stage, 20, False)


def test_slow_frames_arrive_under_their_own_stage_while_playing(run, reel):
    maker = Maker(permits=1)
    reel.follow(run, 3, "a", lambda: maker, playing=True)
    for slow, now in ((3, 8), (8, 15)):
        until(reel, lambda slow=slow: maker.waiting_for == slow)
        reel.follow(run, now, "a", lambda: maker, playing=True)
        maker.permits.release()
        until(reel, lambda slow=slow: reel.stage == slow)
        assert reel.frame.stage == slow
        assert not reel.is_current
    maker.permits.release()
    until(reel, lambda: reel.is_current)
    assert reel.frame.stage == 15


def test_another_subject_is_outdated_and_other_data_is_dropped(run, reel):
    reel.follow(run, 20, "a", Maker)
    until(reel, lambda: reel.is_current)
    reel.follow(run, 20, "b", lambda: Maker(permits=0))
    assert reel.frame is not None
    assert reel.is_outdated
    assert not reel.is_current
    reel.follow(demo_run(n_estimators=2), 2, "b", lambda: Maker(permits=0))
    assert reel.frame is None


def test_memory_is_bounded(run, reel, monkeypatch):
    monkeypatch.setattr(reel_module, "_MOST_BYTES", 8000)  # ten frames
    maker = Maker()
    for stage in [*range(21), 5]:
        reel.follow(run, stage, "a", lambda: maker, playing=True)
        until(reel, lambda: not reel.job.busy)
        assert reel.frame.stage == stage
    assert maker.made.count(5) > 1
    assert maker.made.count(20) == 1


def test_a_refusal_is_kept_and_not_tried_again(run, reel):
    def refuse():
        raise GbvizError("No.")

    reel.follow(run, 1, "a", refuse)
    until(reel, lambda: not reel.job.busy)
    reel.follow(run, 2, "a", refuse)
    assert (reel.problem, reel.frame, reel.job.busy) == ("No.", None, False)

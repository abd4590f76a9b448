"""A cache never passes off one stage, run or subject as another, and never starves."""

import threading
import time
from dataclasses import dataclass

import numpy as np
import pytest

from gbviz.io.builtin import load_builtin
from gbviz.model.settings import Settings
from gbviz.state.document import Document
from gbviz.state.jobs import stage_cache
from gbviz.state.jobs.job import Job
from gbviz.state.jobs.stage_cache import StageCache
from gbviz.state.run import finished_run
from gbviz.utils.errors import GbvizError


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
def cache():
    made = StageCache(Job(), lambda: None)
    yield made
    made.job.close()


def until(cache, condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        cache.job.poll()
        time.sleep(0.001)


def test_later_stages_are_ready_before_they_are_asked_for(run, cache, monkeypatch):
    monkeypatch.setattr(stage_cache, "_AHEAD_SECONDS", 60)
    maker = Maker()
    cache.follow(run, 5, "a", lambda: maker)
    until(cache, lambda: not cache.job.busy)
    assert maker.made == [20, *range(5, 20), *range(5)]
    for stage in range(21):
        cache.follow(run, stage, "a", lambda: maker)
        assert cache.is_current
        assert (cache.result.stage, cache.final.stage, cache.job.busy) == (stage, 20, False)


def test_slow_frames_arrive_under_their_own_stage_while_playing(run, cache):
    maker = Maker(permits=1)
    cache.follow(run, 3, "a", lambda: maker, playing=True)
    for slow, now in ((3, 8), (8, 15)):
        until(cache, lambda slow=slow: maker.waiting_for == slow)
        cache.follow(run, now, "a", lambda: maker, playing=True)
        maker.permits.release()
        until(cache, lambda slow=slow: cache.stage == slow)
        assert cache.result.stage == slow
        assert not cache.is_current
    maker.permits.release()
    until(cache, lambda: cache.is_current)
    assert cache.result.stage == 15


def test_another_subject_is_outdated_and_other_data_is_dropped(run, cache):
    cache.follow(run, 20, "a", Maker)
    until(cache, lambda: cache.is_current)
    cache.follow(run, 20, "b", lambda: Maker(permits=0))
    assert cache.result is not None
    assert cache.is_outdated
    assert not cache.is_current
    cache.follow(demo_run(n_estimators=2), 2, "b", lambda: Maker(permits=0))
    assert cache.result is None


def test_memory_is_bounded(run, cache, monkeypatch):
    monkeypatch.setattr(stage_cache, "_MOST_BYTES", 8000)  # ten frames
    maker = Maker()
    for stage in [*range(21), 5]:
        cache.follow(run, stage, "a", lambda: maker, playing=True)
        until(cache, lambda: not cache.job.busy)
        assert cache.result.stage == stage
    assert maker.made.count(5) > 1
    assert maker.made.count(20) == 1


def test_a_refusal_is_kept_and_not_tried_again(run, cache):
    def refuse():
        raise GbvizError("No.")

    cache.follow(run, 1, "a", refuse)
    until(cache, lambda: not cache.job.busy)
    cache.follow(run, 2, "a", refuse)
    assert (cache.problem, cache.result, cache.job.busy) == ("No.", None, False)

import threading
import time

import pytest

from gbviz.state.jobs.job import FINISH, REPLACE, Jobs


@pytest.fixture
def jobs():
    jobs = Jobs()
    yield jobs
    jobs.close()


def finish(job):
    while job.busy:
        job.poll()
        time.sleep(0.001)


def held(result, gate):
    """Work that can be cancelled, and ends once the gate is set."""

    def work(progress):
        while not gate.wait(0.001):
            progress(0.0)
        return result

    return work


@pytest.mark.parametrize("cancels", [False, True])
def test_a_job_cancelled_by_its_last_result_says_no_more(jobs, cancels):
    job, heard = jobs.new(), []

    def on_result(result):
        heard.append(result)
        if cancels:
            job.cancel()

    job.start(lambda _: "result", on_result, on_done=lambda: heard.append("done"))
    while not job._running.execution.done:  # so that one poll finds both
        time.sleep(0.001)
    job.poll()
    assert heard == (["result"] if cancels else ["result", "done"])


@pytest.mark.parametrize(("grace", "delivered"), [(REPLACE, [3]), (FINISH, [1, 3])])
def test_grace_decides_whether_running_work_delivers(jobs, grace, delivered):
    job, gate, heard = jobs.new(grace), threading.Event(), []
    for number in (1, 2, 3):
        job.start(held(number, gate), heard.append)
    job.when_idle(lambda: heard.append("idle"))
    gate.set()
    finish(job)
    assert heard == [*delivered, "idle"]


def test_work_that_outlasts_its_grace_is_replaced(jobs):
    job, heard = jobs.new(0.01), []
    job.start(held("slow", threading.Event()), heard.append)
    job.start(lambda _: "quick", heard.append)
    finish(job)
    assert heard == ["quick"]


def test_a_key_is_worked_on_once_unless_it_was_cancelled(jobs):
    job, heard = jobs.new(), []
    for number, key in enumerate("aabb"):
        job.start(lambda _, number=number: number, heard.append, key=key)
        finish(job)
    job.cancel()
    job.start(lambda _: 4, heard.append, key="b")
    finish(job)
    assert heard == [0, 2, 4]


def test_a_result_is_dropped_once_its_scope_has_changed(jobs):
    data, heard = ["old"], []
    job = jobs.new(FINISH, scope=lambda: data[0])
    job.start(lambda _: "stale", heard.append, on_done=lambda: heard.append("done"), key="a")
    data[0] = "new"
    finish(job)
    assert (heard, job.key) == (["done"], None)
    job.start(held("stale", threading.Event()), heard.append)
    data[0] = "newer"
    job.start(lambda _: "fresh", heard.append)
    finish(job)
    assert heard == ["done", "fresh"]


def test_an_error_drops_what_waits_and_is_not_tried_again(jobs):
    job, heard = jobs.new(FINISH), []
    job.start(lambda _: 1 / 0, heard.append, key="a")
    job.start(lambda _: "next", heard.append, key="b")
    with pytest.raises(ZeroDivisionError):
        finish(job)
    job.start(lambda _: "again", heard.append, key="a")
    assert (job.busy, heard) == (False, [])

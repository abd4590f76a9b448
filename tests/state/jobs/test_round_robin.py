import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from gbviz.state.jobs import round_robin
from gbviz.state.jobs.round_robin import RoundRobin
from gbviz.utils.errors import CancelledError
from gbviz.utils.progress import no_progress


@pytest.fixture
def patient(monkeypatch):
    monkeypatch.setattr(round_robin, "_LONGEST_WAIT", 60)
    monkeypatch.setattr(round_robin, "_TURN_SECONDS", 0)
    return RoundRobin()


def test_one_works_at_a_time(patient):
    working, crowds = set(), []

    def work(name):
        with patient.taken(no_progress) as report:
            for _ in range(20):
                working.add(name)
                threading.Event().wait(0.0002)
                crowds.append(len(working))
                working.remove(name)
                report(0.5)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    assert crowds == [1] * 80


def test_long_work_lets_short_work_through(patient):
    def short():
        with patient.taken(no_progress):
            return "done"

    with ThreadPoolExecutor(1) as pool, patient.taken(no_progress) as report:
        waiting = pool.submit(short)
        while not waiting.done():
            report(0.5)
    assert waiting.result() == "done"


def test_cancelled_work_leaves_the_line(patient):
    def cancelled(share_done):
        if share_done:
            raise CancelledError

    with pytest.raises(CancelledError), patient.taken(cancelled) as report:
        report(0.5)
    assert not patient._line


def test_work_that_never_reports_holds_nobody_for_good():
    line, shares = RoundRobin(), []
    with line.taken(no_progress), line.taken(shares.append) as report:
        report(1.0)
    assert shares[-1] == 1.0

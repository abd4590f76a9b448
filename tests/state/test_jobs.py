import time

import pytest

from gbviz.state.jobs import Job


@pytest.mark.parametrize("cancels", [False, True])
def test_a_job_cancelled_by_its_last_result_says_no_more(cancels):
    job, heard = Job(), []

    def on_result(result):
        heard.append(result)
        if cancels:
            job.cancel()

    job.start(lambda _: "result", on_result, on_done=lambda: heard.append("done"))
    while not job._request.done:  # so that one poll finds both
        time.sleep(0.001)
    job.poll()
    job.close()
    assert heard == (["result"] if cancels else ["result", "done"])

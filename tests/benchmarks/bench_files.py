"""Large files through the real window: a model of 1,000 deep trees, and a CSV of 1M × 20."""

import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from PySide6.QtCore import QCoreApplication

from tests.benchmarks.support.frames import opened
from tests.benchmarks.support.harness import Result, best_of, seconds

TREES, FEATURES = 1000, 20
FRAME = 0.033


def table(rows):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(rows, FEATURES)).round(4)).add_prefix("f")
    return X.assign(y=(X.sum(axis=1) + X["f0"] * X["f1"] + rng.normal(size=rows)).round(4))


def write_files(folder):
    """Few rows, few bins and a low rate give full trees quickly."""
    import pyarrow.csv
    import xgboost

    for name, rows in (("rows.csv", 100_000), ("long.csv", 1_000_000)):
        pyarrow.csv.write_csv(pyarrow.Table.from_pandas(table(rows)), folder / name)
    X = table(5000)
    y = X.pop("y")
    model = xgboost.XGBRegressor(
        n_estimators=TREES, max_depth=8, max_bin=15, learning_rate=0.001, n_jobs=1
    )
    model.fit(X, y).save_model(folder / "model.json")


def wait(until):
    """(seconds, the longest freeze) while the window lives on."""
    start, longest = time.perf_counter(), 0.0
    while not until():
        longest = max(
            longest, seconds(lambda: (QCoreApplication.processEvents(), time.sleep(1e-3)))
        )
    return time.perf_counter() - start, longest


def frame_time(window, stages):
    def frame(stage):
        window.controller.playback.go_to(stage)
        window.controller.flush()
        window.repaint()

    return np.percentile([seconds(lambda stage=stage: frame(stage)) for stage in stages], 95)


def frames(window, what):
    window.controller.playback.animated = False
    jumps = np.random.default_rng(0).integers(0, TREES, 60)
    for how, stages in (("Step", range(500, 560)), ("Jump", jumps)):
        yield Result(f"{how} and repaint, {what} (95th pct.)", frame_time(window, stages), FRAME)


def started(**settings):
    window = opened(**settings)
    return window, window.session, window.files


def imported_model(folder):
    window, session, files = started()
    files.open(folder / "model.json", folder / "rows.csv")
    first, _ = wait(lambda: session.run.document.imported and session.focus.stage > 0)
    first += seconds(lambda: (window.controller.flush(), window.repaint()))
    rest, freeze = wait(lambda: not session.busy)
    what = "1,000 imported depth-8 trees on 100,000 rows"
    results = [
        Result(f"First tree of {what}", first, 2.0),
        Result(f"All curves of {what}", first + rest),
        Result("Longest freeze while they fill in", freeze, 0.05),
        *frames(window, what),
    ]
    window.close()
    return results


def long_table(folder):
    window, session, files = started(n_estimators=TREES)
    files.open(folder / "long.csv")
    previewed, _ = wait(lambda: files.dialog is not None)
    files.dialog.accept()
    read, freeze = wait(lambda: not session.loading.busy)
    wait(lambda: not session.busy)
    results = [
        Result("Import dialog on a CSV of 1M × 20", previewed),
        Result("Longest freeze while reading it", freeze, 0.05),
        *frames(window, "1M × 20"),
    ]
    files.saving.save_to(folder / "long.gbviz")
    saved, freeze = wait(lambda: not session.busy)
    results += [
        Result("Save a project of 1M × 20", saved),
        Result("Longest freeze while saving it", freeze, 0.05),
    ]
    if (status := Path("/proc/self/status")).exists():
        peak = int(status.read_text().partition("VmHWM:")[2].split()[0]) * 1024 / 1e9
        results.append(Result("Peak memory, window, 1M × 20, 1,000 trees", peak, 1.2, unit="GB"))
    window.close()
    peer = best_of(lambda: pd.read_csv(folder / "long.csv"))
    work = "Read, check and encode a CSV of 1M × 20 in the window"
    return [Result(work, read, None, "pandas.read_csv", peer, 1 / 1.3), *results]


def run():
    """Each part has a process of its own, so that none inherits another's memory."""
    with TemporaryDirectory() as name:
        for part in (write_files, imported_model, long_table):
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                yield from process.submit(part, Path(name)).result() or ()

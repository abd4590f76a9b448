"""Awkward shapes of data, through the API, the CLI and the window; and ten times as much."""

import subprocess
import sys
import tempfile
import tracemalloc
from functools import partial
from pathlib import Path

import lightgbm
import xgboost

import gbviz
from gbviz.gui.tabs import TABS
from gbviz.io.preparation.recipe import Recipe
from gbviz.io.preparation.source import Source
from gbviz.model.settings import Settings
from gbviz.state.document import Document
from gbviz.state.run import finished_run
from tests.benchmarks.support.frames import opened, timeline_seconds, until_idle
from tests.benchmarks.support.harness import Result, best_of, seconds
from tests.benchmarks.support.shapes import SHAPES, numbers


def document_of(table, settings):
    source = Source("rows", table, Recipe("y"))
    return Document(source, Settings.of(source.dataset.target.task, **settings))


def through_api(name, table, settings):
    X, y = table.drop(columns="y"), table["y"]
    train = partial(gbviz.train, X, y, **settings)
    kind = "Classifier" if y.dtype == "category" else "Regressor"
    y, shared = y.cat.codes if kind == "Classifier" else y, {"learning_rate": 0.05, **settings}
    boosted = partial(getattr(xgboost, f"XGB{kind}"), n_jobs=2, **shared)
    peers = {
        "XGBoost": boosted(enable_categorical=True),
        "LightGBM": getattr(lightgbm, f"LGBM{kind}")(
            num_leaves=2 ** settings["max_depth"], n_jobs=2, verbose=-1, **shared
        ),
    }
    times = {peer: best_of(partial(model.fit, X, y), 2) for peer, model in peers.items()}
    fastest = min(times, key=times.get)
    ours = best_of(partial(train, max_bins=256), 2)
    yield Result(f"{name}: API, binned", ours, None, fastest, times[fastest], 2)
    if "category" in map(str, X.dtypes):  # which no peer's exact search takes
        yield Result(f"{name}: API, exact", seconds(train))
    else:
        peer = seconds(partial(boosted(tree_method="exact").fit, X, y))
        yield Result(f"{name}: API, exact", seconds(train), None, "XGBoost exact", peer, 2)


def through_cli(name, table, settings):
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(path := Path(folder) / "rows.csv", index=False)
        flags = [f"--{key.replace('_', '-')}={value}" for key, value in settings.items()]
        command = [Path(sys.executable).with_name("gbviz"), "train", path, "--target=y", *flags]
        taken = seconds(lambda: subprocess.run(command, check=True, capture_output=True))
    yield Result(f"{name}: `gbviz train` on its CSV, whole process", taken)


def through_window(name, table, settings, window):
    session, document = window.session, document_of(table, settings)
    total, freeze = until_idle(window, lambda: session.change(document, name))
    yield Result(f"{name}: window, all curves", total)
    frames, freezes = {}, {"training": freeze}
    for tab in TABS:
        freezes[tab] = until_idle(window, lambda tab=tab: session.look(tab=tab))[1]
        frames[tab] = timeline_seconds(window, 25)
        window.controller.settle()
    session.look(tab="Boosting")
    window.controller.settle()
    for what, times, limit in ("slowest frame", frames, 0.033), ("longest freeze", freezes, 0.05):
        worst = max(times, key=times.get)
        yield Result(f"{name}: window, {what} ({worst})", times[worst], limit)


def cost(rows, trees):
    """Seconds and peak bytes of training and recording every stage, as the window does."""
    table = numbers(rows, 10)

    def work():
        finished_run(document_of(table, {"n_estimators": trees, "max_depth": 3, "max_bins": 256}))

    taken = best_of(work, 2)
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return taken, peak


def run():
    window = opened()
    for tab in reversed(TABS):  # the window's benchmark times the first visit to a tab
        window.session.look(tab=tab)
        window.controller.settle()
    for name, make in SHAPES.items():
        table, settings = make()
        yield from through_api(name, table, settings)
        yield from through_cli(name, table, settings)
        yield from through_window(name, table, settings, window)
    window.close()
    base = cost(50_000, 200)
    for name, larger in ("rows", cost(500_000, 200)), ("trees", cost(50_000, 2000)):
        for what, small, large in zip(("time", "memory"), base, larger, strict=True):
            limit = 12 if what == "time" else 10
            yield Result(f"Ten times the {name}: {what}", large / small, limit, unit="×")

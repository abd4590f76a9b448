"""The experiments of the Compare tab, and the Data tab at a million rows."""

import lightgbm

from gbviz.explain.diversity import plan_diversity, run_diversity
from gbviz.explain.tuning import fold_rows, plan_sweep, run_sweep
from gbviz.io.builtin import load_builtin
from gbviz.model.settings import Settings
from gbviz.text.row_listing import RESIDUAL
from tests.benchmarks.support.frames import frame_seconds, opened, until_idle
from tests.benchmarks.support.harness import Result, best_of


def run():
    data = load_builtin("diabetes").dataset
    experiment = best_of(lambda: list(run_diversity(plan_diversity(data))))
    yield Result("Correlation experiment, diabetes (24 forests)", experiment, limit=2.0)
    sweep = plan_sweep(data, Settings(), 200)
    yield Result(
        "Tuning, diabetes (25 cells, 5 folds, 200 trees)",
        best_of(lambda: list(run_sweep(sweep)), 2),
        peer="LightGBM cv",
        peer_value=best_of(lambda: lightgbm_sweep(sweep), 1),
        speedup=2,
    )
    yield from data_tab("California", load_builtin("california"), 1 / 60)
    yield from data_tab("1M × 20", load_builtin("known_function", rows=10**6, features=20), 0.033)


def lightgbm_sweep(sweep):
    data, folds = sweep.data, fold_rows(sweep.data, sweep.folds, 0)
    for cell in sweep.cells:
        settings = sweep.settings(cell)
        parameters = {
            "max_depth": settings.max_depth,
            "num_leaves": 2**settings.max_depth,
            "learning_rate": settings.learning_rate,
            "min_data_in_leaf": 1,
            "num_threads": 1,  # its quickest on so few rows
            "metric": "rmse",
            "verbose": -1,
        }
        rows = lightgbm.Dataset(data.X[data.train], data.y[data.train])
        lightgbm.cv(parameters, rows, settings.n_estimators, folds=folds)


def data_tab(name, source, limit):
    window = opened(source, n_estimators=50)
    rows, controller = window.view("rows"), window.controller
    window.view("map").coloring.buttons[RESIDUAL].click()
    controller.settle()
    bar = rows.table.verticalScrollBar()
    for work, move in (
        ("scrolling the rows", lambda frame: bar.setValue(frame * 331)),
        ("scrubbing the timeline", lambda frame: window.session.look(stage=frame % 50)),
        ("following another row", lambda frame: window.session.look(row=frame * 97)),
    ):
        yield Result(f"Data tab, {name}: {work}", frame_seconds(window, move, 60), limit=limit)
        controller.settle()
    total, freeze = until_idle(window, lambda: rows.sort_by(RESIDUAL))
    yield Result(f"Data tab, {name}: sorting by residual", total)
    yield Result(f"Data tab, {name}: longest freeze while sorting", freeze, limit=0.1)
    window.close()

"""Small pieces of work that call the kernels with their real types, so that numba compiles them."""

from dataclasses import replace

import numpy as np

from gbviz.explain.effects.dependence import partial_dependence
from gbviz.explain.effects.interactions import interactions
from gbviz.explain.effects.shap import shap_values
from gbviz.explain.effects.surface import Surface
from gbviz.explain.record.sums import record_sums
from gbviz.explain.scores.outcomes import Outcomes
from gbviz.explain.splits.breaches import BreachCheck
from gbviz.explain.splits.candidates import problem_of, search_node
from gbviz.explain.stages.history import History
from gbviz.explain.stages.recorder import history_of
from gbviz.io.builtin import load_builtin
from gbviz.model.data.dataset import Dataset
from gbviz.model.ensemble import Ensemble
from gbviz.model.settings import Settings
from gbviz.model.tree import NODE_ARRAYS, Nodes, Trees
from gbviz.state.document import Document
from gbviz.state.run import finished_run
from gbviz.training.fit import fit_all
from gbviz.training.methods.plain_build import compile_later_steps
from gbviz.training.methods.rounds import CELLS_PER_THREAD
from gbviz.training.refit import leaf_scale


def run_demo() -> None:
    """All that the window computes to play the demo, and to follow its sliders."""
    _show(finished_run(Document(load_builtin("demo"))).history)


def share_demo() -> None:
    """The part of `run_demo` that a process which has just begun it comes to last."""
    model, data = _stump()
    compile_later_steps(data)
    _show(history_of(model, data))


def use_kernels() -> None:
    """Call the kernels, first those that a user meets soonest or would wait longest for."""
    model, data = _stump()
    search_node(problem_of(history_of(model, data), 0), 0)
    leaf_scale(model, data, 0)
    fit_all(data, Settings(method="random_forest", n_estimators=1))  # the general build
    Surface(model, data.X[0], [0], [(0, 1)]).answers(1)
    partial_dependence(model, data.X, 0, np.zeros(1))
    shap_values(model, data.X)
    interactions(model, data.X)
    classes = Dataset.from_arrays(data.X, ["a", "b"], sample_weight=[1, 2])
    history = history_of(fit_all(classes, Settings(n_estimators=1)), classes)
    for rows in filter(None, history.parts):
        _ = Outcomes(rows, history.response(1)[None]).ranking
    # Bins, and what only a large table takes: helper threads and a kept root histogram.
    large = np.random.default_rng(0).random((CELLS_PER_THREAD, 2))
    fit_all(Dataset.from_arrays(large, large[:, 0]), Settings(n_estimators=1, max_bins=256))
    BreachCheck(problem_of(history_of(model, data), 0), 0).sweep(0, np.zeros(1), [False])
    record_sums(model, data, None)
    run_demo()  # last, since the window has mostly compiled it by now


def _show(history: History) -> None:
    history.moments(0)
    history.model.predict(history.data.X)


def _stump() -> tuple[Ensemble, Dataset]:
    """A model that needs no grower."""
    data = Dataset.from_arrays(np.eye(2), np.array([0.5, 1.5]))
    nodes = replace(
        Nodes(**dict.fromkeys(NODE_ARRAYS, np.ones(3)), category_left=np.empty(0)),
        feature=np.array([0, -1, -1]),
        left=np.array([1, -1, -1]),
        right=np.array([2, -1, -1]),
        category_start=np.full(3, -1),
        values=np.ones((3, 1)),
    )
    trees, one, zero = Trees(nodes, np.array([0, 3])), np.ones(1), np.zeros(1)
    return Ensemble(data.features, data.target, trees, one, zero, zero), data

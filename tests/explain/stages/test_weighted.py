from dataclasses import replace

import numpy as np
import pytest

from gbviz.explain.stages.recorder import history_of
from gbviz.io.builtin import load_builtin
from gbviz.model.settings import Settings
from gbviz.training.fit import fit_all
from gbviz.training.replay.tree_problem import tree_problem


def weighted(name):
    data = load_builtin(name).dataset
    weights = np.random.default_rng(0).integers(0, 4, data.n_rows)
    return replace(data, weights=weights, weight_name="w")


def recorded(data, **settings):
    return history_of(fit_all(data, Settings.of(data.target.task, **settings)), data)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("diabetes", {}),
        ("diabetes", {"loss": "poisson"}),
        ("diabetes", {"loss": "gamma", "gain": "newton", "subsample": 0.5}),
        ("penguins", {"gain": "newton", "class_weight": "balanced"}),
    ],
)
def test_nodes_hold_the_sums_that_the_trainer_saw(name, settings):
    history = recorded(weighted(name), n_estimators=3, **settings)
    for index, tree in enumerate(history.model.trees):
        problem, moments = tree_problem(history.model, history.data, index), history.moments(index)
        for node in range(tree.n_nodes):
            rows = problem.rows_at(node)
            assert moments.weight[node] == pytest.approx(problem.weights[rows].sum())
            sums = moments.gradient[node], moments.hessian[node]
            assert sums == pytest.approx(problem.sums_of(rows), abs=1e-8)


def test_rounds_without_sampling_share_one_array_of_weights():
    history = recorded(weighted("demo"), n_estimators=5)
    assert len(set(map(id, history.sample_weights))) == 1
    drawn = history.sample[: history.n_sample_train]
    np.testing.assert_array_equal(history.sample_weights[0], history.weights[drawn])

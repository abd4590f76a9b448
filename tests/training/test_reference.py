"""The published demo program's trees and predictions."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gbviz.model.data.dataset import Dataset
from gbviz.resources import resource
from gbviz.training.replay.tree_problem import tree_problem
from tests.training.helpers import trained

REFERENCE = Path(__file__).parents[1] / "reference"
TRAIN, TEST = (
    np.loadtxt(resource("data", f"synthetic_{name}.txt"), delimiter=",")
    for name in ("train_200", "test_40")
)
DATA = Dataset.from_arrays(TRAIN[:, :5], TRAIN[:, 5])


@pytest.fixture(scope="module")
def model():
    return trained(DATA)


def test_all_splits_and_leaves(model):
    expected = pd.read_csv(REFERENCE / "demo_trees.csv")
    nodes, leaf = model.trees.nodes, expected.feature.isna().to_numpy()
    assert (~leaf).sum() == 600
    np.testing.assert_array_equal(nodes.feature, expected.feature.fillna(-1))
    np.testing.assert_array_equal(nodes.threshold, expected.threshold)
    np.testing.assert_allclose(nodes.value[leaf], expected.leaf_value[leaf], rtol=0, atol=1e-12)


def test_all_predictions(model):
    expected = pd.read_csv(REFERENCE / "demo_predictions.csv").prediction
    predicted = model.predict(np.vstack([TRAIN, TEST])[:, :5])
    np.testing.assert_allclose(predicted, expected, rtol=0, atol=1e-12)


def test_five_splits_tie_exactly_and_the_later_feature_wins(model):
    ties = 0
    for index in range(200):
        problem = tree_problem(model, DATA, index)
        for node in range(3):
            rows = problem.rows_at(node)
            best = [np.nanmax(problem.candidates(feature, rows).gains) for feature in range(5)]
            winners = np.flatnonzero(best == max(best))
            assert max(best) == pytest.approx(problem.tree.gain[node], rel=1e-12)
            assert winners[-1] == problem.tree.feature[node]
            ties += len(winners) > 1
    assert ties == 5

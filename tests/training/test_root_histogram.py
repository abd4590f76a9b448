"""The shortcut for shallow, binned trees against the ordinary way."""

import numpy as np
import pytest

from gbviz.model.data.dataset import Dataset
from gbviz.model.edits import Edit
from gbviz.model.predict import raw_scores
from gbviz.model.settings import Settings
from gbviz.training.methods import boosting
from tests.training.helpers import assert_same, messy, smooth, trained

DATA = messy(12_000)


def keeps_root(data, **chosen):
    return boosting.Boosting(data, Settings(**chosen), ()).params.fixed_unit > 0


@pytest.mark.parametrize(
    "chosen",
    [{"max_depth": 1}, {"max_depth": 3, "l2_regularization": 5.0}, {"learning_rate": 1.9}],
)
def test_it_grows_the_same_trees(chosen, monkeypatch):
    chosen = {"max_bins": 256, "min_samples_leaf": 30, **chosen}
    assert keeps_root(DATA, **chosen)
    kept = trained(DATA, **chosen).trees.nodes
    monkeypatch.setattr(boosting, "fixed_unit", lambda *_: 0.0)
    plain = trained(DATA, **chosen).trees.nodes
    np.testing.assert_array_equal(kept.rows, plain.rows)
    np.testing.assert_array_equal(kept.threshold, plain.threshold)
    np.testing.assert_allclose(kept.values, plain.values, rtol=0, atol=1e-11)
    np.testing.assert_allclose(kept.gain, plain.gain, rtol=1e-9)


def test_it_resumes_and_takes_edits_past_the_depth():
    model = trained(DATA, max_bins=64)
    assert_same(trained(DATA, resume=model.at_stage(77), max_bins=64), model)
    edits = tuple(Edit.at(model, DATA, 9, node, 3, 0.1234) for node in range(3, 7))
    edited = trained(DATA, edits, max_bins=64)
    assert edited.trees[9].n_nodes == 7 + 2 * len(edited.edited_nodes) > 9
    assert_same(trained(DATA, edits, model.at_stage(9), max_bins=64), edited)
    residuals = raw_scores(edited, DATA.X, 10)[:, 0] - DATA.y
    assert edited.trees[10].value[0] == pytest.approx(residuals[DATA.train].mean(), abs=1e-12)


def test_it_is_not_taken_beside_a_huge_outlier():
    X, y = smooth(12_000)
    assert keeps_root(Dataset.from_arrays(X, y + 1e9), max_bins=256)
    y[5] = 1e12
    assert not keeps_root(Dataset.from_arrays(X, y), max_bins=256)

"""Projects that gbviz 0.1.0 saved: a LightGBM model, edits in its first two rounds, and a pin."""

from zipfile import ZipFile

import numpy as np
import pytest
from numpy.testing import assert_allclose

from gbviz.io.project.models import read_model, write_model
from gbviz.model.predict import raw_scores
from gbviz.model.tree import leaves_under
from gbviz.state.files.project import load_project
from gbviz.state.run import finished_run
from tests.places import FIXTURES

PROJECTS = FIXTURES / "projects"


def stored_scores(path, model, X):
    """The sum of the leaf values as the file holds them."""
    with ZipFile(path) as archive:
        values = np.load(archive.open("models/1/values.npy"))[:, 0]
    leaves = model.trees.roots + leaves_under(model.trees.nodes, model.trees.roots, X)
    return values[leaves].reshape(len(X), -1, model.n_outputs).sum(axis=1)


@pytest.mark.parametrize("name", ["lightgbm_regression", "lightgbm_classes"])
def test_the_base_score_leaves_the_first_round_and_nothing_else_changes(name):
    path = PROJECTS / f"{name}.gbviz"
    document, model, _ = load_project(path)
    data, edited_again = document.source.dataset, finished_run(document).model
    start = np.log(np.bincount(data.y.astype(int)) / 60) if model.target.classes else data.y.mean()
    assert model.edited_nodes
    for each in (model, edited_again, document.pins[0].model):
        assert_allclose(each.base, start, rtol=1e-6)
        assert_allclose(raw_scores(each, data.X), stored_scores(path, model, data.X), rtol=1e-12)
        assert (each.edited_nodes, each.notes) == (model.edited_nodes, ())


def test_saving_again_moves_nothing(tmp_path):
    _, model, _ = load_project(PROJECTS / "lightgbm_regression.gbviz")
    with ZipFile(tmp_path / "again.zip", "w") as archive:
        write_model(archive, "", model)
        again = read_model(archive, "")
    assert again.base.tolist() == model.base.tolist()
    assert again.trees.nodes.values.tolist() == model.trees.nodes.values.tolist()

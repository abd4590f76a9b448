"""Files from many versions of each library, against the answers that the same version gave."""

import json
import tarfile

import numpy as np
import pytest
from numpy.testing import assert_allclose

from gbviz.io.importers import import_model
from gbviz.utils.errors import GbvizError
from tests.fixtures.models import make
from tests.io.importers import cases
from tests.places import FIXTURES

ARCHIVES = sorted((FIXTURES / "models").glob("*.tar.xz"))
# XGBoost adds in float32, and CatBoost's exponential is a fast approximation.
TOLERANCES = {"xgboost": 3e-6, "catboost": 1e-6, "lightgbm": 1e-12, "sklearn": 1e-12}


def assert_answers(path, answer, tolerance):
    rows = make.rows()[answer["columns"]]
    if path.stem.startswith("refused"):
        with pytest.raises(GbvizError, match=f"cannot evaluate .*{path.stem.split('_')[1]}"):
            import_model(path, rows)
        return
    model = import_model(path, make.X[answer["columns"]])
    if "raw" in answer:
        ours, theirs = model.predict_raw(rows), answer["raw"]
    else:
        ours, theirs = cases.response(model, rows), answer["values"]
    assert_allclose(ours, theirs, rtol=tolerance, atol=tolerance)
    if "labels" in answer:
        assert model.predict(rows).tolist() == answer["labels"]
    if answer.get("rounds"):
        assert model.n_rounds == answer["rounds"]
    if "base" in answer:
        assert_allclose(model.base, answer["base"], rtol=1e-6)
    assert np.isfinite(model.trees.nodes.cover).all()


@pytest.mark.parametrize("archive", ARCHIVES, ids=lambda path: path.name.removesuffix(".tar.xz"))
def test_files_give_their_librarys_answers(archive, tmp_path):
    with tarfile.open(archive) as packed:
        packed.extractall(tmp_path)
    answers, failures = json.loads((tmp_path / "answers.json").read_text()), {}
    assert len(answers) > 20
    for name, answer in answers.items():
        try:
            assert_answers(tmp_path / name, answer, TOLERANCES[archive.name.partition("-")[0]])
        except (AssertionError, GbvizError, pytest.fail.Exception) as error:
            failures[name] = " ".join(str(error).split())
    assert not failures, "\n".join(f"{name}: {error}" for name, error in failures.items())

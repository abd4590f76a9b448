"""A part of a model that gbviz does not know is refused by name, wherever it stands."""

import json
import re
import tarfile

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.ensemble import GradientBoostingRegressor, HistGradientBoostingRegressor

from gbviz.io.importers import import_model
from gbviz.io.importers.sklearn import schema as sklearn_format
from gbviz.utils.errors import GbvizError
from tests.io.importers import cases
from tests.io.importers.damage import places
from tests.places import FAULTS, FIXTURES

# Users keep their own notes there, and the libraries predict by none of them.
FREE_PARTS = {"attributes", "model_info"}


def packed(archive, name):
    with tarfile.open(FIXTURES / "models" / f"{archive}.tar.xz") as files:
        return files.extractfile(name).read().decode()


@pytest.mark.parametrize(
    ("archive", "name"),
    [
        ("xgboost-1.7.6", "dart.json"),
        ("xgboost-3.4.1", "named.json"),
        ("catboost-1.2.10", "one_hot.json"),
        ("catboost-1.2.10", "depthwise.json"),
    ],
)
def test_a_new_key_in_any_part_of_a_json_file(tmp_path, archive, name):
    document, path = json.loads(packed(archive, name)), tmp_path / name
    found = [(key, holder[key]) for holder, key in places(document)]
    names = [part for key, part in found if key == "cat_features_hash"]
    free = [part for key, part in found if key in FREE_PARTS] + names
    free += [holder[key] for part in free for holder, key in places(part)]
    parts = [part for _, part in found if isinstance(part, dict)]
    parts = [part for part in [document, *parts] if not any(part is other for other in free)]
    assert len(parts) > 10
    for part in parts:
        part["novelty"] = 1
        path.write_text(json.dumps(document))
        with pytest.raises(GbvizError, match="does not know 'novelty'"):
            import_model(path)
        del part["novelty"]


@pytest.mark.parametrize(
    ("after", "line"),
    [
        ("version=v4\n", "novelty=1\n"),
        ("Tree=1\n", "novelty=1\n"),
        ("end of trees\n", "\nnovelty:\n"),
        ("objective=regression", " novelty:2"),
    ],
)
def test_a_new_line_in_a_lightgbm_file(tmp_path, after, line):
    text = packed("lightgbm-4.7.0", "plain.txt").replace(after, after + line)
    (tmp_path / "model.txt").write_text(text)
    with pytest.raises(GbvizError, match="does not know 'novelty'"):
        import_model(tmp_path / "model.txt")


def test_new_state_is_the_users_unless_scikit_learn_is_newer(monkeypatch):
    model = GradientBoostingRegressor(n_estimators=2).fit(*cases.numbers())
    model.novelty_ = 1
    monkeypatch.setattr(sklearn_format, "_NEWEST", sklearn_format.version_of(model))
    assert import_model(model).n_rounds == 2
    monkeypatch.setattr(sklearn_format, "_NEWEST", [1, 0])
    with pytest.raises(GbvizError, match="does not know 'novelty_'"):
        import_model(model)


def test_a_model_that_stopped_early_by_a_scorer_opens():
    X, y = cases.numbers()
    model = HistGradientBoostingRegressor(max_iter=3, early_stopping=True, scoring="r2").fit(X, y)
    assert_allclose(import_model(model).predict(X), model.predict(X))


def test_a_subclass_with_predictions_of_its_own():
    class Clipped(GradientBoostingRegressor):
        def predict(self, X):
            return super().predict(X).clip(0)

    with pytest.raises(GbvizError, match=re.escape("Clipped's own predict")):
        import_model(Clipped(n_estimators=2).fit(*cases.numbers()))


@pytest.mark.parametrize(
    "name",
    [
        "xgboost_3.4_dart.json",
        "xgboost_1.7_missing.json",
        "lightgbm_continued.txt",
        "lightgbm_zero_missing.txt",
    ],
)
def test_parts_that_are_easy_to_overlook(name):
    rows, answers = (pd.read_csv(FAULTS / f"model_{part}.csv") for part in ("rows", "answers"))
    rows = rows.drop(columns="target")
    model = import_model(FAULTS / name, rows)
    assert_allclose(model.predict(rows), np.asarray(answers[name]), atol=1e-5)

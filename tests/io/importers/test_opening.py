import json
import pickle
import subprocess
import sys
from dataclasses import replace
from zipfile import ZipFile

import catboost as cb
import joblib
import lightgbm as lgb
import numpy as np
import pandas as pd
import pytest
import skops.io
import xgboost as xgb
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.ensemble import GradientBoostingRegressor

from gbviz.io.importers import check_against_library, import_model, is_model_file, named_like
from gbviz.model.tree import Trees
from gbviz.utils.errors import GbvizError
from tests.io.importers import cases, test_catboost, test_lightgbm, test_xgboost
from tests.io.importers.damage import damaged_bytes, damaged_json, opens_or_is_refused

FILES = ["xgboost.json", "xgboost.ubj", "lightgbm.txt", "catboost.json", "nested.json", "sk.skops"]


@pytest.fixture(scope="module")
def booster():
    return GradientBoostingRegressor(n_estimators=3, random_state=0).fit(*cases.numbers())


@pytest.fixture(scope="module")
def folder(tmp_path_factory, booster):
    folder = tmp_path_factory.mktemp("models")
    X, y = cases.with_categories(cases.PLAIN_CITIES, missing=False)
    model = xgb.XGBRegressor(**test_xgboost.SMALL, enable_categorical=True).fit(X, y)
    model.save_model(folder / "xgboost.json")
    model.save_model(folder / "xgboost.ubj")
    lgb.LGBMRegressor(**test_lightgbm.SMALL).fit(X, y).booster_.save_model(folder / "lightgbm.txt")
    pool = cb.Pool(X, y, cat_features=["city", "size"])
    for name, policy in (("catboost.json", "SymmetricTree"), ("nested.json", "Depthwise")):
        model = cb.CatBoostRegressor(**test_catboost.SMALL, one_hot_max_size=9, grow_policy=policy)
        model.fit(pool).save_model(str(folder / name), format="json", pool=pool)
    skops.io.dump(booster, folder / "sk.skops")
    return folder


def test_files_open_without_their_libraries(folder):
    script = (
        "import sys; from gbviz.io.importers import import_model\n"
        "print([len(import_model(path).trees) for path in sys.argv[1:]],"
        " {'xgboost', 'lightgbm', 'catboost', 'sklearn', 'skops'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", script, *(folder / name for name in FILES)]
    assert subprocess.check_output(command, text=True).strip() == "[4, 4, 4, 4, 4, 3] set()"


def test_model_files_are_told_from_others(folder, tmp_path):
    assert all(is_model_file(folder / name) for name in FILES)
    (tmp_path / "trees.csv").write_text("tree\n1\n")
    (tmp_path / "rows.json").write_text('[{"a": 1}]')
    (tmp_path / "empty.txt").touch()
    with ZipFile(tmp_path / "work.gbviz", "w") as archive:
        archive.writestr("project.json", "{}")
    for path in [*tmp_path.iterdir(), tmp_path / "absent", tmp_path]:
        assert not is_model_file(path)
        with pytest.raises(GbvizError, match=r"is not a model from XGBoost|Cannot open"):
            import_model(path)
    with pytest.raises(GbvizError, match="not a dict"):
        import_model({})


@pytest.mark.parametrize("name", ["model.bin", "model.joblib", "model.pkl.gz"])
def test_a_pickle_is_refused_with_code_that_converts_it(tmp_path, monkeypatch, booster, name):
    joblib.dump(booster, tmp_path / name)
    assert is_model_file(tmp_path / name)
    with monkeypatch.context() as patch, pytest.raises(GbvizError) as refusal:
        patch.delattr(pickle, "loads")
        import_model(tmp_path / name)
    message = str(refusal.value)
    monkeypatch.chdir(tmp_path)
    load = message[message.index("import joblib") : message.index(" then ")]
    exec(load + message[message.index("import skops") : message.index(" for scikit-learn")], {})
    X, _ = cases.numbers()
    assert_allclose(import_model("model.skops").predict(X), booster.predict(X))


@pytest.mark.parametrize("name", FILES)
@settings(derandomize=True, deadline=None, max_examples=120)
@given(st.data())
def test_a_damaged_file_opens_or_is_refused(folder, name, data):
    whole = (folder / name).read_bytes()
    damage = damaged_bytes(whole)
    if name.endswith(".json"):
        damage |= damaged_json(json.loads(whole))
    (folder / "damaged").write_bytes(data.draw(damage))
    opens_or_is_refused(lambda: import_model(folder / "damaged"))


@pytest.mark.parametrize("name", FILES)
def test_a_truncated_file_is_always_refused(folder, tmp_path, name):
    whole = (folder / name).read_bytes().rstrip()
    # Only the data shows that a LightGBM file lost its last line, which is optional.
    X, _ = cases.with_categories(cases.PLAIN_CITIES)
    for size in [*range(0, len(whole), len(whole) // 40), *range(len(whole) - 90, len(whole))]:
        (tmp_path / name).write_bytes(whole[:size])
        with pytest.raises(GbvizError):
            import_model(tmp_path / name, X)


def test_children_before_their_parents_are_renumbered(folder, tmp_path):
    document = json.loads((folder / "xgboost.json").read_text())
    for tree in document["learner"]["gradient_booster"]["model"]["trees"]:
        swap = np.r_[0, np.arange(len(tree["parents"]) - 1, 0, -1), -1]
        for key in ("left_children", "right_children", "categories_nodes"):
            tree[key] = swap[tree[key]].tolist()
        for key in tree.keys() - {"id", "tree_param"}:
            if not key.startswith("categories"):
                tree[key] = np.array(tree[key])[swap[:-1]].tolist()
    (tmp_path / "model.json").write_text(json.dumps(document))
    X, _ = cases.with_categories(cases.PLAIN_CITIES)
    expected = import_model(folder / "xgboost.json").predict(X)
    assert (import_model(tmp_path / "model.json").predict(X) == expected).all()


def test_only_an_unnamed_model_takes_names_by_position(booster):
    def names(model, columns):
        return [feature.name for feature in named_like(model, columns).features]

    unnamed = import_model(booster)
    assert names(unnamed, cases.ODD_NAMES) == cases.ODD_NAMES
    for columns in (["a", "b"], ["x3", "x2", "x1", "x0"], ["a", "a", "b", "c"]):
        assert names(unnamed, columns) == ["x0", "x1", "x2", "x3"]
    assert names(named_like(unnamed, cases.ODD_NAMES), "abcd") == cases.ODD_NAMES


def test_the_check_catches_a_wrong_leaf_and_a_wrong_score(booster):
    X, _ = cases.numbers()
    model = import_model(booster)
    assert check_against_library(booster, model, X).startswith(
        "Checked against scikit-learn on all 300 rows: the leaves match, and the predictions"
    )
    moved = replace(model.trees.nodes, threshold=model.trees.nodes.threshold + 0.1)
    with pytest.raises(GbvizError, match="disagree on the leaves"):
        check_against_library(booster, replace(model, trees=Trees(moved, model.trees.starts)), X)
    with pytest.raises(GbvizError, match="disagree on the predictions of 300 of 300"):
        check_against_library(booster, replace(model, base=model.base + 1e-12), X)


def test_the_check_says_when_the_library_refuses_the_rows(booster):
    sentence = check_against_library(booster, import_model(booster), cases.numbers(True)[0])
    assert sentence.startswith("Not checked against scikit-learn") and "NaN" in sentence


@pytest.mark.parametrize(
    "model",
    [
        xgb.XGBRegressor(**test_xgboost.SMALL),
        lgb.LGBMRegressor(**test_lightgbm.SMALL),
        cb.CatBoostRegressor(**test_catboost.SMALL),
        GradientBoostingRegressor(n_estimators=3),
    ],
    ids=lambda model: type(model).__name__,
)
@pytest.mark.parametrize("columns", [None, range(4), ["a b", "c", "d", "e"]])
@pytest.mark.filterwarnings("error")
def test_the_check_runs_however_the_columns_were_named(model, columns):
    X, y = cases.numbers()
    fitted_to = X if columns is None else pd.DataFrame(X, columns=columns)
    model = model.copy() if hasattr(model, "copy") else model
    model.fit(fitted_to, y)
    table = pd.DataFrame(X, columns=cases.ODD_NAMES) if columns is None else fitted_to.assign(y=y)
    for rows in (X, X[:1], table):
        sentence = check_against_library(model, import_model(model, rows), rows)
        assert "the leaves match" in sentence

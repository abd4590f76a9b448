"""Exported models on the user's own columns: categories, names, missing values and precision."""

import json
import subprocess
import sys
from dataclasses import replace

import lightgbm
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import xgboost

import gbviz
from gbviz.io.exporters import missing_ranges
from gbviz.model.data.features import Feature
from gbviz.model.data.formulas import Formula
from tests.io.exporters.libraries import (
    SUFFIXES,
    assert_close,
    assert_exports,
    booster,
    library_answers,
    library_shap,
    matrix,
)
from tests.io.importers.cases import numbers, on_thresholds, with_categories

FRAME, SCORE = with_categories()
SMALL = {"n_estimators": 6, "max_depth": 3}
QUIET = {"verbose": -1, "min_data_per_group": 5, "min_child_samples": 5}


@pytest.fixture(params=SUFFIXES)
def path(request, tmp_path):
    return tmp_path / f"model{request.param}"


@pytest.fixture(scope="module", params=["gbviz", "xgboost", "lightgbm"])
def with_names(request):
    if request.param == "gbviz":
        return gbviz.train(FRAME, SCORE, **SMALL)
    if request.param == "xgboost":
        return xgboost.XGBRegressor(**SMALL, enable_categorical=True).fit(FRAME, SCORE)
    return lightgbm.LGBMRegressor(**SMALL, **QUIET).fit(FRAME, SCORE)


def test_categories_go_by_name_in_any_order(path, with_names):
    rows = FRAME.assign(
        city=FRAME["city"].cat.set_categories(["東京", "Oslo", "Köln"]),
        size=FRAME["size"].cat.reorder_categories([20, 5, 10]),
    )
    assert "Give it 'city', 'size' as pandas categories." in assert_exports(with_names, path, rows)
    assert gbviz.load_model(path).features == gbviz.load_model(with_names).features


def test_unseen_categories_count_as_missing_or_are_refused_aloud(path, with_names):
    rows = FRAME.assign(city=FRAME["city"].cat.rename_categories({"Oslo": "Åre"}))
    if path.suffix == ".txt":
        assert_exports(with_names, path, rows)
    else:
        gbviz.export_model(with_names, path)
        with pytest.raises(xgboost.core.XGBoostError, match="not in the training set"):
            library_answers(path, rows)
    assert_exports(with_names, path, rows, rows)


@pytest.mark.parametrize(
    "levels",
    [
        pd.Index(["1", "20", "3"]),
        pd.Index([-4, 7, 10**12]),
        pd.Index([3, 1, 2], dtype="int8"),
        pd.Index([3, 1, 2], dtype="uint16"),
        pd.Index([3, 1, 2], dtype="Int32"),
        pd.Index(["", 'a"b\\', "new\nline"]),
        pd.Index(["01", "1", "1.0"]),
        pd.Index([f"level {number}" for number in range(70)]),
    ],
    ids=lambda levels: f"{levels.dtype} {levels[0]}",
)
def test_categories_of_any_type(path, levels):
    codes = np.arange(210) % len(levels)
    rows = pd.DataFrame({"c": pd.Categorical.from_codes(codes, levels)})
    model = gbviz.train(rows, np.sin(codes) * 10, **SMALL)
    assert_exports(model, path, rows, rows)
    if path.suffix == ".txt":
        assert_exports(model, path, rows)


@pytest.mark.parametrize("levels", [[False, True], [0.5, 2.0]])
def test_categories_that_xgboost_takes_only_as_text(path, levels):
    rows = pd.DataFrame({"c": pd.Categorical(levels * 20)})
    model = gbviz.train(rows, [1.5, 4.0] * 20, **SMALL)
    if path.suffix == ".txt":
        assert_exports(model, path, rows)
    else:
        text = pd.DataFrame({"c": pd.Categorical(model.features[0].categories)})
        assert "It knows the categories of 'c' as text." in assert_exports(model, path, text, rows)


@pytest.mark.parametrize("library", ["xgboost", "lightgbm"])
def test_codes_stay_codes(path, library):
    codes = np.array([0, 3, 40, 7, 12, np.nan])[FRAME["city"].cat.codes]
    rows = np.column_stack([FRAME["a"], codes])
    if library == "xgboost":
        fitted = xgboost.XGBRegressor(**SMALL, feature_types=["q", "c"], enable_categorical=True)
        fitted.fit(rows, SCORE + 5 * np.isnan(codes))
    else:
        fitted = lightgbm.LGBMRegressor(**SMALL, **QUIET).fit(rows, SCORE, categorical_feature=[1])
    unseen = np.vstack([rows, [[0, 1], [0, 41], [0, 500], [0, -1], [0, 3.5]]])
    if (library, path.suffix) != ("xgboost", ".txt"):
        assert "Give it 'x1' as plain numbers." in assert_exports(fitted, path, unseen[:-2])
        gbviz.export_model(fitted, path, unseen)
        assert_close(library_answers(path, unseen), fitted.predict(unseen), ".json")
        return
    for given in (None, unseen):
        with pytest.raises(gbviz.GbvizError, match="one way for unknown categories of 'x1'"):
            gbviz.export_model(gbviz.load_model(fitted), path, given)
    with pytest.warns(UserWarning, match="In 'x1', it takes a category that your rows lack"):
        gbviz.export_model(fitted, path, rows)
    assert_close(library_answers(path, rows), fitted.predict(rows), ".json")


def test_a_column_of_plain_numbers_beside_one_of_names(path):
    model, rows = gbviz.train(FRAME, SCORE, **SMALL), FRAME.astype({"size": int})
    rows.loc[:5, "size"] = 6
    assert "Give it 'size' as plain numbers." in assert_exports(model, path, rows, rows)


def test_awkward_feature_names(path):
    names = ["größe [m²]", "a b", "a_b", 'x<5, "y"={z}\\', "東京:\t1"]
    X, y = numbers(missing=True)
    rows = pd.DataFrame(np.column_stack([X, X[:, 2] * 2]), columns=names)
    model = gbviz.train(rows, y, **SMALL)
    notes = gbviz.export_model(model, path, rows)
    assert gbviz.load_model(path).features == model.features
    if path.suffix == ".txt":
        assert_close(library_answers(path, rows), model.predict(rows), ".txt")
        assert len(set(booster(path).dump_model()["feature_names"])) == 5
    else:
        wrapper = xgboost.XGBRegressor()
        wrapper.load_model(path)
        assert_close(wrapper.predict(rows), model.predict(rows), ".json")
        assert wrapper.feature_importances_.sum() == pytest.approx(1)
        assert "DMatrix refuses" in notes[0]
        with pytest.raises(ValueError, match="mismatch"):
            wrapper.predict(rows[names[::-1]])


@pytest.mark.parametrize("marker", [-999.0, 0.0, 0.3])
def test_values_that_count_as_missing(path, marker):
    X, y = numbers(missing=True)
    X[::7, 0] = X[::5, 1] = X[::3, 2] = marker
    fitted = xgboost.XGBRegressor(**SMALL | {"max_depth": 4}, missing=marker).fit(X, y)
    model = gbviz.load_model(fitted)
    probes = on_thresholds(model.at_stage(1), X)
    probes[np.abs(probes) < 1e-35] = 0
    assert_exports(fitted, path, probes)
    assert_close(library_answers(path, X), fitted.predict(X), ".json")
    back = gbviz.load_model(path).trees.nodes
    for name in ("cover", "gain"):
        ours, theirs = (np.sort(getattr(each, name)) for each in (back, model.trees.nodes))
        np.testing.assert_allclose(ours, theirs, rtol=1e-4)
    if path.suffix == ".txt":  # its whole counts run out of digits for a second catch on one path
        X = X[(marker == X).sum(axis=1) < 2]
    expected = np.asarray(gbviz.shap_values(model, X))
    np.testing.assert_allclose(library_shap(path, X)[:, 0, :-1], expected, atol=2e-3)


def test_a_missing_value_in_trees_too_deep_to_catch_it(path, monkeypatch):
    monkeypatch.setattr(missing_ranges, "MOST_ADDED_NODES", 3)
    X, y = numbers()
    X[::3] = -999
    fitted = xgboost.XGBRegressor(**SMALL, missing=-999).fit(X, y)
    if path.suffix == ".txt":
        with pytest.raises(gbviz.GbvizError, match="-999 as a missing value"):
            gbviz.export_model(fitted, path)
        return
    with pytest.warns(UserWarning, match="missing=-999"):
        gbviz.export_model(fitted, path)
    assert_close(booster(path).predict(matrix(path, X, missing=-999)), fitted.predict(X), ".json")


def test_a_sparse_matrix_is_read_otherwise_by_xgboost(tmp_path):
    X, y = numbers()
    model, rows = gbviz.train(X, y, **SMALL), scipy.sparse.csr_array(X)
    with pytest.warns(UserWarning, match="dense rows"):
        gbviz.export_model(model, tmp_path / "m.json", rows)
    assert gbviz.export_model(model, tmp_path / "m.txt", rows) == ()


@pytest.mark.parametrize("seed", range(8))
def test_either_the_rows_agree_or_the_model_is_refused(path, seed):
    rng = np.random.default_rng(seed)
    scale, shift = [(1, 0), (1e-3, 1e3), (1e-20, 0), (1e3, 1.7e9), (1e30, 0), (1e-40, 0)][seed % 6]
    plain = rng.normal(size=(200, 2))
    X = (plain * scale + shift).astype([np.float64, np.float32][seed // 6])
    X[rng.random(X.shape) < 0.1] = np.nan
    model = gbviz.train(X, plain.sum(axis=1), n_estimators=20, max_depth=4)
    try:
        gbviz.export_model(model, path, X)
    except gbviz.GbvizError:
        assert seed in ((5,) if path.suffix == ".txt" else (1, 3, 5))
    else:
        assert_close(library_answers(path, X), model.predict(X), path.suffix)


def test_the_rows_decide_the_side_of_a_threshold_that_float32_cannot_hold(tmp_path):
    model, path = gbviz.train([[0.1], [0.2]], [1.5, 9.0], **SMALL), tmp_path / "m.json"
    assert np.float32(0.1) > np.float64(0.1)
    assert_exports(model, path, np.array([[0.1], [0.2]]))
    rows = np.array([[0.1], [0.2]], np.float32)
    assert_exports(model, path, rows, rows)


def test_round_numbers_keep_their_side_of_midpoints(path):
    X, y = numbers()
    model = gbviz.train(X, y, method="random_forest", n_estimators=10)
    assert_exports(model, path, np.vstack([X, (X + 0.05).round(2)]))


def test_whole_numbers_keep_their_side_of_random_thresholds(path):
    X = np.random.default_rng(0).integers(100_000, 100_004, (200, 2)).astype(np.float64)
    model = gbviz.train(X, np.sin(np.arange(200)), method="extra_trees", n_estimators=60)
    assert_exports(model, path, X)


def test_large_ids_and_dates_need_lightgbm(tmp_path):
    seconds = 1_700_000_000 + np.arange(40)
    for column in (seconds, pd.to_datetime(seconds, unit="s")):
        rows = pd.DataFrame({"when": column})
        model = gbviz.train(rows, (seconds % 100 > 20) * 1.5, **SMALL)
        for given, reason in ((None, "may not tell apart"), (rows, "for 19 of your 40 rows")):
            with pytest.raises(gbviz.GbvizError, match=f"'when'.*{reason}.*LightGBM"):
                gbviz.export_model(model, tmp_path / "m.json", given)
        gbviz.export_model(model, path := tmp_path / "m.txt")
        assert_close(library_answers(path, seconds[:, None] * 1.0), model.predict(rows), ".txt")
        assert_close(gbviz.load_model(path).predict(rows), model.predict(rows), ".txt")


def test_days_are_far_enough_apart_for_xgboost(tmp_path):
    rows = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=50, unit="s")})
    model, path = gbviz.train(rows, np.sin(np.arange(50)), **SMALL), tmp_path / "m.json"
    assert gbviz.export_model(model, path, rows) == (
        "Give it 'day' as seconds since 1970, in UTC.",
    )
    assert_close(library_answers(path, rows.astype("int64")), model.predict(rows), ".json")


@pytest.mark.parametrize(("scale", "shift"), [(1, 1e9), (1e50, 0), (1e-50, 0)])
def test_scores_that_float32_would_blur(tmp_path, scale, shift):
    X, y = numbers()
    model = gbviz.train(X, y * scale + shift, **SMALL)
    with pytest.raises(gbviz.GbvizError, match=r"adds up in float32.*LightGBM"):
        gbviz.export_model(model, tmp_path / "m.json")
    assert_exports(model, tmp_path / "m.txt", X)


def test_a_split_that_only_sets_missing_values_apart(path):
    X = np.array([[1.0], [2.0], [np.nan]] * 10)
    model = gbviz.train(X, [0.5, 0.5, 9.0] * 10, **SMALL)
    assert_exports(model, path, np.array([[1.0], [1e30], [-1e30], [np.nan]]))


def test_infinities_are_ordinary_values_to_lightgbm(tmp_path):
    X = np.array([[-np.inf], [-1e308], [0.0], [1e308], [np.inf], [np.nan]] * 5)
    assert_exports(gbviz.train(X, np.arange(30) % 6 * 1.5, **SMALL), tmp_path / "m.txt", X, X)


def test_computed_columns_are_refused_if_a_tree_asks_about_them(path):
    X, y = numbers()
    X[:, 3] = X[:, 1] * X[:, 2]
    product = Feature("b × c", formula=Formula("product", (Formula.column(1), Formula.column(2))))
    model = gbviz.train(X, y, n_estimators=9, max_depth=1)
    model = replace(model, features=(*model.features[:3], product))
    with pytest.raises(gbviz.GbvizError, match=r"cannot hold computed columns.*'b × c'"):
        gbviz.export_model(model, path)
    assert_exports(model.at_stage(0), path, X[:, :3])


def test_only_an_earlier_export_is_replaced(path):
    model = gbviz.train(*numbers(), **SMALL)
    gbviz.export_model(model, path)
    gbviz.export_model(model, path, stage=2)
    with pytest.raises(gbviz.GbvizError, match="is an input"):
        gbviz.export_model(path, path)
    assert gbviz.load_model(path).n_rounds == 2
    path.write_text("mine")
    with pytest.raises(gbviz.GbvizError, match="not a model that gbviz exported"):
        gbviz.export_model(model, path)
    assert path.read_text() == "mine"
    with pytest.raises(gbviz.GbvizError, match=r"\.txt for LightGBM or \.json for XGBoost"):
        gbviz.export_model(model, path.with_suffix(".ubj"))


def test_no_library_is_needed_and_the_json_is_strict(tmp_path):
    program = """if True:
        import sys
        sys.modules.update(xgboost=None, lightgbm=None, sklearn=None)
        import gbviz
        model = gbviz.train([[1.0], [None]] * 5, [0.5, 3.0] * 5, n_estimators=2)
        for name in ("m.txt", "m.json"):
            gbviz.export_model(model, f"{sys.argv[1]}/{name}")
    """
    subprocess.run([sys.executable, "-c", program, tmp_path], check=True)
    json.loads((tmp_path / "m.json").read_text(), parse_constant=pytest.fail)

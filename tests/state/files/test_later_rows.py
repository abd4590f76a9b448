"""Test files and rows for a model are read as the first table was, or as the model needs."""

import json

import catboost
import numpy as np
import pandas as pd
import polars
import pytest
import scipy.sparse
import xgboost
from sklearn.ensemble import HistGradientBoostingRegressor

import gbviz
from gbviz.cli import main
from gbviz.io.export_rows import export_rows
from gbviz.model.predict import raw_scores
from gbviz.state.files.importing import ImportRequest
from gbviz.state.files.opening import open_file, open_objects, open_request
from gbviz.state.files.project import save_project
from tests.places import FAULTS


def predicted(opened):
    model, data = opened.model, opened.document.source.dataset
    return raw_scores(model, data.X)[:, 0]


@pytest.mark.parametrize("name", ["decimal", "codes"])
def test_a_test_file_is_read_like_the_training_file(capsys, name):
    files = [str(FAULTS / f"{name}_{part}.csv") for part in ("train", "test")]
    assert main(["train", files[0], "--test", files[1], "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert report["test"]["r2"] > 0.98
    assert not [note for note in report["notes"] if "missing" in note]


def test_a_corrected_reading_reaches_the_test_file(tmp_path):
    for name in ("a.csv", "b.csv"):
        (tmp_path / name).write_text("km,y\n1.250,1\n2.500,3.5\n")
    opened = open_file(tmp_path / "a.csv", test=tmp_path / "b.csv")
    for _ in range(2):  # the first revision reads nothing again
        opened = open_request(ImportRequest.of_source(opened.document.source, opened.request))
    request = ImportRequest.of_source(opened.document.source, opened.request).reading_with(
        decimal=","
    )
    assert open_request(request).document.source.dataset.X[:, 0].tolist() == [1250, 2500] * 2


@pytest.mark.parametrize("saved_by", ["gbviz", "xgboost"])
def test_a_models_thresholds_settle_the_decimal_mark(tmp_path, saved_by):
    train, test = (
        pd.read_csv(FAULTS / f"decimal_{part}.csv", sep=";", decimal=",", thousands=".")
        for part in ("train", "test")
    )
    X, path = train[["km", "litres"]], tmp_path / "model.json"
    if saved_by == "gbviz":
        save_project(path, open_file(FAULTS / "decimal_train.csv").document)
    else:
        xgboost.XGBRegressor(n_estimators=9, n_jobs=1).fit(X, train["target"]).save_model(path)
    opened = open_file(path, data=FAULTS / "decimal_test.csv")
    np.testing.assert_array_equal(opened.document.source.dataset.X, test[["km", "litres"]])
    assert path in opened.document.files


@pytest.mark.parametrize("with_names", [True, False])
@pytest.mark.parametrize("levels", [["NA", "north", "south"], ["01", "1", "null"]])
def test_categories_that_the_model_knows_are_never_missing(tmp_path, levels, with_names):
    random = np.random.RandomState(0)
    X = pd.DataFrame({"region": random.choice(levels, 90), "size": random.rand(90).round(3)})
    y = X["region"].map(levels.index) * 3 + X["size"]
    model = catboost.CatBoostRegressor(
        iterations=20, one_hot_max_size=9, verbose=0, thread_count=1, allow_writing_files=False
    )
    pool = catboost.Pool(X if with_names else X.to_numpy(), y, cat_features=[0])
    model.fit(pool).save_model(str(tmp_path / "m.json"), format="json", pool=pool)
    X.assign(y=y).to_csv(tmp_path / "rows.csv", index=False)
    opened = open_file(tmp_path / "m.json", data=tmp_path / "rows.csv", test=tmp_path / "rows.csv")
    np.testing.assert_allclose(predicted(opened), np.tile(model.predict(pool), 2))


@pytest.mark.parametrize("through_a_project", [False, True])
def test_exported_rows_are_the_files_own(tmp_path, through_a_project):
    rows = pd.read_csv(FAULTS / "long_ids.csv", dtype=str)
    rows.loc[3, "target"] = rows.loc[5, "order_id"] = None
    rows["floor"] = [None, *map(str, range(len(rows) - 1))]
    rows.to_csv(tmp_path / "rows.csv", index=False)
    opened = open_file(tmp_path / "rows.csv")
    if through_a_project:
        save_project(tmp_path / "p.gbviz", opened.document)
        opened = open_file(tmp_path / "p.gbviz")
    source = opened.document.source
    export_rows(tmp_path / "out.csv", source, source.dataset.y + 1)
    out = pd.read_csv(tmp_path / "out.csv", dtype=str)
    kept = ["order_id", "zip", "when", "floor"]
    pd.testing.assert_frame_equal(out[kept], rows[kept])
    np.testing.assert_array_equal(out["prediction"].astype(float), rows["target"].astype(float) + 1)
    assert out["split"][3] == "left out" and set(out["split"]) == {"train", "test", "left out"}


def test_shown_rows_go_by_values_and_names():
    random = np.random.RandomState(0)
    X = pd.DataFrame(random.rand(60, 3), columns=list("abc")).mask(random.rand(60, 3) < 0.2)
    y = X.fillna(2).sum(axis=1)
    model = gbviz.train(X, y, n_estimators=9)
    for rows in (
        X.replace({np.nan: None}),
        polars.from_pandas(X[["c", "a", "b"]]),
        pd.DataFrame(X.to_numpy()),
        np.ma.masked_equal(X.fillna(-1).to_numpy(), -1),
    ):
        np.testing.assert_array_equal(predicted(open_objects(model, rows, y)), model.predict(X))
    with pytest.raises(gbviz.GbvizError, match="different order"):
        open_objects(model, X, y[::-1])


def test_shown_sparse_rows_mean_what_they_mean_to_the_library():
    X = scipy.sparse.random(80, 4, density=0.5, format="csr", random_state=0)
    y = np.asarray(X.sum(axis=1)).ravel() + 3 * (X.toarray()[:, 0] == 0)
    model = xgboost.XGBRegressor(n_estimators=9, n_jobs=1).fit(X, y)
    np.testing.assert_allclose(predicted(open_objects(model, X, y)), model.predict(X), atol=1e-5)


def test_na_can_be_made_missing_again():
    source = open_file(FAULTS / "region_na.csv", missing_markers=("NA",)).document.source
    assert np.isnan(source.dataset.X[:, 0]).sum() == 15
    assert not [note for note in source.notes if "not as missing" in note]


def numbers(names):
    X = pd.DataFrame(np.random.RandomState(0).rand(80, 3).round(2), columns=names)
    return X, X.iloc[:, 0] * 9 + X.iloc[:, 1]


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_blank_category_that_the_model_knows(tmp_path, suffix):
    X, y = numbers(list("abc"))
    X["kind"] = pd.Categorical(["", "x", "z", None if suffix == "parquet" else "x"] * 20)
    y += 30 * X["kind"].cat.codes
    model = HistGradientBoostingRegressor(max_iter=5, min_samples_leaf=2).fit(X, y)
    getattr(X.assign(y=y), f"to_{suffix}")(tmp_path / "rows", index=False)
    opened = open_request(ImportRequest.of_file(tmp_path / "rows").joining(model))
    np.testing.assert_allclose(predicted(opened), model.predict(X))


@pytest.mark.parametrize("header", ["# rooms,b,c,y", "a,b, c,y", ",b,c,y"])
def test_a_model_opens_with_the_file_that_pandas_read_for_it(tmp_path, header):
    X, y = numbers(list("abc"))
    rows = X.assign(a=range(80), y=y).to_csv(index=False, header=False)
    (tmp_path / "rows.csv").write_text(f"{header}\n{rows}")
    X = pd.read_csv(tmp_path / "rows.csv").drop(columns="y")
    model = xgboost.XGBRegressor(n_estimators=3, n_jobs=1).fit(X, y)
    opened = open_request(ImportRequest.of_file(tmp_path / "rows.csv").joining(model))
    np.testing.assert_allclose(predicted(opened), model.predict(X), atol=1e-5)
    assert opened.document.source.recipe.target == "y"


def test_a_model_without_names_takes_numbered_columns_in_their_order():
    X, y = numbers([2, 0, 1])
    model = HistGradientBoostingRegressor(max_iter=5).fit(X, y)
    np.testing.assert_allclose(gbviz.load_model(model).predict(X), model.predict(X))
    np.testing.assert_allclose(predicted(open_objects(model, X, y)), model.predict(X))


def test_a_named_tuple_goes_by_its_names():
    X, y = numbers(list("abc"))
    model, rows = gbviz.train(X, y, n_estimators=9), list(X[["c", "a", "b"]].itertuples())
    np.testing.assert_array_equal(model.predict(rows), model.predict(X))
    assert model.trace(rows[0]).equals(model.trace(X.iloc[0]))


def test_dates_are_not_given_a_unit_for_another_librarys_numbers():
    X, y = numbers(list("abc"))
    model = xgboost.XGBRegressor(n_estimators=3, n_jobs=1).fit(X, y)
    dated = X.assign(a=pd.date_range("2020-01-01", periods=80))
    for use in (gbviz.shap_values, open_objects, lambda m, X: gbviz.load_model(m).predict(X)):
        with pytest.raises(gbviz.GbvizError, match="'a' holds times"):
            use(model, dated)


def test_truth_values_are_the_classes_that_xgboost_made_of_them():
    X, y = numbers(list("abc"))
    model = xgboost.XGBClassifier(n_estimators=3, n_jobs=1).fit(X, y > 5)
    found, expected = (gbviz.permutation_importances(model, X, t) for t in (y > 5, (y > 5) * 1))
    pd.testing.assert_frame_equal(found, expected)

"""Pipelines around every kind of model, searches, transformed targets, and the public functions."""

from dataclasses import replace

import catboost
import lightgbm
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import skops.io
import xgboost
from sklearn import ensemble
from sklearn import preprocessing as prep
from sklearn.compose import TransformedTargetRegressor
from sklearn.decomposition import PCA
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline

import gbviz
from gbviz.io.importers import check_against_library, import_model
from gbviz.model.validation import validate
from gbviz.state.files.opening import open_file, open_objects
from gbviz.text.rules import rule_text
from tests.io.importers.pipeline.cases import (
    AMES,
    NUMBERS,
    TEXTS,
    ames_pipeline,
    assert_exact,
    assert_same,
    columns,
    computed,
    houses,
    lgb,
    usual,
    xgb,
)
from tests.training.replay.agreement import agreement, opened

X, y = houses()
CLASSES = np.digitize(y, y.quantile([0.3, 0.7]))
WORDS = np.array(["low", "mid", "top"])[CLASSES]
QUIET = {"iterations": 15, "verbose": 0, "thread_count": 1, "allow_writing_files": False}
MODELS = [
    (xgb(), y),
    (xgb(missing=1), y),
    (xgboost.XGBClassifier(n_estimators=5, n_jobs=1), CLASSES),
    (lgb(zero_as_missing=True), y),
    (lightgbm.LGBMClassifier(n_estimators=5, n_jobs=1, verbose=-1), WORDS),
    (catboost.CatBoostRegressor(**QUIET), y),
    (catboost.CatBoostClassifier(**QUIET), CLASSES == 1),
    (ensemble.RandomForestClassifier(3, max_depth=5, random_state=0), WORDS),
    (ensemble.GradientBoostingRegressor(n_estimators=10), y),
    (ensemble.AdaBoostRegressor(n_estimators=5, random_state=0), y),
    (gbviz.Regressor(n_estimators=10), y),
    (gbviz.Classifier(n_estimators=5), WORDS),
]


@pytest.mark.parametrize(("last", "target"), MODELS, ids=lambda each: type(each).__name__)
@pytest.mark.parametrize("sparse", [False, True])
def test_every_library_at_the_end(last, target, sparse, tmp_path):
    model = assert_exact(usual(last, sparse).fit(X, target), X, tmp_path)
    assert [feature.name for feature in model.given_features] == list(X)


@pytest.mark.parametrize(
    ("texts", "last"),
    [
        (
            prep.OrdinalEncoder(),
            ensemble.HistGradientBoostingRegressor(max_iter=9, categorical_features=[4, 5]),
        ),
        (prep.OrdinalEncoder(), xgb(feature_types=list("qqqqcc"), enable_categorical=True)),
        (
            SimpleImputer(strategy="constant"),
            catboost.CatBoostRegressor(
                **QUIET | {"iterations": 250, "depth": 3}, cat_features=[4, 5]
            ),
        ),
        ("passthrough", gbviz.Regressor(n_estimators=10)),
    ],
    ids=lambda each: type(each).__name__,
)
@pytest.mark.parametrize("with_rows", [False, True])
def test_a_model_with_categories_of_its_own(texts, last, with_rows, tmp_path):
    pipeline = make_pipeline(columns(prep.StandardScaler(), texts), last).fit(X, y)
    model = assert_exact(pipeline, X, tmp_path, with_rows)
    assert not any("x4" in name or "x5" in name for name in computed(model))


@pytest.mark.parametrize("last", [lgb(), xgb(enable_categorical=True)], ids=["lightgbm", "xgboost"])
def test_pandas_categories_that_pass_through(last, tmp_path):
    rows = X.astype(dict.fromkeys(TEXTS, "category"))
    steps = columns(prep.StandardScaler(), "passthrough").set_output(transform="pandas")
    assert_exact(make_pipeline(steps, last).fit(rows, y), rows, tmp_path, True, edges=False)


def test_an_offset_inside_a_pipeline(tmp_path):
    last = gbviz.Regressor(n_estimators=5, loss="poisson", offset=0)
    pipeline = make_pipeline(columns(prep.FunctionTransformer(np.log1p)), last).fit(X, y)
    model = assert_exact(pipeline, X, tmp_path, edges=False)
    assert model.features[model.offset].name == "log1p(area)"


def test_searches_and_frozen_estimators(tmp_path):
    search = GridSearchCV(usual(xgb()), {"xgbregressor__max_depth": [1, 2]}, cv=2).fit(X, y)
    assert_exact(FrozenEstimator(search), X, tmp_path, edges=False)
    steps = FrozenEstimator(search.best_estimator_[0])
    pipeline = make_pipeline(steps, GridSearchCV(lgb(), {"max_depth": [2]}, cv=2)).fit(X, y)
    assert_exact(pipeline, X, tmp_path, edges=False)
    for last in (xgb(), gbviz.Regressor(n_estimators=3)):
        bare = GridSearchCV(last, {"max_depth": [1]}, cv=2).fit(X[NUMBERS], y)
        assert_same(open_objects(bare, X[NUMBERS], y).model, bare, X[NUMBERS])


@pytest.mark.parametrize(
    ("how", "name", "in_file"),
    [
        ({"func": np.log, "inverse_func": np.exp}, "log", True),
        ({"func": np.log1p, "inverse_func": np.expm1}, "log1p", True),
        ({"func": np.sqrt, "inverse_func": np.square}, "sqrt", True),
        ({"func": np.log10, "inverse_func": lambda raw: 10**raw}, "log10", False),
        ({"func": lambda y: y / 1000 - 3, "inverse_func": lambda y: (y + 3) * 1000}, None, False),
        ({"transformer": prep.StandardScaler()}, None, True),
        ({"transformer": prep.MinMaxScaler()}, None, True),
        (
            {
                "transformer": make_pipeline(
                    prep.FunctionTransformer(np.log, np.exp), prep.RobustScaler()
                )
            },
            "log",
            True,
        ),
        ({}, None, True),
    ],
)
@pytest.mark.parametrize(
    "last", [xgb(), ensemble.RandomForestRegressor(2, max_depth=3)], ids=["sum", "mean"]
)
def test_a_transformed_target(how, name, in_file, last, tmp_path):
    whole = TransformedTargetRegressor(usual(last), **how).fit(X, y)
    assert assert_exact(whole, X, in_file and tmp_path, edges=False).target_transform == name


def test_a_scaled_target_gives_gains_in_its_own_units():
    last = ensemble.GradientBoostingRegressor(n_estimators=2, max_depth=1)
    scaled = usual(TransformedTargetRegressor(last, transformer=prep.StandardScaler())).fit(X, y)
    ours, plain = (import_model(each).trees.nodes for each in (scaled, usual(last).fit(X, y)))
    np.testing.assert_allclose(ours.gain, plain.gain)
    np.testing.assert_allclose(ours.values, plain.values, atol=1e-9)


def test_the_square_of_a_negative_score_is_positive():
    rows = pd.DataFrame({"a": [0, 0, 1, 1] * 9, "b": [0, 1, 0, 1] * 9})
    whole = TransformedTargetRegressor(xgb(max_depth=1), func=np.sqrt, inverse_func=np.square)
    model = assert_exact(whole.fit(rows, 100 * rows.a * rows.b), rows, edges=False)
    assert model.predict_raw(rows).min() < 0


class Doubling(Pipeline):
    def predict(self, X):
        return 2 * super().predict(X)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: usual(xgb()), "'columntransformer'.* If it is fitted"),
        (lambda: usual(Ridge()).fit(X, y), "not a Ridge"),
        (lambda: Doubling(usual(xgb()).steps).fit(X, y), "Doubling's own predict"),
        (lambda: GridSearchCV(xgb(), {}), "not fitted yet"),
        (lambda: GridSearchCV(usual(xgb()), {}, refit=False, cv=2).fit(X, y), "set refit"),
        (
            lambda: usual(
                TransformedTargetRegressor(xgb(), transformer=prep.PowerTransformer())
            ).fit(X, y),
            r"\(PowerTransformer\), which transforms the target",
        ),
        (
            lambda: usual(
                TransformedTargetRegressor(
                    lgb(objective="poisson"), func=np.log, inverse_func=np.exp
                )
            ).fit(X, y),
            "on top of another transform or link",
        ),
    ],
)
def test_refusals_name_their_cause(make, message):
    with pytest.raises(gbviz.GbvizError, match=message):
        gbviz.load_model(make())


def test_the_check_refuses_a_pipeline_that_predicts_otherwise():
    pipeline = usual(xgb()).fit(X, y)
    model = import_model(pipeline)
    pipeline[0].named_transformers_["num"][1].mean_ += 30
    with pytest.raises(gbviz.GbvizError, match="and the whole pipeline disagree"):
        check_against_library(pipeline, model, X)


def test_a_scalers_mean_is_exact_if_the_rows_have_it_and_else_refused():
    pipeline = usual(xgb(), sparse=True).fit(X, y)
    rows = X.assign(area=pipeline[0].named_transformers_["num"][1].mean_[0])
    model = import_model(pipeline)
    assert computed(model) == []
    with pytest.raises(gbviz.GbvizError, match=r"'area' has 11\d\d\.\d+ in row 0"):
        model.predict(rows)
    assert_same(import_model(pipeline, rows), pipeline, rows)
    assert_same(open_objects(pipeline, X, y, X_test=rows, y_test=y).model, pipeline, rows)


def test_a_sparse_zero_counts_as_missing():
    plain, imputed = (
        import_model(
            make_pipeline(columns(step, prep.OneHotEncoder(), sparse_threshold=1), xgb()).fit(X, y)
        )
        for step in ("passthrough", SimpleImputer())
    )
    assert plain.features[2].missing_range == (0, 0) and computed(plain) == []
    assert imputed.features[2].fill == pytest.approx(X.porch.mean())
    assert computed(imputed) == []


def test_a_column_with_gaps_and_sparse_zeros_gets_a_copy_for_those_splits():
    rows = X.assign(porch=X.porch.mask(X.index % 9 == 0))
    steps = columns(SimpleImputer(), prep.OneHotEncoder(), sparse_threshold=1)
    model = assert_exact(make_pipeline(steps, xgb()).fit(rows, y), rows, with_rows=True)
    assert "porch (0 as missing)" in computed(model) and model.features[2].fill is None


def test_a_component_that_ties_with_its_threshold():
    rows, prices = pd.concat([X[NUMBERS].fillna(1)] * 4), pd.concat([y] * 4)
    last = ensemble.HistGradientBoostingRegressor(max_iter=20)
    assert_exact(make_pipeline(prep.StandardScaler(), PCA(2), last).fit(rows, prices), rows)


@pytest.mark.parametrize("steps", [(), (prep.MaxAbsScaler(),), (SimpleImputer(),)], ids=str)
def test_sparse_rows_are_checked_as_sparse(steps):
    rows = scipy.sparse.csr_matrix(X[NUMBERS].to_numpy())
    fitted = (make_pipeline(*steps, xgb()) if steps else xgb()).fit(rows, y)
    shown = open_objects(fitted, rows, y)
    assert "leaves match" in shown.model.origin.check
    assert_same(shown.model, fitted, rows)


def test_arrays_go_by_position():
    rows = X[NUMBERS].to_numpy()
    pipeline = make_pipeline(SimpleImputer(), prep.StandardScaler(), xgb()).fit(rows, y)
    assert_same(open_objects(pipeline, rows, y).model, pipeline, rows)
    assert [f.name for f in open_objects(pipeline, X[NUMBERS], y).model.features] == NUMBERS


def test_the_public_functions_take_a_pipeline():
    pipeline = usual(xgb(), sparse=True).fit(X, y)
    total = np.sum(gbviz.shap_values(pipeline, X), axis=1) + gbviz.expected_value(pipeline)
    np.testing.assert_allclose(total, pipeline.predict(X), rtol=1e-5)
    assert set(gbviz.importances(pipeline).index) == set(X)
    assert set(gbviz.permutation_importances(pipeline, X, y).index) == set(X)
    assert len(gbviz.split_candidates(pipeline, X, y))


@pytest.mark.parametrize("last", [xgb(), lgb()], ids=["xgboost", "lightgbm"])
def test_the_rows_of_training_fit_the_record_of_a_folded_model(last):
    steps = columns(SimpleImputer(), prep.OneHotEncoder(), sparse_threshold=1)
    whole = TransformedTargetRegressor(make_pipeline(steps, last), func=np.log, inverse_func=np.exp)
    scaled = TransformedTargetRegressor(usual(last), transformer=prep.StandardScaler())
    for model in (whole.fit(X, y), scaled.fit(X, y)):
        assert gbviz.check_rows(model, X, y).verdict == "training"
        assert gbviz.check_rows(model, *houses(seed=1)).verdict == "other"


def test_the_search_is_rebuilt_with_sparse_zeros_and_a_transformed_target():
    steps = columns(SimpleImputer(), prep.OneHotEncoder(), sparse_threshold=1)
    pipeline, rows = make_pipeline(steps, xgb(n_estimators=4)), X.fillna({"frontage": 9})
    for how in ({"func": np.log, "inverse_func": np.exp}, {"transformer": prep.StandardScaler()}):
        found = agreement(
            *opened(TransformedTargetRegressor(pipeline, **how).fit(rows, y), rows, y)
        )
        assert found.nodes and found.wrong_gains == found.not_first == []


def test_a_damaged_formula_is_refused():
    model = import_model(make_pipeline(columns(SimpleImputer()), PCA(2), xgb()).fit(X, y))
    last = model.features[-1]
    broken = replace(last, formula=replace(last.formula, numbers=()))
    with pytest.raises(gbviz.GbvizError, match="a formula lacks"):
        validate(replace(model, features=(*model.features[:-1], broken)))


def test_a_file_opens_with_a_table(tmp_path):
    pipeline = usual(xgb(), sparse=True).fit(X, y)
    skops.io.dump(pipeline, tmp_path / "pipeline.skops")
    X.assign(price=y).to_csv(tmp_path / "rows.csv", index=False)
    shown = open_file(tmp_path / "pipeline.skops", data=tmp_path / "rows.csv")
    assert shown.document.source.dataset.target.name == "price"
    assert_same(shown.model, pipeline, X)


@pytest.mark.skipif(not AMES.exists(), reason="needs the published tables")
def test_ames_reads_in_its_own_columns_and_units():
    pipeline, rows, prices = ames_pipeline(40)
    shown = open_objects(pipeline, rows, prices)
    model, data = shown.model, shown.document.source.dataset
    assert model.origin.check.startswith("Checked against the whole pipeline on all 1,460 rows")
    assert [feature.name for feature in model.features] == list(rows)
    assert rule_text(model, model.trees[0], 0, data) == "OverallQual ≤ 7"
    assert_exact(pipeline, rows, edges=False)

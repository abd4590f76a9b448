"""Models that gbviz folded from a pipeline, or from CatBoost's statistics of categories."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler

import gbviz
from tests.io.exporters.libraries import SUFFIXES, assert_close, booster, library_answers
from tests.io.importers import catboost_cases
from tests.io.importers.pipeline.cases import (
    AMES,
    NUMBERS,
    ames_pipeline,
    columns,
    houses,
    lgb,
    usual,
    xgb,
)

pytestmark = pytest.mark.filterwarnings("ignore:In .* it takes a category that your rows lack")


@pytest.fixture(params=SUFFIXES)
def path(request, tmp_path):
    return tmp_path / f"model{request.param}"


def answers(path, X):
    """With the file's columns in its order, and text as categories."""
    loaded = booster(path)
    X = X[loaded.feature_name() if path.suffix == ".txt" else loaded.feature_names]
    return library_answers(path, X.astype(dict.fromkeys(X.select_dtypes("str"), "category")))


@pytest.mark.parametrize(
    "pipeline",
    [
        usual(xgb()),
        usual(xgb(), sparse=True),
        usual(lgb()),
        usual(RandomForestRegressor(4, random_state=0)),
        TransformedTargetRegressor(usual(xgb()), func=np.log, inverse_func=np.exp),
        TransformedTargetRegressor(usual(lgb()), transformer=StandardScaler()),
    ],
    ids=["xgboost", "sparse", "lightgbm", "forest", "log target", "scaled target"],
)
def test_a_pipeline_needs_no_steps_any_more(path, pipeline):
    (X, y), (new, _) = houses(), houses(seed=1)
    pipeline.fit(X, y)
    new.loc[:9, "town"] = "Turin"
    notes = gbviz.export_model(pipeline, path, pd.concat([X, new[:10]]))
    assert "It takes the pipeline's input columns, with none of its steps before it." in notes
    for rows in (X, new):
        assert_close(answers(path, rows), pipeline.predict(rows), ".json")


def test_numbers_that_a_pipeline_takes_for_categories_stay_numbers(path):
    X, y = houses(missing=False)
    X = X.assign(town=X["town"].factorize()[0] * 7, roof=X["roof"] == "flat")
    pipeline = make_pipeline(columns(texts=OrdinalEncoder()), xgb()).fit(X, y)
    gbviz.export_model(pipeline, path, X)
    assert_close(answers(path, X), pipeline.predict(X), ".json")


def test_scaled_cuts_of_xgboost_need_rows_and_mixed_columns_are_refused(tmp_path):
    X, y = houses(missing=False)
    scaled = make_pipeline(StandardScaler(), xgb()).fit(X[NUMBERS], y)
    with pytest.raises(gbviz.GbvizError, match="give the rows"):
        gbviz.export_model(scaled, tmp_path / "m.json")
    gbviz.export_model(scaled, path := tmp_path / "m.txt")
    assert_close(answers(path, X), scaled.predict(X[NUMBERS]), ".json")
    with pytest.raises(gbviz.GbvizError, match="computed columns"):
        gbviz.export_model(make_pipeline(PCA(2), xgb()).fit(X[NUMBERS], y), path)


@pytest.mark.skipif(not AMES.exists(), reason="needs the Ames table")
def test_the_ames_pipeline(path):
    pipeline, X, _ = ames_pipeline(40)
    gbviz.export_model(pipeline, path, X)
    assert_close(answers(path, X), pipeline.predict(X), ".json")


def test_catboosts_statistics_of_single_columns(path):
    X, y = catboost_cases.shops()
    fitted = catboost_cases.fitted(X, y, max_ctr_complexity=1)
    rows = pd.concat([X, catboost_cases.strangers(X)])
    assert "'floor'" in " ".join(gbviz.export_model(fitted, path, rows))  # −7 is no code
    assert_close(
        answers(path, rows.astype({"floor": "category"})), fitted.predict(rows), path.suffix
    )
    with pytest.raises(gbviz.GbvizError, match="by their hashes only"):
        gbviz.export_model(fitted, path)


@pytest.mark.parametrize("has_gaps", [False, True], ids=["full", "gaps"])
def test_an_imputed_cell_and_a_sparse_zero_go_their_own_ways(path, has_gaps):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(-2, 9, (900, 3)).astype(float), columns=["a", "b", "c"])
    X["town"] = rng.choice(list("pqrs"), len(X))
    y = X.a + 9 * (X.a == 0) + X.b * (X.c != 0) - 7 * (X.b == 0) + (X.town == "p")
    holed = X.mask(rng.random(X.shape) < [0.2, 0.2, 0.2, 0])
    rows = holed if has_gaps else X
    steps = make_column_transformer(
        (SimpleImputer(), ["a", "b", "c"]), (OneHotEncoder(), ["town"]), sparse_threshold=1
    )
    pipeline = make_pipeline(steps, xgb()).fit(rows, y)
    gbviz.export_model(pipeline, path, rows)
    assert_close(answers(path, holed), pipeline.predict(holed), ".json")
    assert_close(gbviz.load_model(path).predict(holed), pipeline.predict(holed), ".json")
    assert gbviz.check_rows(path, rows, y).verdict == "training"

"""Houses for the pipelines' tests, and the one oracle: the pipeline's own predictions."""

import warnings

import lightgbm
import numpy as np
import pandas as pd
import skops.io
import xgboost
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

import gbviz
from gbviz.io.importers import import_model
from gbviz.model.data.features import Kind
from tests.places import TABLES

AMES = TABLES / "ames_train.csv"
NUMBERS, TEXTS = ["area", "rooms", "porch", "frontage"], ["town", "roof"]
TOWNS = ["Bern", "Cork", "Köln", "Lyon", "Oslo", "Zürich"]


def houses(count=300, seed=0, missing=True):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "area": rng.lognormal(7, 0.3, count).round(),
            "rooms": rng.integers(1, 8, count),
            "porch": rng.integers(0, 200, count) * (rng.random(count) < 0.5) * 1.0,
            "frontage": rng.normal(60, 20, count).clip(5).round(1),
            "town": rng.choice(TOWNS, count, p=[0.3, 0.3, 0.2, 0.14, 0.03, 0.03]),
            "roof": rng.choice(["flat", "gable"], count),
        }
    )
    y = 50 + X.area / 20 + 5 * X.rooms + 20 * (X.porch == 0) + X.porch / 10 + X.frontage / 2
    y += 30 * X.town.isin(["Cork", "Oslo"]) + 15 * (X.roof == "flat") + rng.normal(0, 3, count)
    for name in ("frontage", "town") if missing else ():
        X[name] = X[name].mask(gaps := rng.random(count) < 0.15)
        y += 25 * gaps
    return X, y.rename("price")


def xgb(**settings):
    return xgboost.XGBRegressor(**{"n_estimators": 25, "max_depth": 4, "n_jobs": 1} | settings)


def lgb(**settings):
    usual = {"n_estimators": 15, "min_child_samples": 3, "n_jobs": 1, "verbose": -1}
    return lightgbm.LGBMRegressor(**usual | settings)


def columns(numbers="passthrough", texts="drop", **settings):
    return ColumnTransformer([("num", numbers, NUMBERS), ("cat", texts, TEXTS)], **settings)


def usual(model, sparse=False):
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    texts = make_pipeline(
        SimpleImputer(strategy="most_frequent"), OneHotEncoder(handle_unknown="ignore")
    )
    return make_pipeline(columns(numbers, texts, sparse_threshold=float(sparse)), model)


def ames_pipeline(n_estimators):
    """Fitted, with its rows: imputers, a log, a scaler and one-hot columns, with sparse output."""
    X = pd.read_csv(AMES).drop(columns="Id", errors="ignore")
    y, skewed = X.pop("SalePrice"), ["LotArea", "GrLivArea"]
    numbers = [name for name in X.select_dtypes("number") if name not in skewed]
    logs = make_pipeline(SimpleImputer(), FunctionTransformer(np.log1p), StandardScaler())
    texts = make_pipeline(
        SimpleImputer(strategy="most_frequent"), OneHotEncoder(handle_unknown="ignore")
    )
    parts = [
        ("num", make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), numbers),
        ("log", logs, skewed),
        ("cat", texts, make_column_selector(dtype_exclude="number")),
    ]
    model = xgb(n_estimators=n_estimators, max_depth=6, learning_rate=0.03)
    return Pipeline([("prepare", ColumnTransformer(parts)), ("model", model)]).fit(X, y), X, y


def on_thresholds(model, X):
    """Rows that reach a split on a given column, with its threshold and the next float there."""
    rows, rng, parts = gbviz.load_model(model).apply(X), np.random.default_rng(0), []
    for tree, leaves in zip(model.trees, rows.T, strict=False):
        for node in np.flatnonzero(np.abs(tree.threshold) < 1e29):
            feature, reaching = model.features[tree.feature[node]], tree.subtree(node)[leaves]
            if feature.formula is None and reaching.any():
                at = tree.threshold[node]
                row = rng.choice(np.flatnonzero(reaching))
                for x in (at, np.nextafter(at, np.inf)):
                    if not any(low <= x <= high for low, high in feature.excluded):
                        parts.append((row, feature.name, x))
    edge = X.iloc[[row for row, *_ in parts]].reset_index(drop=True)
    for name in {name for _, name, _ in parts}:
        values = edge[name].to_numpy(np.float64, copy=True)
        for at, (_, asked, x) in enumerate(parts):
            values[at] = x if asked == name else values[at]
        edge[name] = values
    return edge


def oddities(model, X):
    """Tables with one column all missing, 0, negative or new."""
    for feature in model.given_features:
        is_text = X[feature.name].dtype.kind not in "fiub"
        for value in (np.nan, "Atlantis") if is_text else (np.nan, 0.0, -3.5, 1e7):
            if feature.kind is not Kind.DATE and not feature.is_offset:
                cells = pd.Series(value, X.index[:40], object if is_text else float)
                yield X[:40].assign(**{feature.name: cells})


def assert_same(model, pipeline, X):
    method = "predict_proba" if model.target.classes else "predict"
    expected = getattr(pipeline, method)(X)
    np.testing.assert_allclose(getattr(model, method)(X), expected, rtol=2e-5, atol=1e-6)


def assert_exact(pipeline, X, tmp_path=None, with_rows=False, edges=True):
    """Live, from a skops file, and saved again. A row may be refused only if it is an oddity."""
    with warnings.catch_warnings(action="ignore"):
        model = import_model(pipeline, X if with_rows else None)
        models = [model]
        if tmp_path:
            skops.io.dump(pipeline, tmp_path / "pipeline.skops")
            model.save(tmp_path / "saved.gbviz")
            models += [import_model(tmp_path / "pipeline.skops", X if with_rows else None)]
            models += [gbviz.load_model(tmp_path / "saved.gbviz")]
            assert models[1].features == models[2].features == model.features
        tables = [X, on_thresholds(model, X)] if edges else [X]
        for each in models:
            for table in filter(len, tables):
                assert_same(each, pipeline, table)
        for table in oddities(model, X) if edges else ():
            try:
                pipeline.predict(table)
            except Exception:
                continue
            try:
                assert_same(model, pipeline, table)
            except gbviz.GbvizError as error:
                assert "did not follow" in str(error)
        assert "leaves match" in import_model(pipeline, X).origin.check
    return model


def computed(model):
    return [feature.name for feature in model.features if feature.formula]

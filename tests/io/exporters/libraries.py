"""What LightGBM and XGBoost themselves make of an exported file."""

import lightgbm
import numpy as np
import pandas as pd
import xgboost

import gbviz
from tests.io.importers.cases import response

SUFFIXES = [".txt", ".json"]
TOLERANCE = {".txt": 1e-12, ".json": 5e-6}  # as a share of the largest prediction


def booster(path):
    if path.suffix == ".txt":
        return lightgbm.Booster(model_file=path)
    return xgboost.Booster(model_file=path)


def library_answers(path, X):
    if path.suffix == ".txt":
        return booster(path).predict(X)
    return booster(path).predict(matrix(path, X))


def matrix(path, X, **arguments):
    types = None if isinstance(X, pd.DataFrame) else booster(path).feature_types
    return xgboost.DMatrix(X, feature_types=types, enable_categorical=True, **arguments)


def assert_close(found, expected, suffix):
    if np.ndim(found) < np.ndim(expected):
        expected = expected[:, 1]
    np.testing.assert_allclose(
        found, expected, rtol=0, atol=TOLERANCE[suffix] * np.abs(expected).max()
    )


def assert_exports(model, path, X, rows=None):
    """The library, its wrappers and gbviz all read the file as the model. `rows` are passed on."""
    notes = gbviz.export_model(model, path, rows)
    model = model if isinstance(model, gbviz.Ensemble) else gbviz.load_model(model)
    expected, classes = response(model, X), model.target.classes
    assert_close(library_answers(path, X), expected, path.suffix)
    if path.suffix == ".json":
        wrapper = xgboost.XGBClassifier() if classes else xgboost.XGBRegressor()
        wrapper.load_model(path)
        assert_close(wrapper.predict_proba(X) if classes else wrapper.predict(X), expected, ".json")
        if classes:
            is_clear = np.diff(np.sort(expected)[:, -2:])[:, 0] > 1e-5
            assert (wrapper.predict(X) == expected.argmax(axis=1))[is_clear].all()
    back = gbviz.load_model(path)
    assert (back.target, back.method == "gradient_boosting") == (
        model.target,
        model.method in ("gradient_boosting", "adaboost") or not model.default_stage,
    )
    assert_close(response(back, X), expected, path.suffix)
    return notes


def library_shap(path, X):
    """(rows, outputs, features + 1)"""
    if path.suffix == ".txt":
        values = booster(path).predict(X, pred_contrib=True)
    else:
        values = booster(path).predict(matrix(path, X), pred_contribs=True)
    return values.reshape(len(X), -1, X.shape[1] + 1)

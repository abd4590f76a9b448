"""Rows from one source, and other libraries' models of them, as files know them."""

import numpy as np
import pandas as pd
import pytest

import gbviz

xgboost = pytest.importorskip("xgboost")
lightgbm = pytest.importorskip("lightgbm")


def rows(seed, count):
    """Features, and the signal that they carry."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(count, 3)), columns=["a", "b", "c"])
    X["rooms"] = rng.integers(0, 5, count).astype(float)
    X["flag"] = (rng.random(count) < 0.2).astype(float)
    X["size"] = rng.lognormal(size=count)
    signal = X.a + np.sin(2 * X.b) + 2 * X.flag + 0.3 * X.rooms * (X.c > 0) - 0.7
    return X, signal.rename("y"), rng


def labels(task, signal, rng):
    if task == "number":
        return signal + rng.normal(size=len(signal))
    noisy = signal + rng.logistic(size=len(signal)) / 2
    return pd.Series(np.digitize(noisy, [0.5] if task == "two" else [-0.7, 0.9]), name="y")


def estimator(library, task, **settings):
    kind = "Regressor" if task == "number" else "Classifier"
    if library == "xgboost":
        return getattr(xgboost, f"XGB{kind}")(**{"n_estimators": 30, "n_jobs": 1} | settings)
    if library == "lightgbm":
        quiet = {"n_estimators": 30, "n_jobs": 1, "verbose": -1}
        return getattr(lightgbm, f"LGBM{kind}")(**quiet | settings)
    if library == "catboost":
        quiet = {"iterations": 30, "thread_count": 1, "verbose": 0, "allow_writing_files": False}
        return getattr(pytest.importorskip("catboost"), f"CatBoost{kind}")(**quiet | settings)
    size = {"max_iter" if library.startswith("Hist") else "n_estimators": 12, "random_state": 0}
    return getattr(pytest.importorskip("sklearn.ensemble"), library + kind)(**size | settings)


def saved(model, folder):
    """The path of its file, which knows less than the fitted object."""
    if hasattr(model, "get_booster"):
        model.save_model(path := folder / "model.json")
    else:
        model.booster_.save_model(path := folder / "model.txt")
    return path


def verdict(model, X, y=None, **more):
    check = gbviz.check_rows(model, X, y, **more)
    return "overlapping" if check.overlaps else check.verdict

"""Sound rows for models whose record differs from what those rows give back."""

import numpy as np
import pytest
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import TargetEncoder

import gbviz
from gbviz.model.data.row_check import Causes
from tests.explain.record.models import estimator, labels, rows, verdict

N = 800


def with_towns(seed):
    X, signal, rng = rows(seed, 2 * N)
    towns = rng.integers(0, 40, len(X))
    X = X.assign(town=[f"t{town}" for town in towns])
    return X, signal + 0.5 * rng.normal(size=40)[towns], rng


@pytest.mark.parametrize("task", ["number", "two"])
@pytest.mark.parametrize("library", ["xgboost", "lightgbm"])
def test_a_target_encoder_gave_its_training_rows_other_numbers(library, task):
    X, signal, rng = with_towns(0)
    y = labels(task, signal, rng)
    encoder = make_column_transformer((TargetEncoder(), ["town"]), remainder="passthrough")
    pipeline = make_pipeline(encoder, estimator(library, task)).fit(X[:N], y[:N])
    assert verdict(pipeline, X[:N], y[:N]) == "training"
    assert verdict(pipeline, X[N : N + 300], y[N : N + 300]) == "other"
    assert verdict(pipeline, X[N:].assign(a=X.a * 10 + 5), y[N:]) == "mismatch"


@pytest.mark.filterwarnings("ignore:In .* it takes a category that your rows lack")
@pytest.mark.parametrize("by_class", [True, False], ids=["classes", "rows"])
def test_catboost_records_shuffled_weights_beside_its_statistics(by_class, tmp_path):
    X, signal, _ = with_towns(1)
    y = signal > np.quantile(signal, 0.9)
    weights = None if by_class else np.exp(X.a.to_numpy()[:N])
    fitted = estimator("catboost", "two").set_params(cat_features=["town"], max_ctr_complexity=1)
    if by_class:
        fitted.set_params(auto_class_weights="Balanced")
    fitted.fit(X[:N], y[:N], sample_weight=weights)
    gbviz.export_model(fitted, tmp_path / "m.json", X)
    for model in (fitted, tmp_path / "m.json"):
        assert gbviz.check_rows(model, X[:N], y[:N], weights).verdict == "training"
        other = gbviz.check_rows(model, X[N : N + 500], y[N : N + 500])
        assert (other.verdict, other.causes) == ("other", Causes())
    assert verdict(fitted, X[N:].assign(a=X.a * 10 + 5), y[N:]) == "mismatch"


@pytest.mark.parametrize("seed", range(4))
def test_hessians_that_gather_on_a_rare_class_are_no_drift(seed):
    X, signal, rng = rows(seed, 2 * N)
    y = signal + 2 * rng.normal(size=len(X))
    y = y > np.quantile(y, 0.985)
    fitted = estimator("xgboost", "two").set_params(scale_pos_weight=60, n_estimators=40)
    assert gbviz.check_rows(fitted.fit(X[:N], y[:N]), X[N:], y[N:]).verdict == "other"


@pytest.mark.parametrize("suffix", [".txt", ".json"])
@pytest.mark.parametrize("library", ["xgboost", "lightgbm", "gbviz"])
def test_an_export_keeps_the_class_weights_that_are_in_its_covers(library, suffix, tmp_path):
    X, signal, _ = rows(2, N)
    y = (signal > np.quantile(signal, 0.85)).astype(int)
    if library == "gbviz":
        model = gbviz.train(X, y, task="classification", class_weight={1: 9}, n_estimators=9)
    else:
        model = estimator(library, "two").set_params(scale_pos_weight=9).fit(X, y)
    gbviz.export_model(model, path := tmp_path / f"m{suffix}", X)
    check = gbviz.check_rows(path, X, y)
    assert (check.verdict, check.causes) == ("training", Causes())


def test_rows_without_their_weights_are_never_said_to_be_others():
    X, signal, rng = rows(3, N)
    fitted = estimator("xgboost", "number").fit(X, signal, sample_weight=rng.lognormal(0, 1.5, N))
    assert verdict(fitted, X, signal) == "overlapping"


@pytest.mark.parametrize("drops_in_training", [True, False])
@pytest.mark.parametrize("library", ["xgboost", "lightgbm"])
def test_the_training_rows_but_for_outliers_are_no_test_rows(library, drops_in_training):
    X, signal, _ = rows(4, N)
    y = np.exp(signal)
    every, usual = y.notna(), y < y.quantile(0.97)
    trained, given = (usual, every) if drops_in_training else (every, usual)
    fitted = estimator(library, "number", max_depth=3, n_estimators=12).fit(X[trained], y[trained])
    assert verdict(fitted, X[given], y[given]) == "overlapping"

import numpy as np
import pandas as pd
import pytest

import gbviz
from gbviz.model.data.row_check import Causes
from tests.explain.record.models import estimator, labels, rows, saved, verdict
from tests.places import FAULTS

LIBRARIES = [
    "xgboost",
    "lightgbm",
    "catboost",
    "HistGradientBoosting",
    "GradientBoosting",
    "RandomForest",
    "ExtraTrees",
]
N = 800


@pytest.mark.parametrize("task", ["number", "two", "three"])
@pytest.mark.parametrize("library", LIBRARIES)
def test_training_rows_are_told_from_others_and_from_a_mix(library, task):
    X, signal, rng = rows(len(library), 2 * N)
    y = labels(task, signal, rng)
    model = gbviz.load_model(estimator(library, task).fit(X[:N], y[:N]))
    shuffled = rng.permutation(N)
    assert verdict(model, X.iloc[shuffled], y.iloc[shuffled]) == "training"
    assert verdict(model, X[N:], y[N:]) == "other"
    assert verdict(model, X[N : N + 200], y[N : N + 200]) == "other"
    assert verdict(model, X[: N + 200], y[: N + 200]) == "overlapping"
    assert gbviz.check_rows(model, X[N:], y[N:]).causes == Causes()

    check = gbviz.check_rows(model, X[N:].assign(a=X.a * 10 + 5), y[N:])
    assert check.verdict == "mismatch"
    assert check.reason.startswith("'a' ")


@pytest.mark.parametrize("task", ["number", "two"])
@pytest.mark.parametrize(
    ("library", "settings"),
    [("xgboost", {"subsample": 0.7}), ("lightgbm", {"subsample": 0.7, "subsample_freq": 1})],
)
def test_trees_that_sampled_their_rows_still_know_them(library, settings, task, tmp_path):
    X, signal, rng = rows(1, 2 * N)
    y = labels(task, signal, rng)
    path = saved(estimator(library, task, **settings).fit(X[:N], y[:N]), tmp_path)
    check = gbviz.check_rows(path, X[:N], y[:N])
    assert check.verdict == "training"
    assert "each tree saw about" in check.reason
    assert verdict(path, X[N:], y[N:]) == "other"
    assert verdict(path, X[: N + 400], y[: N + 400]) == "overlapping"


@pytest.mark.parametrize(
    ("library", "task", "settings"),
    [
        ("xgboost", "two", {"scale_pos_weight": 4, "reg_lambda": 7.5, "reg_alpha": 1}),
        ("xgboost", "number", {"monotone_constraints": (1, 1, -1, 0, 0, 0)}),
        ("xgboost", "number", {"max_delta_step": 0.2}),
        ("xgboost", "number", {"gamma": 3, "tree_method": "exact"}),
        ("xgboost", "number", {"base_score": 5, "learning_rate": 0.02}),
        ("xgboost", "number", {"objective": "reg:absoluteerror"}),
        ("xgboost", "number", {"objective": "reg:quantileerror", "quantile_alpha": 0.95}),
        ("xgboost", "two", {"booster": "dart", "rate_drop": 0.3}),
        ("xgboost", "three", {"num_parallel_tree": 3, "colsample_bynode": 0.5}),
        ("xgboost", "number", {"n_estimators": 1}),
        ("lightgbm", "two", {"is_unbalance": True, "reg_lambda": 5, "reg_alpha": 1}),
        ("lightgbm", "two", {"scale_pos_weight": 9, "n_estimators": 1}),
        ("lightgbm", "three", {"class_weight": {0: 1, 1: 5, 2: 2}}),
        ("lightgbm", "number", {"monotone_constraints": [1, 1, -1, 0, 0, 0]}),
        ("lightgbm", "number", {"path_smooth": 30}),
        ("lightgbm", "number", {"use_quantized_grad": True}),
        ("lightgbm", "number", {"extra_trees": True, "colsample_bytree": 0.5}),
        ("lightgbm", "number", {"objective": "quantile", "alpha": 0.95}),
        ("lightgbm", "number", {"objective": "huber"}),
        ("lightgbm", "number", {"objective": "l1"}),
        ("lightgbm", "number", {"boosting_type": "dart"}),
        ("lightgbm", "number", {"data_sample_strategy": "goss", "learning_rate": 0.5}),
        ("lightgbm", "number", {"boost_from_average": False, "max_delta_step": 0.3}),
        ("catboost", "two", {"auto_class_weights": "Balanced"}),
        ("catboost", "two", {"scale_pos_weight": 5}),
        ("catboost", "number", {"boosting_type": "Ordered", "loss_function": "MAE"}),
        ("HistGradientBoosting", "two", {"early_stopping": True, "class_weight": "balanced"}),
        ("HistGradientBoosting", "three", {"l2_regularization": 3, "class_weight": "balanced"}),
        ("GradientBoosting", "number", {"loss": "huber"}),
        ("GradientBoosting", "number", {"loss": "quantile"}),
        ("GradientBoosting", "two", {"loss": "exponential"}),
        ("GradientBoosting", "number", {"subsample": 0.6}),
        ("GradientBoosting", "number", {"n_iter_no_change": 3}),
        ("RandomForest", "two", {"class_weight": "balanced"}),
        ("RandomForest", "number", {"max_samples": 0.7}),
        ("Bagging", "number", {}),
        ("AdaBoost", "three", {}),
    ],
    ids=str,
)
def test_no_setting_raises_a_false_alarm(library, task, settings):
    X, signal, rng = rows(2, 2 * N)
    y = labels(task, signal, rng)
    model = estimator(library, task, **settings).fit(X[:N], y[:N])
    own, other = gbviz.check_rows(model, X[:N], y[:N]), gbviz.check_rows(model, X[N:], y[N:])
    assert (own.verdict, own.causes) == ("training", Causes()), own.reason
    assert (other.verdict, other.causes) == ("other", Causes()), other.reason


def test_a_model_of_noise_is_bad_but_no_mismatch():
    X, _, rng = rows(3, 2 * N)
    for task in ("number", "two", "three"):
        y = labels(task, X.a * 0, rng)
        model = estimator("xgboost", task, learning_rate=1).fit(X[:N], y[:N])
        assert verdict(model, X[N:], y[N:]) == "other"


@pytest.mark.parametrize("library", ["xgboost", "lightgbm", "HistGradientBoosting"])
def test_the_training_rows_with_another_target_are_a_mismatch(library):
    X, signal, rng = rows(4, N)
    model = estimator(library, "number").fit(X, y := labels("number", signal, rng))
    check = gbviz.check_rows(model, X, rng.permutation(y))
    assert check.verdict == "mismatch"
    assert "recorded gains" in check.reason


def test_without_a_target_it_says_what_it_can_tell():
    X, signal, rng = rows(5, 2 * N)
    y = labels("two", signal, rng)
    for library in ("xgboost", "lightgbm"):
        model = estimator(library, "two").fit(X[:N], y[:N])
        assert (verdict(model, X[:N]), verdict(model, X[N:])) == ("training", "other")
    model = estimator("xgboost", "two", scale_pos_weight=5).fit(X[:N], y[:N])
    assert "cannot tell without their target" in gbviz.check_rows(model, X[:N]).reason


def test_our_own_models_and_a_few_rows():
    X, signal, rng = rows(6, 2 * N)
    y = labels("number", signal, rng)
    for settings in ({}, {"subsample": 0.7}, {"method": "random_forest"}):
        model = gbviz.train(X[:N], y[:N], n_estimators=20, max_depth=4, **settings)
        assert verdict(model, X[:N], y[:N]) == "training"
        assert verdict(model, X[:N][::-1], y[:N][::-1]) == "training"
        assert verdict(model, X[N:], y[N:]) == "other"
        assert gbviz.check_rows(model, X[N : N + 1], y[N : N + 1]).verdict == "other"
    six = estimator("xgboost", "number").fit(X[:6], y[:6])
    assert verdict(six, X[:6], y[:6]) == "training"
    assert gbviz.check_rows(six, X[6:12], y[6:12]).verdict == "other"
    with pytest.raises(gbviz.GbvizError, match="no rows"):
        gbviz.check_rows(model, X[:0], np.zeros(0))


def test_a_model_that_went_on_with_other_rows():
    table = pd.read_csv(FAULTS / "model_rows.csv")
    check = gbviz.check_rows(FAULTS / "lightgbm_continued.txt", table, table.pop("target"))
    assert (check.verdict, check.overlaps) == ("other", True)
    assert "later ones on others" in check.reason


def test_it_says_where_the_record_cannot_tell():
    X, signal, rng = rows(7, N)
    y = labels("number", signal, rng)
    for settings, words in (
        ({"objective": "reg:pseudohubererror"}, "cannot tell from its record"),
        ({"gamma": 1e9}, "no split"),
    ):
        check = gbviz.check_rows(estimator("xgboost", "number", **settings).fit(X, y), X, y)
        assert (check.verdict, check.overlaps) == ("other", True)
        assert words in check.reason


def test_catboost_is_checked_above_its_target_statistics():
    X, signal, rng = rows(8, 2 * N)
    X["street"] = rng.choice(list("abcdefghijklmnopqrstuvwxyz"), 2 * N)
    y = labels("number", signal + (X.street < "h"), rng)
    model = estimator("catboost", "number", cat_features=["street"]).fit(X[:N], y[:N])
    assert (verdict(model, X[:N], y[:N]), verdict(model, X[N:], y[N:])) == ("training", "other")

import catboost as cb
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from gbviz.io.importers import check_against_library, import_model
from gbviz.utils.errors import GbvizError
from tests.io.importers import cases

SMALL = {"iterations": 4, "depth": 3, "thread_count": 1, "verbose": 0, "allow_writing_files": False}
CLOSE = {"rtol": 1e-12, "atol": 1e-14}


def saved(model, folder, pool=None):
    model.save_model(str(folder / "model.json"), format="json", pool=pool)
    return folder / "model.json"


@pytest.mark.parametrize(
    ("kind", "options", "loss", "parameter"),
    [
        ("real", {}, "squared_error", None),
        ("real", {"nan_mode": "Max"}, "squared_error", None),
        ("real", {"grow_policy": "Depthwise"}, "squared_error", None),
        ("real", {"grow_policy": "Lossguide", "nan_mode": "Max"}, "squared_error", None),
        ("real", {"loss_function": "MAE"}, "absolute_error", None),
        ("real", {"loss_function": "Quantile:alpha=0.3"}, "quantile", 0.3),
        ("real", {"loss_function": "Huber:delta=1"}, "Huber", None),
        ("positive", {"loss_function": "Poisson"}, "poisson", None),
        ("positive", {"loss_function": "Tweedie:variance_power=1.3"}, "tweedie", 1.3),
        ("two", {}, "log_loss", None),
        ("two", {"loss_function": "CrossEntropy"}, "log_loss", None),
        ("two", {"loss_function": "MultiClass"}, "log_loss", None),
        ("words", {}, "log_loss", None),
        ("words", {"grow_policy": "Depthwise"}, "log_loss", None),
        ("words", {"loss_function": "MultiClassOneVsAll"}, "MultiClassOneVsAll", None),
    ],
)
def test_leaves_and_predictions_are_the_librarys(tmp_path, kind, options, loss, parameter):
    X, score = cases.numbers(missing=True)
    build = cb.CatBoostClassifier if kind in ("two", "words") else cb.CatBoostRegressor
    model = build(**SMALL, **options).fit(X, cases.target(score, kind))
    rows = cases.on_thresholds(import_model(model), X)
    expected = getattr(model, "predict_proba", model.predict)(rows)
    for source in (model, saved(model, tmp_path)):
        ensemble = import_model(source)
        assert_allclose(ensemble.predict_raw(rows), model.predict(rows, "RawFormulaVal"), **CLOSE)
        # CatBoost's exponential is a fast approximation.
        assert_allclose(cases.response(ensemble, rows), expected, rtol=1e-6)
        assert (ensemble.loss, ensemble.loss_parameter) == (loss, parameter)
    if "grow_policy" not in options:
        leaves = cases.leaf_ranks(ensemble, rows)[:, :: ensemble.trees_per_round]
        assert_array_equal(leaves, model.calc_leaf_indexes(rows))
    assert "the leaves match" in check_against_library(model, ensemble, rows)


@pytest.mark.parametrize("labels", [[False, True], [3, 7], [0.5, 1.5], ["no", "yes"], [7, 3, 5]])
def test_class_labels(labels):
    X, score = cases.numbers()
    y = np.array(labels)[cases.target(score, "three") % len(labels)]
    model = cb.CatBoostClassifier(**SMALL).fit(X, y)
    assert_array_equal(import_model(model).predict(X), model.predict(X).ravel())


def test_scale_bias_early_stopping_and_odd_names():
    X, y = cases.numbers()
    frame = pd.DataFrame(X, columns=cases.ODD_NAMES)
    model = cb.CatBoostRegressor(**SMALL | {"iterations": 80}, learning_rate=1.0)
    model.fit(frame[:200], y[:200], eval_set=(frame[200:], y[200:]), early_stopping_rounds=3)
    model.set_scale_and_bias(0.5, 3.0)
    ensemble = import_model(model)
    assert ensemble.n_rounds == model.tree_count_ < 80
    assert_allclose(ensemble.predict(frame.iloc[:, ::-1]), model.predict(frame), **CLOSE)
    assert (ensemble.trees.nodes.cover[ensemble.trees.roots] == 200).all()


@pytest.mark.parametrize("policy", ["SymmetricTree", "Depthwise"])
def test_one_hot_categories(tmp_path, policy):
    X, y = cases.with_categories(missing=False)
    pool = cb.Pool(X, y, cat_features=["city", "size"])
    model = cb.CatBoostRegressor(**SMALL, one_hot_max_size=10, grow_policy=policy).fit(pool)
    rows = X.astype({"city": object})
    rows.loc[:20, "city"] = "Atlantis"
    for ensemble in (import_model(saved(model, tmp_path, pool)), import_model(model, rows)):
        assert {1, 3} <= set(ensemble.trees.nodes.feature)
        assert_allclose(ensemble.predict(rows), model.predict(rows), **CLOSE)
        assert "the leaves match" in check_against_library(model, ensemble, rows)
    unnamed = import_model(saved(model, tmp_path))
    assert_allclose(unnamed.predict(rows), model.predict(rows), **CLOSE)


def test_a_ranker_is_checked_too():
    X, y = cases.numbers()
    model = cb.CatBoostRanker(**SMALL).fit(X, y > 0, group_id=np.arange(len(X)) // 30)
    assert "the leaves match" in check_against_library(model, import_model(model), X)


def test_a_moved_probability_threshold_is_refused():
    X, y = cases.numbers()
    model = cb.CatBoostClassifier(**SMALL).fit(X, y > 0)
    model.set_probability_threshold(0.6)
    with pytest.raises(GbvizError, match="set_probability_threshold"):
        import_model(model)


def test_refusals_name_their_cause():
    model = cb.CatBoostRegressor(**SMALL, loss_function="RMSEWithUncertainty")
    with pytest.raises(GbvizError, match="RMSEWithUncertainty"):
        import_model(model.fit(*cases.numbers()))
    with pytest.raises(GbvizError, match="call fit"):
        import_model(cb.CatBoostRegressor())

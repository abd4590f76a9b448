import lightgbm as lgb
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from gbviz.io.importers import check_against_library, import_model
from gbviz.model.tree import summed_upwards
from gbviz.utils.errors import GbvizError
from tests.io.importers import cases

SMALL = {"n_estimators": 4, "num_leaves": 7, "n_jobs": 1, "verbose": -1, "min_data_per_group": 5}
FOREST = {"boosting_type": "rf", "subsample": 0.6, "subsample_freq": 1}
CLOSE = {"rtol": 1e-12, "atol": 1e-14}


def saved(model, folder):
    model.booster_.save_model(folder / "model.txt")
    return folder / "model.txt"


def assert_same(ensemble, model, X, theirs=None):
    theirs = X if theirs is None else theirs
    assert_array_equal(cases.leaf_ranks(ensemble, X), model.predict(theirs, pred_leaf=True))
    expected = getattr(model, "predict_proba", model.predict)(theirs)
    assert_allclose(cases.response(ensemble, X), expected, **CLOSE)


@pytest.mark.parametrize(
    ("kind", "options", "loss", "parameter"),
    [
        ("real", {}, "squared_error", None),
        ("real", {"zero_as_missing": True}, "squared_error", None),
        ("real", {"use_missing": False}, "squared_error", None),
        (
            "real",
            {"boosting_type": "dart", "drop_rate": 0.5, "skip_drop": 0},
            "squared_error",
            None,
        ),
        ("real", FOREST, "squared_error", None),
        ("real", {"min_child_samples": 1000}, "squared_error", None),
        ("real", {"reg_sqrt": True}, "regression sqrt", None),
        ("real", {"objective": "l1"}, "absolute_error", None),
        ("real", {"objective": "huber"}, "huber (fixed delta)", 0.9),
        ("real", {"objective": "quantile", "alpha": 0.3}, "quantile", 0.3),
        ("real", {"objective": lambda y, p: (p - y, np.ones_like(y))}, "custom", None),
        ("positive", {"objective": "poisson"}, "poisson", None),
        ("positive", {"objective": "gamma"}, "gamma", None),
        ("positive", {"objective": "tweedie", "tweedie_variance_power": 1.3}, "tweedie", 1.3),
        ("share", {"objective": "cross_entropy"}, "cross_entropy", None),
        ("share", {"objective": "cross_entropy_lambda"}, "cross_entropy_lambda", None),
        ("two", {}, "log_loss", None),
        ("two", {"sigmoid": 0.7}, "log_loss", None),
        ("two", FOREST, "log_loss", None),
        ("words", {}, "log_loss", None),
        ("words", FOREST, "log_loss", None),
        ("words", {"objective": "multiclassova"}, "multiclassova", None),
    ],
)
def test_leaves_and_predictions_are_the_librarys(tmp_path, kind, options, loss, parameter):
    X, score = cases.numbers(missing=True)
    build = lgb.LGBMClassifier if kind in ("two", "words") else lgb.LGBMRegressor
    model = build(**SMALL, **options).fit(X, cases.target(score, kind))
    rows = cases.on_thresholds(import_model(model), X)
    for source in (saved(model, tmp_path), model.booster_, model):
        ensemble = import_model(source)
        assert_same(ensemble, model, rows)
        assert (ensemble.loss, ensemble.loss_parameter) == (loss, parameter)
    if kind == "words":
        assert_array_equal(ensemble.predict(rows), model.predict(rows))
    assert "the leaves match" in check_against_library(model, ensemble, rows)


def test_nodes_keep_the_librarys_numbers():
    X, y = cases.numbers()
    model = lgb.LGBMClassifier(**SMALL).fit(X, y > 0)
    ensemble = import_model(model)
    nodes, tree = ensemble.trees.nodes, ensemble.trees[1]
    counted = np.bincount(tree.apply(X), minlength=tree.n_nodes)
    assert_array_equal(tree.rows, summed_upwards(tree, counted))
    gains = np.bincount(nodes.feature[nodes.left >= 0], nodes.gain[nodes.left >= 0], minlength=4)
    assert_allclose(gains, model.booster_.feature_importance("gain"), rtol=1e-5)
    bias = model.predict(X[:1], pred_contrib=True)[0, -1]
    assert_allclose(ensemble.base[0] + nodes.value[ensemble.trees.roots].sum(), bias)


@pytest.mark.parametrize(
    ("options", "guess", "tolerance"),
    [
        ({}, np.mean, 1e-7),
        ({"min_child_samples": 1000}, np.mean, 1e-7),
        ({"objective": "l1"}, np.median, 1e-3),
        ({"objective": "poisson"}, lambda y: np.log(y.mean()), 1e-7),
        ({"boost_from_average": False}, lambda y: 0, 0),
    ],
)
@pytest.mark.parametrize("centre", [12, 3e6])
def test_the_initial_guess_is_the_base_score(options, guess, tolerance, centre):
    X, y = cases.numbers()
    y = np.exp(y / 2) + centre
    ensemble = import_model(lgb.LGBMRegressor(**SMALL, **options).fit(X, y))
    assert_allclose(ensemble.base, guess(y), rtol=tolerance)
    if ensemble.base.any():
        assert np.abs(ensemble.trees[0].values).max() < y.std()


def test_the_base_score_is_each_classs_weighted_share():
    X, score = cases.numbers()
    y, weights = cases.target(score, "three"), np.exp(X[:, 0])
    ensemble = import_model(lgb.LGBMClassifier(**SMALL).fit(X, y, sample_weight=weights))
    shares = np.bincount(y, weights) / weights.sum()
    assert_allclose(ensemble.predict_proba(X[:1], stage=0)[0], shares, rtol=1e-4)


def test_early_stopping_keeps_the_later_trees():
    X, y = cases.numbers()
    booster = lgb.train(
        {"learning_rate": 0.9, "verbose": -1, "num_threads": 1, "early_stopping_round": 3},
        lgb.Dataset(X[:200], y[:200]),
        valid_sets=[lgb.Dataset(X[200:], y[200:])],
        keep_training_booster=True,
    )
    ensemble = import_model(booster)
    assert ensemble.default_stage == booster.best_iteration == ensemble.n_rounds - 3
    assert_same(ensemble, booster, X)
    assert "the leaves match" in check_against_library(booster, ensemble, X)


@pytest.mark.parametrize("ordered", [False, True])
@pytest.mark.parametrize("zero_as_missing", [False, True])
def test_named_and_unseen_categories(tmp_path, ordered, zero_as_missing):
    X, y = cases.with_categories()
    X["city"] = X.city.cat.as_ordered() if ordered else X.city
    model = lgb.LGBMRegressor(**SMALL, zero_as_missing=zero_as_missing).fit(X, y)
    ensemble = import_model(saved(model, tmp_path))
    assert ensemble.features[1].categories == tuple(cases.CITIES)
    assert 1 in ensemble.trees.nodes.feature
    rows = X.astype({"city": object})
    rows.loc[:20, "city"] = "Atlantis"
    assert_same(ensemble, model, rows, rows.astype({"city": "category"}))
    assert "the leaves match" in check_against_library(model, ensemble, rows)


def test_categories_known_by_code_only():
    X, y = cases.numbers()
    X[:, 3] = np.random.default_rng(0).choice([0, 3, 40, 70, 1000], len(X))
    model = lgb.LGBMRegressor(**SMALL).fit(X, y + 4 * (X[:, 3] % 7 == 0), categorical_feature=[3])
    X[:30, 3] = np.resize([np.nan, -1, 5, 99999], 30)
    ensemble = import_model(model)
    assert ensemble.features[3].categories == ("0", "3", "40", "70", "1000")
    assert_same(ensemble, model, X)


def test_unused_columns_do_not_confuse_the_category_names():
    X, y = cases.with_categories()
    X.insert(0, "constant", 1.0)
    X.insert(0, "country", pd.Categorical(["CH"] * len(X)))
    model = lgb.LGBMRegressor(**SMALL).fit(X, y)
    assert_same(import_model(model), model, X)


def test_names_that_fit_two_columns_need_the_data():
    X, y = cases.with_categories()
    X["size"] = X["size"].cat.codes
    model = lgb.LGBMRegressor(**SMALL).fit(X, y, categorical_feature=["city", "size"])
    with pytest.raises(GbvizError, match="which columns its category names belong to"):
        import_model(model)
    assert_same(import_model(model, X), model, X)


def test_spaces_in_names_come_back_from_the_data(tmp_path):
    X, y = cases.numbers()
    frame = pd.DataFrame(X, columns=["lot area", "x<5", "a=b", "größe"])
    model = lgb.LGBMRegressor(**SMALL).fit(frame, y)
    path = saved(model, tmp_path)
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    ensemble = import_model(path, frame.assign(y=y))
    assert [feature.name for feature in ensemble.features] == list(frame)
    assert_same(ensemble, model, frame.iloc[:, ::-1], frame)


def test_linear_leaves_are_refused():
    with pytest.raises(GbvizError, match="linear leaves"):
        import_model(lgb.LGBMRegressor(**SMALL, linear_tree=True).fit(*cases.numbers()))

"""Row weights, class weights and offsets, against repeated rows and against scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble

import gbviz
from gbviz.model.data.weights import weighted_quantile
from gbviz.utils.selection import quantile_of
from tests.training.helpers import assert_same, messy, smooth, trained


def table(rows, classes):
    data = messy(rows, classes)
    X = pd.DataFrame(data.X[:, :4], columns=[*"abcd"])
    X["colour"] = pd.Series(data.X[:, 4]).map(dict(enumerate("vwxyz")))
    return X, data.y if classes else np.exp(data.y / 2)


@pytest.mark.parametrize(
    ("classes", "chosen"),
    [
        *((0, {"loss": loss}) for loss in ("squared_error", "absolute_error", "huber", "quantile")),
        *((0, {"loss": loss, "gain": "newton"}) for loss in ("poisson", "gamma", "tweedie")),
        (0, {"max_bins": 16, "l2_regularization": 2, "threshold": "midpoint"}),
        (0, {"monotonic_cst": {"b": 1, "d": -1}, "min_split_gain": 0.5, "max_features": 3}),
        (0, {"method": "bagging", "bootstrap": False}),
        (2, {}),
        (2, {"gain": "newton", "class_weight": "balanced", "l2_regularization": 1}),
        (3, {"gain": "newton", "max_bins": 32}),
        (3, {"method": "extra_trees"}),
        (2, {"method": "adaboost", "max_depth": 1}),
    ],
)
def test_whole_weights_equal_repeated_rows(classes, chosen):
    X, y = table(400, classes)
    counts = np.random.default_rng(1).integers(0, 4, len(y))
    repeated, chosen = (
        np.repeat(np.arange(len(y)), counts),
        {"n_estimators": 15, "max_depth": 3, **chosen},
    )
    weighted = gbviz.train(X, y, sample_weight=counts, **chosen)
    plain = gbviz.train(X.iloc[repeated], y[repeated], **chosen)
    for name in ("feature", "threshold", "missing_left", "cover", "gain", "values"):
        ours, theirs = (getattr(model.trees.nodes, name) for model in (weighted, plain))
        np.testing.assert_allclose(ours, theirs, 1e-8, 1e-11, err_msg=name)
    np.testing.assert_allclose(weighted.predict_raw(X), plain.predict_raw(X), 1e-9, 1e-12)


@pytest.mark.parametrize("loss", ["squared_error", "log_loss"])
def test_fractions_match_scikit_learn(loss):
    X, y = smooth(classes=2 * (loss == "log_loss"))
    weights = np.random.default_rng(0).lognormal(size=len(y))
    shared = {"n_estimators": 30, "max_depth": 3, "learning_rate": 0.1, "min_samples_leaf": 5}
    ours = gbviz.train(X, y, sample_weight=weights, loss=loss, **shared)
    if loss == "log_loss":
        peer = ensemble.GradientBoostingClassifier(**shared).fit(X, y, weights).decision_function
    else:
        peer = ensemble.GradientBoostingRegressor(**shared).fit(X, y, weights).predict
    np.testing.assert_allclose(ours.predict_raw(X), peer(X), atol=1e-9)


@pytest.mark.parametrize("class_weight", ["balanced", {0: 0.5, 1: 4}])
def test_class_weights_match_scikit_learn(class_weight):
    X, y = smooth(250)
    y = (y > 1).astype(int)
    # Small nodes have equal gains, which scikit-learn settles by its rounding.
    shared = {"max_depth": 3, "learning_rate": 0.1, "min_samples_leaf": 20}
    shared |= {"class_weight": class_weight, "l2_regularization": 1.0}
    ours = gbviz.train(X, y, n_estimators=20, gain="newton", min_child_weight=1e-3, **shared)
    peer = ensemble.HistGradientBoostingClassifier(max_iter=20, **shared).fit(X, y)
    np.testing.assert_allclose(ours.predict_raw(X), peer.decision_function(X), atol=1e-5)


@pytest.mark.parametrize("loss", ["poisson", "gamma"])
def test_deviances_match_scikit_learn(loss):
    X, y = smooth(250)
    random = np.random.default_rng(0)
    y = random.poisson(np.exp(y / 2)) if loss == "poisson" else random.gamma(4, np.exp(y / 2))
    weights = random.uniform(0.2, 3, len(y))
    shared = {"loss": loss, "max_depth": 3, "learning_rate": 0.1, "min_samples_leaf": 9}
    ours = gbviz.train(
        X, y, sample_weight=weights, n_estimators=20, gain="newton", min_child_weight=0, **shared
    )
    peer = ensemble.HistGradientBoostingRegressor(max_iter=20, **shared).fit(X, y, weights)
    np.testing.assert_allclose(ours.predict(X), peer.predict(X), 1e-5)


@pytest.mark.parametrize("scale", [1e-40, 1e-3, 1e40])
@pytest.mark.parametrize("chosen", [{}, {"loss": "huber"}, {"max_bins": 20}])
def test_the_scale_of_weights_does_not_matter(scale, chosen):
    X, y = smooth()
    weights = np.random.default_rng(0).lognormal(size=len(y))
    one, other = (
        gbviz.train(X, y, sample_weight=weights * by, n_estimators=10, **chosen)
        for by in (1, scale)
    )
    np.testing.assert_allclose(one.predict(X), other.predict(X), atol=1e-12)


def test_light_rows_beside_heavy_ones_keep_their_detail():
    X, y = smooth(3000)
    is_light = X[:, 3] > 0
    y, weights = y + 1e9 * is_light, np.where(is_light, 1e-14, 1.0)
    chosen = {"n_estimators": 1, "learning_rate": 1}
    whole = gbviz.train(X, y, sample_weight=weights, max_depth=4, **chosen)
    alone = gbviz.train(X[is_light], y[is_light], max_depth=3, **chosen)
    np.testing.assert_allclose(whole.predict(X[is_light]), alone.predict(X[is_light]), 1e-14)


@pytest.mark.parametrize(
    "chosen",
    [
        {"subsample": 0.5, "n_iter_no_change": 3},
        {"method": "random_forest"},
        {"method": "adaboost"},
    ],
)
def test_rows_of_no_weight_are_as_good_as_absent(chosen):
    X, y = smooth()
    kept = np.arange(len(y)) % 3 > 0
    ours = gbviz.train(X, np.where(kept, y, 1e6), sample_weight=kept, n_estimators=9, **chosen)
    plain = gbviz.train(X[kept], y[kept], n_estimators=9, **chosen)
    np.testing.assert_allclose(ours.predict(X), plain.predict(X), atol=1e-12)
    if plain.held_out:
        np.testing.assert_allclose(ours.held_out.errors, plain.held_out.errors)


def test_a_column_of_weights_is_no_feature():
    X, y = table(100, 0)
    weights = np.arange(100) % 3
    named = gbviz.train(X.assign(w=weights), y, sample_weight="w", n_estimators=5)
    assert ([feature.name for feature in named.features], named.weight_name) == (list(X), "w")
    given = gbviz.train(X, y, sample_weight=weights, n_estimators=5)
    np.testing.assert_array_equal(named.predict(X.assign(w=1)), given.predict(X))


@pytest.mark.parametrize(
    ("chosen", "message"),
    [
        ({"sample_weight": [1, -2, 1]}, "negative in row 1: -2"),
        ({"sample_weight": [1, 1, None]}, "missing in row 2"),
        ({"sample_weight": [0, 0, 0]}, "0 in every row"),
        ({"sample_weight": [1, np.inf, 1]}, "inf in row 1"),
        ({"sample_weight": [1, 1]}, "3 rows, but sample_weight has 2"),
        ({"sample_weight": "name"}, "'a' in row 0, which is not a number"),
        ({"sample_weight": "nope"}, "no column 'nope'"),
        ({"sample_weight": pd.Series([1, 2, 3], [2, 0, 1])}, "different order"),
        ({"offset": "gap"}, "'gap' is missing in row 1"),
        ({"offset": "name"}, "must hold numbers"),
        ({"offset": [0, 0, 0]}, "name of a column"),
        ({"offset": "x", "method": "bagging"}, "needs gradient boosting"),
        ({"offset": "x", "task": "classification"}, "a number or two classes"),
        ({"loss": "gamma"}, "above 0, but 'y' has 0. For amounts that can be 0, use the Tweedie"),
        ({"class_weight": {7: 2}, "task": "classification"}, "names '7', but the classes are"),
        ({"class_weight": {0: -1}, "task": "classification"}, "must be a number from"),
        ({"monotonic_cst": {"name": 1}}, "a category"),
        ({"monotonic_cst": {"z": 1}}, "'z', which is not a feature"),
        ({"monotonic_cst": [1]}, "1 signs, but there are 3 features"),
        ({"monotonic_cst": {"x": 2}}, "from -1 to 1"),
        ({"min_child_weight": 3}, "set gain to newton"),
    ],
)
def test_bad_input_is_named(chosen, message):
    X = pd.DataFrame({"x": [1, 2, 3], "name": [*"abc"], "gap": [1, None, 2]})
    with pytest.raises(gbviz.GbvizError, match=message):
        gbviz.train(X, [0, 1, 2], **chosen)


@pytest.mark.parametrize("chosen", [{}, {"loss": "huber"}, {"max_features": 2}, {"max_bins": 64}])
def test_an_offset_is_taken_from_the_target(chosen):
    X, y = smooth(9000)
    offset, chosen = 3 * X[:, 0] ** 2, {"n_estimators": 8, **chosen}
    both = np.insert(X, 2, offset, axis=1)
    ours, plain = gbviz.train(both, y + offset, offset="x2", **chosen), gbviz.train(X, y, **chosen)
    np.testing.assert_allclose(ours.predict(both), plain.predict(X) + offset, atol=1e-9)
    assert ours.trace(both[0])["prediction"].iloc[-1] == ours.predict(both)[0]


def test_log_exposure_equals_a_weighted_rate():
    X, y = smooth()
    random = np.random.default_rng(0)
    exposure = random.uniform(0.1, 2, len(y))
    counts, both = random.poisson(exposure * np.exp(y / 2)), np.column_stack([X, np.log(exposure)])
    chosen = {"loss": "poisson", "gain": "newton", "n_estimators": 20}
    ours = gbviz.train(both, counts, offset="x4", **chosen)
    rate = gbviz.train(X, counts / exposure, sample_weight=exposure, **chosen)
    np.testing.assert_allclose(ours.predict(both), rate.predict(X) * exposure, 1e-9)
    with pytest.raises(gbviz.GbvizError, match="offset 'x4' is -inf in row 0"):
        ours.predict([[0, 0, 0, 0, -np.inf]])


@pytest.mark.parametrize("loss", ["log_loss", "poisson", "gamma", "tweedie"])
def test_the_start_leaves_no_gradient_beside_an_offset(loss):
    X, y = smooth(classes=2 * (loss == "log_loss"))
    y, weights = y if loss == "log_loss" else np.exp(y), np.abs(X[:, 1])
    model = gbviz.train(X, y, sample_weight=weights, offset="x0", loss=loss, n_estimators=1)
    assert model.trees[0].value[0] == pytest.approx(0, abs=1e-13)


def test_one_huge_count_does_not_blow_up_its_leaf():
    X, _ = smooth(2000)
    y = np.zeros(2000)
    y[0] = 500
    model = gbviz.train(X, y, loss="poisson", max_depth=6, learning_rate=0.1)
    assert model.predict(X)[0] == pytest.approx(500, rel=0.01)


@pytest.mark.parametrize("seed", range(12))
def test_quantiles_against_numpy(seed):
    random = np.random.default_rng(seed)
    size, share = int(random.choice([1, 2, 7, 999, 5000])), random.choice([0.001, 0.3, 0.5, 0.999])
    values = random.normal(size=size).round(seed % 4)
    counts = random.integers(1, 4, size) * np.where(random.random(size) < 0.002, 5000.0, 1)
    repeated = np.repeat(values, counts.astype(int))
    assert weighted_quantile(values, share, counts) == pytest.approx(np.quantile(repeated, share))
    for weights, same in ((counts, repeated), (np.empty(0), values)):
        found = quantile_of(values, weights, share, np.empty((2, size)))
        assert found == np.quantile(same, share, method="inverted_cdf")


@pytest.mark.parametrize(
    "chosen",
    [
        {"max_depth": 3, "n_iter_no_change": 50},
        {"loss": "huber", "subsample": 0.5, "threshold": "midpoint"},
        {"loss": "poisson", "gain": "newton", "min_samples_leaf": 9, "sample_weight": "w"},
        {"loss": "quantile", "monotonic_cst": {"a": 1}, "min_split_gain": 1, "sample_weight": "w"},
    ],
)
def test_threads_that_share_a_long_tables_rows_change_nothing(chosen, monkeypatch):
    X, y = table(40_000, 0)
    X["w"], chosen = y[::-1], {"n_estimators": 4, "max_depth": 5, "max_bins": 40, **chosen}
    models = []
    for threads in "123":
        monkeypatch.setenv("GBVIZ_THREADS", threads)
        models.append(gbviz.train(X, y, **chosen))
        assert_same(models[0], models[-1])


@pytest.mark.parametrize("bins", [8, None])
@pytest.mark.parametrize("threshold", ["observed", "midpoint"])
def test_rows_that_a_tree_never_saw_are_scored_as_predict_does(bins, threshold):
    data, chosen = messy(400), {"max_bins": bins, "threshold": threshold, "max_depth": 4}
    chosen |= {"subsample": 0.3, "n_estimators": 20, "n_iter_no_change": 50}
    model = trained(data, **chosen)
    assert_same(trained(data, resume=model.at_stage(19), **chosen), model)

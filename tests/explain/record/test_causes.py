import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import gbviz
from gbviz.model.data.row_check import Causes
from tests.explain.record.models import estimator, labels, rows, saved

N = 800
OWN, OTHER = slice(N), slice(N, None)
both_sets = pytest.mark.parametrize(("part", "verdict"), [(OWN, "training"), (OTHER, "other")])
both_libraries = pytest.mark.parametrize("library", ["xgboost", "lightgbm"])


def found(path, X, y, part, **more):
    check = gbviz.check_rows(path, X[part], y[part], **more)
    return check, (check.verdict, check.causes)


@both_sets
def test_zeros_of_a_sparse_matrix_meant_missing(part, verdict, tmp_path):
    sparse = pytest.importorskip("scipy.sparse")
    X, signal, rng = rows(0, 2 * N)
    y, matrix = labels("number", signal, rng), sparse.csr_array(X.to_numpy())
    model = estimator("xgboost", "number").fit(matrix[OWN], y[OWN])
    check, result = found(saved(model, tmp_path), X, y, part)
    assert result == (verdict, Causes(missing_value=0))
    assert "0 meant missing" in check.reason
    assert_allclose(check.model.predict(X), model.predict(matrix), atol=1e-5)


@both_sets
@both_libraries
def test_a_marker_meant_missing_or_blanks_were_filled(library, part, verdict, tmp_path):
    X, signal, rng = rows(1, 2 * N)
    y = labels("number", signal, rng)
    X.loc[X.a > 0.8, "a"] = X.loc[X.b > 1, "b"] = np.nan
    marked = X.fillna(-999)
    path = saved(estimator(library, "number").fit(X[OWN], y[OWN]), tmp_path)
    assert found(path, marked, y, part)[1] == (verdict, Causes(missing_value=-999))
    path = saved(estimator(library, "number").fit(marked[OWN], y[OWN]), tmp_path)
    assert found(path, X, y, part)[1] == (verdict, Causes(fill_value=-999))


@both_sets
@both_libraries
@pytest.mark.parametrize("order", [("stay", "leave"), ("low", "medium", "high")])
def test_classes_were_coded_in_another_order(order, library, part, verdict, tmp_path):
    X, signal, rng = rows(2, 2 * N)
    codes = labels("two" if len(order) == 2 else "three", signal, rng)
    model, y = estimator(library, "two").fit(X[OWN], codes[OWN]), codes.map(order.__getitem__)
    check, result = found(saved(model, tmp_path), X, y, part)
    assert result == (verdict, Causes(class_order=order))
    assert check.model.predict(X).tolist() == [order[code] for code in model.predict(X)]


@both_sets
@both_libraries
@pytest.mark.parametrize(("name", "undo"), [("log", np.exp), ("log10", lambda x: 10**x)])
def test_the_target_was_a_logarithm(name, undo, library, part, verdict, tmp_path):
    X, signal, rng = rows(3, 2 * N)
    y = np.exp(12 + labels("number", signal, rng) / 4)
    model = estimator(library, "number").fit(X[OWN], getattr(np, name)(y[OWN]))
    check, result = found(saved(model, tmp_path), X, y, part)
    assert result == (verdict, Causes(target_transform=name))
    assert_allclose(check.model.predict(X), undo(model.predict(X).astype(float)), rtol=1e-4)


@both_libraries
def test_log_is_told_from_log1p_on_the_training_rows(library, tmp_path):
    X, signal, rng = rows(4, N)
    y = 1 + np.exp(labels("number", signal, rng) / 2)
    for name in ("log", "log1p", "sqrt"):
        model = estimator(library, "number").fit(X, getattr(np, name)(y))
        result = found(saved(model, tmp_path), X, y, OWN)[1]
        assert result == ("training", Causes(target_transform=name))


def claims(library, seed):
    X, signal, rng = rows(seed, 2 * N)
    exposure = rng.uniform(0.05, 0.5, 2 * N)
    y = pd.Series(rng.poisson(exposure * np.exp(1 + signal / 3)), name="claims")
    objective, argument = "poisson", "init_score"
    if library == "xgboost":
        objective, argument = "count:poisson", "base_margin"
    model = estimator(library, "number", objective=objective, max_depth=3)
    model.fit(X[OWN], y[OWN], **{argument: np.log(exposure[OWN])})
    if library == "xgboost":
        return model, X, y, exposure, model.predict(X, base_margin=np.log(exposure))
    return model, X, y, exposure, model.predict(X) * exposure


@both_sets
@both_libraries
def test_a_column_was_the_offset(library, part, verdict, tmp_path):
    model, X, y, exposure, expected = claims(library, 5)
    path, noise = saved(model, tmp_path), np.random.default_rng(0).normal(size=2 * N)
    logged, plain = X.assign(z=noise, e=np.log(exposure)), X.assign(z=noise, e=exposure)
    for table, causes in (
        (logged, Causes(offset="e")),
        (plain, Causes(offset="e", log_offset=True)),
    ):
        check, result = found(path, table, y, part)
        assert result == (verdict, causes)
        assert_allclose(check.model.predict(table), expected, rtol=1e-5)

    told = gbviz.load_model(path, offset="e")
    assert_allclose(told.predict(logged), expected, rtol=1e-5)
    assert gbviz.check_rows(told, logged[part], y[part]).verdict == verdict
    check = gbviz.check_rows(path, X[part], y[part])
    assert check.verdict == "mismatch"
    assert "offset" in check.reason


def test_it_asks_where_two_columns_could_be_the_offset(tmp_path):
    model, X, y, exposure, _ = claims("lightgbm", 6)
    similar = exposure * np.random.default_rng(1).lognormal(0, 0.05, 2 * N)
    table, path = X.assign(earned=exposure, written=similar), saved(model, tmp_path)
    check = gbviz.check_rows(path, table[OTHER], y[OTHER])
    assert check.verdict == "mismatch"
    assert [option.offset for option in check.options] == ["earned", "written"]
    assert "log(earned)" in check.reason
    assert found(path, table, y, OWN)[1] == ("training", Causes(offset="earned", log_offset=True))


@pytest.mark.parametrize("task", ["number", "two"])
@pytest.mark.parametrize("library", ["xgboost", "lightgbm", "catboost", "HistGradientBoosting"])
@pytest.mark.parametrize("are_whole", [False, True])
def test_rows_had_weights(library, task, are_whole):
    X, signal, rng = rows(7, N)
    y, weights = labels(task, signal, rng), rng.uniform(0.5, 3.5, N)
    weights = weights.round() if are_whole else weights
    model = estimator(library, task).fit(X, y, sample_weight=weights)
    assert gbviz.check_rows(model, X, y, sample_weight=weights).verdict == "training"
    table = X.assign(number=np.arange(N), visits=weights, other=rng.uniform(0.5, 3.5, N))
    assert found(model, table, y, OWN)[1] == ("training", Causes(weight="visits"))
    for wrong in (None, weights[::-1]):
        check = gbviz.check_rows(model, X, y, sample_weight=wrong)
        assert check.verdict == "mismatch"
        assert "weights" in check.reason


@both_libraries
def test_classes_were_balanced_by_weights(library, tmp_path):
    X, signal, rng = rows(8, N)
    y = labels("two", signal - 2, rng)
    weights = (N / 2 / np.bincount(y))[y]
    path = saved(estimator(library, "two").fit(X, y, sample_weight=weights), tmp_path)
    assert found(path, X, y, OWN)[1] == ("training", Causes(balanced=True))


@pytest.mark.parametrize("subsample", [1, 0.8])
def test_several_causes_at_once(subsample, tmp_path):
    X, signal, rng = rows(9, N)
    y, weights = np.exp(12 + labels("number", signal, rng) / 4), rng.lognormal(size=N)
    model = estimator("xgboost", "number", missing=0.0, subsample=subsample)
    path = saved(model.fit(X, np.log(y), sample_weight=weights), tmp_path)
    causes = Causes(missing_value=0, target_transform="log", weight="w")
    assert found(path, X.assign(w=weights), y, OWN)[1] == ("training", causes)

    codes = labels("two", signal, rng)
    model = estimator("xgboost", "two", scale_pos_weight=3, subsample=subsample)
    path = saved(model.fit(X, codes, sample_weight=weights), tmp_path)
    causes, y = (
        Causes(class_order=("stay", "leave"), weight="w"),
        codes.map({0: "stay", 1: "leave"}),
    )
    assert found(path, X.assign(w=weights), y, OWN)[1] == ("training", causes)


def test_functions_of_rows_take_the_causes_too(tmp_path):
    X, signal, rng = rows(10, N)
    y, weights = np.exp(12 + labels("number", signal, rng) / 4), rng.lognormal(size=N)
    model = estimator("xgboost", "number", missing=0.0).fit(X, np.log(y), sample_weight=weights)
    path, recorded = saved(model, tmp_path), model.get_booster().trees_to_dataframe()
    root = recorded[recorded.Tree == 5].iloc[0]
    with pytest.warns(UserWarning, match="0 meant missing"):
        table = gbviz.split_candidates(path, X.assign(w=weights), y, tree=5)
    assert table.feature.iloc[0] == root.Feature
    assert np.isclose(table.gain[table.feature == root.Feature], root.Gain, rtol=1e-4).any()
    with pytest.raises(gbviz.GbvizError, match="do not fit the model"):
        gbviz.split_candidates(path, X.assign(a=X.a + 3), y)


@both_libraries
def test_weights_that_training_did_not_have(library):
    X, signal, rng = rows(11, N)
    model = estimator(library, "number").fit(X, y := labels("number", signal, rng))
    check = gbviz.check_rows(model, X, y, sample_weight=rng.uniform(1, 3, N))
    assert (check.verdict, check.options) == ("mismatch", (Causes(),))
    assert "did not weight them" in check.reason


def test_a_custom_objective_is_scored_only_on_the_level_of_its_target(tmp_path):
    def squared(y, raw):
        return raw - y, np.ones(len(y))

    def logistic(y, raw):
        chance = 1 / (1 + np.exp(-raw))
        return chance - y, chance * (1 - chance)

    X, signal, rng = rows(12, N)
    for objective, task, verdict in (
        (squared, "number", "training"),
        (logistic, "two", "mismatch"),
    ):
        y = labels(task, signal, rng)
        path = saved(estimator("lightgbm", "number", objective=objective).fit(X, y), tmp_path)
        assert gbviz.check_rows(path, X, y).verdict == verdict

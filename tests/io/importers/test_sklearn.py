import numpy as np
import pandas as pd
import pytest
import skops.io
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import ensemble as sk
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor, ExtraTreeRegressor
from threadpoolctl import threadpool_limits

from gbviz.io.importers import check_against_library, import_model
from gbviz.utils.errors import GbvizError
from tests.io.importers import cases

FEW = {"n_estimators": 3, "random_state": 0}
SMALL = {**FEW, "max_depth": 3}
HIST = {"max_iter": 3, "max_leaf_nodes": 7}
CLOSE = {"rtol": 1e-12, "atol": 1e-14}


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    with threadpool_limits(1):
        yield


def saved(model, folder):
    skops.io.dump(model, folder / "model.skops")
    return folder / "model.skops"


@pytest.mark.parametrize(
    ("model", "kind"),
    [
        (sk.GradientBoostingRegressor(**SMALL), "real"),
        (sk.GradientBoostingRegressor(**SMALL, loss="huber", subsample=0.7), "real"),
        (sk.GradientBoostingRegressor(**SMALL, loss="quantile", max_leaf_nodes=5), "real"),
        (sk.GradientBoostingRegressor(**SMALL, loss="absolute_error", init="zero"), "real"),
        (sk.GradientBoostingClassifier(**SMALL), "two"),
        (sk.GradientBoostingClassifier(**SMALL, loss="exponential"), "two"),
        (sk.GradientBoostingClassifier(**SMALL, n_iter_no_change=1, tol=1), "words"),
        (sk.HistGradientBoostingRegressor(**HIST), "real"),
        (sk.HistGradientBoostingRegressor(**HIST, loss="quantile", quantile=0.3), "real"),
        (sk.HistGradientBoostingRegressor(**HIST, loss="poisson"), "positive"),
        (sk.HistGradientBoostingRegressor(**HIST, loss="gamma"), "positive"),
        (sk.HistGradientBoostingClassifier(**HIST, early_stopping=True, random_state=0), "two"),
        (sk.HistGradientBoostingClassifier(**HIST), "words"),
        (sk.RandomForestRegressor(**SMALL), "real"),
        (sk.RandomForestClassifier(**SMALL, class_weight="balanced"), "words"),
        (sk.ExtraTreesRegressor(**SMALL), "real"),
        (sk.ExtraTreesClassifier(**SMALL), "two"),
        (
            sk.BaggingRegressor(**FEW, max_samples=30, max_features=2, bootstrap_features=True),
            "real",
        ),
        (sk.BaggingClassifier(**FEW, max_samples=3, max_features=3), "words"),
        (sk.AdaBoostRegressor(**FEW), "real"),
        (sk.AdaBoostClassifier(**FEW), "two"),
        (sk.AdaBoostClassifier(**FEW), "words"),
        (DecisionTreeClassifier(max_depth=4, random_state=0), "words"),
        (ExtraTreeRegressor(max_depth=4, random_state=0), "real"),
    ],
    ids=lambda value: value if isinstance(value, str) else type(value).__name__,
)
def test_leaves_and_predictions_are_the_librarys(tmp_path, model, kind):
    missing = model.__sklearn_tags__().input_tags.allow_nan
    X, score = cases.numbers(missing)
    model.fit(X, cases.target(score, kind))
    rows = cases.on_thresholds(import_model(model), X, missing)
    expected = getattr(model, "predict_proba", model.predict)(rows)
    for source in (model, saved(model, tmp_path)):
        ensemble = import_model(source)
        assert_allclose(cases.response(ensemble, rows), expected, **CLOSE)
        if ensemble.target.classes:
            assert_array_equal(ensemble.predict(rows), model.predict(rows))
        if hasattr(model, "apply"):
            assert_array_equal(ensemble.apply(rows), model.apply(rows).reshape(len(rows), -1))
    assert "the leaves match" in check_against_library(model, ensemble, rows)


def test_nodes_keep_the_librarys_numbers():
    X, y = cases.numbers()
    model = DecisionTreeRegressor(max_depth=4).fit(pd.DataFrame(X, columns=cases.ODD_NAMES), y)
    ensemble = import_model(model)
    tree = ensemble.trees[0]
    assert [feature.name for feature in ensemble.features] == cases.ODD_NAMES
    assert_allclose(tree.value, model.tree_.value.ravel())
    assert_array_equal(tree.rows, model.tree_.n_node_samples)
    assert_allclose(tree.gain.sum(), len(y) * (y.var() - (y - ensemble.predict(X)).var()))


def test_named_and_unseen_categories(tmp_path):
    X, y = cases.with_categories()
    model = sk.HistGradientBoostingRegressor(**HIST).fit(X, y)
    ensemble = import_model(saved(model, tmp_path))
    assert ensemble.features[1].categories == tuple(cases.CITIES)
    rows = X.astype({"city": object})
    rows.loc[:20, "city"] = "Atlantis"
    assert_allclose(ensemble.predict(rows), model.predict(rows), **CLOSE)
    assert "the leaves match" in check_against_library(model, ensemble, rows)


def test_true_and_false_as_categories():
    X, y = cases.with_categories()
    X["city"] = pd.Categorical(X.a > 0)
    model = sk.HistGradientBoostingRegressor(**HIST).fit(X.drop(columns="a"), y)
    ensemble = import_model(model, X)
    assert ensemble.features[0].categories == ("False", "True")
    assert_allclose(ensemble.predict(X), model.predict(X.drop(columns="a")), **CLOSE)


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (sk.GradientBoostingRegressor(**SMALL, init=LinearRegression()), "by LinearRegression"),
        (sk.BaggingRegressor(LinearRegression()), "ensemble of LinearRegression"),
        (make_pipeline(LinearRegression()), "not a LinearRegression"),
    ],
)
def test_refusals_name_their_cause(model, cause):
    with pytest.raises(GbvizError, match=cause):
        import_model(model.fit(*cases.numbers()))


def test_unfitted_and_many_targets_are_refused():
    with pytest.raises(GbvizError, match="call fit"):
        import_model(sk.RandomForestRegressor())
    with pytest.raises(GbvizError, match="several targets"):
        import_model(DecisionTreeRegressor().fit(np.eye(3), np.eye(3)))


class Helper:
    def __setstate__(self, state):
        pytest.fail("code that a file names was run")


def test_no_code_that_a_skops_file_names_is_run(tmp_path):
    X, y = cases.numbers()
    model = DecisionTreeRegressor().fit(X, y)
    model.helper = Helper()
    model.helper.setting = 1
    assert_allclose(import_model(saved(model, tmp_path)).predict(X), model.predict(X), **CLOSE)


def test_a_skops_file_of_a_subclass_is_refused(tmp_path):
    model = type("Clipped", (DecisionTreeRegressor,), {})().fit(*cases.numbers())
    with pytest.raises(GbvizError, match="not a Clipped"):
        import_model(saved(model, tmp_path))


def test_a_cycle_in_a_skops_file_is_refused(tmp_path):
    model = DecisionTreeRegressor(max_depth=3).fit(*cases.numbers())
    model.tree_.children_left[1] = 0
    with pytest.raises(GbvizError, match="reached in two ways"):
        import_model(saved(model, tmp_path))

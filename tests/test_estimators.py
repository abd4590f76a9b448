import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.metrics import accuracy_score, get_scorer, r2_score, roc_auc_score
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import gbviz
from gbviz.model.settings import SPECS
from gbviz.state.files.opening import open_objects
from tests.state.files.projects import policies

ROWS = policies()
X, NUMBERS = ROWS[["age", "power", "region", "log_years"]], ROWS[["age", "power"]]
QUICK = {"n_estimators": 8, "learning_rate": 0.3}

# gbviz refuses the same input, in its own words.
WORDED_OTHERWISE = {
    "check_all_zero_sample_weights_error",
    "check_complex_data",
    "check_estimators_empty_data_messages",
    "check_fit2d_predict1d",
    "check_n_features_in_after_fitting",
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("kind", "others"),
    [
        ("Regressor", set()),
        # The last relies on `min_weight_fraction_leaf`; the others are wording again.
        (
            "Classifier",
            {
                "check_classifiers_regression_target",
                "check_fit2d_1sample",
                "check_class_weight_classifiers",
            },
        ),
    ],
)
def test_scikit_learns_own_checks(kind, others):
    results = check_estimator(getattr(gbviz, kind)(**QUICK), on_fail=None)
    failed = {each["check_name"] for each in results if each["status"] == "failed"}
    takes_a_column_silently = {"check_supervised_y_2d"}
    assert failed <= WORDED_OTHERWISE | takes_a_column_silently | others


def test_it_is_train_with_the_same_settings():
    chosen = {"loss": "poisson", "offset": "log_years", "monotonic_cst": {"age": -1}, **QUICK}
    fitted = gbviz.Regressor(**chosen).fit(X, ROWS.claims, sample_weight=ROWS.policies)
    expected = gbviz.train(X, ROWS.claims, sample_weight=ROWS.policies, **chosen).predict(X)
    np.testing.assert_array_equal(fitted.predict(X), expected)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(fitted)).predict(X), expected)
    assert fitted.feature_names_in_.tolist() == list(X)
    assert (fitted.feature_importances_.sum(), fitted.feature_importances_[3]) == pytest.approx(
        (1, 0)
    )
    assert fitted.score(X, ROWS.claims, ROWS.policies) == pytest.approx(
        r2_score(ROWS.claims, expected, sample_weight=ROWS.policies)
    )


def test_an_offset_may_be_a_position():
    rows = X.drop(columns="region")
    named = gbviz.Regressor(offset="log_years", **QUICK).fit(rows, ROWS.claims)
    placed = gbviz.Regressor(offset=-1, **QUICK).fit(rows.to_numpy(), ROWS.claims)
    np.testing.assert_array_equal(placed.predict(rows.to_numpy()), named.predict(rows))
    assert not hasattr(placed, "feature_names_in_")


def test_a_methods_own_defaults_outlive_cloning():
    forest = clone(gbviz.Classifier(n_estimators=3)).set_params(method="random_forest")
    assert forest.get_params().keys() == {"offset", *SPECS}
    assert repr(forest) == "Classifier(method='random_forest', n_estimators=3)"
    settings = forest.fit(X, ROWS.lapsed).model_.settings
    assert (settings.max_depth, settings.max_features, settings.bootstrap) == (None, "sqrt", True)
    assert not hasattr(forest, "decision_function")
    full = gbviz.Regressor(max_depth=None, n_estimators=1).fit(X, ROWS.claims)
    assert full.model_.settings.max_depth is None


def test_mistakes_are_named():
    with pytest.raises(gbviz.GbvizError, match="Did you mean 'max_depth'"):
        gbviz.Regressor(maxdepth=2)
    for use in (gbviz.Classifier().predict, lambda _: gbviz.importances(gbviz.Regressor())):
        with pytest.raises(NotFittedError, match="call fit first"):
            use(X)


def test_a_regressor_never_guesses_classes():
    fitted = gbviz.Regressor(**QUICK).fit(X, (ROWS.lapsed == "yes").astype(int))
    assert is_regressor(fitted)
    assert len(np.unique(fitted.predict(X))) > 2


@pytest.mark.parametrize("dtype", [np.int8, np.uint64, np.float32, bool, "U1", object])
def test_labels_keep_their_dtype(dtype):
    y = (ROWS.lapsed == "yes").to_numpy().astype(int).astype(dtype)
    fitted = gbviz.Classifier(**QUICK).fit(X, y)
    assert is_classifier(fitted)
    assert fitted.classes_.dtype == fitted.predict(X).dtype == y.dtype
    assert fitted.classes_.tolist() == np.unique(y).tolist()
    assert fitted.score(X, y) == np.mean(fitted.predict(X) == y) > 0.7


@pytest.mark.parametrize("holder", [list, pd.Categorical, pd.Series, pd.DataFrame])
def test_labels_may_come_in_any_column(holder):
    y = holder(ROWS.region.tolist())
    fitted = gbviz.Classifier(**QUICK).fit(NUMBERS, y)
    assert fitted.classes_.tolist() == ["north", "south", "west"]
    assert fitted.score(NUMBERS, y, ROWS.policies) == pytest.approx(
        accuracy_score(ROWS.region, fitted.predict(NUMBERS), sample_weight=ROWS.policies)
    )


def test_a_pipeline_in_a_grid_search():
    pipeline = make_pipeline(StandardScaler(), gbviz.Classifier(n_estimators=5))
    grid = {
        "classifier__max_depth": [1, None],
        "classifier__method": ["adaboost", "gradient_boosting"],
    }
    search = GridSearchCV(pipeline, grid, scoring="roc_auc", cv=3, error_score="raise")
    search.fit(NUMBERS, ROWS.lapsed)
    expected = roc_auc_score(ROWS.lapsed, search.predict_proba(NUMBERS)[:, 1])
    assert get_scorer("roc_auc")(search, NUMBERS, ROWS.lapsed) == pytest.approx(expected)
    assert search.best_score_ > 0.8


def test_weights_are_routed_to_each_fold():
    y, weights, expected = ROWS.claims, ROWS.policies, []
    for train, test in KFold(3).split(X):
        model = gbviz.train(
            X.iloc[train], y[train], task="regression", sample_weight=weights[train], **QUICK
        )
        expected.append(r2_score(y[test], model.predict(X.iloc[test]), sample_weight=weights[test]))
    with sklearn.config_context(enable_metadata_routing=True):
        routed = gbviz.Regressor(**QUICK).set_fit_request(sample_weight=True)
        routed.set_score_request(sample_weight=True)
        scores = cross_val_score(routed, X, y, cv=3, params={"sample_weight": weights})
    np.testing.assert_allclose(scores, expected)


def test_every_function_takes_a_fitted_estimator():
    fitted = gbviz.Classifier(**QUICK).fit(X, ROWS.lapsed)
    assert gbviz.load_model(fitted) is fitted.model_
    np.testing.assert_array_equal(gbviz.shap_values(fitted, X), gbviz.shap_values(fitted.model_, X))
    assert open_objects(fitted, X, ROWS.lapsed).document.settings == fitted.model_.settings
    assert open_objects(fitted).document.imported.n_rounds == 8


def test_they_work_without_scikit_learn():
    code = """if True:
        import sys
        import gbviz
        assert not {"sklearn", "numpy"} & set(sys.modules)
        sys.modules["sklearn"] = None
        X, y = [[0], [1], [2], [3]], [0, 0, 1, 1]
        fitted = gbviz.Classifier().set_params(n_estimators=2).fit(X, y)
        print(fitted, fitted.score(X, y), hasattr(gbviz.Regressor(), "feature_importances_"))
    """
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert done.stdout == "Classifier(n_estimators=2) 1.0 False\n", done.stderr


def test_class_weights_by_0_and_1_suit_labels_that_are_true_or_false():
    rows, labels = [[0], [0], [0], [0]], [False, False, False, True]
    fitted = gbviz.Classifier(class_weight={0: 1, 1: 9}, n_estimators=1).fit(rows, labels)
    assert fitted.predict_proba(rows)[0] == pytest.approx([0.25, 0.75])

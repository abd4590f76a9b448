"""The public functions, given other libraries' models, and in other processes."""

import multiprocessing
import pickle

import lightgbm
import numpy as np
import pandas as pd
import polars as pl
import pytest
import xgboost
from scipy import sparse
from sklearn.ensemble import GradientBoostingRegressor

import gbviz
from gbviz.model.predict import scored_values
from gbviz.model.tree import routes_of

rng = np.random.default_rng(0)
X = pd.DataFrame(
    rng.normal(size=(200, 3)) * (rng.random((200, 3)) < 0.6), columns=["a b", "c", "d"]
)
Y = X["a b"] * X.c + X.d + (X.d == 0)
LIBRARIES = {
    "xgboost": lambda: xgboost.XGBRegressor(n_estimators=5, n_jobs=1),
    "lightgbm": lambda: lightgbm.LGBMRegressor(n_estimators=5, n_jobs=1, verbose=-1),
    "sklearn": lambda: GradientBoostingRegressor(n_estimators=5),
}
CALLS = {
    "expected_value": {},
    "importances": {"kind": "splits"},
    "interactions": {"X": X},
    "partial_dependence": {"X": X, "feature": "d", "grid": [-1, 0, 1]},
    "permutation_importances": {"X": X, "y": Y},
    "shap_values": {"X": X},
    "split_candidates": {"X": X, "y": Y},
    "tree_correlation": {"X": X},
}


@pytest.mark.parametrize("name", CALLS)
def test_every_function_takes_a_fitted_model_or_its_file(name, tmp_path):
    fitted, function = LIBRARIES["xgboost"]().fit(X, Y), getattr(gbviz, name)
    fitted.save_model(path := tmp_path / "model.json")
    expected = np.asarray(function(gbviz.load_model(fitted), **CALLS[name]))
    for model in (fitted, path, str(path)):
        np.testing.assert_array_equal(function(model=model, **CALLS[name]), expected)
    with pytest.raises(gbviz.GbvizError, match="not a NoneType"):
        function(None, **CALLS[name])


@pytest.mark.parametrize("library", LIBRARIES)
def test_shap_values_add_up_to_the_librarys_prediction(library):
    fitted = LIBRARIES[library]().fit(X, Y)
    reordered = pl.DataFrame({name: X[name].to_numpy() for name in X.columns[::-1]})
    for rows in (X, X.to_numpy(), pd.DataFrame(X.to_numpy()), reordered):
        total = gbviz.shap_values(fitted, rows).sum(axis=1) + gbviz.expected_value(fitted)
        np.testing.assert_allclose(total, fitted.predict(X), atol=1e-5)
        np.testing.assert_allclose(gbviz.load_model(fitted).predict(rows), total, atol=1e-9)


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
@pytest.mark.parametrize("library", LIBRARIES)
def test_an_absent_cell_is_what_the_library_takes_it_for(library):
    matrix = sparse.csr_matrix(X.to_numpy())
    matrix.data[::7] = 0  # stored, and so not absent
    fitted = LIBRARIES[library]().fit(matrix, Y)
    model, expected = gbviz.load_model(fitted), fitted.predict(matrix)
    for rows in (matrix, matrix.tocsc(), sparse.coo_array(matrix)):
        np.testing.assert_allclose(model.predict(rows), expected, atol=1e-5)
    total = gbviz.shap_values(fitted, matrix).sum(axis=1) + gbviz.expected_value(fitted)
    np.testing.assert_allclose(total, expected, atol=1e-5)


def test_the_rows_supply_categories_that_the_library_dropped():
    table = X.assign(town=pd.Categorical(np.where(Y > 0.5, "Oslo", "Bern")))
    fitted = xgboost.XGBRegressor(n_estimators=3, n_jobs=1, enable_categorical=True).fit(table, Y)
    total = gbviz.shap_values(fitted, table).sum(axis=1)
    np.testing.assert_allclose(
        total - total[0], fitted.predict(table) - fitted.predict(table)[0], atol=1e-5
    )


def test_a_model_that_was_sent_to_another_process_needs_no_new_kernels():
    model = gbviz.train(X, Y, n_estimators=3)
    expected = model.predict(X)
    sent = pickle.loads(pickle.dumps(model, protocol=4))
    arrays = (*routes_of(sent.trees.nodes), scored_values(sent), sent.trees.starts, sent.weights)
    assert not any(array.flags.writeable for array in arrays)
    np.testing.assert_array_equal(sent.predict(X), expected)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_pool_works_after_the_parent_has_used_threads(monkeypatch):
    monkeypatch.setenv("GBVIZ_THREADS", "3")
    rows = np.random.default_rng(0).normal(size=(20_000, 4))
    y, settings = rows[:, 0] * rows[:, 1], {"n_estimators": 30}
    model = gbviz.train(rows, y, **settings)
    calls = [
        (model.predict, (rows,)),
        (gbviz.shap_values, (model, rows)),
        (gbviz.partial_dependence, (model, rows, 0, [0, 1])),
        (gbviz.permutation_importances, (model, rows, y)),
    ]
    expected = [function(*arguments) for function, arguments in calls]
    with multiprocessing.get_context("fork").Pool(2) as pool:
        for call, answer in zip(calls, expected, strict=True):
            np.testing.assert_array_equal(pool.apply_async(*call).get(60), answer)
        again = pool.apply_async(gbviz.train, (rows, y), settings).get(60)
    np.testing.assert_array_equal(again.predict(rows), expected[0])

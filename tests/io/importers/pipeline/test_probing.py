"""Steps that gbviz does not know are tried on rows, and refused where that cannot be exact."""

import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import ColumnTransformer
from sklearn.impute import KNNImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

import gbviz
from gbviz.io.importers import import_model
from gbviz.state.files.opening import open_objects
from tests.io.importers.pipeline.cases import (
    NUMBERS,
    assert_exact,
    columns,
    computed,
    houses,
    usual,
    xgb,
)

X, y = houses()


class Winsorizer(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        self.ends_ = np.nanpercentile(X, [5, 95], axis=0)
        return self

    def transform(self, X):
        return np.clip(np.asarray(X, float), *self.ends_)


def with_function(function):
    return make_pipeline(columns(FunctionTransformer(function)), xgb(n_estimators=8))


@pytest.mark.parametrize(
    "function",
    [
        lambda x: np.log(x + 1),
        lambda x: 3 - x / 7,
        lambda x: x.fillna(0),
        lambda x: x[NUMBERS[::-1]],
        lambda x: np.log1p(np.asarray(x, float)),
        lambda x: (x > 50).astype(int),
        lambda x: -(x // 10),
    ],
)
def test_a_monotone_lambda_is_folded(function, tmp_path):
    model = assert_exact(with_function(function).fit(X, y), X, with_rows=True)
    assert computed(model) == []
    model.save(tmp_path / "saved.gbviz")


def test_a_users_class_at_the_start():
    rows = X[NUMBERS]
    pipeline = make_pipeline(Winsorizer(), StandardScaler(), xgb()).fit(rows, y)
    assert computed(assert_exact(pipeline, rows, with_rows=True)) == []


def test_arithmetic_between_columns_becomes_computed_columns(tmp_path):
    def engineered(table):
        table["per_room"] = table.area / table.rooms
        table["outside"] = table[["porch", "frontage"]].sum(axis=1)
        return table.drop(columns=["town", "roof"])

    pipeline = make_pipeline(FunctionTransformer(engineered), xgb()).fit(X.copy(), y)
    rows = X.copy()
    model = import_model(pipeline, rows)
    assert computed(model) == ["per_room", "outside"] and rows.equals(X)
    model.save(tmp_path / "saved.gbviz")
    other = houses(seed=1)[0]
    ours = gbviz.load_model(tmp_path / "saved.gbviz").predict(other)
    np.testing.assert_allclose(ours, pipeline.predict(other), rtol=1e-5)


def test_parts_of_a_date_and_a_single_column(tmp_path):
    rows = X.assign(sold=pd.date_range("2020", periods=len(X), freq="7D"))
    parts = FunctionTransformer(lambda x: np.c_[x.sold.dt.month, x.sold.dt.year])
    logs = FunctionTransformer(lambda column: np.log(column).to_frame())
    steps = ColumnTransformer([("date", parts, ["sold"]), ("log", logs, "area")])
    pipeline = make_pipeline(steps, xgb()).fit(rows, y + 9 * rows.sold.dt.month)
    model = assert_exact(pipeline, rows, with_rows=True)
    assert computed(model) == ["month of sold", "year of sold"]
    assert open_objects(pipeline, rows, y).document.source.dataset.n_rows == len(rows)


def test_making_a_sparse_matrix_dense_ends_its_missing_zeros():
    steps = columns("passthrough", OneHotEncoder(), sparse_threshold=1)
    pipeline = make_pipeline(steps, FunctionTransformer(lambda x: x.toarray()), xgb()).fit(X, y)
    model = assert_exact(pipeline, X, with_rows=True)
    assert not any(feature.missing_range for feature in model.features)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x.fillna("none"),
        lambda x: x.astype(str),
        lambda x: x.apply(lambda column: column.str[:1].str.lower()),
    ],
)
def test_functions_of_text(function):
    texts = make_pipeline(FunctionTransformer(function), OneHotEncoder(handle_unknown="ignore"))
    assert_exact(make_pipeline(columns(texts=texts), xgb()).fit(X, y), X, with_rows=True)


def test_a_map_is_known_only_for_the_categories_that_were_tried():
    mapping = FunctionTransformer(lambda x: pd.DataFrame(x.roof.map({"flat": 1, "gable": 5})))
    pipeline = make_pipeline(ColumnTransformer([("map", mapping, ["roof"])]), xgb()).fit(X, y)
    assert_exact(pipeline, X, with_rows=True)
    with pytest.raises(gbviz.GbvizError, match="'roof' has gable in row"):
        import_model(pipeline, X[X.roof == "flat"]).predict(X)


@pytest.mark.parametrize(
    "step",
    [
        FunctionTransformer(lambda x: x - x.mean()),
        FunctionTransformer(lambda x: x.rank()),
        FunctionTransformer(lambda x: np.asarray(x) % 7),
        FunctionTransformer(lambda x: np.sort(x, axis=1)),
        KNNImputer(),
    ],
)
def test_what_cannot_be_exact_is_refused_by_name(step):
    pipeline = make_pipeline(columns(step), xgb()).fit(X, y)
    with pytest.raises(gbviz.GbvizError, match=rf"the step 'num' \({type(step).__name__}"):
        import_model(pipeline, X)


def test_an_unknown_step_needs_rows_and_a_live_pipeline(tmp_path):
    pipeline = make_pipeline(columns(Winsorizer()), xgb()).fit(X, y)
    with pytest.raises(gbviz.GbvizError, match=r"\(Winsorizer\) on some rows.*pass X"):
        gbviz.load_model(pipeline)
    skops.io.dump(pipeline, tmp_path / "pipeline.skops")
    with pytest.raises(gbviz.GbvizError, match=r"\(Winsorizer\) from a file"):
        import_model(tmp_path / "pipeline.skops", X)


def test_six_rows():
    rows, prices = houses(6, missing=False)
    assert_exact(usual(xgb(), sparse=True).fit(rows, prices), rows)
    assert_exact(with_function(lambda x: x**0.5).fit(rows, prices), rows, with_rows=True)

"""What `gbviz.show` makes of test rows and weights."""

import inspect

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import gbviz
from gbviz.state.files.opening import open_objects
from gbviz.state.run import finished_run
from gbviz.utils.errors import GbvizError

xgboost = pytest.importorskip("xgboost")

RANDOM = np.random.default_rng(0)
ALL = pd.DataFrame(RANDOM.normal(size=(150, 3)).clip(0), columns=["a", "b b", "c"])
Y = (3 * ALL["a"] - ALL["c"] + RANDOM.normal(size=150)).rename("price")
X, y, X_TEST, Y_TEST = ALL[:100], Y[:100], ALL[100:], Y[100:]
W = RANDOM.integers(1, 5, 150).astype(float)
MODELS = {
    "none": lambda X, **weights: None,
    "ours": lambda X, **weights: gbviz.train(X, y, n_estimators=5, **weights),
    "xgboost": lambda X, **weights: xgboost.XGBRegressor(n_estimators=5).fit(X, y, **weights),
}
FORMS = {
    "frames": (X, X_TEST),
    "reordered": (X, X_TEST[["c", "a", "b b"]].assign(spare="text")),
    "test array": (X, X_TEST.to_numpy()),
    "test frame": (X.to_numpy(), X_TEST),
    "arrays": (X.to_numpy(), X_TEST.to_numpy()),
    "sparse": (sparse.csr_matrix(X.to_numpy()), sparse.csr_matrix(X_TEST.to_numpy())),
}


def run_of(opened):
    return finished_run(opened.document, opened.model)


def test_the_order_of_arguments():
    names = list(inspect.signature(gbviz.show).parameters)
    assert names == ["model", "X", "y", "X_test", "y_test", "sample_weight"]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("kind", MODELS)
def test_test_rows_are_scored_as_the_model_predicts_them(kind, form):
    rows, tested = FORMS[form]
    model = MODELS[kind](rows)
    run = run_of(open_objects(model, rows, y, X_test=tested, y_test=Y_TEST))
    assert (run.data.n_train, run.data.n_test) == (100, 50)
    plain = tested if form == "sparse" else X_TEST.to_numpy()
    misses = (model or run.model).predict(plain) - Y_TEST
    assert run.history.errors[-1, 1] == pytest.approx(np.sqrt(np.mean(misses**2)), rel=1e-5)


@pytest.mark.parametrize("kind", MODELS)
def test_a_named_weight_counts_for_test_rows_too(kind):
    model = MODELS[kind](X, sample_weight=W[:100])
    tested = {"X_test": X_TEST.assign(w=W[100:]), "y_test": Y_TEST}
    data = open_objects(model, X.assign(w=W[:100]), y, "w", **tested).document.source.dataset
    assert data.weights.tolist() == W.tolist()
    assert [feature.name for feature in data.features] == list(X)
    opened = open_objects(model, X, y, W[:100], X_test=X_TEST, y_test=Y_TEST)
    assert opened.document.source.dataset.weights.tolist() == [*W[:100], *[1] * 50]
    assert any("count once each" in note for note in opened.document.source.notes)


def test_test_rows_may_come_alone_or_without_any_target():
    model = MODELS["xgboost"](X)
    alone = open_objects(model, X_test=X_TEST, y_test=Y_TEST).document.source.dataset
    assert alone.y.tolist() == Y_TEST.tolist()
    bare = open_objects(model, X, X_test=X_TEST).document.source.dataset
    assert (bare.y, bare.n_test) == (None, 50)


@pytest.mark.parametrize("kind", MODELS)
@pytest.mark.parametrize(
    ("tested", "message"),
    [
        ({"X_test": X_TEST}, "pass y_test too"),
        ({"y_test": Y_TEST}, "pass X_test too"),
        ({"X_test": X_TEST, "y_test": Y_TEST[:7]}, "In the test rows: .* 50 rows"),
        ({"X_test": X_TEST[["a", "c"]], "y_test": Y_TEST}, "lacks.*b b"),
        ({"X_test": X_TEST.to_numpy()[:, :2], "y_test": Y_TEST}, "In the test rows: .*2"),
        ({"X_test": X_TEST[:0], "y_test": Y_TEST[:0]}, "no rows"),
    ],
)
def test_bad_test_rows_are_refused_by_name(kind, tested, message):
    with pytest.raises(GbvizError, match=message):
        open_objects(MODELS[kind](X), X, y, **tested)

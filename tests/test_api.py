import numpy as np
import pandas as pd
import pytest

import gbviz

TABLE = pd.DataFrame({"size": [1.0, 2, 3, np.nan, 5, 6] * 3, "kind": list("aabbcc") * 3})
PRICE = pd.Series([1.0, 1.5, 4, 4.5, 9, 9.5] * 3, name="price")


def test_every_public_name_resolves():
    assert all(callable(getattr(gbviz, name)) for name in gbviz.__all__)


def test_columns_are_matched_by_name():
    model = gbviz.train(TABLE, PRICE)
    shuffled = TABLE.assign(extra=0)[["extra", "kind", "size"]]
    np.testing.assert_array_equal(model.predict(shuffled), model.predict(TABLE))
    with pytest.raises(gbviz.GbvizError, match="'kind'"):
        model.predict(TABLE[["size"]])


@pytest.mark.parametrize(
    "row", [TABLE.iloc[2], TABLE.iloc[[2]], [3, "b"], {"kind": "b", "size": 3}]
)
def test_a_trace_ends_at_the_prediction(row):
    model = gbviz.train(TABLE, PRICE, n_estimators=9)
    trace = model.trace(row)
    assert list(trace) == ["tree", "predicted_residual", "step", "prediction"]
    assert trace.prediction.iloc[-1] == model.predict(TABLE)[2]
    leaves = model.apply(TABLE)[2]
    assert list(trace.predicted_residual) == [
        t.value[n] for t, n in zip(model.trees, leaves, strict=True)
    ]


@pytest.mark.parametrize(
    ("y", "task"),
    [
        (["yes", "no"] * 9, "classification"),
        ([True, False] * 9, "classification"),
        ([0, 1, 2] * 6, "classification"),
        ([3, 5, 8] * 6, "regression"),
        (range(18), "regression"),
    ],
)
def test_the_task_is_inferred_and_labels_come_back_as_given(y, task):
    model = gbviz.train(np.array(list(y))[:, None], list(y), n_estimators=30, learning_rate=0.5)
    assert model.target.task == task
    if task == "classification":
        assert list(model.predict(np.array(list(y))[:, None])) == y


@pytest.mark.parametrize(
    ("X", "y", "settings", "cause"),
    [
        (TABLE, PRICE[:5], {}, "18 rows, but y has 5"),
        (TABLE, PRICE.where(PRICE < 9), {}, "missing in row 4"),
        (TABLE, PRICE * np.inf, {}, "inf in row 0"),
        (TABLE[:0], PRICE[:0], {}, "nothing to train on"),
        ([1, 2, 3], [1, 2, 3], {}, "rows and columns"),
        (TABLE[["size", "size"]], PRICE, {}, "both named"),
        (TABLE, PRICE, {"n_estimator": 3}, "Did you mean 'n_estimators'"),
        (TABLE, PRICE, {"max_depth": 2.5}, "whole number"),
        (TABLE, PRICE, {"n_estimators": 10**7}, "20,000"),
        (TABLE, PRICE, {"method": "magic"}, "'adaboost'"),
        (TABLE, TABLE.kind, {"task": "regression"}, "should hold numbers"),
    ],
)
def test_bad_input_names_its_cause(X, y, settings, cause):
    with pytest.raises(gbviz.GbvizError, match=cause):
        gbviz.train(X, y, **settings)

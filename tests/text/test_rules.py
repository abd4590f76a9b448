"""A split's words hold for every row, and for the library that made the split."""

import catboost
import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor

import gbviz
from gbviz.model.data.dataset import Dataset
from gbviz.text.rules import rule_parts, rule_text

LIBRARIES = {
    "lightgbm": lambda: lightgbm.LGBMRegressor(n_estimators=8, verbose=-1, n_jobs=1),
    "xgboost": lambda: xgboost.XGBRegressor(n_estimators=8, n_jobs=1),
    "catboost": lambda: catboost.CatBoostRegressor(8, verbose=0, allow_writing_files=False),
    "histogram": lambda: HistGradientBoostingRegressor(max_iter=8),
    "forest": lambda: RandomForestRegressor(3, max_depth=6, random_state=0),
}


def table(seed=0):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "smoker": random.integers(0, 2, 600).astype(float),
            "claims": random.poisson(0.8, 600).astype(float),
            "change": random.integers(-2, 3, 600).astype(float),
            "income": np.where(random.random(600) < 0.3, np.nan, random.normal(5, 1, 600)),
            "latitude": random.uniform(32, 42, 600).round(2),
        }
    )
    steps = 3 * X.smoker + 4 * (X.claims > 0) + 5 * X.income.isna() + 2 * np.sign(X.change)
    return X, steps + np.sin(X.latitude) + X.income.fillna(5)


def says_yes(test, x):
    """For values that are present; None for a rule that names the missing ones."""
    words = {"is no": x == 0, "is 0": x == 0, "is missing": x != x, "is present": x == x}
    if test in words:
        return words[test]
    sign, number = test.replace("−", "-").replace(",", "").split()
    return x < float(number) if sign == "<" else x <= float(number)


def checked_rules(model, X, y):
    data, rules = Dataset.from_arrays(X, y), set()
    for tree in model.trees:
        for node in np.flatnonzero(tree.left >= 0):
            name, test = rule_parts(model, tree, node, data)
            x = X[name].dropna().to_numpy()
            np.testing.assert_array_equal(says_yes(test, x), x <= tree.threshold[node], test)
            assert test != "is missing" or tree.missing_left[node]
            assert test != "is present" or not tree.missing_left[node]
            rules.add((name, test))
    return rules


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("library", LIBRARIES)
def test_every_rule_is_short_and_parts_the_rows_as_the_model_does(library, seed):
    X, y = table(seed)
    rules = checked_rules(gbviz.load_model(LIBRARIES[library]().fit(X, y)), X, y)
    assert {test for name, test in rules if name == "smoker"} == {"is no"}
    assert max(len(test) for name, test in rules if name == "latitude") <= len("≤ 41.25")
    assert not [test for _, test in rules if "e" in test and not test.startswith("is ")]


def test_the_libraries_own_tricks_are_put_in_words():
    X, y = table()
    rules = {
        name: checked_rules(gbviz.load_model(LIBRARIES[name]().fit(X, y)), X, y)
        for name in ("lightgbm", "catboost", "xgboost")
    }
    assert {("claims", "is 0"), ("change", "≤ 0"), ("change", "< 0")} <= rules["lightgbm"]
    assert ("income", "is missing") in rules["catboost"]
    assert {("income", "is missing"), ("income", "is present")} & rules["xgboost"]


def test_a_rule_also_holds_for_typed_values():
    X, y = np.array([[0.1234567], [0.9], [0.95]]), np.array([0.0, 1, 1])
    model, data = gbviz.train(X, y, task="regression"), Dataset.from_arrays(X, y)
    assert rule_text(model, model.trees[0], 0, data) == "x0 ≤ 0.124"
    assert rule_parts(model, model.trees[0], 0, data, np.array([0.1235]))[1] == "≤ 0.12346"

    X = np.array([[0.0], [1], [1]])
    model, data = gbviz.train(X, y, task="regression"), Dataset.from_arrays(X, y)
    assert rule_parts(model, model.trees[0], 0, data, np.array([1.0]))[1] == "is no"
    assert rule_parts(model, model.trees[0], 0, data, np.array([-1.0]))[1] == "≤ 0"

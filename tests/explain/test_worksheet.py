import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMRegressor
from scipy.special import expit
from sklearn.ensemble import GradientBoostingClassifier, GradientBoostingRegressor
from xgboost import DMatrix, XGBClassifier, XGBRegressor

import gbviz

RANDOM = np.random.default_rng(3)
X = pd.DataFrame(RANDOM.normal(size=(40, 2)).round(2), columns=["a", "b"])
Y = (X.a * 3 + X.b**2 + RANDOM.normal(size=40)).to_numpy()
W = RANDOM.integers(1, 4, 40).astype(float)
SETTINGS = {"n_estimators": 3, "max_depth": 2, "learning_rate": 0.3}
COLUMNS = ["round", "row", "prediction", "gradient", "leaf", "step", "new_prediction"]


def by_round(sheet, name):
    return sheet[name].to_numpy().reshape(3, -1)


def test_six_rows_by_hand():
    water, height = {"water": [1, 2, 3, 4, 5, 6]}, [9, 14, 22, 33, 41, 37]
    model = gbviz.train(water, height, n_estimators=2, max_depth=1, learning_rate=0.5)
    sheet = gbviz.worksheet(model, water, height)
    assert list(sheet) == COLUMNS
    assert sheet.iloc[0].tolist() == [0, 0, 26, 17, -11, -5.5, 20.5]
    assert sheet.iloc[-1].tolist() == [1, 5, 31.5, -5.5, 4.5, 2.25, 33.75]
    assert len(gbviz.worksheet(model, water, height, stage=1)) == 6


@pytest.mark.parametrize("is_ours", [True, False])
@pytest.mark.parametrize("weights", [None, W])
def test_it_agrees_with_scikit_learn(is_ours, weights):
    theirs = GradientBoostingRegressor(**SETTINGS).fit(X, Y, weights)
    model = gbviz.train(X, Y, sample_weight=weights, **SETTINGS) if is_ours else theirs
    sheet = gbviz.worksheet(model, X, Y, sample_weight=weights)
    leaves = [tree.predict(X.to_numpy()) for tree in theirs.estimators_[:, 0]]
    np.testing.assert_allclose(by_round(sheet, "leaf"), leaves)
    np.testing.assert_allclose(by_round(sheet, "new_prediction"), list(theirs.staged_predict(X)))
    np.testing.assert_allclose(sheet.gradient, sheet.prediction - np.tile(Y, 3))
    assert ("weight" in sheet) == (weights is not None)


@pytest.mark.parametrize("cuts", [[1], [-1, 2]])
def test_classes_agree_with_scikit_learn(cuts):
    y, settings = np.digitize(Y, cuts), SETTINGS | {"max_depth": 1}
    theirs = GradientBoostingClassifier(**settings).fit(X, y)
    sheet = gbviz.worksheet(gbviz.train(X, y, **settings), X, y)
    own = sheet.get("class", np.ones(len(sheet), int))
    chances = np.array(list(theirs.staged_predict_proba(X)))[sheet["round"], sheet.row, own]
    np.testing.assert_allclose(sheet.new_probability, chances)
    np.testing.assert_allclose(sheet.gradient, sheet.probability - (y[sheet.row] == own))
    leaves = [tree.predict(X.to_numpy()) for tree in theirs.estimators_.ravel()]
    np.testing.assert_allclose(sheet.leaf, np.concatenate(leaves))


def test_it_agrees_with_xgboost_and_its_file(tmp_path):
    y = (Y > 1).astype(int)
    theirs = XGBClassifier(**SETTINGS, reg_lambda=2, n_jobs=1).fit(X, y)
    theirs.save_model(tmp_path / "m.json")
    booster = theirs.get_booster()
    margins = [
        booster.predict(DMatrix(X), output_margin=True, iteration_range=(0, k)) for k in (1, 2, 3)
    ]
    for model in (theirs, tmp_path / "m.json"):
        sheet = gbviz.worksheet(model, X, y)
        np.testing.assert_allclose(by_round(sheet, "new_prediction"), margins, atol=1e-6)
        np.testing.assert_allclose(sheet.gradient, expit(sheet.prediction) - y[sheet.row])
        leaves = sheet.groupby(["round", "leaf"])
        newton = -leaves.gradient.transform("sum") / (leaves.hessian.transform("sum") + 2)
        np.testing.assert_allclose(sheet.leaf, newton, atol=1e-5)


def test_lightgbm_starts_from_the_mean():
    theirs = LGBMRegressor(**SETTINGS, min_child_samples=3, verbose=-1, n_jobs=1).fit(X, Y)
    sheet = gbviz.worksheet(theirs, X, Y)
    np.testing.assert_allclose(sheet.prediction[:40], Y.mean(), atol=1e-5)
    means = sheet.groupby(["round", "leaf"]).gradient.transform("mean")
    np.testing.assert_allclose(sheet.leaf, -means, atol=1e-5)


@pytest.mark.parametrize(
    "settings",
    [{"subsample": 0.5}, {"loss": "huber"}, {"loss": "poisson", "offset": "b"}, {"max_bins": 4}],
)
def test_steps_add_up_to_the_model(settings):
    y = np.abs(Y)
    model = gbviz.train(X, y, **SETTINGS, **settings)
    sheet = gbviz.worksheet(model, X, y)
    np.testing.assert_allclose(sheet.prediction + 0.3 * sheet.leaf, sheet.new_prediction)
    np.testing.assert_array_equal(sheet.new_prediction[-40:], model.predict_raw(X))
    if "subsample" in settings:
        seen = sheet[sheet.weight > 0]
        means = seen.groupby(["round", "leaf"]).gradient.transform("mean")
        np.testing.assert_allclose(seen.leaf, -means)


def test_what_it_cannot_do_is_refused():
    model = gbviz.train(X, Y, **SETTINGS)
    for arguments, problem in [
        ((gbviz.train(X, Y, method="bagging"), X, Y), "needs gradient boosting"),
        ((gbviz.train(X, Y, sample_weight=W, **SETTINGS), X, Y), "sample_weight"),
        ((XGBRegressor(**SETTINGS, num_parallel_tree=2, n_jobs=1).fit(X, Y), X, Y), "one tree"),
        ((model, X[:30], Y[:30]), "not the rows"),
        ((model, X, Y[::-1]), "not the rows"),
        ((model, X, Y, None, 4), "from 0 to 3"),
        ((model, pd.concat([X] * 42_000), np.tile(Y, 42_000)), "fewer rounds"),
    ]:
        with pytest.raises(gbviz.GbvizError, match=problem):
            gbviz.worksheet(*arguments)

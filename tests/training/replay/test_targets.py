"""The gradients, weights and settings of imported models, against the sums in their own files."""

import json
import tarfile

import lightgbm
import numpy as np
import pytest
import xgboost
from numpy.testing import assert_allclose
from sklearn import ensemble

import gbviz
from gbviz.explain.inputs import encode_with_target
from gbviz.io.importers import import_model
from gbviz.model.predict import raw_scores
from gbviz.model.row_weights import fitted_weights
from gbviz.model.tree import summed_upwards
from gbviz.training.replay.reproducible import why_not_reproducible
from gbviz.training.replay.start import with_own_start
from gbviz.training.replay.targets import loss_of, tree_targets
from tests.fixtures.models import make
from tests.places import FIXTURES

X, Y = make.X[make.NUMBERS], make.Y
WEIGHTS = np.random.default_rng(0).uniform(0.5, 3, len(X))
SHAPE = {"n_estimators": 4, "max_depth": 3, "n_jobs": 1}
LIGHT = {**SHAPE, "verbose": -1}


def assert_gains(model, y, weights=None, rows=X):
    """Every recorded gain follows from our gradients, and XGBoost's covers from our hessians."""
    data = encode_with_target(model, rows, y, weights)
    model = with_own_start(model, data)
    weights = fitted_weights(data, model)
    weights = np.ones(len(y)) if weights is None else weights
    l2, l1 = model.origin.search.l2, model.origin.search.l1
    for index, tree in enumerate(model.trees):
        raw = raw_scores(model, data.X, index // model.trees_per_round)
        loss = loss_of(model).for_round(data.y, raw.T, slice(None), weights)
        found, output = tree_targets(model, loss, raw, data.y), model.outputs[index]
        G, H = (
            summed_upwards(tree, np.bincount(tree.apply(data.X), weights * each, tree.n_nodes))
            for each in (
                found.gradient[output],
                1 if found.hessian is None else found.hessian[output],
            )
        )
        if model.origin.library == "XGBoost":
            assert_allclose(H, tree.cover, rtol=1e-4)
        score, at = (abs(G) - l1).clip(0) ** 2 / (H + l2), tree.left >= 0
        if "Hist" in model.origin.description:  # it takes a root's value to be 0
            score[0] = 0
        gains = (score[tree.left] + score[tree.right] - score)[at]
        if not model.origin.search.max_step:
            assert_allclose(gains, tree.gain[at], rtol=1e-3, atol=1e-5 * score.max())


@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
@pytest.mark.parametrize(
    ("library", "y"),
    [
        (xgboost.XGBRegressor(**SHAPE, objective="count:poisson"), "positive"),
        (xgboost.XGBRegressor(**SHAPE, objective="reg:gamma"), "positive"),
        (xgboost.XGBRegressor(**SHAPE, objective="reg:tweedie"), "positive"),
        (xgboost.XGBRegressor(**SHAPE, objective="reg:absoluteerror"), "real"),
        (xgboost.XGBRegressor(**SHAPE, objective="reg:quantileerror", quantile_alpha=0.8), "real"),
        (xgboost.XGBRegressor(**SHAPE, objective="reg:logistic"), "share"),
        (xgboost.XGBClassifier(**SHAPE, scale_pos_weight=7), "two"),
        (xgboost.XGBClassifier(**SHAPE), "three"),
        (
            lightgbm.LGBMRegressor(**LIGHT, objective="poisson", poisson_max_delta_step=1),
            "positive",
        ),
        (lightgbm.LGBMRegressor(**LIGHT, objective="gamma"), "positive"),
        (lightgbm.LGBMRegressor(**LIGHT, objective="tweedie"), "positive"),
        (lightgbm.LGBMRegressor(**LIGHT, objective="huber"), "real"),
        (lightgbm.LGBMRegressor(**LIGHT, objective="l1"), "real"),
        (lightgbm.LGBMRegressor(**LIGHT, objective="quantile"), "real"),
        (lightgbm.LGBMRegressor(**LIGHT, objective="cross_entropy"), "share"),
        (lightgbm.LGBMClassifier(**LIGHT, sigmoid=0.6, is_unbalance=True, reg_lambda=2), "two"),
        (lightgbm.LGBMClassifier(**LIGHT, class_weight="balanced"), "three"),
        (lightgbm.LGBMClassifier(**LIGHT, class_weight={"low": 4}), "words"),
        (lightgbm.LGBMClassifier(**LIGHT, objective="multiclassova"), "three"),
        (ensemble.HistGradientBoostingClassifier(max_iter=3, class_weight="balanced"), "three"),
        (ensemble.HistGradientBoostingClassifier(max_iter=3, class_weight={1: 5}), "two"),
    ],
)
def test_gradients_and_weights_are_the_librarys_own(library, y, weights):
    model = gbviz.load_model(library.fit(X, Y[y], sample_weight=weights))
    assert why_not_reproducible(model) is None
    assert_gains(model, Y[y], weights)


@pytest.mark.parametrize(
    "archive",
    [*sorted(FIXTURES.glob("models/xgboost*")), *sorted(FIXTURES.glob("models/lightgbm*"))],
    ids=lambda path: path.name.removesuffix(".tar.xz"),
)
def test_so_they_are_in_every_version(archive, tmp_path):
    with tarfile.open(archive) as packed:
        packed.extractall(tmp_path)
    targets = dict.fromkeys(("poisson", "gamma", "tweedie", "absoluteerror"), "positive")
    targets |= {"plain": "real", "two": "two", "three": "three"}
    for name, answer in json.loads((tmp_path / "answers.json").read_text()).items():
        if y := targets.get(name.partition(".")[0]):
            rows = make.X[answer["columns"]]
            model = import_model(tmp_path / name, rows)
            assert why_not_reproducible(model) is None, name
            assert_gains(model, Y[y], rows=rows)


@pytest.mark.parametrize("method", ["hist", "exact"])
@pytest.mark.parametrize("depth", [1, 2, 5])
@pytest.mark.parametrize(
    ("l2", "l1", "rate", "step"),
    [(1, 0, 0.3, 0), (7.5, 0, 0.13, 0), (0, 2.5, 1, 0), (40, 3, 0.02, 0)],
)
def test_a_file_of_xgboost_gives_its_settings_away(tmp_path, method, depth, l2, l1, rate, step):
    chosen = {"reg_lambda": l2, "reg_alpha": l1, "learning_rate": rate, "max_delta_step": step}
    library = xgboost.XGBRegressor(n_estimators=8, max_depth=depth, tree_method=method, **chosen)
    library.fit(X, Y["real"]).save_model(tmp_path / "m.json")
    search = gbviz.load_model(tmp_path / "m.json").origin.search
    l1 = None if l1 and depth == 1 else l1  # it cancels out of a stump's sums
    assert (search.l2, search.l1, search.learning_rate, search.max_step) == (l2, l1, rate, step)


@pytest.mark.parametrize(
    ("library", "phrase"),
    [
        (xgboost.XGBRegressor(**SHAPE, subsample=0.8), "a random 80% of the rows"),
        (xgboost.XGBRegressor(**SHAPE, colsample_bytree=0.5), None),
        (lightgbm.LGBMRegressor(**LIGHT, subsample=0.5), None),  # idle without subsample_freq
        (lightgbm.LGBMRegressor(**LIGHT, subsample=0.5, subsample_freq=1), "a random 50%"),
        (lightgbm.LGBMRegressor(**LIGHT, data_sample_strategy="goss"), "GOSS"),
        (lightgbm.LGBMRegressor(**LIGHT, boosting_type="dart"), "dart"),
        (lightgbm.LGBMRegressor(**LIGHT, path_smooth=3), "path_smooth"),
        (ensemble.HistGradientBoostingRegressor(max_iter=2, early_stopping=True), "random 10%"),
        (ensemble.GradientBoostingRegressor(n_estimators=2), None),
        (ensemble.RandomForestRegressor(2), "bootstrap"),
        (ensemble.ExtraTreesRegressor(2), None),
    ],
)
def test_why_a_record_cannot_be_reproduced(library, phrase):
    why = why_not_reproducible(gbviz.load_model(library.fit(X.fillna(0), Y["real"])))
    assert why is None if phrase is None else phrase in why

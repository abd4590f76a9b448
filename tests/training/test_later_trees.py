"""Refitting later trees' leaves, against the libraries' own refits and against slow numpy."""

from dataclasses import replace

import catboost
import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn import ensemble as sk

import gbviz
from gbviz.explain.inputs import encode_with_target
from gbviz.model.data.target_transforms import with_target_transform
from gbviz.model.edits import Edit
from gbviz.model.predict import raw_scores
from gbviz.training.later_trees import LaterTrees, has_later_trees
from gbviz.training.leaf_order import in_monotonic_order
from gbviz.training.monotonicity import signs_held
from gbviz.training.refit import apply_edits, leaf_scale
from gbviz.utils.errors import CancelledError
from gbviz.utils.progress import no_progress
from tests.io.importers.cases import numbers, target, with_categories

X, SCORE = numbers(missing=True)
WEIGHTS = np.random.default_rng(3).uniform(0.5, 3, len(X)).astype(np.float32)
PENALTIES = {"learning_rate": 0.37, "reg_lambda": 4.5, "reg_alpha": 0.6, "max_depth": 3}
LIGHTGBM = {"verbose": -1, "n_jobs": 1, "min_child_samples": 8}


def with_edits(model, data, trees, **choices):
    """The threshold at the root of each of these trees is moved."""
    edits = []
    for tree in trees:
        threshold = model.trees[tree].threshold[0] + 0.45
        feature = int(model.trees[tree].feature[0])
        edits.append(Edit.at(model, data, tree, 0, feature=feature, threshold=threshold))
    edited = apply_edits(model, data, tuple(edits), **choices)
    assert len(edited.edited_nodes) == len(edits)
    return edited


@pytest.mark.parametrize("trees", [[0], [2], [1, 2, 7]])
@pytest.mark.parametrize(
    ("objective", "kind"),
    [("l2", "real"), ("poisson", "positive"), ("binary", "two"), ("multiclass", "three")],
)
def test_it_agrees_with_lightgbms_refit(tmp_path, objective, kind, trees):
    # Its refit puts the initial guess through the learning rate, so the model has none.
    given = {"objective": objective, "boost_from_average": False, **PENALTIES, **LIGHTGBM}
    given["num_class"], y = 3 if kind == "three" else 1, target(SCORE, kind)
    model = gbviz.load_model(lightgbm.train(given, lightgbm.Dataset(X, y, weight=WEIGHTS), 9))
    data = encode_with_target(model, X, y, WEIGHTS)
    plain = with_edits(model, data, trees)
    gbviz.export_model(plain, tmp_path / "m.txt")
    theirs = lightgbm.Booster(model_file=tmp_path / "m.txt")
    theirs.params |= given
    expected = theirs.refit(X, y, decay_rate=0, weight=WEIGHTS).predict(X, raw_score=True)
    assert np.abs(plain.predict_raw(X) - expected).max() > 0.01
    refitted = with_edits(model, data, trees, refit_later=True)
    np.testing.assert_allclose(refitted.predict_raw(X), expected, atol=2e-6)


@pytest.mark.filterwarnings("ignore:.*updater")
@pytest.mark.parametrize("from_file", [False, True])
@pytest.mark.parametrize(
    ("objective", "kind"),
    [
        ({"objective": "reg:squarederror"}, "real"),
        ({"objective": "reg:squarederror", "max_delta_step": 1.1}, "real"),
        ({"objective": "binary:logistic", "scale_pos_weight": 3}, "two"),
        ({"objective": "reg:tweedie"}, "positive"),
        ({"objective": "multi:softprob", "num_class": 3, "base_score": 0}, "three"),
    ],
)
def test_it_agrees_with_xgboosts_refresh(tmp_path, objective, kind, from_file):
    given, y = objective | PENALTIES, target(SCORE, kind)
    rows = xgboost.DMatrix(X, y, weight=WEIGHTS)
    fitted = xgboost.train(given, rows, 9)
    fitted.save_model(tmp_path / "theirs.json")
    model = gbviz.load_model(tmp_path / "theirs.json" if from_file else fitted)
    data = encode_with_target(model, X, y, WEIGHTS)
    gbviz.export_model(plain := with_edits(model, data, [1, 4]), tmp_path / "m.json", X)
    refresh = {"process_type": "update", "updater": "refresh", "refresh_leaf": True}
    theirs = xgboost.train(given | refresh, rows, 9, xgb_model=tmp_path / "m.json")
    expected = theirs.predict(rows, output_margin=True)
    assert np.abs(plain.predict_raw(X) - expected).max() > 0.01
    refitted = with_edits(model, data, [1, 4], refit_later=True)
    np.testing.assert_allclose(refitted.predict_raw(X), expected, atol=1e-5)


FULL = numbers()[0]
SAMPLED = {"n_estimators": 8, "max_depth": 3, "subsample": 0.6, "random_state": 0}
OTHERS = {
    "xgboost": (xgboost.XGBRegressor(**SAMPLED), "real"),
    "lightgbm": (lightgbm.LGBMClassifier(**SAMPLED, **LIGHTGBM, subsample_freq=1), "three"),
    "lightgbm l1": (lightgbm.LGBMRegressor(objective="l1", **SAMPLED, **LIGHTGBM), "real"),
    "huber": (sk.GradientBoostingRegressor(loss="huber", **SAMPLED), "real"),
    "histograms": (sk.HistGradientBoostingClassifier(max_iter=8, early_stopping=True), "two"),
    "catboost": (
        catboost.CatBoostRegressor(8, verbose=0, allow_writing_files=False, thread_count=1),
        "real",
    ),
}


@pytest.mark.parametrize("name", OTHERS)
def test_without_an_edit_nothing_moves_and_with_one_later_trees_make_up_for_it(name):
    fitted, kind = OTHERS[name]
    model = gbviz.load_model(fitted.fit(FULL, y := target(SCORE, kind)))
    data = encode_with_target(model, FULL, y)
    later = LaterTrees(model, data, 1, leaf_scale(model, data, model.trees_per_round), no_progress)
    assert (later.refit(model, model.n_rounds).trees.nodes.values == model.trees.nodes.values).all()

    edits = (Edit.at(model, data, 0, 0),)
    plain, refitted = (apply_edits(model, data, edits, refit_later=each) for each in (False, True))
    assert (refitted.apply(FULL) == plain.apply(FULL)).all()
    assert (raw_scores(refitted, data.X, 1) == raw_scores(plain, data.X, 1)).all()
    harm = [np.std(each.predict_raw(FULL) - model.predict_raw(FULL)) for each in (refitted, plain)]
    assert harm[0] < 0.95 * harm[1]


def test_leaves_are_the_librarys_own_newton_steps_with_categories_and_a_changing_rate():
    frame, y = with_categories()
    given = {"objective": "l2", "min_data_per_group": 5, "cat_smooth": 1, "reg_lambda": 2}
    rates = np.linspace(0.5, 0.1, 6).tolist()
    schedule = [lightgbm.reset_parameter(learning_rate=rates)]
    fitted = lightgbm.train(given | LIGHTGBM, lightgbm.Dataset(frame, y), 6, callbacks=schedule)
    model = gbviz.load_model(fitted)
    data = encode_with_target(model, frame, y)
    refitted = apply_edits(model, data, (Edit.at(model, data, 0, 0),), refit_later=True)
    for index in range(1, 6):
        tree, leaves = refitted.trees[index], refitted.apply(frame)[:, index]
        residuals = y - refitted.predict(frame, stage=index)
        for leaf in np.unique(leaves):
            l2 = 2 + 10 * (tree.feature[tree.parent[leaf]] == 1)  # cat_l2, for the five cities
            step = residuals[leaves == leaf].sum() / ((leaves == leaf).sum() + l2)
            assert tree.value[leaf] == pytest.approx(rates[index] * step, abs=1e-6)


def test_an_offset_and_a_log_target_count_in_the_gradients():
    offset, rows = np.linspace(-1, 1, len(X)), pd.DataFrame(X, columns=list("abcd"))
    fitted = lightgbm.LGBMRegressor(n_estimators=4, **LIGHTGBM).fit(rows, SCORE, init_score=offset)
    model = with_target_transform(gbviz.load_model(fitted, offset="start"), "log")
    rows = rows.assign(start=offset)
    data = encode_with_target(model, rows, np.exp(SCORE))
    refitted = with_edits(model, data, [1], refit_later=True)
    leaves, residuals = refitted.apply(rows)[:, 3], SCORE - refitted.predict_raw(rows, stage=3)
    for leaf in np.unique(leaves):
        step = 0.1 * residuals[leaves == leaf].mean()
        assert refitted.trees[3].value[leaf] == pytest.approx(step, abs=1e-7)


def test_scikit_learn_keeps_its_rate_outside_the_leaves():
    model = gbviz.load_model(sk.GradientBoostingRegressor(n_estimators=5).fit(FULL, SCORE))
    data = encode_with_target(model, FULL, SCORE)
    refitted = with_edits(model, data, [1], refit_later=True)
    leaves, residuals = refitted.apply(FULL)[:, 4], SCORE - refitted.predict(FULL, stage=4)
    for leaf in np.unique(leaves):
        assert refitted.trees[4].value[leaf] == pytest.approx(residuals[leaves == leaf].mean())


@pytest.mark.parametrize("library", ["xgboost", "lightgbm"])
def test_monotonic_constraints_are_kept(library):
    signs, shared = [1, -1, 0, 1], {"n_estimators": 30, "max_depth": 4, "learning_rate": 0.5}
    if library == "xgboost":
        fitted = xgboost.XGBRegressor(**shared, monotone_constraints=tuple(signs))
    else:
        method = {"monotone_constraints_method": "advanced"}
        fitted = lightgbm.LGBMRegressor(**shared, **LIGHTGBM, **method, monotone_constraints=signs)
    model = gbviz.load_model(fitted.fit(X, SCORE))
    data = encode_with_target(model, X, SCORE)

    def worst_step(model):
        refitted = apply_edits(model, data, (Edit.at(model, data, 0, 0),), refit_later=True)
        steps = []
        for feature in np.flatnonzero(signs):
            grid = np.repeat(X[:100, None], 61, axis=1)
            grid[:, :, feature] = np.linspace(-3, 3, 61)
            curves = refitted.predict(grid.reshape(-1, 4)).reshape(100, -1)
            steps.append((signs[feature] * np.diff(curves)).min())
        return min(steps)

    assert worst_step(replace(model, constraints=(0, 0, 0, 0))) < -1e-3
    assert worst_step(model) > -1e-9


@pytest.mark.parametrize("seed", range(6))
def test_pooling_gives_a_monotonic_tree_with_the_same_mean(seed):
    frame, y = with_categories()
    frame.loc[::9, "a"] = np.nan
    model = gbviz.train(frame, y + np.random.default_rng(seed).normal(0, 3, len(y)), max_depth=5)
    tree, signs = model.trees[seed], np.array([1, 0, -1, 0])
    turned = signs * np.sign(model.weights[seed]).astype(int)
    ordered = replace(tree, values=in_monotonic_order(tree, turned, model.features)[:, None])
    assert (signs_held(model, seed, ordered, signs) == signs).all()
    covers = tree.cover * (tree.left < 0)
    assert ordered.value @ covers == pytest.approx(tree.value @ covers, abs=1e-9)
    assert (in_monotonic_order(ordered, turned, model.features) == ordered.value).all()


def test_a_forest_has_nothing_to_refit_and_long_work_can_be_cancelled():
    assert not has_later_trees(gbviz.load_model(sk.RandomForestRegressor(3).fit(FULL, SCORE)))
    model = gbviz.load_model(xgboost.XGBRegressor(n_estimators=4).fit(X, SCORE))

    def cancel(_):
        raise CancelledError

    with pytest.raises(CancelledError):
        with_edits(
            model, encode_with_target(model, X, SCORE), [0], refit_later=True, progress=cancel
        )

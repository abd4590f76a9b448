"""Every method, task, loss and importer predicts the same in LightGBM and XGBoost."""

import catboost
import lightgbm
import numpy as np
import pytest
import xgboost
from sklearn import ensemble as sk
from sklearn.tree import DecisionTreeClassifier

import gbviz
from gbviz.explain.inputs import encode_with_target
from gbviz.model.data.target_transforms import with_target_transform
from gbviz.model.edits import Edit
from gbviz.model.ensemble import with_added_offset
from gbviz.model.losses import REGRESSION_LOSSES
from gbviz.model.settings import METHODS
from gbviz.training.refit import apply_edits
from gbviz.training.replay.targets import loss_of
from tests.io.exporters.libraries import (
    SUFFIXES,
    assert_close,
    assert_exports,
    booster,
    library_answers,
    library_shap,
    matrix,
)
from tests.io.importers.cases import numbers, on_thresholds, response, target, with_categories

FRAME, FRAME_SCORE = with_categories()
X, SCORE = numbers(missing=True)
FULL = numbers()[0]
SMALL = {"n_estimators": 5, "max_depth": 3}
QUIET = {"verbose": -1, "n_jobs": 1, "min_child_samples": 5}
CAT = {**SMALL, "verbose": 0, "allow_writing_files": False, "thread_count": 1}


@pytest.fixture(params=SUFFIXES)
def path(request, tmp_path):
    return tmp_path / f"model{request.param}"


@pytest.mark.parametrize("kind", ["real", "two", "words"])
@pytest.mark.parametrize("method", METHODS)
def test_own_methods(path, method, kind):
    model = gbviz.train(FRAME, target(FRAME_SCORE, kind), method=method, **SMALL)
    if (method, kind) == ("adaboost", "real"):
        with pytest.raises(gbviz.GbvizError, match="cannot hold a weighted median"):
            gbviz.export_model(model, path)
        assert not path.exists()
        model = model.at_stage(1)
    assert_exports(model, path, FRAME)
    assert_exports(model.at_stage(0), path, FRAME)


@pytest.mark.parametrize("loss", REGRESSION_LOSSES)
def test_own_losses(path, loss):
    model = gbviz.train(X, target(SCORE, "positive"), loss=loss, **SMALL)
    assert_exports(model, path, X)
    back = gbviz.load_model(path)
    assert (back.loss, back.loss_parameter) == (model.loss, model.loss_parameter)
    assert back.base == pytest.approx(model.base)


def _xgb(objective, **more):
    return xgboost.XGBRegressor(objective=objective, **SMALL, **more)


def _lgb(objective, **more):
    return lightgbm.LGBMRegressor(objective=objective, **SMALL, **QUIET, **more)


IMPORTED = {
    "xgboost": (_xgb("reg:squarederror"), "real"),
    "xgboost dart": (_xgb("reg:squarederror", booster="dart", rate_drop=0.5), "real"),
    "xgboost quantile": (_xgb("reg:quantileerror", quantile_alpha=0.8), "real"),
    "xgboost expectile": (_xgb("reg:expectileerror", expectile_alpha=0.8), "real"),
    **{
        f"xgboost {name}": (_xgb(name), "share")
        for name in [
            "reg:absoluteerror",
            "reg:pseudohubererror",
            "reg:squaredlogerror",
            "reg:logistic",
            "reg:gamma",
            "reg:tweedie",
            "count:poisson",
            "survival:cox",
        ]
    },
    "xgboost two": (xgboost.XGBClassifier(**SMALL, scale_pos_weight=3), "two"),
    "xgboost three": (xgboost.XGBClassifier(**SMALL), "three"),
    "xgboost forest": (xgboost.XGBClassifier(**SMALL, num_parallel_tree=2, subsample=0.6), "three"),
    "xgboost vectors": (
        xgboost.XGBClassifier(**SMALL, multi_strategy="multi_output_tree"),
        "three",
    ),
    **{
        f"lightgbm {name}": (_lgb(name), "share")
        for name in [
            "l2",
            "l1",
            "huber",
            "fair",
            "quantile",
            "mape",
            "poisson",
            "gamma",
            "tweedie",
            "cross_entropy",
        ]
    },
    "lightgbm zeros": (_lgb("l2", zero_as_missing=True), "real"),
    "lightgbm no missing": (_lgb("l2", use_missing=False), "real"),
    "lightgbm forest": (_lgb("l2", boosting_type="rf", subsample=0.6, subsample_freq=1), "real"),
    "lightgbm sigmoid": (lightgbm.LGBMClassifier(**SMALL, **QUIET, sigmoid=0.7), "two"),
    "lightgbm words": (lightgbm.LGBMClassifier(**SMALL, **QUIET), "words"),
    "lightgbm forest of classes": (
        lightgbm.LGBMClassifier(**SMALL, **QUIET, boosting_type="rf", colsample_bytree=0.7),
        "three",
    ),
    "catboost": (catboost.CatBoostRegressor(**CAT | {"max_depth": 6}), "real"),
    "catboost words": (catboost.CatBoostClassifier(**CAT), "words"),
    "catboost two scores": (catboost.CatBoostClassifier(**CAT, loss_function="MultiClass"), "two"),
    "histograms": (sk.HistGradientBoostingClassifier(max_iter=4), "words"),
    "histograms poisson": (sk.HistGradientBoostingRegressor("poisson", max_iter=4), "positive"),
    "gradient boosting": (sk.GradientBoostingRegressor(**SMALL), "real"),
    "exponential": (sk.GradientBoostingClassifier(**SMALL, loss="exponential"), "two"),
    "forest": (sk.RandomForestClassifier(5, random_state=0), "words"),
    "extra trees": (sk.ExtraTreesClassifier(**SMALL, random_state=0), "two"),
    "bagging": (sk.BaggingRegressor(n_estimators=3, max_features=3, random_state=0), "real"),
    "adaboost": (sk.AdaBoostClassifier(n_estimators=5, random_state=0), "words"),
    "adaboost two": (sk.AdaBoostClassifier(n_estimators=5, random_state=0), "two"),
    "one tree": (DecisionTreeClassifier(random_state=0), "three"),
}


@pytest.mark.parametrize("name", IMPORTED)
def test_imported_models_with_and_without_an_edit(path, name):
    fitted, kind = IMPORTED[name]
    has_gaps = not name.startswith(("gradient", "exponential", "adaboost"))
    rows, y = X if has_gaps else FULL, target(SCORE, kind)
    model = gbviz.load_model(fitted.fit(rows, y))
    probes = on_thresholds(model.at_stage(1), rows)
    if path.suffix == ".txt":
        probes[np.abs(probes) < 1e-35] = 0
    elif not model.origin.float32:
        probes = rows
    assert_exports(fitted, path, probes)
    assert np.isfinite(library_shap(path, rows[:20])).all()

    if model.is_additive and loss_of(model) is None:  # then it cannot be edited
        return
    data = encode_with_target(model, rows, y)
    edit = Edit.at(model, data, tree=len(model.trees) // 2, node=0, feature=3, threshold=0.1)
    edited = apply_edits(model, data, (edit,))
    assert edited.edited_nodes
    assert_exports(edited, path, rows)


@pytest.mark.parametrize(
    "name", ["xgboost", "xgboost forest", "lightgbm sigmoid", "lightgbm words"]
)
def test_a_model_goes_back_to_its_own_library_unchanged(tmp_path, name):
    fitted, kind = IMPORTED[name]
    fitted.fit(X, target(SCORE, kind))
    path = tmp_path / ("m.json" if name.startswith("xgboost") else "m.txt")
    gbviz.export_model(fitted, path)
    if path.suffix == ".txt":
        original, rows, raw = fitted.booster_, X, {"raw_score": True}
        gains = [each.feature_importance("gain") for each in (original, booster(path))]
    else:
        original, rows, raw = fitted.get_booster(), matrix(path, X), {"output_margin": True}
        gains = [each.get_score(importance_type="total_gain") for each in (original, booster(path))]
        assert booster(path).num_boosted_rounds() == original.num_boosted_rounds()
    assert gains[1] == pytest.approx(gains[0], rel=1e-6)
    assert_close(booster(path).predict(rows, **raw), original.predict(rows, **raw), path.suffix)
    assert (
        booster(path).predict(rows, pred_leaf=True) == original.predict(rows, pred_leaf=True)
    ).all()


def test_an_early_stopped_model_is_written_up_to_its_best_round(path):
    stopping = {"n_estimators": 60, "learning_rate": 0.9, "early_stopping_rounds": 3}
    fitted = xgboost.XGBRegressor(**stopping)
    fitted.fit(X[:200], SCORE[:200], eval_set=[(X[200:], SCORE[200:])], verbose=False)
    model = gbviz.load_model(fitted)
    assert model.default_stage < model.n_rounds
    assert_exports(fitted, path, X)
    assert_close(library_answers(path, X), fitted.predict(X), ".json")
    gbviz.export_model(fitted, path, stage=model.n_rounds)
    assert_close(library_answers(path, X), model.predict(X, model.n_rounds), path.suffix)
    with pytest.raises(gbviz.GbvizError, match="stage must be"):
        gbviz.export_model(fitted, path, stage=model.n_rounds + 1)


@pytest.mark.parametrize("objective", ["rank:ndcg", "rank:pairwise"])
def test_a_ranker_stays_one(path, objective):
    fitted = xgboost.XGBRanker(objective=objective, **SMALL)
    fitted.fit(X, target(SCORE, "three"), qid=np.arange(len(X)) // 10)
    assert_exports(fitted, path, X)


@pytest.mark.parametrize(
    ("fitted", "kind", "home", "refusal"),
    [
        (_lgb("l2", reg_sqrt=True), "real", ".txt", "square of the score.*raw=True"),
        (_lgb("cross_entropy_lambda"), "share", ".txt", r"log\(1 \+ exp"),
        (lightgbm.LGBMClassifier(objective="ova", **SMALL, **QUIET), "three", ".txt", "separate"),
        (xgboost.XGBClassifier(objective="binary:hinge", **SMALL), "two", ".json", "step"),
    ],
)
def test_a_link_that_only_one_library_has(path, fitted, kind, home, refusal):
    fitted.fit(X, target(SCORE, kind))
    if path.suffix == home:
        assert_exports(fitted, path, X)
    else:
        with pytest.raises(gbviz.GbvizError, match=refusal):
            gbviz.export_model(fitted, path)


@pytest.mark.parametrize("transform", ["log", "log10", "log1p"])
@pytest.mark.parametrize("method", ["gradient_boosting", "random_forest"])
def test_a_transformed_target(path, transform, method):
    model = with_target_transform(gbviz.train(X, SCORE + 3, method=method, **SMALL), transform)
    if transform == "log1p":
        with pytest.raises(gbviz.GbvizError, match=r"exp\(score\) − 1"):
            gbviz.export_model(model, path)
    else:
        assert f"It predicts y itself, not {transform}(y)." in assert_exports(model, path, X)
    gbviz.export_model(model, path, raw=True)
    assert_close(library_answers(path, X), model.predict_raw(X), path.suffix)


def test_an_offset_is_left_to_the_library(path):
    rows = FRAME.assign(exposure=np.linspace(-1, 1, len(FRAME)))[["exposure", *FRAME]]
    y = target(FRAME_SCORE, "positive")
    model = gbviz.train(rows, y, offset="exposure", loss="poisson", **SMALL)
    with pytest.warns(UserWarning, match=r"offset 'exposure' is not in the file.*X\['exposure'\]"):
        gbviz.export_model(model, path, rows)
    if path.suffix == ".txt":
        found = np.exp(booster(path).predict(FRAME, raw_score=True) + rows["exposure"])
    else:
        found = booster(path).predict(matrix(path, FRAME, base_margin=rows["exposure"]))
    assert_close(found, model.predict(rows), path.suffix)
    assert_close(response(gbviz.load_model(path), rows), model.predict(rows), path.suffix)


@pytest.mark.parametrize("method", ["gradient_boosting", "random_forest"])
def test_the_library_explains_it_as_gbviz_does(path, method):
    model = gbviz.train(FRAME, FRAME_SCORE, method=method, **SMALL)
    gbviz.export_model(model, path)
    expected = np.asarray(gbviz.shap_values(model, FRAME))
    assert_close(library_shap(path, FRAME)[:, 0, :-1], expected, path.suffix)
    nodes = model.trees.nodes
    gains = np.bincount(nodes.feature[nodes.left >= 0], nodes.gain[nodes.left >= 0])
    if path.suffix == ".txt":
        found = booster(path).feature_importance("gain")
        assert booster(path).trees_to_dataframe()["count"][0] == len(FRAME)
    else:
        scores = booster(path).get_score(importance_type="total_gain")
        found = [scores.get(name, 0) for name in FRAME]
        assert booster(path).trees_to_dataframe()["Cover"][0] == len(FRAME)
    assert found == pytest.approx(gains, rel=1e-5)


@pytest.mark.parametrize(
    "name", ["xgboost two", "xgboost count:poisson", "lightgbm words", "forest"]
)
def test_the_training_rows_of_an_export_are_never_taken_for_others(path, name):
    fitted, kind = IMPORTED[name]
    model = gbviz.load_model(fitted.fit(X, y := target(SCORE, kind)))
    data = encode_with_target(model, X, y)
    edits = (Edit.at(model, data, tree=0, node=0, feature=3, threshold=0.1),)
    for each in (model, apply_edits(model, data, edits, refit_later=True)):
        gbviz.export_model(each, path, X)
        check = gbviz.check_rows(path, X, y)
        assert check.verdict == "training" or "cannot tell from an exported" in check.reason


def test_an_offset_that_was_named_on_import(path):
    rows, y = FRAME.assign(exposure=np.linspace(-1, 1, len(FRAME))), target(FRAME_SCORE, "positive")
    fitted = _xgb("count:poisson", enable_categorical=True)
    fitted.fit(FRAME, y, base_margin=rows["exposure"])
    with pytest.warns(UserWarning, match="offset 'exposure'"):
        gbviz.export_model(gbviz.load_model(fitted, rows, offset="exposure"), path)
    expected = fitted.predict(FRAME, base_margin=rows["exposure"])
    for offset in (None, "exposure"):
        assert_close(gbviz.load_model(path, rows, offset).predict(rows), expected, ".json")


@pytest.mark.parametrize("column", ["exposure", "a"])
def test_an_offset_that_is_the_logarithm_of_a_column(path, column):
    frame = FRAME.assign(a=np.exp(FRAME["a"]))
    rows, y = frame.assign(exposure=np.linspace(1, 2, len(frame))), target(FRAME_SCORE, "positive")
    fitted = _lgb("poisson").fit(frame, y, init_score=np.log(rows[column]))
    model = with_added_offset(gbviz.load_model(fitted), column, is_logged=True)
    with pytest.warns(UserWarning, match=rf"np.log\(X\['{column}'\]\)"):
        gbviz.export_model(model, path, rows)
    assert_close(library_answers(path, frame) * rows[column], model.predict(rows), path.suffix)
    assert gbviz.load_model(path).features == model.features


def test_the_library_can_train_on_from_it(path):
    model = gbviz.train(FRAME, FRAME_SCORE, **SMALL)
    gbviz.export_model(model, path)
    if path.suffix == ".txt":
        data = lightgbm.Dataset(FRAME, FRAME_SCORE)
        longer = lightgbm.train({"verbose": -1}, data, 3, init_model=path)
        assert booster(path).refit(FRAME, FRAME_SCORE).num_trees() == 5
    else:
        longer = xgboost.train({}, matrix(path, FRAME, label=FRAME_SCORE), 3, xgb_model=path)
    longer.save_model(path)
    back = gbviz.load_model(path)
    assert back.n_rounds == 8
    assert_close(back.predict(FRAME), library_answers(path, FRAME), path.suffix)
    assert_close(back.predict(FRAME, stage=5), model.predict(FRAME), path.suffix)

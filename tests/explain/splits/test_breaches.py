"""Monotonic constraints under edits, judged by predicting on a grid through every threshold."""

from dataclasses import replace

import catboost
import lightgbm
import numpy as np
import pandas as pd
import pytest
import skops.io
import xgboost
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)

import gbviz
from gbviz.explain.splits.candidates import AGAINST_CONSTRAINT, search_node
from gbviz.explain.splits.evaluation import evaluate_split
from gbviz.explain.stability import bootstrap
from gbviz.io.importers import import_model
from gbviz.model.data.dataset import Dataset
from gbviz.model.edits import Edit
from gbviz.model.settings import Settings
from gbviz.training.fit import fit_all
from gbviz.training.leaf_scale import LeafScale
from gbviz.training.monotonicity import monotonic_signs, signs_held
from gbviz.training.refit import apply_edits, refitted
from gbviz.training.replay.cut_gains import Refusal
from gbviz.training.replay.tree_problem import tree_problem
from gbviz.utils.errors import GbvizError

SIGNS = (1, 0, -1)
SHAPE = {"n_estimators": 12, "max_depth": 3, "n_jobs": 1}
LIGHT = {**SHAPE, "monotone_constraints": SIGNS, "verbose": -1}
XGB = {**SHAPE, "monotone_constraints": SIGNS}
CAT = {"iterations": 6, "depth": 3, "verbose": 0, "allow_writing_files": False, "thread_count": 1}


def rows(count=500, classes=0, gaps=False):
    """The target rises with a, but for a dip that a constraint forbids."""
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.uniform(-1, 1, (count, 3)), columns=list("abc"))
    y = X.a - 1.5 * (X.a > 0.3) + X.a * X.b - 0.5 * X.c + random.normal(0, 0.2, count)
    X = X.mask(random.random(X.shape) < 0.1 * gaps)
    return X, np.digitize(y, np.quantile(y, np.arange(1, classes) / classes)) if classes else y


def data_for(model, X, y):
    return Dataset(model.features, model.target, X.to_numpy(), np.array(y, float), len(y))


def held_on_a_grid(model, index, signs):
    """By brute force: every mix of values between the tree's thresholds, and missing ones."""
    tree, axes = model.trees[index], []
    for at, feature in enumerate(model.features):
        cuts = np.unique(tree.threshold[(tree.feature == at) & np.isfinite(tree.threshold)])
        values = range(len(feature.categories)) if feature.categories else [*cuts, 1e9]
        axes.append([*values, np.nan])
    grid = np.stack(np.meshgrid(*axes, indexing="ij"), -1)
    leaves = tree.apply(grid.reshape(-1, len(axes))).reshape(grid.shape[:-1])
    scores = model.weights[index] * tree.values[leaves, -1]
    steps = (np.diff(np.delete(scores, -1, at), axis=at) for at in range(len(axes)))
    return [s * bool((s * step >= -1e-12).all()) for s, step in zip(signs, steps, strict=True)]


def edited(model, data, tree, node, split, **options):
    edit = replace(Edit.at(model, data, tree, node), split=split)
    return apply_edits(model, data, (edit,), **options)


def test_the_check_agrees_with_brute_force_on_any_tree():
    X, y = rows(60, gaps=True)
    X["k"] = np.random.default_rng(1).choice(list("pqrs"), len(X))
    y = y + (X.k == "q")
    model, seen = gbviz.train(X, y, method="extra_trees", n_estimators=150, max_depth=4), set()
    for index, tree in enumerate(model.trees):
        for signs in (1, 1, 1, 0), (-1, -1, -1, 0):
            held = signs_held(model, index, tree, np.array(signs)).tolist()
            assert held == held_on_a_grid(model, index, signs)
            seen.add((held[0], 0 in tree.feature))
    assert seen >= {(1, True), (0, True), (-1, True)}


LIBRARIES = {
    "lightgbm": (lightgbm.LGBMRegressor(**LIGHT), 0),
    "lightgbm, three classes": (lightgbm.LGBMClassifier(**LIGHT), 3),
    "lightgbm, advanced": (
        lightgbm.LGBMClassifier(**LIGHT, monotone_constraints_method="advanced"),
        2,
    ),
    "xgboost": (xgboost.XGBRegressor(**SHAPE, monotone_constraints={"a": 1, "c": -1}), 0),
    "xgboost, two classes": (xgboost.XGBClassifier(**XGB), 2),
    "xgboost, three classes": (xgboost.XGBClassifier(**XGB), 3),
    "histogram": (HistGradientBoostingRegressor(max_iter=5, monotonic_cst={"a": 1, "c": -1}), 0),
    "histogram, classes": (HistGradientBoostingClassifier(max_iter=5, monotonic_cst=SIGNS), 2),
    "forest": (RandomForestRegressor(**SHAPE, monotonic_cst=SIGNS, random_state=0), 0),
    "forest, classes": (RandomForestClassifier(**SHAPE, monotonic_cst=SIGNS, random_state=0), 2),
    "catboost": (catboost.CatBoostRegressor(**CAT, monotone_constraints=list(SIGNS)), 0),
    "catboost, classes": (catboost.CatBoostClassifier(**CAT, monotone_constraints="0:1,2:-1"), 2),
}


@pytest.mark.parametrize("name", LIBRARIES)
def test_importers_record_constraints_that_every_tree_obeys(name):
    library, classes = LIBRARIES[name]
    model = import_model(library.fit(*rows(classes=classes)))
    assert model.constraints == SIGNS
    for index in range(len(model.trees)):
        assert held_on_a_grid(model, index, SIGNS) == list(SIGNS)


def test_files_keep_constraints_and_categories_do_not_shift_them(tmp_path):
    X, y = rows()
    X.insert(1, "k", pd.Categorical(np.where(X.b > 0, "u", "v")))
    by_name, signs = {"a": 1, "c": -1}, (1, 0, 0, -1)
    cat = catboost.CatBoostRegressor(**CAT, monotone_constraints=by_name, cat_features=["k"])
    assert import_model(cat.fit(X, y), X).constraints == signs
    histogram = HistGradientBoostingRegressor(max_iter=3, monotonic_cst=by_name).fit(X, y)
    skops.io.dump(histogram, tmp_path / "m.skops")
    light = lightgbm.LGBMRegressor(**LIGHT | {"monotone_constraints": signs}).fit(X, y)
    light.booster_.save_model(tmp_path / "m.txt")
    assert [import_model(tmp_path / f).constraints for f in ("m.skops", "m.txt")] == [signs] * 2


def test_constraints_are_inferred_only_where_they_are_unknown(tmp_path):
    X, y = rows()
    xgboost.XGBRegressor(**XGB).fit(X, y).save_model(tmp_path / "m.json")
    loaded = xgboost.XGBRegressor()
    loaded.load_model(tmp_path / "m.json")
    for model in import_model(tmp_path / "m.json"), import_model(loaded):
        assert (model.constraints, tuple(monotonic_signs(model))) == ((), SIGNS)
    free = xgboost.XGBRegressor(**SHAPE).fit(X, X.a)
    assert not monotonic_signs(import_model(free)).any()
    assert not monotonic_signs(import_model(free.fit(X, y).get_booster()))[:2].any()


def rows_broken(model, X):
    """How many rows' predictions fall somewhere as a rises."""
    along = [model.predict_raw(X.assign(a=a)) for a in np.linspace(-1, 1, 81)]
    return int((np.diff(along, axis=0) < -1e-9).any(axis=0).sum())


@pytest.mark.parametrize("name", ["lightgbm", "xgboost", "xgboost's file"])
def test_the_best_candidate_keeps_the_constraint_and_the_greatest_gain_is_refused(name, tmp_path):
    X, y = rows()
    library = LIBRARIES[name.removesuffix("'s file")][0].fit(X, y)
    if name.endswith("file"):
        library.save_model(library := tmp_path / "m.json")
    model = import_model(library)
    data = data_for(model, X, y)
    search = search_node(tree_problem(model, data, 11), 0)
    assert rows_broken(edited(model, data, 11, 0, search.curves[0].best_split), X) == 0
    curve = search.curve_of(0)
    greedy = curve.split(int(np.nanargmax(curve.cuts.gains[:, 0])), 0)
    assert evaluate_split(search, greedy).refusal == AGAINST_CONSTRAINT
    with pytest.raises(GbvizError, match=r"would break .* only rises with a\. .*break_constraints"):
        edited(model, data, 11, 0, greedy)
    assert rows_broken(edited(model, data, 11, 0, greedy, break_constraints=True), X) > 100
    table = gbviz.split_candidates(library, X, y, 11, 0, True)
    assert table["refused"][0] == AGAINST_CONSTRAINT
    assert gbviz.split_candidates(library, X, y, 11)["gain"][0] == search.curves[0].gain
    *_, stability = bootstrap(search)
    assert all(abs(cut - greedy.threshold) > 0.02 for cut in stability.thresholds.get(0, ()))


@pytest.mark.parametrize(
    ("library", "classes", "gaps"),
    [
        (lightgbm.LGBMRegressor(**LIGHT, min_child_samples=3), 0, True),
        (xgboost.XGBClassifier(**XGB, min_child_weight=0), 2, False),
        (xgboost.XGBRegressor(**XGB, objective="reg:absoluteerror"), 0, False),
        (*LIBRARIES["forest, classes"], False),
    ],
)
def test_every_cut_is_refused_just_if_it_breaks_the_tree(library, classes, gaps):
    X, y = rows(40, classes, gaps)
    model = import_model(library.fit(X, y))
    data, outcomes = data_for(model, X, y), set()
    signs = held_on_a_grid(model, 1, SIGNS)
    for node in 0, 1, model.trees[1].n_nodes - 1:
        search = search_node(tree_problem(model, data, 1), node, thorough=True)
        for curve in search.curves:
            open_ = ~np.isnan(curve.cuts.gains) & (curve.cuts.refusals != Refusal.FEW_ROWS)
            # The library's own rule also refuses a cut whose two sides are in the wrong order.
            by_library = search.problem.candidates(curve.index, search.rows, bounds=search.bounds)
            for cut, side in np.argwhere(open_)[::2]:
                split = curve.split(cut, side)
                after = edited(model, data, 1, node, split, break_constraints=True)
                holds = held_on_a_grid(after, 1, signs) == signs
                assert (holds and by_library.allowed[cut, side]) == curve.allowed[cut, side]
                assert holds == (evaluate_split(search, split).breach is None)
                outcomes.add((curve.index, holds))
    assert outcomes >= {(1, True), (1, False)}  # b has no constraint, and can break one


@pytest.mark.parametrize("sign", [1, -1])
def test_the_models_own_split_by_category_is_never_refused(sign):
    X, y = rows()
    X["k"] = pd.Categorical(np.random.default_rng(1).choice(list("pqr"), len(X)))
    y = y + sign * 2 * (X.k == "q")
    chosen = XGB | {"monotone_constraints": (*SIGNS, 0), "enable_categorical": True}
    model = import_model(xgboost.XGBRegressor(**chosen).fit(X, y), X)
    data = data_for(model, X.assign(k=X.k.cat.codes), y)
    for tree in range(4):
        search = search_node(tree_problem(model, data, tree), 0)
        assert search.curve_of(3).best_split == search.own or search.own_feature != 3
        assert not any(search.check.breach_by(c.best_split) for c in search.eligible_curves)


def test_the_best_of_a_long_curve_has_been_checked():
    X, y = rows(3000)
    model = import_model(lightgbm.LGBMRegressor(**LIGHT).fit(X, y))
    data = data_for(model, X, y)
    for tree, node in (0, 0), (5, 1), (11, 2):
        search = search_node(tree_problem(model, data, tree), node)
        assert search.curve_of(search.own_feature).best is not None
        assert not any(search.check.breach_by(c.best_split) for c in search.eligible_curves)


@pytest.mark.parametrize(
    "chosen", [{}, {"gain": "newton", "l2_regularization": 2.0}, {"loss": "absolute_error"}]
)
def test_our_own_preview_is_what_retraining_gives(chosen):
    X, y = rows(200)
    data = Dataset.from_arrays(X, y, None, np.arange(200) % 3 + 0.5)
    settings = Settings.of(
        data.target.task, n_estimators=3, max_depth=3, monotonic_cst={"a": 1, "c": -1}, **chosen
    )
    model, outcomes = fit_all(data, settings), set()
    problem = tree_problem(model, data, 2)
    for node in problem.tree.levels[2].tolist():
        for feature in range(3):
            for share in 0.2, 0.5, 0.8:
                threshold = np.quantile(data.X[problem.rows_at(node), feature], share)
                edit = Edit.at(model, data, 2, node, feature, threshold)
                if (refit := refitted(problem, node, edit.split, LeafScale())) is None:
                    continue
                retrained = fit_all(data, settings, (edit,))
                tree, inside = retrained.trees[2], problem.rows_at(node)
                np.testing.assert_allclose(
                    refit.tree.value[refit.leaves[inside]],
                    tree.value[tree.apply(data.X[inside])],
                    atol=1e-12,
                )
                assert (refit.breach is None) == (held_on_a_grid(retrained, 2, SIGNS) == [*SIGNS])
                outcomes.add(refit.breach is None)
    assert outcomes == {True, False}

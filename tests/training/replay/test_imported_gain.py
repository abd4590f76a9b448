from dataclasses import replace

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.ensemble import HistGradientBoostingClassifier

import gbviz
from gbviz.explain.splits.candidates import search_node
from gbviz.explain.splits.evaluation import evaluate_split
from gbviz.model.data.dataset import Dataset
from gbviz.model.edits import Edit, Split
from gbviz.text.splits import rank_text
from gbviz.text.splits.record import against_record
from gbviz.training.refit import apply_edits
from gbviz.training.replay.tree_problem import tree_problem

RANDOM = np.random.default_rng(0)
X = pd.DataFrame(RANDOM.integers(0, 12, (600, 4)).astype(float), columns=list("abcd"))
Y = (X.a * X.b / 20 + np.sin(X.c) + RANDOM.standard_t(3, 600)).to_numpy()
SHAPE = {"n_estimators": 12, "max_depth": 3, "n_jobs": 1}
ANY_LEAF = {"min_child_samples": 0, "verbose": -1}


def imported(library, y, copies=1):
    """With the training rows again as test rows, if `copies` is 2."""
    model = gbviz.load_model(library.fit(X, y))
    rows, actual = np.tile(X, (copies, 1)), np.tile(y, copies).astype(float)
    return model, Dataset(model.features, model.target, rows, actual, len(X))


@pytest.mark.parametrize(
    ("library", "y"),
    [
        (lightgbm.LGBMRegressor(**SHAPE, verbose=-1), Y),
        (lightgbm.LGBMClassifier(**SHAPE, min_child_samples=1, verbose=-1), Y > 2),
        (HistGradientBoostingClassifier(max_iter=12, max_depth=3), Y > 2),
        (xgboost.XGBRegressor(**SHAPE), Y),
        (xgboost.XGBClassifier(**SHAPE, min_child_weight=0), Y > 2),
        (xgboost.XGBClassifier(**SHAPE, min_child_weight=0, reg_lambda=0), Y > 2),
        (xgboost.XGBClassifier(**SHAPE, min_child_weight=0, scale_pos_weight=9), Y > 2),
        (xgboost.XGBRegressor(**SHAPE, reg_lambda=30), Y),
        (lightgbm.LGBMRegressor(**SHAPE, reg_lambda=30, verbose=-1), Y),
        (lightgbm.LGBMClassifier(**SHAPE, **ANY_LEAF, scale_pos_weight=9), Y > 2),
        (lightgbm.LGBMClassifier(**SHAPE, **ANY_LEAF, is_unbalance=True), Y > 3),
        (lightgbm.LGBMClassifier(**SHAPE, **ANY_LEAF, is_unbalance=True), Y < 3),
    ],
)
def test_the_librarys_choice_comes_first_with_the_gain_that_it_recorded(library, y):
    model, data = imported(library, y)
    for index in (2, 7, 11):
        problem = tree_problem(model, data, index)
        for node in np.flatnonzero(problem.tree.left >= 0).tolist():
            search = search_node(problem, node)
            recorded = pytest.approx(problem.tree.gain[node], rel=1e-3, abs=1e-4)
            assert evaluate_split(search, search.own).gain == recorded
            assert search.eligible_curves[0].gain == recorded
            assert not against_record(search)


def test_a_file_of_xgboost_keeps_its_class_weight(tmp_path):
    library = xgboost.XGBClassifier(**SHAPE, min_child_weight=0, scale_pos_weight=9).fit(X, Y > 2)
    library.save_model(tmp_path / "m.json")
    for model in map(gbviz.load_model, (tmp_path / "m.json", library.get_booster())):
        best = gbviz.split_candidates(model, X, (Y > 2) * 1, tree=5).gain[0]
        assert best == pytest.approx(model.trees[5].gain[0], rel=1e-3)


def test_a_gain_that_is_not_the_recorded_one_says_so():
    model, data = imported(xgboost.XGBRegressor(**SHAPE, subsample=0.5), Y)
    search = search_node(tree_problem(model, data, 3), 0)
    recorded, ours = model.trees[3].gain[0], evaluate_split(search, search.own).gain
    said = against_record(search)
    assert said.startswith(f"XGBoost recorded gain {recorded:#.3g}; your rows give {ours:#.3g}")


def test_an_edit_records_the_gain_that_its_candidate_showed():
    model, data = imported(xgboost.XGBClassifier(**SHAPE), Y > 2)
    split = Split("d", 5.5)
    for index in (0, 9):
        shown = evaluate_split(search_node(tree_problem(model, data, index), 0), split).gain
        edited = apply_edits(model, data, (replace(Edit.at(model, data, index, 0), split=split),))
        assert edited.trees[index].gain[0] == pytest.approx(shown, rel=1e-4)
        assert search_node(tree_problem(edited, data, 11), 0).problem.params.l2 == 1


def test_test_rows_are_weighted_as_the_training_rows_are():
    model, data = imported(lightgbm.LGBMClassifier(**SHAPE, verbose=-1), Y > 2, copies=2)
    search = search_node(tree_problem(model, data, 9), 0)
    verdict = evaluate_split(search, search.own)
    assert verdict.test_gain == pytest.approx(verdict.gain)


def test_a_side_with_too_few_rows_says_so():
    model, data = imported(lightgbm.LGBMRegressor(**SHAPE, min_child_samples=99, verbose=-1), Y)
    search = search_node(tree_problem(model, data, 3), 0)
    verdict = evaluate_split(search, Split("d", 0.5))
    assert rank_text(search, verdict).endswith("not allowed: a side has under 99 rows")


def test_a_row_that_is_surely_wrong_keeps_the_gains_right():
    library = lightgbm.LGBMClassifier(**SHAPE, learning_rate=1.5, verbose=-1)
    model, data = imported(library, X.a > 5)
    y = data.actual.copy()
    y[0] = 1 - y[0]
    problem = tree_problem(model, Dataset(data.features, data.target, data.X, y, len(y)), 7)
    g, h, left = problem.targets, problem.gradients.hessian[0], X.b <= 5
    sides = [g[rows].sum() ** 2 / h[rows].sum() for rows in (left, ~left, slice(None))]
    gain = evaluate_split(search_node(problem, 0), Split("b", 5.5)).gain
    assert gain == pytest.approx(sides[0] + sides[1] - sides[2], rel=1e-6)

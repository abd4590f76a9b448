"""Every sum and division that Splits prints is worked out again, exactly, from its own digits."""

import re
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import xgboost

import gbviz
from gbviz.explain.audit import Flag, audit
from gbviz.explain.splits.candidates import problem_of, search_node
from gbviz.explain.splits.evaluation import evaluate_split
from gbviz.explain.stages.recorder import history_of
from gbviz.io.importers import import_model
from gbviz.model.data.dataset import Dataset
from gbviz.model.edits import Split
from gbviz.model.settings import Settings
from gbviz.text.numbers import NUMBER, plain
from gbviz.text.splits import curve_mark, rank_text, why_leaf
from gbviz.text.splits.sums import gain_sum, leaf_account, leaf_similarity, similarity_key
from gbviz.training.fit import fit_all
from gbviz.training.replay.tree_problem import tree_problem
from gbviz.utils.errors import GbvizError
from tests.explain.splits.test_breaches import data_for, rows

NEWTON = {"gain": "newton", "l2_regularization": 1.5}
SIGNS = {"monotonic_cst": {"a": 1, "c": -1}}


def assert_true(equation):
    """The left side, rounded to the last digit of the right, is the right."""
    left, right = equation.partition(", held")[0].split(" = ")[-2:]
    left = re.sub(r"^(left|right|parent|similarity) ", "", left)
    python = NUMBER.sub(lambda number: f"F('{plain(number[0])}')", left)
    python = python.replace("−", "-").replace("×", "*").replace("²", "**2")
    answer = Decimal(plain(right))
    unit = Fraction(10) ** answer.as_tuple().exponent
    assert abs(eval(python, {"F": Fraction}) - Fraction(answer)) <= unit / 2, equation


def searches(X, y, weights=None, tree=1, **chosen):
    data = Dataset.from_arrays(X, y, None, weights)
    chosen = {"n_estimators": 2, "max_depth": 3} | chosen
    problem = tree_problem(fit_all(data, Settings.of(data.target.task, **chosen)), data, tree)
    return [search_node(problem, node) for node in range(problem.tree.n_nodes)]


@pytest.mark.parametrize(
    ("classes", "scale", "weight", "chosen"),
    [
        (0, 1, None, {}),
        (0, 1e-7, None, SIGNS),
        (0, 1e9, 1e6, NEWTON),
        (0, 1, 1e-9, NEWTON | {"l2_regularization": 0.0}),
        (0, 1, 1, NEWTON | SIGNS),
        (0, 1, 1, {"loss": "absolute_error", "l2_regularization": 2.0} | SIGNS),
        (2, 1, 1, NEWTON | SIGNS),
        (2, 1, None, {"class_weight": "balanced"} | SIGNS),
        (3, 1, None, NEWTON),
        (3, 1, 1, {}),
    ],
)
@pytest.mark.parametrize("sign", [1, -1])
def test_shown_arithmetic_is_true_to_its_last_digit(classes, scale, weight, chosen, sign):
    X, y = rows(150, classes, gaps=True)
    weights = weight and weight * np.random.default_rng(1).choice([0, 0.3, 1, 7], len(y))
    for search in searches(X, y * scale, weights, **chosen):
        if search.own is None:
            assert_true(leaf_account(search, 4 - round(np.log10(scale)), sign).sum)
            assert_true(leaf_similarity(search, sign))
            continue
        curve = search.curve_of(0)
        for split in search.own, *(curve.split(cut, 0) for cut in curve.possible[::9]):
            evaluation = evaluate_split(search, split)
            (text, _), working = gain_sum(search, evaluation, sign)
            for equation in filter(None, [text, *working.split(" · ")]):
                if not (equation.endswith("≈ 0") and scale != 1):  # far below the last digit
                    assert_true(equation)
            shown = Decimal(plain(text.rpartition(" = ")[2]))
            unit = 10.0 ** shown.as_tuple().exponent
            assert float(shown) == pytest.approx(evaluation.gain, abs=2 * unit)


def test_a_courses_example():
    X, y = pd.DataFrame({"dose": [10, 20, 25, 35]}), np.array([-10.0, 7, 8, -7])
    root, low, *_ = searches(X, y, tree=0, gain="newton", l2_regularization=1.0)
    (text, legend), working = gain_sum(root, evaluate_split(root, root.own), -1)
    assert text == "45.1250 + 22.5625 − 0.0000 = 67.6875"
    assert legend == "similarity left + right − parent = gain"
    assert working.startswith("left (−9.5)² / (1 + 1) = 45.1250 · right 9.5² / (3 + 1) = 22.5625")
    assert leaf_account(low, 2, -1).sum == "−9.5 / (1 + 1) = −4.75"
    assert leaf_account(low, 2, 1).sum == "9.5 / (1 + 1) = 4.75"
    assert similarity_key(root, 1).endswith("G = Σ residual, H = rows, λ = 1")


def test_an_imported_models_sums_are_xgboosts_own():
    X, y = rows(300, 2)
    weights = np.arange(300) % 4 / 2
    library = xgboost.XGBClassifier(n_estimators=3, max_depth=2, n_jobs=1, tree_method="exact")
    model = import_model(library.fit(X, y, sample_weight=weights))
    data = Dataset(model.features, model.target, X.to_numpy(), y * 1.0, 300, None, weights, "w")
    search = search_node(tree_problem(model, data, 2), 0)
    evaluation, tree = evaluate_split(search, search.own), model.trees[2]
    assert evaluation.left.hessian == pytest.approx(tree.cover[tree.left[0]], rel=1e-5)
    shown = float(gain_sum(search, evaluation)[0].sum.rpartition(" ")[2])
    assert shown == pytest.approx(tree.gain[0], rel=1e-3)
    assert "H = Σ p(1 − p), both weighted, λ = 1" in similarity_key(search, 1)
    table = gbviz.split_candidates(library, X, y, 2, sample_weight=weights)
    assert table["gain"][0] == pytest.approx(tree.gain[0], rel=1e-4)
    leaf = search_node(tree_problem(model, data_for(model, X, y), 2), tree.n_nodes - 1)
    assert_true(leaf_account(leaf, 4, 1).sum)


def test_the_hessian_of_several_classes_has_its_own_name():
    assert "H = Σ |p − y|" in similarity_key(searches(*rows(60, 3), **NEWTON)[0], 1)
    assert "Σ p(1 − p)" in leaf_account(searches(*rows(60, 3))[-1], 4, 1).legend


def test_bounds_and_the_step_limit_are_named():
    found = searches(*rows(300), max_depth=4, **NEWTON, **SIGNS)
    leaves = [leaf_account(search, 4, 1) for search in found if search.own is None]
    assert any(", held at" in text and "monotonic constraint" in why for text, why in leaves)
    sums = [gain_sum(s, evaluate_split(s, s.own))[0] for s in found if s.own]
    assert any("− lost to bounds = gain" in legend for _, legend in sums)
    X, y = pd.DataFrame({"a": np.arange(40.0)}), np.r_[np.zeros(39), 50.5]
    text, why = leaf_account(searches(X, y, tree=0, loss="poisson", learning_rate=1)[2], 2, 1)
    assert text == "−49.2375 / 1.2625 = −39.00, held at −2.00"
    assert why.endswith("held by the limit of 2 on one tree's step")


def test_pruning_and_limits_explain_themselves():
    X = pd.DataFrame({"a": [0, 0, 1, 1] * 5, "b": [0, 1, 0, 1] * 5})
    y = (X.a ^ X.b) + 0.1 * X.a + 0.01
    root, *_ = searches(X, y, tree=0, min_split_gain=1.0, gain="newton")
    kept = "the winner; under min_split_gain 1, kept for a stronger split below"
    assert rank_text(root, evaluate_split(root, root.own)) == kept
    (root,) = searches(X, y, tree=0, min_split_gain=1.0, max_depth=1)
    assert why_leaf(root) == "It was pruned: its best gain, 0.0500, is under min_split_gain 1."
    assert curve_mark(root, root.curves[0]) == "pruned"
    (root,) = searches(X, y, tree=0, gain="newton", min_child_weight=11.0)
    assert why_leaf(root).endswith("an H under min_child_weight 11.")
    refused = evaluate_split(root, root.curves[0].split(0, 0))
    assert rank_text(root, refused).endswith("a side's H is under min_child_weight 11")
    (root,) = searches(X[["a"]], y, tree=0, monotonic_cst={"a": -1})
    assert why_leaf(root).endswith("would break a constraint.")
    assert curve_mark(root, root.curves[0]) == "breaks a constraint"


def test_every_candidates_refusal_is_that_of_its_curve():
    X, y = rows(120, 2, gaps=True)
    chosen = {"min_child_weight": 2.0, "min_samples_leaf": 3, "max_bins": 32}
    for search in searches(X, y, np.arange(120) % 3, **NEWTON, **SIGNS, **chosen)[:5]:
        for line in search.table(refused=True)[::3].itertuples():
            split = Split(line.feature, line.threshold, (), line.missing_left)
            assert evaluate_split(search, split).refusal == line.refused


def test_candidates_need_the_weights_and_equal_repeated_rows():
    X, y = rows(80)
    X["w"], X["o"] = np.arange(80) % 4, np.linspace(-1, 1, 80)
    y, chosen = np.exp(y).round(), {"loss": "poisson", "offset": "o", "n_estimators": 3, **NEWTON}
    model = gbviz.train(X, y, sample_weight="w", **chosen)
    again = X.index.repeat(X.w)
    many, their_y = X.loc[again].drop(columns="w"), y[again]
    expected = gbviz.split_candidates(gbviz.train(many, their_y, **chosen), many, their_y, 2, 1)
    assert set(expected["feature"]) == set("abc")
    bare = X.drop(columns="w")
    for table, weights in (X, None), (X, "w"), (X, X.w.to_numpy()), (bare, X.w.to_numpy()):
        found = gbviz.split_candidates(model, table, y, 2, 1, sample_weight=weights)
        np.testing.assert_allclose(found["gain"], expected["gain"], atol=1e-10)
    with pytest.raises(GbvizError, match="without the weights 'w'"):
        gbviz.split_candidates(model, bare, y)


@pytest.mark.parametrize(
    "chosen", [{}, {"loss": "poisson", "gain": "newton", "min_child_weight": 0.0}]
)
def test_the_audit_weights_test_rows_as_the_split_does_at_any_scale(chosen):
    X, y = rows(400)
    y, weights = np.exp(y).round().to_numpy(copy=True), np.arange(400) % 4.0
    X = X.assign(o=np.linspace(-1, 1, 400))
    y[300:], flags = y[300:].max() - y[300:], []  # the test rows disagree
    for scale in 1, 2.0**-20, 2.0**20:
        whole = Dataset.from_arrays(X, y, "regression", weights * scale, "o")
        data = Dataset(whole.features, whole.target, whole.X, y, 300, None, whole.weights, "w")
        history = history_of(fit_all(data, Settings(n_estimators=3, **chosen)), data)
        found = audit(history)
        for tree, node, test_gain in zip(found.tree, found.node, found.test_gain, strict=True):
            search = search_node(problem_of(history, int(tree)), int(node))
            assert evaluate_split(search, search.own).test_gain == pytest.approx(test_gain)
        flags.append(found.flags.tolist())
    assert flags[0] == flags[1] == flags[2]
    assert Flag.HURTS in flags[0]

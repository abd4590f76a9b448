"""The built-in lessons' questions, and their numbers against XGBoost and scikit-learn."""

import json
import math
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import xgboost
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.ensemble import (
    AdaBoostClassifier,
    GradientBoostingClassifier,
    GradientBoostingRegressor,
)

from gbviz.model.settings import Settings
from gbviz.state.document import Document
from gbviz.state.focus import Focus
from gbviz.state.lessons.arithmetic import worked_out
from gbviz.state.lessons.facts import evaluated, filled
from gbviz.state.lessons.lesson import LessonStep, builtin_lessons, read_lesson
from gbviz.state.lessons.marking import mark, right_choices, solve
from gbviz.state.lessons.round_facts import ROUND_FACTS
from gbviz.state.run import make_run
from gbviz.state.snapshot import FollowedRow, Snapshot
from gbviz.utils.errors import GbvizError
from gbviz.utils.progress import no_progress

STEPS = {path.stem.partition("-")[2]: read_lesson(path).steps for path in builtin_lessons()}
ASKING = {
    f"{name}-{number}": step
    for name, steps in STEPS.items()
    for number, step in enumerate(steps, 1)
    if step.ask
}


def shown(step):
    source = step.source(no_progress)
    *_, run = make_run(Document(source, Settings.of(source.dataset.target.task, **step.settings)))
    focus = Focus(**step.focus_on(run), flipped=True)
    return Snapshot(run, focus, FollowedRow.of(run, focus))


def values(snapshot, *facts):
    return [evaluated(f"{{{fact}}}", snapshot).value for fact in facts]


@pytest.mark.parametrize("step", ASKING.values(), ids=ASKING)
def test_the_shown_answer_is_right_and_each_foreseen_mistake_gets_its_own_reason(step):
    ask, snapshot = step.ask, shown(step)
    solution = solve(ask, snapshot)
    if ask.number:
        assert mark(ask, solution.text, snapshot).is_right
        for mistake in ask.mistakes:
            marking = mark(ask, evaluated(mistake.number, snapshot).text, snapshot)
            assert not marking.is_right
            if marking.is_attempt:  # else it is also the right answer, rounded
                assert marking.reason == filled(mistake.why, snapshot)
    elif ask.choices:
        [right] = right_choices(ask, snapshot)
        assert solution.text == ask.choices[right].text
        for at, choice in enumerate(ask.choices):
            reason = "Right." if at == right else filled(choice.why, snapshot)
            assert mark(ask, at, snapshot).reason == reason
    else:
        assert mark(ask, None, snapshot.looking(**solution.look)).is_right
        key = "row" if ask.click == "row" else "node"
        count = snapshot.data.n_rows if key == "row" else snapshot.tree.n_nodes
        markings = [mark(ask, None, snapshot.looking(**{key: at})) for at in range(count)]
        assert sum(marking.is_right for marking in markings) <= 2
        assert {filled(m.why, snapshot)[:12] for m in ask.mistakes} <= {
            marking.reason[:12] for marking in markings
        }
        assert "Not yet." not in [marking.reason for marking in markings]


def test_the_manuals_question_has_its_answer(tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "teaching.md").read_text(encoding="utf-8")
    [example] = [block for block in re.findall(r"(?s)```toml(.*?)```", page) if "ask" in block]
    (tmp_path / "own.toml").write_text(example, encoding="utf-8")
    [step] = read_lesson(tmp_path / "own.toml").steps
    assert solve(step.ask, shown(step)).text == "−320"
    assert mark(step.ask, "-640", shown(step)).reason == "That is their sum."


def test_boosting_by_hand_is_scikit_learns():
    snapshot = shown(STEPS["by-hand"][-1])
    model = GradientBoostingRegressor(n_estimators=2, max_depth=1, learning_rate=0.5)
    model.fit(snapshot.data.X, snapshot.data.y)
    first, second = model.staged_predict(snapshot.data.X)
    assert values(snapshot, "prediction:1@5", "prediction:2@0", "residual:1@4") == pytest.approx(
        [first[5], second[0], snapshot.data.y[4] - first[4]]
    )
    assert values(snapshot.looking(stage=2), "prediction_at:8") == pytest.approx(
        model.predict([[8]])
    )


def test_log_odds_are_scikit_learns():
    snapshot = shown(STEPS["classes"][0])
    X = snapshot.data.X
    model = GradientBoostingClassifier(n_estimators=1, max_depth=1, learning_rate=0.4)
    model.fit(X, snapshot.data.y)
    leaf = model.estimators_[0, 0].predict(X)
    assert values(snapshot, "raw_score:1@6", "probability:1@6", "leaf:1@0") == pytest.approx(
        [model.decision_function(X)[6], model.predict_proba(X)[6, 1], leaf[0]]
    )


@pytest.mark.parametrize("step", [each for s in STEPS["xgboost"][2:] for each in (s, s.revealed)])
def test_every_tree_of_the_lesson_on_xgboost_is_xgboosts(step):
    snapshot = shown(step)
    ours, data = snapshot.model.settings, snapshot.data
    parameters = {
        "objective": "binary:logistic" if data.target.classes else "reg:squarederror",
        "max_depth": ours.max_depth,
        "lambda": ours.l2_regularization,
        "gamma": ours.min_split_gain,
        "eta": 1,
    }
    booster = xgboost.train(parameters, xgboost.DMatrix(data.X, data.y), 1)

    def compare(theirs, node):
        assert snapshot.tree.is_leaf(node) == ("leaf" in theirs)
        fact, value = ("node_value", "leaf") if "leaf" in theirs else ("gain", "gain")
        assert values(snapshot, f"H:{node}", f"{fact}:{node}") == pytest.approx(
            [theirs["cover"], theirs[value]], rel=1e-5
        )
        sides = snapshot.tree.left[node], snapshot.tree.right[node]
        for child, side in zip(theirs.get("children", ()), sides, strict=False):
            compare(child, side)

    compare(json.loads(booster.get_dump(with_stats=True, dump_format="json")[0]), 0)
    defaults = json.loads(xgboost.train({}, xgboost.DMatrix(data.X, data.y), 1).save_config())
    defaults = defaults["learner"]["gradient_booster"]["tree_train_param"]
    assert (defaults["lambda"], defaults["min_child_weight"]) == ("1", "1")


def test_adaboosts_errors_says_and_votes_are_scikit_learns():
    snapshot = shown(STEPS["adaboost"][0])
    X, y = snapshot.data.X, snapshot.data.y
    model = AdaBoostClassifier(n_estimators=3, random_state=0).fit(X, y)
    for stage, answers in enumerate(model.staged_predict(X), 1):
        facts = (f"{name}:{stage}" for name in ("tree_error", "tree_weight", "wrong_rows"))
        theirs = model.estimator_errors_[stage - 1], model.estimator_weights_[stage - 1]
        assert values(snapshot, *facts) == pytest.approx([*theirs, (answers != y).sum()], rel=1e-5)


@pytest.mark.parametrize(("index", "ends"), [(2, (1, 4, None)), (3, (1, 30, 300))])
def test_the_sliders_of_the_fan_trade_bias_for_variance(index, ends):
    """As claims, these refits would hold up the text at every move. They span 30 seeds."""
    step = STEPS["bias-variance"][index]
    least, middle, most = (
        values(
            shown(replace(step, settings=step.settings | {step.slider: end})), "bias", "variance"
        )
        for end in ends
    )
    assert least[0] > middle[0]
    assert most[1] > middle[1]
    assert 1.5 * sum(middle) < min(sum(least), sum(most))


def test_an_answer_from_the_printed_figures_counts_only_while_the_working_is_true():
    step = STEPS["classes"][0]
    snapshot = shown(step)
    ask = replace(step.ask, number="1000 * ln(4)", working="1000 * {raw_score:0}", mistakes=())
    printed = f"{1000 * float(filled('{raw_score:0}', snapshot)):.3f}"
    assert printed != "1386.294"
    assert [mark(ask, typed, snapshot).is_right for typed in (printed, "1386.294")] == [True, True]
    assert not mark(replace(ask, number="1000 * ln(5)"), printed, snapshot).is_right


@pytest.mark.parametrize("data", ["penguins", "diabetes", "circles"])
@pytest.mark.parametrize("method", ["gradient_boosting", "random_forest", "adaboost"])
def test_every_fact_of_a_round_has_a_text_for_any_model(data, method):
    snapshot = shown(LessonStep(data=data, settings={"method": method, "n_estimators": 2}))
    arguments = {"value": snapshot.data.features[0].name, "prediction_at": "1"}
    for stage in (0, 2):
        for name in ROUND_FACTS:
            for row in ("", "@3", "@999999"):
                text = filled(
                    f"{{{name}:{arguments.get(name, '')}{row}}}", snapshot.looking(stage=stage)
                )
                assert text
                assert "nan" not in text


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text("0123456789+-*/^(). eln×²", max_size=30))
def test_any_arithmetic_gives_a_number_or_a_clear_refusal(text):
    try:
        assert not math.isinf(worked_out([text], []))
    except GbvizError as error:
        assert str(error).startswith("arithmetic is")


def test_arithmetic_keeps_the_usual_order():
    assert worked_out(["−", "² / 2 + 2 ^ 3 ^ 0 × sqrt(abs(", "))"], [-3, -16]) == 3.5
    assert np.isnan([worked_out([text], []) for text in ("1 / 0", "9^9^9^9", "ln(-1)")]).all()

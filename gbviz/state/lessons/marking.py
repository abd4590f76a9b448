"""Whether the answer to a step's question is right for the live model, and if not, why."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from gbviz.state.focus import FocusChanges
from gbviz.state.lessons.fact import Fact
from gbviz.state.lessons.facts import agree, as_printed, evaluated, filled, holds
from gbviz.state.lessons.lesson import LessonStep
from gbviz.state.lessons.question import Ask
from gbviz.state.lessons.wording import subject
from gbviz.state.snapshot import Snapshot
from gbviz.text.answers import Marking, check_answer
from gbviz.text.numbers import value_text
from gbviz.utils.progress import Progress, no_progress

NO_ANSWER = "With your changes, this question has no answer. Reset brings it back."
_RIGHT = Marking(True, "Right.")


class Solution(NamedTuple):
    text: str
    look: FocusChanges  # what to click, if anything


def as_answered(step: LessonStep, shown: Snapshot) -> Snapshot:
    """What the step's question is about, with the click that answers it."""
    assert step.ask is not None
    if step.follows is not None:
        step = replace(step, follows=[*step.follows, step.ask.click.replace("leaf", "node")])
    return subject(step, shown)


def mark(ask: Ask, given: str | int | None, snapshot: Snapshot) -> Marking:
    """`given` is the typed text or the choice's position. A click is in the snapshot's focus."""
    if ask.number:
        return _mark_number(ask, str(given), snapshot)
    if ask.choices:
        assert isinstance(given, int)
        if not (right := right_choices(ask, snapshot)):
            return Marking(False, NO_ANSWER, is_attempt=False)
        return _RIGHT if given in right else _wrong(ask, ask.choices[given].why, snapshot)
    node = snapshot.focus.node
    if ask.click in ("leaf", "node") and node is None:
        return Marking(False, "The question is about another tree.", is_attempt=False)
    if ask.click == "leaf" and node is not None and not snapshot.tree.is_leaf(node):
        return Marking(False, "That is a split. A leaf asks nothing more.", is_attempt=False)
    if holds(ask.when, snapshot):
        return _RIGHT
    reasons = (each.why for each in ask.mistakes if holds(each.when, snapshot))
    return _wrong(ask, next(reasons, ""), snapshot)


def right_choices(ask: Ask, snapshot: Snapshot) -> list[int]:
    return [at for at, each in enumerate(ask.choices) if each.when and holds(each.when, snapshot)]


def solve(ask: Ask, snapshot: Snapshot, progress: Progress = no_progress) -> Solution | None:
    """A right answer, if the model has one. What has been clicked is tried first."""
    if ask.number:
        answer = _answer(ask, snapshot)
        return answer and Solution(answer.text, {})
    if ask.choices:
        texts = [filled(ask.choices[at].text, snapshot) for at in right_choices(ask, snapshot)]
        return Solution(" or ".join(texts), {}) if texts else None
    for candidate in _clickable(ask.click, snapshot):
        progress(0)  # so that a long search can be called off
        if holds(ask.when, snapshot.looking(**candidate.look)):
            return candidate
    return None


def _clickable(kind: str, snapshot: Snapshot) -> Iterator[Solution]:
    focus = snapshot.focus
    if kind == "row":
        for row in (focus.row, *map(int, snapshot.history.sample)):
            yield Solution(_row_by_place(snapshot, row), {"row": row, "typed": None})
    elif kind == "feature":
        features = snapshot.model.features
        for at in sorted(range(len(features)), key=lambda at: at != focus.feature):
            yield Solution(features[at].name, {"feature": at})
    elif snapshot.stage:
        for node in sorted(range(snapshot.tree.n_nodes), key=lambda node: node != focus.node):
            if snapshot.tree.is_leaf(node):
                name = f"the leaf that holds {{node_value:{node}}}"
                yield Solution(filled(name, snapshot), {"node": node})
            elif kind == "node":
                yield Solution(filled(f"{{rule:{node}}}", snapshot), {"node": node})


def _row_by_place(snapshot: Snapshot, row: int) -> str:
    """Where a picture can show every feature, a dot is found by them and not by its number."""
    features = snapshot.data.features
    if len(features) > 2:
        return snapshot.row_name(row)
    values = zip(features, snapshot.data.X[row], strict=True)
    return "the row with " + " and ".join(f"{f.name} = {value_text(f, x, 4)}" for f, x in values)


def _answer(ask: Ask, snapshot: Snapshot) -> Fact | None:
    answer = evaluated(ask.number, snapshot)
    return None if isinstance(answer.value, str) or math.isnan(answer.value) else answer


def _mark_number(ask: Ask, typed: str, snapshot: Snapshot) -> Marking:
    if (answer := _answer(ask, snapshot)) is None:
        return Marking(False, NO_ANSWER, is_attempt=False)
    working = ask.working or ask.number
    does_work = agree(evaluated(working, snapshot).value, answer.value)
    slips = ((evaluated(each.number, snapshot).value, each.why) for each in ask.mistakes)
    marking = check_answer(
        typed,
        float(answer.value),
        [(value, why) for value, why in slips if not isinstance(value, str)],
        also=[as_printed(each, snapshot) for each in (ask.number, *[working] * does_work)],
        digits=ask.digits,
        is_share=answer.text.endswith("%"),
        scale=min(1.0, 10.0 ** (3 - snapshot.display.decimals)),
        hint=ask.hint,
    )
    return replace(marking, reason=filled(marking.reason, snapshot))


def _wrong(ask: Ask, why: str, snapshot: Snapshot) -> Marking:
    return Marking(False, filled(why or f"Not yet. {ask.hint}".strip(), snapshot))

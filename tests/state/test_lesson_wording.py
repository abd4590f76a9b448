"""No built-in step turns false unannounced when the learner looks elsewhere or drags."""

import re
from dataclasses import replace
from functools import lru_cache

import pytest

from gbviz.state.lessons import other_settings
from gbviz.state.lessons.arithmetic import worked_out
from gbviz.state.lessons.facts import evaluated, filled
from gbviz.state.lessons.lesson import LessonStep, builtin_lessons, read_lesson
from gbviz.state.lessons.marking import as_answered, mark, solve
from gbviz.state.lessons.wording import wording
from gbviz.state.run import finished_run
from gbviz.utils.progress import no_progress
from tests.state.test_lesson_seeds import LARGE_TABLE_CELLS, snapshot_of

LESSONS = {path.stem: read_lesson(path) for path in builtin_lessons()}
NUMBER = r"\(?[−+]?\d[\d.]*\)?"
EQUATION = re.compile(rf"({NUMBER} [×−+] {NUMBER}) = ([−+]?\d+(?:\.\d+)?)")


@pytest.fixture(autouse=True)
def _steps_share_their_runs(monkeypatch):
    monkeypatch.setattr(other_settings, "finished_run", lru_cache(16)(finished_run))


def slides(lesson):
    """Each step, before and after its answer, with its data. Large tables get few trees."""
    sources = {}
    for asking in lesson.steps:
        if (key := repr(asking.data_key)) not in sources:
            sources[key] = asking.source(no_progress)
        for step in (asking, asking.revealed) if asking.ask else (asking,):
            if sources[key].dataset.X.size > LARGE_TABLE_CELLS:
                step = replace(step, settings=step.settings | {"n_estimators": 3})
            yield step, sources[key]


def other_looks(own):
    last, rows = own.history.last_stage, own.data.n_rows
    for stage in {0, own.stage - 1, own.stage + 1, last} - {-1, own.stage, last + 1}:
        yield "stage", own.looking(stage=stage, node=None)
    for row in {0, rows // 2, rows - 1} - {own.focus.row}:
        yield "row", own.looking(row=row)
    for node in range(min(own.tree.n_nodes, 3) if own.stage else 0):
        yield "node", own.looking(node=node)
    yield "sign", own.looking(flipped=not own.focus.flipped)


def said(written):
    return " ".join([written.text, written.task, written.question, *written.choices])


def replies(step, shown):
    """The answer, and what is said of each wrong one."""
    ask, about = step.ask, as_answered(step, shown)
    slips = [evaluated(each.number, about).text for each in ask.mistakes if each.number]
    wrong = [*slips, "987"] if ask.number else range(len(ask.choices))
    return solve(ask, about).text, [mark(ask, given, about) for given in wrong]


@pytest.mark.parametrize("lesson", LESSONS.values(), ids=LESSONS)
def test_looking_elsewhere_changes_only_the_words_that_were_written_to_follow(lesson):
    for whole, source in slides(lesson):
        step, own = replace(whole, claims=[]), snapshot_of(whole, source)
        first = wording(step, own)
        assert (first.claims_hold, first.has_moved_on) == (True, False), first.text
        for moved, shown in other_looks(own):
            now = wording(step, shown)
            assert now.claims_hold, now.text
            if moved in step.follows:  # one fact that moves would be at odds with one that stays
                assert not re.search(r"\{[^}]*[:@]\d|:end|:best", step.text)
                continue
            assert said(now) == said(first)
            if moved == "stage":
                assert now.has_moved_on or step.play
            elif moved == "row" and filled(step.text, shown) != first.text:
                assert now.has_moved_on
            if step.ask and not (step.ask.click and moved == "row"):
                assert replies(step, shown) == replies(step, own)


@pytest.mark.parametrize("lesson", LESSONS.values(), ids=LESSONS)
def test_the_claims_hold_at_every_stop_and_a_goal_is_met_only_at_some(lesson):
    for step, source in slides(lesson):
        if not step.stops:
            continue
        if "{bias}" in step.text:  # the refits of each stop take too long
            step = replace(step, text="")
        done = []
        for stop in step.stops:
            moved = replace(step, settings=step.settings | {step.slider: stop})
            written = wording(step, snapshot_of(moved, source))
            assert (written.claims_hold, written.has_moved_on) == (True, False), written.text
            done.append(written.task_done)
        if step.goal:
            assert any(done)
            assert not wording(step, snapshot_of(step, source)).task_done


def test_printed_arithmetic_adds_up():
    steps = [each for name in ("02-boosting", "03-by-hand") for each in slides(LESSONS[name])]
    texts = [filled(step.text, snapshot_of(step, source)) for step, source in steps]
    equations = EQUATION.findall(" ".join(texts))
    assert len(equations) == 3
    for left, right in equations:
        last_digit = 10.0 ** -len(right.partition(".")[2])
        assert abs(worked_out([f"{left} - ({right})"], [])) <= last_digit / 2


def test_the_depth_that_the_task_accepts_has_the_least_error():
    step = LESSONS["07-bias-variance"].steps[2]
    source, sums = step.source(no_progress), {}
    for depth in (3, 4, 5):
        shown = snapshot_of(replace(step, settings=step.settings | {"max_depth": depth}), source)
        sums[evaluated("{bias} + {variance}", shown).value] = wording(step, shown).task_done
    assert [sums[each] for each in sorted(sums)] == [True, False, False]


def test_without_follows_the_facts_follow_the_shown_stage_and_a_gap_is_announced():
    step = LessonStep(text="{stage}: {rule:0}", stage=1, settings={"n_estimators": 2})
    own = snapshot_of(step, step.source(no_progress))
    later, start = (wording(step, own.looking(stage=stage)) for stage in (2, 0))
    assert (later.text[:2], later.claims_hold, later.has_moved_on) == ("2:", True, False)
    assert (start.text, start.claims_hold) == ("0: –", False)


@pytest.mark.parametrize(
    ("typed", "is_right"),
    [("1", False), ("1.4", False), ("1.39", True), ("1.3863", True), ("1.386294", True)],
)
def test_a_rounded_answer_needs_three_digits(typed, is_right):
    step = LESSONS["10-classes"].steps[0]
    marking = mark(step.ask, typed, snapshot_of(step, step.source(no_progress)))
    assert (marking.is_right, "3 significant digits" in marking.reason) == (is_right, not is_right)

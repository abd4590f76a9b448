"""Lessons that users write: their own table, the residual's sign, the slider and questions."""

import re
from pathlib import Path

import pytest
from PySide6.QtCore import QPoint, QPointF, QSettings, Qt

from gbviz.gui.lessons.cues import check_views
from gbviz.state.lessons.lesson import read_lesson
from gbviz.state.lessons.marking import NO_ANSWER
from gbviz.utils.errors import GbvizError
from tests.gui.driver import click, press, type_into

TABLE = '''
table = """
water,height
1,9
2,14
3,22
4,33
5,41
6,37
7,40
8,44
"""
target = "height"
test_share = 0
settings = { n_estimators = 2, max_depth = 1, learning_rate = 0.5 }
'''


@pytest.fixture
def write(tmp_path):
    def write(*steps):
        path = tmp_path / "own.toml"
        path.write_text('title = "Own"\n' + "".join(f"[[step]]\n{s}\n" for s in steps), "utf-8")
        return path

    return write


def started(window, path):
    assert window.lessons.start(path) is window
    window.controller.settle()
    return window.lessons.bar


def test_a_lessons_table_and_test_share_are_carried_on_and_are_nobodys_work(open_window, write):
    text = 'text = "{train_rows} rows"'
    path = write(TABLE + text, "test_share = 0.25\n" + text, text, 'data = "diabetes"\n' + text)
    window = open_window(n_estimators=1)
    bar = started(window, path)
    assert (bar.text.text(), window.files.work.unsaved()) == ("8 rows", "")
    started(window, path)  # in the same window
    for rows in (6, 6, 354):
        press(window, Qt.Key.Key_PageDown)
        assert bar.text.text() == f"{rows} rows"


@pytest.mark.parametrize("has_chosen", [False, True])
def test_a_lessons_sign_gives_way_to_the_users_choice(open_window, write, tmp_path, has_chosen):
    preferences = QSettings(str(tmp_path / "a.ini"), QSettings.Format.IniFormat)
    if has_chosen:
        preferences.setValue("flipped", False)
    window = open_window(n_estimators=1, preferences=preferences)
    path = write(TABLE + 'text = "a"', 'residual = "actual − prediction"\ntext = "b"', 'text = "c"')
    started(window, path)
    signs = []
    for _ in range(3):
        signs.append(window.session.focus.flipped)
        press(window, Qt.Key.Key_PageDown)
    assert (signs, window.session.focus.flipped) == ([False, True, True], not has_chosen)
    assert preferences.value("flipped") == (False if has_chosen else None)


@pytest.mark.parametrize("live", [True, False])
def test_the_slider_works_on_a_slide_and_the_text_follows(open_window, write, live):
    slider = 'slider = "learning_rate"\nstops = [0.25, 0.5, 1]\nstage = 1\ntext = "{step}"'
    window = open_window(n_estimators=1)
    window.session.live = live
    bar = started(window, write(TABLE + slider, 'text = "b"'))
    press(window, Qt.Key.Key_F5)
    assert bar.text.text() == "−7.5"  # half of 15 − 30
    control = bar.slider.control.slider
    click(control, QPoint(control.width() - 3, 5))
    assert bar.text.text() == "−15"
    press(window, Qt.Key.Key_PageDown)
    assert not bar.slider.isVisible()
    assert window.session.document.settings.learning_rate == 0.5
    press(window, Qt.Key.Key_F5)


NUMBER = """
residual = "actual - prediction"
stage = 1
view = "stepper"
text = "a<b: row {row} has {value:water}."
[step.ask]
question = "Its step?"
number = "{step}"
hint = "It starts at {prediction:0}."
mistakes = [{ number = "{leaf}", why = "Multiply by {setting:learning_rate}." }]
reveal = { text = "Now {prediction}.", stage = 2, view = "tree" }
"""


def test_a_number_is_marked_by_the_live_model_and_only_the_right_one_reveals(open_window, write):
    window = open_window(n_estimators=1)
    bar = started(window, write(TABLE + NUMBER, 'text = "b"'))
    answers, session, height = bar.answers, window.session, bar.height()
    assert "a&lt;b" in bar.text.text()
    assert (window.focusWidget(), window.panel.isVisible()) == (answers.field, False)
    for typed, reason in [
        ("-15", "✗ Multiply by 0.5."),
        ("7.5", "✗ The size is right, but the sign is wrong."),
        ("3", "✗ Not yet. It starts at 30."),
        ("many", "Type a number, such as −2.5, 1/3 or 40%."),
    ]:
        type_into(answers.field, typed)
        assert (answers.remark.text(), answers.field.selectedText()) == (reason, typed)
        assert (session.focus.stage, session.focus.hides_answers) == (1, True)
    session.look(row=7)
    type_into(answers.field, "4,5")  # half of 39 − 30
    assert answers.remark.text() == "✓ Right: +4.5"
    assert (session.focus.stage, session.focus.row, session.focus.hides_answers) == (2, 7, False)
    assert bar.text.text() == f"Now {session.snapshot.followed.response[2, 0]:.3f}."
    assert (bar.height(), window.view("tree").isVisible()) == (height, True)
    click(bar.reset_button)
    assert (answers.field.text(), session.focus.hides_answers) == ("", True)
    press(window, Qt.Key.Key_Escape)
    assert (bar.lesson, session.focus.hides_answers) == (None, False)


def test_a_clicker_shows_the_answer_and_then_goes_on(open_window, write):
    ask = """text = "a"
stage = 1
[step.ask]
question = "At a rate of 1?"
number = "{prediction:0} + 2 × {step}"
reveal = { settings = { learning_rate = 1 }, text = "{prediction}" }"""
    window = open_window(n_estimators=1)
    bar = started(window, write(TABLE + ask, 'text = "{setting:learning_rate}"'))
    assert bar.next_button.text() == "Show answer"
    press(window, Qt.Key.Key_PageDown)
    assert (bar.index, bar.answers.remark.text(), bar.text.text()) == (0, "Answer: 15", "15")
    press(window, Qt.Key.Key_PageDown)
    assert (bar.index, bar.text.text(), bar.answers.isVisible()) == (1, "1", False)


def test_an_answer_that_is_asked_for_before_the_data_has_come_keeps_its_step(open_window, write):
    window = open_window(n_estimators=1)
    window.lessons.start(write(TABLE + "row = 7" + NUMBER))
    window.lessons.bar.turn(1)
    window.controller.settle()
    focus = window.session.focus
    assert (focus.row, focus.stage, focus.hides_answers) == (7, 2, False)
    assert window.lessons.bar.text.text() == "Now 36.333."


def test_the_right_choice_follows_the_model(open_window, write):
    ask = """text = "a"
stage = 1
[step.ask]
question = "Which way?"
choices = [
  { text = "Up & away", when = "{step} > 0", why = "Its residual is {residual:0}." },
  { text = "Down", when = "{step} < 0" },
]"""
    window = open_window(n_estimators=1)
    answers = started(window, write(TABLE + ask)).answers
    click(answers.choices[0])
    assert answers.remark.text() == "✗ Its residual is +21."
    window.session.look(stage=0)
    click(answers.choices[0])
    assert answers.remark.text() == NO_ANSWER
    window.session.look(stage=1, row=7)
    click(answers.choices[0])
    assert answers.remark.text() == "✓ Right: Up & away"


def test_a_click_on_a_leaf_or_on_the_row_that_is_followed_already(open_window, write):
    leaf = """text = "a"
stage = 1
[step.ask]
question = "Row 5's leaf?"
click = "leaf"
when = "{node} == {row_leaf@5}"
mistakes = [{ when = "{node} == {row_leaf}", why = "That is row 0's." }]"""
    row = """text = "a"
stage = 0
view = "residuals"
cues = [["rows_only"]]
ask = { question = "The worst?", click = "row", when = "{miss} == {largest_miss}" }"""
    window = open_window(n_estimators=1)
    bar = started(window, write(TABLE + leaf, row, row + "\nrow = 3"))
    diagram, remark = window.view("tree").diagram, bar.answers.remark
    for node, said in enumerate(["That is a split.", "✗ That is row 0's.", "✓ Right"]):
        click(diagram, (diagram.placed[node].box.topLeft() + QPointF(9, 9)).toPoint())
        assert remark.text().startswith(said)
    press(window, Qt.Key.Key_PageDown)
    plot = window.view("residuals").now
    assert remark.text() == "Click a row below."
    click(
        plot,
        plot.axes.point(
            plot.order.places[0], window.session.snapshot.sample_residuals[0]
        ).toPoint(),
    )
    assert remark.text() == "✓ Right: the row with water = 1"
    press(window, Qt.Key.Key_PageDown)
    press(window, Qt.Key.Key_PageDown)
    assert (remark.text(), window.session.focus.row) == ("Answer: the row with water = 1", 0)


EARLIER = sorted((Path(__file__).parents[1] / "fixtures" / "lessons").glob("*.toml"))
QUICK = ("1-boosting", "2-one-prediction", "3-splits", "5-outliers", "manual")


def test_lessons_of_an_earlier_version_still_open_and_play(open_window):
    assert len(EARLIER) == 10
    window = open_window(n_estimators=1)
    for path in EARLIER:
        check_views(lesson := read_lesson(path))
        if path.stem in QUICK:
            bar = started(window, path)
            for step in lesson.steps:
                assert bar.claims_hold, (path.stem, step.claims)
                assert not re.search(r"[{}…]| – ", bar.text.text())
                assert window.view(step.view).isVisible()
                assert not (window.notice.isVisible() and window.notice.is_problem)
                press(window, Qt.Key.Key_PageDown)
            assert (bar.lesson, window.session.focus.flipped) == (None, False)


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ('residual = "y - f"', "residual is 'actual - prediction' or"),
        ("test_share = 0.3", "does not apply to demo"),
        ('data = "diabetes"\ntest_share = 1.5', "test_share must be from 0 to below 1"),
        ('data = "demo"\ntable = "a,b"', "takes the place of data"),
        ('table = " "', "is CSV text"),
        ('slider = "rate"', "slider must be one of method, n_estimators"),
        ('slider = "loss"\nstops = [1, 2]', "a slider of numbers"),
        ('slider = "max_depth"\nstops = [1, 0]', "max_depth"),
        ('follows = ["tree"]', "follows lists any of stage, row, node"),
        ('task = "t"\nuntil = "{leaf}"', "a claim looks like"),
        ('ask = { question = "q", number = "1", digits = 0 }', "digits is from 1 to 6"),
        ("ask = 3", "ask is a table of keys"),
        ('ask = { question = "q" }', "one of number, choices and click"),
        ('ask = { question = "q", number = 3 }', "number cannot be 3"),
        ('ask = { question = "q", number = "{leaf} +" }', "arithmetic is .* not '{leaf} \\+'"),
        ('ask = { question = "q", number = "print(1)" }', "arithmetic is"),
        ('ask = { question = "q", number = "{lef}" }', "{lef} is not one of"),
        ('ask = { question = "q", click = "row" }', "goes with a when"),
        ('ask = { question = "q", choices = ["a", "b"] }', "each of choices is a table"),
        ('ask = { question = "q", choices = [{ text = "a" }, { text = "b" }] }', "a right one"),
        ('ask = { question = "q", number = "1", mistakes = [{ why = "w" }] }', "number and why"),
        ('ask = { question = "q", number = "1", reveal = { data = "sine" } }', "not 'data'"),
        ('ask = { question = "q", number = "1", reveal = { stage = "last" } }', "stage must be"),
        ('ask = { question = "q", number = "1", reveal = { view = "x" } }', "view must be one of"),
    ],
)
def test_a_faulty_key_names_the_cause(write, lines, cause):
    with pytest.raises(GbvizError, match=cause):
        check_views(read_lesson(write(f'text = "a"\n{lines}')))

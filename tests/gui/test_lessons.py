import re
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PySide6.QtCore import Qt
from PySide6.QtGui import QTextDocumentFragment

from gbviz.gui import theme
from gbviz.gui.lessons.cues import check_views
from gbviz.gui.view import View
from gbviz.gui.views.boosting.tree.node_plots import NodePlots
from gbviz.gui.views.boosting.tree.node_text import NodeText
from gbviz.state.lessons.course import lesson_after, number_of
from gbviz.state.lessons.lesson import builtin_lessons, read_lesson, tour_path
from gbviz.state.lessons.marking import NO_ANSWER
from gbviz.state.pins import pin_current
from gbviz.utils.errors import GbvizError
from tests.gui.driver import at, click, drag, press, type_into

LESSONS = builtin_lessons()
LESSON = {path.stem.partition("-")[2]: path for path in LESSONS}


def started(window, path):
    window.lessons.start(path)
    window.controller.settle()
    return window.lessons.bar


def slides(lesson):
    """Each step with its index, and once more after its answer."""
    for index, step in enumerate(lesson.steps):
        yield index, step
        if step.ask:
            yield index, step.revealed


def test_the_menu_lists_the_course_and_each_lesson_leads_to_the_next(open_window):
    window = open_window(n_estimators=1)
    entries = [a.text().replace("&", "").split(maxsplit=1) for a in window.menus["Learn"].actions()]
    listed = [entry for entry in entries if entry and entry[0].isdigit()]
    assert listed == [[str(number_of(path)), read_lesson(path).title] for path in LESSONS]
    bar = started(window, LESSONS[0])
    while not bar.sequel_button.isVisible():
        press(window, Qt.Key.Key_PageDown)
    assert bar.next_button.text() == "Finish"
    click(bar.sequel_button)
    assert (bar.lesson.title, bar.index) == (listed[1][1], 0)
    assert not bar.sequel_button.isVisible()
    assert (lesson_after(tour_path()), lesson_after(LESSONS[-1])) == (LESSONS[0], None)


@pytest.mark.parametrize("path", LESSONS, ids=lambda path: path.stem)
def test_every_step_shows_its_view_with_live_numbers_and_true_claims(open_window, path):
    window = open_window(n_estimators=1)
    tour = started(window, path)
    height = tour.height()
    for index, step in slides(read_lesson(path)):
        text = (
            QTextDocumentFragment.fromHtml(tour.text.text()).toPlainText()
            if step.ask
            else tour.text.text()
        )
        assert (tour.index, tour.height()) == (index, height)
        assert tour.answers.remark.text() != NO_ANSWER
        assert (tour.claims_hold, tour.warning.text()) == (True, ""), (text, step.claims)
        assert not re.search(r"[{}…]| – ", text), text
        assert 2 <= len(re.findall(r"[.?](?: |$)", text)) <= 3 + bool(step.ask), text
        view = window.view(step.view)
        assert view.isVisible()
        assert view.snapshot is window.session.snapshot
        assert view.property("role") == "pointed"
        if step.view == "tuning":  # deep trees overfit the diabetes rows, and pay off in California
            assert (view.sweep.settings(view.sweep.choice).max_depth > 3) == (
                step.data == "california"
            )
        assert not (window.notice.isVisible() and window.notice.is_problem)
        press(window, Qt.Key.Key_PageDown)
    assert not tour.isVisible()


def test_a_question_keeps_to_its_own_tree_and_row(open_window):
    window = open_window(n_estimators=1)
    bar = started(window, LESSON["by-hand"])
    for _ in range(2):
        press(window, Qt.Key.Key_PageDown)
    text = bar.text.text()
    window.session.look(stage=3, row=5)
    window.controller.settle()
    assert (bar.text.text(), "moved on" in bar.warning.text()) == (text, True)
    type_into(bar.answers.field, "-14")
    assert (bar.answers.remark.text(), bar.warning.text()) == ("✓ Right: −14", "")
    assert (window.session.focus.stage, window.session.focus.row) == (1, 0)


def test_a_task_is_done_only_while_its_claim_holds(open_window):
    window = open_window(n_estimators=1)
    bar = started(window, LESSON["gradient"])
    for _ in range(4):
        assert "minus the slope" not in window.view("gradient").sentences.text() or not bar.step.ask
        press(window, Qt.Key.Key_PageDown)
    for rate, start in [(0.25, "Try it:"), (2, "✓ Too long"), (1, "Try it:")]:
        window.session.change(window.session.document.with_setting("learning_rate", rate), "Rate")
        window.controller.settle()
        assert bar.task.text().startswith(start)


def test_a_pruned_split_takes_its_highlight_with_it(open_window):
    window = open_window(n_estimators=1)
    bar, session = started(window, LESSON["xgboost"]), window.session
    while bar.step.slider != "min_split_gain":
        press(window, Qt.Key.Key_PageDown)
    assert session.focus.selection is None
    session.choose_node(2)
    window.controller.settle()
    assert session.focus.selection.count == 4
    session.change(session.document.with_setting("min_split_gain", 500), "Prune")
    window.controller.settle()
    assert (session.snapshot.tree.n_nodes, session.focus.selection) == (1, None)


def test_the_numbers_of_an_earlier_lesson_follow_the_learners_changes(open_window):
    window = open_window()
    tour = started(window, Path(__file__).parents[1] / "fixtures/lessons/2-one-prediction.toml")
    assert "actual value is 0.484." in tour.text.text()
    assert "mean, 0.3493" in tour.text.text()
    type_into(window.view("stepper").picker.number, "1")
    assert "actual value is 0.1568" in tour.text.text()
    assert "no longer hold" in tour.warning.text()
    click(tour.reset_button)
    assert ("0.484" in tour.text.text(), tour.warning.text()) == (True, "")


def test_a_guess_stays_secret_when_presenting_starts_and_stands_beside_the_answer(open_window):
    window = open_window(n_estimators=1)
    started(window, LESSON["splits"])
    view = window.view("split")
    press(window, Qt.Key.Key_F5)
    assert view.inspection.guessing
    drag(view.rows, at(view.rows, -0.5, 0), at(view.rows, 0.5, 0))
    guess = view.inspection.pinned
    press(window, Qt.Key.Key_PageDown)
    assert (view.inspection.guessing, view.inspection.pinned) == (False, guess)
    assert "% of the best gain" in view.caption.text()
    for _ in range(3):
        press(window, Qt.Key.Key_PageDown)
    assert view.inspection.evaluation.test_gain < 0


def test_the_dragged_outlier_makes_a_spike_that_huber_ignores(open_window):
    window = open_window(n_estimators=1)
    tour = started(window, LESSON["outliers"])
    for key in (Qt.Key.Key_F5, Qt.Key.Key_PageDown, Qt.Key.Key_PageDown):
        press(window, key)
    view, data = window.view("fit"), window.session.run.data
    row = window.session.focus.row
    x, y = data.X[row, 0], data.y[row]
    drag(view.panel, at(view.panel, x, y), at(view.panel, x, 7))

    def lift():
        return window.session.run.model.predict(window.session.run.data.X[[row]])[0] - y

    assert lift() > 3
    press(window, Qt.Key.Key_PageDown)
    assert window.session.run.data.y[row] > 6.9
    assert abs(lift()) < 0.3
    assert not view.beats.isVisible()
    assert window.files.work.unsaved() == ""  # the lesson asked for it
    for _ in range(2):
        press(window, Qt.Key.Key_PageUp)
    assert (tour.index, tour.claims_hold, window.session.run.data.y[row]) == (1, True, y)

    press(window, Qt.Key.Key_PageDown)
    drag(view.panel, at(view.panel, x, y), at(view.panel, x, 7))
    for _ in range(2):
        press(window, Qt.Key.Key_PageDown)
    click(tour.sequel_button)
    assert (tour.isVisible(), tour.lesson.title) == (True, "Classes and log-odds")

    started(window, LESSON["outliers"])
    drag(view.panel, at(view.panel, x, y), at(view.panel, x, 7))
    other = window.lessons.start(LESSON["boosting"])  # points that were painted unasked are kept
    assert (window.isFullScreen(), other.isFullScreen(), theme.scale > 1) == (False, True, True)
    other.close()


def test_a_lesson_leaves_the_users_work_alone(open_window):
    window = open_window("diabetes", n_estimators=5)
    pin = pin_current(window.session)
    started(window, LESSON["boosting"])
    assert window.session.document.pins == (pin,)

    window.session.change_source(lambda _: replace(pin.document.source, builtin=None), "Open")
    window.controller.settle()
    document = window.session.document
    other = window.lessons.start(LESSON["one-prediction"])
    other.controller.settle()
    assert other.session.document.source.builtin == "demo"
    assert window.session.document is document
    other.close()


def test_a_lecturers_own_lesson_with_its_own_table(open_window, tmp_path):
    (tmp_path / "cars.csv").write_text(
        "price,age\n" + "".join(f"{30.5 - 2 * n},{n % 9}\n" for n in range(15))
    )
    text = 'title = "<b>Cars"\n[[step]]\ndata = "cars.csv"\ntarget = "price"\n'
    text += 'settings = { max_depth = "full" }\n'
    (tmp_path / "own.toml").write_text(
        text + 'text = "age<30: {train_rows} rows"\n', "utf-8-sig", newline="\r\n"
    )
    window = open_window(n_estimators=1)
    tour = started(window, tmp_path / "own.toml")
    assert (tour.heading.text(), tour.text.text()) == ("<b>Cars · 1 of 1", "age<30: 12 rows")
    assert window.session.run.model.settings.max_depth is None


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('view = "nope"', "view must be one of"),
        ("stage = -1", "stage cannot be -1"),
        ('colour = "red"', "'colour' is not one of"),
        ("settings = { max_depth = 0 }", "max_depth"),
        ('claims = ["{__class__} > 1"]', "__class__"),
        ('cues = [["sweep"]]', "no cue 'sweep'"),
        ('data = "califronia"', "'califronia' is neither a file nor one of demo, california"),
        ('claims = ["{test_error:ned} > 1"]', "takes a stage, end or best"),
        ('claims = ["{setting:depth} > 1"]', "takes a setting's name"),
        ('claims = ["{actual:3} > 1"]', "takes nothing"),
        ('task = "Click"', "a task goes with an until"),
        ('task = "Click {nope}"\nuntil = "row"', "{nope} is not one of"),
        ('only = ["stepper"]', "only lists the step's view"),
        ('only = ["tree", "fit"]', "any of tree, residuals, stepper, panel"),
        ("stage = ", "line 4"),
        pytest.param("a." * 40_000 + "a = 1", "more than ten parts", id="long key"),
    ],
)
def test_a_faulty_lesson_names_the_cause(tmp_path, line, cause):
    (tmp_path / "a.toml").write_text(f'title = "t"\n[[step]]\ntext = "x"\n{line}\n')
    with pytest.raises(GbvizError, match=cause):
        check_views(read_lesson(tmp_path / "a.toml"))


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.sampled_from([*LESSONS, tour_path()]), st.data())
def test_a_mutated_lesson_is_read_or_refused_clearly(tmp_path_factory, original, data):
    content = original.read_bytes()
    pieces = re.split(rb"( = |\n)", content)
    values = [
        b"1",
        b"-1",
        b"[]",
        b"[[]]",
        b"[1]",
        b"{}",
        b"{a=[]}",
        b'""',
        b"true",
        b"1.5",
        b"\xff",
        b"",
    ]
    pieces[data.draw(st.integers(0, len(pieces) - 1))] = data.draw(st.sampled_from(values))
    path = tmp_path_factory.getbasetemp() / "mutated.toml"
    path.write_bytes(b"".join(pieces))
    try:
        check_views(lesson := read_lesson(path))
    except GbvizError as error:
        assert "\n" not in str(error)
    else:
        assert all(step.text for step in lesson.steps)


def test_presenting_enlarges_tucks_away_and_answers_a_clicker(open_window):
    window = open_window(stage=3)
    tree = window.view("tree")
    press(window, Qt.Key.Key_F5)
    assert window.isFullScreen()
    assert theme.scale >= 1.2
    assert not any(w.isVisible() for w in (window.panel, window.menuBar(), tree.controls))
    press(window, Qt.Key.Key_PageDown)
    assert tree.title.text() == "Tree 3, the 4th"
    press(window, Qt.Key.Key_PageUp)
    assert tree.title.text() == "Tree 2, the 3rd"
    click(window.presenting.controls_button)
    assert window.panel.isVisible()
    press(window, Qt.Key.Key_Escape)
    assert (window.isFullScreen(), theme.scale, tree.controls.isVisible()) == (False, 1, True)


def test_a_presented_step_fills_the_tab_whatever_the_last_one_left_out(open_window, tmp_path):
    step = '[[step]]\ntext = "t"\nview = "stepper"\n'
    (path := tmp_path / "own.toml").write_text(f'title = "t"\n{step}only = ["stepper"]\n{step}')
    window = open_window(n_estimators=1, size=(1280, 600))
    window.commands["Present"].trigger()
    started(window, path)
    for _ in range(2):
        shown = [view for view in window.findChildren(View) if view.isVisible()]
        assert [view.name for view in shown] == ["stepper"]
        assert shown[0].plot.isVisible()
        press(window, Qt.Key.Key_PageDown)


def test_the_tree_hides_its_steps_during_a_question_and_draws_a_shrunken_leaf(open_window):
    window = open_window(n_estimators=1)
    bar = started(window, LESSON["xgboost"])
    while bar.index < 3:
        press(window, Qt.Key.Key_PageDown)
    assert NodeText(window.session.snapshot).effect(1) == ""
    press(window, Qt.Key.Key_PageDown)
    snapshot = window.session.snapshot
    assert NodeText(snapshot).effect(1) == "lowers them by 3.000"
    plots = NodePlots(snapshot, fixed_axes=False)
    assert [plots._level(node) for node in (1, 2)] == pytest.approx([-30 / 3, 30 / 5])

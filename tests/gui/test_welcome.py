"""What a newcomer meets: the welcome, the tour, the narration and the glossary."""

import pytest
from PySide6.QtCore import QPoint, QPointF, QSettings, Qt
from PySide6.QtGui import QHelpEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QTextBrowser, QToolTip

from gbviz.gui.view import View
from gbviz.gui.views.boosting.narration import NarrationBar
from gbviz.text.glossary import GLOSSARY
from tests.gui.driver import at, choose, click, drag, press


def in_sight(window):
    parts = {view.name: view for view in window.findChildren(View)}
    parts |= {"panel": window.panel, "narration": window.findChild(NarrationBar)}
    return {name for name, part in parts.items() if part.isVisible()}


EVERYTHING = {"residuals", "tree", "stepper", "narration", "panel"}


def test_the_welcome_comes_once_and_again_under_learn(open_window, tmp_path):
    def launched(data="demo"):
        preferences = QSettings(str(tmp_path / "p.ini"), QSettings.Format.IniFormat)
        window = open_window(data, n_estimators=2, preferences=preferences)
        window.lessons.greet_newcomer()
        return window

    assert not launched("diabetes").lessons.welcome.isVisible()
    window = launched()
    assert window.lessons.welcome.isVisible()
    press(window, Qt.Key.Key_Escape)
    assert not window.lessons.welcome.isVisible()
    window = launched()
    assert not window.lessons.welcome.isVisible()
    window.commands["Welcome"].trigger()
    assert window.rect().contains(window.lessons.welcome.geometry())
    assert window.lessons.welcome.isVisible()


def test_the_welcome_leads_to_the_demo_and_to_ones_own_files(open_window):
    window = open_window("diabetes", n_estimators=2)
    welcome = window.lessons.welcome
    window.commands["Welcome"].trigger()
    click(welcome.demo_button)
    assert window.session.run.document.source.builtin == "demo"
    assert (window.controller.playback.playing, welcome.isVisible()) == (True, False)
    window.commands["Welcome"].trigger()
    click(welcome.open_button)
    dialog = window.findChild(QFileDialog)
    assert dialog.isVisible()
    dialog.reject()


def test_the_tour_brings_in_one_view_at_a_time_with_one_thing_to_do(open_window, qtbot):
    window = open_window(n_estimators=2)
    bar, session = window.lessons.bar, window.session
    residuals, tree = window.view("residuals"), window.view("tree")

    def click_a_bar():
        click(residuals.now, at(residuals.now, 3, -0.2))

    def click_a_leaf():
        click(tree.diagram, (tree.diagram.placed[5].box.topLeft() + QPointF(9, 9)).toPoint())

    def play():
        press(window, Qt.Key.Key_Space)
        qtbot.waitUntil(lambda: bar.task.text().startswith("✓"), timeout=20_000)

    def drag_the_rate():
        slider = window.panel.settings.rows["learning_rate"].slider
        drag(slider, QPoint(100, 8), QPoint(160, 8), steps=1)

    steps = [
        ({"residuals"}, click_a_bar),
        ({"tree"}, click_a_leaf),
        ({"stepper"}, lambda: press(window, Qt.Key.Key_Right)),
        ({"narration"}, play),
        ({"panel"}, drag_the_rate),
    ]
    window.commands["Welcome"].trigger()
    click(window.lessons.welcome.tour_button)
    shown, rows = set(), set()
    for index, (new, act) in enumerate(steps):
        shown |= new
        assert (bar.index, in_sight(window)) == (index, shown)
        assert residuals.error.isVisible() == (index >= 3)
        assert bar.task.text().startswith("Try it: ")
        act()
        assert bar.task.text().startswith("✓ ")
        assert bar.claims_hold
        assert not set("{…–") & set(bar.text.text() + bar.task.text())
        rows.add(session.focus.row)
        click(bar.next_button)
    assert rows == {session.run.data.y[:200].argsort()[-4]}  # the clicked row, all the way
    assert (bar.isVisible(), in_sight(window)) == (False, EVERYTHING)


def test_escape_leaves_the_tour_and_gives_every_view_back(open_window):
    window = open_window(n_estimators=2)
    window.commands["Two-minute tour"].trigger()
    window.controller.settle()
    assert in_sight(window) == {"residuals"}
    press(window, Qt.Key.Key_Escape)
    assert (window.lessons.bar.isVisible(), in_sight(window)) == (False, EVERYTHING)
    assert window.view("residuals").band.isVisible()


@pytest.mark.parametrize("size", [(1366, 768), (960, 540)])
def test_the_narration_follows_the_stage_and_moves_nothing(open_window, size):
    window = open_window("penguins", stage=0, size=size)
    bar, tree = window.findChild(NarrationBar), window.view("tree")
    geometry = bar.geometry(), tree.geometry()
    assert bar.text().startswith("Before any tree")
    for key, start in ((Qt.Key.Key_Right, "Round 0 "), (Qt.Key.Key_End, "Round 199 ")):
        press(window, key)
        assert bar.text().startswith(start)
        assert (bar.geometry(), tree.geometry()) == geometry


def test_terms_are_explained_on_hover_as_help_lists_them(open_window):
    window = open_window(stage=29)
    tree, meanings = window.view("tree"), {term.name: term.meaning for term in GLOSSARY}

    def tip_on_resting(widget):
        point = QPoint(5, 5)
        event = QHelpEvent(QHelpEvent.Type.ToolTip, point, widget.mapToGlobal(point))
        QApplication.sendEvent(widget, event)
        return QToolTip.text()

    def tip_on_moving(widget, point):
        QTest.mouseMove(widget, point)
        return QToolTip.text()

    assert meanings["Residual"] in tip_on_resting(tree.caption)
    assert meanings["Stage"] in tip_on_resting(tree.title)
    assert meanings["Stage"] in tip_on_resting(window.timeline.position)
    assert "Root mean squared" in tip_on_moving(window.panel.scores.table, QPoint(10, 25))
    corner = (tree.diagram.placed[0].box.topLeft() + QPointF(9, 9)).toPoint()
    assert meanings["Gain"] in tip_on_moving(tree.diagram, corner)
    window.commands["Glossary"].trigger()
    listed = window.findChild(QTextBrowser).toPlainText()
    assert all(meaning in listed for meaning in meanings.values())


def test_only_the_action_that_was_asked_for_counts(open_window):
    window = open_window(n_estimators=2)
    window.commands["Two-minute tour"].trigger()
    bar, tree = window.lessons.bar, window.view("tree")
    press(window, Qt.Key.Key_PageDown)
    click(tree.diagram, (tree.diagram.placed[0].box.topLeft() + QPointF(9, 9)).toPoint())
    assert (window.session.focus.node, bar.task_done) == (0, False)
    press(window, Qt.Key.Key_PageDown)
    press(window, Qt.Key.Key_Left)
    assert (window.session.focus.stage, bar.task_done) == (0, False)
    for key in (Qt.Key.Key_F5, Qt.Key.Key_PageDown, Qt.Key.Key_PageDown):
        press(window, key)
    assert window.panel.isVisible()  # though presenting
    choose(window.panel.settings.rows["method"].editor, "AdaBoost")
    assert not bar.task_done

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QComboBox, QLineEdit, QSlider, QWidget

from gbviz.gui.tabs import TABS
from gbviz.io.builtin import BUILTINS
from tests.gui.driver import choose, click, press


def test_arrows_still_step_after_the_clicked_view_is_hidden(open_window):
    window = open_window(stage=3, n_estimators=9)
    click(window.view("tree").title)
    press(window, Qt.Key.Key_3, Qt.KeyboardModifier.ControlModifier)
    press(window, Qt.Key.Key_Right)
    assert (window.session.focus.tab, window.session.focus.stage) == ("Fit", 4)


@pytest.mark.parametrize("tab", TABS)
def test_tab_reaches_every_control_and_each_has_a_name(open_window, tab):
    window = open_window("circles", n_estimators=3)
    window.session.look(tab=tab)
    click(window.panel.data.edit_button)
    press(window, Qt.Key.Key_Tab)
    reached = []
    while (focused := window.focusWidget()) not in reached:
        reached.append(focused)
        QTest.keyClick(focused, Qt.Key.Key_Tab)
    kinds = (QAbstractButton, QComboBox, QLineEdit, QSlider)
    controls = [each for each in window.findChildren(QWidget) if isinstance(each, kinds)]
    for control in (each for each in controls if each.isVisible() and each.isEnabled()):
        name = control.accessibleName() or (isinstance(control, QAbstractButton) and control.text())
        assert name, control
        assert control in reached, name


def test_arrows_move_within_a_row_of_choices(open_window):
    window = open_window("sine", stage=2, n_estimators=3)
    tool = window.view("fit").brush.tool
    window.controller.settle()
    tool.buttons["move"].setFocus()
    press(window, Qt.Key.Key_Right)
    assert (tool.value, window.session.focus.stage) == ("add", 2)


def test_the_toy_datas_fields_come_in_the_order_in_which_they_stand(open_window):
    window = open_window(n_estimators=1)
    data = window.panel.data
    choose(data.picker, BUILTINS["sine"].title)
    click(data.edit_button)
    data.edit_button.setFocus()
    for field in (*data.parameters.values(), window.panel.settings.rows["method"].editor):
        press(window, Qt.Key.Key_Tab)
        assert window.focusWidget() is field

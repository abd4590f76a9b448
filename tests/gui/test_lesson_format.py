"""Lessons that users write: their own table, the residual's sign and the slider."""

import pytest
from PySide6.QtCore import QPoint, QSettings, Qt

from gbviz.state.lessons.lesson import read_lesson
from gbviz.utils.errors import GbvizError
from tests.gui.driver import click, press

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


def test_a_lessons_sign_lasts_only_as_long_as_the_lesson(open_window, write, tmp_path):
    preferences = QSettings(str(tmp_path / "a.ini"), QSettings.Format.IniFormat)
    window = open_window(n_estimators=1, preferences=preferences)
    path = write(TABLE + 'text = "a"', 'residual = "actual − prediction"\ntext = "b"', 'text = "c"')
    started(window, path)
    signs = []
    for _ in range(3):
        signs.append(window.session.focus.flipped)
        press(window, Qt.Key.Key_PageDown)
    assert (signs, window.session.focus.flipped) == ([False, True, True], False)
    assert not preferences.contains("flipped")


@pytest.mark.parametrize("live", [True, False])
def test_the_slider_works_on_a_slide_and_the_text_follows(open_window, write, live):
    slider = 'slider = "learning_rate"\nstops = [0.25, 0.5, 1]\nstage = 1\ntext = "{step}"'
    window = open_window(n_estimators=1)
    window.session.live = live
    bar = started(window, write(TABLE + slider, 'text = "b"'))
    press(window, Qt.Key.Key_F5)
    assert bar.text.text() == "−7.500"  # half of 15 − 30
    control = bar.slider.control.slider
    click(control, QPoint(control.width() - 3, 5))
    assert bar.text.text() == "−15.000"
    press(window, Qt.Key.Key_PageDown)
    assert not bar.slider.isVisible()
    assert window.session.document.settings.learning_rate == 0.5
    press(window, Qt.Key.Key_F5)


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
    ],
)
def test_a_faulty_key_names_the_cause(write, lines, cause):
    with pytest.raises(GbvizError, match=cause):
        read_lesson(write(f'text = "a"\n{lines}'))

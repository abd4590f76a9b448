import subprocess
import sys

import pandas as pd
import pytest
from PySide6.QtCore import QPoint, QSettings
from PySide6.QtWidgets import QMessageBox

from gbviz.gui.files.recovery import recovery_folder
from gbviz.io.builtin import load_builtin
from gbviz.state.files.opening import open_file
from tests.gui.driver import choose, click, settle
from tests.gui.files.file_driver import KEY, answer, drop, pick, pin, shortcut, showing
from tests.state.files.projects import shops
from tests.state.files.test_project import FORMAT_1


@pytest.fixture
def launch(open_window, tmp_path, monkeypatch):
    """Windows that start as the real one does, with preferences."""
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    if tmp_path not in recovery_folder().parents:
        pytest.skip("the recovery folder cannot be moved on this system")

    def launched():
        preferences = QSettings(str(tmp_path / "gbviz.ini"), QSettings.Format.IniFormat)
        window = open_window(preferences=preferences, n_estimators=2)
        window.files.start(open_file("step"))
        window.controller.playback.play(False)
        settle(window)
        return window

    return launched


def test_recent_files_are_remembered(launch):
    first = launch()
    drop(first, FORMAT_1)
    first.close()
    second = launch()
    menu = second.files.recent.menu
    menu.popup(QPoint())
    click(menu, menu.actionGeometry(menu.actions()[0]).center())
    assert second.session.run.document.source.name == "shops.csv"


def test_a_running_windows_work_is_left_alone_and_removed_with_it(launch, qtbot):
    first = launch()
    first.files.recovery.timer.setInterval(0)
    pin(first)
    qtbot.waitUntil(lambda: bool(list(recovery_folder().glob("*/*.gbviz"))))
    second = launch()
    assert showing(second, QMessageBox) is None
    second.close()
    assert list(recovery_folder().glob("*/*.gbviz"))
    first.close()
    answer(first, "Discard")
    assert not list(recovery_folder().iterdir())


def test_a_weight_and_an_offset_chosen_in_the_panel_are_kept_for_recovery(launch, qtbot):
    window = launch()
    window.resize(1366, 768)
    window.session.change_source(lambda _: load_builtin("diabetes"), "Change data")
    settle(window)
    assert not window.isWindowModified()
    click(window.panel.data.edit_button)
    choose(window.panel.data.weight, "age")
    choose(window.panel.data.offset, "bmi")
    window.files.recovery.timer.start(0)

    def is_kept():
        documents = (open_file(file).document for file in recovery_folder().glob("*/*.gbviz"))
        return [(d.source.dataset.weight_name, d.source.dataset.offset) for d in documents] == [
            ("age", 1)
        ]

    qtbot.waitUntil(is_kept)


_CRASH = """
import os, sys
from PySide6.QtCore import QSettings
from gbviz.gui.files.recovery import recovery_folder
from gbviz.io.preparation.source import Source
from tests.gui.driver import new_window
from tests.state.files.projects import shops
window = new_window(preferences=QSettings(sys.argv[1], QSettings.Format.IniFormat), n_estimators=2)
window.files.recovery.timer.setInterval(0)
window.session.change_source(lambda _: Source.from_table("typed in", shops()), "Change data")
while not list(recovery_folder().glob("*/*.gbviz")):
    window.controller.settle()
os._exit(1)
"""


def test_work_is_offered_back_after_a_crash(launch, tmp_path):
    command = [sys.executable, "-c", _CRASH, tmp_path / "other.ini"]
    subprocess.run(command, cwd=FORMAT_1.parents[2], check=False, timeout=120)
    first = launch()
    answer(first, "Later")
    first.close()
    second = launch()
    answer(second, "Restore")
    pd.testing.assert_frame_equal(second.session.run.document.source.table, shops())
    assert second.isWindowModified()
    assert showing(launch(), QMessageBox) is None
    shortcut(second, KEY.Key_S)
    pick(second, tmp_path / "safe.gbviz")
    assert second.close()
    assert not list(recovery_folder().iterdir())

from PySide6.QtTest import QTest

from gbviz.gui import tab_builder
from gbviz.gui.tab_builder import TabBuilder
from gbviz.gui.tabs import TABS
from gbviz.gui.view import View
from tests.gui.driver import click, new_window


def built(window):
    return {view.name for view in window.findChildren(View)}


def visit(window, index):
    bar = window.tabs.tabBar()
    click(bar, bar.tabRect(index).center())
    views = [view for view in window.findChildren(View) if view.isVisible()]
    return {view.name: (view.geometry(), view.caption.text()) for view in views}


def test_tabs_built_at_rest_are_as_if_built_on_the_visit(qtbot):
    early, late = new_window(stage=5), new_window(stage=5)
    builder = TabBuilder(early)
    qtbot.waitUntil(lambda: builder.is_done, timeout=60_000)
    assert built(early) == {name for tab in TABS.values() for name in tab.views}
    assert early.tabs.currentIndex() == 0
    assert not early.session.busy
    for window in (early, late):
        window.session.look(stage=9)
    for index in range(len(TABS)):
        assert visit(early, index) == visit(late, index)
    early.close()
    late.close()


def test_nothing_is_built_while_playing_or_after_closing(qtbot, monkeypatch):
    monkeypatch.setattr(tab_builder, "_CALM_MS", 0)
    monkeypatch.setattr(tab_builder, "_BETWEEN_MS", 0)
    window = new_window(stage=0)
    window.controller.playback.speed = 0.5
    window.controller.playback.play()
    TabBuilder(window)
    QTest.qWait(100)
    window.controller.playback.play(False)
    window.close()
    QTest.qWait(100)
    assert built(window) == set(TABS["Boosting"].views)

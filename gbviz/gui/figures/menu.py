"""Figures: the menu entries that copy and export a view or the whole window."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QPoint, Qt
from PySide6.QtWidgets import QMenu, QWidget

from gbviz.gui.view import View
from gbviz.text.rule_listing import rule_listing
from gbviz.utils.errors import GbvizError

if TYPE_CHECKING:
    from gbviz.gui.figures.dialog import FigureDialog
    from gbviz.gui.figures.saving import Saver
    from gbviz.gui.main_window import MainWindow


class Figures(QObject):
    """What draws and encodes is imported at first use, so that launching does not pay for it."""

    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window, add = window, window.add_command
        self.saver: Saver | None = None
        self.dialog: FigureDialog | None = None
        add("File", "Export &figure…", lambda: self.export(self.current_view()), "Ctrl+Shift+E")
        add("Edit", "Copy this &panel", lambda: self.copy(self.current_view()), "Ctrl+Shift+C")
        add("Edit", "Copy the whole &window", lambda: self.copy(None))
        add("Edit", "Copy the &tree as rules", self.copy_rules)
        window.menus["Edit"].addSeparator()
        # A right click that no control wants travels up to here.
        window.tabs.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        window.tabs.customContextMenuRequested.connect(self._show_menu)

    def views(self) -> list[View]:
        return [view for view in self._window.findChildren(View) if view.isVisible()]

    def current_view(self) -> View | None:
        """The view that was last clicked or tabbed to, or else the largest in this tab."""
        largest = max(self.views(), key=lambda view: view.width() * view.height(), default=None)
        return self._view_around(self._window.focusWidget()) or largest

    def copy(self, view: View | None) -> None:
        """Copy a view to the clipboard as a picture, or for None, the whole window."""
        from gbviz.gui.figures.figure import Figure

        self.saver_in_use().copy(Figure.of(self._window, view))

    def export(self, view: View | None, suffix: str = ".png") -> None:
        from gbviz.gui.figures.dialog import FigureDialog

        if self._window.session.snapshot is None:
            raise GbvizError("There is nothing to export yet.")
        self._window.controller.playback.play(False)
        self.dialog = FigureDialog(self._window, self.saver_in_use(), self.views(), view, suffix)
        self.dialog.open()

    def copy_rules(self) -> None:
        snapshot = self._window.session.snapshot
        if snapshot is None or snapshot.tree_index is None:
            raise GbvizError("There is no tree at stage 0. Step on to add the first one.")
        model, tree, flipped = snapshot.model, snapshot.tree_index, snapshot.sign < 0
        self.saver_in_use().copy_text(
            lambda _: rule_listing(model, tree, flipped=flipped),
            f"Copied as rules: {snapshot.display.tree_name(tree)}.",
        )

    def saver_in_use(self) -> Saver:
        from gbviz.gui.figures.saving import Saver

        self.saver = self.saver or Saver(self._window)
        return self.saver

    def _view_around(self, widget: QWidget | None) -> View | None:
        around = (v for v in self.views() if widget and (v is widget or v.isAncestorOf(widget)))
        return next(around, None)

    def _show_menu(self, point: QPoint) -> None:
        tabs = self._window.tabs
        view = self._view_around(tabs.childAt(point))
        entries: dict[str, Callable[[], None]] = {
            "&Copy as a picture": partial(self.copy, view),
            "&Export figure…": partial(self.export, view),
            "Export &animation…": partial(self.export, view, ".gif"),
        }
        if view is not None and view.name == "tree":
            entries["Copy as &rules"] = self.copy_rules
        menu = QMenu(tabs)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for text, act in entries.items():
            menu.addAction(text, self._window.controller.reporting()(act))
        menu.popup(tabs.mapToGlobal(point))

"""The files that were opened or saved last."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gbviz.gui.main_window import MainWindow

_MOST = 10
_BETWEEN = "\n"  # a model and its rows make one entry


class Recent:
    def __init__(self, window: MainWindow, reopen: Callable[[list[Path]], object]) -> None:
        self._window, self._reopen = window, reopen
        self._entries: list[str] = []
        self.menu = window.menus["File"].addMenu("Open &recent")
        self.menu.aboutToShow.connect(self._fill)

    @property
    def entries(self) -> list[list[Path]]:
        """Read afresh, since another window may have added some."""
        self._entries = self._window.recall("recent", self._entries)
        return [[Path(name) for name in entry.split(_BETWEEN)] for entry in self._entries]

    @property
    def folder(self) -> Path:
        entries = self.entries
        return entries[0][-1].parent if entries else Path.cwd()

    def add(self, *paths: Path) -> None:
        new = [path.absolute() for path in paths]
        self._keep([new, *(entry for entry in self.entries if entry != new)])

    def _keep(self, entries: list[list[Path]]) -> None:
        self._entries = [_BETWEEN.join(map(str, entry)) for entry in entries[:_MOST]]
        self._window.remember("recent", self._entries)

    def _fill(self) -> None:
        self.menu.clear()
        for paths in self.entries:
            text = f"{' + '.join(path.name for path in paths)}  –  {paths[0].parent.name}"
            action = self.menu.addAction(text.replace("&", "&&"))
            action.triggered.connect(lambda _=False, paths=paths: self._reopen(paths))
        self.menu.addSeparator()
        clear = self.menu.addAction("Clear the list" if self._entries else "No files yet")
        clear.setEnabled(bool(self._entries))
        clear.triggered.connect(lambda: self._keep([]))

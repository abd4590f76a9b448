"""A copy of unsaved work that outlives a crash. Each window locks a folder of its own."""

import secrets
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QLockFile, QObject, QStandardPaths, QTimer

from gbviz.gui.files.prompts import ask
from gbviz.state.document import Document
from gbviz.state.files.project import save_project
from gbviz.state.files.unsaved import ProjectStatus
from gbviz.utils.errors import GbvizError
from gbviz.utils.progress import Progress

if TYPE_CHECKING:
    from gbviz.gui.main_window import MainWindow

_DELAY_MS = 2000
_REST_PER_WRITE = 20  # large data is written for a twentieth of the time at most
_FILE = "unsaved.gbviz"


def recovery_folder() -> Path:
    place = QStandardPaths.StandardLocation.GenericDataLocation
    return Path(QStandardPaths.writableLocation(place), "gbviz", "recovery")


class Slot:
    """A folder, and a lock that is free only once its holder has let go or died."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.file = folder, folder / _FILE
        self.lock = QLockFile(f"{folder}.lock")
        self.lock.setStaleLockTime(0)  # never by age

    def remove(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        self.lock.unlock()


class Recovery(QObject):
    def __init__(self, window: MainWindow, work: ProjectStatus) -> None:
        super().__init__(window)
        self._window, self._work = window, work
        self._job = window.session.jobs.new()
        self._slot: Slot | None = None
        self._kept: Document | None = None
        self._warned = False
        self.timer = QTimer(self, singleShot=True, interval=_DELAY_MS)
        self.timer.timeout.connect(self._keep)
        window.controller.changed.connect(self._schedule)
        window.closed.connect(self._leave)

    def offer(self, restore: Callable[[Path, Callable[[], None]], object]) -> None:
        """Offer to restore work that a crash left.

        `restore` opens the file, and calls back once it is shown.
        """
        if (found := _abandoned()) is None:
            return

        def discard() -> None:
            found.remove()
            self.offer(restore)

        def adopt() -> None:
            if found.lock.tryLock(0):  # it is ours from here on, so a second crash loses nothing
                self._leave()
                self._slot, self._kept = found, self._window.session.document

        when = time.strftime("%d %B at %H:%M", time.localtime(found.file.stat().st_mtime))
        text = f"gbviz closed unexpectedly with unsaved work, from {when}.\n\nRestore it?"
        answers = {"Restore": lambda: restore(found.file, adopt), "Discard": discard}
        box = ask(self._window, "Unsaved work", text, answers, "Later")
        box.finished.connect(lambda: found.lock.unlock())

    @property
    def _wanted(self) -> Document | None:
        return self._window.session.document if self._work.unsaved() else None

    def _schedule(self) -> None:
        if self._wanted is not self._kept and not self.timer.isActive():
            self.timer.start()

    def _keep(self) -> None:
        if self._job.busy:
            self.timer.start()
            return
        self._kept = self._wanted
        if self._kept is None:
            self._leave()
            return
        self._slot = self._slot or _new_slot()
        if self._slot is None:
            self._failed(GbvizError(f"Cannot write to {recovery_folder()}."))
            return
        file, content = self._slot.file, self._work.to_save()

        def write(progress: Progress) -> float:
            start = time.perf_counter()
            save_project(file, *content, progress)
            return time.perf_counter() - start

        self._job.start(write, self._rest, self._failed)
        self._window.controller.wake()

    def _rest(self, seconds: float) -> None:
        self.timer.setInterval(max(_DELAY_MS, round(1000 * seconds * _REST_PER_WRITE)))

    def _failed(self, error: Exception) -> None:
        if not self._warned:
            self._warned = True
            self._window.controller.say(
                f"Unsaved work would not survive a crash. {error}", problem=True
            )

    def _leave(self) -> None:
        self.timer.stop()
        if self._slot is not None:
            self._slot.remove()
            self._slot = None


def _new_slot() -> Slot | None:
    """Locked before its folder exists, so that no other window takes it for abandoned."""
    slot = Slot(recovery_folder() / secrets.token_hex(8))
    with suppress(OSError):
        slot.folder.parent.mkdir(parents=True, exist_ok=True)
        if slot.lock.tryLock(0):
            slot.folder.mkdir(mode=0o700)
            return slot
    return None


def _abandoned() -> Slot | None:
    """The newest, locked."""
    with suppress(OSError):
        folders = filter(Path.is_dir, recovery_folder().iterdir())
        for slot in map(Slot, sorted(folders, key=lambda folder: -folder.stat().st_mtime)):
            if slot.lock.tryLock(0):
                if slot.file.exists():
                    return slot
                slot.remove()
    return None

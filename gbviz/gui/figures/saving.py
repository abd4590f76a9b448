"""Copies and saves figures while the window stays alive: it draws, and a worker encodes."""

from collections.abc import Callable, Generator
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtWidgets import QApplication, QProgressDialog

from gbviz.gui.figures.animation import recording_animation
from gbviz.gui.figures.figure import Figure
from gbviz.gui.figures.gif import GifEncoder
from gbviz.io.atomic import atomic_write
from gbviz.utils.progress import Progress

if TYPE_CHECKING:
    from gbviz.gui.main_window import MainWindow

_WAIT_MS = 2
_QUICK_MS = 400  # a still figure is usually saved by then, with no dialog flashing up


class Saver(QObject):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window, self._controller = window, window.controller
        # Apart, since a job drops its earlier request: copying must not cancel a save.
        self._writing, self._listing = window.session.jobs.new(), window.session.jobs.new()
        self._steps: Generator[None] | None = None
        self._timer = QTimer(self, interval=_WAIT_MS)
        self._timer.timeout.connect(self._go_on)
        self.progress: QProgressDialog | None = None
        window.closed.connect(self.cancel)

    @property
    def busy(self) -> bool:
        return self._steps is not None

    def copy(self, figure: Figure) -> None:
        image = figure.image()
        QApplication.clipboard().setImage(image)
        self._controller.say(f"Copied a picture of {image.width()}×{image.height()} pixels.")

    def copy_text(self, write: Callable[[Progress], str], news: str) -> None:
        def written(text: str) -> None:
            QApplication.clipboard().setText(text)
            self._controller.say(news)

        self._listing.start(write, written)
        self._controller.wake()

    def save(self, figure: Figure, path: Path, suffix: str) -> None:
        self._start(self._save_still(figure, path, suffix), 0)

    def save_animation(self, figure: Figure, path: Path, stages: list[int], speed: float) -> None:
        self._start(self._save_animation(figure, path, stages, speed), len(stages))

    def save_drawn(self, path: Path, drawing: Generator[None, None, bytes]) -> None:
        """Save what a generator returns. The window runs whenever it yields."""

        def steps() -> Generator[None]:
            content = yield from drawing
            yield from self._write(path, lambda: content)

        self._start(steps(), 0)

    def cancel(self) -> None:
        steps, self._steps = self._steps, None
        progress, self.progress = self.progress, None
        self._timer.stop()
        self._writing.cancel()
        if steps is not None:
            steps.close()
        if progress is not None:
            progress.hide()
            progress.deleteLater()

    def _start(self, steps: Generator[None], frames: int) -> None:
        self.cancel()
        self._steps = steps
        self.progress = QProgressDialog("Drawing the figure…", "Cancel", 0, frames, self._window)
        self.progress.setWindowTitle("Export figure")
        self.progress.setWindowModality(Qt.WindowModality.WindowModal)
        self.progress.canceled.connect(self.cancel)
        QTimer.singleShot(0 if frames else _QUICK_MS, self.progress, self.progress.show)
        self._timer.start()

    def _go_on(self) -> None:
        if self._steps is None or self._writing.busy:
            return
        steps, self._steps = self._steps, None
        self._timer.stop()  # a modal progress dialog runs events while its value is set
        try:
            with self._controller.reporting():
                for _ in steps:
                    self._steps = steps
                    self._timer.start()
                    break
        finally:
            if self._steps is None or self.progress is None:
                self.cancel()

    def _in_worker(self, work: Callable[[Progress], object]) -> Generator[None]:
        errors: list[Exception] = []
        self._writing.start(work, id, errors.append)
        self._controller.wake()
        yield
        if errors:
            raise errors[0]

    def _settled(self) -> Generator[None]:
        """Until the views, and the jobs that they start, have caught up."""
        self._controller.flush()
        yield
        while self._window.session.busy:
            yield
            self._controller.flush()

    def _write(self, path: Path, content: Callable[[], bytes]) -> Generator[None]:
        destination = self._window.files.work.destination(path)

        def write(progress: Progress) -> None:
            encoded = content()
            progress(1.0)  # the last moment at which Cancel leaves the earlier file
            with atomic_write(destination) as file:
                file.write(encoded)

        yield from self._in_worker(write)
        self._controller.say(f"Saved {path.name}.")

    def _save_still(self, figure: Figure, path: Path, suffix: str) -> Generator[None]:
        yield from self._write(path, figure.draw(suffix))

    def _save_animation(
        self, figure: Figure, path: Path, stages: list[int], speed: float
    ) -> Generator[None]:
        self._window.files.work.destination(path).check()  # before the long part
        encoder = GifEncoder(speed)
        with recording_animation(self._controller):
            for done, stage in enumerate(stages):
                if self.progress is not None:
                    self.progress.setLabelText(f"Drawing frame {done + 1} of {len(stages)}…")
                    self.progress.setValue(done)
                self._window.session.look(stage=stage, hold=True)
                yield from self._settled()
                frame = figure.pixels(), stage == stages[-1]
                yield from self._in_worker(lambda _, frame=frame: encoder.add(*frame))  # type: ignore[misc]
        yield from self._write(path, encoder.content)

"""The data of a lesson's steps, which is loaded once for as long as they keep to it."""

from collections.abc import Callable
from typing import TYPE_CHECKING
from weakref import WeakSet

from gbviz.io.preparation.source import Source
from gbviz.state.lessons.lesson import LessonStep
from gbviz.utils.progress import Progress

if TYPE_CHECKING:
    from gbviz.gui.main_window import MainWindow


class LessonData:
    def __init__(self, window: MainWindow) -> None:
        self._window = window
        self._loaded: tuple[object, Source] | None = None  # the step's data key, and its data
        self.sources: WeakSet[Source] = WeakSet()  # just as lessons give them: nobody's work

    def forget(self) -> None:
        """The next step loads its data afresh."""
        self._loaded = None

    def adopt_edits(self) -> None:
        """The learner was asked to change the rows, so that is no work to be kept from harm."""
        now = self._window.session.document.source
        if self._loaded and now.lineage is self._loaded[1].lineage:
            self._count_as_given(now)

    def drop_adopted_edits(self) -> None:
        now = self._window.session.document.source
        if self._loaded and now is not self._loaded[1] and now in self.sources:
            self.forget()

    def _count_as_given(self, source: Source) -> None:
        self.sources.add(source)
        self._window.files.work.plain_sources.add(source)

    def bring(
        self, step: LessonStep, turning: Callable[[], object], ready: Callable[[Source], object]
    ) -> None:
        """Call `turning` once the step may begin, and then `ready` with its data.

        Points that the learner painted stay, for as long as the lesson keeps to their data.
        """
        window, session = self._window, self._window.session
        now = session.document.source
        if self._loaded and self._loaded[0] == step.data_key and _derives(now, self._loaded[1]):
            session.loading.cancel()
            turning()
            with window.controller.reporting():
                ready(now)
            return

        def load(progress: Progress) -> Source:
            source = step.source(progress)
            _ = source.dataset
            return source

        def loaded(source: Source) -> None:
            self._loaded = (step.data_key, source)
            self._count_as_given(source)
            ready(source)

        def start() -> None:
            turning()
            session.loading.start(load, loaded)
            window.controller.notify()

        window.files.before_replacing(start)


def _derives(source: Source, original: Source) -> bool:
    """Whether it is the lesson's data, painted on or not."""
    now, then = source.dataset, original.dataset
    alike = (now.features, now.target) == (then.features, then.target) and source.fixed is None
    return source is original or (alike and source.builtin is None)

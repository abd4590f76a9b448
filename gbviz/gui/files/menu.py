"""The File menu's commands, dropped files, and the window's title."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from PySide6.QtCore import QEvent, QMimeData, QObject, Qt
from PySide6.QtGui import QDropEvent, QKeySequence
from PySide6.QtWidgets import QApplication

from gbviz.gui.files.model_export import ModelExport
from gbviz.gui.files.prompts import TABLES, ask, choose_to_read
from gbviz.gui.files.recent import Recent
from gbviz.gui.files.recovery import Recovery
from gbviz.gui.files.saving import Saving
from gbviz.io.importers import MODEL_SUFFIXES
from gbviz.io.preparation.recipe import Recipe
from gbviz.io.preparation.source import Source
from gbviz.io.project.container import SUFFIX
from gbviz.io.tables import TableTooLongError
from gbviz.model.ensemble import Ensemble
from gbviz.state.files.importing import (
    PASTED,
    ImportRequest,
    Preview,
    first_preview,
    preview,
    training_file_first,
)
from gbviz.state.files.kept_rows import open_keeping_rows
from gbviz.state.files.opening import Opened, holds_model, open_file, open_request
from gbviz.state.files.unsaved import ProjectStatus
from gbviz.utils.errors import GbvizError
from gbviz.utils.progress import Progress

if TYPE_CHECKING:
    from gbviz.gui.files.dialog import ImportDialog
    from gbviz.gui.main_window import MainWindow

_MODELS = " ".join(f"*{suffix}" for suffix in (*MODEL_SUFFIXES, SUFFIX))
_OPENABLE = f"Tables, models and projects ({TABLES} {_MODELS})"
_SAMPLE_ROWS = 1_000_000


class Files(QObject):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window, self._controller, self._session = window, window.controller, window.session
        self._requests: WeakKeyDictionary[Source, ImportRequest] = WeakKeyDictionary()
        self._origins: WeakKeyDictionary[Ensemble, Any] = WeakKeyDictionary()
        self._said: tuple[Source, str, bool] | None = None  # of a source, and whether of a leak
        self.dialog: ImportDialog | None = None
        self.work = ProjectStatus(window.session)
        add, keys, menu = window.add_command, QKeySequence.StandardKey, window.menus["File"]
        add("File", "&Open…", self._choose, keys.Open)
        self.recent = Recent(window, self.open_all)
        self.saving = Saving(window, self.work, self.recent)
        self.recovery = None if window.preferences is None else Recovery(window, self.work)
        add("File", "&Paste table", self._paste, keys.Paste)
        self._revise = add("File", "&Import options…", self._reopen_dialog, "Ctrl+I")
        menu.addSeparator()
        add("File", "&Save project", self.saving.save, keys.Save)
        add("File", "Save project &as…", self.saving.save_as, "Ctrl+Shift+S")
        add("File", "Save a &copy for others…", self.saving.save_for_others)
        menu.addSeparator()
        self._export = add("File", "Export ro&ws with predictions…", self.saving.export)
        self.model_export = ModelExport(window, self.work, self.saving)
        add("File", "Export &model…", self.model_export.begin)
        window.controller.export_requested.connect(self._export.trigger)
        window.controller.recipe_requested.connect(self._revise_to)
        window.panel.data.open_requested.connect(self._choose)
        window.panel.data.before_replacing = self.before_replacing
        window.setAcceptDrops(True)
        window.installEventFilter(self)
        window.controller.changed.connect(self._refresh)

    def start(self, opened: Opened) -> None:
        """The window's first content. What is still to be trained plays as it grows."""
        self._replace_all(opened)
        if opened.model is None and opened.focus is None:
            self._controller.playback.play_from_start()
        if self.recovery is not None:
            self.recovery.offer(self._restore)

    def open(self, path: str | Path, data: str | Path | None = None) -> None:
        """A table, a project, or a model with optional `data`."""
        self.open_all([Path(file) for file in (path, data) if file is not None])

    def open_all(self, paths: list[Path]) -> None:
        """One file, a model with its rows, or training rows with test rows, in any order."""
        models = [path for path in paths if holds_model(path)]
        tables = training_file_first([path for path in paths if path not in models])
        if len(paths) > 2 or len(models) > 1:
            self._controller.say(
                "Open one file, a model with its rows, or two tables.", problem=True
            )
        elif not models:
            self._import(ImportRequest.of_file(*tables))
        elif not tables:
            rows = self._session.document.source
            self._load(
                lambda progress: open_keeping_rows(models[0], rows, progress),
                lambda opened: (self._open_project if opened.project else self._change_to)(opened),
            )
        else:
            self._take(ImportRequest.of_file(tables[0]).joining(models[0]))

    def before_replacing(self, bring_other_data: Callable[[], object]) -> None:
        """Asks about unsaved work first. Pins stay beside other data, so they are not at risk."""

        def go_on() -> None:
            self.work.leave_project()
            bring_other_data()

        self.saving.before_losing(go_on, pins=False)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QDropEvent) or not (paths := _local_files(event.mimeData())):
            return False
        event.setDropAction(Qt.DropAction.CopyAction)  # never let the sender delete them
        event.accept()
        if event.type() == QEvent.Type.Drop:
            self.open_all(paths)
        return True

    def _choose(self) -> None:
        choose_to_read(self._window, "Open", self.recent.folder, _OPENABLE, self.open_all, True)

    def _paste(self) -> None:
        clipboard = QApplication.clipboard()
        if paths := _local_files(clipboard.mimeData()):
            self.open_all(paths)
        elif clipboard.text().strip():
            self._import(ImportRequest(PASTED, clipboard.text()))
        else:
            raise GbvizError(
                "The clipboard holds no table. Copy some cells in a spreadsheet first."
            )

    def _import(self, request: ImportRequest) -> None:
        """Rows that fit the open model join it; any others go through the dialog."""

        def previewed(first: Preview) -> None:
            if first.request.joins:
                self._take(first.request)
            else:
                self._show_dialog(first)

        request = replace(request, model=self._open_model())
        causes = self._session.document.source.recipe.causes
        self._load(lambda progress: first_preview(request, progress, causes), previewed)

    def _reopen_dialog(self) -> None:
        request = self._revision()
        self._load(lambda progress: preview(request, progress), self._show_dialog)

    def _revise_to(self, recipe: Recipe | None) -> None:
        if recipe is None:
            self._reopen_dialog()
        else:
            self._take(replace(self._revision(), recipe=recipe))

    def _revision(self) -> ImportRequest:
        source, model = self._session.document.source, self._open_model()
        read_by = (
            request
            for read, request in self._requests.items()
            if read.table is source.table and read.test_table is source.test_table
        )
        request = ImportRequest.of_source(source, next(read_by, None))
        return replace(request, model=model, joins=model is not None)

    def _open_model(self) -> Any:
        """Its file or object if that is still there, since rows can supply names that it lost."""
        model = self._session.document.imported
        origin = model and self._origins.get(model, model)
        return model if isinstance(origin, Path) and not origin.is_file() else origin

    def _show_dialog(self, first: Preview) -> None:
        from gbviz.gui.files.dialog import ImportDialog  # kept out of the launch

        if self.dialog is None:
            self.dialog = ImportDialog(self._window, partial(self._take, is_chosen=True))
        self.dialog.begin(first)

    def _take(self, request: ImportRequest, is_chosen: bool = False) -> None:
        """A request that `is_chosen` in the dialog goes back there if it fails."""

        def show(opened: Opened) -> None:
            was_shown = request.whole is not None and not request.joins  # in the dialog
            self._change_to(replace(opened, message="") if was_shown else opened)

        self._load(lambda progress: open_request(request, progress), show, request, is_chosen)

    def _load(
        self,
        work: Callable[[Progress], Any],
        show: Callable[[Any], object],
        request: ImportRequest | None = None,
        is_chosen: bool = False,
    ) -> None:
        def failed(error: Exception) -> None:
            self._controller.notify()
            if isinstance(error, MemoryError):
                raise GbvizError("There is not enough memory to open this.") from error
            if isinstance(error, TableTooLongError) and request and not request.options.sample_rows:
                self._offer_sample(request, error)
            elif isinstance(error, GbvizError) and request and (is_chosen or not request.joins):
                self._correct(request, str(error))
            else:
                raise error

        self._session.loading.start(work, show, failed, self._controller.notify)
        self._controller.notify()

    def _correct(self, request: ImportRequest, problem: str) -> None:
        """Back to the dialog, with every choice as it was."""
        self._load(lambda p: replace(preview(request, p), problem=problem), self._show_dialog)

    def _offer_sample(self, request: ImportRequest, error: TableTooLongError) -> None:
        rows = min(error.max_rows, _SAMPLE_ROWS)
        sampled = request.reading_with(sample_rows=rows)
        answer = {f"Open {rows:,} random rows": lambda: self._take(sampled)}
        ask(self._window, "A very long table", f"{request.name}\n\n{error}", answer)

    def _change_to(self, opened: Opened) -> None:
        """New data or another library's model: a step that can be undone, and that keeps pins."""
        revises = opened.request is not None and opened.request.earlier is not None

        def change() -> None:
            now, source = self._session.document, opened.document.source
            fresh = replace(opened.document, pins=now.pins)
            document = fresh if opened.model else now.with_source(source)
            if revises and opened.model:
                document = replace(document, edits=now.edits, refit_later=now.refit_later)
            self._controller.playback.play(False)
            name = opened.origin.name if opened.keeps_rows else source.name
            what = "Change import options" if revises else f"Open {name}"
            if opened.keeps_rows and now.source in self.work.plain_sources:
                self.work.plain_sources.add(source)
            self._session.change(document, what, model=None if document.imported else opened.model)
            given_up = "" if opened.model else now.given_up(document)
            self._note(replace(opened, message=f"{given_up} {opened.message}".strip()))

        is_safe = opened.keeps_rows and not (self._session.document.edits or self.work.path)
        if revises or is_safe:
            change()
        else:
            self.before_replacing(change)

    def _open_project(self, opened: Opened) -> None:
        self.saving.before_losing(lambda: self._replace_all(opened))

    def _restore(self, file: Path, adopt: Callable[[], None]) -> None:
        def show(opened: Opened) -> None:
            self._replace_all(replace(opened, project=None, message="Your work is restored."))
            self.work.saved_as(None, opened.document, recovered=True)
            adopt()

        self._load(
            lambda progress: open_file(file, progress=progress),
            lambda opened: self.saving.before_losing(lambda: show(opened)),
        )

    def _replace_all(self, opened: Opened) -> None:
        self._controller.playback.play(False)
        self._session.open(opened.document, opened.model, opened.focus)
        self.work.saved_as(opened.project, opened.document, opened.version)
        self._note(opened)

    def _note(self, opened: Opened) -> None:
        """Remember where it came from, and pass on what the reader had to say."""
        document, request = opened.document, opened.request
        if request is not None:
            self._requests[document.source] = replace(request, earlier=None)
        if (
            request.is_plain
            if request
            else isinstance(opened.origin, Path) and not opened.keeps_rows
        ):
            self.work.plain_sources.add(document.source)
        if (
            document.imported
            and opened.origin is not None
            and not _is_own(opened.origin, document.imported)
        ):
            self._origins[document.imported] = opened.origin
        origins = opened.project, opened.origin, request and request.content
        if files := [origin for origin in origins if isinstance(origin, Path)]:
            self.recent.add(*files)
        self._window.notice.hide()
        if opened.warning and not (request and request.earlier):
            self._controller.say(
                f"{opened.warning} See the Splits tab.\n{opened.message}".strip(), True
            )
            self._said = document.source, self._window.notice.message.text(), True
        elif opened.message:
            self._controller.say(opened.message, document.source.dataset.is_unsettled)
            self._said = document.source, self._window.notice.message.text(), False

    def _retire_notice(self) -> None:
        """Hide what was said of data once it changes, or of a leak once the Splits tab says it."""
        if self._said is None:
            return
        (source, text, is_leak), session, notice = self._said, self._session, self._window.notice
        if (is_leak and session.focus.tab == "Splits") or session.document.source is not source:
            self._said = None
            if notice.message.text() == text:
                notice.hide()

    def _refresh(self) -> None:
        self._retire_notice()
        title = f"{self.work.name.replace('[*]', '[*][*]')}[*] – gbviz"
        if title != self._window.windowTitle():
            self._window.setWindowTitle(title)
        self._window.setWindowModified(bool(self.work.unsaved()))
        run = self._session.run
        self._revise.setEnabled(len(self._session.document.source.table) > 0)
        self._export.setEnabled(run is not None and run.data.n_rows > 0)


def _is_own(origin: Any, imported: Ensemble) -> bool:
    """Whether the model's origin has nothing that the model itself lacks, or could do without."""
    return isinstance(origin, Ensemble) and origin.offset == imported.offset


def _local_files(data: QMimeData | None) -> list[Path]:
    return [Path(url.toLocalFile()) for url in (data.urls() if data else ()) if url.isLocalFile()]

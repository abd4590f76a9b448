"""Which project a session belongs to, and whether it holds work that would be lost."""

from dataclasses import replace
from pathlib import Path
from weakref import WeakSet

from gbviz.io.atomic import Destination, Version, same_file
from gbviz.io.preparation.source import Source
from gbviz.model.ensemble import Ensemble
from gbviz.state.document import Document, Pin
from gbviz.state.files.sharing import pins_on_other_tables
from gbviz.state.focus import Focus
from gbviz.state.session import Session


class ProjectStatus:
    """Tracks a session's project file and unsaved work, until another document is opened."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._saved: Document | None = None
        self._path: Path | None = None
        self._version: Version | None = None  # of the project, when it was opened or saved
        self._recovered = False
        self.lesson: Path | None = None  # the last one that was opened
        self.plain_sources: WeakSet[Source] = WeakSet()  # just as their files give them

    @property
    def path(self) -> Path | None:
        """The project that Save writes to; none while Undo or a pin has put other data on show."""
        saved, shown = self._session.saved_document, self._session.document.source
        is_its_data = any(
            shown.lineage is kept.lineage or (kept.builtin and kept.builtin == shown.builtin)
            for kept in saved.sources
        )
        return self._path if saved is self._saved and is_its_data else None

    @property
    def name(self) -> str:
        return self.path.name if self.path else self._session.document.source.name

    def saved_as(
        self,
        path: Path | None,
        document: Document,
        version: Version | None = None,
        recovered: bool = False,
    ) -> None:
        self._saved = self._session.saved_document = replace(document)
        self._path, self._version, self._recovered = path, version, recovered

    def destination(self, path: Path, is_the_project: bool = False) -> Destination:
        """Protects every file that the window's content came from.

        Only the project itself may replace its own file, and only as it was last seen here.
        """
        is_own = is_the_project and self._is_own(path)
        others = filter(None, (self.lesson, None if is_own else self.path))
        inputs = (*self._session.document.files, *others)
        return Destination(path, inputs, self._version if is_own else None)

    def pins_to_pick(self, path: Path) -> list[list[Pin]]:
        """By table, the pins that would put rows into this project that are not on screen.

        Tables that the project holds already were picked before.
        """
        known = self._session.saved_document.sources if self._is_own(path) else ()
        return pins_on_other_tables(self._session.document, known)

    def leave_project(self) -> None:
        """Other data has come in, which Save must not write over the project."""
        if self._recovered and self._saved is self._session.saved_document:
            self.saved_as(None, self._saved.without_pins())  # its pins stay, and are in no file
        self._path = None

    def unsaved(self, pins: bool = True) -> str:
        """What the user made and has not saved, in words; empty if there is nothing."""
        document, saved = self._session.document, self._session.saved_document
        if self._recovered and saved is self._saved:
            return "the work that was recovered"
        if document == saved:
            return ""
        is_changed = document.without_pins() != saved.without_pins()
        if self.path is not None and (is_changed or set(saved.pins) - set(document.pins)):
            return "your changes to the project"
        made = {
            "pinned runs": pins and set(document.pins) - set(saved.pins),
            "edited splits": document.edits and document.edits != saved.edits,
            "data and its import choices": self._is_users_own(document.source),
        }
        listed = ", ".join(what for what, is_made in made.items() if is_made)
        return listed and f"your {listed}"

    def to_save(self) -> tuple[Document, Ensemble | None, Focus]:
        """The document, model and focus to save.

        A model that is still growing, or has other settings, is trained again on opening.
        """
        session, run = self._session, self._session.run
        stands = run is not None and run.finished and session.is_current
        return session.document, run.model if run and stands else None, session.focus

    def _is_own(self, path: Path) -> bool:
        return self.path is not None and same_file(path, self.path)

    def _is_users_own(self, source: Source) -> bool:
        if source is self._session.saved_document.source or source in self.plain_sources:
            return False
        recipe = source.recipe
        choices = recipe.roles, recipe.missing_markers, recipe.weight, recipe.offset
        return not source.builtin or any(choices)

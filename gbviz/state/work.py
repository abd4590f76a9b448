"""Which project a session belongs to, and whether it holds work that would be lost."""

from dataclasses import replace
from pathlib import Path
from weakref import WeakSet

from gbviz.io.source import Source
from gbviz.model.ensemble import Ensemble
from gbviz.state.document import Document
from gbviz.state.focus import Focus
from gbviz.state.session import Session

Snapshot = tuple[Document, Ensemble | None, Focus]


class Work:
    """What is known of `session.saved_document` lapses when anything else replaces it."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._saved: Document | None = None
        self._path: Path | None = None
        self._recovered = False
        self.plain_sources: WeakSet[Source] = WeakSet()  # just as their files give them

    @property
    def path(self) -> Path | None:
        """The project that Save writes to."""
        return self._path if self._session.saved_document is self._saved else None

    @property
    def name(self) -> str:
        return self.path.name if self.path else self._session.document.source.name

    def saved_as(self, path: Path | None, document: Document, recovered: bool = False) -> None:
        self._saved = self._session.saved_document = replace(document)
        self._path, self._recovered = path, recovered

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
        if self.path is not None:
            return "your changes to the project"
        made = {
            "pinned runs": pins and set(document.pins) - set(saved.pins),
            "edited splits": document.edits and document.edits != saved.edits,
            "data and its import choices": self._is_made(document.source),
        }
        listed = ", ".join(what for what, is_made in made.items() if is_made)
        return listed and f"your {listed}"

    def snapshot(self) -> Snapshot:
        """A model that is still growing, or has other settings, is trained again on opening."""
        session, run = self._session, self._session.run
        stands = run is not None and run.finished and session.is_current
        return session.document, run.model if run and stands else None, session.focus

    def _is_made(self, source: Source) -> bool:
        if source is self._session.saved_document.source or source in self.plain_sources:
            return False
        return not source.builtin or bool(source.recipe.roles or source.recipe.missing_markers)

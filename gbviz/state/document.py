"""What is saved and undone."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from gbviz.io.preparation.source import Source
from gbviz.model.data.target import Task
from gbviz.model.edits import Edit
from gbviz.model.ensemble import Ensemble
from gbviz.model.settings import SPECS, Settings
from gbviz.state.fitting_settings import (
    BY_HAND_NOTE,
    carried_over,
    check_loss,
    lost_settings,
    usual_settings,
    with_method,
)


@dataclass(frozen=True, eq=False)
class Pin:
    """A finished run that is kept for comparison."""

    name: str
    document: Document  # what it was trained from, without pins
    model: Ensemble
    seconds: float


@dataclass(frozen=True)
class Document:
    source: Source
    settings: Settings = field(default_factory=Settings)
    edits: tuple[Edit, ...] = ()
    imported: Ensemble | None = None  # shown instead of training with `settings`
    pins: tuple[Pin, ...] = ()
    refit_later: bool = False  # whether edits of `imported` refit the leaves of later trees

    @property
    def task(self) -> Task:
        return self.source.dataset.target.task

    @property
    def sources(self) -> list[Source]:
        """Its own source, and then those of its pins."""
        return [self.source, *(pin.document.source for pin in self.pins)]

    @property
    def files(self) -> tuple[Path, ...]:
        """The files that its rows and imported models were read from."""
        return tuple(dict.fromkeys(file for source in self.sources for file in source.files))

    def without_pins(self) -> Document:
        """All that decides the model."""
        return replace(self, pins=())

    def is_unedited(self, other: Document) -> bool:
        """Whether this is the other document without its edits."""
        return self == replace(other, edits=(), refit_later=self.refit_later)

    def with_source(self, source: Source) -> Document:
        """The document on other data, keeping the settings that were chosen and still fit."""
        if self.imported and source.fixed is not None:  # its rows, split another way
            return replace(self, source=source)
        edits = self.edits if source.table is self.source.table and not self.imported else ()
        settings = carried_over(self.settings, self.source, source)
        if self.settings == usual_settings(self.source):
            settings = usual_settings(source)
        return Document(source, settings, edits, None, self.pins)

    def given_up(self, after: Document) -> str:
        """A sentence on what `with_source` could not keep; empty if there is nothing to say."""
        if self.imported or after.imported:
            return ""
        if self.settings == Settings() and Settings() != after.settings == usual_settings(
            after.source
        ):
            return BY_HAND_NOTE
        lost = [
            SPECS[name].label for name in lost_settings(self.settings, after.settings, after.task)
        ]
        is_revised = after.source.table is self.source.table
        if (
            is_revised
            and self.source.recipe.offset
            and not after.source.dataset.target.has_one_score
        ):
            lost.insert(0, "Offset")
        return f"Reset to fit the data: {', '.join(lost)}." if lost else ""

    def with_setting(self, name: str, value: object) -> Document:
        """The document with one setting changed. Another method starts from its own defaults."""
        if name == "method":
            settings = with_method(self.settings, str(value), self.task)
        else:
            settings = replace(self.settings, **{name: value})  # type: ignore[arg-type]
        if name == "loss":
            check_loss(settings, self.source.dataset.target, self.source.dataset.actual)
        return replace(self, settings=settings)

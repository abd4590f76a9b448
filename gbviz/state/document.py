"""What is saved and undone."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from gbviz.io.preparation.source import Source
from gbviz.model.data.target import Task
from gbviz.model.edits import Edit
from gbviz.model.ensemble import Ensemble
from gbviz.model.settings import SPECS, Settings


@dataclass(frozen=True, eq=False)
class Pin:
    """A finished run that is kept for comparison."""

    name: str
    document: Document  # what it was trained from, without pins
    model: Ensemble
    seconds: float
    errors: np.ndarray  # (stages, 2), as `History.shared_errors`
    scores: dict[str, dict[str, float]]  # "train" and "test", each as `Scores.named`


@dataclass(frozen=True)
class Document:
    source: Source
    settings: Settings = field(default_factory=Settings)
    edits: tuple[Edit, ...] = ()
    imported: Ensemble | None = None  # shown instead of training with `settings`
    pins: tuple[Pin, ...] = ()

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

    def with_source(self, source: Source) -> Document:
        """The document on other data, keeping the settings that were chosen and still fit."""
        if self.imported and source.fixed is not None:  # its rows, split another way
            return replace(self, source=source)
        task, method = source.dataset.target.task, self.settings.method
        chosen = self.settings.changed_from_defaults(self.task)
        kept = {name: value for name, value in chosen.items() if SPECS[name].serves(method, task)}
        edits = self.edits if source.table is self.source.table and not self.imported else ()
        return Document(source, Settings.of(task, method=method, **kept), edits, None, self.pins)

    def with_setting(self, name: str, value: object) -> Document:
        """The document with one setting changed. Another method starts from its own defaults."""
        if name == "method":
            settings = Settings.of(self.task, method=value, random_state=self.settings.random_state)
        else:
            settings = replace(self.settings, **{name: value})  # type: ignore[arg-type]
        return replace(self, settings=settings)

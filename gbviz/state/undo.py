"""Undo and redo over whole documents."""

from typing import NamedTuple

from gbviz.state.document import Document

_MOST_STEPS = 100
_MOST_CELLS = 60_000_000  # of other data sets kept alive for undoing


class UndoEntry(NamedTuple):
    label: str  # the change that led away from the document
    document: Document


class UndoStack:
    def __init__(self) -> None:
        self.done: list[UndoEntry] = []
        self.undone: list[UndoEntry] = []

    def push(self, label: str, before: Document) -> None:
        self.undone.clear()
        self.done = [*self.done[1 - _MOST_STEPS :], UndoEntry(label, before)]
        while len(self.done) > 1 and self._cells() > _MOST_CELLS:
            del self.done[0]

    def undo(self, current: Document) -> Document:
        return _move(self.done, self.undone, current)

    def redo(self, current: Document) -> Document:
        return _move(self.undone, self.done, current)

    def _cells(self) -> int:
        return sum(source.table.size for source in {step.document.source for step in self.done})


def _move(origin: list[UndoEntry], destination: list[UndoEntry], current: Document) -> Document:
    label, document = origin.pop()
    destination.append(UndoEntry(label, current))
    return document

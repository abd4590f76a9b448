"""Edits as a project stores them. Thresholds are text there, because JSON has no infinity."""

from dataclasses import dataclass

from gbviz.model.edits import Edit, Split


@dataclass(frozen=True)
class StoredSplit:
    feature: str
    threshold: str | None
    categories: tuple[str, ...]
    missing_left: bool


@dataclass(frozen=True)
class StoredEdit:
    tree: int
    path: tuple[tuple[StoredSplit, bool], ...]
    split: StoredSplit | None
    method: str
    rows: str


def stored_edit(edit: Edit) -> StoredEdit:
    path = tuple((_stored(split), went_left) for split, went_left in edit.path)
    split = None if edit.split is None else _stored(edit.split)
    return StoredEdit(edit.tree, path, split, edit.method, edit.rows)


def read_edit(stored: StoredEdit) -> Edit:
    path = tuple((_read(split), went_left) for split, went_left in stored.path)
    split = None if stored.split is None else _read(stored.split)
    return Edit(stored.tree, path, split, stored.method, stored.rows)


def _stored(split: Split) -> StoredSplit:
    threshold = None if split.threshold is None else repr(float(split.threshold))
    return StoredSplit(split.feature, threshold, split.categories, split.missing_left)


def _read(stored: StoredSplit) -> Split:
    threshold = None if stored.threshold is None else float(stored.threshold)
    return Split(stored.feature, threshold, stored.categories, stored.missing_left)

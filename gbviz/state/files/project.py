"""Saving a document with its model and focus, and opening it again."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from operator import is_
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
import pandas as pd

from gbviz.io.atomic import Writable
from gbviz.io.preparation.recipe import Recipe
from gbviz.io.preparation.source import Source
from gbviz.io.project import container
from gbviz.io.project.edits import StoredEdit, read_edit, stored_edit
from gbviz.io.project.models import read_model, write_model
from gbviz.io.project.tables import StoredTable, read_stored_table, write_table
from gbviz.model.data.dataset import Dataset
from gbviz.model.data.features import Feature, Kind
from gbviz.model.data.holdout import HoldoutSplit
from gbviz.model.data.row_check import RowCheck
from gbviz.model.data.target import Target, Task
from gbviz.model.ensemble import Ensemble
from gbviz.model.settings import Settings
from gbviz.state.document import Document, Pin
from gbviz.state.files.migration import from_format_1, without_scores
from gbviz.state.focus import Focus, Selection
from gbviz.utils.errors import GbvizError
from gbviz.utils.progress import Progress, no_progress, part_progress
from gbviz.utils.typed_json import field_types, from_json

_COMPRESSED_CELLS = 1_000_000  # more would take seconds, and measurements hardly shrink
_COMPRESSED_BYTES = 32 << 20
_SELECTION = "selection"
_PLAIN_FOCUS = [f.name for f in fields(Focus) if f.name not in ("selection", "trial", "beat")]


# The manifest. Tables, sources and models are stored once each, and named by their position.
@dataclass(frozen=True)
class _Source:
    name: str
    table: int
    test_table: int | None
    recipe: Recipe
    roles: Mapping[str, str]  # those in force, in case a later gbviz has other defaults
    builtin: str | None
    parameters: Mapping[str, float]
    fixed: tuple[tuple[Feature, ...], Target] | None
    # Format 1 has none of the following.
    task: Task | None = None  # in force, like the roles
    split: HoldoutSplit | None = None
    written: int | None = None
    test_written: int | None = None
    check: RowCheck | None = None
    test_share: float | None = None  # in force


@dataclass(frozen=True)
class _Document:
    source: int
    settings: Settings
    edits: tuple[StoredEdit, ...]
    imported: int | None
    model: int | None
    refit_later: bool = False


@dataclass(frozen=True)
class _Pin:
    name: str
    document: _Document
    seconds: float


class _Registry[T]:
    """Distinct things, in the order of their first mention."""

    def __init__(self, same: Callable[[T, T], bool] = is_) -> None:
        self.items: list[T] = []
        self._same = same

    def place(self, item: T) -> int:
        for position, other in enumerate(self.items):
            if item is other or self._same(item, other):
                return position
        self.items.append(item)
        return len(self.items) - 1

    def place_any(self, item: T | None) -> int | None:
        return None if item is None else self.place(item)


def save_project(
    to: Writable,
    document: Document,
    model: Ensemble | None = None,
    focus: Focus | None = None,
    progress: Progress = no_progress,
) -> None:
    """Write the whole document; `sharing` takes out what should not go in.

    Without a `model`, the project is trained when it opens.
    """
    sources, models = _Registry[Source](), _Registry[Ensemble]()
    tables = _Registry[pd.DataFrame](lambda a, b: a.attrs == b.attrs and a.equals(b))

    def stored(document: Document, model: Ensemble | None) -> _Document:
        places = models.place_any(document.imported), models.place_any(model)
        edits = tuple(map(stored_edit, document.edits))
        return _Document(
            sources.place(document.source), document.settings, edits, *places, document.refit_later
        )

    main = stored(document, model)
    pins = [_Pin(p.name, stored(p.document, p.model), p.seconds) for p in document.pins]
    described = [_described(source, tables) for source in sources.items]
    size = sum(t.size for t in tables.items) + sum(m.trees.nodes.n_nodes for m in models.items)
    compressed = size <= _COMPRESSED_CELLS and sum(map(_bytes, tables.items)) <= _COMPRESSED_BYTES
    with container.writing(to, document.files, compressed) as (archive, manifest):
        manifest.update(document=main, pins=pins, sources=described, models=len(models.items))
        manifest["tables"] = [
            write_table(
                archive,
                f"tables/{index}/",
                table,
                part_progress(progress, index, len(tables.items)),
            )
            for index, table in enumerate(tables.items)
        ]
        for index, kept in enumerate(models.items):
            write_model(archive, f"models/{index}/", kept)
        manifest["focus"] = focus and {name: getattr(focus, name) for name in _PLAIN_FOCUS}
        manifest[_SELECTION] = None
        if (
            focus
            and focus.selection
            and len(focus.selection.mask) == document.source.dataset.n_rows
        ):
            manifest[_SELECTION] = focus.selection.label
            archive.writestr(_SELECTION, np.packbits(focus.selection.mask).tobytes())


def load_project(
    path: str | Path, progress: Progress = no_progress
) -> tuple[Document, Ensemble | None, Focus | None]:
    """Read a project.

    Everything is checked against everything else before any of it is returned.
    """
    with container.reading(Path(path)) as (archive, manifest):
        listed = from_json(tuple[StoredTable, ...], manifest["tables"])
        tables = {
            index: read_stored_table(
                archive, f"tables/{index}/", t, part_progress(progress, index, len(listed))
            )
            for index, t in enumerate(listed)
        }
        models = {i: read_model(archive, f"models/{i}/") for i in range(manifest["models"])}
        described = from_json(tuple[_Source, ...], manifest["sources"])
        sources = {index: _source(stored, tables) for index, stored in enumerate(described)}
        document, model = _document(from_json(_Document, manifest["document"]), sources, models)
        pins = tuple(
            _pin(p, sources, models)
            for p in from_json(tuple[_Pin, ...], without_scores(manifest["pins"]))
        )
        return replace(document, pins=pins), model, _focus(archive, manifest, document)


def _bytes(table: pd.DataFrame) -> int:
    """About what the table takes when every category is written out."""
    categories = table.select_dtypes("category").astype(object)
    return sum(part.memory_usage(deep=True).sum() for part in (table, categories))


def _require(condition: object, problem: str) -> None:
    if not condition:
        raise ValueError(problem)


def _described(source: Source, tables: _Registry[pd.DataFrame]) -> _Source:
    return _Source(
        source.name,
        tables.place(source.table),
        tables.place_any(source.test_table),
        source.recipe,
        {} if source.fixed else {name: use.role for name, use in source.roles.items()},
        source.builtin,
        dict(source.parameters),
        source.fixed,
        source.dataset.target.task,
        source.split,
        tables.place_any(source.written),
        tables.place_any(source.test_written),
        source.check,
        source.test_share,
    )


def _source(stored: _Source, tables: dict[int, pd.DataFrame]) -> Source:
    """What was in force when it was saved overrules any default that has changed since."""
    tested, written, test_written = (
        None if place is None else tables[place]
        for place in (stored.test_table, stored.written, stored.test_written)
    )
    table, recipe = tables[stored.table], stored.recipe
    if stored.test_share not in (None, recipe.share_for(len(table))):
        recipe = replace(recipe, test_share=stored.test_share)
    for cells, text in ((table, written), (tested, test_written)):
        _require(text is None or (cells is not None and len(text) == len(cells)), "text is amiss")
    rest = tested, stored.builtin, stored.parameters, stored.fixed, written, test_written
    source = Source(stored.name, table, recipe, *rest, check=stored.check)
    if changed := {n: role for n, role in stored.roles.items() if source.roles[n].role != role}:
        source = replace(source, recipe=replace(recipe, roles={**recipe.roles, **changed}))
    if stored.task is None or stored.split is None:
        return from_format_1(source)
    with suppress(GbvizError):
        if (source.dataset.target.task, source.split) == (stored.task, stored.split):
            return source
    recipe = replace(source.recipe.splitting(stored.split), task=str(stored.task))
    return replace(source, recipe=recipe)


def _document(
    stored: _Document, sources: dict[int, Source], models: dict[int, Ensemble]
) -> tuple[Document, Ensemble | None]:
    imported, model = (None if i is None else models[i] for i in (stored.imported, stored.model))
    source = sources[stored.source]
    if imported and source.fixed and source.fixed[1].output != imported.target.output:
        fixed = source.fixed[0], imported.target  # older projects scored rankers as regressors
        source = sources[stored.source] = replace(source, fixed=fixed)
    data = source.dataset
    for kept in filter(None, (imported, model)):
        fits = kept.features == data.features and kept.target.class_names == data.target.class_names
        _require(fits, "a model does not belong to its data")
    _require(imported or (data.y is not None and data.n_train), "there is nothing to train on")
    _require(imported or not model or model.settings, "a model has lost its settings")
    edits = tuple(map(read_edit, stored.edits))
    return Document(source, stored.settings, edits, imported, (), stored.refit_later), model


def _pin(stored: _Pin, sources: dict[int, Source], models: dict[int, Ensemble]) -> Pin:
    document, model = _document(stored.document, sources, models)
    if model is None:
        raise ValueError("a pinned run has lost its model")
    return Pin(stored.name, document, model, stored.seconds)


def _focus(archive: ZipFile, manifest: dict[str, Any], document: Document) -> Focus | None:
    """A stage, node or row that does not exist is left to the session, which drops it."""
    if manifest["focus"] is None:
        return None
    hints, data = field_types(Focus), document.source.dataset
    kept = {name: value for name, value in manifest["focus"].items() if name in _PLAIN_FOCUS}
    focus = Focus(**{name: from_json(hints[name], value) for name, value in kept.items()})
    _require(focus.stage >= 0 and 0 <= focus.tolerance <= 100, "the view is out of range")
    _require(focus.typed is None or _is_row(focus.typed, data), "the typed row does not fit")
    if manifest[_SELECTION] is None:
        return focus
    bits = np.frombuffer(archive.read(_SELECTION), np.uint8)
    _require(len(bits) == (data.n_rows + 7) // 8, "the selection does not fit the rows")
    mask = np.unpackbits(bits, count=data.n_rows).astype(bool)
    return replace(focus, selection=Selection(mask, from_json(str, manifest[_SELECTION])))


def _is_row(values: tuple[float, ...], data: Dataset) -> bool:
    return len(values) == len(data.features) and all(
        feature.kind is not Kind.CATEGORY
        or np.isnan(value)
        or value in range(len(feature.categories))
        for feature, value in zip(data.features, values, strict=True)
    )

"""From a name, a file or Python objects to something that the window can show."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from gbviz.explain.audit_features import leak_warning
from gbviz.io.atomic import Version, version_of
from gbviz.io.builtin import BUILTINS, load_builtin
from gbviz.io.importers import check_against_library, import_model, is_model_file
from gbviz.io.project import is_project_file
from gbviz.io.source import Recipe, Source
from gbviz.io.tables import ReadOptions
from gbviz.model.ensemble import Ensemble
from gbviz.model.errors import GbvizError
from gbviz.model.features import as_frame
from gbviz.model.progress import Progress, no_progress
from gbviz.model.settings import Settings
from gbviz.model.target import as_column
from gbviz.state.document import Document
from gbviz.state.focus import Focus
from gbviz.state.importing import Request
from gbviz.state.joining import Joined, join, without_rows
from gbviz.state.project import load_project, save_project
from gbviz.state.run import finished_run

__all__ = [
    "Opened",
    "holds_model",
    "load_model",
    "open_file",
    "open_objects",
    "open_request",
    "save_project",
]

File = str | Path
_MOST_NOTES = 3
_DETECT = ReadOptions()


@dataclass(frozen=True, eq=False)
class Opened:
    document: Document
    model: Ensemble | None = None  # None if the document is still to be trained
    focus: Focus | None = None
    message: str = ""  # what was assumed, checked or left out
    project: Path | None = None
    origin: Any = None  # another library's file or object, to be read again when rows come
    request: Request | None = None  # how the table was read
    warning: str = ""  # of columns that give the target away
    version: Version | None = None  # of the project's file, from before it was read


def open_file(
    file: File,
    *,
    data: File | None = None,
    test: File | None = None,
    options: ReadOptions = _DETECT,
    task: str | None = None,
    progress: Progress = no_progress,
    **choices: Any,
) -> Opened:
    """A built-in data set, a table, a model with optional `data`, or a project.

    `choices` are fields of the table's `Recipe`, such as `target`; None leaves one as it is.
    """
    path, choices = _path(file), {k: value for k, value in choices.items() if value is not None}
    if _is_builtin(file) or not holds_model(path):
        request = _request(file, test, options).choosing(**choices)
        if data is not None:
            request.read(preview=True)  # a file that is missing or unreadable says so first
            raise GbvizError(f"{path.name} is not a model, so it takes no separate data.")
        if request.test is not None:
            _refuse_split(choices, "the data has its own test rows")
        return open_request(request.choosing(task=task), progress)
    if task is not None:
        raise GbvizError("--task does not apply to a model or project.")
    if data is not None:
        _refuse_split(choices, "a finished model may have seen any of these rows; use --test")
        return open_request(
            _request(data, test, options).choosing(**choices).joining(path), progress
        )
    if choices or test is not None or options != _DETECT:
        raise GbvizError(f"{path.name} is not a table, so flags such as --target do not apply.")
    if is_project_file(path):
        version = version_of(path)
        return Opened(*load_project(path, progress), project=path.absolute(), version=version)
    return replace(_open_joined(without_rows(path, path.name)), origin=path.absolute())


def holds_model(path: Path) -> bool:
    """Whether the file is a project or another library's model, rather than a table."""
    return is_project_file(path) or (os.path.isfile(path) and is_model_file(path))  # noqa: PTH113


def open_request(request: Request, progress: Progress = no_progress) -> Opened:
    model_files = [request.model.absolute()] if isinstance(request.model, Path) else []
    if request.joins and model_files:
        request = replace(request, model=_model_in(request.model))
    reading = request.read(progress=progress)
    source, request = request.source(reading.table, progress), replace(request, whole=reading)
    source = replace(source, files=(*source.files, *model_files))
    opened = _open_joined(join(request.model, source)) if request.joins else _open_source(source)
    return replace(opened, origin=request.model if request.joins else None, request=request)


def open_objects(model: Any, X: Any = None, y: Any = None) -> Opened:
    """`model` is ours, another library's, a path, or None to train on `X` and `y`."""
    is_file = isinstance(model, str | os.PathLike)
    if X is None and y is not None:
        raise GbvizError("y needs its rows: pass X too.")
    if X is None and (is_file or model is None):
        return open_file(model or "demo")
    if X is None:
        return replace(_open_joined(without_rows(model, "Your model")), origin=model)
    rows = _source_of_objects(X, y)
    if model is None:
        if y is None:
            raise GbvizError("Training needs the values to predict: pass y too.")
        return _open_source(rows)
    if is_file:
        rows = replace(rows, files=(_path(model).absolute(),))
        model = _model_in(_path(model))
    elif isinstance(model, Ensemble) and not isinstance(X, pd.DataFrame):
        rows = _by_position(rows, model)
    joined = join(model, replace(rows, recipe=replace(rows.recipe, test_share=0)))
    if not is_file and not isinstance(model, Ensemble):
        checked = check_against_library(model, import_model(model, X), X)
        joined = replace(joined, notes=(checked, *joined.notes))
    return replace(_open_joined(joined), origin=model)


def load_model(path_or_fitted_model: Any) -> Ensemble:
    """The model of a gbviz project, of another library's file, or of its fitted object."""
    origin = path_or_fitted_model
    if isinstance(origin, Ensemble):
        return origin
    if not isinstance(origin, str | os.PathLike):
        return import_model(origin)
    if not is_project_file(path := _path(origin)):
        return import_model(path)
    document, model, _ = load_project(path)
    return model or finished_run(document).model


def _refuse_split(choices: dict[str, Any], reason: str) -> None:
    for name in choices.keys() & {"split", "split_by", "test_share"}:
        raise GbvizError(f"--{name.replace('_', '-')} does not apply: {reason}.")


def _open_source(source: Source) -> Opened:
    """To be trained with the default settings."""
    document = Document(source, Settings.of(source.dataset.target.task))
    if source.builtin:
        return Opened(document)
    return Opened(document, message=_summary(source.notes), warning=leak_warning(source.dataset))


def _open_joined(joined: Joined) -> Opened:
    notes = (*joined.notes, *joined.document.source.notes)
    warning = leak_warning(joined.document.source.dataset, joined.model)
    return Opened(joined.document, joined.model, message=_summary(notes), warning=warning)


def _summary(notes: tuple[str, ...]) -> str:
    more = len(notes) - _MOST_NOTES
    rest = f" File › Import options lists {more:,} more." if more > 0 else ""
    return " ".join(notes[:_MOST_NOTES]) + rest


def _path(file: str | os.PathLike[str]) -> Path:
    return Path(os.path.expanduser(file))  # noqa: PTH111 - `Path` raises for an unknown user


def _model_in(path: Path) -> Ensemble | Path:
    """Another library's file is left to be read together with its rows."""
    return load_model(path) if is_project_file(path) else path.absolute()


def _is_builtin(file: File) -> bool:
    return isinstance(file, str) and file in BUILTINS and not Path(file).is_file()


def _request(file: File, test: File | None, options: ReadOptions) -> Request:
    if _is_builtin(file):
        if options != _DETECT and test is None:
            raise GbvizError(f"{file} is built in, so flags for reading a file do not apply.")
        request = Request.of_source(load_builtin(str(file)))
    elif str(file).isidentifier() and not os.path.lexists(file):
        names = ", ".join(BUILTINS)
        raise GbvizError(f"{file} is neither a file nor a built-in data set ({names}).")
    else:
        request = Request.of_file(_path(file))
    return replace(request, options=options, test=request.test if test is None else _path(test))


def _source_of_objects(X: Any, y: Any) -> Source:
    """Rows pair up by position, whatever their index."""
    table = as_frame(X).reset_index(drop=True)
    if y is None:
        return Source("Your data", table, Recipe())
    column = as_column(y).reset_index(drop=True)
    if len(column) != len(table):
        raise GbvizError(f"X has {len(table):,} rows, but y has {len(column):,}.")
    name = "y" if column.name is None else str(column.name)
    while name in table and not table[name].equals(column):
        name += " (target)"
    table[name] = column
    return Source("Your data", table, Recipe(name))


def _by_position(rows: Source, model: Ensemble) -> Source:
    names = [feature.name for feature in model.features]
    given = [name for name in rows.table if name != rows.recipe.target]
    if len(given) != len(names):
        raise GbvizError(f"The model has {len(names)} features, but X has {len(given)}.")
    return replace(rows, table=rows.table.rename(columns=dict(zip(given, names, strict=True))))

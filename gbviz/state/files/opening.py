"""From a name, a file or Python objects to something that the window can show."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from gbviz.io.atomic import Version, version_of
from gbviz.io.builtin import BUILTINS, load_builtin
from gbviz.io.importers import check_against_library, is_model_file
from gbviz.io.preparation.recipe import MODEL_CHOICES
from gbviz.io.preparation.source import Source
from gbviz.io.project.container import is_project_file
from gbviz.io.project.model_file import is_saved_model
from gbviz.io.tables import ReadOptions
from gbviz.model.data.containers import is_sparse
from gbviz.model.data.inputs import (
    as_frame,
    weights_apart,
)
from gbviz.model.data.row_check import Verdict
from gbviz.model.ensemble import Ensemble
from gbviz.model.settings import Settings
from gbviz.state.document import Document
from gbviz.state.files.importing import ImportRequest
from gbviz.state.files.joining.attach_data import Joined, join, without_rows
from gbviz.state.files.joining.checking import checked
from gbviz.state.files.joining.python_rows import PythonRows
from gbviz.state.files.models import ensemble_for, expanded, model_in, unwrapped
from gbviz.state.files.project import load_project, save_project
from gbviz.state.focus import Focus
from gbviz.text.audit import leak_warning
from gbviz.utils.errors import GbvizError
from gbviz.utils.progress import Progress, no_progress

__all__ = [
    "Opened",
    "holds_model",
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
    request: ImportRequest | None = None  # how the table was read
    warning: str = ""  # of columns that give the target away
    version: Version | None = None  # of the project's file, from before it was read
    keeps_rows: bool = False  # it is a model on the rows that were open before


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
    path, choices = expanded(file), {k: value for k, value in choices.items() if value is not None}
    if _is_builtin(file) or not holds_model(path):
        request = _request(file, test, options).choosing(**choices)
        if data is not None:
            request.read(preview=True)  # a file that is missing or unreadable says so first
            raise GbvizError(f"{path.name} is not a model, so it takes no separate data.")
        for name in choices.keys() & MODEL_CHOICES:
            raise GbvizError(f"--{name.replace('_', '-')} is only for a finished model's rows.")
        if request.test is not None:  # the split of a test file still says how to validate
            refused = choices if test is None else choices.keys() & {"test_share"}
            _refuse_split(refused, "the data has its own test rows")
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
    if is_project_file(path) and not is_saved_model(path):
        version = version_of(path)
        opened = Opened(*load_project(path, progress), project=path.absolute(), version=version)
        return _with_rows_checked(opened)
    joined = without_rows(model_in(path), path.name, path.absolute())
    return replace(_open_joined(joined), origin=path.absolute())


def _with_rows_checked(opened: Opened) -> Opened:
    """An older project has no check. It opens as it was saved, unless its rows do not fit."""
    document = opened.document
    if document.imported is None or document.source.check is not None or document.edits:
        return opened
    model, source = checked(document.imported, document.source, finds_causes=True)
    check, has_causes = source.check, source.recipe != document.source.recipe
    if check is None or not (has_causes or check.verdict is Verdict.MISMATCH):
        return opened
    document = replace(document, source=source, imported=model)
    return replace(opened, document=document, model=model, message=check.reason)


def holds_model(path: Path) -> bool:
    """Whether the file is a project or another library's model, rather than a table."""
    return is_project_file(path) or (os.path.isfile(path) and is_model_file(path))  # noqa: PTH113


def open_request(request: ImportRequest, progress: Progress = no_progress) -> Opened:
    if request.joins and isinstance(request.model, Path):
        request = replace(request, model=model_in(request.model))
    request = request.with_named_model()
    reading = request.read(progress=progress)
    source, request = request.source(reading, progress), replace(request, whole=reading)
    if not request.joins:
        return replace(_open_source(source), request=request)
    request, _, joined = request.joined(reading, source, progress)
    return replace(_open_joined(joined), origin=request.model, request=request)


def open_objects(
    model: Any,
    X: Any = None,
    y: Any = None,
    sample_weight: Any = None,
    *,
    X_test: Any = None,
    y_test: Any = None,
) -> Opened:
    """Open what `gbviz.show` was given.

    `model` is ours, another library's, a path, or None to train on `X` and `y`.
    """
    model, is_file = unwrapped(model), isinstance(model, str | os.PathLike)
    given = PythonRows(X, y, X_test, y_test, sample_weight).checked(model is not None)
    if given.X is None and (is_file or model is None):
        return open_file(model or "demo")
    if given.X is None:
        return replace(_open_joined(without_rows(model, "Your model")), origin=model)
    if model is None:
        return _open_source(given.source(None))
    files = (expanded(model).absolute(),) if is_file else ()
    model = model_in(expanded(model)) if is_file else model
    X = weights_apart(given.X, sample_weight)[0]
    ensemble = ensemble_for(model, X)
    if any(each.excluded for each in ensemble.features) and given.X_test is not None:
        ensemble = ensemble_for(model, _with_test_rows(X, given.X_test))
    rows = given.source(ensemble)
    # A library may learn more from the rows as they are kept; a pipeline needs them as they came.
    origin = ensemble if ensemble.origin and ensemble.origin.pipeline else model
    joined = join(origin, replace(rows, recipe=replace(rows.recipe, test_share=0), files=files))
    if not is_file and not isinstance(model, Ensemble):
        joined = joined.with_check(check_against_library(model, ensemble, X))
    return replace(_open_joined(joined), origin=model)


def _with_test_rows(X: Any, X_test: Any) -> Any:
    """A pipeline is folded for the values that it is shown, so it must see the test rows too."""
    first, second = as_frame(X), as_frame(X_test)
    if is_sparse(X) or not set(first) <= set(second):
        return X
    return pd.concat([first, second[first.columns]], ignore_index=True)


def _refuse_split(choices: Iterable[str], reason: str) -> None:
    for name in {"split", "split_by", "test_share"}.intersection(choices):
        raise GbvizError(f"--{name.replace('_', '-')} does not apply: {reason}.")


def _open_source(source: Source) -> Opened:
    """To be trained with the default settings."""
    document = Document(source, Settings.of(source.dataset.target.task))
    if source.builtin:
        return Opened(document)
    return Opened(document, message=_summary(source.notes), warning=leak_warning(source.dataset))


def _open_joined(joined: Joined) -> Opened:
    source = joined.document.source
    notes = (*joined.notes, *source.notes)
    warning = leak_warning(source.dataset, joined.model)
    return Opened(joined.document, joined.model, message=_summary(notes), warning=warning)


def _summary(notes: tuple[str, ...]) -> str:
    more = len(notes) - _MOST_NOTES
    rest = f" File › Import options lists {more:,} more." if more > 0 else ""
    return " ".join(notes[:_MOST_NOTES]) + rest


def _is_builtin(file: File) -> bool:
    return isinstance(file, str) and file in BUILTINS and not Path(file).is_file()


def _request(file: File, test: File | None, options: ReadOptions) -> ImportRequest:
    if _is_builtin(file):
        if options != _DETECT and test is None:
            raise GbvizError(f"{file} is built in, so flags for reading a file do not apply.")
        request = ImportRequest.of_source(load_builtin(str(file)))
    elif str(file).isidentifier() and not os.path.lexists(file):
        names = ", ".join(BUILTINS)
        raise GbvizError(f"{file} is neither a file nor a built-in data set ({names}).")
    else:
        request = ImportRequest.of_file(expanded(file))
    return replace(request, options=options, test=request.test if test is None else expanded(test))

"""Exporting a model for another library, with the rows that are at hand to check it on."""

import os
import warnings
from pathlib import Path
from typing import Any

import pandas as pd

from gbviz.io.atomic import Destination
from gbviz.io.exporters import format_of, is_exported_model, write_for_library
from gbviz.io.exporters.format import ExportedFile, KnownRows, MissingLinkError, some_names
from gbviz.io.preparation.source import Source
from gbviz.io.project.container import is_project_file
from gbviz.model.data.containers import is_sparse
from gbviz.model.data.inputs import frame_for
from gbviz.model.ensemble import Ensemble
from gbviz.model.predict import checked_stage, encode_for
from gbviz.state.files.models import ensemble_for, expanded
from gbviz.state.files.opening import open_file
from gbviz.state.run import finished_run
from gbviz.text.numbers import counted
from gbviz.utils.errors import GbvizError


class ExportWarning(UserWarning):
    """An exported model gives other predictions unless it is used as the message says."""


def export_model(
    model: Any,
    path: str | os.PathLike[str],
    X: Any = None,
    *,
    stage: int | None = None,
    raw: bool = False,
) -> tuple[str, ...]:
    """Write a model that LightGBM or XGBoost loads, and that predicts the same there.

    Neither library is needed. A model that the format cannot hold is refused. The only file that
    is replaced is another exported model.

    Args:
        model: An `Ensemble`, another library's fitted model, or the path of a model or project.
        path: Ends in ".txt" for LightGBM, or in ".json" for XGBoost.
        X: Rows as the library will get them. Each must get the same prediction from the file, and
            their types say how it is to find categories. By default, those of a project.
        stage: How many rounds to write; by default, those that `predict` uses.
        raw: Write a model that predicts the score before the link, such as a log of the target.

    Returns:
        Sentences on how to use the file. One that must be heeded is also given as a warning.

    Example:
        >>> X = {"size": [1, 2, 3, 4]}
        >>> model = gbviz.train(X, [10.0, 10.0, 30.0, 30.0])
        >>> gbviz.export_model(model, "model.json", X)  # doctest: +SKIP
        ()
    """
    if not isinstance(path, str | os.PathLike):
        raise GbvizError(f"A model is exported to a path, not to a {type(path).__name__}.")
    inputs = (expanded(model),) if isinstance(model, str | os.PathLike) else ()
    destination = Destination(expanded(path), inputs, check_existing=_keep_other_files)
    library = format_of(destination.path).library
    destination.check()
    try:
        if X is None and inputs and is_project_file(inputs[0]):
            opened = open_file(inputs[0])
            ensemble = opened.model or finished_run(opened.document).model
            written = export_with_source(destination, ensemble, opened.document.source, stage, raw)
        else:
            ensemble = ensemble_for(model, X)
            written = write_for_library(
                destination, _at(ensemble, stage), None if X is None else _rows(ensemble, X), raw
            )
    except MissingLinkError as error:
        raise GbvizError(f"{error} Pass raw=True to export the score itself.") from None
    cautions = list(written.cautions)
    if is_sparse(X) and (library == "XGBoost") != bool(
        ensemble.origin and ensemble.origin.absent_is_missing
    ):
        gap = "0" if library == "XGBoost" else "NaN"
        cautions.append(
            f"Give it dense rows, with {gap} in the gaps: {library} reads a sparse matrix's gaps "
            "differently."
        )
    for caution in cautions:
        warnings.warn(caution, ExportWarning, stacklevel=2)
    return (*cautions, *written.notes)


def export_with_source(
    destination: Destination, model: Ensemble, source: Source, stage: int | None, raw: bool = False
) -> ExportedFile:
    """Export a document's model, checked on all its rows."""
    tables = [table for table in (source.table, source.test_table) if table is not None]
    columns = {
        name: pd.concat([table[name] for table in tables if name in table])
        for name in _with_categories(model)
        if name in source.table
    }
    rows = KnownRows(source.dataset.X, columns) if source.dataset.n_rows else None
    written = write_for_library(destination, _at(model, stage), rows, raw, source.files)
    cautions = list(written.cautions)
    if markers := source.recipe.missing_markers:
        cautions.append(
            f"Give it NaN in the place of {some_names(markers)}, which gbviz read as missing."
        )
    if (fill := source.recipe.fill_value) is not None:
        cautions.append(f"Give it {fill:.15g} in the place of a missing number, as in training.")
    return written._replace(cautions=tuple(cautions))


def export_summary(path: Path, model: Ensemble, stage: int | None) -> str:
    """Such as "Wrote m.txt for LightGBM: stage 50 of 100, with 2 edits."."""
    stage = checked_stage(model, stage)
    edits = len(model.at_stage(stage).edited_nodes)
    with_edits = f", with {counted(edits, 'edit')}" * bool(edits)
    place = f"stage {stage:,} of {model.n_rounds:,}{with_edits}"
    return f"Wrote {path.name} for {format_of(path).library}: {place}."


def _at(model: Ensemble, stage: int | None) -> Ensemble:
    return model.at_stage(checked_stage(model, stage))


def _rows(model: Ensemble, X: Any) -> KnownRows:
    frame = frame_for(model, X) if _with_categories(model) else pd.DataFrame()
    return KnownRows(encode_for(model, X), {name: frame[name] for name in _with_categories(model)})


def _with_categories(model: Ensemble) -> list[str]:
    return [feature.name for feature in model.given_features if feature.categories]


def _keep_other_files(path: Path) -> None:
    if not is_exported_model(path):
        raise GbvizError(
            f"{path} exists, and is not a model that gbviz exported. "
            "Choose another name, or delete it first."
        )

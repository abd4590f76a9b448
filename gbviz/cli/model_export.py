"""Writing a model for LightGBM or XGBoost, which `gbviz export` and `gbviz train` both do."""

import argparse
from pathlib import Path

from gbviz.cli.output import EXPORTED_MODEL, checked_destination
from gbviz.io.atomic import Destination
from gbviz.io.exporters import format_of
from gbviz.io.exporters.format import MissingLinkError
from gbviz.model.ensemble import Ensemble
from gbviz.state.document import Document
from gbviz.state.files.exporting import export_summary, export_with_source
from gbviz.utils.errors import GbvizError


def model_destination(
    arguments: argparse.Namespace, path: Path, *inputs: str | None
) -> Destination:
    format_of(path)
    return checked_destination(arguments, path, EXPORTED_MODEL, *inputs)


def write_model(
    destination: Destination,
    document: Document,
    model: Ensemble,
    stage: int | None = None,
    raw: bool = False,
) -> list[str]:
    """Returns the notes to print."""
    try:
        written = export_with_source(destination, model, document.source, stage, raw)
    except MissingLinkError as error:
        raise GbvizError(f"{error} Add --raw to export the score itself.") from None
    return [export_summary(destination.path, model, stage), *written.cautions, *written.notes]

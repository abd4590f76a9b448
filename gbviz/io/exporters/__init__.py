"""Models written for other libraries, with a module for each format. No library is needed.

`plain_sum` reduces any model to what every format holds. A writer then puts its splits in the
library's terms, and refuses the model if that would change a prediction.
"""

import re
from collections.abc import Iterable
from pathlib import Path

from gbviz.io.atomic import Destination, atomic_write
from gbviz.io.exporters import lightgbm, xgboost
from gbviz.io.exporters.format import ExportedFile, KnownRows, ModelFormat
from gbviz.io.exporters.missing_ranges import with_copies_merged
from gbviz.io.exporters.plain_sum import as_raw_score
from gbviz.io.importers.annotation import KEY
from gbviz.model.ensemble import Ensemble
from gbviz.utils.errors import GbvizError

__all__ = ["MODEL_FORMATS", "format_of", "is_exported_model", "write_for_library"]

MODEL_FORMATS = {".txt": lightgbm.FORMAT, ".json": xgboost.FORMAT}

_HEAD_BYTES = 256


def format_of(path: Path) -> ModelFormat:
    """The format that a file's name asks for."""
    if (found := MODEL_FORMATS.get(path.suffix.lower())) is None:
        endings = " or ".join(f"{end} for {each.library}" for end, each in MODEL_FORMATS.items())
        raise GbvizError(f"The name of an exported model must end in {endings}.")
    return found


def is_exported_model(path: Path) -> bool:
    """Whether gbviz wrote the file. Only such a model is replaced unasked."""
    with path.open("rb") as file:
        return re.search(rf'\n{KEY}=|"{KEY}":'.encode(), file.read(_HEAD_BYTES)) is not None


def write_for_library(
    destination: Destination,
    model: Ensemble,
    rows: KnownRows | None = None,
    raw: bool = False,
    inputs: Iterable[Path] = (),
) -> ExportedFile:
    """Write the model at its default stage. With `raw`, the file predicts its raw score."""
    model = with_copies_merged(as_raw_score(model) if raw else model)
    written = format_of(destination.path).write(model, rows)
    with atomic_write(destination, inputs) as file:
        file.write(written.content)
    return written

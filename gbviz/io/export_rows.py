"""A source's rows with their predictions, as CSV."""

import codecs
import os
import re
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from gbviz.io.atomic import atomic_write
from gbviz.io.source import Source
from gbviz.model.dataset import Dataset
from gbviz.model.errors import GbvizError
from gbviz.model.progress import Progress, no_progress

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_SIGNED_NUMBER = re.compile(r"[-+]\d+\.?\d*")
_CELLS_AT_ONCE = 50_000


def export_rows(
    path: str | os.PathLike[str],
    source: Source,
    prediction: np.ndarray,
    *,
    textbook_sign: bool = False,
    progress: Progress = no_progress,
) -> None:
    """`prediction` is (rows,) values, or (rows, classes) probabilities, in the data set's order.

    The residual is prediction − actual, or with `textbook_sign` the reverse. For classes, it is
    that of the probability given to the actual class.
    """
    dataset = source.dataset
    classes = len(dataset.target.classes)
    expected = (dataset.n_rows, classes) if classes else (dataset.n_rows,)
    if np.shape(prediction) != expected:
        raise GbvizError(f"Expected predictions of shape {expected}, not {np.shape(prediction)}.")
    step = max(1, _CELLS_AT_ONCE // (source.table.shape[1] + classes + 1))
    with atomic_write(path) as file:
        file.write(codecs.BOM_UTF8)  # without it, Excel reads UTF-8 as a local code page
        for start in range(0, max(1, dataset.n_rows), step):
            progress(start / max(1, dataset.n_rows))
            rows = slice(start, start + step)
            cells = source.cells(rows)
            added = _results(dataset, rows, prediction[rows], textbook_sign)
            names = [_unused(name, cells.columns) for name in added.columns]
            table = pd.concat([cells, added.set_axis(names, axis=1)], axis=1)
            header = [spreadsheet_text(name) for name in table.columns] if start == 0 else False
            text = table.apply(_inert).to_csv(index=False, header=header, lineterminator="\r\n")
            file.write(text.encode(errors="replace"))


def spreadsheet_text(cell: Any) -> Any:
    """An apostrophe keeps a spreadsheet from running text such as =1+1."""
    is_formula = isinstance(cell, str) and _FORMULA.match(cell)
    return f"'{cell}" if is_formula and not _SIGNED_NUMBER.fullmatch(cell) else cell


def _inert(column: pd.Series) -> pd.Series:
    return column if column.dtype.kind in "fiubM" else column.astype(object).map(spreadsheet_text)


def _results(
    dataset: Dataset, rows: slice, prediction: np.ndarray, textbook_sign: bool
) -> pd.DataFrame:
    within = np.arange(len(prediction))
    columns = {"split": np.where(rows.start + within < dataset.n_train, "train", "test")}
    if names := dataset.target.class_names:
        columns["prediction"] = np.array(names)[prediction.argmax(axis=1)]
        columns |= {f"probability {name}": prediction[:, k] for k, name in enumerate(names)}
    else:
        columns["prediction"] = prediction
    if dataset.y is not None:
        actual = dataset.y[rows]
        if names:
            prediction, actual = prediction[within, actual.astype(int)], np.ones(len(within))
        columns["residual"] = actual - prediction if textbook_sign else prediction - actual
    return pd.DataFrame(columns)


def _unused(name: str, taken: Collection[str]) -> str:
    return _unused(f"{name} (gbviz)", taken) if name in taken else name

"""A source's rows with their predictions, as CSV."""

import codecs
import re
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from gbviz.io.atomic import Writable, atomic_write
from gbviz.io.preparation.source import Source
from gbviz.io.tables.values.numbers import MAX_EXACT
from gbviz.model.data.dataset import Dataset
from gbviz.utils.errors import GbvizError
from gbviz.utils.progress import Progress, no_progress

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_SIGNED_NUMBER = re.compile(r"[-+]\d+\.?\d*")
_CELLS_AT_ONCE = 50_000


def export_rows(
    to: Writable,
    source: Source,
    prediction: np.ndarray,
    *,
    textbook_sign: bool = False,
    weights: np.ndarray | None = None,
    progress: Progress = no_progress,
) -> None:
    """Write every row of the table in its order, and then those of the test table.

    `prediction` is (rows,) values, or (rows, classes) probabilities, in the data set's order.
    The residual is prediction − actual, or with `textbook_sign` the reverse. For classes, it is
    that of the probability given to the actual class. `weights` are what the rows count by. They
    get a column if class weights make them differ from the table's own.
    """
    dataset = source.dataset
    classes = len(dataset.target.classes)
    expected = (dataset.n_rows, classes) if classes else (dataset.n_rows,)
    if np.shape(prediction) != expected:
        raise GbvizError(f"Expected predictions of shape {expected}, not {np.shape(prediction)}.")
    pairs = (source.table, source.written), (source.test_table, source.test_written)
    tables = [_as_written(table, written) for table, written in pairs if table is not None]
    names = list(dict.fromkeys(name for table in tables for name in table.columns))
    results = _results(dataset, prediction, textbook_sign).set_axis(source.table_rows)
    if weights is not None and weights is not dataset.weights:
        results["weight"] = weights
    results = results.reindex(range(sum(map(len, tables)))).fillna({"split": "left out"})
    header = [*names, *(_unused(name, names) for name in results.columns)]
    step, done = max(1, _CELLS_AT_ONCE // len(header)), 0
    with atomic_write(to, source.files) as file:
        file.write(codecs.BOM_UTF8)  # without it, Excel reads UTF-8 as a local code page
        file.write(_lines(pd.DataFrame([header])))
        for table in tables:
            for start in range(0, len(table), step):
                progress(done / len(results))
                cells = table.iloc[start : start + step].reindex(columns=names)
                added = results.iloc[done : done + len(cells)]
                file.write(_lines(pd.concat([cells.set_axis(added.index), added], axis=1)))
                done += len(cells)


def spreadsheet_text(cell: Any) -> Any:
    """A cell's text, after an apostrophe if a spreadsheet would run it, as it would =1+1."""
    is_formula = isinstance(cell, str) and _FORMULA.match(cell)
    return f"'{cell}" if is_formula and not _SIGNED_NUMBER.fullmatch(cell) else cell


def _inert(column: pd.Series) -> pd.Series:
    return column if column.dtype.kind in "fiubM" else column.astype(object).map(spreadsheet_text)


def _lines(cells: pd.DataFrame) -> bytes:
    inert = pd.concat([_inert(column) for _, column in cells.items()], axis=1)
    return inert.to_csv(index=False, header=False, lineterminator="\r\n").encode(errors="replace")


def _as_written(table: pd.DataFrame, written: pd.DataFrame | None) -> pd.DataFrame:
    """Whole numbers became floats where one was missing, and must not gain a ".0" by that."""
    table = table.copy(deep=False)
    for name, column in table.items():
        if written is not None and name in written:
            table[name] = written[name].array
        elif column.dtype == np.float64 and column.hasnans:
            values = column.dropna()
            if ((values == values.round()) & (values.abs() <= MAX_EXACT)).all():
                table[name] = column.astype("Int64")
    return table


def _results(dataset: Dataset, prediction: np.ndarray, textbook_sign: bool) -> pd.DataFrame:
    rows = np.arange(dataset.n_rows)
    sets = np.array([each.short for each in dataset.row_sets], object)
    columns = {"split": sets[(rows >= dataset.n_train).astype(int)]}
    if names := dataset.target.class_names:
        columns["prediction"] = np.array(names, object)[prediction.argmax(axis=1)]
        columns |= {f"probability {name}": prediction[:, k] for k, name in enumerate(names)}
    else:
        columns[dataset.target.output or "prediction"] = prediction
    if (actual := dataset.y) is not None:
        if names:
            prediction, actual = prediction[rows, actual.astype(int)], np.ones(len(rows))
        columns["residual"] = actual - prediction if textbook_sign else prediction - actual
    return pd.DataFrame(columns)


def _unused(name: str, taken: Collection[str]) -> str:
    return _unused(f"{name} (gbviz)", taken) if name in taken else name

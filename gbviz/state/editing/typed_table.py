"""A small table from typed or pasted text."""

import csv
import math
from collections import Counter
from collections.abc import Sequence
from io import StringIO

import numpy as np
import pandas as pd

from gbviz.io.preparation.recipe import Recipe
from gbviz.io.preparation.roles import natural_role
from gbviz.io.preparation.source import Source
from gbviz.io.tables.reading import quoted
from gbviz.io.tables.values.numbers import MISSING, OTHER_MARK, is_number, read_number
from gbviz.model.data.target import MAX_MAGNITUDE, Task, infer_task
from gbviz.state.editing.rows import LEAST_TRAINING_ROWS, TYPED
from gbviz.state.row_search import cell_text
from gbviz.text.worksheet.table import MOST_FEATURES, MOST_ROWS
from gbviz.utils.errors import GbvizError

type Cells = Sequence[Sequence[str]]

MOST_COLUMNS = MOST_FEATURES + 1
TOO_LARGE = (
    f"A typed table has up to {MOST_ROWS} rows and {MOST_COLUMNS} columns. "
    "For a larger one, use File › Paste table."
)
_MOST_PASTED = 100_000  # characters


def pasted_cells(text: str) -> list[list[str]]:
    """The lines of cells in a spreadsheet's copy, or in CSV text."""
    if len(text) > _MOST_PASTED:
        raise GbvizError(TOO_LARGE)
    lines = [line for line in text.splitlines() if line.strip()]
    if not lines:
        raise GbvizError("The clipboard holds no cells. Copy some in a spreadsheet first.")
    separator = next((mark for mark in "\t;," if all(mark in line for line in lines)), "\t")
    if "\t" in text or (separator == "," and all(is_number(line.strip()) for line in lines)):
        separator = "\t"  # those commas are decimal marks
    reader = csv.reader(StringIO(text.strip("\r\n"), newline=""), delimiter=separator)
    return [[cell.strip() for cell in line] or [""] for line in reader]


def has_names(cells: Cells) -> bool:
    """Whether the first line reads as names, and not as a row."""
    return not any(map(is_number, cells[0]))


def typed_number(text: str, marks: Sequence[str] = tuple(OTHER_MARK)) -> float | None:
    """With the first decimal mark that fits. An empty cell is NaN, and other text is None."""
    if text in MISSING:
        return math.nan
    values = (read_number(text, mark) for mark in marks)
    return next((float(v) for v in values if v is not None and abs(v) <= MAX_MAGNITUDE), None)


def checked_name(name: str, others: Sequence[str]) -> str:
    if not (name := " ".join(name.split())):
        raise GbvizError("A column needs a name.")
    if name in others:
        raise GbvizError(f"There is a column named {quoted(name)} already.")
    return name


def typed_source(cells: Cells, task: str | None = None) -> Source:
    """From a line of names and the rows below it. The last column with values is the target.

    Empty rows and columns are left out, and all rows are for training.
    """
    names, *lines = ([cell.strip() for cell in line] for line in cells)
    rows = {number: line for number, line in enumerate(lines) if any(line)}
    used = [at for at in range(len(names)) if any(line[at] for line in rows.values())]
    if len(rows) < LEAST_TRAINING_ROWS or len(used) < 2:
        raise GbvizError("Type two rows at least, each with a feature and a target.")
    columns: dict[str, pd.Series] = {}
    for at in used:
        name = names[at] or ("y" if at == used[-1] else f"x{at}")
        name = checked_name(name, list(columns))
        texts = {number: line[at] for number, line in rows.items()}
        are_classes = at == used[-1] and task == Task.CLASSIFICATION
        columns[name] = _typed_column(name, texts, are_classes)
    table = pd.DataFrame(columns)
    *features, target = table
    for position in np.flatnonzero(table[target].isna())[:1]:
        row = list(rows)[position]
        raise GbvizError(f"Row {row} has no {quoted(target)}, the column to predict.")
    is_yes_or_no = set(table[target]) == {0, 1}
    task = task or (Task.CLASSIFICATION if is_yes_or_no else infer_task(table[target]))
    roles = {name: str(natural_role(table[name])) for name in features}
    source = Source(TYPED, table, Recipe(target, str(task), roles, test_share=0))
    _ = source.dataset
    return source


def _typed_column(name: str, texts: dict[int, str], may_mix: bool) -> pd.Series:
    """Numbers or text. A stray word among numbers is taken for a slip."""
    for mark in OTHER_MARK:
        numbers = [typed_number(text, [mark]) for text in texts.values()]
        if None not in numbers:
            return pd.Series(numbers, dtype=float)
    read = {row: typed_number(text) for row, text in texts.items()}
    if None not in read.values():
        return pd.Series(list(read.values()), dtype=float)
    are_words = Counter(read[row] is None for row, text in texts.items() if text)
    if are_words[False] >= are_words[True] and not may_mix:
        row = next(row for row, number in read.items() if number is None)
        raise GbvizError(f"{quoted(texts[row])} in row {row} of {quoted(name)} is not a number.")
    return pd.Series([text or None for text in texts.values()], dtype="str")


def cells_of(source: Source) -> list[list[str]] | None:
    """A source's features and target as `typed_source` takes them; None if they do not suit it."""
    data, target = source.dataset, source.recipe.target
    if source.fixed is not None or data.weights is not None or data.offset is not None:
        return None
    if data.n_rows > MOST_ROWS or len(data.features) > MOST_FEATURES:
        return None
    names = [*(feature.name for feature in data.features), str(target)]
    return [names] + [[cell_text(source, n, row) for n in names] for row in range(data.n_rows)]

"""The last rows of a table, which may be remarks or totals."""

import math
import re
from collections.abc import Callable, Sequence

import pandas as pd

from gbviz.io.tables.structure.layout import Layout
from gbviz.io.tables.structure.rows import Row
from gbviz.io.tables.values.dates import looks_like_date
from gbviz.io.tables.values.numbers import MISSING, is_number, read_number, split_unit

MAX_FOOTER_ROWS = 20
_TOTAL = re.compile(
    r"(?i)(grand |sub)?(totals?|totale|totaal|sum|summe|(ins)?gesamt|(?P<mean>average|mean))"
    r"\b.{0,20}"
)


def may_be_footer(cells: Sequence[str]) -> bool:
    """A total, or a remark beside empty cells."""
    filled = [cell for cell in cells if cell]
    if not filled or filled[0] in MISSING or is_number(filled[0]):
        return False
    is_alone = filled == [cells[0]] and not looks_like_date(cells[0])
    return len(cells) > 1 and (is_alone or _TOTAL.fullmatch(filled[0]) is not None)


def split_footer(rows: list[Row], layout: Layout) -> tuple[list[Row], list[Row], list[Row]]:
    """The rows of data, those that are labelled as totals but must still add up, and remarks."""
    end = len(rows)
    totals: list[Row] = []
    remarks: list[Row] = []
    while end and len(rows) - end < MAX_FOOTER_ROWS:
        row, above = rows[end - 1], rows[: end - 1]
        label = next(filter(None, row.cells))
        column = row.cells.index(label)
        is_level = any(other.cells[column : column + 1] == [label] for other in above)
        if (
            row.line == layout.first_line
            or is_level
            or (layout.width < 2 and _TOTAL.fullmatch(label))
        ):
            break
        if _is_remark(row, above, layout.width):
            remarks.append(row)
        elif _TOTAL.fullmatch(label):
            totals.insert(0, row)
        else:
            break
        end -= 1
    return rows[:end], totals, remarks


def _is_remark(row: Row, above: list[Row], width: int) -> bool:
    label = next(filter(None, row.cells))
    if label in MISSING or is_number(label):
        return False
    column, figures = row.cells.index(label), sum(map(is_number, row.cells))
    others = [other.cells[column] for other in above if other.fits(width) and column < width]
    is_among_numbers = 2 * sum(map(is_number, others)) > len(others)
    if _TOTAL.fullmatch(label):
        is_among_dates = 2 * sum(map(looks_like_date, others)) > len(others)
        return is_among_numbers or is_among_dates or row.filled == 1 or not row.fits(width)
    is_set_apart = bool(above) and row.line > above[-1].line + 1
    is_prose = is_set_apart or ":" in label or (label.count(" ") > 1 and not figures)
    if not row.fits(width):
        return (is_prose or row.filled == 1) and figures < 2
    if column == 0 and is_set_apart and is_among_numbers and row.filled <= 2:
        return True
    return may_be_footer(row.cells[:width]) and (is_prose or is_among_numbers)


def adds_up(row: Row, column_above: Callable[[int], pd.Series], decimal: str) -> bool:
    """Whether a figure is the sum of its column, or in a row of means, whether most are means."""
    label = _TOTAL.fullmatch(next(filter(None, row.cells)))
    agreeing = []
    for position, cell in enumerate(row.cells):
        digits = split_unit(cell)[0]
        figure = read_number(digits, decimal)
        if figure is None or (column := column_above(position)).dtype.kind not in "fiu":
            continue
        values = column.dropna().astype(float)
        rounding = 0.5 * 10.0 ** -len(digits.partition(decimal)[2]) + 1e-9 * abs(figure)
        if label and label["mean"]:
            agreeing.append(abs(values.mean() - figure) <= rounding)
        elif values.astype(bool).sum() > 1 and figure:  # each term may have been rounded too
            slack = min(rounding * (1 + math.sqrt(len(values))), 0.01 * abs(figure))
            if abs(values.sum() - figure) <= slack:
                return True
    return 2 * sum(agreeing) > len(agreeing)

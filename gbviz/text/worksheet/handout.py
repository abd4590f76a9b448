"""Worksheets as HTML for printing, with their answers or with boxes to fill in."""

from html import escape
from math import ceil

import numpy as np

from gbviz.explain.stages.history import History
from gbviz.model.settings import METHODS
from gbviz.text.display import display_of
from gbviz.text.numbers import counted
from gbviz.text.worksheet.table import Sheet, SheetColumn

STYLE = """
h1 { font-size: 20px; font-weight: 600; margin: 0 0 4px 0; }
h2 { font-size: 14px; font-weight: 600; margin: 0 0 3px 0; }
p { margin: 0 0 4px 0; }
table { border-collapse: collapse; margin: 2px 0 5px 0; }
th { font-weight: 600; background-color: #f1f3f6; vertical-align: bottom; }
th, td { border: 1px solid #a6aebc; padding: 3px 4px; white-space: pre; }
.closing { color: #5f6b7e; }
"""
_ROWS_ON_A_PAGE = 20
_LONGEST_NAME = 24
_BLANK = "_" * 14


def introduction(history: History, name: str, first: Sheet, has_answers: bool) -> str:
    """The title, and how each column is worked out."""
    display, data = display_of(history), history.data
    method = METHODS.get(history.model.method, "Boosting")
    title = f"{method} by hand" + ": answers" * has_answers
    about = f"{name}. Predict {display.target.name} from {counted(data.n_train, 'training row')}."
    if data.n_test:
        about += " No tree is fitted to the test rows."
    if display.class_names and display.is_boosted:
        about += " In a residual, actual is 1 for the class that the heading names, or else 0."
    rules = [column.help for column in first.columns if column.values is not None]
    rules += [column.help for column in first.columns if column.key in ("counts", "tree says")]
    closing = "Numbers are rounded, so a last digit may differ by one from round to round."
    if not has_answers:
        closing = "Fill in the empty boxes. Each round begins from the last one's result."
    return (
        f"<h1>{escape(title)}</h1><p>{escape(about)}</p>"
        + f"<p>Name: {_BLANK * 3}</p>" * (not has_answers)
        + f"<ul>{''.join(f'<li>{escape(rule)}</li>' for rule in rules)}</ul>"
        + f'<p class="closing">{closing}</p>'
    )


def sections(sheet: Sheet, has_answers: bool, is_first: bool) -> list[str]:
    """One round, in parts that fit on a page.

    Without answers, predictions are given only where the handout begins after the first round.
    """
    gives_start = has_answers or (is_first and sheet.start is None)

    def cell(column: SheetColumn, row: int) -> str:
        is_shown = gives_start if column.is_given else has_answers or column.values is None
        text = column.cells[row] if is_shown else ""
        text = text if column.values is not None else _shortened(text)
        return f'<td align="right">{escape(text) or "&nbsp;"}</td>'

    def heading(column: SheetColumn) -> str:
        share = 100 / (len(sheet.columns) - 1)
        width = f' width="{share:.0f}%"' * (column.values is not None and not has_answers)
        text = "<br>".join(escape(_shortened(part)) for part in column.heading_parts(2))
        return f'<th align="right"{width}>{text}</th>'

    def table(rows: np.ndarray) -> str:
        lines = ("".join(cell(column, row) for column in sheet.columns) for row in rows)
        head, body = "".join(map(heading, sheet.columns)), "".join(f"<tr>{x}</tr>" for x in lines)
        return f'<table width="100%"><tr>{head}</tr>{body}</table>'

    above = []
    if sheet.start is not None:
        above.append(sheet.start.sum if has_answers else f"start = {_BLANK}")
    above.append(" · ".join(f"Leaf {leaf.letter}: {leaf.rule}" for leaf in sheet.leaves))
    title = escape(sheet.title[:1].upper() + sheet.title[1:])
    first, *others = np.array_split(np.arange(sheet.n_rows), ceil(sheet.n_rows / _ROWS_ON_A_PAGE))
    parts = [f"<h2>{title}</h2>{_paragraphs(above)}{table(first)}"]
    parts += [f"<h2>{title}, continued</h2>{table(rows)}" for rows in others]
    below = _paragraphs(_working(sheet) if has_answers else [])
    if sheet.n_rows + len(sheet.leaves) > _ROWS_ON_A_PAGE and below:
        return [*parts, below]
    return [*parts[:-1], parts[-1] + below]


def _working(sheet: Sheet) -> list[str]:
    working = sheet.column(sheet.lead).working
    sums = dict.fromkeys(working(leaf.row).sum for leaf in sheet.leaves) if working else {}
    return [*sums, sheet.note]


def _paragraphs(lines: list[str]) -> str:
    return "".join(f"<p>{escape(line)}</p>" for line in lines if line)


def _shortened(name: str) -> str:
    half = _LONGEST_NAME // 2
    return name if len(name) <= _LONGEST_NAME else f"{name[: half - 1]}…{name[-half:]}"

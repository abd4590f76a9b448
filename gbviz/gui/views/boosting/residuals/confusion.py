"""A classifier's confusion matrix, whose cells select rows."""

import numpy as np

from gbviz.gui import theme
from gbviz.gui.plotting.canvas import Canvas
from gbviz.gui.plotting.text import text_height, text_width
from gbviz.model.predict import decide
from gbviz.state.session import Session
from gbviz.state.snapshot import Snapshot
from gbviz.text.numbers import compact, counted


def shown_confusion(snapshot: Snapshot) -> tuple[np.ndarray, str]:
    """The matrix of the test rows or, without any, of all rows."""
    scores = snapshot.summary.test or snapshot.summary.train
    assert scores is not None
    return scores.table, snapshot.data.row_sets[bool(snapshot.summary.test)]


def amount_text(weight: float) -> str:
    """A number of rows, or their weight."""
    return f"{weight:,.0f}" if weight < 1e9 and weight == round(weight) else compact(weight, 3)


def rows_text(snapshot: Snapshot, weight: float, part: str) -> str:
    """Such as "3 test rows", or "test rows of weight 2.50"."""
    if snapshot.history.weights is None:
        return counted(int(weight), f"{part} row")
    return f"{part} rows of weight {amount_text(weight)}"


def draw_confusion(snapshot: Snapshot, canvas: Canvas) -> None:
    colors, (matrix, _) = theme.colors, shown_confusion(snapshot)
    width, height = canvas.rect.width() / len(matrix), canvas.rect.height() / len(matrix)
    size = 1.1 if height > theme.px(30) else 0.85
    totals = matrix.sum(axis=1, keepdims=True)
    shares = matrix / np.where(totals > 0, totals, 1)
    strengths = np.where(matrix > 0, 0.14 + 0.4 * shares, 0)
    cells, span = theme.tints(colors.problem, strengths), (-0.5, len(matrix) - 0.5)
    cells[np.diag_indices(len(matrix))] = theme.tints(colors.test, strengths.diagonal())
    if text_height(size) >= height + 3:  # hundreds of cells, too small for their counts
        canvas.image(cells, span, span)
        return
    for actual, predicted in zip(*np.nonzero(matrix), strict=True):
        fill, text = theme.name_of(cells[actual, predicted]), amount_text(matrix[actual, predicted])
        canvas.box(predicted - 0.48, actual - 0.47, predicted + 0.48, actual + 0.47, fill)
        if text_width(text, size) < width:
            canvas.label(predicted, actual, text, colors.text, "", size=size)


def _cell_at(snapshot: Snapshot, x: float, y: float) -> tuple[int, int, str]:
    names = snapshot.display.class_names
    actual, predicted = (min(max(round(place), 0), len(names) - 1) for place in (y, x))
    return actual, predicted, f"{names[actual]} predicted as {names[predicted]}"


def cell_tip(snapshot: Snapshot, x: float, y: float) -> str:
    (actual, predicted, name), (matrix, part) = _cell_at(snapshot, x, y), shown_confusion(snapshot)
    return (
        f"{name}: {rows_text(snapshot, matrix[actual, predicted], part)}\nClick to highlight them"
    )


def select_cell(session: Session, snapshot: Snapshot, x: float, y: float) -> None:
    (actual, predicted, name), data = _cell_at(snapshot, x, y), snapshot.data

    def rows() -> np.ndarray:
        decided = decide(snapshot.model, snapshot.history.response(snapshot.stage))
        mask = (data.actual == actual) & (decided == predicted)
        if snapshot.summary.test:
            mask[data.train] = False
        if snapshot.history.weights is not None:
            mask &= snapshot.history.weights > 0
        return mask

    session.select_later(rows, name, follow_first=True)

"""Numbers and names on the picture, clear of each other."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QPointF

from gbviz.gui.plotting.canvas import Canvas
from gbviz.gui.plotting.label_placer import LabelPlacer
from gbviz.gui.plotting.text import text_height
from gbviz.gui.views.fit.round import captions
from gbviz.gui.views.fit.round.picture import FitPicture
from gbviz.text.numbers import decimals_for, exact_decimals, fixed

CurveName = tuple[float, str, str, bool]  # the height of its end, the text, its colour, if bold

_DIGITS = 3  # of the largest number of a set


def write_at_tips(
    placer: LabelPlacer,
    xs: np.ndarray,
    feet: np.ndarray,
    tips: np.ndarray,
    values: np.ndarray,
    colors: list[str],
) -> None:
    """Each stick's value, past its tip if there is room."""
    drawn = np.flatnonzero(np.isfinite(xs + feet + tips))
    for row in drawn:
        placer.avoid([xs[row]] * 2, [feet[row], tips[row]])
        placer.keep_clear(xs[row], tips[row])
    texts = signed_texts(values)
    for row in drawn:
        side = "n" if tips[row] >= feet[row] else "s"
        placer.place(texts[row], colors[row], [(xs[row], tips[row])], side)


def signed_texts(values: np.ndarray, usual: int | None = None) -> list[str]:
    """With the same decimals throughout: about the `usual`, but none that would all be 0."""
    if usual is None:
        usual = decimals_for(float(np.abs(values).max(initial=0)), _DIGITS)
    decimals = exact_decimals(values, usual)
    return [fixed(value, decimals, signed=bool(round(value, decimals))) for value in values]


def leaf_texts(picture: FitPicture, values: np.ndarray) -> list[str]:
    """Leaves and steps have the same decimals, so that one can be worked out from the other."""
    step, noun = picture.step, captions.correction_noun(picture)
    most = None
    if step.tree is not None and step.fit is step.tree:
        largest = float(np.abs(step.tree).max())
        most = max(decimals_for(largest, _DIGITS), decimals_for(largest * step.factor, _DIGITS - 1))
    return [f"{noun} {text}" for text in signed_texts(values, most)]


def name_ends(canvas: Canvas, x: float, entries: Sequence[CurveName]) -> None:
    """Name curves that end at `x`, in the room to their right."""
    height, rect = text_height(), canvas.rect
    placed = sorted((each for each in entries if np.isfinite(each[0])), reverse=True)
    tops = canvas.py(np.array([y for y, *_ in placed])).clip(rect.top() + height / 2, rect.bottom())
    steps = height * np.arange(len(tops))
    down, up = (
        np.maximum.accumulate(tops - steps),
        np.minimum.accumulate((tops - steps)[::-1])[::-1],
    )
    first = ((down + up) / 2).clip(
        rect.top() + height / 2, rect.bottom() - height * (len(tops) - 0.5)
    )
    for middle, (_, text, color, bold) in zip(first + steps, placed, strict=True):
        y = canvas.data(QPointF(0, middle))[1]
        canvas.label(min(x, canvas.x_limits[1]), y, text, color, "e", bold=bold, backed=True)

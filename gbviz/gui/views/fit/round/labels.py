"""Numbers and names on the picture, clear of each other."""

from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, QRectF

from gbviz.gui import theme
from gbviz.gui.plotting.canvas import Canvas
from gbviz.gui.plotting.text import text_height, text_width
from gbviz.gui.views.fit.round import captions
from gbviz.gui.views.fit.round.picture import FitPicture
from gbviz.text.numbers import decimals_for, fixed
from gbviz.text.rules import class_label

_DIGITS = 3  # of the largest number of a set
_DOT_PIXELS = 12


class Labels:
    """Writes each label at the first of its places that is free, or not at all."""

    def __init__(self, canvas: Canvas) -> None:
        self._canvas, self._taken = canvas, list[QRectF]()

    def avoid_sticks(self, xs: np.ndarray, feet: np.ndarray, tips: np.ndarray) -> None:
        """Keep clear of these sticks, and of the dots on their ends."""
        reach = theme.px(_DOT_PIXELS) / 2
        for x, foot, tip in zip(xs, feet, tips, strict=True):
            if np.isfinite(x + foot + tip):
                stick = QRectF(self._canvas.point(x, foot), self._canvas.point(x, tip)).normalized()
                self._taken.append(stick.adjusted(-reach, -reach / 2, reach, reach / 2))

    def avoid_steps(self, edges: np.ndarray, heights: np.ndarray) -> None:
        """Keep clear of the flat parts of a curve that `Canvas.steps` draws."""
        starts = np.flatnonzero(np.diff(heights, prepend=np.inf))
        for left, right, y in zip(
            edges[starts], edges[[*starts[1:], -1]], heights[starts], strict=True
        ):
            flat = QRectF(self._canvas.point(left, y), self._canvas.point(right, y))
            self._taken.append(flat.adjusted(0, -0.5, 0, 0.5))

    def write(
        self, text: str, color: str, places: Iterable[tuple[float, float, str]], bold: bool = False
    ) -> None:
        """Places are (x, y, side), as in `Canvas.label`."""
        for x, y, side in places:
            area = self._canvas.label_area(x, y, text, side, bold=bold)
            if np.isfinite(x + y) and not any(map(area.intersects, self._taken)):
                self._taken.append(area)
                self._canvas.label(x, y, text, color, side, bold=bold, backed=True)
                return

    def write_at_tips(
        self,
        xs: np.ndarray,
        feet: np.ndarray,
        tips: np.ndarray,
        values: np.ndarray,
        colors: list[str],
    ) -> None:
        """Each stick's value past its tip, or else beside it."""
        canvas, gap = self._canvas, theme.px(_DOT_PIXELS) / 2
        for x, foot, tip, text, color in zip(
            xs, feet, tips, signed_texts(values), colors, strict=True
        ):
            way, end = (-1 if tip >= foot else 1), canvas.point(x, tip)
            past, back = ("s", "n") if way > 0 else ("n", "s")
            shifts = [(0, way * (gap - 2), past), (gap, 0, "e"), (-gap, 0, "w")]
            shifts += [(gap, 0, f"{past}e"), (gap, 0, f"{back}e")]
            self.write(text, color, [(*canvas.data(end + QPointF(a, b)), s) for a, b, s in shifts])


def signed_texts(values: np.ndarray, most: int | None = None) -> list[str]:
    """With the same decimals throughout, and none that would all be 0.

    There may be one more than the `most`, if that makes all the values exact.
    """
    largest = float(np.abs(values).max(initial=0))
    most = decimals_for(largest, _DIGITS) if most is None else most
    is_exact = partial(np.allclose, values, rtol=0, atol=largest * 1e-9)
    decimals = next((n for n in range(most + 2) if is_exact(values.round(n))), most)
    return [fixed(value, decimals, signed=True) if value else "0" for value in values]


def leaf_texts(picture: FitPicture, values: np.ndarray) -> list[str]:
    """Leaves and steps have the same decimals, so that one can be worked out from the other."""
    step, noun = picture.step, captions.correction_noun(picture)
    most = None
    if step.tree is not None and step.fit is step.tree:
        largest = float(np.abs(step.tree).max())
        most = max(decimals_for(largest, _DIGITS), decimals_for(largest * step.factor, _DIGITS - 1))
    return [f"{noun} {text}" for text in signed_texts(values, most)]


def name_ends(canvas: Canvas, x: float, entries: Sequence[tuple[float, str, str, bool]]) -> None:
    """Name curves that end at `x`, given as (y, text, colour, bold), in the room to their right."""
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


def name_classes(
    canvas: Canvas, picture: FitPicture, places: list[tuple[float, float, int, str]], side: str
) -> None:
    """Write the classes' names on the picture.

    Places are (x, y, class, colour). A name that would come near an earlier one is left out.
    """
    taken: list[QRectF] = []
    for x, y, code, color in places:
        name = class_label(picture.classes[code])
        room = QRectF(0, 0, 2 * text_width(name, bold=True), 2.4 * text_height())
        room.moveCenter(canvas.point(x, y))
        if not any(room.intersects(other) for other in taken):
            taken.append(canvas.label(x, y, name, color, side, bold=True, backed=True))

"""Refits of a run on the picture's slice. They are made by a worker, so this holds no Qt."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from gbviz.explain.effects.surface import Surface
from gbviz.explain.effects.surface_step import edges_between
from gbviz.explain.refits import BiasVariance
from gbviz.gui.views.fit.round.picture import FitPicture
from gbviz.state.fan import FITS, refits, spread_of
from gbviz.state.run import Run
from gbviz.utils.progress import Progress

_CURVE_POINTS = 240
_SHOW_SECONDS = 0.15  # between glimpses of a fan that is still growing
_MOST_CONTOUR_LINES = 6000  # of all fits together; past it, only some fits are drawn


@dataclass(frozen=True, eq=False)
class Fan:
    run: Run
    stage: int
    subject: object  # as `FitPicture.subject`
    xs: np.ndarray
    curves: np.ndarray  # (fits, xs) along one feature
    contours: np.ndarray  # on a map, as `edges_between`: each fit's classes, or its `middle_level`
    spread: BiasVariance | None  # once all the fits are there


class FanMaker:
    """Keeps each fit's surface from one stage to the next. For one thread."""

    def __init__(self) -> None:
        self._beside: Surface | None = None
        self._surfaces: list[Surface] = []

    def make(self, picture: FitPicture, progress: Progress) -> Iterator[Fan]:
        """Ever fuller fans."""
        snapshot, own = picture.snapshot, picture.surface
        if own is not self._beside:
            self._beside, self._surfaces = own, []
        xs, lines = np.linspace(*picture.limits.axes[0], _CURVE_POINTS), list[np.ndarray]()

        def fan(spread: BiasVariance | None) -> Fan:
            curves, contours = np.zeros((0, len(xs))), np.zeros((4, 0))
            if picture.is_map:
                count = sum(each.shape[1] for each in lines)
                contours = np.hstack(lines[:: count // _MOST_CONTOUR_LINES + 1])
            else:
                curves = np.array(lines)
            return Fan(snapshot.run, snapshot.stage, picture.subject, xs, curves, contours, spread)

        due = time.perf_counter() + _SHOW_SECONDS
        for index, model in enumerate(refits(snapshot.run, progress)):
            is_new = index == len(self._surfaces)
            if is_new:
                place = own.anchor, own.features, picture.limits.axes
                self._surfaces.append(Surface(model, *place, rough=True))
            lines.append(_line_of(self._surfaces[index], picture, xs))
            if is_new and time.perf_counter() > due and len(lines) < FITS:
                yield fan(None)
                due = time.perf_counter() + _SHOW_SECONDS
        yield fan(spread_of(snapshot.run, [each.model for each in self._surfaces], snapshot.stage))


def _line_of(surface: Surface, picture: FitPicture, xs: np.ndarray) -> np.ndarray:
    """One fit's heights at `xs`; or on a map, its contour."""
    answers = surface.answers(min(picture.snapshot.stage, surface.model.n_rounds))
    if not picture.is_map:
        return answers[picture.shown_class, 0, surface.edges[0][1:-1].searchsorted(xs)]
    levels = answers.argmax(axis=0) if picture.classes else answers[0] > middle_level(picture)
    return edges_between(levels, *surface.edges)


def middle_level(picture: FitPicture) -> float:
    """The value whose contour stands for a fit on a map: a round one, amid the colours."""
    low, high = picture.limits.values
    return round(low / 2 + high / 2, -math.floor(math.log10((high - low) / 4)))

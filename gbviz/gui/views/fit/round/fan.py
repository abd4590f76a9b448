"""Refits of a run on the picture's slice. They are made by a worker, so this holds no Qt."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from gbviz.explain.effects.surface import Surface
from gbviz.explain.effects.surface_step import borders
from gbviz.explain.refits import BiasVariance
from gbviz.gui.views.fit.round.picture import FitPicture, contour_levels
from gbviz.state.fan import FITS, refits, spread_of
from gbviz.state.run import Run
from gbviz.utils.progress import Progress

_CURVE_POINTS = 240
_SHOW_SECONDS = 0.15  # between glimpses of a fan that is still growing
_MOST_CONTOUR_POINTS = 12_000  # of all fits together


@dataclass(frozen=True, eq=False)
class Fan:
    run: Run
    stage: int
    subject: object  # as `FitPicture.subject`
    xs: np.ndarray
    curves: np.ndarray  # (fits, xs) along one feature
    contours: np.ndarray  # (points, 2) on a map: where each fit's class or level changes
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
            curves, points = np.zeros((0, len(xs))), np.zeros((0, 2))
            if picture.is_map:
                points = np.vstack(lines)
                points = points[:: len(points) // _MOST_CONTOUR_POINTS + 1]
            else:
                curves = np.array(lines)
            return Fan(snapshot.run, snapshot.stage, picture.subject, xs, curves, points, spread)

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
    """One fit's heights at `xs`; or on a map, the points of its contours."""
    answers = surface.answers(min(picture.snapshot.stage, surface.model.n_rounds))
    if not picture.is_map:
        return answers[picture.shown_class, 0, surface.edges[0][1:-1].searchsorted(xs)]
    if picture.classes:
        levels = answers.argmax(axis=0)
    else:
        levels = np.digitize(answers[0], contour_levels(np.array(picture.limits.values)))
    return borders(levels, surface.centres[0], surface.centres[1], 1)

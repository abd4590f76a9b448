"""The stretch of a loss curve that is worth showing. It closes in as the row settles."""

import math
from typing import NamedTuple

import numpy as np

from gbviz.explain.descent.curve import Descent

_STAGES_AHEAD = 8  # stay in sight, so that the picture does not jump as the row crosses the bottom
_FINEST = 1e-6  # of the largest miss: a row that is closer has arrived
_ROUNDING = 1e-12  # of the score itself
_FAR_SIDE = 0.5  # how much of the slope that the row is not on is shown
_HALF_WIDTH, _SHIFT = 4.0, 2.0  # in log-odds, where the loss falls for ever


class Stretch(NamedTuple):
    left: float
    right: float
    low: float
    high: float


def stretch_of(descent: Descent) -> Stretch:
    curve, actual = descent.curve, descent.curve.actual_score
    left, right, highest = _open(descent) if actual is None else _around(descent, actual)
    marked = np.r_[descent.scores[[descent.round, descent.stage]], highest]
    scores = np.r_[np.linspace(left, right, 41), [] if actual is None else actual]
    low, high = float(np.nanmin(curve.values(scores))), float(np.nanmax(curve.values(marked)))
    if (step := curve.newton_step) is not None and abs(step) < right - left:
        lowest, margin = curve.score + step, (right - left) / 10
        left, right = min(left, lowest - margin), max(right, lowest + margin)
        low = min(low, max(float(curve.parabola(np.array([lowest]))[0]), low - (high - low)))
    return Stretch(left, right, low, high)


def _around(descent: Descent, actual: float) -> tuple[float, float, list[float]]:
    """The scale is that of the first miss, halved or doubled as often as it takes."""
    misses = descent.scores[: descent.stage + _STAGES_AHEAD] - actual
    sizes = np.abs(misses)
    missed = np.flatnonzero(sizes > max(_FINEST * sizes.max(), _ROUNDING * abs(actual)))
    first = needed = 0.1 * abs(actual) or 1.0
    if len(missed):  # a row that has arrived keeps the picture that it last had
        first = sizes[missed[0]]
        needed = min(2 * sizes[min(descent.round, missed[-1]) :].max(), sizes.max())
    reach = float(first * 2.0 ** math.ceil(math.log2(needed / first)))
    seen = misses[sizes <= reach]
    below, above = (
        1.2 * reach if (side * seen > reach / 4).any() else _FAR_SIDE * reach for side in (-1, 1)
    )
    edges = [actual + end for end in (-below, above) if abs(end) == max(below, above)]
    return actual - below, actual + above, edges


def _open(descent: Descent) -> tuple[float, float, list[float]]:
    curve = descent.curve
    unit, lead = 1 / curve.loss.link_scale, (curve.score - curve.even_score) * curve.loss.link_scale
    shift = 0.0 if abs(lead) < _SHIFT else _SHIFT * round(lead / _SHIFT)
    centre, after = curve.even_score + shift * unit, curve.score + descent.step
    left = min(centre - _HALF_WIDTH * unit, after - unit)
    right = max(centre + _HALF_WIDTH * unit, after + unit)
    reach = (_SHIFT if shift else _SHIFT + 0.5) * unit
    return left, right, [centre - reach, centre + reach]

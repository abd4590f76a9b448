"""Where everything stands at the end of a beat. Motion is the way from one frame to the next."""

from typing import Any, NamedTuple

import numpy as np

from gbviz.explain.effects.surface import Limits
from gbviz.explain.stages.beat import Beat
from gbviz.gui import theme
from gbviz.gui.plotting.dots import UPRIGHT, jitter
from gbviz.gui.plotting.ticks import limits_of
from gbviz.gui.views.fit.colors import ColorScale, class_regions, sign_ends
from gbviz.gui.views.fit.limits import (
    as_heights,
    has_few_rows,
    is_at_zero_offset,
    trimmed_share,
    widened,
)
from gbviz.gui.views.fit.round.picture import Dots, FitPicture

_LANES = (1.08, 1.36)  # above the probabilities, a lane of dots for each of many classes
_MOST_RESTING_STICKS = 300
_RESTING_STRENGTH = 0.3
_LEAST_FILL = 0.3  # of the axis; corrections that fill less are magnified
_STICK_PIXELS = ((30, 42.0), (np.inf, 20.0))  # (most rows, the longest stick on a map)
_VEIL = 0.6  # how much a map of values pales under its sticks


class CurveFrame(NamedTuple):
    """Heights along one feature. Rows are the picture's dots, and sticks their training rows."""

    dots: np.ndarray  # (rows,)
    feet: np.ndarray  # (sticks,) where each begins
    tips: np.ndarray
    pale: np.ndarray  # (cells,) the model before the tree; under corrections, 0
    dotted: np.ndarray  # (cells,) `lines`, before shrinking
    lines: np.ndarray  # (answers, cells) the model, the tree or its step
    # These are not heights.
    weights: np.ndarray  # (sticks,) for the dots' sizes
    strength: float  # of the sticks
    on_data: float  # 1 on the axis of the data, and 0 on that of corrections

    def moved(self, old: Limits, new: Limits) -> CurveFrame:
        """At the same places on the screen, under other limits."""
        if old == new:
            return self
        stretch = (new[1] - new[0]) / (old[1] - old[0])
        *heights, weights, strength, on_data = self
        dots, feet, tips, pale, dotted, lines = (new[0] + (h - old[0]) * stretch for h in heights)
        return CurveFrame(dots, feet, tips, pale, dotted, lines, weights, strength, on_data)


class MapFrame(NamedTuple):
    ground: np.ndarray  # (up, across, 3)
    sticks: np.ndarray  # (sticks,) pixels up from each dot
    weights: np.ndarray
    outline: float  # the strength of the edges between the tree's leaves


def between[Frame: (CurveFrame, MapFrame)](start: Frame, end: Frame, share: float) -> Frame:
    def part(a: Any, b: Any) -> Any:
        is_image = np.ndim(b) == 3  # which single precision serves, and much sooner
        return a + np.subtract(b, a, dtype=np.float32 if is_image else float) * float(share)

    return type(end)(*map(part, start, end, strict=True))


def misses(picture: FitPicture) -> np.ndarray | None:
    """(sticks,) the number that each stick stands for, with the sign that is shown."""
    snapshot, step, dots = picture.snapshot, picture.step, picture.dots
    if step.residuals is None or not picture.framing.has_beats:
        return None
    if picture.shows_correction and not _has_own_scale(picture):
        return snapshot.sign * step.residuals[: dots.n_train]
    if picture.shows_correction and not snapshot.display.leaves_in_target_units:
        return None
    answers = step.rows.after if picture.beat is Beat.ADD else step.rows.before
    return snapshot.sign * _residuals_of(picture, answers)[: dots.n_train]


def corrections(picture: FitPicture) -> tuple[np.ndarray, np.ndarray]:
    """What a beat of `shows_correction` draws for the tree: over the cells, and for each row."""
    step, sign = picture.step, picture.snapshot.sign
    is_step = picture.beat is Beat.SHRINK
    cells, rows = (step.tree, step.rows.tree) if is_step else (step.fit, step.rows.fit)
    assert cells is not None and rows is not None
    factor = step.factor if is_step else sign
    return factor * cells[0], factor * rows[0]


def height_limits(picture: FitPicture) -> Limits:
    """The upright axis. Sticks keep their lengths from beat to beat, if they can."""
    if not picture.classes:
        limits = picture.limits.values
    else:
        limits = (-0.14, 1.14) if len(picture.classes) == 2 else (-0.08, _LANES[1] + 0.04)
    if not picture.shows_correction:
        return limits
    needed = widened(_correction_range(picture), 1.3)
    fill = (needed[1] - needed[0]) / (limits[1] - limits[0])
    return widened(needed, 1 / fill) if _LEAST_FILL < fill < 1 else needed


def dot_heights(picture: FitPicture, dots: Dots) -> np.ndarray:
    """On the axis of the data."""
    if dots.y is None:
        return np.full(len(dots.at), np.nan)
    if not picture.classes:
        return dots.y
    if picture.beat is Beat.MEASURE and picture.step.residuals is not None:
        return (dots.y == picture.shown_class) * 1.0
    spread, count = jitter(np.arange(len(dots.y)), UPRIGHT), len(picture.classes)
    spread = spread * (not has_few_rows(picture.snapshot))
    if count == 2:
        return dots.y + 0.1 * spread
    return _LANES[0] + (_LANES[1] - _LANES[0]) * (dots.y + 0.5 + 0.5 * spread) / count


def followed_height(picture: FitPicture) -> float | None:
    """Where the followed row belongs along one feature, if it is not among the dots."""
    snapshot = picture.snapshot
    if picture.shows_correction:
        is_fitted = picture.step.residuals is not None and not _has_own_scale(picture)
        return snapshot.followed_fitted if is_fitted else None
    is_plain = len(picture.classes) <= 2 and not is_at_zero_offset(snapshot)
    return snapshot.followed.actual if is_plain else None


def curve_frame(picture: FitPicture) -> CurveFrame:
    if picture.shows_correction:
        return _correction_frame(picture)
    snapshot, step, beat, shown = picture.snapshot, picture.step, picture.beat, picture.shown_class
    count, before = picture.dots.n_train, step.before[shown, 0]
    lines = picture.answers[:, 0]
    dotted = step.unshrunk[shown, 0] if beat is Beat.ADD else lines[shown]
    own = {Beat.MEASURE: step.rows.before, Beat.ADD: step.rows.after}.get(beat, step.rows.tree)
    assert own is not None
    dots = dot_heights(picture, picture.dots)
    feet, tips = as_heights(snapshot, own[shown])[:count], dots[:count]
    if beat is Beat.SHRINK and picture.classes:  # only a wrong vote is a miss
        tips = np.where(_is_wrong(picture), tips, feet)
    return CurveFrame(
        dots, feet, tips, before, dotted, lines, _weights(picture), _strength(picture), 1.0
    )


def map_frame(picture: FitPicture) -> MapFrame:
    beat, values = picture.beat, misses(picture)
    if picture.shows_correction:
        ground = correction_scale(picture).colored(corrections(picture)[0])
    else:
        answers = picture.answers
        scale = ColorScale(picture.limits.values)
        ground = class_regions(answers) if picture.classes else scale.colored(answers[0])
    sticks = np.zeros(picture.dots.n_train)
    if values is not None and len(values) and _strength(picture) == 1:
        longest = next(pixels for most, pixels in _STICK_PIXELS if len(values) <= most)
        sticks = (values * (longest / _stick_scale(picture))).clip(-2 * longest, 2 * longest)
        if not (picture.classes or picture.shows_correction):
            ground = ground + (theme.rgb(theme.colors.card) - ground) * _VEIL
    outline = {Beat.MEASURE: 0.0, Beat.ADD: 0.45 * picture.framing.has_beats}.get(beat, 1.0)
    return MapFrame(ground, sticks * _is_fitted(picture), _weights(picture), outline)


def correction_scale(picture: FitPicture) -> ColorScale:
    """The same for a tree and its step, so that shrinking shows as paling."""
    snapshot, step = picture.snapshot, picture.step
    assert step.fit is not None and step.tree is not None
    is_step = picture.beat is Beat.SHRINK
    reach = float(np.abs(step.tree if is_step else step.fit).max()) or 1.0
    raises = is_step or snapshot.sign < 0
    return ColorScale((-reach, reach), sign_ends(snapshot.display, step.output, raises))


def _correction_frame(picture: FitPicture) -> CurveFrame:
    step, sign, count = picture.step, picture.snapshot.sign, picture.dots.n_train
    assert step.tree is not None and step.rows.tree is not None
    line = corrections(picture)[0][0]
    lines = np.zeros((len(step.before), len(line)))
    lines[picture.shown_class] = line
    dots = _correction_dots(picture)
    tips = dots[:count] * _is_fitted(picture) * (misses(picture) is not None)
    dotted = sign * step.tree[0, 0] if picture.beat is Beat.SHRINK else line
    zero, feet = np.zeros(len(line)), np.zeros(count)
    return CurveFrame(
        dots, feet, tips, zero, dotted, lines, _weights(picture), _strength(picture), 0.0
    )


def _correction_dots(picture: FitPicture) -> np.ndarray:
    """What the tree was fitted to. Where that has no place on the axis, each row's leaf."""
    snapshot, step = picture.snapshot, picture.step
    assert step.rows.tree is not None
    if step.residuals is not None and not _has_own_scale(picture):
        return snapshot.sign * step.residuals
    if step.residuals is not None and snapshot.display.leaves_in_target_units:
        return snapshot.sign * _residuals_of(picture, step.rows.before)
    return snapshot.sign * step.rows.tree[0]


def _residuals_of(picture: FitPicture, answers: np.ndarray) -> np.ndarray:
    """(rows,) answer − actual, for the shown class if there are any."""
    y, shown = picture.snapshot.sample_y, picture.shown_class
    return answers[shown] - (y == shown if picture.classes else y)


def _has_own_scale(picture: FitPicture) -> bool:
    """Whether the beat shows leaves whose values are not in the units of the gradients."""
    return picture.beat is Beat.SHRINK and picture.step.fit is not picture.step.tree


def _correction_range(picture: FitPicture) -> Limits:
    """One range for a tree and its step, unless they have different units."""
    snapshot, step = picture.snapshot, picture.step
    assert step.tree is not None
    dots = _correction_dots(picture)[: picture.dots.n_train]
    curves = [corrections(picture)[0]]
    if step.fit is step.tree or picture.beat is Beat.SHRINK:
        curves = [snapshot.sign * step.tree, step.factor * step.tree]
    spread = limits_of(0, dots, pad=0, trim=trimmed_share(snapshot)) if dots.any() else 0
    return limits_of(0, spread, *curves, pad=0)


def _stick_scale(picture: FitPicture) -> float:
    """The number that the longest stick on a map stands for. Adding the tree does not change it."""
    step, count = picture.step, picture.dots.n_train
    if picture.shows_correction:
        values = _correction_dots(picture)
    else:
        values = _residuals_of(picture, step.rows.before)
    return float(np.quantile(np.abs(values[:count]), 0.98, method="higher")) or 1.0


def _strength(picture: FitPicture) -> float:
    """Once the tree is added, sticks stay only where they do not crowd the model."""
    snapshot, beat = picture.snapshot, picture.beat
    if picture.dots.y is None or not picture.framing.has_beats:
        return 0.0
    if picture.step.residuals is None:
        return float(beat is Beat.SHRINK and snapshot.display.reweights_rows)
    if beat is not Beat.ADD:
        return 1.0
    if picture.is_slice or len(picture.classes) > 2:
        return 0.0
    if has_few_rows(snapshot):
        return 1.0
    is_roomy = picture.dots.n_train <= _MOST_RESTING_STICKS and not picture.classes
    return _RESTING_STRENGTH * is_roomy


def _weights(picture: FitPicture) -> np.ndarray:
    dots, weights = picture.dots, picture.round_weights
    if weights is not None:
        return weights
    return np.ones(dots.n_train) if dots.weights is None else dots.weights[: dots.n_train]


def _is_fitted(picture: FitPicture) -> np.ndarray:
    """(sticks,) False for the rows that the round's sample left out, once the tree is fitted."""
    return (_weights(picture) > 0) | (picture.beat is Beat.MEASURE)


def _is_wrong(picture: FitPicture) -> np.ndarray:
    votes, count = picture.step.rows.tree, picture.dots.n_train
    assert votes is not None
    return (votes.argmax(axis=0) != picture.snapshot.sample_y)[:count]

"""The loss curve with the row on it: its trail, its slope, other losses and Newton's parabola."""

import numpy as np

from gbviz.explain.descent.curve import LossCurve
from gbviz.explain.descent.framing import stretch_of
from gbviz.gui import theme
from gbviz.gui.playback import Playback, eased
from gbviz.gui.plotting.canvas import Canvas
from gbviz.gui.plotting.label_placer import LabelPlacer
from gbviz.gui.plotting.plot import Plot
from gbviz.gui.plotting.ticks import Ticker, limits_of, number_ticks
from gbviz.text.display.descent import DescentWords

_POINTS = 100
_PALE = 0.5  # the tint of earlier stages
_TANGENT, _PALE_TANGENT = 52, 20  # pixels to each side
_TRAIL_GAP = 7  # pixels, within which earlier stages share a dot
_PALE_STYLES = {"absolute_error": "--", "huber": ":", "gamma": "--"}


class DescentPlot(Plot):
    def __init__(self, playback: Playback) -> None:
        super().__init__("Loss curve", self._draw_row, self._draw_still)
        self._playback = playback
        self.words: DescentWords | None = None
        self.others: list[LossCurve] = []
        self.labels: list[str] = []  # those that were last drawn
        # The row's score and then the four limits: where they come from, are, and go to.
        self._start = self._now = self._end = np.zeros(5)
        self.tip = lambda x, _: self.words.read_out(x) if self.words else None

    @property
    def score(self) -> float:
        """Where the row is drawn."""
        return float(self._now[0])

    def show_descent(self, words: DescentWords | None, with_others: bool) -> None:
        before, self.words = self.words, words
        if words is None:
            self.set_axes((0, 1), (0, 1), x_ticks=None, y_ticks=None)
            return
        descent, stretch = words.descent, stretch_of(words.descent)
        self.others = descent.alternatives if with_others else []
        low, high = limits_of(stretch.low, stretch.high, pad=0)
        score = descent.scores[descent.stage if words.has_moved else descent.round]
        end = np.array([score, *stretch[:2], low - (high - low) * 0.12, high + (high - low) * 0.05])
        if before is None or _subject(before) != _subject(words):
            self._start = end
        elif not np.array_equal(end, self._end):
            self._start = self._now
        self._end = end
        self.move_on(is_new=True)

    def move_on(self, is_new: bool = False) -> None:
        if (words := self.words) is None:
            return
        phase = self._playback.phase
        if phase >= 1:
            self._start = self._end
        limits = self._now[1:]
        self._now = self._start + (self._end - self._start) * eased(phase)
        if not is_new and np.array_equal(limits, self._now[1:]):
            self.redraw()
            return
        _, left, right, low, high = self._now.tolist()
        ticks = _ticks_with_response(words) if words.shows_response else number_ticks
        titles = words.score_title, words.loss_title
        self.set_axes((left, right), (low, high), *titles, ticks, subject=_subject(words))

    def _draw_still(self, canvas: Canvas) -> None:
        """All but the row itself, whose label waits where it will stop."""
        self.labels = []
        if (words := self.words) is None:
            return
        colors, curve = theme.colors, words.descent.curve
        scores, placer = _scores_across(canvas, curve), LabelPlacer(canvas)
        if curve.actual_score is not None:
            canvas.vline(curve.actual_score, colors.muted, 1, ":")
        for other in self.others:
            style, heights = _PALE_STYLES.get(other.loss.name, "-"), other.values(scores)
            canvas.line(*_in_sight(canvas, scores, heights), colors.faint, 1.3, style)
            _draw_tangent(canvas, other, colors.muted, _PALE_TANGENT, 1.5)
            canvas.dots([other.score], [other.height], colors.muted, 5)
            placer.avoid(scores, heights, 0.3)
        placer.avoid(scores, heights := curve.values(scores))
        canvas.line(*_in_sight(canvas, scores, heights), colors.text, 2)
        lowest = _draw_parabola(canvas, curve, scores, placer)
        if words.residual:
            ends = [curve.y, curve.score], [_floor(canvas)] * 2
            canvas.line(*ends, theme.signed(words.residual), 2.5)
            placer.avoid(*ends)
        tangent = _draw_tangent(canvas, curve, theme.signed(curve.slope), _TANGENT, 2.8)
        placer.avoid(*tangent)
        self._draw_trail(canvas, words, placer)
        self._label(canvas, words, placer, tangent, lowest)
        self.labels = placer.texts

    def _draw_trail(self, canvas: Canvas, words: DescentWords, placer: LabelPlacer) -> None:
        descent, curve, color = words.descent, words.descent.curve, theme.colors.followed
        pale, earlier = theme.tint(color, _PALE), descent.scores[: descent.round]
        cells = np.round(canvas.px(earlier) / theme.px(_TRAIL_GAP))
        earlier = earlier[np.unique(cells, return_index=True)[1]]
        canvas.dots(earlier, curve.values(earlier), pale, 6)
        placer.keep_clear(curve.score, curve.height)
        placer.keep_clear(self._end[0], curve.value(self._end[0]))

    def _draw_row(self, canvas: Canvas) -> None:
        if (words := self.words) is None:
            return
        curve, color = words.descent.curve, theme.colors.followed
        path = np.linspace(curve.score, self.score, 20)
        heights = curve.values(path)
        if words.has_moved:
            canvas.line(path, heights, color, 3)
        canvas.marker(curve.score, curve.height, theme.tint(color, _PALE))
        canvas.marker(self.score, heights[-1], color, 11)

    def _label(
        self,
        canvas: Canvas,
        words: DescentWords,
        placer: LabelPlacer,
        tangent: tuple[np.ndarray, np.ndarray],
        lowest: tuple[float, float] | None,
    ) -> None:
        """The most needed come first, and get the best places."""
        colors, descent, curve = theme.colors, words.descent, words.descent.curve
        inner, outer = ("nw", "se") if curve.slope > 0 else ("ne", "sw")
        here = curve.score, curve.height
        stage = descent.stage if words.has_moved else descent.round
        row = float(self._end[0]), curve.value(self._end[0])
        placer.place(words.point_name(stage), colors.followed, [row], inner, bold=True)
        ends = list(zip(*tangent, strict=True))
        placer.place(words.slope, theme.signed(curve.slope), [here, *ends], outer, bold=True)
        top = canvas.y_limits[1]
        if curve.actual_score is not None:
            placer.place(words.actual, colors.muted, [(curve.actual_score, top)], "se")
        else:
            downhill = canvas.x_limits[curve.slope < 0]
            placer.place(words.actual, colors.muted, [(downhill, top)], "s" + outer[1])
        if lowest is not None:
            placer.place(words.lowest_point, colors.text, [lowest], "s")
        if words.residual:
            middle = (curve.y + curve.score) / 2, _floor(canvas)
            places = [middle, (curve.score, middle[1]), (curve.y, middle[1])]
            placer.place(words.residual_label, theme.signed(words.residual), places, "s")
        for other in self.others:
            placer.place(words.alternative(other), colors.muted, _places_on(canvas, other), outer)
        for earlier in dict.fromkeys([descent.round, 0]):
            score = float(descent.scores[earlier])
            if abs(canvas.px(score) - canvas.px(row[0])) > theme.px(_TRAIL_GAP):
                place = [(score, curve.value(score))]
                placer.place(words.point_name(earlier), colors.muted, place, inner, optional=True)


def _subject(words: DescentWords) -> tuple[object, ...]:
    return words.descent.history.data, words.row, words.descent.curve.output, words.score_title


def _ticks_with_response(words: DescentWords) -> Ticker:
    return lambda low, high, most: [
        (score, f"{text} ({words.response_text(score)})")
        for score, text in number_ticks(low, high, most)
    ]


def _scores_across(canvas: Canvas, curve: LossCurve) -> np.ndarray:
    """With the actual value among them, so that a corner is sharp."""
    scores = np.linspace(*canvas.x_limits, _POINTS)
    return scores if curve.actual_score is None else np.union1d(scores, [curve.actual_score])


def _in_sight(canvas: Canvas, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A convex curve, less the points far above the picture, which cost time to dash."""
    low, high = canvas.y_limits
    seen = np.flatnonzero(y <= high)
    span = slice(max(seen[0] - 1, 0), seen[-1] + 2) if len(seen) else slice(0)
    return x[span], np.minimum(y[span], high + 3 * (high - low))


def _floor(canvas: Canvas) -> float:
    """The height of the stick that measures the residual: just under the curve's lowest point."""
    low, high = canvas.y_limits
    return max(-0.025 * (high - low), low + 0.02 * (high - low))


def _draw_tangent(
    canvas: Canvas, curve: LossCurve, color: str, pixels: float, width: float
) -> tuple[np.ndarray, np.ndarray]:
    (left, right), (low, high), rect = canvas.x_limits, canvas.y_limits, canvas.rect
    length = np.hypot(rect.width() / (right - left), curve.slope * rect.height() / (high - low))
    steps = np.array([-1, 1]) * max(theme.px(pixels), pixels * rect.width() / 450) / length
    ends = curve.score + steps, curve.height + curve.slope * steps
    canvas.line(*ends, color, width)
    return ends


def _draw_parabola(
    canvas: Canvas, curve: LossCurve, scores: np.ndarray, placer: LabelPlacer
) -> tuple[float, float] | None:
    """Returns its lowest point, or the place nearest to that in sight."""
    if (step := curve.newton_step) is None:
        return None
    color, lowest = theme.colors.text, curve.score + step
    scores = np.union1d(scores, np.clip(lowest + step * np.linspace(-4, 4, 41), *canvas.x_limits))
    heights = curve.parabola(scores)
    canvas.line(*_in_sight(canvas, scores, heights), color, 1.3, "--")
    placer.avoid(scores, heights, 0.6)
    height = float(curve.parabola(np.array([lowest]))[0])
    canvas.marker(lowest, height, color, 8)
    placer.keep_clear(lowest, height)
    seen = np.flatnonzero(heights >= canvas.y_limits[0])
    nearest = seen[np.abs(scores[seen] - lowest).argmin()] if len(seen) else 0
    return float(scores[nearest]), float(heights[nearest])


def _places_on(canvas: Canvas, curve: LossCurve) -> list[tuple[float, float]]:
    """Beside its slope if that is in sight, or else as near to it as the curve comes."""
    scores = np.linspace(curve.score, curve.actual_score or 0.0, 200)
    heights = curve.values(scores)
    seen = np.flatnonzero(heights <= canvas.y_limits[1])[:60:20]
    return list(zip(scores[seen].tolist(), heights[seen].tolist(), strict=True))

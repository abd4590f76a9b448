"""Many rows' SHAP values: a line of dots for each feature, coloured by its value.

An offset has the last line, in grey. Where it would flatten the others, it gets a scale of its own.
"""

import numpy as np
import pandas as pd
from PySide6.QtCore import QRectF, Signal

from gbviz.explain.effects.staged.shap import ShapValues
from gbviz.gui import theme
from gbviz.gui.plotting.canvas import Canvas, Limits
from gbviz.gui.plotting.dots import draw_rows, jitter, weighted_size
from gbviz.gui.plotting.text import draw_text, text_height, text_width
from gbviz.gui.views.explain.staged_view import LinesPlot, StagedView
from gbviz.model.data.features import Kind
from gbviz.state.jobs.stage_cache import StageCache
from gbviz.state.snapshot import Snapshot
from gbviz.text.display import column_name
from gbviz.text.display.names import brief_name
from gbviz.text.numbers import ends_text, fixed, value_text

_SHADES, _BINS = 5, 48
_MOST_LINES = 12
_KEY_TEXT = 0.85
_MOST_WIDENING = 2.0  # of the axis, to make room for the offsets


class SwarmPlot(LinesPlot):
    chosen = Signal(int)  # a row of the data set

    def __init__(self, view: StagedView, cache: StageCache[ShapValues]) -> None:
        super().__init__(view, cache, "SHAP values of many rows")
        self.features: list[int] = []
        self.xs = self.ys = self._shades = np.zeros((0, 0))  # (rows, lines)
        self._shaded: tuple[np.ndarray | None, list[int]] = None, []
        self._followed: ShapValues | None = None
        self.own_scale: Limits | None = None  # the offsets' range, if the axis is not theirs
        self._limits: Limits = (0, 1)
        self.clicked.connect(self._clicked)

    def show_result(self, snapshot: Snapshot) -> None:
        result, final, known = self.cache.result, self.cache.final, snapshot.model.features
        if result is None or final is None:
            self.set_lines([], (0, 1), x_ticks=None)
            return
        last = [] if result.offset is None else [result.offset]
        learnt = final.by_size[: np.clip(self.room() - 1 - 2 * len(last), 1, _MOST_LINES)].tolist()
        self.features = features = learnt + last
        if self._shaded[0] is not result.X or self._shaded[1] != features:
            self._shaded = result.X, features
            unordered = [
                known[feature].kind is Kind.CATEGORY or feature in last for feature in features
            ]
            self._shades = _shades(np.where(unordered, np.nan, result.X[:, features]))
        scaled, self.own_scale = features, None
        if last and np.ptp(final.values[:, features]) > _MOST_WIDENING * np.ptp(
            final.values[:, learnt]
        ):
            offsets = result.values[:, last]
            scaled, self.own_scale = learnt, (float(offsets.min()), float(offsets.max()))
        self._limits = low, high = self.steady_limits(
            lambda shown: [shown.values[:, scaled]], 0.05, scaled
        )
        self.xs = self._places(result)
        self.ys = _beeswarm_heights((self.xs - low) / (high - low), result.rows)
        title = f"effect on the {snapshot.display.raw_score_name(result.output)}"
        names = [brief_name(known[f]) for f in features] + [""] * bool(self.own_scale)
        self.set_lines(names, (low, high), title, headings=1)

    def _places(self, result: ShapValues) -> np.ndarray:
        """(rows, lines) along the axis."""
        xs = result.values[:, self.features]
        if self.own_scale is not None:
            (least, most), (low, high) = self.own_scale, self._limits
            shares = (xs[:, -1] - least) / (most - least) if most > least else 0.5
            xs[:, -1] = low + (high - low) * (0.05 + 0.9 * shares)
        return xs

    def show_followed(self, followed: ShapValues | None) -> None:
        self._followed = followed
        self.redraw()

    def draw_result(self, snapshot: Snapshot, canvas: Canvas, result: ShapValues) -> None:
        colors, selection = theme.colors, snapshot.focus.selection
        lines = len(self.features)
        floor = canvas.y_limits[0] if self.own_scale is None else lines - 1.5
        canvas.segments(0, -0.5, 0, floor, colors.outline)
        if result.offset is not None:
            canvas.hline(lines - 1.5, colors.outline, style=":")
        if self.own_scale is not None:
            text = "on its own scale, from {} to {}".format(*ends_text(*self.own_scale, 3))
            canvas.label(sum(canvas.x_limits) / 2, lines, text, colors.muted, "", size=_KEY_TEXT)
        shades = [*map(theme.ramp_color, np.linspace(0.05, 0.95, _SHADES)), colors.faint]
        selected = None if selection is None else selection.mask[result.rows].repeat(lines)
        weights = None if result.weights is None else result.weights.repeat(lines)
        size = weighted_size(3.0 if len(result.rows) > 150 else 3.8, weights)
        draw_rows(
            canvas, self.xs.ravel(), self.ys.ravel(), self._shades.ravel(), shades, selected, size
        )
        self._draw_key(canvas)

    def draw_marks(self, canvas: Canvas) -> None:
        if self._followed is not None:
            for line, value in enumerate(self._places(self._followed)[0]):
                canvas.marker(value, line, theme.colors.followed, 7)

    def _draw_key(self, canvas: Canvas) -> None:
        area = QRectF(canvas.rect.topLeft(), canvas.rect.topRight())
        area.setHeight(text_height(_KEY_TEXT))
        draw_text(canvas.painter, area, "high", theme.colors.muted, "right", _KEY_TEXT)
        right, width = area.right() - text_width("high ", _KEY_TEXT) - 2, theme.px(44)
        key = QRectF(right - width, area.center().y() - theme.px(3), width, theme.px(6))
        Canvas(canvas.painter, key).image(theme.ramp(np.linspace(0, 1, 32)[None]), (0, 1), (0, 1))
        area.setRight(key.left() - 4)
        draw_text(canvas.painter, area, "value: low", theme.colors.muted, "right", _KEY_TEXT)

    def describe(self, snapshot: Snapshot, result: ShapValues, x: float, y: float) -> str | None:
        if (found := self._dot_at(x, y)) is None:
            return self._describe_line(snapshot, result, y)
        row, place = found[0], self.features[found[1]]
        feature, effect = snapshot.model.features[place], result.values[row, place]
        return (
            f"{snapshot.row_name(result.rows[row])}\n"
            f"{column_name(feature)} = {value_text(feature, result.X[row, place], 5)}: "
            f"{fixed(effect, snapshot.display.decimals, signed=True)}"
        )

    def _describe_line(self, snapshot: Snapshot, result: ShapValues, y: float) -> str | None:
        if (line := self.line_at(y)) is None or line >= len(self.features):
            return None
        size = fixed(result.sizes[self.features[line]], snapshot.display.decimals)
        mean = "mean" if result.weights is None else "weighted mean"
        return f"{self.names[line]}\n{mean} |SHAP| of these rows: {size}"

    def _dot_at(self, x: float, y: float) -> tuple[int, int] | None:
        dot = self.axes.nearest(self.xs.ravel(), self.ys.ravel(), x, y)
        return None if dot is None else divmod(dot, len(self.features))

    def _clicked(self, x: float, y: float) -> None:
        if self.cache.result is not None and (found := self._dot_at(x, y)):
            self.chosen.emit(int(self.cache.result.rows[found[0]]))


def _shades(values: np.ndarray) -> np.ndarray:
    """By rank within each column. Missing values get one more shade."""
    ranks = pd.DataFrame(values).rank()
    shares = ((ranks - ranks.min()) / (ranks.max() - ranks.min())).fillna(0.5).to_numpy()
    return np.where(np.isnan(values), _SHADES, np.round(shares * (_SHADES - 1)))


def _beeswarm_heights(across: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Heights: each row keeps its side of the line, and strays further where dots are dense."""
    lines = np.arange(across.shape[1])
    places = (across.clip(0, 1) * (_BINS - 1)) + lines * (_BINS + 2) + 1
    counts = np.bincount(places.round().astype(int).ravel(), minlength=len(lines) * (_BINS + 2))
    density = np.interp(places, np.arange(len(counts)), np.convolve(counts, [1, 2, 1], "same"))
    return lines + 0.78 * np.sqrt(density / density.max(axis=0)) * jitter(rows)[:, None]

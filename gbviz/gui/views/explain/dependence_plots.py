"""Partial dependence as a curve for one feature, and as a map for two."""

import numpy as np
from PySide6.QtWidgets import QSizePolicy

from gbviz.explain.effects.contours import contours
from gbviz.explain.effects.staged.dependence import Dependence, own_curve
from gbviz.gui import theme
from gbviz.gui.plotting.canvas import Canvas, Limits
from gbviz.gui.plotting.dots import UPRIGHT, jitter, weighted_size
from gbviz.gui.plotting.geography import is_latitude, is_longitude, undistorted
from gbviz.gui.plotting.plot import Plot
from gbviz.gui.plotting.text import text_width
from gbviz.gui.plotting.ticks import number_ticks
from gbviz.gui.views.explain.grid_axis import GridAxis
from gbviz.gui.views.explain.staged_view import SMALL, StagedPlot, StagedView
from gbviz.model.data.features import Feature
from gbviz.model.data.weights import of_rows
from gbviz.state.jobs.stage_cache import StageCache
from gbviz.state.snapshot import Snapshot
from gbviz.text.display import column_name
from gbviz.text.numbers import decimals_for, fixed

_RUG_ROWS, _MAP_ROWS = 250, 800
_CONTOURS = 6
_LABEL_ROOM = 70  # pixels to the right of the curves
_PALE = 0.3
_UNEVEN_PIXELS = 200
_ON_RAMP = "#ffffff"  # the ramp is alike in both themes, and so is what is drawn on it


def upright(features: tuple[Feature, ...], first: int, second: int) -> tuple[int, int]:
    """The pair as (across, upwards), with north at the top if it is a map."""
    is_sideways = is_latitude(features[first]) and is_longitude(features[second])
    return (second, first) if is_sideways else (first, second)


class _DependencePlot(StagedPlot):
    def __init__(self, view: StagedView, cache: StageCache[Dependence], name: str) -> None:
        super().__init__(view, cache, name)
        self.grid_axes: list[GridAxis] = []
        self.quantity = ""
        self.limits: Limits = (0, 1)  # of the quantity
        self._grids: object = None

    def show_result(self, snapshot: Snapshot) -> None:
        if (result := self.cache.result) is None:
            self.set_axes((0, 1), (0, 1), x_ticks=None, y_ticks=None)
            return
        features = snapshot.model.features
        if result.grids is not self._grids:
            self._grids, pairs = result.grids, zip(result.features, result.grids, strict=True)
            self.grid_axes = [GridAxis(features[feature], grid) for feature, grid in pairs]
        self.quantity = snapshot.display.predicted_name
        if result.shown_class is not None:
            self.quantity = f"probability of {snapshot.display.class_labels[result.shown_class]}"
        self.lay_out(snapshot, result)

    def lay_out(self, snapshot: Snapshot, result: Dependence) -> None:
        raise NotImplementedError

    def describe(self, snapshot: Snapshot, result: Dependence, x: float, y: float) -> str:
        cells = tuple(axis.cell_at(at) for axis, at in zip(self.grid_axes, (x, y), strict=False))
        decimals = decimals_for(self.limits[1] - self.limits[0])
        mean = "average" if snapshot.history.weights is None else "weighted average"
        lines = [axis.text_at(cell) for axis, cell in zip(self.grid_axes, cells, strict=True)]
        lines.append(f"{mean} {self.quantity}: {fixed(float(result.average[cells]), decimals)}")
        if result.truth is not None:
            lines.append(f"true effect: {fixed(float(result.truth[cells]), decimals)}")
        return "\n".join(lines)


def _some_rows(snapshot: Snapshot, count: int) -> tuple[np.ndarray, np.ndarray | None]:
    """Rows of the sample, and their weights."""
    rows = slice(None, None, len(snapshot.sample_X) // count + 1)
    return snapshot.sample_X[rows], of_rows(snapshot.sample_own_weights, rows)


def _with_truth(result: Dependence) -> list[np.ndarray]:
    return [result.average] if result.truth is None else [result.average, result.truth]


class CurvePlot(_DependencePlot):
    def __init__(self, view: StagedView, cache: StageCache[Dependence]) -> None:
        super().__init__(view, cache, "Dependence on one feature")
        self.shows_rows = True
        self.followed_curve: np.ndarray | None = None

    def lay_out(self, snapshot: Snapshot, result: Dependence) -> None:
        model, x, (axis,) = snapshot.model, snapshot.followed.x, self.grid_axes
        self.followed_curve = None
        if self.shows_rows and not self.cache.is_outdated:
            stage = min(self.cache.stage, model.n_rounds)
            self.followed_curve = own_curve(model, stage, x, result)

        def values(shown: Dependence) -> list[np.ndarray]:
            own = [] if self.followed_curve is None else [self.followed_curve]
            return _with_truth(shown) + [shown.curves, *own] * self.shows_rows

        self.limits = self.steady_limits(values, 0.09, self.shows_rows, snapshot.followed)
        start, end = axis.limits
        room = theme.px(_LABEL_ROOM) / max(self.width() - theme.px(_LABEL_ROOM + 52), 60)
        x_limits = start, end + room * (end - start)
        titles, subject = (column_name(axis.feature), self.quantity), (axis.feature, snapshot.data)
        self.set_axes(x_limits, self.limits, *titles, axis.ticker, subject=(titles, subject))

    def draw_result(self, snapshot: Snapshot, canvas: Canvas, result: Dependence) -> None:
        colors, (axis,), feature = theme.colors, self.grid_axes, result.features[0]
        xs, (low, high) = axis.places, canvas.y_limits
        rug = axis.scattered(_some_rows(snapshot, _RUG_ROWS)[0][:, feature])
        rug = rug[rug <= axis.limits[1]]
        canvas.segments(rug, low, rug, low + 0.03 * (high - low), colors.muted, 1, 0.45)
        if axis.gap is not None:
            canvas.vline(sum(axis.gap) / 2, colors.faint, style=":")
        joined, apart = slice(axis.n_ordered), slice(axis.n_ordered, None)
        if self.shows_rows:
            canvas.faint_lines(xs[joined], result.curves[:, joined], colors.faint, 0.55)
            spread = (
                xs[apart] + 0.5 * axis.lane_width * jitter(np.arange(len(result.curves)))[:, None]
            )
            canvas.dots(spread.ravel(), result.curves[:, apart].ravel(), colors.faint, 4, 0.7)
        lines = [
            (
                self.followed_curve,
                snapshot.followed.name.removeprefix("training "),
                colors.followed,
                1.5,
                "-",
            ),
            (result.average, "average", colors.control, 3, "-"),
            (result.truth, "true effect", colors.text, 1.6, "--"),
        ]
        labels = []
        for curve, text, color, width, style in lines:
            if curve is not None:
                labels.append((float(curve[-1]), text, color))
                canvas.line(xs[joined], curve[joined], color, width, style)
                x, y, reach = xs[apart], curve[apart], 0.35 * axis.lane_width
                canvas.segments(x - reach, y, x + reach, y, color, width)
        if self.followed_curve is not None:
            place = axis.place(snapshot.followed.x[feature : feature + 1])[0]
            own = axis.height_at(place, self.followed_curve)
            canvas.marker(place, own, colors.followed, 7)
        canvas.labels(axis.limits[1], labels, "e")


class MapPlot(_DependencePlot):
    def __init__(self, view: StagedView, cache: StageCache[Dependence]) -> None:
        super().__init__(view, cache, "Dependence on two features")
        self._image = np.zeros((1, 1, 3), np.uint8)
        self.contours = self.true_contours = np.zeros((0, 5))

    def lay_out(self, snapshot: Snapshot, result: Dependence) -> None:
        across, upwards = self.grid_axes
        near = result.near_rows
        self.limits = self.steady_limits(lambda shown: [m[near] for m in _with_truth(shown)], 0.01)
        colors = theme.ramp((result.average.T - self.limits[0]) / np.ptp(self.limits))
        colors[~near.T] = _PALE * colors[~near.T] + (1 - _PALE) * theme.rgb(theme.colors.card)
        self._image = colors[_raster(upwards)][:, _raster(across)]
        levels = [level for level, _ in _contour_ticks(*self.limits)]
        self.contours = self._contours(result.average, levels)
        # True classes jump from 0 to 1, where all the levels would lie on one another.
        self.true_contours = self._contours(
            result.truth, levels if result.shown_class is None else [0.5]
        )
        x, y = across.limits, upwards.limits
        if is_longitude(across.feature) and is_latitude(upwards.feature):
            x, y = undistorted(x, y, self.width() - theme.px(52), self.height() - theme.px(44))
        self.set_axes(
            x,
            y,
            column_name(across.feature),
            column_name(upwards.feature),
            across.ticker,
            upwards.ticker,
        )

    def _contours(self, values: np.ndarray | None, levels: list[float]) -> np.ndarray:
        across, upwards = self.grid_axes
        if values is None or not (across.n_ordered and upwards.n_ordered):
            return np.zeros((0, 5))
        xs, ys = across.places[: across.n_ordered], upwards.places[: upwards.n_ordered]
        return contours(xs, ys, values[: len(xs), : len(ys)], np.array(levels))

    def draw_result(self, snapshot: Snapshot, canvas: Canvas, result: Dependence) -> None:
        across, upwards = self.grid_axes
        canvas.image(self._image, across.limits, upwards.limits)
        if across.gap is not None:
            (left, right), (low, high) = across.gap, upwards.limits
            canvas.box(left, low, right, high, theme.colors.card)
        if upwards.gap is not None:
            (left, right), (low, high) = across.limits, upwards.gap
            canvas.box(left, low, right, high, theme.colors.card)
        x0, y0, x1, y1, _ = self.contours.T
        canvas.segments(x0, y0, x1, y1, _ON_RAMP, 1, 0.7)
        x0, y0, x1, y1, _ = self.true_contours.T
        canvas.segments(x0, y0, x1, y1, _ON_RAMP, 3, 0.3)
        ink = theme.LIGHT.text
        canvas.segments(x0, y0, x0 + 0.45 * (x1 - x0), y0 + 0.45 * (y1 - y0), ink, 1.4)
        first, second = result.features
        (rows, weights), own = _some_rows(snapshot, _MAP_ROWS), snapshot.followed.x[None]
        x, y = across.scattered(rows[:, first]), upwards.scattered(rows[:, second], UPRIGHT)
        inside = (x >= across.edges[0]) & (x <= across.edges[-1])
        inside &= (y >= upwards.edges[0]) & (y <= upwards.edges[-1])
        canvas.dots(
            x[inside], y[inside], _ON_RAMP, weighted_size(2.4, of_rows(weights, inside)), 0.6
        )
        x, y = across.place(own[:, first]), upwards.place(own[:, second])
        canvas.marker(x[0], y[0], theme.colors.followed)
        if across.edges[0] <= x[0] <= across.edges[-1] and np.isfinite(y[0]):
            name = snapshot.followed.name
            canvas.label(x[0], y[0], name, theme.colors.followed, size=SMALL, backed=True)


def _raster(axis: GridAxis) -> np.ndarray:
    """The cell under each of a row of equal pixels."""
    widths = np.diff(axis.edges)
    if np.allclose(widths / widths[0], 1):
        return np.arange(len(widths))
    return axis.cell_at(np.linspace(*axis.limits, 2 * _UNEVEN_PIXELS + 1)[1::2])


class ScalePlot(Plot):
    """The map's colours. Its contours run at the same round values as these ticks."""

    zoomable = False

    def __init__(self) -> None:
        super().__init__("Colour scale of the map", backdrop=self._draw_ramp)
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Ignored)

    def show_scale(self, limits: Limits, quantity: str) -> None:
        widths = [text_width(text, SMALL) for _, text in _contour_ticks(*limits)]
        self.setFixedWidth(round(max(widths, default=0)) + theme.px(52))
        self.set_axes((0, 1), limits, " ", quantity, _no_ticks, _contour_ticks)

    def _draw_ramp(self, canvas: Canvas) -> None:
        canvas.image(theme.ramp(np.linspace(0, 1, 128)[:, None]), (0, 1), canvas.y_limits, True)


def _no_ticks(low: float, high: float, most: int) -> list[tuple[float, str]]:
    return []  # unlike no ticker, it keeps the room, so that the scale is as tall as the map


def _contour_ticks(low: float, high: float, most: int = 0) -> list[tuple[float, str]]:
    return number_ticks(low, high, _CONTOURS)

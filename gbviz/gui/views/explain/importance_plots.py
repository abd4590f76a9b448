"""Importances as bars, as images of pixels, and over the stages."""

import numpy as np
from PySide6.QtCore import QRectF, Signal

from gbviz.explain.effects.staged.importances import ImportanceTable
from gbviz.gui import theme
from gbviz.gui.plotting.canvas import Canvas, pen
from gbviz.gui.plotting.text import draw_text, elided, text_height, text_width
from gbviz.gui.plotting.ticks import number_ticks, up_to, whole_ticks
from gbviz.gui.plotting.time_plot import TimePlot, draw_cursor, stage_at
from gbviz.gui.views.explain.staged_view import SMALL, LinesPlot, StagedPlot, StagedView
from gbviz.io.builtin import image_shape
from gbviz.state.jobs.stage_cache import StageCache
from gbviz.state.snapshot import Snapshot
from gbviz.text.display import ModelDisplay, column_name
from gbviz.text.numbers import decimals_for, fixed, percent

_BUILD_UP_CURVES = 8
_MOST_EXTRA_DECIMALS = 2
_LABEL_ROOM = 0.3  # to the right of the last stage


def ranked(final: ImportanceTable, count: int, keep: int | None = None) -> list[int]:
    """The features that lead at the last stage, with `keep` among them."""
    measured = final.features
    leading = measured[np.argsort(-final.values[0, measured], kind="stable")][:count].tolist()
    return (
        leading
        if keep is None or keep in leading or keep not in measured
        else [*leading[:-1], keep]
    )


def decimals_apart(values: np.ndarray) -> int:
    """Three digits of the largest value, and a few more if others would read alike."""
    distinct = np.unique(np.append(values, 0))
    fewest = decimals_for(np.abs(distinct).max(), 3)
    for decimals in range(fewest, fewest + _MOST_EXTRA_DECIMALS):
        if len(np.unique(distinct.round(decimals))) == len(distinct):
            return decimals
    return fewest + _MOST_EXTRA_DECIMALS


def value_label(
    result: ImportanceTable, position: int, feature: int, decimals: int, with_spread: bool = True
) -> str:
    """An importance as text. `decimals` applies to permutation; the other kinds are percentages."""
    value, spread = result.values[position, feature], result.spread[position, feature]
    if result.kind != "permutation":
        return percent(value)
    with_spread &= not np.isnan(value)
    return fixed(value, decimals) + f" ± {fixed(spread, decimals)}" * with_spread


def stage_of_model(result: ImportanceTable, position: int) -> str:
    return ModelDisplay(result.compared[position].model).rounds(result.stages[position])


def _read_out(result: ImportanceTable, position: int, feature: int) -> str:
    name, data_name, model, *_ = result.compared[position]
    decimals = decimals_for(result.values[position, feature], 3)
    shown = column_name(model.features[feature])
    return (
        f"{shown}: {value_label(result, position, feature, decimals)}\n"
        f"{name}, {stage_of_model(result, position)}, on {data_name}\nClick to see its effect"
    )


class BarsPlot(LinesPlot):
    """A column of bars for each model; column k runs from x = k to k + 1."""

    chosen = Signal(int)

    def __init__(self, view: StagedView, cache: StageCache[ImportanceTable]) -> None:
        super().__init__(view, cache, "Importance of each feature")
        self.features: list[int] = []
        self._decimals = 0
        self.clicked.connect(self._clicked)

    def show_result(self, snapshot: Snapshot) -> None:
        final, self.features = self.cache.final, []
        count = len(final.compared) if final else 1
        headings = 2 * (count > 1)
        if final is not None:
            room = self.room(headings)
            self.features = ranked(final, room, snapshot.focus.feature)
            self._decimals = decimals_apart(final.values[0, self.features])
        names = [column_name(snapshot.model.features[feature]) for feature in self.features]
        self.set_lines(names, (0, count), x_ticks=None, headings=headings)

    def label(self, result: ImportanceTable, position: int, feature: int) -> str:
        """The text beside a bar. Among three models or more, there is no room for the spread."""
        return value_label(result, position, feature, self._decimals, len(result.compared) < 3)

    def draw_result(self, snapshot: Snapshot, canvas: Canvas, result: ImportanceTable) -> None:
        colors, final, half = theme.colors, self.cache.final, self.half_bar(canvas)
        assert final is not None
        count, width = len(result.compared), canvas.px(1) - canvas.px(0)
        label_width = max(text_width("100.0%"), text_width(self.label(final, 0, self.features[0])))
        reach = max(1 - (label_width + theme.px(6)) / width, 0.25)
        low = np.nanmin(final.values - final.spread, initial=0)
        high = np.nanmax(final.values + final.spread, initial=0) * 1.15 or 1
        if snapshot.focus.feature in self.features:
            line = self.features.index(snapshot.focus.feature)
            canvas.box(0, line - 0.5, count, line + 0.5, colors.control, 0.12)
        for position in range(count):
            values, spread = np.nan_to_num([result.values[position], result.spread[position]])
            places = np.array([0 * values, values, values - spread, values + spread])
            places = (places[:, self.features] - low) / (high - low)
            zero, ends, lows, highs = position + reach * places.clip(0, 1)
            color = colors.faint if position else colors.control
            for line, feature in enumerate(self.features):
                canvas.box(zero[line], line - half, ends[line], line + half, color)
                text = "› " * bool(places[1, line] > 1) + self.label(result, position, feature)
                canvas.label(max(highs[line], zero[line]), line, text, colors.text, "e", size=SMALL)
            if result.kind == "permutation":
                lines = np.arange(len(self.features))
                canvas.segments(lows, lines, highs, lines, colors.text, 1.2)
                for x in (lows, highs):
                    canvas.segments(x, lines - half / 2, x, lines + half / 2, colors.text)
            if count > 1:
                top = canvas.py(-0.5) - 2 * text_height(SMALL)
                area = QRectF(canvas.px(position), top, width - theme.px(4), text_height(SMALL))
                _draw_heading(canvas, area, result, position, "left")

    def describe(
        self, snapshot: Snapshot, result: ImportanceTable, x: float, y: float
    ) -> str | None:
        line, position = self.line_at(y), min(int(x), len(result.compared) - 1)
        return None if line is None else _read_out(result, position, self.features[line])

    def _clicked(self, _: float, y: float) -> None:
        if (line := self.line_at(y)) is not None:
            self.chosen.emit(self.features[line])


def _draw_heading(
    canvas: Canvas, area: QRectF, result: ImportanceTable, position: int, align: str
) -> None:
    """The model's name in `area`, and its stage on the line below."""
    name, colors = result.compared[position].name, theme.colors
    draw_text(canvas.painter, area, name, colors.text, align, SMALL, bold=position == 0)
    below = area.translated(0, area.height() - 1)
    draw_text(canvas.painter, below, stage_of_model(result, position), colors.muted, align, 0.85)


class PixelsPlot(StagedPlot):
    """An image for each model, in a row for each data set."""

    zoomable = False
    chosen = Signal(int)

    def __init__(self, view: StagedView, cache: StageCache[ImportanceTable]) -> None:
        super().__init__(view, cache, "Importance of each pixel")
        self._shape = (1, 1)
        self.hide_axes()
        self.clicked.connect(self._clicked)

    def show_result(self, snapshot: Snapshot) -> None:
        self._shape = image_shape(snapshot.model.features) or (1, 1)
        self.redraw(backdrop=True)

    def squares(self, result: ImportanceTable) -> dict[int, QRectF]:
        """Each model's image, in pixels of this widget."""
        groups: dict[str, list[int]] = {}
        for place, compared in sorted(enumerate(result.compared), key=lambda e: e[1].model.method):
            groups.setdefault(compared.data_name, []).append(place)
        area, line, gap = self.axes.rect, text_height(SMALL), theme.px(8)
        left, across = area.left() + line * (len(groups) > 1), max(map(len, groups.values()))
        width, height = (area.right() - left) / across, area.height() / len(groups)
        side = max(min(width - gap, height - 2 * line - gap / 2), 8)
        return {
            place: QRectF(
                left + width * column + (width - side) / 2,
                area.top() + height * row + (height - side + 2 * line) / 2,
                side,
                side,
            )
            for row, name in enumerate(sorted(groups))
            for column, place in enumerate(groups[name])
        }

    def draw_result(self, snapshot: Snapshot, canvas: Canvas, result: ImportanceTable) -> None:
        final, painter, squares = self.cache.final, canvas.painter, self.squares(result)
        assert final is not None
        (rows, columns), line = self._shape, text_height(SMALL)
        across = len({square.left() for square in squares.values()})
        spare = (canvas.rect.width() - line) / across - squares[0].width() - theme.px(4)
        for position, square in squares.items():
            image = Canvas(painter, square, (0, columns), (rows, 0))
            shares = result.values[position] / max(final.values[position].max(), 1e-12)
            shares = np.nan_to_num(shares)
            image.image(theme.ramp(shares.reshape(self._shape)[::-1]), (0, columns), (rows, 0))
            heading = QRectF(square.left(), square.top() - 2 * line, square.width(), line)
            heading.adjust(-spare / 2, 0, spare / 2, 0)
            _draw_heading(canvas, heading, result, position, "center")
            if snapshot.focus.feature is not None:
                y, x = divmod(snapshot.focus.feature, columns)
                painter.setPen(pen("#ffffff", 2))  # the ramp is the same in both themes
                painter.drawRect(QRectF(image.point(x, y), image.point(x + 1, y + 1)))
        titles = {
            result.compared[e].data_name: square.center().y() for e, square in squares.items()
        }
        for title, middle in titles.items() if len(titles) > 1 else ():
            length = canvas.rect.height() / len(titles)
            painter.save()
            painter.translate(canvas.rect.left() + 2, middle + length / 2)
            painter.rotate(-90)
            draw_text(
                painter, QRectF(0, 0, length, line), title, theme.colors.text, "center", SMALL
            )
            painter.restore()

    def describe(
        self, snapshot: Snapshot, result: ImportanceTable, x: float, y: float
    ) -> str | None:
        found = self._pixel_at(result, x, y)
        return _read_out(result, *found) if found else None

    def _pixel_at(self, result: ImportanceTable, x: float, y: float) -> tuple[int, int] | None:
        point, (rows, columns) = self.axes.point(x, y), self._shape
        for position, square in self.squares(result).items():
            row = (point.y() - square.top()) / square.height() * rows
            column = (point.x() - square.left()) / square.width() * columns
            if 0 <= row < rows and 0 <= column < columns:
                return position, int(row) * columns + int(column)
        return None

    def _clicked(self, x: float, y: float) -> None:
        if self.cache.result and (found := self._pixel_at(self.cache.result, x, y)):
            self.chosen.emit(found[1])


def _percent_ticks(low: float, high: float, most: int) -> list[tuple[float, str]]:
    return [(value, f"{text}%") for value, text in number_ticks(low, high, most + 1)]


class BuildUpPlot(TimePlot):
    def __init__(self, view: StagedView, cache: StageCache[ImportanceTable]) -> None:
        shown = view.when_shown
        super().__init__(
            view.controller,
            "Importances over the stages",
            shown(self._draw_now),
            shown(self._draw_run),
        )
        self._cache, self._end, self.tip = cache, 1.0, shown(self._tip)
        self.curves: dict[int, np.ndarray] = {}  # by feature, in percent at each stage

    def show_final(self, snapshot: Snapshot) -> None:
        final, self.curves = self._cache.final, {}
        if final is not None and final.build_up is not None:
            room = int((self.height() - theme.px(13)) // text_height(SMALL)) - 2  # for their names
            features = ranked(final, np.clip(room, 1, _BUILD_UP_CURVES), snapshot.focus.feature)
            self.curves = {feature: 100 * final.build_up[:, feature] for feature in features}
        top = max((curve.max() for curve in self.curves.values()), default=0) or 100
        self._end = end = 1.012 * max(snapshot.run.planned_rounds, 1)
        x, y = (-0.012 * end, (1 + _LABEL_ROOM) * end), (-0.08 * top, 1.06 * top)
        self.set_axes(
            x,
            y,
            f"{snapshot.display.round_noun}s added",
            "share",
            up_to(end, whole_ticks),
            _percent_ticks,
        )

    def _draw_run(self, snapshot: Snapshot, canvas: Canvas) -> None:
        labels = []
        room = canvas.rect.right() - canvas.px(self._end) - theme.px(6)
        for place, (feature, curve) in enumerate(self.curves.items()):
            color, width = theme.series(place), 1.4 + 1.2 * (feature == snapshot.focus.feature)
            canvas.line(np.arange(1, len(curve)), curve[1:], color, width)
            labels.append(
                (curve[-1], elided(snapshot.model.features[feature].name, room, SMALL), color)
            )
        canvas.labels(self._end, labels, "e")

    def _draw_now(self, snapshot: Snapshot, canvas: Canvas) -> None:
        draw_cursor(canvas, snapshot.stage)
        for place, curve in enumerate(self.curves.values()):
            if 0 < snapshot.stage < len(curve) and not self._cache.is_outdated:
                canvas.marker(snapshot.stage, curve[snapshot.stage], theme.series(place), 6)

    def _tip(self, snapshot: Snapshot, x: float, _: float) -> str:
        stage, features = stage_at(snapshot, x), snapshot.model.features
        lines = [
            f"{column_name(features[feature])}: {percent(curve[stage] / 100)}"
            for feature, curve in self.curves.items()
            if stage < len(curve)
        ]
        return "\n".join([f"With {snapshot.display.rounds(stage)}", *lines])

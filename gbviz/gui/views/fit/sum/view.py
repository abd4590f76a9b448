"""Start + rate × tree + … = model, drawn along the same features as the large picture."""

from functools import partial

from PySide6.QtCore import QPointF, QRectF, Qt

from gbviz.explain.stages.beat import Beat
from gbviz.gui import theme
from gbviz.gui.controller import Controller
from gbviz.gui.plotting.canvas import Canvas, pen
from gbviz.gui.plotting.plot import Plot
from gbviz.gui.plotting.text import draw_text, text_height, text_width
from gbviz.gui.view import View
from gbviz.gui.views.fit.colors import ColorScale, sign_ends
from gbviz.gui.views.fit.feature_choice import FeatureChoice
from gbviz.gui.views.fit.limits import has_few_rows
from gbviz.gui.views.fit.sum.terms import SumMaker, SumPicture, Tile
from gbviz.state.jobs.job import FINISH
from gbviz.state.snapshot import Snapshot
from gbviz.text.numbers import ends_text

_TEXT, _MARKER = 0.92, 7
_LEAST_SIDE, _USUAL_OPERATOR = 52, 46  # pixels
_MOST_TERMS = 8
_WIDEST, _TALLEST = 1.4, 1.5  # a picture's shape


class SumView(View):
    name = "sum"
    is_optional = is_minor = True

    def __init__(self, controller: Controller, features: FeatureChoice) -> None:
        super().__init__(controller, "The model is a sum")
        self._features = features
        self.picture: SumPicture | None = None
        self._job, self._maker = self.new_job(FINISH, scope=lambda: None), SumMaker()
        self.plot = Plot("The start, the trees and their sum", self._draw)
        self.plot.zoomable = False
        self.plot.hide_axes()
        self.plot.tip = self._tip
        self.plot.clicked.connect(self._jump)
        self.plot.hovered.connect(self._point)
        self.plot.resized.connect(self.catch_up)
        self.set_body(self.plot)

    def why_empty(self, snapshot: Snapshot) -> str | None:
        return None if snapshot.display.is_sum else "A weighted median of trees is not a sum."

    def refresh(self, snapshot: Snapshot) -> None:
        key = snapshot, self._features.features(snapshot), self._most_terms()
        self._job.start(partial(self._maker.make, *key), self._take, key=key)

    def areas(self) -> list[QRectF]:
        """Where each picture lies in the plot."""
        if self.picture is None:
            return []
        room, tiles = QRectF(self.plot.rect()).adjusted(2, 4, -2, 0), self.picture.tiles
        gaps = [text_width(t.operator, _TEXT) + theme.px(12) if t.operator else 0 for t in tiles]
        lines = 1 + has_few_rows(self.picture.snapshot)
        height = room.height() - lines * text_height(_TEXT) - theme.px(6)
        width = max(min((room.width() - sum(gaps)) / len(tiles), height * _WIDEST), 1)
        top, height = (
            room.top() + max(height - width * _TALLEST, 0) / 2,
            min(height, width * _TALLEST),
        )
        left, areas = room.center().x() - (sum(gaps) + width * len(tiles)) / 2, []
        for gap in gaps:
            areas.append(QRectF(left + gap, top, width, height))
            left = areas[-1].right()
        return areas

    def _most_terms(self) -> int:
        side = max(theme.px(_LEAST_SIDE), min(self.plot.height() * 0.7, self.plot.width() / 7))
        return min(
            int((self.plot.width() - 2 * side) // (side + theme.px(_USUAL_OPERATOR))), _MOST_TERMS
        )

    def _take(self, picture: SumPicture) -> None:
        self.picture, display = picture, picture.snapshot.display
        self.title.setText(f"The model is {'a sum' if display.is_boosted else 'an average'}")
        is_plain = display.leaves_in_target_units and not display.class_names
        row = f"the dot is {picture.snapshot.followed.name}"
        self.caption.setText(row if is_plain else f"of {display.raw_score_name(picture.output)}")
        self.plot.redraw()

    def _draw(self, canvas: Canvas) -> None:
        if (picture := self.picture) is None:
            return
        colors, painter, left = theme.colors, canvas.painter, canvas.rect.left()
        painter.setClipping(False)
        texts = [] if self.session.focus.hides_answers else picture.texts
        for index, (tile, area) in enumerate(zip(picture.tiles, self.areas(), strict=True)):
            between = QRectF(left, area.top(), area.left() - left, area.height())
            draw_text(painter, between, tile.operator, colors.text, "center", _TEXT)
            left, is_shown = area.right(), self._is_shown(tile)
            _draw_tile(canvas, area, picture, index)
            painter.setPen(pen(colors.control, 1.5) if is_shown else pen(colors.outline))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRect(area)
            self._write_under(
                canvas, area, 0, tile.name, colors.control if is_shown else colors.muted
            )
            if texts:
                self._write_under(canvas, area, 1, texts[index], colors.followed)

    def _write_under(self, canvas: Canvas, area: QRectF, line: int, text: str, color: str) -> None:
        width, height = text_width(text, _TEXT) + 2, text_height(_TEXT)
        left = max(min(area.center().x() - width / 2, self.plot.width() - width), 0)
        place = QRectF(left, area.bottom() + 3 + line * height, width, height)
        draw_text(canvas.painter, place, text, color, size=_TEXT)

    def _is_shown(self, tile: Tile) -> bool:
        return tile.is_tree and tile.stage == self.session.focus.stage

    def _is_open(self, tile: Tile) -> bool:
        """Whether a click has nothing more to show of it in this tab."""
        has_beat = self.session.focus.beat is Beat.FIT or not self.controller.playback.beats
        return self._is_shown(tile) and has_beat

    def _tile_at(self, x: float, y: float) -> Tile | None:
        point: QPointF = self.plot.axes.point(x, y)
        tiles = self.picture.tiles if self.picture else ()
        return next(
            (t for t, a in zip(tiles, self.areas(), strict=True) if a.contains(point)), None
        )

    def _tip(self, x: float, y: float) -> str | None:
        if (tile := self._tile_at(x, y)) is None:
            return None
        low, high = ends_text(tile.cells.min(), tile.cells.max(), 3, tile.raises is not None)
        values = f": {low}" if low == high else f": from {low} to {high}"
        act = "open it in the tree inspector" if self._is_open(tile) else "go to it"
        return f"{tile.name}{values * (not self.session.focus.hides_answers)}\nClick to {act}"

    def _point(self, x: float, y: float) -> None:
        shape = (
            Qt.CursorShape.PointingHandCursor if self._tile_at(x, y) else Qt.CursorShape.ArrowCursor
        )
        self.plot.viewport().setCursor(shape)

    def _jump(self, x: float, y: float) -> None:
        playback = self.controller.playback
        if (tile := self._tile_at(x, y)) is None:
            return
        if self._is_open(tile):
            self.session.look(tab="Boosting")
        else:
            playback.go_to(tile.stage, Beat.FIT if tile.is_tree and playback.beats else Beat.ADD)


def _draw_tile(whole: Canvas, area: QRectF, picture: SumPicture, index: int) -> None:
    display, edges, tile = picture.snapshot.display, picture.surface.edges, picture.tiles[index]
    across, at = edges[0], picture.snapshot.followed.x[list(picture.surface.features)]
    limits = picture.scores if tile.raises is None else picture.corrections
    if len(picture.surface.features) == 1:
        canvas = Canvas(whole.painter, area, (across[0], across[-1]), limits)
        if tile.raises is not None:
            canvas.hline(0, theme.colors.outline)
        color = theme.colors.text if tile.raises is None else theme.colors.muted
        canvas.steps(across, tile.cells[0], color, 1.8)
        canvas.marker(at[0], picture.values[index], theme.colors.followed, _MARKER)
        return
    if tile.raises is None and not display.class_names:
        scale = ColorScale(limits)
    else:
        is_share = tile.raises is None and not display.trees_are_increments
        reach = max(map(abs, limits))
        ends = sign_ends(display, picture.output, tile.raises is not False)
        scale = ColorScale((0, 1) if is_share else (-reach, reach), ends)
    canvas = Canvas(whole.painter, area, (across[0], across[-1]), (edges[1][0], edges[1][-1]))
    canvas.image(scale.colored(tile.cells), canvas.x_limits, canvas.y_limits)
    canvas.marker(at[0], at[1], theme.colors.followed, _MARKER)

"""What the three views share: results that arrive by stage, and saying when they lag behind."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QHideEvent, QResizeEvent

from gbviz.explain.digits import counted
from gbviz.explain.rules import class_label, round_noun
from gbviz.gui import theme
from gbviz.gui.canvas import Canvas, Limits, draw_text, elided, text_height, text_width
from gbviz.gui.hub import Hub
from gbviz.gui.plot import Plot
from gbviz.gui.ticks import Ticker, limits_of, number_ticks
from gbviz.gui.view import View
from gbviz.model.ensemble import Ensemble
from gbviz.model.errors import GbvizError
from gbviz.state.moment import Moment
from gbviz.state.reel import Reel

SMALL = 0.92  # the size of text inside plots
NEEDS_ROWS = "This needs rows to work on.\nOpen a table with the model's columns."
_VEIL_SECONDS = 0.2  # a shorter wait would only flicker
_LINE_HEIGHT = 17


def stage_text(model: Ensemble, stage: int) -> str:
    return counted(stage, round_noun(model))


def class_texts(model: Ensemble) -> list[str]:
    return list(map(class_label, model.target.class_names))


def ticks_up_to(end: float, ticker: Ticker) -> Ticker:
    """For an axis that runs on past `end`, to leave room for the names of curves."""
    return lambda low, _, most: ticker(low, end, most)


class ReelView(View):
    """Its reels rest while it is hidden or empty."""

    def __init__(self, hub: Hub, title: str) -> None:
        super().__init__(hub, title)
        self._reels: list[Reel[Any]] = []

    def new_reel(self, looks_ahead: bool = True) -> Reel[Any]:
        self._reels.append(Reel(self.session.jobs.new(), self.catch_up, looks_ahead))
        return self._reels[-1]

    def catch_up(self, *_: object) -> None:
        super().catch_up()
        if self.moment is None:
            for reel in self._reels:
                reel.clear()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.catch_up()  # at once, for a figure is drawn at its own size before any event runs

    def hideEvent(self, event: QHideEvent) -> None:
        for reel in self._reels:
            reel.rest()

    def _model(self) -> Ensemble:
        if self.session.run is None:
            raise GbvizError("There is no model to explain yet.")
        return self.session.run.model

    def feature_named(self, name: str) -> int:
        names = [feature.name for feature in self._model().features]
        if name not in names:
            raise GbvizError(f"The model has no feature {name!r}.")
        return names.index(name)


class ReelPlot(Plot):
    """Draws a reel's frame with `draw_frame`. One that is not the wanted one is marked as such."""

    def __init__(self, view: View, reel: Reel[Any], name: str) -> None:
        super().__init__(name, view.when_shown(self._draw_marked))
        self.reel, self.tip = reel, view.when_shown(self._read_out)
        self._behind_since: float | None = None
        self._fitted: tuple[object, object] = None, None
        self._extent: Limits = (0, 1)
        self._hub = view.hub
        view.hub.ticked.connect(self._show_progress)

    def draw_frame(self, moment: Moment, canvas: Canvas, frame: Any) -> None:
        raise NotImplementedError

    def describe(self, moment: Moment, frame: Any, x: float, y: float) -> str | None:
        return None

    def notice(self, moment: Moment) -> str | None:
        """What is written over the plot, unless it shows just what was asked for."""
        reel = self.reel
        if reel.is_current or reel.problem:
            return reel.problem
        done = f" {reel.job.share_done:.0%}" if reel.job.seconds > 1 else ""
        if reel.frame is None or reel.is_outdated:
            return f"Working it out…{done}"
        return f"Still at {stage_text(moment.model, reel.stage)}, catching up…{done}"

    def steady_limits(self, values: Callable[[Any], Any], pad: float, *subject: object) -> Limits:
        """A range for the last stage's `values`. It widens if a stage needs it, and stays so."""
        final = self.reel.final
        if final is not self._fitted[0] or subject != self._fitted[1]:
            self._fitted, self._extent = (final, subject), limits_of(*values(final), pad=pad)
        (low, high), now = self._extent, values(self.reel.frame)
        if any(np.any((each < low) | (each > high)) for each in now):
            wider = limits_of(*now, pad=pad + 0.1)
            self._extent = min(low, wider[0]), max(high, wider[1])
        return self._extent

    def resizeEvent(self, event: Any) -> None:
        super().resizeEvent(event)
        if event is not None:
            self._hub.notify()  # not at once: hiding widgets upsets a layout in progress

    def _show_progress(self) -> None:
        if not self.reel.is_current and self.reel.job.seconds > _VEIL_SECONDS:
            self.redraw()

    def _read_out(self, moment: Moment, x: float, y: float) -> str | None:
        return self.describe(moment, self.reel.frame, x, y) if self.reel.is_current else None

    def _draw_marked(self, moment: Moment, canvas: Canvas) -> None:
        if self.reel.frame is not None:
            self.draw_frame(moment, canvas, self.reel.frame)
        if (notice := self.notice(moment)) is None:
            self._behind_since = None
            return
        self._behind_since = self._behind_since or time.perf_counter()
        if time.perf_counter() - self._behind_since > _VEIL_SECONDS:
            canvas.painter.fillRect(canvas.rect, theme.color(theme.colors.card, 0.45))
        width = min(text_width(notice, SMALL) + theme.px(14), canvas.rect.width())
        area = QRectF(0, 0, width, text_height() + theme.px(2))
        area.moveBottomRight(canvas.rect.bottomRight())
        canvas.painter.fillRect(area, theme.color(theme.colors.window))
        draw_text(canvas.painter, area, notice, theme.colors.text, "center", SMALL)


def _shortened(label: str, width: float) -> str:
    """In "name = value" the name gives way first, for a number that is cut reads as another."""
    name, equals, value = label.rpartition(" = ")
    room = width - text_width(equals + value, SMALL)
    if name and room > 0.35 * width:
        return elided(name, room, SMALL) + equals + value
    return elided(label, width, SMALL)


class LinesPlot(ReelPlot):
    """Named lines from the top down, at heights 0, 1, 2, ..."""

    def __init__(self, view: View, reel: Reel[Any], name: str) -> None:
        super().__init__(view, reel, name)
        self.names: list[str] = []
        self._ticker: Ticker | None = None
        self._labels: list[str] = []
        self.set_lines([], (0, 1), x_ticks=None)

    def room(self, axis_lines: float = 2) -> int:
        """How many lines fit above so many lines of text."""
        free = self.height() - theme.px(13) - axis_lines * text_height(SMALL)
        return max(int(free // theme.px(_LINE_HEIGHT)), 1)

    def set_lines(
        self,
        names: list[str],
        x: Limits,
        x_title: str = "",
        x_ticks: Ticker | None = number_ticks,
        headings: int = 0,
    ) -> None:
        """`headings` is the number of lines of text to leave room for at the top."""
        self.names = names
        labels = [_shortened(name, 0.42 * self.width()) for name in names]
        if labels != self._labels:
            self._labels, self._ticker = labels, lambda *_: list(enumerate(labels))
        lines = max(len(names), min(self.room() // 2, 4))  # a few lines are not blown up
        share = min(headings * text_height(SMALL) / max(self.axes.rect.height(), 1), 0.5)
        headroom = lines * share / (1 - share)
        self.set_axes(x, (lines - 0.5, -0.5 - headroom), x_title, "", x_ticks, self._ticker)

    def line_at(self, y: float) -> int | None:
        return round(y) if 0 <= round(y) < len(self.names) else None

    @staticmethod
    def half_bar(canvas: Canvas) -> float:
        """Half a bar's thickness, in lines."""
        return min(0.34, theme.px(11) / abs(canvas.py(1) - canvas.py(0)))

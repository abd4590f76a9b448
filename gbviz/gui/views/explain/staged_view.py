"""What the three views share: results that arrive by stage, and saying when they lag behind."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QResizeEvent

from gbviz.gui import theme
from gbviz.gui.controller import Controller
from gbviz.gui.plotting.canvas import Canvas, Limits
from gbviz.gui.plotting.plot import Plot
from gbviz.gui.plotting.text import draw_text, elided, text_height, text_width
from gbviz.gui.plotting.ticks import Ticker, limits_of, number_ticks
from gbviz.gui.view import View
from gbviz.model.ensemble import Ensemble
from gbviz.state.jobs.stage_cache import StageCache
from gbviz.state.snapshot import Snapshot
from gbviz.utils.errors import GbvizError

SMALL = 0.92  # the size of text inside plots
NEEDS_ROWS = "This needs rows to work on.\nOpen a table with the model's columns."
_FADE_AFTER_SECONDS = 0.2  # a shorter wait would only flicker
_LINE_HEIGHT = 17


class StagedView(View):
    """A view of results that are worked out stage by stage, for as long as it shows."""

    def __init__(self, controller: Controller, title: str) -> None:
        super().__init__(controller, title)
        self.plots: list[StagedPlot] = []
        self._caches: list[StageCache[Any]] = []

    def new_cache(self, looks_ahead: bool = True) -> StageCache[Any]:
        self._caches.append(StageCache(self.new_job(), self.catch_up, looks_ahead))
        return self._caches[-1]

    def catch_up(self, *_: object) -> None:
        super().catch_up()
        if self.snapshot is None:
            for cache in self._caches:
                cache.clear()
        for plot in self.plots:
            plot.show_progress()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.catch_up()  # at once, for a figure is drawn at its own size before any event runs

    def _model(self) -> Ensemble:
        if self.session.run is None:
            raise GbvizError("There is no model to explain yet.")
        return self.session.run.model

    def feature_named(self, name: str) -> int:
        names = [feature.name for feature in self._model().features]
        if name not in names:
            raise GbvizError(f"The model has no feature {name!r}.")
        return names.index(name)


class StagedPlot(Plot):
    """Draws a cache's result with `draw_result`, as its backdrop. A notice marks an old one."""

    def __init__(self, view: StagedView, cache: StageCache[Any], name: str) -> None:
        super().__init__(
            name, view.when_shown(self._draw_notice), view.when_shown(self._draw_cached)
        )
        self.cache, self.tip = cache, view.when_shown(self._read_out)
        self._behind_since: float | None = None
        self._fitted: tuple[object, object] = None, None
        self._extent: Limits = (0, 1)
        self._controller = view.controller
        self._was_current = False
        view.controller.ticked.connect(self.show_progress)
        view.plots.append(self)

    def draw_result(self, snapshot: Snapshot, canvas: Canvas, result: Any) -> None:
        raise NotImplementedError

    def draw_marks(self, canvas: Canvas) -> None:
        """Draws over a result that is up to date."""

    def describe(self, snapshot: Snapshot, result: Any, x: float, y: float) -> str | None:
        return None

    def notice(self, snapshot: Snapshot) -> str | None:
        """What is written over the plot, unless it shows just what was asked for."""
        cache = self.cache
        if cache.is_current or cache.problem:
            return cache.problem
        done = f" {cache.job.share_done:.0%}" if cache.job.seconds > 1 else ""
        if cache.result is None or cache.is_outdated:
            return f"Working it out…{done}"
        return f"Still at {snapshot.display.rounds(cache.stage)}, catching up…{done}"

    def steady_limits(self, values: Callable[[Any], Any], pad: float, *subject: object) -> Limits:
        """A range for the last stage's `values`. It widens if a stage needs it, and stays so."""
        final = self.cache.final
        if final is not self._fitted[0] or subject != self._fitted[1]:
            self._fitted, self._extent = (final, subject), limits_of(*values(final), pad=pad)
        (low, high), now = self._extent, values(self.cache.result)
        if any(np.any((each < low) | (each > high)) for each in now):
            wider = limits_of(*now, pad=pad + 0.1)
            self._extent = min(low, wider[0]), max(high, wider[1])
        return self._extent

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._controller.notify()  # not at once: hiding widgets upsets a layout in progress

    def show_progress(self) -> None:
        """Repaint the notice if that may have changed."""
        is_slow = not self.cache.is_current and self.cache.job.seconds > _FADE_AFTER_SECONDS
        if is_slow or self.cache.is_current != self._was_current or self.cache.problem:
            self.redraw()

    def _read_out(self, snapshot: Snapshot, x: float, y: float) -> str | None:
        return self.describe(snapshot, self.cache.result, x, y) if self.cache.is_current else None

    def _draw_cached(self, snapshot: Snapshot, canvas: Canvas) -> None:
        if self.cache.result is not None:
            self.draw_result(snapshot, canvas, self.cache.result)

    def _draw_notice(self, snapshot: Snapshot, canvas: Canvas) -> None:
        self._was_current = self.cache.is_current
        if (notice := self.notice(snapshot)) is None:
            self._behind_since = None
            if self.cache.is_current:
                self.draw_marks(canvas)
            return
        self._behind_since = self._behind_since or time.perf_counter()
        if time.perf_counter() - self._behind_since > _FADE_AFTER_SECONDS:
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


class LinesPlot(StagedPlot):
    """Named lines from the top down, at heights 0, 1, 2, ..."""

    zoomable = False
    name_share = 0.42  # of the width, at most

    def __init__(self, view: StagedView, cache: StageCache[Any], name: str) -> None:
        super().__init__(view, cache, name)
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
        """Set the lines' names and the x axis.

        `headings` is the number of lines of text to leave room for at the top.
        """
        self.names = names
        labels = [_shortened(name, self.name_share * self.width()) for name in names]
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

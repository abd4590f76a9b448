"""The pairs of features that interact most, each a button that shows its map."""

from functools import partial

from PySide6.QtCore import QRectF, QSize, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractButton, QSizePolicy, QWidget

from gbviz.explain.effects.averaged_rows import AveragedRows
from gbviz.explain.effects.interactions import Interaction, rank_interactions
from gbviz.gui import theme
from gbviz.gui.plotting.canvas import pen
from gbviz.gui.plotting.text import draw_text, elided, text_width
from gbviz.gui.views.explain.dependence_plots import upright
from gbviz.gui.views.explain.staged_view import SMALL
from gbviz.gui.widgets.labels import Line, describe, label
from gbviz.gui.widgets.layout import STRETCH, column
from gbviz.model.data.dataset import Dataset
from gbviz.model.ensemble import Ensemble
from gbviz.state.jobs.rest import Rest
from gbviz.state.jobs.stage_cache import StageCache
from gbviz.state.run import Run
from gbviz.state.snapshot import Snapshot
from gbviz.text.numbers import number
from gbviz.utils.progress import Progress

_MOST_PAIRS = 12
_BUTTON_HEIGHT = 27


class PairButton(QAbstractButton):
    def __init__(self) -> None:
        super().__init__()
        self.pair, self.names, self._share, self._is_shown = (0, 0), ("", ""), 0.0, False
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def show_pair(self, model: Ensemble, pair: Interaction, top: float, is_shown: bool) -> None:
        self._share, self._is_shown = pair.strength / (top or 1), is_shown
        self.pair = across, upwards = upright(model.features, pair.first, pair.second)
        self.names = model.features[across].name, model.features[upwards].name
        tip = (
            f"Strength {number(pair.strength, 3)}: the typical size of what the two do together, "
            "beyond their separate effects\nClick to see their map"
        )
        name = " × ".join(self.names)
        describe(self, name, f"{name}\n{tip}")
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(40, theme.px(_BUTTON_HEIGHT))

    def paintEvent(self, event: QPaintEvent) -> None:
        colors, area = theme.colors, QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5)
        back = colors.window if self.underMouse() else colors.card
        inner = area.adjusted(theme.px(5), 0, -theme.px(4), -theme.px(7))
        first, second = self.names  # a long first name must leave room for the second
        room = max(inner.width() - text_width(f" × {second}", SMALL), inner.width() * 0.45)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(pen(colors.control if self.hasFocus() else colors.border))
            painter.setBrush(
                theme.color(theme.tint(colors.control, 0.14) if self._is_shown else back)
            )
            painter.drawRoundedRect(area, 5, 5)
            text = f"{elided(first, room, SMALL)} × {second}"
            draw_text(painter, inner, text, colors.text, size=SMALL)
            bar = QRectF(inner.left(), inner.bottom(), inner.width() * self._share, theme.px(3))
            painter.fillRect(bar, theme.color(colors.control if self._is_shown else colors.faint))


def _ranking(data: Dataset, model: Ensemble, stage: int, progress: Progress) -> list[Interaction]:
    rows = AveragedRows.of_data(data, model)
    return rank_interactions(model.at_stage(stage), rows.X, progress, rows.weights)


class PairList(QWidget):
    chosen = Signal(int, int)

    def __init__(self, cache: StageCache[list[Interaction]], rest: Rest) -> None:
        super().__init__()
        self.cache, self._rest = cache, rest
        self._seen: object = None
        self._run: Run | None = None
        self.status, self.empty = Line(size=SMALL), label("", "muted", wrap=True)
        heading = Line("text", bold=True)
        heading.setText("Interacting pairs")
        self.buttons = [PairButton() for _ in range(_MOST_PAIRS)]
        for each in self.buttons:
            each.hide()
            each.clicked.connect(lambda _=False, each=each: self.chosen.emit(*each.pair))
        self.setLayout(column(heading, self.status, self.empty, *self.buttons, STRETCH, spacing=2))
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Ignored)

    @property
    def ranked(self) -> list[Interaction]:
        """Strongest first, for the stage that `status` names."""
        return [] if self.cache.is_outdated else self.cache.result or []

    def show_snapshot(self, snapshot: Snapshot, features: tuple[int, ...], playing: bool) -> None:
        run, cache = snapshot.run, self.cache
        if run.finished:
            # Buttons that swap places cannot be clicked, so a playing model is ranked as a whole.
            stage = run.history.last_stage if playing or not snapshot.stage else snapshot.stage
            if self._rest.is_at_rest(stage) or run is not self._run:
                cache.follow(run, stage, None, lambda: partial(_ranking, run.data))
        else:
            cache.clear()
        self._run = run
        seen = (self.ranked, cache.stage, cache.is_current, features, theme.scale)
        if seen == self._seen:
            return
        self._seen = seen
        self.setFixedWidth(theme.px(156))
        arrived = cache.result is not None and not cache.is_outdated
        at = f"with {snapshot.display.rounds(cache.stage)}"
        self.status.setText(at if arrived else cache.problem or "Working it out…")
        self.empty.setText("None: no tree asks about two features on one path.")
        self.empty.setVisible(arrived and not self.ranked)
        for each, pair in zip(self.buttons, self.ranked, strict=False):
            is_shown = set(pair[:2]) == set(features)
            each.show_pair(snapshot.model, pair, self.ranked[0].strength, is_shown)
            each.updateGeometry()
        self._show_those_that_fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._show_those_that_fit()

    def _show_those_that_fit(self) -> None:
        room = (self.height() - theme.px(38)) // (theme.px(_BUTTON_HEIGHT) + 2)
        for place, each in enumerate(self.buttons):
            each.setVisible(place < min(room, len(self.ranked)))

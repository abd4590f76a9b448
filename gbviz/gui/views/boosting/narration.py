"""The bar that says in words what the shown stage does."""

from PySide6.QtCore import QEvent, QRect, Qt
from PySide6.QtGui import QFontMetrics, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from gbviz.gui import theme
from gbviz.gui.controller import Controller
from gbviz.gui.widgets.labels import tip_text
from gbviz.text.glossary import explain
from gbviz.text.narration import narrate

_TEXT_SIZES = (1.08, 1.0)  # the smaller is taken where it saves a line
_SIDES, _ABOVE = 12, 6  # pixels around the text
_FLAGS = Qt.TextFlag.TextWordWrap | Qt.AlignmentFlag.AlignVCenter


class NarrationBar(QWidget):
    """It is as high as the run's longest text needs, so that nothing moves while it plays."""

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self._text = "Growing the first trees…"
        self._sized_for: object = None
        self._longest, self._size = "", _TEXT_SIZES[0]
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        controller.changed.connect(self._refresh)
        controller.restyled.connect(self._fit)
        self._fit()

    def text(self) -> str:
        return self._text

    def _refresh(self) -> None:
        self.setHidden(not self._controller.narration_shown)
        snapshot = self._controller.session.snapshot
        if snapshot is None or not self.isVisible():
            return
        history = snapshot.history
        if (text := narrate(history, snapshot.stage)) != self._text:
            self._text = text
            self.setAccessibleName(text)
            self.update()
        if history is not self._sized_for or len(text) > len(self._longest):
            stages = {0, min(1, history.last_stage), history.last_stage}
            longest = max([text, *(narrate(history, stage) for stage in stages)], key=len)
            self._sized_for, self._longest = history, longest
            self._fit()

    def _fit(self) -> None:
        room = QRect(0, 0, self.width() - theme.px(2 * _SIDES + 6), 1000)
        heights = {
            size: QFontMetrics(theme.font(size))
            .boundingRect(room, _FLAGS, self._longest + " ")
            .height()
            for size in _TEXT_SIZES
        }
        self._size = next(
            s for s, height in heights.items() if height < 1.3 * min(heights.values())
        )
        self.setFixedHeight(heights[self._size] + 2 * theme.px(_ABOVE))

    def showEvent(self, event: QEvent) -> None:
        self._refresh()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ToolTip:
            self.setToolTip(tip_text(explain(self._text)))
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.color(theme.colors.highlight))
            painter.drawRoundedRect(self.rect(), 8, 8)
            painter.setFont(theme.font(self._size))
            painter.setPen(theme.color(theme.colors.text))
            sides = theme.px(_SIDES)
            painter.drawText(self.rect().adjusted(sides, 0, -sides, 0), _FLAGS, self._text)

"""A sentence that floats over the window: a problem until dismissed, news for a moment."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFrame, QWidget

from gbviz.gui import theme
from gbviz.gui.plotting.text import text_width
from gbviz.gui.widgets.controls import button
from gbviz.gui.widgets.icons import set_icon
from gbviz.gui.widgets.labels import label
from gbviz.gui.widgets.layout import row

_NEWS_MS, _MS_PER_CHARACTER = 3000, 50


class Notice(QFrame):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setObjectName("notice")
        self.message = label(wrap=True)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.is_problem = False
        close = button("", self.hide, "Dismiss", "quiet")
        set_icon(close, "close")
        layout = row((self.message, 1), close)
        layout.setContentsMargins(14, 8, 8, 8)
        self.setLayout(layout)
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.hide)
        self.hide()

    def say(self, sentence: str, problem: bool) -> None:
        colors, self.is_problem = theme.colors, problem
        edge = colors.problem if problem else colors.control
        self.setStyleSheet(
            f"#notice {{ background: {theme.tint(edge, 0.1)}; border: 1px solid {edge};"
            " border-radius: 8px; }"
        )
        self.message.setText(sentence[:1500])
        self._timer.stop()
        if not problem:
            self._timer.start(_NEWS_MS + _MS_PER_CHARACTER * len(sentence))
        self.show()
        self.place()

    def place(self) -> None:
        parent = self.parentWidget()
        assert parent is not None
        longest = max(map(text_width, self.message.text().splitlines()), default=0)
        width = round(min(longest + theme.px(70), theme.px(720), parent.width() - 40))
        height = self.heightForWidth(width)
        top = parent.height() - height - theme.px(62)
        self.setGeometry((parent.width() - width) // 2, top, width, height)
        self.raise_()

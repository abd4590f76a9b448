"""The card that greets a newcomer, and offers three ways in. The demo plays behind it."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject
from PySide6.QtWidgets import QFrame, QWidget

from gbviz.gui import theme
from gbviz.gui.widgets.controls import button
from gbviz.gui.widgets.icons import set_icon
from gbviz.gui.widgets.labels import label
from gbviz.gui.widgets.layout import STRETCH, column, row

_WIDTH, _ABOVE_TIMELINE = 570, 72  # pixels
_TEXT = (
    "Gradient boosting starts with one rough guess, and then adds many small decision trees. "
    "Each tree looks at what is still wrong, and corrects a little of it."
)

Action = Callable[[], object]


class Welcome(QFrame):
    def __init__(self, window: QWidget, tour: Action, demo: Action, own_data: Action) -> None:
        super().__init__(window)
        self.setObjectName("welcome")
        self._window = window
        self.text = label(_TEXT, "lesson", wrap=True)
        ways = (
            ("Take the two-minute tour", tour, "One view at a time", "primary"),
            ("Watch the demo", demo, "Play 200 trees from the start", ""),
            ("Open your data or model…", own_data, "A table, a model file or a project", ""),
        )
        self.tour_button, self.demo_button, self.open_button = (
            button(text, self._after_closing(act), tip, role) for text, act, tip, role in ways
        )
        self.close_button = button("", self.hide, "Close (Esc). Learn brings it back", "quiet")
        set_icon(self.close_button, "close")
        heading = row(label("Welcome to gbviz", "heading"), STRETCH, self.close_button)
        buttons = row(*((b, 1) for b in (self.tour_button, self.demo_button, self.open_button)))
        layout = column(heading, self.text, buttons, spacing=10)
        layout.setContentsMargins(20, 14, 16, 18)
        self.setLayout(layout)
        window.installEventFilter(self)
        self.hide()

    def greet(self) -> None:
        self.show()
        self._place()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize and not self.isHidden():
            self._place()
        return False

    def _after_closing(self, act: Action) -> Action:
        def close_and_act() -> None:
            self.hide()
            act()

        return close_and_act

    def _place(self) -> None:
        """Low in the window, so that the tree and its sentence stay in sight."""
        room = self._window.size()
        width = min(max(theme.px(_WIDTH), self.minimumSizeHint().width()), room.width())
        height = self.heightForWidth(width)
        top = room.height() - height - theme.px(_ABOVE_TIMELINE)
        self.setGeometry((room.width() - width) // 2, top, width, height)
        self.raise_()

"""The card that every view is: a title, a body, and a promise to work only while visible."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QFrame, QLayout, QSizePolicy, QSplitter, QVBoxLayout, QWidget

from gbviz.gui.hub import Hub
from gbviz.gui.icons import set_icon
from gbviz.gui.widgets import Line, button, holding, label, row
from gbviz.model.compiling import is_compiling
from gbviz.state.moment import Moment
from gbviz.state.warm_up import start_warm_up

_COMPILING = "Compiling for this computer…\nThis takes 10 to 20 seconds, at the first launch only."


class View(QFrame):
    """Subclasses call `set_body` once, and draw `self.moment` in `refresh`."""

    name = ""  # for `gbviz export --view`, lessons and `Window.view`

    def __init__(self, hub: Hub, title: str) -> None:
        super().__init__()
        self.setObjectName("card")
        self.hub, self.session = hub, hub.session
        self.moment: Moment | None = None  # the one that was last drawn
        self.title, self.caption = label(title, "title"), Line()
        self.empty_message = label("", "muted", wrap=True)
        self.empty_message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.maximise_button = button("", self.toggle_maximised, "Maximise this panel", "quiet")
        set_icon(self.maximise_button, "maximise")
        self._controls = row(spacing=4)
        self.controls = holding(self._controls)  # left out of figures
        self._controls.addWidget(self.maximise_button)
        self._body = QWidget()
        self._seen: dict[str, tuple[Any, ...]] = {}
        self._hidden_siblings: list[QWidget] = []
        self._layout = QVBoxLayout(self)
        self._layout.setContentsMargins(10, 6, 8, 8)
        self._layout.setSpacing(3)
        self._layout.addLayout(row(self.title, (self.caption, 1), self.controls, spacing=8))
        self._layout.addWidget(self.empty_message, 1)
        self.setAccessibleName(title)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setMinimumSize(200, 120)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)  # a click takes the keys away from fields
        hub.changed.connect(self.catch_up)
        hub.restyled.connect(self._restyled)
        hub.moved.connect(self._moved)
        hub.ticked.connect(self._waited)

    def set_body(self, body: QWidget | QLayout) -> None:
        self._body = holding(body) if isinstance(body, QLayout) else body
        self._body.hide()
        self._layout.addWidget(self._body, 1)

    def add_controls(self, *widgets: QWidget) -> None:
        """To the right of the title."""
        for widget in widgets:
            self._controls.insertWidget(self._controls.count() - 1, widget)

    def why_empty(self, moment: Moment) -> str | None:
        """Why there is nothing to show, and what to do next; None if there is."""
        return None

    def refresh(self, moment: Moment) -> None:
        """Called after any change while visible. Use `is_new` to skip what has not changed."""
        raise NotImplementedError

    def animate(self) -> None:
        """Called at each frame while `hub.phase` runs from 0 to 1."""

    def is_new(self, key: str, *values: Any) -> bool:
        """Whether the values differ from those last given for `key`, or the theme has changed."""
        if self._seen.get(key) == values:
            return False
        self._seen[key] = values
        return True

    def forget(self, key: str | None = None) -> None:
        """Make `is_new` true again for `key`, or for all."""
        self._seen = {k: v for k, v in self._seen.items() if key not in (k, None)}

    def catch_up(self, *_: object) -> None:
        """Refresh if visible. Controls of the view may be connected to it."""
        if not self.isVisible():
            return
        if self.is_new("controls", self.hub.controls_shown):
            self.controls.setVisible(self.hub.controls_shown)
        moment = self.session.moment
        reason = "Getting ready…" if moment is None else self.why_empty(moment)
        self.empty_message.setText(reason or "")
        self.empty_message.setVisible(reason is not None)
        self._body.setVisible(reason is None)
        self.moment = moment if reason is None else None
        if self.moment is None:
            self.caption.setText("")
        else:
            self.refresh(self.moment)
        self.hub.wake()

    def when_shown(self, draw: Callable[..., Any]) -> Callable[..., Any]:
        """Wrap `draw(moment, ...)` for a plot or a signal: it is skipped while nothing is shown."""
        return lambda *args: None if self.moment is None else draw(self.moment, *args)

    @property
    def is_maximised(self) -> bool:
        return bool(self._hidden_siblings)

    def toggle_maximised(self) -> None:
        """Hide the other panels of this tab, or bring them back."""
        restored, self._hidden_siblings = self._hidden_siblings, []
        for widget in restored:
            widget.show()
        part: QWidget = self
        while not restored and isinstance(parent := part.parentWidget(), QSplitter):
            others = [parent.widget(index) for index in range(parent.count())]
            self._hidden_siblings += [w for w in others if w and w is not part and not w.isHidden()]
            part = parent
        for widget in self._hidden_siblings:
            widget.hide()
        set_icon(self.maximise_button, "restore" if self.is_maximised else "maximise")

    def showEvent(self, event: QShowEvent) -> None:
        self.maximise_button.setVisible(isinstance(self.parentWidget(), QSplitter))
        self.catch_up()

    def hideEvent(self, event: QHideEvent) -> None:
        """Override it to cancel jobs, with `forget`, so that they start again when shown."""

    def _restyled(self) -> None:
        self.forget()
        self.catch_up()

    def _waited(self) -> None:
        if self.session.run is None and is_compiling():
            self.empty_message.setText(_COMPILING)
            start_warm_up()

    def _moved(self) -> None:
        if self.moment is not None and self.isVisible():
            self.animate()

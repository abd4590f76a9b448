"""The base class of views: a card with a title and a body, which refreshes only while visible."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QFrame, QLayout, QSizePolicy, QSplitter, QVBoxLayout, QWidget

from gbviz.gui.controller import Controller
from gbviz.gui.widgets.controls import button
from gbviz.gui.widgets.icons import set_icon
from gbviz.gui.widgets.labels import Line, Title, label
from gbviz.gui.widgets.layout import holding, row, unfold
from gbviz.state.jobs.job import REPLACE, Job
from gbviz.state.jobs.precompile import start_precompiling
from gbviz.state.snapshot import Snapshot
from gbviz.utils.compile_time import is_compiling

LEAST_SIZE = QSize(200, 120)
_COMPILING = "Compiling for this computer…\nThis takes about 15 seconds, at the first launch only."


class View(QFrame):
    """Subclasses call `set_body` once, and draw `self.snapshot` in `refresh`."""

    name = ""  # for `gbviz export --view`, lessons and `MainWindow.view`
    is_optional = False  # whether the card goes out of sight while it has nothing to show
    is_minor = False  # whether it skips some changes of a quick drag, unless it is maximised
    asked_for = Signal()
    came_or_went = Signal()  # `has_place` changed

    def __init__(self, controller: Controller, title: str) -> None:
        super().__init__()
        self.setObjectName("card")
        self.controller, self.session = controller, controller.session
        self.snapshot: Snapshot | None = None  # the one that was last drawn
        self.title, self.caption = Title(title), Line()
        self.empty_message = label("", "muted", wrap=True)
        self.empty_message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.maximise_button = button("", self.toggle_maximised, "Maximise this panel", "quiet")
        set_icon(self.maximise_button, "maximise")
        self._controls = row(spacing=4)
        self.controls = holding(self._controls)  # left out of figures
        self._controls.addWidget(self.maximise_button)
        self._body, self._body_controls = QWidget(), list[QWidget]()
        self._seen: dict[str, tuple[Any, ...]] = {}
        self._jobs: list[Job] = []
        self._hidden_siblings: list[QWidget] = []
        self._is_wanted, self._applies = True, True
        self._layout = QVBoxLayout(self)
        self._layout.setContentsMargins(10, 6, 8, 8)
        self._layout.setSpacing(3)
        self.heading = row(self.title, (self.caption, 1), self.controls, spacing=8)
        self._layout.addLayout(self.heading)
        self._layout.addWidget(self.empty_message, 1)
        self.setAccessibleName(title)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setMinimumSize(LEAST_SIZE)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)  # a click takes the keys away from fields
        controller.changed.connect(self._changed)
        if self.is_minor:
            controller.changed_lately.connect(self.catch_up)
        controller.restyled.connect(self._restyled)
        controller.playback.moved.connect(self._moved)
        controller.ticked.connect(self._waited)

    def set_body(self, body: QWidget | QLayout) -> None:
        self._body = holding(body) if isinstance(body, QLayout) else body
        self._body.hide()
        self._layout.addWidget(self._body, 1)

    def add_controls(self, *widgets: QWidget) -> None:
        """Add widgets to the right of the title."""
        self.maximise_button.setParent(None)  # added again, it is also the last that Tab reaches
        for widget in (*widgets, self.maximise_button):
            self._controls.addWidget(widget)

    def add_body_controls(self, *widgets: QWidget) -> None:
        """As `add_controls`, for those that hide with the body, since `refresh` fills them."""
        self._body_controls.append(holding(row(*widgets, spacing=4)))
        self.add_controls(self._body_controls[-1])

    def come_forward(self) -> None:
        """Appear even if folded away or set aside: a lesson or a figure asks for this view."""
        unfold(self)
        self.asked_for.emit()

    def new_job(self, grace: float = REPLACE, scope: Callable[[], object] | None = None) -> Job:
        """For work that stops when the view hides. Its scope is the shown data, unless given.

        Start it from `refresh` with a key, and it starts again when the view is next shown.
        """
        self._jobs.append(self.session.jobs.new(grace, scope or self.session.shown_data))
        return self._jobs[-1]

    def why_empty(self, snapshot: Snapshot) -> str | None:
        """Why there is nothing to show, and what to do next; None if there is."""
        return None

    def refresh(self, snapshot: Snapshot) -> None:
        """Called after any change while visible. Use `is_new` to skip what has not changed."""
        raise NotImplementedError

    def animate(self) -> None:
        """Called at each frame while `controller.playback.phase` runs from 0 to 1."""

    def is_new(self, key: str, *values: Any) -> bool:
        """Whether the values differ from those last given for `key`, or the theme has changed."""
        if self._seen.get(key) == values:
            return False
        self._seen[key] = values
        return True

    def catch_up(self, *_: object) -> None:
        """Refresh if visible. Controls of the view may be connected to it."""
        if self.is_optional:
            self._hide_if_empty()
        if not self.isVisible():
            return
        if self.is_new("controls", self.controller.controls_shown):
            self.controls.setVisible(self.controller.controls_shown)
        snapshot = self.session.snapshot
        reason = "Getting ready…" if snapshot is None else self.why_empty(snapshot)
        self.empty_message.setText(reason or "")
        self.empty_message.setVisible(reason is not None)
        for part in (self._body, *self._body_controls):
            part.setVisible(reason is None)
        self.snapshot = snapshot if reason is None else None
        if self.snapshot is None:
            self.caption.setText("")
        else:
            self.refresh(self.snapshot)
        self.controller.wake()

    def setVisible(self, visible: bool) -> None:
        had_place, self._is_wanted = self.has_place, visible
        self._take_place(had_place)

    @property
    def has_place(self) -> bool:
        """Whether it is in sight whenever its tab is."""
        return self._is_wanted and self._applies

    def _take_place(self, had_place: bool) -> None:
        super().setVisible(self.has_place)
        if self.has_place != had_place:
            self.came_or_went.emit()

    def _hide_if_empty(self) -> None:
        if (snapshot := self.session.snapshot) is None:
            return
        reason = self.why_empty(snapshot)
        if reason is not None:
            self.snapshot = None
            self.empty_message.setText(reason)
        if self._applies != (reason is None):
            had_place, self._applies = self.has_place, reason is None
            self._take_place(had_place)

    def when_shown(self, draw: Callable[..., Any]) -> Callable[..., Any]:
        """Wrap `draw(snapshot, ...)` for a plot or signal; it is skipped while this is empty."""
        return lambda *args: None if self.snapshot is None else draw(self.snapshot, *args)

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
            self._hidden_siblings += [w for w in others if w and w is not part and _is_wanted(w)]
            part = parent
        for widget in self._hidden_siblings:
            widget.hide()
        set_icon(self.maximise_button, "restore" if self.is_maximised else "maximise")

    def showEvent(self, event: QShowEvent) -> None:
        self.maximise_button.setVisible(isinstance(self.parentWidget(), QSplitter))
        self.catch_up()

    def hideEvent(self, event: QHideEvent) -> None:
        for job in self._jobs:
            if job.busy:
                job.cancel()

    def _changed(self) -> None:
        if self.is_maximised or not self.is_minor:
            self.catch_up()

    def _restyled(self) -> None:
        self._seen.clear()
        for job in self._jobs:
            job.key = None  # keyed work is asked for again; the rest goes on
        self.catch_up()

    def _waited(self) -> None:
        if self.session.run is None and is_compiling():
            self.empty_message.setText(_COMPILING)
            start_precompiling()

    def _moved(self) -> None:
        if self.snapshot is not None and self.isVisible():
            self.animate()


def _is_wanted(widget: QWidget) -> bool:
    """Whether it is shown, or would be if it had anything to show."""
    return widget._is_wanted if isinstance(widget, View) else not widget.isHidden()

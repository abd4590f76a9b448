"""The painting tools, and what the mouse does with them on the picture."""

from typing import Any

import numpy as np
from PySide6.QtCore import QLineF, QPointF, Qt
from PySide6.QtWidgets import QWidget

from gbviz.explain.stages.beat import Beat
from gbviz.gui import theme
from gbviz.gui.controller import Controller
from gbviz.gui.views.fit.round.panel import Panel
from gbviz.gui.views.fit.round.picture import FitPicture
from gbviz.gui.widgets.controls import Choice, Segments
from gbviz.gui.widgets.fields import Field
from gbviz.gui.widgets.labels import describe
from gbviz.gui.widgets.layout import row
from gbviz.model.data.target import MAX_MAGNITUDE
from gbviz.model.setting_spec import SettingSpec
from gbviz.state.editing.points import Stroke, why_unpaintable
from gbviz.text.numbers import number
from gbviz.text.rules import class_label

_TOOLS = {"move": "Move", "add": "Add", "erase": "Erase"}
_HINTS = {
    "move": "Drag a point, and the model refits.",
    "add": "Click or draw to add training points.",
    "erase": "Click or rub to erase points.",
}
_LABELS = {"move": "Move a point", "add": "Add points", "erase": "Erase points"}
_SPACING_PIXELS = 11  # between points that are drawn, and the eraser's reach
_HEIGHT = SettingSpec("value", "The value", "", float, (-MAX_MAGNITUDE, MAX_MAGNITUDE))


class Brush(QWidget):
    def __init__(self, controller: Controller, panel: Panel) -> None:
        super().__init__()
        self._controller, self._session = controller, controller.session
        self._panel = panel
        self.tool = Segments(_TOOLS)
        for tool, each in self.tool.buttons.items():
            describe(each, _TOOLS[tool], _HINTS[tool])
        self.label = Choice("Class of new points")
        self.value = Field(controller, "Value of new points", self._set_value, width=64)
        self.setLayout(row(self.tool, self.label, self.value, spacing=4))
        self.stroke: Stroke | None = None  # until its last refit is on show
        self.is_offered, self.hint = False, ""
        self._value: float | None = None
        self._setting: object = None
        self._active: Stroke | None = None  # while the button is down
        self._held: int | None = None
        self._last = self._grip = QPointF()
        panel.pressed.connect(self._press)
        panel.dragged.connect(self._drag)
        panel.released.connect(self.end_stroke)

    @property
    def is_painting(self) -> bool:
        """Whether a click paints, instead of following a row."""
        return self.is_offered and self.tool.value != "move"

    def show_picture(self, picture: FitPicture) -> None:
        snapshot, tool = picture.snapshot, self.tool.value
        reason = why_unpaintable(snapshot.run.document)
        reason = reason or ("To paint, show both features." if picture.is_slice else None)
        if picture.shows_correction or (picture.classes and picture.beat is not Beat.ADD):
            reason = reason or "To paint, go to the last beat."
        self.hint = reason or _HINTS[tool]
        self.is_offered = reason is None
        if self._setting != (setting := (picture.features, tool, self.is_offered)):
            self._setting = setting
            self.end_stroke()  # the rest of a drag would mean something else
        self.setVisible(self.is_offered)
        self.label.set_options({code: class_label(n) for code, n in enumerate(picture.classes)})
        is_adding = self.is_offered and tool == "add"
        self.label.setVisible(is_adding and bool(picture.classes))
        self.value.setVisible(is_adding and picture.is_map and not picture.classes)
        if self.value.isHidden():
            self._value = None
        elif self._value is None:
            self._set_value(f"{snapshot.sample_y.max():.3g}")
        shape = Qt.CursorShape.CrossCursor if self.is_painting else Qt.CursorShape.ArrowCursor
        self._panel.viewport().setCursor(shape)
        self._show_points(picture)

    def is_stroke_pending(self, picture: FitPicture | None) -> bool:
        """Whether a stroke is under way: from its first change until `picture` shows its refit."""
        stroke, session = self.stroke, self._session
        if stroke is not None and stroke is not self._active and picture is not None:
            is_newest = session.is_current and picture.snapshot.run is session.run
            self.stroke = None if is_newest or stroke.is_stale else stroke
        return self.stroke is not None

    def end_stroke(self) -> None:
        stroke, self._active, self._held = self._active, None, None
        if stroke is not None:
            with self._controller.reporting():
                stroke.end()
            self._controller.notify()

    def _set_value(self, text: str) -> None:
        self._value = _HEIGHT.parse(text)
        self.value.show_text(number(self._value).replace(",", ""))

    def _show_points(self, picture: FitPicture) -> None:
        stroke = self.stroke
        dots = picture.dots_of(stroke.points) if stroke and not stroke.is_stale else None
        self._panel.show_painted(dots)

    def _press(self, x: float, y: float) -> None:
        self._begin_stroke(x, y)
        self._panel.has_stroke = self._active is not None

    def _begin_stroke(self, x: float, y: float) -> None:
        panel = self._panel
        self._last, picture = panel.axes.point(x, y), panel.picture
        if picture is None or not self.is_offered or not panel.axes.rect.contains(self._last):
            return
        follows_on = self.stroke is not None and not self.stroke.is_stale
        if not follows_on and picture.snapshot.data is not self._session.document.source.dataset:
            return  # the picture still shows other points than the document's
        stroke = Stroke(self._session, _LABELS[self.tool.value])
        if self.tool.value != "move":
            self._active = stroke
            self._apply(stroke, [self._last])
        elif (held := panel.dot_at(x, y)) is not None:  # it moves only if the mouse does
            xs, ys = panel.dot_places()
            self._active, self._held = stroke, held
            self._grip = panel.axes.point(xs[held], ys[held]) - self._last

    def _drag(self, x: float, y: float) -> None:
        if (stroke := self._active) is None or stroke.is_stale:
            return
        panel = self._panel
        point = panel.axes.point(x, y)
        if self._held is not None:
            self._session.look(row=self._held)
            self._apply(stroke, [point + self._grip])
            return
        path = QLineF(self._last, point)  # a quick mouse skips pixels, and must leave no gaps
        spacing = theme.px(_SPACING_PIXELS) / (1 if self.tool.value == "add" else 3)
        steps = np.arange(1, path.length() // spacing + 1) * spacing
        if stops := [path.pointAt(step / path.length()) for step in steps]:
            self._last = stops[-1]
            self._apply(stroke, [stop for stop in stops if panel.axes.rect.contains(stop)])

    def _apply(self, stroke: Stroke, stops: list[QPointF]) -> None:
        panel = self._panel
        picture, axes = panel.picture, panel.axes
        assert picture is not None
        if self.stroke is not stroke:
            self.stroke = stroke
            self._controller.playback.play(False)
        with self._controller.reporting():
            if self.tool.value == "erase":
                xs, ys = panel.dot_places()
                at = np.array([stop.toTuple() for stop in stops]).reshape(-1, 2, 1)
                away = np.hypot(axes.px(xs) - at[:, 0], axes.py(ys) - at[:, 1])
                stroke.erase((away <= theme.px(_SPACING_PIXELS)).any(axis=0))
            else:
                low, high = np.transpose([axes.x_limits, axes.y_limits])
                for stop in stops:
                    self._place(stroke, picture, np.clip(axes.data(stop), low, high))
        self._show_points(picture)

    def _place(self, stroke: Stroke, picture: FitPicture, at: np.ndarray) -> None:
        """Put the held point here, or a new one."""
        x = np.empty(len(picture.features))
        x[list(picture.features)] = at[: len(x)]
        free_height = not (picture.is_map or picture.classes)
        if self._held is not None:
            stroke.move(self._held, x, at[1] if free_height else stroke.points.y[self._held])
        else:
            chosen: Any = self.label.value if picture.classes else self._value
            stroke.add(x, at[1] if free_height else chosen)

"""Play, pause, step and scrub through the stages."""

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QProgressBar

from gbviz.explain.stages.beat import Beat
from gbviz.gui import theme
from gbviz.gui.controller import Controller
from gbviz.gui.playback import BEAT_SPEED, SPEEDS
from gbviz.gui.widgets.controls import Choice, button
from gbviz.gui.widgets.fields import Slider
from gbviz.gui.widgets.icons import set_icon
from gbviz.gui.widgets.labels import Line, describe
from gbviz.gui.widgets.layout import row
from gbviz.text.numbers import counted, ordinal
from gbviz.utils.compile_time import is_compiling


class _StageSlider(Slider):
    """Also marks the stages whose trees were edited."""

    marks: tuple[int, ...] = ()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.color(theme.colors.edited))
            for stage in self.marks:
                x, y = self.x_of(stage), self.height() / 2 - 5
                painter.drawPolygon([QPointF(x, y), QPointF(x - 5, y - 7), QPointF(x + 5, y - 7)])


class Timeline(QFrame):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self.setObjectName("card")
        self._controller, self._session = controller, controller.session
        self.buttons = {
            "first": button("", lambda: controller.playback.go_to(0), "Go to the start (Home)"),
            "back": button("", lambda: controller.playback.step(-1), "One step back (←)"),
            "play": button(
                "",
                lambda: controller.playback.play(not controller.playback.playing),
                "Play or pause (Space)",
                "primary",
            ),
            "forward": button("", lambda: controller.playback.step(1), "One step on (→)"),
            "last": button("", controller.playback.go_to_end, "Go to the end (End)"),
        }
        for name, each in self.buttons.items():
            set_icon(each, name, "text")
        self.slider = _StageSlider()
        self.slider.setMinimumHeight(26)
        describe(self.slider, "Stage", "Drag to see the model after any number of trees")
        self.slider.valueChanged.connect(self._scrub)
        self.position = Line("text")
        self.progress = QProgressBar(maximum=1000, textVisible=False)
        self.progress.setFixedWidth(110)
        self.cancel_button = button("Cancel", self._cancel_loading, "Stop loading")
        speeds = {speed: f"{speed:g} per second" for speed in SPEEDS}
        by_beat = f"Playing speed. Up to {BEAT_SPEED} per second, the Fit tab plays beat by beat."
        self.speed = Choice("Playing speed", speeds, by_beat)
        self.speed.chosen.connect(lambda speed: setattr(controller.playback, "speed", speed))
        transport = row(*self.buttons.values(), spacing=4)
        status = row(self.position, self.progress, self.cancel_button)
        layout = row(transport, (self.slider, 1), status, self.speed, spacing=10)
        layout.setContentsMargins(8, 6, 8, 6)
        self.setLayout(layout)
        controller.changed.connect(self._refresh)
        controller.restyled.connect(self._refresh)
        controller.ticked.connect(self._show_progress)
        self._refresh()

    def _scrub(self, stage: int) -> None:
        self._controller.playback.go_to(stage)

    def _cancel_loading(self) -> None:
        self._session.loading.cancel()
        self._controller.notify()

    def _refresh(self) -> None:
        run = self._session.run
        set_icon(
            self.buttons["play"],
            "pause" if self._controller.playback.playing else "play",
            "#ffffff",
        )
        self.speed.show_value(self._controller.playback.speed)
        self.position.setFixedWidth(theme.px(200))
        if run is not None:
            self.slider.show_value(self._session.focus.stage, run.planned_rounds)
            per_round = run.model.trees_per_round
            marks = tuple(tree // per_round + 1 for _, tree, _ in run.model.edited_nodes)
            if marks != self.slider.marks:
                self.slider.marks = marks
                self.slider.update()
        self._show_progress()

    def _show_progress(self) -> None:
        session, run = self._session, self._session.run
        job = session.loading if session.loading.busy else session.training
        slow = job.is_slow
        self.progress.setVisible(slow)
        self.progress.setValue(round(1000 * job.share_done))
        self.cancel_button.setVisible(slow and job is session.loading)
        if slow and job is session.loading:
            self.position.setText("Loading…")
        elif run is None or (slow and job.share_done == 0):
            self.position.setText("Compiling…" if is_compiling() else "Preparing…")
        elif session.focus.beat is not Beat.ADD:
            making = f"{run.display.round_noun} {session.focus.stage - 1:,}"
            self.position.setText(f"Adding {making}, the {ordinal(session.focus.stage)}")
        else:
            total, noun = run.planned_rounds, run.display.round_noun
            self.position.setText(f"{session.focus.stage:,} of {counted(total, noun)} added")

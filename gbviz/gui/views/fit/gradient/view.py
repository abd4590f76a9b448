"""The card with the followed row's loss curve, the choice of loss, and what the slope means."""

import math

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSizePolicy

from gbviz.explain.descent.curve import Descent
from gbviz.explain.stages.beat import Beat
from gbviz.gui import theme
from gbviz.gui.controller import Controller
from gbviz.gui.plotting.text import first_that_fits
from gbviz.gui.view import View
from gbviz.gui.views.fit.gradient.loss_switch import LossSwitch
from gbviz.gui.views.fit.gradient.plot import DescentPlot
from gbviz.gui.widgets.labels import label
from gbviz.gui.widgets.layout import column
from gbviz.state.snapshot import Snapshot
from gbviz.text.display.descent import DescentWords, why_no_loss_curve

_READABLE_SPEED = 2  # stages a second; beyond it, the other losses' slopes would be a blur
_ROOMY_PIXELS = 220  # the least height at which other losses' labels do not crowd the plot


class GradientView(View):
    name = "gradient"
    is_optional = is_minor = True

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller, "Why “gradient”")
        self.switch, self.plot = LossSwitch(controller), DescentPlot(controller.playback)
        self.sentences = label(wrap=True)
        self.sentences.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.sentences.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.set_body(column(self.switch, (self.plot, 1), self.sentences, spacing=3))
        self._compares = True
        self.plot.resized.connect(self.catch_up)

    def show_other_losses(self, shown: bool) -> None:
        self._compares = shown
        self.catch_up()

    def why_empty(self, snapshot: Snapshot) -> str | None:
        return why_no_loss_curve(snapshot.display, snapshot.data.y is not None)

    def refresh(self, snapshot: Snapshot) -> None:
        document, focus, followed = self.session.document, snapshot.focus, snapshot.followed
        if self.is_new("switch", document):
            self.switch.setHidden(document.imported is not None)
            if document.imported is None:
                self.switch.show_document(document)
        has_moved = focus.stage > 0 and focus.beat is Beat.ADD
        shown = snapshot.sign, has_moved, focus.hides_answers
        playback = self.controller.playback
        is_readable = not (playback.playing and playback.speed > _READABLE_SPEED)
        compares = self._compares and is_readable and self.plot.height() >= theme.px(_ROOMY_PIXELS)
        if self.is_new("row", followed, focus.stage, focus.part, shown, compares):
            words = None
            if followed.row is not None and followed.actual is not None:
                history, trace = snapshot.history, followed.trace
                descent = Descent(history, trace, followed.actual, focus.stage, focus.part)
                if math.isfinite(descent.curve.height + descent.curve.slope):
                    words = DescentWords(snapshot.display, descent, followed.row, *shown)
            self.plot.show_descent(words, compares)
            self.sentences.setText(words.sentences if words else _why_no_curve(snapshot))
        self._fit_text()

    def animate(self) -> None:
        self.plot.move_on()

    def _fit_text(self) -> None:
        """The sentences keep the most room that they have needed, so that the plot keeps still."""
        if (snapshot := self.snapshot) is None:
            return
        name, sentences = snapshot.followed.name, self.sentences
        wordings = f"{name} rolls down its own loss", f"{name} on its own loss", name
        is_row = snapshot.followed.row is not None
        self.caption.setText(first_that_fits(self.caption.width(), *wordings) if is_row else name)
        document = snapshot.run.document
        if self.is_new("room", document.source.lineage, document.settings.gain, sentences.width()):
            sentences.setFixedHeight(2 * sentences.fontMetrics().lineSpacing())
        if (needed := sentences.heightForWidth(sentences.width())) > sentences.maximumHeight():
            sentences.setFixedHeight(needed)


def _why_no_curve(snapshot: Snapshot) -> str:
    if snapshot.followed.actual is None:
        return "Typed values have no actual value, and so no loss. Follow a row of the data."
    return "This loss has no value for the row's target. Follow another row."

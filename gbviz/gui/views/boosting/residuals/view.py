"""The card that holds the three plots of residuals, and chooses the third one's picture."""

from PySide6.QtGui import QResizeEvent

from gbviz.gui import theme
from gbviz.gui.controller import Controller
from gbviz.gui.view import View
from gbviz.gui.views.boosting.residuals.curves import BandPlot
from gbviz.gui.views.boosting.residuals.error_plot import ErrorPlot
from gbviz.gui.views.boosting.residuals.stage_plot import StagePlot
from gbviz.gui.widgets.controls import Segments
from gbviz.gui.widgets.layout import STRETCH, column, row
from gbviz.state.snapshot import Snapshot

_LEAST_HEIGHT_FOR_BAND = 440
_PICTURES = {
    "rows": "Rows",
    "histogram": "Histogram",
    "against": "Against actual",
    "confusion": "Confusion",
    "weights": "Weights",
}


class ResidualView(View):
    name = "residuals"

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller, "Residual shrinkage")
        self.band, self.error, self.now = BandPlot(self), ErrorPlot(self), StagePlot(self)
        self.band.align_with(self.error)
        self.picture = Segments(_PICTURES)
        self.picture.chosen.connect(self.catch_up)
        self._only: str | None = None
        chooser = row(STRETCH, self.picture, STRETCH)
        self.set_body(column((self.band, 8), (self.error, 9), chooser, (self.now, 11), spacing=2))

    def show_only(self, part: str | None) -> None:
        """Show just the "errors" or just the "rows", or for None, all that there is room for."""
        self._only = part
        has_room = self.height() >= theme.px(_LEAST_HEIGHT_FOR_BAND)
        self.band.setVisible(part is None and has_room)
        self.error.setVisible(part != "rows")
        self.picture.setVisible(part is None)
        self.now.setVisible(part != "errors")

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.show_only(self._only)

    def why_empty(self, snapshot: Snapshot) -> str | None:
        if snapshot.summary.train is None:
            return "Residuals need actual values.\nOpen a table that has the target column."
        return None

    def refresh(self, snapshot: Snapshot) -> None:
        display = snapshot.display
        pictures = (
            ["confusion", "rows", "histogram"] if display.class_names else list(_PICTURES)[:3]
        )
        if display.reweights_rows:
            pictures.insert(0, "weights")
        if self.is_new("pictures", pictures):
            self.picture.offer(pictures)
            self.picture.show_value(pictures[0])
        self.caption.setText(display.row_residual_name(snapshot.sign))
        self.error.follow(snapshot)
        if self.is_new("row", snapshot.followed, snapshot.sign):
            self.band.show_run(snapshot)
        if self.is_new("stage", snapshot.stage):
            self.band.redraw()
            self.error.redraw()
        if self.is_new("axes", snapshot.run, snapshot.sign, self.picture.value):
            self.now.show_run(snapshot, self.picture.value)
        self.now.show_stage(snapshot)

    def animate(self) -> None:
        self.now.redraw()

"""The card that holds the three plots of residuals, and chooses the third one's picture.

Rows without actual values get the spread of the model's answers instead.
"""

from PySide6.QtGui import QResizeEvent

from gbviz.gui import theme
from gbviz.gui.controller import Controller
from gbviz.gui.view import View
from gbviz.gui.views.boosting.residuals.curves import BandPlot
from gbviz.gui.views.boosting.residuals.error_plot import ErrorPlot
from gbviz.gui.views.boosting.residuals.spread import SpreadPlots
from gbviz.gui.views.boosting.residuals.stage_plot import StagePlot
from gbviz.gui.widgets.controls import Segments
from gbviz.gui.widgets.layout import STRETCH, column, holding, row
from gbviz.state.snapshot import Snapshot
from gbviz.text.display.unscored import HELD_BACK

_TITLE = "Residual shrinkage"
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
        super().__init__(controller, _TITLE)
        self.band, self.error, self.now = BandPlot(self), ErrorPlot(self), StagePlot(self)
        self.band.align_with(self.error)
        self.picture = Segments(_PICTURES)
        self.picture.chosen.connect(self.catch_up)
        self._only: str | None = None
        chooser = row(STRETCH, self.picture, STRETCH)
        plots = (self.band, 8), (self.error, 9), chooser, (self.now, 11)
        self._residuals, self.spread = holding(column(*plots, spacing=2)), SpreadPlots(self)
        self.spread.hide()
        self.set_body(column(self._residuals, self.spread))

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
        data = snapshot.data
        title = "Spread of scores" if data.target.output else "Spread of predictions"
        has_spread = data.target.output or (
            data.n_rows and data.y is None and not data.is_unsettled
        )
        self.title.setText(title if has_spread else _TITLE)
        if not data.n_rows:
            return "This needs rows.\nDrop a table on the window."
        return HELD_BACK if data.is_unsettled else None

    def refresh(self, snapshot: Snapshot) -> None:
        has_residuals = snapshot.data.y is not None
        self._residuals.setVisible(has_residuals)
        self.spread.setVisible(not has_residuals)
        if has_residuals:
            self._show_residuals(snapshot)
        else:
            self.caption.setText("")
            self.spread.refresh(snapshot)

    def _show_residuals(self, snapshot: Snapshot) -> None:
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

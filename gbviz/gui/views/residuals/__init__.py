"""Residual shrinkage: the band and the error over all stages, and the residuals at this one."""

from gbviz.gui.hub import Hub
from gbviz.gui.view import View
from gbviz.gui.views.residuals.curves import BandPlot, ErrorPlot
from gbviz.gui.views.residuals.now import StagePlot
from gbviz.gui.widgets import STRETCH, Segments, column, row
from gbviz.state.moment import Moment

_PICTURES = {
    "rows": "Rows",
    "histogram": "Histogram",
    "against": "Against actual",
    "confusion": "Confusion",
    "weights": "Weights",
}


class ResidualView(View):
    name = "residuals"

    def __init__(self, hub: Hub) -> None:
        super().__init__(hub, "Residual shrinkage")
        self.band, self.error, self.now = BandPlot(self), ErrorPlot(self), StagePlot(self)
        self.band.align_with(self.error)
        self.picture = Segments(_PICTURES)
        self.picture.chosen.connect(self.catch_up)
        chooser = row(STRETCH, self.picture, STRETCH)
        self.set_body(column((self.band, 8), (self.error, 9), chooser, (self.now, 11), spacing=2))

    def why_empty(self, moment: Moment) -> str | None:
        if moment.summary.train is None:
            return "Residuals need actual values.\nOpen a table that has the target column."
        return None

    def refresh(self, moment: Moment) -> None:
        model = moment.model
        pictures = (
            ["confusion", "rows", "histogram"] if model.target.classes else list(_PICTURES)[:3]
        )
        if model.method == "adaboost" and model.settings is not None:
            pictures.insert(0, "weights")
        if self.is_new("pictures", pictures):
            self.picture.offer(pictures)
            self.picture.show_value(pictures[0])
        of_true_class = "1 − p(true class)" if moment.focus.flipped else "p(true class) − 1"
        self.caption.setText(of_true_class if model.n_outputs > 1 else moment.residual_name)
        if self.is_new("run", moment.run, moment.ghost, moment.sign):
            self.error.show_run(moment)
        if self.is_new("row", moment.followed, moment.sign):
            self.band.show_run(moment)
        if self.is_new("stage", moment.stage):
            self.band.redraw()
            self.error.redraw()
        if self.is_new("axes", moment.run, moment.sign, self.picture.value):
            self.now.show_run(moment, self.picture.value)
        self.now.show_stage(moment)

    def animate(self) -> None:
        self.now.redraw()

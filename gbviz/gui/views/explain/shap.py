"""One prediction by feature and by tree, and many predictions by feature."""

from functools import partial

from gbviz.explain.effects.staged.shap import ShapValues, StagedShap
from gbviz.gui import theme
from gbviz.gui.controller import Controller
from gbviz.gui.plotting.text import first_that_fits
from gbviz.gui.views.explain.staged_view import SMALL, StagedView
from gbviz.gui.views.explain.swarm import SwarmPlot
from gbviz.gui.views.explain.waterfalls import FeatureWaterfall, TreeWaterfall
from gbviz.gui.widgets.controls import Choice
from gbviz.gui.widgets.labels import Line
from gbviz.gui.widgets.layout import column, holding, row
from gbviz.gui.widgets.row_picker import RowPicker
from gbviz.gui.widgets.row_values import RowValues
from gbviz.state.jobs.stage_cache import StageCache
from gbviz.state.snapshot import Snapshot
from gbviz.text.display import ModelDisplay


class ShapView(StagedView):
    name = "shap"

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller, "Why this prediction? SHAP")
        self.row_cache: StageCache[ShapValues] = self.new_cache()
        self.swarm_cache: StageCache[ShapValues] = self.new_cache()
        self.picker, self.values = RowPicker(controller), RowValues(controller)
        self.shown_class = Choice("Class to explain", tip="The class whose score is explained")
        self.shown_class.chosen.connect(self.catch_up)
        self.add_body_controls(self.shown_class, self.picker)
        self.by_feature = FeatureWaterfall(self, self.row_cache)
        self.by_tree = TreeWaterfall(self, self.row_cache)
        self.swarm = SwarmPlot(self, self.swarm_cache)
        self.swarm.chosen.connect(self._follow)
        plots = (self.by_feature, self.by_tree, self.swarm)
        self.headings = [Line(size=SMALL) for _ in plots]
        self._parts = [
            holding(column(heading, (plot, 1), spacing=0))
            for heading, plot in zip(self.headings, plots, strict=True)
        ]
        self.set_body(row(self.values, *zip(self._parts, (34, 30, 36), strict=True), spacing=8))

    @property
    def shown(self) -> ShapValues | None:
        """The followed row's values at the timeline's stage, once they have arrived."""
        return self.row_cache.result if self.row_cache.is_current else None

    @property
    def shown_swarm(self) -> ShapValues | None:
        return self.swarm_cache.result if self.swarm_cache.is_current else None

    def why_empty(self, snapshot: Snapshot) -> str | None:
        return snapshot.display.why_no_shap

    def refresh(self, snapshot: Snapshot) -> None:
        run, followed, playing = snapshot.run, snapshot.followed, self.controller.playback.playing
        self._offer_classes(snapshot.display)
        self.headings[0].setText(f"By feature, from the {_average_name(snapshot.display)}")
        start = "initial guess" if snapshot.display.offset_name is None else "base score"
        self.headings[1].setText(f"By tree, from the {start}")
        self.picker.show_snapshot(snapshot)
        self.values.show_snapshot(snapshot)
        output = self.shown_class.value
        if output is None or not snapshot.display.has_score_per_class:
            output = int(followed.trace.raw[-1].argmax())
        subject, prepare = (
            (followed.x.tobytes(), output),
            partial(StagedShap, followed.x[None], output),
        )
        self.row_cache.follow(run, snapshot.stage, subject, prepare, playing)
        self._parts[2].setVisible(run.data.n_rows > 0)
        if run.data.n_rows:
            prepare = partial(StagedShap.of_sample, run.model, run.planned_rounds, run.data, output)
            self.swarm_cache.follow(run, snapshot.stage, output, prepare, playing)
        else:
            self.swarm_cache.clear()
        self.caption.setText(self._outcome(snapshot, output), "followed")
        own = (self.row_cache.result, self.row_cache.final, self.row_cache.is_outdated, followed)
        if self.is_new("row", *own, self.by_feature.size(), self.by_tree.size()):
            self.by_feature.show_result(snapshot)
            self.by_tree.show_result(snapshot, self.by_feature.span)
        swarm, selection = self.swarm_cache, snapshot.focus.selection
        if self.is_new("swarm", swarm.result, swarm.final, selection, self.swarm.size()):
            self.swarm.show_result(snapshot)
            heading = self.headings[2]
            heading.setText(_swarm_heading(swarm.result, heading.width()) if swarm.result else "")
        if self.is_new("marks", self.shown):
            self.swarm.show_followed(self.shown)

    def _outcome(self, snapshot: Snapshot, output: int) -> str:
        display, followed, stage = snapshot.display, snapshot.followed, snapshot.stage
        raw = followed.trace.raw[stage * snapshot.model.trees_per_round, output]
        score = display.raw_score_text(output, raw, followed.response[stage, output])
        shorter = f"with {display.rounds(stage)}: {score}"
        return first_that_fits(self.caption.width(), f"{followed.name} {shorter}", shorter, score)

    def _offer_classes(self, display: ModelDisplay) -> None:
        if self.is_new("classes", display.class_names, display.has_score_per_class):
            classes = dict(enumerate(display.class_labels))
            self.shown_class.set_options({None: "Predicted class", **classes})
            self.shown_class.setVisible(display.has_score_per_class and bool(classes))
            self.shown_class.setFixedWidth(theme.px(124))

    def _follow(self, row: int) -> None:
        if (swarm := self.swarm_cache.result) is not None and self.shown_class.isVisible():
            self.shown_class.show_value(swarm.output)  # or the swarm would change under the click
        self.session.look(row=row)


def _average_name(display: ModelDisplay) -> str:
    mean = "weighted average" if display.weighted_in_training else "average"
    noun = "prediction" if display.predicts_target else "score"
    return f"{mean} {noun}" if display.offset_name is None else f"{mean} at offset 0"


def _swarm_heading(swarm: ShapValues, width: float) -> str:
    rows, total = len(swarm.rows), swarm.out_of
    which = f"All {total:,}" if rows == total else f"A random {rows:,} of {total:,}"
    if swarm.weights is None:
        return f"{which} rows; click one to follow it"
    sized = f"{which.removeprefix('All ')} rows, sized by weight"  # those of weight 0 are left out
    return first_that_fits(width, f"{sized}; click one to follow it", sized)

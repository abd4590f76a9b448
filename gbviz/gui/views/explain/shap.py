"""One prediction by feature and by tree, and many predictions by feature."""

from functools import partial

from gbviz.explain.digits import fixed, percent
from gbviz.explain.staged_shap import Shares, StagedShap
from gbviz.gui import theme
from gbviz.gui.hub import Hub
from gbviz.gui.row_picker import RowPicker
from gbviz.gui.row_values import RowValues
from gbviz.gui.views.explain.reeled import SMALL, ReelView, class_texts, stage_text
from gbviz.gui.views.explain.swarm import SwarmPlot
from gbviz.gui.views.explain.waterfalls import FeatureWaterfall, TreeWaterfall, score_name
from gbviz.gui.widgets import Choice, Line, column, holding, row
from gbviz.model.ensemble import Combine
from gbviz.state.moment import Moment
from gbviz.state.reel import Reel

_NO_SUM = (
    "This model predicts the weighted median of its trees. A median is not a sum, so it has no"
    " SHAP values.\nImportances and partial dependence still apply. For SHAP, try another method."
)


class ShapView(ReelView):
    name = "shap"

    def __init__(self, hub: Hub) -> None:
        super().__init__(hub, "Why this prediction? SHAP")
        self.row_reel: Reel[Shares] = self.new_reel()
        self.swarm_reel: Reel[Shares] = self.new_reel()
        self.picker, self.values = RowPicker(hub), RowValues(hub)
        self.shown_class = Choice("Class to explain", tip="The class whose score is explained")
        self.shown_class.chosen.connect(self.catch_up)
        self._choices = holding(row(self.shown_class, self.picker, spacing=4))
        self.add_controls(self._choices)
        self.by_feature = FeatureWaterfall(self, self.row_reel)
        self.by_tree = TreeWaterfall(self, self.row_reel)
        self.swarm = SwarmPlot(self, self.swarm_reel)
        self.swarm.chosen.connect(self._follow)
        plots = (self.by_feature, self.by_tree, self.swarm)
        self.headings = [Line(size=SMALL) for _ in plots]
        self.headings[0].setText("By feature, from the average prediction")
        self.headings[1].setText("By tree, from the initial guess")
        self._parts = [
            holding(column(heading, (plot, 1), spacing=0))
            for heading, plot in zip(self.headings, plots, strict=True)
        ]
        self.set_body(row(self.values, *zip(self._parts, (34, 30, 36), strict=True), spacing=8))

    @property
    def shown(self) -> Shares | None:
        """The followed row's values at the timeline's stage, once they have arrived."""
        return self.row_reel.frame if self.row_reel.is_current else None

    @property
    def shown_swarm(self) -> Shares | None:
        return self.swarm_reel.frame if self.swarm_reel.is_current else None

    def catch_up(self, *_: object) -> None:
        super().catch_up()
        self._choices.setVisible(self.moment is not None)

    def why_empty(self, moment: Moment) -> str | None:
        return _NO_SUM if moment.model.combine is Combine.MEDIAN else None

    def refresh(self, moment: Moment) -> None:
        run, followed, playing = moment.run, moment.followed, self.hub.playing
        self._offer_classes()
        self.picker.show_moment(moment)
        self.values.show_moment(moment)
        output = self.shown_class.value
        if output is None or moment.model.n_outputs == 1:
            output = int(followed.trace.raw[-1].argmax())
        subject, prepare = (
            (followed.x.tobytes(), output),
            partial(StagedShap, followed.x[None], output),
        )
        self.row_reel.follow(run, moment.stage, subject, prepare, playing)
        self._parts[2].setVisible(run.data.n_rows > 0)
        if run.data.n_rows:
            prepare = partial(StagedShap.of_sample, run.model, run.planned_rounds, run.data, output)
            self.swarm_reel.follow(run, moment.stage, output, prepare, playing)
        self.caption.setText(self._outcome(moment, output), "followed")
        own = (self.row_reel.frame, self.row_reel.final, self.row_reel.is_current, followed)
        if self.is_new("row", *own, self.by_feature.size(), self.by_tree.size()):
            self.by_feature.show_frame(moment)
            self.by_tree.show_frame(moment, self.by_feature.span)
        swarm, selection = self.swarm_reel, moment.focus.selection
        if self.is_new("swarm", swarm.frame, swarm.final, swarm.is_current, self.swarm.size()):
            self.swarm.show_frame(moment)
            rows, total = len(swarm.frame.rows) if swarm.frame else 0, run.data.n_rows
            which = f"All {total:,}" if rows == total else f"A random {rows:,} of {total:,}"
            self.headings[2].setText(f"{which} rows; click one to follow it" if rows else "")
        if self.is_new("marks", *own, selection):
            self.swarm.show_followed(self.shown)

    def _outcome(self, moment: Moment, output: int) -> str:
        model, followed = moment.model, moment.followed
        tree, decimals = moment.stage * model.trees_per_round, moment.history.decimals
        raw, response = followed.trace.raw[tree, output], followed.response[moment.stage, output]
        text = f"{followed.name} with {stage_text(model, moment.stage)}: "
        text += f"{score_name(model, output)} = {fixed(raw, decimals)}"
        if model.link == "identity" or model.combine is Combine.VOTE:
            return text
        if model.target.classes:
            return f"{text} → probability {percent(response)}"
        return f"{text} → prediction {fixed(response, decimals)}"

    def _offer_classes(self) -> None:
        model = self._model()
        if self.is_new("classes", model.target, model.n_outputs):
            classes = dict(enumerate(class_texts(model)))
            self.shown_class.set_options({None: "Predicted class", **classes})
            self.shown_class.setVisible(model.n_outputs > 1 and bool(classes))
            self.shown_class.setFixedWidth(theme.px(124))

    def _follow(self, row: int) -> None:
        if (swarm := self.swarm_reel.frame) is not None and self.shown_class.isVisible():
            self.shown_class.show_value(swarm.output)  # or the swarm would change under the click
        self.session.look(row=row)

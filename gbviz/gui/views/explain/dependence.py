"""How the average prediction changes with one feature, or with a pair."""

from functools import partial

import numpy as np

from gbviz.explain.effects.staged.dependence import Dependence, StagedDependence
from gbviz.explain.effects.substitution import given_behind
from gbviz.gui import theme
from gbviz.gui.controller import Controller
from gbviz.gui.views.explain.dependence_plots import CurvePlot, MapPlot, ScalePlot, upright
from gbviz.gui.views.explain.pairs import PairList
from gbviz.gui.views.explain.staged_view import NEEDS_ROWS, SMALL, StagedView
from gbviz.gui.widgets.controls import Choice, button
from gbviz.gui.widgets.labels import Line, label
from gbviz.gui.widgets.layout import column, row
from gbviz.io.builtin import true_function
from gbviz.model.data.features import Feature
from gbviz.state.jobs.rest import Rest
from gbviz.state.jobs.stage_cache import StageCache
from gbviz.state.snapshot import Snapshot
from gbviz.utils.errors import GbvizError

_MOST_PARTS = 3  # of a computed column, for one of them to stand for it
_ROOMY_NOTE = 560  # pixels


class DependenceView(StagedView):
    name = "dependence"

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller, "Partial dependence")
        self.cache: StageCache[Dependence] = self.new_cache()
        self._pair: tuple[Feature, Feature] | None = None
        self._usual_feature = 0
        self.first = Choice("Feature", tip="The feature whose effect is shown")
        self.second = Choice("Second feature", tip="Add a second feature to see a map of the two")
        self.shown_class = Choice("Class", tip="The class whose probability is shown")
        self.first.chosen.connect(lambda feature: self._show(feature, self.second.value))
        self.second.chosen.connect(lambda feature: self._show(self.first.value, feature))
        self.shown_class.chosen.connect(self.catch_up)
        self.rows_button = button("Rows", self.catch_up, "Show single rows' own curves", "quiet")
        self.rows_button.setCheckable(True)
        self.rows_button.setChecked(True)
        times = label("×", "muted")
        self.add_body_controls(self.rows_button, self.first, times, self.second, self.shown_class)
        self.curve, self.map = CurvePlot(self, self.cache), MapPlot(self, self.cache)
        self.scale = ScalePlot()
        self.pairs = PairList(
            self.new_cache(looks_ahead=False), Rest(self.new_job(), self.catch_up)
        )
        self.pairs.chosen.connect(self._show)
        self.note = Line(size=SMALL)
        plots = row((self.curve, 1), (self.map, 1), self.scale, spacing=0)
        self.set_body(row((column(self.note, (plots, 1), spacing=2), 1), self.pairs, spacing=8))

    @property
    def shown(self) -> Dependence | None:
        """The result for the timeline's stage, once it has arrived."""
        return self.cache.result if self.cache.is_current else None

    def show_feature(self, name: str) -> None:
        self._show(self.feature_named(name))

    def show_pair(self, first: str, second: str) -> None:
        """Show the map of two features.

        `first` runs across and `second` upwards, except that a latitude always runs upwards.
        """
        if first == second:
            raise GbvizError("A pair needs two different features.")
        self._show(self.feature_named(first), self.feature_named(second))

    def show_rows(self, shown: bool) -> None:
        """Single rows' own curves. Without them, the axis closes in on the average."""
        self.rows_button.setChecked(shown)
        self.catch_up()

    def why_empty(self, snapshot: Snapshot) -> str | None:
        return None if snapshot.data.n_rows else NEEDS_ROWS

    def refresh(self, snapshot: Snapshot) -> None:
        run, model, cache = snapshot.run, snapshot.model, self.cache
        self._offer_choices(snapshot)
        features, shown_class = self._features(snapshot), self.shown_class.value
        self.first.show_value(features[0])
        self.second.show_value(features[1] if len(features) == 2 else None)
        if self.is_new("truth", run.document.source):
            self._truth = true_function(run.document.source)
        subject = (features, shown_class, self._truth)
        prepare = partial(StagedDependence, model, run.planned_rounds, run.data, *subject)
        cache.follow(run, snapshot.stage, subject, prepare, self.controller.playback.playing)
        self.pairs.show_snapshot(snapshot, features, self.controller.playback.playing)

        is_pair = len(cache.result.features if cache.result else features) == 2
        self.caption.setText(snapshot.display.rounds(cache.stage) if cache.result else "")
        self.rows_button.setVisible(not is_pair)
        self.curve.setVisible(not is_pair)
        self.map.setVisible(is_pair)
        self.scale.setVisible(is_pair)
        plot = self.map if is_pair else self.curve
        self.curve.shows_rows = self.rows_button.isChecked()
        seen = (
            cache.result,
            cache.final,
            cache.is_outdated,
            snapshot.followed,
            self.curve.shows_rows,
        )
        if self.is_new("result", *seen, plot.size()):
            plot.show_result(snapshot)
            self.note.setText(self._note(snapshot))
            if is_pair and self.is_new("scale", self.map.limits, self.map.quantity):
                self.scale.show_scale(self.map.limits, self.map.quantity)

    def _show(self, first: int, second: int | None = None) -> None:
        features, self._pair = self._model().features, None
        if second is not None and second != first:
            first, second = upright(features, first, second)
            self._pair = features[first], features[second]
        self.session.look(feature=first)
        self.catch_up()

    def _features(self, snapshot: Snapshot) -> tuple[int, ...]:
        features, focused = snapshot.model.features, snapshot.focus.feature
        if self.is_new("data", snapshot.data):
            self._usual_feature = _first_asked(snapshot)
        first = self._usual_feature if focused is None or features[focused].is_offset else focused
        if (
            self._pair is not None
            and features[first] == self._pair[0]
            and self._pair[1] in features
        ):
            return first, features.index(self._pair[1])
        self._pair = None
        return (first,)

    def _offer_choices(self, snapshot: Snapshot) -> None:
        model = snapshot.model
        if not self.is_new("choices", model.features, model.target):
            return
        names = snapshot.display.learnt_features
        classes = dict(enumerate(snapshot.display.class_labels))
        were_classes = self.shown_class.count()
        self.first.set_options(names)
        self.second.set_options(dict([(None, "nothing"), *names.items()]))
        self.shown_class.set_options(classes)
        if len(classes) != were_classes:
            self.shown_class.show_value(int(len(classes) == 2))
        self.shown_class.setVisible(bool(classes))
        for choice in (self.first, self.second, self.shown_class):
            choice.setFixedWidth(theme.px(76 if choice is self.shown_class else 96))

    def _note(self, snapshot: Snapshot) -> str:
        result, data = self.cache.result, snapshot.data
        if result is None:
            return ""
        rows = result.out_of
        is_weighted = snapshot.history.weights is not None  # then rows of weight 0 are left out
        which = (
            "all " * (not is_weighted) if result.rows == rows else f"a random {result.rows:,} of "
        )
        mean = "Weighted average" if is_weighted else "Average"
        parts = [f"{mean} over {which}{rows:,} {f'{data.row_sets[0]} ' * bool(data.n_train)}rows"]
        is_roomy = self.note.width() > theme.px(_ROOMY_NOTE)
        if data.offset is not None:
            parts[0] += ", each with its own offset" if is_roomy else ", own offsets"
        for place, grid in zip(result.features, result.grids, strict=True):
            shown, count = np.isfinite(grid).sum(), len(data.features[place].categories)
            if shown < count:
                parts.append(f"the {shown} commonest of {count:,} categories")
        if max(result.features) >= len(snapshot.model.given_features):
            parts.append("computed, but set by itself")
        if len(result.features) == 2:
            is_faded = not result.near_rows.all()
            parts += ["dots: rows"] * (is_roomy or not is_faded)
            parts += ["dashes: true effect"] * (result.truth is not None)
            parts += ["faded: no rows near"] * is_faded
        elif self.curve.shows_rows:
            parts.append(f"faint: {len(result.curves)} single rows")
        return " · ".join(parts)


def _first_asked(snapshot: Snapshot) -> int:
    """The feature of the model's first question, as a given column where one can stand for it."""
    nodes = snapshot.model.trees.nodes
    if not any(nodes.left[:1] >= 0):
        return next(iter(snapshot.display.learnt_features))
    parts = given_behind(snapshot.model, nodes.feature[:1])
    return int(parts[0] if len(parts) <= _MOST_PARTS else nodes.feature[0])

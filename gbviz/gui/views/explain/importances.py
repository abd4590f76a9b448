"""Which features matter, for this model and the pinned ones."""

from functools import partial

from PySide6.QtCore import Signal

from gbviz.explain.staged_importances import (
    MOST_SHUFFLED_ROWS,
    SHUFFLES,
    Entrant,
    StagedImportances,
    Standings,
    can_shuffle,
)
from gbviz.gui import theme
from gbviz.gui.canvas import elided
from gbviz.gui.hub import Hub
from gbviz.gui.views.explain.importance_plots import BarsPlot, BuildUpPlot, PixelsPlot
from gbviz.gui.views.explain.reeled import SMALL, ReelView, stage_text
from gbviz.gui.widgets import Line, Segments, button, column, describe, holding, row
from gbviz.io.builtin import image_shape
from gbviz.model.errors import GbvizError
from gbviz.state.document import Pin
from gbviz.state.moment import Moment
from gbviz.state.pins import add_pin, find_pin, run_all, unpinned_methods
from gbviz.state.reel import Reel

_KINDS = {
    "gain": ("Gain", "How much the splits on a feature lowered the training error"),
    "splits": ("Splits", "How often the trees split on a feature"),
    "permutation": ("Permutation", "How much worse the test rows do when a feature is shuffled"),
}
_COMPARED_METHODS = ("random_forest", "extra_trees", "gradient_boosting")
_COMPARE = "Compare three methods"
_MOST_PINS = 7
_TALL = 480  # pixels; enough for the build-up below pinned models


class ImportancesView(ReelView):
    name = "importances"
    feature_chosen = Signal(str)

    def __init__(self, hub: Hub) -> None:
        super().__init__(hub, "Importances")
        self.reel: Reel[Standings] = self.new_reel()
        self.kind = Segments({kind: text for kind, (text, _) in _KINDS.items()})
        for kind, each in self.kind.buttons.items():
            describe(each, *_KINDS[kind])
        self.kind.chosen.connect(self.catch_up)
        self.add_controls(self.kind)
        self.bars, self.pixels = BarsPlot(self, self.reel), PixelsPlot(self, self.reel)
        self.build_up = BuildUpPlot(self, self.reel)
        for plot in (self.bars, self.pixels):
            plot.chosen.connect(self._choose)
        self.note = Line(size=SMALL)
        self.compare_button = button(
            _COMPARE,
            self._compare_or_cancel,
            "Train and pin a random forest, extra trees and gradient boosting on this data",
        )
        self.comparing = self.session.jobs.new()
        hub.ticked.connect(self._show_comparing)
        self.splits_button = button("See its splits", self._open_splits)
        self._hint = Line(size=SMALL)
        self._footer = holding(row(self.compare_button, (self._hint, 1), self.splits_button))
        self._footer.setProperty("in_figures", False)
        plots = (self.bars, 10), (self.pixels, 10), (self.build_up, 7)
        self.set_body(column(self.note, *plots, self._footer, spacing=2))

    @property
    def shown(self) -> Standings | None:
        """The result for the timeline's stage, once it has arrived."""
        return self.reel.frame if self.reel.is_current else None

    def show_kind(self, kind: str) -> None:
        """By "gain", "splits" or "permutation"."""
        if kind not in _KINDS:
            raise GbvizError(f"Importances are by gain, splits or permutation, not {kind!r}.")
        self.kind.show_value(kind)
        self.catch_up()

    def show_feature(self, name: str) -> None:
        """What a click on the feature does."""
        self.session.look(feature=self.feature_named(name))
        self.feature_chosen.emit(name)

    def compare_methods(self) -> None:
        """Pin a random forest, extra trees and boosting, trained on the current data."""
        documents = unpinned_methods(self.session.document)
        wanted = [each for each in documents if each.settings.method in _COMPARED_METHODS]
        self.comparing.start(partial(run_all, wanted), self._pin, self._not_compared, self.catch_up)
        self.catch_up()

    def why_empty(self, moment: Moment) -> str | None:
        if self.kind.value == "permutation" and not can_shuffle(moment.data):
            return "Permutation needs test rows with actual values.\nKeep some rows for testing."
        return None

    def refresh(self, moment: Moment) -> None:
        run, kind, entrants = moment.run, self.kind.value, self._entrants(moment)
        subject = (kind, run.planned_rounds, entrants[0].name, entrants[1:])
        prepare = partial(StagedImportances, kind, entrants, run.planned_rounds)
        self.reel.follow(run, moment.stage, subject, prepare, self.hub.playing)
        shape, feature = image_shape(moment.model.features), moment.focus.feature
        self.caption.setText(stage_text(moment.model, self.reel.stage) if self.reel.frame else "")
        self.bars.setVisible(shape is None)
        self.pixels.setVisible(shape is not None)
        has_room = len(entrants) == 1 or self.height() >= theme.px(_TALL)
        self.build_up.setVisible(kind != "permutation" and has_room)
        plot = self.bars if shape is None else self.pixels
        if self.is_new("axes", self.reel.final, self.build_up.size(), feature):
            self.build_up.show_final(moment)
        if self.is_new("frame", self.reel.frame, self.reel.is_current, plot.size(), feature):
            plot.show_frame(moment)
            self.note.setText(self._note(moment))
        self.build_up.redraw()
        self._offer(moment)

    def _entrants(self, moment: Moment) -> list[Entrant]:
        """This model, then the latest pinned ones that have the same features."""
        document, name, pinned = moment.run.document, "This model", []
        own_pin = find_pin(self.session.document.pins, moment.run)
        features, is_shuffled = moment.model.features, self.kind.value == "permutation"
        for pin in self.session.document.pins:
            source = pin.document.source
            # Pixels mean the same in every set of digits; x0 is something else in each data set.
            is_alike = source.name == document.source.name or image_shape(features)
            if pin is own_pin:
                name = pin.name
            elif is_alike and pin.model.features == features:
                pinned.append(Entrant(pin.name, source.name, pin.model, source.dataset))
        pinned = [each for each in pinned if not is_shuffled or can_shuffle(each.data)]
        own = Entrant(name, document.source.name, moment.model, moment.data)
        return [own, *pinned[-_MOST_PINS:]]

    def _note(self, moment: Moment) -> str:
        frame, data = self.reel.frame, moment.data
        if frame is None:
            return ""
        if frame.kind == "permutation":
            change = "Rise in log loss" if data.target.classes else "Fall in R²"
            some = f"{MOST_SHUFFLED_ROWS:,} of " * (data.n_test > MOST_SHUFFLED_ROWS)
            note = f"{change} on {some}{data.n_test:,} test rows, ± over {SHUFFLES} shuffles"
        else:
            note = "Share of all " + ("the gain" if frame.kind == "gain" else "splits")
        if self.pixels.isVisible():
            return note + ", by pixel; brighter is more"
        count = len(self.bars.features)
        return note + f" · top {count} of {len(data.features):,}" * (count < len(data.features))

    def _offer(self, moment: Moment) -> None:
        feature = moment.focus.feature
        pinned = {
            pin.model.method
            for pin in self.session.document.pins
            if pin.document.source is moment.run.document.source
        }
        self._footer.setVisible(not self.controls.isHidden())
        can_train = moment.summary.train is not None
        self.compare_button.setVisible(can_train and not pinned.issuperset(_COMPARED_METHODS))
        self._show_comparing()
        self.splits_button.setVisible(feature is not None)
        self._hint.setText("Click a feature to see its effect" if feature is None else "")
        if feature is not None and self.is_new("offer", moment.model.features[feature]):
            name = moment.model.features[feature].name
            short = elided(name, theme.px(110)).replace("&", "&&")
            self.splits_button.setText(f"Splits on {short}")
            describe(self.splits_button, f"Splits on {name}", f"Open the Splits tab at {name}")

    def _compare_or_cancel(self) -> None:
        if self.comparing.busy:
            self.comparing.cancel()
            self._show_comparing()
        else:
            with self.hub.reporting():
                self.compare_methods()

    def _show_comparing(self) -> None:
        job = self.comparing
        self.compare_button.setText(f"Cancel ({job.share_done:.0%})" if job.busy else _COMPARE)

    def _pin(self, trained: tuple[Pin, ...]) -> None:
        for pin in trained:
            if all(other.document != pin.document for other in self.session.document.pins):
                add_pin(self.session, pin)

    def _not_compared(self, error: Exception) -> None:
        self._show_comparing()
        raise error

    def _choose(self, feature: int) -> None:
        if self.is_maximised:
            self.toggle_maximised()
        self.show_feature(self._model().features[feature].name)

    def _open_splits(self) -> None:
        self.session.look(feature=self.session.focus.feature, tab="Splits")

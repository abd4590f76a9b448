"""Which features matter, for this model and the pinned ones."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QBoxLayout

from gbviz.explain.effects.staged.importances import (
    MOST_SHUFFLED_ROWS,
    SHUFFLES,
    ComparedModel,
    ImportanceTable,
    StagedImportances,
    can_shuffle,
)
from gbviz.gui import theme
from gbviz.gui.controller import Controller
from gbviz.gui.plotting.text import elided
from gbviz.gui.score_choice import ScoreChoice
from gbviz.gui.views.explain.importance_plots import BarsPlot, BuildUpPlot, PixelsPlot
from gbviz.gui.views.explain.staged_view import SMALL, StagedView
from gbviz.gui.widgets.controls import Segments, button
from gbviz.gui.widgets.labels import Line, describe
from gbviz.gui.widgets.layout import column, holding, row
from gbviz.io.builtin import image_shape
from gbviz.state.document import Pin
from gbviz.state.jobs.stage_cache import StageCache
from gbviz.state.pins import add_pin, find_pin, is_comparable, run_all, unpinned_methods
from gbviz.state.snapshot import Snapshot
from gbviz.text.display.unscored import why_unscored
from gbviz.utils.errors import GbvizError

_KINDS = {
    "gain": ("Gain", "How much the splits on a feature lowered the training error"),
    "splits": ("Splits", "How often the trees split on a feature"),
    "permutation": ("Permutation", "How much worse the test rows do when a feature is shuffled"),
}
_COMPARED_METHODS = ("random_forest", "extra_trees", "gradient_boosting")
_COMPARE = "Compare three methods"
_NEEDS_TEST_ROWS = "Permutation needs test rows with actual values.\nKeep some rows for testing."
_MOST_PINS = 7
_TALL = 480  # pixels; enough for the build-up below pinned models


class ImportancesView(StagedView):
    name = "importances"
    feature_chosen = Signal(str)

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller, "Importances")
        self.cache: StageCache[ImportanceTable] = self.new_cache()
        self.kind = Segments({kind: text for kind, (text, _) in _KINDS.items()})
        for kind, each in self.kind.buttons.items():
            describe(each, *_KINDS[kind])
        self.kind.chosen.connect(self.catch_up)
        self.add_controls(self.kind)
        self.bars, self.pixels = BarsPlot(self, self.cache), PixelsPlot(self, self.cache)
        self.build_up = BuildUpPlot(self, self.cache)
        for plot in (self.bars, self.pixels):
            plot.chosen.connect(self._choose)
        self.note, self.choice = Line(size=SMALL), ScoreChoice(self.session)
        self._same_rows: dict[Pin, bool] = {}
        self.compare_button = button(
            _COMPARE,
            self._compare_or_cancel,
            "Train and pin a random forest, extra trees and gradient boosting on this data",
        )
        self.comparing = self.session.jobs.new()
        controller.ticked.connect(self._show_comparing)
        self.splits_button = button("See its splits", self._open_splits)
        self._hint = Line(size=SMALL)
        self._footer = holding(
            row(self.compare_button, (self._hint, 1), self.splits_button, self.choice)
        )
        self._footer.setProperty("in_figures", False)
        self._plots = column((self.bars, 10), (self.pixels, 10), (self.build_up, 7), spacing=2)
        self.set_body(column(self.note, (self._plots, 1), self._footer, spacing=2))

    @property
    def shown(self) -> ImportanceTable | None:
        """The result for the timeline's stage, once it has arrived."""
        return self.cache.result if self.cache.is_current else None

    def show_kind(self, kind: str) -> None:
        """Show importances by "gain", "splits" or "permutation"."""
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

    def why_empty(self, snapshot: Snapshot) -> str | None:
        if self.kind.value == "permutation" and not can_shuffle(snapshot.data):
            return why_unscored(snapshot.data, _NEEDS_TEST_ROWS)
        return None

    def refresh(self, snapshot: Snapshot) -> None:
        run, kind, compared = snapshot.run, self.kind.value, self._compared(snapshot)
        display, is_shuffled = snapshot.display, kind == "permutation"
        score = (
            self.choice.follow(display.purpose, display.permutation_score) if is_shuffled else None
        )
        self.choice.setVisible(is_shuffled)
        subject = (kind, score, run.planned_rounds, compared[0].name, compared[1:])
        prepare = partial(StagedImportances, kind, compared, run.planned_rounds, score)
        self.cache.follow(run, snapshot.stage, subject, prepare, self.controller.playback.playing)
        shape, feature = image_shape(snapshot.model.features), snapshot.focus.feature
        self.caption.setText(snapshot.display.rounds(self.cache.stage) if self.cache.result else "")
        self.bars.setVisible(shape is None)
        self.pixels.setVisible(shape is not None)
        has_room = len(compared) == 1 or self.height() >= theme.px(_TALL)
        self.build_up.setVisible(kind != "permutation" and has_room)
        # In a wide card, one square picture gains more from the height than from the width.
        is_beside = shape is not None and len(compared) == 1 and self.width() > 1.8 * self.height()
        ways = QBoxLayout.Direction
        self._plots.setDirection(ways.LeftToRight if is_beside else ways.TopToBottom)
        plot = self.bars if shape is None else self.pixels
        if self.is_new("axes", self.cache.final, self.build_up.size(), feature):
            self.build_up.show_final(snapshot)
        if self.is_new("result", self.cache.result, self.cache.final, plot.size(), feature):
            plot.show_result(snapshot)
            self.note.setText(self._note(snapshot))
        self.build_up.redraw()
        self._offer(snapshot)

    def _compared(self, snapshot: Snapshot) -> list[ComparedModel]:
        """This model, then the latest pinned ones that have the same features."""
        document, name, pinned = snapshot.run.document, "This model", []
        own_pin = find_pin(self.session.document.pins, snapshot.run)
        features, is_shuffled = snapshot.model.features, self.kind.value == "permutation"
        pins, data = self.session.document.pins, snapshot.data
        if is_shuffled and self.is_new("rows", pins, data):
            self._same_rows = {pin: is_comparable(pin, data) for pin in pins}
        for pin in pins:
            source = pin.document.source
            # Pixels mean the same in every set of digits; x0 is something else in each data set.
            is_alike = source.name == document.source.name or image_shape(features)
            if pin is own_pin:
                name = pin.name
            elif is_alike and pin.model.features == features:
                has_same_rows = is_shuffled and self._same_rows[pin]
                other = ComparedModel(
                    pin.name, source.name, pin.model, source.dataset, has_same_rows
                )
                if not is_shuffled or (
                    can_shuffle(other.data) and pin.document.task == document.task
                ):
                    pinned.append(other)
        own = ComparedModel(name, document.source.name, snapshot.model, snapshot.data)
        return [own, *pinned[-_MOST_PINS:]]

    def _note(self, snapshot: Snapshot) -> str:
        result, data = self.cache.result, snapshot.data
        if result is None:
            return ""
        if (score := result.score) is not None:
            change = f"{'Rise' if score.lower_is_better else 'Fall'} in "
            change += snapshot.display.score_name(score)
            tested = len(rows.y) if (rows := snapshot.history.parts[data.tested_part]) else 0
            some = f"{MOST_SHUFFLED_ROWS:,} of " * (tested > MOST_SHUFFLED_ROWS)
            note = f"{change} on {some}{tested:,} test rows, ± over {SHUFFLES} shuffles"
        else:
            note = "Share of all " + ("the gain" if result.kind == "gain" else "splits")
        if self.pixels.isVisible():
            return note + ", by pixel; brighter is more"
        count, total = len(self.bars.features), len(result.features)
        return note + f" · top {count} of {total:,}" * (count < total)

    def _offer(self, snapshot: Snapshot) -> None:
        feature = snapshot.focus.feature
        pinned = {
            pin.model.method
            for pin in self.session.document.pins
            if pin.document.source is snapshot.run.document.source
        }
        self._footer.setVisible(not self.controls.isHidden())
        can_train = snapshot.summary.train is not None and not snapshot.display.is_imported
        can_train &= snapshot.data.offset is None  # which only boosting takes
        self.compare_button.setVisible(can_train and not pinned.issuperset(_COMPARED_METHODS))
        self._show_comparing()
        self.splits_button.setVisible(feature is not None)
        self._hint.setText("Click a feature to see its effect" if feature is None else "")
        if feature is not None and self.is_new("offer", snapshot.model.features[feature]):
            name = snapshot.model.features[feature].name
            short = elided(name, theme.px(110)).replace("&", "&&")
            self.splits_button.setText(f"Splits on {short}")
            describe(self.splits_button, f"Splits on {name}", f"Open the Splits tab at {name}")

    def _compare_or_cancel(self) -> None:
        if self.comparing.busy:
            self.comparing.cancel()
            self._show_comparing()
        else:
            with self.controller.reporting():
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

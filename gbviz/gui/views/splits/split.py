"""One feature at one node: move the threshold, read the sum, and overrule the model."""

from dataclasses import replace

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QHideEvent, QKeyEvent

from gbviz.explain.splits.candidates import NodeSearch
from gbviz.explain.splits.evaluation import SplitEvaluation
from gbviz.gui.controller import Controller
from gbviz.gui.view import View
from gbviz.gui.views.splits.inspection import NodeInspection
from gbviz.gui.views.splits.plots import GainPlot, RowsPlot
from gbviz.gui.widgets.breach_bar import BreachBar
from gbviz.gui.widgets.controls import button
from gbviz.gui.widgets.fields import Field
from gbviz.gui.widgets.labels import Line
from gbviz.gui.widgets.layout import column, row
from gbviz.gui.widgets.line_list import SMALL
from gbviz.model.data.features import Kind
from gbviz.model.edits import Split
from gbviz.state.snapshot import Snapshot
from gbviz.text.numbers import number
from gbviz.text.splits import (
    on_test_rows,
    parsed_split,
    rank_text,
    refusal_words,
    rows_held,
    split_entry,
    under_resampling,
    why_leaf,
)
from gbviz.text.splits.sums import gain_sum, leaf_account, leaf_similarity, similarity_key

_GUESS_HINT = "Drag the dashed line to where a split would help most."
_DRAG_HINT = "That is after this tree. Let go to keep the change, or press Esc."


class SplitView(View):
    name = "split"

    def __init__(self, controller: Controller, inspection: NodeInspection) -> None:
        super().__init__(controller, "Split")
        self.inspection, self.gains, self.rows = (
            inspection,
            GainPlot(self, inspection),
            RowsPlot(self, inspection),
        )
        self.gains.align_with(self.rows)
        self.sum, self.legend = Line("text", 1.35, bold=True), Line(size=SMALL)
        self.test_line, self.resample_line = Line("test"), Line()
        self.working, self.letters = Line("text", SMALL), Line(size=SMALL)
        self.breach_bar = BreachBar(controller)
        self._dragging = self._cancelled = self._held = False
        self._missing_left: bool | None = None  # None lets missing rows take the better side
        self.entry = Field(controller, "Threshold, or the categories that go left", self._typed)
        self.missing_button = button("", self._swap_missing, "Send missing values the other way")
        self.use_button = button("", self._use, "Overrule the model with the split that is shown")
        self.leaf_button = button("Make a leaf", lambda: self._apply(None), "Remove this split")
        self.rows_button = button("Highlight rows", self._highlight, "Show its rows in every view")
        for plot in (self.gains, self.rows):
            plot.setCursor(Qt.CursorShape.SplitHCursor)
            plot.pressed.connect(self._pressed)
            plot.dragged.connect(self.when_shown(self._dragged))
            plot.released.connect(self._released)
        self.gains.hovered.connect(self.when_shown(self._hovered))
        self.gains.left.connect(self._left)
        self.gains.clicked.connect(self.when_shown(lambda _, x, y: inspection.pin(self._near(x))))
        self.rows.clicked.connect(self.when_shown(self._clicked_rows))
        self.add_controls(self.entry, self.missing_button, self.use_button)
        actions = row(
            (column(self.sum, self.legend, spacing=0), 1), self.leaf_button, self.rows_button
        )
        findings = column(self.test_line, self.resample_line, spacing=0)
        newton = column(self.working, self.letters, spacing=0)
        plots = (self.gains, 2), (self.rows, 3)
        self.set_body(column(*plots, actions, newton, findings, self.breach_bar, spacing=2))
        inspection.changed.connect(self.catch_up)
        self.rows.resized.connect(controller.notify)

    def set_guessing(self, guessing: bool) -> None:
        """Hide the curves and the winner. A drag then shows its own gain, and edits nothing."""
        self.inspection.set_guessing(guessing)

    def why_empty(self, snapshot: Snapshot) -> str | None:
        reason = self.inspection.why_empty(snapshot)
        if (
            reason is None
            and self.inspection.search is not None
            and not len(self.inspection.search.rows)
        ):
            reason = f"No {snapshot.data.row_sets[0]} row reaches this node.\nChoose one above it."
        if reason is not None:
            self.title.setText("Split")
            self.is_new("words")  # so that they are shown again
            for control in (self.entry, self.missing_button, self.use_button):
                control.hide()
        return reason

    def refresh(self, snapshot: Snapshot) -> None:
        inspection, search, focus = self.inspection, self.inspection.search, snapshot.focus
        assert search is not None
        axis, evaluation = inspection.axis_of(inspection.feature), inspection.evaluation
        was_held, self._held = self._held, self.session.split_editor.held is not None
        if was_held and not self._held and inspection.is_current and inspection.pinned:
            self._left()  # back from a drag that was called off
        if self.is_new("axis", axis):
            self._missing_left = None
            self.title.setText(f"{'Node' if search.own else 'Leaf'} {search.node}")
            self.entry.setPlaceholderText("categories" if axis.by_category else "threshold")
            self.entry.set_least_width(84 if axis.curve.feature.kind is Kind.NUMBER else 130)
        if self.is_new(
            "backdrop",
            axis,
            inspection.guessing,
            snapshot.sign,
            focus.selection,
            self.rows.height(),
        ):
            self.gains.show_axis(search, axis)
            self.rows.show_axis(search, axis, snapshot)
        if self.is_new("evaluation", axis, evaluation, snapshot.followed):
            if evaluation is not None and inspection.guessing:
                self.gains.guesses[axis.cuts_of(evaluation.split)[0]] = evaluation.gain
            self.rows.redraw()
        state = inspection.pinned, inspection.stability, inspection.is_resampling, focus.trial
        if self.is_new("words", axis, evaluation, inspection.guessing, snapshot.sign, *state):
            self.gains.redraw()
            self._show_controls(search, evaluation)
            self._show_words(snapshot, search, evaluation)
            self.breach_bar.show_snapshot(snapshot)

    def _show_controls(self, search: NodeSearch, evaluation: SplitEvaluation | None) -> None:
        inspection, split = self.inspection, evaluation.split if evaluation else None
        self.entry.show()
        self.entry.show_text(split_entry(split, search) if split else "")
        self.missing_button.setVisible(bool(split and inspection.curve.cuts.n_missing))
        self.missing_button.setText(f"Missing → {'yes' if split and split.missing_left else 'no'}")
        self.use_button.setVisible(not inspection.guessing)
        self.use_button.setText("Use this split" if search.own else "Split this leaf")
        self.use_button.setEnabled(self._proposal not in (None, search.own) and not self._held)
        self.leaf_button.setVisible(search.own is not None and not inspection.guessing)
        self.rows_button.setVisible(search.own is None)

    def _show_words(
        self, snapshot: Snapshot, search: NodeSearch, evaluation: SplitEvaluation | None
    ) -> None:
        inspection, caption, color = self.inspection, "", "muted"
        sum_, legend, working, first, second = "", "", "", "", ""
        sign, second_color, editor = snapshot.fitted_sign, "muted", self.session.split_editor
        if evaluation is not None:
            yes_first = inspection.axis_of(inspection.feature).has_yes_first(evaluation.split)
            (sum_, legend), working = gain_sum(search, evaluation, sign, yes_first)
            caption, first = rank_text(search, evaluation), on_test_rows(search, evaluation)
            if inspection.stability is not None and inspection.curve.sampled:
                second = under_resampling(search, inspection.curve, inspection.stability)
            elif inspection.is_resampling and inspection.curve.sampled:
                second = "Resampling these rows, to see how often this feature wins…"
            if evaluation.breach and not inspection.guessing:
                second, second_color = f"This would break {evaluation.breach}.", "problem"
            color = "problem" if evaluation.refusal or evaluation.breach else "text"
        elif search.own is None:
            sum_, legend = leaf_account(search, snapshot.display.decimals, sign)
            first, second = why_leaf(search, sign), rows_held(search)
            working = leaf_similarity(search, sign)
        elif not len(inspection.curve.possible):
            caption = f"{inspection.curve.feature.name} is the same for all rows here"
        else:
            reasons = " or ".join(refusal_words(inspection.curve).values())
            caption = f"no cut is allowed: {reasons}" * (inspection.curve.best is None)
        if inspection.guessing:
            best = max(self.gains.guesses.values(), default=None)
            caption, color, second = "your guess" * inspection.has_guessed, "edited", _GUESS_HINT
            first = "" if best is None else f"Best gain so far with this feature: {number(best)}"
        first_color = "text"
        if evaluation is not None and not inspection.guessing:
            first_color = "problem" if evaluation.test_gain < 0 else "test"
            first_color = first_color if evaluation.test_error > 0 else "muted"
        if trial := editor.trial:
            first, first_color = trial.caption, "edited"
            second, second_color = _DRAG_HINT, "muted"
            if trial.breach:
                second, second_color = f"This would break {trial.breach}.", "problem"
        self.caption.setText(caption, color)
        self.sum.setText(sum_)
        self.legend.setText(legend)
        self.test_line.setText(first, first_color)
        self.resample_line.setText(second, second_color)
        self.resample_line.setVisible(editor.held is None)
        self.working.setText(working)
        self.letters.setText(
            similarity_key(search, sign, inspection.feature if evaluation else None)
        )
        for line in self.working, self.letters:
            line.setVisible(bool(self.letters.text()))

    @property
    def _proposal(self) -> Split | None:
        """What the button would apply: the pinned split, or a leaf's best."""
        inspection = self.inspection
        if (
            inspection.search is None
            or inspection.pinned is not None
            or inspection.search.own is not None
        ):
            return inspection.pinned
        return inspection.curve.best_split

    def _near(self, x: float) -> Split | None:
        return self.rows.axis.split_near(x, self._missing_left)

    def _hovered(self, snapshot: Snapshot, x: float, y: float) -> None:
        if not (self.inspection.guessing or self.session.split_editor.held):
            inside = self.gains.x_limits[0] <= x <= self.gains.x_limits[1]
            self.inspection.preview(self._near(x) if inside else self.inspection.pinned)

    def _left(self) -> None:
        if not (self._dragging or self.session.split_editor.held):
            self.inspection.preview(self.inspection.pinned)

    def _pressed(self) -> None:
        self._cancelled = False
        self.controller.playback.play(False)
        self.setFocus()

    def _dragged(self, snapshot: Snapshot, x: float, y: float) -> None:
        inspection, split = self.inspection, self._near(x)
        if (
            self._cancelled
            or split is None
            or inspection.search is None
            or not inspection.is_current
        ):
            return
        if inspection.guessing:
            inspection.pin(split)
            return
        if inspection.curve.parts_alike(split, inspection.search.own):
            split = inspection.search.own
        self._dragging = True
        inspection.preview(split)
        self.session.split_editor.try_split(inspection.search.node, split)

    def _released(self) -> None:
        if self._dragging:
            self._dragging = False
            self.session.split_editor.commit()

    def _cancel_drag(self) -> None:
        self._dragging, self._cancelled = False, True
        self.session.split_editor.abandon()
        self.inspection.preview(self.inspection.pinned)

    def _clicked_rows(self, snapshot: Snapshot, x: float, y: float) -> None:
        """A category changes sides; elsewhere, a row is followed."""
        axis, split = self.rows.axis, self.inspection.pinned
        if axis.by_category and split is not None and 0 <= round(x) < len(axis.scale.names):
            names = set(split.categories) ^ {axis.scale.names[round(x)]}
            ordered = tuple(name for name in axis.curve.feature.categories if name in names)
            self.inspection.pin(replace(split, categories=ordered))
        elif (dot := self.rows.axes.nearest(axis.dots, self.rows.heights, x, y)) is not None:
            self.session.look(row=axis.rows[dot])

    def _typed(self, text: str) -> None:
        if (search := self.inspection.search) is not None:
            pinned = self.inspection.pinned
            split = parsed_split(text, self.inspection.curve.feature, search.problem.model)
            self.inspection.pin(replace(split, missing_left=bool(pinned and pinned.missing_left)))

    def _swap_missing(self) -> None:
        if (split := self.inspection.pinned) is not None:
            self._missing_left = not split.missing_left
            self.inspection.pin(replace(split, missing_left=self._missing_left))

    def _use(self) -> None:
        if (split := self._proposal) is not None:
            self._apply(split)

    def _apply(self, split: Split | None) -> None:
        if self.inspection.search is not None and self.inspection.is_current:
            self.session.split_editor.try_split(self.inspection.search.node, split)
            self.session.split_editor.commit()
            self.controller.playback.play(False)
            self.setFocus()  # so that Esc calls it off, if it is held

    def _highlight(self) -> None:
        self.session.choose_node(self.session.focus.node or 0)

    def event(self, event: QEvent) -> bool:
        is_key = event.type() in (QEvent.Type.ShortcutOverride, QEvent.Type.KeyPress)
        if (
            is_key
            and isinstance(event, QKeyEvent)
            and event.key() == Qt.Key.Key_Escape
            and (self._dragging or self.session.split_editor.held)
        ):
            if event.type() == QEvent.Type.KeyPress:
                self._cancel_drag()
            event.accept()
            return True
        return super().event(event)

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self.inspection.stop_resampling()
        if self._dragging:
            self._cancel_drag()

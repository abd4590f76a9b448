"""One feature at one node: move the threshold, read the sum, and overrule the model."""

from dataclasses import replace

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QHideEvent, QKeyEvent

from gbviz.explain.candidates import NodeSearch
from gbviz.explain.candidates_verdict import Verdict
from gbviz.explain.candidates_words import (
    gain_sum,
    leaf_account,
    on_test_rows,
    parsed_split,
    rows_held,
    split_entry,
    standing,
    under_resampling,
    why_leaf,
)
from gbviz.explain.digits import number
from gbviz.gui.fields import Field
from gbviz.gui.hub import Hub
from gbviz.gui.view import View
from gbviz.gui.views.splits.line_list import SMALL
from gbviz.gui.views.splits.plots import GainPlot, RowsPlot
from gbviz.gui.views.splits.study import Study
from gbviz.gui.widgets import Line, button, column, row
from gbviz.model.edits import Split
from gbviz.model.features import Kind
from gbviz.state import what_if
from gbviz.state.moment import Moment

_GUESS_HINT = "Drag across the rows to where a split would help most."


class SplitView(View):
    name = "split"

    def __init__(self, hub: Hub, study: Study) -> None:
        super().__init__(hub, "Split")
        self.study, self.gains, self.rows = study, GainPlot(self, study), RowsPlot(self, study)
        self.gains.align_with(self.rows)
        self.sum, self.legend = Line("text", 1.35, bold=True), Line(size=SMALL)
        self.test_line, self.resample_line = Line("test"), Line()
        self._dragging = self._called_off = False
        self._missing_left: bool | None = None  # None lets missing rows take the better side
        self.entry = Field(hub, "Threshold, or the categories that go left", self._typed)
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
        self.gains.clicked.connect(self.when_shown(lambda _, x, y: study.pin(self._near(x))))
        self.rows.clicked.connect(self.when_shown(self._clicked_rows))
        self.add_controls(self.entry, self.missing_button, self.use_button)
        actions = row(
            (column(self.sum, self.legend, spacing=0), 1), self.leaf_button, self.rows_button
        )
        findings = column(self.test_line, self.resample_line, spacing=0)
        self.set_body(column((self.gains, 2), (self.rows, 3), actions, findings, spacing=2))
        study.changed.connect(self.catch_up)
        self.rows.resized.connect(hub.notify)

    def set_guessing(self, guessing: bool) -> None:
        """Hide the curves and the winner. A drag then shows its own gain, and edits nothing."""
        self.study.set_guessing(guessing)

    def why_empty(self, moment: Moment) -> str | None:
        reason = self.study.why_empty(moment)
        if reason is None and self.study.search is not None and not len(self.study.search.rows):
            reason = "None of the training rows reaches this node.\nChoose one above it."
        if reason is not None:
            self.title.setText("Split")
            for control in (self.entry, self.missing_button, self.use_button):
                control.hide()
        return reason

    def refresh(self, moment: Moment) -> None:
        study, search, focus = self.study, self.study.search, moment.focus
        assert search is not None
        axis, verdict = study.axis_of(study.feature), study.verdict
        if self.is_new("axis", axis):
            self._missing_left = None
            self.title.setText(f"{'Node' if search.own else 'Leaf'} {search.node}")
            self.entry.setPlaceholderText("categories" if axis.by_category else "threshold")
            self.entry.set_least_width(84 if axis.curve.feature.kind is Kind.NUMBER else 130)
        if self.is_new(
            "backdrop", axis, study.guessing, moment.sign, focus.selection, self.rows.height()
        ):
            self.gains.show_axis(search, axis)
            self.rows.show_axis(search, axis, moment)
        if self.is_new("verdict", axis, verdict, moment.followed):
            if verdict is not None and study.guessing:
                self.gains.guesses[axis.cuts_of(verdict.split)[0]] = verdict.gain
            self.rows.redraw()
        self.gains.redraw()
        self._show_controls(search, verdict)
        self._show_words(moment, search, verdict)

    def _show_controls(self, search: NodeSearch, verdict: Verdict | None) -> None:
        study, split = self.study, verdict.split if verdict else None
        self.entry.show()
        self.entry.show_text(split_entry(split, search) if split else "")
        self.missing_button.setVisible(bool(split and study.curve.cuts.n_missing))
        self.missing_button.setText(f"Missing → {'yes' if split and split.missing_left else 'no'}")
        self.use_button.setVisible(not study.guessing)
        self.use_button.setText("Use this split" if search.own else "Split this leaf")
        self.use_button.setEnabled(self._proposal not in (None, search.own))
        self.leaf_button.setVisible(search.own is not None and not study.guessing)
        self.rows_button.setVisible(search.own is None)

    def _show_words(self, moment: Moment, search: NodeSearch, verdict: Verdict | None) -> None:
        study, caption, color = self.study, "", "muted"
        sum_, legend, first, second = "", "", "", ""
        if verdict is not None:
            yes_first = study.axis_of(study.feature).has_yes_first(verdict.split)
            sum_, legend = gain_sum(search, verdict, moment.fitted_sign, yes_first)
            caption, first = standing(search, verdict), on_test_rows(search, verdict)
            if study.stability is not None and study.curve.sampled:
                second = under_resampling(study.curve, study.stability)
            elif study.is_resampling and study.curve.sampled:
                second = "Resampling these rows, to see how often this feature wins…"
            color = "problem" if verdict.refusal else "text"
        elif search.own is None:
            sum_, legend = leaf_account(search, moment.history.decimals, moment.fitted_sign)
            first, second = why_leaf(search, moment.fitted_sign), rows_held(search)
        elif not len(study.curve.possible):
            caption = f"{study.curve.feature.name} is the same for all rows here"
        if study.guessing:
            best = max(self.gains.guesses.values(), default=None)
            caption, color, second = "your guess" if verdict else "", "edited", _GUESS_HINT
            first = "" if best is None else f"Your best gain with this feature: {number(best)}"
        first_color = "text"
        if verdict is not None and not study.guessing:
            first_color = "problem" if verdict.test_gain < 0 else "test"
            first_color = first_color if verdict.test_error > 0 else "muted"
        if moment.focus.trial is not None:
            first, first_color = moment.focus.trial.caption, "edited"
            second = "That is after this tree. Let go to keep the change, or press Esc."
        self.caption.setText(caption, color)
        self.sum.setText(sum_)
        self.legend.setText(legend)
        self.test_line.setText(first, first_color)
        self.resample_line.setText(second)

    @property
    def _proposal(self) -> Split | None:
        """What the button would apply: the pinned split, or a leaf's best."""
        study = self.study
        if study.search is None or study.pinned is not None or study.search.own is not None:
            return study.pinned
        return study.curve.best_split

    def _near(self, x: float) -> Split | None:
        return self.rows.axis.split_near(x, self._missing_left)

    def _hovered(self, moment: Moment, x: float, y: float) -> None:
        if not self.study.guessing:
            inside = self.gains.x_limits[0] <= x <= self.gains.x_limits[1]
            self.study.preview(self._near(x) if inside else self.study.pinned)

    def _left(self) -> None:
        if not self._dragging:
            self.study.preview(self.study.pinned)

    def _pressed(self) -> None:
        self._called_off = False
        self.hub.play(False)
        self.setFocus()

    def _dragged(self, moment: Moment, x: float, y: float) -> None:
        study, split = self.study, self._near(x)
        if self._called_off or split is None or study.search is None or not study.is_current:
            return
        if study.guessing:
            study.pin(split)
            return
        if study.curve.parts_alike(split, study.search.own):
            split = study.search.own
        self._dragging = True
        study.preview(split)
        what_if.try_split(self.session, study.search.node, split)

    def _released(self) -> None:
        if self._dragging:
            self._dragging = False
            what_if.commit(self.session)

    def _call_off(self) -> None:
        self._dragging, self._called_off = False, True
        what_if.abandon(self.session)
        self.study.preview(self.study.pinned)

    def _clicked_rows(self, moment: Moment, x: float, y: float) -> None:
        """A category changes sides; elsewhere, a row is followed."""
        axis, split = self.rows.axis, self.study.pinned
        if axis.by_category and split is not None and 0 <= round(x) < len(axis.names):
            names = set(split.categories) ^ {axis.names[round(x)]}
            ordered = tuple(name for name in axis.curve.feature.categories if name in names)
            self.study.pin(replace(split, categories=ordered))
        elif (dot := self.rows.axes.nearest(axis.dots, self.rows.heights, x, y)) is not None:
            self.session.look(row=axis.rows[dot])

    def _typed(self, text: str) -> None:
        if (search := self.study.search) is not None:
            pinned = self.study.pinned
            split = parsed_split(text, self.study.curve.feature, search.problem.model)
            self.study.pin(replace(split, missing_left=bool(pinned and pinned.missing_left)))

    def _swap_missing(self) -> None:
        if (split := self.study.pinned) is not None:
            self._missing_left = not split.missing_left
            self.study.pin(replace(split, missing_left=self._missing_left))

    def _use(self) -> None:
        if (split := self._proposal) is not None:
            self._apply(split)

    def _apply(self, split: Split | None) -> None:
        if self.study.search is not None and self.study.is_current:
            what_if.try_split(self.session, self.study.search.node, split)
            what_if.commit(self.session)
            self.hub.play(False)

    def _highlight(self) -> None:
        self.session.choose_node(self.session.focus.node or 0)

    def event(self, event: QEvent) -> bool:
        is_key = event.type() in (QEvent.Type.ShortcutOverride, QEvent.Type.KeyPress)
        if (
            is_key
            and isinstance(event, QKeyEvent)
            and event.key() == Qt.Key.Key_Escape
            and self._dragging
        ):
            if event.type() == QEvent.Type.KeyPress:
                self._call_off()
            event.accept()
            return True
        return super().event(event)

    def hideEvent(self, event: QHideEvent) -> None:
        self.study.rest()
        if self._dragging:
            self._call_off()

"""The chosen score at every stage, on training and test rows."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout

from gbviz.explain.scores.catalog import Score
from gbviz.gui import theme
from gbviz.gui.plotting.canvas import Canvas
from gbviz.gui.plotting.text import first_that_fits, text_height, text_width
from gbviz.gui.plotting.ticks import limits_of
from gbviz.gui.plotting.time_plot import (
    TimePlot,
    draw_cursor,
    draw_curve,
    label_edge,
    last_in_view,
    stage_at,
)
from gbviz.gui.score_choice import ScoreChoice
from gbviz.gui.view import View
from gbviz.state.pins import describe_difference
from gbviz.state.score_curves import TRAIN, same_weights
from gbviz.state.snapshot import Snapshot
from gbviz.text.numbers import number


class ErrorPlot(TimePlot):
    def __init__(self, view: View) -> None:
        shown = view.when_shown
        super().__init__(
            view.controller, "Error curves", shown(self._draw_now), shown(self._draw_run)
        )
        self._view, self.tip = view, shown(self._tip)
        self.score: Score | None = None
        self.values = np.zeros((0, 2))  # by stage, for the training and the test rows
        self.previous: np.ndarray | None = None
        self.best: int | None = None
        self.note = self._title = ""
        self.choice = ScoreChoice(view.session, quiet=True)
        corner = QGridLayout(self)
        corner.setContentsMargins(0, 0, 0, 0)
        corner.addWidget(
            self.choice, 0, 0, Qt.AlignmentFlag.AlignBottom | Qt.AlignmentFlag.AlignLeft
        )

    def follow(self, snapshot: Snapshot) -> None:
        run, scores = snapshot.run, self._view.session.scores
        score = self.choice.follow(snapshot.display.purpose, snapshot.display.lead_score)
        self.choice.setVisible(not self._view.controls.isHidden())
        curve = scores.curve(run, score, snapshot.stage)
        filled = int(curve.known.sum()) if score.is_slow else 0
        if not self._view.is_new("curves", run, snapshot.previous_run, score, filled):
            return
        values, known = curve.so_far, curve.known
        is_quick = run.finished and not snapshot.history.is_sampled
        if (
            is_quick
            and not known.any()
            and (score, values.shape) == (self.score, self.values.shape)
        ):
            return  # the new curves are a moment away, and a blank would flicker during a drag
        self.score, self.values, self.previous = score, values, self._previous(snapshot, score)
        tested = snapshot.data.tested_part
        self.best = score.best(values[:, tested]) if known[:, tested].all() else None
        self.note = _note(snapshot, values, known)
        self._title = snapshot.display.score_name(score)
        if score.lower_is_better:
            limits = 0.0, limits_of(values, 0)[1]
        else:
            limits = limits_of(values, pad=0.08)
        short = "weighted " * snapshot.display.scores_are_weighted + score.label.lower()
        fits = text_width(self._title) < 0.8 * self.height() or len(score.name) <= len(score.label)
        self.span(snapshot, limits, self._title if fits else short)

    def _previous(self, snapshot: Snapshot, score: Score) -> np.ndarray | None:
        """The curves of the run before, unless they would mean something else."""
        before = snapshot.previous_run
        if before is None or not same_weights(before.history.weights, snapshot.history.weights):
            return None
        if score not in before.display.scores(snapshot.focus.tolerance).values():
            return None
        values, known = self._view.session.scores.curve(before, score)
        return values if known.all() else None

    def curves(self, snapshot: Snapshot) -> list[tuple[str, np.ndarray, str]]:
        colors, data = theme.colors, snapshot.data
        parts = zip(data.row_sets, self.values.T, strict=True)
        curves = [(rows.short, values, theme.of_rows(rows)) for rows, values in parts]
        held_out = snapshot.model.held_out if data.has_training_rows else None
        if held_out is not None and self.score and self.score.is_called(held_out.measure):
            curves.append((held_out.name, np.array([np.nan, *held_out.errors]), colors.control))
        return curves

    def _draw_run(self, snapshot: Snapshot, canvas: Canvas) -> None:
        colors, last, labels = theme.colors, len(self.values) - 1, []
        is_falling = self.score is None or self.score.lower_is_better
        notes = [self.note] if self.note else []
        if snapshot.previous_run is not None and self.previous is not None:
            for errors, rows in zip(self.previous.T, snapshot.data.row_sets, strict=True):
                draw_curve(canvas, errors, theme.tint(theme.of_rows(rows), 0.3), 1.4)
            before, now = snapshot.previous_run.document, snapshot.run.document
            note = f"pale: {'unedited' if now.edits and not before.edits else 'previous'} run"
            differing = describe_difference(before, now)
            wordings = [f"{note}, with {differing}", f"pale: {differing}"] if differing else []
            notes.append(first_that_fits(0.8 * canvas.rect.width(), *wordings, note))
        corner, side = (canvas.y_limits[1], "sw") if is_falling else (canvas.y_limits[0], "nw")
        canvas.label(label_edge(canvas), corner, " · ".join(notes), colors.muted, side, size=0.92)
        for name, errors, color in self.curves(snapshot):
            draw_curve(canvas, errors, color)
            labels.append((errors[last_in_view(canvas, len(errors) - 1)], name, color))
        if (best := self.best) is not None and best < last:
            tested = snapshot.data.tested_part
            value, joined = self.values[best, tested], f"test, best at {best:,}"
            canvas.dots([best], [value], colors.test, 9, hollow=True)
            if canvas.px(label_edge(canvas)) - canvas.px(best) < text_width(joined):
                labels[tested] = (labels[tested][0], joined, colors.test)
            else:
                text, side = f"best at {best:,}", "ne" if is_falling else "se"
                canvas.label(best, value, text, colors.test, side, size=0.92, backed=True)
        # Near zero there is no room under the lowest curve, so its label moves back along it.
        train = self.values[: last_in_view(canvas, last) + 1, TRAIN]
        roomy = np.flatnonzero(canvas.py(train) < canvas.rect.bottom() - 1.4 * text_height())
        at = int(roomy[-1]) if len(roomy) else 0
        _, name, color = labels[TRAIN]
        fits_before = canvas.px(at) - canvas.rect.left() > text_width(name)
        if is_falling and at < len(train) - 1 and fits_before and snapshot.summary.test:
            canvas.label(at, train[at], name, color, "sw", size=0.92)
            del labels[TRAIN]
        canvas.labels(label_edge(canvas), labels)

    def _draw_now(self, snapshot: Snapshot, canvas: Canvas) -> None:
        draw_cursor(canvas, snapshot.stage)
        for value, rows in zip(self.values[snapshot.stage], snapshot.data.row_sets, strict=True):
            canvas.marker(snapshot.stage, value, theme.of_rows(rows), 6)

    def _tip(self, snapshot: Snapshot, x: float, _: float) -> str:
        stage = stage_at(snapshot, x)
        lines = [f"{self._title} with {snapshot.display.rounds(stage)}"]
        for name, errors, _color in self.curves(snapshot):
            if stage < len(errors) and np.isfinite(errors[stage]):
                lines.append(f"{name}: {number(errors[stage])}")
        return "\n".join(lines)


def _note(snapshot: Snapshot, values: np.ndarray, known: np.ndarray) -> str:
    """Why a curve is missing."""
    if not known.all():
        return "working it out…" if snapshot.run.finished else "follows once training ends"
    parts = zip(snapshot.data.row_sets, snapshot.history.parts, values.T, strict=True)
    undefined = [name for name, rows, curve in parts if rows and np.isnan(curve).all()]
    return f"undefined on the {' and '.join(undefined)} rows" if undefined else ""

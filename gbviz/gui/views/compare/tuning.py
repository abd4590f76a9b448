"""A sweep of depth, learning rate and number of trees, scored by cross-validation."""

import numpy as np
from PySide6.QtCore import QRectF, Qt

from gbviz.explain.scores.catalog import Purpose
from gbviz.explain.tuning import MIN_ROWS, Cell, Sweep, default_score, plan_sweep, run_sweep
from gbviz.gui import theme
from gbviz.gui.controller import Controller
from gbviz.gui.plotting.canvas import Canvas, pen
from gbviz.gui.plotting.plot import Plot
from gbviz.gui.plotting.text import draw_text, text_height, text_width
from gbviz.gui.plotting.ticks import limits_of, named_ticks, up_to, whole_ticks
from gbviz.gui.score_choice import ScoreChoice
from gbviz.gui.view import View
from gbviz.gui.views.compare.curves import draw_names, draw_note, with_name_room
from gbviz.gui.views.compare.job_button import JobButton
from gbviz.gui.widgets.controls import Choice, Segments, button
from gbviz.gui.widgets.labels import Line
from gbviz.gui.widgets.layout import STRETCH, column, row
from gbviz.model.settings import SPECS
from gbviz.state.document import Document
from gbviz.state.pins import depth_words
from gbviz.state.snapshot import Snapshot
from gbviz.text.display.unscored import why_no_training
from gbviz.text.numbers import counted, decimals_for, fixed, number
from gbviz.text.rules import method_noun

_CELL_TEXT = 0.92
_MOST_TREES = {count: f"up to {count:,} trees" for count in (20, 50, 100, 200, 500, 1000)}


class TuningView(View):
    name = "tuning"

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller, "Tuning")
        self.sweep: Sweep | None = None  # None until one is started
        self._shown: Sweep | None = None  # the sweep, or else the plan for one
        self._loaded: Cell | None = None
        self.most_trees = Choice("The most trees to try", _MOST_TREES)
        self.most_trees.show_value(200)
        self.choice = ScoreChoice(self.session)
        self.picture = Segments({"cells": "Heat map", "curves": "Curves"})
        self.picture.chosen.connect(self.catch_up)
        tip = "Score every cell by cross-validation on the training rows"
        self.job_button = JobButton(self, "Sweep", tip, self.start)
        self.load_button = button("Load", self.load_choice, "Load the best cell's model")
        self.verdict, self.scores = Line("text", bold=True), Line()
        self.plot = Plot("Cross-validated error", backdrop=self._draw)
        self.plot.tip = self._tip
        self.plot.clicked.connect(lambda x, y: self.load(self._cell_at(x, y)))
        self.add_controls(self.job_button)
        options = row(self.picture, STRETCH, self.choice, self.most_trees)
        outcome = row((column(self.verdict, self.scores, spacing=0), 1), self.load_button)
        self.set_body(column(options, (self.plot, 1), outcome, spacing=2))
        self.plot.resized.connect(self.catch_up)

    def start(self) -> None:
        """Sweep around the current settings; `sweep` fills in."""
        sweep = self.sweep = self._plan(self.session.document)
        self.job_button.run(
            lambda progress: run_sweep(sweep, progress), lambda s: setattr(self, "sweep", s)
        )

    def _plan(self, document: Document) -> Sweep:
        data, settings = document.source.dataset, document.settings
        score = self.choice.follow(
            Purpose.planned(data.target, settings), default_score(data, settings)
        )
        return plan_sweep(data, settings, self.most_trees.value, scoring=score)

    def load(self, cell: Cell | None) -> None:
        """Train a scored cell's settings on all training rows."""
        session, sweep, old = self.session, self.sweep, self.session.document
        if sweep and sweep.data is old.source.dataset and cell and cell in sweep.curves:
            document = Document(old.source, sweep.settings(cell), pins=old.pins)
            session.change(document, "Load tuned settings")
            self.controller.playback.go_to_end()
            if not session.live:
                session.train()

    def load_choice(self) -> None:
        self.load(self.sweep.choice if self.sweep else None)

    def why_empty(self, snapshot: Snapshot) -> str | None:
        rows = snapshot.history.parts[0]
        reason = why_no_training(snapshot.data)
        if reason is None and (rows is None or len(rows.y) < MIN_ROWS):
            reason = (
                f"Tuning needs {MIN_ROWS} training rows with actual values.\nOpen a larger table."
            )
        self.job_button.setEnabled(reason is None)
        return reason

    def refresh(self, snapshot: Snapshot) -> None:
        document, picture = snapshot.run.document, self.picture.value
        state = (self.sweep, document, picture, self.job_button.busy, self.plot.width())
        if not self.is_new("sweep", *state, snapshot.focus.score, snapshot.focus.tolerance):
            return
        plan = self._plan(document)
        sweep = self.sweep if self.sweep and self.sweep.data is snapshot.data else plan
        loaded = (cell for cell in sweep.curves if sweep.settings(cell) == document.settings)
        self._shown, self._loaded = sweep, next(loaded, None)
        self.most_trees.setEnabled(not self.job_button.busy)
        self.load_button.setEnabled(sweep.choice not in (None, self._loaded))
        method = method_noun(sweep.base.method)
        keys = sweep.data.split_keys
        by = f" by {keys.split.kind}" if keys else ""
        is_weighted = sweep.data.weights is not None or sweep.base.class_weight
        measure = "weighted " * bool(is_weighted) + sweep.measure
        self.caption.setText(f"{method}, {sweep.folds}-fold {measure}{by}")
        self._show_outcome(sweep)
        if sweep.score != plan.score:
            self.scores.setText(f"By {sweep.measure}. Sweep again for {plan.measure}.")
        self.plot.zoomable = picture != "cells"
        if picture == "cells":
            x, y = (-0.5, len(sweep.values) - 0.5), (len(sweep.depths) - 0.5, -0.5)
            values = named_ticks([str(value) for value in sweep.values])
            depths = named_ticks([SPECS["max_depth"].text(depth) for depth in sweep.depths])
            self.plot.set_axes(x, y, SPECS[sweep.setting].label.lower(), "depth", values, depths)
        else:
            most, curves = sweep.base.n_estimators, sweep.curves
            y = limits_of([(sweep.error(cell), c[-1]) for cell, c in curves.items()], pad=0.1)
            titles = f"{snapshot.display.round_noun}s added", f"cross-validated {sweep.measure}"
            x = with_name_room(self.plot, (0, most), [_curve_name(sweep, c) for c in sweep.cells])
            self.plot.set_axes(x, y, *titles, up_to(most, whole_ticks))

    def _show_outcome(self, sweep: Sweep) -> None:
        if (choice := sweep.choice) is None:
            done = f"{len(sweep.curves)} of {len(sweep.cells)} cells scored"
            self.verdict.setText(done if sweep is self.sweep else "Press Sweep to score every cell")
            self.scores.setText("The test rows take no part in the choice.")
            return
        self.verdict.setText(f"Best: {_curve_name(sweep, choice)}, {_trees(sweep, choice)}")
        tested = "" if sweep.test_error is None else f", test rows {number(sweep.test_error)}"
        self.scores.setText(f"{sweep.measure}: folds {number(sweep.error(choice))}{tested}")

    def _draw(self, canvas: Canvas) -> None:
        if self._shown is not None:
            draw = self._draw_cells if self.picture.value == "cells" else self._draw_curves
            draw(canvas, self._shown)

    def _draw_cells(self, canvas: Canvas, sweep: Sweep) -> None:
        colors, errors = theme.colors, {cell: sweep.error(cell) for cell in sweep.curves}
        decimals, choice = _decimals(sweep), sweep.choice
        room, worst = canvas.rect.width() / len(sweep.values) - 6, max(errors.values(), default=1)
        while decimals > 2 and text_width(f"★ {fixed(worst, decimals)}", _CELL_TEXT, True) > room:
            decimals -= 1
        for cell in sweep.cells:
            corners = (canvas.point(cell[1] + d, cell[0] + d) for d in (-0.5, 0.5))
            area = QRectF(*corners).normalized().adjusted(1.5, 1.5, -1.5, -1.5)
            fill = colors.window
            if cell in errors:  # by rank, or one poor corner would make all the others look alike
                beaten = sum(sweep.rank(other) > sweep.rank(cell) for other in errors) / len(errors)
                fill = theme.tint(colors.control, 0.06 + 0.52 * beaten**2)
            outlined = cell == self._loaded
            canvas.painter.setPen(pen(colors.text, 1.6) if outlined else Qt.PenStyle.NoPen)
            canvas.painter.setBrush(theme.color(fill))
            canvas.painter.drawRoundedRect(area, 3, 3)
            if cell not in errors:
                continue
            lines = [f"{'★ ' * (cell == choice)}{fixed(errors[cell], decimals)}"]
            if area.height() >= 2 * text_height(0.85):
                lines.append(_trees(sweep, cell))
            height = min(area.height() / len(lines), text_height())
            for index, (text, size) in enumerate(zip(lines, (_CELL_TEXT, 0.85), strict=False)):
                top = area.center().y() + (index - len(lines) / 2) * height
                line = QRectF(area.left(), top, area.width(), height)
                draw_text(canvas.painter, line, text, colors.text, "center", size, cell == choice)

    def _draw_curves(self, canvas: Canvas, sweep: Sweep) -> None:
        if not sweep.curves:
            draw_note(canvas, "Each cell will draw its score as trees are added.")
        for errors in sweep.curves.values():
            canvas.line(sweep.stages, errors, theme.tint(theme.colors.faint, 0.5), 1)
        ends = []
        for line in sorted({cell[0] for cell in sweep.curves}):  # each depth's best stands out
            cell = min((cell for cell in sweep.curves if cell[0] == line), key=sweep.rank)
            errors, color = sweep.curves[cell], theme.series(line)
            canvas.line(sweep.stages, errors, color, 2.6 if cell == sweep.choice else 1.6)
            canvas.marker(sweep.settings(cell).n_estimators, sweep.error(cell), color, 7)
            ends.append((sweep.stages[-1], errors[-1], _curve_name(sweep, cell), color))
        draw_names(canvas, sweep.base.n_estimators, ends)

    def _cell_at(self, x: float, y: float) -> Cell | None:
        if (sweep := self._shown) is None or not sweep.curves:
            return None
        if self.picture.value == "cells":
            return cell if (cell := (round(y), round(x))) in sweep.curves else None
        cells = list(sweep.curves)
        heights = np.array([np.interp(x, sweep.stages, sweep.curves[cell]) for cell in cells])
        across = np.full(len(cells), min(x, sweep.stages[-1]))
        nearest = self.plot.axes.nearest(across, heights, x, y)
        return None if nearest is None else cells[nearest]

    def _tip(self, x: float, y: float) -> str | None:
        if (sweep := self._shown) is None or (cell := self._cell_at(x, y)) is None:
            return None
        error = f"{sweep.measure} across {sweep.folds} folds: {number(sweep.error(cell))}"
        return f"{_cell_name(sweep, cell).capitalize()}\n{error}\nClick to load this model"


def _decimals(sweep: Sweep) -> int:
    best = min(sweep.curves, key=sweep.rank, default=None)
    return decimals_for(sweep.error(best)) if best and sweep.score.lower_is_better else 4


def _trees(sweep: Sweep, cell: Cell) -> str:
    return counted(
        sweep.settings(cell).n_estimators, "round" if sweep.has_tree_per_class else "tree"
    )


def _curve_name(sweep: Sweep, cell: Cell) -> str:
    second = "rate" if sweep.setting == "learning_rate" else "min. leaf"
    return f"{depth_words(sweep.depths[cell[0]])}, {second} {sweep.values[cell[1]]}"


def _cell_name(sweep: Sweep, cell: Cell) -> str:
    other = f"{SPECS[sweep.setting].label.lower()} {sweep.values[cell[1]]}"
    return f"{depth_words(sweep.depths[cell[0]])}, {other}, {_trees(sweep, cell)}"

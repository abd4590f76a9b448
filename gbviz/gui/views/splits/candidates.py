"""Why this split: every feature's gain curve at one node, on one scale, best first."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QHideEvent, QPainter

from gbviz.explain.splits.candidates import Curve
from gbviz.gui import theme
from gbviz.gui.controller import Controller
from gbviz.gui.plotting.canvas import Canvas
from gbviz.gui.plotting.text import draw_text, first_that_fits, text_height
from gbviz.gui.view import View
from gbviz.gui.views.splits.inspection import NodeInspection
from gbviz.gui.views.splits.navigator import Navigator
from gbviz.gui.widgets.controls import Choice
from gbviz.gui.widgets.labels import Line, describe, label
from gbviz.gui.widgets.layout import column
from gbviz.gui.widgets.line_list import SMALL, LineList, columns
from gbviz.state.snapshot import Snapshot
from gbviz.text.numbers import counted, gain_text
from gbviz.text.splits import curve_mark, split_text, why_refused
from gbviz.text.splits.record import record_note

_GAIN_PIXELS, _WINS_PIXELS, _WIDEST_NAME = 72, 44, 200
_HEADINGS = {"Feature": "left", "Gain by threshold": "left", "Best": "right", "Wins": "right"}


class CandidatesView(View):
    name = "candidates"

    def __init__(self, controller: Controller, inspection: NodeInspection) -> None:
        super().__init__(controller, "Why this split")
        self.inspection, self.navigator = inspection, Navigator(self, inspection)
        self.curves: list[Curve] = []
        self.lines = LineList(
            "Features by gain", self.when_shown(self._draw_line), (32, 62), _draw_headings
        )
        self.lines.tip = self.when_shown(self._tip)
        self.lines.picked.connect(
            lambda line, _: inspection.choose_feature(self.curves[line].index)
        )
        self.note, self.record = Line(size=SMALL), label("", "muted", wrap=True)
        self.part = Choice("Which tree of this round", {0: ""})
        self.part.chosen.connect(lambda part: self.session.look(part=part))
        self.add_controls(self.part)
        wins = "Wins: how often the feature comes first when the node's rows are resampled"
        tip = f"All curves share one scale of gain.\n{wins}"
        describe(self.lines.horizontalHeader(), "Column headings", tip)
        self.set_body(column(self.navigator, (self.lines, 1), self.note, self.record, spacing=2))
        inspection.changed.connect(self.catch_up)

    def why_empty(self, snapshot: Snapshot) -> str | None:
        self.part.setVisible(snapshot.model.trees_per_round > 1 and snapshot.stage > 0)
        return self.inspection.why_empty(snapshot)

    def refresh(self, snapshot: Snapshot) -> None:
        inspection, search = self.inspection, self.inspection.search
        assert search is not None
        if self.is_new("sizes"):
            self.navigator.updateGeometry()
        if self.is_new("tree", snapshot.run, snapshot.focus, inspection.guessing):
            self.navigator.update()
            self._show_parts(snapshot)
        tree = f"Tree {search.problem.index:,}"
        self.caption.setText(
            first_that_fits(self.caption.width(), f"{tree}, node {search.node:,}", tree)
        )
        if not self.is_new(
            "lines", search, inspection.feature, inspection.stability, inspection.guessing
        ):
            return
        # The model's choice leads, so that it is seen beside the best even if it ranks low.
        self.curves = sorted(search.curves, key=lambda curve: curve.index != search.own_feature)
        if inspection.guessing:
            self.curves.sort(key=lambda curve: curve.index)
        if self.is_new("search", search):
            self.lines.rewind()
        self.lines.show_lines(len(self.curves), self.curves.index(inspection.curve))
        bins, params = search.problem.bins, search.problem.params
        note = f"Only the cuts between {bins} bins were tried." if bins else ""
        if snapshot.display.is_imported:
            self.record.setText("" if inspection.guessing else record_note(search))
        elif params.random_threshold:
            note = "One threshold per feature was drawn, so the best rarely wins."
        self.note.setText(note)
        self.note.setVisible(bool(note))
        self.record.setVisible(snapshot.display.is_imported and not inspection.guessing)

    def _show_parts(self, snapshot: Snapshot) -> None:
        count = snapshot.model.trees_per_round
        if count > 1:
            first = (snapshot.stage - 1) * count
            names = (snapshot.display.tree_name(first + part) for part in range(count))
            self.part.set_options(dict(enumerate(name.split(", ", 1)[-1] for name in names)))
            self.part.show_value(snapshot.focus.part)

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self.inspection.stop_resampling()

    def _draw_line(self, snapshot: Snapshot, painter: QPainter, area: QRectF, line: int) -> None:
        colors, inspection, curve = theme.colors, self.inspection, self.curves[line]
        if (search := inspection.search) is None:
            return
        names, picture, gain, wins = _columns(area)
        mark = "" if inspection.guessing else curve_mark(search, curve)
        is_own = curve.index == search.own_feature and not inspection.guessing
        ink = colors.text if curve.sampled or inspection.guessing else colors.muted
        accent = (colors.edited if search.is_edited else colors.control) if is_own else colors.muted
        name, rest = curve.feature.name, ""
        if not mark and curve.feature.formula and " × " in name:  # a combination takes both lines
            name, rest = name.split(" × ", 1)
        shift = (text_height() / 2 - 1) * bool(mark or rest)
        draw_text(painter, names.translated(0, -shift), name, ink, bold=is_own)
        below = (f"× {rest}", ink) if rest else (mark, accent)
        draw_text(painter, names.translated(0, shift), *below, size=0.86)
        if inspection.guessing:
            draw_text(painter, picture, "?", colors.faint, "center")
            return
        axis = inspection.axis_of(curve.index)
        canvas = Canvas(
            painter, picture.adjusted(0, 5, 0, -4), axis.scale.limits, (0, search.top_gain)
        )
        canvas.hline(0, colors.border)
        painter.save()
        painter.setClipRect(area)
        axis.draw_curve(canvas, accent, 1.2)
        if curve.best is not None and curve.sampled:
            canvas.marker(axis.places[curve.best[0]], curve.gain, accent, 5)
        painter.restore()
        draw_text(painter, gain, gain_text(curve.gain), ink, "right", bold=is_own)
        if inspection.stability is not None and (share := inspection.stability.wins[curve.index]):
            bar = QRectF(
                wins.right(), wins.center().y() + text_height() / 2, -wins.width() * share, 3
            )
            track = QRectF(wins.left(), bar.top(), wins.width(), bar.height())
            painter.fillRect(track, theme.color(colors.border))
            painter.fillRect(bar.normalized(), theme.color(accent))
            draw_text(painter, wins, f"{share:.0%}", ink, "right")

    def _tip(self, snapshot: Snapshot, line: int, _: float) -> str:
        curve, inspection = self.curves[line], self.inspection
        if inspection.guessing or curve.best_split is None or inspection.search is None:
            return curve.feature.name
        problem = inspection.search.problem
        lines = [
            f"Best of {counted(len(curve.possible), 'cut')}: "
            + split_text(curve.best_split, problem.model, problem.data),
            f"Gain {curve.gain:.10g}",
        ]
        if not curve.sampled:
            why = why_refused(inspection.search, curve.why_unoffered)
            is_drawn = inspection.search.record is None
            lines.append(
                "This feature was not among those sampled for this node."
                if is_drawn
                else f"Not allowed: {why}."
            )
        elif inspection.stability is not None:
            share, done = inspection.stability.wins[curve.index], inspection.stability.done
            lines.append(f"It wins {share:.0%} of {done} resamples of the node's rows.")
        return "\n".join(lines)


def _columns(area: QRectF) -> list[QRectF]:
    """The numbers keep their room; the name and the curve share the rest."""
    gain, wins = theme.px(_GAIN_PIXELS), theme.px(_WINS_PIXELS)
    rest = max(area.width() - gain - wins, 1)
    name = min(0.42 * rest, theme.px(_WIDEST_NAME))
    return columns(area, name, rest - name, gain, wins)


def _draw_headings(painter: QPainter, area: QRectF) -> None:
    for place, (text, side) in zip(_columns(area), _HEADINGS.items(), strict=True):
        draw_text(painter, place, text, theme.colors.muted, side, SMALL)

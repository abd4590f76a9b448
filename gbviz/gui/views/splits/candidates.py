"""Why this split: every feature's gain curve at one node, on one scale, best first."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QHideEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from gbviz.explain.candidates import Curve
from gbviz.explain.candidates_words import curve_mark, split_text
from gbviz.explain.digits import counted, gain_text
from gbviz.explain.rules import tree_name
from gbviz.gui import theme
from gbviz.gui.canvas import Canvas, draw_text, text_height
from gbviz.gui.hub import Hub
from gbviz.gui.view import View
from gbviz.gui.views.splits.line_list import SMALL, LineList, columns
from gbviz.gui.views.splits.navigator import Navigator
from gbviz.gui.views.splits.study import Study
from gbviz.gui.widgets import Choice, Line, column, describe
from gbviz.state.moment import Moment

_GAIN_PIXELS, _WINS_PIXELS = 72, 44
_HEADINGS = {"Feature": "left", "Gain by threshold": "left", "Best": "right", "Wins": "right"}


class CandidatesView(View):
    name = "candidates"

    def __init__(self, hub: Hub, study: Study) -> None:
        super().__init__(hub, "Why this split")
        self.study, self.navigator = study, Navigator(self, study)
        self.curves: list[Curve] = []
        self.lines = LineList("Features by gain", self.when_shown(self._draw_line), (32, 62))
        self.lines.tip = self.when_shown(self._tip)
        self.lines.picked.connect(lambda line, _: study.choose_feature(self.curves[line].index))
        self.note = Line(size=SMALL)
        self.part = Choice("Which tree of this round", {0: ""})
        self.part.chosen.connect(lambda part: self.session.look(part=part))
        self.add_controls(self.part)
        self._headings = _Headings(self.lines)
        self.set_body(column(self.navigator, self._headings, (self.lines, 1), self.note, spacing=2))
        study.changed.connect(self.catch_up)

    def why_empty(self, moment: Moment) -> str | None:
        self.part.setVisible(moment.model.trees_per_round > 1 and moment.stage > 0)
        return self.study.why_empty(moment)

    def refresh(self, moment: Moment) -> None:
        study, search, model = self.study, self.study.search, moment.model
        assert search is not None
        if self.is_new("sizes"):
            self.navigator.updateGeometry()
            self._headings.setFixedHeight(round(text_height(SMALL)) + theme.px(5))
        if self.is_new("tree", moment.run, moment.focus, study.guessing):
            self.navigator.update()
            self._show_parts(moment)
        if not self.is_new("lines", search, study.feature, study.stability, study.guessing):
            return
        self.caption.setText(f"Tree {search.problem.index:,}, node {search.node:,}")
        # The model's choice leads, so that it is seen beside the best even if it ranks low.
        self.curves = sorted(search.curves, key=lambda curve: curve.index != search.own_feature)
        if study.guessing:
            self.curves.sort(key=lambda curve: curve.index)
        if self.is_new("search", search):
            self.lines.rewind()
        self.lines.show_lines(len(self.curves), self.curves.index(study.curve))
        bins, rules = search.problem.bins, search.problem.rules
        note = f"Only the cuts between {bins} bins were tried." if bins else ""
        if model.settings is None:
            note = "Reconstructed from your rows; the library's gains may differ."
        elif rules.random_threshold:
            note = "One threshold per feature was drawn, so the best rarely wins."
        self.note.setText(note)
        self.note.setVisible(bool(note))

    def _show_parts(self, moment: Moment) -> None:
        count = moment.model.trees_per_round
        if count > 1:
            first = (moment.stage - 1) * count
            names = (tree_name(moment.model, first + part) for part in range(count))
            self.part.set_options(dict(enumerate(name.split(", ", 1)[-1] for name in names)))
            self.part.show_value(moment.focus.part)

    def hideEvent(self, event: QHideEvent) -> None:
        self.study.rest()

    def _draw_line(self, moment: Moment, painter: QPainter, area: QRectF, line: int) -> None:
        colors, study, curve = theme.colors, self.study, self.curves[line]
        if (search := study.search) is None:
            return
        names, picture, gain, wins = _columns(area)
        mark = "" if study.guessing else curve_mark(search, curve)
        is_own = curve.index == search.own_feature and not study.guessing
        ink = colors.text if curve.sampled or study.guessing else colors.muted
        accent = (colors.edited if search.is_edited else colors.control) if is_own else colors.muted
        shift = (text_height() / 2 - 1) * bool(mark)
        draw_text(painter, names.translated(0, -shift), curve.feature.name, ink, bold=is_own)
        draw_text(painter, names.translated(0, shift), mark, accent, size=0.86)
        if study.guessing:
            draw_text(painter, picture, "?", colors.faint, "center")
            return
        axis = study.axis_of(curve.index)
        canvas = Canvas(painter, picture.adjusted(0, 5, 0, -4), axis.limits, (0, search.top_gain))
        canvas.hline(0, colors.border)
        painter.save()
        painter.setClipRect(area)
        axis.draw_curve(canvas, accent, 1.2)
        if curve.best is not None and curve.sampled:
            canvas.marker(axis.places[curve.best[0]], curve.gain, accent, 5)
        painter.restore()
        draw_text(painter, gain, gain_text(curve.gain), ink, "right", bold=is_own)
        if study.stability is not None and (share := study.stability.wins[curve.index]):
            bar = QRectF(
                wins.right(), wins.center().y() + text_height() / 2, -wins.width() * share, 3
            )
            track = QRectF(wins.left(), bar.top(), wins.width(), bar.height())
            painter.fillRect(track, theme.color(colors.border))
            painter.fillRect(bar.normalized(), theme.color(accent))
            draw_text(painter, wins, f"{share:.0%}", ink, "right")

    def _tip(self, moment: Moment, line: int, _: float) -> str:
        curve, study = self.curves[line], self.study
        if study.guessing or curve.best_split is None or study.search is None:
            return curve.feature.name
        problem = study.search.problem
        lines = [
            f"Best of {counted(len(curve.possible), 'cut')}: "
            + split_text(curve.best_split, problem.model, problem.data),
            f"Gain {curve.gain:.10g}",
        ]
        if not curve.sampled:
            lines.append("This feature was not among those sampled for this node.")
        elif study.stability is not None:
            share, done = study.stability.wins[curve.index], study.stability.done
            lines.append(f"It wins {share:.0%} of {done} resamples of the node's rows.")
        return "\n".join(lines)


def _columns(area: QRectF) -> list[QRectF]:
    """The numbers keep their room; the name and the curve share the rest."""
    gain, wins = theme.px(_GAIN_PIXELS), theme.px(_WINS_PIXELS)
    rest = max(area.width() - gain - wins, 1)
    return columns(area, 0.42 * rest, 0.58 * rest, gain, wins)


class _Headings(QWidget):
    def __init__(self, lines: LineList) -> None:
        super().__init__()
        self._lines = lines
        wins = "Wins: how often the feature comes first when the node's rows are resampled"
        describe(self, "Column headings", f"All curves share one scale of gain.\n{wins}")

    def paintEvent(self, event: QPaintEvent) -> None:
        area = QRectF(0, 2, self._lines.viewport().width(), self.height() - 3)
        with QPainter(self) as painter:
            for place, (text, side) in zip(_columns(area), _HEADINGS.items(), strict=True):
                draw_text(painter, place, text, theme.colors.muted, side, SMALL)
            rule = QRectF(0, self.height() - 1, self.width(), 1)
            painter.fillRect(rule, theme.color(theme.colors.border))

"""The card that holds the diagram of the shown tree, and the strip of all trees."""

import numpy as np
from PySide6.QtGui import QResizeEvent

from gbviz.gui import theme
from gbviz.gui.controller import Controller
from gbviz.gui.plotting.dot_key import DotKey
from gbviz.gui.plotting.text import elided, text_width
from gbviz.gui.view import View
from gbviz.gui.views.boosting.tree.diagram import TreeDiagram
from gbviz.gui.views.boosting.tree.layout import READABLE_LEVELS
from gbviz.gui.views.boosting.tree.strip import TreeStrip
from gbviz.gui.widgets.breach_bar import BreachBar
from gbviz.gui.widgets.controls import Choice, Segments, button
from gbviz.gui.widgets.labels import describe
from gbviz.gui.widgets.layout import column, row
from gbviz.model.data.dataset import Dataset
from gbviz.state.focus import Selection
from gbviz.state.snapshot import Snapshot
from gbviz.text.numbers import compact, counted
from gbviz.text.rules import marker_note

_TITLE_PIXELS = 230
_ONE_LINE_WIDTH, _CLASS_PIXELS = 670, 340  # for the heading; a class takes so much more
_LEAST_HEIGHT_FOR_STRIP = 340
_MOST_CLASSES_IN_KEY = 4


class TreeView(View):
    name = "tree"

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller, "Tree")
        self.diagram, self.strip, self.key = TreeDiagram(self), TreeStrip(self), DotKey()
        self.part = Choice("Which tree of this round", {0: "No. 0"})
        self.part.setMaximumWidth(190)
        self.part.chosen.connect(lambda part: self.session.look(part=part))
        self.fixed_button = button(
            "Fixed axes",
            self.catch_up,
            "Keep the nodes' axes the same for every tree, instead of zooming to this one",
            "quiet",
        )
        self.fixed_button.setCheckable(True)
        self.extent = Segments({"path": "Path", "all": "All"})
        describe(self.extent.buttons["path"], "Path", "Draw the followed row's path large")
        describe(self.extent.buttons["all"], "All", "Show the whole tree; scroll to zoom")
        self.extent.chosen.connect(lambda extent: self.diagram.show_whole(extent == "all"))
        self.heading.insertWidget(2, self.key)
        self._second_line = row(spacing=8)
        controls = self.part, self.extent, self.fixed_button
        self.add_controls(*controls)
        for each in controls:  # until there is a tree that they apply to
            each.hide()
        self.breach_bar = BreachBar(controller)
        parts = self._second_line, (self.diagram, 1), self.breach_bar, self.strip
        self.set_body(column(*parts, spacing=3))

    def refresh(self, snapshot: Snapshot) -> None:
        model, display, tree = snapshot.model, snapshot.display, snapshot.tree_index
        title = "First guess" if tree is None else display.tree_title(tree)
        self.title.setText(elided(title, theme.px(_TITLE_PIXELS), bold=True))
        self.part.setVisible(model.trees_per_round > 1)
        if model.trees_per_round > 1:
            self.part.set_options(dict(enumerate(display.part_names)))
            self.part.show_value(snapshot.focus.part)
        if self.is_new("picture", snapshot.run, snapshot.focus, self.fixed_button.isChecked()):
            self.diagram.show_snapshot(snapshot, self.fixed_button.isChecked())
        if self.is_new("run", snapshot.run):
            self.strip.show_run(snapshot)
            # The caption beside it rests while the timeline plays.
            widest = display.tree_title(len(model.trees) - 1)
            width = text_width(widest, 1.1, bold=True) + theme.px(6)
            self.title.setMinimumWidth(min(round(width), theme.px(_TITLE_PIXELS)))
        self._arrange()
        self.strip.show_stage()
        self.extent.setVisible(self.diagram.levels > READABLE_LEVELS)
        self.fixed_button.setVisible(snapshot.summary.train is not None)
        self.key.show_entries(_key_entries(snapshot))
        self._show_caption(snapshot)
        self.breach_bar.show_snapshot(snapshot)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _arrange(self) -> None:
        """Fold the strip away in a low view, and give the caption its own line in a narrow one."""
        if (snapshot := self.snapshot) is None:
            return
        has_choice = len(snapshot.model.features) > 1
        self.strip.setVisible(has_choice and self.height() >= theme.px(_LEAST_HEIGHT_FOR_STRIP))
        least = _ONE_LINE_WIDTH + _CLASS_PIXELS * (snapshot.model.trees_per_round > 1)
        if self.is_new("narrow", is_narrow := self.width() < theme.px(least)):
            line = self._second_line if is_narrow else self.heading
            for each in (self._second_line, self.heading):
                each.removeWidget(self.caption)
                each.removeWidget(self.key)
            line.insertWidget(int(not is_narrow), self.caption, 1)
            line.insertWidget(int(not is_narrow) + 1, self.key)
            self.heading.setStretchFactor(self.title, int(is_narrow))

    def _show_caption(self, snapshot: Snapshot) -> None:
        focus, trial = snapshot.focus, self.session.split_editor.trial
        if trial and trial.breach and not trial.is_held:
            self.caption.setText(f"This would break {trial.breach}", "problem")
        elif trial:
            self.caption.setText(trial.caption, "edited")
        elif focus.selection is not None:
            self.caption.setText(_highlighted(focus.selection, snapshot.data), "text")
        elif snapshot.stage == 0:
            self.caption.setText("")
        else:
            asked = np.unique(snapshot.tree.feature[snapshot.tree.left >= 0])
            notes = [marker_note(snapshot.model.features[feature] for feature in asked)]
            if snapshot.summary.train is not None:
                notes.insert(0, _fitted_to(snapshot, self.diagram.magnification))
                notes.append("dot size is weight" * (snapshot.history.weights is not None))
                notes.append("dots are a sample" * snapshot.history.is_sampled)
            self.caption.setText(" · ".join(filter(None, notes)), "muted")

    def animate(self) -> None:
        self.diagram.animate()


def _highlighted(selection: Selection, data: Dataset) -> str:
    """Nodes count only the first set of rows, so a second is counted apart."""
    tested = int(np.count_nonzero(selection.mask[data.test]))
    rows = counted(selection.count, "row")
    if 0 < tested < selection.count:
        rows = f"{selection.count - tested:,} + {counted(tested, 'test row')}"
    return f"{rows} highlighted: {selection.label}"


def _fitted_to(snapshot: Snapshot, factor: float) -> str:
    """What the dots are, and how far the nodes zoom in on them."""
    display = snapshot.display
    fitted = display.fitted_phrase(snapshot.sign, defined=False)
    text = f"{factor:,g}" if 1e-4 <= factor < 1e6 else compact(factor, 2)
    zoom = "" if factor == 1 else f"{'magnified' if factor > 1 else 'zoomed out to'} {text}×"
    if not snapshot.data.has_training_rows:
        noun = display.fitted_noun(snapshot.sign) + "s" * display.is_boosted
        return "; ".join(filter(None, [zoom, f"dots: {snapshot.data.row_sets[0]} rows' {noun}"]))
    if zoom and fitted in ("the residuals", "the log residuals", "the root residuals"):
        return f"{fitted.removeprefix('the ')} {zoom}"
    return "; ".join(filter(None, [zoom, f"fitted to {fitted}", display.leaf_rule]))


def _key_entries(snapshot: Snapshot) -> list[tuple[str, str]]:
    """What the colours of dots and leaves mean, as (name, colour)."""
    display, entries = snapshot.display, []
    if display.is_boosted:
        high, low = theme.signed(snapshot.sign), theme.signed(-snapshot.sign)
        names = ("too high", "too low") if display.predicts_target else ("lowers", "raises")
        entries = [(names[0], high), (names[1], low)]
    elif snapshot.model.trees.nodes.values.shape[1] == 1:
        entries = [("low leaf", theme.ramp_color(0)), ("high leaf", theme.ramp_color(1))]
    elif len(display.class_names) <= _MOST_CLASSES_IN_KEY:  # else the leaves name them
        entries = [(name, theme.series(index)) for index, name in enumerate(display.class_labels)]
    return [*entries, ("followed row", theme.colors.followed)]

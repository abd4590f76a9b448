"""The card that holds the diagram of the shown tree, and the strip of all trees."""

import numpy as np

from gbviz.gui import theme
from gbviz.gui.controller import Controller
from gbviz.gui.plotting.canvas import elided
from gbviz.gui.view import View
from gbviz.gui.views.boosting.tree.diagram import TreeDiagram
from gbviz.gui.views.boosting.tree.strip import TreeStrip
from gbviz.gui.widgets.controls import Choice, button
from gbviz.gui.widgets.layout import column
from gbviz.state.snapshot import Snapshot
from gbviz.text.rules import marker_note

_READABLE_LEVELS = 4
_TITLE_PIXELS = 230


def _fitted_to(snapshot: Snapshot) -> str:
    display = snapshot.display
    fitted = f"fitted to {display.fitted_phrase(snapshot.sign, not display.class_names)}"
    sampled = "dots are a sample" * snapshot.history.is_sampled
    return "; ".join(filter(None, [fitted, display.leaf_rule, sampled]))


class TreeView(View):
    name = "tree"

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller, "Tree")
        self.diagram, self.strip = TreeDiagram(self), TreeStrip(self)
        self.part = Choice("Which tree of this round", {0: "No. 0"})
        self.part.setMaximumWidth(190)
        self.part.chosen.connect(lambda part: self.session.look(part=part))
        self.fit_button = button(
            "Fit axes",
            self.catch_up,
            "Fit the nodes' axes to this tree, instead of the whole run",
            "quiet",
        )
        self.fit_button.setCheckable(True)
        self.zoom_buttons = {
            "path": button(
                "Path", self.diagram.show_path, "Zoom to the followed row's path", "quiet"
            ),
            "out": button(
                "−", lambda: self.diagram.zoom_by(1 / 1.6), "Zoom out (or scroll)", "quiet"
            ),
            "in": button(
                "+", lambda: self.diagram.zoom_by(1.6), "Zoom in (or scroll); drag to pan", "quiet"
            ),
            "all": button("All", self.diagram.show_all, "Show the whole tree", "quiet"),
        }
        self.add_controls(self.part, *self.zoom_buttons.values(), self.fit_button)
        self.set_body(column((self.diagram, 1), self.strip, spacing=3))

    def refresh(self, snapshot: Snapshot) -> None:
        model, tree = snapshot.model, snapshot.tree_index
        title = "First guess" if tree is None else snapshot.display.tree_name(tree)
        self.title.setText(elided(title, theme.px(_TITLE_PIXELS), bold=True))
        self.title.setMinimumWidth(self.title.fontMetrics().horizontalAdvance("Tree 000"))
        self.part.setVisible(model.trees_per_round > 1)
        if model.trees_per_round > 1:
            self.part.set_options(dict(enumerate(snapshot.display.part_names)))
            self.part.show_value(snapshot.focus.part)
        if self.is_new("picture", snapshot.run, snapshot.focus, self.fit_button.isChecked()):
            self.diagram.show_snapshot(snapshot, self.fit_button.isChecked())
        if self.is_new("run", snapshot.run):
            self.strip.show_run(snapshot)
        self.strip.update()
        for each in self.zoom_buttons.values():
            each.setVisible(self.diagram.levels >= _READABLE_LEVELS)
        self._show_caption(snapshot)

    def _show_caption(self, snapshot: Snapshot) -> None:
        focus = snapshot.focus
        if focus.trial is not None:
            self.caption.setText(focus.trial.caption, "edited")
        elif focus.selection is not None:
            self.caption.setText(
                f"{focus.selection.count:,} rows highlighted: {focus.selection.label}", "text"
            )
        elif self.diagram.levels > _READABLE_LEVELS:
            self.caption.setText(
                f"depth {self.diagram.levels - 1}: scroll to zoom, drag to pan", "muted"
            )
        elif snapshot.stage == 0:
            self.caption.setText("")
        else:
            asked = np.unique(snapshot.tree.feature[snapshot.tree.left >= 0])
            notes = [marker_note(snapshot.model.features[feature] for feature in asked)]
            notes += [] if snapshot.summary.train is None else [_fitted_to(snapshot)]
            self.caption.setText(" · ".join(filter(None, notes)), "muted")

    def animate(self) -> None:
        self.diagram.move_row_marker()

"""The tree inspector: every split and leaf of the tree that this stage added."""

import numpy as np

from gbviz.explain.fitted import fits_signs, fitted_phrase, leaf_rule
from gbviz.explain.rules import marker_note, part_names, tree_name
from gbviz.gui import theme
from gbviz.gui.canvas import elided
from gbviz.gui.hub import Hub
from gbviz.gui.view import View
from gbviz.gui.views.tree.board import TreeBoard
from gbviz.gui.views.tree.strip import TreeStrip
from gbviz.gui.widgets import Choice, button, column
from gbviz.state.moment import Moment

_READABLE_LEVELS = 4
_TITLE_PIXELS = 230


def _fitted_to(moment: Moment) -> str:
    model = moment.model
    notes = [f"fitted to {fitted_phrase(model, moment.sign, not model.target.classes)}"]
    notes += [leaf_rule(model)] * fits_signs(model)
    return "; ".join(notes + ["dots are a sample"] * moment.history.is_sampled)


class TreeView(View):
    name = "tree"

    def __init__(self, hub: Hub) -> None:
        super().__init__(hub, "Tree")
        self.board, self.strip = TreeBoard(self), TreeStrip(self)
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
                "Path", self.board.show_path, "Zoom to the followed row's path", "quiet"
            ),
            "out": button(
                "−", lambda: self.board.zoom_by(1 / 1.6), "Zoom out (or scroll)", "quiet"
            ),
            "in": button(
                "+", lambda: self.board.zoom_by(1.6), "Zoom in (or scroll); drag to pan", "quiet"
            ),
            "all": button("All", self.board.show_all, "Show the whole tree", "quiet"),
        }
        self.add_controls(self.part, *self.zoom_buttons.values(), self.fit_button)
        self.set_body(column((self.board, 1), self.strip, spacing=3))

    def refresh(self, moment: Moment) -> None:
        model, tree = moment.model, moment.tree_index
        title = "First guess" if tree is None else tree_name(model, tree)
        self.title.setText(elided(title, theme.px(_TITLE_PIXELS), bold=True))
        self.title.setMinimumWidth(self.title.fontMetrics().horizontalAdvance("Tree 000"))
        self.part.setVisible(model.trees_per_round > 1)
        if model.trees_per_round > 1:
            self.part.set_options(dict(enumerate(part_names(model))))
            self.part.show_value(moment.focus.part)
        if self.is_new("picture", moment.run, moment.focus, self.fit_button.isChecked()):
            self.board.show_moment(moment, self.fit_button.isChecked())
        if self.is_new("run", moment.run):
            self.strip.show_run(moment)
        self.strip.update()
        for each in self.zoom_buttons.values():
            each.setVisible(self.board.levels >= _READABLE_LEVELS)
        self._show_caption(moment)

    def _show_caption(self, moment: Moment) -> None:
        focus = moment.focus
        if focus.trial is not None:
            self.caption.setText(focus.trial.caption, "edited")
        elif focus.selection is not None:
            self.caption.setText(
                f"{focus.selection.count:,} rows highlighted: {focus.selection.label}", "text"
            )
        elif self.board.levels > _READABLE_LEVELS:
            self.caption.setText(
                f"depth {self.board.levels - 1}: scroll to zoom, drag to pan", "muted"
            )
        elif moment.stage == 0:
            self.caption.setText("")
        else:
            asked = np.unique(moment.tree.feature[moment.tree.left >= 0])
            notes = [marker_note(moment.model.features[feature] for feature in asked)]
            notes += [] if moment.summary.train is None else [_fitted_to(moment)]
            self.caption.setText(" · ".join(filter(None, notes)), "muted")

    def animate(self) -> None:
        self.board.move_traveller()

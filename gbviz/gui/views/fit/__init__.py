"""The Fit tab: the model before a tree, the tree, and the model after it, over the data."""

from functools import partial
from typing import Any

import numpy as np
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QGridLayout

from gbviz.explain.importances import importances
from gbviz.explain.rules import part_names
from gbviz.explain.surface_step import corrects
from gbviz.gui import theme
from gbviz.gui.hub import Hub
from gbviz.gui.view import View
from gbviz.gui.views.fit import words
from gbviz.gui.views.fit.brush import Brush
from gbviz.gui.views.fit.panel import Panel
from gbviz.gui.views.fit.picture import Picture, make_picture
from gbviz.gui.widgets import Choice, Line, button, column, label, row, tip_text
from gbviz.io.builtin import BUILTINS, TOYS
from gbviz.model.settings import SPECS
from gbviz.state.moment import Moment


class FitView(View):
    name = "fit"

    def __init__(self, hub: Hub) -> None:
        super().__init__(hub, "Fit")
        self.panels = [Panel(hub, "before"), Panel(hub, "tree"), Panel(hub, "after")]
        self.before, self.tree, self.after = self.panels
        self.picture: Picture | None = None
        self._job = self.session.jobs.new()
        self._offered: object = None
        self._pair: tuple[int, int | None] = 0, None
        self.across, self.up = Choice("Feature across"), Choice("Feature upwards")
        self.across.chosen.connect(lambda feature: self.session.look(feature=feature))
        self.part = Choice("Which tree of this round")
        self.part.chosen.connect(lambda part: self.session.look(part=part))
        self.brush = Brush(hub, self.panels)
        losses = {key: f"{text} loss" for key, text in SPECS["loss"].words.items()}
        self.loss = Choice("Loss", losses, "Drag one point far away, then try another loss")
        self.loss.chosen.connect(self._choose_loss)
        self.fit_button = button(
            "Fit axes", self._show, "Fit the residuals' scale to this tree", "quiet"
        )
        self.fit_button.setCheckable(True)
        self.model_button = button(
            "Model only", self._show, "Give all the room to the model after this tree", "quiet"
        )
        self.model_button.setCheckable(True)
        toys = {key: each.title for key, each in BUILTINS.items() if each.group == TOYS}
        self.toys = Choice("Toy data", {None: "Paint on toy data…", **toys})
        self.toys.chosen.connect(self._choose_toy)
        self.add_controls(self.brush, self.loss, self.across, self.up, self.part)
        self.add_controls(self.fit_button, self.model_button, self.toys)
        self.footnote = Line(size=0.92)
        self._grid = QGridLayout()
        self._grid.setHorizontalSpacing(10)
        self._grid.setVerticalSpacing(2)
        self._arrange(is_map=False, model_only=False)
        self.hint = label("", "muted")
        self.hint.setProperty("in_figures", False)
        foot = row((self.footnote, 1), self.hint, spacing=12)
        self.set_body(column((self._grid, 1), foot, spacing=2))
        self.up.chosen.connect(self.catch_up)
        self.brush.tool.chosen.connect(self._show)
        for panel in self.panels:
            panel.clicked.connect(partial(self._follow, panel))

    def show_model_only(self, alone: bool) -> None:
        self.model_button.setChecked(alone)
        self._show()

    def refresh(self, moment: Moment) -> None:
        features, painting = self._features(moment), self.brush.is_at_work(self.picture)
        # One at a time, each to its end: cancelling at every frame would let no picture through.
        if self._job.busy or (painting and not moment.run.finished):
            return
        if self.is_new("picture", moment, features, painting, self.hub.controls_shown):
            work = partial(make_picture, moment, features, self.picture, painting)
            self._job.start(work, self._take, on_done=self.catch_up)
        if self.picture is None:
            self.caption.setText("Drawing…")
            for control in (self.brush, self.loss, self.across, self.up, self.part):
                control.hide()

    def animate(self) -> None:
        if self.picture is not None and not self.picture.is_map:
            self.after.redraw()

    def hideEvent(self, event: QHideEvent) -> None:
        self.brush.lift()
        self.brush.stroke = None
        self._job.cancel()
        self.forget("picture")

    def _features(self, moment: Moment) -> tuple[int, ...]:
        """Across is the feature that other views focus on, or else the most important."""
        features = moment.model.features
        if (features, moment.model.target) != self._offered:
            self._offered = features, moment.model.target
            self.across.set_options({n: f"→ {each.name}" for n, each in enumerate(features)})
            ups = {n: f"↑ {each.name}" for n, each in enumerate(features)}
            self.up.set_options({None: f"↑ {moment.model.target.name}", **ups})
            order = np.arange(len(features))
            if len(features) > 2:
                order = np.argsort(-importances(moment.model).to_numpy(), kind="stable")
            is_map = len(features) == 2 or (len(features) > 2 and moment.model.target.classes)
            self.across.show_value(int(order[0]))
            self.up.show_value(int(order[1]) if is_map else None)
            self._pair = self.across.value, self.up.value
        across = self.across.value if moment.focus.feature is None else moment.focus.feature
        up = self.up.value
        if across == up:  # choosing the other axis's feature turns the map over
            up = None if across == self._pair[0] else self._pair[0]
        self._pair = across, up
        self.across.show_value(across)
        self.up.show_value(up)
        return (across,) if up is None else (across, up)

    def _take(self, picture: Picture) -> None:
        self.picture = picture
        self._show()

    def _show(self, *_: object) -> None:
        if (picture := self.picture) is None:
            return
        model_only = self.model_button.isChecked()
        if self.is_new("layout", picture.is_map, model_only):
            self._arrange(picture.is_map, model_only)
        for panel in self.panels:
            panel.show_picture(picture, self.fit_button.isChecked())
        self.brush.show_picture(picture)
        self.caption.setText(words.caption(picture))
        self.footnote.setText(words.footnote(picture, model_only))
        self.hint.setText(self.brush.hint)
        self.hint.setVisible(self.hub.controls_shown and self.brush.is_offered)
        self._show_controls(picture)

    def _show_controls(self, picture: Picture) -> None:
        model, document = picture.moment.model, self.session.document
        for choice in (self.across, self.up):
            choice.setVisible(len(model.features) > 1)
            choice.setFixedWidth(theme.px(150 if len(model.features) > 2 else 84))
        self.loss.setVisible(
            self.brush.is_offered and document.settings.applies("loss", document.task)
        )
        self.loss.show_value(document.settings.loss)
        self.fit_button.setVisible(corrects(model) and not self.model_button.isChecked())
        self.toys.setToolTip(tip_text(self.brush.hint))
        self.part.setVisible(model.trees_per_round > 1)
        if model.trees_per_round > 1:
            self.part.set_options(dict(enumerate(part_names(model))))
            self.part.show_value(picture.moment.focus.part)

    def _arrange(self, is_map: bool, model_only: bool) -> None:
        """Curves stand over each other; maps leave the most room to the last, to paint on."""
        for line, panel in enumerate(self.panels):
            self._grid.removeWidget(panel.holder)
            beside = is_map and panel is self.after
            self._grid.addWidget(panel.holder, *((0, 1, 2, 1) if beside else (line, 0, 1, 1)))
            panel.holder.setHidden(model_only and panel is not self.after)
            panel.align_with()
        if not model_only:
            self.before.align_with(self.tree, *([] if is_map else [self.after]))
        shares = (13, 16, 0) if is_map else (0, 0, 1) if model_only else (10, 10, 14)
        for line, share in enumerate(shares):
            self._grid.setRowStretch(line, share)
        self._grid.setColumnStretch(0, 0 if is_map and model_only else 4)
        self._grid.setColumnStretch(1, 6 * is_map)

    def _follow(self, panel: Panel, x: float, y: float) -> None:
        picture, run = self.picture, self.session.run
        if (self.brush.is_painting and panel is not self.tree) or picture is None or run is None:
            return
        if picture.moment.data is run.data and (dot := panel.dot_at(x, y)) is not None:
            self.session.look(row=run.history.sample[dot])

    def _choose_loss(self, loss: str) -> None:
        self.session.change(self.session.document.with_setting("loss", loss), "Change loss")

    def _choose_toy(self, key: str | None) -> None:
        self.toys.show_value(None)
        window: Any = self.window()
        window.panel.data.picker.chosen.emit(key)  # which asks before it drops painted data


build = FitView

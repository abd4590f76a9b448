"""The card that holds the three panels, the painting tools and the choice of features."""

from functools import partial

from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QGridLayout

from gbviz.explain.effects.importances import by_importance
from gbviz.explain.effects.surface import is_too_fine
from gbviz.gui import theme
from gbviz.gui.controller import Controller
from gbviz.gui.view import View
from gbviz.gui.views.fit.round import captions
from gbviz.gui.views.fit.round.brush import Brush
from gbviz.gui.views.fit.round.panel import Panel
from gbviz.gui.views.fit.round.picture import FitPicture, PictureMaker
from gbviz.gui.widgets.controls import Choice, button
from gbviz.gui.widgets.labels import label, tip_text
from gbviz.gui.widgets.layout import column, row
from gbviz.io.builtin import BUILTINS, TOYS
from gbviz.model.settings import SPECS
from gbviz.state.jobs.job import FINISH
from gbviz.state.snapshot import Snapshot


class FitView(View):
    name = "fit"

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller, "Fit")
        self.panels = [
            Panel(controller, "before"),
            Panel(controller, "tree"),
            Panel(controller, "after"),
        ]
        self.before, self.tree, self.after = self.panels
        self.picture: FitPicture | None = None
        # Painting changes the data at every move, so a picture must outlast its data.
        self._job, self._maker = self.new_job(FINISH, scope=lambda: None), PictureMaker()
        self._offered: object = None
        self._pair: tuple[int, int | None] = 0, None
        self.across, self.up = Choice("Feature across"), Choice("Feature upwards")
        self.across.chosen.connect(lambda feature: self.session.look(feature=feature))
        self.part = Choice("Which tree of this round")
        self.part.chosen.connect(lambda part: self.session.look(part=part))
        self.brush = Brush(controller, self.panels)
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
        self.footnote = label("", "muted", wrap=True)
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

    def refresh(self, snapshot: Snapshot) -> None:
        features, painting = self._features(snapshot), self.brush.is_stroke_pending(self.picture)
        if painting and not snapshot.run.finished:
            return
        work = partial(self._maker.make, snapshot, features, painting)
        key = snapshot, features, painting, self.controller.controls_shown
        self._job.start(work, self._take, on_done=self.catch_up, key=key)
        if self.picture is None:
            self.caption.setText("Drawing…")
            for control in (self.brush, self.loss, self.across, self.up, self.part):
                control.hide()

    def animate(self) -> None:
        if self.picture is not None and not self.picture.is_map:
            self.after.redraw()

    def hideEvent(self, event: QHideEvent) -> None:
        self.brush.end_stroke()
        self.brush.stroke = None
        super().hideEvent(event)

    def _features(self, snapshot: Snapshot) -> tuple[int, ...]:
        """Across is the feature that other views focus on, or else the most important."""
        features, names = snapshot.model.features, snapshot.display.learnt_features
        if (features, snapshot.model.target) != self._offered:
            self._offered = features, snapshot.model.target
            self.across.set_options({n: f"→ {name}" for n, name in names.items()})
            ups = {n: f"↑ {name}" for n, name in names.items()}
            self.up.set_options({None: f"↑ {snapshot.display.target.name}", **ups})
            order = list(names)
            if len(names) > 2:
                order = by_importance(snapshot.model)
            is_map = len(names) == 2 or (len(names) > 2 and snapshot.display.class_names)
            self.across.show_value(order[0])
            self.up.show_value(order[1] if is_map else None)
            self._pair = self.across.value, self.up.value
        across = snapshot.focus.feature if snapshot.focus.feature in names else self.across.value
        up = self.up.value
        if across == up:  # choosing the other axis's feature turns the map over
            up = None if across == self._pair[0] else self._pair[0]
        if up is not None and is_too_fine(snapshot.model, (across, up)):
            pair = f"{features[across].name} and {features[up].name}"
            self.controller.say(f"{pair} have too many categories for a map.")
            up = None
        self._pair = across, up
        self.across.show_value(across)
        self.up.show_value(up)
        return (across,) if up is None else (across, up)

    def _take(self, picture: FitPicture) -> None:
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
        self.caption.setText(captions.caption(picture))
        self.footnote.setText(captions.footnote(picture, model_only))
        self.hint.setText(self.brush.hint)
        self.hint.setVisible(self.controller.controls_shown and self.brush.is_offered)
        self._show_controls(picture)

    def _show_controls(self, picture: FitPicture) -> None:
        model, document = picture.snapshot.model, self.session.document
        count = len(picture.snapshot.display.learnt_features)
        for choice in (self.across, self.up):
            choice.setVisible(count > 1)
            choice.setFixedWidth(theme.px(150 if count > 2 else 84))
        self.loss.setVisible(
            self.brush.is_offered and document.settings.applies("loss", document.task)
        )
        self.loss.show_value(document.settings.loss)
        self.fit_button.setVisible(
            picture.snapshot.display.trees_are_increments and not self.model_button.isChecked()
        )
        self.toys.setVisible(not picture.snapshot.display.is_imported)
        self.toys.setToolTip(tip_text(self.brush.hint))
        self.part.setVisible(model.trees_per_round > 1)
        if model.trees_per_round > 1:
            self.part.set_options(dict(enumerate(picture.snapshot.display.part_names)))
            self.part.show_value(picture.snapshot.focus.part)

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
        if picture.snapshot.data is run.data and (dot := panel.dot_at(x, y)) is not None:
            self.session.look(row=run.history.sample[dot])

    def _choose_loss(self, loss: str) -> None:
        with self.controller.reporting():
            self.session.change(self.session.document.with_setting("loss", loss), "Change loss")
        self.loss.show_value(self.session.document.settings.loss)  # the old one, if it was refused

    def _choose_toy(self, key: str | None) -> None:
        self.toys.show_value(None)
        self.controller.builtin_requested.emit(key)

"""The card that holds the large picture, with its beats above and its tools below."""

from functools import partial

from PySide6.QtGui import QHideEvent

from gbviz.explain.stages.beat import Beat
from gbviz.gui.controller import Controller
from gbviz.gui.view import View
from gbviz.gui.views.fit.colors import ColorScale
from gbviz.gui.views.fit.feature_choice import FeatureChoice
from gbviz.gui.views.fit.round import captions
from gbviz.gui.views.fit.round.beats import BeatBar, beat_names
from gbviz.gui.views.fit.round.brush import Brush
from gbviz.gui.views.fit.round.fan import Fan, FanMaker
from gbviz.gui.views.fit.round.frames import correction_scale
from gbviz.gui.views.fit.round.heading import Heading
from gbviz.gui.views.fit.round.panel import Panel
from gbviz.gui.views.fit.round.picture import FitPicture, Framing, PictureMaker
from gbviz.gui.widgets.controls import Choice, button
from gbviz.gui.widgets.labels import Line, label, tip_text
from gbviz.gui.widgets.layout import column, holding, row
from gbviz.io.builtin import BUILTINS, TOYS
from gbviz.model.data.features import Kind
from gbviz.state.fan import FITS, has_fresh_samples, why_no_fan
from gbviz.state.jobs.job import FINISH
from gbviz.state.snapshot import Snapshot

_ZOOMED_OUT, _MOST_REACH = 2.2, 4.0  # times the range of the data


class FitView(View):
    name = "fit"

    def __init__(self, controller: Controller, features: FeatureChoice) -> None:
        super().__init__(controller, "Fit")
        self.picture: FitPicture | None = None
        self.features, self.panel = features, Panel(controller)
        # Painting changes the data at every move, so a picture must outlast its data.
        self._job, self._maker = self.new_job(FINISH, scope=lambda: None), PictureMaker()
        self._fan_job, self._fan_maker = self.new_job(FINISH), FanMaker()
        self._reach, self._model_only = 1.0, False
        self.beats = BeatBar(controller)
        self.heading.insertWidget(0, self.beats, 1)
        toys = {key: each.title for key, each in BUILTINS.items() if each.group == TOYS}
        self.toys = Choice("Toy data", {None: "Toy data…", **toys})
        self.toys.chosen.connect(self._choose_toy)
        self.add_controls(self.toys)
        self.sentence, self.footnote = Heading(), label("", "muted", wrap=True)
        self.brush, self.hint = Brush(controller, self.panel), Line()
        self.part = Choice("Which tree of this round")
        self.part.chosen.connect(lambda part: self.session.look(part=part))
        refit = f"Fit the same settings to {FITS} other samples, to see how much the model varies"
        self.fan_button = button("Refit on fresh samples", self.catch_up, refit, "quiet")
        beyond = "See what the model predicts beyond the data (or turn the wheel)"
        self.out_button = button(
            "Zoom out", lambda: self.zoom_out(self.out_button.isChecked()), beyond, "quiet"
        )
        for each in (self.fan_button, self.out_button):
            each.setCheckable(True)
        tools = (
            self.brush,
            (self.hint, 1),
            (features, 99),
            self.part,
            self.fan_button,
            self.out_button,
        )
        self._tools = holding(row(*tools, spacing=4))
        self._tools.setProperty("in_figures", False)
        self.set_body(column(self.sentence, (self.panel, 1), self.footnote, self._tools, spacing=2))
        self.brush.tool.chosen.connect(self._show)
        self.panel.clicked.connect(self._follow)
        self.panel.widened.connect(lambda factor: self._set_reach(self._reach * factor))
        self.panel.double_clicked.connect(self._zoom_back)

    def show_model_only(self, alone: bool) -> None:
        """Give the tab to the model, without the beats of its last round."""
        self._model_only = alone
        if alone != self.is_maximised:
            self.toggle_maximised()
        self.catch_up()

    def show_beat(self, beat: Beat) -> None:
        self.controller.playback.go_to_beat(beat)

    def show_fan(self, shown: bool) -> None:
        self.fan_button.setChecked(shown)
        self.catch_up()

    def zoom_out(self, out: bool) -> None:
        self._set_reach(_ZOOMED_OUT if out else 1.0)

    def refresh(self, snapshot: Snapshot) -> None:
        if self.fan_button.isChecked() and (reason := why_no_fan(snapshot.run)):
            self.fan_button.setChecked(False)
            self.controller.say(reason)
        has_beats = not (self._model_only or self.fan_button.isChecked())
        self._show_beats(snapshot, has_beats)
        features = self.features.features(snapshot)
        painting = self.brush.is_stroke_pending(self.picture)
        if painting and not snapshot.run.finished:
            return
        framing = Framing(features, self._reach, painting, has_beats)
        work = partial(self._maker.make, snapshot, framing)
        key = snapshot, framing, self.controller.controls_shown
        self._job.start(work, self._take, on_done=self.catch_up, key=key)
        self._tools.setVisible(self.picture is not None and self.controller.controls_shown)
        self._refresh_fan()

    def animate(self) -> None:
        self.panel.animate()

    def hideEvent(self, event: QHideEvent) -> None:
        self.brush.end_stroke()
        self.brush.stroke = None
        self.controller.playback.beats = ()
        super().hideEvent(event)

    def _show_beats(self, snapshot: Snapshot, has_beats: bool) -> None:
        names = beat_names(snapshot)
        self.controller.playback.beats = tuple(names) * has_beats
        self.beats.show_beats(names, snapshot.focus.beat if snapshot.stage else None)
        self.beats.setVisible(has_beats)
        for part in (self.title, self.caption):
            part.setVisible(not has_beats)
        if not (has_beats and snapshot.focus.beat in names):
            self.session.look(beat=Beat.ADD)

    def _refresh_fan(self) -> None:
        picture = self.picture
        if not self.fan_button.isChecked():
            self._fan_job.cancel()
            self.panel.fan = None
        elif picture and picture.snapshot.run is self.session.run and picture.snapshot.run.finished:
            key = picture.surface, picture.snapshot.stage, picture.shown_class
            self._fan_job.start(partial(self._fan_maker.make, picture), self._take_fan, key=key)

    def _take(self, picture: FitPicture) -> None:
        self.picture = picture
        self.panel.show_picture(picture)
        self._show()

    def _take_fan(self, fan: Fan) -> None:
        self.panel.fan = fan
        self.panel.redraw()
        self._show()

    def _show(self, *_: object) -> None:
        if (picture := self.picture) is None:
            return
        key: ColorScale | tuple[str, ...] = picture.classes
        if picture.is_map and not picture.classes:
            shows_tree = picture.shows_correction
            key = correction_scale(picture) if shows_tree else ColorScale(picture.limits.values)
            key = () if shows_tree and picture.snapshot.focus.hides_answers else key
        if self.fan_button.isChecked():
            self.sentence.show_text(*captions.fan_heading(picture, self.panel.fan), key)
        else:
            self.sentence.show_text(*captions.heading(picture), key)
        self.brush.show_picture(picture)
        self.caption.setText(captions.caption(picture))
        self.footnote.setText(captions.footnote(picture, self.fan_button.isChecked()))
        self.footnote.setHidden(not self.footnote.text())
        self.hint.setText(self.brush.hint * (self.brush.is_offered and not picture.is_map))
        self._show_controls(picture)

    def _show_controls(self, picture: FitPicture) -> None:
        snapshot, model = picture.snapshot, picture.snapshot.model
        for each in (self.toys, self.fan_button):
            each.setVisible(not snapshot.display.is_imported)
        self.toys.setToolTip(tip_text(self.brush.hint))
        is_fresh = has_fresh_samples(snapshot.run.document.source)
        self.fan_button.setText("Refit on fresh samples" if is_fresh else "Refit on resamples")
        kinds = {model.features[feature].kind for feature in picture.features}
        self.out_button.setVisible(kinds != {Kind.CATEGORY})
        self.part.setVisible(model.trees_per_round > 1)
        if model.trees_per_round > 1:
            self.part.set_options(dict(enumerate(snapshot.display.part_names)))
            self.part.show_value(snapshot.focus.part)

    def _set_reach(self, reach: float) -> None:
        self._reach = min(reach, _MOST_REACH) if reach > 1.01 else 1.0
        self.out_button.setChecked(self._reach > 1)
        self.catch_up()

    def _zoom_back(self, *_: float) -> None:
        if not self.brush.is_painting:
            self._set_reach(1)

    def _follow(self, x: float, y: float) -> None:
        picture, run = self.picture, self.session.run
        if self.brush.is_painting or picture is None or run is None:
            return
        if picture.snapshot.data is run.data and (dot := self.panel.dot_at(x, y)) is not None:
            self.session.look(row=run.history.sample[dot])

    def _choose_toy(self, key: str | None) -> None:
        self.toys.show_value(None)
        self.controller.builtin_requested.emit(key)

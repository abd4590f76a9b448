"""The row of buttons for a round's beats, and what each method calls them."""

from functools import partial

from PySide6.QtCore import QSize
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from gbviz.explain.stages.beat import Beat
from gbviz.gui import theme
from gbviz.gui.controller import Controller
from gbviz.gui.plotting.text import text_width
from gbviz.gui.widgets.controls import button
from gbviz.gui.widgets.icons import set_icon
from gbviz.gui.widgets.labels import describe, set_role
from gbviz.gui.widgets.layout import STRETCH, row
from gbviz.state.snapshot import Snapshot
from gbviz.text.display.names import rate_text

_BUTTON_PIXELS, _PLAY_PIXELS = 36, 34  # what a button takes beside its name


def beat_names(snapshot: Snapshot) -> dict[Beat, str]:
    """The beats that this model's rounds have. A name's first word can stand for it."""
    display = snapshot.display
    if not display.trees_are_increments:
        if display.reweights_rows:
            names = "Weigh the rows", "Fit a tree to them", "Score the tree", "Add its vote"
            return dict(zip(Beat, names, strict=True))
        first = "Start from the model" if display.is_imported else "Draw the rows"
        return {Beat.MEASURE: first, Beat.FIT: "Fit a tree", Beat.ADD: "Add it to the others"}
    names_of = {Beat.MEASURE: "Measure the misses", Beat.FIT: "Fit a tree to them"}
    if snapshot.data.y is None or not display.is_boosted:
        names_of = {Beat.MEASURE: "Start from the model", Beat.FIT: "Fit a tree"}
    if not display.leaves_hold_steps and (rate := display.rate_of(snapshot.tree_index or 0)):
        is_flipped = display.as_residuals(rate) * snapshot.sign < 0
        names_of[Beat.SHRINK] = (
            "Shrink and flip it" if is_flipped else f"Shrink it by {rate_text(rate)}"
        )
    return names_of | {Beat.ADD: "Add it"}


class BeatBar(QWidget):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._playback = playback = controller.playback
        self._names: dict[Beat, str] = {}
        self._current: Beat | None = None
        self.buttons = {beat: button("", partial(playback.go_to_beat, beat)) for beat in Beat}
        self.play_button = button("", self._play, "Play the rounds beat by beat", "quiet")
        self.setLayout(row(*self.buttons.values(), self.play_button, STRETCH, spacing=4))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        controller.restyled.connect(self._name_buttons)

    def show_beats(self, names: dict[Beat, str], current: Beat | None) -> None:
        set_icon(self.play_button, "pause" if self._playback.playing else "play", "control")
        if (names, current) != (self._names, self._current):
            self._names, self._current = names, current
            for beat, each in self.buttons.items():
                each.setVisible(beat in names)
                set_role(each, "primary" if beat is current else "")
            self._name_buttons()

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._name_buttons()

    def _name_buttons(self) -> None:
        """In full, or else by their first words, or else by number; as the room allows."""
        names = list(self._names.values())
        room = self.width() - theme.px(_BUTTON_PIXELS * len(names) + _PLAY_PIXELS)
        wordings = names, [name.split()[0] for name in names], [""] * len(names)
        shown = next(
            (each for each in wordings if sum(map(text_width, each)) <= room), wordings[-1]
        )
        for number, (beat, text) in enumerate(zip(self._names, shown, strict=True), 1):
            self.buttons[beat].setText(f"{number}  {text}".strip())
            describe(self.buttons[beat], self._names[beat], f"{self._names[beat]} (← and →)")

    def _play(self) -> None:
        if self._playback.playing:
            self._playback.play(False)
        else:
            self._playback.play_beats()

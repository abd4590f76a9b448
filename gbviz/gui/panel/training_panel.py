"""The training panel: data, settings, buttons and scores."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QFrame, QScrollArea

from gbviz.gui import theme
from gbviz.gui.controller import Controller
from gbviz.gui.panel.data import DataSection
from gbviz.gui.panel.scores import ScoreTable
from gbviz.gui.panel.settings import SettingsSection
from gbviz.gui.widgets.controls import button
from gbviz.gui.widgets.icons import set_icon
from gbviz.gui.widgets.labels import describe, label
from gbviz.gui.widgets.layout import STRETCH, column, holding, row
from gbviz.model.settings import bins_for


class TrainingPanel(QFrame):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self.setObjectName("card")
        self._controller, self._session = controller, controller.session
        self.data = DataSection(controller)
        self.settings = SettingsSection(controller)
        self.scores = ScoreTable(controller)
        self.notes = label("", "muted", wrap=True)
        self.train_button = button(
            "Train", controller.train, "Train from the first tree, and watch", "primary"
        )
        self.add_button = button(
            "Add one tree", controller.add_tree, "Grow one more tree, and show it"
        )
        self.pause_button = button("", controller.toggle_pause, "Pause or resume", "icon")
        self.stop_button = button("", controller.stop, "Stop, and keep the trees so far", "icon")
        set_icon(self.stop_button, "stop", "text")
        self.live = QCheckBox("Retrain as I change settings")
        self.live.setChecked(True)
        self.live.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        describe(self.live, self.live.text(), "When off, a change waits for the Train button")
        self.live.toggled.connect(lambda live: setattr(self._session, "live", live))
        self.settings.more_layout.addWidget(self.live)

        upper = column(self.data, self.settings, self.notes, STRETCH, spacing=10)
        upper.setContentsMargins(10, 0, 10, 0)
        scroll = QScrollArea(widgetResizable=True)
        scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroll.setWidget(holding(upper))
        self._buttons = holding(
            row(self.train_button, self.pause_button, self.stop_button, self.add_button, spacing=3)
        )
        lower = column(self._buttons, self.scores, spacing=8)
        lower.setContentsMargins(10, 0, 10, 0)
        layout = column((scroll, 1), lower)
        layout.setContentsMargins(0, 6, 0, 8)
        self.setLayout(layout)
        controller.changed.connect(self._refresh)
        controller.restyled.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        self.setMinimumWidth(theme.px(232))
        run, document = self._session.run, self._session.document
        notes = list(run.model.notes) if run else []
        if run and run.display.provenance:
            notes.insert(0, run.display.provenance)
        elif run and not self._session.is_current and not self._session.busy:
            notes.insert(0, "The settings have changed. Press Train to use them.")
        elif bins := bins_for(document.settings, document.source.dataset.n_train):
            notes.insert(0, f"Thresholds come from {bins} bins per feature.")
        self.notes.setText("\n".join(notes))
        self.notes.setVisible(bool(notes))
        self.settings.setVisible(document.imported is None)
        self._buttons.setVisible(document.imported is None)
        is_single = run is None or run.model.trees_per_round == 1
        self.add_button.setText("Add one tree" if is_single else "Add a round")
        training = self._session.training
        set_icon(self.pause_button, "play" if training.paused else "pause", "text")
        for each in (self.pause_button, self.stop_button):
            each.setEnabled(self._controller.is_running)

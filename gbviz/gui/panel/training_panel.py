"""The training panel: data, settings, buttons and scores."""

from PySide6.QtCore import QCoreApplication, QEvent, QPoint, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QCheckBox, QFrame, QScrollArea

from gbviz.gui import theme
from gbviz.gui.controller import Controller
from gbviz.gui.panel.data import DataSection
from gbviz.gui.panel.imported import ImportedSection
from gbviz.gui.panel.row_check import RowCheckSection
from gbviz.gui.panel.scores import ScoreTable
from gbviz.gui.panel.settings import SettingsSection
from gbviz.gui.widgets.controls import button
from gbviz.gui.widgets.icons import set_icon
from gbviz.gui.widgets.labels import describe, label
from gbviz.gui.widgets.layout import STRETCH, column, holding, row
from gbviz.model.settings import bins_for
from gbviz.state.fitting_settings import offset_advice

_LEAST_HEIGHT_FOR_SCORES = 490


class TrainingPanel(QFrame):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self.setObjectName("card")
        self._controller, self._session = controller, controller.session
        self.data = DataSection(controller)
        self.settings = SettingsSection(controller)
        self.row_check = RowCheckSection(controller)
        self.imported = ImportedSection(controller)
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

        self._upper = column(
            self.data, self.settings, self.row_check, self.imported, self.notes, STRETCH, spacing=10
        )
        self._upper.setContentsMargins(10, 0, 10, 0)
        self._scroll = QScrollArea(widgetResizable=True)
        self._scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._scroll.setWidget(holding(self._upper))
        self._buttons = holding(
            row(self.train_button, self.pause_button, self.stop_button, self.add_button, spacing=3)
        )
        self._results = holding(column(self._buttons, self.scores, spacing=8))
        self._lower = column(self._results)
        self._lower.setContentsMargins(10, 0, 10, 0)
        layout = column((self._scroll, 1), self._lower)
        layout.setContentsMargins(0, 6, 0, 8)
        self.setLayout(layout)
        controller.changed.connect(self._refresh)
        controller.restyled.connect(self._refresh)
        controller.ticked.connect(self._show_training_buttons)
        self.settings.opened.connect(self._reveal_more_settings)
        self._refresh()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """In a low panel the scores scroll with the rest, to leave room for the sliders."""
        wanted = self._upper if self.height() < theme.px(_LEAST_HEIGHT_FOR_SCORES) else self._lower
        if wanted.indexOf(self._results) < 0:
            wanted.addWidget(self._results)

    def _refresh(self) -> None:
        self.setMinimumWidth(theme.px(232))
        run, document = self._session.run, self._session.document
        notes = [*self._notes_on_settings(), *(run.model.notes if run else ())]
        self.notes.setText("\n".join(notes))
        self.notes.setVisible(bool(notes))
        self.settings.setVisible(document.imported is None)
        self._buttons.setVisible(document.imported is None)
        is_single = run is None or run.model.trees_per_round == 1
        self.add_button.setText("Add one tree" if is_single else "Add a round")
        self._show_training_buttons()

    def _notes_on_settings(self) -> list[str]:
        session, document = self._session, self._session.document
        if document.imported is not None:
            return []
        if session.run and not session.is_current and not session.busy:
            return ["The settings have changed. Press Train to use them."]
        bins = bins_for(document.settings, document.source.dataset.n_train)
        notes = [f"Thresholds come from {bins} bins per feature."] if bins else []
        return notes + offset_advice(document.settings, document.source.dataset)

    def _show_training_buttons(self) -> None:
        training = self._session.training
        is_running = self._session.run is not None and (training.is_slow or training.paused)
        set_icon(self.pause_button, "play" if training.paused else "pause", "text")
        for each in (self.pause_button, self.stop_button):
            each.setVisible(is_running and training.busy)

    def _reveal_more_settings(self) -> None:
        """Scroll until the settings that have just been opened are in sight."""
        QCoreApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
        content, heading = self._scroll.widget(), self.settings.more_button
        assert content is not None
        self._scroll.verticalScrollBar().setValue(heading.mapTo(content, QPoint()).y())

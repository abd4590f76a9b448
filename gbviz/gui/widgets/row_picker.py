"""Chooses the followed row: by number, by what it holds, or the best or worst at this stage."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtWidgets import QWidget

from gbviz.gui.controller import Controller
from gbviz.gui.widgets.controls import Choice, button
from gbviz.gui.widgets.fields import Field
from gbviz.gui.widgets.layout import row
from gbviz.gui.widgets.row_finder import RowFinder
from gbviz.model.setting_spec import SettingSpec
from gbviz.state.snapshot import Snapshot


class RowPicker(QWidget):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller, self._session = controller, controller.session
        self.part = Choice("Row to follow", {"train": "Training row"})
        self.part.chosen.connect(self._choose_part)
        self.number = Field(controller, "Row number", self._choose_number, "Rows count from 0", 58)
        self.best = button(
            "Best",
            partial(self._find, np.argmin),
            "Follow the row with the smallest error",
            "quiet",
        )
        self.worst = button(
            "Worst",
            partial(self._find, np.argmax),
            "Follow the row with the largest error",
            "quiet",
        )
        self.find_button = button(
            "Find…", self._open_finder, "Find a row by its ID, or by any column", "quiet"
        )
        self.finder: RowFinder | None = None
        buttons = row(self.best, self.worst, self.find_button, spacing=0)
        self.setLayout(row(self.part, self.number, buttons, spacing=4))

    def show_snapshot(self, snapshot: Snapshot) -> None:
        data, followed = snapshot.data, snapshot.followed.row
        first = f"{data.row_sets[0].capitalize()} row"
        parts = {"train": first, "test": "Test row", "typed": "Your values"}
        counts = {"train": data.n_train, "test": data.n_test, "typed": 1}
        self.part.set_options({key: text for key, text in parts.items() if counts[key]})
        self.part.show_value(
            "typed" if followed is None else "train" if followed < data.n_train else "test"
        )
        for field in (self.part, self.number):  # a row that goes by its ID needs the room
            field.setHidden(snapshot.focus.id_column is not None and followed is not None)
        self.number.setEnabled(followed is not None)
        self.number.show_text(
            "" if followed is None else str(followed - self._rows(snapshot).start)
        )
        for each in (self.best, self.worst):
            each.setVisible(snapshot.summary.train is not None)
        self.find_button.setVisible(data.n_rows > 0)

    def _open_finder(self) -> None:
        self.finder = self.finder or RowFinder(self._controller, self)
        self.finder.begin()

    def _rows(self, snapshot: Snapshot) -> slice:
        return snapshot.data.test if self.part.value == "test" else snapshot.data.train

    def _choose_part(self, part: str) -> None:
        if (snapshot := self._session.snapshot) is None:
            return
        if part == "typed":
            self._session.look(typed=tuple(snapshot.followed.x.tolist()))
        else:
            self._session.look(row=self._rows(snapshot).start)

    def _choose_number(self, text: str) -> None:
        if (snapshot := self._session.snapshot) is not None:
            rows = self._rows(snapshot)
            spec = SettingSpec("row", "The row number", "", int, (0, rows.stop - rows.start - 1))
            self._session.look(row=rows.start + spec.parse(text))

    def _find(self, pick: Callable[[np.ndarray], np.intp]) -> None:
        if (snapshot := self._session.snapshot) is not None:
            rows = self._rows(snapshot)
            self._session.find_rows(
                lambda: rows.start + pick(np.abs(snapshot.all_residuals()[rows])),
                lambda found: self._session.look(row=found),
            )

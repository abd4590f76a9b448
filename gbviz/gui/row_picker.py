"""Chooses the followed row: by number, or the best or worst at this stage."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtWidgets import QWidget

from gbviz.gui.fields import Field
from gbviz.gui.hub import Hub
from gbviz.gui.widgets import Choice, button, row
from gbviz.model.setting_spec import SettingSpec
from gbviz.state.moment import Moment


class RowPicker(QWidget):
    def __init__(self, hub: Hub) -> None:
        super().__init__()
        self._session = hub.session
        self.part = Choice("Row to follow", {"train": "Training row"})
        self.part.chosen.connect(self._choose_part)
        self.number = Field(hub, "Row number", self._choose_number, "Rows count from 0", 58)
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
        self.setLayout(row(self.part, self.number, self.best, self.worst, spacing=4))

    def show_moment(self, moment: Moment) -> None:
        data, followed = moment.data, moment.followed.row
        parts = {"train": "Training row", "test": "Test row", "typed": "Your values"}
        counts = {"train": data.n_train, "test": data.n_test, "typed": 1}
        self.part.set_options({key: text for key, text in parts.items() if counts[key]})
        self.part.show_value(
            "typed" if followed is None else "train" if followed < data.n_train else "test"
        )
        self.number.setEnabled(followed is not None)
        self.number.show_text("" if followed is None else str(followed - self._rows(moment).start))
        for each in (self.best, self.worst):
            each.setEnabled(moment.summary.train is not None)

    def _rows(self, moment: Moment) -> slice:
        return moment.data.test if self.part.value == "test" else moment.data.train

    def _choose_part(self, part: str) -> None:
        if (moment := self._session.moment) is None:
            return
        if part == "typed":
            self._session.look(typed=tuple(moment.followed.x.tolist()))
        else:
            self._session.look(row=self._rows(moment).start)

    def _choose_number(self, text: str) -> None:
        if (moment := self._session.moment) is not None:
            rows = self._rows(moment)
            spec = SettingSpec("row", "The row number", "", int, (0, rows.stop - rows.start - 1))
            self._session.look(row=rows.start + spec.parse(text))

    def _find(self, pick: Callable[[np.ndarray], np.intp]) -> None:
        if (moment := self._session.moment) is not None:
            rows = self._rows(moment)
            self._session.find_rows(
                lambda: rows.start + pick(np.abs(moment.all_residuals()[rows])),
                lambda found: self._session.look(row=found),
            )

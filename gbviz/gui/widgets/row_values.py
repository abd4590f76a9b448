"""The followed row's values. Typing over one follows your own values instead."""

from typing import Any

import numpy as np
import pandas as pd
from PySide6.QtCore import QAbstractTableModel, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractItemView, QWidget

from gbviz.gui import theme
from gbviz.gui.controller import Controller
from gbviz.gui.plotting.canvas import Canvas, pen
from gbviz.gui.plotting.text import text_width
from gbviz.gui.widgets.item_views import table_view
from gbviz.gui.widgets.labels import tip_text
from gbviz.gui.widgets.layout import column
from gbviz.io.builtin import image_shape
from gbviz.model.data.features import Feature, Kind, encode_column, offset_position, with_computed
from gbviz.state.snapshot import Snapshot
from gbviz.text.display import column_name
from gbviz.text.display.names import computed_from
from gbviz.text.numbers import missing_text, value_text
from gbviz.utils.errors import GbvizError

_ROLE = Qt.ItemDataRole
_DISPLAY, _EDIT, _TIP = int(_ROLE.DisplayRole), int(_ROLE.EditRole), int(_ROLE.ToolTipRole)
_COLOR, _ALIGNMENT = int(_ROLE.ForegroundRole), int(_ROLE.TextAlignmentRole)
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_LARGEST_LOG = 300  # well short of where exp overflows
_READ = Qt.ItemFlag.ItemIsEnabled
_WRITE = _READ | Qt.ItemFlag.ItemIsEditable | Qt.ItemFlag.ItemIsSelectable


def parse_value(feature: Feature, text: str) -> float:
    """What the user typed, encoded. Nothing, or "missing", is a missing value."""
    text = text.strip()
    if text in feature.categories:
        return float(feature.categories.index(text))
    if text.lower() in ("", "missing", "nan") and feature.fill is not None:
        return feature.fill
    if text.lower() in ("", "missing", "nan", missing_text(feature)):
        return np.nan
    if feature.kind is Kind.CATEGORY:
        known = ", ".join(feature.categories[:12])
        raise GbvizError(f"{feature.name!r} has no category {text!r}. It has {known}.")
    try:
        typed = text if feature.kind is Kind.DATE else float(text.replace("−", "-"))
        return float(encode_column(feature, pd.Series([typed]))[0])
    except ValueError:
        raise GbvizError(f"{feature.name!r} needs a {feature.kind}, not {text!r}.") from None


def _label(feature: Feature) -> str:
    """A long name loses its end, so an offset or a computed column says what it is first."""
    mark = "offset: " if feature.is_offset else "= " * (feature.formula is not None)
    return mark + feature.name


def _check_offset(name: str, offset: float, is_log: bool) -> None:
    if not np.isfinite(offset):
        raise GbvizError(f"The offset {name!r} is added to the score, so it needs a finite number.")
    if is_log and abs(offset) > _LARGEST_LOG:
        raise GbvizError(
            f"The offset {name!r} is a logarithm, and must lie within ±{_LARGEST_LOG}."
        )


class _ValueModel(QAbstractTableModel):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self.features: tuple[Feature, ...] = ()
        self.x = np.zeros(0)
        self.asked: set[int] = set()  # the features on the row's path in the shown tree
        self.has_log_link = False

    def rowCount(self, parent: Any = None) -> int:
        return len(self.features)

    def columnCount(self, parent: Any = None) -> int:
        return 2

    def flags(self, index: Any) -> Qt.ItemFlag:
        return _WRITE if index.column() and self.features[index.row()].formula is None else _READ

    def data(self, index: Any, role: int = _DISPLAY) -> Any:
        if role == _ALIGNMENT:
            return _RIGHT if index.column() else None
        if role not in (_DISPLAY, _EDIT, _TIP, _COLOR):
            return None
        place, colors = index.row(), theme.colors
        feature, value = self.features[place], self.x[place]
        if role == _COLOR:
            usual = colors.text if index.column() and feature.formula is None else colors.muted
            return theme.color(colors.followed if place in self.asked else usual)
        if role == _TIP:
            shown = f"{column_name(feature)} = {value_text(feature, value)}"
            hint = computed_from(self.features, place) or "Click the value to change it"
            return tip_text(f"{shown}\n{hint}")
        return (
            value_text(feature, value, 5 if role == _DISPLAY else None)
            if index.column()
            else _label(feature)
        )

    def setData(self, index: Any, value: Any, role: int = _EDIT) -> bool:
        with self._controller.reporting():
            x, feature = self.x.copy(), self.features[index.row()]
            x[index.row()] = parse_value(feature, str(value))
            x = with_computed(self.features, x[None])[0]
            if (at := offset_position(self.features)) is not None and x[at] != self.x[at]:
                _check_offset(self.features[at].name, x[at], self.has_log_link)
            if not np.array_equal(x, self.x, equal_nan=True):
                self._controller.session.look(typed=tuple(x.tolist()))
        return True


class _DigitImage(QWidget):
    """A row of pixels as its picture, with the pixels on its path outlined."""

    def __init__(self, values: _ValueModel) -> None:
        super().__init__()
        self._values = values
        self.setAccessibleName("The row as an image")

    def paintEvent(self, event: QPaintEvent) -> None:
        if (shape := image_shape(self._values.features)) is None:
            return
        side = min(self.width(), self.height()) - 4
        ink = np.nan_to_num(self._values.x).reshape(shape)
        darkness = np.clip(ink / max(ink.max(), 1), 0, 1)
        with QPainter(self) as painter:
            area = QRectF((self.width() - side) / 2, 2, side, side)
            canvas = Canvas(painter, area, (0, shape[1]), (shape[0], 0))
            canvas.cells(theme.tints(theme.colors.text, 0.04 + 0.8 * darkness))
            painter.setPen(pen(theme.colors.followed, 2.5))
            for line, place in (divmod(pixel, shape[1]) for pixel in self._values.asked):
                painter.drawRect(
                    QRectF(canvas.point(place, line), canvas.point(place + 1, line + 1))
                )


class RowValues(QWidget):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self.model = _ValueModel(controller)
        self.table = table_view("Values of the followed row", self.model)
        self.table.horizontalHeader().hide()
        self.table.horizontalHeader().setStretchLastSection(True)
        self.table.horizontalHeader().setMinimumSectionSize(20)
        self.table.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
        self.table.clicked.connect(lambda index: self._edit(index.siblingAtColumn(1)))
        self.image = _DigitImage(self.model)
        self.setLayout(column((self.image, 3), (self.table, 1), spacing=2))
        controller.restyled.connect(self._fit)

    def _edit(self, index: Any) -> None:
        if self.model.flags(index) == _WRITE:
            self.table.edit(index)

    def _fit(self) -> None:
        features = self.model.features
        self.image.setVisible(image_shape(features) is not None)
        widest = max((text_width(_label(feature)) for feature in features[:40]), default=0)
        names = round(min(widest + 12, theme.px(108)))
        self.table.setColumnWidth(0, names)
        self.table.setColumnWidth(1, theme.px(60))
        has_words = any(each.kind is not Kind.NUMBER or each.missing_range for each in features)
        self.setFixedWidth(names + theme.px(102 if has_words else 76))

    def show_snapshot(self, snapshot: Snapshot) -> None:
        model, features = self.model, snapshot.model.features
        model.has_log_link = snapshot.display.multiplies
        if features != model.features:
            model.beginResetModel()
            model.features, model.x = features, snapshot.followed.x
            model.endResetModel()
            self._fit()
        asked = (
            {int(snapshot.tree.feature[node]) for node in snapshot.path[:-1]}
            if snapshot.stage
            else set()
        )
        changed, is_other_row = asked ^ model.asked, snapshot.followed.x is not model.x
        model.x, model.asked = snapshot.followed.x, asked
        viewport = self.table.viewport()
        if is_other_row:
            viewport.update()
        for line in changed:
            top = self.table.rowViewportPosition(line)
            viewport.update(0, top, viewport.width(), self.table.rowHeight(line))
        if changed or is_other_row:
            self.image.update()

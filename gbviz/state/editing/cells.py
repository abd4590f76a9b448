"""Typing over the cells of a small table, and adding, deleting and naming. Each is one undo."""

from dataclasses import replace
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd

from gbviz.io.preparation.source import Source
from gbviz.io.tables.reading import quoted
from gbviz.model.data.features import Kind, category_name
from gbviz.model.settings import Settings
from gbviz.state.editing.rows import EDITED, is_made_by_hand, marked_name, rows_to_spare, with_rows
from gbviz.state.editing.typed_table import TOO_LARGE, Cells, checked_name, typed_number
from gbviz.state.fitting_settings import carried_over, check_loss
from gbviz.state.session import Session
from gbviz.text.worksheet.table import MOST_ROWS
from gbviz.utils.errors import GbvizError


class TableEdit:
    """One change to the document's table. Rows count as in its data set, training rows first.

    Bad input raises `GbvizError` before anything has changed.
    """

    def __init__(self, session: Session) -> None:
        if session.document.imported is not None:
            raise GbvizError("An imported model cannot be refitted, so its rows cannot be edited.")
        self._session, self._original = session, session.document.source
        data = self._data = self._original.dataset
        self._n_train, self._target = data.n_train, str(self._original.recipe.target)
        self._kinds = {feature.name: feature.kind for feature in data.features}
        self._kinds[self._target] = Kind.CATEGORY if data.target.classes else Kind.NUMBER
        encoded = {feature.name: data.X[:, at] for at, feature in enumerate(data.features)}
        encoded[self._target] = data.actual
        if data.weight_name is not None and data.weights is not None:
            self._kinds[data.weight_name], encoded[data.weight_name] = Kind.NUMBER, data.weights
        self._columns = {str(name): list(cells) for name, cells in self._original.cells().items()}
        for name, kind in self._kinds.items():  # as they were read, without units or markers
            if kind is Kind.NUMBER:
                self._columns[name] = encoded[name].tolist()
            elif kind is Kind.DATE:
                self._columns[name] = list(pd.to_datetime(encoded[name], unit="s"))

    def type_cells(self, row: int, names: list[str], cells: Cells) -> None:
        """Fill these columns from a row downwards. Lines past the end become new rows."""
        if max(map(len, cells)) > len(names):
            raise GbvizError(
                "These cells reach past the last column. For other columns, use File › New table."
            )
        if row not in range(self._data.n_rows) or not self._kinds.keys() >= set(names):
            raise GbvizError("The table has changed, and that cell is no longer in it.")
        end = self._n_train if row < self._n_train else self._data.n_rows
        if (lacking := row + len(cells) - end) > 0:
            if min(map(len, cells)) < len(self._kinds):
                raise GbvizError("These cells reach past the last row. New rows need every column.")
            for _ in range(lacking):
                self._insert(end, end - 1)
            self._n_train += lacking * (row < self._n_train)
        for at, line in enumerate(cells, row):
            for name, text in zip(names, line, strict=False):
                self._columns[name][at] = self._read(name, text.strip())
        self._commit("Edit a cell" if len(cells) == len(cells[0]) == 1 else "Paste cells")

    def add_row(self) -> None:
        """A copy of the last training row, which is then followed."""
        self._insert(self._n_train, self._n_train - 1)
        self._n_train += 1
        self._commit("Add a row", followed=self._n_train - 1)

    def delete_row(self, row: int) -> None:
        data, followed = self._data, self._session.focus.row
        if row not in range(data.n_rows):
            raise GbvizError("The table has changed, and that row is no longer in it.")
        kept = np.arange(data.n_train) != row
        has_classes = bool(data.target.classes)
        spared, reason = rows_to_spare(data.actual[data.train], kept, has_classes, "row")
        if spared:
            raise GbvizError(reason)
        for cells in self._columns.values():
            del cells[row]
        self._n_train = int(kept.sum())
        self._commit("Delete a row", followed=min(followed - (followed > row), data.n_rows - 2))

    def rename(self, old: str, name: str) -> None:
        if (new := checked_name(name, [each for each in self._columns if each != old])) == old:
            return
        source, settings, names = self._source(), self._session.document.settings, {old: new}
        recipe, tested = source.recipe, source.test_table
        uses: dict[str, Any] = {use: names.get(n, n) for use, n in recipe.special_columns.items()}
        roles = {names.get(n, n): role for n, role in recipe.roles.items()}
        source = replace(
            source,
            table=source.table.rename(columns=names),
            test_table=None if tested is None else tested.rename(columns=names),
            recipe=replace(recipe, roles=roles, **uses),
        )
        if signs := settings.monotonic_cst:
            settings = replace(
                settings, monotonic_cst=tuple((names.get(n, n), s) for n, s in signs)
            )
        self._change(source, settings, "Rename a column", None)

    def _insert(self, row: int, like: int) -> None:
        """Columns that are not in use stay empty in the new row."""
        if len(self._columns[self._target]) >= MOST_ROWS:
            raise GbvizError(TOO_LARGE)
        for name, cells in self._columns.items():
            cells.insert(row, cells[like] if name in self._kinds else None)

    def _read(self, name: str, text: str) -> object:
        kind, value = self._kinds[name], None
        if kind is Kind.CATEGORY:
            value = self._level(name, text) if text else None
        elif kind is Kind.NUMBER and (value := typed_number(text)) is None:
            raise GbvizError(f"{quoted(name)} holds numbers, and {quoted(text)} is not one.")
        elif kind is Kind.DATE and text:
            try:
                return pd.Timestamp(datetime.fromisoformat(text).replace(tzinfo=None))
            except ValueError:
                raise GbvizError(f"{quoted(name)} holds dates, such as 2026-03-31.") from None
        if name == self._target and pd.isna(value):
            raise GbvizError(f"Every row needs its {quoted(name)}. To drop a row, delete it.")
        return value

    def _level(self, name: str, text: str) -> object:
        """A category or class that is there already, whatever its case; or else a new one."""
        cells = self._columns[name]
        levels = {category_name(cell): cell for cell in cells if not pd.isna(cell)}
        folded = {spelling.casefold(): level for spelling, level in levels.items()}
        if text in levels or text.casefold() in folded:
            return levels[text] if text in levels else folded[text.casefold()]
        if all(type(level) in (int, float) for level in levels.values()):
            if (number := typed_number(text)) is not None:
                return int(number) if number.is_integer() else number
        elif name == self._target and len(self._data.target.classes) == 2 and text in ("0", "1"):
            return self._data.target.classes[int(text)]  # as the worksheet numbers them
        cells[:] = [None if pd.isna(cell) else category_name(cell) for cell in cells]
        return text

    def _source(self) -> Source:
        original = self._original
        name = original.name if is_made_by_hand(original.name) else marked_name(original, EDITED)
        return with_rows(original, name, pd.DataFrame(self._columns), self._n_train)

    def _commit(self, label: str, followed: int | None = None) -> None:
        self._change(self._source(), self._session.document.settings, label, followed)

    def _change(self, source: Source, settings: Settings, label: str, followed: int | None) -> None:
        session, before, data = self._session, self._data, source.dataset
        is_alike = (data.features, data.target) == (before.features, before.target)
        if (
            is_alike
            and data.weight_name == before.weight_name
            and all(
                np.array_equal(getattr(data, name), getattr(before, name), equal_nan=name == "X")
                for name in ("X", "y", "weights")
            )
        ):
            return
        check_loss(settings, data.target, data.actual)
        focus, notes = None, ["Edited splits are dropped."] * bool(session.document.edits)
        if followed is not None:  # a row that the shown run may lack
            focus = replace(session.focus, row=followed, typed=None, node=None, selection=None)
        if not is_alike:
            settings = carried_over(settings, source, source)
            new = sorted(set(data.target.class_names) - set(before.target.class_names))
            notes += [f"{quoted(name)} is a new class." for name in new]
        document = replace(session.document, source=source, settings=settings, edits=())
        session.change(document, label, focus=focus)
        if notes:
            session.say(" ".join([*notes, "Undo takes that back."]))

"""From a column of written cells to numbers, dates, truth values or text."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from gbviz.io.tables import dates
from gbviz.io.tables.numbers import MISSING, OTHER_MARK, read_number, split_unit
from gbviz.io.tables.reading import OddCells, quoted
from gbviz.model.features import category_name

_FEW_ODD = 0.05  # share of the filled cells
_FEW_LEVELS = 10
_MAX_PLACEHOLDERS = 3  # distinct words, such as "unknown", in a column of measurements
_EXAMPLES = 5
_PROBES = 300
_TRUTH = {"true": True, "false": False}


@dataclass
class Typist:
    """Types columns, and keeps what there is to say about them. A cell's index is its place."""

    decimal: str | None = None  # None tries both
    usual_decimal: str = "."
    day_first: bool | None = None
    missing: Sequence[str | float] = ()
    place: str = "line"
    odd_cells: list[OddCells] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def column(self, name: str, parts: Sequence[pd.Series]) -> pd.Series:
        """One column from parts that are each numbers already, or text."""
        ready = [part for part in parts if part.dtype.kind in "fiu"]
        written = [part for part in parts if part.dtype.kind not in "fiu"]
        if not written:
            return _whole_if_possible(self.without_markers(joined(ready)))
        cells = self.cells(joined(written))
        numbers = self._numbers_if_mostly(name, cells, ready)
        if numbers is not None:
            return _whole_if_possible(self.without_markers(joined([*ready, numbers])))
        if ready:
            spelled = [part.map(category_name, na_action="ignore") for part in ready]
            return self.cells(joined([*written, *spelled])).text()
        if set(map(str.lower, cells.levels[:_PROBES])) <= set(_TRUTH):
            return cells.spread([_TRUTH[level.lower()] for level in cells.levels])
        found = self.dates(name, cells)
        return cells.text() if found is None else found

    def cells(self, column: pd.Series) -> "Cells":
        """Stripped, and with every missing marker taken out."""
        codes, levels = pd.factorize(column)
        if not pd.api.types.is_string_dtype(levels):
            levels = levels.map(category_name)
        stripped = levels.astype(str).str.strip()
        markers = [*MISSING, *(category_name(marker).strip() for marker in self.missing)]
        merged, levels = pd.factorize(stripped.where(~stripped.isin(markers)))
        return Cells(np.append(merged, -1)[codes], levels, column.index)

    def without_markers(self, column: pd.Series) -> pd.Series:
        """A marker that is a number matches however it is written: -200, -200.0 or −200."""
        if not self.missing:
            return column
        texts = [category_name(marker).strip() for marker in self.missing]
        if column.dtype.kind not in "fiu":
            return column.mask(column.isin(texts))
        values = [read_number(text.replace(",", "."), ".") for text in texts]
        return column.mask(column.isin([value for value in values if value is not None]))

    def numbers(self, name: str, cells: "Cells") -> pd.Series:
        """Whatever is no number is missing, and is named."""
        return self._accept_numbers(name, cells, *self._read_numbers(list(cells.levels)))

    def dates(self, name: str, cells: "Cells", insist: bool = False) -> pd.Series | None:
        readings = dates.date_readings(cells.levels, self.day_first)
        if len(readings) != 1:
            if readings:
                self.notes.append(f"{quoted(name)} is kept as text: {dates.AMBIGUOUS}.")
            return None
        odd = readings[0].isna()
        accepted = insist or _are_few(cells.counts[odd].sum(), cells.counts.sum())
        self._name_odd(name, "dates", cells, odd, accepted)
        return cells.spread(readings[0]) if accepted else None

    def _numbers_if_mostly(
        self, name: str, cells: "Cells", ready: list[pd.Series]
    ) -> pd.Series | None:
        if not ready and len(cells.levels) > _PROBES:  # spares reading a long text column
            probed, _ = self._read_numbers(list(cells.levels[:: len(cells.levels) // _PROBES]))
            if probed.count(None) > 0.9 * len(probed):
                return None
        values, unit = self._read_numbers(list(cells.levels))
        odd = np.array([value is None for value in values], dtype=bool)
        n_odd = cells.counts[odd].sum()
        n_numbers = cells.counts[~odd].sum() + sum(part.count() for part in ready)
        is_varied = (~odd).sum() + sum(p.iloc[:_PROBES].nunique() for p in ready[:1]) > _FEW_LEVELS
        if is_varied:
            accepted = _are_few(n_odd, n_odd + n_numbers) or odd.sum() <= _MAX_PLACEHOLDERS
        else:  # among a few codes, a value that recurs, such as "3+", is one more code
            is_dash = [not any(map(str.isalnum, level)) for level in cells.levels[odd]]
            are_slips = (cells.counts[odd] == 1).all() and _are_few(n_odd, n_odd + n_numbers)
            accepted = are_slips or (n_numbers > 0 and all(is_dash))
        if accepted or not n_odd:
            return self._accept_numbers(name, cells, values, unit)
        if n_numbers >= n_odd:
            self._name_odd(name, "numbers", cells, odd, now_missing=False)
        return None

    def _read_numbers(self, texts: list[str]) -> tuple[list[float | None], str]:
        """Each text's number or None, and the unit if most of them carry the same one."""
        probes = texts[:: max(1, len(texts) // _PROBES)]
        unit, count = (Counter(split_unit(t)[1] for t in probes).most_common(1) or [("", 0)])[0]
        if unit and 2 * count > len(probes):
            pairs = zip(map(split_unit, texts), texts, strict=True)
            texts = [digits if its_unit == unit else text for (digits, its_unit), text in pairs]
        else:
            unit = ""
        values = [read_number(text, self.decimal or self.usual_decimal) for text in texts]
        if self.decimal is None and 2 * values.count(None) > len(values) > _MAX_PLACEHOLDERS:
            other = [read_number(text, OTHER_MARK[self.usual_decimal]) for text in texts]
            values = min(values, other, key=lambda read: read.count(None))
        return values, unit

    def _accept_numbers(
        self, name: str, cells: "Cells", values: list[float | None], unit: str
    ) -> pd.Series:
        if unit:
            self.notes.append(f"{quoted(name)} is read as numbers, without the {quoted(unit)}.")
        odd = np.array([value is None for value in values], dtype=bool)
        self._name_odd(name, "numbers", cells, odd, now_missing=True)
        return cells.spread(np.array([np.nan if value is None else value for value in values]))

    def _name_odd(
        self, name: str, expected: str, cells: "Cells", odd: np.ndarray, now_missing: bool
    ) -> None:
        if odd.any():
            rows = np.flatnonzero(np.append(odd, False)[cells.codes])
            examples = tuple(
                (int(cells.index[row]), cells.levels[cells.codes[row]]) for row in rows[:_EXAMPLES]
            )
            found = OddCells(name, expected, len(rows), examples, now_missing, self.place)
            self.odd_cells.append(found)
            self.notes.append(str(found))


@dataclass(frozen=True, eq=False)
class Cells:
    """A column as its distinct texts, so that each is read once."""

    codes: np.ndarray  # (rows,) positions in `levels`; -1 where missing
    levels: pd.Index
    index: pd.Index

    @property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes + 1, minlength=len(self.levels) + 1)[1:]

    def spread(self, values: Sequence[object] | np.ndarray | pd.Index) -> pd.Series:
        """The column that has `values[i]` wherever the text was `levels[i]`."""
        array = values.array if isinstance(values, pd.Index) else np.asarray(values)
        return pd.Series(pd.api.extensions.take(array, self.codes, allow_fill=True), self.index)

    def text(self) -> pd.Series:
        return self.spread(self.levels)


def _are_few(odd: int, filled: int) -> bool:
    return odd <= max(1, _FEW_ODD * filled) and 2 * odd < filled


def joined(parts: Sequence[pd.Series | pd.DataFrame]) -> pd.Series | pd.DataFrame:
    """In the order of their lines."""
    return parts[0] if len(parts) == 1 else pd.concat(parts).sort_index(kind="stable")


def _whole_if_possible(column: pd.Series) -> pd.Series:
    """So that 3, 3.0 and a workbook's 3 give the same table."""
    values = column.to_numpy()
    parts = (values[:_PROBES], values)
    if values.dtype.kind == "f" and all(
        ((np.abs(part) <= 2**53) & (part == np.round(part))).all() for part in parts
    ):
        return column.astype(np.int64)
    return column

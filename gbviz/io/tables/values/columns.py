"""From a column of written cells to numbers, dates, truth values or text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from gbviz.io.tables.precedent import Precedent
from gbviz.io.tables.reading import OddCells, listed, quoted
from gbviz.io.tables.values import dates
from gbviz.io.tables.values.cells import Cells, joined, joined_cells
from gbviz.io.tables.values.decimal_mark import Evidence
from gbviz.io.tables.values.numbers import (
    MAX_EXACT,
    MISSING,
    TRUTH,
    is_code,
    read_number,
    without_common_unit,
)
from gbviz.model.data.features import category_name
from gbviz.utils.errors import GbvizError

_FEW_ODD = 0.05  # share of the filled cells
_FEW_LEVELS = 10
_MAX_PLACEHOLDERS = 3  # distinct words, such as "unknown", in a column of measurements
_EXAMPLES = 5
# pandas reads None as missing, so a model that does not know it as a category was trained so.
MISSING_TO_A_MODEL = MISSING | {"None"}
AS_MISSING = "is read as missing in the text of"
NA_AS_CODE = "'NA' is read as one of the codes"

_PROBES = 300
_SHORT_CODE = re.compile(r"[A-Z]{2,5}")
_CODE_LIKE_NA = re.compile(r"(?!NA|NO|ON|UP|OK)[A-Z]{2}|EMEA|APAC|LATAM")


@dataclass
class Typist:
    """Types columns, and keeps what there is to say about them. A cell's index is its place."""

    decimal: str | None = None  # None lets a column show that it differs from the usual one
    usual_decimal: str = "."
    day_first: bool | None = None
    missing: Sequence[str | float] = ()
    place: str = "line"
    precedent: Precedent = field(default_factory=Precedent)
    odd_cells: list[OddCells] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    written: dict[str, pd.Series] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    day_orders: set[bool] = field(default_factory=set)  # the values of `day_first` in use
    _marked: dict[str, list[str]] = field(default_factory=dict)  # marker: the text columns with it

    def column(self, name: str, parts: Sequence[pd.Series]) -> pd.Series:
        """One column from parts that are each numbers already, or text."""
        kind = self.precedent.kind(name)
        if kind in ("text", "truth values"):
            return self._known_categories(name, joined_cells(parts))
        ready = [part for part in parts if part.dtype.kind in "fiu"]
        written = [part for part in parts if part.dtype.kind not in "fiu"]
        if not written:
            return self._finished_numbers(name, joined(ready))
        as_written = Cells.of(joined(written))
        cells = self._unmarked(as_written)
        numbers = self._numbers_if_mostly(name, cells, ready)
        if numbers is not None:
            return self._finished_numbers(name, joined([*ready, numbers]))
        if ready:
            return self.text(name, joined_cells(parts))
        if len(cells.levels) < _PROBES and set(map(str.lower, cells.levels)) <= set(TRUTH):
            return cells.spread([TRUTH[level.lower()] for level in cells.levels])
        found = self.dates(name, cells, insist=kind == "dates")
        return self.text(name, as_written) if found is None else found

    def cells(self, column: pd.Series) -> Cells:
        """Stripped, and with every missing marker taken out."""
        return self._unmarked(Cells.of(column))

    def text(self, name: str, cells: Cells, categories: Sequence[str] | None = None) -> pd.Series:
        """The usual markers are missing and are noted, unless they are among the `categories`."""
        cells = self._unmarked(cells, usual=False)
        if categories is None and _has_na_as_a_code(cells.levels):
            categories = ["NA"]
            self.notes.append(f"{NA_AS_CODE} of {quoted(name)}, not as missing.")
        markers = MISSING_TO_A_MODEL if self.precedent.is_of_model(name) else MISSING
        is_marker = cells.levels.isin(markers.difference(categories or ()))
        for marker in cells.levels[is_marker]:
            self._marked.setdefault(marker, []).append(name)
        if is_marker.any():  # a model that is opened later may know them as categories
            self.written.setdefault(name, cells.compact_text())
        return cells.without(is_marker).text()

    def marker_notes(self) -> list[str]:
        return [
            f"{quoted(marker)} {AS_MISSING} {listed(names, _EXAMPLES)}."
            for marker, names in self._marked.items()
        ]

    def without_markers(self, column: pd.Series) -> pd.Series:
        """A marker that is a number matches however it is written: -200, -200.0 or −200."""
        if not self.missing:
            return column
        if column.dtype.kind not in "fiu":
            return column.mask(column.isin(self._own_markers))
        values = [read_number(text.replace(",", "."), ".") for text in self._own_markers]
        return column.mask(column.isin([value for value in values if value is not None]))

    def numbers(self, name: str, cells: Cells) -> pd.Series:
        """Whatever is no number is missing, and is named."""
        return self._accept_numbers(name, cells, *self._read_numbers(cells.levels.tolist()), [])

    def dates(self, name: str, cells: Cells, insist: bool = False) -> pd.Series | None:
        readings = dates.readings_by_order(cells.levels, self.day_first)
        if len(readings) > 1 and (earlier := self.precedent.options.day_first) is not None:
            readings = {earlier: readings[earlier]}
        if len(readings) != 1:
            if readings:
                self.notes.append(f"{quoted(name)} is kept as text: {dates.AMBIGUOUS}.")
            return None
        [(day_first, read)] = readings.items()
        odd = read.isna()
        accepted = insist or _are_few(cells.counts[odd].sum(), cells.counts.sum())
        self._name_odd(name, "dates", cells, odd, accepted)
        if not accepted:
            return None
        self.day_orders |= set() if day_first is None else {day_first}
        self.written[name] = cells.compact_text()
        return cells.spread(read)

    @property
    def _own_markers(self) -> list[str]:
        return [category_name(marker).strip() for marker in self.missing]

    def _unmarked(self, cells: Cells, usual: bool = True) -> Cells:
        return cells.without(cells.levels.isin([*(MISSING if usual else ()), *self._own_markers]))

    def _known_categories(self, name: str, cells: Cells) -> pd.Series:
        precedent, is_blank = self.precedent, cells.codes < 0
        cells = self._unmarked(cells, usual=False)
        texts = cells.levels.tolist()
        known = precedent.matched(name, texts, self.usual_decimal)
        names = [level or text for level, text in zip(known, texts, strict=True)]
        if names != texts:
            self.written[name] = cells.compact_text()
            cells = cells.renamed(pd.Index(names))
        column = self.text(name, cells, [level for level in known if level in MISSING_TO_A_MODEL])
        if precedent.is_of_model(name) and "" in precedent.levels(name):
            return column.astype(object).mask(is_blank, "")
        present = set(column.dropna().unique())
        if precedent.kind(name) == "truth values" and present <= {"True", "False"}:
            return column.map({"True": True, "False": False})
        is_coded = precedent.is_of_model(name) and all(map(_is_plain_number, present))
        if is_coded and (not any(known) or all(map(_is_plain_number, precedent.levels(name)))):
            return _whole_if_possible(self.without_markers(column.astype(float)))
        return column

    def _numbers_if_mostly(
        self, name: str, cells: Cells, ready: list[pd.Series]
    ) -> pd.Series | None:
        is_settled = self.precedent.kind(name) == "numbers"
        if not ready and not is_settled and len(cells.levels) > _PROBES:  # spares a text column
            probed, _ = self._read_numbers(cells.levels[:: len(cells.levels) // _PROBES].tolist())
            if probed.count(None) > 0.9 * len(probed):
                return None
        values, unit = self._read_numbers(cells.levels.tolist(), self.precedent.unit(name))
        odd = np.array([value is None for value in values], dtype=bool)
        n_odd = cells.counts[odd].sum()
        n_numbers = cells.counts[~odd].sum() + sum(part.count() for part in ready)
        is_varied = (~odd).sum() + sum(p.iloc[:_PROBES].nunique() for p in ready[:1]) > _FEW_LEVELS
        are_few = _are_few(n_odd, n_odd + n_numbers)
        if is_settled:
            accepted = n_numbers > 0
        elif is_varied:  # several words that fill much of a column are categories
            are_placeholders = odd.sum() <= _MAX_PLACEHOLDERS and 3 * n_odd < n_numbers
            accepted = are_few or are_placeholders or odd.sum() == 1
        else:  # among a few codes, a value that recurs, such as "3+", is one more code
            is_dash = [not any(map(str.isalnum, level)) for level in cells.levels[odd]]
            accepted = (are_few and (cells.counts[odd] == 1).all()) or (n_numbers and all(is_dash))
        if not accepted and n_odd:
            if n_numbers >= n_odd:
                self._name_odd(name, "numbers", cells, odd, now_missing=False)
            return None
        if not is_settled and self._holds_codes(name, cells, values, ready):
            return None
        return self._accept_numbers(name, cells, values, unit, ready)

    def _holds_codes(
        self, name: str, cells: Cells, values: list[float | None], ready: list[pd.Series]
    ) -> bool:
        """Whole numbers that would lose a leading zero, or their last digits."""
        if any(isinstance(v, float) and v % 1 for v in values) or any((p % 1).any() for p in ready):
            return False
        is_int64 = _fit_int64(values, cells, ready)
        texts = cells.levels.tolist()
        lossy = np.array([is_code(t) and (t[0] == "0" or not is_int64) for t in texts], dtype=bool)
        for at, text in cells.places(lossy, 1):
            self.notes.append(
                f"{quoted(name)} is kept as text, since a number would not keep every digit of "
                f"{quoted(text)} in {self.place} {at}."
            )
        return bool(lossy.any())

    def _read_numbers(self, texts: list[str], unit: str = "") -> tuple[list[float | None], str]:
        """Each text's number or None, and the unit if most of them carry the same one."""
        texts, unit = without_common_unit(texts, unit)
        decimal = self.decimal or self.usual_decimal
        values = [read_number(text, decimal) for text in texts]
        if self.decimal is None and None in values:
            own = Evidence.of(texts[:: max(1, len(texts) // _PROBES)]).own_mark(decimal)
            values = values if own == decimal else [read_number(text, own) for text in texts]
        return values, unit

    def _accept_numbers(
        self, name: str, cells: Cells, values: list[float | None], unit: str, ready: list[pd.Series]
    ) -> pd.Series:
        if unit:
            if (earlier := self.precedent.unit(name)) not in ("", unit):
                raise GbvizError(
                    f"{quoted(name)} is in {quoted(unit)} here, but in {quoted(earlier)} in the "
                    "training table; give both the same unit."
                )
            self.units[name] = unit
            self.notes.append(f"{quoted(name)} is read as numbers, without the {quoted(unit)}.")
        odd = np.array([value is None for value in values], dtype=bool)
        self._name_odd(name, "numbers", cells, odd, now_missing=True)
        texts = cells.levels.tolist()
        if unit or odd.any() or any(map(is_code, texts)):
            self.written[name] = joined_cells([*ready, cells.text()]).compact_text()
        if _fit_int64(values, cells, ready):
            return cells.spread(np.array(values, dtype=np.int64))
        return cells.spread(np.array([np.nan if v is None else float(v) for v in values]))

    def _finished_numbers(self, name: str, column: pd.Series) -> pd.Series:
        """A spreadsheet holds 12% as 0.12, so one table of a pair may have either."""
        column = self.without_markers(column)
        shift = (self.precedent.unit(name) == "%") - (self.units.get(name) == "%")
        if shift and not self.precedent.is_in_range(name, column):
            rescaled = column * 100 if shift > 0 else column / 100
            if self.precedent.is_in_range(name, rescaled):
                form = "percentages" if shift > 0 else "fractions"
                self.notes.append(f"{quoted(name)} is read as {form}, as in the training table.")
                self.written.setdefault(name, Cells.of(column).compact_text())
                column = rescaled.map(lambda value: float(f"{value:.15g}"))  # 0.07 * 100 is not 7
        return _whole_if_possible(column)

    def _name_odd(
        self, name: str, expected: str, cells: Cells, odd: np.ndarray, now_missing: bool
    ) -> None:
        if odd.any():
            count, examples = int(cells.counts[odd].sum()), cells.places(odd, _EXAMPLES)
            found = OddCells(name, expected, count, examples, now_missing, self.place)
            self.odd_cells.append(found)
            self.notes.append(str(found))


def _are_few(odd: int, filled: int) -> bool:
    return odd <= max(1, _FEW_ODD * filled) and 2 * odd < filled


def _has_na_as_a_code(levels: pd.Index) -> bool:
    """North America among regions, or Namibia among countries."""
    if "NA" not in levels:
        return False
    texts = [text for text in levels[:_PROBES] if text not in MISSING]
    n_codes = sum(_SHORT_CODE.fullmatch(text) is not None for text in texts)
    return n_codes >= 0.9 * len(texts) and any(map(_CODE_LIKE_NA.fullmatch, texts))


def _is_plain_number(text: str) -> bool:
    """Whether a float gives the text back."""
    value = read_number(text, ".")
    return value is not None and category_name(float(value)) == text


def _fit_int64(values: list[float | None], cells: Cells, ready: list[pd.Series]) -> bool:
    is_full = (cells.codes >= 0).all() and all(part.dtype.kind == "i" for part in ready)
    return bool(is_full) and all(isinstance(v, int) and abs(v) < 2**63 for v in values)


def _whole_if_possible(column: pd.Series) -> pd.Series:
    """So that 3, 3.0 and a workbook's 3 give the same table."""
    values = column.to_numpy()
    parts = (values[:_PROBES], values)
    if values.dtype.kind == "f" and all(
        ((np.abs(part) <= MAX_EXACT) & (part == np.round(part))).all() for part in parts
    ):
        return column.astype(np.int64)
    return column

"""Whether the point or the comma marks decimals. The other one groups thousands."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import pandas as pd

from gbviz.io.tables.precedent import Precedent
from gbviz.io.tables.reading import UnclearTableError, quoted
from gbviz.io.tables.values.numbers import OTHER_MARK, read_number, split_unit

_PROBES = 2000


@dataclass
class Evidence:
    """What the cells of one column show."""

    votes: Counter[str] = field(default_factory=Counter)  # cells that fit one mark only
    unclear: list[str] = field(default_factory=list)  # such as 1.450
    has_hundreds: bool = False  # such as 850, which 1.450 would be unlikely to stand beside

    @classmethod
    def of(cls, texts: Iterable[str]) -> Evidence:
        found = cls()
        for text in texts:
            digits = text if text.isdigit() else split_unit(text)[0]
            if "," in digits or "." in digits:
                marks = [mark for mark in OTHER_MARK if read_number(digits, mark) is not None]
                found.votes.update(marks if len(marks) == 1 else ())
                found.unclear += [text] * (len(marks) == 2)
            elif digits.isdigit() and len(digits) in (2, 3):
                found.has_hundreds = True
        return found

    def own_mark(self, usual: str) -> str:
        """A column may differ from its file, but one slip does not rescale its other numbers."""
        other = OTHER_MARK[usual]
        return other if self.votes[other] > self.votes[usual] + bool(self.unclear) else usual


def decimal_mark(
    columns: Mapping[str, Evidence], separator: str | None, precedent: Precedent
) -> str | None:
    """None if nothing tells. A workbook has no separator."""
    columns = {name: found for name, found in columns.items() if precedent.kind(name) != "text"}
    votes = sum((found.votes for found in columns.values()), Counter[str]())
    voted = max(OTHER_MARK, key=votes.__getitem__) if votes["."] != votes[","] else None
    earlier = precedent.options.decimal if precedent.options.separator == separator else None
    if not any(found.unclear for found in columns.values()):
        return voted or earlier or ("." if separator == "," or votes else None)
    if len({voted, earlier} - {None}) == 1:
        return voted or earlier
    return _by_range(columns, precedent) or voted or _by_custom(columns, separator)


def asked_decimal_mark(
    columns: Mapping[str, pd.Series], separator: str | None, precedent: Precedent
) -> str | None:
    """As `decimal_mark`, from texts indexed by line. Asks if nothing tells and it matters."""
    evidence = {}
    for name, texts in columns.items():
        if precedent.kind(name) != "text" and len(texts):
            marked = texts.str.contains(r"\d[.,]\d")
            evidence[name] = Evidence.of(
                [*texts[marked].head(_PROBES), *texts[~marked].head(_PROBES)]
            )
    decimal = decimal_mark(evidence, separator, precedent)
    for name, found in evidence.items() if decimal is None else ():
        for text in found.unclear[:1]:
            raise UnclearTableError(
                f"The {'comma' if ',' in text else 'point'} of {quoted(text)} in line "
                f"{(columns[name] == text).idxmax()} could mark decimals or thousands; "
                "choose the decimal mark.",
                "decimal",
            )
    return decimal


def _by_range(columns: Mapping[str, Evidence], precedent: Precedent) -> str | None:
    """The two readings are a thousand times apart, and the training rows may fit only one."""
    marks = set[str]()
    for name, found in columns.items():
        texts = [split_unit(text)[0] for text in found.unclear]
        values = {mark: [read_number(text, mark) or 0 for text in texts] for mark in OTHER_MARK}
        fitting = [mark for mark in values if precedent.is_in_range(name, values[mark])]
        marks.update(fitting if len(fitting) == 1 else ())
    return marks.pop() if len(marks) == 1 else None


def _by_custom(columns: Mapping[str, Evidence], separator: str | None) -> str | None:
    """Semicolons go with either mark. Elsewhere a point is a point, unless its column objects."""
    for found in columns.values():
        if any("," in text for text in found.unclear):
            if separator not in (",", None):
                return None
        elif found.unclear and (separator == ";" or found.has_hundreds):
            return None
    return "."

"""What a caller can say about a file, and what the reader says back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from gbviz.utils.errors import GbvizError

SPACES = " "  # any run of spaces and tabs
WIDE_GAPS = "  "  # two or more spaces, so that cells may hold single ones
ONE_COLUMN = "\x1f"
SEPARATORS = {
    "\t": "Tab",
    ";": "Semicolon",
    "|": "Bar",
    ",": "Comma",
    SPACES: "Spaces",
    WIDE_GAPS: "Two or more spaces",
    ONE_COLUMN: "None",
}


class UnclearTableError(GbvizError):
    """The table can be read again with a value for one of the `ReadOptions`."""

    def __init__(self, message: str, option: str) -> None:
        super().__init__(message)
        self.option = option

    def naming(self, control: str) -> str:
        """The message, with the caller's own name for the option."""
        return f"{str(self).removesuffix('.')} with {control}."


@dataclass(frozen=True)
class ReadOptions:
    """Whatever is None is detected."""

    sheet: str | int | None = None
    encoding: str | None = None
    separator: str | None = None  # a key of `SEPARATORS`, or any other single character
    decimal: str | None = None
    header: bool | None = None
    skip_lines: int | None = None  # lines above the header, or above the first row
    day_first: bool | None = None  # settles dates such as 01/02/2024
    missing: Sequence[str | float] = ()  # beside the usual markers
    text_columns: Sequence[str] = ()  # kept as written, whatever they hold
    sample_rows: int | None = None

    def __post_init__(self) -> None:
        separator = self.separator
        is_character = separator and len(separator.encode()) == 1 and separator not in '"\r\n'
        if separator not in (None, *SEPARATORS) and not is_character:
            raise GbvizError(f"The separator must be one plain character, not {separator!r}.")
        if self.decimal not in (None, ".", ","):
            raise GbvizError(f"The decimal mark must be '.' or ',', not {self.decimal!r}.")
        if self.header is not None and not isinstance(self.header, bool):
            raise GbvizError(f"header must be True, False or None, not {self.header!r}.")
        for name, least in (("sample_rows", 1), ("skip_lines", 0)):
            value = getattr(self, name)
            if value is not None and not (isinstance(value, int) and value >= least):
                raise GbvizError(f"{name} must be a whole number from {least}, not {value!r}.")
        if isinstance(self.missing, str | int | float):
            object.__setattr__(self, "missing", (self.missing,))


@dataclass(frozen=True)
class OddCells:
    """The cells of a column that are not the numbers or dates that the others are."""

    column: str
    expected: str  # "numbers" or "dates"
    count: int
    examples: tuple[tuple[int, str], ...]  # the first few, as (line or row, text)
    now_missing: bool  # otherwise they made the whole column text
    place: str = "line"

    def __str__(self) -> str:
        listed = ", ".join(f"{quoted(text)} in {self.place} {at}" for at, text in self.examples)
        more = self.count - len(self.examples)
        outcome = "Read as missing" if self.now_missing else "So the column is read as categories"
        return (
            f"{quoted(self.column)} holds {self.expected}, except {listed}"
            f"{f' and {more:,} more' if more else ''}. {outcome}."
        )


@dataclass(frozen=True, eq=False)
class Reading:
    table: pd.DataFrame
    options: ReadOptions  # as detected or given; None where the file does not show it
    notes: tuple[str, ...] = ()  # everything below that a user should know, in sentences
    sheets: tuple[str, ...] = ()
    header_line: int | None = None  # lines count from 1
    skipped: tuple[tuple[int, str], ...] = ()  # titles, comments and footers, as (line, text)
    odd_cells: tuple[OddCells, ...] = ()
    complete: bool = True  # False for a preview that stopped early
    # Row for row with `table`, the text of the columns whose values would not give it back.
    written: pd.DataFrame = field(default_factory=pd.DataFrame)
    units: Mapping[str, str] = field(default_factory=dict)  # taken off a column's numbers


def quoted(text: object, length: int = 40) -> str:
    """Users' text for a one-line message."""
    text = str(text)
    return repr(text if len(text) <= length else text[: length - 1] + "…")


def listed(texts: Sequence[str], most: int = 20) -> str:
    more = len(texts) - most
    return ", ".join(map(quoted, texts[:most])) + (f" and {more:,} more" if more > 0 else "")

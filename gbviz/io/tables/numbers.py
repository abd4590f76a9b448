"""Numbers and missing values as people write them."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress

import numpy as np

# "None" is absent on purpose: it is a level of many real columns.
MISSING = frozenset(
    {"", "?", "NA", "na", "N/A", "n/a", "N/a", "n.a.", "#N/A", "<NA>", "NaN", "nan", "NAN"}
    | {"NULL", "null", r"\N"}
)
OTHER_MARK = {".": ",", ",": "."}

_SIGNS = str.maketrans("−–’", "--'")
_NEGATIVE = re.compile(r"\(([^-+].*)\)|([^-+].*)-")  # as accountants write it
_UNIT = re.compile(
    r"(?P<sign>[-+(]?)(?P<before>[$€£¥₹]?) ?(?P<digits>[-+]?[\d.,' ]*\d)"
    r"(?P<after> ?[%‰$€£°][CF]?|[a-z]{2,3}| [^\W\d][\w/°²³]{0,9}|)(?P<end>\)?)"
)
_NUMBER = {
    mark: re.compile(
        rf"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:(?P<group>[{other} '])\d{{3}})(?:(?P=group)\d{{3}})*)"
        rf"(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?|(?i:[-+]?inf(?:inity)?)",
        re.ASCII,
    )
    for mark, other in OTHER_MARK.items()
}
_MAX_EXACT_DIGITS = 18  # fit in 64 bits


def read_number(text: str, decimal: str) -> float | None:
    """The number in a stripped cell, rounded as `float` rounds it, or None."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_SIGNS)
    match = _NUMBER[decimal].fullmatch(text)
    if match is None:
        negative = _NEGATIVE.fullmatch(text)
        value = read_number(negative[1] or negative[2], decimal) if negative else None
        return None if value is None else -value
    if match["group"]:
        text = text.replace(match["group"], "")
    if len(text) <= _MAX_EXACT_DIGITS and text.isdigit():
        return int(text)
    return float(text.replace(",", "."))


def split_unit(text: str) -> tuple[str, str]:
    """'$1,200' gives ('1,200', '$'), and '3.5 kg' gives ('3.5', 'kg')."""
    match = _UNIT.fullmatch(text.replace("\xa0", " "))
    if match is None:
        return text, ""
    return match["sign"] + match["digits"] + match["end"], match["before"] + match["after"].strip()


def is_number(text: str) -> bool:
    """With either decimal mark."""
    return any(read_number(text, mark) is not None for mark in OTHER_MARK)


def plain_numbers(cells: Iterable[str], decimal: str) -> np.ndarray | None:
    """The cells as floats, if each is missing or a bare number."""
    texts = ["nan" if cell in MISSING else cell for cell in cells]
    joined = "\n".join(texts)
    if "_" in joined or OTHER_MARK[decimal] in joined:
        return None
    with suppress(ValueError):
        values = np.array([float(text.replace(",", ".")) for text in texts])
        return None if (np.abs(values) > 2**53).any() and "e" not in joined.lower() else values
    return None

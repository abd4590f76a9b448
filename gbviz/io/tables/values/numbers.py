"""Numbers and missing values as people write them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress

import numpy as np

# "None" is absent on purpose: it is a level of many real columns.
MISSING = frozenset(
    {"", "?", "NA", "na", "N/A", "n/a", "N/a", "n.a.", "#N/A", "<NA>", "NaN", "nan", "NAN"}
    | {"NULL", "null", r"\N"}
)
OTHER_MARK = {".": ",", ",": "."}
TRUTH = {"true": True, "false": False}
MAX_EXACT = 2**53  # a float holds every whole number up to here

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
_SCALE = re.compile(r"(?i)[%‰]|k|m|mn|mio|bn|mrd|thousand|million|billion|lakh|crore")
_CODE = re.compile(r"\n(?:0\d+|-?\d{16,})\n")  # may be one, as `is_code` has it
_MAX_WHOLE_DIGITS = 300  # `float` overflows on a longer `int`
_PROBES = 300


def read_number(text: str, decimal: str) -> float | None:
    """The number in a stripped cell, or None. Whole numbers are exact, others as by `float`."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_SIGNS)
    match = _NUMBER[decimal].fullmatch(text)
    if match is None:
        negative = _NEGATIVE.fullmatch(text)
        value = read_number(negative[1] or negative[2], decimal) if negative else None
        return None if value is None else -value
    if match["group"]:
        text = text.replace(match["group"], "")
    if len(text) <= _MAX_WHOLE_DIGITS and text.lstrip("-+").isdigit():
        return int(text)
    return float(text.replace(",", "."))


def split_unit(text: str) -> tuple[str, str]:
    """'$1,200' gives ('1,200', '$'), and '3.5 kg' gives ('3.5', 'kg')."""
    match = _UNIT.fullmatch(text.replace("\xa0", " "))
    if match is None:
        return text, ""
    return match["sign"] + match["digits"] + match["end"], match["before"] + match["after"].strip()


def without_common_unit(texts: list[str], expected: str = "") -> tuple[list[str], str]:
    """Takes off the unit that most texts carry, or else the expected one if any does."""
    probes = texts[:: max(1, len(texts) // _PROBES)]
    counts = Counter(split_unit(text)[1] for text in probes)
    common = [unit for unit in counts if unit and 2 * counts[unit] > len(probes)]
    if not common and not (expected and counts[expected]):
        return texts, ""
    unit = (common or [expected])[0]
    is_scale = _SCALE.fullmatch(unit)  # beside "3 million", a bare number is on another scale

    def bare(text: str) -> str:
        digits, its_unit = split_unit(text)
        return digits if its_unit == unit else "" if is_scale and text.strip("0.,") else text

    return [bare(text) for text in texts], unit


def is_code(text: str) -> bool:
    """Digits that a float would not give back: 007, or 9007199254740993."""
    digits = text.removeprefix("-")
    if not 1 < len(digits) <= _MAX_WHOLE_DIGITS or not digits.isdecimal():
        return False
    return text[0] == "0" or (len(digits) > 15 and float(digits) != int(digits))


def is_number(text: str) -> bool:
    """With either decimal mark."""
    return any(read_number(text, mark) is not None for mark in OTHER_MARK)


def plain_numbers(cells: Iterable[str], decimal: str | None) -> np.ndarray | None:
    """The cells as floats, if each is missing or a bare number: a whole one, without `decimal`."""
    texts = ["nan" if cell in MISSING else cell for cell in cells]
    joined = "\n".join(texts)
    if any(mark in joined for mark in "_.," if mark != decimal) or _CODE.search(f"\n{joined}\n"):
        return None
    with suppress(ValueError):
        return np.array([float(text.replace(",", ".")) for text in texts])
    return None

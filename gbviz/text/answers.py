"""Checking a typed number against the right one, to the digits that were typed."""

import math
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from gbviz.io.tables.values.numbers import read_number

type Mistake = tuple[float, str]  # the number that a usual slip leads to, and what to say of it

_LONGEST = 60
_NOISE = 1e-12  # what floating point may add, as a share of the numbers involved
_SIGNS = str.maketrans("−–—‐‑⁄", "-----/")
_LAST_DIGIT = {
    mark: re.compile(rf"(?:[{mark}](?P<decimals>\d*))?(?:e(?P<exponent>[-+]?\d+))?\)?-?$", re.I)
    for mark in ".,"
}
_FRACTION = re.compile(r"([-+]?)(?:(\d+) )?(\d+(?:[.,]\d+)?) ?/ ?(\d+(?:[.,]\d+)?)")


@dataclass(frozen=True)
class Marking:
    is_right: bool
    reason: str  # a sentence for the learner, which never gives the answer away
    is_attempt: bool = True  # false for text that is no number, or has too few digits to judge


@dataclass(frozen=True)
class _Reading:
    value: float
    unit: float  # what the last typed digit counts; 0 for a fraction, which is exact


def check_answer(
    typed: str,
    answer: float,
    mistakes: Iterable[Mistake] = (),
    *,
    also: Iterable[float] = (),
    digits: int = 1,
    is_share: bool = False,
    scale: float = 1.0,
    hint: str = "",
) -> Marking:
    """Whether the answer, rounded to the digits typed, is the typed number; and if not, why.

    A half may be rounded either way. "0" is right only for zero, as it has no digit to check.
    Decimal commas, any dash as a minus, fractions such as "2/3" and percentages are read.

    Args:
        typed: The learner's text.
        answer: The right number.
        mistakes: Wrong numbers that can be explained. They come before the wrong sign.
        also: Other numbers that count as right, such as one worked out from rounded figures.
        digits: How many significant digits a rounded answer needs.
        is_share: The answer lies from 0 to 1, so "67" means 67%, and "1" is right only for 1.
        scale: The size of the numbers that the answer was worked out from.
        hint: What to say of a wrong number that nothing else explains.

    Example:
        >>> check_answer("−0,67", -2 / 3).is_right
        True
        >>> check_answer("9", 4.5, [(9, "Multiply by the learning rate.")]).reason
        'Multiply by the learning rate.'
    """
    readings = list(_readings(typed, is_share))
    if not readings:
        return Marking(False, "Type a number, such as −2.5, 1/3 or 40%.", is_attempt=False)

    def reading_of(number: float, units: float = 0.5) -> _Reading | None:
        """One that lies within so many units of its last digit from the number."""
        noise = _NOISE * max(abs(scale), abs(number))
        near = (r for r in readings if abs(r.value - number) <= units * r.unit + noise)
        return next(near, None) if math.isfinite(number) else None

    def is_too_short(reading: _Reading) -> bool:
        return reading.value == 0 or (is_share and reading.unit >= 1)

    rights, mistakes = [answer, *also], list(mistakes)
    if any(reading_of(right, 0) for right in rights):
        return Marking(True, "Right.")
    for right in rights:
        if reading := reading_of(right):
            if digits > 1 and abs(reading.value) < (10 ** (digits - 1) - 0.5) * reading.unit:
                return Marking(False, f"Not exactly. Give {digits} significant digits.", False)
            if is_too_short(reading) or any(reading_of(slip, 0) for slip, _ in mistakes):
                return Marking(False, "Not exactly. Give more digits.", is_attempt=False)
            return Marking(True, "Right, to the digits typed.")
    explained = [*mistakes, (-answer, "The size is right, but the sign is wrong.")]
    if "%" not in typed:
        explained.append((100 * answer, "That is 100 times too large. Is a % missing?"))
    for units in (0, 0.5):  # an exact match explains better than a rounded one
        for number, reason in explained:
            if (reading := reading_of(number, units)) and not (units and is_too_short(reading)):
                return Marking(False, reason)
    if (reading := reading_of(answer, 1.5)) and abs(reading.value) >= 10 * reading.unit:
        return Marking(False, "Close. Check the last digit, and how it was rounded.")
    return Marking(False, f"Not yet. {hint}".strip())


def _readings(typed: str, is_share: bool) -> Iterator[_Reading]:
    """The numbers that the text may mean: "1,250" has two."""
    if len(typed) > _LONGEST:
        return
    text = unicodedata.normalize("NFKC", re.sub(r"(?<=\d)(?=[¼-¾⅐-⅞])", " ", typed))
    text = re.sub(r"^([-+]) +", r"\1", text.translate(_SIGNS).strip().removeprefix("=").strip())
    is_percent, text = text.endswith("%"), text.removesuffix("%").strip()
    for reading in _plain_readings(text):
        if is_percent or (is_share and reading.value > 1):
            yield _Reading(reading.value / 100, reading.unit / 100)
        else:
            yield reading


def _plain_readings(text: str) -> Iterator[_Reading]:
    if fraction := _FRACTION.fullmatch(text):
        sign, *parts = fraction.groups("0")
        whole, above, below = (float(part.replace(",", ".")) for part in parts)
        if below:
            yield _Reading((whole + above / below) * (-1 if sign == "-" else 1), 0.0)
        return
    for mark, pattern in _LAST_DIGIT.items():
        value, end = read_number(text, mark), pattern.search(text)
        if value is not None and math.isfinite(value) and end:
            place = int(end["exponent"] or 0) - len(end["decimals"] or "")
            yield _Reading(float(value), float(f"1e{place}"))

"""Numbers as people read them, with enough digits at any scale."""

import math
import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

import numpy as np

from gbviz.explain.scores.catalog import Score
from gbviz.model.data.features import Feature, Kind

# A number as this module writes it.
NUMBER = re.compile(r"[+−]?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?(?:e[+−]?\d+)?")

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MOST_DECIMALS = 9  # past this, an exponent reads better
_MOST_IDLE_DIGITS = 3  # likewise, for whole digits beyond the significant ones
_LARGEST_PLAIN = 1e15
_UNSEEN = 1e-4  # of the last digit


def decimals_for(scale: float, digits: int = 4) -> int:
    """The decimals that show a number of this size to so many significant digits.

    They are negative for a number so large that most of its whole digits would say nothing.
    """
    if not 0 < abs(scale) < math.inf:
        return digits
    decimals = digits - 1 - math.floor(math.log10(abs(scale)))
    return decimals if decimals < -_MOST_IDLE_DIGITS else max(decimals, 0)


def exact_decimals(values: Iterable[float], usual: int, otherwise: int | None = None) -> int:
    """The fewest that leave nothing out, up to one more than usual; failing that, the usual."""
    numbers, unseen = list(map(float, values)), _UNSEEN * 10.0**-usual
    for decimals in range(max(usual - 6, 0), usual + 2):
        if all(abs(round(each, decimals) - each) <= unseen for each in numbers):
            return decimals
    return usual if otherwise is None else otherwise


def fixed(value: float, decimals: int, signed: bool = False) -> str:
    """A number with a set count of decimals, so that a column of them adds up."""
    if math.isnan(value):
        return "–"
    if math.isinf(value):
        return f"{value:{'+' * signed}}".replace("-", "−")
    if decimals < 0 and value:
        return compact(value, max(_digits_down_to(value, decimals), 3), signed)
    if abs(value) >= _LARGEST_PLAIN:
        return _scientific(value, _digits_down_to(value, decimals), signed)
    if decimals > _MOST_DECIMALS and abs(value) < 1e-3:
        value = round(value, decimals)
        return _scientific(value, _digits_down_to(value, decimals), signed) if value else "0"
    return f"{value:{'+' * signed}z,.{max(decimals, 0)}f}".replace("-", "−")


def number(value: float, digits: int = 4, signed: bool = False) -> str:
    """A number with so many significant digits, but with all its whole digits."""
    if _LARGEST_PLAIN <= abs(value) < math.inf:
        return _scientific(value, digits, signed)
    return fixed(value, max(decimals_for(value, digits), 0) if value else 0, signed)


def compact(value: float, digits: int, signed: bool = False) -> str:
    """As `number`, or with an exponent where that is shorter."""
    return min(number(value, digits, signed), _scientific(value, digits, signed), key=len)


def _scientific(value: float, digits: int, signed: bool) -> str:
    mantissa, _, exponent = f"{value:{'+' * signed}.{digits - 1}e}".partition("e")
    return f"{mantissa}e{int(exponent or 0)}".replace("-", "−")


def _digits_down_to(value: float, decimals: int) -> int:
    return min(decimals + math.floor(math.log10(abs(value))) + 1, 17)


def ends_text(low: float, high: float, digits: int, signed: bool = False) -> tuple[str, str]:
    """The two ends of a range, with as many more digits as it takes to tell them apart."""
    apart = (n for n in range(digits, 17) if abs(high - low) >= max(-low, high) * 10.0 ** (2 - n))
    digits = next(apart, digits)
    ends = compact(low, digits, signed), compact(high, digits, signed)
    if sum("e" in end for end in ends) == 1 and max(-low, high) < 1e7 and abs(high - low) > 1e4:
        return number(low, digits, signed), number(high, digits, signed)  # not 34,900 to 5.53e5
    return ends


def gain_text(gain: float) -> str:
    """Short at any scale."""
    is_modest = not gain or 1e-4 <= abs(gain) < 1e6 or math.isnan(gain)
    return number(gain, 3) if is_modest else compact(gain, 3)


def exact(value: float) -> str:
    """The shortest text that reads back as the same number, in its own precision."""
    return str(value).removesuffix(".0").replace("-", "−")


def plain(text: str) -> str:
    """A number as spreadsheets and other programs read it. Other text stays as it is."""
    if not NUMBER.fullmatch(text):
        return text
    return text.replace("−", "-").replace(",", "")


def percent(share: float) -> str:
    return "–" if math.isnan(share) else f"{share:.1%}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def ordinal(count: int) -> str:
    """Such as "1st", "12th" or "1,002nd"."""
    ending = "th" if 11 <= count % 100 <= 13 else {1: "st", 2: "nd", 3: "rd"}.get(count % 10, "th")
    return f"{count:,}{ending}"


def date_text(seconds: float) -> str:
    try:
        moment = _EPOCH + timedelta(seconds=float(seconds))
    except OverflowError, ValueError:
        return number(seconds)
    return moment.replace(tzinfo=None).isoformat(" ").removesuffix(" 00:00:00")


def missing_marker(feature: Feature) -> str | None:
    """The number that counts as missing, such as "0" or "−999", if the feature has one."""
    if feature.missing_range is None:
        return None
    low, high = feature.missing_range
    return exact(np.float32(low / 2 + high / 2))  # type: ignore[arg-type]


def missing_text(feature: Feature) -> str:
    """Once a row is encoded, its marker cannot be told from an empty cell."""
    marker = missing_marker(feature)
    if marker is None:
        return "missing"
    return f"{marker} or missing" if feature.fill is None else marker


def value_text(feature: Feature, value: float, digits: int | None = None) -> str:
    """An encoded value as the user would write it: exactly, or to `digits`."""
    if math.isnan(value):
        return missing_text(feature)
    if feature.kind is Kind.CATEGORY:
        return feature.categories[int(value)]
    if feature.kind is Kind.DATE:
        return date_text(value)
    whole = exact(float(value))
    return whole if digits is None else min(whole, number(value, digits), key=len)


def score_text(score: Score, value: float) -> str:
    if score.is_share:
        return percent(value)
    if not score.lower_is_better and abs(value) < 100:  # these run up to 1
        return fixed(value, 4)
    return error_text(value)


def error_text(value: float) -> str:
    return fixed(value, decimals_for(value) if value else 0)

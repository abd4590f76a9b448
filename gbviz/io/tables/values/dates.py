"""Dates as people write them."""

import re
from contextlib import suppress
from datetime import datetime
from itertools import product

import pandas as pd

_DATE_START = re.compile(
    r"\d{4}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2\d\d|\d{4}-[01]\d$"
    r"|\d\d?[- ][A-Za-z]{3,9}[- ]\d\d|[A-Za-z]{3,9} \d\d?, \d{4}"
)
_UNAMBIGUOUS = ("%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d.%m.%y", "%d-%b-%Y", "%d-%b-%y")
_MONTH_NAMED = ("%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y")
_DAY_FIRST = ("%d/%m/%Y", "%d/%m/%y", "%d-%m-%Y")
_MONTH_FIRST = ("%m/%d/%Y", "%m/%d/%y", "%m-%d-%Y")
_TIMES = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p")
_PROBES = 8

AMBIGUOUS = "its dates could be day first or month first; say which"


def looks_like_date(text: str) -> bool:
    return _DATE_START.match(text) is not None


def date_readings(texts: pd.Index, day_first: bool | None) -> list[pd.DatetimeIndex]:
    """The best ways to read distinct texts, NaT where one fails: none, one, or two if ambiguous."""
    return list(readings_by_order(texts, day_first).values())


def readings_by_order(
    texts: pd.Index, day_first: bool | None
) -> dict[bool | None, pd.DatetimeIndex]:
    """As `date_readings`, by whether the day comes first; by None if that makes no difference."""
    spread = texts[:: max(1, len(texts) // _PROBES)]
    probes = [text for text in spread if looks_like_date(text)]
    if not probes or 2 * len(probes) < len(spread):
        return {}
    orders = {True: _DAY_FIRST, False: _MONTH_FIRST}
    readings = {
        order: _read(texts, probes, _UNAMBIGUOUS + _MONTH_NAMED + days)
        for order, days in orders.items()
        if day_first in (None, order)
    }
    most = max(dates.notna().sum() for dates in readings.values())
    best: dict[bool | None, pd.DatetimeIndex] = {
        order: dates for order, dates in readings.items() if most and dates.notna().sum() == most
    }
    return {None: best[True]} if len(best) == 2 and best[True].equals(best[False]) else best


def _read(texts: pd.Index, probes: list[str], days: tuple[str, ...]) -> pd.DatetimeIndex:
    """Times with an offset become UTC. A column may mix dates with and without a time."""
    formats = [day + time for day, time in product(days, _TIMES)]
    fitting = [form for form in formats if any(_fits(probe, form) for probe in probes)]
    dates = pd.Series(pd.NaT, index=range(len(texts)), dtype="datetime64[us]")
    for form in ("ISO8601", *fitting):
        unread = dates.isna().to_numpy()
        read = pd.to_datetime(texts[unread], format=form, errors="coerce", utc=True)
        dates[unread] = read.tz_localize(None).as_unit("us")
    # pandas takes a bare year, "now" and "today" for dates
    return pd.DatetimeIndex(dates.where(texts.str.len() > len("today")))


def _fits(text: str, form: str) -> bool:
    with suppress(ValueError):
        return bool(datetime.strptime(text, form))
    return False

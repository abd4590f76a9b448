"""Axis limits and tick labels that stay readable at any scale."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from gbviz.gui import theme
from gbviz.gui.plotting.text import elided
from gbviz.model.data.features import Feature, Kind
from gbviz.text.numbers import date_text, decimals_for, fixed

# From the limits and the most ticks that fit, to (position, text) pairs.
Ticker = Callable[[float, float, int], list[tuple[float, str]]]

PIXELS_PER_TICK = 62  # of a horizontal axis, for each of the `most` ticks that a plot asks for

_DAY = 86_400
_NARROWEST_NAME, _WIDEST_NAME = 44, 124  # pixels


class Name(str):
    """A tick's label that may be shortened, which a number's may not."""

    __slots__ = ()


def limits_of(*values: Any, pad: float = 0.05, trim: float = 0.0) -> tuple[float, float]:
    """A range around the finite values. `trim` is the share at each end that may fall outside."""
    finite = np.concatenate([np.ravel(each) for each in values]).astype(float)
    finite = finite[np.abs(finite) < 1e300]
    if not len(finite):
        return 0.0, 1.0
    low, high = float(finite.min()), float(finite.max())
    if trim:
        ranks = np.array([trim, 1 - trim]) * (len(finite) - 1)  # np.quantile is slow to start
        inner_low, inner_high = np.interp(ranks, np.arange(len(finite)), np.sort(finite))
        if reach := float(inner_high - inner_low) / 2:  # only far outliers are left out
            low, high = max(low, inner_low - reach), min(high, inner_high + reach)
    if high - low <= abs(low) * 1e-14:
        reach = abs(low) * 0.1 or 1.0
        return low - reach, high + reach
    return float(low - (high - low) * pad), float(high + (high - low) * pad)


def number_ticks(low: float, high: float, most: int) -> list[tuple[float, str]]:
    ticks = _ticks(low, high, _step(low, high, most))
    if len(ticks) > 1 or len(finer := _ticks(low, high, _step(low, high, 5))) < 2:
        return ticks
    # One tick gives no scale, so it gets a second, as far away as a round number can be.
    anchor = min(finer, key=lambda tick: abs(tick[0]))
    return sorted([anchor, max(finer, key=lambda tick: abs(tick[0] - anchor[0]))])


def whole_ticks(low: float, high: float, most: int) -> list[tuple[float, str]]:
    return _ticks(low, high, max(1.0, _step(low, high, most)))


def named_ticks(names: Sequence[str]) -> Ticker:
    """Names at 0, 1, 2, ..., thinned when they would collide."""

    def ticker(low: float, high: float, most: int) -> list[tuple[float, str]]:
        shown = range(max(0, math.ceil(low)), min(len(names), math.floor(high) + 1))
        every = max(1, math.ceil(len(shown) / max(2.5 * most, 1)))
        return [(index, Name(names[index])) for index in shown[::every]]

    return ticker


def up_to(end: float, ticker: Ticker) -> Ticker:
    """A ticker that stops at `end`, on an axis that runs on to leave room for names."""
    return lambda low, high, most: [tick for tick in ticker(low, high, most) if tick[0] <= end]


def percent_ticks(low: float, high: float, most: int) -> list[tuple[float, str]]:
    """Shares from 0 to 1, written as percentages."""
    ticks = number_ticks(100 * max(low, 0), 100 * min(high, 1), most)
    return [(value / 100, f"{text}%") for value, text in ticks]


def with_short_names(
    ticks: list[tuple[float, str]], size: float, unit: float = math.inf
) -> list[tuple[float, str]]:
    """Along a flat axis with `unit` pixels from 0 to 1, names shrink until they stand apart."""
    places = [place for place, text in ticks if isinstance(text, Name)]
    room = abs(unit * (places[1] - places[0])) - theme.px(7) if len(places) > 1 else math.inf
    room = min(max(room, theme.px(_NARROWEST_NAME)), theme.px(_WIDEST_NAME)) // 1
    return [(x, elided(text, room, size) if isinstance(text, Name) else text) for x, text in ticks]


def feature_ticks(feature: Feature) -> Ticker:
    if feature.kind is Kind.CATEGORY:
        return named_ticks(feature.categories)
    return _date_ticks if feature.kind is Kind.DATE else number_ticks


def _date_ticks(low: float, high: float, most: int) -> list[tuple[float, str]]:
    unit = _DAY if high - low > 3 * _DAY else 60
    ticks = whole_ticks(low / unit, high / unit, most * 2 // 3)
    return [(value * unit, date_text(value * unit)) for value, _ in ticks]


def _step(low: float, high: float, most: int) -> float:
    rough = (high - low) / max(most, 2)
    if not 0 < rough < math.inf:
        return 1.0
    power = 10.0 ** math.floor(math.log10(rough))
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough * 0.9)


def _ticks(low: float, high: float, step: float) -> list[tuple[float, str]]:
    counts = range(math.ceil(low / step), math.floor(high / step) + 1)[:50]
    size = max(abs(low), abs(high))
    if scale := _unit_for(size, step):
        unit, suffix = scale
        texts = (f"{n * step / unit:,.14g}{suffix}".replace("-", "−") for n in counts)
    else:
        comma = "," if size >= 1e4 else ""  # four digits may be a year
        decimals = decimals_for(step * 1.01, 1)
        texts = (fixed(n * step, decimals).replace(",", comma) for n in counts)
    return [(n * step, text if n else "0") for n, text in zip(counts, texts, strict=True)]


def _unit_for(size: float, step: float) -> tuple[float, str] | None:
    """The factor that all labels of an axis share, and how it is written."""
    if 1e-300 < size < 1e-4 or size >= 1e13:
        exponent = math.floor(math.log10(size))
        return 10.0**exponent, f"e{exponent}"
    for unit, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if step >= unit / 10 and size >= max(unit, 1e4):
            return unit, suffix
    return None

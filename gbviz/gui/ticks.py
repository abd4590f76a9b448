"""Axis limits and tick labels that stay readable at any scale."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from gbviz.explain.digits import date_text, decimals_for, fixed
from gbviz.model.features import Feature, Kind

# From the limits and the most ticks that fit, to (position, text) pairs.
Ticker = Callable[[float, float, int], list[tuple[float, str]]]

_DAY = 86_400


def limits_of(*values: Any, pad: float = 0.05, trim: float = 0.0) -> tuple[float, float]:
    """A range around the finite values. `trim` is the share at each end that may fall outside."""
    finite = np.concatenate([np.ravel(each) for each in values]).astype(float)
    finite = finite[np.abs(finite) < 1e300]
    if not len(finite):
        return 0.0, 1.0
    low, high = float(finite.min()), float(finite.max())
    if trim:
        inner_low, inner_high = np.quantile(finite, [trim, 1 - trim])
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
        return [(index, _short(names[index])) for index in shown[::every]]

    return ticker


def feature_ticks(feature: Feature) -> Ticker:
    if feature.kind is Kind.CATEGORY:
        return named_ticks(feature.categories)
    return _date_ticks if feature.kind is Kind.DATE else number_ticks


def _date_ticks(low: float, high: float, most: int) -> list[tuple[float, str]]:
    unit = _DAY if high - low > 3 * _DAY else 60
    ticks = whole_ticks(low / unit, high / unit, most * 2 // 3)
    return [(value * unit, date_text(value * unit)) for value, _ in ticks]


def _short(name: str) -> str:
    return name if len(name) <= 20 else f"{name[:19]}…"


def _step(low: float, high: float, most: int) -> float:
    rough = (high - low) / max(most, 2)
    if not 0 < rough < math.inf:
        return 1.0
    power = 10.0 ** math.floor(math.log10(rough))
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough * 0.9)


def _ticks(low: float, high: float, step: float) -> list[tuple[float, str]]:
    counts = range(math.ceil(low / step), math.floor(high / step) + 1)[:50]
    decimals = decimals_for(step * 1.01, 1)
    for unit, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if step >= unit / 10 and max(abs(low), abs(high)) >= max(unit, 1e4) and high < 1e13:
            return [(n * step, f"{n * step / unit:,.12g}{suffix if n else ''}".replace("-", "−"))
                    for n in counts]  # fmt: skip
    comma = "," if max(abs(low), abs(high)) >= 1e4 else ""  # four digits may be a year
    return [(n * step, fixed(n * step, decimals).replace(",", comma) if n else "0") for n in counts]

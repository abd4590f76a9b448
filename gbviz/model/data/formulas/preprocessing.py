"""The arithmetic of scikit-learn's preprocessing, in its own order, so that it rounds alike."""

import sys
from collections.abc import Callable
from functools import reduce
from importlib import import_module
from statistics import NormalDist

import numpy as np
import pandas as pd

type Numbers = tuple[float, ...]
type Operation = Callable[[list[np.ndarray], Numbers], np.ndarray]

MISSING = np.inf  # among the results of "match", since a formula with a NaN would not equal itself
FUNCTIONS = """absolute arcsinh arctan cbrt ceil cos exp exp2 expm1 floor log log10 log1p log2
negative reciprocal rint sign sin sinh sqrt square tan tanh trunc""".split()  # noqa: SIM905
DATE_PARTS = ("year", "quarter", "month", "day", "day_of_week", "day_of_year", "hour", "minute")
_FLOATS: dict[Numbers, type] = {(16,): np.float16, (32,): np.float32}
_QUANTILE_MARGIN = 1e-7
_LATEST_SECOND = 1e12


def _rounded(x: np.ndarray, bits: Numbers) -> np.ndarray:
    return x.astype(_FLOATS.get(bits, np.float64), copy=False)


def _function(name: str) -> Operation:
    """One of numpy's. Its one number, if any, is the size in bits of the floats that it takes."""
    function = getattr(np, name)
    return lambda columns, bits: function(_rounded(columns[0], bits)).astype(np.float64, copy=False)


def _date_part(name: str) -> Operation:
    def part(columns: list[np.ndarray], _: Numbers) -> np.ndarray:
        seconds = np.where(np.abs(columns[0]) < _LATEST_SECOND, np.floor(columns[0]), np.nan)
        return getattr(pd.DatetimeIndex(seconds.astype("M8[s]")), name).to_numpy(np.float64)

    return part


def _match(columns: list[np.ndarray], numbers: Numbers) -> np.ndarray:
    """The numbers are: the results for NaN and for no key, the sorted keys, and their results."""
    table, x = np.array(numbers), columns[0]
    keys, results = table[2:].reshape(2, -1)
    place = np.searchsorted(keys, x)
    is_key = np.append(keys, np.nan)[place] == x
    found = np.where(is_key, np.append(results, 0)[place], np.where(np.isnan(x), *table[:2]))
    return np.where(found == MISSING, np.nan, found)


def _bin(columns: list[np.ndarray], edges: Numbers) -> np.ndarray:
    return np.where(np.isnan(columns[0]), np.nan, np.searchsorted(edges, columns[0], "right"))


def _quantile(columns: list[np.ndarray], numbers: Numbers) -> np.ndarray:
    """The numbers are: whether the ends have a margin, the quantiles, and their shares."""
    x, (quantiles, shares) = columns[0], np.reshape(numbers[1:], (2, -1))
    # Where quantiles repeat, the two directions give the two ends of their run.
    up, down = np.interp(x, quantiles, shares), np.interp(-x, -quantiles[::-1], -shares[::-1])
    if numbers[0]:
        ends = [x - _QUANTILE_MARGIN < quantiles[0], x + _QUANTILE_MARGIN > quantiles[-1]]
    else:
        ends = [x == quantiles[0], x == quantiles[-1]]
    return np.select(ends, [0.0, 1.0], 0.5 * (up - down))


def _special(name: str) -> Callable[..., np.ndarray] | None:
    """scipy's function, whose last digit is scikit-learn's. Without scipy, ours is as near."""
    try:
        return getattr(import_module("scipy.special"), name)
    except ImportError:
        return None


def _normal_score(columns: list[np.ndarray], _: Numbers) -> np.ndarray:
    least = _QUANTILE_MARGIN - sys.float_info.epsilon
    inverse = _special("ndtri") or np.vectorize(NormalDist().inv_cdf, [float])
    return inverse(np.clip(columns[0], least, 1 - least))


def _box_cox(columns: list[np.ndarray], numbers: Numbers) -> np.ndarray:
    """The numbers are λ and the size of the floats."""
    x, power = _rounded(columns[0], numbers[1:]), _rounded(np.array(numbers[0]), numbers[1:])
    if exact := _special("boxcox"):
        return exact(x, power).astype(np.float64)
    return (np.expm1(power * np.log(x)) / power if power else np.log(x)).astype(np.float64)


def _yeo_johnson(columns: list[np.ndarray], numbers: Numbers) -> np.ndarray:
    x, power = _rounded(columns[0], numbers[1:]), _rounded(np.array(numbers[0]), numbers[1:])
    logs, tiny = np.log1p(np.abs(x)), np.finfo(x.dtype).eps
    up, down = (logs if abs(p) < tiny else np.expm1(p * logs) / p for p in (power, 2 - power))
    return np.where(x >= 0, up, -down).astype(np.float64)


def _norm(columns: list[np.ndarray], numbers: Numbers) -> np.ndarray:
    """The numbers are the order, which is 1, 2 or infinite, and the least norm that is not 1."""
    norms = np.linalg.norm(np.column_stack(columns), numbers[0], axis=1)
    return np.where(norms < numbers[1], 1.0, norms)


def _weighted_sum(columns: list[np.ndarray], weights: Numbers) -> np.ndarray:
    """Term by term: a matrix product's last digit would depend on a row's place in its table."""
    return reduce(np.add, (x * weight for x, weight in zip(columns, weights, strict=True)))


def _within(x: np.ndarray, numbers: Numbers) -> np.ndarray:
    return (numbers[0] <= x) & (x <= numbers[1])


PREPROCESSING: dict[str, Operation] = {
    **{name: _function(name) for name in FUNCTIONS},
    **{name: _date_part(name) for name in DATE_PARTS},
    "add": lambda columns, numbers: columns[0] + numbers[0],
    "bin": _bin,
    "blank": lambda columns, numbers: np.where(_within(columns[0], numbers), np.nan, columns[0]),
    "box_cox": _box_cox,
    "clip": lambda columns, numbers: np.clip(columns[0], numbers[0], numbers[1]),
    "constant": lambda columns, numbers: np.full(len(columns[0]), numbers[0]),
    "divide": lambda columns, numbers: columns[0] / numbers[0],
    "is_missing": lambda columns, _: np.isnan(columns[0]).astype(np.float64),
    "match": _match,
    "multiply": lambda columns, numbers: columns[0] * numbers[0],
    "norm": _norm,
    "normal_score": _normal_score,
    "power": lambda columns, numbers: columns[0] ** numbers[0],
    "quantile": _quantile,
    "ratio": lambda columns, _: columns[0] / columns[1],
    "replace": lambda columns, numbers: np.where(columns[0] == numbers[0], numbers[1], columns[0]),
    "round_to_bits": lambda columns, bits: _rounded(columns[0], bits).astype(np.float64),
    "weighted_sum": _weighted_sum,
    "yeo_johnson": _yeo_johnson,
}

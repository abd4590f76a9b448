"""Row weights: checking them, and the statistics that count each row so many times.

Throughout, None stands for a weight of 1 in every row, and a row of weight 0 counts as absent.
"""

from typing import Any

import numpy as np
import pandas as pd

from gbviz.utils.arrays import frozen
from gbviz.utils.errors import GbvizError

UNNAMED = "sample_weight"  # the name of weights that came as an array
LEAST_WEIGHT, MOST_WEIGHT = 1e-50, 1e50  # squares of sums of weighted errors must stay in range
_WHOLE_TOTAL = 2.0**30


def checked_weights(column: pd.Series, name: str) -> np.ndarray:
    """(rows,) float64, or an error that names the first bad row by its label in `column`."""
    weights = pd.to_numeric(column, errors="coerce").to_numpy(np.float64, na_value=np.nan)
    if column.dtype.kind in "mM":
        raise GbvizError(f"The weights in {name!r} are times, but must be numbers.")
    is_fine = (weights == 0) | ((weights >= LEAST_WEIGHT) & (weights <= MOST_WEIGHT))
    for row in np.flatnonzero(~is_fine)[:1]:
        cell, weight, where = column.iloc[row], weights[row], f"in row {column.index[row]}"
        if pd.isna(cell):
            problem = f"missing {where}. Fill it in, or give the row a weight of 0"
        elif np.isnan(weight):
            problem = f"{cell!r} {where}, which is not a number"
        elif weight < 0:
            problem = f"negative {where}: {weight:g}. A weight must be 0 or more"
        else:
            problem = f"{weight:g} {where}. A weight must be 0, or from 1e-50 to 1e50"
        raise GbvizError(f"The weight {name!r} is {problem}.")
    if len(weights) and not weights.any():
        raise GbvizError(f"The weight {name!r} is 0 in every row, so no row would count.")
    return frozen(weights)


def of_rows(weights: np.ndarray | None, rows: Any) -> np.ndarray | None:
    """The weights of some rows, given as a slice, positions or a mask."""
    return None if weights is None else weights[rows]


def are_whole(weights: np.ndarray) -> bool:
    """Whether they can stand for repeated rows."""
    return bool(weights.sum() < _WHOLE_TOTAL and (weights == np.rint(weights)).all())


def weighted_mean(values: np.ndarray, weights: np.ndarray | None) -> float:
    """Of (rows,) values. It is exact if they are all equal."""
    origin = values[0 if weights is None else weights.argmax()]
    return float(origin + np.average(values - origin, weights=weights))


def weighted_quantile(values: np.ndarray, shares: Any, weights: np.ndarray | None) -> Any:
    """The quantiles of (rows,) values, at one share or several.

    With whole-number weights, they are `np.quantile` of the repeated rows. With others, each is
    the value at which that share of the weight is reached, or halfway on if it is met exactly.
    """
    if weights is None:
        return np.quantile(values, shares)
    counted = np.flatnonzero(weights)
    order = counted[np.argsort(values[counted])]
    ordered, reached = values[order], np.cumsum(weights[order])
    if are_whole(weights):
        rank = np.multiply(shares, reached[-1] - 1)
        ends, between = (np.floor(rank), np.ceil(rank)), rank % 1
    else:
        wanted = np.multiply(shares, reached[-1])
        ends, between = (wanted * (1 - 1e-12), wanted * (1 + 1e-12)), 0.5
    low, high = (ordered[reached[:-1].searchsorted(end, "right")] for end in ends)
    return low + (high - low) * between

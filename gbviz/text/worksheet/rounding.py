"""Choosing a sheet's decimals, so that its columns add up as they are printed."""

from collections.abc import Sequence

import numpy as np

from gbviz.text.numbers import exact_decimals, fixed

_MOST_MORE = 2  # decimals, beyond the usual ones

type Sum = tuple[np.ndarray, np.ndarray]  # two columns that are added


def rounded(values: np.ndarray, decimals: int) -> np.ndarray:
    """As they are printed, which `np.round` is not at a half."""
    return np.array([round(value, decimals) for value in values.tolist()])


def printed(values: np.ndarray, decimals: int, signed: bool = False) -> list[str]:
    """A zero has no sign."""
    return [fixed(v, decimals, signed and v != 0) for v in rounded(values, decimals).tolist()]


def decimals_that_add_up(sums: Sequence[Sum], others: Sequence[np.ndarray], usual: int) -> int:
    """Those at which each sum of rounded terms is the rounded sum; failing that, the usual ones."""
    columns = [*others, *(term for terms in sums for term in terms)]
    if (decimals := exact_decimals(np.concatenate(columns), usual, otherwise=-1)) >= 0:
        return decimals
    for decimals in range(usual, usual + _MOST_MORE + 1):
        slips = (
            rounded(a, decimals) + rounded(b, decimals) - rounded(a + b, decimals) for a, b in sums
        )
        if all(np.abs(slip).max() < 0.5 * 10.0**-decimals for slip in slips):
            return decimals
    return usual


def decimals_of_factor(values: np.ndarray, times: float, decimals: int) -> int:
    """The fewest from which a reader gets the products, as they are printed to `decimals`."""
    products = rounded(times * values, decimals)
    for more in range(decimals, decimals + 5):
        if np.abs(times * rounded(values, more) - products).max() <= 0.500001 * 10.0**-decimals:
            break
    return more

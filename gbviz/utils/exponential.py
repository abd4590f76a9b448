"""e to a power, in arithmetic that the compiler can put in vector registers.

Without AVX-512, numpy and numba call the C library for each number, which takes longer than growing
a shallow tree. This is within one unit in the last place of that.
"""

import math

import numpy as np

from gbviz.utils.arrays import frozen
from gbviz.utils.jit import borrowing_kernel, fused_subroutine, subroutine

_LN2_HIGH = 0.6931471803691238  # its last bits are 0, so that its multiples are exact
_LN2_LOW = 1.9082149292705877e-10
_ROUNDER = 1.5 * 2.0**52  # adding it leaves a whole number, in the lowest bits
_TAYLOR = tuple(1 / math.factorial(power) for power in range(13, 1, -1))


@subroutine
def _two_to(whole: float) -> float:
    return np.int64((np.float64(whole + _ROUNDER).view(np.int64) + 1023) << 52).view(np.float64)


@fused_subroutine
def exp_of(x: float) -> float:
    """For kernels. With x = k ln 2 + r, it is 2ᵏ times the series of eʳ."""
    x = -800.0 if x < -800 else 800.0 if x > 800 else x
    k = np.rint(x * (1 / math.log(2)))
    r = x - k * _LN2_HIGH - k * _LN2_LOW
    series = 0.0
    for coefficient in _TAYLOR:
        series = series * r + coefficient
    half = np.rint(k * 0.5)  # 2ᵏ alone could be out of range
    return (1 + (r + r * r * series)) * _two_to(half) * _two_to(k - half)


@borrowing_kernel
def _fill(values: np.ndarray, factor: float, results: np.ndarray) -> None:
    for at in range(len(values)):
        results[at] = exp_of(factor * values[at])


def exp(values: np.ndarray, factor: float = 1.0) -> np.ndarray:
    """`np.exp(factor * values)`."""
    results = np.empty(values.shape)
    _fill(frozen(values).ravel(), float(factor), results.ravel())
    return results

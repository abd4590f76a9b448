"""A histogram of one feature that has only the bins in use, and then the bin of missing values.

A small node uses few of a feature's bins, and clearing and scanning the others would cost more
than its rows do. So one pass over the rows sets a bit for each bin in use. A bin's position is
then the number of bits before its own, and a second pass adds the rows there. Nothing is sorted,
and the cost follows the rows however many bins there are.

Categories are always searched in this form, which lets them be put in order of their means.
"""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from gbviz.training.tree.binning import bin_of, missing_bin
from gbviz.training.tree.params import GENERAL, GrowthInputs
from gbviz.training.tree.search.histogram import clear
from gbviz.training.tree.workspace import GRADIENT, HESSIAN, SplitBuffers
from gbviz.utils.jit import int64, subroutine


@subroutine
def add_row(at: int, row: int, value: float, buffers: SplitBuffers) -> None:
    """Add one row, whose target is `value`, at a position of `buffers.sparse`."""
    sums, position = buffers.sparse, np.uint64(at)
    column = GRADIENT + int(value) if GENERAL and buffers.n_classes else GRADIENT
    sums[position, HESSIAN] += buffers.quantized[row, HESSIAN]
    sums[position, np.uint64(column)] += buffers.quantized[row, GRADIENT]
    if GENERAL and buffers.count_column != HESSIAN:
        sums[position, np.uint64(buffers.count_column)] += 1


@subroutine
def _count_ones(word: int) -> int:
    """The compiler knows this sequence, and uses one instruction for it."""
    bits = np.uint64(word)
    bits -= (bits >> np.uint64(1)) & np.uint64(0x5555555555555555)
    pairs = np.uint64(0x3333333333333333)
    bits = (bits & pairs) + ((bits >> np.uint64(2)) & pairs)
    bits = (bits + (bits >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return int64((bits * np.uint64(0x0101010101010101)) >> np.uint64(56))


@subroutine
def _mark(bin: int, used_bits: np.ndarray, used_words: np.ndarray) -> None:
    used_bits[np.uint64(bin >> 6)] |= 1 << (bin & 63)
    used_words[np.uint64(bin >> 12)] |= 1 << (bin >> 6 & 63)


@subroutine
def fill_sparse(
    feature: int, rows: np.ndarray, values: np.ndarray, inputs: GrowthInputs, buffers: SplitBuffers
) -> int:
    """Fill `sparse` and `sparse_bins` from the rows; returns how many bins are in use."""
    used_bits, used_words, before = buffers.used_bits, buffers.used_words, buffers.bits_before
    data = inputs.data
    place, missing = data.place[feature], missing_bin(data, feature)
    for row in rows:
        _mark(bin_of(data, place, row), used_bits, used_words)
    _mark(missing, used_bits, used_words)
    count = 0
    for block in range((missing >> 12) + 1):
        words, used_words[block] = used_words[block], 0
        while words:
            word = np.uint64(64 * block + trailing_zeros(words))
            words &= words - 1
            before[word] = count
            count += _count_ones(used_bits[word])
    clear(buffers.sparse[:count])
    buffers.sparse_bins[count - 1] = missing
    for row in rows:
        bin = bin_of(data, place, row)
        word = np.uint64(bin >> 6)
        at = before[word] + _count_ones(used_bits[word] & ((1 << (bin & 63)) - 1))
        buffers.sparse_bins[np.uint64(at)] = bin
        add_row(at, row, values[row], buffers)
    for bin in buffers.sparse_bins[:count]:
        used_bits[np.uint64(bin >> 6)] = 0
    return count


@subroutine
def drop_empty_bins(histogram: np.ndarray, buffers: SplitBuffers) -> int:
    """As `fill_sparse`, from one feature's part of a full histogram."""
    count = 0
    for bin in range(len(histogram)):
        buffers.sparse_bins[count] = bin
        for column in range(histogram.shape[1]):
            buffers.sparse[np.uint64(count), column] = histogram[bin, column]
        count += histogram[bin, HESSIAN] > 0 or bin == len(histogram) - 1
    return count


@subroutine
def _bucket(key: float, least: float, scale: float, count: int) -> np.uint64:
    place = (key - least) * scale
    return np.uint64(place if place < count else count - 1)


@subroutine
def _order_roughly(keys: np.ndarray, order: np.ndarray, ends: np.ndarray) -> int:
    """Fill `order` by dealing the keys into as many buckets; returns the size of the fullest."""
    count, least, greatest = len(keys), np.inf, -np.inf
    for at in range(count):
        least, greatest, ends[at] = min(least, keys[at]), max(greatest, keys[at]), 0
    scale = (count - 1) / (greatest - least) if greatest > least else 0.0
    for key in keys:
        ends[_bucket(key, least, scale, count)] += 1
    fullest = filled = 0
    for bucket in range(count):
        fullest, filled = max(fullest, ends[bucket]), filled + ends[bucket]
        ends[bucket] = filled
    for at in range(count - 1, -1, -1):
        own = _bucket(keys[at], least, scale, count)
        ends[own] -= 1
        order[np.uint64(ends[own])] = at
    return fullest


@subroutine
def _shell_sort(keys: np.ndarray, bins: np.ndarray, order: np.ndarray, gap: int) -> None:
    """Sort `order` by key and then by bin. No entry is as far as `gap` from its place."""
    while gap > 1:
        gap = (gap + 1) // 3 if gap > 12 else 1
        for start in range(gap, len(keys)):
            moving, high = np.uint64(order[start]), start
            while high >= gap:
                other = np.uint64(order[np.uint64(high - gap)])
                if keys[other] < keys[moving] or (
                    keys[other] == keys[moving] and bins[other] < bins[moving]
                ):
                    break
                order[np.uint64(high)] = other
                high -= gap
            order[np.uint64(high)] = moving


@subroutine
def sort_categories(count: int, buffers: SplitBuffers) -> None:
    """Put the first `count` rows of `sparse` in order of `sort_keys`, and equal ones by bin."""
    keys, order, bins = buffers.sort_keys[:count], buffers.sort_order, buffers.sparse_bins
    sums, unsorted = buffers.sparse, buffers.unsorted
    for at in range(count):
        for column in range(sums.shape[1]):
            unsorted[bins[at], column] = sums[at, column]
    _shell_sort(keys, bins, order, _order_roughly(keys, order, sums[:, HESSIAN]))
    for at in range(count):
        order[at] = bins[np.uint64(order[at])]
    for at in range(count):
        bins[at] = order[at]
        for column in range(sums.shape[1]):
            sums[at, column] = unsorted[bins[at], column]

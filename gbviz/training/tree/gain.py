"""The one gain formula, and the scan that applies it to every cut of a feature.

With gradient sums G and hessian sums H on the left and right, a = H_left + λ and b = H_right + λ,

    gain = G_left²/a + G_right²/b − G²/(H + λ)
         = (G_left·b − G_right·a)² / (a·b·(a + b)) − G²·λ / ((H + λ)(H + 2λ)).

The second form subtracts no large squares. Only its *score*, (G_left·b − G_right·a)² / (a·b),
differs between cuts, so the scan compares scores. Summed over one G per class, the gain is the
drop in weight × Gini impurity.

The scan runs through a histogram from left to right with running sums, once with the missing
rows on the right and, if there are any, once with them on the left.
"""

from typing import NamedTuple

import numpy as np

from gbviz.training.tree.params import GENERAL, NONE, GrowthInputs
from gbviz.training.tree.workspace import BLOCK, COUNT, GRADIENT, SplitBuffers
from gbviz.utils.jit import int64, subroutine

_JUST_UNDER_ONE = 1 - 1e-12


class ScanLimits(NamedTuple):
    """What a cut has to satisfy."""

    l2: float  # in units of the quantized weights
    min_leaf: int
    score: float  # that it must reach
    only: int  # unless NONE, the one position at which it may be


@subroutine
def gain_of(score: float, unit: float, inputs: GrowthInputs, buffers: SplitBuffers) -> float:
    """The gain of a cut with this score, in the node whose sums are `buffers.total`."""
    weight_unit = inputs.targets.weight_unit
    l2, hessian = inputs.params.l2 / weight_unit, buffers.total[buffers.hessian_column]
    gradient = float(buffers.total[GRADIENT])
    gain = (score - gradient * gradient * l2 / (hessian + l2)) / (hessian + 2 * l2)
    return gain * unit * weight_unit * unit


@subroutine
def _score_terms(
    gradients: tuple[float, float], hessians: tuple[float, float], l2: float
) -> tuple[float, float]:
    """A cut's score as its numerator and denominator, since most cuts need no division.

    `gradients` and `hessians` are the sums on its left and right.
    """
    a, b = hessians[0] + l2, hessians[1] + l2
    difference = gradients[0] * b - gradients[1] * a
    return difference * difference, a * b


@subroutine
def _sides(left: int, total: int) -> tuple[float, float]:
    """The sums on the left and right of a cut."""
    return float(left), float(total - left)


@subroutine
def _float_by_halves(whole: int) -> float:
    """The same as `float(whole)`. Before AVX-512, vector registers convert only 32 bits at once."""
    return float(np.int32(whole >> 32)) * 2.0**32 + float(np.uint32(whole))


@subroutine
def _reaches(terms: tuple[float, float], score: float, count: int, counts: tuple[int, int]) -> bool:
    """Whether a cut with `count` rows on its left is allowed, and about as good as `score`."""
    is_allowed = (counts[0] <= count) & (count <= counts[1])
    return is_allowed & (terms[0] >= score * _JUST_UNDER_ONE * terms[1])


@subroutine
def _skip_blocks(
    histogram: np.ndarray, start: int, best: float, limits: ScanLimits, buffers: SplitBuffers
) -> int:
    """Pass over whole blocks in which no cut reaches `best`; returns the bin to go on from.

    The sums of the bins passed over are added to `buffers.left`. With a block's running sums
    worked out first, its cuts do not depend on each other, and are tested in vector registers.
    """
    left, counts, gradients = buffers.left, buffers.block_sums[COUNT], buffers.block_sums[GRADIENT]
    all_rows, all_gradient = buffers.total[COUNT], buffers.total[GRADIENT]
    allowed = limits.min_leaf, all_rows - limits.min_leaf
    while start + BLOCK < len(histogram):
        block, count, gradient = histogram[start:].flat, left[COUNT], left[GRADIENT]
        for at in range(BLOCK):
            count, gradient = count + block[2 * at + COUNT], gradient + block[2 * at + GRADIENT]
            counts[at], gradients[at] = count, gradient
        any_reaches = False
        for at in range(BLOCK):
            sums = _float_by_halves(gradients[at]), _float_by_halves(all_gradient - gradients[at])
            n_left = float(np.int32(counts[at]))
            terms = _score_terms(sums, (n_left, all_rows - n_left), limits.l2)
            any_reaches |= _reaches(terms, best, counts[at], allowed)
        if any_reaches:
            break
        start, left[COUNT], left[GRADIENT] = start + BLOCK, count, gradient
    return start


@subroutine
def _scan_bins(
    histogram: np.ndarray,
    span: tuple[int, int],
    best: tuple[float, int, int],
    limits: ScanLimits,
    buffers: SplitBuffers,
    scores: np.ndarray,
) -> tuple[float, int, int]:
    """Score the cut after each bin of `span`, going on from the sums in `buffers.left`.

    `best` and the result are a score, the last bin on the left, and the number of rows there.
    """
    total, left, column = buffers.total, buffers.left, np.uint64(buffers.hessian_column)
    count, gradient, hessian = left[COUNT], left[GRADIENT], left[column]
    all_gradient, all_hessian = total[GRADIENT], total[column]
    allowed, l2 = (limits.min_leaf, total[COUNT] - limits.min_leaf), limits.l2
    for bin in range(np.uint64(span[0]), np.uint64(span[1])):
        count += histogram[bin, COUNT]
        gradient += histogram[bin, GRADIENT]
        hessian += histogram[bin, column]
        hessians = _sides(hessian, all_hessian)
        above, below = _score_terms(_sides(gradient, all_gradient), hessians, l2)
        for k in range(GRADIENT + 1, GRADIENT + buffers.n_classes if GENERAL else 0):
            left[k] += histogram[bin, k]
            above += _score_terms(_sides(left[k], total[k]), hessians, l2)[0]
        if _reaches((above, below), best[0], count, allowed):
            score, cut = above / below, int64(bin)
            if len(scores):
                scores[bin] = score
            elif limits.only in (NONE, cut) and (
                score > best[0] or (score == best[0] and best[1] == NONE)
            ):
                best = score, cut, count
    left[COUNT], left[GRADIENT], left[column] = count, gradient, hessian
    return best


@subroutine
def scan_cuts(
    histogram: np.ndarray, limits: ScanLimits, buffers: SplitBuffers, scores: np.ndarray
) -> tuple[float, int, bool]:
    """The first of the best cuts: its score, its last left bin, and whether missing rows go left.

    `histogram` is one feature's, and ends with its missing rows. The bin is NONE if no cut meets
    the limits. If `scores` (2, cuts) is not empty, no cut is chosen. It is filled instead with
    every cut's score, with the missing rows on the right and on the left.
    """
    n_cuts, missing = len(histogram) - 1, histogram[-1]
    best, missing_left = (limits.score, NONE, int64(0)), False
    may_skip = histogram.shape[1] == 2 and not scores.size
    for side in range(2 if missing[COUNT] else 1):
        for column in range(len(missing)):
            buffers.left[column] = missing[column] * side
        start, earlier = int64(0), best
        while start < n_cuts:
            if may_skip:
                start = _skip_blocks(histogram, start, best[0], limits, buffers)
            stop = min(start + BLOCK, n_cuts) if may_skip else n_cuts
            best = _scan_bins(histogram, (start, stop), best, limits, buffers, scores[side])
            start = stop
        if best[0] > earlier[0] or best[1] != earlier[1]:
            missing_left = side == 1 if missing[COUNT] else 2 * best[2] > buffers.total[COUNT]
    return best[0], best[1], missing_left

"""The one gain formula, and the scan that applies it to every cut of a feature.

With gradient sums G and hessian sums H on the left and right, a = H_left + λ and b = H_right + λ,

    gain = G_left²/a + G_right²/b − G²/(H + λ)
         = (G_left·b − G_right·a)² / (a·b·(a + b)) − G²·λ / ((H + λ)(H + 2λ)).

The second form subtracts no large squares. Only its *score*, (G_left·b − G_right·a)² / (a·b),
differs between cuts, so the scan compares scores. Summed over one G per class, the gain is the
drop in weight × Gini impurity.

Under monotonic constraints, a node's value v = G/(H + λ) has bounds. One that is held at a bound
loses (H + λ)(v − bound)² of its G²/(H + λ), and the score is lowered to match.

The scan runs through a histogram from left to right with running sums, once with the missing
rows on the right and, if there are any, once with them on the left.
"""

from typing import Any, NamedTuple

import numpy as np

from gbviz.training.tree.params import FULL_SCALE, GENERAL, NONE, GrowthParams
from gbviz.training.tree.workspace import BLOCK, GRADIENT, HESSIAN, NodeLimits, SplitBuffers
from gbviz.utils.jit import int64, subroutine

_JUST_UNDER_ONE = 1 - 1e-12


class WantedCut(NamedTuple):
    """What a cut of one feature has to satisfy, beside its node's limits."""

    score: float  # that it must reach
    sign: int  # 1 if the value on its right may not be the lower, −1 if not the higher, or 0
    only: int  # unless NONE, the one position at which it may be


@subroutine
def node_limits(node: Any, params: GrowthParams) -> NodeLimits:
    """The limits of a NODE whose units and bounds are set."""
    least = min(np.ceil(params.min_child_weight / node.hessian_unit), 2 * FULL_SCALE)
    scale = node.hessian_unit / node.gradient_unit
    l2, lower, upper = params.l2 / node.hessian_unit, node.lower * scale, node.upper * scale
    return NodeLimits(l2, params.min_leaf, max(int64(least), 1), lower, upper, params.newton)


@subroutine
def gain_of(score: float, node: Any, params: GrowthParams) -> float:
    """The gain of a cut with this score, in a NODE whose quantized sums are set."""
    l2, hessian = params.l2 / node.hessian_unit, node.quantized_hessian
    gradient = float(node.quantized_gradient)
    gain = (score - gradient * gradient * l2 / (hessian + l2)) / (hessian + 2 * l2)
    return gain * node.gradient_unit / node.hessian_unit * node.gradient_unit


@subroutine
def _held(gradient: float, hessian: float, limits: NodeLimits) -> tuple[float, float]:
    """The value of these sums within the bounds, and what that takes from G²/(H + λ)."""
    free = gradient / (hessian + limits.l2)
    held = min(max(free, limits.lower), limits.upper)
    return held, (hessian + limits.l2) * (free - held) ** 2


@subroutine
def _most_from_bounds(limits: NodeLimits, total: np.ndarray) -> float:
    """What the node's own being held at a bound adds to every score."""
    hessian = float(total[HESSIAN])
    return _held(float(total[GRADIENT]), hessian, limits)[1] * (hessian + 2 * limits.l2)


@subroutine
def _constrained(
    score: float,
    gradients: tuple[float, float],
    hessians: tuple[float, float],
    sign: int,
    limits: NodeLimits,
) -> float:
    """A cut's score with both sides held within the bounds; NaN if they are in the wrong order."""
    left, left_loss = _held(gradients[0], hessians[0], limits)
    right, right_loss = _held(gradients[1], hessians[1], limits)
    if sign * (right - left) < 0:
        return np.nan
    hessian = hessians[0] + hessians[1]
    own_loss = _held(gradients[0] + gradients[1], hessian, limits)[1]
    if left == right and limits.l2 == 0:  # which rounding would leave with a tiny gain
        return 0.0
    return score + (own_loss - left_loss - right_loss) * (hessian + 2 * limits.l2)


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
def _reaches(terms: tuple[float, float], score: float, left: int, total: int, least: int) -> bool:
    """Whether a cut leaves `least` of a total on both sides, and is about as good as `score`."""
    is_allowed = (least <= left) & (left <= total - least)
    return is_allowed & (terms[0] >= score * _JUST_UNDER_ONE * terms[1])


@subroutine
def _block_reaches(best: float, bits: int, limits: NodeLimits, buffers: SplitBuffers) -> bool:
    """Whether any cut in `buffers.block_sums` reaches `best`. Hessians fit in so many bits."""
    hessians, gradients = buffers.block_sums[HESSIAN], buffers.block_sums[GRADIENT]
    all_hessian, all_gradient = buffers.total[HESSIAN], buffers.total[GRADIENT]
    least, any_reaches = max(limits.min_leaf, limits.min_hessian), False
    for at in range(BLOCK):
        sums = _float_by_halves(gradients[at]), _float_by_halves(all_gradient - gradients[at])
        if GENERAL and bits > 32:
            sides = _float_by_halves(hessians[at]), _float_by_halves(all_hessian - hessians[at])
        else:
            sides = float(np.int32(hessians[at])), all_hessian - float(np.int32(hessians[at]))
        terms = _score_terms(sums, sides, limits.l2)
        any_reaches |= _reaches(terms, best, hessians[at], all_hessian, least)
    return any_reaches


@subroutine
def _skip_blocks(
    histogram: np.ndarray, start: int, best: float, limits: NodeLimits, buffers: SplitBuffers
) -> int:
    """Pass over whole blocks in which no cut reaches `best`; returns the bin to go on from.

    The sums of the bins passed over are added to `buffers.left`. With a block's running sums
    worked out first, its cuts do not depend on each other, and are tested in vector registers.
    """
    hessians, gradients = buffers.block_sums[HESSIAN], buffers.block_sums[GRADIENT]
    left = buffers.left
    while start + BLOCK < len(histogram):
        block, hessian, gradient = histogram[start:].flat, left[HESSIAN], left[GRADIENT]
        for at in range(BLOCK):
            hessians[at] = hessian = hessian + block[2 * at + HESSIAN]
            gradients[at] = gradient = gradient + block[2 * at + GRADIENT]
        if GENERAL and buffers.total[HESSIAN] >= 2**31:  # asked once, and not for each cut
            any_reaches = _block_reaches(best, int64(64), limits, buffers)
        else:
            any_reaches = _block_reaches(best, int64(32), limits, buffers)
        if any_reaches:
            break
        start, left[HESSIAN], left[GRADIENT] = start + BLOCK, hessian, gradient
    return start


@subroutine
def _scan_bins(
    histogram: np.ndarray,
    span: tuple[int, int],
    best: tuple[float, int, int],
    slack: float,
    limits: NodeLimits,
    wanted: WantedCut,
    buffers: SplitBuffers,
    scores: np.ndarray,
) -> tuple[float, int, int]:
    """Score the cut after each bin of `span`, going on from the sums in `buffers.left`.

    `best` and the result are a score, the last bin on the left, and the hessian there. Bounds can
    add up to `slack` to a score.
    """
    total, left, column = buffers.total, buffers.left, np.uint64(buffers.count_column)
    count, gradient, hessian = left[column], left[GRADIENT], left[HESSIAN]
    all_rows, all_gradient, all_hessian = total[column], total[GRADIENT], total[HESSIAN]
    is_constrained = wanted.sign != 0 or limits.lower > -np.inf or limits.upper < np.inf
    later_wins = limits.highest_wins and not histogram[-1, HESSIAN]
    for bin in range(np.uint64(span[0]), np.uint64(span[1])):
        count += histogram[bin, column]
        gradient += histogram[bin, GRADIENT]
        hessian += histogram[bin, HESSIAN]
        gradients, hessians = _sides(gradient, all_gradient), _sides(hessian, all_hessian)
        above, below = _score_terms(gradients, hessians, limits.l2)
        for k in range(GRADIENT + 1, GRADIENT + buffers.n_classes if GENERAL else 0):
            left[k] += histogram[bin, k]
            above += _score_terms(_sides(left[k], total[k]), hessians, limits.l2)[0]
        if (
            _reaches((above, below), best[0] - slack, count, all_rows, limits.min_leaf)
            and limits.min_hessian <= hessian <= all_hessian - limits.min_hessian
            and histogram[bin, HESSIAN]
        ):
            score, cut = above / below, int64(bin)
            if GENERAL and is_constrained:
                score = _constrained(score, gradients, hessians, wanted.sign, limits)
            if len(scores):
                scores[bin] = score
            elif (
                wanted.only in (NONE, cut)
                and score >= 0
                and (score > best[0] or (score == best[0] and (best[1] == NONE or later_wins)))
            ):
                best = score, cut, hessian
    left[column], left[GRADIENT], left[HESSIAN] = count, gradient, hessian
    return best


@subroutine
def scan_cuts(
    histogram: np.ndarray,
    limits: NodeLimits,
    wanted: WantedCut,
    buffers: SplitBuffers,
    scores: np.ndarray,
) -> tuple[float, int, bool]:
    """The best cut: its score, its last left bin, and whether missing rows go left.

    `histogram` is one feature's, and ends with its missing rows. The bin is NONE if no cut meets
    the limits. If `scores` (2, cuts) is not empty, no cut is chosen. It is filled instead with the
    score of every cut that meets them, with the missing rows on the right and on the left.
    """
    n_cuts, missing = len(histogram) - 1, histogram[-1]
    best, missing_left = (wanted.score, NONE, int64(0)), False
    may_skip, slack = histogram.shape[1] == 2 and not scores.size, 0.0
    if GENERAL and (limits.lower > -np.inf or limits.upper < np.inf):
        slack = _most_from_bounds(limits, buffers.total)
    for side in range(2 if missing[HESSIAN] else 1):
        for column in range(len(missing)):
            buffers.left[column] = missing[column] * side
        start, earlier = int64(0), best
        while start < n_cuts:
            if may_skip:
                start = _skip_blocks(histogram, start, best[0] - slack, limits, buffers)
            span = start, min(start + BLOCK, n_cuts) if may_skip else n_cuts
            best = _scan_bins(histogram, span, best, slack, limits, wanted, buffers, scores[side])
            start = span[1]
        if best[0] > earlier[0] or best[1] != earlier[1]:
            missing_left = side == 1 if missing[HESSIAN] else 2 * best[2] > buffers.total[HESSIAN]
    return best[0], best[1], missing_left

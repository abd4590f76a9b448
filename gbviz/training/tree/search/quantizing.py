"""Quantizing: turning a node's gradients and hessians into whole numbers.

Each is scaled by a power of two and rounded, so that they add up to about 2⁶¹ at most. Sums are
then exact in any order. So a child's histogram can be found by subtracting its sibling's from their
parent's, threads cannot change a result, and two splits that part the rows alike have the very same
gain. Whole-number weights multiply after the rounding, which gives the very sums of repeated rows.

Unless splits go by Newton's gain, a row's hessian here is 1, times its weight.
"""

import math
from typing import Any

import numpy as np

from gbviz.training.tree.params import FULL_SCALE, GENERAL, GrowthInputs
from gbviz.training.tree.workspace import GRADIENT, HESSIAN, SplitBuffers
from gbviz.utils.jit import int64, subroutine

_SMALLEST_UNIT = 1e-300
_SMALLEST_HESSIAN_UNIT = 1e-100  # λ is measured in these, and then squared


@subroutine
def _unit_for(total: float, smallest: float) -> float:
    return math.ldexp(1.0, math.frexp(max(total / FULL_SCALE, smallest))[1])


@subroutine
def _weighted(number: float, weight: float, is_whole: bool) -> int:
    return int64(number) * int64(weight) if is_whole else int64(number * weight)


@subroutine
def quantize(rows: np.ndarray, node: Any, inputs: GrowthInputs, buffers: SplitBuffers) -> None:
    """Set the rows' `quantized`, and their NODE's units and quantized sums.

    In a tree of class shares, it also sets each class's `total`.
    """
    targets, params, quantized = inputs.targets, inputs.params, buffers.quantized
    values, weights, is_whole = targets.values[node.output], targets.weights, targets.are_whole
    has_hessian = GENERAL and params.newton and len(targets.hessian) > 0
    hessians = targets.hessian[node.output] if has_hessian else values
    # A plain gain is the same from any origin, and one nearby keeps the most digits.
    may_shift = params.l2 == 0 and not has_hessian and not len(params.constraints)
    origin, sum_absolute, sum_hessian = values[rows[0]] if may_shift else 0.0, 0.0, 0.0
    for row in rows:
        weight = weights[row] if GENERAL and len(weights) else 1.0
        sum_absolute += abs(values[row] - origin) * weight
        sum_hessian += hessians[row] * weight if has_hessian else weight
    node.gradient_unit, node.hessian_unit = _unit_for(sum_absolute, _SMALLEST_UNIT), 1.0
    if GENERAL and (has_hessian or not is_whole):
        node.hessian_unit = _unit_for(sum_hessian, _SMALLEST_HESSIAN_UNIT)
    scale, hessian_scale = 1 / node.gradient_unit, 1 / node.hessian_unit
    all_gradient = all_hessian = int64(0)
    for row in rows:
        gradient, hessian = int64((values[row] - origin) * scale), int64(1)
        if GENERAL and len(weights):
            gradient = _weighted((values[row] - origin) * scale, weights[row], is_whole)
            curvature = hessians[row] * hessian_scale if has_hessian else hessian_scale
            hessian = max(_weighted(curvature, weights[row], is_whole), 1)
        elif GENERAL and has_hessian:
            hessian = max(int64(hessians[row] * hessian_scale), 1)
        quantized[row, HESSIAN], quantized[row, GRADIENT] = hessian, gradient
        all_gradient, all_hessian = all_gradient + gradient, all_hessian + hessian
    node.quantized_gradient, node.quantized_hessian = all_gradient, all_hessian
    if GENERAL and buffers.n_classes:
        for k in range(buffers.n_classes):
            buffers.total[GRADIENT + k] = 0
        for row in rows:
            quantized[row, GRADIENT] = quantized[row, HESSIAN]
            buffers.total[GRADIENT + int(values[row])] += quantized[row, HESSIAN]
        node.gradient_unit, node.quantized_gradient = node.hessian_unit, buffers.total[GRADIENT]


@subroutine
def set_total(node: Any, buffers: SplitBuffers) -> None:
    """Make a quantized NODE the one whose cuts are scanned."""
    buffers.total[buffers.count_column] = node.stop - node.start
    buffers.total[HESSIAN] = node.quantized_hessian
    buffers.total[GRADIENT] = node.quantized_gradient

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

from gbviz.training.tree.params import FULL_SCALE, GENERAL, NONE, GrowthInputs
from gbviz.training.tree.threads import (
    OTHER_RESULT,
    RESULT,
    ROUND_ROWS,
    SHARED_ROWS,
    claim,
    part_of,
    post,
)
from gbviz.training.tree.workspace import GRADIENT, HESSIAN, SplitBuffers, Workspace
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
def _has_hessian(inputs: GrowthInputs) -> bool:
    return GENERAL and inputs.params.newton and len(inputs.targets.hessian) > 0


@subroutine
def _origin(index: int, inputs: GrowthInputs, workspace: Workspace) -> float:
    """A plain gain is the same from any origin, and one nearby keeps the most digits."""
    node, params = workspace.nodes[index], inputs.params
    if params.l2 > 0 or _has_hessian(inputs) or len(params.constraints):
        return 0.0
    return inputs.targets.values[node.output, workspace.order[node.start]]


@subroutine
def _choose_units(index: int, inputs: GrowthInputs, workspace: Workspace) -> None:
    node, targets, has_hessian = workspace.nodes[index], inputs.targets, _has_hessian(inputs)
    values, weights = targets.values[node.output], targets.weights
    hessians = targets.hessian[node.output] if has_hessian else values
    origin, sum_absolute, sum_hessian = _origin(index, inputs, workspace), 0.0, 0.0
    for row in workspace.order[node.start : node.stop]:
        weight = weights[row] if GENERAL and len(weights) else 1.0
        sum_absolute += abs(values[row] - origin) * weight
        sum_hessian += hessians[row] * weight if has_hessian else weight
    node.gradient_unit, node.hessian_unit = _unit_for(sum_absolute, _SMALLEST_UNIT), 1.0
    if GENERAL and (has_hessian or not targets.are_whole):
        node.hessian_unit = _unit_for(sum_hessian, _SMALLEST_HESSIAN_UNIT)


@subroutine
def round_rows_part(
    part: int,
    parts: int,
    index: int,
    inputs: GrowthInputs,
    quantized: np.ndarray,
    workspace: Workspace,
) -> None:
    """Quantize one thread's share of a node's rows, and leave their sums in its mailbox."""
    node, targets, has_hessian = workspace.nodes[index], inputs.targets, _has_hessian(inputs)
    values, weights, is_whole = targets.values[node.output], targets.weights, targets.are_whole
    hessians = targets.hessian[node.output] if has_hessian else values
    origin, (first, last) = (
        _origin(index, inputs, workspace),
        part_of(part, parts, node.stop - node.start),
    )
    scale, hessian_scale = 1 / node.gradient_unit, 1 / node.hessian_unit
    all_gradient = all_hessian = int64(0)
    for row in workspace.order[node.start + first : node.start + last]:
        gradient, hessian = int64((values[row] - origin) * scale), int64(1)
        if GENERAL and len(weights):
            gradient = _weighted((values[row] - origin) * scale, weights[row], is_whole)
            curvature = hessians[row] * hessian_scale if has_hessian else hessian_scale
            hessian = max(_weighted(curvature, weights[row], is_whole), 1)
        elif GENERAL and has_hessian:
            hessian = max(int64(hessians[row] * hessian_scale), 1)
        quantized[row, HESSIAN], quantized[row, GRADIENT] = hessian, gradient
        all_gradient, all_hessian = all_gradient + gradient, all_hessian + hessian
    workspace.mailboxes[part, RESULT] = all_gradient
    workspace.mailboxes[part, OTHER_RESULT] = all_hessian


@subroutine
def quantize(index: int, inputs: GrowthInputs, buffers: SplitBuffers, workspace: Workspace) -> None:
    """Set a node's units, its rows' `quantized` and their sums; for class shares, by class too."""
    node, mailboxes, quantized = workspace.nodes[index], workspace.mailboxes, buffers.quantized
    _choose_units(index, inputs, workspace)
    node.quantized_gradient = node.quantized_hessian = 0
    parts = post(mailboxes, node.stop - node.start >= SHARED_ROWS, ROUND_ROWS, index, NONE)
    for part in range(parts):
        if claim(mailboxes, part):
            round_rows_part(part, parts, index, inputs, quantized, workspace)
        node.quantized_gradient += mailboxes[part, RESULT]
        node.quantized_hessian += mailboxes[part, OTHER_RESULT]
    if GENERAL and buffers.n_classes:
        for k in range(buffers.n_classes):
            buffers.total[GRADIENT + k] = 0
        for row in workspace.order[node.start : node.stop]:
            quantized[row, GRADIENT] = weight = quantized[row, HESSIAN]
            buffers.total[GRADIENT + int(inputs.targets.values[0, row])] += weight
        node.gradient_unit, node.quantized_gradient = node.hessian_unit, buffers.total[GRADIENT]


@subroutine
def set_total(node: Any, buffers: SplitBuffers) -> None:
    """Make a quantized NODE the one whose cuts are scanned."""
    buffers.total[buffers.count_column] = node.stop - node.start
    buffers.total[HESSIAN] = node.quantized_hessian
    buffers.total[GRADIENT] = node.quantized_gradient

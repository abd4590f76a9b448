"""Keeping a tree monotonic, by bounds on the values of its nodes.

A split on a constrained feature parts its bounds halfway between its children's values, so that all
that lies below one child stays on its side of all below the other. Other splits hand their bounds
down whole. The search does this with G / (H + λ). A loss may fill its leaves by another rule, so
the same is then done again with the values that they really hold.
"""

from typing import Any

import numpy as np

from gbviz.training.store import NodeBuffers
from gbviz.training.tree.params import GrowthParams
from gbviz.utils.jit import borrowing_kernel, int64, subroutine


@borrowing_kernel
def bound_children(
    nodes: np.ndarray,
    parent: int,
    children: tuple[int, int],
    values: tuple[float, float],
    sign: int,
) -> None:
    """Set the bounds of two NODEs, given their unbounded values and their split's constraint.

    A split that the user has forced against its constraint is left as it is.
    """
    node, left, right = nodes[parent], nodes[children[0]], nodes[children[1]]
    left.lower = right.lower = node.lower
    left.upper = right.upper = node.upper
    low, high = _within(values[0], node), _within(values[1], node)
    if sign == 0 or (node.is_forced and sign * (high - low) < 0):
        return
    if sign > 0:
        left.upper = right.lower = low / 2 + high / 2
    else:
        left.lower = right.upper = low / 2 + high / 2


@subroutine
def _within(value: float, node: Any) -> float:
    return min(max(value, node.lower), node.upper)


@subroutine
def bound_values(
    root: int, n_nodes: int, params: GrowthParams, nodes: np.ndarray, out: NodeBuffers
) -> None:
    """Hold the values of a finished tree within their bounds, from the root down."""
    nodes[0].lower, nodes[0].upper = -params.largest_value, params.largest_value
    for index in range(n_nodes):
        at = root + index
        out.values[at, 0] = _within(out.values[at, 0], nodes[index])
        if out.left[at] >= 0:
            left, right = int64(out.left[at]), int64(out.right[at])
            sign = params.constraints[out.feature[at]] if len(params.constraints) else int64(0)
            values = out.values[root + left, 0], out.values[root + right, 0]
            bound_children(nodes, index, (left, right), values, sign)

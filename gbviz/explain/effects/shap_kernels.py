"""Path-dependent TreeSHAP in time linear in the number of nodes.

For a leaf with value v, let z be the share of cover that a feature's splits let through, and o be 1
if the row passes them all. Feature i's Shapley value from this leaf is

    v (o_i − z_i) ∫₀¹ ∏_{j ≠ i} (z_j (1 − t) + o_j t) dt,

a polynomial, which a few Gauss–Legendre points integrate exactly. One walk over the tree carries
the product down and the leaves' sum back up, at each point t, for a block of rows at once.
"""

import numpy as np

from gbviz.model.routing import Routes, goes_left
from gbviz.utils.jit import inline_kernel, kernel

# How a row stands to the splits on one feature, from the root down to an edge.
_LEFT_EARLIER, _LEAVES_HERE, _FOLLOWS = 0, 1, 2


@kernel
def measure_paths(
    routes: Routes, starts: np.ndarray, cover: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Per node: its share of its parent's cover, its share of the root's, and its depth."""
    share, reach = np.empty(len(cover)), np.empty(len(cover))
    depth = np.empty(len(cover), np.int64)
    for tree in range(len(starts) - 1):
        root = starts[tree]
        share[root], reach[root], depth[root] = 1.0, 1.0, 0
        for node in range(root, starts[tree + 1]):
            if routes.left[node] >= 0:
                left, right = root + routes.left[node], root + routes.right[node]
                total = cover[left] + cover[right]
                for child in (left, right):
                    share[child] = cover[child] / total if total > 0 else 0.5
                    reach[child] = reach[node] * share[child]
                    depth[child] = depth[node] + 1
    return share, reach, depth


@inline_kernel
def _pick(standing: int, if_follows: float, if_leaves: float, if_left_earlier: float) -> float:
    otherwise = if_leaves if standing == _LEAVES_HERE else if_left_earlier
    return if_follows if standing == _FOLLOWS else otherwise


@kernel
def add_shap(
    routes: Routes,
    roots: np.ndarray,
    values: np.ndarray,
    weights: np.ndarray,
    outputs: np.ndarray,
    share: np.ndarray,
    depth: int,
    points: np.ndarray,
    point_weights: np.ndarray,
    columns: np.ndarray,
    effects: np.ndarray,
) -> None:
    """Add the trees' values to `effects` (features, outputs, rows); `columns` is X transposed."""
    n_rows, n_points, width, levels = columns.shape[1], len(points), values.shape[1], depth + 1
    # One entry per level of the current path. Level 0 stands for "not split on yet".
    nodes = np.empty(levels, np.int64)
    visits = np.empty(levels, np.int64)
    earlier = np.empty(levels, np.int64)  # the level of the last split on the same feature
    passed = np.ones(levels)  # z
    standing = np.full((levels, n_rows), _FOLLOWS)
    turns = np.empty((levels, n_rows), np.int64)
    product = np.ones((levels, n_points, n_rows))
    below = np.empty((levels, width, n_points, n_rows))
    filled = np.empty((levels, width), np.int64)  # pure leaves leave most classes empty
    latest = np.zeros(len(columns), np.int64)

    for tree, root in enumerate(roots):
        level, nodes[0], visits[0] = 0, root, 0
        filled[0] = False
        while True:
            node = nodes[level]
            is_leaf = routes.left[node] < 0
            if not is_leaf and visits[level] < 2:  # step down
                feature, to_left = routes.feature[node], visits[level] == 0
                if to_left:
                    for row in range(n_rows):
                        turns[level, row] = goes_left(routes, node, columns[feature, row])
                visits[level] += 1
                parent, level = level, level + 1
                child = root + (routes.left[node] if to_left else routes.right[node])
                nodes[level], visits[level] = child, 0
                filled[level] = False
                before = earlier[level] = latest[feature]
                latest[feature] = level
                step = share[child]
                z = passed[level] = passed[before] * step
                for row in range(n_rows):
                    here = _FOLLOWS if turns[parent, row] == to_left else _LEAVES_HERE
                    standing[level, row] = here * (standing[before, row] == _FOLLOWS)
                for point in range(n_points):
                    t = points[point]
                    undo = 1 / (passed[before] * (1 - t) + t)
                    follows, leaves = (z * (1 - t) + t) * undo, z * (1 - t) * undo
                    for row in range(n_rows):
                        factor = _pick(standing[level, row], follows, leaves, step)
                        product[level, point, row] = product[parent, point, row] * factor
                continue
            if level == 0:
                break

            parent, before, z = level - 1, earlier[level], passed[level]  # step back up
            feature = routes.feature[nodes[parent]]
            latest[feature] = before
            for column in range(width):
                if not (values[node, column] != 0 if is_leaf else filled[level, column]):
                    continue
                output, value = outputs[tree] + column, weights[tree] * values[node, column]
                for point in range(n_points):
                    if is_leaf:
                        for row in range(n_rows):
                            below[level, column, point, row] = value * product[level, point, row]
                    # The earlier split on this feature will claim these leaves too: take that off.
                    t = points[point]
                    claimed = (1 - passed[before]) / (passed[before] * (1 - t) + t)
                    follows = point_weights[point] * ((1 - z) / (z * (1 - t) + t) - claimed)
                    leaves = point_weights[point] * (-1 / (1 - t) - claimed)
                    adds = filled[parent, column]
                    for row in range(n_rows):
                        total = below[level, column, point, row]
                        factor = _pick(standing[level, row], follows, leaves, 0.0)
                        effects[feature, output, row] += total * factor
                        so_far = below[parent, column, point, row]
                        below[parent, column, point, row] = so_far + total if adds else total
                filled[parent, column] = True
            level = parent

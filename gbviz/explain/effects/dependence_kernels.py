"""Raw scores with one or two features replaced by every point of a grid, in one walk per tree.

Rows go both ways at a split on a replaced feature, where the grid is divided instead. So a leaf
holds some rows and some grid points, and its value belongs to every pairing of the two. It is noted
only where a run of those points begins or ends; running sums over the grid then give the scores.
"""

import numpy as np

from gbviz.model.routing import Routes, goes_left
from gbviz.utils.jit import kernel


@kernel
def add_steps(
    routes: Routes,
    roots: np.ndarray,
    values: np.ndarray,
    weights: np.ndarray,
    outputs: np.ndarray,
    features: tuple[int, int],
    grid: np.ndarray,
    columns: np.ndarray,
    row_weights: np.ndarray,
    steps: np.ndarray,
) -> None:
    """Add to `steps` (first axis, second axis, outputs, rows); `columns` is X transposed.

    `grid` is the two axes end to end. If `steps` has room for one row, it gets the rows' total,
    in which they count by `row_weights`, unless that is empty.
    """
    bounds = (0, steps.shape[0], len(grid))
    n_rows, pooled = columns.shape[1], steps.shape[3] == 1
    order = np.empty(n_rows, np.uint32)  # a node's rows are a range of this
    room = 4
    pending = np.empty((room, 3), np.int64)  # node, first row, end row
    reaches = np.empty((room, len(grid)), np.bool_)  # the grid points at each pending node
    edges = np.empty((2, len(grid)), np.int64)
    n_edges = np.empty(2, np.int64)

    for tree, root in enumerate(roots):
        for row in range(n_rows):
            order[row] = row
        top = 0
        pending[0, 0], pending[0, 1], pending[0, 2] = root, 0, n_rows
        reaches[0] = True
        while top >= 0:
            node, first, end = pending[top, 0], pending[top, 1], pending[top, 2]
            rows = order[first:end]
            if first == end:
                top -= 1
            elif routes.left[node] >= 0:
                if top + 1 == room:
                    room *= 2
                    pending = np.concatenate((pending, pending))
                    reaches = np.concatenate((reaches, reaches))
                for point in range(len(grid)):
                    reaches[top + 1, point] = reaches[top, point]
                feature = routes.feature[node]
                if feature in features:
                    axis, on_left, on_right = int(feature == features[1]), False, False
                    for point in range(bounds[axis], bounds[axis + 1]):
                        turn = goes_left(routes, node, grid[point])
                        reaches[top + 1, point] &= turn
                        reaches[top, point] &= not turn
                        on_left |= reaches[top + 1, point]
                        on_right |= reaches[top, point]
                    left_end, right_first = end if on_left else first, first if on_right else end
                else:
                    column, n_left = columns[feature], 0
                    for index in range(len(rows)):  # swaps always, and so never mispredicts
                        row = rows[index]
                        rows[index] = rows[np.uint64(n_left)]
                        rows[np.uint64(n_left)] = row
                        n_left += goes_left(routes, node, column[row])
                    left_end = right_first = first + n_left
                pending[top, 0], pending[top, 1] = root + routes.right[node], right_first
                top += 1
                pending[top, 0] = root + routes.left[node]
                pending[top, 1], pending[top, 2] = first, left_end
            else:
                for axis in range(2):
                    inside, count = False, 0
                    for point in range(bounds[axis], bounds[axis + 1]):
                        if reaches[top, point] != inside:
                            inside = not inside
                            edges[axis, count] = point - bounds[axis]
                            count += 1
                    n_edges[axis] = count
                cover = float(len(rows))
                if len(row_weights):
                    cover = 0.0
                    for row in rows:
                        cover += row_weights[row]
                # Edges alternate between the start of a run, which adds, and its end.
                for a in range(n_edges[0]):
                    for b in range(n_edges[1]):
                        weight = -weights[tree] if (a + b) & 1 else weights[tree]
                        for output in range(values.shape[1]):
                            cell = steps[edges[0, a], edges[1, b], outputs[tree] + output]
                            step = weight * values[node, output]
                            if pooled:
                                cell[0] += step * cover
                            elif step != 0:
                                for row in rows:
                                    cell[row] += step
                top -= 1

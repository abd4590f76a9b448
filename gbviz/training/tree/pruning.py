"""Pruning: taking back weak splits once a tree is grown, as XGBoost's exact method does.

A split goes if its gain is under `min_split_gain` and both its children are leaves, which they may
have just become. So a weak split stays if a strong one lies below it, or one that the user chose.
"""

from gbviz.training.store import FLAGS, NodeBuffers, copy_split, next_root, write_leaf
from gbviz.training.tree.params import NONE, GrowthInputs
from gbviz.training.tree.workspace import Workspace
from gbviz.utils.jit import int64, subroutine


@subroutine
def prune(
    n_nodes: int, first_flag: int, inputs: GrowthInputs, workspace: Workspace, out: NodeBuffers
) -> int:
    """Prune the growing tree, and close the gaps in its numbering; returns how many nodes stay."""
    root, nodes = next_root(out), workspace.nodes
    for index in range(n_nodes - 1, -1, -1):
        at, left, nodes[index].number = root + index, out.left[root + index], 0
        if (
            left >= 0
            and out.gain[at] < inputs.params.min_split_gain
            and max(out.left[root + left], out.left[root + left + 1]) < 0
            and not (nodes[index].is_forced or nodes[left].is_forced or nodes[left + 1].is_forced)
        ):
            write_leaf(at, out)
            nodes[left].number = nodes[left + 1].number = NONE
    count = int64(0)
    for index in range(n_nodes):
        if nodes[index].number != NONE:
            nodes[index].number, count = count, count + 1
    out.used[FLAGS] = first_flag
    for index in range(n_nodes):
        number, at = nodes[index].number, root + index
        if number == NONE:
            continue
        nodes[number], left = nodes[index], out.left[at]
        out.rows[root + number] = out.rows[at]
        if left < 0:
            write_leaf(root + number, out)
        else:
            copy_split(at, root + number, inputs.data.n_categories[out.feature[at]], out)
            out.left[root + number] = nodes[left].number
            out.right[root + number] = nodes[left + 1].number
    return count

"""Adding a finished tree's steps to the scores of all training rows.

The rows that it was fitted to already lie together by leaf. The others, which a subsample left out
or early stopping holds back, are partitioned in the same way first.
"""

from typing import NamedTuple

import numpy as np

from gbviz.training.methods.root_histogram import step_leaf
from gbviz.training.store import NodeBuffers
from gbviz.training.tree.binning import BinnedData
from gbviz.training.tree.params import GENERAL, GrowthInputs
from gbviz.training.tree.partition import last_left_bin, partition
from gbviz.training.tree.threads import ADD_STEPS, SHARED_ROWS, claim, part_of, post
from gbviz.training.tree.workspace import Workspace
from gbviz.utils.jit import subroutine


class RoundPlan(NamedTuple):
    """What is done in every round. Tree t is in round t // outputs, for output t % outputs."""

    seed: int
    rows: np.ndarray  # uint32; each round draws `n_drawn` of these
    n_drawn: int
    others: np.ndarray  # uint32; rows that are scored, but never fitted to
    raw: np.ndarray  # (outputs, rows) gains `weight` × each tree's answer; may be empty
    weight: float
    y: np.ndarray  # if not empty, the trees' targets are kept at raw − y


@subroutine
def _step_others(
    part: int,
    parts: int,
    root: int,
    size: int,
    plan: RoundPlan,
    data: BinnedData,
    workspace: Workspace,
    out: NodeBuffers,
) -> None:
    """Step one thread's share of the rows that follow the drawn ones in `workspace.order`."""
    spans, raw = workspace.spans[part], plan.raw[workspace.nodes[0].output]
    first, last = part_of(part, parts, len(plan.rows) + len(plan.others) - plan.n_drawn)
    spans[0, 0], spans[0, 1] = plan.n_drawn + first, plan.n_drawn + last
    for index in range(size):
        at, start, stop = root + index, spans[index, 0], spans[index, 1]
        rows, left, right = workspace.order[start:stop], out.left[at], out.right[at]
        if left < 0:
            step = plan.weight * out.values[at, 0]
            for row in rows:
                raw[row] += step
        else:
            last_bin = last_left_bin(at, data, out)
            middle = start + partition(rows, workspace.spare[start:], at, last_bin, data, out)
            spans[left, 0], spans[left, 1] = start, middle
            spans[right, 0], spans[right, 1] = middle, stop


@subroutine
def add_steps_part(
    part: int,
    parts: int,
    root: int,
    size: int,
    plan: RoundPlan,
    inputs: GrowthInputs,
    quantized: np.ndarray,
    workspace: Workspace,
    out: NodeBuffers,
) -> None:
    """One thread's share of `add_steps`, which is a share of every leaf's rows."""
    raw = plan.raw[workspace.nodes[0].output]
    for index in range(size):
        if out.left[root + index] < 0:
            node, step = workspace.nodes[index], plan.weight * out.values[root + index, 0]
            first, last = part_of(part, parts, node.stop - node.start)
            rows = workspace.order[node.start + first : node.start + last]
            if GENERAL and inputs.params.fixed_unit:
                step_leaf(index, step, rows, part == 0, quantized, workspace)
            else:
                for row in rows:
                    raw[row] += step
    if GENERAL and plan.n_drawn < len(plan.rows) + len(plan.others):
        _step_others(part, parts, root, size, plan, inputs.data, workspace, out)


@subroutine
def add_steps(
    root: int,
    size: int,
    plan: RoundPlan,
    inputs: GrowthInputs,
    quantized: np.ndarray,
    workspace: Workspace,
    out: NodeBuffers,
) -> None:
    """Add the tree of `size` nodes that begins at `root` to `plan.raw`."""
    held_back = workspace.order[len(plan.rows) :]
    for position in range(len(plan.others)):
        held_back[position] = plan.others[position]
    parts = post(workspace.mailboxes, len(plan.rows) >= SHARED_ROWS, ADD_STEPS, root, size)
    for part in range(parts):
        if claim(workspace.mailboxes, part):
            add_steps_part(part, parts, root, size, plan, inputs, quantized, workspace, out)

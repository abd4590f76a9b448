"""The grower's plain build, which compiles in half the time, and is all that the demo needs.

There is one grower, and numba compiles it twice. In the plain build `GENERAL` is False, which
leaves out every branch under `if GENERAL and …`. The general build has them all, and grows whatever
`is_plain` refuses. So a new branch needs no guard to be right, but `is_plain` must know each guard.
"""

import numpy as np
from numba import typeof

from gbviz.model.data.dataset import Dataset
from gbviz.model.losses.base import Gradients
from gbviz.model.settings import Settings
from gbviz.training.methods.steps import RoundPlan
from gbviz.training.store import TreeStore
from gbviz.training.tree.binning import binned_data
from gbviz.training.tree.leaf_values import set_values
from gbviz.training.tree.params import ForcedSplits, GrowthInputs, GrowthParams, TreeTargets
from gbviz.training.tree.partition import partition
from gbviz.training.tree.search.splitting import find_split_part
from gbviz.training.tree.workspace import NodeLimits, NodeRows, SplitBuffers, Workspace
from gbviz.utils.jit import specialiser

in_plain_build = specialiser(GENERAL=False)
_MOST_CELLS = 150_000  # a larger table gains from the general build's way to fill histograms


def is_plain(
    plan: RoundPlan, inputs: GrowthInputs, forced: ForcedSplits, workspace: Workspace
) -> bool:
    """Whether these trees need nothing that the kernels keep behind `GENERAL`."""
    data, targets, params = inputs
    return not (
        params.shuffled
        or params.random_threshold
        or params.fixed_unit
        or params.newton
        or params.min_split_gain
        or params.largest_value < np.inf
        or len(params.constraints)
        or plan.n_drawn < len(plan.rows) + len(plan.others)
        or targets.n_classes
        or len(targets.weights)
        or len(targets.residual)
        or len(forced.nodes)
        or len(workspace.mailboxes) > 1
        or data.X.size > _MOST_CELLS
        or np.count_nonzero(data.n_categories)
    )


def compile_later_steps(data: Dataset) -> None:
    """Compile the steps that numba comes to last, for another process that compiles the build.

    That process finds them on disk. Only the types of `data` matter.
    """
    binned, targets = binned_data(data, None), TreeTargets.of(Gradients(np.empty((1, 0))))
    params = GrowthParams.of(Settings(), data)
    buffers, out = SplitBuffers.allocate(binned, 0, False), TreeStore(1, 1).buffers
    workspace = Workspace.allocate(binned, params, buffers, 0)
    limits = NodeLimits(0.0, 1, 1, 0.0, 0.0, False)
    node = NodeRows(workspace.order, targets.values[0], buffers.sparse, 0, limits)
    for step, *arguments in (
        (find_split_part, 0, 1, node, GrowthInputs(binned, targets, params), buffers),
        (set_values, 0, 1, targets, params, workspace, out),
        (partition, workspace.order, workspace.spare, 0, 0, binned, out),
    ):
        in_plain_build(step).compile(tuple(map(typeof, arguments)))

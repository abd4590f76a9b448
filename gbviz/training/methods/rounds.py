"""Growing trees one after another, with the user's edits in place.

`Grower` is the way from Python into the kernels of `training.tree`. One call grows many trees and
keeps the rows' scores up to date, since a small tree takes less time than a call from Python.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext

import numpy as np

from gbviz.model.data.features import Feature
from gbviz.model.edits import Edit, Split
from gbviz.model.losses.base import Gradients
from gbviz.model.tree import Tree
from gbviz.training.methods.plain_build import in_plain_build, is_plain
from gbviz.training.methods.root_histogram import fill_root
from gbviz.training.methods.steps import RoundPlan, add_steps, add_steps_part
from gbviz.training.randomness import ROWS, derive_key, draw_rows
from gbviz.training.store import NodeBuffers, TreeStore, next_root
from gbviz.training.tree.binning import BinnedData
from gbviz.training.tree.grower import grow_tree
from gbviz.training.tree.leaf_values import sum_nodes_part
from gbviz.training.tree.params import (
    ForcedSplits,
    GrowthInputs,
    GrowthParams,
    TreeTargets,
)
from gbviz.training.tree.search.histogram import fill_histogram_part
from gbviz.training.tree.search.quantizing import round_rows_part
from gbviz.training.tree.search.splitting import find_split_part, node_rows
from gbviz.training.tree.threads import (
    ADD_STEPS,
    DISMISSED,
    FIND_SPLIT,
    FIRST,
    ROUND_ROWS,
    SECOND,
    STATE,
    SUM_NODES,
    TASK,
    finish_task,
    wait_for_task,
)
from gbviz.training.tree.workspace import GRADIENT, HESSIAN, SplitBuffers, Workspace
from gbviz.utils.jit import borrowing_kernel
from gbviz.utils.parallel import thread_pool

CELLS_PER_THREAD = 100_000  # with less, handing work over costs as much as it saves


@borrowing_kernel
def _grow_trees(
    trees: tuple[int, int],
    plan: RoundPlan,
    inputs: GrowthInputs,
    forced: ForcedSplits,
    buffers: SplitBuffers,
    workspace: Workspace,
    out: NodeBuffers,
) -> int:
    """Grow a range of trees; returns the first that was not grown, as when `out` lacks room."""
    values, node = inputs.targets.values, workspace.nodes[0]
    for tree in range(trees[0], trees[1]):
        round_key, output = derive_key(plan.seed, tree // len(values)), tree % len(values)
        for row in range(len(plan.y)):
            values[0, row] = plan.raw[0, row] - plan.y[row]
        draw_rows(derive_key(round_key, ROWS), plan.rows, plan.n_drawn, workspace.order)
        node.start, node.stop = 0, plan.n_drawn
        node.key, node.output, root = derive_key(round_key, output), output, next_root(out)
        size = grow_tree(inputs, forced, buffers, workspace, out)
        if not size:
            return tree
        if len(plan.raw):
            add_steps(root, size, plan, inputs, buffers.quantized, workspace, out)
    return trees[1]


_grow_plain_trees = in_plain_build(_grow_trees)


@borrowing_kernel
def _help(
    part: int,
    plan: RoundPlan,
    inputs: GrowthInputs,
    buffers: SplitBuffers,
    workspace: Workspace,
    out: NodeBuffers,
) -> None:
    """A helper thread's loop: do this part of every task that is posted, until dismissed."""
    mailbox, parts, quantized = (
        workspace.mailboxes[part],
        len(workspace.mailboxes),
        buffers.quantized,
    )
    while wait_for_task(mailbox):
        task, first, second = mailbox[TASK], mailbox[FIRST], mailbox[SECOND]
        if task == ROUND_ROWS:
            round_rows_part(part, parts, first, inputs, quantized, workspace)
        elif task == FIND_SPLIT:
            find_split_part(part, parts, node_rows(first, inputs, workspace), inputs, buffers)
        elif task == SUM_NODES:
            sum_nodes_part(part, parts, first, second, inputs.targets, workspace, out)
        elif task == ADD_STEPS:
            add_steps_part(part, parts, first, second, plan, inputs, quantized, workspace, out)
        else:
            fill_histogram_part(part, parts, task, first, second, inputs.data, quantized, workspace)
        finish_task(mailbox)


class Grower:
    """Grows trees into a store, with up to `threads` threads. It serves one caller at a time.

    `weighted` says whether rows may differ in weight or, under Newton's gain, in hessian.
    """

    def __init__(
        self,
        data: BinnedData,
        params: GrowthParams,
        features: Sequence[Feature],
        edits: Sequence[Edit],
        n_classes: int = 0,
        weighted: bool = False,
        threads: int = 1,
    ) -> None:
        self._data, self._params, self._features, self._edits = data, params, features, edits
        work = data.X.size + 10 * int(data.offsets[-1])  # a bin costs as much as ten cells
        threads = max(1, min(threads, work // CELLS_PER_THREAD))
        counts_apart = weighted and params.min_leaf > 1
        self._buffers = SplitBuffers.allocate(data, n_classes, counts_apart, threads)
        self._helper_buffers = [
            SplitBuffers.allocate(data, n_classes, counts_apart)._replace(**self._buffers.shared)
            for _ in range(threads - 1)
        ]
        self._workspace = Workspace.allocate(data, params, self._buffers, len(edits))
        self._unforced = ForcedSplits.of({}, features)

    def keep_root_histogram(self, residuals: np.ndarray, rows: np.ndarray) -> None:
        """Start the shortcut of `root_histogram` from quantized residuals, for these rows."""
        quantized = self._buffers.quantized
        quantized[:, HESSIAN], quantized[:, GRADIENT] = 1, residuals
        inputs = GrowthInputs(self._data, TreeTargets.of(Gradients(np.empty((0, 0)))), self._params)
        fill_root(rows, inputs, quantized, self._workspace)

    def grow(
        self, first: int, stop: int, plan: RoundPlan, targets: TreeTargets, store: TreeStore
    ) -> None:
        """Append the trees from `first` up to `stop`."""
        inputs = GrowthInputs(self._data, targets, self._params)
        for edited in sorted({edit.tree for edit in self._edits if first <= edit.tree < stop}):
            self._grow(first, edited, plan, inputs, self._unforced, store)
            self._grow(edited, edited + 1, plan, inputs, self._forced(edited, plan, inputs), store)
            first = edited + 1
        self._grow(first, stop, plan, inputs, self._unforced, store)

    def _grow(
        self,
        first: int,
        stop: int,
        plan: RoundPlan,
        inputs: GrowthInputs,
        forced: ForcedSplits,
        store: TreeStore,
    ) -> None:
        alone = nullcontext(self._workspace)
        grow = _grow_plain_trees if is_plain(plan, inputs, forced, self._workspace) else _grow_trees
        while first < stop:
            helped = self._helper_buffers and self._helpers(plan, inputs, store.buffers)
            with helped or alone as workspace:
                given = plan, inputs, forced, self._buffers, workspace, store.buffers
                first = grow((first, stop), *given)
            if first < stop:
                store.enlarge(int(self._data.n_categories.max()))

    @contextmanager
    def _helpers(
        self, plan: RoundPlan, inputs: GrowthInputs, out: NodeBuffers
    ) -> Iterator[Workspace]:
        """Run the helper threads. Mailboxes are new, so one that starts late is just dismissed."""
        workspace = self._workspace._replace(mailboxes=np.zeros_like(self._workspace.mailboxes))
        if not _help.signatures:  # type: ignore[attr-defined]
            # Compile it here, or helpers would queue up behind the compiler.
            dismissed = workspace._replace(mailboxes=workspace.mailboxes + DISMISSED)
            _help(1, plan, inputs, self._helper_buffers[0], dismissed, out)
        try:
            for part, buffers in enumerate(self._helper_buffers, 1):
                thread_pool().submit(_help, part, plan, inputs, buffers, workspace, out)
            yield workspace
        finally:
            workspace.mailboxes[:, STATE] = DISMISSED

    def _forced(self, tree: int, plan: RoundPlan, inputs: GrowthInputs) -> ForcedSplits:
        """Find the nodes of a tree's edits, from the root down, by growing it again after each.

        An edit can add or remove another's node, but leaves the numbers of earlier nodes as they
        were. They are those of the tree before it is pruned.
        """
        inputs = inputs._replace(params=inputs.params._replace(min_split_gain=0.0))
        if len(plan.y):
            np.subtract(plan.raw, plan.y, out=inputs.targets.values)
        plan = plan._replace(raw=plan.raw[:0], y=plan.y[:0])
        pending = [edit for edit in self._edits if edit.tree == tree]
        chosen: dict[int, Split | None] = {}

        def attempt(splits: dict[int, Split | None]) -> Tree:
            store = TreeStore(1, max(inputs.targets.n_classes, 1))
            self._grow(tree, tree + 1, plan, inputs, ForcedSplits.of(splits, self._features), store)
            return store.trees()[0]

        grown = attempt(chosen)
        while places := [
            (node, -position)  # of two edits to one node, the later counts
            for position, edit in enumerate(pending)
            if (node := edit.node_in(grown, self._features)) is not None
            and node > max(chosen, default=-1)
        ]:
            node, position = min(places)
            split = pending.pop(-position).split
            trial = attempt({**chosen, node: split})
            if trial.is_leaf(node) == (split is None):  # or else one side would have been empty
                chosen[node], grown = split, trial
        return ForcedSplits.of(chosen, self._features)

"""Growing trees one after another, with the user's edits in place.

`Grower` is the way from Python into the kernels of `training.tree`. One call grows many trees and
keeps the rows' scores up to date, since a small tree takes less time than a call from Python.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import NamedTuple

import numpy as np

from gbviz.model.data.features import Feature
from gbviz.model.edits import Edit, Split
from gbviz.model.losses.base import Gradients
from gbviz.model.routing import goes_left
from gbviz.model.tree import Tree
from gbviz.training.methods.plain_build import in_plain_build, is_plain
from gbviz.training.methods.root_histogram import fill_root, step_leaf
from gbviz.training.randomness import ROWS, derive_key, draw_rows
from gbviz.training.store import NodeBuffers, TreeStore, next_root
from gbviz.training.tree.binning import BinnedData
from gbviz.training.tree.grower import grow_tree
from gbviz.training.tree.histogram import fill_histogram_part
from gbviz.training.tree.params import (
    GENERAL,
    ForcedSplits,
    GrowthInputs,
    GrowthParams,
    TreeTargets,
)
from gbviz.training.tree.splitting import find_split_part, node_rows
from gbviz.training.tree.threads import (
    DISMISSED,
    FIND_SPLIT,
    NODE_INDEX,
    PARENT,
    STATE,
    TASK,
    finish_task,
    wait_for_task,
)
from gbviz.training.tree.workspace import SplitBuffers, Workspace
from gbviz.utils.jit import borrowing_kernel, subroutine
from gbviz.utils.parallel import thread_pool

CELLS_PER_THREAD = 100_000  # with less, handing work over costs as much as it saves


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
def _step_fitted_rows(
    root: int, size: int, raw: np.ndarray, weight: float, workspace: Workspace, out: NodeBuffers
) -> None:
    """Add a tree's steps to the scores of the rows in its leaves."""
    for index in range(size):
        if out.left[root + index] < 0:
            node, step = workspace.nodes[index], weight * out.values[root + index, 0]
            for row in workspace.order[node.start : node.stop]:
                raw[row] += step


@subroutine
def _step_other_rows(
    root: int, rows: np.ndarray, raw: np.ndarray, weight: float, X: np.ndarray, out: NodeBuffers
) -> None:
    """The same for rows that the tree was not fitted to, which have to be sent down it."""
    for row in rows:
        at = root
        while out.left[at] >= 0:
            left = goes_left(out, at, X[row, out.feature[at]])  # type: ignore[arg-type]
            at = root + out.left[at] + (not left)
        raw[row] += weight * out.values[at, 0]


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
        if GENERAL and inputs.params.fixed_unit:
            for index in range(size * (len(plan.raw) > 0)):
                if out.left[root + index] < 0:
                    step = plan.weight * out.values[root + index, 0]
                    step_leaf(index, step, buffers.quantized, workspace)
        elif len(plan.raw):
            raw, X = plan.raw[output], inputs.data.X
            _step_fitted_rows(root, size, raw, plan.weight, workspace, out)
            for rows in (workspace.order[plan.n_drawn : len(plan.rows)], plan.others):
                _step_other_rows(root, rows, raw, plan.weight, X, out)
    return trees[1]


_grow_plain_trees = in_plain_build(_grow_trees)


@borrowing_kernel
def _help(part: int, inputs: GrowthInputs, buffers: SplitBuffers, workspace: Workspace) -> None:
    """A helper thread's loop: do this part of every task that is posted, until dismissed."""
    mailbox, parts = workspace.mailboxes[part], len(workspace.mailboxes)
    while wait_for_task(mailbox):
        task, index, parent = mailbox[TASK], mailbox[NODE_INDEX], mailbox[PARENT]
        if task == FIND_SPLIT:
            node = node_rows(index, inputs.targets.values, workspace)
            find_split_part(part, parts, node, inputs, buffers)
        else:
            fill_histogram_part(part, parts, index, parent, inputs, buffers.quantized, workspace)
        finish_task(mailbox)


class Grower:
    """Grows trees into a store, with up to `threads` threads. It serves one caller at a time."""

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
        self._buffers = SplitBuffers.allocate(data, n_classes, weighted, threads)
        self._helper_buffers = [
            SplitBuffers.allocate(data, n_classes, weighted)._replace(**self._buffers.shared)
            for _ in range(threads - 1)
        ]
        self._workspace = Workspace.allocate(data, params, self._buffers, len(edits))
        self._unforced = ForcedSplits.of({}, features)

    def keep_root_histogram(self, quantized: np.ndarray) -> None:
        """Start the shortcut of `root_histogram` from these quantized residuals."""
        self._buffers.quantized[:] = quantized
        inputs = GrowthInputs(self._data, TreeTargets.of(Gradients(np.empty((0, 0)))), self._params)
        fill_root(inputs, self._buffers.quantized, self._workspace)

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
        grow = _grow_plain_trees if is_plain(inputs, forced, self._workspace) else _grow_trees
        while first < stop:
            with self._helpers(inputs) if self._helper_buffers else alone as workspace:
                given = plan, inputs, forced, self._buffers, workspace, store.buffers
                first = grow((first, stop), *given)
            if first < stop:
                store.enlarge(int(self._data.n_categories.max()))

    @contextmanager
    def _helpers(self, inputs: GrowthInputs) -> Iterator[Workspace]:
        """Run the helper threads. Mailboxes are new, so one that starts late is just dismissed."""
        workspace = self._workspace._replace(mailboxes=np.zeros_like(self._workspace.mailboxes))
        if not _help.signatures:  # type: ignore[attr-defined]
            # Compile it here, or helpers would queue up behind the compiler.
            dismissed = workspace._replace(mailboxes=workspace.mailboxes + DISMISSED)
            _help(1, inputs, self._helper_buffers[0], dismissed)
        try:
            for part, buffers in enumerate(self._helper_buffers, 1):
                thread_pool().submit(_help, part, inputs, buffers, workspace)
            yield workspace
        finally:
            workspace.mailboxes[:, STATE] = DISMISSED

    def _forced(self, tree: int, plan: RoundPlan, inputs: GrowthInputs) -> ForcedSplits:
        """Find the nodes of a tree's edits, from the root down, by growing it again after each.

        An edit can add or remove another's node, but leaves the numbers of earlier nodes as they
        were.
        """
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

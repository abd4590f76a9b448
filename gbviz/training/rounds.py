"""Growing trees one after another, with the user's edits in place."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import NamedTuple

import numpy as np

from gbviz.model.edits import Edit, Split
from gbviz.model.features import Feature
from gbviz.model.kernels import thread_pool
from gbviz.model.routing import goes_left
from gbviz.training import crew
from gbviz.training.carry import take_step, tally_root
from gbviz.training.grower import grow_tree
from gbviz.training.helper import serve
from gbviz.training.lean import keep_small, lean_kernel
from gbviz.training.levels import Levels
from gbviz.training.problem import UNFORCED, Forced, Goal, Rules
from gbviz.training.randomness import ROWS, branch, draw_rows
from gbviz.training.scratch import Scratch, Tallies
from gbviz.training.store import TREES, Buffers, TreeStore

CELLS_PER_THREAD = 100_000  # with less, handing work over costs as much as it saves


class Job(NamedTuple):
    """Tree t belongs to round t // outputs, and adds to output t % outputs."""

    seed: int
    rows: np.ndarray  # uint32; each round draws `n_drawn` of these
    n_drawn: int
    others: np.ndarray  # uint32; rows that are scored, but never fitted to
    raw: np.ndarray  # (outputs, rows) gains `weight` × each tree's answer; may be empty
    weight: float
    y: np.ndarray  # if not empty, the goal's targets are kept at raw − y


@lean_kernel
def _grow_trees(
    first: int,
    stop: int,
    job: Job,
    levels: Levels,
    goal: Goal,
    rules: Rules,
    forced: Forced,
    tallies: Tallies,
    scratch: Scratch,
    out: Buffers,
) -> int:
    """Returns the first tree that was not grown, which is before `stop` if `out` lacks room."""
    keep_small()
    for tree in range(first, stop):
        round_key, output = branch(job.seed, tree // len(goal.targets)), tree % len(goal.targets)
        for row in range(len(job.y)):
            goal.targets[0, row] = job.raw[0, row] - job.y[row]
        draw_rows(branch(round_key, ROWS), job.rows, job.n_drawn, scratch.order)
        root, key = out.starts[out.used[TREES]], branch(round_key, output)
        size = grow_tree(
            job.n_drawn, output, key, levels, goal, rules, forced, tallies, scratch, out
        )
        if not size:
            return tree
        if not len(job.raw):
            continue
        raw = job.raw[output]
        for node in range(size):
            if out.left[root + node] < 0:
                state, change = scratch.states[node], job.weight * out.values[root + node, 0]
                if rules.carried_unit:
                    take_step(node, change, tallies.amounts, scratch)
                    continue
                for row in scratch.order[state.start : state.stop]:
                    raw[row] += change
        for at in range(job.n_drawn, len(job.rows) + len(job.others)):
            row = scratch.order[at] if at < len(job.rows) else job.others[at - len(job.rows)]
            node = root
            while out.left[node] >= 0:
                left = goes_left(out, node, levels.X[row, out.feature[node]])  # type: ignore[arg-type]
                node = root + out.left[node] + (not left)
            raw[row] += job.weight * out.values[node, 0]
    return stop


class Grower:
    """Grows trees into a store. Each thread needs its own."""

    def __init__(
        self,
        levels: Levels,
        rules: Rules,
        features: Sequence[Feature],
        edits: Sequence[Edit],
        n_classes: int = 0,
        weighted: bool = False,
        threads: int = 1,
    ) -> None:
        self._levels, self._rules, self._features, self._edits = levels, rules, features, edits
        self._tallies = Tallies.sized(levels, n_classes, weighted)
        work = levels.X.size + 10 * int(levels.offsets[-1])  # a level costs as much as ten cells
        threads = max(1, min(threads, work // CELLS_PER_THREAD))
        self._scratch = Scratch.sized(levels, rules, self._tallies, threads, len(edits))
        shared = {"amounts": self._tallies.amounts, "total": self._tallies.total}
        self._desks: list[tuple[Tallies, Buffers]] = [
            (
                Tallies.sized(levels, n_classes, weighted)._replace(**shared),
                TreeStore(0, 1, 1, levels.n_categories.max()).buffers,
            )
            for _ in range(threads - 1)
        ]

    def carry(self, amounts: np.ndarray) -> None:
        """Start the shortcut of `carry` from these whole residuals."""
        self._tallies.amounts[:] = amounts
        tally_root(self._levels, self._tallies.amounts, self._scratch)

    def grow(self, first: int, stop: int, job: Job, goal: Goal, store: TreeStore) -> None:
        for edited in sorted({edit.tree for edit in self._edits if first <= edit.tree < stop}):
            self._grow(first, edited, job, goal, UNFORCED, store)
            self._grow(edited, edited + 1, job, goal, self._forced(edited, job, goal), store)
            first = edited + 1
        self._grow(first, stop, job, goal, UNFORCED, store)

    def _grow(
        self, first: int, stop: int, job: Job, goal: Goal, forced: Forced, store: TreeStore
    ) -> None:
        alone = nullcontext(self._scratch)
        while first < stop:
            with self._helpers(goal, store.buffers) if self._desks else alone as scratch:
                given = (job, self._levels, goal, self._rules, forced, self._tallies, scratch)
                first = _grow_trees(first, stop, *given, store.buffers)
            if first < stop:
                store.enlarge(int(self._levels.n_categories.max()))

    @contextmanager
    def _helpers(self, goal: Goal, out: Buffers) -> Iterator[Scratch]:
        """They get a board of their own, so that one who comes late finds only its dismissal."""
        scratch = self._scratch._replace(board=np.zeros_like(self._scratch.board))
        given = (self._levels, goal, self._rules)
        if not serve.signatures:  # type: ignore[attr-defined]
            # Compile it here, or helpers would queue up behind the compiler.
            dismissed = scratch._replace(board=scratch.board + crew.DISMISSED)
            serve(1, self._desks[0][0], self._desks[0][1], *given, dismissed, out)
        try:
            for part, (tallies, jottings) in enumerate(self._desks, 1):
                thread_pool().submit(serve, part, tallies, jottings, *given, scratch, out)
            yield scratch
        finally:
            scratch.board[:, crew.STATE] = crew.DISMISSED

    def _forced(self, tree: int, job: Job, goal: Goal) -> Forced:
        """Settle the tree's edits from the top, on trial: each may open or close another's path.

        A change leaves the numbers of all earlier nodes as they were.
        """
        if len(job.y):
            np.subtract(job.raw, job.y, out=goal.targets)
        job = job._replace(raw=job.raw[:0], y=job.y[:0])
        pending = [edit for edit in self._edits if edit.tree == tree]
        chosen: dict[int, Split | None] = {}

        def attempt(splits: dict[int, Split | None]) -> TreeStore:
            trial = TreeStore(1, max(goal.n_classes, 1))
            self._grow(tree, tree + 1, job, goal, self._as_arrays(splits), trial)
            return trial

        grown = attempt(chosen).trees()[0]
        while places := [
            (node, -position)  # of two edits to one node, the later counts
            for position, edit in enumerate(pending)
            if (node := edit.node_in(grown, self._features)) is not None
            and node > max(chosen, default=-1)
        ]:
            node, position = min(places)
            split = pending.pop(-position).split
            trial = attempt({**chosen, node: split}).trees()[0]
            if trial.is_leaf(node) == (split is None):  # or else one side would have been empty
                chosen[node], grown = split, trial
        return self._as_arrays(chosen)

    def _as_arrays(self, splits: dict[int, Split | None]) -> Forced:
        count = len(splits)
        forced = Forced(
            np.array(list(splits), np.int64),
            np.full(count, -1, np.int64),
            np.full(count, np.nan),
            np.zeros(count, np.bool_),
            np.zeros((count, self._levels.n_categories.max()), np.bool_),
        )
        for at, split in enumerate(splits.values()):
            if split is not None and (column := split.column(self._features)) is not None:
                flags = split.flags(self._features[column])
                forced.feature[at], forced.missing_left[at] = column, split.missing_left
                forced.threshold[at] = np.nan if split.threshold is None else split.threshold
                forced.category_left[at, : len(flags)] = flags
        return forced

"""Overruling a split: a trial follows the drag, and a commit turns it into an edit.

A trial is cheap enough for every move of the mouse. It keeps the splits below the node, reroutes
the rows, and refits only the leaves. The edit then retrains the tree and all later ones. A trial
that would break a monotonic constraint stays a trial, until the user confirms it.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from gbviz.explain.splits.candidates import problem_of
from gbviz.explain.stages.history import History
from gbviz.explain.stages.node_moments import NodeMoments, leaf_sums
from gbviz.model.edits import Edit, Split
from gbviz.model.ensemble import select_trees
from gbviz.model.predict import Combine, add_rounds, apply_link, raw_from_sums
from gbviz.model.tree import Tree, Trees
from gbviz.state.editing.report import error_changes
from gbviz.state.focus import Trial
from gbviz.state.jobs.job import FINISH
from gbviz.text.display import display_of
from gbviz.text.numbers import counted
from gbviz.training.leaf_scale import LeafScale
from gbviz.training.monotonicity import Breach
from gbviz.training.refit import leaf_scale, refitted, with_tree
from gbviz.training.replay.tree_problem import TreeProblem
from gbviz.training.tree.search.splitting import place_threshold
from gbviz.utils.errors import GbvizError

if TYPE_CHECKING:
    from gbviz.state.session import Session


@dataclass(frozen=True, eq=False)
class SplitTrial(Trial):
    node: int
    split: Split | None
    errors: tuple[float, float]  # on training and test rows, at the shown stage
    breach: Breach | None
    is_held: bool = False  # it was committed, and waits to be confirmed


class _TrialContext:
    """What the trials on one tree share. Only the worker touches it."""

    def __init__(self, history: History, index: int) -> None:
        self.history, self.index = history, index
        self._model, self._data = history.model, history.data
        self._stage = index // history.model.trees_per_round + 1

    @cached_property
    def _problem(self) -> TreeProblem:
        return problem_of(self.history, self.index)

    @cached_property
    def _scale(self) -> LeafScale:
        return leaf_scale(self._model, self._data, self.index)

    @cached_property
    def _fitted(self) -> np.ndarray:
        model, output = self._model, int(self._model.outputs[self.index])
        before = self.history.raw(self._stage - 1) if model.is_additive else self._data.X[:0]
        return self.history.fitted(self._stage - 1, output, before, self._data.actual)

    @cached_property
    def _sums_without_tree(self) -> np.ndarray:
        sums = self.history.sums(self._stage)
        self._add(sums, self._problem.tree, -1)
        return sums

    def snapped(self, node: int, value: float) -> Split | None:
        problem = self._problem
        own = Split.at(problem.tree, node, self._model.features)
        if own is None or own.threshold is None:
            raise GbvizError(f"Node {node} has no threshold to move.")
        x = self._data.X[problem.rows_at(node), problem.tree.feature[node]]
        x = x[~np.isnan(x)]
        if not len(x) or x.min() == x.max():
            return own
        left = x <= min(max(value, x.min()), np.nextafter(x.max(), -np.inf))
        if np.array_equal(left, x <= own.threshold):
            return own
        threshold = place_threshold(x[left].max(), x[~left].min(), problem.params.midpoint)
        return replace(own, threshold=threshold)

    def trial(self, node: int, split: Split | None) -> SplitTrial:
        problem, history, model = self._problem, self.history, self._model
        if split is not None and split.column(model.features) is None:
            raise GbvizError(f"The model cannot ask this question of {split.feature!r}.")
        if (refit := refitted(problem, node, split, self._scale)) is None:
            raise GbvizError("This would leave a leaf without any training rows.")
        tree, hessians = refit.tree, problem.hessians if problem.is_newton else None
        sums = leaf_sums(tree.n_nodes, refit.leaves, self._fitted, problem.weights, hessians)
        moments, errors = NodeMoments.from_leaves(tree, sums, history.noise), self._errors(tree)
        changes = error_changes(history.errors[self._stage], errors, history.data)
        moved = counted(int((refit.moved & (problem.weights > 0)).sum()), "row")
        caption = f"{moved} moved · {display_of(history).error_name} {changes}"
        shown = tree, moments, refit.moved[history.sample], caption
        return SplitTrial(*shown, node, split, errors, refit.breach)

    def _errors(self, tree: Tree) -> tuple[float, float]:
        model, data, sums = self._model, self._data, self._sums_without_tree.copy()
        self._add(sums, tree, 1)
        if model.combine is Combine.MEDIAN:
            model = with_tree(model, self.index, tree)
        response = apply_link(model, raw_from_sums(model, sums, data.X, self._stage))
        return self.history.errors_of(response)

    def _add(self, sums: np.ndarray, tree: Tree, sign: int) -> None:
        """Add or take away what this tree gives, in the place of the one that is edited."""
        own = select_trees(self._model, self.index, self.index + 1)
        alone = replace(
            own, trees=Trees.join([tree]), weights=sign * own.weights, trees_per_round=1
        )
        add_rounds(alone, sums, self._data.X, 0, 1)


class SplitEditor:
    """Tries splits on the tree that a session shows. `Focus.trial` follows each try shortly."""

    def __init__(self, session: Session) -> None:
        self._session, self._job = session, session.jobs.new(FINISH, self._shown_tree)
        self._context: _TrialContext | None = None

    def try_threshold(self, node: int, value: float) -> None:
        """Move a split's threshold to the nearest place that the trainer could have put it."""
        self._try(node, lambda context: context.snapped(node, value))

    def try_split(self, node: int, split: Split | None) -> None:
        """Ask another question at a node, be it a split or a leaf; None asks none."""
        self._try(node, lambda _: split)

    def commit(self, anyway: bool = False) -> None:
        """Make the latest trial an undoable edit, unless it leaves the split as it is.

        One that would break a constraint is only `held`, unless it is wanted `anyway`.
        """
        self._job.when_idle(lambda: self._commit(anyway))

    @property
    def trial(self) -> SplitTrial | None:
        trial = self._session.focus.trial
        return trial if isinstance(trial, SplitTrial) else None

    @property
    def held(self) -> SplitTrial | None:
        """The trial that waits to be confirmed or abandoned."""
        return self.trial if self.trial and self.trial.is_held else None

    def abandon(self) -> None:
        self._job.cancel()
        self._context = None
        self._session.look(trial=None)

    def remove_edits(self, edits: set[Edit]) -> None:
        document = self._session.document
        kept = tuple(edit for edit in document.edits if edit not in edits)
        label = "Remove edit" if len(edits) == 1 else "Remove edits"
        self._session.change(replace(document, edits=kept), label)

    def refit_later_trees(self, refit: bool) -> None:
        """Choose what edits do to the leaves of an imported model's later trees."""
        label = "Refit later trees" if refit else "Keep later trees"
        self._session.change(replace(self._session.document, refit_later=refit), label)

    def _shown_tree(self) -> object:
        snapshot = self._session.snapshot
        return snapshot and (snapshot.run.document, snapshot.tree_index)

    def _try(self, node: int, choose: Callable[[_TrialContext], Split | None]) -> None:
        session, snapshot, context = self._session, self._session.snapshot, self._context
        if snapshot is None or (index := snapshot.tree_index) is None:
            return
        if context is None or context.history is not snapshot.history or context.index != index:
            context = self._context = _TrialContext(snapshot.history, index)
        self._job.start(
            lambda _: context.trial(node, choose(context)), lambda trial: session.look(trial=trial)
        )

    def _commit(self, anyway: bool) -> None:
        session, self._context = self._session, None
        snapshot, trial, document = session.snapshot, self.trial, session.document
        if snapshot is None or snapshot.tree_index is None or trial is None:
            return
        model, index = snapshot.model, snapshot.tree_index
        edit = replace(Edit.at(model, snapshot.data, index, trial.node), split=trial.split)
        own = Split.at(model.trees[index], trial.node, model.features)
        if own == trial.split or edit in document.edits:
            session.look(trial=None)
            return
        if trial.breach and not anyway:
            session.look(trial=replace(trial, is_held=True))
            return
        # A later edit to the same node takes the earlier one's place.
        others = (other for other in document.edits if replace(other, split=edit.split) != edit)
        focus = replace(session.focus, node=trial.node, trial=None, selection=None)
        session.change(replace(document, edits=(*others, edit)), "Edit split", focus=focus)

"""Overruling a split: a trial follows the drag, and a commit turns it into an edit."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from gbviz.explain.candidates import problem_of
from gbviz.explain.digits import counted
from gbviz.explain.history import History
from gbviz.explain.node_moments import NodeMoments, leaf_sums
from gbviz.explain.scores import error_name, score
from gbviz.model.edits import Edit, Split
from gbviz.model.ensemble import Combine
from gbviz.model.errors import GbvizError
from gbviz.model.tree import Tree, Trees
from gbviz.state.focus import Trial
from gbviz.state.latest import Latest
from gbviz.state.run import Run
from gbviz.state.session import Session
from gbviz.state.what_if_report import error_changes
from gbviz.training.refit import LeafScale, leaf_scale, refitted, with_tree
from gbviz.training.replay import TreeProblem
from gbviz.training.search import place_threshold


@dataclass(frozen=True, eq=False)
class SplitTrial(Trial):
    node: int
    split: Split | None
    errors: tuple[float, float]  # on training and test rows, at the shown stage


def try_threshold(session: Session, node: int, value: float) -> None:
    """Move a split's threshold to the nearest place that the trainer could have put it."""
    _try(session, node, lambda bench: bench.snapped(node, value))


def try_split(session: Session, node: int, split: Split | None) -> None:
    """Ask another question at a node of the shown tree, be it a split or a leaf; None asks none.

    `Focus.trial` follows shortly. In it, the splits below stay and only the leaves are refitted.
    """
    _try(session, node, lambda _: split)


def commit(session: Session) -> None:
    """Make the latest trial an undoable edit, unless it leaves the split as it is."""
    _worker(session).then(lambda: _commit(session))


def abandon(session: Session) -> None:
    worker = _worker(session)
    worker.cancel()
    worker.bench = None
    session.look(trial=None)


def remove_edits(session: Session, edits: set[Edit]) -> None:
    kept = tuple(edit for edit in session.document.edits if edit not in edits)
    label = "Remove edit" if len(edits) == 1 else "Remove edits"
    session.change(replace(session.document, edits=kept), label)


class _Bench:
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
        sums = self.history.all_rows.sums(self._model, self._stage)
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
        threshold = place_threshold(x[left].max(), x[~left].min(), problem.rules.midpoint)
        return replace(own, threshold=threshold)

    def trial(self, node: int, split: Split | None) -> SplitTrial:
        problem, history, model = self._problem, self.history, self._model
        if split is not None and split.column(model.features) is None:
            raise GbvizError(f"The model cannot ask this question of {split.feature!r}.")
        if (refit := refitted(problem, node, split, self._scale)) is None:
            raise GbvizError("This would leave a leaf without any training rows.")
        tree = refit.tree
        sums = leaf_sums(tree.n_nodes, refit.leaves, self._fitted, problem.weights)
        moments, errors = NodeMoments.from_leaves(tree, sums, history.noise), self._errors(tree)
        changes = error_changes(history.errors[self._stage], errors)
        moved = counted(int((refit.moved & (problem.weights > 0)).sum()), "row")
        caption = f"{moved} moved · {error_name(model)} {changes}"
        return SplitTrial(tree, moments, refit.moved[history.sample], caption, node, split, errors)

    def _errors(self, tree: Tree) -> tuple[float, float]:
        model, data, sums = self._model, self._data, self._sums_without_tree.copy()
        self._add(sums, tree, 1)
        if model.combine is Combine.MEDIAN:
            model = with_tree(model, self.index, tree)
        response = model.respond(model.raw_from_sums(sums, data.X, self._stage))
        train, test = (
            score(model, response[rows], data.actual[rows], 0).error if count else np.nan
            for rows, count in ((data.train, data.n_train), (data.test, data.n_test))
        )
        return train, test

    def _add(self, sums: np.ndarray, tree: Tree, sign: int) -> None:
        model, own = self._model, slice(self.index, self.index + 1)
        alone = replace(
            model,
            trees=Trees(tree, np.array([0, tree.n_nodes])),
            weights=sign * model.weights[own],
            outputs=model.outputs[own],
            trees_per_round=1,
        )
        alone.add_rounds(sums, self._data.X, 0, 1)


class _Worker(Latest):
    bench: _Bench | None = None


_WORKERS: WeakKeyDictionary[Session, _Worker] = WeakKeyDictionary()


def _worker(session: Session) -> _Worker:
    if session not in _WORKERS:
        _WORKERS[session] = _Worker(session.jobs.new())
    return _WORKERS[session]


def _try(session: Session, node: int, choose: Callable[[_Bench], Split | None]) -> None:
    moment, worker = session.moment, _worker(session)
    if moment is None or (index := moment.tree_index) is None:
        return
    run, bench = moment.run, worker.bench
    if bench is None or bench.history is not run.history or bench.index != index:
        bench = worker.bench = _Bench(run.history, index)

    def show(trial: SplitTrial) -> None:
        if _is_shown(session, run, index):
            session.look(trial=trial)

    worker.ask(lambda _: bench.trial(node, choose(bench)), show)


def _is_shown(session: Session, run: Run, tree: int) -> bool:
    moment = session.moment
    return moment is not None and (moment.run.document, moment.tree_index) == (run.document, tree)


def _commit(session: Session) -> None:
    moment, trial = session.moment, session.focus.trial
    _worker(session).bench = None
    if moment is None or moment.tree_index is None or not isinstance(trial, SplitTrial):
        return
    model, index, document = moment.model, moment.tree_index, session.document
    edit = replace(Edit.at(model, moment.data, index, trial.node), split=trial.split)
    own = Split.at(model.trees[index], trial.node, model.features)
    if own == trial.split or edit in document.edits:
        session.look(trial=None)
        return
    # A later edit to the same node takes the earlier one's place.
    others = (other for other in document.edits if replace(other, split=edit.split) != edit)
    focus = replace(session.focus, node=trial.node, trial=None, selection=None)
    session.change(replace(document, edits=(*others, edit)), "Edit split", focus=focus)

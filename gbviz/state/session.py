"""The document, its run and the focus, and every way in which they change."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from gbviz.explain.stages.beat import Beat
from gbviz.io.preparation.source import Source
from gbviz.model.data.dataset import Dataset
from gbviz.model.ensemble import Ensemble
from gbviz.state.document import Document
from gbviz.state.editing.rows import is_retyped
from gbviz.state.editing.splits import SplitEditor
from gbviz.state.focus import Focus, FocusChanges, Selection
from gbviz.state.jobs.job import REPLACE, Jobs
from gbviz.state.run import Run, make_run
from gbviz.state.score_curves import RunScores
from gbviz.state.snapshot import FollowedRow, Snapshot
from gbviz.state.undo import UndoStack
from gbviz.utils.errors import GbvizError
from gbviz.utils.progress import Progress

_END = 10**9  # a wanted stage that follows the last one
_DRAG_GRACE_SECONDS = 0.15  # for a first picture, before the next move of a drag replaces it


class Session:
    """The state of one window.

    `document` changes at once; `run` follows when its training delivers.
    """

    def __init__(self, document: Document, on_change: Callable[[], object] = lambda: None) -> None:
        self.document = self.saved_document = document
        self.run: Run | None = None
        self.previous_run: Run | None = None
        self.focus = Focus()
        self.live = True  # retrain whenever a setting changes
        self.undo_stack = UndoStack()
        self.jobs = Jobs()
        self.training = self.jobs.new()
        self.loading = self.jobs.new()  # files and data sets; the timeline shows its progress
        self.split_editor = SplitEditor(self)
        self.scores = RunScores(self.jobs.new(scope=lambda: self.run), on_change)
        self._finding = self.jobs.new(scope=self.shown_data)
        self.say: Callable[[str], object] = lambda _: None  # gets sentences for the user
        # Is told of each choice of a "row", "node" or "feature", even of the one already chosen.
        self.picked: Callable[[str], object] = lambda _: None
        self._on_change = on_change
        self._snapshot: Snapshot | None = None
        self._wanted_stage = _END
        self._wanted_focus: Focus | None = None
        self._gesture: str | None = None

    @property
    def snapshot(self) -> Snapshot | None:
        """The run seen through the focus; None until the first run delivers."""
        run, focus, old = self.run, self.focus, self._snapshot
        if run is None:
            return None
        if old is None or (old.run, old.focus, old.previous_run) != (run, focus, self.previous_run):
            same_row = old and _row_of(old.focus) == _row_of(focus)
            followed = old.followed if old and same_row and old.run is run else None
            self._snapshot = Snapshot(
                run, focus, followed or FollowedRow.of(run, focus), self.previous_run
            )
        return self._snapshot

    @property
    def is_current(self) -> bool:
        """Whether the shown run belongs to the document, and not to an earlier one."""
        return self.run is not None and self.run.document == self.document.without_pins()

    def shown_data(self) -> Dataset | None:
        """The rows of the shown run: the scope of any job that works on them."""
        return self.run.data if self.run else None

    def look(self, *, hold: bool = False, **changes: Unpack[FocusChanges]) -> None:
        """Change the focus. Another tree clears the chosen node, and a row discards typed values.

        The last stage follows the run as it grows, unless told to `hold`.
        """
        if "stage" in changes and self.run is not None:
            last = self.run.history.last_stage
            changes["stage"] = min(max(int(changes["stage"]), 0), last)
            self._wanted_stage = _END if changes["stage"] == last and not hold else changes["stage"]
        elif "stage" in changes:
            self._wanted_stage = changes["stage"]
        old = self.focus
        if (changes.get("stage", old.stage), changes.get("part", old.part)) != (
            old.stage,
            old.part,
        ):
            changes.setdefault("node", None)
            changes.setdefault("trial", None)
        if (changes.get("node", old.node), changes.get("tab", old.tab)) != (old.node, old.tab):
            changes.setdefault("trial", None)  # one that was waiting to be confirmed
        if (changes.get("stage", old.stage), changes.get("tab", old.tab)) != (old.stage, old.tab):
            changes.setdefault("beat", Beat.ADD)
        if changes.get("stage", old.stage) == 0:  # no tree is being added
            changes["beat"] = Beat.ADD
        if "row" in changes:
            changes["row"] = int(changes["row"])
            changes.setdefault("typed", None)
        self.focus = replace(old, **changes)
        if self.focus != old:
            self._on_change()
        for what in ("row", "node", "feature"):
            if changes.get(what) is not None:
                self.picked(what)

    def look_at_tree(self, tree: int, node: int | None = None) -> None:
        assert self.run is not None
        earlier_rounds, part = divmod(int(tree), self.run.model.trees_per_round)
        self.look(stage=earlier_rounds + 1, part=part, node=node, hold=True)

    def select(self, mask: np.ndarray | None, label: str = "") -> None:
        """Highlight rows everywhere; `mask` covers all rows of the run's data."""
        self.look(selection=Selection(mask, label) if mask is not None and mask.any() else None)

    def choose_node(self, node: int | None) -> None:
        """Focus a node of the shown tree, and highlight its rows."""
        snapshot = self.snapshot
        if node is None or snapshot is None or snapshot.tree_index is None:
            self.look(node=None, selection=None)
            return
        self.look(node=node)
        tree, X = snapshot.tree, snapshot.data.X
        name = f"tree {snapshot.tree_index}, node {node}"
        self.select_later(lambda: tree.subtree(node)[tree.apply(X)], name)

    def select_later(
        self, find: Callable[[], np.ndarray], label: str, follow_first: bool = False
    ) -> None:
        """`select`, with a mask that is worked out in the background."""

        def found(mask: np.ndarray) -> None:
            self.select(mask, label)
            if follow_first and mask.any():
                self.look(row=int(mask.argmax()))

        self.find_rows(find, found)

    def find_rows(self, find: Callable[[], Any], on_found: Callable[[Any], object]) -> None:
        """Search all rows in the background. The answer is dropped if the data changes first."""
        self._finding.start(lambda _: find(), on_found)
        self._on_change()

    def change(
        self,
        document: Document,
        label: str,
        *,
        dragging: bool = False,
        model: Ensemble | None = None,
        focus: Focus | None = None,
    ) -> None:
        """One undoable change. Those made while `dragging` merge until `end_gesture`.

        A `model` that belongs to the document spares training; `focus` is shown once it arrives.
        """
        _ = document.source.dataset  # bad data is refused before anything changes
        if document == self.document and model is None and focus is None:
            return
        before, self.document = self.document, document
        if self._gesture != label:
            if document != before:
                self.undo_stack.push(label, before)
            self._keep_previous_run(before)
        self._gesture = label if dragging else None
        only_settings = replace(before, settings=document.settings) == document
        if model is not None or focus is not None:
            self._start(self.run, model, focus)
        elif before.without_pins() != document.without_pins() and (self.live or not only_settings):
            self._start(self.run, grace=_DRAG_GRACE_SECONDS if dragging else REPLACE)
        self._on_change()

    def change_source(self, build: Callable[[Progress], Source], label: str) -> None:
        """Make and encode a source in the background, then train on it."""

        def prepared(progress: Progress) -> Source:
            source = build(progress)
            _ = source.dataset
            return source

        def failed(error: Exception) -> None:
            self._on_change()  # controls go back to showing the document
            raise error

        def show(source: Source) -> None:
            before = self.document
            self.change(before.with_source(source), label)
            if note := before.given_up(self.document):
                self.say(note)

        self.loading.start(prepared, show, failed)
        self._on_change()

    @property
    def is_dragging(self) -> bool:
        """Whether changes of the document are being merged into one."""
        return self._gesture is not None

    def end_gesture(self) -> None:
        self._gesture = None

    def open(
        self, document: Document, model: Ensemble | None = None, focus: Focus | None = None
    ) -> None:
        """Start afresh from a document that needs no saving."""
        self.document = self.saved_document = document
        self.undo_stack, self.previous_run, self._gesture = UndoStack(), None, None
        self._start(None, model, focus)

    def undo(self) -> None:
        if self.undo_stack.done:
            self._return_to(self.undo_stack.undo(self.document))

    def redo(self) -> None:
        if self.undo_stack.undone:
            self._return_to(self.undo_stack.redo(self.document))

    def train(self) -> None:
        """Train again from the first tree."""
        if not self.is_current:
            self._keep_previous_run(self.run.document if self.run else self.document)
        self._start(None)

    def add_tree(self) -> None:
        if self.run is not None and self.document.imported is None:
            document = self.document.with_setting("n_estimators", self.run.model.n_rounds + 1)
            if document != self.document:
                self.undo_stack.push("Add one tree", self.document)
            self.document, self._wanted_stage = document, _END
            self.look(beat=Beat.ADD)
            self._start(self.run)

    def pause(self, paused: bool) -> None:
        self.training.pause(paused)
        self._on_change()

    def stop(self) -> None:
        """Keep the trees so far; with none yet for new data, go back to the shown run."""
        if self.run is None:
            return
        self.training.cancel()
        if not self.is_current:
            self._fall_back()
        if not self.run.finished:
            self.run = self.run.stopped()
        self._on_change()

    def poll(self) -> None:
        """Deliver what the jobs have finished. Call it at the frame rate."""
        self.jobs.poll()

    @property
    def busy(self) -> bool:
        return self.jobs.busy

    def _return_to(self, document: Document) -> None:
        before, self.document, self._gesture = self.document, document, None
        if before.without_pins() != document.without_pins():
            self._keep_previous_run(before)
            self._start(self.run)
        self._on_change()

    def _keep_previous_run(self, before: Document) -> None:
        """Keep the run before this change; while splits are being edited, the unedited one."""
        run, previous_run, document = self.run, self.previous_run, self.document.without_pins()
        if before.without_pins() == document or run is None:
            return
        if run.data is not document.source.dataset:  # it could not be compared with the next
            return
        if document.edits and previous_run and previous_run.document.is_unedited(document):
            return
        if run.finished or previous_run is None:
            self.previous_run = run

    def _start(
        self,
        earlier: Run | None,
        model: Ensemble | None = None,
        focus: Focus | None = None,
        grace: float = REPLACE,
    ) -> None:
        document = self.document
        self._wanted_focus = focus
        self.training.start(
            lambda progress: make_run(document, earlier, model, progress),
            self._deliver,
            self._fail,
            self._on_change,
            grace=grace,
        )
        self._on_change()

    def _deliver(self, run: Run) -> None:
        old, focus = self.run, self.focus
        self.run = run
        if self._wanted_focus is not None:
            focus, self._wanted_stage = self._wanted_focus, self._wanted_focus.stage
            if run.finished or run.history.last_stage >= focus.stage:
                self._wanted_focus = None
        elif old is not None and old.data is not run.data:
            if old.data.features == run.data.features and old.data.target == run.data.target:
                focus = replace(focus, node=None, selection=None)
            elif is_retyped(old.document.source, run.document.source):
                focus = replace(focus, node=None, selection=None, typed=None)
            else:
                focus = replace(focus, node=None, selection=None, row=0, typed=None, feature=None)
                focus, self._wanted_stage = replace(focus, beat=Beat.ADD), _END
        if self.previous_run is not None and self.previous_run.data is not run.data:
            self.previous_run = None
        last = run.model.default_stage if self._wanted_stage == _END else run.history.last_stage
        stage = min(self._wanted_stage, last)
        has_other_trees = old and old.document.settings != run.document.settings
        if has_other_trees and focus is self.focus and focus.node is not None:
            focus = replace(focus, node=None, selection=None)  # the node's rows go with it
        if stage != focus.stage:
            focus = focus if focus is not self.focus else replace(focus, node=None)
        self.focus = _within(replace(focus, stage=stage, trial=None), run)
        self._on_change()

    def _fail(self, error: Exception) -> None:
        if self.run is not None:
            if not self.is_current:
                self._fall_back()
            self.run = self.run.stopped()
        self._on_change()
        if isinstance(error, MemoryError):
            raise GbvizError("There is not enough memory to train this model.") from error
        raise error

    def _fall_back(self) -> None:
        assert self.run is not None
        self.document = replace(self.run.document, pins=self.document.pins)
        if self.undo_stack.done and self.undo_stack.done[-1].document == self.document:
            self.undo_stack.done.pop()
        if self.previous_run is self.run:
            self.previous_run = None


def _row_of(focus: Focus) -> tuple[object, ...]:
    return focus.row, focus.typed, focus.id_column


def _within(focus: Focus, run: Run) -> Focus:
    """The focus without whatever does not exist in the run."""
    model, data = run.model, run.data
    part = focus.part if 0 <= focus.part < model.trees_per_round else 0
    tree = (focus.stage - 1) * model.trees_per_round + part
    nodes = model.trees[tree].n_nodes if focus.stage else 0
    selection = focus.selection
    return replace(
        focus,
        part=part,
        beat=focus.beat if focus.stage else Beat.ADD,
        id_column=focus.id_column if focus.id_column in run.document.source.table else None,
        node=focus.node if focus.node is not None and 0 <= focus.node < nodes else None,
        row=focus.row if focus.row in range(data.n_rows) else 0,
        feature=focus.feature if focus.feature in range(len(data.features)) else None,
        selection=selection if selection and len(selection.mask) == data.n_rows else None,
    )

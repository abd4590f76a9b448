"""The state that the candidates and the split panel share: one node, a feature, and a candidate."""

from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from gbviz.explain.splits.candidates import Curve, NodeSearch, problem_of, search_node
from gbviz.explain.splits.evaluation import SplitEvaluation, evaluate_split
from gbviz.explain.stability import Stability, bootstrap
from gbviz.gui.controller import Controller
from gbviz.gui.views.splits.feature_axis import FeatureAxis
from gbviz.model.edits import Split
from gbviz.state.jobs.job import FINISH
from gbviz.state.jobs.rest import Rest
from gbviz.state.snapshot import Snapshot
from gbviz.text.display.unscored import why_unscored
from gbviz.utils.errors import GbvizError
from gbviz.utils.progress import Progress

_PATIENCE_SECONDS = 0.15  # the last node stays up this long, under its own name, against flicker
_FIRST_LINES = 12  # features whose curves are laid out in the background, since they show at once
_OPENING_PLACE = 0.12  # of the axis: where the line waits for a guess
_NEEDS_ROWS = "Candidate splits need rows with their target.\nDrop a table on the window."
_NEEDS_TARGET = "Candidate splits need the rows' target.\nName it in File › Import options."


def has_targets(snapshot: Snapshot) -> bool:
    return snapshot.data.y is not None and snapshot.data.n_train > 0


class _Found(NamedTuple):
    search: NodeSearch
    evaluation: SplitEvaluation | None
    axes: dict[int, FeatureAxis]


class NodeInspection(QObject):
    changed = Signal()
    opened = Signal()  # the user has asked to see a node

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self._controller, self._session, jobs = (
            controller,
            controller.session,
            controller.session.jobs,
        )
        self._searching = jobs.new(FINISH, self._shown_document)
        self._evaluating = jobs.new(FINISH)
        self._resampling = jobs.new()
        self._rest = Rest(jobs.new(), self.changed.emit)
        self.search: NodeSearch | None = None
        self.evaluation: SplitEvaluation | None = None  # None shows the node as a leaf
        self.stability: Stability | None = None
        self.refusal = ""  # why this model's splits cannot be recomputed
        self.feature = 0
        self.pinned: Split | None = None  # shown whenever the pointer is elsewhere
        self.guessing = False
        self._opening_guess: Split | None = None
        self._found: tuple[object, ...] = ()
        self._focus_feature: int | None = None
        self._next_feature: int | None = None
        self._axes: dict[int, FeatureAxis] = {}
        controller.ticked.connect(self._waited)

    @property
    def is_current(self) -> bool:
        """Whether `search` is of the node in focus."""
        return self.search is not None and self._found == self._searching.key

    @property
    def is_resampling(self) -> bool:
        return self._resampling.busy

    @property
    def has_guessed(self) -> bool:
        """Whether the pinned split is the user's, and not the one that guessing opens with."""
        return self.pinned is not None and self.pinned is not self._opening_guess

    @property
    def curve(self) -> Curve:
        return self.axis_of(self.feature).curve

    def axis_of(self, feature: int) -> FeatureAxis:
        assert self.search is not None
        if feature not in self._axes:
            self._axes[feature] = FeatureAxis(self.search, self.search.curve_of(feature))
        return self._axes[feature]

    def why_empty(self, snapshot: Snapshot) -> str | None:
        """Follow the focus, and say why there is nothing to show. Both panels call it first."""
        if not has_targets(snapshot):
            data = snapshot.data
            return why_unscored(data, _NEEDS_TARGET if data.n_train else _NEEDS_ROWS)
        if snapshot.tree_index is None:
            return "There is no tree yet.\nPress → to add the first."
        self._follow(snapshot, snapshot.tree_index)
        if self.search is None:
            return self.refusal or "Scoring every candidate split…"
        return None

    def open_node(self, tree: int, node: int) -> None:
        """Show a node: here if its candidates can be scored, or else in the tree inspector."""
        self._controller.playback.play(False)
        self._session.look_at_tree(tree, node)
        self.opened.emit()
        if (snapshot := self._session.snapshot) and (self.refusal or not has_targets(snapshot)):
            self._session.look(tab="Boosting")

    def choose_feature(self, feature: int) -> None:
        self._focus_feature = feature
        self._session.look(feature=feature)
        self._show_feature(feature)

    def pin(self, split: Split | None) -> None:
        if self._session.split_editor.held:  # its question would no longer be about what is shown
            self._session.split_editor.abandon()
        self.pinned = split
        self.preview(split)

    def preview(self, split: Split | None) -> None:
        if (search := self.search) is None:
            return
        if split is None:
            self._evaluating.cancel()
            self._show_evaluation(None)
        else:
            self._evaluating.start(lambda _: evaluate_split(search, split), self._show_evaluation)
            self._controller.wake()

    def set_guessing(self, guessing: bool) -> None:
        """Hide or reveal the answer. A guess stays pinned when it is revealed."""
        if guessing != self.guessing:
            self.guessing = guessing
            if self.search is not None and (guessing or not self.has_guessed):
                self._show_feature(self._first_feature(self.search, self._focus_feature, guessing))
            self._controller.notify()

    def stop_resampling(self) -> None:
        """Stop resampling while nobody looks."""
        if self._resampling.busy:
            self._resampling.cancel()
            self.stability = None

    def _shown_document(self) -> object:
        return self._session.run and self._session.run.document

    def _follow(self, snapshot: Snapshot, tree: int) -> None:
        focus, history = snapshot.focus, snapshot.history
        node, wanted = focus.node or 0, (snapshot.run.document, tree, focus.node or 0)
        if self._searching.key != wanted:
            self._next_feature = None
        if focus.feature != self._focus_feature:
            self._focus_feature = focus.feature
            if (
                self._searching.key == wanted or focus.node is None
            ):  # a chosen node shows its own split
                self._next_feature = focus.feature
            if self._searching.key == wanted and self.is_current and focus.feature is not None:
                self._show_feature(focus.feature)
        # A trial may have nodes that the tree itself lacks.
        if self._searching.key != wanted and node < snapshot.model.trees[tree].n_nodes:
            self.refusal = ""
            self.stop_resampling()
            if (
                self._found[:1] != wanted[:1]
                and self.search
                and self.search.problem.data is not snapshot.data
            ):
                self._clear()
            feature, guessing = self._next_feature, self.guessing

            def work(progress: Progress) -> _Found | str:
                try:
                    search = search_node(problem_of(history, tree), node, progress)
                except GbvizError as error:
                    return str(error)
                split = self._first_split(search, self._first_feature(search, feature, guessing))
                evaluation = None if split is None or guessing else evaluate_split(search, split)
                axes = {c.index: FeatureAxis(search, c) for c in search.curves[:_FIRST_LINES]}
                return _Found(search, evaluation, axes)

            self._searching.start(work, lambda found: self._deliver(wanted, found), key=wanted)
        self._resample(
            not self._rest.is_at_rest(tree)
            or focus.trial is not None
            or self._controller.playback.playing
            or self._session.training.busy
        )

    def _resample(self, held_back: bool) -> None:
        """Start resampling the node, unless something on screen is moving."""
        if held_back:
            self.stop_resampling()
        elif self.is_current and self.stability is None and not self._resampling.busy:
            search = self.search
            if search is not None and search.eligible_curves:
                self._resampling.start(lambda p: bootstrap(search, p), self._show_stability)

    def _deliver(self, wanted: tuple[object, ...], found: _Found | str) -> None:
        self._clear()
        self._found = wanted
        if isinstance(found, str):
            self.refusal = found
        else:
            self.search, self.evaluation, self._axes = found
            self.pinned = self.evaluation.split if self.evaluation else None
            self.feature = self._first_feature(self.search, self._next_feature, self.guessing)
            if self.guessing or self.pinned != self._first_split(self.search, self.feature):
                self._show_feature(self.feature)
        self.changed.emit()

    def _clear(self) -> None:
        self._evaluating.cancel()
        self._resampling.cancel()
        self.search = self.evaluation = self.stability = self.pinned = None
        self._axes = {}

    def _waited(self) -> None:
        if self.search and not self.is_current and self._searching.seconds > _PATIENCE_SECONDS:
            self._clear()
            self.changed.emit()

    @staticmethod
    def _first_feature(search: NodeSearch, asked: int | None, guessing: bool) -> int:
        features = [curve.index for curve in search.curves]  # which leave out the offset
        if asked is not None and asked in features:
            return asked
        if guessing:
            return min(features)
        return search.own_feature if search.own else search.curves[0].index

    @staticmethod
    def _first_split(search: NodeSearch, feature: int) -> Split | None:
        """The node's own split, or else the feature's best. A leaf begins with none."""
        if search.own is None or feature == search.own_feature:
            return search.own
        return search.curve_of(feature).best_split

    def _show_feature(self, feature: int) -> None:
        if self.search is not None and feature in self.search.problem.params.features:
            self.feature, self.evaluation = feature, None
            self._evaluating.cancel()
            axis = self.axis_of(feature)
            low, high = axis.scale.span
            self._opening_guess = axis.split_near(low + _OPENING_PLACE * (high - low))
            first = self._first_split(self.search, feature)
            self.pin(self._opening_guess if self.guessing else first)
            self.changed.emit()

    def _show_evaluation(self, evaluation: SplitEvaluation | None) -> None:
        self.evaluation = evaluation
        self.changed.emit()

    def _show_stability(self, stability: Stability) -> None:
        self.stability = stability
        self.changed.emit()

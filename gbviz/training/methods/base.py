"""What all methods share: the binned rows, the trees so far, and the model that they make."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any

import numpy as np

from gbviz.model.constraints import constraints_of
from gbviz.model.data.dataset import Dataset
from gbviz.model.data.weights import weighted_mean
from gbviz.model.edits import Edit, Split, fingerprint
from gbviz.model.ensemble import Ensemble, HeldOutCurve
from gbviz.model.losses.base import Gradients
from gbviz.model.row_weights import row_weights
from gbviz.model.settings import SPECS, Settings, bins_for
from gbviz.training.methods.rounds import Grower
from gbviz.training.methods.sampling import RowSampling
from gbviz.training.methods.steps import RoundPlan
from gbviz.training.store import TreeStore
from gbviz.training.tree.binning import binned_data
from gbviz.training.tree.params import GrowthParams, TreeTargets
from gbviz.utils.arrays import frozen

NO_TARGETS = frozen([])
_FIRST_FLAGS = 50_000_000  # room that is never written to costs nothing


class Trainer(ABC):
    """One ensemble method. `blank` is its model with no trees, from `blank_model`."""

    def __init__(
        self, data: Dataset, settings: Settings, edits: tuple[Edit, ...], blank: Ensemble
    ) -> None:
        self.data, self.settings, self._blank = data, settings, blank
        self.y = data.actual[data.train]
        self.sampling = RowSampling(data, settings)
        self.params = GrowthParams.of(settings, data)
        bins = bins_in_use(settings, self.params, data.n_train)
        self.binned = binned_data(data, bins, row_weights(data, settings))
        most_trees = settings.n_estimators * blank.trees_per_round
        self.store = TreeStore(most_trees, blank.trees.nodes.values.shape[1])
        self.tree_weights = np.ones(most_trees)
        self._outputs = np.arange(most_trees, dtype=np.int32) % blank.trees_per_round
        self.errors: list[float] = []  # on held-out rows, after each round
        self.stopped: str | None = None  # why no more rounds will come
        rows = fingerprint(data) if edits else ""
        self._edits = {
            position: edit
            for position, edit in enumerate(edits)
            if (edit.method, edit.rows) == (settings.method, rows)
            and edit.tree >= 0
            and (edit.split is None or edit.split.column(data.features) is not None)
        }

    @property
    def n_rounds(self) -> int:
        return len(self.store) // self._blank.trees_per_round

    @abstractmethod
    def advance(self, rounds: int) -> None:
        """Add this many rounds, or set `stopped`."""

    @abstractmethod
    def restore_state(self, model: Ensemble) -> None:
        """Take on the state that training `model` left."""

    def resume(self, model: Ensemble) -> None:
        """Start from the trees of a model that this method made from the same rows."""
        nodes = model.trees.nodes
        by_category = np.flatnonzero(nodes.category_start >= 0)
        sizes = self.binned.n_categories[nodes.feature[by_category]]
        self.store.extend(model.trees, (nodes.category_start[by_category] + sizes).max(initial=0))
        self.tree_weights[: len(model.trees)] = model.weights
        self.errors = list(model.held_out.errors) if model.held_out else [np.nan] * model.n_rounds
        self.restore_state(model)

    def model_so_far(self) -> Ensemble:
        """The model of the trees so far, which shares the store's arrays."""
        trees, curve = self.store.trees(), self._blank.held_out
        applied = {}
        for position, edit in self._edits.items():
            if edit.tree < len(trees):
                tree = trees[edit.tree]
                node = edit.node_in(tree, self.data.features)
                if node is not None and Split.at(tree, node, self.data.features) == edit.split:
                    applied[edit.tree, node] = position
        return replace(
            self._blank,
            trees=trees,
            weights=self.tree_weights[: len(trees)],
            outputs=self._outputs[: len(trees)],
            held_out=curve and replace(curve, errors=tuple(self.errors)),
            edited_nodes=tuple(sorted((edit, *place) for place, edit in applied.items())),
            notes=tuple(filter(None, (self.stopped, self._why_no_splits()))),
        )

    def _why_no_splits(self) -> str | None:
        """With few rows or small weights, these limits can rule out every split."""
        params = self.params
        limits = {
            "min_child_weight": params.min_child_weight,
            "min_split_gain": params.min_split_gain,
        }
        named = [
            f"“{SPECS[name].label}” ({name}={limit:g})" for name, limit in limits.items() if limit
        ]
        if not named or not 0 < len(self.store) == self.store.n_nodes:
            return None
        return f"No tree has a split. Try lowering {' or '.join(named)}."

    def new_grower(self, n_classes: int = 0, weighted: bool = False, threads: int = 1) -> Grower:
        edits = tuple(self._edits.values())
        return Grower(
            self.binned, self.params, self.data.features, edits, n_classes, weighted, threads
        )

    def grow_alone(self, grower: Grower, round: int, weights: np.ndarray | None) -> TreeStore:
        """One tree fitted to the target itself, in a store of its own."""
        n_classes = len(self.data.target.classes)
        rows = self.sampling.fitted if weights is None else weights.nonzero()[0].astype(np.uint32)
        seed = self.settings.random_state
        plan = RoundPlan(seed, rows, len(rows), rows[:0], np.empty((0, 0)), 0.0, NO_TARGETS)
        most_nodes = min(2 * len(rows), 2 ** min(self.params.max_depth + 1, 32))
        n_flags = min(most_nodes * self.binned.n_categories.max(), _FIRST_FLAGS)
        store = TreeStore(1, max(n_classes, 1), most_nodes + 2, n_flags)
        grower.grow(
            round,
            round + 1,
            plan,
            TreeTargets.of(Gradients(self.y[None]), weights, n_classes),
            store,
        )
        return store


def bins_in_use(settings: Settings, params: GrowthParams, n_rows: int) -> int | None:
    """The bins per feature, or None for an exact search, as when thresholds are random."""
    return None if params.random_threshold else bins_for(settings, n_rows)


def blank_model(
    data: Dataset, settings: Settings, base: np.ndarray, width: int, **details: Any
) -> Ensemble:
    trees, nothing = TreeStore(0, width, 0).trees(), np.empty(0)
    model = Ensemble(data.features, data.target, trees, nothing, nothing, base)
    details |= {"constraints": constraints_of(data, settings), "weight_name": data.weight_name}
    return replace(model, method=settings.method, settings=settings, **details)


def plain_guess(data: Dataset, settings: Settings) -> np.ndarray:
    """(outputs,) the mean of the target, or the shares of the classes."""
    y, n_classes = data.actual[data.train], len(data.target.classes)
    weights = RowSampling(data, settings).weights
    if n_classes:
        totals = np.bincount(y.astype(np.intp), weights, n_classes)
        return totals / totals.sum()
    return np.array([weighted_mean(y, weights)])


def empty_curve(name: str, measure: str, wanted: bool) -> HeldOutCurve | None:
    return HeldOutCurve(name, measure, ()) if wanted else None

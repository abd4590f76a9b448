"""Which rows each round is fitted to, and how much each counts."""

from functools import cached_property

import numpy as np

from gbviz.model.data.dataset import Dataset
from gbviz.model.ensemble import Ensemble
from gbviz.model.settings import Settings
from gbviz.model.tree import Tree
from gbviz.training.randomness import ROWS, VALIDATION, derive_key, draw_rows, generator
from gbviz.utils.errors import GbvizError

_LEAST_WEIGHT = float(np.finfo(np.float64).eps)  # of the total, so that no row drops out for good


class RowWeights:
    def __init__(self, data: Dataset, settings: Settings) -> None:
        self._data, self._settings = data, settings
        self._boosted: tuple[Ensemble | None, int, np.ndarray] = None, 0, np.ones(0)

    def at(self, model: Ensemble, round: int) -> np.ndarray | None:
        """(n_train,) each training row's weight in that round, or None if all are 1."""
        if self._settings.method == "adaboost":
            return self._boosted_weights(model, round) if round else None
        weights = self.bootstrap(round)
        if weights is None and self.n_drawn < self._data.n_train:
            drawn, weights = np.empty_like(self.fitted), np.zeros(self._data.n_train)
            draw_rows(self._key(round), self.fitted, self.n_drawn, drawn)
            weights[drawn[: self.n_drawn]] = 1
        return None if weights is None else np.asarray(weights, np.float64)

    def as_fitted(self, model: Ensemble, round: int) -> np.ndarray | None:
        """As `at`, except that AdaBoost.R2 fits its tree to rows drawn by those weights."""
        weights = self.at(model, round)
        if self._settings.method == "adaboost" and not self._data.target.classes:
            return self.drawn_by(weights, round).astype(np.float64)
        return weights

    def bootstrap(self, round: int) -> np.ndarray | None:
        """(n_train,) how often a forest drew each row."""
        if not self._setting("bootstrap", False):
            return None
        count = self._data.n_train
        return np.bincount(generator(self._key(round)).integers(0, count, count), minlength=count)

    def drawn_by(self, weights: np.ndarray | None, round: int) -> np.ndarray:
        """(n_train,) counts from drawing with replacement, in proportion to `weights`."""
        count = self._data.n_train
        reached = np.cumsum(np.ones(count) if weights is None else weights)
        draws = np.sort(generator(self._key(round)).random(count)) * reached[-1]
        return np.bincount(np.searchsorted(reached[:-1], draws, side="right"), minlength=count)

    @cached_property
    def validation(self) -> np.ndarray:
        """The rows held back for early stopping: chosen the way the test rows were."""
        data = self._data
        if not self._setting("early_stopping", False):
            return np.empty(0, np.uint32)
        if data.n_train < 2:
            raise GbvizError("Early stopping needs two training rows at least.")
        count = int(self._settings.validation_fraction * data.n_train + 0.5)
        count, seed = min(max(count, 1), data.n_train - 1), self._settings.random_state
        if data.split_keys:
            is_held = data.split_keys.of(data.train).held_out(count / data.n_train, seed)
            return np.flatnonzero(is_held).astype(np.uint32)
        rows = generator(derive_key(seed, VALIDATION)).permutation(data.n_train)
        if data.target.classes:  # the same share of every class
            rows = rows[np.argsort(data.actual[rows], kind="stable")]
        spaced = (2 * np.arange(count) + 1) * data.n_train // (2 * count)
        return np.sort(rows[spaced]).astype(np.uint32)

    @cached_property
    def fitted(self) -> np.ndarray:
        """The other training rows."""
        return np.delete(np.arange(self._data.n_train, dtype=np.uint32), self.validation)

    @property
    def n_drawn(self) -> int:
        """How many of `fitted` each round of boosting sees."""
        return max(1, int(self._setting("subsample", 1.0) * len(self.fitted)))

    def _setting(self, name: str, otherwise: float) -> float:
        applies = self._settings.applies(name, self._data.target.task)
        return getattr(self._settings, name) if applies else otherwise

    def _key(self, round: int) -> int:
        return derive_key(derive_key(self._settings.random_state, round), ROWS)

    def _boosted_weights(self, model: Ensemble, round: int) -> np.ndarray:
        known, reached, weights = self._boosted
        # Trees' weights follow from their errors, so they tell whether this is the same run.
        if (
            known is None
            or reached > round
            or not np.array_equal(known.weights[:reached], model.weights[:reached])
        ):
            reached, weights = 0, np.ones(self._data.n_train)
        for tree in range(reached, round):
            losses = row_losses(model.trees[tree], self._data)
            weights = reweighted(weights, losses, model.weights[tree])
        self._boosted = model, round, weights
        return weights


def row_losses(tree: Tree, data: Dataset) -> np.ndarray:
    """(n_train,) AdaBoost's losses, from 0 to 1: a wrong class, or a share of the worst error."""
    y, leaves = data.actual[data.train], tree.apply(data.X[data.train])
    if data.target.classes:
        return (tree.values.argmax(axis=1)[leaves] != y).astype(np.float64)
    errors = np.abs(tree.value[leaves] - y)
    return errors / (errors.max() or 1.0)


def reweighted(weights: np.ndarray, losses: np.ndarray, tree_weight: float) -> np.ndarray:
    """AdaBoost's next row weights, with mean 1."""
    weights = weights * np.exp(tree_weight * (losses - losses.max()))
    weights = np.maximum(weights / weights.mean(), _LEAST_WEIGHT * len(weights))
    weights.flags.writeable = False
    return weights

"""Which rows each round is fitted to, and how much each counts."""

from functools import cached_property

import numpy as np

from gbviz.model.data.dataset import Dataset
from gbviz.model.data.weights import of_rows
from gbviz.model.ensemble import Ensemble
from gbviz.model.row_weights import row_weights
from gbviz.model.settings import Settings
from gbviz.model.tree import Tree
from gbviz.training.randomness import ROWS, VALIDATION, derive_key, draw_rows, generator
from gbviz.utils.arrays import frozen
from gbviz.utils.errors import GbvizError

_LEAST_WEIGHT = float(np.finfo(np.float64).eps)  # of the total, so that no row drops out for good


class RowSampling:
    """The training rows of each round. Rows of weight 0 take no part, as if they were absent."""

    def __init__(self, data: Dataset, settings: Settings) -> None:
        self._data, self._settings = data, settings
        self.weights = of_rows(row_weights(data, settings), data.train)  # before any sampling
        self._counted = np.arange(data.n_train, dtype=np.uint32)
        if self.weights is not None:
            self._counted = self._counted[self.weights > 0]
            if data.n_train and not len(self._counted):
                raise GbvizError(f"The weight {data.weight_name!r} is 0 in every training row.")
        self._boosted: tuple[Ensemble | None, int, np.ndarray | None] = None, 0, None

    def at(self, model: Ensemble, round: int) -> np.ndarray | None:
        """(n_train,) each training row's weight in that round, or None if all are 1."""
        if self._settings.method == "adaboost":
            return self._boosted_weights(model, round)
        counts = self.bootstrap(round)
        if counts is None and self.n_drawn < len(self._counted):
            drawn, counts = np.empty_like(self.fitted), np.zeros(self._data.n_train)
            draw_rows(self._key(round), self.fitted, self.n_drawn, drawn)
            counts[drawn[: self.n_drawn]] = 1
        return self.weighted(counts)

    def weighted(self, counts: np.ndarray | None) -> np.ndarray | None:
        """(n_train,) the weights of rows that were drawn so many times each, or once for None."""
        if counts is None:
            return self.weights
        return np.asarray(counts, np.float64) if self.weights is None else counts * self.weights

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
        count = len(self._counted)
        drawn = self._counted[generator(self._key(round)).integers(0, count, count)]
        return np.bincount(drawn, minlength=self._data.n_train)

    def drawn_by(self, weights: np.ndarray | None, round: int) -> np.ndarray:
        """(n_train,) counts from drawing with replacement, in proportion to `weights`."""
        rows = self._counted
        reached = np.cumsum(np.ones(len(rows)) if weights is None else weights[rows])
        draws = np.sort(generator(self._key(round)).random(len(rows))) * reached[-1]
        drawn = rows[np.searchsorted(reached[:-1], draws, side="right")]
        return np.bincount(drawn, minlength=self._data.n_train)

    @cached_property
    def validation(self) -> np.ndarray:
        """The rows held back for early stopping: chosen the way the test rows were."""
        data, rows, seed = self._data, self._counted, self._settings.random_state
        if not self._setting("early_stopping", False):
            return np.empty(0, np.uint32)
        if len(rows) < 2:
            raise GbvizError("Early stopping needs two training rows at least.")
        count = int(self._settings.validation_fraction * len(rows) + 0.5)
        count = min(max(count, 1), len(rows) - 1)
        if data.split_keys:
            return rows[data.split_keys.of(rows).held_out(count / len(rows), seed)]
        rows = rows[generator(derive_key(seed, VALIDATION)).permutation(len(rows))]
        if data.target.classes:  # the same share of every class
            rows = rows[np.argsort(data.actual[rows], kind="stable")]
        return np.sort(rows[(2 * np.arange(count) + 1) * len(rows) // (2 * count)])

    @cached_property
    def fitted(self) -> np.ndarray:
        """The other training rows."""
        return np.delete(self._counted, self._counted.searchsorted(self.validation))

    @property
    def n_drawn(self) -> int:
        """How many of `fitted` each round of boosting sees."""
        return max(1, int(self._setting("subsample", 1.0) * len(self.fitted)))

    def _setting(self, name: str, otherwise: float) -> float:
        applies = self._settings.applies(name, self._data.target.task)
        return getattr(self._settings, name) if applies else otherwise

    def _key(self, round: int) -> int:
        return derive_key(derive_key(self._settings.random_state, round), ROWS)

    def _boosted_weights(self, model: Ensemble, round: int) -> np.ndarray | None:
        known, reached, weights = self._boosted
        # Trees' weights follow from their errors, so they tell whether this is the same run.
        if (
            known is None
            or reached > round
            or not np.array_equal(known.weights[:reached], model.weights[:reached])
        ):
            reached, weights = 0, self.weights
        for tree in range(reached, round):
            losses = self.row_losses(model.trees[tree])
            weights = self.reweighted(weights, losses, model.weights[tree])
        self._boosted = model, round, weights
        return weights

    def row_losses(self, tree: Tree) -> np.ndarray:
        """(n_train,) AdaBoost's losses, 0 to 1: a wrong class, or a share of the worst error."""
        data = self._data
        y, leaves = data.actual[data.train], tree.apply(data.X[data.train])
        if data.target.classes:
            errors = (tree.values.argmax(axis=1)[leaves] != y).astype(np.float64)
        else:
            errors = np.abs(tree.value[leaves] - y)
        errors *= True if self.weights is None else self.weights > 0
        return errors / (errors.max() or 1.0)

    def reweighted(
        self, weights: np.ndarray | None, losses: np.ndarray, tree_weight: float
    ) -> np.ndarray:
        """AdaBoost's next row weights, which add up to what the rows' own do."""
        own = np.ones(len(losses)) if self.weights is None else self.weights
        weights = (own if weights is None else weights) * np.exp(
            tree_weight * (losses - losses.max())
        )
        least = _LEAST_WEIGHT * len(weights) * own
        return frozen(np.maximum(weights / weights.mean() * own.mean(), least))

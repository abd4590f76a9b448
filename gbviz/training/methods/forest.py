"""Random forests, bagging and extra trees: independent trees, averaged.

Each tree is fitted to the target itself. The three differ only in their sources of randomness: a
bootstrap of the rows, which becomes whole-number weights, a few features per split, and thresholds
drawn at random. Trees grow on several threads at once. The rows that a tree's bootstrap missed give
the out-of-bag error.
"""

import numpy as np

from gbviz.model.data.dataset import Dataset
from gbviz.model.edits import Edit
from gbviz.model.ensemble import Ensemble
from gbviz.model.predict import Combine
from gbviz.model.routing import find_leaves
from gbviz.model.settings import Settings
from gbviz.model.tree import Trees, routes_of
from gbviz.training.methods.base import Trainer, blank_model, empty_curve, plain_guess
from gbviz.training.methods.rounds import Grower
from gbviz.utils.arrays import frozen
from gbviz.utils.parallel import in_shards

_MOST_RESERVED = 20_000_000  # nodes × classes
_OutOfBag = tuple[np.ndarray, np.ndarray]  # a tree's out-of-bag rows, and its answers for them


class Forest(Trainer):
    def __init__(self, data: Dataset, settings: Settings, edits: tuple[Edit, ...]) -> None:
        base, classes = plain_guess(data, settings), data.target.classes
        # Out-of-bag rows are a random split, which flatters rows that go by time or group.
        is_fair = settings.bootstrap and data.split_keys is None
        curve = empty_curve("out-of-bag", "error rate" if classes else "RMSE", is_fair)
        blank = blank_model(
            data,
            settings,
            base,
            len(base),
            combine=Combine.MEAN,
            loss="gini" if classes else "squared_error",
            held_out=curve,
        )
        super().__init__(data, settings, edits, blank)
        self._idle: list[Grower] = []
        # For each row, over the trees that did not see it.
        self._sums, self._counts = np.zeros((data.n_train, len(base))), np.zeros(data.n_train)
        self._misses = np.zeros(data.n_train)

    def restore_state(self, model: Ensemble) -> None:
        self.errors = []
        for round in range(model.n_rounds):
            self._score(
                self._out_of_bag(model.trees[round : round + 1], self.sampling.bootstrap(round))
            )

    def advance(self, rounds: int) -> None:
        first = self.n_rounds
        for shard in in_shards(lambda start, stop: self._grow(first + start, first + stop), rounds):
            for tree, out_of_bag in shard:
                self.store.extend(tree, len(tree.nodes.category_left))
                self._score(out_of_bag)
        if not first:  # trees are alike in size, so room for all now spares copying later
            expected = 1.1 * self.store.n_nodes * self.settings.n_estimators / rounds
            self.store.reserve(int(min(expected, _MOST_RESERVED / self._sums.shape[1])), 0)

    def _grow(self, first: int, stop: int) -> list[tuple[Trees, _OutOfBag | None]]:
        try:
            grower = self._idle.pop()
        except IndexError:
            weighted = self.settings.bootstrap or self.sampling.weights is not None
            grower = self.new_grower(len(self.data.target.classes), weighted)
        grown = []
        for round in range(first, stop):
            counts = self.sampling.bootstrap(round)
            tree = self.grow_alone(grower, round, self.sampling.weighted(counts)).trees()
            grown.append((tree, self._out_of_bag(tree, counts)))
        self._idle.append(grower)
        return grown

    def _out_of_bag(self, tree: Trees, counts: np.ndarray | None) -> _OutOfBag | None:
        if counts is None:
            return None
        rows = np.flatnonzero(counts == 0)
        leaves = np.empty((len(rows), 1), np.int32)
        find_leaves(routes_of(tree.nodes), tree.roots, frozen(self.binned.X[rows]), leaves)
        return rows, tree.nodes.values[leaves[:, 0]]

    def _score(self, out_of_bag: _OutOfBag | None) -> None:
        """Add the error over the rows that some tree so far has not seen."""
        if out_of_bag is None:
            return
        rows, answers = out_of_bag
        self._sums[rows] = sums = self._sums[rows] + answers
        self._counts[rows] += 1
        if self.data.target.classes:
            self._misses[rows] = sums.argmax(axis=1) != self.y[rows]
        else:
            self._misses[rows] = (sums[:, 0] / self._counts[rows] - self.y[rows]) ** 2
        weights = 1.0 if self.sampling.weights is None else self.sampling.weights
        scored = ((self._counts > 0) * weights).sum()
        error = float((self._misses * weights).sum() / scored) if scored else np.nan
        self.errors.append(error if self.data.target.classes else error**0.5)

"""Other values for some features, with the computed columns that read them kept in step.

A computed column that is itself given a value keeps it, whatever its parts are.
"""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from gbviz.model.data.formulas import evaluate
from gbviz.model.ensemble import Ensemble

_CELLS_AT_ONCE = 1_000_000


def used_features(model: Ensemble) -> np.ndarray:
    """The positions of the features that the trees ask about, in order."""
    nodes = model.trees.nodes
    return np.flatnonzero(np.bincount(nodes.feature + 1)[1:])


def given_behind(model: Ensemble, features: Sequence[int] | np.ndarray) -> np.ndarray:
    """These features in order, with each computed one replaced by those that it reads."""
    formulas = ((at, model.features[at].formula) for at in features)
    behind = ({at} if formula is None else formula.inputs for at, formula in formulas)
    return np.array(sorted(set[int]().union(*behind)), np.int64)


def indirect_features(model: Ensemble) -> np.ndarray:
    """The given features that act only through computed columns, which get all their credit."""
    if len(model.given_features) == len(model.features):
        return np.zeros(0, np.int64)
    used = used_features(model)
    used = used if model.offset is None else np.append(used, model.offset)
    return np.setdiff1d(given_behind(model, used), used)


class Substitution:
    """Sets `features` in encoded rows, so that this model sees what it would in a user's table."""

    def __init__(self, model: Ensemble, features: Sequence[int]) -> None:
        self._model, self.features = model, list(features)
        computed = range(len(model.given_features), len(model.features))
        needed = {*used_features(model).tolist(), model.offset} if computed else set()
        self._formulas = {
            at: formula
            for at in computed
            if at in needed and at not in self.features
            if (formula := model.features[at].formula) and formula.inputs.intersection(features)
        }
        self.followers = list(self._formulas)
        self.moves_offset = model.offset in self._formulas

    @cached_property
    def following_trees(self) -> np.ndarray:
        """(trees,) flags for those that ask about a follower.

        They cannot be worked out from a grid and the rows apart, and have to see every pairing.
        """
        trees = self._model.trees
        if not self.followers or not len(trees):
            return np.zeros(len(trees), bool)
        is_follower = np.zeros(len(self._model.features) + 1, bool)
        is_follower[self.followers] = True
        return np.logical_or.reduceat(is_follower[trees.nodes.feature], trees.roots)

    @property
    def cost(self) -> int:
        """Roughly the steps that it takes for one row at one point, where a tree is one."""
        inputs = sum(len(formula.inputs) for formula in self._formulas.values())
        return int(self.following_trees.sum()) + inputs

    def put(self, X: np.ndarray, values: np.ndarray) -> None:
        """Write (rows, features) values into X, and then the columns that follow from them."""
        X[:, self.features] = values
        if self.followers:
            X[:, self.followers] = evaluate(list(self._formulas.values()), X)

    def on_grid(
        self,
        measure: Callable[[np.ndarray], np.ndarray],
        X: np.ndarray,
        grids: Sequence[np.ndarray],
    ) -> np.ndarray:
        """(rows, *grid sizes, width), where `measure` takes changed rows to (rows, width)."""
        mesh = np.stack(np.meshgrid(*grids, indexing="ij"), axis=-1)
        points, results = mesh.reshape(-1, len(grids)), []
        step = int(np.clip(_CELLS_AT_ONCE // X.size, 1, len(points)))
        changed = np.tile(X, (step, 1))
        for start in range(0, len(points), step):
            values = np.repeat(points[start : start + step], len(X), axis=0)
            self.put(changed[: len(values)], values)
            results.append(np.array(measure(changed[: len(values)])))
        return np.moveaxis(np.concatenate(results).reshape(*mesh.shape[:-1], len(X), -1), -2, 0)

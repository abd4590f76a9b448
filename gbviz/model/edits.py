"""Splits that the user has overruled, in a form that outlives the model they were made on."""

import math
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from gbviz.model.data.dataset import Dataset
from gbviz.model.data.features import Feature, Kind
from gbviz.model.ensemble import Ensemble
from gbviz.model.tree import Tree
from gbviz.utils.errors import GbvizError


@dataclass(frozen=True)
class Split:
    """A node's question, by name."""

    feature: str
    threshold: float | None = None  # None for a split by category
    categories: tuple[str, ...] = ()  # those that go left
    missing_left: bool = False

    @classmethod
    def at(cls, tree: Tree, node: int, features: Sequence[Feature]) -> Split | None:
        """The question that a node asks; None at a leaf."""
        if tree.is_leaf(node):
            return None
        feature, missing_left = features[tree.feature[node]], bool(tree.missing_left[node])
        if tree.category_start[node] < 0:
            return cls(feature.name, float(tree.threshold[node]), (), missing_left)
        codes = tree.left_categories(node, len(feature.categories))
        return cls(feature.name, None, tuple(feature.categories[c] for c in codes), missing_left)

    def column(self, features: Sequence[Feature]) -> int | None:
        """The feature's position, or None if this split cannot be asked of these features."""
        for column, feature in enumerate(features):
            if feature.name == self.feature:
                same_kind = (feature.kind is Kind.CATEGORY) == (self.threshold is None)
                known = set(self.categories) <= set(feature.categories)
                return column if same_kind and known else None
        return None

    def flags(self, feature: Feature) -> np.ndarray:
        """(categories,) which go left."""
        left = set(self.categories)
        return np.array([name in left for name in feature.categories], np.bool_)


@dataclass(frozen=True)
class Edit:
    """A split that the user chose for one node.

    Applies only to the same rows, method and tree, at the end of the very same questions.
    """

    tree: int
    path: tuple[tuple[Split, bool], ...]  # from the root: each split, and whether we went left
    split: Split | None  # None makes the node a leaf
    method: str
    rows: str  # `fingerprint` of the data

    @classmethod
    def at(
        cls,
        model: Ensemble,
        data: Dataset,
        tree: int,
        node: int,
        feature: int | None = None,
        threshold: float | None = None,
        categories: Iterable[int] = (),
        missing_left: bool = False,
    ) -> Edit:
        """Split `node` by `feature`, at `threshold` or with these category codes going left.

        With no feature, make it a leaf.
        """
        if not (0 <= tree < len(model.trees) and 0 <= node < model.trees[tree].n_nodes):
            raise GbvizError(f"The model has no node {node} in tree {tree}.")
        nodes, split = model.trees[tree], None
        if feature is not None:
            column = model.features[feature]
            if column.kind is Kind.CATEGORY:
                names = tuple(column.categories[code] for code in sorted(set(categories)))
                split = Split(column.name, None, names, bool(missing_left))
            elif threshold is None or math.isnan(threshold):
                raise GbvizError(f"A split by {column.name!r} needs a threshold.")
            else:
                split = Split(column.name, float(threshold), (), bool(missing_left))
        way = nodes.path_to(node)
        path = tuple(
            (question, bool(nodes.left[parent] == child))
            for parent, child in pairwise(way)
            if (question := Split.at(nodes, parent, model.features))
        )
        return cls(int(tree), path, split, model.method, fingerprint(data))

    def node_in(self, tree: Tree, features: Sequence[Feature]) -> int | None:
        """The node at the end of the path, or None if the tree asks other questions."""
        node = 0
        for split, went_left in self.path:
            if Split.at(tree, node, features) != split:
                return None
            node = int(tree.left[node] if went_left else tree.right[node])
        return node


def fingerprint(data: Dataset) -> str:
    """Names the training rows by their targets, so that it survives dropping a column."""
    checksum = zlib.crc32(data.actual[data.train].data)
    return f"{data.target.task}-{data.n_train}-{checksum:08x}"

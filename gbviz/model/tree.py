"""Trees as flat arrays: one tree, and many laid end to end."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from gbviz.model.routing import Routes, find_leaves
from gbviz.utils.arrays import by_constructor, frozen
from gbviz.utils.caching import cached_per_object
from gbviz.utils.parallel import in_shards

MIN_STEPS_PER_THREAD = 50_000  # rows × trees; less work is not worth a hand-over

NODE_ARRAYS = {
    "feature": np.int32,
    "threshold": np.float64,
    "left": np.int32,
    "right": np.int32,
    "missing_left": np.bool_,
    "category_start": np.int32,
    "values": np.float64,
    "rows": np.int32,
    "cover": np.float64,
    "gain": np.float64,
}


@dataclass(frozen=True, eq=False)
class Nodes:
    """One entry per node. Children are numbered within their tree, and after their parent."""

    feature: np.ndarray  # -1 at a leaf
    threshold: np.ndarray  # x <= threshold goes left; NaN at a leaf or a split by category
    left: np.ndarray  # -1 at a leaf
    right: np.ndarray
    missing_left: np.ndarray
    category_start: np.ndarray  # where the node's flags begin in `category_left`, or -1
    values: np.ndarray  # (nodes, 1), or (nodes, classes) for class shares; inner nodes too
    rows: np.ndarray  # distinct rows that the node was fitted to; -1 if not recorded
    cover: np.ndarray  # their total weight, which SHAP averages by; never shown as a row count
    gain: np.ndarray  # the drop in summed error; 0 at a leaf; NaN if not recorded
    category_left: np.ndarray  # not per node: for each split by category, a flag per category

    __reduce__ = by_constructor

    def __post_init__(self) -> None:
        for name, dtype in (*NODE_ARRAYS.items(), ("category_left", np.bool_)):
            object.__setattr__(self, name, frozen(getattr(self, name), dtype))

    @property
    def n_nodes(self) -> int:
        return len(self.left)

    @property
    def value(self) -> np.ndarray:
        """(nodes,), or (nodes, classes) for class shares."""
        return self.values[:, 0] if self.values.shape[1] == 1 else self.values


class Tree(Nodes):
    """One tree of a model, as read-only arrays with an entry per node. Node 0 is the root.

    Attributes:
        feature: The position of the feature that a node asks about; -1 at a leaf.
        threshold: `x <= threshold` goes left. NaN at a leaf, and at a split by category.
        left, right: The children's numbers; -1 at a leaf.
        missing_left: Whether a missing value goes left.
        value: (nodes,) what a node answers, or (nodes, classes) for class shares.
        rows, gain: The training rows at a node, and the drop in error from its split.

    Example:
        >>> tree = gbviz.train([[0], [1], [2], [3]], [1.0, 1.0, 5.0, 5.0]).trees[0]
        >>> print(tree.threshold[0], tree.value[tree.left[0]])
        1.0 2.0
    """

    def is_leaf(self, node: int) -> bool:
        """Whether the node has no children."""
        return bool(self.left[node] < 0)

    def apply(self, X: np.ndarray) -> np.ndarray:
        """(rows,) leaf numbers. X is a (rows, features) float array, with categories as codes."""
        return leaves_under(self, np.zeros(1), X)[:, 0]

    @cached_property
    def parent(self) -> np.ndarray:
        """(nodes,) each node's parent; -1 for the root."""
        parent = np.full(self.n_nodes, -1, np.int32)
        splits = np.flatnonzero(self.left >= 0)
        parent[self.left[splits]] = parent[self.right[splits]] = splits
        return parent

    @cached_property
    def levels(self) -> list[np.ndarray]:
        """The nodes at each depth, from left to right."""
        levels = [np.zeros(1, np.int32)]
        while len(splits := levels[-1][self.left[levels[-1]] >= 0]):
            levels.append(np.column_stack([self.left[splits], self.right[splits]]).ravel())
        return levels

    def path_to(self, node: int) -> list[int]:
        """The nodes from the root down to `node`."""
        path = [int(node)]
        while path[-1] > 0:
            path.append(int(self.parent[path[-1]]))
        return path[::-1]

    def subtree(self, node: int) -> np.ndarray:
        """(nodes,) flags for `node` and all below it. Index it by leaf to get the node's rows."""
        inside = np.arange(self.n_nodes) == node
        for level in self.levels[1:]:
            inside[level] |= inside[self.parent[level]]
        return inside

    def left_categories(self, node: int, n_categories: int) -> np.ndarray:
        """The codes of the categories that go left."""
        start = self.category_start[node]
        return np.flatnonzero(self.category_left[start : start + n_categories])


@dataclass(frozen=True, eq=False)
class Trees:
    """A sequence of trees in one set of arrays, so that a kernel can run over them all."""

    nodes: Nodes
    starts: np.ndarray  # (trees + 1,) each tree's first node, then the end

    __reduce__ = by_constructor

    def __post_init__(self) -> None:
        object.__setattr__(self, "starts", frozen(self.starts, np.int64))

    @classmethod
    def join(cls, parts: Sequence[Tree | Trees]) -> Trees:
        """Lay one or more trees, or runs of trees, end to end."""
        runs = [p if isinstance(p, Trees) else Trees(p, np.array([0, p.n_nodes])) for p in parts]
        arrays: dict[str, list[np.ndarray]] = {name: [] for name in NODE_ARRAYS}
        flags, n_flags = [np.zeros(0, np.bool_)], 0
        offsets: dict[tuple[int, int], int] = {}
        for run in runs:
            for name, pieces in arrays.items():
                pieces.append(getattr(run.nodes, name))
            if len(shared := run.nodes.category_left):
                # Slices of one run share its flags, which are then laid down only once.
                key = (shared.ctypes.data, len(shared))
                if key not in offsets:
                    offsets[key] = n_flags
                    flags.append(shared)
                    n_flags += len(shared)
                start = run.nodes.category_start
                arrays["category_start"][-1] = np.where(start >= 0, start + offsets[key], -1)
        joined = {name: np.concatenate(pieces) for name, pieces in arrays.items()}
        sizes = np.concatenate([[0], *(np.diff(run.starts) for run in runs)])
        return cls(Nodes(**joined, category_left=np.concatenate(flags)), np.cumsum(sizes))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __iter__(self) -> Iterator[Tree]:
        return (self[index] for index in range(len(self)))

    def __getitem__(self, index: Any) -> Any:
        """A `Tree`, or `Trees` for a slice; both are views."""
        chosen = range(len(self))[index]
        if isinstance(chosen, int):
            return Tree(**self._arrays(chosen, chosen + 1))
        if chosen.step != 1:
            return Trees.join([self[:0], *(self[tree] for tree in chosen)])
        first, stop = chosen.start, max(chosen.start, chosen.stop)
        starts = self.starts[first : stop + 1] - self.starts[first]
        return Trees(Nodes(**self._arrays(first, stop)), starts)

    def _arrays(self, first: int, stop: int) -> dict[str, np.ndarray]:
        span = slice(self.starts[first], self.starts[stop])
        arrays = {name: getattr(self.nodes, name)[span] for name in NODE_ARRAYS}
        return {**arrays, "category_left": self.nodes.category_left}

    @property
    def roots(self) -> np.ndarray:
        return self.starts[:-1]

    def splits_and_children(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The nodes that split, and their left and right children, numbered among all nodes."""
        splits = np.flatnonzero(self.nodes.left >= 0)
        root = np.repeat(self.roots, np.diff(self.starts))[splits]
        return splits, root + self.nodes.left[splits], root + self.nodes.right[splits]


@cached_per_object
def routes_of(nodes: Nodes) -> Routes:
    """The arrays that decide a path, in the form that kernels take."""
    return Routes(*(getattr(nodes, name) for name in Routes._fields))


def leaves_under(nodes: Nodes, roots: np.ndarray, X: np.ndarray) -> np.ndarray:
    """(rows, roots) leaf numbers for encoded rows, counted within each tree."""
    X, roots, routes = frozen(X), frozen(roots, np.int64), routes_of(nodes)
    leaves = np.empty((len(X), len(roots)), np.int32)
    in_shards(
        lambda start, stop: find_leaves(routes, roots, X[start:stop], leaves[start:stop]),
        len(X),
        MIN_STEPS_PER_THREAD // max(len(roots), 1),
    )
    return leaves


def summed_upwards(tree: Tree, per_leaf: np.ndarray) -> np.ndarray:
    """Fill each split with the total over its leaves; `per_leaf` is (nodes, ...)."""
    totals = per_leaf.copy()
    for level in tree.levels[:0:-1]:
        totals[tree.parent[level[::2]]] = totals[level[::2]] + totals[level[1::2]]
    return totals

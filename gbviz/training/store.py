"""Append-only arrays that trees are grown into; a model is a view of them."""

from typing import NamedTuple

import numpy as np

from gbviz.model.tree import NODE_ARRAYS, Nodes, Trees
from gbviz.utils.errors import GbvizError
from gbviz.utils.jit import subroutine

MAX_MODEL_BYTES = 2 * 10**9  # which also keeps positions of category flags within int32
TREES, FLAGS = 0, 1  # positions in `NodeBuffers.used`


def check_size(n_bytes: float) -> None:
    if n_bytes > MAX_MODEL_BYTES:
        raise GbvizError(
            f"These trees would take {n_bytes / 1e9:,.1f} GB or more, and the limit is "
            f"{MAX_MODEL_BYTES / 1e9:g} GB. Use fewer trees, less depth or fewer categories."
        )


class NodeBuffers(NamedTuple):
    """The arrays of `Trees`, writable and with room to spare. They also serve as `Routes`."""

    feature: np.ndarray
    threshold: np.ndarray
    left: np.ndarray
    right: np.ndarray
    missing_left: np.ndarray
    category_start: np.ndarray
    values: np.ndarray
    rows: np.ndarray
    cover: np.ndarray
    gain: np.ndarray
    category_left: np.ndarray
    starts: np.ndarray
    used: np.ndarray


@subroutine
def next_root(out: NodeBuffers) -> int:
    """Where the nodes of the tree that is being grown begin."""
    return out.starts[out.used[TREES]]


@subroutine
def write_leaf(at: int, out: NodeBuffers) -> None:
    out.feature[at] = out.left[at] = out.right[at] = out.category_start[at] = -1
    out.threshold[at], out.missing_left[at], out.gain[at] = np.nan, False, 0.0


@subroutine
def copy_split(at: int, to: int, n_flags: int, out: NodeBuffers) -> None:
    """Copy a node's question and gain to an earlier node, and its flags to the first free place."""
    out.feature[to], out.threshold[to] = out.feature[at], out.threshold[at]
    out.missing_left[to], out.gain[to] = out.missing_left[at], out.gain[at]
    for flag in range(n_flags):
        out.category_left[out.used[FLAGS] + flag] = out.category_left[out.category_start[at] + flag]
    out.category_start[to] = out.used[FLAGS] if n_flags else -1
    out.used[FLAGS] += n_flags


class TreeStore:
    """The trees grown so far, in `buffers` that are enlarged as needed."""

    def __init__(self, most_trees: int, width: int, n_nodes: int = 4096, n_flags: int = 0) -> None:
        shapes = dict.fromkeys(NODE_ARRAYS, (n_nodes,)) | {"values": (n_nodes, width)}
        self.buffers = NodeBuffers(
            **{name: np.empty(shapes[name], dtype) for name, dtype in NODE_ARRAYS.items()},
            category_left=np.empty(n_flags, np.bool_),
            starts=np.zeros(most_trees + 1, np.int64),
            used=np.zeros(2, np.int64),
        )

    def __len__(self) -> int:
        return int(self.buffers.used[TREES])

    @property
    def n_nodes(self) -> int:
        return int(self.buffers.starts[len(self)])

    @property
    def n_flags(self) -> int:
        return int(self.buffers.used[FLAGS])

    def trees(self, first: int = 0) -> Trees:
        starts = self.buffers.starts[first : len(self) + 1]
        arrays = {name: getattr(self.buffers, name)[starts[0] : starts[-1]] for name in NODE_ARRAYS}
        flags = self.buffers.category_left[: self.n_flags]
        return Trees(Nodes(**arrays, category_left=flags), starts - starts[0])

    def empty(self) -> None:
        """Drop all trees. Later ones overwrite them, in earlier views too."""
        self.buffers.used[:] = 0

    def reserve(self, n_nodes: int, n_flags: int) -> None:
        """Make room for this many more. Earlier views keep the arrays that they were made of."""
        check_size(self.n_flags + n_flags)
        wanted = dict.fromkeys(NODE_ARRAYS, (self.n_nodes, n_nodes))
        wanted["category_left"] = (self.n_flags, n_flags)
        for name, (used, more) in wanted.items():
            old = getattr(self.buffers, name)
            if used + more > len(old):
                size = min(2 * used + more, MAX_MODEL_BYTES)
                new = np.empty((size, *old.shape[1:]), old.dtype)
                new[:used] = old[:used]
                self.buffers = self.buffers._replace(**{name: new})

    def enlarge(self, most_categories: int) -> None:
        """For a tree that did not fit: double the room that it had."""
        nodes = len(self.buffers.left) - self.n_nodes
        flags = len(self.buffers.category_left) - self.n_flags
        self.reserve(2 * nodes + 3, 2 * flags + 16 * most_categories)

    def extend(self, trees: Trees, n_flags: int) -> None:
        """Append trees that use the first `n_flags` of their category flags."""
        self.reserve(trees.nodes.n_nodes, n_flags)
        buffers, span = self.buffers, slice(self.n_nodes, self.n_nodes + trees.nodes.n_nodes)
        for name in NODE_ARRAYS:
            getattr(buffers, name)[span] = getattr(trees.nodes, name)
        if n_flags:
            starts = buffers.category_start[span]
            starts[starts >= 0] += self.n_flags
            buffers.category_left[self.n_flags :][:n_flags] = trees.nodes.category_left[:n_flags]
        buffers.starts[len(self) :][: len(trees) + 1] = trees.starts + span.start
        buffers.used[:] += len(trees), n_flags

"""From a library's node arrays to `Trees`, for all trees at once."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from gbviz.model.tree import NODE_ARRAYS, Nodes, Trees
from gbviz.model.validation import require
from gbviz.utils.errors import GbvizError

MAX_CATEGORY_FLAGS = 500_000_000


@dataclass
class Draft:
    """Trees end to end, not yet trusted. Children are numbered within their tree, in any order."""

    sizes: np.ndarray  # (trees,)
    left: np.ndarray  # negative at a leaf
    right: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray  # for our own rule
    missing_left: np.ndarray
    values: np.ndarray  # (nodes,) or (nodes, width); only those of leaves are read
    cover: np.ndarray  # NaN at a split stands for the total of its children
    gain: np.ndarray | None = None
    rows: np.ndarray | None = None
    category_left: dict[int, np.ndarray] = field(default_factory=dict)  # flags, by node
    _flags: dict[int, np.ndarray] = field(default_factory=dict)  # each array once, by its id
    _n_flags: int = 0

    def split_by_category(self, node: int, goes_left: np.ndarray) -> None:
        """Nodes that are given the very same array share its flags."""
        self._n_flags += len(goes_left) * (id(goes_left) not in self._flags)
        self._flags[id(goes_left)] = goes_left
        if self._n_flags > MAX_CATEGORY_FLAGS:
            raise GbvizError("The model has too many categories and splits by category to open.")
        self.category_left[node] = goes_left


def joined(parts: Iterable[Mapping[str, Any]], key: str, dtype: Any) -> np.ndarray:
    """One array from each tree's own."""
    return np.concatenate([np.zeros(0, dtype), *(np.asarray(part[key], dtype) for part in parts)])


def assemble(draft: Draft) -> Trees:
    """Drop unreachable nodes and fill in inner ones; keep the library's order where it serves."""
    count = len(draft.left)
    require(len(draft.sizes) and (draft.sizes > 0).all(), "it has no trees, or an empty one")
    gain = np.full(count, np.nan) if draft.gain is None else draft.gain
    rows = np.full(count, -1) if draft.rows is None else draft.rows
    others = (draft.right, draft.feature, draft.threshold, draft.missing_left, draft.cover)
    require(
        {count} == {draft.sizes.sum(), *map(len, (*others, draft.values, gain, rows))},
        "its node arrays differ in length",
    )
    tree = np.repeat(np.arange(len(draft.sizes)), draft.sizes)
    roots = np.cumsum(draft.sizes) - draft.sizes
    is_split = draft.left >= 0
    left, right = roots[tree] + draft.left, roots[tree] + draft.right
    for child in (draft.left, draft.right):
        inside = (child >= 0) & (child < draft.sizes[tree])
        require((inside | ~is_split).all(), "a child lies outside its tree")
    levels = _levels(roots, is_split, left, right)
    values, cover = _filled_upwards(draft, levels, is_split, left, right)

    kept = np.concatenate(levels)
    splits = kept[is_split[kept]]
    if (np.minimum(left, right)[splits] > splits).all():
        kept.sort()
    else:
        kept = kept[np.argsort(tree[kept], kind="stable")]
    starts = np.searchsorted(tree[kept], np.arange(len(roots) + 1))
    number = np.zeros(count, np.int64)
    number[kept] = np.arange(len(kept)) - starts[tree[kept]]

    flags = list({id(each): each for each in draft.category_left.values()}.values())
    start_of = dict(zip(map(id, flags), np.cumsum([0, *map(len, flags)]).tolist(), strict=False))
    category_start = np.full(count, -1)
    category_start[list(draft.category_left)] = [
        start_of[id(f)] for f in draft.category_left.values()
    ]
    by_number = is_split & (category_start < 0)
    require(not np.isnan(draft.threshold[kept][by_number[kept]]).any(), "a threshold is missing")
    require(np.isfinite(values[kept]).all(), "a node's value is not a number")
    require(((cover[kept] >= 0) & (cover[kept] < np.inf)).all(), "a node's weight is impossible")
    require((draft.feature[splits] < 2**31).all(), "a split names an unknown feature")
    arrays = {
        "feature": np.where(is_split, np.maximum(draft.feature, -1), -1),
        "threshold": np.where(by_number, draft.threshold, np.nan),
        "left": np.where(is_split, number[left * is_split], -1),
        "right": np.where(is_split, number[right * is_split], -1),
        "missing_left": is_split & draft.missing_left.astype(bool),
        "category_start": np.where(is_split, category_start, -1),
        "values": values,
        "rows": rows,
        "cover": cover,
        "gain": np.where(is_split, gain, 0.0),
    }
    arrays = {name: array[kept] for name, array in arrays.items()}
    return Trees(Nodes(**arrays, category_left=np.concatenate([np.zeros(0, bool), *flags])), starts)


def _levels(
    roots: np.ndarray, is_split: np.ndarray, left: np.ndarray, right: np.ndarray
) -> list[np.ndarray]:
    """The reachable nodes at each depth."""
    levels, n_reached = [roots], len(roots)
    while n_reached <= len(left) and len(splits := levels[-1][is_split[levels[-1]]]):
        levels.append(np.column_stack([left[splits], right[splits]]).ravel())
        n_reached += len(levels[-1])
    require(np.bincount(np.concatenate(levels)).max() == 1, "a node is reached in two ways")
    return levels


def _filled_upwards(
    draft: Draft,
    levels: list[np.ndarray],
    is_split: np.ndarray,
    left: np.ndarray,
    right: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Values and covers, with each split at the cover-weighted mean of its children."""
    values = draft.values.reshape(len(left), -1).astype(np.float64)
    cover = draft.cover.astype(np.float64)
    for level in reversed(levels):
        splits = level[is_split[level]]
        low, high = left[splits], right[splits]
        total = cover[low] + cover[high]
        share = np.divide(cover[low], total, out=np.full(len(total), 0.5), where=total > 0)[:, None]
        values[splits] = share * values[low] + (1 - share) * values[high]
        cover[splits] = np.where(np.isnan(cover[splits]), total, cover[splits])
    return values, cover


def one_tree_per_output(trees: Trees) -> Trees:
    """Repeat each tree whose leaves hold a score per class, once for each class."""
    width, sizes = trees.nodes.values.shape[1], np.diff(trees.starts)
    if width == 1:
        return trees
    new_sizes = np.repeat(sizes, width)
    starts = np.concatenate([[0], np.cumsum(new_sizes)])
    source = np.arange(starts[-1]) + np.repeat(
        np.repeat(trees.roots, width) - starts[:-1], new_sizes
    )
    column = np.repeat(np.tile(np.arange(width), len(sizes)), new_sizes)
    arrays = {name: getattr(trees.nodes, name)[source] for name in NODE_ARRAYS if name != "values"}
    values = trees.nodes.values[source, column][:, None]
    return Trees(replace(trees.nodes, **arrays, values=values), starts)

"""Values that count as missing, such as −999, for formats whose files cannot say so.

Where such a value would take the other way than a missing one, two more splits catch it. A tree
cannot join its branches again, so what lies below is repeated.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from gbviz.io.importers.annotation import CAUGHT_SHARE
from gbviz.model.ensemble import Ensemble
from gbviz.model.tree import NODE_ARRAYS, Tree, Trees

Ranges = Mapping[int, tuple[float, float]]  # by the feature's position

MOST_ADDED_NODES = 2_000_000


def with_ranges_caught(model: Ensemble, ranges: Ranges) -> Ensemble | None:
    """A plain sum that sends values in the ranges the missing way. None if it grows too large."""
    if not ranges:
        return model
    trees, room = [], model.trees.nodes.n_nodes + MOST_ADDED_NODES
    for tree in model.trees:
        if (caught := _caught_in(tree, ranges, room)) is None:
            return None
        trees.append(caught)
        room -= caught.n_nodes
    return replace(model, trees=Trees.join(trees))


def _caught_in(tree: Tree, ranges: Ranges, room: int) -> Tree | None:
    features, lefts, rights, missing_left, thresholds, covers = (
        getattr(tree, name).tolist()
        for name in ("feature", "left", "right", "missing_left", "threshold", "cover")
    )
    # Of each new node: the one that it copies, its threshold, its children and its cover.
    built: list[list] = []
    catchers: list[int] = []
    # Nodes to copy, each with whether the way there found features in their ranges.
    waiting: list[tuple[int, dict[int, bool]]] = []

    def copy(node: int, cover: float, known: dict[int, bool]) -> int:
        while known.get(features[node]):
            node = lefts[node] if missing_left[node] else rights[node]
        waiting.append((len(built), known))
        built.append([node, thresholds[node], -1, -1, cover])
        return len(built) - 1

    def catcher(node: int, threshold: float, cover: float) -> int:
        catchers.append(len(built))
        built.append([node, threshold, -1, -1, cover])
        return len(built) - 1

    def branch(node: int, is_left: bool, cover: float, known: dict[int, bool]) -> int:
        """One side of a split that the range lies in, though missing values take the other."""
        (low, high), feature = ranges[features[node]], features[node]
        own, other = (lefts[node], rights[node]) if is_left else (rights[node], lefts[node])
        outside, half = known | {feature: False}, cover * (1 - CAUGHT_SHARE) / 2
        first = catcher(node, high, cover)
        second = catcher(node, np.nextafter(low, -np.inf), cover - half)
        built[first][2:4] = second, copy(own, half, outside)
        caught = copy(other, cover * CAUGHT_SHARE, known | {feature: True})
        built[second][2:4] = copy(own, half, outside), caught
        return first

    copy(0, covers[0], {})
    while waiting and len(built) <= room:
        at, known = waiting.pop()
        node, threshold, _, _, cover = built[at]
        if lefts[node] < 0:
            continue
        stray = None  # whether it is the left side that holds the range wrongly, if either does
        if features[node] in ranges and features[node] not in known:
            low, high = ranges[features[node]]
            if low <= threshold < high:
                built[at][1] = high if missing_left[node] else np.nextafter(low, -np.inf)
            elif (high <= threshold) != missing_left[node]:
                stray, known = high <= threshold, known | {features[node]: False}
        for place, child in ((2, lefts[node]), (3, rights[node])):
            share = cover * covers[child] / covers[node]
            is_stray = stray == (place == 2)
            built[at][place] = (
                branch(node, place == 2, share, known) if is_stray else copy(child, share, known)
            )
    if waiting:
        return None
    copied, threshold, left, right, cover = map(np.array, zip(*built, strict=True))
    arrays = {name: getattr(tree, name)[copied] for name in NODE_ARRAYS}
    arrays |= {"threshold": threshold, "left": left, "right": right, "cover": cover}
    if catchers:
        arrays["gain"] *= cover / tree.cover[copied]
        arrays["gain"][catchers] = 0
        arrays["rows"][:] = -1
    return Tree(**arrays, category_left=tree.category_left)

"""Values that count as missing, such as −999, for formats whose files cannot say so.

Where such a value would take the other way than a missing one, two more splits catch it. A tree
cannot join its branches again, so what lies below is repeated. Behind a pipeline's imputer, only
such values go the missing way, and an empty cell goes where its `fill` does.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from gbviz.io.importers.annotation import CAUGHT_SHARE
from gbviz.model.data.features import takes_marker
from gbviz.model.data.formulas import COLUMN
from gbviz.model.ensemble import Ensemble
from gbviz.model.tree import NODE_ARRAYS, Tree, Trees

Ranges = Mapping[int, tuple[float, float]]  # by the feature's position

MOST_ADDED_NODES = 2_000_000


def with_ranges_caught(model: Ensemble, ranges: Ranges) -> Ensemble | None:
    """A plain sum that sends values in the ranges the missing way. None if it grows too large."""
    if not ranges:
        return model
    trees, room = [], model.trees.nodes.n_nodes + MOST_ADDED_NODES
    fills = fills_among(model, ranges)
    for tree in model.trees:
        if (caught := _caught_in(tree, ranges, fills, room)) is None:
            return None
        trees.append(caught)
        room -= caught.n_nodes
    return replace(model, trees=Trees.join(trees))


def fills_among(model: Ensemble, ranges: Ranges) -> dict[int, float]:
    """The features of the ranges whose empty cells some split sends another way than the range."""
    nodes, fills = model.trees.nodes, {}
    for at, (low, high) in ranges.items():
        fill, splits = model.features[at].fill, nodes.feature == at
        if fill is None or low <= fill <= high:
            continue
        if ((fill <= nodes.threshold[splits]) != nodes.missing_left[splits]).any():
            fills[at] = fill
    return fills


def with_copies_merged(model: Ensemble) -> Ensemble:
    """With the splits on a pipeline's "porch (0 as missing)" on the column itself, if they fit."""
    nodes, features = model.trees.nodes, list(model.features)
    asked, missing_left = nodes.feature.copy(), nodes.missing_left.copy()
    for place, copy in enumerate(model.features):
        parts = list(copy.formula.parts()) if copy.formula else []
        steps = {part.operation: part.numbers for part in parts}
        if [part.operation for part in parts] not in (["blank", COLUMN], ["blank", "fill", COLUMN]):
            continue
        at, (low, high) = int(steps[COLUMN][0]), steps["blank"]
        fill, own = steps.get("fill", (None,))[0], np.flatnonzero(asked == at)
        thresholds = nodes.threshold[own]
        is_parted = (low <= thresholds) & (thresholds < high)
        is_astray = missing_left[own] != ((high if fill is None else fill) <= thresholds)
        if takes_marker(features[at]) and not (is_parted | is_astray).any():
            features[at] = replace(features[at], missing_range=(low, high), fill=fill)
            missing_left[own], asked[asked == place] = high <= thresholds, at
    trees = replace(model.trees, nodes=replace(nodes, feature=asked, missing_left=missing_left))
    return replace(model, features=tuple(features), trees=trees)


def _caught_in(tree: Tree, ranges: Ranges, fills: Mapping[int, float], room: int) -> Tree | None:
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
        half = cover * (1 - CAUGHT_SHARE) / 2
        first = catcher(node, high, cover)
        second = catcher(node, np.nextafter(low, -np.inf), cover - half)
        built[first][2:4] = second, copy(own, half, known)
        caught = copy(other, cover * CAUGHT_SHARE, known | {feature: True})
        built[second][2:4] = copy(own, half, known), caught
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
                stray = high <= threshold
                if features[node] not in fills:  # or else only catchers show the missing side
                    known = known | {features[node]: False}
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
    for at, fill in fills.items():
        splits = arrays["feature"] == at
        arrays["missing_left"][splits] = fill <= threshold[splits]
    if catchers:
        arrays["gain"] *= cover / tree.cover[copied]
        arrays["gain"][catchers] = 0
        arrays["rows"][:] = -1
    return Tree(**arrays, category_left=tree.category_left)

"""What gbviz adds to a model that it exports, so as to read back what the format cannot say.

The libraries pass it over.
"""

import json
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gbviz.io.importers.assembly import Draft, assemble
from gbviz.model.data.features import Kind
from gbviz.model.data.target import Target
from gbviz.model.ensemble import Ensemble, first_round_raised, tree_of_nodes, with_added_offset
from gbviz.model.origin import SearchSettings
from gbviz.model.predict import Combine
from gbviz.model.tree import Trees
from gbviz.model.validation import require
from gbviz.utils.typed_json import from_json, to_json

KEY = "gbviz"
# Of a branch's cover, for the values that are caught as missing in it. It is enough to be counted,
# yet barely moves the library's SHAP values. The values below and above them share the rest.
CAUGHT_SHARE = 1e-3


@dataclass(frozen=True)
class Annotation:
    trees: int
    target: str
    classes: tuple[Any, ...]
    loss: str  # the file's objective may only stand in for it
    loss_parameter: float | None
    target_transform: str | None
    forest: str | None  # the method, if the trees were averaged
    base: tuple[float, ...]  # the file may have it in its first trees
    offset: str | None  # the column, which the file may not have
    offset_is_logged: bool
    search: SearchSettings  # the file's sums do not show them
    cover_is_hessian: bool
    dates: tuple[int, ...]  # positions of features
    names: tuple[str, ...] = ()  # of the features, if the format does not allow them
    caught: tuple[tuple[int, float, float], ...] = ()  # features, with their `missing_range`
    fills: tuple[tuple[int, float], ...] = ()  # those of them whose empty cells go by their `fill`
    counts_per_cover: float = 1.0
    has_rows: bool = False  # whether the file's counts are numbers of rows

    def text(self) -> str:
        return to_json(self)


def read_annotation(text: str | None, n_trees: int) -> Annotation | None:
    """None also if the library has since added trees or dropped some."""
    found = None if text is None else from_json(Annotation, json.loads(text))
    return found if found and found.trees == n_trees else None


def annotated(model: Ensemble, annotation: Annotation | None) -> Ensemble:
    """The model as it was exported, from what its library makes of the file."""
    if annotation is None:
        return model
    names = annotation.names or [feature.name for feature in model.features]
    features = [
        replace(feature, name=name, kind=Kind.DATE if at in annotation.dates else feature.kind)
        for at, (feature, name) in enumerate(zip(model.features, names, strict=True))
    ]
    require(len(annotation.base) == model.n_outputs, "its base score does not match its classes")
    require(0 < annotation.counts_per_cover < np.inf, "its counts have no scale")
    nodes, values = model.trees.nodes, first_round_raised(model, model.base - annotation.base)
    rows = nodes.rows if annotation.has_rows else np.full(nodes.n_nodes, -1)
    model = replace(
        model,
        features=tuple(features),
        target=Target(annotation.target, annotation.classes),
        trees=replace(
            model.trees,
            nodes=replace(
                nodes, values=values, rows=rows, cover=nodes.cover / annotation.counts_per_cover
            ),
        ),
        base=np.array(annotation.base),
        origin=model.origin
        and replace(
            model.origin, search=annotation.search, cover_is_hessian=annotation.cover_is_hessian
        ),
        loss=annotation.loss,
        loss_parameter=annotation.loss_parameter,
        target_transform=annotation.target_transform,
    )
    model = _without_catchers(model, annotation.caught, dict(annotation.fills))
    if annotation.offset is not None:
        model = with_added_offset(model, annotation.offset, annotation.offset_is_logged)
    return model if annotation.forest is None else _as_forest(model, annotation.forest)


def _without_catchers(
    model: Ensemble, caught: tuple[tuple[int, float, float], ...], fills: dict[int, float]
) -> Ensemble:
    """With missing ranges again, in the place of the splits that `exporters` added for them."""
    if not caught:
        return model
    nodes, features = model.trees.nodes, list(model.features)
    is_catcher = np.zeros(nodes.n_nodes, bool)
    for at, low, high in caught:
        features[at] = replace(features[at], missing_range=(low, high), fill=fills.get(at))
        is_catcher |= (nodes.feature == at) & (nodes.threshold == high) & (nodes.gain == 0)
    roots = model.trees.roots[tree_of_nodes(model)]
    is_catcher &= nodes.feature[roots + nodes.left] == nodes.feature
    sides, missing_left = np.array([nodes.left, nodes.right]), nodes.missing_left.copy()
    for at, _, high in (each for each in caught if each[0] in fills):
        own = np.flatnonzero(nodes.feature == at)
        is_caught = is_catcher[roots[own] + sides[:, own]].any(axis=0)
        missing_left[own] = (high <= nodes.threshold[own]) != is_caught
    factor, level = np.ones(nodes.n_nodes), model.trees.roots
    while len(level := level[nodes.left[level] >= 0]):
        below = roots[level] + sides[:, level]
        is_passed = is_catcher[below]
        sides[:, level] = np.where(is_passed, nodes.right[below], sides[:, level])
        below = roots[level] + sides[:, level]
        factor[below] = factor[level] * np.where(is_passed, 2 / (1 - CAUGHT_SHARE), 1)
        level = below.ravel()
    questions = nodes.feature, nodes.threshold, missing_left
    sums = nodes.cover * factor, nodes.gain * factor, nodes.rows
    draft = Draft(np.diff(model.trees.starts), sides[0], sides[1], *questions, nodes.values, *sums)
    for node in np.flatnonzero(nodes.category_start >= 0).tolist():
        start, count = nodes.category_start[node], len(features[nodes.feature[node]].categories)
        draft.split_by_category(node, nodes.category_left[start : start + count])
    return replace(model, features=tuple(features), trees=assemble(draft))


def _as_forest(model: Ensemble, method: str) -> Ensemble:
    """With class shares in one tree again, where each class was given a copy of it."""
    trees, width = model.trees, model.n_outputs
    if model.target.classes and model.link == "identity":
        copies = [trees[first::width] for first in range(width)]
        shares = np.hstack([copy.nodes.values for copy in copies]) * len(copies[0])
        shares = np.hstack([1 - shares, shares]) if width == 1 else shares
        gain = copies[0].nodes.gain * width
        trees = Trees(replace(copies[0].nodes, values=shares, gain=gain), copies[0].starts)
        ones, base = np.ones(len(trees)), shares[trees.roots].mean(axis=0)
        model = replace(model, trees=trees, weights=ones, outputs=0 * ones, trees_per_round=1)
    else:
        values = trees.nodes.values * model.n_rounds
        model = replace(model, trees=replace(trees, nodes=replace(trees.nodes, values=values)))
        base = values[trees.roots].reshape(-1, width).mean(axis=0)
    return replace(model, combine=Combine.MEAN, method=method, base=base)

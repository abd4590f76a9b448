"""Any model as libraries hold theirs: a base score plus one leaf of each tree, through a link."""

from dataclasses import replace

import numpy as np

from gbviz.io.exporters.format import cannot_hold, some_names
from gbviz.io.importers.assembly import one_tree_per_output
from gbviz.model.ensemble import Ensemble, as_sum, split_gains, tree_of_nodes
from gbviz.model.predict import Combine
from gbviz.model.tree import NODE_ARRAYS, Tree, Trees
from gbviz.utils.errors import GbvizError

_LEAST_SHARE = 1e-9  # of a tree's cover; the libraries' SHAP divides by every node's


def plain_sum(model: Ensemble, library: str) -> Ensemble:
    """The same predictions at the default stage, from trees of weight 1 with a number in each leaf.

    The offset is left out, and so are computed columns that no tree asks about.
    """
    kept, model = library_columns(model), model.at_stage(model.default_stage)
    if model.combine is Combine.MEDIAN and model.n_rounds > 1:
        raise cannot_hold(
            library, "a weighted median of trees, which is how AdaBoost predicts numbers"
        )
    if model.combine is Combine.MEDIAN:
        model = replace(model, combine=Combine.MEAN)
    gains, model = split_gains(model), replace(as_sum(model), origin=model.origin)
    if not len(model.trees):
        return _with_columns(_constant(model), kept, library)
    nodes = model.trees.nodes
    values = nodes.values * model.weights[tree_of_nodes(model), None]
    model = _with_nodes(model, values=values, gain=gains)
    model = _one_number_per_leaf(_one_score_for_two_classes(model))
    return _with_columns(_with_nodes(model, cover=_covers(model)), kept, library)


def as_raw_score(model: Ensemble) -> Ensemble:
    """The model that predicts this one's score before the link."""
    if model.n_outputs > 1:
        raise GbvizError("Only a model with one raw score can be exported without its link.")
    if model.link == "identity" and model.link_scale == 1:
        return model
    return replace(
        model,
        target=replace(model.target, classes=()),
        link="identity",
        link_scale=1.0,
        target_transform=None,
        loss=model.loss if model.target_transform else f"{model.loss}, without its link",
    )


def without_link_scale(model: Ensemble) -> Ensemble:
    """A plain sum with that factor in its leaves and base score."""
    scaled = _with_nodes(model, values=model.trees.nodes.values * model.link_scale)
    return replace(scaled, base=model.base * model.link_scale, link_scale=1.0)


def summed_over_leaves(model: Ensemble, amounts: np.ndarray) -> np.ndarray:
    """(nodes,) each leaf's amount, and at each split the total of those below it."""
    splits, left, right = model.trees.splits_and_children()
    totals = amounts.copy()
    totals[splits] = np.nan
    while len(splits):
        totals[splits] = totals[left] + totals[right]
        waiting = np.isnan(totals[splits])
        splits, left, right = splits[waiting], left[waiting], right[waiting]
    return totals


def _with_nodes(model: Ensemble, **arrays: np.ndarray) -> Ensemble:
    return replace(model, trees=replace(model.trees, nodes=replace(model.trees.nodes, **arrays)))


def _constant(model: Ensemble) -> Ensemble:
    """A file needs a round of trees, so these add nothing."""
    arrays = dict.fromkeys(NODE_ARRAYS, np.full(1, -1)) | {"cover": np.ones(1), "gain": np.zeros(1)}
    arrays |= {"values": np.zeros((1, model.n_outputs)), "threshold": np.full(1, np.nan)}
    trees = Trees.join([Tree(**arrays, category_left=np.zeros(0))])
    model = replace(model, trees=trees, outputs=np.zeros(1), trees_per_round=1)
    return _one_number_per_leaf(_one_score_for_two_classes(model))


def _one_score_for_two_classes(model: Ensemble) -> Ensemble:
    """The libraries' wrappers take two scores for two separate questions."""
    values = model.trees.nodes.values
    if model.n_outputs != 2 or model.link not in ("identity", "softmax"):
        return model
    mix = np.array([-1.0, 1.0] if model.link == "softmax" else [0.0, 1.0])
    if values.shape[1] == 2:
        values = values @ mix[:, None]
    else:
        values = values * mix[model.outputs[tree_of_nodes(model)], None]
    return replace(
        _with_nodes(model, values=values),
        base=model.base @ mix[:, None],
        outputs=np.zeros(len(model.trees)),
        link="logistic" if model.link == "softmax" else model.link,
    )


def _one_number_per_leaf(model: Ensemble) -> Ensemble:
    width = model.trees.nodes.values.shape[1]
    trees = one_tree_per_output(_with_nodes(model, gain=model.trees.nodes.gain / width).trees)
    return replace(
        model,
        trees=trees,
        weights=np.ones(len(trees)),
        outputs=np.add.outer(model.outputs, np.arange(width)).ravel(),
        trees_per_round=model.trees_per_round * width,
        edited_nodes=(),
    )


def _covers(model: Ensemble) -> np.ndarray:
    """CatBoost's trees and edited ones can have leaves that no row reached."""
    cover = model.trees.nodes.cover
    if (cover > 0).all():
        return cover
    whole = cover[model.trees.roots][tree_of_nodes(model)]
    least = np.where(whole > 0, _LEAST_SHARE * whole, 1.0)
    return summed_over_leaves(model, np.fmax(cover, least))


def _with_columns(model: Ensemble, kept: list[int], library: str) -> Ensemble:
    asked = model.trees.nodes.feature
    if len(lacking := np.setdiff1d(asked[asked >= 0], kept)):
        names = some_names(model.features[at].name for at in lacking)
        raise cannot_hold(library, f"computed columns, and this model asks about {names}")
    return replace(
        _with_nodes(model, feature=np.where(asked < 0, -1, np.searchsorted(kept, asked))),
        features=tuple(model.features[at] for at in kept),
        constraints=tuple(model.constraints[at] for at in kept) if model.constraints else (),
    )


def library_columns(model: Ensemble) -> list[int]:
    """The positions of the features that the library is given."""
    asked = set(np.unique(model.trees.nodes.feature).tolist())  # an edit may ask about any
    return [at for at, each in enumerate(model.given_features) if each.is_learnable or at in asked]

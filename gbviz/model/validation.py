"""The checks that a model from a file passes before any kernel sees it."""

from collections import Counter

import numpy as np

from gbviz.model.data.features import Feature, Kind, given_features, with_computed
from gbviz.model.data.formulas import COLUMN, OPERATIONS
from gbviz.model.data.target_transforms import TARGET_TRANSFORMS
from gbviz.model.ensemble import Ensemble
from gbviz.model.losses import LINKS
from gbviz.model.predict import Combine
from gbviz.model.settings import METHODS
from gbviz.model.tree import NODE_ARRAYS, Nodes, Trees
from gbviz.utils.errors import GbvizError


def require(holds: object, problem: str) -> None:
    if not holds:
        raise GbvizError(f"The model is damaged: {problem}.")


def validate(ensemble: Ensemble) -> None:
    """Refuse whatever could make a kernel read out of bounds or loop."""
    _check_features(ensemble.features)
    _check_shapes(ensemble.trees)
    _check_children(ensemble.trees)
    _check_splits(ensemble.trees.nodes, ensemble.features)
    _check_outputs(ensemble)
    _check_rounds(ensemble)
    _check_offset_and_constraints(ensemble)


def _check_features(features: tuple[Feature, ...]) -> None:
    require(features, "it has no features")
    name, count = Counter(feature.name for feature in features).most_common(1)[0]
    require(count == 1, f"two features are both named {name!r}")
    hashed = (feature for feature in features if feature.hashes)
    require(all(len(f.hashes) + 1 == len(f.categories) for f in hashed), "a category has no hash")
    given = given_features(features)
    require(all(feature.formula is None for feature in given), "a computed column comes too early")
    for formula in filter(None, (feature.formula for feature in features)):
        known = all(part.operation in (COLUMN, *OPERATIONS) for part in formula.parts())
        require(known, "a computed column has an unknown operation")
        inputs = formula.inputs
        require(all(0 <= at < len(given) for at in inputs), "a formula reads an unknown column")
    try:
        with_computed(features, np.zeros((1, len(given))))
    except (IndexError, TypeError, ValueError) as error:
        raise GbvizError("The model is damaged: a formula lacks some of its parts.") from error
    for feature in features:
        if feature.formula is not None and feature.formula.operation == "combination":
            width, count = len(feature.formula.arguments), len(feature.categories) - 1
            is_whole = width and len(feature.formula.numbers) == width * count
            require(is_whole, "a combination does not match its categories")


def _check_shapes(trees: Trees) -> None:
    nodes, starts = trees.nodes, trees.starts
    flat = [getattr(nodes, name) for name in NODE_ARRAYS if name != "values"]
    require(
        all(array.shape == (nodes.n_nodes,) for array in flat)
        and nodes.values.ndim == 2
        and len(nodes.values) == nodes.n_nodes
        and nodes.values.shape[1] >= 1
        and nodes.category_left.ndim == 1,
        "its node arrays differ in shape",
    )
    require(
        starts.ndim == 1
        and starts[:1].tolist() == [0]
        and starts[-1] == nodes.n_nodes
        and (starts[1:] > starts[:-1]).all(),
        "its trees do not add up to its nodes",
    )


def _check_children(trees: Trees) -> None:
    nodes, sizes = trees.nodes, np.diff(trees.starts)
    splits = np.flatnonzero(nodes.left != -1)
    root = np.repeat(trees.roots, sizes)[splits]
    children = root + np.stack([nodes.left[splits], nodes.right[splits]])
    end = np.repeat(trees.starts[1:], sizes)[splits]
    require(((root <= children) & (children < end)).all(), "a child lies outside its tree")
    require((children > splits).all(), "a node leads back to an earlier one")
    ways_in = np.bincount(np.concatenate([trees.roots, *children]), minlength=nodes.n_nodes)
    require((ways_in <= 1).all(), "two splits share a child")
    require(ways_in.all(), "a node cannot be reached")


def _check_splits(nodes: Nodes, features: tuple[Feature, ...]) -> None:
    leaf = nodes.left == -1
    unused = (nodes.right, nodes.feature, nodes.category_start)
    require(all((array[leaf] == -1).all() for array in unused), "a leaf has a split")
    asked, start = nodes.feature[~leaf], nodes.category_start[~leaf].astype(np.int64)
    require(((asked >= 0) & (asked < len(features))).all(), "a split names an unknown feature")
    counts = np.array([len(f.categories) if f.kind is Kind.CATEGORY else -1 for f in features])
    flags, start = counts[asked[start != -1]], start[start != -1]
    require((flags > 0).all(), "a split by category is on a feature without categories")
    require(
        ((start >= 0) & (start + flags <= len(nodes.category_left))).all(),
        "a split's categories are cut short",
    )


def _check_outputs(ensemble: Ensemble) -> None:
    require(ensemble.link in LINKS, f"its link {ensemble.link!r} is unknown")
    require(
        ensemble.target_transform in (None, *TARGET_TRANSFORMS), "its target's scale is unknown"
    )
    require(ensemble.method in METHODS, f"its method {ensemble.method!r} is unknown")
    require(isinstance(ensemble.combine, Combine), "its way of combining trees is unknown")
    require(
        ensemble.weights.shape == ensemble.outputs.shape == (len(ensemble.trees),),
        "each tree needs one weight and one output",
    )
    n_classes, width = len(ensemble.target.classes), ensemble.trees.nodes.values.shape[1]
    require(
        ensemble.base.shape in ([(1,), (2,)] if n_classes == 2 else [(max(n_classes, 1),)]),
        "its outputs do not match its classes",
    )
    require(width in (1, ensemble.n_outputs), "its leaves do not match its outputs")
    require(
        ((ensemble.outputs >= 0) & (ensemble.outputs <= ensemble.n_outputs - width)).all(),
        "a tree adds to an unknown output",
    )
    if ensemble.combine is Combine.VOTE:
        require(width == ensemble.n_outputs, "a vote needs a share for each class")
    if ensemble.combine is Combine.MEDIAN:
        require(ensemble.n_outputs == ensemble.trees_per_round == 1, "a median needs one output")


def _check_rounds(ensemble: Ensemble) -> None:
    sizes, per_round = np.diff(ensemble.trees.starts), ensemble.trees_per_round
    require(per_round >= 1 and len(sizes) % per_round == 0, "its last round is incomplete")
    require(ensemble.default_stage >= 0, "its best round is negative")
    require(
        all(
            edit >= 0 and 0 <= tree < len(sizes) and 0 <= node < sizes[tree]
            for edit, tree, node in ensemble.edited_nodes
        ),
        "an edit names an unknown node",
    )


def _check_offset_and_constraints(ensemble: Ensemble) -> None:
    offsets = [feature for feature in ensemble.features if feature.is_offset]
    has_one_sum = ensemble.is_additive and ensemble.n_outputs == 1
    require(len(offsets) <= has_one_sum, "it has an offset that it cannot add")
    require(all(feature.kind is Kind.NUMBER for feature in offsets), "its offset is no number")
    require(
        len(ensemble.constraints) in (0, len(ensemble.features))
        and set(ensemble.constraints) <= {-1, 0, 1},
        "its constraints do not match its features",
    )

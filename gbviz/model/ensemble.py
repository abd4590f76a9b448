"""The one ensemble type behind boosted, bagged and imported models."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from gbviz.model.data.features import Feature, Kind, encode_row, given_features, offset_position
from gbviz.model.data.formulas import Formula
from gbviz.model.data.inputs import absent_value
from gbviz.model.data.target import Target
from gbviz.model.origin import Origin
from gbviz.model.predict import (
    Combine,
    apply_link,
    checked_stage,
    class_probabilities,
    decide,
    encode_for,
    raw_scores,
    round_weights,
    scored_values,
)
from gbviz.model.settings import Settings
from gbviz.model.trace import follow_row
from gbviz.model.tree import Trees, leaves_under
from gbviz.utils.arrays import by_constructor, frozen
from gbviz.utils.errors import GbvizError


@dataclass(frozen=True)
class HeldOutCurve:
    """Error on training rows that the trees did not see."""

    name: str  # "validation" or "out-of-bag"
    measure: str  # such as "RMSE"
    errors: tuple[float, ...]  # after each round


@dataclass(frozen=True, eq=False)
class Ensemble:
    """A fitted tree model: boosted or bagged, trained by gbviz or imported from another library.

    Get one from `gbviz.train` or `gbviz.load_model`. It is immutable. Trees come in rounds, with
    one tree per class where boosting has over two classes. Stage k is the first k rounds, so
    stage 0 is the initial guess. Methods take X as `gbviz.train` does, and match columns by name.

    Attributes:
        trees: A sequence of `Tree`.
        base: (outputs,) the initial guess, before the link.
        weights: (trees,) the factor of each tree's leaf values.
        features, target: The names and kinds of the columns, and `target.classes`.
        settings: The `Settings` that it was trained with; None for an imported model.

    Example:
        >>> model = gbviz.train([[0], [1], [2], [3]], [1.0, 1.0, 5.0, 5.0], learning_rate=0.5)
        >>> model.predict([[0], [3]], stage=1)
        array([2., 4.])
    """

    features: tuple[Feature, ...]
    target: Target
    trees: Trees
    weights: np.ndarray  # (trees,) what each tree's answer is multiplied by
    outputs: np.ndarray  # (trees,) the output that a tree's first value is added to
    base: np.ndarray  # (outputs,)
    trees_per_round: int = 1
    combine: Combine = Combine.SUM
    # True for our boosting, whose weights are −learning_rate. Other libraries' leaves hold steps.
    leaves_hold_residuals: bool = False
    link: str = "identity"  # a key of LINKS
    link_scale: float = 1.0  # multiplies the raw score before the link
    method: str = "gradient_boosting"
    loss: str = "squared_error"
    loss_parameter: float | None = None
    settings: Settings | None = None  # None for an imported model
    origin: Origin | None = None  # None for our own
    held_out: HeldOutCurve | None = None
    edited_nodes: tuple[tuple[int, int, int], ...] = ()  # (edit, tree, node) for applied edits
    notes: tuple[str, ...] = ()  # sentences for the user, such as why training stopped early
    constraints: tuple[
        int, ...
    ] = ()  # by feature: 1 may only rise, −1 only fall; () if none is known
    weight_name: str | None = None  # of the row weights that gbviz trained it with
    target_transform: str | None = None  # a key of TARGET_TRANSFORMS, which `link` undoes

    __reduce__ = by_constructor

    def __post_init__(self) -> None:
        object.__setattr__(self, "weights", frozen(self.weights))
        object.__setattr__(self, "outputs", frozen(self.outputs, np.int32))
        object.__setattr__(self, "base", frozen(self.base))

    def __repr__(self) -> str:
        return f"<gbviz {self.method} {self.target.task} model with {len(self.trees)} trees>"

    @property
    def n_rounds(self) -> int:
        """The number of rounds, which is the last stage."""
        return len(self.trees) // self.trees_per_round

    @property
    def n_outputs(self) -> int:
        """The number of raw scores per row: 1, or one for each class."""
        return len(self.base)

    @property
    def given_features(self) -> Sequence[Feature]:
        """The features that X must hold: all but those that are computed from them."""
        return given_features(self.features)

    @cached_property
    def offset(self) -> int | None:
        """The position in `features` of the column that is added to the raw score, if any."""
        return offset_position(self.features)

    @property
    def is_additive(self) -> bool:
        """Whether each tree adds a correction, as in boosting, rather than a whole answer."""
        return self.combine is Combine.SUM

    @property
    def default_stage(self) -> int:
        """The stage that predictions use: the last, or where another library stopped early."""
        if self.origin is None or self.origin.default_stage is None:
            return self.n_rounds
        return min(self.origin.default_stage, self.n_rounds)

    def predict(self, X: Any, stage: int | None = None) -> np.ndarray:
        """(rows,) values or class labels, after `stage` rounds; by default, `default_stage`."""
        decided = decide(self, apply_link(self, raw_scores(self, encode_for(self, X), stage)))
        return np.array(self.target.classes)[decided] if self.target.classes else decided

    def predict_proba(self, X: Any, stage: int | None = None) -> np.ndarray:
        """(rows, classes) probabilities after `stage` rounds, in the order of `target.classes`."""
        if not self.target.classes:
            raise GbvizError("A regression model has no class probabilities; use predict.")
        raw = raw_scores(self, encode_for(self, X), stage)
        return class_probabilities(self, apply_link(self, raw))

    def predict_raw(self, X: Any, stage: int | None = None) -> np.ndarray:
        """Scores before the link, such as log-odds: (rows,), or (rows, outputs) if several."""
        raw = raw_scores(self, encode_for(self, X), stage)
        return raw[:, 0] if self.n_outputs == 1 else raw

    def apply(self, X: Any, stage: int | None = None) -> np.ndarray:
        """(rows, trees) the number of the leaf that each row reaches in each tree."""
        roots = self.trees.roots[: checked_stage(self, stage) * self.trees_per_round]
        return leaves_under(self.trees.nodes, roots, encode_for(self, X))

    def trace(self, row: Any) -> pd.DataFrame:
        """One prediction, with a line per tree. `row` is a sequence, a Series or a mapping."""
        x = encode_row(self.features, row, absent_value(self))
        return follow_row(self, x, self.default_stage).table()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model, without any rows, for `gbviz.load_model` and the window to open.

        The only file that it replaces is another saved model.
        """
        from gbviz.io.project.model_file import save_model  # the one import from a higher layer

        save_model(self, path)

    def at_stage(self, stage: int) -> Ensemble:
        """The model after its first `stage` rounds."""
        count = checked_stage(self, stage) * self.trees_per_round
        return replace(
            select_trees(self, 0, count),
            origin=self.origin and replace(self.origin, default_stage=None),
            held_out=self.held_out and replace(self.held_out, errors=self.held_out.errors[:stage]),
            edited_nodes=tuple(entry for entry in self.edited_nodes if entry[1] < count),
        )


def select_trees(model: Ensemble, first: int, stop: int) -> Ensemble:
    """The model with only the trees from `first` up to `stop`, which share its arrays."""
    span = slice(first, stop)
    return replace(
        model, trees=model.trees[span], weights=model.weights[span], outputs=model.outputs[span]
    )


def first_round_raised(model: Ensemble, amounts: np.ndarray) -> np.ndarray:
    """(nodes, 1) values, with (outputs,) amounts added to each output's first tree."""
    values, starts = model.trees.nodes.values.copy(), model.trees.starts
    for output, tree in zip(*np.unique(model.outputs, return_index=True), strict=True):
        values[starts[tree] : starts[tree + 1]] += amounts[output]
    return values


def with_base_score(ensemble: Ensemble, base: np.ndarray) -> Ensemble:
    """The same predictions, with `base` taken out of a first round of one tree per output."""
    trees, values = ensemble.trees, first_round_raised(ensemble, -base)
    trees = replace(trees, nodes=replace(trees.nodes, values=values))
    return replace(ensemble, trees=trees, base=ensemble.base + base)


def sum_of_trees(model: Ensemble, values: np.ndarray | None = None) -> Ensemble:
    """A model that only adds up weight × node value: no base score, offset, averaging or link.

    `values` is (nodes, width), and by default what the model itself scores with.
    """
    nodes = replace(model.trees.nodes, values=scored_values(model) if values is None else values)
    return replace(
        model,
        features=model.features if model.offset is None else _without_offset(model.features),
        trees=replace(model.trees, nodes=nodes),
        base=np.zeros(model.n_outputs),
        combine=Combine.SUM,
        link="identity",
        link_scale=1.0,
        target_transform=None,
        origin=None,
    )


def as_sum(model: Ensemble) -> Ensemble:
    """The same raw scores, at the default stage, as `base` + Σ weight × leaf value.

    A median of one tree or more has no such form, and stays a median.
    """
    if model.default_stage < model.n_rounds:
        model = model.at_stage(model.default_stage)
    if model.n_rounds == 0:
        return replace(model, combine=Combine.SUM)
    if model.combine in (Combine.SUM, Combine.MEDIAN):
        return model
    weights = model.weights / round_weights(model)[-1]
    return replace(
        sum_of_trees(model), weights=weights, link=model.link, link_scale=model.link_scale
    )


def tree_of_nodes(model: Ensemble) -> np.ndarray:
    """(nodes,) the tree that each node belongs to."""
    return np.repeat(np.arange(len(model.trees)), np.diff(model.trees.starts))


def split_gains(model: Ensemble) -> np.ndarray:
    """(nodes,) gains. One that was not recorded is worked out as for squared error."""
    nodes = model.trees.nodes
    gain = nodes.gain.copy()
    unknown = np.flatnonzero(np.isnan(gain) & (nodes.left >= 0))
    root = model.trees.roots[tree_of_nodes(model)[unknown]]
    left, right = root + nodes.left[unknown], root + nodes.right[unknown]
    both = nodes.cover[left] + nodes.cover[right]
    balance = nodes.cover[left] * nodes.cover[right] / np.where(both > 0, both, np.inf)
    gain[unknown] = balance * ((nodes.values[left] - nodes.values[right]) ** 2).sum(axis=1)
    return gain


def offset_column(model: Ensemble) -> tuple[str | None, bool]:
    """The given column that its offset comes from, and whether as its logarithm."""
    if model.offset is None:
        return None, False
    formula = model.features[model.offset].formula
    source = model.offset if formula is None else min(formula.inputs)
    return model.features[source].name, formula is not None and formula.operation == "log"


def with_added_offset(model: Ensemble, name: str, is_logged: bool) -> Ensemble:
    """With a column, or its logarithm, as the offset. A tree may ask about that column too."""
    names = [feature.name for feature in model.given_features]
    if name not in names:
        added = Feature(name, is_offset=not is_logged, only_for_offset=is_logged)
        model = _with_feature(model, len(names), added)
    elif model.features[names.index(name)].kind is not Kind.NUMBER:
        raise GbvizError(f"The offset {name!r} must hold numbers.")
    if model.offset is None:
        formula = Formula.column([*names, name].index(name))
        called, formula = (
            (f"log({name})", formula.then("log")) if is_logged else (f"+ {name}", formula)
        )
        offset = Feature(called, is_offset=True, formula=formula)
        model = _with_feature(model, len(model.features), offset)
    return model


def _with_feature(model: Ensemble, position: int, feature: Feature) -> Ensemble:
    """With one more feature, which no tree asks about."""
    features, signs, nodes = list(model.features), list(model.constraints), model.trees.nodes
    features.insert(position, feature)
    signs[position:position] = [0] * bool(signs)
    nodes = replace(nodes, feature=nodes.feature + (nodes.feature >= position))
    trees = replace(model.trees, nodes=nodes)
    return replace(model, features=tuple(features), constraints=tuple(signs), trees=trees)


def _without_offset(features: tuple[Feature, ...]) -> tuple[Feature, ...]:
    return tuple(replace(feature, is_offset=False) for feature in features)

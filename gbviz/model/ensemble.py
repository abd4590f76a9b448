"""The one ensemble type behind boosted, bagged and imported models."""

from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from gbviz.model.errors import GbvizError
from gbviz.model.features import Feature, encode, encode_row
from gbviz.model.inputs import refuse_times
from gbviz.model.kernels import by_constructor, frozen, in_shards
from gbviz.model.links import LINKS
from gbviz.model.median import weighted_median
from gbviz.model.routing import add_trees
from gbviz.model.target import Target
from gbviz.model.trace import Trace
from gbviz.model.tree import MIN_STEPS_PER_THREAD, Trees

if TYPE_CHECKING:
    from gbviz.model.settings import Settings

_MEDIAN_CELLS = 1_000_000  # rows × trees held at once for a median


class Combine(StrEnum):
    """How trees make a raw score. Only SUM adds `base`; for the rest it is the stage-0 guess."""

    SUM = "sum"  # boosting
    MEAN = "mean"  # forests
    VOTE = "vote"  # SAMME: each class's share of the weight of the trees
    MEDIAN = "median"  # AdaBoost.R2: the weighted median of the trees


@dataclass(frozen=True)
class Origin:
    """What is particular to a model from another library."""

    library: str
    description: str = ""  # such as "XGBRegressor, reg:squarederror"
    strict: bool = False  # the library writes its rule as x < threshold
    float32: bool = False  # it compares in float32; our thresholds are moved to match exactly
    default_stage: int | None = None  # where its own `predict` stops, if before the last round


@dataclass(frozen=True)
class HeldOutCurve:
    """Error on training rows that the trees did not see."""

    name: str  # "validation" or "out-of-bag"
    measure: str  # such as "RMSE"
    errors: tuple[float, ...]  # after each round


@dataclass(frozen=True, eq=False)
class Ensemble:
    """Trees in rounds. Stage k is the first k rounds, so stage 0 is the initial guess.

    `predict`, `predict_proba`, `predict_raw`, `apply`, `trace` and `encode` take users' tables. The
    other methods take encoded rows, and use (rows, outputs) throughout.
    """

    features: tuple[Feature, ...]
    target: Target
    trees: Trees
    weights: np.ndarray  # (trees,); −learning_rate for our boosting, whose leaves hold residuals
    outputs: np.ndarray  # (trees,) the output that a tree's first value is added to
    base: np.ndarray  # (outputs,)
    trees_per_round: int = 1
    combine: Combine = Combine.SUM
    link: str = "identity"  # a key of LINKS
    link_scale: float = 1.0  # multiplies the raw score before the link
    method: str = "gradient_boosting"
    loss: str = "squared_error"
    loss_parameter: float | None = None
    settings: "Settings | None" = None  # None for an imported model
    origin: Origin | None = None  # None for our own
    held_out: HeldOutCurve | None = None
    edited_nodes: tuple[tuple[int, int, int], ...] = ()  # (edit, tree, node) for applied edits
    notes: tuple[str, ...] = ()  # sentences for the user, such as why training stopped early

    __reduce__ = by_constructor

    def __post_init__(self) -> None:
        object.__setattr__(self, "weights", frozen(self.weights))
        object.__setattr__(self, "outputs", frozen(self.outputs, np.int32))
        object.__setattr__(self, "base", frozen(self.base))

    def __repr__(self) -> str:
        return f"<gbviz {self.method} {self.target.task} model with {len(self.trees)} trees>"

    @property
    def n_rounds(self) -> int:
        return len(self.trees) // self.trees_per_round

    @property
    def n_outputs(self) -> int:
        return len(self.base)

    @property
    def is_additive(self) -> bool:
        """Whether each tree adds a correction, as in boosting, rather than a whole answer."""
        return self.combine is Combine.SUM

    @property
    def default_stage(self) -> int:
        if self.origin is None or self.origin.default_stage is None:
            return self.n_rounds
        return min(self.origin.default_stage, self.n_rounds)

    @property
    def absent_value(self) -> float:
        """What a cell that a sparse matrix leaves out stands for, in the model's own library."""
        return np.nan if self.origin and self.origin.library == "XGBoost" else 0.0

    def encode(self, X: Any) -> np.ndarray:
        """A user's table as encoded rows."""
        refuse_times(self, X)
        return encode(self.features, X, self.absent_value)

    def predict(self, X: Any, stage: int | None = None) -> np.ndarray:
        """(rows,) values, or class labels."""
        decided = self.decide(self.respond(self.raw(self.encode(X), stage)))
        return np.array(self.target.classes)[decided] if self.target.classes else decided

    def predict_proba(self, X: Any, stage: int | None = None) -> np.ndarray:
        """(rows, classes), in the order of `target.classes`."""
        if not self.target.classes:
            raise GbvizError("A regression model has no class probabilities; use predict.")
        return self.probabilities(self.respond(self.raw(self.encode(X), stage)))

    def predict_raw(self, X: Any, stage: int | None = None) -> np.ndarray:
        """The score before the link: (rows,), or (rows, outputs) if there are several."""
        raw = self.raw(self.encode(X), stage)
        return raw[:, 0] if self.n_outputs == 1 else raw

    def apply(self, X: Any, stage: int | None = None) -> np.ndarray:
        """(rows, trees) leaf numbers."""
        roots = self.trees.roots[: self.checked_stage(stage) * self.trees_per_round]
        return self.trees.nodes.leaves_under(roots, self.encode(X))

    def trace(self, row: Any) -> pd.DataFrame:
        """One prediction, tree by tree."""
        x = encode_row(self.features, row, self.absent_value)
        return self.follow(x, self.default_stage).table()

    def follow(self, x: np.ndarray, stage: int) -> Trace:
        """One encoded row's way through the first `stage` rounds."""
        roots = self.trees.roots[: stage * self.trees_per_round]
        leaves = self.trees.nodes.leaves_under(roots, x[None])[0]
        values = self.scored_values[roots + leaves]
        if self.combine is Combine.MEDIAN:
            medians = [weighted_median(values[:k].T, self.weights[:k]) for k in range(1, stage + 1)]
            return Trace(self, leaves, values, np.vstack([self.base, *medians]))
        steps = np.zeros((len(roots), self.n_outputs))
        columns = self.outputs[: len(roots), None] + np.arange(values.shape[1])
        np.put_along_axis(steps, columns, self.weights[: len(roots), None] * values, axis=1)
        raw = np.cumsum(np.vstack([self.start_sums(1), steps]), axis=0)
        if not self.is_additive:
            raw[1:] /= np.repeat(self.round_weights[1 : stage + 1], self.trees_per_round)[:, None]
            raw[0] = self.base
        return Trace(self, leaves, values, raw)

    def checked_stage(self, stage: int | None) -> int:
        if stage is None:
            return self.default_stage
        if not isinstance(stage, int | np.integer) or not 0 <= stage <= self.n_rounds:
            raise GbvizError(f"The stage must be from 0 to {self.n_rounds}, not {stage!r}.")
        return int(stage)

    def at_stage(self, stage: int) -> "Ensemble":
        """The model after its first `stage` rounds."""
        count = self.checked_stage(stage) * self.trees_per_round
        return replace(
            self,
            trees=self.trees[:count],
            weights=self.weights[:count],
            outputs=self.outputs[:count],
            origin=self.origin and replace(self.origin, default_stage=None),
            held_out=self.held_out and replace(self.held_out, errors=self.held_out.errors[:stage]),
            edited_nodes=tuple(entry for entry in self.edited_nodes if entry[1] < count),
        )

    @cached_property
    def scored_values(self) -> np.ndarray:
        """(nodes, width) what each node adds before weighting: its value, or its one vote."""
        values = self.trees.nodes.values
        if self.combine is Combine.VOTE:
            return frozen(np.eye(self.n_outputs)[values.argmax(axis=1)])
        return values

    @cached_property
    def round_weights(self) -> np.ndarray:
        """(rounds + 1,) the total weight at each stage, which a mean or a vote divides by."""
        return np.concatenate([[0.0], np.cumsum(self.weights[:: self.trees_per_round])])

    def raw(self, X: np.ndarray, stage: int | None = None) -> np.ndarray:
        stage = self.checked_stage(stage)
        sums = self.start_sums(len(X))
        self.add_rounds(sums, X, 0, stage)
        return self.raw_from_sums(sums, X, stage)

    def start_sums(self, n_rows: int) -> np.ndarray:
        return np.tile(self.base * self.is_additive, (n_rows, 1))

    def add_rounds(self, sums: np.ndarray, X: np.ndarray, first: int, stop: int) -> None:
        """Advance `sums` from stage `first` to stage `stop`, in place."""
        span = slice(first * self.trees_per_round, stop * self.trees_per_round)
        X, roots = frozen(X), self.trees.roots[span]
        routes = self.trees.nodes.routes
        trees = (routes, roots, self.scored_values, self.weights[span], self.outputs[span])
        in_shards(
            lambda start, end: add_trees(*trees, X[start:end], sums[start:end]),
            len(X),
            MIN_STEPS_PER_THREAD // max(len(roots), 1),
        )

    def raw_from_sums(self, sums: np.ndarray, X: np.ndarray, stage: int) -> np.ndarray:
        if self.is_additive:
            return sums
        if stage == 0:
            return np.tile(self.base, (len(sums), 1))
        if self.combine is not Combine.MEDIAN:
            return sums / self.round_weights[stage]
        roots, nodes, block = self.trees.roots[:stage], self.trees.nodes, _MEDIAN_CELLS // stage
        raw = np.empty((len(X), 1))
        for start in range(0, len(X), block):
            answers = nodes.value[roots + nodes.leaves_under(roots, X[start : start + block])]
            raw[start : start + block, 0] = weighted_median(answers, self.weights[:stage])
        return raw

    def respond(self, raw: np.ndarray) -> np.ndarray:
        """Apply the link. A two-class model with one output gives the second class's chance."""
        return LINKS[self.link](raw if self.link_scale == 1 else raw * self.link_scale)

    def probabilities(self, response: np.ndarray) -> np.ndarray:
        """(rows, classes)."""
        return np.hstack([1 - response, response]) if self.n_outputs == 1 else response

    def decide(self, response: np.ndarray) -> np.ndarray:
        """(rows,) values, or positions in `target.classes`."""
        if self.target.classes:
            return self.probabilities(response).argmax(axis=1)
        return response[:, 0]

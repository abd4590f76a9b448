"""What the grower is given, as named tuples of arrays and numbers, which kernels accept."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from gbviz.model.constraints import constraints_of
from gbviz.model.data.dataset import Dataset
from gbviz.model.data.features import Feature
from gbviz.model.data.weights import are_whole
from gbviz.model.edits import Split
from gbviz.model.losses.base import Gradients
from gbviz.model.settings import Settings
from gbviz.training.tree.binning import BinnedData
from gbviz.utils.arrays import frozen
from gbviz.utils.jit import int64

# Sums are whole numbers below this, so that they are exact in any order.
FULL_SCALE = 2.0**61
NONE = int64(-1)  # for a node, bin or histogram that does not exist
GENERAL = True  # False in the build that leaves out rare branches; see `methods.plain_build`
_NO_NUMBERS, _NO_WEIGHTS = np.empty((0, 0)), frozen(())

# A split of one node, as the search or the user chose it.
SPLIT = np.dtype(
    [
        ("score", np.float64),  # as in `gain`; negative while there is no split
        ("feature", np.int64),
        ("threshold", np.float64),
        ("last_bin", np.int64),  # the last that goes left; NONE if the split is not by bins
        ("missing_left", np.int64),
    ]
)


class TreeTargets(NamedTuple):
    """What one round's trees are fitted to. See `Gradients` for how nodes get their values."""

    values: np.ndarray  # (outputs, rows) gradients, or for a forest the target or class codes
    hessian: np.ndarray  # as `values`, or empty
    residual: np.ndarray  # as `values`, or empty
    factor: float
    quantile: float
    clip: float
    weights: np.ndarray  # (rows,); empty if all are 1
    are_whole: bool  # whether the weights can stand for repeated rows
    n_classes: int  # 0 unless nodes hold class shares

    @classmethod
    def of(
        cls, gradients: Gradients, weights: np.ndarray | None = None, n_classes: int = 0
    ) -> TreeTargets:
        if weights is None:
            return cls(*_numbers_of(gradients), _NO_WEIGHTS, True, n_classes)
        return cls(*_numbers_of(gradients), frozen(weights), are_whole(weights), n_classes)

    def with_gradients(self, gradients: Gradients) -> TreeTargets:
        """Another round's, for the same rows."""
        return TreeTargets(*_numbers_of(gradients), self.weights, self.are_whole, self.n_classes)


def _numbers_of(
    gradients: Gradients,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, float, float, float]:
    values, hessian, residual = (
        _NO_NUMBERS if values is None else np.require(values, np.float64, ["C", "W"])
        for values in (gradients.gradient, gradients.hessian, gradients.residual)
    )
    return values, hessian, residual, gradients.factor, gradients.quantile, gradients.clip


def power_of_two(number: float) -> float:
    """The next one above `number`; scaling by it rounds nothing."""
    return math.ldexp(1.0, math.frexp(number)[1])


class GrowthParams(NamedTuple):
    """The settings that bear on a single tree, resolved for one data set."""

    max_depth: int
    min_split: int
    min_leaf: int
    max_features: int
    l2: float
    shuffled: bool  # features are visited in random order, which also settles ties
    bootstrap: bool  # weights count random draws, and not rows that really repeat
    random_threshold: bool
    midpoint: bool
    features: np.ndarray  # those that may be split on; of equal gains, the later here wins
    newton: bool  # splits go by the loss's own hessians, and not by 1 for every row
    min_child_weight: float
    min_split_gain: float
    constraints: np.ndarray  # (features,) 1 if values may only rise, −1 only fall; or empty
    largest_value: float = math.inf  # in size, that a node may hold
    fixed_unit: float = 0.0  # if not 0, every node quantizes by this; see `root_histogram`

    @classmethod
    def of(cls, settings: Settings, data: Dataset) -> GrowthParams:
        def applies(name: str) -> bool:
            return settings.applies(name, data.target.task)

        features = [at for at, feature in enumerate(data.features) if not feature.is_offset]
        sampled = _feature_count(settings.max_features, len(features))
        newton = applies("gain") and settings.gain == "newton"
        return cls(
            max_depth=settings.max_depth or 2**31,
            min_split=max(settings.min_samples_split, 2 * settings.min_samples_leaf),
            min_leaf=settings.min_samples_leaf,
            max_features=sampled,
            l2=settings.l2_regularization * applies("l2_regularization"),
            shuffled=applies("splitter") or sampled < len(features),
            bootstrap=applies("bootstrap") and settings.bootstrap,
            random_threshold=applies("splitter") and settings.splitter == "random",
            midpoint=settings.threshold == "midpoint",
            features=frozen(features[:: -1 if newton else 1], np.int64),  # ties as in XGBoost
            newton=newton,
            min_child_weight=settings.min_child_weight * applies("min_child_weight"),
            min_split_gain=settings.min_split_gain * applies("min_split_gain"),
            # A value is taken from the score, so the two go opposite ways.
            constraints=frozen([-sign for sign in constraints_of(data, settings)], np.int64),
        )


class GrowthInputs(NamedTuple):
    """All that stays the same while a tree grows."""

    data: BinnedData
    targets: TreeTargets
    params: GrowthParams


def _feature_count(wanted: int | float | str | None, available: int) -> int:
    if isinstance(wanted, str):
        wanted = int({"sqrt": math.sqrt, "log2": math.log2}[wanted](available))
    elif isinstance(wanted, float):
        wanted = int(wanted * available)
    return available if wanted is None else min(max(wanted, 1), available)


class ForcedSplits(NamedTuple):
    """The user's splits in one tree, which overrule the search."""

    nodes: np.ndarray  # rising
    splits: np.ndarray  # of SPLIT; a feature of NONE makes the node a leaf
    categories: np.ndarray  # (splits, most categories) those that go left

    @classmethod
    def of(cls, by_node: Mapping[int, Split | None], features: Sequence[Feature]) -> ForcedSplits:
        most = max((len(feature.categories) for feature in features), default=0)
        splits, categories = np.zeros(len(by_node), SPLIT), np.zeros((len(by_node), most), np.bool_)
        splits["feature"] = splits["last_bin"] = NONE
        for at, split in enumerate(by_node.values()):
            if split is not None and (column := split.column(features)) is not None:
                flags = split.flags(features[column])
                splits["feature"][at], splits["missing_left"][at] = column, split.missing_left
                splits["threshold"][at] = np.nan if split.threshold is None else split.threshold
                categories[at, : len(flags)] = flags
        return cls(np.array(list(by_node), np.int64), splits, categories)

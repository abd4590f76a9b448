"""The conventions of the library that a model came from, which its importer settles once.

Libraries compare in different ways. Importers move each threshold so that our one rule,
`x <= threshold` in float64, sends every row the same way.
"""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from gbviz.model.data.target import Task
from gbviz.model.settings import Settings

_FLOAT32_OVERFLOW = 2.0**128  # where infinity would lie, for rounding, if float32 went on
BOOTSTRAP = "each tree saw its own bootstrap sample of the rows"
REWORKED = "gbviz converted or edited it before this file was written"
HIDDEN_BOUNDS = "its sums show constraints or changes that files do not record"
CROSS_FITTED = "its TargetEncoder gave each training row the means of other rows"
DROPOUT = "each tree was fitted with some earlier trees dropped at random (dart)"


@dataclass(frozen=True)
class FoldedColumns:
    """How a pipeline handed the features on to its model. Each goes by its position."""

    one_hot: tuple[int, ...] = ()  # as a column for each category
    as_numbers: tuple[int, ...] = ()  # categories, as a number for each
    unseen: tuple[int, ...] = ()  # not at all, or only mixed with others
    fills: tuple[tuple[int, float], ...] = ()  # with this number or code for a missing value


@dataclass(frozen=True)
class SearchSettings:
    """What another library grew its trees with. None is unknown, and a limit of 0 is no limit."""

    version: tuple[int, ...] = ()  # of the library, as far as its rules depend on that
    learning_rate: float | None = None  # of one tree
    l2: float | None = None  # λ
    l1: float | None = None  # α
    max_step: float | None = None  # the largest G / (H + λ), in size
    poisson_step: float | None = None  # what is added to the score in Poisson's hessian
    min_child_weight: float | None = None  # the least H on a side
    min_rows: int | None = None  # on a side
    min_gain: float | None = None
    max_depth: int | None = None
    max_leaves: int | None = None
    row_share: float | None = None  # that each tree saw
    column_share: float | None = None  # that each node could choose from
    held_out_share: float | None = None  # of the rows, which it set aside to stop early
    held_out_seed: int | None = None  # by which scikit-learn drew them
    random_thresholds: bool = False  # it tried one threshold of each feature
    class_weights: tuple[float, ...] = ()  # by class, if the user gave them as numbers
    interactions: tuple[tuple[int, ...], ...] = ()  # the features that may share a path
    max_bins: int | None = None
    min_rows_in_bin: int | None = None
    bin_edges: tuple[tuple[float, ...], ...] = ()  # by feature, if the model keeps them
    max_one_hot: int | None = None  # up to so many categories, each is tried against the rest
    max_categories: int | None = None  # that a split may list
    category_l2: float | None = None  # added to λ for the sides of a split into two groups
    category_smoothing: float | None = None  # added to H where categories are ordered by G / H
    min_rows_in_group: int | None = None  # of categories
    ordered_statistics: bool = False  # in training, a category's value differed from row to row
    shuffled_weights: bool = False  # its record gives each row the weight of some other row
    folded: FoldedColumns | None = None  # if it searched the outputs of a pipeline
    obstacle: str = ""  # any other reason why its training rows cannot give back its record

    @classmethod
    def of(cls, settings: Settings, task: Task) -> SearchSettings:
        """For one of our own models that is opened without the rows that made it."""
        chosen = settings.changed_from_defaults(task)
        is_drawn = settings.applies("bootstrap", task) and settings.bootstrap
        return cls(
            l2=chosen.get("l2_regularization", 0.0),
            min_rows=settings.min_samples_leaf,
            row_share=chosen.get("subsample", 1.0),
            obstacle=BOOTSTRAP if is_drawn else "",
        )


@dataclass(frozen=True)
class Origin:
    """What is particular to a model from another library."""

    library: str
    description: str = ""  # such as "XGBRegressor, reg:squarederror"
    strict: bool = False  # the library writes its rule as x < threshold
    float32: bool = False  # it compares in float32; our thresholds are moved to match exactly
    default_stage: int | None = None  # where its own `predict` stops, if before the last round
    second_order_gain: bool = False  # it chose splits by G² / (H + λ), and not by squared error
    coded: tuple[int, ...] | None = None  # the features whose categories it takes as bare codes
    absent_is_missing: bool = False  # a cell that a sparse matrix leaves out is missing, not 0
    cover_is_hessian: bool = False  # a node's cover sums its rows' weights times their hessians
    offset_replaces_base: bool = False  # it drops its base score where it is given an offset
    settings: tuple[tuple[str, str], ...] = ()  # the main ones that it recorded, by its own names
    pipeline: tuple[str, ...] = ()  # the kinds of step that were folded into its splits
    check: str = ""  # how the model agreed with the library, if the two were compared
    search: SearchSettings = SearchSettings()

    def recorded(self, *names: str) -> float | None:
        """The first of these `settings` that it has, if that is a finite number of 0 or more."""
        for text in (text for name, text in self.settings if name in names):
            with suppress(ValueError):
                return float(text) if 0 <= float(text) < np.inf else None
        return None


def exact_thresholds(origin: Origin, thresholds: np.ndarray) -> np.ndarray:
    """For each of the library's thresholds, the largest float64 that it sends left."""
    thresholds = np.asarray(thresholds, np.float64)
    if not origin.float32:
        return np.nextafter(thresholds, -np.inf) if origin.strict else thresholds
    with np.errstate(over="ignore"):
        nearest = thresholds.astype(np.float32)
        # A strict library holds a float32, so its decimal text is rounded before comparing.
        too_high = origin.strict | (nearest > thresholds)
        last_left = np.where(too_high, np.nextafter(nearest, np.float32(-np.inf)), nearest)
        first_right = np.nextafter(last_left, np.float32(np.inf))
        middle = (_finite(last_left) + _finite(first_right)) / 2
        tie_goes_left = middle.astype(np.float32) == last_left
    exact = np.where(tie_goes_left, middle, np.nextafter(middle, -np.inf))
    return np.where(last_left == np.inf, np.inf, exact)


def shown_threshold(origin: Origin | None, threshold: float) -> float:
    """The library's own number, to be shown after `<` if `origin.strict` and `≤` otherwise.

    A library that compares in float32 gives a np.float32, which prints with its own few digits.
    """
    if origin is None:
        return threshold
    with np.errstate(over="ignore"):
        number = np.nextafter(threshold, np.inf) if origin.strict else threshold
        return np.float32(number) if origin.float32 else float(number)  # type: ignore[return-value]


def _finite(values: np.ndarray) -> np.ndarray:
    return np.clip(values.astype(np.float64), -_FLOAT32_OVERFLOW, _FLOAT32_OVERFLOW)

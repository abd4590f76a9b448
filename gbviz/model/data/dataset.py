"""Encoded rows, ready for training and for the views."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gbviz.model.data.features import (
    Feature,
    describe_columns,
    encode,
    offset_position,
    with_offset,
)
from gbviz.model.data.holdout import SplitKeys
from gbviz.model.data.inputs import paired, weights_apart
from gbviz.model.data.row_check import RowCheck, Verdict
from gbviz.model.data.row_sets import RowSet, first_row_set
from gbviz.model.data.target import Target, describe_target
from gbviz.model.data.weights import of_rows
from gbviz.utils.arrays import frozen
from gbviz.utils.errors import GbvizError


@dataclass(frozen=True, eq=False)
class Dataset:
    """Training rows come first and test rows after them, so one index names any row."""

    features: tuple[Feature, ...]
    target: Target
    X: np.ndarray  # (rows, features)
    y: np.ndarray | None  # (rows,); None when an imported model comes without a target
    n_train: int
    split_keys: SplitKeys | None = None  # None unless the rows are split by time or group
    weights: np.ndarray | None = None  # (rows,) the user's; `row_weights` adds those of classes
    weight_name: str | None = None  # the column that they came from
    check: RowCheck | None = None  # of a finished model's first `n_train` rows, against its record
    accepts_mismatch: bool = False  # the user has chosen to go on in spite of it

    def __post_init__(self) -> None:
        object.__setattr__(self, "X", frozen(self.X))
        if self.y is not None:
            object.__setattr__(self, "y", frozen(self.y))
            if len(self.y) != len(self.X):
                raise GbvizError(f"X has {len(self.X):,} rows, but y has {len(self.y):,}.")
        if self.weights is not None:
            object.__setattr__(self, "weights", frozen(self.weights))

    @classmethod
    def from_arrays(
        cls,
        X: Any,
        y: Any,
        task: str | None = None,
        sample_weight: Any = None,
        offset: str | None = None,
    ) -> Dataset:
        """All rows as training rows. The arguments are those of `gbviz.train`."""
        if not isinstance(offset, str | None):
            raise GbvizError("offset must be the name of a column of X, since predicting needs it.")
        X, weights, weight_name = weights_apart(X, sample_weight)
        X, y = paired(X, y)
        features = describe_columns(X)
        if offset is not None:
            features = with_offset(features, offset)
        encoded = encode(features, X)
        if encoded.size == 0:
            raise GbvizError("There is nothing to train on: X needs a row and a column at least.")
        target = describe_target(y, task)
        return cls(
            features, target, encoded, target.encode(y), len(encoded), None, weights, weight_name
        )

    @property
    def offset(self) -> int | None:
        """The position of the offset among the features, if there is one."""
        return offset_position(self.features)

    @property
    def n_rows(self) -> int:
        return len(self.X)

    @property
    def n_test(self) -> int:
        return self.n_rows - self.n_train

    @property
    def train(self) -> slice:
        return slice(0, self.n_train)

    @property
    def test(self) -> slice:
        return slice(self.n_train, self.n_rows)

    @property
    def is_unsettled(self) -> bool:
        """Whether the rows do not fit their model, so that `y` is held back from scoring."""
        is_off = self.check is not None and self.check.verdict is Verdict.MISMATCH
        return is_off and self.y is None and not self.accepts_mismatch

    @property
    def row_sets(self) -> tuple[RowSet, RowSet]:
        """What the rows of `train` and of `test` are, and so what every view calls them."""
        return first_row_set(self.check, self.is_unsettled, self.n_test > 0), RowSet.TEST

    @property
    def has_training_rows(self) -> bool:
        """Whether the rows of `train` are those that the model was trained on, as far as known."""
        return self.row_sets[0] is RowSet.TRAINING

    @property
    def tested_part(self) -> int:
        """Which of `row_sets` has the test rows: the first, if that is what all rows are."""
        return self.row_sets.index(RowSet.TEST)

    @property
    def tested(self) -> slice:
        """The rows that are called test rows."""
        return (self.train, self.test)[self.tested_part]

    @property
    def actual(self) -> np.ndarray:
        """`y`, for work that cannot do without it."""
        if self.target.output:
            raise GbvizError(self.target.why_unscored)
        if self.check is not None and self.is_unsettled:
            raise GbvizError(self.check.reason)
        if self.y is None:
            raise GbvizError("This needs the actual values, and the data has no target column.")
        return self.y

    def subset(self, train: np.ndarray, test: np.ndarray) -> Dataset:
        """These rows as the training rows, and those as the test rows, of a new data set."""
        rows = np.concatenate([train, test])
        keys = self.split_keys and self.split_keys.of(rows)
        X, y, weights = self.X[rows], self.actual[rows], of_rows(self.weights, rows)
        return replace(self, X=X, y=y, n_train=len(train), split_keys=keys, weights=weights)

    def row_name(self, row: int) -> str:
        if row < self.n_train:
            return f"{self.row_sets[0]} row {row}"
        return f"test row {row - self.n_train}"

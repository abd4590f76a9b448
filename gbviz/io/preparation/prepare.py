"""Encoding a table's columns in the roles that they were given."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from gbviz.io.preparation.recipe import TINY_ROWS, Recipe
from gbviz.io.preparation.roles import Role, natural_role
from gbviz.io.project.time_zones import in_named_zone
from gbviz.io.tables.precedent import loose_name
from gbviz.io.tables.reading import quoted
from gbviz.io.tables.structure.layout import ROW_NAMES
from gbviz.io.tables.values.columns import Typist
from gbviz.io.tables.values.dates import AMBIGUOUS, date_readings
from gbviz.model.data.dataset import Dataset
from gbviz.model.data.features import (
    Feature,
    Kind,
    check_offsets,
    describe_column,
    encode_column,
    given_features,
    offset_position,
    with_blanks_filled,
    with_computed,
)
from gbviz.model.data.holdout import HoldoutSplit, SplitKeys, SplitKind, random_rows, runs_in_time
from gbviz.model.data.target import Target, Task, describe_target
from gbviz.model.data.weights import checked_weights
from gbviz.utils.errors import GbvizError

_DAY = 86_400
_LISTED_NAMES = 8
_NAME_IT = "Name it under Split by, or with --split-by."


@dataclass
class Preparation:
    """One run from tables to a data set. Rows are counted through the tables, one after another."""

    table: pd.DataFrame
    test_table: pd.DataFrame | None
    recipe: Recipe
    notes: list[str] = field(default_factory=list)
    rows: np.ndarray = field(init=False)  # those of the data set, in its order
    n_train: int = field(init=False)
    columns: Sequence[str] = ()  # those of `table` that the features were read from
    split: HoldoutSplit = field(default_factory=HoldoutSplit)  # the one in force

    def __post_init__(self) -> None:
        recipe = self.recipe
        self._typist = Typist(
            day_first=recipe.day_first,
            missing=recipe.missing_markers,
            place="row",
            notes=self.notes,
        )

    def natural(self, name: str) -> pd.Series:
        """A column of `table` without its missing markers, which may show it to be numbers."""
        column = self.table[name].reset_index(drop=True)
        if natural_role(column) is not Role.CATEGORY or column.dtype.kind == "b":
            return self._typist.without_markers(column)
        if self.recipe.missing_markers or column.dtype == object:
            return self._typist.column(name, [column])
        dates = self._typist.dates(name, self._typist.cells(column))
        return column if dates is None else dates

    def described(self, kinds: dict[str, Kind]) -> Dataset:
        """Encode the table for training.

        The features are described from the training rows alone.
        """
        name = self.recipe.target
        if name is None:
            raise GbvizError("Choose the column to predict.")
        self._require([name], self.table, "The table has no column")
        if not kinds:
            raise GbvizError(f"No column is left to predict {quoted(name)} from.")
        self._check_special_columns()
        if (offset := self.recipe.offset) is not None:
            kinds = {n: kinds.get(n, Kind.NUMBER) for n in self.table if n in kinds or n == offset}
        self._require([*kinds, name], self.test_table, "The test table lacks")
        y, target = self.described_target()
        if offset is not None:
            target.check_takes_offset(offset)
        self.columns = list(kinds)
        dates = {name: self._column(name, Kind.DATE) for name in kinds if kinds[name] is Kind.DATE}
        numbers = (name for name in self._whole_numbers() if kinds.get(name) is Kind.NUMBER)
        days = {name: self.table[name] for name in numbers if _are_days(self.table[name])}
        actual = self._split(y, target, dates | days)
        features, X = [], np.empty((len(self.rows), len(kinds)))
        for position, (name, kind) in enumerate(kinds.items()):
            if name == offset:
                features.append(Feature(name, is_offset=True))
                X[:, position] = self._offsets(name)
                continue
            column = dates[name] if name in dates else self._column(name, kind)
            seen = column.iloc[self.rows[: self.n_train]] if kind is Kind.CATEGORY else column
            features.append(describe_column(name, seen, kind))
            X[:, position] = self._finite(name, self._encoded(features[-1], column))
        keys, weights = self._keys(self.rows), self._weights()
        return Dataset(
            tuple(features), target, X, actual, self.n_train, keys, weights, self.recipe.weight
        )

    def described_target(self) -> tuple[pd.Series, Target]:
        """`target_column`, with what it is taken for."""
        y = self.target_column(str(self.recipe.target))
        target = describe_target(y, self.recipe.task)
        is_in_doubt = self.recipe.task is None and natural_role(y) is Role.NUMBER
        if is_in_doubt and self.recipe.offset is not None and not target.has_one_score:
            return y, Target(target.name)  # beside an offset, 0, 1, 2 and 3 are counts
        return y, target

    def _check_special_columns(self) -> None:
        for (use, name), (other_use, other) in combinations(self.recipe.special_columns.items(), 2):
            if name == other:
                raise GbvizError(f"{quoted(name)} cannot be both the {use} and the {other_use}.")
        for use, name in self.recipe.special_columns.items():
            if use != "target":
                self._require([name], self.table, f"For the {use}, the table has no column")

    def _weights(self) -> np.ndarray | None:
        if (name := self.recipe.weight) is None:
            return None
        if self.test_table is not None and name not in self.test_table:
            self.notes.append(f"The test table has no {quoted(name)}, so its rows count once each.")
        weights = self._checked_numbers(name, lambda cells: checked_weights(cells, name))
        for rows, part in (
            ("training", weights[: self.n_train]),
            ("test", weights[self.n_train :]),
        ):
            if len(part) and not part.any():
                raise GbvizError(
                    f"The weight {quoted(name)} is 0 in every {rows} row. Choose other test rows."
                )
        return weights

    def _offsets(self, name: str) -> np.ndarray:
        return self._checked_numbers(name, lambda cells: _checked_offsets(cells, name))

    def _checked_numbers(self, name: str, check: Callable[[pd.Series], np.ndarray]) -> np.ndarray:
        """A column that may have no bad cell, in the data set's order; 1 where a table lacks it.

        `check` gets each table's cells under their numbers there.
        """
        numbers, first = np.ones(len(self.rows)), 0
        for table, prefix in ((self.table, ""), (self.test_table, "Test table: ")):
            if table is None or name not in table:
                break
            places = np.flatnonzero((self.rows >= first) & (self.rows < first + len(table)))
            places = places[np.argsort(self.rows[places], stable=True)]
            cells = self._numbers_or_text(table[name].reset_index(drop=True))
            try:
                numbers[places] = check(cells.iloc[self.rows[places] - first])
            except GbvizError as error:
                hint = " Rows count from 0." * bool(re.search(r"in row \d", str(error)))
                raise GbvizError(f"{prefix}{error}{hint}") from None
            first += len(table)
        return numbers

    def _numbers_or_text(self, column: pd.Series) -> pd.Series:
        """The cells as numbers, but for those that are none, so that they can be named."""
        column = self._typist.without_markers(column)
        if natural_role(column) is not Role.CATEGORY:
            return column
        with suppress(GbvizError):
            numbers = self._as_kind(column, Kind.NUMBER)
            return numbers.astype(object).where(numbers.notna(), column.astype(object))
        return column.astype(object)

    def _whole_numbers(self) -> list[str]:
        return [name for name, dtype in self.table.dtypes.items() if dtype.kind in "iu"]

    def target_column(self, name: str) -> pd.Series:
        """The target of the rows that have one, indexed by row."""
        kind = Kind(natural_role(self._unnoted(name)))
        if kind is Kind.DATE:
            raise GbvizError(f"The target {quoted(name)} holds dates, which cannot be predicted.")
        kind = Kind.NUMBER if self.recipe.task == Task.REGRESSION else kind
        return self._present(self._column(name, kind))

    def encoded_for(self, features: tuple[Feature, ...], target: Target) -> Dataset:
        """Encode the table.

        For a model that exists already, whose infinities and categories are its own affair.
        """
        total = len(self.table) + (0 if self.test_table is None else len(self.test_table))
        if not total:
            self.rows, self.n_train = np.arange(0), 0
            return Dataset(features, target, np.empty((0, len(features))), None, 0)
        given = given_features(features)
        names = self.columns = self._matching([feature.name for feature in given])
        self._require(names, self.table, "The data lacks columns that the model needs:")
        self._require(names, self.test_table, "The test table lacks")
        self._check_special_columns()
        actual = None
        if (name := self.recipe.target) is not None and name in self.table and not target.output:
            self._require([name], self.test_table, "The test table lacks")
            y = self._column(name, Kind.CATEGORY if target.classes else Kind.NUMBER)
            actual = self._split(self._present(y), target, {})
        else:
            self._split(pd.Series(np.zeros(total)), Target(), {})
        X = np.empty((len(self.rows), len(given)))
        for position, feature in enumerate(given):
            if feature.is_offset:
                X[:, position] = self._offsets(names[position])
            else:
                X[:, position] = self._encoded(feature, self._column(names[position], feature.kind))
        if self.recipe.fill_value is not None:
            X = with_blanks_filled(given, X, self.recipe.fill_value)
        X, weights = with_computed(features, X), self._weights()
        if (offset := offset_position(features)) is not None:  # which may be computed
            check_offsets(features[offset].name, X[:, offset], self.rows)
        return Dataset(features, target, X, actual, self.n_train, None, weights, self.recipe.weight)

    def _matching(self, wanted: list[str]) -> list[str]:
        by_key = {loose_name(name): name for name in self.table.columns}
        if ROW_NAMES in self.table:  # which pandas calls otherwise
            by_key.setdefault(loose_name("Unnamed: 0"), ROW_NAMES)
        return [n if n in self.table else by_key.get(loose_name(n), n) for n in wanted]

    def _require(self, names: Sequence[str], table: pd.DataFrame | None, problem: str) -> None:
        if table is not None and (absent := [name for name in names if name not in table]):
            more = ", ..." * (len(absent) > _LISTED_NAMES)
            raise GbvizError(f"{problem} {', '.join(map(quoted, absent[:_LISTED_NAMES]))}{more}.")

    def _column(self, name: str, kind: Kind) -> pd.Series:
        tables = [self.table] if self.test_table is None else [self.table, self.test_table]
        parts = [self._as_kind(table[name].reset_index(drop=True), kind) for table in tables]
        return parts[0] if len(parts) == 1 else pd.concat(parts, ignore_index=True)

    def _as_kind(self, column: pd.Series, kind: Kind) -> pd.Series:
        name, typist, role = str(column.name), self._typist, natural_role(column)
        if role is Role.DATE and kind is Kind.CATEGORY:
            return in_named_zone(column).astype(str).where(column.notna())
        if role == kind or kind is Kind.CATEGORY:
            return typist.without_markers(column)
        if role is Role.DATE or (kind is Kind.NUMBER and _holds_truth_values(column)):
            numbers = _seconds(column) if role is Role.DATE else column
            return pd.Series(numbers, name=name, dtype=float)
        cells = typist.cells(column)
        if kind is Kind.NUMBER:
            read = typist.numbers(name, cells)
        elif len(date_readings(cells.levels, typist.day_first)) > 1:
            raise GbvizError(f"{quoted(name)} cannot be used yet: {AMBIGUOUS}.")
        else:
            read = typist.dates(name, cells, insist=True)
        if cells.levels.empty:
            return pd.Series(np.nan if kind is Kind.NUMBER else pd.NaT, column.index, name=name)
        if read is None or read.isna().all():
            raise GbvizError(
                f"Column {quoted(name)} should hold {kind}s, but has {quoted(cells.levels[0])}."
            )
        return typist.without_markers(read).rename(name)

    def _present(self, y: pd.Series) -> pd.Series:
        present = y.notna() & ~y.isin([np.inf, -np.inf]) if y.dtype.kind == "f" else y.notna()
        if not present.iloc[: len(self.table)].any():
            raise GbvizError(f"No row has a value for the target {quoted(y.name)}.")
        if absent := len(y) - int(present.sum()):
            self.notes.append(f"Left out: {_count(absent, 'row')} without a target value.")
            return y[present].infer_objects()
        return y

    def _split(self, y: pd.Series, target: Target, dates: dict[str, pd.Series]) -> np.ndarray:
        """Puts the training rows first, and returns the encoded target in that order.

        `dates` has the features that are dates, by name.
        """
        actual, rows = target.encode(y), y.index.to_numpy()
        own_dates = {name: column.iloc[: len(self.table)] for name, column in dates.items()}
        self.split = self._split_in_force(own_dates)
        if self.test_table is None:
            is_test = self._test_rows(rows, actual.astype(np.int16) if target.classes else None)
        else:
            is_test = rows >= len(self.table)
        order = np.argsort(is_test, kind="stable")
        self.rows, self.n_train = rows[order], len(y) - int(is_test.sum())
        return actual[order]

    def _split_in_force(self, dates: dict[str, pd.Series]) -> HoldoutSplit:
        kind, name = self.recipe.split, self.recipe.split_by
        if name is not None:
            self._require([name], self.table, "The table has no column")
            if kind == SplitKind.RANDOM:
                raise GbvizError("A random split takes no column to split by.")
            column = self._unnoted(name)
            is_date = name in dates or natural_role(column) is Role.DATE or _are_days(column)
            return HoldoutSplit(
                SplitKind(kind or (SplitKind.TIME if is_date else SplitKind.GROUP)), name
            )
        if kind == SplitKind.RANDOM:
            return HoldoutSplit()
        if kind == SplitKind.GROUP:
            raise GbvizError(f"A split by group needs the column that names the groups. {_NAME_IT}")
        if kind == SplitKind.TIME:  # a date that is left out will do
            columns = (name for name in self.table if natural_role(self.table[name]) is Role.DATE)
            dates = dates or {name: self.table[name] for name in columns}
        for name, column in dates.items():
            times = _seconds(_as_days(column) if column.dtype.kind in "iu" else column)
            if runs_in_time(times) or runs_in_time(times // _DAY):  # a day's rows may be unsorted
                return HoldoutSplit(SplitKind.TIME, name)
        if kind is None:
            return HoldoutSplit()
        if len(dates) != 1:
            raise GbvizError(f"A split by time needs the column that holds the times. {_NAME_IT}")
        return HoldoutSplit(SplitKind.TIME, next(iter(dates)))

    def _test_rows(self, rows: np.ndarray, classes: np.ndarray | None) -> np.ndarray:
        share, seed = self.recipe.share_for(len(self.table)), self.recipe.seed
        if not share and self.recipe.test_share is None:
            self.notes.append(
                f"With {TINY_ROWS} rows or fewer, all are for training unless a test share is set."
            )
        if self.split.kind is SplitKind.RANDOM or not round(share * len(rows)):
            return random_rows(len(rows), share, seed, classes)
        keys, name = self.split_keys[rows], quoted(self.split.column)
        is_test = SplitKeys(self.split, keys).held_out(share, seed)
        if self.split.kind is SplitKind.TIME:
            chosen = f"the latest {_count(is_test.sum(), 'row')} by {name}"
        else:
            chosen = f"all rows of {_count(len(np.unique(keys[is_test])), 'group')} of {name}"
        if classes is not None and np.ptp(classes[~is_test]) == 0:
            raise GbvizError(
                f"Testing on {chosen} leaves only one class to train on. Choose another split."
            )
        self.notes.append(f"The test rows are {chosen}.")
        return is_test

    def _keys(self, rows: np.ndarray) -> SplitKeys | None:
        if self.split == HoldoutSplit():
            return None
        keys = np.append(self.split_keys, np.nan)  # rows of a test table need none
        return SplitKeys(self.split, keys.take(rows, mode="clip"))

    @cached_property
    def split_keys(self) -> np.ndarray:
        """Each row's time or group as a number, NaN where it has none."""
        name = str(self.split.column)
        column = self._unnoted(name)
        if self.split.kind is SplitKind.GROUP:
            codes = pd.factorize(column)[0]
            return np.where(codes < 0, np.nan, codes)
        if natural_role(column) is Role.NUMBER:
            return column.to_numpy(dtype=np.float64, na_value=np.nan)
        return _seconds(Preparation(self.table, None, self.recipe)._as_kind(column, Kind.DATE))

    def _unnoted(self, name: str) -> pd.Series:
        """`natural`, without repeating what there is to say about the column."""
        return Preparation(self.table, None, self.recipe).natural(name).rename(name)

    def _encoded(self, feature: Feature, column: pd.Series) -> np.ndarray:
        values = encode_column(feature, column)[self.rows]
        if feature.kind is Kind.CATEGORY:
            unseen = np.isnan(values) & column.notna().to_numpy()[self.rows]
            if unseen.any():
                example = column.iloc[self.rows[unseen.argmax()]]
                self.notes.append(
                    f"Read as missing: {_count(unseen.sum(), 'cell')} of {quoted(column.name)} "
                    f"with a category not seen in training, such as {quoted(example)}."
                )
        return values

    def _finite(self, name: str, values: np.ndarray) -> np.ndarray:
        infinite = np.isinf(values)
        if infinite.any():
            values[infinite] = np.nan
            cells = _count(infinite.sum(), "infinite value")
            self.notes.append(f"Read as missing: {cells} of {quoted(name)}.")
        return values


def _checked_offsets(cells: pd.Series, name: str) -> np.ndarray:
    offsets = pd.to_numeric(cells, errors="coerce").to_numpy(np.float64, na_value=np.nan)
    is_text = cells.notna().to_numpy() & (np.isnan(offsets) | (cells.dtype.kind in "mM"))
    for at in np.flatnonzero(is_text)[:1]:
        raise GbvizError(
            f"The offset {quoted(name)} is {quoted(cells.iloc[at])} in row {cells.index[at]}, "
            "which is not a number."
        )
    check_offsets(name, offsets, cells.index)
    return offsets


def _seconds(dates: pd.Series) -> np.ndarray:
    return encode_column(Feature(str(dates.name), Kind.DATE), dates)


def _as_days(numbers: pd.Series) -> pd.Series:
    codes, levels = pd.factorize(numbers)
    days = pd.to_datetime(levels.astype(str), format="%Y%m%d", errors="coerce")
    return pd.Series(days.take(codes, fill_value=pd.NaT))


def _are_days(column: pd.Series) -> bool:
    """Whether these are dates written as whole numbers, such as 20240131."""
    if column.dtype.kind not in "iu" or not column.iloc[:1].between(1900_01_01, 2100_01_01).all():
        return False
    return bool(_as_days(column).notna().all())


def _holds_truth_values(column: pd.Series) -> bool:
    return pd.api.types.infer_dtype(column) == "boolean"


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (int(number) != 1)}"

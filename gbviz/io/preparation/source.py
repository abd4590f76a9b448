"""A table with the recipe that turns it into a data set."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from gbviz.io.preparation.prepare import Preparation
from gbviz.io.preparation.recipe import Recipe
from gbviz.io.preparation.roles import ROW_NUMBERS, ColumnRole, Role, default_role
from gbviz.io.preparation.target_guess import guess_targets
from gbviz.io.tables import NOTES
from gbviz.io.tables.reading import quoted
from gbviz.io.tables.values.columns import NA_AS_CODE
from gbviz.io.tables.values.dates import AMBIGUOUS
from gbviz.model.data.dataset import Dataset
from gbviz.model.data.features import Feature, Kind
from gbviz.model.data.holdout import HoldoutSplit
from gbviz.model.data.inputs import as_frame
from gbviz.model.data.row_check import RowCheck, Verdict
from gbviz.model.data.target import Target

__all__ = ["Recipe", "Source"]


@dataclass(frozen=True, eq=False)
class Source:
    """A table and its recipe.

    `dataset`, `table_rows` and `notes` raise `GbvizError` if the recipe does not fit.
    """

    name: str
    table: pd.DataFrame
    recipe: Recipe
    test_table: pd.DataFrame | None = None  # matched by column name; replaces the test share
    builtin: str | None = None
    parameters: Mapping[str, float] = field(default_factory=dict)  # of a generated set
    fixed: tuple[tuple[Feature, ...], Target] | None = None  # an imported model's
    # Row for row with the two tables: the text of columns whose values do not give it back.
    written: pd.DataFrame | None = None
    test_written: pd.DataFrame | None = None
    check: RowCheck | None = None  # of `table` against the record of the model behind `fixed`
    target_guesses: tuple[str, ...] = ()  # the likeliest first, if nobody named the target
    files: tuple[Path, ...] = ()  # what was read, and so must not be written over; never saved
    # Shared by every revision and painting of the same data, and by nothing else.
    lineage: object = field(default_factory=object)

    @classmethod
    def from_table(cls, name: str, table: pd.DataFrame, target: str | None = None) -> Source:
        table = as_frame(table)
        return cls(name, table, Recipe(guess_targets(table)[0] if target is None else target))

    @cached_property
    def roles(self) -> dict[str, ColumnRole]:
        """Each column's role: as chosen, or else the default.

        The target, the weight and the offset have none.
        """
        chosen, natural = self.recipe.roles, Preparation(self.table, None, self.recipe).natural
        special = self.recipe.special_columns.values()
        roles = {
            name: ColumnRole(Role(chosen[name])) if name in chosen else default_role(natural(name))
            for name in self.table.columns
            if name not in special
        }
        if all(use.role is Role.IGNORED for use in roles.values()):  # y against 1, 2, 3, ...
            counters = [name for name, use in roles.items() if use.reason == ROW_NUMBERS]
            roles.update(dict.fromkeys(counters[-1:], ColumnRole(Role.NUMBER)))
        return roles

    @cached_property
    def dataset(self) -> Dataset:
        """Training rows first, then test rows, each in the order of the file."""
        if self.check is None:
            return self._prepared[0]
        data = replace(
            self._prepared[0], check=self.check, accepts_mismatch=self.recipe.accept_mismatch
        )
        is_held_back = self.check.verdict is Verdict.MISMATCH and not self.recipe.accept_mismatch
        return replace(data, y=None) if is_held_back else data

    @cached_property
    def table_rows(self) -> np.ndarray:
        """Each data set row's position in `table`; `test_table` continues the count."""
        return self._prepared[1].rows

    @property
    def split(self) -> HoldoutSplit:
        """How test rows are chosen. With a `test_table`, it only says how to validate."""
        return self._prepared[1].split

    @property
    def test_share(self) -> float:
        """The one in force, unless there is a `test_table`."""
        return self.recipe.share_for(len(self.table))

    def split_keys(self) -> np.ndarray:
        """For a split by time or group: a number for each row of `table`, or NaN."""
        return self._prepared[1].split_keys

    def target_column(self) -> pd.Series:
        """The target of the rows that have one, before it is encoded."""
        preparation = Preparation(self.table, self.test_table, self.recipe)
        return preparation.target_column(str(self.recipe.target))

    @property
    def columns_in_use(self) -> list[str]:
        """The features, the target, the weight and the offset, by their names in `table`."""
        used = {*self._prepared[1].columns, self.recipe.target, self.recipe.weight}
        return [name for name in self.table.columns if name in used]

    def has_rows_of(self, other: Source) -> bool:
        """Whether every cell here is in `other` too, however the two are used."""
        is_tested_alike = self.test_table is None or _equal(self.test_table, other.test_table)
        return is_tested_alike and _equal(self.table, other.table)

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """What was left out or read as missing, in sentences."""
        tested = {} if self.test_table is None else self.test_table.attrs
        left_out = {} if self.fixed else self.roles
        overruled = [AMBIGUOUS, *[NA_AS_CODE] * ("NA" in self.recipe.missing_markers)]
        read = self.table.attrs.get(NOTES, ())
        return (
            *self._guess_notes(),
            *(note for note in read if not any(words in note for words in overruled)),
            *(f"Test table: {note}" for note in tested.get(NOTES, ())),
            *(f"{quoted(n)} is left out: {u.reason}." for n, u in left_out.items() if u.reason),
            *self._prepared[1].notes,
        )

    def with_check(self, check: RowCheck) -> Source:
        """This source with a verdict on its rows, which need not be encoded again."""
        source = replace(self, check=check)
        vars(source)["_prepared"] = self._prepared
        return source

    def revised(self, recipe: Recipe) -> Source:
        """This source under another recipe. An offset gives way to a target that takes none."""
        source = replace(self, recipe=recipe)
        if recipe.offset is not None and recipe.offset == self.recipe.offset:
            target = Preparation(self.table, self.test_table, recipe).described_target()[1]
            if not target.has_one_score:
                return replace(self, recipe=replace(recipe, offset=None))
        return source

    def leaving_out(self, names: Collection[str]) -> Source:
        """This source without some columns.

        The test rows stay the same, even if the date that chose them is left out.
        """
        roles = {**self.recipe.roles, **dict.fromkeys(names, str(Role.IGNORED))}
        recipe = self.recipe if self.split == HoldoutSplit() else self.recipe.splitting(self.split)
        return replace(self, recipe=replace(recipe.releasing(names), roles=roles))

    def cells(self, rows: slice = slice(None)) -> pd.DataFrame:
        """These rows of the data set as the tables have them, with every column of `table`."""
        tables = [self.table]
        if self.test_table is not None:
            tables.append(self.test_table.reindex(columns=self.table.columns))
        return pd.concat(tables).iloc[self.table_rows[rows]].reset_index(drop=True)

    def _guess_notes(self) -> list[str]:
        if self.target_guesses[:1] != (self.recipe.target,):
            return []
        guess, *others = map(quoted, self.target_guesses)
        runners_up = f", ahead of {' and '.join(others)}" if others else ""
        return [
            f"The target is a guess: {guess}{runners_up}. "
            "Choose another under Edit, or with --target."
        ]

    @cached_property
    def _prepared(self) -> tuple[Dataset, Preparation]:
        preparation = Preparation(self.table, self.test_table, self.recipe)
        if self.fixed is not None:
            return preparation.encoded_for(*self.fixed), preparation
        kinds = {n: Kind(use.role) for n, use in self.roles.items() if use.role is not Role.IGNORED}
        return preparation.described(kinds), preparation


def _equal(table: pd.DataFrame, other: pd.DataFrame | None) -> bool:
    return table is other or table.equals(other)

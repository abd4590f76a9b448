"""A table with the recipe that turns it into a data set."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from gbviz.io.prepare import Preparation
from gbviz.io.recipe import Recipe
from gbviz.io.roles import ROW_NUMBERS, ColumnRole, Role, default_role, guess_target
from gbviz.io.tables import NOTES
from gbviz.io.tables.dates import AMBIGUOUS
from gbviz.io.tables.reading import quoted
from gbviz.model.dataset import Dataset
from gbviz.model.features import Feature, Kind, as_frame
from gbviz.model.target import Target

__all__ = ["Recipe", "Source"]


@dataclass(frozen=True, eq=False)
class Source:
    """`dataset`, `table_rows` and `notes` raise `GbvizError` if the recipe does not fit."""

    name: str
    table: pd.DataFrame
    recipe: Recipe
    test_table: pd.DataFrame | None = None  # matched by column name; replaces the test share
    builtin: str | None = None
    parameters: Mapping[str, float] = field(default_factory=dict)  # of a generated set
    fixed: tuple[tuple[Feature, ...], Target] | None = None  # an imported model's

    @classmethod
    def from_table(cls, name: str, table: pd.DataFrame, target: str | None = None) -> "Source":
        table = as_frame(table)
        return cls(name, table, Recipe(guess_target(table) if target is None else target))

    @cached_property
    def roles(self) -> dict[str, ColumnRole]:
        """The role in force for every column but the target: as chosen, or else the default."""
        chosen, natural = self.recipe.roles, Preparation(self.table, None, self.recipe).natural
        roles = {
            name: ColumnRole(Role(chosen[name])) if name in chosen else default_role(natural(name))
            for name in self.table.columns
            if name != self.recipe.target
        }
        if all(use.role is Role.IGNORED for use in roles.values()):  # y against 1, 2, 3, ...
            counters = [name for name, use in roles.items() if use.reason == ROW_NUMBERS]
            roles.update(dict.fromkeys(counters[-1:], ColumnRole(Role.NUMBER)))
        return roles

    @cached_property
    def dataset(self) -> Dataset:
        """Training rows first, then test rows, each in the order of the file."""
        return self._prepared[0]

    @cached_property
    def table_rows(self) -> np.ndarray:
        """Each data set row's position in `table`; `test_table` continues the count."""
        return self._prepared[1].rows

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """What was left out or read as missing, in sentences."""
        tested = {} if self.test_table is None else self.test_table.attrs
        left_out = {} if self.fixed else self.roles
        return (
            *(note for note in self.table.attrs.get(NOTES, ()) if AMBIGUOUS not in note),
            *(f"Test table: {note}" for note in tested.get(NOTES, ())),
            *(f"{quoted(n)} is left out: {u.reason}." for n, u in left_out.items() if u.reason),
            *self._prepared[1].notes,
        )

    def leaving_out(self, names: Iterable[str]) -> "Source":
        roles = {**self.recipe.roles, **dict.fromkeys(names, str(Role.IGNORED))}
        return replace(self, recipe=replace(self.recipe, roles=roles))

    def cells(self, rows: slice = slice(None)) -> pd.DataFrame:
        """These rows of the data set as the tables have them, with every column of `table`."""
        positions = self.table_rows[rows]
        in_table = positions < len(self.table)
        cells = self.table.iloc[positions[in_table]]
        if self.test_table is not None and not in_table.all():
            tested = self.test_table.iloc[positions[~in_table] - len(self.table)]
            tested = tested.reindex(columns=self.table.columns)
            cells = pd.concat([cells, tested]) if len(cells) else tested
        return cells.reset_index(drop=True)

    @cached_property
    def _prepared(self) -> tuple[Dataset, Preparation]:
        preparation = Preparation(self.table, self.test_table, self.recipe)
        if self.fixed is not None:
            return preparation.encoded_for(*self.fixed), preparation
        kinds = {n: Kind(use.role) for n, use in self.roles.items() if use.role is not Role.IGNORED}
        return preparation.described(kinds), preparation

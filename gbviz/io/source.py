"""A table with the recipe that turns it into a data set."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from gbviz.io.roles import ColumnRole, Role, default_role, guess_target
from gbviz.model.dataset import Dataset
from gbviz.model.features import Feature, Kind, as_frame, describe_column, encode
from gbviz.model.target import Target, describe_target


@dataclass(frozen=True)
class Recipe:
    """`Recipe(**dataclasses.asdict(recipe))` survives a trip through JSON."""

    target: str | None = None
    task: str | None = None  # None infers it
    roles: Mapping[str, str] = field(default_factory=dict)  # overrides, as `Role` values
    missing_markers: tuple[str, ...] = ()
    test_share: float = 0.2
    seed: int = 0
    day_first: bool | None = None  # settles dates such as 01/02/2024


@dataclass(frozen=True, eq=False)
class Source:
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
        return cls(name, table, Recipe(target or guess_target(table)))

    @cached_property
    def roles(self) -> dict[str, ColumnRole]:
        """The role in force for every column but the target."""
        chosen = self.recipe.roles
        return {
            name: ColumnRole(Role(chosen[name])) if name in chosen else default_role(column)
            for name, column in self.table.items()
            if name != self.recipe.target
        }

    @cached_property
    def _n_train(self) -> int:
        share = self.recipe.test_share if self.test_table is None else 0
        return len(self.table) - round(len(self.table) * share)

    @cached_property
    def table_rows(self) -> np.ndarray:
        """Each data set row's position in `table`; `test_table` continues the count."""
        if self.test_table is not None:
            return np.arange(len(self.table) + len(self.test_table))
        order = np.random.RandomState(self.recipe.seed).permutation(len(self.table))
        return np.concatenate([np.sort(order[: self._n_train]), np.sort(order[self._n_train :])])

    @cached_property
    def dataset(self) -> Dataset:
        rows = pd.concat([self.table, self.test_table]).iloc[self.table_rows]
        y = rows.get(self.recipe.target)
        features, target = self.fixed or (
            tuple(
                describe_column(name, rows[name], Kind(use.role))
                for name, use in self.roles.items()
                if use.role is not Role.IGNORED
            ),
            describe_target(y, self.recipe.task),
        )
        actual = None if y is None else target.encode(y)
        return Dataset(features, target, encode(features, rows), actual, self._n_train)

    @cached_property
    def notes(self) -> tuple[str, ...]:
        return tuple(f"{n!r} is left out: {u.reason}." for n, u in self.roles.items() if u.reason)

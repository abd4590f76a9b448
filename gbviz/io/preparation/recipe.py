"""The choices that turn a table into a data set."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from numbers import Integral, Real
from typing import Any

from gbviz.io.preparation.roles import Role
from gbviz.model.data.features import category_name
from gbviz.model.data.holdout import HoldoutSplit, SplitKind
from gbviz.model.data.target import Task
from gbviz.utils.errors import GbvizError


@dataclass(frozen=True)
class Recipe:
    """The user's choices about a table.

    `Recipe(**dataclasses.asdict(recipe))` survives a trip through JSON, and checks it.
    """

    target: str | None = None
    task: str | None = None  # None infers it
    roles: Mapping[str, str] = field(default_factory=dict)  # overrides, as `Role` values
    missing_markers: tuple[str, ...] = ()
    test_share: float = 0.2
    seed: int = 0
    day_first: bool | None = None  # settles dates such as 01/02/2024
    split: str | None = None  # a `SplitKind`; None goes by `split_by`, or else by the rows' order
    split_by: str | None = None  # the column of times or of groups
    weight: str | None = None  # the column that says how many times each row counts
    offset: str | None = None  # the column that is added to the raw score
    accept_mismatch: bool = (
        False  # score a finished model's rows even if they do not fit its record
    )

    def __post_init__(self) -> None:
        roles, markers, share, seed = self.roles, self.missing_markers, self.test_share, self.seed
        are_roles = isinstance(roles, Mapping) and all(r in tuple(Role) for r in roles.values())
        for name, is_valid, expected in (
            ("target", isinstance(self.target, str | None), "a column's name"),
            ("task", self.task in (None, *Task), " or ".join(Task)),
            ("roles", are_roles, f"one of {', '.join(Role)} for each column"),
            ("missing_markers", isinstance(markers, tuple | list), "a list"),
            ("test_share", isinstance(share, Real) and 0 <= share < 1, "from 0 to below 1"),
            ("seed", isinstance(seed, Integral) and 0 <= seed < 2**32, "a whole number from 0"),
            ("day_first", isinstance(self.day_first, bool | None), "true or false"),
            ("split", self.split in (None, *SplitKind), f"one of {', '.join(SplitKind)}"),
            ("split_by", isinstance(self.split_by, str | None), "a column's name"),
            ("weight", isinstance(self.weight, str | None), "a column's name"),
            ("offset", isinstance(self.offset, str | None), "a column's name"),
            ("accept_mismatch", isinstance(self.accept_mismatch, bool), "true or false"),
        ):
            if not is_valid:
                raise GbvizError(f"{name} must be {expected}, not {getattr(self, name)!r:.60}.")
        object.__setattr__(self, "roles", dict(roles))
        object.__setattr__(self, "missing_markers", tuple(map(category_name, markers)))

    @property
    def special_columns(self) -> dict[str, str]:
        """The names of the target, the weight and the offset, by those words, if there are any."""
        names = {"target": self.target, "weight": self.weight, "offset": self.offset}
        return {use: name for use, name in names.items() if name is not None}

    def releasing(self, names: Collection[str]) -> Recipe:
        """This recipe with none of these columns as its weight or its offset."""
        weight, offset = (None if name in names else name for name in (self.weight, self.offset))
        return replace(self, weight=weight, offset=offset)

    def using(self, use: str, name: str | None) -> Recipe:
        """This recipe with a column as its "target", "weight" or "offset", and as nothing else."""
        changes: dict[str, Any] = {
            other: None for other, column in self.special_columns.items() if column == name
        }
        changes |= {use: name, "task": None if use == "target" else self.task}
        return replace(self, **changes)

    def splitting(self, split: HoldoutSplit) -> Recipe:
        """This recipe with a given split, whatever the default would be."""
        return replace(self, split=str(split.kind), split_by=split.column)

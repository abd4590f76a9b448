"""The choices that turn a table into a data set."""

from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from math import isfinite
from numbers import Integral, Real
from typing import Any

from gbviz.io.preparation.roles import Role
from gbviz.model.data.features import category_name
from gbviz.model.data.holdout import HoldoutSplit, SplitKind
from gbviz.model.data.row_check import Causes
from gbviz.model.data.target import Task
from gbviz.model.data.target_transforms import TARGET_TRANSFORMS
from gbviz.utils.errors import GbvizError

TINY_ROWS = 20  # up to here, every row is needed for training
_USUAL_TEST_SHARE = 0.2
_FLAGS = ("balanced", "log_offset", "accept_mismatch")
# The fields that are only for a finished model's rows.
MODEL_CHOICES = ("missing_value", "fill_value", "class_order", "target_transform", *_FLAGS)


@dataclass(frozen=True)
class Recipe:
    """The user's choices about a table.

    `Recipe(**dataclasses.asdict(recipe))` survives a trip through JSON, and checks it.
    """

    target: str | None = None
    task: str | None = None  # None infers it
    roles: Mapping[str, str] = field(default_factory=dict)  # overrides, as `Role` values
    missing_markers: tuple[str, ...] = ()
    test_share: float | None = None  # None goes by the size of the table; see `share_for`
    seed: int = 0
    day_first: bool | None = None  # settles dates such as 01/02/2024
    split: str | None = None  # a `SplitKind`; None goes by `split_by`, or else by the rows' order
    split_by: str | None = None  # the column of times or of groups
    weight: str | None = None  # the column that says how many times each row counts
    offset: str | None = None  # the column that is added to the raw score
    # The rest is for a finished model's rows; see `Causes`.
    missing_value: float | None = None
    fill_value: float | None = None
    class_order: tuple[str, ...] = ()
    target_transform: str | None = None
    balanced: bool = False
    log_offset: bool = False
    accept_mismatch: bool = False  # score the rows even if they do not fit the model's record

    def __post_init__(self) -> None:
        roles, markers, share, seed = self.roles, self.missing_markers, self.test_share, self.seed
        are_roles = isinstance(roles, Mapping) and all(r in tuple(Role) for r in roles.values())
        is_share = share is None or (isinstance(share, Real) and 0 <= share < 1)
        transforms = f"one of {', '.join(TARGET_TRANSFORMS)}"
        for name, is_valid, expected in (
            ("target", isinstance(self.target, str | None), "a column's name"),
            ("task", self.task in (None, *Task), " or ".join(Task)),
            ("roles", are_roles, f"one of {', '.join(Role)} for each column"),
            ("missing_markers", isinstance(markers, tuple | list), "a list"),
            ("test_share", is_share, "from 0 to below 1"),
            ("seed", isinstance(seed, Integral) and 0 <= seed < 2**32, "a whole number from 0"),
            ("day_first", isinstance(self.day_first, bool | None), "true or false"),
            ("split", self.split in (None, *SplitKind), f"one of {', '.join(SplitKind)}"),
            ("split_by", isinstance(self.split_by, str | None), "a column's name"),
            ("weight", isinstance(self.weight, str | None), "a column's name"),
            ("offset", isinstance(self.offset, str | None), "a column's name"),
            ("missing_value", _is_number_or_none(self.missing_value), "a finite number"),
            ("fill_value", _is_number_or_none(self.fill_value), "a finite number"),
            ("class_order", isinstance(self.class_order, tuple | list), "a list"),
            ("target_transform", self.target_transform in (None, *TARGET_TRANSFORMS), transforms),
            *((name, isinstance(getattr(self, name), bool), "true or false") for name in _FLAGS),
        ):
            if not is_valid:
                raise GbvizError(f"{name} must be {expected}, not {getattr(self, name)!r:.60}.")
        object.__setattr__(self, "roles", dict(roles))
        object.__setattr__(self, "missing_markers", tuple(map(category_name, markers)))
        object.__setattr__(self, "class_order", tuple(map(category_name, self.class_order)))
        object.__setattr__(self, "log_offset", self.log_offset and self.offset is not None)

    def share_for(self, rows: int) -> float:
        """The test share for a table of so many rows."""
        if self.test_share is not None:
            return self.test_share
        return 0.0 if rows <= TINY_ROWS else _USUAL_TEST_SHARE

    @property
    def causes(self) -> Causes:
        return Causes(**{each.name: getattr(self, each.name) for each in fields(Causes)})

    def under(self, causes: Causes) -> Recipe:
        """This recipe with those causes in the place of its own."""
        return replace(self, **asdict(causes))

    def without_causes(self) -> Recipe:
        """This recipe for another model. The weights stay, since they belong to the rows."""
        return replace(self.under(Causes(weight=self.weight)), accept_mismatch=False)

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


def _is_number_or_none(value: object) -> bool:
    return value is None or (isinstance(value, Real) and isfinite(value))

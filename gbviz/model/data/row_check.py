"""What is known of how some rows relate to those that a finished model was trained on."""

from dataclasses import dataclass
from enum import StrEnum

from gbviz.model.data.target_transforms import TARGET_TRANSFORMS

_LONGEST, _MOST_LISTED = 20, 8  # characters of a class's name, and classes


class Verdict(StrEnum):
    TRAINING = "training"
    OTHER = "other"
    MISMATCH = "mismatch"


@dataclass(frozen=True)
class Causes:
    """How a model was trained, beyond what its file says. `Recipe` has the same fields."""

    missing_value: float | None = None  # a number that stood for missing
    fill_value: float | None = None  # the number that blanks were filled with
    class_order: tuple[str, ...] = ()  # the classes' names, in the order of their codes
    target_transform: str | None = None  # a key of TARGET_TRANSFORMS
    weight: str | None = None
    balanced: bool = False  # whether each class had the same total weight
    offset: str | None = None
    log_offset: bool = False  # whether the offset was the logarithm of that column

    def phrases(self, target: str, known: Causes) -> list[str]:
        """Words to follow "in training,", for each cause that is not `known` already."""
        transform = TARGET_TRANSFORMS.get(self.target_transform or "")
        codes = class_codes(self.class_order)
        offset = f"log({self.offset})" if self.log_offset else repr(self.offset)
        phrases = {
            "missing_value": f"{_number(self.missing_value)} meant missing",
            "fill_value": f"blanks were filled with {_number(self.fill_value)}",
            "class_order": f"the classes were coded {codes}",
            "target_transform": f"the target was {transform and transform.pattern.format(target)}",
            "weight": f"rows were weighted by {self.weight!r}",
            "balanced": "the classes were balanced by weights",
            "offset": f"{offset} was the offset",
        }
        return [
            text for name, text in phrases.items() if getattr(self, name) != getattr(known, name)
        ]


@dataclass(frozen=True)
class RowCheck:
    verdict: Verdict
    reason: str  # the evidence in a sentence or two, with the feature or the likely cause
    overlaps: bool = False  # whether other rows may share many with the training rows
    options: tuple[Causes, ...] = ()  # if several could explain a mismatch


def class_codes(order: tuple[str, ...]) -> str:
    """Such as "stay = 0, leave = 1". Names are cut short only where they still differ."""
    short = [
        name if len(name) <= _LONGEST else name[: _LONGEST - 1].rstrip() + "…" for name in order
    ]
    names = short if len(set(short)) == len(order) else order
    listed = ", ".join(f"{name} = {code}" for code, name in enumerate(names[:_MOST_LISTED]))
    return listed + ", and so on" * (len(order) > _MOST_LISTED)


def _number(value: float | None) -> str:
    return f"{value or 0:.15g}".replace("-", "−")

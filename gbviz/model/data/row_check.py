"""What is known of how some rows relate to those that a finished model was trained on."""

from dataclasses import dataclass
from enum import StrEnum


class Verdict(StrEnum):
    TRAINING = "training"
    OTHER = "other"
    MISMATCH = "mismatch"


@dataclass(frozen=True)
class RowCheck:
    """The result of `gbviz.check_rows`.

    Attributes:
        verdict: "training" for the model's training rows, "other" for other rows like them, and
            "mismatch" if something is off.
        reason: The evidence in a sentence or two, with the feature or the likely cause.
        overlaps: Whether other rows seem to share many with the training rows, so that their
            scores flatter the model.
    """

    verdict: Verdict
    reason: str
    overlaps: bool = False

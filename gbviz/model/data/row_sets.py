"""What a data set's rows are called, given what is known of them and their model."""

from enum import StrEnum

from gbviz.model.data.row_check import RowCheck, Verdict


class RowSet(StrEnum):
    """Each value is the word before "rows"."""

    TRAINING = "training"
    TEST = "test"
    HELD_OUT = "held-out"  # test rows too, beside a test table that has taken that name
    GIVEN = "given"  # the model may have been trained on some of them

    @property
    def short(self) -> str:
        """For a column's heading or a curve."""
        return "train" if self is RowSet.TRAINING else str(self)

    @property
    def is_unseen(self) -> bool:
        """Whether the rows took no part in training, so that their scores are fair."""
        return self in (RowSet.TEST, RowSet.HELD_OUT)


def first_row_set(check: RowCheck | None, is_unsettled: bool, has_test_rows: bool) -> RowSet:
    """What the rows are that stand in the place of the training rows."""
    if check is None or check.verdict is Verdict.TRAINING:
        return RowSet.TRAINING
    if check.overlaps or is_unsettled:
        return RowSet.GIVEN
    return RowSet.HELD_OUT if has_test_rows else RowSet.TEST

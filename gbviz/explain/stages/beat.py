"""The steps in which a round is shown."""

from enum import IntEnum


class Beat(IntEnum):
    """How far the Fit tab has got with the shown tree."""

    MEASURE = 1
    FIT = 2
    SHRINK = 3
    ADD = 4

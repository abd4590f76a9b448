"""The built-in lessons in the order of the course, which is that of their files' numbers."""

from itertools import pairwise
from pathlib import Path

from gbviz.state.lessons.lesson import builtin_lessons, tour_path

PARTS = {  # by the number of their first lesson
    1: "Trees and boosting",
    6: "Overfitting",
    8: "Losses and gradients",
    12: "Other ensembles",
    14: "Reading a model",
}


def number_of(path: Path) -> int:
    return int(path.stem.partition("-")[0])


def lesson_after(path: Path) -> Path | None:
    """The first lesson follows the tour. Nothing follows the last, or a user's own."""
    return dict(pairwise([tour_path(), *builtin_lessons()])).get(path)

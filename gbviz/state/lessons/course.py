"""The built-in lessons in the order of the course, which is that of their files' numbers."""

import tomllib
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


def title_of(path: Path) -> str:
    """Without reading the steps, which would slow every launch."""
    return tomllib.loads(path.read_text(encoding="utf-8").partition("[[step]]")[0])["title"]


def lesson_after(path: Path) -> Path | None:
    """The first lesson follows the tour. Nothing follows the last, or a user's own."""
    return dict(pairwise([tour_path(), *builtin_lessons()])).get(path)

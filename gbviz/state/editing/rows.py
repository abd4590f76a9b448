"""What painting and typing share: a source made of changed rows, and the rows that must stay."""

from dataclasses import replace

import numpy as np
import pandas as pd

from gbviz.io.preparation.source import Source
from gbviz.model.data.holdout import HoldoutSplit

PAINTED, EDITED, TYPED = " (painted)", " (edited)", "Typed table"
LEAST_TRAINING_ROWS = 2


def is_made_by_hand(name: str) -> bool:
    """Whether a source of this name was painted or typed, and so is in no file."""
    return name == TYPED or name.endswith((PAINTED, EDITED))


def is_retyped(old: Source, new: Source) -> bool:
    """Whether they are one table before and after typing, which may change names and classes."""
    is_typed = is_made_by_hand(old.name) or is_made_by_hand(new.name)
    return is_typed and old.lineage is new.lineage and old.table is not new.table


def marked_name(source: Source, mark: str) -> str:
    return source.name.removesuffix(PAINTED).removesuffix(EDITED) + mark


def with_rows(original: Source, name: str, table: pd.DataFrame, n_train: int) -> Source:
    """Other rows under the same recipe, training rows first.

    Test rows become a table of their own, so that no row changes sides.
    """
    roles = {column: str(use.role) for column, use in original.roles.items()}
    task = str(original.dataset.target.task)
    recipe = replace(original.recipe, task=task, roles=roles, test_share=0)
    train, test = table.iloc[:n_train], table.iloc[n_train:]
    tested = test.reset_index(drop=True) if len(test) else None
    recipe, files = recipe.splitting(HoldoutSplit()), original.files
    return Source(name, train, recipe, tested, files=files, lineage=original.lineage)


def rows_to_spare(
    y: np.ndarray, kept: np.ndarray, has_classes: bool, noun: str
) -> tuple[list[int], str]:
    """The training rows beyond those `kept` that training cannot do without, and why."""
    if has_classes:
        spared = [int(np.argmax(y == code)) for code in np.setdiff1d(y, y[kept])]
        return spared, f"Each class must keep one training {noun}."
    lacking = max(0, LEAST_TRAINING_ROWS - int(kept.sum()))
    reason = f"Training needs {LEAST_TRAINING_ROWS} {noun}s at least."
    return np.flatnonzero(~kept)[:lacking].tolist(), reason

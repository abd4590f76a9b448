"""Making the sources of an older project mean what they meant when it was saved."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from gbviz.io.preparation.source import Source
from gbviz.model.data.holdout import HoldoutSplit
from gbviz.model.data.target import Task


def from_format_1(source: Source) -> Source:
    """Format 1 stores neither the split, which was always random, nor a task that was inferred."""
    recipe = source.recipe.splitting(HoldoutSplit())
    if source.fixed is None and recipe.task is None:
        recipe = replace(recipe, task=str(_task_in_format_1(source.target_column())))
    return replace(source, recipe=recipe)


def _task_in_format_1(y: pd.Series) -> Task:
    """Classes were text, two whole numbers, or up to ten counted from 0 or 1 without a gap."""
    if y.dtype.kind not in "fiu":
        return Task.CLASSIFICATION
    levels = np.unique(y.to_numpy(dtype=np.float64))
    are_codes = 2 <= len(levels) <= min(10, len(y) // 5) and (levels == np.round(levels)).all()
    is_counted = levels[0] in (0, 1) and (np.diff(levels) == 1).all()
    are_classes = are_codes and (is_counted or len(levels) == 2)
    return Task.CLASSIFICATION if are_classes else Task.REGRESSION


def without_scores(pins: Any) -> Any:
    """Formats 1 and 2 hold each pin's scores, which are now worked out from its model."""
    return [{k: v for k, v in dict(pin).items() if k not in ("errors", "scores")} for pin in pins]

"""What a finished model knows of its rows, in the form that the reader of tables follows."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from gbviz.io.importers import import_model
from gbviz.io.importers.naming import default_names
from gbviz.io.tables import Reading, ReadOptions
from gbviz.model.data.features import Kind
from gbviz.model.ensemble import Ensemble
from gbviz.utils.errors import GbvizError


def named_model(origin: Any) -> Ensemble | None:
    """The model as far as it can be read without rows, if it knows its columns by name."""
    with suppress(GbvizError):
        model = origin if isinstance(origin, Ensemble) else import_model(origin)
        names = [feature.name for feature in model.given_features]
        if names != default_names(len(names)):
            return model
    return None


def categories_of(model: Ensemble | None) -> dict[str, tuple[str, ...]]:
    features = model.given_features if model else ()
    return {feature.name: feature.categories for feature in features if feature.categories}


def like_its_training_rows(model: Ensemble | None) -> Reading | None:
    """A reading for a model's rows to follow.

    A model's thresholds show how large its numbers were, which tells 1.450 from 1450.
    """
    if model is None:
        return None
    nodes = model.trees.nodes
    sizes = np.abs(nodes.threshold)
    is_telling = (nodes.left >= 0) & (sizes > 1e-30) & (sizes < 1e30)  # the others stand for 0 or ∞
    ranges = pd.Series(sizes[is_telling]).groupby(nodes.feature[is_telling]).agg(["min", "max"])
    names = {
        at: each.name for at, each in enumerate(model.given_features) if each.kind is Kind.NUMBER
    }
    return Reading(ranges[ranges.index.isin(names)].rename(index=names).T, ReadOptions())

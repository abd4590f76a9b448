"""gbviz's own estimators, where they stand in a pipeline or a skops file like any other model."""

from dataclasses import fields, replace
from typing import Any

import numpy as np
import pandas as pd

from gbviz.io.importers.library import Answers, Library
from gbviz.io.importers.sklearn.skops import StandIn
from gbviz.model.ensemble import Ensemble
from gbviz.model.origin import Origin, SearchSettings
from gbviz.model.settings import SPECS
from gbviz.model.tree import Nodes, Trees
from gbviz.utils.errors import GbvizError
from gbviz.utils.typed_json import field_types, from_json


def as_imported(model: Ensemble) -> Ensemble:
    """Without the rows that made it, one of our own models is like any other library's."""
    origin, settings = model.origin or Origin("gbviz"), model.settings
    if settings is not None:
        chosen = settings.changed_from_defaults(model.target.task)
        origin = replace(
            origin,
            second_order_gain=chosen.get("gain") == "newton",
            search=SearchSettings.of(settings, model.target.task),
            settings=tuple((name, SPECS[name].text(value)) for name, value in chosen.items()),
        )
    return replace(model, settings=None, origin=origin, edited_nodes=())


def _read_object(estimator: Any, table: pd.DataFrame | None) -> Ensemble:
    if not hasattr(estimator, "model_"):
        raise GbvizError(f"This {type(estimator).__name__} is not fitted yet; call fit first.")
    model = estimator.model_
    return as_imported(_rebuilt(model) if isinstance(model, StandIn) else model)


def _rebuilt(saved: Any) -> Ensemble:
    """From the arguments of its constructor, which are what skops saves of it."""
    stored = dict(zip((field.name for field in fields(Ensemble)), saved.arguments, strict=False))
    nodes, starts = stored.pop("trees").arguments
    kinds = field_types(Ensemble)
    given: dict[str, Any] = {
        name: value if isinstance(value, np.ndarray) else from_json(kinds[name], _plain(value))
        for name, value in stored.items()
    }
    return Ensemble(trees=Trees(Nodes(*nodes.arguments), starts), **given)


def _plain(value: Any) -> Any:
    if isinstance(value, StandIn):
        return {name: _plain(each) for name, each in vars(value).items()}
    if isinstance(value, list):
        return list(map(_plain, value))
    return value.item() if isinstance(value, np.generic) else value


def _ask(estimator: Any, table: pd.DataFrame) -> Answers:
    model = estimator.model_
    return Answers(model.apply(table), model.predict_raw(table), raw=True)


def _read_file(data: bytes, table: pd.DataFrame | None) -> Ensemble:
    raise NotImplementedError  # a saved model is a project, which `io.project` reads


LIBRARY = Library("gbviz", "gbviz", b"", _read_file, _read_object, _ask)

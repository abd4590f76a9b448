"""A model inside a zip file: one JSON entry, and a plain .npy entry for each array."""

import json
import math
from dataclasses import asdict, fields, replace
from types import NoneType
from typing import Any
from zipfile import ZipFile

import numpy as np
import pandas as pd

from gbviz.io.importers.base_score import first_round_means, with_base_score
from gbviz.model.ensemble import Combine, Ensemble, HeldOutCurve, Origin
from gbviz.model.errors import GbvizError
from gbviz.model.features import Feature, Kind
from gbviz.model.settings import Settings
from gbviz.model.target import Target
from gbviz.model.tree import NODE_ARRAYS, Nodes, Trees
from gbviz.model.validation import require, validate

MAX_ENTRY_BYTES = 2**31 - 2**20  # what a zip entry holds without extensions

_DESCRIPTION = "model.json"
_NODE_ARRAYS = {**NODE_ARRAYS, "category_left": np.bool_}
_MODEL_ARRAYS = {"weights": np.float64, "outputs": np.int32, "base": np.float64}
# gbviz 0.1.0 saved this note with each LightGBM model whose base score it had left in the trees.
_BASE_IN_TREES = "LightGBM keeps its initial guess inside the first round."


def write_model(zip_file: ZipFile, prefix: str, ensemble: Ensemble) -> None:
    """Add entries whose names begin with `prefix`, such as "models/0/"."""
    arrays = {name: getattr(ensemble.trees.nodes, name) for name in _NODE_ARRAYS}
    arrays |= {name: getattr(ensemble, name) for name in _MODEL_ARRAYS}
    arrays["starts"] = ensemble.trees.starts
    if max(array.nbytes for array in arrays.values()) >= MAX_ENTRY_BYTES:
        raise GbvizError("The model is too large to save: one of its arrays passes 2 GB.")
    described = {
        field.name: getattr(ensemble, field.name)
        for field in fields(ensemble)
        if field.name not in ("trees", *_MODEL_ARRAYS)
    }
    labels = [_written_label(label) for label in ensemble.target.classes]
    described["target"] = {"name": ensemble.target.name, "classes": labels}
    zip_file.writestr(prefix + _DESCRIPTION, json.dumps(described, default=_plain))
    for name, array in arrays.items():
        with zip_file.open(f"{prefix}{name}.npy", "w") as entry:
            np.lib.format.write_array(entry, array, version=(1, 0), allow_pickle=False)


def read_model(zip_file: ZipFile, prefix: str) -> Ensemble:
    """The validated model that `write_model` stored under `prefix`."""

    def arrays(dtypes: dict[str, Any]) -> dict[str, Any]:
        return {name: _read_array(zip_file, f"{prefix}{name}.npy", dtypes[name]) for name in dtypes}

    try:
        _checked_size(zip_file, prefix + _DESCRIPTION)
        described = _read_description(json.loads(zip_file.read(prefix + _DESCRIPTION)))
        trees = Trees(Nodes(**arrays(_NODE_ARRAYS)), **arrays({"starts": np.int64}))
        ensemble = Ensemble(trees=trees, **arrays(_MODEL_ARRAYS), **described)
    except GbvizError:
        raise
    except Exception as error:  # zipfile, zlib, json and numpy each have their own kinds
        raise GbvizError(f"The model is damaged: it cannot be read ({error!r}).") from error
    validate(ensemble)
    if _BASE_IN_TREES in ensemble.notes and len(ensemble.trees) >= ensemble.n_outputs:
        notes = tuple(note for note in ensemble.notes if note != _BASE_IN_TREES)
        return with_base_score(replace(ensemble, notes=notes), first_round_means(ensemble))
    return ensemble


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else asdict(value)


def _written_label(label: Any) -> Any:
    if isinstance(label, pd.Timestamp):
        return {"timestamp": label.isoformat()}
    # Classes are matched by their text, so that is all that a rarer type needs to keep.
    return label if isinstance(label, str | int | float | np.number | np.bool_) else str(label)


def _read_label(label: Any) -> Any:
    if isinstance(label, dict):
        return pd.Timestamp(_typed(label["timestamp"], str))
    return _typed(label, str, int, float)


def _checked_size(zip_file: ZipFile, name: str) -> int:
    require(name in zip_file.namelist(), f"its part {name!r} is missing")
    size = zip_file.getinfo(name).file_size
    require(size <= MAX_ENTRY_BYTES + 2**10, f"its part {name!r} passes 2 GB")
    return size


def _read_array(zip_file: ZipFile, name: str, dtype: Any) -> np.ndarray:
    size = _checked_size(zip_file, name)
    with zip_file.open(name) as entry:
        np.lib.format.read_magic(entry)
        shape, by_column, stored = np.lib.format.read_array_header_1_0(entry)
        require(stored == dtype and not by_column, f"its part {name!r} has the wrong type")
        require(
            math.prod(shape) * stored.itemsize == size - entry.tell(),
            f"its part {name!r} has the wrong size",
        )
        return np.frombuffer(entry.read(), stored).reshape(shape)


def _typed(value: Any, *types: type) -> Any:
    if not isinstance(value, types):
        raise TypeError(f"expected {types[0].__name__}, found {type(value).__name__}")
    return value


def _each(values: Any, *types: type) -> tuple[Any, ...]:
    return tuple(_typed(value, *types) for value in _typed(values, list))


def _read_feature(name: Any, kind: Any, categories: Any, missing_range: Any) -> Feature:
    if missing_range is not None:
        low, high = _each(missing_range, float, int)
        missing_range = (low, high)
    return Feature(_typed(name, str), Kind(kind), _each(categories, str), missing_range)


def _read_origin(stored: dict[str, Any]) -> Origin:
    return Origin(
        _typed(stored["library"], str),
        _typed(stored["description"], str),
        _typed(stored["strict"], bool),
        _typed(stored["float32"], bool),
        _typed(stored["default_stage"], int, NoneType),
    )


def _read_curve(name: Any, measure: Any, errors: Any) -> HeldOutCurve:
    return HeldOutCurve(_typed(name, str), _typed(measure, str), _each(errors, float, int))


def _read_description(stored: dict[str, Any]) -> dict[str, Any]:
    target, settings = stored["target"], stored["settings"]
    origin, held_out = stored["origin"], stored["held_out"]
    edited = (_each(entry, int) for entry in stored["edited_nodes"])
    return {
        "features": tuple(_read_feature(**feature) for feature in stored["features"]),
        "target": Target(_typed(target["name"], str), tuple(map(_read_label, target["classes"]))),
        "trees_per_round": _typed(stored["trees_per_round"], int),
        "combine": Combine(stored["combine"]),
        "link": _typed(stored["link"], str),
        "link_scale": _typed(stored["link_scale"], float, int),
        "method": _typed(stored["method"], str),
        "loss": _typed(stored["loss"], str),
        "loss_parameter": _typed(stored["loss_parameter"], float, int, NoneType),
        "settings": None if settings is None else Settings(**settings),
        "origin": None if origin is None else _read_origin(origin),
        "held_out": None if held_out is None else _read_curve(**held_out),
        "edited_nodes": tuple((edit, tree, node) for edit, tree, node in edited),
        "notes": _each(stored["notes"], str),
    }

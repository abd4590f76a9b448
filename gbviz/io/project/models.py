"""A model inside a zip file: one JSON entry, and a plain .npy entry for each array."""

import json
import math
from dataclasses import dataclass, fields, replace
from typing import Any
from zipfile import ZipFile

import numpy as np
import pandas as pd

from gbviz.io.importers.lightgbm.base_score import first_round_means
from gbviz.model.data.target import Target
from gbviz.model.ensemble import Ensemble, with_base_score
from gbviz.model.losses.unscored import with_output_named
from gbviz.model.origin import Origin, SearchSettings
from gbviz.model.tree import NODE_ARRAYS, Nodes, Trees
from gbviz.model.validation import require, validate
from gbviz.utils.errors import GbvizError
from gbviz.utils.typed_json import field_types, from_json, to_json

MAX_ENTRY_BYTES = 2**31 - 2**20  # what a zip entry holds without extensions

_DESCRIPTION = "model.json"
_NODE_ARRAYS = {**NODE_ARRAYS, "category_left": np.bool_}
_MODEL_ARRAYS = {"weights": np.float64, "outputs": np.int32, "base": np.float64}
_DESCRIBED = [f.name for f in fields(Ensemble) if f.name not in ("trees", *_MODEL_ARRAYS)]
# gbviz 0.1.0 saved this note with each LightGBM model whose base score it had left in the trees.
_BASE_IN_TREES = "LightGBM keeps its initial guess inside the first round."


@dataclass(frozen=True)
class _StoredTime:
    timestamp: str


@dataclass(frozen=True)
class _StoredTarget:
    name: str
    classes: tuple[str | int | float | bool | _StoredTime, ...]


def write_model(zip_file: ZipFile, prefix: str, ensemble: Ensemble) -> None:
    """Add entries whose names begin with `prefix`, such as "models/0/"."""
    arrays = {name: getattr(ensemble.trees.nodes, name) for name in _NODE_ARRAYS}
    arrays |= {name: getattr(ensemble, name) for name in _MODEL_ARRAYS}
    arrays["starts"] = ensemble.trees.starts
    if max(array.nbytes for array in arrays.values()) >= MAX_ENTRY_BYTES:
        raise GbvizError("The model is too large to save: one of its arrays passes 2 GB.")
    described = {name: getattr(ensemble, name) for name in _DESCRIBED}
    labels = [_written_label(label) for label in ensemble.target.classes]
    described["target"] = _StoredTarget(ensemble.target.name, tuple(labels))
    zip_file.writestr(prefix + _DESCRIPTION, to_json(described))
    for name, array in arrays.items():
        with zip_file.open(f"{prefix}{name}.npy", "w") as entry:
            np.lib.format.write_array(entry, array, version=(1, 0), allow_pickle=False)


def read_model(zip_file: ZipFile, prefix: str) -> Ensemble:
    """The validated model that `write_model` stored under `prefix`."""

    def arrays(dtypes: dict[str, Any]) -> dict[str, Any]:
        return {name: _read_array(zip_file, f"{prefix}{name}.npy", dtypes[name]) for name in dtypes}

    try:
        _checked_size(zip_file, prefix + _DESCRIPTION)
        described, others = json.loads(zip_file.read(prefix + _DESCRIPTION)), arrays(_MODEL_ARRAYS)
        _add_conventions(described, others["weights"])
        trees = Trees(Nodes(**arrays(_NODE_ARRAYS)), **arrays({"starts": np.int64}))
        ensemble = Ensemble(trees=trees, **others, **_read_description(described))
    except GbvizError:
        raise
    except Exception as error:  # zipfile, zlib, json and numpy each have their own kinds
        raise GbvizError(f"The model is damaged: it cannot be read ({error!r}).") from error
    validate(ensemble)
    ensemble = with_output_named(ensemble)
    if _BASE_IN_TREES in ensemble.notes and len(ensemble.trees) >= ensemble.n_outputs:
        notes = tuple(note for note in ensemble.notes if note != _BASE_IN_TREES)
        return with_base_score(replace(ensemble, notes=notes), first_round_means(ensemble))
    return ensemble


def _written_label(label: Any) -> Any:
    if isinstance(label, pd.Timestamp):
        return _StoredTime(label.isoformat())
    # Classes are matched by their text, so that is all that a rarer type needs to keep.
    return label if isinstance(label, str | int | float | np.number | np.bool_) else str(label)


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


def _read_description(stored: dict[str, Any]) -> dict[str, Any]:
    """The fields of an `Ensemble` other than its arrays."""
    kinds = field_types(Ensemble) | {"target": _StoredTarget}
    described = {
        # Settings that are newer than the file take their defaults.
        name: from_json(kinds[name], stored[name], complete=name != "settings")
        for name in _DESCRIBED
    }
    target = described["target"]
    labels = (
        pd.Timestamp(c.timestamp) if isinstance(c, _StoredTime) else c for c in target.classes
    )
    return described | {"target": Target(target.name, tuple(labels))}


def _add_conventions(stored: dict[str, Any], weights: np.ndarray) -> None:
    """Older projects leave these to be inferred from the weights and the library's name."""
    stored.setdefault("leaves_hold_residuals", bool((weights < 0).any()))
    stored.setdefault("constraints", [])
    stored.setdefault("weight_name", None)
    stored.setdefault("target_transform", None)
    for feature in stored["features"]:
        feature.setdefault("is_offset", False)
        feature.setdefault("only_for_offset", False)
        feature.setdefault("formula", None)
        feature.setdefault("hashes", [])
        feature.setdefault("holds_values", False)
        feature.setdefault("excluded", [])
        feature.setdefault("fill", None)
    if (origin := stored["origin"]) is not None:
        is_xgboost, is_hist = origin["library"] == "XGBoost", origin["description"][:4] == "Hist"
        origin.setdefault(
            "second_order_gain", is_xgboost or is_hist or origin["library"] == "LightGBM"
        )
        origin.setdefault("coded", None)
        for name in ("absent_is_missing", "cover_is_hessian", "offset_replaces_base"):
            origin.setdefault(name, is_xgboost)
        origin.setdefault("settings", [])
        origin.setdefault("check", "")
        origin.setdefault("pipeline", [])
        origin["search"] = _with_defaults(origin.get("search") or _search_of(origin))


def _search_of(origin: dict[str, Any]) -> dict[str, Any]:
    """What an older project knows of the settings that its trees were grown with."""
    listed = Origin("", settings=tuple(map(tuple, origin["settings"])))
    default = origin.pop("default_l2", None)
    l2 = listed.recorded("reg_lambda", "lambda_l2", "l2_regularization")
    return {
        "learning_rate": listed.recorded("learning_rate", "eta"),
        "l2": default if l2 is None and origin["library"] == "gbviz" else l2,
        "l1": listed.recorded("reg_alpha", "lambda_l1"),
        "row_share": listed.recorded("subsample"),
        "column_share": listed.recorded("colsample_bytree", "feature_fraction"),
    }


def _with_defaults(search: dict[str, Any]) -> dict[str, Any]:
    return json.loads(to_json(SearchSettings())) | search

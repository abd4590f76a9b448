"""Models from other libraries, with a package for each. Files are read without the library.

An importer converts its library's node arrays through `assembly`, and records the library's
conventions in `Origin`. To add one, give it a `library.Library` and list that in `LIBRARIES`.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gbviz.io.importers import own
from gbviz.io.importers.catboost import reader as catboost
from gbviz.io.importers.comparison import compare, compare_with_pipeline
from gbviz.io.importers.library import MAX_FILE_BYTES, Library, reason, unsupported
from gbviz.io.importers.lightgbm import reader as lightgbm
from gbviz.io.importers.naming import named_like, with_boolean_levels
from gbviz.io.importers.pipeline import read_pipeline
from gbviz.io.importers.pipeline.wrappers import best_of, taken_apart
from gbviz.io.importers.sklearn import reader as sklearn
from gbviz.io.importers.sklearn import skops
from gbviz.io.importers.sklearn.saved_boosters import as_lightgbm, as_xgboost
from gbviz.io.importers.sklearn.skops import StandIn
from gbviz.io.importers.xgboost import reader as xgboost
from gbviz.model.data.containers import is_sparse
from gbviz.model.data.inputs import as_frame
from gbviz.model.ensemble import Ensemble
from gbviz.model.losses.unscored import with_output_named
from gbviz.model.validation import require, validate
from gbviz.utils.errors import GbvizError

__all__ = ["best_of", "check_against_library", "import_model", "is_model_file", "named_like"]

# scikit-learn comes last, because the others' wrappers derive from its classes.
LIBRARIES = (xgboost.LIBRARY, lightgbm.LIBRARY, catboost.LIBRARY, sklearn.LIBRARY)

# For the Open dialog, beside those of tables. A file itself is known by its first bytes.
MODEL_SUFFIXES = (".json", ".ubj", ".cbm", ".skops", ".model")
_SAVED_BOOSTERS = {"xgboost": as_xgboost, "lightgbm": as_lightgbm}
_HEAD_BYTES = 4096
_PREDICTING = r"_?(raw_)?predict(_proba|_init)?|decision_function"
# A compressed pickle has no signature of its own.
_PICKLE_NAME = r"\.(pkl|pickle|joblib)(\.(z|gz|bz2|xz|lzma|lz4))?$"
_PICKLE_ADVICE = (
    "is a pickle, which gbviz never opens because it can run code. If you trust it, convert it: "
    "import joblib; model = joblib.load({path!r}); then "
    "model.save_model('model.json') for XGBoost, "
    "model.booster_.save_model('model.txt') for LightGBM, "
    "model.save_model('model.json', format='json') for CatBoost, or "
    "import skops.io; skops.io.dump(model, 'model.skops') for scikit-learn."
)
# Files that hold a model in a form that cannot be read, with the way to one that can.
_ADVICE = {
    rb"\x80[\x02-\x05]": _PICKLE_ADVICE,
    rb"binf": "is in XGBoost's old binary format. Convert it with XGBoost 3.0 or older: "
    "import xgboost; xgboost.Booster(model_file={path!r}).save_model('model.json')",
    rb'\s*\[\s*\{\s*"nodeid"|booster\[0\]:': "is an XGBoost dump, which lacks the base score and "
    "the objective. Save the model with model.save_model('model.json').",
    rb'\s*\{\s*"name":\s*"tree"': "is a LightGBM dump. "
    "Save the model with booster.save_model('model.txt').",
}


def import_model(source: Any, X: Any = None) -> Ensemble:
    """The exact equal of a fitted model, or of the model in a file.

    Pass the data as `X` when there is some: it supplies the names of columns and categories
    that the library did not keep. A model that cannot be exact without them is refused.
    """
    table = None if X is None or is_sparse(X) else as_frame(X)
    if not isinstance(source, str | os.PathLike):
        with _failing_as(f"This {type(source).__name__} cannot be read"):
            ensemble = _read_fitted(source, X, table)
    else:
        library, data = _open(Path(source))
        with _failing_as(f"The {library.name} model is damaged"):
            if library is sklearn.LIBRARY:
                ensemble = _read_fitted(skops.decode(data), X, table)
            else:
                ensemble = _finished(library.read_file(data, table), table)
    return named_like(ensemble, X.columns) if isinstance(X, pd.DataFrame) else ensemble


@contextmanager
def _failing_as(failure: str) -> Iterator[None]:
    try:
        with np.errstate(all="ignore"):
            yield
    except GbvizError:
        raise
    except Exception as error:  # a damaged file can break any step of reading it, in any way
        raise GbvizError(f"{failure} ({type(error).__name__}: {reason(error)}).") from error


def _read_fitted(source: Any, X: Any, table: pd.DataFrame | None) -> Ensemble:
    """A live model or a skops file's stand-in, with any pipeline or search around it."""
    parts = taken_apart(source)
    for wrapper in parts.wrappers:
        _refuse_own_predictions(wrapper)
    if not parts.wrappers:
        return _read_model(parts.model, table)
    ensemble = _finished(read_pipeline(parts, X, table, _read_model), table)
    if X is None or isinstance(source, StandIn):
        return ensemble
    assert ensemble.origin is not None
    check = compare_with_pipeline(_library_of(parts.model), parts, ensemble, X)
    return replace(ensemble, origin=replace(ensemble.origin, check=check))


def _read_model(model: Any, table: pd.DataFrame | None) -> Ensemble:
    library = _library_of(model)
    if not isinstance(model, StandIn):
        _refuse_own_predictions(model)
    elif library is catboost.LIBRARY:
        return _finished(library.read_file(vars(model)["__model"], table), table)
    elif library.package in _SAVED_BOOSTERS:
        model = _SAVED_BOOSTERS[library.package](model)
    return _finished(library.read_object(model, table), table)


def _finished(ensemble: Ensemble, table: pd.DataFrame | None) -> Ensemble:
    validate(ensemble)
    numbers = np.r_[ensemble.base, ensemble.weights, ensemble.link_scale]
    require(np.isfinite(numbers).all(), "a score or weight is not a number")
    return with_output_named(with_boolean_levels(ensemble, table))


def is_model_file(path: str | os.PathLike[str]) -> bool:
    """Whether the file begins like another library's model, even one that will be refused."""
    try:
        return _identify(Path(path)) is not None
    except OSError:
        return False


def check_against_library(model: Any, ensemble: Ensemble, X: Any) -> str:
    """Compare leaves and predictions with the live model's own, and say how they agree."""
    parts = taken_apart(model)
    if not parts.wrappers:
        return compare(_library_of(parts.model), parts.model, ensemble, X)
    assert ensemble.origin is not None  # a pipeline that was read with rows is checked already
    return ensemble.origin.check or compare_with_pipeline(
        _library_of(parts.model), parts, ensemble, X
    )


def _identify(path: Path) -> Library | str | None:
    """The library that reads the file, or advice on converting it."""
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    readers: dict[bytes, Library | str] = {library.signature: library for library in LIBRARIES}
    for signature, reader in (_ADVICE | readers).items():
        if re.match(signature, head, re.DOTALL):
            return reader
    return _PICKLE_ADVICE if re.search(_PICKLE_NAME, path.name, re.IGNORECASE) else None


def _open(path: Path) -> tuple[Library, bytes]:
    try:
        reader = _identify(path)
        if reader is None:
            *others, last = (library.name for library in LIBRARIES)
            raise GbvizError(f"{path.name} is not a model from {', '.join(others)} or {last}.")
        if isinstance(reader, str):
            raise GbvizError(f"{path.name} {reader.format(path=str(path))}")
        if path.stat().st_size > MAX_FILE_BYTES:
            raise GbvizError(f"{path.name} is too large: a model file may have up to 2 GB.")
        return reader, path.read_bytes()
    except OSError as error:
        raise GbvizError(f"Cannot open {path}: {error.strerror}.") from error


def _library_of(model: Any) -> Library:
    if isinstance(model, StandIn):  # scikit-learn's reader says what is wrong with any other
        found = (
            each for each in (*LIBRARIES, own.LIBRARY) if each.package == _package(type(model))
        )
        return next(found, sklearn.LIBRARY)
    if hasattr(type(model), "__gbviz_model__"):
        return own.LIBRARY
    packages = set(map(_package, type(model).__mro__))
    for library in LIBRARIES:
        if library.package in packages:
            return library
    raise GbvizError(
        f"Expected a fitted tree model or a file's path, not a {type(model).__name__}."
    )


def _package(kind: type) -> str:
    return kind.__module__.partition(".")[0]


def _refuse_own_predictions(model: Any) -> None:
    """A subclass that replaces a predicting method of the library may answer anything."""
    packages, bases = {library.package for library in LIBRARIES}, type(model).__mro__
    theirs = [base for base in bases if _package(base) in packages]
    methods = {name for base in theirs for name in vars(base) if re.fullmatch(_PREDICTING, name)}
    for name in sorted(methods):
        owner = next(base for base in bases if name in vars(base))
        # scikit-learn leaves a bound copy of its own method on a model that stopped early.
        bound = vars(model).get(name)
        is_replaced = (
            bound is not None and getattr(bound, "__func__", None) is not vars(owner)[name]
        )
        if owner not in theirs or is_replaced:
            raise unsupported(f"this {type(model).__name__}'s own {name} method")

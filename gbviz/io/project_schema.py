"""Turning JSON back into dataclasses, checked against their annotations."""

from collections.abc import Mapping
from dataclasses import is_dataclass
from enum import Enum
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints


def restore(kind: Any, value: Any) -> Any:
    """`value` as the annotation `kind` describes it, or a `TypeError`."""
    origin, parts = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        return _restore_any_of(parts, value)
    if origin is tuple and isinstance(value, list):
        kinds = parts[:1] * len(value) if ... in parts else parts
        if len(kinds) == len(value):
            return tuple(map(restore, kinds, value))
    elif origin in (dict, Mapping) and isinstance(value, dict):
        return {key: restore(parts[1], item) for key, item in value.items()}
    elif isinstance(kind, type) and is_dataclass(kind) and isinstance(value, dict):
        hints = get_type_hints(kind)
        if value.keys() <= hints.keys():
            return kind(**{name: restore(hints[name], item) for name, item in value.items()})
    elif isinstance(kind, type) and issubclass(kind, Enum):
        return kind(value)
    elif type(value) in {Any: (str, int, float, bool), float: (float, int)}.get(kind, (kind,)):
        return value
    raise TypeError(f"expected {getattr(kind, '__name__', kind)}, found {value!r:.40}")


def _restore_any_of(kinds: tuple[Any, ...], value: Any) -> Any:
    *others, last = (kind for kind in kinds if kind is not NoneType or value is None)
    for kind in others:
        try:
            return restore(kind, value)
        except TypeError:
            continue
    return restore(last, value)

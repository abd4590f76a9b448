"""The one reader from JSON or TOML values to dataclasses, checked against their annotations."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, is_dataclass
from enum import Enum
from functools import cache
from itertools import repeat
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

import numpy as np


def from_json(kind: Any, value: Any, complete: bool = False) -> Any:
    """`value` as the annotation `kind` describes it, or a `TypeError`.

    A field that is absent takes its default, unless dataclasses must be `complete`.
    """
    origin, parts = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        return _any_of(parts, value, complete)
    if origin is tuple and isinstance(value, list):
        kinds = parts[:1] * len(value) if ... in parts else parts
        if len(kinds) == len(value):
            return tuple(map(from_json, kinds, value, repeat(complete)))
    elif origin in (dict, Mapping) and isinstance(value, dict):
        return {key: from_json(parts[1], item, complete) for key, item in value.items()}
    elif isinstance(kind, type) and is_dataclass(kind) and isinstance(value, dict):
        hints = field_types(kind)
        if value.keys() == hints.keys() or (not complete and value.keys() < hints.keys()):
            return kind(**{name: from_json(hints[name], v, complete) for name, v in value.items()})
    elif isinstance(kind, type) and issubclass(kind, Enum):
        return kind(value)
    elif type(value) in {Any: (str, int, float, bool), float: (float, int)}.get(kind, (kind,)):
        return value
    raise TypeError(f"expected {getattr(kind, '__name__', kind)}, found {value!r:.40}")


@cache
def field_types(kind: type) -> dict[str, Any]:
    """A dataclass's annotations, by field."""
    return get_type_hints(kind)


def to_json(value: Any) -> str:
    """JSON text for plain values, dataclasses and numpy's numbers and arrays."""
    return json.dumps(value, default=_plain)


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    return asdict(value) if hasattr(value, "__dataclass_fields__") else str(value)


def _any_of(kinds: tuple[Any, ...], value: Any, complete: bool) -> Any:
    *others, last = (kind for kind in kinds if kind is not NoneType or value is None)
    for kind in others:
        with suppress(TypeError):
            return from_json(kind, value, complete)
    return from_json(last, value, complete)

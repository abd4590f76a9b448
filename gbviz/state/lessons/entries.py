"""The keys of a table in a lesson file, checked against the dataclass that they fill."""

from collections.abc import Collection
from typing import Any

from gbviz.utils.errors import GbvizError
from gbviz.utils.typed_json import field_types, from_json


def check_entry(kind: type, entry: Any, what: str, apart: Collection[str] = ()) -> None:
    """`what` names the table in messages. The keys `apart` are left to their own readers."""
    if not isinstance(entry, dict):
        raise GbvizError(f"{what} is a table of keys, not {entry!r:.60}.")
    kinds = field_types(kind)
    for key, value in entry.items():
        if key not in kinds:
            raise GbvizError(f"{key!r} is not one of {', '.join(kinds)}.")
        try:
            is_allowed = (
                key in apart or not isinstance(from_json(kinds[key], value), int) or value >= 0
            )
        except TypeError:
            is_allowed = False
        if not is_allowed:
            raise GbvizError(f"{key} cannot be {value!r:.200}.")

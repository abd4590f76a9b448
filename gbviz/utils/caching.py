"""Remembering what was worked out from an immutable object, for as long as that object lives."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar
from weakref import WeakKeyDictionary

Owner = TypeVar("Owner")
Value = TypeVar("Value")


def cached_per_object(function: Callable[[Owner], Value]) -> Callable[[Owner], Value]:
    """As `functools.cached_property`, for a function. Its result must not refer to its argument."""
    known: WeakKeyDictionary[Owner, Value] = WeakKeyDictionary()

    @wraps(function)
    def cached(owner: Owner) -> Value:
        if (value := known.get(owner)) is None:
            value = known[owner] = function(owner)
        return value

    return cached

"""Remembering what was worked out from an immutable object, for as long as that object lives."""

from collections.abc import Callable
from functools import wraps
from weakref import WeakKeyDictionary


def cached_per_object[Owner, Value](function: Callable[[Owner], Value]) -> Callable[[Owner], Value]:
    """As `functools.cached_property`, for a function. Its result must not refer to its argument."""
    known: WeakKeyDictionary[Owner, Value] = WeakKeyDictionary()

    @wraps(function)
    def cached(owner: Owner) -> Value:
        if (value := known.get(owner)) is None:
            value = known[owner] = function(owner)
        return value

    return cached

"""Keeps an error in an event handler from breaking off other work.

PySide raises a handler's error inside whatever call caused the event, such as `show` or `render`.
A guarded handler reports its error as a slot does, through `sys.excepthook`.
"""

import sys
from collections.abc import Callable
from functools import wraps
from typing import Any

from PySide6.QtWidgets import QWidget


def guarded(handler: Callable[..., None]) -> Callable[..., None]:
    @wraps(handler)
    def reporting(*args: Any) -> None:
        try:
            handler(*args)
        except Exception as error:
            sys.excepthook(type(error), error, error.__traceback__)

    return reporting


def guard_widgets(base: type = QWidget) -> None:
    """Guard the `...Event` methods of all our widget classes that have been imported."""
    kinds: list[type] = base.__subclasses__()
    for kind in kinds:
        if kind.__module__.startswith("gbviz."):
            for name, handler in list(vars(kind).items()):
                if name.endswith("Event") and not hasattr(handler, "__wrapped__"):
                    setattr(kind, name, guarded(handler))
        guard_widgets(kind)

"""Read-only arrays, which are all that kernels and frozen dataclasses take."""

from dataclasses import fields
from typing import Any

import numpy as np


def frozen(values: Any, dtype: Any = np.float64) -> np.ndarray:
    """A read-only, C-ordered view. Kernels take only these, so each compiles once."""
    view = np.ascontiguousarray(values, dtype=dtype).view()
    view.flags.writeable = False
    return view


def by_constructor(instance: Any) -> tuple[type, tuple[Any, ...]]:
    """A `__reduce__` for dataclasses that freeze their arrays, which pickle hands back writable.

    Without it, a process that is sent a model would compile every kernel a second time.
    """
    return type(instance), tuple(getattr(instance, field.name) for field in fields(instance))

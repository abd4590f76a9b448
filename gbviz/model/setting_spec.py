"""What one setting may hold, and how it is written as text."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from numbers import Integral, Real
from typing import Any

import numpy as np

from gbviz.model.data.features import category_name
from gbviz.model.data.target import Task
from gbviz.utils.errors import GbvizError

_PAIR = re.compile(r"\s*(.+?)\s*[=:]\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*(?:,|$)")


@dataclass(frozen=True)
class SettingSpec:
    name: str
    label: str
    help: str
    number: type | None = None  # int or float, if numbers are allowed
    limits: tuple[float, float] = (0, 0)
    shares: bool = False  # a float in (0, 1] is allowed beside whole numbers
    each: str = ""  # "feature" or "class", if it holds (name, number) pairs and not one number
    words: Mapping[Any, str] = field(default_factory=dict)  # other allowed values, with labels
    slider: tuple[float, float] | None = None  # the range worth dragging through
    basic: bool = False  # shown without opening "More settings"
    methods: tuple[str, ...] = ()  # empty for all
    tasks: tuple[Task, ...] = tuple(Task)
    needs: tuple[str, tuple[Any, ...]] | None = None  # another setting, and the values it must have

    def serves(self, method: str, task: Task) -> bool:
        return task in self.tasks and (not self.methods or method in self.methods)

    def checked(self, value: Any) -> Any:
        """The value as a plain Python object, or an error that says what is allowed."""
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, str | bool | None):
            if value in self.words:
                return value
        elif self.each:
            if isinstance(value, Mapping) or _are_pairs(value):
                return self._checked_pairs(dict(value))
        elif self.number is not None and isinstance(value, Real):
            number = float(value)
            if self.shares and not isinstance(value, Integral) and 0 < number <= 1:
                return number
            if self.limits[0] <= number <= self.limits[1] and self.number(number) == number:
                return self.number(number)
        raise GbvizError(f"{self.label} ({self.name}) must be {self.allowed}, not {value!r}.")

    def _checked_pairs(self, numbers: dict[Any, Any]) -> Any:
        """Sorted by name, and without zeros, so that the same choice always compares equal."""
        one = replace(self, each="", words={})
        pairs = {
            category_name(name): replace(one, name=f"{self.name}[{name!r}]").checked(number)
            for name, number in numbers.items()
        }
        return tuple(sorted(pair for pair in pairs.items() if pair[1])) or None

    def parse(self, text: str) -> Any:
        """A value from a field or a command line."""
        text = text.strip()
        for value, label in self.words.items():
            if text.lower() in (str(value).lower(), label.lower()):
                return value
        if self.each:
            pairs = {name: float(number) for name, number in _PAIR.findall(text)}
            return self.checked(text if _PAIR.sub("", text) else pairs)
        try:
            number = int(text) if text.isdecimal() else float(text)
        except ValueError:
            return self.checked(text)
        return self.checked(number)

    def text(self, value: Any) -> str:
        if isinstance(value, tuple):
            return ", ".join(f"{name}={category_name(number)}" for name, number in value)
        return self.words[value] if isinstance(value, str | bool | None) else str(value)

    @property
    def allowed(self) -> str:
        options = []
        if self.number is int:
            options.append("a whole number from {:,} to {:,}".format(*self.limits))
        if self.number is float:
            options.append("a number from {:g} to {:g}".format(*self.limits))
        if self.each:
            options = [f"{self.each}=number pairs, each with {options[0]}"]
        if self.shares:
            options.append("a share up to 1.0")
        *others, last = options + [repr(word) for word in self.words]
        return f"{', '.join(others)} or {last}" if others else last


def _are_pairs(value: Any) -> bool:
    return isinstance(value, tuple | list) and all(
        isinstance(pair, tuple | list) and len(pair) == 2 for pair in value
    )

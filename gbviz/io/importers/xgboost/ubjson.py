"""Universal Binary JSON as XGBoost writes it, with arrays of numbers left in place as numpy's."""

import struct
from typing import Any

import numpy as np

_NUMBERS = {"i": ">b", "U": ">B", "I": ">h", "l": ">i", "L": ">q", "d": ">f", "D": ">d"}
_CONSTANTS = {"Z": None, "T": True, "F": False}


def decode(data: bytes) -> Any:
    return _Reader(data).value()


class _Reader:
    def __init__(self, data: bytes) -> None:
        self._data, self._position = memoryview(data), 0

    def value(self) -> Any:
        marker = self._marker()
        if marker == "{":
            members = {}
            while not self._skip("}"):
                key = self._text()
                members[key] = self.value()
            return members
        if marker == "[":
            return self._array()
        if marker == "S":
            return self._text()
        return _CONSTANTS[marker] if marker in _CONSTANTS else self._number(marker)

    def _array(self) -> Any:
        dtype = np.dtype(_NUMBERS[self._marker()]) if self._skip("$") else None
        if not self._skip("#"):
            raise ValueError("an array has no length")
        count = self._number(self._marker())
        if dtype is None:
            return [self.value() for _ in range(count)]
        return np.frombuffer(self._take(count * dtype.itemsize), dtype)

    def _text(self) -> str:
        return str(self._take(self._number(self._marker())), "utf-8")

    def _number(self, marker: str) -> Any:
        layout = _NUMBERS[marker]
        return struct.unpack(layout, self._take(struct.calcsize(layout)))[0]

    def _marker(self) -> str:
        self._position += 1
        return chr(self._data[self._position - 1])

    def _skip(self, marker: str) -> bool:
        found = self._data[self._position] == ord(marker)
        self._position += found
        return found

    def _take(self, size: int) -> memoryview:
        start, self._position = self._position, self._position + size
        if not start <= self._position <= len(self._data):
            raise ValueError("the file ends too soon")
        return self._data[start : self._position]

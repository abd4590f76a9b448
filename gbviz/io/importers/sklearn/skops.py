"""Reading the data in a skops file, without importing or running anything that it names.

skops's own loader rebuilds scikit-learn's objects, which fails unless the installed version is
close to the one that wrote the file. Only their attributes are needed here.
"""

import io
import json
from typing import Any
from zipfile import ZipFile

import numpy as np

from gbviz.io.importers.library import MAX_FILE_BYTES
from gbviz.utils.errors import GbvizError


class StandIn:
    """The base of the classes that stand in for those that a file names, and for its functions."""


def decode(data: bytes) -> Any:
    """Objects come as stand-ins with their class's name and module, and their attributes."""
    with ZipFile(io.BytesIO(data)) as archive:
        reader = _Reader(archive)
        return reader.value(json.loads(reader.entry("schema.json")))


class _Reader:
    def __init__(self, archive: ZipFile) -> None:
        self._archive, self._unpacked = archive, 0
        self._classes: dict[tuple[str, str], type] = {}

    def entry(self, name: str) -> bytes:
        size = self._archive.getinfo(name).file_size
        self._unpacked += size
        if self._unpacked > MAX_FILE_BYTES:
            raise GbvizError("The skops file is too large: it may hold up to 2 GB, unpacked.")
        with self._archive.open(name) as entry:
            return entry.read(size)

    def value(self, node: dict[str, Any]) -> Any:
        loader, content = node["__loader__"], node.get("content")
        if loader == "JsonNode":
            return json.loads(node["content"])
        if loader in ("ListNode", "TupleNode"):
            return [self.value(item) for item in node["content"]]
        if loader == "DictNode":
            return {key: self.value(item) for key, item in node["content"].items()}
        if loader == "NdArrayNode" and node["type"] == "json":
            return np.fromiter(map(self.value, node["content"]), object)  # rows stay lists
        if loader == "NdArrayNode":
            return np.lib.format.read_array(io.BytesIO(self.entry(node["file"])))[()]
        if loader in ("BytesNode", "BytearrayNode"):
            return self.entry(node["file"])
        if node["__class__"] == "NAType":
            return np.nan
        module, name = node["__module__"], node["__class__"]
        if (module, name) not in self._classes:
            self._classes[module, name] = type(name, (StandIn,), {"__module__": module})
        stand_in = self._classes[module, name]()
        if loader in ("ObjectNode", "TreeNode") and content and content["__loader__"] == "DictNode":
            vars(stand_in).update(self.value(content))
        elif loader == "ConstructorFromReduceNode":
            stand_in.arguments = self.value(node["content"])
        return stand_in

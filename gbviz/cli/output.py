"""The file that a command writes, and what it may replace without `--force`."""

import argparse
import os
import re
from pathlib import Path

from gbviz.io.atomic import Destination
from gbviz.io.builtin import BUILTINS
from gbviz.io.exporters import is_exported_model
from gbviz.io.project import container
from gbviz.io.project.model_file import is_saved_model
from gbviz.state.editing.rows import is_made_by_hand
from gbviz.state.files.importing import PASTED
from gbviz.utils.errors import GbvizError

# By suffix: what a file of that kind is called, and how it begins.
_KINDS = {
    ".png": ("a PNG picture", rb"\x89PNG"),
    ".gif": ("a GIF", rb"GIF8"),
    ".pdf": ("a PDF", rb"%PDF"),
    ".svg": ("an SVG picture", rb"(<\?xml[^>]*>\s*)?(<![^>]*>\s*)*<svg"),
    ".txt": ("a tree's rules", rb"# Tree \d"),
}
_BEGINNING_BYTES = 1024
EXPORTED_MODEL = "model"  # in the place of a suffix, since a tree's rules are a .txt too


def add_force_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--force",
        action="store_true",
        help="replace a file of another kind, or a project that holds work; never an input",
    )


def checked_destination(
    arguments: argparse.Namespace, path: Path, suffix: str, *inputs: str | None
) -> Destination:
    """Where a command may write.

    For a file of the kind that `suffix` stands for. It is checked now, before any long work.
    """

    def check_existing(path: Path) -> None:
        if reason := _reason_to_keep(path, suffix):
            raise GbvizError(f"{path} {reason}. Choose another name, or add --force to replace it.")

    names = (name for name in inputs if name and (name not in BUILTINS or Path(name).exists()))
    files = tuple(Path(os.path.expanduser(name)) for name in names)  # noqa: PTH111
    destination = Destination(path, files, None, None if arguments.force else check_existing)
    destination.check()
    return destination


def _is_made_in_the_window(name: str) -> bool:
    """Then the project may hold the only copy."""
    return name == PASTED or is_made_by_hand(name)


def _reason_to_keep(path: Path, suffix: str) -> str:
    if suffix == container.SUFFIX and is_saved_model(path):
        return "is a saved model"
    if suffix == container.SUFFIX:
        try:
            with container.reading(path) as (_, manifest):
                work = {"pinned runs": manifest["pins"], "edits": manifest["document"]["edits"]}
                names = (source["name"] for source in manifest["sources"])
                work["pasted or painted data"] = any(map(_is_made_in_the_window, names))
        except GbvizError:
            return "exists, and is not a project that this gbviz can read"
        listed = " and ".join(name for name, items in work.items() if items)
        return listed and f"is a project with {listed}"
    if suffix == EXPORTED_MODEL:
        return "" if is_exported_model(path) else "exists, and is not a model that gbviz exported"
    noun, beginning = _KINDS[suffix]
    with path.open("rb") as file:
        is_same_kind = re.match(beginning, file.read(_BEGINNING_BYTES))
    return "" if is_same_kind else f"exists, and is not {noun}"

"""The one route to `data/` and `assets/`."""

from pathlib import Path

_PACKAGE = Path(__file__).parent


def resource(folder: str, name: str) -> Path:
    """A wheel holds the folders inside the package; a checkout holds them beside it."""
    root = _PACKAGE if (_PACKAGE / folder).is_dir() else _PACKAGE.parent
    return root / folder / name

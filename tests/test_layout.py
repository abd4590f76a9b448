"""The rules of docs/architecture.md that import-linter cannot hold."""

import ast
import re
from collections import Counter
from pathlib import Path
from typing import get_type_hints

import gbviz
from gbviz.state.focus import Focus, FocusChanges

PACKAGE = Path(gbviz.__file__).parent
FILES = sorted(PACKAGE.rglob("*.py"))
MOST_MODULES = 13


def parsed(file):
    return ast.parse(file.read_text(encoding="utf-8"))


def classes_in(file):
    return [node.name for node in parsed(file).body if isinstance(node, ast.ClassDef)]


def test_every_folder_is_small_and_says_what_belongs_in_it():
    sizes = Counter(file.parent for file in FILES if file.stem != "__init__")
    assert [folder for folder, size in sizes.items() if size > MOST_MODULES] == []
    assert [f for f in sizes if not ast.get_docstring(parsed(f / "__init__.py"))] == []


def test_no_two_public_classes_share_a_name():
    names = Counter(name for file in FILES for name in classes_in(file) if name[0] != "_")
    assert [name for name, count in names.items() if count > 1] == []


def test_no_package_of_the_window_has_classes_in_its_init():
    assert [file for file in (PACKAGE / "gui").rglob("__init__.py") if classes_in(file)] == []


def test_views_ask_the_display_and_not_the_model():
    particulars = re.compile(
        r"target\.(class|task)|\.is_additive|\bCombine\b|\.origin\b|\.n_outputs"
        r"|model\.(link|loss|settings|combine|weights)|\.window\(\)"
    )
    found = [
        (file.name, match[0])
        for file in (PACKAGE / "gui" / "views").rglob("*.py")
        for match in particulars.finditer(file.read_text(encoding="utf-8"))
        if not match.string[: match.start()].endswith("gbviz.")
    ]
    assert found == []


def test_look_takes_exactly_the_fields_of_a_focus():
    assert get_type_hints(FocusChanges) == get_type_hints(Focus)


def test_a_model_shows_only_what_users_need():
    public = {name for name in vars(gbviz.Ensemble) if not name.startswith("_")}
    methods = {name for name in public if callable(getattr(gbviz.Ensemble, name))}
    assert methods == {
        "predict",
        "predict_proba",
        "predict_raw",
        "apply",
        "trace",
        "at_stage",
        "save",
    }

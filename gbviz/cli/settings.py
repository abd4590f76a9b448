"""Command-line flags for the training settings, derived from their declarations."""

import argparse
from dataclasses import replace
from typing import Any

from gbviz.model.settings import SPECS, Settings
from gbviz.state.document import Document
from gbviz.state.fitting_settings import with_method


def add_setting_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("settings")
    for name, spec in SPECS.items():
        switch: dict[str, Any] = {"nargs": "?", "const": "on"} if True in spec.words else {}
        allowed = "on or off" if switch else spec.allowed
        help_text = f"{spec.help} ({allowed})"
        value = f"{spec.each.upper()}=N,..." if spec.each else "V"
        group.add_argument(f"--{name.replace('_', '-')}", metavar=value, help=help_text, **switch)


def chosen_settings(arguments: argparse.Namespace) -> dict[str, Any]:
    """The settings that were given as flags, for `Settings.of`."""
    given = {name: getattr(arguments, name) for name in SPECS}
    return {name: SPECS[name].parse(text) for name, text in given.items() if text is not None}


def overruled(document: Document, chosen: dict[str, Any]) -> Document:
    """A project's own settings stand where no flag overrules them, unless the method changes."""
    settings, task = document.settings, document.task
    if chosen.get("method", settings.method) != settings.method:
        settings = with_method(settings, chosen["method"], task)
    chosen = {"method": settings.method, **settings.changed_from_defaults(task), **chosen}
    return replace(document, settings=Settings.of(task, **chosen))

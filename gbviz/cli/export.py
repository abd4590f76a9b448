"""Draw a view or the window into a file, or write the model for LightGBM or XGBoost."""

import argparse
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from PySide6.QtCore import QCoreApplication, QEvent

from gbviz.cli.model_export import write_model
from gbviz.cli.output import EXPORTED_MODEL, add_force_flag, checked_destination
from gbviz.cli.settings import add_setting_flags, chosen_settings, overruled
from gbviz.cli.tables import add_table_flags, naming_flags, open_with_flags
from gbviz.gui import theme
from gbviz.gui.app import ProcessGuard, application
from gbviz.gui.figures.animation import (
    DEFAULT_SPEED,
    FASTEST,
    SLOWEST,
    animation_stages,
    recording_animation,
)
from gbviz.gui.figures.figure import FORMATS, Figure, default_scale, keep_off_screen
from gbviz.gui.figures.gif import GifEncoder
from gbviz.gui.lessons.cues import CUES, check_cue
from gbviz.gui.main_window import MainWindow
from gbviz.gui.tabs import TABS
from gbviz.io.atomic import atomic_write
from gbviz.io.exporters import MODEL_FORMATS
from gbviz.state.document import Document
from gbviz.state.run import finished_run
from gbviz.state.snapshot import Snapshot
from gbviz.text.rule_listing import rule_listing
from gbviz.utils.errors import GbvizError

_RULES = ".txt"
_VIEWS = ("window", *(name for tab in TABS.values() for name in tab.views))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add, tabs = parser.add_argument, [name.lower() for name in TABS]
    add("file", nargs="?", default="demo", metavar="FILE", help="data, a model or a project")
    add("--data", metavar="FILE", help="rows for an imported model")
    add("--view", choices=_VIEWS, default="window", metavar="NAME", help=", ".join(_VIEWS))
    add("--tab", type=str.lower, choices=tabs, metavar="NAME", help=", ".join(tabs))
    add("--stage", type=int, metavar="K", help="rounds added so far; the last by default")
    add("--stages", type=_stages, metavar="A:B[:STEP]", help="a GIF's frames, both ends included")
    add("--fps", type=float, help=f"a GIF's frames a second; {DEFAULT_SPEED} by default")
    add("--row", type=int, metavar="R", help="the row to follow; test rows follow training rows")
    add("--node", type=int, metavar="N", help="the node to choose in the stage's tree")
    add("--cue", nargs="+", action="append", default=[], metavar="WORD",
        help=f"what the view should show, and its arguments: {', '.join(CUES)}")  # fmt: skip
    add("--size", type=_size, metavar="WxH", help="of the layout; as on screen by default")
    add("--scale", type=float, help="pixels per unit of size; 2 for PNG and 1 for GIF by default")
    add("--theme", choices=("light", "dark"), default="light")
    add("-o", "--output", type=Path, required=True, metavar="OUT",
        help=f"ends in {', '.join(FORMATS)} for a figure, .txt for LightGBM or .json for XGBoost; "
             f"with --view tree, {_RULES} is the tree as rules")  # fmt: skip
    add("--raw", action="store_true", help="write a model that predicts the score before the link")
    add_force_flag(parser)
    add_table_flags(parser)
    add_setting_flags(parser)


def run(arguments: argparse.Namespace) -> None:
    suffix = arguments.output.suffix.lower()
    is_model = suffix in MODEL_FORMATS and (suffix, arguments.view) != (_RULES, "tree")
    _check_flags(arguments, suffix, is_model)
    inputs = arguments.file, arguments.data, arguments.test
    kind = EXPORTED_MODEL if is_model else suffix
    destination = checked_destination(arguments, arguments.output, kind, *inputs)
    opened = open_with_flags(arguments, arguments.file, arguments.data)
    document = _with_settings(opened.document, arguments)
    model = opened.model if document == opened.document else None
    notes = [f"{opened.warning} {opened.message}".strip()]
    if is_model:
        model = model or finished_run(document).model
        notes += write_model(destination, document, model, arguments.stage, arguments.raw)
    else:
        with atomic_write(destination, document.files) as file, _hidden_window(document) as window:
            window.controller.restyle(theme.DARK if arguments.theme == "dark" else theme.LIGHT, 1.0)
            window.session.open(document, model, opened.focus if model else None)
            file.write(_content(window, arguments, suffix))
    for note in filter(None, notes):
        print("note:", naming_flags(note), file=sys.stderr)


def _stages(text: str) -> tuple[int, int, int | None]:
    if not (found := re.fullmatch(r"(\d{1,9}):(\d{1,9})(?::(\d{1,9}))?", text)):
        raise argparse.ArgumentTypeError(f"write it as 0:50 or 0:200:5, not {text!r}")
    return int(found[1]), int(found[2]), int(found[3]) if found[3] else None


def _size(text: str) -> tuple[int, int]:
    if not (found := re.fullmatch(r"(\d{1,9})[xX×](\d{1,9})", text)):
        raise argparse.ArgumentTypeError(f"write it as 800x600, not {text!r}")
    return int(found[1]), int(found[2])


def _check_flags(arguments: argparse.Namespace, suffix: str, is_model: bool) -> None:
    if suffix not in (*FORMATS, *MODEL_FORMATS):
        raise GbvizError(f"The output must end in {', '.join(FORMATS)}, .txt or .json.")
    if suffix == _RULES and arguments.view not in ("tree", "window"):
        raise GbvizError("Only a tree can be written as rules; add --view tree.")
    if arguments.raw and not is_model:
        raise GbvizError("--raw is for a model, in .txt or .json.")
    chosen = vars(arguments) | {"view": arguments.view != "window" or None}
    for flag in ("view", "tab", "row", "node", "cue", "size") if is_model else ():
        if chosen[flag] not in (None, []):
            raise GbvizError(f"--{flag} is for a figure, and {suffix} is a model.")
    for flag, fits, needs in (
        ("tab", arguments.view == "window", "--view window"),
        ("stages", suffix == ".gif", "a GIF"),
        ("fps", suffix == ".gif", "a GIF"),
        ("stage", suffix != ".gif", "a still figure; a GIF takes --stages"),
        ("node", suffix != ".gif", "a still figure"),
        ("scale", suffix in (".png", ".gif"), "a PNG or a GIF"),
    ):
        if getattr(arguments, flag) is not None and not fits:
            raise GbvizError(f"--{flag} is for {needs}.")
    for name, *words in arguments.cue:
        takes_any = arguments.view == "window" and name in CUES
        check_cue(CUES[name].view if takes_any else arguments.view, name, *words)
    if arguments.fps is not None and not SLOWEST <= arguments.fps <= FASTEST:
        raise GbvizError(f"--fps must be from {SLOWEST} to {FASTEST}, not {arguments.fps:g}.")


def _with_settings(document: Document, arguments: argparse.Namespace) -> Document:
    if not (chosen := chosen_settings(arguments)):
        return document
    if document.imported is not None:
        raise GbvizError("Training settings do not apply to an imported model.")
    return overruled(document, chosen)


@contextmanager
def _hidden_window(document: Document) -> Iterator[MainWindow]:
    """Whatever the window would report as a problem is raised at the end."""
    application(offscreen=True)
    window = MainWindow(document)
    problems: list[str] = []
    process_guard = ProcessGuard(window)
    window.controller.announced.connect(lambda text, problem: problems.extend([text] * problem))
    window.controller.playback.animated = False
    window.session.jobs.keep_full_priority()
    keep_off_screen(window)
    try:
        yield window
    except GbvizError as error:
        problems.append(str(error))
    finally:
        window.may_close = lambda: True
        window.close()
        has_crashed = process_guard.dialog is not None
        window.deleteLater()
        QCoreApplication.sendPostedEvents(window, QEvent.Type.DeferredDelete)
    if problems or has_crashed:
        raise GbvizError(problems[0] if problems else "The figure could not be drawn.")


def _content(window: MainWindow, arguments: argparse.Namespace, suffix: str) -> bytes:
    snapshot = _look(window, arguments)
    if suffix == _RULES:
        if snapshot.tree_index is None:
            raise GbvizError("There is no tree at stage 0.")
        return rule_listing(snapshot.model, snapshot.tree_index, flipped=snapshot.sign < 0).encode()
    view = None if arguments.view == "window" else window.view(arguments.view)
    window.show()
    window.controller.settle()
    # The tuning view is an empty grid until it has swept.
    for name, *words in arguments.cue or [["sweep"]] * (arguments.view == "tuning"):
        CUES[name].act(window.view(CUES[name].view), *words)
        window.controller.settle()
    for _ in range(2):  # tables fit their columns only after their first layout
        window.controller.settle()
    scale = default_scale(suffix) if arguments.scale is None else arguments.scale
    figure = Figure.of(window, view, arguments.size, scale)
    if suffix == ".gif":
        last = snapshot.history.last_stage
        first, stop, step = arguments.stages or (0, last, None)
        stages = animation_stages(first, stop, step, last)
        return _animation(window, figure, stages, arguments.fps or DEFAULT_SPEED)
    return figure.draw(suffix)()


def _look(window: MainWindow, arguments: argparse.Namespace) -> Snapshot:
    """Train, and then focus on what the flags name."""
    session = window.session
    window.controller.settle()
    if (snapshot := session.snapshot) is None:
        raise GbvizError("The model could not be trained.")
    if arguments.stage is not None:
        session.look(stage=_within("stage", arguments.stage, snapshot.history.last_stage + 1))
    if arguments.row is not None:
        session.look(row=_within("row", arguments.row, snapshot.data.n_rows))
    if arguments.tab is not None:
        session.look(tab=arguments.tab.capitalize())
    snapshot = session.snapshot or snapshot
    if arguments.node is not None:
        nodes = snapshot.tree.n_nodes if snapshot.stage else 0
        session.choose_node(_within("node", arguments.node, nodes))
    return snapshot


def _within(noun: str, value: int, count: int) -> int:
    if not count:
        raise GbvizError(f"There is no {noun} to choose here.")
    if not 0 <= value < count:
        raise GbvizError(f"The {noun} must be from 0 to {count - 1}, not {value}.")
    return value


def _animation(window: MainWindow, figure: Figure, stages: list[int], speed: float) -> bytes:
    encoder = GifEncoder(speed)
    with recording_animation(window.controller):
        for stage in stages:
            window.session.look(stage=stage, hold=True)
            window.controller.settle()
            encoder.add(figure.pixels(), stage == stages[-1])
    return encoder.content()

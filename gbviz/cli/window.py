"""Open the window: on the demo, or on a table, a model or a project."""

import argparse

from gbviz.cli.tables import add_table_flags, open_with_flags
from gbviz.gui.app import application, open_window


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "`gbviz train` and `gbviz export` need no display; each has its own --help."
    parser.add_argument("file", nargs="?", default="demo", help="a path, or a built-in name")
    parser.add_argument("--data", metavar="FILE", help="rows to show with a model")
    add_table_flags(parser)


def run(arguments: argparse.Namespace) -> None:
    application()  # without a display, say so before reading a long file
    open_window(open_with_flags(arguments, arguments.file, arguments.data))

"""Open the window: on the demo, or on a table, a model or a project."""

import argparse

from gbviz.gui.app import application, open_window
from gbviz.state.opening import open_file


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "`gbviz train` and `gbviz export` need no display; each has its own --help."
    parser.add_argument("file", nargs="?", default="demo", help="a path, or a built-in name")
    parser.add_argument("--data", metavar="FILE", help="rows to show with a model")
    parser.add_argument("--target", metavar="COLUMN", help="the column to predict")


def run(arguments: argparse.Namespace) -> None:
    application()  # without a display, say so before reading a long file
    open_window(open_file(arguments.file, data=arguments.data, target=arguments.target))

"""The `gbviz` command, with a module for each of its commands and for the flags that they share."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from gbviz.state.jobs.precompile import start_precompiling
from gbviz.utils.errors import GbvizError

# Modules of this package with `add_arguments(parser)` and `run(arguments)`.
_COMMANDS = ("train", "export")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise GbvizError(f"{message} (see `{self.prog} --help`)")


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a code page lacks most of the world's letters
        sys.stdout.reconfigure(errors="backslashreplace")
    words = list(sys.argv[1:] if argv is None else argv)
    name = words.pop(0) if words and words[0] in _COMMANDS else None
    if name is None:
        start_precompiling()  # now, so that it gets ahead while the window's modules load
    command = import_module(f"gbviz.cli.{name or 'window'}")
    parser = _Parser(prog=f"gbviz {name or ''}".strip(), description=command.__doc__)
    command.add_arguments(parser)
    try:
        command.run(parser.parse_args(words))
        sys.stdout.flush()
    except GbvizError as error:
        print("gbviz:", *str(error).split(), file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # as under `| head`; this keeps Python quiet as it exits
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0

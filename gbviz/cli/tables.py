"""Command-line flags that say how a table is read, as the import dialog does in the window."""

import argparse
from dataclasses import fields
from typing import Any

from gbviz.io.preparation.recipe import MODEL_CHOICES
from gbviz.io.preparation.roles import Role
from gbviz.io.tables import ReadOptions, UnclearTableError
from gbviz.io.tables.reading import quoted
from gbviz.io.tables.values.dates import AMBIGUOUS
from gbviz.model.data.holdout import SplitKind
from gbviz.model.data.target_transforms import TARGET_TRANSFORMS
from gbviz.state.files.opening import Opened, open_file
from gbviz.utils.errors import GbvizError


def add_table_flags(parser: argparse.ArgumentParser, takes_models: bool = True) -> None:
    add = parser.add_argument_group("the table", "What is not given is detected.").add_argument
    add("--target", metavar="COLUMN", help="the column to predict")
    add("--weight", metavar="COLUMN", help="how many times each row counts")
    add("--offset", metavar="COLUMN", help="added to the raw score, such as log exposure")
    add("--ignore", metavar="COLUMN", action="append", help="leave a column out; may be repeated")
    add("--test", metavar="FILE", help="test rows, matched by column name")
    add("--split", choices=[str(kind) for kind in SplitKind],
        help="how test rows are chosen; by time if rows run by a date, else at random")  # fmt: skip
    add("--split-by", metavar="COLUMN", help="the column of times or of groups")
    add("--sheet", metavar="NAME", help="of a workbook")
    add("--encoding", metavar="NAME", help="such as cp1251 or shift_jis")
    add("--separator", metavar="CHAR", type=_separator, help="between cells; `tab` for a tab")
    add("--decimal", metavar="MARK", help="a point or a comma")
    add("--header", action=argparse.BooleanOptionalAction, help="the first row holds names")
    add("--skip-lines", metavar="N", type=int, help="lines above the table")
    add("--day-first", action=argparse.BooleanOptionalAction, help="01/02/2024 is in February")
    add("--missing", metavar="TEXT", action="append", help="also missing; may be repeated")
    add("--sample-rows", metavar="N", type=int, help="read this many random rows")
    if not takes_models:
        return
    about = "How it was trained. What is not given is found from its record."
    add = parser.add_argument_group("a finished model", about).add_argument
    add("--missing-value", metavar="N", type=float, help="this number meant missing, such as 0")
    add("--fill-value", metavar="N", type=float, help="blanks were filled with this number")
    add("--class-order", metavar="CLASS", nargs="+", help="the classes that were coded 0, 1, ...")
    add("--target-transform", choices=TARGET_TRANSFORMS, help="it was fitted to this of the target")
    flag: dict[str, Any] = {"action": "store_true", "default": None}
    add("--log-offset", **flag, help="the offset was the logarithm of the --offset column")
    add("--balanced", **flag, help="the classes had the same total weight")
    add("--accept-mismatch", **flag, help="score the rows as given, even if they do not fit it")


def open_with_flags(
    arguments: argparse.Namespace, file: str, data: str | None = None, **choices: Any
) -> Opened:
    """Open a file as the table flags say. `choices` are further fields of the table's `Recipe`."""
    given = vars(arguments)
    # As in the dialog, dates and missing markers are settled after the reading.
    names = {field.name for field in fields(ReadOptions)} - {"day_first", "missing"}
    if given.get("log_offset") and arguments.offset is None:
        raise GbvizError("--log-offset needs the column: add --offset.")
    choices |= {name: given.get(name) for name in MODEL_CHOICES}
    try:
        opened = open_file(
            file,
            data=data,
            test=arguments.test,
            options=ReadOptions(**{name: given[name] for name in names & given.keys()}),
            target=arguments.target,
            weight=arguments.weight,
            offset=arguments.offset,
            roles=arguments.ignore and dict.fromkeys(arguments.ignore, str(Role.IGNORED)),
            missing_markers=arguments.missing,
            day_first=arguments.day_first,
            split=arguments.split,
            split_by=arguments.split_by,
            **choices,
        )
    except UnclearTableError as error:
        raise GbvizError(error.naming(f"--{error.option.replace('_', '-')}")) from error
    except GbvizError as error:
        raise GbvizError(naming_flags(str(error))) from error
    source = opened.document.source
    for name in arguments.ignore or ():
        if source.fixed is not None:
            raise GbvizError("--ignore does not apply to a finished model.")
        if name in (source.recipe.weight, source.recipe.offset):
            raise GbvizError(f"--ignore cannot leave out {quoted(name)}, the weight or the offset.")
        if name not in source.roles:
            raise GbvizError(f"--ignore needs a column other than the target, not {quoted(name)}.")
    return opened


def naming_flags(note: str) -> str:
    return note.replace(AMBIGUOUS, f"{AMBIGUOUS} with --day-first or --no-day-first")


def _separator(text: str) -> str:
    return "\t" if text in ("tab", r"\t") else text

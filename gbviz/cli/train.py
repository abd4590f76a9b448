"""Train a model and print its scores. With no arguments, it runs the demo."""

import argparse
import json
import math
import sys
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from gbviz.cli.model_export import model_destination, write_model
from gbviz.cli.output import add_force_flag, checked_destination
from gbviz.cli.scores import model_scores, score_lines, score_report
from gbviz.cli.settings import add_setting_flags, chosen_settings, overruled
from gbviz.cli.tables import add_table_flags, naming_flags, open_with_flags
from gbviz.explain.scores.catalog import DEFAULT_TOLERANCE, TOLERANCE
from gbviz.io.builtin import BUILTINS
from gbviz.io.project.container import SUFFIX
from gbviz.model.data.dataset import Dataset
from gbviz.model.data.target import Task
from gbviz.model.ensemble import Ensemble
from gbviz.model.settings import METHODS, implied_task
from gbviz.model.trace import follow_row
from gbviz.state.data_summary import feature_count, weight_and_offset
from gbviz.state.document import Document
from gbviz.state.files.opening import holds_model
from gbviz.state.files.project import save_project
from gbviz.state.files.sharing import pins_on_other_tables, without
from gbviz.state.fitting_settings import offset_advice
from gbviz.state.focus import Focus
from gbviz.text.display import ModelDisplay
from gbviz.text.display.weights import weight_name_of
from gbviz.text.numbers import counted, error_text
from gbviz.text.step_table import TraceText
from gbviz.text.steps import start_arithmetic
from gbviz.training.fit import fit_all
from gbviz.utils.compile_time import work_clock
from gbviz.utils.errors import GbvizError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("data", nargs="?", default="demo", help=f"a table, a project, or: {', '.join(BUILTINS)}")
    add(
        "--test-share",
        metavar="SHARE",
        type=float,
        help="without --test, hold out this share (0.2, or 0 of up to 20 rows)",
    )
    add(
        "--task", choices=[str(task) for task in Task], help="inferred from the target if not given"
    )
    add("--within", metavar="PERCENT", default=str(DEFAULT_TOLERANCE), help="for accuracy (15)")
    add(
        "--trace",
        metavar="ROW",
        type=int,
        help="print this training row's prediction, tree by tree",
    )
    add("--json", action="store_true", help="print JSON, with every digit")
    add("--save", metavar="P.gbviz", type=Path, help="save a project")
    add(
        "--export",
        metavar="OUT",
        type=Path,
        help="the model, for LightGBM (.txt) or XGBoost (.json)",
    )
    add_force_flag(parser)
    add_table_flags(parser, takes_models=False)
    add_setting_flags(parser)


def run(arguments: argparse.Namespace) -> None:
    tolerance, row = TOLERANCE.parse(arguments.within), arguments.trace
    inputs = arguments.data, arguments.test
    destination = arguments.save and checked_destination(arguments, arguments.save, SUFFIX, *inputs)
    exported = arguments.export and model_destination(arguments, arguments.export, *inputs)
    document, warning = _document(arguments)
    data = document.source.dataset
    if row is not None and not 0 <= row < data.n_train:
        raise GbvizError(f"--trace needs a training row from 0 to {data.n_train - 1}, not {row}.")
    start = work_clock()
    model = fit_all(data, document.settings, document.edits)
    seconds = work_clock() - start
    said = warning, *document.source.notes, *offset_advice(document.settings, data), *model.notes
    notes = [naming_flags(note) for note in said if note]
    if destination:
        elsewhere = [pin for pins in pins_on_other_tables(document) for pin in pins]
        focus = Focus(stage=model.n_rounds, row=row or 0)
        save_project(destination, without(document, elsewhere), model, focus)
        if elsewhere:
            notes.append(f"Not saved: {counted(len(elsewhere), 'pinned run')} on other data.")
    if exported:
        notes += write_model(exported, document, model)
    for note in notes:
        print("note:", note, file=sys.stderr)
    scores = model_scores(model, data, tolerance)
    if arguments.json:
        report = _report(document, model, scores, tolerance, seconds, row)
        print(json.dumps(_finite({**report, "notes": notes}), indent=2))
        return
    _print_scores(document, model, scores)
    if row is not None:
        _print_trace(model, data, row)


def _document(arguments: argparse.Namespace) -> tuple[Document, str]:
    """With the warning of a leak, if there is one."""
    chosen = chosen_settings(arguments)
    is_table = not holds_model(Path(arguments.data))
    task = arguments.task or (implied_task(chosen) if is_table else None)
    # A table is split as it is read. A project has its split, which the flag changes below.
    share = arguments.test_share if is_table else None
    opened = open_with_flags(arguments, arguments.data, task=task, test_share=share)
    document, source = opened.document, opened.document.source
    if document.imported is not None:
        raise GbvizError(f"{arguments.data} holds a model; `gbviz train` needs a table.")
    if arguments.test_share is not None and source.test_table is not None:
        raise GbvizError("--test-share does not apply: the data has its own test rows.")
    if arguments.test_share not in (None, source.recipe.test_share):
        source = replace(source, recipe=replace(source.recipe, test_share=arguments.test_share))
    return overruled(replace(document, source=source), chosen), opened.warning


def _report(
    document: Document,
    model: Ensemble,
    scores: dict,
    tolerance: int,
    seconds: float,
    row: int | None,
) -> dict[str, Any]:
    data, settings = document.source.dataset, document.settings
    report = {
        "data": document.source.name,
        "target": data.target.name,
        "task": document.task,
        "features": [feature.name for feature in data.features if not feature.is_offset],
        "weight": data.weight_name,
        "offset": document.source.recipe.offset,
        "rows": {"train": data.n_train, "test": data.n_test},
        "split": asdict(document.source.split) if document.source.test_table is None else None,
        "settings": {
            k: v for k, v in asdict(settings).items() if settings.applies(k, document.task)
        },
        "trees": len(model.trees),
        "seconds": seconds,
        **({} if data.target.classes else {"accuracy_within_percent": tolerance}),
        "scores_weighted_by": weight_name_of(model, data) or None,
        **score_report(scores),
    }
    if model.held_out is not None:
        report[model.held_out.name] = {model.held_out.measure: model.held_out.errors[-1]}
    if row is not None:
        report["trace"] = follow_row(model, data.X[row], model.n_rounds).table().to_dict("records")
    return report


def _finite(value: Any) -> Any:
    """JSON has no NaN, so an undefined score is null."""
    if isinstance(value, dict):
        return {key: _finite(each) for key, each in value.items()}
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _print_scores(document: Document, model: Ensemble, scores: dict) -> None:
    data = document.source.dataset
    print(
        f"{document.source.name}: {data.n_train:,} training rows, {data.n_test:,} test rows, "
        + ", ".join([feature_count(data), f"target {data.target.name}", *weight_and_offset(data)])
    )
    print(f"{METHODS[model.method]} {document.task}, {counted(len(model.trees), 'tree')}\n")
    _print_table(score_lines(scores), names_first=True)
    if note := ModelDisplay(model).precision_note:
        print(f"{note}.")
    if by := weight_name_of(model, data):
        print(f"Scores are weighted by {by}.")
    if held_out := model.held_out:
        print(f"{held_out.name} {held_out.measure}: {_plain(error_text(held_out.errors[-1]))}")


def _print_trace(model: Ensemble, data: Dataset, row: int) -> None:
    actual, display = float(data.actual[row]), ModelDisplay(model, data.actual[data.train])
    trace, decimals = follow_row(model, data.X[row], model.n_rounds), display.decimals
    truth = (
        data.target.class_names[int(actual)]
        if data.target.classes
        else f"{actual:.{max(display.target_decimals, 0)}f}"
    )
    start = (
        "base score + offset: " * (model.offset is not None) + start_arithmetic(trace, decimals).sum
    )
    print(f"\nTraining row {row}: actual {truth}, {_plain(start)}")
    _print_table(TraceText(trace, actual, decimals).lines())


def _print_table(lines: list[list[str]], names_first: bool = False) -> None:
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for first, *others in lines:
        cells = [_plain(cell).rjust(width) for cell, width in zip(others, widths[1:], strict=True)]
        print(
            "  ".join(
                [first.ljust(widths[0]) if names_first else first.rjust(widths[0]), *cells]
            ).rstrip()
        )


def _plain(text: str) -> str:
    """For terminals, and the programs that read them."""
    return text.replace("−", "-").replace("–", "-").replace("→", "->")

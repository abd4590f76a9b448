"""What became of each edit, and what the edits together did to the error."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from gbviz.model.data.dataset import Dataset
from gbviz.model.edits import Edit, fingerprint
from gbviz.state.run import Run, make_run
from gbviz.text.numbers import decimals_for, fixed
from gbviz.text.rules import method_noun
from gbviz.text.splits import split_text
from gbviz.training.monotonicity import Breach, breach_by, monotonic_signs, signs_held
from gbviz.utils.progress import Progress, no_progress


class EditReport(NamedTuple):
    tree: int
    node: int | None  # None if the edit is not in the model
    change: str
    why_skipped: str
    breach: Breach | None = None  # of its tree


def edit_reports(run: Run) -> list[EditReport]:
    """One for each edit of the run's document, in order."""
    nodes, reports = {edit: node for edit, _, node in run.model.edited_nodes}, []
    for position, edit in enumerate(run.document.edits):
        change = split_text(edit.split, run.model, run.data) if edit.split else "made a leaf"
        reason = "" if position in nodes else _why_skipped(edit, run)
        breach = None if reason else _breach_in(edit.tree, run)
        reports.append(EditReport(edit.tree, nodes.get(position), change, reason, breach))
    return reports


def _breach_in(tree: int, run: Run) -> Breach | None:
    original = run.document.imported or run.model
    signs = monotonic_signs(original)
    if run.document.imported:
        signs = signs_held(original, tree, original.trees[tree], signs)
    return breach_by(original, tree, run.model.trees[tree], signs)


def error_differences(run: Run, previous_run: Run | None, progress: Progress = no_progress) -> str:
    """The final errors, with their change from the unedited run, which may be `previous_run`."""
    unedited, other_run = replace(run.document, edits=()), previous_run
    if other_run is None or other_run.document != unedited or not other_run.finished:
        for other_run in make_run(unedited, run, None, progress):  # noqa: B007
            pass
    assert other_run is not None
    stage = run.model.default_stage
    # A run that was stopped by hand is compared at its own length.
    cut_short = stage < run.document.settings.n_estimators and not run.model.notes
    other = min(stage, other_run.model.n_rounds) if cut_short else other_run.model.default_stage
    return error_changes(other_run.history.errors[other], run.history.errors[stage], run.data)


def error_changes(before: Iterable[float], after: Iterable[float], data: Dataset) -> str:
    """Such as "train 0.07180 (+0.00012), test 0.06570 (−0.00003)"."""
    parts = []
    for rows, old, new in zip(data.row_sets, before, after, strict=True):
        if not math.isnan(new):
            decimals = decimals_for(new or old)
            parts.append(
                f"{rows.short} {fixed(new, decimals)} ({fixed(new - old, decimals, True)})"
            )
    return ", ".join(parts)


def _why_skipped(edit: Edit, run: Run) -> str:
    model, data = run.model, run.data
    if edit.method != model.method:
        return f"Skipped: made for {method_noun(edit.method)}"
    if data.y is None or edit.rows != fingerprint(data):
        return "Skipped: made on other training rows"
    if edit.split is not None and edit.split.column(model.features) is None:
        return f"Skipped: {edit.split.feature} is gone or changed"
    if not 0 <= edit.tree < len(model.trees):
        return "Skipped: there is no such tree now" if run.finished else "Not reached yet"
    if edit.node_in(model.trees[edit.tree], model.features) is None:
        return "Skipped: the splits above it changed"
    return "Skipped: one side would be empty"

"""What became of each edit, and what the edits together did to the error."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from gbviz.model.data.dataset import Dataset
from gbviz.model.data.row_check import Verdict
from gbviz.model.edits import Edit, fingerprint
from gbviz.state.run import Run, make_run
from gbviz.text.numbers import counted, decimals_for, fixed
from gbviz.text.rules import method_noun
from gbviz.text.splits import split_text
from gbviz.training.later_trees import has_later_trees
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


def can_refit_later_trees(run: Run) -> bool:
    """Whether the user has that choice. Our own models are retrained instead."""
    return run.document.imported is not None and has_later_trees(run.document.imported)


def later_trees_report(run: Run) -> str:
    """What the edits did to the trees after them."""
    model = run.model
    if run.finished and not model.edited_nodes:
        return "No edit applies"
    if run.document.imported is None:
        return "Later trees were retrained"
    if not (run.document.refit_later and can_refit_later_trees(run)):
        return "Later trees stay as imported"
    first = min((tree for _, tree, _ in model.edited_nodes), default=len(model.trees))
    rounds = max(model.default_stage - first // model.trees_per_round - 1, 0)
    if not rounds:
        return "There is no later tree to refit"
    return f"Refitted {counted(rounds * model.trees_per_round, 'later tree')}"


def refit_caveat(run: Run) -> str:
    """Why refitting may not give what the library would; empty on its training rows."""
    check = run.data.check
    if check is None or check.verdict is Verdict.TRAINING:
        return ""
    if run.data.row_sets[0].is_unseen:
        return "Not its training rows: refitting flatters their error."
    return "These are not its training rows."


def _breach_in(tree: int, run: Run) -> Breach | None:
    original = run.document.imported or run.model
    signs = monotonic_signs(original)
    if run.document.imported:
        signs = signs_held(original, tree, original.trees[tree], signs)
    return breach_by(original, tree, run.model.trees[tree], signs)


def error_differences(run: Run, previous_run: Run | None, progress: Progress = no_progress) -> str:
    """The final errors, with their change from the unedited run, which may be `previous_run`."""
    unedited, other_run = replace(run.document, edits=()), previous_run
    if (
        other_run is None
        or not other_run.document.is_unedited(run.document)
        or not other_run.finished
    ):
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

"""Facts about the same data under other settings, as in `{test_error:end with max_depth=2}`."""

import re
from functools import reduce
from typing import Any

from gbviz.model.settings import SPECS
from gbviz.state.document import Document
from gbviz.state.focus import Focus
from gbviz.state.run import Run, finished_run
from gbviz.state.snapshot import FollowedRow, Snapshot
from gbviz.utils.caching import cached_per_object
from gbviz.utils.errors import GbvizError

type Changes = list[tuple[str, Any]]

_CHANGES = re.compile(r" with (\w+=[\w.-]+(?:, ?\w+=[\w.-]+)*)$")
_MOST_TREES = 300  # such training cannot be called off


def without_changes(placeholder: str) -> tuple[str, Changes]:
    """The fact itself, and the settings that are listed after it."""
    if not (found := _CHANGES.search(placeholder)):
        return placeholder, []
    changes = []
    for name, _, text in (pair.strip().partition("=") for pair in found[1].split(",")):
        if name not in SPECS:
            raise GbvizError(f"there is no setting {name!r}.")
        changes.append((name, value := SPECS[name].parse(text)))
        if name == "n_estimators" and value > _MOST_TREES:
            raise GbvizError(f"a fact can ask for {_MOST_TREES} trees at most.")
    return placeholder[: found.start()], changes


def with_changes(snapshot: Snapshot, changes: Changes) -> Snapshot:
    """The followed row at the last stage of that other run. It may train, so call it from a job."""
    own, old = snapshot.run, snapshot.focus
    if own.document.imported is not None:
        raise LookupError(changes)
    unedited = Document(own.document.source, own.document.settings)
    document = reduce(lambda each, change: each.with_setting(*change), changes, unedited)
    known = _other_runs(own)
    at_hand = [run for run in (own, snapshot.previous_run) if run and run.is_whole] + known
    if (run := next((each for each in at_hand if each.document == document), None)) is None:
        known.append(run := finished_run(document))
    focus = Focus(run.history.last_stage, row=old.row, typed=old.typed, flipped=old.flipped)
    return Snapshot(run, focus, FollowedRow.of(run, focus))


@cached_per_object
def _other_runs(_: Run) -> list[Run]:
    return []

"""How an imported node's candidates stand to what its library recorded and chose."""

import numpy as np

from gbviz.explain.splits.candidates import NodeSearch
from gbviz.text.numbers import compact
from gbviz.training.replay.libraries.problem import LibraryProblem
from gbviz.training.replay.reproducible import share_text


def against_record(search: NodeSearch) -> str:
    """Sentences, unless the library's split is the best here and has the gain that it recorded."""
    record, origin = search.record, search.problem.model.origin
    if record is None or origin is None:
        return ""
    if record.doubt and not np.isnan([record.recorded, record.ours]).any() and not record.matches:
        pairs = ((compact(record.recorded, n), compact(record.ours, n)) for n in range(3, 9))
        recorded, ours = next((pair for pair in pairs if pair[0] != pair[1]), ("", ""))
        return f"{origin.library} recorded gain {recorded}; your rows give {ours}: {record.doubt}."
    if record.doubt:
        return f"These are your rows' gains, and not {origin.library}'s own: {record.doubt}."
    if is_passed_over(search):
        return f"Your rows give the recorded gain. {why_passed_over(search)[1]}"
    return ""


def record_note(search: NodeSearch) -> str:
    """What to say under the ranking of an imported model's node."""
    problem, record = search.problem, search.record
    if record is None or problem.model.origin is None:
        return ""
    library = problem.model.origin.library
    note = f"Rebuilt from your rows, with {library}'s settings."
    if record.matches:
        note = f"Your rows give the gain that {library} recorded."
    if isinstance(problem, LibraryProblem) and problem.library_bins.edges:
        note += " Only the cuts between its bins were tried."
    return (against_record(search) or note) + " Dotted cuts are ruled out." * bool(
        search.check.signs.any()
    )


def is_passed_over(search: NodeSearch) -> bool:
    """Whether some candidate gains more than the library's split, whose own gain is as recorded."""
    record = search.record
    if record is None or record.doubt or not record.matches or not search.eligible_curves:
        return False
    return search.eligible_curves[0].gain > record.ours + max(
        record.rounding, 1e-9 * abs(record.ours)
    )


def why_passed_over(search: NodeSearch) -> tuple[str, str]:
    """A mark for the features that gain more than the library's split, and a sentence."""
    problem, origin = search.problem, search.problem.model.origin
    assert origin is not None
    settings = origin.search
    if settings.random_thresholds:
        return "", "One threshold per feature was drawn, so the best rarely wins."
    if search.ahead and (share := settings.column_share) is not None and share < 1:
        return (
            "not sampled?",
            f"The node was offered only about {share_text(share)} of the features.",
        )
    if settings.folded:
        return "", "It searched the pipeline's own columns and bins, which lack some of these cuts."
    if isinstance(problem, LibraryProblem) and not problem.library_bins.is_known:
        hidden = ", or features that it was not offered" * (settings.column_share is None)
        return (
            "finer cut?",
            f"Its bins could not be rebuilt: these are finer cuts than it tried{hidden}.",
        )
    if search.ahead and settings.column_share is None:
        return "not offered?", (
            "Column sampling or interaction constraints, which the model does not record, "
            "may have ruled out the features that gain more."
        )
    return "", "A setting that gbviz does not rebuild may have ruled out the cuts that gain more."

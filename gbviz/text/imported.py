"""What is known of a model that was trained elsewhere."""

from typing import NamedTuple

import numpy as np

from gbviz.model.data.row_check import Causes, RowCheck, Verdict
from gbviz.model.data.target_transforms import TARGET_TRANSFORMS
from gbviz.model.ensemble import Ensemble
from gbviz.model.origin import Origin
from gbviz.text.display import ModelDisplay
from gbviz.utils.caching import cached_per_object

_MOST_CONSTRAINTS = 4  # that are listed by name


class ImportedFacts(NamedTuple):
    heading: str  # the library, the kind of model and its objective
    settings: list[tuple[str, str]]  # what its trees show, then what its library recorded
    check: str  # what it was compared with


@cached_per_object
def imported_facts(model: Ensemble) -> ImportedFacts:
    origin = model.origin or Origin("gbviz")
    leaves = (int(np.diff(model.trees.starts).max()) + 1) // 2
    shown = [("Trees", f"{len(model.trees):,}")]
    if model.default_stage < model.n_rounds:
        shown.append(("Stopped early at stage", f"{model.default_stage:,}"))
    shown += [("Greatest depth", f"{_depth(model):,}"), ("Most leaves", f"{leaves:,}")]
    if model.target_transform:
        shown.append(("Fitted to", ModelDisplay(model).on_fitted_scale(model.target.name)))
    constrained = [pair for pair in zip(model.features, model.constraints, strict=False) if pair[1]]
    ways = [
        (f"Monotonic in {each.name}", "rising" if sign > 0 else "falling")
        for each, sign in constrained
    ]
    shown += ways if len(ways) <= _MOST_CONSTRAINTS else [("Constraints", f"{len(ways):,}")]
    check = origin.check
    if not check and origin.library != "gbviz":
        check = (
            f"Not checked against {origin.library} here. For that, pass the fitted model and some "
            "rows to gbviz.show."
        )
    if origin.pipeline:
        check = f"Folded into the trees: {', '.join(origin.pipeline)}. {check}".strip()
    description = origin.description.removeprefix(f"{origin.library}, ")
    heading = " · ".join(filter(None, [origin.library, description]))
    recorded = [pair for pair in origin.settings if pair != ("scale_pos_weight", "1")]
    return ImportedFacts(heading, [*shown, *recorded], check)


def imported_summary(model: Ensemble) -> list[str]:
    """The few facts that tell imported models apart in a list, such as "depth 4"."""
    origin = model.origin or Origin("gbviz")
    facts = [f"depth {_depth(model):,}"]
    is_one_tree = model.trees_per_round == model.n_outputs  # or else they share the rate
    if rate := origin.recorded("learning_rate") or (is_one_tree and origin.search.learning_rate):
        facts.append(f"learning rate {rate:.3g}")
    if weight := dict(origin.settings).get("scale_pos_weight"):
        facts += [f"scale_pos_weight {weight}"] * (weight != "1")
    if model.target_transform:
        facts.append(f"fitted to {ModelDisplay(model).on_fitted_scale(model.target.name)}")
    return facts + ["in a pipeline"] * bool(origin.pipeline)


def check_heading(check: RowCheck) -> str:
    if check.verdict is Verdict.MISMATCH:
        return "The rows do not fit the model"
    if check.verdict is Verdict.TRAINING:
        return "The model's training rows"
    return "Not just its training rows" if check.overlaps else "Test rows for the model"


def option_name(option: Causes, known: Causes, target: str) -> str:
    """A few words for the one cause that an option adds."""
    if option.weight != known.weight:
        return "Leave out the weights"
    if option.offset != known.offset:
        return f"Offset: {f'log({option.offset})' if option.log_offset else option.offset}"
    return f"Fitted to {TARGET_TRANSFORMS[str(option.target_transform)].pattern.format(target)}"


@cached_per_object
def _depth(model: Ensemble) -> int:
    """Of the deepest tree, by going down all trees at once."""
    nodes, depth = model.trees.nodes, 0
    level = roots = model.trees.roots
    while (splits := nodes.left[level] >= 0).any():
        level, roots, depth = level[splits], roots[splits], depth + 1
        level = np.concatenate([roots + nodes.left[level], roots + nodes.right[level]])
        roots = np.tile(roots, 2)
    return depth

"""What the audit found, in words: flags on splits, and features that should not be in a model."""

from collections.abc import Sequence

import numpy as np

from gbviz.explain.audit import FEW_ROWS, Flag
from gbviz.explain.audit.leakage import SuspectFeatures, suspect_features
from gbviz.explain.audit.row import followed_class
from gbviz.model.data.dataset import Dataset
from gbviz.model.ensemble import Ensemble
from gbviz.model.trace import Trace
from gbviz.text.numbers import exact, percent

_MOST_WARNINGS = 3
FLAG_WORDS = {
    Flag.LEAK: ("leak", "its feature looks like a leak of the target"),
    Flag.ID: ("ID", "its feature looks like an ID"),
    Flag.HURTS: ("hurts test", "it raises the error on test rows by more than chance would"),
    Flag.OUTLIER: ("outlier", "it only cuts off a few rows that lie far from the rest"),
    Flag.MISSING: ("missing", "it only separates missing values from the rest"),
    Flag.TINY: ("tiny leaf", f"a leaf has {FEW_ROWS} rows at most, and under 0.5% of the node's"),
}


def suspicion_text(suspicion: SuspectFeatures, data: Dataset) -> str:
    """One sentence."""
    names, target = [data.features[index].name for index in suspicion.features], data.target.name
    if not suspicion.is_leak:
        return f"{names[0]} looks like an ID: nearly every row has a value of its own."
    if suspicion.slopes:
        formula = _sum_text(names, suspicion.slopes, suspicion.offset)
        return f"{target} ≈ {formula}: these look like a leak of the target."
    if suspicion.markers:
        target += f" where that is not {' or '.join(map(exact, suspicion.markers))}"
    return f"{names[0]} alone explains {percent(suspicion.explained)} of {target}: is it a leak?"


def leak_warning(data: Dataset, model: Ensemble | None = None) -> str:
    """Sentences on the leaks among a model's features, or among all; empty if there are none."""
    used = np.arange(len(data.features))
    if model is not None:
        used = np.intersect1d(used, model.trees.nodes.feature)
    leaks = [suspicion_text(found, data) for found in suspect_features(data, used) if found.is_leak]
    return " ".join(leaks[:_MOST_WARNINGS])


def _sum_text(names: list[str], slopes: Sequence[float], offset: float) -> str:
    text = ""
    for name, factor in [*zip(names, slopes, strict=True), *[("", offset)] * bool(offset)]:
        size = exact(float(f"{abs(factor):.3g}"))
        term = size if not name else name if size == "1" else f"{size} × {name}"
        text += f" {'−' if factor < 0 else '+'} {term}"
    return text.strip().removeprefix("+ ")


def followed_quantity(trace: Trace) -> str:
    """What the changes to one row's prediction are measured in."""
    predicted = followed_class(trace)
    names = trace.model.target.class_names
    noun = trace.model.target.output or "prediction"
    return noun if predicted is None else f"chance of {names[predicted]}"

"""A model on a slice, written out as a sum of a few terms."""

from dataclasses import dataclass

import numpy as np

from gbviz.explain.effects.surface import Surface
from gbviz.explain.effects.surface_step import favoured_class
from gbviz.model.ensemble import Ensemble
from gbviz.model.predict import residual_sign, round_weights, scored_values
from gbviz.model.trace import follow_row
from gbviz.utils.progress import Progress, no_progress

_LEAST_TERMS = 2  # the latest round, and all before it


@dataclass(frozen=True, eq=False)
class SumTerm:
    """The rounds of a range add `factor` × `cells` to the score."""

    rounds: range
    factor: float
    cells: np.ndarray  # (up, across)


@dataclass(frozen=True, eq=False)
class SurfaceSum:
    """`start` and the terms add up to `total`, which is the raw score of one output."""

    output: int
    start: np.ndarray | None  # None where trees are averaged
    terms: tuple[SumTerm, ...]
    total: np.ndarray


def values_at(written: SurfaceSum, model: Ensemble, x: np.ndarray) -> list[float]:
    """What the start, each term's cells and the total are for one encoded row."""
    stage = written.terms[-1].rounds.stop if written.terms else 0
    raw = follow_row(model, x, stage).raw[:: model.trees_per_round, written.output]
    whole = np.ones(stage + 1) if model.is_additive else round_weights(model)[: stage + 1]
    sums = raw * whole / (whole[-1] or 1)
    terms = [(sums[t.rounds.stop] - sums[t.rounds.start]) / (t.factor or 1) for t in written.terms]
    return [*[raw[0]] * (written.start is not None), *terms, raw[-1]]


def sum_on(
    surface: Surface, stage: int, part: int, sign: int, most: int, progress: Progress = no_progress
) -> SurfaceSum:
    """The model at a stage, in `most` terms at most.

    The first rounds and the last have a term each, and those between share one. A boosted tree
    keeps its size before the learning rate, signed as `sign` × (prediction − actual).
    """
    model, most = surface.model, max(most, _LEAST_TERMS)
    output = int(model.outputs[part])
    if (width := scored_values(model).shape[1]) > 1:
        output += 1 if width == 2 else favoured_class(surface)
    whole = 1.0 if model.is_additive else float(round_weights(model)[stage])

    def term(round: int) -> SumTerm:
        weight = float(model.weights[round * model.trees_per_round + part])
        if model.is_additive:
            is_step = model.origin is not None and weight == 1
            weight = 1.0 if is_step else weight * sign * residual_sign(model)
        cells = surface.added_by(round)[output] / (weight or 1)
        return SumTerm(range(round, round + 1), weight / whole, cells)

    total = surface.raw(stage, progress)[output]
    start = surface.raw(0)[output] if model.is_additive or not stage else None
    if stage <= most:
        return SurfaceSum(output, start, tuple(map(term, range(stage))), total)
    first, last = [term(round) for round in range(most - _LEAST_TERMS)], term(stage - 1)
    rest = total - sum(each.factor * each.cells for each in (*first, last))
    between = SumTerm(range(len(first), stage - 1), 1.0, rest if start is None else rest - start)
    return SurfaceSum(output, start, (*first, between, last), total)

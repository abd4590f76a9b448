"""The terms of the sum, and what each is called. They are made by a worker, so this holds no Qt."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gbviz.explain.effects.surface import Limits, Surface
from gbviz.explain.effects.surface_terms import SumTerm, SurfaceSum, sum_on, values_at
from gbviz.explain.stages.beat import Beat
from gbviz.gui.plotting.ticks import limits_of
from gbviz.gui.views.fit.limits import anchor_of, axis_limits, has_few_rows, union, widened
from gbviz.state.snapshot import Snapshot
from gbviz.text.display.names import rate_text
from gbviz.text.numbers import exact_decimals, fixed, number
from gbviz.text.worksheet.rounding import rounded
from gbviz.utils.progress import Progress

_EXTRA_DECIMALS = 2


class Tile(NamedTuple):
    """One small picture."""

    operator: str  # what is written before it, such as "+ 0.5 ×"
    name: str
    cells: np.ndarray  # (up, across)
    stage: int  # where a click on it leads
    is_tree: bool = False
    raises: bool | None = None  # for a correction, whether a positive one raises the score


@dataclass(frozen=True, eq=False)
class SumPicture:
    snapshot: Snapshot
    surface: Surface
    output: int
    tiles: tuple[Tile, ...]
    values: list[float]  # of each tile, for the followed row
    texts: list[str]  # those as printed; none unless they add up
    scores: Limits  # of the start and the model
    corrections: Limits  # of the trees; along one feature, at least as wide as `scores`


class SumMaker:
    """Keeps the surface from one stage to the next. For one thread."""

    _last: SumPicture | None = None
    _final: np.ndarray  # the surface's scores at the last stage

    def make(
        self, snapshot: Snapshot, features: tuple[int, ...], most: int, progress: Progress
    ) -> SumPicture:
        """With up to `most` pictures between the start and the model."""
        surface, model = self._surface(snapshot, features), snapshot.model
        stage = snapshot.stage - (snapshot.focus.beat is Beat.MEASURE)
        written = sum_on(surface, stage, snapshot.focus.part, snapshot.sign, most, progress)
        tiles = [] if written.start is None else [Tile("", "start", written.start, 0)]
        for term in written.terms:
            tiles.append(_tile(snapshot, term, stage, is_first=not tiles))
        name = snapshot.display.rounds(stage) if stage else "model"
        tiles.append(Tile("=", name, written.total, stage))
        scores = _limits([tile.cells for tile in tiles if tile.raises is None])
        corrections = _limits([np.zeros(1), *(t.cells for t in tiles if t.raises is not None)])
        if len(features) == 1:  # colours on such a fixed scale would be too pale to read
            if self._last is None or self._last.surface is not surface:
                self._final = surface.raw(model.n_rounds, progress)
            scores = union(scores, _limits([self._final[written.output]]))
            ratio = (scores[1] - scores[0]) / (corrections[1] - corrections[0])
            corrections = widened(corrections, max(ratio, 1))
        values = values_at(written, model, anchor_of(snapshot))
        texts = _adding_up(snapshot, written, values) if has_few_rows(snapshot) else []
        self._last = SumPicture(
            snapshot, surface, written.output, tuple(tiles), values, texts, scores, corrections
        )
        return self._last

    def _surface(self, snapshot: Snapshot, features: tuple[int, ...]) -> Surface:
        anchor, old = anchor_of(snapshot), self._last and self._last.surface
        is_alike = old and (old.model, old.features) == (snapshot.model, features)
        if old and is_alike and old.passes_through(anchor):
            return old
        limits = [axis_limits(snapshot, feature) for feature in features]
        return Surface(snapshot.model, anchor, features, limits, rough=True)


def _adding_up(snapshot: Snapshot, written: SurfaceSum, values: list[float]) -> list[str]:
    """With the fewest decimals that are exact, or else with enough for the printed sum to hold."""
    factors = [1.0] * (written.start is not None) + [term.factor for term in written.terms]
    usual = snapshot.display.decimals
    for decimals in range(exact_decimals(values, usual), usual + _EXTRA_DECIMALS + 1):
        *terms, total = rounded(np.array(values), decimals)
        if abs(np.dot(factors, terms) - total) < 0.5 * 10.0**-decimals:
            return [fixed(value, decimals) for value in values]
    return []


def _limits(pictures: list[np.ndarray]) -> Limits:
    return limits_of([(cells.min(), cells.max()) for cells in pictures], pad=0.08)


def _tile(snapshot: Snapshot, term: SumTerm, stage: int, is_first: bool) -> Tile:
    display, rounds = snapshot.display, term.rounds
    plus = "−" if term.factor < 0 else "" if is_first else "+"
    if len(rounds) > 1:
        name = f"{display.round_noun}s {rounds[0]} to {rounds[-1]}"
        return Tile(plus, name, term.cells, rounds.stop, raises=True)
    if term.factor == 1:
        times = ""
    elif display.is_boosted:
        times = f"{rate_text(term.factor)} ×"
    else:
        times = (
            f"1/{stage} ×" if np.isclose(term.factor * stage, 1) else f"{number(term.factor, 2)} ×"
        )
    tree = rounds.start * snapshot.model.trees_per_round + snapshot.focus.part
    raises = term.factor > 0 if display.trees_are_increments else None
    return Tile(f"{plus} {times}".strip(), f"tree {tree}", term.cells, rounds.stop, True, raises)

"""Scores that no history holds: slow ones, and those of pinned runs. Jobs fill them in."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gbviz.explain.scores.catalog import Score
from gbviz.explain.scores.outcomes import scored_parts
from gbviz.explain.scores.staged import score_stages
from gbviz.explain.stages.history import History
from gbviz.model.data.dataset import Dataset
from gbviz.model.ensemble import Ensemble
from gbviz.state.jobs.job import Job
from gbviz.state.run import Run
from gbviz.utils.caching import cached_per_object
from gbviz.utils.progress import Progress

TRAIN, TEST = 0, 1
_YIELD_SECONDS = 0.2


class ScoreCurve(NamedTuple):
    """One score of one model. Arrays are (stages, 2), for the training and the test rows."""

    values: np.ndarray  # NaN where it is undefined, or not yet known
    known: np.ndarray

    @property
    def so_far(self) -> np.ndarray:
        """The values up to the first unknown stage, so that no line is drawn across a gap."""
        return np.where(np.logical_and.accumulate(self.known), self.values, np.nan)

    @classmethod
    def recorded(cls, history: History, score: Score) -> ScoreCurve:
        values = history.curve(score)
        return cls(values, np.broadcast_to(True, values.shape))

    @classmethod
    def unknown(cls, model: Ensemble) -> ScoreCurve:
        shape = model.n_rounds + 1, 2
        return cls(np.full(shape, np.nan), np.zeros(shape, bool))


class ScoreSheet:
    """Some scores of one model, on rows with these weights. It must not refer to the model."""

    def __init__(
        self, model: Ensemble, data: Dataset, weights: np.ndarray | None, scores: tuple[Score, ...]
    ) -> None:
        self.data, self.weights, self._scores = data, weights, scores
        self._values = np.full((model.n_rounds + 1, 2, len(scores)), np.nan)
        self.known = np.zeros((model.n_rounds + 1, 2), bool)

    def curve(self, score: Score) -> ScoreCurve:
        """As far as it is known now."""
        known = self.known.copy()  # first, since a job may be writing
        values = self._values[:, :, self._scores.index(score)]
        return ScoreCurve(np.where(known, values, np.nan), known)

    def fill(
        self, model: Ensemble, part: int, stages: Iterable[int], history: History | None = None
    ) -> Iterator[None]:
        """Score those of the ascending stages that are missing, and pause after every few."""
        if not (missing := [stage for stage in stages if not self.known[stage, part]]):
            return
        if (rows := scored_parts(self.data, self.weights)[part]) is None:
            self.known[:, part] = True
            return
        start = history.sums(missing[0]) if history else None
        for block, values in score_stages(self._scores, model, self.data.X, rows, missing, start):
            self._values[block, part] = values
            self.known[block, part] = True
            yield


@cached_per_object
def _sheets(model: Ensemble) -> dict[tuple[Score, ...], ScoreSheet]:
    return {}


def sheet_of(
    model: Ensemble, data: Dataset, weights: np.ndarray | None, scores: tuple[Score, ...]
) -> ScoreSheet:
    """The same sheet for the same arguments, with all that has been filled in."""
    sheet = _sheets(model).get(scores)
    if sheet is None or sheet.data is not data or not same_weights(sheet.weights, weights):
        sheet = _sheets(model)[scores] = ScoreSheet(model, data, weights, scores)
    sheet.weights = weights  # so that the next comparison is a quick one
    return sheet


def same_weights(one: np.ndarray | None, other: np.ndarray | None) -> bool:
    return one is other or (one is not None and other is not None and np.array_equal(one, other))


def now_and_then(steps: Iterable[None], progress: Progress) -> Iterator[None]:
    """Take all the steps, and report a few times a second, so that the window is not flooded."""
    due = time.perf_counter() + _YIELD_SECONDS
    for _ in steps:
        progress(0.0)
        if time.perf_counter() > due:
            yield
            due = time.perf_counter() + _YIELD_SECONDS
    yield


def fill_sheets(sheets: Sequence[tuple[Ensemble, ScoreSheet]], drawn: int = TEST) -> Iterator[None]:
    """Fill in each model's own stage, and then its curve on the `drawn` part."""
    for model, sheet in sheets:
        for part in (TEST, TRAIN):
            yield from sheet.fill(model, part, [model.default_stage])
    for model, sheet in sheets:
        yield from sheet.fill(model, drawn, range(model.n_rounds + 1))


class RunScores:
    """Any score of a run. Slow ones are worked out when asked for, once training has ended."""

    def __init__(self, job: Job, on_change: Callable[[], object]) -> None:
        self.job, self._on_change = job, on_change
        self._wanted = [0]  # the stage that goes first; the worker shares it

    def curve(self, run: Run, score: Score, stage: int | None = None) -> ScoreCurve:
        """What is known so far. With the shown `stage`, work on the rest is started."""
        if not score.is_slow:
            return ScoreCurve.recorded(run.history, score)
        if not run.finished:
            return ScoreCurve.unknown(run.model)
        history, wanted = run.history, self._wanted
        slow = tuple(each for each in run.display.scores().values() if each.is_slow)
        sheet = sheet_of(run.model, run.data, history.weights, slow)
        curve = sheet.curve(score)
        if stage is not None and not curve.known.all():
            wanted[0] = stage
            self.job.start(
                lambda progress: now_and_then(_shown_first(sheet, history, wanted), progress),
                lambda _: self._on_change(),
                key=sheet,
            )
        return curve


def _shown_first(sheet: ScoreSheet, history: History, wanted: list[int]) -> Iterator[None]:
    model, last = history.model, history.last_stage

    def shown() -> Iterator[None]:
        stage = min(wanted[0], last)
        for part in (TEST, TRAIN):
            yield from sheet.fill(model, part, [stage], history)

    yield from shown()
    for part in (TEST, TRAIN):
        for _ in sheet.fill(model, part, range(last + 1), history):
            yield
            yield from shown()
